/**
 * Removes the ways out of a call that it never takes, or that do nothing.
 *
 * @module
 */

import { redraft } from "../../../core/ir/drafts.ts";
import type { Call, Instruction } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import { isLifetimeMarker } from "../../lower/build/calls.ts";
import { isRemovable } from "../effects.ts";
import { isDeadEnd } from "./exits.ts";
import { type Graph, NO_ARGUMENTS } from "./graph.ts";

/** How many instructions, and blocks, are followed from a landing pad. */
const FARTHEST = 48;

function neverReturns({ signature, operands: [callee], tail }: Call): boolean {
  if (tail === "musttail") return false;
  if (signature.attributes.has("noreturn")) return true;
  return callee.kind === "global" && callee.global.kind === "function" &&
    callee.global.signature.attributes.has("noreturn");
}

/** Ends the block at its first call that never returns. */
export function cutAfterNoReturn(graph: Graph, block: number): void {
  const { instructions } = graph.editor.blocks[block];
  const index = instructions.findIndex((each) => each.opcode === "call" && neverReturns(each));
  if (index < 0 || instructions[index + 1].opcode === "unreachable") return;
  const end = graph.unreachable(instructions[index].position);
  graph.setExit(block, end);
  instructions.length = index + 1;
  instructions.push(end);
}

/** Which of a landing pad's two fields a value holds in their places, as bits, or which one it is. */
enum Holds {
  nothing = 0,
  pointerInPlace = 1,
  selectorInPlace = 2,
  whole = 3,
  pointer = 4,
  selector = 5,
}

function holdsAfter(instruction: Instruction, holds: (value: Value) => Holds): Holds {
  const { opcode, operands } = instruction;
  if (opcode !== "extractvalue" && opcode !== "insertvalue" || instruction.indices.length !== 1) return Holds.nothing;
  const field = instruction.indices[0];
  const outer = holds(operands[0]);
  if (field > 1 || outer > Holds.whole) return Holds.nothing;
  const bit = 1 << field;
  if (opcode === "extractvalue") return outer & bit ? Holds.pointer + field : Holds.nothing;
  return holds(operands[1]) === Holds.pointer + field ? outer | bit : outer & ~bit;
}

/** Whether the block is a cleanup that only passes its exception on. */
function isIdlePad(graph: Graph, start: number): boolean {
  const { editor, context } = graph;
  const pad = editor.blocks[start].instructions[0];
  if (pad.opcode !== "landingpad" || pad.clauses.length > 0) return false;
  const known = new Map<Value | undefined, Holds>([[pad.result, Holds.whole]]);
  const holds = (value: Value): Holds => known.get(editor.resolve(value)) ?? Holds.nothing;
  for (let block = start, steps = 0; (steps += editor.blocks[block].instructions.length) <= FARTHEST;) {
    for (const each of editor.blocks[block].instructions.slice(block === start ? 1 : 0, -1)) {
      if (!isRemovable(each, context) && !isLifetimeMarker(each)) return false;
      known.set(each.result, holdsAfter(each, holds));
    }
    const exit = graph.exitOf(block);
    const next = graph.successorOf(block);
    if (next === undefined) return exit.opcode === "resume" && holds(exit.operands[0]) === Holds.whole;
    const passed = graph.argumentsOf(block, next).map(holds);
    graph.nodes[next].phis.forEach(({ result }, i) => known.set(result, passed[i]));
    block = next;
  }
  return false;
}

export function foldInvoke(graph: Graph, block: number): boolean {
  const { editor, context } = graph;
  const exit = graph.exitOf(block);
  if (exit.opcode !== "invoke") return false;
  const [normal, pad] = exit.targets;
  const hasLandingPad = editor.blocks[pad].instructions[0].opcode === "landingpad";
  if (hasLandingPad && (!context.effectsOf(exit).mayUnwind || isIdlePad(graph, pad))) {
    const call = redraft(exit, exit.operands);
    call.opcode = "call";
    call.targets = [];
    graph.add(block, [call]);
    graph.jump(block, normal);
    cutAfterNoReturn(graph, block);
    return true;
  }
  if (!neverReturns(exit) || isDeadEnd(graph, normal)) return false;
  const end = graph.newBlock();
  editor.blocks[end].instructions.push(graph.unreachable(exit.position));
  graph.link(block, end, NO_ARGUMENTS);
  graph.retarget(block, [end, pad]);
  return true;
}
