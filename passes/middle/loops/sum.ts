/**
 * Polynomials over values that a loop does not change, modulo a power of two.
 *
 * @module
 */

import { scalarConstant } from "../../../core/ir/drafts.ts";
import type { Instruction } from "../../../core/ir/instruction.ts";
import { integerType } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { Position } from "../../../core/support/refusal.ts";
import type { Editor } from "../editor.ts";

/** An integer or an address, truncated or extended to the width of the sum that it is in. */
export interface Factor {
  readonly value: Value;
  readonly isSigned: boolean;
}

export interface Term {
  /** Equal for equal factors. */
  readonly key: string;
  readonly factors: readonly Factor[];
  /** Signed, and never zero. */
  readonly coefficient: bigint;
}

export interface Sum {
  readonly bits: number;
  /** Signed. */
  readonly constant: bigint;
  readonly terms: readonly Term[];
}

export function constantSum(bits: number, constant: bigint): Sum {
  return { bits, constant: BigInt.asIntN(bits, constant), terms: [] };
}

/** The sum's signed value, if it is a constant. */
export function constantOf({ constant, terms }: Sum): bigint | undefined {
  return terms.length === 0 ? constant : undefined;
}

export function isZero(sum: Sum): boolean {
  return constantOf(sum) === 0n;
}

/** `a + b * scale`. */
export function plus(a: Sum, b: Sum, scale = 1n): Sum {
  const terms = a.terms.slice();
  for (const { key, factors, coefficient: added } of b.terms) {
    const at = terms.findIndex((term) => term.key === key);
    const coefficient = BigInt.asIntN(a.bits, added * scale + (at < 0 ? 0n : terms[at].coefficient));
    if (at >= 0) terms.splice(at, 1);
    if (coefficient !== 0n) terms.push({ key, factors, coefficient });
  }
  return { bits: a.bits, constant: BigInt.asIntN(a.bits, a.constant + b.constant * scale), terms };
}

export function minus(a: Sum, b: Sum): Sum {
  return plus(a, b, -1n);
}

export function offset({ bits, constant, terms }: Sum, by: bigint): Sum {
  return { bits, constant: BigInt.asIntN(bits, constant + by), terms };
}

export function scaled(sum: Sum, scale: bigint): Sum {
  return plus(constantSum(sum.bits, 0n), sum, scale);
}

export function times(a: Sum, b: Sum): Sum {
  let product = plus(scaled(a, b.constant), { ...b, constant: 0n }, a.constant);
  for (const left of a.terms) {
    for (const right of b.terms) {
      const key = `${left.key}*${right.key}`.split("*").sort().join("*");
      const term = { key, factors: [...left.factors, ...right.factors], coefficient: left.coefficient };
      product = plus(product, { bits: a.bits, constant: 0n, terms: [term] }, right.coefficient);
    }
  }
  return product;
}

/** Equal for sums that differ only by a constant. */
export function keyOfTerms({ bits, terms }: Sum): string {
  return `${bits}:${terms.map(({ key, coefficient }) => `${coefficient}*${key}`).sort().join("+")}`;
}

/** Where new instructions go. */
export interface Site {
  readonly editor: Editor;
  readonly list: Instruction[];
  readonly at: Position;
}

/** The integer or address, truncated or extended. */
export function emitResized({ editor, list, at }: Site, { value, isSigned }: Factor, bits: number): Value {
  const own = editor.context.lowering.layout.valueType(value.type).bits;
  const type = integerType(bits);
  if (value.kind === "scalar") return scalarConstant(type, isSigned ? value.value : BigInt.asUintN(own, value.value));
  const number = value.type.kind === "pointer"
    ? editor.compute(list, "ptrtoint", integerType(own), [value], at)
    : value;
  return own === bits
    ? number
    : editor.compute(list, own > bits ? "trunc" : isSigned ? "sext" : "zext", type, [number], at);
}

/** Computes the sum. It is poison only if one of its factors is. */
export function emitSum(site: Site, { bits, constant, terms }: Sum): Value {
  const type = integerType(bits);
  const apply = (opcode: "add" | "sub" | "mul", a: Value, b: Value): Value =>
    site.editor.compute(site.list, opcode, type, [a, b], site.at);
  let total: Value | undefined;
  for (
    const { factors, coefficient } of terms.toSorted((a, b) => Number(a.coefficient < 0n) - Number(b.coefficient < 0n))
  ) {
    let term = factors.map((factor) => emitResized(site, factor, bits)).reduce((a, b) => apply("mul", a, b));
    const size = coefficient < 0n ? -coefficient : coefficient;
    if (size !== 1n) term = apply("mul", term, scalarConstant(type, size));
    if (coefficient < 0n) total = apply("sub", total ?? scalarConstant(type, 0n), term);
    else total = total === undefined ? term : apply("add", total, term);
  }
  if (total === undefined) return scalarConstant(type, constant);
  return constant === 0n ? total : apply("add", total, scalarConstant(type, constant));
}

/** The address so many bytes past `base`, or just the number if there is none. */
export function emitOffset({ editor, list, at }: Site, base: Value | undefined, bytes: Value): Value {
  if (base === undefined) return bytes;
  if (bytes.kind === "scalar" && bytes.value === 0n) return base;
  return editor.compute(list, "getelementptr", base.type, [base, bytes], at, { sourceType: integerType(8) });
}
