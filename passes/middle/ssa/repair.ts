/**
 * Restores SSA form after code has been copied, when a local's definition no longer dominates all of its uses.
 *
 * @module
 */

import { redraft } from "../../../core/ir/drafts.ts";
import type { Instruction } from "../../../core/ir/instruction.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import { listOf } from "../../../core/support/tables.ts";
import type { Editor } from "../editor.ts";
import { SsaUpdater, type Variable } from "./updater.ts";

/** Collects the copies of locals while a pass works, and mends all their uses in one sweep at its end. */
export class Repairs {
  readonly #copies = new Map<Local, [block: number, value: Value][]>();

  constructor(readonly editor: Editor) {}

  /** From the end of `block` on, `value` stands for `original`. The original's own definition needs no mention. */
  add(original: Local, block: number, value: Value): void {
    const copies = this.#copies.get(original);
    if (copies === undefined) this.#copies.set(original, [[block, value]]);
    else copies.push([block, value]);
  }

  /** Adds every result of the blocks that `editor.copyBlocks` has copied. */
  addBlocks(copies: ReadonlyMap<number, number>, values: ReadonlyMap<Local, Value>): void {
    for (const [block, copy] of copies) {
      for (const { result } of this.editor.blocks[block].instructions) {
        if (result && values.has(result)) this.add(result, copy, values.get(result)!);
      }
    }
  }

  /** Call it once, when the edges are final. */
  apply(): void {
    if (this.#copies.size === 0) return;
    const { editor } = this;
    const updater = new SsaUpdater(editor);
    const variables = listOf<Variable | undefined>(editor.localCount);
    for (const original of this.#copies.keys()) variables[original.index] = updater.variable(original.type);
    // A value that is itself an original is one more use to mend, once all definitions are known.
    const standIns: [standIn: Local, original: Local, block: number][] = [];
    for (const [original, copies] of this.#copies) {
      for (const [block, value] of copies) {
        const isOriginal = value.kind === "local" && this.#copies.has(value);
        const defined = isOriginal ? editor.local(value.type) : value;
        if (isOriginal) standIns.push([defined as Local, value, block]);
        variables[original.index]!.define(block, defined);
      }
    }
    const homes = new Map<Local, number>();
    editor.blocks.forEach(({ instructions }, block) => {
      for (const { result } of instructions) {
        if (result === undefined || variables[result.index] === undefined) continue;
        variables[result.index]!.define(block, result);
        homes.set(result, block);
      }
    });
    for (const [standIn, original, block] of standIns) {
      editor.replace(standIn, homes.get(original) === block ? original : variables[original.index]!.atStart(block));
    }

    const mended = (instruction: Instruction, block: number): Instruction => {
      let operands: Value[] | undefined;
      for (let i = 0; i < instruction.operands.length; i++) {
        const used = editor.resolve(instruction.operands[i]);
        const variable = used.kind === "local" ? variables[used.index] : undefined;
        if (variable === undefined) continue;
        const isPhi = instruction.opcode === "phi";
        const at = isPhi ? instruction.blocks[i] : block;
        if (homes.get(used as Local) === at) continue;
        (operands ??= instruction.operands.slice())[i] = isPhi ? variable.atEnd(at) : variable.atStart(at);
      }
      return operands === undefined ? instruction : redraft(instruction, operands);
    };
    for (const block of updater.flow.order) {
      const { instructions } = editor.blocks[block];
      for (let i = 0; i < instructions.length; i++) instructions[i] = mended(instructions[i], block);
    }
    updater.finish();
  }
}
