/**
 * Branch relaxation with exact sizes. A branch reaches only 63 words, so the shared pass, which must guess high, would
 * lengthen many that fit. Each jump starts at its shortest, and grows until all reach.
 *
 * @module
 */

import {
  type Code,
  type Features,
  type Form,
  type Lowering,
  makeAt,
  refuse,
  withBlocks,
  withInstructions,
} from "../kit/mod.ts";
import { BRANCH, longerJumps } from "./instructions.ts";

/** In bytes, from either end of the instruction. */
const BRANCH_REACH = 126;
const JUMP_REACH = 4090;
/** A device without `jmp` has at most so much memory for code, and its jumps wrap round. */
const WRAPPING_BYTES = 8192;
/** Each jump that grows can push one more out of reach. After so many rounds, all grow. */
const MOST_ROUNDS = 16;

let longer: ReadonlyMap<Form, Form> | undefined;

export function relax(code: Code, features: Features, lowering: Lowering): Code {
  longer ??= longerJumps();
  const blocks = code.blocks.map(({ instructions }) => instructions.slice());
  const reachOf = (form: Form): number =>
    form === BRANCH ? BRANCH_REACH : features.has("jmpcall") && longer!.has(form) ? JUMP_REACH : Infinity;

  let end = 0;
  for (let round = 0, hasGrown = true; hasGrown; round++) {
    const starts: number[] = [];
    const jumps: { block: number; index: number; at: number }[] = [];
    end = 0;
    blocks.forEach((instructions, block) => {
      starts.push(end);
      instructions.forEach(({ form }, index) => {
        if (longer!.has(form)) jumps.push({ block, index, at: end });
        end += form.size ?? 0;
      });
    });
    hasGrown = false;
    for (const { block, index, at } of jumps) {
      const { form, operands, position } = blocks[block][index];
      const distance = round < MOST_ROUNDS
        ? Math.abs(starts[operands[form.firstBlock] as number] - at)
        : Number.MAX_VALUE;
      if (distance <= reachOf(form)) continue;
      blocks[block][index] = makeAt(position, longer.get(form)!, ...operands);
      hasGrown = true;
    }
  }
  const isMeasured = !blocks.some((instructions) => instructions.some(({ form }) => form.isInlineAssembly));
  if (end > WRAPPING_BYTES && isMeasured && !features.has("jmpcall")) {
    refuse(`Cannot place a function of ${end} bytes: this device has no "jmp"`, lowering.function.position);
  }
  return withBlocks(code, code.blocks.map((block, index) => withInstructions(block, blocks[index])));
}
