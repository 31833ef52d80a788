/**
 * Scalar evolution, for the affine case: a value is `start + k * step` on trip `k` of a loop, counting from zero.
 *
 * Arithmetic is modulo a power of two, so at a value's own width, or a smaller one, nothing has to be known about
 * wrapping. At a greater width the extension is pushed down to the operands of each operation that cannot wrap:
 *
 *     sext (add nsw i, n)  =  sext i + sext n  =  (sext first + sext n) + k * sext stride
 *
 * Ensures: on each trip that computes it, the value is either poison or just what its evolution says.
 *
 * @module
 */

import { Flag } from "../../../core/dag/flags.ts";
import type { Computation, Instruction, Phi } from "../../../core/ir/instruction.ts";
import { offsetsOf } from "../../../core/ir/layout.ts";
import type { Type } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { incomingFrom } from "../editor.ts";
import { isNonNegative, numberOf, staysInRange } from "./facts.ts";
import type { Loop, Nest } from "./loop.ts";
import { constantSum, isZero, offset, plus, scaled, type Sum, times } from "./sum.ts";

export interface Affine {
  /** For an address, the pointer that it is an offset from, in bytes. */
  readonly base: Value | undefined;
  readonly start: Sum;
  readonly step: Sum;
}

/** How an integer is read: truncated or extended to a width. */
interface View {
  readonly bits: number;
  readonly isSigned: boolean;
}

/** A width at which sums of values of up to 64 bits do not wrap. */
export const EXACT_BITS = 128;

const MOST_DEPTH = 32;
/** How many operations deep a value from before the loop is taken apart. */
const MOST_DEPTH_OUTSIDE = 5;
const MOST_TERMS = 8;
const MOST_FACTORS = 3;

function invariant(start: Sum, base?: Value): Affine {
  return { base, start, step: constantSum(start.bits, 0n) };
}

function added(a: Affine | undefined, b: Affine | undefined, scale = 1n): Affine | undefined {
  return a && b && { base: a.base, start: plus(a.start, b.start, scale), step: plus(a.step, b.step, scale) };
}

function multiplied(a: Affine | undefined, b: Affine | undefined): Affine | undefined {
  if (a === undefined || b === undefined || !isZero(a.step) && !isZero(b.step)) return undefined;
  return {
    base: undefined,
    start: times(a.start, b.start),
    step: plus(times(a.start, b.step), times(a.step, b.start)),
  };
}

function isSmall({ terms }: Sum): boolean {
  return terms.length <= MOST_TERMS && terms.every(({ factors }) => factors.length <= MOST_FACTORS);
}

/** The evolutions of values in one loop. All that they mention is known in its preheader. */
export class Evolution {
  readonly #known = new Map<string, Affine | undefined>();
  readonly #names = new Map<object, number>();
  #depth = 0;
  #depthOutside = 0;
  /** While a step is being found: the phi, which then counts as a factor. */
  #counter: Value | undefined;
  readonly #knownByCounter = new Map<string, Affine | undefined>();

  constructor(readonly nest: Nest, readonly loop: Loop) {}

  /** Of an integer or a pointer, at its own width. */
  of(value: Value): Affine | undefined {
    return this.resized(value, this.bitsOf(value.type), false);
  }

