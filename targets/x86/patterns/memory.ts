/**
 * Addresses as values, and integer loads, stores, updates in place and atomics.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { f32, f64, i32, i64, type ValueType } from "../../../core/dag/value_type.ts";
import { def, form, symbol as symbolOperand, use } from "../../../core/machine/form.ts";
import { bindsLocally, isFalse, signed, uses } from "../../../core/pattern/expressions.ts";
import { at, type Emit, emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, named, ofType, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { add, load, sext, sextLoad, store, truncStore, zextLoad } from "../../../core/pattern/trees.ts";
import { THREAD_MODELS } from "../../kit/thread_local.ts";
import { inLongMode, type IntegerForms, type Sized } from "../instructions/integer.ts";
import { BARRIER, EXCHANGE, EXCHANGE_ADD } from "../ops.ts";
import { GPR } from "../registers.ts";
import {
  a,
  address,
  bareSymbol,
  c,
  isImmediate,
  isNear,
  isOffset,
  self,
  slot,
  symbol,
  THREAD_POINTER,
  threadLocal,
  x,
  y,
} from "./operands.ts";
import { updatePatterns } from "./updates.ts";

export function memoryPatterns(forms: IntegerForms): Pattern[] {
  const { byte, word, long, quad, legal, pointer } = forms;
  return [
    pattern(slot, emit(pointer.lea, at({ base: x }))),
    pattern(add(slot, constant(c)), emit(pointer.lea, at({ base: x, offset: c })), { when: isOffset, priority: 1 }),
    ...loads(forms),
    ...updatePatterns(forms),
    ...legal.flatMap((size) => [
      pattern(store(ofType(size.type, x), address(a)), emit(size.store, x, a)),
      pattern(store(typed(size.type, constant(c)), address(a)), emit(size.storeImmediate, c, a), { when: isImmediate }),
    ]),
    pattern(store(typed(f32, constant(c)), address(a)), emit(long.storeImmediate, c, a)),
    ...inLongMode(
      forms,
      () => [
        pattern(store(typed(f64, constant(c)), address(a)), emit(quad.storeImmediate, c, a), { when: isImmediate }),
      ],
    ),
    ...[byte, word, long].filter((size) => size !== pointer).flatMap((size) => {
      const bits = size.type.bits;
      const storing = (value: Term): Tree => truncStore(bits, value, address(a));
      return [
        pattern(storing(x), emit(size.store, x, a)),
        pattern(storing(constant(c)), emit(size.storeImmediate, signed(c, bits), a)),
      ];
    }),
    ...[byte, word, ...legal].flatMap((size) => atomics(size, forms)),
    pattern(tree(Op.fence, []), emit(form("mfence", []))),
    pattern(tree(BARRIER, []), emit(form("# barrier", []))),
  ];
}

/** In 64-bit mode, symbols are reached from the instruction pointer. */
export function symbolPatterns({ quad }: IntegerForms): Pattern[] {
  const fromTable = emit(quad.load, bareSymbol("GOTPCREL"));
  const initialExec = form("movq %fs:0, {0}\naddq {1}(%rip), {0}", [def(GPR), symbolOperand], { writesFlags: true });
  return [
    pattern(symbol, emit(quad.lea, at({ symbol: x })), { when: isNear }),
    pattern(symbol, emit(quad.sumImmediate, emit(quad.lea, bareSymbol("")), x), { when: bindsLocally(x) }),
    pattern(symbol, fromTable, { when: isFalse(x) }),
    pattern(symbol, emit(quad.sumImmediate, fromTable, x)),
    pattern(threadLocal, emit(quad.lea, at({ base: THREAD_POINTER, symbol: x, mode: "TPOFF" }))),
    pattern(tree(THREAD_MODELS.initialexec, [symbol]), emit(initialExec, bareSymbol("GOTTPOFF"))),
    ...threadLocalAccesses([[i32, "l", "k"], [i64, "q", "q"]], "%fs", "TPOFF"),
  ];
}

/** The segment adds the thread pointer. */
export function threadLocalAccesses(
  sizes: readonly (readonly [type: ValueType, suffix: string, modifier: string])[],
  segment: string,
  mode: string,
): Pattern[] {
  const place = at({ symbol: x, mode });
  const options = { priority: 1, recompute: true };
  return sizes.flatMap(([type, s, m]) => [
    pattern(
      typed(type, load(threadLocal)),
      emit(form(`mov${s} ${segment}:{1}, {0:${m}}`, [def(GPR), symbolOperand]), place),
      options,
    ),
    pattern(
      store(ofType(type, y), threadLocal),
      emit(form(`mov${s} {0:${m}}, ${segment}:{1}`, [use(GPR), symbolOperand]), y, place),
      options,
    ),
  ]);
}

function loads(forms: IntegerForms): Pattern[] {
  const { legal, zeroExtend, signExtendTo32, signExtendTo64 } = forms;
  return [
    ...legal.map((size) => pattern(typed(size.type, load(address(a))), emit(size.load, a))),
    ...[8, 16].flatMap((bits) => [
      pattern(zextLoad(bits, address(a)), emit(zeroExtend[bits].rm, a)),
      pattern(typed(i32, sextLoad(bits, address(a))), emit(signExtendTo32[bits].rm, a)),
    ]),
    ...inLongMode(forms, () => [
      pattern(zextLoad(32, address(a)), emit(zeroExtend[32].rm, a)),
      ...[8, 16, 32].map((bits) => pattern(typed(i64, sextLoad(bits, address(a))), emit(signExtendTo64[bits].rm, a))),
      ...[8, 16].map((bits) => pattern(sext(sextLoad(bits, address(a))), emit(signExtendTo64[bits].rm, a))),
      pattern(sext(typed(i32, load(address(a)))), emit(signExtendTo64[32].rm, a)),
    ]),
  ];
}

function atomics(size: Sized, { zeroExtend, pointer }: IntegerForms): Pattern[] {
  const bits = size.type.bits;
  // A 32-bit `cmpxchg` that succeeds does not write its register, so it does not clear the upper half either.
  const widened = (old: Emit): Emit => size !== pointer ? emit(zeroExtend[bits].rr, old) : old;
  const exchangeAdd = named(self, tree(EXCHANGE_ADD, [address(a), x], bits));
  return [
    pattern(tree(EXCHANGE, [address(a), x], bits), widened(emit(size.xchg, x, a))),
    pattern(exchangeAdd, emit(size.lockedAdd, x, a), { when: isFalse(uses(self)) }),
    pattern(exchangeAdd, widened(emit(size.xadd, x, a))),
    pattern(tree(Op.cmpxchg, [address(a), x, y], bits), widened(emit(size.cmpxchg, x, y, a))),
  ];
}
