/**
 * The lanewise intrinsics that no target has an instruction for, such as the math library's. Each lane gets a call of the
 * scalar intrinsic.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { redraft } from "../../../core/ir/drafts.ts";
import type { Call } from "../../../core/ir/instruction.ts";
import { functionType, structType, type Type } from "../../../core/ir/type.ts";
import type { Local } from "../../../core/ir/value.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { calleeOf } from "../build/calls.ts";
import { buildIntrinsic } from "../build/intrinsics/intrinsics.ts";
import { mapLanes } from "./by_lane.ts";
import type { ScalableValues } from "./values.ts";

const BY_LANE: ReadonlySet<string> = new Set(
  `sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 log10 pow powi ldexp frexp modf sincos
  sshl.sat ushl.sat smul.fix umul.fix smul.fix.sat umul.fix.sat sdiv.fix udiv.fix sdiv.fix.sat udiv.fix.sat ptrmask
  arithmetic.fence`.split(/\s+/),
);

export function isDoneByLane(stem: string): boolean {
  return BY_LANE.has(stem);
}

function laneType(type: Type): Type {
  return type.kind === "scalable"
    ? type.element
    : type.kind === "struct"
    ? structType(type.fields.map(laneType))
    : type;
}

export function buildByLane(values: ScalableValues, call: Call): readonly Node[] {
  const callee = calleeOf(call)!;
  const results = call.type.kind === "struct" ? call.type.fields : [call.type];
  const vectors = call.operands.filter(({ type }) => type.kind === "scalable");
  const [first] = vectors;
  const isAlike = (type: Type): boolean => type.kind === "scalable" && type.length === values.typeOf(first).leastLanes;
  if (first === undefined || !results.every(isAlike) || !vectors.every(({ type }) => isAlike(type))) {
    refuse(`The intrinsic "@${callee.name}" must take and give vectors of one length`, call.position);
  }

  // These locals stand for the lanes, and lie past the body's own.
  const locals = vectors.map(({ type }, i): Local => ({
    kind: "local",
    type: laneType(type),
    index: values.body.localCount + i,
  }));
  const scalar = redraft(call, call.operands.map((operand) => locals[vectors.indexOf(operand)] ?? operand));
  scalar.type = laneType(call.type);
  scalar.signature = {
    ...call.signature,
    type: functionType(scalar.type, call.signature.type.parameters.map(laneType)),
  };
  const scalarCallee = { ...callee, signature: scalar.signature };
  const elements = results.map((type) => values.typeOf({ type }).element);
  return mapLanes(values.s, elements, vectors.map((vector) => values.members(vector)), (lanes) => {
    locals.forEach((local, i) => values.define(local, lanes[i]));
    return [buildIntrinsic(values, scalar, scalarCallee)].flat();
  }).flat();
}
