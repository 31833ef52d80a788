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
import { RARE_INTRINSICS } from "../../../parts.ts";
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
} from "./intrinsic.ts";
import { machineIntrinsics } from "./machine.ts";
import { mathLibraryIntrinsics } from "./math_library.ts";
import { vectorIntrinsics } from "./vectors.ts";

/** The overloaded types at the end of a name. */
const TYPE_SUFFIXES = /\.(v\d+)?([ifp]\d|bf16).*/;

let table: ReadonlyMap<string, Intrinsic> | undefined;
const checked = new WeakMap<GlobalFunction, BuildIntrinsic>();

export function buildIntrinsic(values: Values, call: Call, callee: GlobalFunction): Node | readonly Node[] {
  let build = checked.get(callee);
  if (!build) {
    build = findIntrinsic(callee, values.lowering.target, call.position);
    checked.set(callee, build);
  }
  checkCallee(call, callee);
  return build(values, call, values.lowering.layout.valueType(call.type));
}

function ofTarget({ intrinsics }: Target, name: string): Intrinsic | undefined {
  const own = intrinsics?.get(name) ?? intrinsics?.get(name.replace(TYPE_SUFFIXES, ""));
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
  const stem = name.slice("llvm.".length).replace(TYPE_SUFFIXES, "");
  const common = ofTarget(target, name) ?? table.get(stem);
  if (common && matchesSignature(common[0], callee.signature.type)) return common[1];
  const [signature, build] = RARE_INTRINSICS.get().rareIntrinsic(stem, table) ?? common ??
    refuse(`Cannot compile the intrinsic "@${name}": not supported`, position);
  checkDeclaration(callee, signature, position);
  return build;
}
