/**
 * Conditional and indirect branches.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { Edge, Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { edgeTo } from "../../../core/dag/structured.ts";
import type { Instruction } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { LinkSymbol } from "../../../core/object/symbol.ts";
import { compare } from "./operations.ts";
import type { Values } from "./values.ts";

/** How deep a tree of `and` and `or` is taken apart. */
const DEEPEST_SPLIT = 3;

function reweigh(edge: Edge, weight: number): Edge {
  return edgeTo(edge.target, edge.arguments, weight);
}

/** Branches on each comparison of an `and` or an `or` in turn, which spares making booleans of them. */
export function buildBranch(values: Values, condition: Value, yes: Edge, no: Edge, depth = 0): void {
  const { b } = values;
  const node = values.node(condition);
  const definition = values.definitionOf(condition);
  const junction = junctionOf(definition);
  if (!junction || depth === DEEPEST_SPLIT || !isWorthSplitting(values, node, definition!, junction, depth)) {
    b.terminate(Op.branch, [node], [yes, no]);
  } else branchInTurn(values, definition!.operands[0], junction, yes, no, depth);
}

/** Either operand is taken to settle the matter equally often. */
function branchInTurn(values: Values, first: Value, junction: Junction, yes: Edge, no: Edge, depth: number): void {
  const { b } = values;
  const second = junction.second;
  const next = b.newBlock();
  if (junction.isAnd) {
    const settled = reweigh(no, no.weight / 2);
    buildBranch(values, first, edgeTo(next, [], yes.weight + settled.weight), settled, depth + 1);
    b.fillConditional(next, () => buildBranch(values, second, yes, settled, depth + 1));
  } else {
    const settled = reweigh(yes, yes.weight / 2);
    buildBranch(values, first, settled, edgeTo(next, [], no.weight + settled.weight), depth + 1);
    b.fillConditional(next, () => buildBranch(values, second, settled, no, depth + 1));
  }
}

interface Junction {
  readonly isAnd: boolean;
  readonly second: Value;
}

/** Knows the forms that do not spread poison too: `select a, b, false` and `select a, true, b`. */
function junctionOf(definition: Instruction | undefined): Junction | undefined {
  if (definition === undefined) return undefined;
  const { opcode, operands } = definition;
  if (opcode === "and" || opcode === "or") return { isAnd: opcode === "and", second: operands[1] };
  if (opcode !== "select") return undefined;
  if (operands[2].kind === "scalar" && operands[2].value === 0n) return { isAnd: true, second: operands[1] };
  if (operands[1].kind === "scalar" && operands[1].value !== 0n) return { isAnd: false, second: operands[2] };
  return undefined;
}

/** Not if the simplifier has made one comparison of it, nor if an earlier block has worked it out. */
function isWorthSplitting(
  values: Values,
  node: Node,
  definition: Instruction,
  { second }: Junction,
  depth: number,
): boolean {
  if (values.lowering.options.optLevel === 0 || node.op === Op.setcc || node.op === Op.constant) return false;
  if (depth === 0 && node.block !== values.b.block) return false;
  return isTest(values.definitionOf(definition.operands[0])) || isTest(values.definitionOf(second));
}

function isTest(definition: Instruction | undefined): boolean {
  return definition?.opcode === "icmp" || definition?.opcode === "fcmp" || junctionOf(definition) !== undefined;
}

export interface LabelledEdge {
  readonly label: LinkSymbol;
  readonly edge: Edge;
}

/**
 * An indirect jump's edges cannot be split to pass arguments, so each label marks a block of its
 * own that only this jump enters, and which goes on to the real target.
 */
export function buildIndirectJump(b: DagBuilder, address: Node, targets: readonly LabelledEdge[]): void {
  const landings = targets.map(({ edge }) => edgeTo(b.newBlock(), [], edge.weight));
  b.terminate(Op.indirectJump, [address], landings);
  targets.forEach(({ label, edge }, i) => {
    b.markBlock(landings[i].target, { label });
    b.fillConditional(landings[i].target, () => b.jump(edge.target, edge.arguments));
  });
}

/** For labels that several `indirectbr`s share. Such a label marks no block, and only has to differ from the others. */
export function buildLabelComparisons(b: DagBuilder, address: Node, targets: readonly LabelledEdge[]): void {
  let block = b.block;
  targets.forEach(({ label, edge }, i) => {
    const test = (): void => {
      const remaining = targets.length - i - 1;
      if (remaining === 0) return void b.jump(edge.target, edge.arguments);
      const isIt = compare(b, Condition.eq, address, b.leaf(Op.symbol, address.type, 0, label));
      block = b.newBlock();
      b.terminate(Op.branch, [isIt], [reweigh(edge, 1), edgeTo(block, [], remaining)]);
    };
    if (i === 0) test();
    else b.fillConditional(block, test);
  });
}
