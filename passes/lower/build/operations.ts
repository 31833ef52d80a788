/**
 * Computations without effects, whether instructions or constant expressions.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import type { Flags } from "../../../core/dag/flags.ts";
import { Op } from "../../../core/dag/op.ts";
import { ifElse } from "../../../core/dag/structured.ts";
import { i1, type ValueType, withElement } from "../../../core/dag/value_type.ts";
import type { Operation } from "../../../core/ir/value.ts";
import { favorsSize, type Lowering, optimizes } from "../../../core/target/target.ts";
import { buildAddress } from "./address.ts";
import { firstMemberAt, membersOf } from "./members.ts";
import { castPointer, spaceOf } from "./pointers.ts";
import type { Values } from "./values.ts";

const PREDICTABLE_ODDS = 99;

/** The opcodes that mean just what the `Op` of their name does. */
const NAMESAKES: ReadonlyMap<string, Op> = new Map(
  (`add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv frem fneg freeze select
    trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp`.split(/\s+/) as (keyof typeof Op)[])
    .map((name) => [name, Op[name]]),
);

export function compare(
  b: DagBuilder,
  condition: Condition,
  left: Node,
  right: Node | number | bigint,
  flags: Flags = 0,
): Node {
  const type = withElement(left.type, i1);
  if (condition === Condition.ffalse) return b.constant(type, 0);
  if (condition === Condition.ftrue) return b.constant(type, 1);
  const second = typeof right === "object" ? right : b.constant(left.type, right);
  return b.node(Op.setcc, type, [left, second], condition, undefined, flags);
}

export function select(b: DagBuilder, condition: Node, whenTrue: Node, whenFalse: Node): Node {
  return b.node(Op.select, whenTrue.type, [condition, whenTrue, whenFalse]);
}

/** Whether a select's weights say that it had better be a branch. */
function isPredictable({ opcode, indices }: Operation, type: ValueType, lowering: Lowering): boolean {
  if (opcode !== "select" || type.lanes > 0 || type === i1) return false;
  if (!lowering.target.predictsBranches || !optimizes(lowering) || favorsSize(lowering)) return false;
  return Math.max(...indices) > PREDICTABLE_ODDS * Math.min(...indices);
}

/** An operation whose result is a scalar or a vector. */
export function buildOperation(values: Values, operation: Operation): Node {
  const { b, lowering: { layout, pointer } } = values;
  const { opcode, operands, flags, indices } = operation;
  const type = layout.valueType(operation.type);
  switch (opcode) {
    case "getelementptr":
      return buildAddress(values, operation, type);
    case "icmp":
    case "fcmp":
      return compare(b, indices[0], values.node(operands[0]), values.node(operands[1]), flags);
    case "ptrtoint":
    case "inttoptr":
      return b.resize(values.node(operands[0]), type);
    case "addrspacecast":
      return castPointer(values, values.node(operands[0]), spaceOf(operands[0].type), spaceOf(operation.type), type);
    case "bitcast": {
      const value = values.node(operands[0]);
      return b.reinterpret(value, type);
    }
    case "extractvalue":
      return values.extract(operands[0], firstMemberAt(operands[0].type, indices, layout), 1)[0];
    case "extractelement":
      return b.node(Op.extractElement, type, [values.node(operands[0]), b.resize(values.node(operands[1]), pointer)]);
    case "insertelement": {
      const index = b.resize(values.node(operands[2]), pointer);
      return b.node(Op.insertElement, type, [values.nodeOrUndef(operands[0]), values.node(operands[1]), index]);
    }
    case "shufflevector":
      return b.node(Op.shuffle, type, [values.node(operands[0]), values.nodeOrUndef(operands[1])], 0, indices);
    default: {
      if (indices.length > 0 && isPredictable(operation, type, values.lowering)) {
        const [condition, whenTrue, whenFalse] = operands.map((operand) => values.node(operand));
        return ifElse(
          b,
          condition,
          () => [whenTrue],
          () => [whenFalse],
          (indices[0] || 1 / 2) / (indices[1] || 1 / 2),
        )[0];
      }
      const first = values.node(operands[0]);
      const nodes = operands.length === 2
        ? [first, values.node(operands[1])]
        : operands.length === 1
        ? [first]
        : [first, values.node(operands[1]), values.node(operands[2])];
      return b.node(NAMESAKES.get(opcode)!, type, nodes, 0, undefined, flags);
    }
  }
}

/** An operation whose result is a struct or an array. */
export function buildAggregateOperation(values: Values, operation: Operation): readonly Node[] {
  const { layout } = values.lowering;
  const { opcode, operands, indices, type } = operation;
  if (opcode === "freeze" || opcode === "select") return buildEachMember(values, operation);
  const start = firstMemberAt(operands[0].type, indices, layout);
  return opcode === "insertvalue"
    ? values.insert(operands[0], start, operands[1])
    : values.extract(operands[0], start, membersOf(type, layout).types.length);
}

function buildEachMember(values: Values, { opcode, operands }: Operation): readonly Node[] {
  const { b } = values;
  const first = values.members(operands[0]);
  if (opcode === "freeze") return first.map((member) => b.node(Op.freeze, member.type, [member]));
  const otherwise = values.members(operands[2]);
  return values.members(operands[1]).map((member, i) => select(b, first[0], member, otherwise[i]));
}
