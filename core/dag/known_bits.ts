/**
 * What is known about a value's bits, in every lane.
 *
 * @module
 */

import type { Node } from "./dag.ts";

/** An unsigned mask of the bits that are surely zero. */
export function knownZeros(_node: Node): bigint {
  return 0n;
}

/** How many of the top bits surely equal the sign bit, itself included. */
export function signBits(_node: Node): number {
  return 1;
}
