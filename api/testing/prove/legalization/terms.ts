/**
 * Ways to look at terms that are in normal form.
 *
 * @module
 */

import type { Op } from "../../../../core/dag/op.ts";
import { type Bits, type BitsTree, JOIN, unsignedValue, widthOf } from "../../../../core/meaning/bits.ts";
import { lowMask } from "../../../../core/support/bits.ts";

/** A formula has outgrown any solver. */
export class TooLarge extends Error {}

export function isA(op: Op, bits: Bits): bits is BitsTree & { readonly op: Op } {
  return bits.kind === "tree" && bits.op === op;
}

/** The fields that lie side by side in a normal term, the lowest first. */
export function fieldsOf(bits: Bits): Bits[] {
  const fields: Bits[] = [];
  for (; bits.kind === "tree" && bits.op === JOIN; bits = bits.operands[1]) fields.push(bits.operands[0]);
  return [bits, ...fields.reverse()];
}

/** Each term under the roots once, after its operands. */
export function termsUnder(...roots: readonly Bits[]): Bits[] {
  const done = new Set<Bits>();
  const pending = roots.toReversed();
  while (pending.length > 0) {
    const bits = pending[pending.length - 1];
    const missing = bits.kind === "tree" ? bits.operands.find((each) => !done.has(each)) : undefined;
    if (missing === undefined) done.add(pending.pop()!);
    else pending.push(missing);
  }
  return [...done];
}

/** Where a field ends and another starts; in a constant, where a run of equal bits does. */
export function seamsOf(bits: Bits): number[] {
  if (bits.kind === "constant") {
    const changes = ((bits.value ^ bits.value << 1n) & lowMask(widthOf(bits)) & ~1n).toString(2);
    return Array.from(changes.matchAll(/1/g), ({ index }) => changes.length - 1 - index);
  }
  let end = 0;
  return fieldsOf(bits).slice(0, -1).map((field) => end += widthOf(field));
}

/** No value of the term is above this. */
export function largestOf(bits: Bits): bigint {
  const largest = (field: Bits): bigint => unsignedValue(field) ?? lowMask(widthOf(field));
  return fieldsOf(bits).reduceRight((upper, field) => upper << BigInt(widthOf(field)) | largest(field), 0n);
}
