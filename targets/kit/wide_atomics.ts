/**
 * Atomic accesses of two words, for a machine with instructions for them. The runtime library may take a lock instead,
 * which other compilers' inline code would pass by.
 *
 * @module
 */

import { Op } from "../../core/dag/op.ts";
import { integer } from "../../core/dag/value_type.ts";
import type { Form } from "../../core/machine/form.ts";
import type { MoreAtomics } from "../../core/target/legality.ts";
import { join, split } from "../../passes/lower/calls/parts.ts";
import { perform, resultOf } from "./legal.ts";

/**
 * Each is sequentially consistent. Its uses are the address and then the words of its values, and its first two defs are
 * the words that it found, all in memory order.
 */
export interface WideAccesses {
  readonly load: Form;
  readonly store: Form;
  /** Takes the expected value, and then its replacement. */
  readonly compareExchange: Form;
}

/** A legality's `atomics`, from those instructions. */
export function wideAtomics({ load, store, compareExchange }: WideAccesses): MoreAtomics {
  return {
    addsFloats: () => false,
    wide(b, op, address, values, _access, lowering): ReturnType<MoreAtomics["wide"]> {
      const { pointer } = lowering;
      const words = values.flatMap((value) => split(b, value, Op.anyext, lowering));
      if (op === Op.store) return perform(b, store, address, ...words);
      const done = perform(b, op === Op.load ? load : compareExchange, address, ...words);
      return join(b, [0, 1].map((index) => resultOf(b, done, pointer, index)), integer(2 * pointer.bits), lowering);
    },
  };
}
