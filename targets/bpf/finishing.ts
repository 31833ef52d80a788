/**
 * A last look at machine code, while it is in SSA form.
 *
 * @module
 */

import {
  type Code,
  form,
  type Instruction,
  type MachineBlock,
  makeAt,
  type Operand,
  withBlocks,
  withInstructions,
} from "../kit/mod.ts";
import { withoutUnreadResult } from "./atomics.ts";
import { CLEARS_UPPER, WRITES_HALF } from "./patterns/integer.ts";
import { MOVES } from "./registers.ts";

const EXIT = form("exit", [], { control: "trap" });

function registersRead({ blocks }: Code): Set<number> {
  return new Set(blocks.flatMap(({ instructions, edges }) => [
    ...instructions.flatMap(({ form, operands }) =>
      form.registers.slice(form.defCount).map((i) => operands[i] as number)
    ),
    ...edges.flatMap((edge) => edge.arguments),
  ]));
}

/** A verifier rejects a function whose control could run past its end, so `unreachable` exits. */
function closed(block: MachineBlock, instructions: readonly Instruction[], position: number): readonly Instruction[] {
  const control = instructions.at(-1)?.form.control;
  const isOpen = block.edges.length === 0 && control !== "return" && control !== "trap";
  return isOpen ? [...instructions, makeAt(instructions.at(-1)?.position ?? position, EXIT)] : instructions;
}

/** Picks the moves that clear an upper half which is clear already. Copies and spills keep all 64 bits. */
function needlessClears({ blocks }: Code): (instruction: Instruction) => boolean {
  const clear = new Set<Operand>();
  // Each block follows its dominator.
  for (const { form, operands } of blocks.flatMap(({ instructions }) => instructions)) {
    const isClear = form.isCopy ? clear.has(operands[1]) : [CLEARS_UPPER, WRITES_HALF].includes(form.targetTraits!);
    if (isClear) clear.add(operands[0]);
  }
  return ({ form, operands }) => form.targetTraits === CLEARS_UPPER && clear.has(operands[1]);
}

export function beforeAllocation(code: Code, position: number): Code {
  let read: Set<number> | undefined;
  const isRead = (register: number): boolean => (read ??= registersRead(code)).has(register);
  const isNeedless = needlessClears(code);
  const improved = (each: Instruction): Instruction =>
    isNeedless(each) ? makeAt(each.position, MOVES.copy, ...each.operands) : withoutUnreadResult(each, isRead);
  return withBlocks(
    code,
    code.blocks.map((block) => withInstructions(block, closed(block, block.instructions.map(improved), position))),
  );
}
