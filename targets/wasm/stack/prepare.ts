/**
 * Removes what WebAssembly has no way to say: inline assembly, which must be empty, and jumps to a block's address.
 *
 * @module
 */

import { make } from "../../../core/machine/code.ts";
import type { Code, Instruction, MachineBlock } from "../../../core/machine/code.ts";
import { def, form, type RegisterOperand, use } from "../../../core/machine/form.ts";
import { refuse } from "../../../core/refusal.ts";
import type { Lowering } from "../../../core/target.ts";
import { BRANCH_TABLE, BRANCH_TO_LABEL, zero } from "../instructions.ts";
import { blockNumbers } from "../symbols.ts";

/** Each output keeps the value of the input that is tied to it. */
function dissolve(
  { form: { syntax, operands: specs, registers, defCount }, operands, position }: Instruction,
): Instruction[] {
  if (syntax.split("\n").some((line) => !/^\s*(#.*|\/\*((?!\*\/).)*\*\/\s*)?$/.test(line))) {
    refuse("Cannot compile inline assembly that is not empty for wasm32", position);
  }
  return registers.slice(0, defCount).map((output) => {
    const { class: held } = specs[output] as RegisterOperand, blank = zero(held);
    const input = registers.find((index) => (specs[index] as RegisterOperand).tiedTo === output);
    return input === undefined
      ? { ...blank, operands: blank.operands.with(0, operands[output]) }
      : make(form("", [def(held), use(held)]), operands[output], operands[input]);
  });
}

export function prepare(code: Code, { function: owner, module }: Lowering): Code {
  const tables = code.tables.slice(), numbers = new Map(blockNumbers(owner, module));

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
      return each.form.isInlineAssembly ? dissolve(each) : each;
    }),
  }));
  return { ...code, blocks, tables };
}
