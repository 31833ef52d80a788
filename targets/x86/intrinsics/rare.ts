/**
 * The intrinsics without AVX-512 that today's front ends seldom write.
 *
 * @module
 */

import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { lazily } from "../../kit/intrinsic_rows.ts";
import { amdRows } from "./amd.ts";
import { controlRows } from "./control.ts";
import { retiredRows } from "./retired.ts";
import { instruction } from "./shapes.ts";

export function galoisRows(): IntrinsicRow[] {
  return [["128", "v16i8", "gfni"], ["256", "v32i8", "gfni avx"]].flatMap(([bits, X, needs]) =>
    ["gf2p8mulb", "gf2p8affineqb", "gf2p8affineinvqb"].map((name) =>
      instruction(`v${name}.${bits}`, needs, name, `${X} ${X} ${X}${name.includes("affine") ? " i8=0..255" : ""}`)
    )
  );
}

export const rows: () => readonly IntrinsicRow[] = lazily(() =>
  [galoisRows, amdRows, controlRows, retiredRows].flatMap((list) => list())
);
