/**
 * The intrinsics that most modules do without, gathered so that they are loaded together.
 *
 * @module
 */

import type { Intrinsic } from "../intrinsic.ts";
import { constrainedIntrinsics } from "../strict/constrained.ts";
import { environmentIntrinsics } from "../strict/environment.ts";
import { elementIntrinsics } from "./elements.ts";
import { fixedPointIntrinsics } from "./fixed_point.ts";
import { currentName, olderSignatures } from "./older.ts";
import { predicatedIntrinsics } from "./predicated.ts";
import { runtimeIntrinsics } from "./runtimes.ts";
import { shuffleIntrinsics } from "./shuffles.ts";
import { stateIntrinsics } from "./state.ts";

export { loadByLanes, storeByLanes } from "./masked_lanes.ts";

type Table = ReadonlyMap<string, Intrinsic>;

let table: Table | undefined;

/** By a name without `llvm.` and the types. It may be an older name or signature of one in `common`. */
export function rareIntrinsic(name: string, common: Table): Intrinsic | undefined {
  table ??= new Map(
    [
      constrainedIntrinsics(common),
      elementIntrinsics(),
      environmentIntrinsics(),
      fixedPointIntrinsics(),
      olderSignatures(common),
      predicatedIntrinsics(common),
      runtimeIntrinsics(),
      shuffleIntrinsics(),
      stateIntrinsics(),
    ].flatMap((part) => Object.entries(part)),
  );
  return table.get(name) ?? table.get(currentName(name)) ?? common.get(currentName(name));
}
