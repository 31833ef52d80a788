/**
 * Takes a pointer apart into a base, a constant offset and scaled indices, and compares two such sums.
 *
 * @module
 */

import { Flag } from "../../../core/dag/flags.ts";
import type { Instruction } from "../../../core/ir/instruction.ts";
import { type DataLayout, offsetsOf } from "../../../core/ir/layout.ts";
import type { PointerType, Type } from "../../../core/ir/type.ts";
import type { Operation, Value } from "../../../core/ir/value.ts";

export type Extension = "none" | "sext" | "zext";

/** An integer, extended to a pointer's width, times a number of bytes. */
export interface Term {
  readonly index: Value;
  readonly extension: Extension;
  readonly scale: number;
}

export interface Address {
  readonly base: Value;
  readonly offset: number;
  /** No two have the same index and extension. */
  readonly terms: readonly Term[];
  /** The sum holds of whole numbers, and not only modulo the pointer's width. */
  readonly neverWraps: boolean;
}

/** What is known of the values that an address is made of. */
export interface Definitions {
  readonly layout: DataLayout;
  resolve(value: Value): Value;
  definitionOf(value: Value): Instruction | undefined;
}

const MOST_STEPS = 12;
const MOST_TERMS = 6;
const INDEX_DEPTH = 4;
const NO_TERMS: readonly Term[] = [];

/** Whether they are one value, or name one global. Other constants, such as two `undef`s, are not compared. */
export function isSameBase(a: Value, b: Value): boolean {
  return a === b || a.kind === "global" && b.kind === "global" && a.global === b.global;
}

function withTerm(terms: readonly Term[], index: Value, extension: Extension, scale: number): readonly Term[] {
  const old = terms.find((term) => term.index === index && term.extension === extension);
  const others = old === undefined ? terms : terms.filter((term) => term !== old);
  const sum = scale + (old?.scale ?? 0);
  return sum === 0 ? others : [...others, { index, extension, scale: sum }];
}

/** An address that is being added up. */
export class AddressSum {
  offset = 0;
  terms = NO_TERMS;
  neverWraps = true;
  /** Something was too large or too odd to be written as a sum. */
  #hasFailed = false;
  readonly #bits: number;
  /** Below this, numbers are exact, and their differences do not wrap. */
  readonly #limit: number;

  constructor(readonly definitions: Definitions, pointer: Type) {
    this.#bits = definitions.layout.pointer((pointer as PointerType).addressSpace).bits;
    this.#limit = 2 ** Math.min(this.#bits - 2, 40);
  }

  /** Adds the pointer, and gives the whole, unless that is too large. */
  from(pointer: Value): Address | undefined {
    let base = this.definitions.resolve(pointer);
    for (let steps = 0; steps < MOST_STEPS; steps++) {
      const step = base.kind === "expression" ? base.operation : this.definitions.definitionOf(base);
      if (step?.opcode === "getelementptr") this.#addSteps(step);
      else if (step?.opcode !== "bitcast" || step.operands[0].type !== base.type) break;
      base = this.definitions.resolve(step.operands[0]);
    }
    const { offset, terms, neverWraps } = this;
    if (this.#hasFailed || terms.length > MOST_TERMS || terms.some(({ scale }) => Math.abs(scale) >= this.#limit)) {
      return undefined;
    }
    return { base, offset, terms, neverWraps };
  }

