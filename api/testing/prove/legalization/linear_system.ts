/**
 * Integers with known bounds, written for Z3 as linear arithmetic.
 *
 * Each is a polynomial, and each monomial becomes an unknown of its own. That forgets much about products, and so can
 * only turn a proof into a failure. It keeps distribution, which is what long multiplication rests on.
 *
 * A quotient by a power of two is named after what is left of its dividend once whole multiples are taken out. So the
 * carry out of `p % m + c` is `(p + c) / m - p / m`, and a chain of carries cancels before the solver sees it.
 *
 * @module
 */

import { call } from "../smt/script.ts";
import { TooLarge } from "./terms.ts";
import * as p from "./polynomial.ts";
import { type Polynomial, UNIT } from "./polynomial.ts";

const MOST_MONOMIALS = 1000;

export interface Bounds {
  readonly least: bigint;
  readonly most: bigint;
}

export interface Quantity extends Bounds {
  readonly polynomial: Polynomial;
}

export function exactly(value: bigint): Quantity {
  return { polynomial: p.single(UNIT, value), least: value, most: value };
}

function boundsOfProduct(a: Bounds, b: Bounds): Bounds {
  const corners = [a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most];
  return { least: corners.reduce((x, y) => x < y ? x : y), most: corners.reduce((x, y) => x > y ? x : y) };
}

/** `a + factor * b`. */
export function plus(a: Quantity, b: Quantity, factor = 1n): Quantity {
  const { least, most } = boundsOfProduct(b, exactly(factor));
  return { polynomial: p.sum(a.polynomial, b.polynomial, factor), least: a.least + least, most: a.most + most };
}

/** The same quantity, which the caller knows to lie within these bounds. */
export function knownWithin({ polynomial, least, most }: Quantity, low: bigint, high: bigint): Quantity {
  return { polynomial, least: least > low ? least : low, most: most < high ? most : high };
}

const numeral = (value: bigint): string => value < 0n ? `(- ${-value})` : `${value}`;

export class LinearSystem {
  readonly #declarations = new Set<string>();
  readonly #assertions = new Set<string>();
  readonly #bounds = new Map<string, Bounds>();
  readonly #remembered = new Map<string, Bounds>();
  readonly #named = new Map<string, Quantity>();
  /** For a variable that is a quotient: its dividend, and the power of two. */
  readonly #quotients = new Map<string, readonly [Polynomial, number]>();

  get text(): string {
    return [...this.#declarations, ...this.#assertions].join("\n");
  }

  textOf({ polynomial }: Pick<Quantity, "polynomial">): string {
    const terms = Array.from(polynomial, ([monomial, coefficient]) => {
      if (monomial === UNIT) return numeral(coefficient);
      this.#declarations.add(`(declare-const ${monomial} Int)`);
      return coefficient === 1n ? monomial : call("*", numeral(coefficient), monomial);
    });
    return terms.length > 1 ? call("+", ...terms) : terms[0] ?? "0";
  }

  compare(relation: string, a: Quantity, b: Quantity | bigint): string {
    return call(relation, this.textOf(a), typeof b === "bigint" ? numeral(b) : this.textOf(b));
  }

  assume(claim: string): void {
    this.#assertions.add(call("assert", claim));
  }

  #bounded(quantity: Quantity): Quantity {
    this.assume(call("<=", numeral(quantity.least), this.textOf(quantity), numeral(quantity.most)));
    return quantity;
  }

