/**
 * Int-blasting: bit vectors as the integers that they stand for. Products and quotients are hopeless as circuits beyond
 * a dozen bits, but are small problems in arithmetic at any width.
 *
 * Requires: terms are in normal form.
 * Ensures: every run of the bits is a solution of the system. An operation with no meaning here is any value in range,
 * so a solution need not be a run.
 *
 * @module
 */

import { Condition, holdsWhen, isEquality, isSignedCondition } from "../../../../core/dag/condition.ts";
import { Op } from "../../../../core/dag/op.ts";
import {
  type Bits,
  type BitsTree,
  JOIN,
  sign,
  SLICE,
  slice,
  unsignedValue,
  widthOf,
} from "../../../../core/meaning/bits.ts";
import { ANY_OP } from "../../../../core/pattern/term.ts";
import { lowMask } from "../../../../core/support/bits.ts";
import { groupBy } from "../../../../core/support/collections.ts";
import { call } from "../smt/script.ts";
import { exactly, knownWithin, LinearSystem, plus, type Quantity } from "./linear_system.ts";
import type { NormalForms } from "./normal_form.ts";
import { isA, seamsOf, termsUnder } from "./terms.ts";
import * as p from "./polynomial.ts";

const ZERO = exactly(0n);
const ONE = exactly(1n);

const twoTo = (power: number): bigint => 1n << BigInt(power);

function runsBetween(seams: readonly number[], width: number): (readonly [start: number, width: number])[] {
  const ends = [...new Set([0, ...seams, width])].sort((a, b) => a - b);
  return ends.slice(1).map((end, i) => [ends[i], end - ends[i]]);
}

export class IntBlaster {
  readonly system: LinearSystem = new LinearSystem();
  readonly #values = new Map<Bits, Quantity>();
  readonly #unwrapped = new Map<Bits, Quantity>();

  /** Each unknown is cut into digits wherever the claim takes a slice of it. */
  constructor(claim: Bits, readonly terms: NormalForms) {
    const all = termsUnder(claim);
    const slices = groupBy(all.filter((term) => isA(SLICE, term)), ({ operands }) => operands[0]);
    for (const unknown of all.filter((term) => isA(ANY_OP, term))) {
      const seams = slices.get(unknown)?.flatMap((slice) => [slice.attribute, slice.attribute + widthOf(slice)]) ?? [];
      const digits = runsBetween(seams, widthOf(unknown))
        .map(([start, width]) => [start, this.system.variable({ least: 0n, most: lowMask(width) })] as const);
      this.#unwrapped.set(unknown, digits.reduce((sum, [start, digit]) => plus(sum, digit, twoTo(start)), ZERO));
    }
  }

  /** The value, read as unsigned. */
  unsigned(bits: Bits): Quantity {
    if (bits.kind === "constant") return exactly(unsignedValue(bits)!);
    if (!this.#values.has(bits)) this.#values.set(bits, this.system.wrapped(this.#congruent(bits), widthOf(bits)));
    return this.#values.get(bits)!;
  }

  #signed(bits: Bits): Quantity {
    if (bits.kind === "constant") return exactly(bits.value);
    if (bits.op === Op.sext) return this.#signed(bits.operands[0]);
    const half = twoTo(widthOf(bits) - 1);
    return knownWithin(
      plus(this.unsigned(bits), this.unsigned(this.terms.of(sign(bits))), -2n * half),
      -half,
      half - 1n,
    );
  }

