/**
 * What the passes that copy a loop's blocks share.
 *
 * @module
 */

import type { Instruction, Terminator } from "../../../core/ir/instruction.ts";
import { VOID } from "../../../core/ir/type.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import type { Position } from "../../../core/support/refusal.ts";
import { type Editor, incomingFrom } from "../editor.ts";
import { fold } from "../simplify/fold.ts";
import type { Loop, Nest } from "./loop.ts";

/** Roughly how many machine instructions it becomes. */
export function costOf({ opcode, operands }: Instruction): number {
  switch (opcode) {
    case "phi":
    case "bitcast":
    case "trunc":
    case "freeze":
    case "ptrtoint":
    case "inttoptr":
      return 0;
    case "getelementptr":
      return Number(operands.some((operand, i) => i > 0 && operand.kind === "local"));
    case "br":
    case "switch":
      return operands.length;
    case "call":
    case "invoke":
      return callsOut({ opcode, operands }) ? operands.length + 2 : 1;
    default:
      return 1;
  }
}

/** Whether it is a call of something else than an intrinsic that works in place. */
export function callsOut({ opcode, operands: [callee] }: Pick<Instruction, "opcode" | "operands">): boolean {
  if (opcode !== "call" && opcode !== "invoke") return false;
  if (callee.kind !== "global" || callee.global.kind !== "function") return true;
  return !callee.global.isIntrinsic || callee.global.name.startsWith("llvm.mem");
}

export function sizeOf(nest: Nest, blocks: readonly number[]): number {
  let size = 0;
  for (const block of blocks) for (const instruction of nest.instructionsOf(block)) size += costOf(instruction);
  return size;
}

export class LoopCopy {
  readonly values: Map<Local, Value> = new Map();
  readonly blocks: ReadonlyMap<number, number>;

  /** The copy leads out to the same exits, and nothing leads into it yet. Requires: the loop is closed. */
  constructor(readonly editor: Editor, readonly nest: Nest, readonly loop: Loop) {
    this.blocks = editor.copyBlocks(loop.blocks, this.values);
  }

  blockFor(block: number): number {
    return this.blocks.get(block)!;
  }

  valueFor(value: Value): Value {
    return value.kind === "local" ? this.values.get(value) ?? value : value;
  }

  /** Gives the exits' phis their operands for the edges that the copy still has. */
  joinExits(): void {
    for (const exiting of this.loop.exiting) {
      const from = this.blockFor(exiting);
      for (const exit of new Set(this.editor.terminatorOf(from).targets)) {
        if (exit >= this.nest.parsed.body.blocks.length || this.nest.contains(this.loop, exit)) continue;
        this.editor.addIncoming(exit, from, (phi) => this.valueFor(incomingFrom(phi, exiting)));
      }
    }
  }
}

export function emitBranch(
  editor: Editor,
  condition: Value,
  ifTrue: number,
  ifFalse: number,
  at: Position,
): Terminator {
  const branch = editor.make<Terminator>("br", VOID, [condition], at);
  branch.targets = [ifTrue, ifFalse];
  return branch;
}

/** The block's branch goes to that target, whatever its condition. */
export function settleBranch(editor: Editor, block: number, target: number): void {
  editor.setTerminator(block, editor.jump(target, editor.terminatorOf(block).position));
}

/** Folds what has become constant in a copied block, its branch included. */
export function foldBlock(editor: Editor, block: number): void {
  for (const instruction of editor.blocks[block].instructions) {
    if (instruction.result === undefined || instruction.opcode === "phi") continue;
    const folded = fold(editor.current(instruction), editor.context);
    if (folded !== undefined) editor.replace(instruction.result, folded);
  }
  const { opcode, operands: [condition], targets } = editor.current(editor.terminatorOf(block));
  if (opcode === "br" && condition?.kind === "scalar") settleBranch(editor, block, targets[condition.value ? 0 : 1]);
}

/** The block's phis become their operands for its one predecessor. */
export function dissolvePhis(editor: Editor, block: number, from: number): void {
  const edited = editor.blocks[block];
  for (const phi of edited.instructions) if (phi.opcode === "phi") editor.replace(phi.result!, incomingFrom(phi, from));
  edited.instructions = edited.instructions.filter(({ opcode }) => opcode !== "phi");
}
