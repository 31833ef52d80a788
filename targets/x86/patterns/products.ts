/**
 * Multiplication and division. Two steps of `lea`, shift or add take less time than one `imul`.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import type { Form } from "../../../core/machine/form.ts";
import { all, isPowerOfTwo, less, log2, minus, oneOf, plus } from "../../../core/pattern/expressions.ts";
import { at, type Emit, emit, type Pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, primitive, tree } from "../../../core/pattern/term.ts";
import { add, load, mul, sub } from "../../../core/pattern/trees.ts";
import type { Full } from "../instructions/integer.ts";
import { a, address, c, isImmediate, isScaledFactor, leaFactor, powerOfTwoIn, type Sizer, x, y } from "./operands.ts";

const shiftIn = primitive("x86.shiftIn", (value) => BigInt((value & -value).toString(2).length - 1));

export function products(size: Full, on: Sizer): Pattern[] {
  const lea = (parts: Parameters<typeof at>[0]): Emit => emit(size.lea, at(parts));
  const odd = (factor: Expression): Emit => lea({ base: x, index: x, scale: minus(leaFactor(factor), 1) });
  const byConstant = (output: Emit, when: Expression): Pattern => on(mul(x, constant(c)), output, when);
  const above = plus(c, 1);
  const below = minus(c, 1);
  const divisions = (divide: Op, remain: Op, quotient: Form, remainder: Form): Pattern[] => [
    on(tree(divide, [x, y]), emit(quotient, x, y)),
    on(tree(remain, [x, y]), emit(remainder, x, y)),
    // The two divisions become one instruction later.
    { ...on(sub(x, mul(tree(divide, [x, y]), y)), emit(remainder, x, y)), recompute: true },
  ];
  return [
    on(mul(x, constant(c)), odd(c), oneOf(c, 3, 5, 9), 1),
    byConstant(emit(size.shl.ri, odd(c), shiftIn(c)), all(less(0, c), oneOf(leaFactor(c), 3, 5, 9))),
    byConstant(lea({ base: x, index: odd(below), scale: powerOfTwoIn(below) }), isScaledFactor(below)),
    byConstant(emit(size.sum, emit(size.shl.ri, x, log2(below)), x), isPowerOfTwo(below)),
    byConstant(emit(size.sub.rr, emit(size.shl.ri, x, log2(above)), x), all(less(2, c), isPowerOfTwo(above))),
    on(add(y, mul(x, constant(c))), lea({ base: y, index: odd(c), scale: powerOfTwoIn(c) }), isScaledFactor(c)),
    on(mul(load(address(a)), constant(c)), emit(size.imulImmediate.rm, a, c), isImmediate),
    byConstant(emit(size.imulImmediate.rr, x, c), isImmediate),
    on(mul(x, load(address(a))), emit(size.imul.rm, x, a)),
    on(mul(x, y), emit(size.imul.rr, x, y)),
    on(tree(Op.mulhs, [x, y]), emit(size.signedHigh, x, y)),
    on(tree(Op.mulhu, [x, y]), emit(size.unsignedHigh, x, y)),
    ...divisions(Op.sdiv, Op.srem, size.signedQuotient, size.signedRemainder),
    ...divisions(Op.udiv, Op.urem, size.unsignedQuotient, size.unsignedRemainder),
  ];
}
