/**
 * Removes what WebAssembly has no way to say: inline assembly, which must be empty, jumps to a block's address, and
 * undefined values, since every operand must be pushed.
 *
 * @module
 */

import { make } from "../../../core/machine/code.ts";
import type { Code, Instruction, MachineBlock } from "../../../core/machine/code.ts";
import { def, form, type RegisterOperand, use } from "../../../core/machine/form.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { BRANCH_TABLE, BRANCH_TO_LABEL, zero } from "../instructions.ts";
import { blockNumbers } from "../symbols.ts";

/** An undefined value is the result of an instruction that has no inputs and writes nothing. It becomes zero. */
function defined(instruction: Instruction): Instruction {
  const { form: { template, operands: specs, defCount }, operands } = instruction;
  if (!template.isEmpty || specs.length !== 1 || defCount !== 1) return instruction;
  const blank = zero((specs[0] as RegisterOperand).class);
  return { ...blank, operands: blank.operands.with(0, operands[0]) };
}

/** Each output keeps the value of the input that is tied to it. */
function dissolve(
  { form: { template, operands: specs, registers, defCount }, operands, position }: Instruction,
): Instruction[] {
  if (!template.isOnlyComments("#")) {
    refuse("Cannot compile inline assembly that is not empty for wasm32", position);
  }
  return registers.slice(0, defCount).map((output) => {
    const { class: held } = specs[output] as RegisterOperand;
    const input = registers.find((index) => (specs[index] as RegisterOperand).tiedTo === output);
    return input === undefined
      ? defined(make(form("", [def(held)]), operands[output]))
      : make(form("", [def(held), use(held)]), operands[output], operands[input]);
  });
}

export function prepare(code: Code, { function: owner, module }: Lowering): Code {
  const tables = code.tables.slice();
  const numbers = new Map(blockNumbers(owner, module));

  function tableOfLabels(block: number): number {
    const edges = Array<number>(numbers.size + 1).fill(0);
    code.blocks[block].edges.forEach(({ target }, edge) =>
      edges[numbers.get(code.blocks[target].label?.name!) ?? 0] = edge
    );
    return tables.push({ block, edges }) - 1;
  }

  const blocks = code.blocks.map((block, index): MachineBlock => ({
    ...block,
    label: undefined,
    instructions: block.instructions.flatMap((each) => {
      if (each.form === BRANCH_TO_LABEL) return make(BRANCH_TABLE, each.operands[0], tableOfLabels(index));
      return each.form.isInlineAssembly ? dissolve(each) : defined(each);
    }),
  }));
  const virtuals = code.virtuals.map((each) => each.remat ? { ...each, remat: defined(each.remat) } : each);
  return { ...code, blocks, tables, virtuals };
}