  /** Whichever reading is likely to be nearer zero, for an operation that wraps. */
  #either(bits: Bits): Quantity {
    return bits.kind === "constant" || isA(Op.sext, bits) ? this.#signed(bits) : this.unsigned(bits);
  }

  /** Some integer whose low bits are the term's. */
  #congruent(bits: Bits): Quantity {
    if (bits.kind === "constant") return exactly(bits.value);
    if (!this.#unwrapped.has(bits)) this.#unwrapped.set(bits, this.#translate(bits));
    return this.#unwrapped.get(bits)!;
  }

  #translate(bits: BitsTree): Quantity {
    const { system } = this;
    const { op, operands: [a, b, c], attribute } = bits;
    const width = widthOf(a ?? bits);
    const unsigned = (): [Quantity, Quantity] => [this.unsigned(a), this.unsigned(b)];
    const signed = (): [Quantity, Quantity] => [this.#signed(a), this.#signed(b)];
    const extreme = (relation: "<=" | ">=", [x, y]: [Quantity, Quantity]): Quantity => system.extreme(relation, x, y);
    const isSet = (bit: Bits): string => system.compare("=", this.unsigned(bit), 1n);
    const outside = (value: Quantity, least: bigint): Quantity =>
      system.truth(call("or", system.compare("<", value, least), system.compare(">", value, least + lowMask(width))));
    if (op === JOIN) return plus(this.unsigned(b), this.unsigned(a), twoTo(widthOf(b)));
    if (op === SLICE) return system.shifted(this.#congruent(a), attribute);
    // deno-fmt-ignore
    switch (op) {
      case Op.sext: return this.#signed(a);
      case Op.add: return this.#sum(bits);
      case Op.sub: return plus(this.#either(a), this.#either(b), -1n);
      case Op.mul: return system.times(this.#either(a), this.#either(b));
      case Op.mulhu: return system.shifted(system.times(...unsigned()), width);
      case Op.mulhs: return system.shifted(system.times(...signed()), width);
      case Op.udiv: case Op.urem: return this.#divide(op === Op.udiv, ...unsigned());
      case Op.sdiv: case Op.srem: return this.#divide(op === Op.sdiv, ...signed());
      case Op.and: return this.#common(a, b);
      case Op.or: return knownWithin(plus(plus(...unsigned()), this.#common(a, b), -1n), 0n, lowMask(width));
      case Op.xor: return knownWithin(plus(plus(...unsigned()), this.#common(a, b), -2n), 0n, lowMask(width));
      case Op.select: return system.choice(isSet(a), this.unsigned(b), this.unsigned(c));
      case Op.setcc: return this.#compare(attribute, a, b);
      case Op.umin: case Op.umax: return extreme(op === Op.umin ? "<=" : ">=", unsigned());
      case Op.smin: case Op.smax: return extreme(op === Op.smin ? "<=" : ">=", signed());
      case Op.usubSat: return plus(extreme(">=", unsigned()), this.unsigned(b), -1n);
      case Op.uaddOverflow: return this.#carry(a, b);
      case Op.usubOverflow: return this.#compare(Condition.ult, a, b);
      case Op.umulOverflow: return outside(system.times(...unsigned()), 0n);
      case Op.smulOverflow: return outside(system.times(...signed()), -twoTo(width - 1));
      default: return this.#anything(bits);
    }
  }

  #sum({ operands: [a, b] }: BitsTree): Quantity {
    this.#boundHighHalf(a, b);
    return plus(this.#either(a), this.#either(b));
  }

  #carry(a: Bits, b: Bits): Quantity {
    this.#boundHighHalf(a, b);
    return this.system.shifted(plus(this.unsigned(a), this.unsigned(b)), widthOf(a));
  }

  /** A product plus two words fits in two, so its high half takes both carries. Intervals miss that. */
  #boundHighHalf(a: Bits, b: Bits): void {
    const full = this.#fullProduct(a);
    if (full) this.system.remember(this.system.shifted(plus(full, this.unsigned(b)), widthOf(a)));
  }

  /** For a product, and whatever has been added to it: the value before it wraps. */
  #fullProduct(bits: Bits): Quantity | undefined {
    if (bits.kind === "constant") return undefined;
    const { op, operands: [a, b] } = bits;
    if (op === Op.mul) return this.system.times(this.unsigned(a), this.unsigned(b));
    const first = op === Op.add ? this.#fullProduct(a) : undefined;
    return first && plus(first, this.unsigned(b));
  }

  #anything(bits: Bits): Quantity {
    return this.system.variable({ least: 0n, most: lowMask(widthOf(bits)) });
  }

  /** The bits that both have. Of those, little is known unless one is a constant, or a mask: all zeros or all ones. */
  #common(a: Bits, b: Bits): Quantity {
    const { system } = this;
    if (b.kind === "constant") {
      return runsBetween(seamsOf(b), widthOf(b)).filter(([start]) => b.value >> BigInt(start) & 1n).reduce(
        (sum, [start, width]) => plus(sum, this.unsigned(this.terms.of(slice(a, start, width))), twoTo(start)),
        ZERO,
      );
    }
    const ones = lowMask(widthOf(a));
    const [x, y] = [this.unsigned(a), this.unsigned(b)];
    const isMask = ({ polynomial }: Quantity): boolean => [...polynomial.values()].every((each) => each % ones === 0n);
    const [mask, other] = isMask(x) ? [x, y] : [y, x];
    if (isMask(mask) && (ones > 1n || p.isConstant(mask.polynomial))) {
      const polynomial = p.mapped(mask.polynomial, (each) => each / ones);
      return system.times({ polynomial, least: mask.least / ones, most: mask.most / ones }, other);
    }
    return system.variable({ least: 0n, most: ones }, (it) => [
      system.compare("<=", it, x),
      system.compare("<=", it, y),
      system.compare("<=", plus(plus(x, y), it, -1n), ones),
    ], `${p.keyOf(x.polynomial)} & ${p.keyOf(y.polynomial)}`);
  }

  #compare(condition: Condition, a: Bits, b: Bits): Quantity {
    const { system } = this;
    const width = widthOf(a);
    const unless = (isKept: boolean, truth: Quantity): Quantity => isKept ? truth : plus(ONE, truth, -1n);
    const read = (bits: Bits): Quantity => isSignedCondition(condition) ? this.#signed(bits) : this.unsigned(bits);
    if (isEquality(condition)) {
      // Both are in range, so they are also equal if their difference vanishes without its multiples of the range.
      const difference = plus(read(a), read(b), -1n);
      const reduced = { polynomial: p.mapped(difference.polynomial, (each) => BigInt.asIntN(width, each)) };
      const isEqual = call("or", call("=", system.textOf(reduced), "0"), system.compare("=", difference, 0n));
      return unless(condition === Condition.eq, reduced.polynomial.size === 0 ? ONE : system.truth(isEqual));
    }
    const isStrict = !holdsWhen(condition, "equal");
    const [low, high] = holdsWhen(condition, "less") === isStrict ? [a, b] : [b, a];
    return unless(isStrict, plus(ZERO, system.shifted(plus(read(low), read(high), -1n), width), -1n));
  }

  /** Equal operands have one quotient, whatever their types. A divisor of zero is for the caller to rule out. */
  #divide(wantsQuotient: boolean, n: Quantity, d: Quantity): Quantity {
    const { system } = this;
    const remainderOf = (quotient: Quantity): Quantity => plus(n, system.times(quotient, d), -1n);
    const negated = (value: Quantity): Quantity => plus(ZERO, value, -1n);
    // Where signs are known, it is a division of magnitudes.
    if (d.most < 0n) return plus(ZERO, this.#divide(wantsQuotient, n, negated(d)), wantsQuotient ? -1n : 1n);
    if (n.most < 0n) return negated(this.#divide(wantsQuotient, negated(n), d));
    const most = n.most > -n.least ? n.most : -n.least;
    const quotient = system.variable({ least: n.least >= 0n && d.least >= 0n ? 0n : -most, most }, (it) => {
      const rest = remainderOf(it);
      const isSmall = [[d, ">"], [negated(d), "<"]] as const;
      const isHalved = call("and", system.compare("<=", it, most / 2n), system.compare(">=", it, -most / 2n));
      const byUnit = (unit: bigint): string =>
        call("and", system.compare("=", d, unit), system.compare("=", it, plus(ZERO, n, unit)));
      return [
        call("or", byUnit(1n), byUnit(-1n), isHalved),
        call("=>", system.compare(">=", n, 0n), call("<=", "0", system.textOf(rest), system.textOf(n))),
        call("=>", system.compare("<=", n, 0n), call("<=", system.textOf(n), system.textOf(rest), "0")),
        ...isSmall.map(([size, relation]) =>
          call(
            "=>",
            system.compare(relation, d, 0n),
            call("<", ...[negated(size), rest, size].map((x) => system.textOf(x))),
          )
        ),
      ];
    }, `${p.keyOf(n.polynomial)} / ${p.keyOf(d.polynomial)}`);
    return wantsQuotient ? quotient : knownWithin(remainderOf(quotient), n.least < 0n ? n.least : 0n, most);
  }
}
