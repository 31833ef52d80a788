/**
 * Loop-invariant code motion, of work that touches no memory.
 *
 * What cannot trap moves if it runs on every trip, or if the loop is small: in a large one, such as an interpreter's,
 * a value from a rare path would only take up a register. What may trap moves if the first trip is sure to reach it.
 *
 * @module
 */

import type { Instruction } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import { dominates } from "../../../core/support/control_flow.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor } from "../editor.ts";
import { isRemovable, isSpeculatable, Touch, touchOf } from "../effects.ts";
import { callsOut, sizeOf } from "./copies.ts";
import { nestOf } from "./form.ts";
import { goesOn, type Loop, type Nest } from "./loop.ts";

const MOST_SMALL_SIZE = 120;

function isPure(instruction: Instruction, context: Context): boolean {
  const { opcode, type } = instruction;
  if (opcode === "load" || opcode === "phi" || opcode === "alloca" || type.kind === "token") return false;
  if (opcode !== "call") return isRemovable(instruction, context);
  return touchOf(context.effectsOf(instruction)) === Touch.none && isRemovable(instruction, context) &&
    instruction.operands[0].kind === "global" && !instruction.signature.isUnmergeable;
}

function isCostly(instruction: Instruction): boolean {
  return callsOut(instruction) || instruction.opcode === "fdiv" || instruction.opcode === "frem";
}

class Hoister {
  editor: Editor | undefined;
  /** Where the values that have moved are now. */
  readonly #homes = new Map<Value, number>();
  readonly #preheaders = new Set<number>();

  constructor(readonly nest: Nest) {}

  /** Requires: it has been done for the loops within this one. */
  hoistFrom(loop: Loop): void {
    const { nest } = this;
    const { parsed, parsed: { flow }, context } = nest;
    const isSmall = sizeOf(nest, loop.blocks) <= MOST_SMALL_SIZE;
    const isInvariant = (value: Value): boolean =>
      value.kind !== "local" || !nest.contains(loop, this.#homes.get(value) ?? nest.homeOf(value));
    const hoisted: Instruction[] = [];
    /** The last block that the first trip is sure to reach, for as long as nothing may have stopped it. */
    let reached: number | undefined = loop.header;
    for (const block of loop.blocks) {
      if (flow.loop[block] !== loop.header) continue;
      const isUsual = dominates(flow, block, loop.latch) || this.#preheaders.has(block) && loop.height <= 2;
      const { instructions } = (this.editor ?? parsed.body).blocks[block];
      const count = hoisted.length;
      const kept = instructions.filter((instruction) => {
        const isSure = reached === block;
        if (isSure && !goesOn(instruction, context)) reached = undefined;
        if (!instruction.result || !instruction.operands.every(isInvariant) || !isPure(instruction, context)) {
          return true;
        }
        const isWorthIt = isUsual || isSmall && !isCostly(instruction);
        if (!isSure && !(isWorthIt && isSpeculatable(instruction, context))) return true;
        hoisted.push(instruction);
        this.#homes.set(instruction.result, loop.preheader);
        return false;
      });
      const exit = kept.at(-1)!;
      if (reached === block && exit.opcode === "br" && exit.targets.length === 1) reached = exit.targets[0];
      if (hoisted.length > count) (this.editor ??= new Editor(parsed, context)).blocks[block].instructions = kept;
    }
    this.#preheaders.add(loop.preheader);
    const { editor } = this;
    editor?.append(loop.preheader, hoisted.map((each) => editor.moved(each, editor.terminatorOf(loop.preheader))));
  }
}

export function hoistInvariants(parsed: Parsed, context: Context): Parsed {
  const nest = nestOf(parsed, context);
  const hoister = new Hoister(nest);
  for (const loop of nest.loops) hoister.hoistFrom(loop);
  return hoister.editor?.finish() ?? parsed;
}
