/**
 * Addresses that are affine only if a narrow index does not wrap, as with C's `unsigned`. The loop is planned as if it
 * did not, and that is checked before it runs.
 *
 * The index's evolution is read at the pointer's width. That is congruent to the index, so it equals the index's
 * extension on every trip if its first and last values are both in range.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { Affine, Evolution } from "../loops/evolution.ts";
import { constantOf, emitSum, keyOfTerms, offset, plus, type Sum } from "../loops/sum.ts";
import { bitsOf } from "../simplify/constants.ts";
import { stepOf } from "../simplify/pointers.ts";
import type { VectorCode } from "./code.ts";

/** `start + k * step` is below 2 to the power of `bits` on every trip. */
interface Assumption {
  readonly start: Sum;
  readonly step: number;
  readonly bits: number;
}

const INDEX_BITS = 32, POINTER_BITS = 64;
const LONGEST_STEP = 1n << 16n;
const DEEPEST = 4;

export class Assumptions {
  readonly #made = new Map<string, Assumption>();

  constructor(private readonly evolution: Evolution) {}

  get count(): number {
    return this.#made.size;
  }

  addressOf(pointer: Value, depth = 0): Affine | undefined {
    const { evolution } = this;
    const { layout } = evolution.nest.context.lowering;
    const made = evolution.nest.definitionOf(pointer);
    const sure = evolution.of(pointer);
    if (sure || made?.opcode !== "getelementptr" || depth > DEEPEST || layout.pointer().bits !== POINTER_BITS) {
      return sure;
    }
    const { base, offset: bytes, indices } = stepOf(made, layout);
    let address = this.addressOf(base, depth + 1);
    for (const { index, scale } of indices) {
      const term = address && this.#indexOf(index);
      address = term &&
        { ...address!, start: plus(address!.start, term.start, scale), step: plus(address!.step, term.step, scale) };
    }
    return address && { ...address, start: offset(address.start, bytes) };
  }

  /** Writes the checks, and gives for each whether it fails. */
  write(code: VectorCode, backEdges: Value): Value[] {
    return Array.from(this.#made.values(), ({ start, step, bits }) => {
      const first = emitSum(code.site, start);
      const last = code.binary("add", first, code.binary("mul", backEdges, step));
      return code.compare(Condition.uge, code.binary("or", code.binary("or", first, last), backEdges), 2 ** bits);
    });
  }

  #indexOf(index: Value): Affine | undefined {
    const { evolution } = this;
    const sure = evolution.resized(index, POINTER_BITS, true);
    if (sure) return sure;
    const made = evolution.nest.definitionOf(index);
    const narrow = made?.opcode === "zext" || made?.opcode === "sext" ? made.operands[0] : index;
    const affine = bitsOf(narrow.type) === INDEX_BITS && bitsOf(index.type) <= POINTER_BITS
      ? evolution.of(narrow)
      : undefined;
    const step = affine && constantOf(affine.step);
    if (step === undefined || step > LONGEST_STEP || step < -LONGEST_STEP) return undefined;
    const start = { ...affine!.start, bits: POINTER_BITS };
    const bits = made?.opcode === "zext" && narrow !== index ? INDEX_BITS : INDEX_BITS - 1;
    this.#made.set(`${keyOfTerms(start)} ${start.constant} ${step} ${bits}`, { start, step: Number(step), bits });
    return { base: undefined, start, step: { ...affine!.step, bits: POINTER_BITS } };
  }
}
