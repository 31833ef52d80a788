/**
 * Intrinsics that the math library computes, a lane at a time. Half-width floats go by way of `float`.
 *
 * @module
 */

import { plainAccess } from "../../../../core/dag/access.ts";
import type { DagBuilder } from "../../../../core/dag/builder.ts";
import type { Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { f32, f64, i32, i64, type ValueType } from "../../../../core/dag/value_type.ts";
import { refuse } from "../../../../core/support/refusal.ts";
import { callRuntime, intType } from "../../../../core/target/runtime_call.ts";
import type { Lowering } from "../../../../core/target/target.ts";
import { actionFor } from "../../../legalize/actions.ts";
import { modeOf } from "../../../legalize/libcalls.ts";
import { membersOf } from "../members.ts";
import type { Values } from "../values.ts";
import { type InlineMath, raiseToPower, scaleByPowerOfTwo, splitExponent, splitWhole } from "./inline_math.ts";
import { argumentsOf, type Intrinsic, type IntrinsicTable } from "./intrinsic.ts";
import { laneOf } from "./vectors.ts";

/** Gives the results for one lane. Floats among them and the operands are at least 32 bits wide. */
type BuildLane = (values: Values, operands: readonly Node[]) => readonly Node[];

const UNARY = "sin cos tan asin acos atan sinh cosh tanh exp exp2 exp10 log log2 log10".split(" ");

export function mathSuffix(type: ValueType, { target }: Lowering): string {
  return type === f32 ? "f" : type === f64 ? "" : type === target.legality.longDouble ? "l" : type.name;
}

export function mathLibraryIntrinsics(): IntrinsicTable {
  const plain = (signature: string, name: string): Intrinsic =>
    byLane(signature, (values, operands) => [callMath(values, name, operands)]);
  const toInteger = (name: string, rounding: Op): Intrinsic =>
    byLane("int float", (values, operands) => {
      const { b, lowering: { target: { legality } } } = values;
      const { type } = operands[0];
      const isInline = legality.lacksRuntime ||
        actionFor(legality, rounding, type) === "legal" && actionFor(legality, Op.fptosi, i64, type) === "legal";
      // A value out of range gives an arbitrary integer, but not poison.
      const inline = (): Node => b.node(Op.freeze, i64, [b.node(Op.fptosi, i64, [b.node(rounding, type, operands)])]);
      return [isInline ? inline() : callMath(values, name, operands, i64)];
    });
  return {
    ...Object.fromEntries(UNARY.map((name) => [name, plain("float float", name)])),
    pow: plain("float float float", "pow"),
    atan2: plain("float float float", "atan2"),
    lround: toInteger("llround", Op.round),
    llround: toInteger("llround", Op.round),
    lrint: toInteger("llrint", Op.rint),
    llrint: toInteger("llrint", Op.rint),
    powi: byLane(
      "float float int | float float size",
      (values, operands) => [callPower(values, operands)],
      raiseToPower,
    ),
    ldexp: byLane(
      "float float int",
      (values, operands) => [callScale(values, operands)],
      (b, [value, exponent]) => [scaleByPowerOfTwo(b, value, saturated(b, exponent, i32))],
    ),
    frexp: byLane(
      "{float,int} float",
      (values, [value]) => callWithOutput(values, "frexp", value, intType(values.lowering)),
      splitExponent,
    ),
    modf: byLane(
      "{float,float} float",
      (values, [value]) => callWithOutput(values, "modf", value, value.type),
      splitWhole,
    ),
    sincos: byLane("{float,float} float", (values, operands) => {
      return [callMath(values, "sin", operands), callMath(values, "cos", operands)];
    }),
  };
}

function saturated(b: DagBuilder, exponent: Node, type: ValueType): Node {
  const limit = 2 ** (type.bits - 1) - 1;
  if (exponent.type.bits > type.bits) exponent = b.binary(Op.smax, b.binary(Op.smin, exponent, limit), -limit);
  return b.resize(exponent, type, Op.sext);
}

type Caller = Pick<Values, "b" | "lowering">;

/** `powi`. */
export function callPower({ b, lowering }: Caller, [base, power]: readonly Node[]): Node {
  const { type } = base;
  const int = intType(lowering);
  if (power.type.bits > int.bits) refuse(`Cannot compile powi: its power is wider than an int`, b.position);
  return callRuntime(b, lowering, `__powi${modeOf(type, lowering)}2`, [base, b.resize(power, int, Op.sext)], [type])[0];
}

/** `ldexp`. */
export function callScale(caller: Caller, [value, exponent]: readonly Node[]): Node {
  return callMath(caller, "ldexp", [value, saturated(caller.b, exponent, intType(caller.lowering))]);
}

export function callMath(
  { b, lowering }: Caller,
  name: string,
  operands: readonly Node[],
  result = operands[0].type,
): Node {
  const fullName = name + mathSuffix(operands[0].type, lowering);
  const { name: target, legality } = lowering.target;
  if (legality.lacksRuntime) {
    refuse(`Cannot compile ${name} for ${target}: ${legality.lacksRuntime.mathAdvice(fullName)}`, b.position);
  }
  return callRuntime(b, lowering, fullName, operands, [result])[0];
}

/** For a function that gives its second result through a pointer. */
function callWithOutput(values: Values, name: string, value: Node, type: ValueType): readonly Node[] {
  const { b, lowering: { pointer, layout } } = values;
  const align = layout.alignOfValue(type);
  const slot = b.newSlot(pointer, { kind: "local", size: Math.max(align, type.bits / 8), align, offset: 0 });
  return [callMath(values, name, [value, slot]), b.load(type, slot, plainAccess(align))];
}

function byLane(signature: string, byCall: BuildLane, inline?: InlineMath): Intrinsic {
  return [signature, (values, call) => {
    const buildLane: BuildLane = inline && values.lowering.target.legality.lacksRuntime
      ? ({ b }, operands) => inline(b, operands)
      : byCall;
    const { b } = values;
    const operands = argumentsOf(values, call);
    const { types } = membersOf(call.type, values.lowering.layout);
    const widen = (value: Node): Node =>
      value.type.kind === "float" && value.type.bits < 32 ? b.node(Op.fpext, f32, [value]) : value;
    const narrow = (value: Node, type: ValueType): Node =>
      type.kind === "float" && type !== value.type ? b.node(Op.fptrunc, type, [value]) : b.resize(value, type, Op.sext);
    const lanes = Array.from(
      { length: types[0].lanes || 1 },
      (_, lane) =>
        buildLane(values, operands.map((operand) => widen(laneOf(values, operand, lane))))
          .map((result, i) => narrow(result, types[i].element)),
    );
    return types.map((type, i) =>
      type.lanes ? b.node(Op.buildVector, type, lanes.map((lane) => lane[i])) : lanes[0][i]
    );
  }];
}
