/**
 * Shortens the vector length of instructions whose last lanes nobody reads.
 *
 * A vectorized loop gives a length only to its loads and stores, and what it computes between them is for all lanes. Each
 * change of length costs a `vsetvli`. So each block is walked backward, and an instruction takes the length that all its
 * readers have, if that register is defined by then.
 *
 * Requires: SSA form.
 *
 * @module
 */

import {
  type Code,
  type Form,
  form,
  type Instruction,
  type MachineBlock,
  makeAt,
  NO_REGISTER,
  type Register,
  use,
  withBlocks,
  withInstructions,
} from "../../kit/mod.ts";
import { RV64 } from "../registers.ts";
import { lengthRegisterOf, traitsOf } from "./traits.ts";

const shortened = new WeakMap<Form, Form>();

function withGivenLength(whole: Form): Form {
  if (!shortened.has(whole)) {
    const own = traitsOf(whole)!;
    const targetTraits = { ...own, needs: { ...own.needs, length: "given" } };
    shortened.set(whole, form(whole.template, [...whole.operands, use(RV64.general)], { targetTraits }));
  }
  return shortened.get(whole)!;
}

function inputsOf({ form: { registers, defCount } }: Instruction): readonly number[] {
  return registers.slice(defCount);
}

function countUses({ blocks }: Code): Map<Register, number> {
  const counts = new Map<Register, number>();
  const count = (register: Register): void => void counts.set(register, (counts.get(register) ?? 0) + 1);
  for (const { instructions, edges } of blocks) {
    for (const each of instructions) for (const index of inputsOf(each)) count(each.operands[index] as Register);
    for (const edge of edges) edge.arguments.forEach(count);
  }
  return counts;
}

/** How many readers of a value have been passed, and the length that they share, or `NO_REGISTER`. */
interface Demand {
  readonly readers: number;
  readonly length: Register;
}

function hasGivenLength({ form }: Instruction): boolean {
  return traitsOf(form)?.needs.length === "given";
}

function shortenBlock(block: MachineBlock, uses: ReadonlyMap<Register, number>): MachineBlock {
  if (!block.instructions.some(hasGivenLength)) return block;
  const instructions = block.instructions.slice();
  const demands = new Map<Register, Demand>();
  const definedLater = new Set<Register>();
  for (let at = instructions.length - 1; at >= 0; at--) {
    const { form, operands, position } = instructions[at];
    const own = traitsOf(form);
    const demand = form.defCount > 0 ? demands.get(operands[0] as Register) : undefined;
    const isKnown = demand && demand.readers === uses.get(operands[0] as Register) && !definedLater.has(demand.length);
    const wanted = isKnown ? demand.length : NO_REGISTER;
    if (wanted !== NO_REGISTER && own?.mayShorten && own.needs.length === "all") {
      instructions[at] = makeAt(position, withGivenLength(form), ...operands, wanted);
    }
    const current = instructions[at];
    const isCopy = own?.copiesFrom !== undefined;
    const read = !own?.readsOnlyBody ? NO_REGISTER : hasGivenLength(current) ? lengthRegisterOf(current) : NO_REGISTER;
    for (const index of inputsOf(current)) {
      const spec = current.form.operands[index];
      const isKept = own?.needs.keepsTail && "tiedTo" in spec && spec.tiedTo >= 0;
      const length = isKept ? NO_REGISTER : isCopy && own.readsOnlyBody ? wanted : read;
      const earlier = demands.get(current.operands[index] as Register) ?? { readers: 0, length };
      demands.set(current.operands[index] as Register, {
        readers: earlier.readers + 1,
        length: earlier.length === length ? length : NO_REGISTER,
      });
    }
    for (const index of form.registers.slice(0, form.defCount)) definedLater.add(operands[index] as Register);
  }
  return withInstructions(block, instructions);
}

export function shortenLengths(code: Code): Code {
  if (!code.blocks.some(({ instructions }) => instructions.some(hasGivenLength))) return code;
  const uses = countUses(code);
  return withBlocks(code, code.blocks.map((block) => shortenBlock(block, uses)));
}
