/**
 * Complex products and quotients, with the infinities that Annex G of the C standard asks for.
 *
 * The textbook formulas are computed in a type whose range holds every product, so nothing needs scaling. They give two
 * NaNs for some operands whose result is infinite or zero. Then an infinite operand is replaced by its direction.
 *
 * @module
 */

import * as ir from "../../core/ir/builder/mod.ts";
import type { FloatType, Operand, Value } from "../../core/ir/builder/mod.ts";
import { intrinsic, type Workshop } from "./workshop.ts";

export type Complex = readonly Value[];

export class ComplexArithmetic {
  readonly #f: Workshop["f"];

  constructor(private readonly shop: Workshop, private readonly type: FloatType) {
    this.#f = shop.f;
  }

  #signed(size: Operand, sign: Value): Value {
    return intrinsic(
      this.shop,
      "copysign",
      typeof size === "number" ? ir.constant(this.type, size) : size as Value,
      sign,
    );
  }

  #isInfinite(part: Value): Value {
    return this.#f.fcmp("oeq", intrinsic(this.shop, "fabs", part), Infinity);
  }

  #hasInfinity([real, imaginary]: Complex): Value {
    return this.#f.or(this.#isInfinite(real), this.#isInfinite(imaginary));
  }

  #choose(condition: Value, a: Complex, b: Complex): Complex {
    return a.map((part, i) => this.#f.select(condition, part, b[i]));
  }

  /** An infinity becomes a point on the unit square. Anything else stays. */
  #direction(z: Complex): Complex {
    const parts = z.map((part) => this.#f.select(this.#isInfinite(part), this.#signed(1, part), this.#signed(0, part)));
    return this.#choose(this.#hasInfinity(z), parts, z);
  }

  #times([a, b]: Complex, [c, d]: Complex): Complex {
    const f = this.#f;
    return [f.fsub(f.fmul(a, c), f.fmul(b, d)), f.fadd(f.fmul(a, d), f.fmul(b, c))];
  }

  #scaled(z: Complex, factor: Operand): Complex {
    return z.map((part) => this.#f.fmul(part, factor));
  }

  #recovered(usual: Complex, applies: Value, other: Complex): Complex {
    const f = this.#f;
    const [isRealNaN, isImaginaryNaN] = usual.map((part) => f.fcmp("uno", part, part));
    return this.#choose(f.and(f.and(isRealNaN, isImaginaryNaN), applies), other, usual);
  }

  multiply(x: Complex, y: Complex): Complex {
    const f = this.#f;
    const [p, q] = [x, y].map((z) =>
      this.#direction(z).map((part) => f.select(f.fcmp("uno", part, part), this.#signed(0, part), part))
    );
    const infinite = this.#scaled(this.#times(p, q), Infinity);
    return this.#recovered(this.#times(x, y), f.or(this.#hasInfinity(x), this.#hasInfinity(y)), infinite);
  }

  divide(x: Complex, y: Complex): Complex {
    const f = this.#f;
    const timesConjugate = (z: Complex, [c, d]: Complex): Complex => this.#times(z, [c, f.fneg(d)]);
    const [norm] = timesConjugate(y, y);
    const usual = timesConjugate(x, y).map((part) => f.fdiv(part, norm));
    const byZero = this.#recovered(usual, f.fcmp("oeq", norm, 0), this.#scaled(x, this.#signed(Infinity, y[0])));
    const [isHuge, isDivisorHuge] = [x, y].map((z) => this.#hasInfinity(z));
    const size = f.select(isHuge, ir.constant(this.type, Infinity), 0);
    const limit = this.#scaled(timesConjugate(this.#direction(x), this.#direction(y)), size);
    return this.#recovered(byZero, f.xor(isHuge, isDivisorHuge), limit);
  }
}
