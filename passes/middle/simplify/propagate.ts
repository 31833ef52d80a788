/**
 * Sparse conditional constant propagation, after Wegman and Zadeck. It assumes that no edge is taken and that no value
 * varies until it sees otherwise, so it finds the constants that go round loops, which one forward walk cannot.
 *
 * @module
 */

import { redraft } from "../../../core/ir/drafts.ts";
import { endsBlock, type Instruction, type Phi, type Terminator } from "../../../core/ir/instruction.ts";
import type { Constant, Local, Value } from "../../../core/ir/value.ts";
import { dominates } from "../../../core/support/control_flow.ts";
import { listOf, pushAt } from "../../../core/support/tables.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor } from "../editor.ts";
import { BOOLEAN, isConstant, isSameValue } from "./constants.ts";
import { fold, isWellDefined } from "./fold.ts";
import { edgeFor } from "./simplify.ts";

/** An instruction, where it is. For a phi, one of its operands. */
interface Use {
  readonly instruction: Instruction;
  readonly block: number;
  readonly operand: number;
}

/**
 * Whether a loop's header has a phi that starts as a constant and may come round unchanged, through other phis and selects.
 * One forward walk finds nearly all else.
 */
function mayGain({ body: { blocks }, flow }: Parsed): boolean {
  const returning = new Set<Value>();
  blocks.forEach(({ instructions }, block) => {
    for (let i = 0; flow.loop[block] === block && instructions[i].opcode === "phi"; i++) {
      const phi = instructions[i] as Phi;
      if (!phi.operands.every((operand, k) => isConstant(operand) || dominates(flow, block, phi.blocks[k]))) continue;
      for (const operand of phi.operands) if (operand.kind === "local") returning.add(operand);
    }
  });
  const passesOn = ({ opcode, result }: Instruction): boolean =>
    (opcode === "phi" || opcode === "select" || result?.type === BOOLEAN) && returning.has(result!);
  return returning.size > 0 && blocks.some(({ instructions }) => instructions.some(passesOn));
}

export function propagateConstants(parsed: Parsed, context: Context): Parsed {
  if (!mayGain(parsed)) return parsed;
  const solver = new Solver(parsed, context);
  solver.solve();
  let editor: Editor | undefined;
  parsed.body.blocks.forEach(({ instructions }, block) => {
    for (const instruction of instructions) {
      const value = instruction.result && solver.valueOf(instruction.result);
      if (value && isConstant(value)) (editor ??= new Editor(parsed, context)).replace(instruction.result!, value);
    }
    const exit = instructions.at(-1) as Terminator;
    const taken = solver.onlyEdgeOf(exit);
    if (taken === undefined) return;
    editor ??= new Editor(parsed, context);
    editor.setTerminator(block, editor.jump(exit.targets[taken], exit.position));
  });
  return editor?.finish() ?? parsed;
}

class Solver {
  /** By local: nothing while no value has reached it, then a constant, and the local itself once it varies. */
  readonly #values: (Constant | Local | undefined)[];
  readonly #uses: (Use[] | undefined)[];
  /** By block: the operands of its successors' phis that come from it. */
  readonly #outgoing: (Use[] | undefined)[];
  readonly #isReached: Uint8Array;
  /** By block: where its edges that are taken lead. */
  readonly #taken: (Set<number> | undefined)[];
  readonly #newBlocks: number[] = [0];
  readonly #lowered: Local[] = [];

  constructor(readonly parsed: Parsed, readonly context: Context) {
    const { blocks, localCount, parameters } = parsed.body;
    this.#values = listOf(localCount);
    this.#uses = listOf(localCount);
    this.#outgoing = listOf(blocks.length);
    this.#taken = listOf(blocks.length);
    this.#isReached = new Uint8Array(blocks.length);
    this.#isReached[0] = 1;
    for (const parameter of parameters) this.#values[parameter.index] = parameter;
    blocks.forEach(({ instructions }, block) => {
      for (const instruction of instructions) this.#noteUses(instruction, block);
    });
  }

  solve(): void {
    while (this.#newBlocks.length > 0 || this.#lowered.length > 0) {
      const local = this.#lowered.pop();
      if (local !== undefined) {
        for (const use of this.#uses[local.index] ?? []) this.#revisit(use);
        continue;
      }
      const block = this.#newBlocks.pop()!;
      for (const instruction of this.parsed.body.blocks[block].instructions) {
        if (instruction.opcode !== "phi") this.#visit(instruction, block);
      }
    }
  }

  valueOf(value: Value): Value | undefined {
    return value.kind === "local" ? this.#values[value.index] : value;
  }

  /** For a branch or a switch on what is constant so far. */
  onlyEdgeOf(exit: Terminator): number | undefined {
    const isChoice = (exit.opcode === "br" || exit.opcode === "switch") && exit.operands.length > 0;
    const subject = isChoice ? this.valueOf(exit.operands[0]) : undefined;
    return subject && edgeFor(exit, subject);
  }

  #noteUses(instruction: Instruction, block: number): void {
    const isPhi = instruction.opcode === "phi";
    if (!isPhi && instruction.result === undefined && !endsBlock(instruction)) return;
    instruction.operands.forEach((value, operand) => {
      if (value.kind === "local") pushAt(this.#uses, value.index, { instruction, block, operand });
      if (isPhi) pushAt(this.#outgoing, instruction.blocks[operand], { instruction, block, operand });
    });
  }

  #revisit({ instruction, block, operand }: Use): void {
    if (!this.#isReached[block]) return;
    if (instruction.opcode !== "phi") return this.#visit(instruction, block);
    if (!this.#taken[instruction.blocks[operand]]?.has(block)) return;
    const value = this.valueOf(instruction.operands[operand]);
    if (value !== undefined) this.#lower(instruction.result!, value);
  }

  #visit(instruction: Instruction, block: number): void {
    const { result, operands } = instruction;
    if (endsBlock(instruction)) {
      if (result !== undefined) this.#lower(result, result);
      return this.#leave(instruction as Terminator, block);
    }
    if (result === undefined || this.#values[result.index] === result) return;
    if (operands.some((operand) => this.valueOf(operand) === undefined)) return;
    const known = operands.map((operand) => this.valueOf(operand)!);
    this.#lower(result, fold(redraft(instruction, known), this.context) ?? result);
  }

  #leave(exit: Terminator, block: number): void {
    if (exit.operands.length > 0 && this.valueOf(exit.operands[0]) === undefined) return;
    const only = this.onlyEdgeOf(exit);
    const taken = this.#taken[block] ??= new Set();
    const before = taken.size;
    for (const target of only === undefined ? exit.targets : [exit.targets[only]]) {
      taken.add(target);
      if (!this.#isReached[target]) this.#newBlocks.push(target);
      this.#isReached[target] = 1;
    }
    if (taken.size > before) { for (const use of this.#outgoing[block] ?? []) this.#revisit(use); }
  }

  /** What is undefined counts as varying, which keeps the order of discovery from mattering. */
  #lower(local: Local, value: Value): void {
    const old = this.#values[local.index];
    if (old === local || old !== undefined && isSameValue(old, value)) return;
    this.#values[local.index] = old === undefined && isWellDefined(value) ? value as Constant : local;
    this.#lowered.push(local);
  }
}
