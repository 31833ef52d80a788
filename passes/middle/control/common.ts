/**
 * Moves what both arms of a branch do out of them: up from their starts, and stores down from their ends.
 *
 * @module
 */

import { isPlain } from "../../../core/dag/access.ts";
import { type Draft, redraft } from "../../../core/ir/drafts.ts";
import {
  type Computation,
  endsBlock,
  type Instruction,
  type MemoryInstruction,
  type Phi,
} from "../../../core/ir/instruction.ts";
import { isAggregate } from "../../../core/ir/type.ts";
import { isSpeculatable } from "../effects.ts";
import { mergeTags } from "../memory/type_based.ts";
import { isSameOperation } from "../simplify/constants.ts";
import { type Graph, isBranch } from "./graph.ts";

function isPlainAccess(
  instruction: Instruction | undefined,
  opcode: "load" | "store",
): instruction is MemoryInstruction {
  return instruction?.opcode === opcode && isPlain(instruction.access);
}

function areAlike(graph: Graph, a: Instruction, b: Instruction): boolean {
  if (a.opcode !== b.opcode || a.type !== b.type || a.opcode === "call" || endsBlock(a)) return false;
  if (a.opcode === "load" || a.opcode === "store") {
    return isPlain(a.access) && a.access === (b as MemoryInstruction).access && graph.areSame(a.operands, b.operands);
  }
  const { editor, context } = graph;
  return isSpeculatable(a, context) &&
    isSameOperation(editor.current(a as Computation), editor.current(b as Computation));
}

/** One instruction that promises no more than either does. */
function merged<T extends Instruction>(graph: Graph, a: T, b: T, neighbour: Instruction): Draft<T> {
  const draft = redraft(graph.editor.moved(a, neighbour), a.operands) as Draft<Computation> | Draft<MemoryInstruction>;
  if (draft.opcode === "load" || draft.opcode === "store") {
    draft.tag = mergeTags(draft.tag, (b as MemoryInstruction).tag);
  } else (draft as Draft<Computation>).flags &= (b as Computation).flags;
  return draft as Draft<T>;
}

export function hoistCommon(graph: Graph, block: number): boolean {
  const exit = graph.exitOf(block);
  const isArm = (arm: number): boolean => graph.hasOnePredecessor(arm) && graph.nodes[arm].phis.length === 0;
  if (!isBranch(exit) || !exit.targets.every(isArm) || exit.targets.includes(block)) return false;
  const [first, second] = exit.targets.map((arm) => graph.editor.blocks[arm].instructions);
  const hoisted: Instruction[] = [];
  for (let i = 0; first !== second && areAlike(graph, first[i], second[i]); i++) {
    // A comparison is best left beside its branch, which takes the flags.
    if (first[i].opcode === "icmp" || first[i].opcode === "fcmp") break;
    const both = merged(graph, first[i], second[i], exit);
    hoisted.push(both);
    graph.note(both);
    if (both.result) graph.replace(second[i].result!, both.result);
  }
  if (hoisted.length === 0) return false;
  first.splice(0, hoisted.length);
  second.splice(0, hoisted.length);
  graph.editor.append(block, hoisted);
  for (const arm of exit.targets) graph.touch(arm);
  return true;
}

/** `if (c) *p = a; else *p = b;` becomes one store of a phi, which may then become a select. */
export function sinkStores(graph: Graph, join: number): boolean {
  const { editor } = graph;
  const node = graph.nodes[join];
  if (node.incoming.size !== 2 || node.isHeader || node.isPinned) return false;
  const arms = [...node.incoming.keys()];
  if (!arms.every((arm) => graph.successorOf(arm) === join && arm !== join)) return false;
  const [a, b] = arms.map((arm) => editor.blocks[arm].instructions.at(-2));
  if (!isPlainAccess(a, "store") || !isPlainAccess(b, "store") || a.access !== b.access) return false;
  const { type } = a.operands[0];
  if (type !== b.operands[0].type || isAggregate(type) || !graph.isSame(a.operands[1], b.operands[1])) return false;

  const { instructions } = editor.blocks[join];
  const phi = editor.make<Phi>("phi", type, [], instructions[0].position);
  const store = merged(graph, a, b, instructions[0]);
  store.operands = [phi.result!, a.operands[1]];
  node.phis = [...node.phis, phi];
  [a, b].forEach(({ operands }, i) => {
    graph.link(arms[i], join, [...graph.argumentsOf(arms[i], join), operands[0]]);
    editor.blocks[arms[i]].instructions.splice(-2, 1);
    graph.touch(arms[i]);
  });
  graph.note(phi);
  graph.note(store);
  instructions.unshift(store);
  return true;
}