  /** A new unknown, or the one that was made for this key. `describe` gives claims about it. */
  variable(bounds: Bounds, describe: (it: Quantity) => readonly string[] = () => [], key?: string): Quantity {
    if (key !== undefined && this.#named.has(key)) return this.#named.get(key)!;
    const name = `n${this.#bounds.size}`;
    const it = this.#bounded({ least: bounds.least, most: bounds.most, polynomial: p.single(name, 1n) });
    this.#bounds.set(name, it);
    if (key !== undefined) this.#named.set(key, it);
    for (const claim of describe(it)) this.assume(claim);
    return it;
  }

  /** A variable that equals the quantity. */
  nameOf(quantity: Quantity): string {
    return this.textOf(this.variable(quantity, (it) => [this.compare("=", it, quantity)]));
  }

  /** One if the claim holds, and otherwise zero. */
  truth(claim: string): Quantity {
    return this.choice(claim, exactly(1n), exactly(0n));
  }

  choice(claim: string, yes: Quantity, no: Quantity): Quantity {
    const chosen = call("ite", claim, this.textOf(yes), this.textOf(no));
    const bounds = {
      least: yes.least < no.least ? yes.least : no.least,
      most: yes.most > no.most ? yes.most : no.most,
    };
    return this.variable(bounds, (it) => [call("=", this.textOf(it), chosen)], chosen);
  }

  /** The lesser or the greater. To say how it stands to both spares the solver a split for each. */
  extreme(relation: "<=" | ">=", a: Quantity, b: Quantity): Quantity {
    const it = this.choice(this.compare(relation, a, b), a, b);
    for (const each of [a, b]) this.assume(this.compare(relation, it, each));
    return it;
  }

  times(a: Quantity, b: Quantity): Quantity {
    if (a.polynomial.size * b.polynomial.size > MOST_MONOMIALS) throw new TooLarge("its product has too many terms");
    const result = { ...boundsOfProduct(a, b), polynomial: p.product(a.polynomial, b.polynomial) };
    if (p.isConstant(a.polynomial) || p.isConstant(b.polynomial)) return result;
    for (const [factor, other] of [[a, b], [b, a]]) {
      if (factor.most - factor.least !== 1n) continue;
      const [ifLeast, ifMost] = [factor.least, factor.most].map((value) =>
        this.textOf(plus(exactly(0n), other, value))
      );
      this.assume(
        call("=", this.textOf(result), call("ite", this.compare("=", factor, factor.least), ifLeast, ifMost)),
      );
    }
    return this.#bounded(result);
  }

  /** The quotient by two to a power, rounded down. */
  shifted(value: Quantity, power: number): Quantity {
    if (power === 0) return value;
    const [least, most] = [value.least, value.most].map((bound) => bound >> BigInt(power));
    if (least === most) return exactly(least);
    return this.#bounded({ polynomial: this.#quotient(value.polynomial, power), least, most });
  }

  /** Notes bounds that may be better than those with which the same polynomial turns up later. */
  remember(value: Quantity): void {
    this.#remembered.set(p.keyOf(value.polynomial), value);
  }

  /** The remainder by two to a power. */
  wrapped(given: Quantity, power: number): Quantity {
    const modulus = 1n << BigInt(power);
    const { least, most } = this.#remembered.get(p.keyOf(given.polynomial)) ?? given;
    const value = knownWithin(given, least, most);
    return knownWithin(plus(value, this.shifted(value, power), -modulus), 0n, modulus - 1n);
  }

  #quotient(dividend: Polynomial, power: number): Polynomial {
    if (power === 0) return dividend;
    const rest = p.mapped(
      dividend,
      (coefficient) => power === 1 ? coefficient & 1n : -BigInt.asIntN(power, -coefficient),
    );
    const whole = p.mapped(p.sum(dividend, rest, -1n), (coefficient) => coefficient >> BigInt(power));
    return p.sum(whole, this.#quotientOfRest(rest, power));
  }

  #quotientOfRest(rest: Polynomial, power: number): Polynomial {
    const bounds = this.#remembered.get(p.keyOf(rest)) ?? this.#boundsOf(rest);
    const [least, most] = [bounds.least, bounds.most].map((bound) => bound >> BigInt(power));
    if (least === most) return p.single(UNIT, least);
    let twos = 0;
    while ([...rest.values()].every((coefficient) => (coefficient >> BigInt(twos) & 1n) === 0n)) twos++;
    if (twos > 0) return this.#quotient(p.mapped(rest, (coefficient) => coefficient >> BigInt(twos)), power - twos);
    const [[first, coefficient]] = rest;
    const inner = rest.size === 1 && coefficient === 1n ? this.#quotients.get(first) : undefined;
    if (inner !== undefined) return this.#quotient(inner[0], inner[1] + power);
    const modulus = 1n << BigInt(power);
    const { polynomial } = this.variable({ least, most }, (it) => {
      this.#quotients.set(this.textOf(it), [rest, power]);
      return [call("<=", "0", this.textOf({ polynomial: p.sum(rest, it.polynomial, -modulus) }), `${modulus - 1n}`)];
    }, `${p.keyOf(rest)} >> ${power}`);
    return polynomial;
  }

  #boundsOf(polynomial: Polynomial): Bounds {
    let [least, most] = [0n, 0n];
    for (const [monomial, coefficient] of polynomial) {
      const term = p.variablesOf(monomial).map((name) => this.#bounds.get(name)!)
        .reduce(boundsOfProduct, exactly(coefficient));
      least += term.least;
      most += term.most;
    }
    return { least, most };
  }
}
