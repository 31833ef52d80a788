/**
 * Address spaces. Space 0 is generic: each of a target's other spaces is a window in it, and no two of
 * those overlap. So equal numbers in two spaces are different memory, and only a cast relates them.
 *
 * In the DAG, a `symbol` is an address in its own space, and a `slot` or a `dynamicAlloca` a generic one.
 * Whatever is accessed or cast is as wide as a generic pointer.
 *
 * That is for a target that lists its `AddressSpaces`. On any other, a space is ordinary memory under another name, or
 * else a `SeparateSpace`. Neither kind reaches the DAG, whose accesses are then all generic.
 *
 * @module
 */

import type { Access } from "../dag/access.ts";
import type { DagBuilder } from "../dag/builder.ts";
import type { Node } from "../dag/dag.ts";
import { defineOp, type Op } from "../dag/op.ts";
import type { ValueType } from "../dag/value_type.ts";
import type { GlobalFunction, Module } from "../ir/module.ts";
import type { Lowering } from "./target.ts";

export const GENERIC = 0;
/** The space of `__ptr32 __sptr` pointers, which are sign-extended. Every other narrow pointer is zero-extended. */
export const SIGNED_POINTERS = 270;

/**
 * A space that only instructions of its own can reach, such as an x86 segment. They are effects that the combiner
 * cannot see into, so the space may overlap ordinary memory in any way. An access may be atomic.
 */
export interface SeparateSpace {
  readonly load: (b: DagBuilder, type: ValueType, address: Node, access: Access, lowering: Lowering) => Node;
  readonly store: (b: DagBuilder, value: Node, address: Node, access: Access, lowering: Lowering) => void;
  /** For integers that are aligned and fit in a register. It gives the old value. */
  readonly compareExchange?: (b: DagBuilder, address: Node, expected: Node, replacement: Node) => Node;
}

export interface AddressSpaces {
  /** The numbers of all spaces but the generic one; at most 24. */
  readonly listed: readonly number[];
  /** Where kernels' pointers point, and where variables that name no space live. It keeps the generic order. */
  readonly global: number;
  /** The space that the frame is in. */
  readonly local: number;
  /** The spaces that no instruction writes. */
  readonly readOnly: readonly number[];
  /** Whether the host starts the function. Its pointers are then the host's, and it spans the whole launch. */
  readonly isKernel: (owner: GlobalFunction, module: Module) => boolean;
}

/** Casts a pointer to a generic one. Attribute: the space that it was in. */
export const TO_GENERIC: Op = defineOp("toGeneric");
/** Casts a generic pointer to one into the space in the attribute. */
export const FROM_GENERIC: Op = defineOp("fromGeneric");

/**
 * Its operand, marked as an offset that leaves a pointer within its object. Pointers are integers in the DAG, so this
 * keeps what only the IR knew until spaces have been inferred.
 */
export const OFFSET: Op = defineOp("offset", { evaluate: ([value]) => value });
/** Its operand, marked as a pointer to what nothing writes, until spaces have been inferred. */
export const UNWRITTEN: Op = defineOp("unwritten", { evaluate: ([value]) => value });

export function isSpaceCast(op: Op): boolean {
  return op === TO_GENERIC || op === FROM_GENERIC;
}