  /** Of the value once it is truncated or extended. An extension has one only where it is sure that nothing wraps. */
  resized(value: Value, bits: number, isSigned: boolean): Affine | undefined {
    if (value.type.kind !== "integer" && value.type.kind !== "pointer") return undefined;
    const own = this.bitsOf(value.type);
    if (value.kind === "scalar") return invariant(constantSum(bits, numberOf(own, value.value, isSigned)));
    if (value.kind === "undef" || value.kind === "poison") return undefined;
    const view = { bits, isSigned: isSigned && bits > own };
    if (value.kind !== "local" || value === this.#counter) return this.#opaque(value, view);
    const key = `${value.index} ${bits} ${view.isSigned} ${this.#depthOutside}`;
    const known = this.#counter === undefined ? this.#known : this.#knownByCounter;
    if (!known.has(key)) known.set(key, this.#find(value, view));
    return known.get(key);
  }

  bitsOf(type: Type): number {
    return this.nest.context.lowering.layout.valueType(type).bits;
  }

  /** The first value as a number, be it an address. */
  numberAtStart({ base, start }: Affine): Sum {
    return base === undefined || base.kind === "zero" ? start : plus(start, this.#factor(base, start.bits, false));
  }

  #factor(value: Value, bits: number, isSigned: boolean): Sum {
    const named = value.kind === "global" ? value.global : value;
    if (!this.#names.has(named)) this.#names.set(named, this.#names.size);
    const key = `${isSigned ? "s" : "u"}${this.#names.get(named)}`;
    return {
      bits,
      constant: 0n,
      terms: [{ key, factors: [{ value, isSigned }], coefficient: BigInt.asIntN(bits, 1n) }],
    };
  }

  #opaque(value: Value, { bits, isSigned }: View): Affine | undefined {
    if (value.type.kind !== "pointer") return invariant(this.#factor(value, bits, isSigned));
    return isSigned ? undefined : invariant(constantSum(bits, 0n), value);
  }

  #find(value: Value, view: View): Affine | undefined {
    const definition = this.nest.definitionOf(value);
    const outside = Number(this.nest.isInvariant(this.loop, value));
    let found: Affine | undefined;
    if (definition !== undefined && this.#depth < MOST_DEPTH && this.#depthOutside < MOST_DEPTH_OUTSIDE) {
      this.#depth++;
      this.#depthOutside += outside;
      found = this.#evolve(definition, view);
      this.#depth--;
      this.#depthOutside -= outside;
    }
    if (found !== undefined && isSmall(found.start) && isSmall(found.step)) return found;
    return outside ? this.#opaque(value, view) : undefined;
  }

  #evolve(definition: Instruction, view: View): Affine | undefined {
    const { bits, isSigned } = view;
    const [first, second] = definition.operands;
    const isExtended = bits > this.bitsOf(definition.type);
    switch (definition.opcode) {
      case "phi":
        return this.nest.homeOf(definition.result!) === this.loop.header
          ? this.#induction(definition, view)
          : undefined;
      case "sext":
        return isExtended && !isSigned ? undefined : this.resized(first, bits, true);
      case "zext":
        return definition.flags & Flag.nneg && this.resized(first, bits, true) || this.resized(first, bits, false) ||
          (isNonNegative(this.nest, first, definition) ? this.resized(first, bits, true) : undefined);
      case "trunc":
        return isExtended && !(definition.flags & (isSigned ? Flag.nsw : Flag.nuw))
          ? undefined
          : this.resized(first, bits, isSigned);
      case "ptrtoint": {
        const address = isExtended ? undefined : this.resized(first, bits, false);
        return address && { base: undefined, start: this.numberAtStart(address), step: address.step };
      }
      case "getelementptr":
        return isExtended && (isSigned || !(definition.flags & Flag.inbounds))
          ? undefined
          : this.#address(definition, bits);
      case "or":
        if (!(definition.flags & Flag.disjoint)) return undefined;
        return added(this.resized(first, bits, isSigned), this.resized(second, bits, isSigned));
      case "add":
      case "sub":
      case "mul":
      case "shl":
        return this.#arithmetic(definition, view, isExtended);
      default:
        return undefined;
    }
  }

  #arithmetic(definition: Computation, { bits, isSigned }: View, isExtended: boolean): Affine | undefined {
    const { opcode, operands: [first, second], flags, type } = definition;
    const isFlagged = !isExtended || (flags & (isSigned ? Flag.nsw : Flag.nuw)) !== 0;
    if (!isFlagged && !staysInRange(this.nest, definition, isSigned)) return undefined;
    const left = this.resized(first, bits, isSigned);
    if (left === undefined) return undefined;
    if (opcode === "shl") {
      if (second.kind !== "scalar" || second.value < 0n || second.value >= this.bitsOf(type)) return undefined;
      return {
        base: undefined,
        start: scaled(left.start, 1n << second.value),
        step: scaled(left.step, 1n << second.value),
      };
    }
    const right = this.resized(second, bits, isSigned || !isFlagged);
    return opcode === "mul" ? multiplied(left, right) : added(left, right, opcode === "sub" ? -1n : 1n);
  }

  #address(definition: Computation, bits: number): Affine | undefined {
    const { operands, type } = definition;
    const own = this.bitsOf(type);
    const { constant, scaled: indices, entersVector } = offsetsOf(definition, this.nest.context.lowering.layout);
    let address = this.resized(operands[0], bits, false);
    if (entersVector || bits > own && operands.some((operand) => this.bitsOf(operand.type) > own)) return undefined;
    for (const { index, stride } of indices) {
      address &&= added(address, this.resized(index, bits, true), BigInt(stride));
    }
    return address && { ...address, start: offset(address.start, constant) };
  }

  #induction(phi: Phi, view: View): Affine | undefined {
    if (this.#counter !== undefined || !this.#leadsBack(phi)) return undefined;
    const { bits, isSigned } = view;
    const first = this.resized(incomingFrom(phi, this.loop.preheader), bits, isSigned);
    this.#counter = phi.result;
    const own = this.resized(phi.result!, bits, isSigned);
    const next = this.resized(incomingFrom(phi, this.loop.latch), bits, isSigned);
    this.#counter = undefined;
    this.#knownByCounter.clear();
    const change = added(next, own, -1n);
    if (first === undefined || change === undefined || next!.base !== own!.base) return undefined;
    if (change.start.terms.some(({ factors }) => factors.some(({ value }) => value === phi.result))) return undefined;
    return { base: first.base, start: first.start, step: change.start };
  }

  /** Whether the phi's next value comes from itself by a short chain of operations, with nothing else that changes. */
  #leadsBack(phi: Phi): boolean {
    let value = incomingFrom(phi, this.loop.latch);
    for (let length = 0; length < MOST_DEPTH && value !== phi.result; length++) {
      const definition = this.nest.definitionOf(value);
      const changing = definition?.operands.filter((operand) => !this.nest.isInvariant(this.loop, operand));
      if (changing?.length !== 1 || definition!.opcode === "phi") return false;
      value = changing[0];
    }
    return value === phi.result;
  }
}
