/**
 * Intrinsics that the math library computes, a lane at a time. Half-width floats go by way of `float`.
 *
 * @module
 */

import { plainAccess } from "../../../core/access.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { callRuntime } from "../../../core/runtime_call.ts";
import type { Lowering } from "../../../core/target.ts";
import { f32, f64, i32, i64, type ValueType } from "../../../core/value_type.ts";
import { membersOf } from "../members.ts";
import type { Values } from "../values.ts";
import { argumentsOf, type Intrinsic, type IntrinsicTable } from "./intrinsic.ts";
import { laneOf } from "./vectors.ts";

/** Gives the results for one lane. Floats among them and the operands are at least 32 bits wide. */
type BuildLane = (values: Values, operands: readonly Node[]) => readonly Node[];

const UNARY = "sin cos tan asin acos atan sinh cosh tanh exp exp2 exp10 log log2 log10".split(" ");
const MODE_NAMES: Readonly<Record<string, string>> = { f32: "sf", f64: "df", f80: "xf", f128: "tf" };

export function mathSuffix(type: ValueType, { target }: Lowering): string {
  return type === f32 ? "f" : type === f64 ? "" : type === target.legality.longDouble ? "l" : type.name;
}

export function mathLibraryIntrinsics(): IntrinsicTable {
  const plain = (signature: string, name: string, result?: ValueType): Intrinsic =>
    byLane(signature, (values, operands) => [callMath(values, name, operands, result)]);
  return {
    ...Object.fromEntries(UNARY.map((name) => [name, plain("float float", name)])),
    pow: plain("float float float", "pow"),
    atan2: plain("float float float", "atan2"),
    lround: plain("int float", "llround", i64),
    llround: plain("int float", "llround", i64),
    lrint: plain("int float", "llrint", i64),
    llrint: plain("int float", "llrint", i64),
    powi: byLane("float float i32", ({ b, lowering }, operands) => {
      const { type } = operands[0];
      return callRuntime(b, lowering, `__powi${MODE_NAMES[type.name]}2`, operands, [type]);
    }),
    ldexp: byLane("float float int", (values, [value, exponent]) => {
      const { b } = values, limit = 2 ** 31 - 1;
      if (exponent.type.bits > 32) exponent = b.binary(Op.smax, b.binary(Op.smin, exponent, limit), -limit);
      return [callMath(values, "ldexp", [value, b.resize(exponent, i32, Op.sext)])];
    }),
    frexp: byLane("{float,int} float", (values, [value]) => callWithOutput(values, "frexp", value, i32)),
    modf: byLane("{float,float} float", (values, [value]) => callWithOutput(values, "modf", value, value.type)),
    sincos: byLane("{float,float} float", (values, operands) => {
      return [callMath(values, "sin", operands), callMath(values, "cos", operands)];
    }),
  };
}

function callMath({ b, lowering }: Values, name: string, operands: readonly Node[], result = operands[0].type): Node {
  return callRuntime(b, lowering, name + mathSuffix(operands[0].type, lowering), operands, [result])[0];
}

/** For a function that gives its second result through a pointer. */
function callWithOutput(values: Values, name: string, value: Node, type: ValueType): readonly Node[] {
  const { b, lowering: { pointer, layout } } = values, align = layout.alignOfValue(type);
  const slot = b.newSlot(pointer, { kind: "local", size: Math.max(align, type.bits / 8), align, offset: 0 });
  return [callMath(values, name, [value, slot]), b.load(type, slot, plainAccess(align))];
}

function byLane(signature: string, buildLane: BuildLane): Intrinsic {
  return [signature, (values, call) => {
    const { b } = values,
      operands = argumentsOf(values, call),
      { types } = membersOf(call.type, values.lowering.layout);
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
