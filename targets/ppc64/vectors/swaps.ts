/**
 * Drops the exchanges of doublewords that undo each other, as those of an unaligned load and a store of its value do.
 *
 * Requires: SSA form.
 *
 * @module
 */

import {
  type Code,
  def,
  type Form,
  form,
  type Instruction,
  makeAt,
  type Operand,
  use,
  withBlocks,
  withInstructions,
} from "../../kit/mod.ts";
import { VECTOR } from "../registers.ts";

export const SWAP: Form = form("xxswapd {0:vs}, {1:vs}", [def(VECTOR), use(VECTOR)]);

export function withoutDoubleSwaps(code: Code): Code {
  const { blocks } = code;
  /** By each swap's result: what it swapped. */
  const sources = new Map<Operand, Operand>();
  for (const { instructions } of blocks) {
    for (const { form, operands } of instructions) if (form === SWAP) sources.set(operands[0], operands[1]);
  }
  // A second swap is a store's, so only that store reads its result.
  const originals = new Map<Operand, Operand>();
  for (const [result, source] of sources) if (sources.has(source)) originals.set(result, sources.get(source)!);
  if (originals.size === 0) return code;

  const shortened = blocks.map(({ instructions }) =>
    instructions.filter(({ form, operands }) => form !== SWAP || !originals.has(operands[0])).map((instruction) => {
      const { form, operands, position } = instruction;
      const original = form.registers[0] === 0 ? originals.get(operands[0]) : undefined;
      return original === undefined ? instruction : makeAt(position, form, ...operands.with(0, original));
    })
  );
  const read = new Set<Operand>(blocks.flatMap(({ edges }) => edges.flatMap((edge) => edge.arguments)));
  for (const { form, operands } of shortened.flat()) {
    for (const index of form.registers.slice(form.defCount)) read.add(operands[index]);
  }
  const isNeeded = ({ form, operands }: Instruction): boolean => form !== SWAP || read.has(operands[0]);
  return withBlocks(code, blocks.map((block, i) => withInstructions(block, shortened[i].filter(isNeeded))));
}
