/**
 * The variables that all patterns share, and the fragments that stand for operands.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { address as addressOperand, def, form } from "../../../core/machine/form.ts";
import {
  alignment,
  all,
  bindsLocally,
  bitAnd,
  equal,
  fits,
  less,
  minus,
  oneOf,
  shiftLeft,
  within,
} from "../../../core/pattern/expressions.ts";
import {
  type AddressOutput,
  at,
  type Emit,
  emit,
  type Output,
  type Pattern,
  pattern,
} from "../../../core/pattern/pattern.ts";
import {
  constant,
  type Expression,
  fragment,
  named,
  primitive,
  type Term,
  type Tree,
  tree,
  variables,
} from "../../../core/pattern/term.ts";
import { add, and, anyext, load, mul, sext, shl, trunc, zext } from "../../../core/pattern/trees.ts";
import { THREAD_MODELS } from "../../kit/thread_local.ts";
import { GPR } from "../registers.ts";

export const { x, y, z, a, c, k, f, cc, self } = variables("x", "y", "z", "a", "c", "k", "f", "cc", "self");

/** Base, scaled index and offset. */
export const address = fragment("address");
/** Sets the flags from a boolean, and gives the condition under which it is true. */
export const flags = fragment("flags");
/** Puts a boolean in the carry flag. */
export const carry = fragment("carry");
/** A shift count, less whatever does not change the bits that the instruction reads. */
export const count32 = fragment("count32"), count64 = fragment("count64");
/** The address of a scalar that is loaded or constant. */
export const scalarMemory = fragment("scalarMemory");
/** The same for a whole vector, which SSE needs aligned. */
export const vectorMemory = fragment("vectorMemory");

export const symbol = named(x, tree(Op.symbol, []));
export const slot = named(x, tree(Op.slot, []));
export const threadLocal = tree(THREAD_MODELS.localexec, [symbol]);
export const THREAD_POINTER = emit(form("movq %fs:0, {0}", [def(GPR)]));

/** The code model keeps only addresses close to a symbol within reach of the instruction pointer. */
export const isNear: Expression = all(bindsLocally(x), fits(x, 25));
/** Leaves room for a slot's own offset. */
export const isOffset: Expression = fits(c, 31);
export const isImmediate: Expression = fits(c, 32);
export const isScale: Expression = within(k, 1, 3);
export const scale: Expression = shiftLeft(1, k);

/** A factor is `leaFactor` times `powerOfTwoIn` it. One `lea` multiplies by 3, 5 or 9, and an index's scale does the rest. */
export const powerOfTwoIn = primitive("x86.powerOfTwoIn", (factor) => factor & -factor);
export const leaFactor = primitive("x86.leaFactor", (factor) => factor === 0n ? 0n : factor / (factor & -factor));
export const isScaledFactor = (factor: Expression): Expression => oneOf(factor, 6, 12, 24, 10, 20, 40, 18, 36, 72);

/** Makes a pattern whose root has one size's type. */
export type Sizer = (match: Tree, outputs: Output | readonly Output[], when?: Expression, priority?: number) => Pattern;

/** The symbol `x` without its offset. */
export function bareSymbol(mode: string): AddressOutput {
  return at({ symbol: x, offset: minus(0, x), mode });
}

const free = (match: Term, output: Pattern["outputs"][number], when?: Expression): Pattern =>
  pattern(match, output, { when, recompute: true });

/** The addresses of thread-local variables whose offsets the linker knows, by the relocation `mode`. */
export function threadLocalAddresses(base: Emit, mode: string): Pattern[] {
  return [
    free(add(threadLocal, constant(c)), at({ base, symbol: x, offset: c, mode }), fits(c, 25)),
    free(threadLocal, at({ base, symbol: x, mode })),
  ];
}

/** `ofSymbols` are the addresses that name a symbol, and `suffix` is that of an instruction on an address. */
export function addressPatterns(ofSymbols: readonly Pattern[], suffix: string): Pattern[] {
  const scaled = shl(y, constant(k));
  const offset = constant(c);
  const lea = form(`lea${suffix} {1}, {0}`, [def(GPR), addressOperand(GPR)], { takesAddress: true });
  const element = add(x, mul(y, constant(k)));
  const inTwoSteps = {
    base: x,
    index: emit(lea, at({ base: y, index: y, scale: minus(leaFactor(k), 1) })),
    scale: powerOfTwoIn(k),
  };
  return [
    pattern(add(element, offset), at({ ...inTwoSteps, offset: c }), { when: all(isScaledFactor(k), isOffset) }),
    pattern(element, at(inTwoSteps), { when: isScaledFactor(k) }),
    free(add(add(x, scaled), offset), at({ base: x, index: y, scale, offset: c }), all(isScale, isOffset)),
    free(add(add(x, offset), scaled), at({ base: x, index: y, scale, offset: c }), all(isScale, isOffset)),
    free(add(add(slot, y), offset), at({ base: x, index: y, offset: c }), isOffset),
    free(add(add(x, y), offset), at({ base: x, index: y, offset: c }), isOffset),
    free(add(x, scaled), at({ base: x, index: y, scale }), isScale),
    free(add(x, offset), at({ base: x, offset: c }), isOffset),
    free(add(slot, y), at({ base: x, index: y })),
    free(add(x, y), at({ base: x, index: y })),
    pattern(add(scaled, offset), at({ index: y, scale, offset: c }), { when: all(isScale, isOffset), priority: 1 }),
    ...ofSymbols,
    pattern(x, at({ base: x })),
  ];
}

export function countPatterns(bits: number): Pattern[] {
  const masked = and(x, constant(c));
  const keepsCount = equal(bitAnd(c, bits - 1), bits - 1);
  return [
    ...[zext, sext, anyext, trunc].flatMap((resize) => [free(resize(masked), x, keepsCount), free(resize(x), x)]),
    free(masked, x, keepsCount),
    pattern(x, x),
  ];
}

export function scalarMemoryPatterns(): Pattern[] {
  return [pattern(load(address(a)), a), pattern(constant(c), at({ symbol: c }), { when: c, reloads: true })];
}

export function vectorMemoryPatterns(): Pattern[] {
  return [
    pattern(named(self, load(address(a))), a, { when: less(15, alignment(self)) }),
    pattern(constant(c), at({ symbol: c }), { when: c, reloads: true }),
    pattern(named(c, tree(Op.vectorConstant, [])), at({ symbol: c }), { reloads: true }),
  ];
}