  addIndex(operand: Value, extension: Extension, scale: number, depth = INDEX_DEPTH): void {
    const index = this.definitions.resolve(operand);
    if (index.kind === "scalar") return this.#addOffset(constantOf(index, extension) * scale);
    if (index.kind !== "local" || Math.abs(scale) >= this.#limit) {
      this.#hasFailed = true;
      return;
    }
    const definition = depth > 0 ? this.definitions.definitionOf(index) : undefined;
    if (definition !== undefined && this.#addParts(definition, extension, scale, depth - 1)) return;
    this.terms = withTerm(this.terms, index, extension, scale);
  }

  #addOffset(bytes: number): void {
    this.offset += bytes;
    if (!(Math.abs(this.offset) < this.#limit)) this.#hasFailed = true;
  }

  #addSteps(step: Operation): void {
    const { constant, scaled, entersVector } = offsetsOf(step, this.definitions.layout);
    if ((step.flags & Flag.inbounds) === 0) this.neverWraps = false;
    if (entersVector) this.#hasFailed = true;
    this.#addOffset(Number(constant));
    for (const { index, stride } of scaled) {
      const bits = index.type.kind === "integer" ? index.type.bits : Infinity;
      if (bits > this.#bits) this.#hasFailed = true;
      else this.addIndex(index, bits < this.#bits ? "sext" : "none", stride);
    }
  }

  /** Adds the operands of an index's definition in its place, if the extension distributes over it. */
  #addParts(definition: Instruction, extension: Extension, scale: number, depth: number): boolean {
    const { opcode, operands } = definition;
    if (opcode === "sext" || opcode === "zext") {
      if (opcode === "sext" && extension === "zext") return false;
      // What is not negative extends alike both ways, and C's indices promise no signed wrap.
      const isSigned = extension !== "zext" && (definition.flags & Flag.nneg) !== 0;
      this.addIndex(operands[0], isSigned ? "sext" : opcode, scale, depth);
      return true;
    }
    if (opcode !== "add" && opcode !== "sub" && opcode !== "or" && opcode !== "mul" && opcode !== "shl") return false;
    const promise = opcode === "or" ? Flag.disjoint : extension === "zext" ? Flag.nuw : Flag.nsw;
    const isPromised = (definition.flags & promise) !== 0;
    if (!isPromised && (extension !== "none" || opcode === "or")) return false;
    if (opcode === "mul" || opcode === "shl") {
      const factor = constantOf(this.definitions.resolve(operands[1]), extension);
      if (!(opcode === "mul" ? Math.abs(factor) < 2 ** 20 : factor >= 0 && factor < 20)) return false;
      this.addIndex(operands[0], extension, scale * (opcode === "mul" ? factor : 2 ** factor), depth);
    } else {
      this.addIndex(operands[0], extension, scale, depth);
      this.addIndex(operands[1], extension, opcode === "sub" ? -scale : scale, depth);
    }
    if (!isPromised) this.neverWraps = false;
    return true;
  }
}

/** `NaN` for anything but a constant. */
function constantOf(value: Value, extension: Extension): number {
  if (value.kind !== "scalar" || value.type.kind !== "integer") return NaN;
  return Number(extension === "zext" ? BigInt.asUintN(value.type.bits, value.value) : value.value);
}

export function addressOf(pointer: Value, definitions: Definitions): Address {
  const sum = pointer.kind === "global" ? undefined : new AddressSum(definitions, pointer.type).from(pointer);
  return sum ??
    { base: definitions.resolve(pointer), offset: 0, terms: NO_TERMS, neverWraps: true };
}

function isSameTerm(a: Term, b: Term): boolean {
  return a.index === b.index && a.scale === b.scale && a.extension === b.extension;
}

/** How many bytes `to` lies after `from`, if that is a constant. */
export function distance(from: Address, to: Address): number | undefined {
  if (!isSameBase(from.base, to.base) || from.terms.length !== to.terms.length) return undefined;
  for (const term of from.terms) if (!to.terms.some((other) => isSameTerm(term, other))) return undefined;
  return to.offset - from.offset;
}

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}

/**
 * Whether two runs of bytes are apart for all values of their indices, by the GCD test and by the indices' signs.
 * Requires: they have one base.
 */
export function areAlwaysApart(a: Address, aSize: number, b: Address, bSize: number, cancels: boolean): boolean {
  let terms = b.terms;
  for (const { index, extension, scale } of a.terms) {
    terms = cancels ? withTerm(terms, index, extension, -scale) : [...terms, { index, extension, scale: -scale }];
  }
  const gap = b.offset - a.offset;
  const neverWraps = a.neverWraps && b.neverWraps;
  if (terms.length === 0) return gap >= aSize || -gap >= bSize;
  if (neverWraps && terms.every(({ extension }) => extension === "zext")) {
    if (gap >= aSize && terms.every(({ scale }) => scale > 0)) return true;
    if (-gap >= bSize && terms.every(({ scale }) => scale < 0)) return true;
  }
  const divisor = terms.reduce((divisor, { scale }) => greatestCommonDivisor(Math.abs(scale), divisor), 0);
  // Only a power of two divides the modulus that pointers wrap at.
  const period = neverWraps ? divisor : greatestCommonDivisor(divisor, 2 ** 40);
  const phase = (gap % period + period) % period;
  return phase >= aSize && period - phase >= bSize;
}
