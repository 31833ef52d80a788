/**
 * Address spaces. Space 0 is generic: each of a target's other spaces is a window in it, and no two of
 * those overlap. So equal numbers in two spaces are different memory, and only a cast relates them.
 *
 * In the DAG, a `symbol` is an address in its own space, and a `slot` or a `dynamicAlloca` a generic one.
 * Whatever is accessed or cast is as wide as a generic pointer.
 *
 * @module
 */

import { defineOp, type Op } from "../dag/op.ts";
import type { GlobalFunction, Module } from "../ir/module.ts";

export const GENERIC = 0;

export interface AddressSpaces {
  /** All but the generic one; at most 24. */
  readonly listed: readonly number[];
  /** Where kernels' pointers point, and where variables that name no space live. It keeps the generic order. */
  readonly global: number;
  /** Where the frame is. */
  readonly local: number;
  /** No instruction writes these. */
  readonly readOnly: readonly number[];
  /** Whether the host starts the function. Its pointers are then the host's, and it spans the whole launch. */
  readonly isKernel: (owner: GlobalFunction, module: Module) => boolean;
}

/** The casts. Attribute: the space that is not generic. */
export const TO_GENERIC: Op = defineOp("toGeneric");
export const FROM_GENERIC: Op = defineOp("fromGeneric");

/**
 * Pointers are integers in the DAG, so these two mark what only the IR knew, until spaces have been inferred.
 * Each is its operand: an offset, which leaves a pointer within its object; and a pointer to what nothing writes.
 */
export const OFFSET: Op = defineOp("offset", { evaluate: ([value]) => value });
export const UNWRITTEN: Op = defineOp("unwritten", { evaluate: ([value]) => value });

export function isSpaceCast(op: Op): boolean {
  return op === TO_GENERIC || op === FROM_GENERIC;
}
