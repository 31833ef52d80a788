/**
 * Marks the last call before a return as `tail`, so that the back end may make it a jump. The mark promises that the
 * callee leaves the caller's locals alone, which holds if it is given none and none has escaped by then.
 *
 * @module
 */

import { redraft } from "../../../core/ir/drafts.ts";
import { type BasicBlock, type Call, type Instruction, terminatorOf } from "../../../core/ir/instruction.ts";
import type { Signature } from "../../../core/ir/module.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor } from "../editor.ts";
import { calledIntrinsic } from "./intrinsics.ts";
import { findOrigins, letsEscape, Origin } from "./origins.ts";

/** The intrinsics that give an address in the frame, or store one. */
const SHOW_FRAME = /^(va_start|frameaddress|addressofreturnaddress|sponentry|localaddress|stacksave|eh\.)/;

function endsLifetime(instruction: Instruction): boolean {
  return calledIntrinsic(instruction) === "lifetime.end";
}

const MOST_BEFORE_RETURN = 16;

/** The `ret` that ends the block, or that it jumps to with nothing done on the way. */
export function returnAfter(blocks: readonly BasicBlock[], block: number): Instruction | undefined {
  const exit = terminatorOf(blocks[block]);
  if (exit.opcode !== "br" || exit.targets.length > 1) return exit.opcode === "ret" ? exit : undefined;
  const { instructions } = blocks[exit.targets[0]];
  const isIdle = (each: Instruction): boolean => each.opcode === "phi" || each.opcode === "ret" || endsLifetime(each);
  return instructions.length <= MOST_BEFORE_RETURN && instructions.every(isIdle) ? instructions.at(-1) : undefined;
}

/** Those of the calls that cannot reach the function's frame. */
export function withoutFrameUsers(calls: readonly Call[], parsed: Parsed, signature: Signature): readonly Call[] {
  const origins = findOrigins(parsed, signature);
  if (origins === undefined) return [];
  const { blocks } = parsed.body;
  const { of } = origins;
  const exposes = (instruction: Instruction): boolean =>
    SHOW_FRAME.test(calledIntrinsic(instruction) ?? "") ||
    instruction.operands.some((operand, i) => of(operand) & Origin.frame && letsEscape(instruction, i, of));

  const exposed = new Set<Instruction>();
  const isEnteredExposed = new Uint8Array(blocks.length);
  const pending = [...blocks.keys()];
  while (pending.length > 0) {
    const block = pending.pop()!;
    const { instructions } = blocks[block];
    const first = isEnteredExposed[block] ? 0 : instructions.findIndex(exposes);
    if (first < 0) continue;
    for (let i = first; i < instructions.length; i++) {
      if (instructions[i].opcode === "call") exposed.add(instructions[i]);
    }
    for (const target of terminatorOf(blocks[block]).targets) {
      if (!isEnteredExposed[target]) pending.push(target);
      isEnteredExposed[target] = 1;
    }
  }
  return calls.filter((call) => !exposed.has(call) && call.operands.every((operand) => !(of(operand) & Origin.frame)));
}

export function markTailCalls(parsed: Parsed, context: Context): Parsed {
  const { blocks } = parsed.body;
  const places = new Map<Call, number>();
  for (let block = 0; block < blocks.length; block++) {
    if (returnAfter(blocks, block) === undefined) continue;
    const last = blocks[block].instructions.slice(0, -1).findLast((each) => !endsLifetime(each));
    const isPlain = last?.opcode === "call" && last.tail === "none" && last.operands[0].kind !== "asm";
    if (isPlain && calledIntrinsic(last) === undefined) places.set(last, block);
  }
  const calls = places.size > 0
    ? withoutFrameUsers([...places.keys()], parsed, context.lowering.function.signature)
    : [];
  if (calls.length === 0) return parsed;
  const editor = new Editor(parsed, context);
  for (const call of calls) {
    const { instructions } = editor.blocks[places.get(call)!];
    const draft = redraft(call, call.operands);
    draft.tail = "tail";
    instructions[instructions.lastIndexOf(call)] = draft;
  }
  return editor.finish();
}
