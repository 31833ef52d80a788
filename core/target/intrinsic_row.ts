/**
 * A machine's own intrinsics are rows of tables, which are loaded on demand.
 *
 * @module
 */

import type { TargetIntrinsic } from "./target.ts";

/** The values that a constant operand may have, read as unsigned. */
export interface Immediates {
  readonly least: number;
  readonly most: number;
  /** Leaves out some of those in between. */
  readonly only?: readonly number[];
}

/** One intrinsic at one type. */
export interface IntrinsicRow extends TargetIntrinsic {
  /** Without `llvm.`, and without overloaded types. */
  readonly name: string;
  /** The result and then the operands, each spelled in full: `{i8,i32} ptr v4f32`. */
  readonly signature: string;
  /** The features that it needs, separated by blanks. Of `a|b`, either will do. */
  readonly needs: string;
  /** By position, counted from 0: the operands that must be constants. `build` is only given values that fit. */
  readonly immediates?: Readonly<Record<number, Immediates>>;
}
