/**
 * Phis become block parameters, and their operands the arguments of edges.
 *
 * @module
 */

import { NO_NODES, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import type { BasicBlock, Phi } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import { hasMembers, memberTypes } from "./members.ts";
import { isUndefined, type Values } from "./values.ts";

const MOST_SCANNED = 16;
const indexes = new WeakMap<Phi, Map<number, Value>>();

/** Gives the number of phis. */
export function buildParameters(values: Values, { instructions }: BasicBlock): number {
  if (instructions[0].opcode !== "phi") return 0;
  const { b, lowering: { layout } } = values;
  const parameters: Node[] = [];
  let count = 0;
  for (; instructions[count].opcode === "phi"; count++) {
    const { type, result, position } = instructions[count];
    const first = parameters.length;
    b.position = position;
    if (!hasMembers(type)) parameters.push(b.parameter(b.block, layout.valueType(type)));
    else for (const member of memberTypes(type, values.lowering)) parameters.push(b.parameter(b.block, member));
    if (result) values.define(result, hasMembers(type) ? parameters.slice(first) : parameters[first]);
  }
  b.setParameters(b.block, parameters);
  return count;
}

export function buildArguments(values: Values, from: number, { instructions }: BasicBlock): readonly Node[] {
  if (instructions[0].opcode !== "phi") return NO_NODES;
  const nodes: Node[] = [];
  for (let i = 0; instructions[i].opcode === "phi"; i++) {
    const value = incomingValue(instructions[i] as Phi, from);
    if (!hasMembers(value.type)) nodes.push(values.nodeOrUndef(value));
    else {
      for (const member of values.members(value)) {
        nodes.push(isUndefined(value) ? values.b.leaf(Op.undef, member.type) : member);
      }
    }
  }
  return nodes;
}

export function incomingValue(phi: Phi, from: number): Value {
  const { blocks, operands } = phi;
  return blocks.length <= MOST_SCANNED ? operands[blocks.indexOf(from)] : indexOf(phi).get(from)!;
}

function indexOf(phi: Phi): ReadonlyMap<number, Value> {
  const { blocks, operands } = phi;
  let index = indexes.get(phi);
  if (!index) {
    index = new Map(blocks.map((block, i) => [block, operands[i]]));
    indexes.set(phi, index);
  }
  return index;
}
