/**
 * Conditional tail calls: a branch to a block that only jumps to another function goes there itself.
 *
 * Requires: the blocks are placed.
 * Ensures: they keep their numbers and edges. The block of such a jump is left with no bytes.
 *
 * @module
 */

import {
  type Code,
  type Displacement,
  type Instruction,
  type MachineBlock,
  makeAt,
  withBlocks,
  withInstructions,
} from "../../../core/machine/code.ts";
import { condition, form, symbol } from "../../../core/machine/form.ts";
import { isUnwindOp } from "../../../core/machine/unwind.ts";
import { avoidsStub } from "../../../core/object/symbol.ts";
import { intTable } from "../../../core/support/tables.ts";
import { type Lowering, optimizes } from "../../../core/target/target.ts";
import { invertCc } from "../conditions.ts";
import { JCC } from "../instructions/control.ts";
import { x86TraitsOf } from "../instructions/traits.ts";

const JUMP_TO_FUNCTION_IF = form("j{0} {1:callee}", [condition, symbol], { control: "branch", readsFlags: true });

export function foldTailCalls(code: Code, lowering: Lowering): Code {
  if (code.blocks.length < 3 || !optimizes(lowering) || !code.blocks.some(calleeOf)) return code;
  const entries = intTable(code.blocks.length);
  for (const { edges } of code.blocks) for (const { target } of edges) entries[target]++;

  const blocks = code.blocks.slice();
  for (let index = 0; index < blocks.length; index++) {
    const { instructions, edges } = blocks[index];
    const branch = instructions.at(-1);
    if (branch?.form !== JCC) continue;
    const cc = branch.operands[0] as number;
    // If the call is what the branch skips, the other way then falls through.
    const isSkipped = edges[0].target === index + 2 && entries[index + 1] === 1 && calleeOf(blocks[index + 1]);
    const { target } = edges[isSkipped ? 1 : 0];
    const callee = entries[target] === 1 && edges[0].target !== edges[1].target ? calleeOf(blocks[target]) : undefined;
    if (callee === undefined) continue;
    const jump = makeAt(branch.position, JUMP_TO_FUNCTION_IF, isSkipped ? invertCc(cc) : cc, callee);
    blocks[index] = withInstructions(blocks[index], instructions.with(-1, jump));
    blocks[target] = withInstructions(blocks[target], blocks[target].instructions.filter(isUnwindOp));
  }
  return withBlocks(code, blocks);
}

/** The function that the block jumps straight to, if it does nothing else. */
function calleeOf({ instructions, label, landingPad }: MachineBlock): Displacement | undefined {
  const jump: Instruction | undefined = instructions[instructions.length - 1];
  if (!jump?.form.isTailCall || !x86TraitsOf(jump.form).jumpsToSymbol || label || landingPad) return undefined;
  if (!instructions.every((each) => each === jump || isUnwindOp(each))) return undefined;
  const callee = jump.operands[jump.form.operands.findIndex(({ kind }) => kind === "symbol")] as Displacement;
  return callee.offset === 0 && !avoidsStub(callee.symbol!) ? callee : undefined;
}
