/**
 * Finds an intrinsic in the tables, checks its declaration once, and builds calls to it.
 *
 * @module
 */

import type { Node } from "../../../../core/dag/dag.ts";
import type { Call } from "../../../../core/ir/instruction.ts";
import type { GlobalFunction } from "../../../../core/ir/module.ts";
import { type Position, refuse } from "../../../../core/support/refusal.ts";
import type { Target } from "../../../../core/target/target.ts";
import { INTRINSIC_ROWS, RARE_INTRINSICS } from "../../../parts.ts";
import type { Values } from "../values.ts";
import { blockIntrinsics } from "./blocks.ts";
import { floatIntrinsics } from "./floats.ts";
import { hintIntrinsics } from "./hints.ts";
import { integerIntrinsics } from "./integers.ts";
import {
  argumentsOf,
  type BuildIntrinsic,
  checkCallee,
  checkDeclaration,
  type Intrinsic,
  matchesSignature,
  withoutTypes,
} from "./intrinsic.ts";
import { machineIntrinsics } from "./machine.ts";
import { mathLibraryIntrinsics } from "./math_library.ts";
import { vectorIntrinsics } from "./vectors.ts";

let table: ReadonlyMap<string, Intrinsic> | undefined;
/** By subtarget, since each has intrinsics of its own. */
const checkedFor = new WeakMap<Target, WeakMap<GlobalFunction, BuildIntrinsic>>();

export function buildIntrinsic(values: Values, call: Call, callee: GlobalFunction): Node | readonly Node[] {
  const { target } = values.lowering;
  let build = checkedFor.get(target)?.get(callee);
  if (!build) {
    build = findIntrinsic(callee, target, call.position);
    checkedFor.set(target, (checkedFor.get(target) ?? new WeakMap()).set(callee, build));
  }
  checkCallee(call, callee);
  return build(values, call, values.lowering.layout.valueType(call.type));
}

function ofTarget({ intrinsics }: Target, name: string): Intrinsic | undefined {
  const own = intrinsics?.get(name) ?? intrinsics?.get(withoutTypes(name));
  return own &&
    [
      own.signature,
      (values, call, type) => own.build(values.b, argumentsOf(values, call), type, values.lowering, call),
    ];
}

function findIntrinsic(callee: GlobalFunction, target: Target, position: Position): BuildIntrinsic {
  const { name } = callee;
  table ??= new Map(
    [
      blockIntrinsics,
      floatIntrinsics,
      hintIntrinsics,
      integerIntrinsics,
      machineIntrinsics,
      mathLibraryIntrinsics,
      vectorIntrinsics,
    ].flatMap((part) => Object.entries(part())),
  );
  const stem = withoutTypes(name.slice("llvm.".length));
  const common = ofTarget(target, name) ?? table.get(stem);
  if (common && matchesSignature(common[0], callee.signature.type)) return common[1];
  const rows = target.intrinsicRows?.(name);
  const tabled = rows && INTRINSIC_ROWS.get().buildFromRows(rows, callee, position);
  if (tabled) return tabled;
  const [signature, build] = RARE_INTRINSICS.get().rareIntrinsic(stem, table) ?? common ??
    refuse(`Cannot compile the intrinsic "@${name}": not supported`, position);
  checkDeclaration(callee, signature, position);
  return build;
}
