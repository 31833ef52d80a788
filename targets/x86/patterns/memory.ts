/**
 * Addresses as values, and integer loads, stores, updates in place and atomics.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { f32, f64, i32, i64 } from "../../../core/dag/value_type.ts";
import { def, form, symbol as symbolOperand, use } from "../../../core/machine/form.ts";
import { bindsLocally, isFalse, signed, uses } from "../../../core/pattern/expressions.ts";
import { at, type Emit, emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, named, ofType, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { add, load, sext, sextLoad, store, truncStore, zextLoad } from "../../../core/pattern/trees.ts";
import { THREAD_MODELS } from "../../kit/thread_local.ts";
import type { IntegerForms, Sized } from "../instructions/integer.ts";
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
  const { byte, word, long, quad } = forms;
  return [
    ...addresses(forms),
    ...loads(forms),
    ...threadLocalAccesses(),
    ...updatePatterns(forms),
    ...[long, quad].flatMap((size) => [
      pattern(store(ofType(size.type, x), address(a)), emit(size.store, x, a)),
      pattern(store(typed(size.type, constant(c)), address(a)), emit(size.storeImmediate, c, a), { when: isImmediate }),
    ]),
    pattern(store(typed(f32, constant(c)), address(a)), emit(long.storeImmediate, c, a)),
    pattern(store(typed(f64, constant(c)), address(a)), emit(quad.storeImmediate, c, a), { when: isImmediate }),
    ...[byte, word, long].flatMap((size) => {
      const bits = size.type.bits;
      const storing = (value: Term): Tree => truncStore(bits, value, address(a));
      return [
        pattern(storing(x), emit(size.store, x, a)),
        pattern(storing(constant(c)), emit(size.storeImmediate, signed(c, bits), a)),
      ];
    }),
    ...[byte, word, long, quad].flatMap((size) => atomics(size, forms)),
    pattern(tree(Op.fence, []), emit(form("mfence", []))),
    pattern(tree(BARRIER, []), emit(form("# barrier", []))),
  ];
}

function addresses({ quad }: IntegerForms): Pattern[] {
  const fromTable = emit(quad.load, bareSymbol("GOTPCREL"));
  const initialExec = form("movq %fs:0, {0}\naddq {1}(%rip), {0}", [def(GPR), symbolOperand], { writesFlags: true });
  return [
    pattern(slot, emit(quad.lea, at({ base: x }))),
    pattern(add(slot, constant(c)), emit(quad.lea, at({ base: x, offset: c })), { when: isOffset, priority: 1 }),
    pattern(symbol, emit(quad.lea, at({ symbol: x })), { when: isNear }),
    pattern(symbol, emit(quad.sumImmediate, emit(quad.lea, bareSymbol("")), x), { when: bindsLocally(x) }),
    pattern(symbol, fromTable, { when: isFalse(x) }),
    pattern(symbol, emit(quad.sumImmediate, fromTable, x)),
    pattern(threadLocal, emit(quad.lea, at({ base: THREAD_POINTER, symbol: x, mode: "TPOFF" }))),
    pattern(tree(THREAD_MODELS.initialexec, [symbol]), emit(initialExec, bareSymbol("GOTTPOFF"))),
  ];
}

/** The segment adds the thread pointer. */
function threadLocalAccesses(): Pattern[] {
  const place = at({ symbol: x, mode: "TPOFF" });
  const options = { priority: 1, recompute: true };
  return ([[i32, "l", "k"], [i64, "q", "q"]] as const).flatMap(([type, s, m]) => [
    pattern(
      typed(type, load(threadLocal)),
      emit(form(`mov${s} %fs:{1}, {0:${m}}`, [def(GPR), symbolOperand]), place),
      options,
    ),
    pattern(
      store(ofType(type, y), threadLocal),
      emit(form(`mov${s} {0:${m}}, %fs:{1}`, [use(GPR), symbolOperand]), y, place),
      options,
    ),
  ]);
}

function loads({ long, quad, zeroExtend, signExtendTo32, signExtendTo64 }: IntegerForms): Pattern[] {
  return [
    ...[long, quad].map((size) => pattern(typed(size.type, load(address(a))), emit(size.load, a))),
    ...[8, 16, 32].flatMap((bits) => [
      pattern(zextLoad(bits, address(a)), emit(zeroExtend[bits].rm, a)),
      pattern(typed(i64, sextLoad(bits, address(a))), emit(signExtendTo64[bits].rm, a)),
    ]),
    ...[8, 16].flatMap((bits) => [
      pattern(typed(i32, sextLoad(bits, address(a))), emit(signExtendTo32[bits].rm, a)),
      pattern(sext(sextLoad(bits, address(a))), emit(signExtendTo64[bits].rm, a)),
    ]),
    pattern(sext(typed(i32, load(address(a)))), emit(signExtendTo64[32].rm, a)),
  ];
}

function atomics(size: Sized, { zeroExtend }: IntegerForms): Pattern[] {
  const bits = size.type.bits;
  // A 32-bit `cmpxchg` that succeeds does not write its register, so it does not clear the upper half either.
  const widened = (old: Emit): Emit => bits < 64 ? emit(zeroExtend[bits].rr, old) : old;
  const exchangeAdd = named(self, tree(EXCHANGE_ADD, [address(a), x], bits));
  return [
    pattern(tree(EXCHANGE, [address(a), x], bits), widened(emit(size.xchg, x, a))),
    pattern(exchangeAdd, emit(size.lockedAdd, x, a), { when: isFalse(uses(self)) }),
    pattern(exchangeAdd, widened(emit(size.xadd, x, a))),
    pattern(tree(Op.cmpxchg, [address(a), x, y], bits), widened(emit(size.cmpxchg, x, y, a))),
  ];
}
