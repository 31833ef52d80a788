/**
 * Divides 128-bit integers with the machine's 64-bit division, by repeated underestimates.
 *
 * Each step divides the top 64 bits of what is left by the divisor's top 32, rounded up. That never overshoots, and
 * yields some 30 bits of the quotient.
 *
 * @module
 */

import * as ir from "../../core/ir/builder/mod.ts";
import type { Value } from "../../core/ir/builder/mod.ts";
import { intrinsic, repeatWhile, type Workshop } from "./workshop.ts";

export type Division = readonly [quotient: Value, remainder: Value];

export function divideUnsigned(shop: Workshop, dividend: Value, divisor: Value): Division {
  const { f } = shop;
  const wide = (value: Value): Value => f.convert(value, ir.i128);
  const top = (value: Value, shift: Value): Value => f.convert(f.lshr(value, wide(shift)), ir.i64);
  const bitsBeyond = (value: Value, count: number): Value =>
    f.sub(128 - count, f.convert(intrinsic(shop, "ctlz", value, ir.constant(ir.i1, false)), ir.i32));

  const divisorShift = intrinsic(shop, "smax", bitsBeyond(divisor, 32), 0);
  const shortDivisor = f.add(top(divisor, divisorShift), f.convert(f.icmp("ne", divisorShift, 0), ir.i64));
  const start = [ir.zero(ir.i128), dividend];
  const [quotient, remainder] = repeatWhile(f, f.icmp("uge", dividend, divisor), start, (quotient, rest) => {
    const shift = intrinsic(shop, "smax", bitsBeyond(rest, 64), divisorShift);
    const digits = intrinsic(shop, "umax", f.udiv(top(rest, shift), shortDivisor), 1);
    const part = f.shl(wide(digits), wide(f.sub(shift, divisorShift)));
    const left = f.sub(rest, f.mul(part, divisor));
    return [f.icmp("uge", left, divisor), f.add(quotient, part), left];
  });
  return [quotient, remainder];
}

export function divideSigned(shop: Workshop, dividend: Value, divisor: Value): Division {
  const { f } = shop;
  const signedAs = (sign: Value, value: Value): Value => f.select(f.icmp("slt", sign, 0), f.neg(value), value);
  const [quotient, remainder] = divideUnsigned(shop, signedAs(dividend, dividend), signedAs(divisor, divisor));
  return [signedAs(f.xor(dividend, divisor), quotient), signedAs(dividend, remainder)];
}
