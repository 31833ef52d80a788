/**
 * Does a vector operation one lane at a time. Once types are legal, a narrow lane travels zero-extended
 * in a wider scalar, and is extended again as each operation needs.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { constantLanes, type Node } from "../../../core/dag/dag.ts";
import { isTest, Op, OPS } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { convertSaturating } from "./conversions.ts";
import type { Expander } from "./expander.ts";
import { computeNarrow } from "./promote.ts";
import { Temporary } from "./temporary.ts";

export function laneType(type: ValueType, x: Expander): ValueType {
  return type.kind === "integer" ? x.carrier(type.bits) : type.element;
}

/** Reads lanes, zero-extended. A vector that must go through the stack goes there once. */
export function laneReader(vector: Node, x: Expander): (lane: number) => Node {
  const { b } = x;
  const { type } = vector;
  const scalar = laneType(type, x);
  const constants = constantLanes(vector);
  if (constants) return (lane) => b.constant(scalar, BigInt.asUintN(type.bits, constants[lane]));
  if (vector.op === Op.undef) return () => b.leaf(Op.undef, scalar);
  if (!x.typesAreLegal || x.has(Op.extractElement, type)) {
    return (lane) => b.node(Op.extractElement, scalar, [vector, b.constant(x.lowering.pointer, lane)]);
  }
  let copy: Temporary | undefined;
  return (lane) => {
    copy ??= Temporary.holding(vector, x);
    return copy.read(scalar, lane * type.bits / 8, type.bits);
  };
}

export function unroll(node: Node, x: Expander): Node | undefined {
  const { op, type, operands } = node;
  if (!OPS[op].isLanewise || op === Op.bitcast || !x.mayUse(laneType(type, x))) return undefined;
  const readers = operands.map((operand) => laneReader(operand, x));
  const lanes: Node[] = [];
  for (let lane = 0; lane < type.lanes; lane++) {
    const result = computeLane(node, readers.map((read) => read(lane)), x);
    if (!result) return undefined;
    lanes.push(result);
  }
  return x.b.node(Op.buildVector, type, lanes);
}

function computeLane({ op, type, operands, attribute }: Node, values: readonly Node[], x: Expander): Node | undefined {
  const { b } = x;
  const scalar = laneType(type, x);
  const [first] = values;
  const { bits } = operands[0].type;
  // deno-fmt-ignore
  switch (op) {
    case Op.select:
      return x.choose(x.compare(Condition.ne, first, 0), values[1], values[2]);
    case Op.zext: case Op.anyext: case Op.trunc:
      return b.resize(first, scalar);
    case Op.sext:
      return b.resize(x.signExtendFrom(first, bits), scalar, Op.sext);
    case Op.sitofp:
      return x.convert(op, x.signExtendFrom(first, bits), scalar);
    case Op.uitofp: case Op.fpext: case Op.fptrunc: case Op.fptosi: case Op.fptoui:
      return x.convert(op, first, scalar);
    case Op.fptosiSat: case Op.fptouiSat:
      if (scalar.bits === type.bits) return x.convert(op, first, scalar);
      return convertSaturating(op === Op.fptosiSat, first, scalar, type.bits, x);
    default: {
      const result = computeNarrow(op, values, attribute, bits, x);
      return result && isTest(op) && result.type.bits * scalar.bits > 1 ? x.maskOf(result, scalar) : result;
    }
  }
}
