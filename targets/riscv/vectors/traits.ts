/**
 * What a vector instruction says about itself, for the passes that set and shorten the vector length.
 *
 * @module
 */

import type { Form, Instruction, Register } from "../../kit/mod.ts";

/**
 * How many lanes an instruction works on: a number; `all` that its group has; `some`, if any number but zero will do; or as
 * many as are `given` in a register, which is its last operand.
 */
export type Length = number | "all" | "some" | "given";

/** What an instruction needs of `vtype` and `vl`. For what is left out, anything valid will do. */
export interface Needs {
  /** The specification's SEW. */
  readonly bits?: number;
  readonly ratio?: number;
  readonly length?: Length;
  /** The lanes beyond the length must stay as they are. */
  readonly keepsTail?: boolean;
  /** The lanes that the mask turns off must stay as they are. */
  readonly keepsInactive?: boolean;
}

export interface VectorTraits {
  readonly needs: Needs;
  /** What lowerings recognize it by. */
  readonly name?: string;
  readonly immediate?: number;
  /** It reads no lane beyond its length, unless to keep its tail. */
  readonly readsOnlyBody?: boolean;
  /** With a shorter length, it gives the same in the lanes that are left. */
  readonly mayShorten?: boolean;
  /** It copies its input, starting so many registers into that one's group. */
  readonly copiesFrom?: number;
  /** It is the `vsetvli` that gives its result the length that it sets, when asked for its input. */
  readonly setsLength?: boolean;
}

export function traitsOf({ targetTraits }: Form): VectorTraits | undefined {
  return targetTraits !== undefined && "needs" in targetTraits ? targetTraits as VectorTraits : undefined;
}

/** Requires: its length is `given`. */
export function lengthRegisterOf({ operands }: Instruction): Register {
  return operands[operands.length - 1] as Register;
}
