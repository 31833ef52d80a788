/**
 * NVPTX's own arithmetic operations.
 *
 * @module
 */

import { defineOp, type Op } from "../../core/dag/op.ts";

/** The `float` next to a `double` or an `i64` on the side of zero. Attribute: 1 if the integer is unsigned. */
export const TOWARD_ZERO: Op = defineOp("nvptx.toward_zero");
/** These two stand for the exact operations on a `float`, where the program allows an approximation. */
export const APPROXIMATE_QUOTIENT: Op = defineOp("nvptx.approximate_quotient");
export const APPROXIMATE_ROOT: Op = defineOp("nvptx.approximate_root");
