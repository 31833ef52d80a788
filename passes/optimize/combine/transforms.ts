/**
 * Every simplification that is written as code, by what it is about.
 *
 * @module
 */

import { BRANCH_TRANSFORMS } from "./branches.ts";
import { BYTE_SWAP_TRANSFORMS } from "./byte_swaps.ts";
import { CONSTANT_TRANSFORMS, FLOAT_CONSTANT_TRANSFORMS } from "./constants.ts";
import type { Transform } from "./context.ts";
import { DIVISION_TRANSFORMS } from "./division.ts";
import { LANE_TRANSFORMS } from "./lanes.ts";
import { LOW_BIT_TRANSFORMS } from "./low_bits.ts";
import { MEMORY_TRANSFORMS } from "./memory.ts";

/** In the order in which they are tried. */
export const TRANSFORMS = {
  memory: MEMORY_TRANSFORMS,
  integers: [...CONSTANT_TRANSFORMS, ...DIVISION_TRANSFORMS, ...LOW_BIT_TRANSFORMS, ...BYTE_SWAP_TRANSFORMS],
  floats: FLOAT_CONSTANT_TRANSFORMS,
  lanes: LANE_TRANSFORMS,
  branches: BRANCH_TRANSFORMS,
} as const satisfies Record<string, readonly Transform[]>;

/** Its function's name, spelled as a rule's is. */
export function nameOfTransform({ apply }: { readonly apply: { readonly name: string } }): string {
  return apply.name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
}
