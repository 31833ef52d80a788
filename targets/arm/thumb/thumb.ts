/**
 * Thumb-2, whose instructions have 16 or 32 bits.
 *
 * Every form that is selected stands alone: it has its own `it`, its own literal, and a table in another section. Once
 * the blocks are in order, a few passes shorten the code. None is needed for it to be right.
 *
 * @module
 */

import { type Code, withBlocks } from "../../../core/machine/code.ts";
import { primitive } from "../../../core/pattern/term.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { isThumbImmediate, thumbAddendsOf, thumbPiecesOf } from "../immediates.ts";
import type { InstructionSet } from "../instruction_set.ts";
import { MOST_TABLE_BYTES, shortenBranches } from "./branches.ts";
import { setFlagsFreely } from "./flags.ts";
import { accessing, instruction, predicated } from "./forms.ts";
import { joinItBlocks } from "./it_blocks.ts";
import { poolLiterals } from "./literal_pools.ts";
import { accessingWord, pairAccesses } from "./pairs.ts";
import { thumbPatterns } from "./patterns.ts";

/** Branches are relaxed before tables and pools come between them and their targets. */
const LATE_BYTES = MOST_TABLE_BYTES + 2 ** 12;

const ADDRESSES: InstructionSet["far"] = { offsets: { least: -255, most: 4095, withStep: true }, scales: [1, 2, 4, 8] };

/** GNU as takes such a name for a mapping symbol, and leaves out the bit that says Thumb. */
function checkName({ function: { name, position } }: Lowering): void {
  if (/^\$[a-z](\.|$)/.test(name)) refuse(`Cannot compile "@${name}" as Thumb: ARM's ELF reserves that name`, position);
}

function shorten(placed: Code, lowering: Lowering): Code {
  checkName(lowering);
  const narrowed = setFlagsFreely(placed);
  const joined = withBlocks(narrowed, narrowed.blocks.map(joinItBlocks));
  return shortenBranches(poolLiterals(joined, lowering));
}

export const THUMB: InstructionSet = {
  isThumb: true,
  framePointer: 7,
  pcAhead: 4,
  jumpReach: 2 ** 24 - LATE_BYTES,
  branchReach: 2 ** 20 - LATE_BYTES,
  far: ADDRESSES,
  near: ADDRESSES,
  isImmediate: isThumbImmediate,
  isSmall: primitive("isThumbImmediate", (value) => isThumbImmediate(Number(value))),
  piecesOf: thumbPiecesOf,
  addendsOf: thumbAddendsOf,
  instruction,
  predicated,
  onlyIf: (condition) => `it ${condition}\n`,
  accessing,
  accessingWord,
  peephole: pairAccesses,
  ownPatterns: () => thumbPatterns(THUMB),
  afterPlacing: shorten,
};
