/**
 * Division of wide integers: in one word if the operands fit, by the runtime library as far as it goes,
 * and beyond that by a loop that finds one bit of the quotient each time round.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { trailingZeros } from "../../../core/support/bits.ts";
import { callRuntime } from "../../../core/target/runtime_call.ts";
import { libcallName } from "../libcalls.ts";
import { isZero } from "./limbs.ts";
import type { Scalars } from "./scalars.ts";

export function divide({ op, type, operands }: Node, s: Scalars): Node {
  const { b, lowering } = s;
  const [x, y] = operands;
  const divisor = constantOf(y) ?? 0n;
  const isSigned = op === Op.sdiv || op === Op.srem;
  const wantsQuotient = op === Op.sdiv || op === Op.udiv;
  if (!isSigned && divisor > 0n && (divisor & divisor - 1n) === 0n) {
    return wantsQuotient ? s.shift(Op.lshr, x, trailingZeros(divisor, type.bits)) : b.binary(Op.and, x, divisor - 1n);
  }
  const [xs, ys] = operands.map((operand) => s.limbsOf(operand));
  if (xs.slice(1).every(isZero) && ys.slice(1).every(isZero)) {
    return b.resize(b.binary(wantsQuotient ? Op.udiv : Op.urem, xs[0], ys[0]), type);
  }
  const helper = type.bits <= lowering.target.legality.runtimeIntegerBits && libcallName(op, type, type, lowering);
  if (helper) return callRuntime(b, lowering, helper, operands, [type])[0];

  const magnitude = (value: Node): Node => isSigned ? negateIf(s, value, value) : value;
  const [quotient, remainder] = longDivision(s, magnitude(x), magnitude(y));
  if (!isSigned) return wantsQuotient ? quotient : remainder;
  return wantsQuotient ? negateIf(s, quotient, b.binary(Op.xor, x, y)) : negateIf(s, remainder, x);
}

/** Negates `value` if `sign`, of the same type, is negative. */
export function negateIf(s: Scalars, value: Node, sign: Node): Node {
  const mask = s.shift(Op.ashr, sign, sign.type.bits - 1);
  return s.b.binary(Op.sub, s.b.binary(Op.xor, value, mask), mask);
}

/** The dividend leaves its variable at the top as the quotient enters at the bottom. */
function longDivision(s: Scalars, dividend: Node, divisor: Node): readonly Node[] {
  const { b } = s;
  const { type } = dividend;
  const shiftIn = (value: Node, bit: Node): Node => b.binary(Op.or, s.shift(Op.shl, value, 1), bit);
  return s.repeat([dividend, b.constant(type, 0), b.constant(s.word, type.bits)], ([bits, remainder, steps]) => {
    const trial = shiftIn(remainder, s.shift(Op.lshr, bits, type.bits - 1));
    const borrows = b.node(Op.usubOverflow, s.boolean, [trial, divisor]);
    const left = b.binary(Op.add, steps, -1);
    const next = [
      shiftIn(bits, b.resize(b.binary(Op.xor, borrows, 1), type)),
      s.select(borrows, trial, b.binary(Op.sub, trial, divisor)),
      left,
    ];
    return { next, again: s.compare(Condition.ne, left, 0) };
  });
}
