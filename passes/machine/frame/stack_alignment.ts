/**
 * Stacks that are aligned otherwise than the ABI says: `stackrealign`, `alignstack` and `override-stack-alignment`.
 *
 * @module
 */

import { nextPowerOfTwo } from "../../../core/support/bits.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { Lowering } from "../../../core/target/target.ts";

const MOST_ALIGNED = 1 << 16;

function checked(name: string, value: string | number | undefined, { function: owner }: Lowering): number {
  const align = Number(value ?? 0);
  if (align === 0 || align <= MOST_ALIGNED && align === nextPowerOfTwo(align)) return align;
  refuse(`Cannot compile "${name}" of ${value}: expected a power of two up to ${MOST_ALIGNED}`, owner.position);
}

/** What the module says that every stack is aligned to, or 0. */
function overriding(lowering: Lowering): number {
  return checked("override-stack-alignment", lowering.module.flags.get("override-stack-alignment"), lowering);
}

function demanded(lowering: Lowering): number {
  return checked("alignstack", lowering.function.signature.attributes.get("alignstack"), lowering);
}

/** What the function moves its stack pointer by multiples of. It is never less than the ABI's alignment. */
export function stackAlignOf(lowering: Lowering): number {
  return Math.max(lowering.target.abi.stackAlign, overriding(lowering), demanded(lowering));
}

/** What the prologue must round the stack pointer down to, or 0. `mostAligned` is what the frame's slots need. */
export function realignmentFor(mostAligned: number, isDynamic: boolean, lowering: Lowering): number {
  const { abi: { stackAlign, givenStackAlign = stackAlign }, legality } = lowering.target;
  const given = overriding(lowering) || givenStackAlign;
  const isAsked = demanded(lowering) > 0 || lowering.function.signature.attributes.has("stackrealign");
  // Dynamic allocation counts on the ABI's alignment, and so do instructions that read a spilled vector in place.
  const fallsShort = given < stackAlign &&
    (isDynamic || [...legality.classes.values()].some(({ bytes }) => bytes > given));
  return isAsked || fallsShort || mostAligned > given ? Math.max(mostAligned, stackAlignOf(lowering)) : 0;
}
