/**
 * Folds bitwise logic on up to three values into one `vpternlog`, whose immediate is the truth table.
 *
 * The table is found by running the logic on three bytes that hold every combination of three bits. For
 * `(a & b) | c` that is `(0xf0 & 0xcc) | 0xaa`, or 0xea. Nodes are met after their operands, so a larger tree is folded
 * a step at a time.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { isLeaf, Op } from "../../../core/dag/op.ts";
import { BROADCAST } from "../vectors/ops.ts";
import { type Site, unviewed, viewAs } from "../vectors/types.ts";
import { TERNARY } from "./ops.ts";

export const LOGIC: readonly Op[] = [Op.and, Op.or, Op.xor];

const COLUMNS = [0xf0, 0xcc, 0xaa];
/** The first operand's bit chooses between the second's and the third's. */
const CHOICE = 0xca;

export function isLogic(value: Node): boolean {
  const { op } = unviewed(value);
  return op === TERNARY || LOGIC.includes(op);
}

function isNot({ op, operands }: Node): boolean {
  return op === Op.xor && constantOf(operands[1]) === -1n;
}

/** An inversion is free, whoever else needs it. */
function uninverted(value: Node): Node {
  const each = unviewed(value);
  return isNot(each) ? unviewed(each.operands[0]) : each;
}

function apply({ op, attribute }: Node, [x, y, z]: readonly number[]): number {
  if (op !== TERNARY) return op === Op.and ? x & y : op === Op.or ? x | y : x ^ y;
  let table = 0;
  for (let bit = 0; bit < 8; bit++) {
    table |= (attribute >> ((x >> bit & 1) * 4 + (y >> bit & 1) * 2 + (z >> bit & 1)) & 1) << bit;
  }
  return table;
}

export function foldLogic(node: Node, { b }: Site): Node | undefined {
  const isOwn = (value: Node): boolean =>
    isLogic(value) && b.usesOf(value) === 1 && b.usesOf(unviewed(value)) === 1 && unviewed(value).block === b.block;
  const own = node.operands.filter(isOwn).map(unviewed);
  // One shorter instruction does that already.
  if (node.op === Op.and && own.length === 1 && isNot(own[0])) return undefined;
  for (const opened of own.length === 2 ? [own, [own[0]], [own[1]]] : own.length === 1 ? [own] : []) {
    const inputs = node.operands.map(unviewed).flatMap((each) => opened.includes(each) ? each.operands : [each]);
    const sources = [...new Set(inputs.map(uninverted))].filter((each) => constantOf(each) !== -1n);
    if (sources.length > 3 || sources.length === 0) continue;
    // The first is overwritten, and the last may be in memory.
    const rank = (value: Node): number =>
      value.op === Op.load || value.op === BROADCAST || isLeaf(value.op) ? 2 : Number(b.usesOf(value) > 1);
    sources.sort((x, y) => rank(x) - rank(y));
    while (sources.length < 3) sources.unshift(sources[0]);
    const tableOf = (value: Node): number => {
      const each = unviewed(value);
      if (constantOf(each) === -1n) return 0xff;
      return sources.includes(each) ? COLUMNS[sources.indexOf(each)] : apply(each, each.operands.map(tableOf));
    };
    const operands = sources.map((each) => viewAs(b, node.type, each));
    return b.node(TERNARY, node.type, operands, apply(node, node.operands.map(tableOf)));
  }
  return undefined;
}

export function bitSelect(b: DagBuilder, chooser: Node, yes: Node, no: Node): Node {
  return b.node(TERNARY, yes.type, [viewAs(b, yes.type, chooser), yes, no], CHOICE);
}

export function lowerCopySign({ type, operands: [value, donor] }: Node, { b }: Site): Node {
  const [magnitude, sign, chooser] = COLUMNS;
  const signBit = b.constant(type, 1n << BigInt(type.bits - 1));
  return b.node(TERNARY, type, [value, donor, signBit], magnitude & ~chooser | sign & chooser);
}
