/**
 * Symbols, thread-local variables and jump tables. No address counts from the instruction pointer here.
 *
 * Code for a fixed address names symbols outright. In position-independent code, an address that has a symbol and no
 * base counts from the GOT, and `got_base.ts` gives it the register for that once the whole function is known.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { i32 } from "../../../core/dag/value_type.ts";
import {
  address as memory,
  def,
  earlyDef,
  type Form,
  form,
  type OperandSpec,
  symbol as symbolOperand,
  table,
  tied,
  type Traits,
  use,
} from "../../../core/machine/form.ts";
import { all, bindsLocally, isFalse } from "../../../core/pattern/expressions.ts";
import { at, emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, type Term, tree } from "../../../core/pattern/term.ts";
import { add, shl, store } from "../../../core/pattern/trees.ts";
import type { Abi } from "../../../core/target/target.ts";
import { THREAD_MODELS, threadLocals } from "../../kit/thread_local.ts";
import type { Has } from "../features.ts";
import { JUMP_INDIRECT } from "../instructions/control.ts";
import type { IntegerForms } from "../instructions/integer.ts";
import { x86Traits } from "../instructions/traits.ts";
import { threadLocalAccesses } from "../patterns/memory.ts";
import {
  a,
  address,
  bareSymbol,
  c,
  isScale,
  k,
  scale,
  symbol,
  threadLocal,
  threadLocalAddresses,
  x,
  y,
  z,
} from "../patterns/operands.ts";
import { CALL_CLOBBERS } from "./convention.ts";
import { EAX, GENERAL, STUB_BASE } from "./registers.ts";

/** Stands for the register that holds the GOT's address. */
export const GOT_ADDRESS = form("", [def(GENERAL)]);

const THREAD_POINTER = emit(form("movl %gs:0, {0}", [def(GENERAL)]));
const FLAGS: Traits = { writesFlags: true };

export const JUMP_THROUGH_TABLE = form("jmp *{1}(,{0},4)", [use(GENERAL), table], {
  control: "indirect",
  isDuplicable: true,
});

export const STORE_SYMBOL = form("movl ${0}, {1}", [symbolOperand, memory(GENERAL)]);

function absolutePatterns(): Pattern[] {
  return [
    pattern(symbol, emit(form("movl ${1}, {0}", [def(GENERAL), symbolOperand]), at({ symbol: x }))),
    pattern(
      store(symbol, address(a)),
      emit(STORE_SYMBOL, at({ symbol: x }), a),
    ),
    pattern(tree(Op.jumpTable, [x]), emit(JUMP_THROUGH_TABLE, x)),
  ];
}

function independentPatterns({ long }: IntegerForms): Pattern[] {
  const fromTable = emit(long.load, bareSymbol("GOT"));
  const entry = form("leal {3}@GOTOFF({2}), {0}\naddl ({0},{1},4), {0}", [
    earlyDef(GENERAL),
    use(GENERAL),
    use(GENERAL),
    table,
  ], FLAGS);
  return [
    pattern(symbol, emit(long.lea, at({ symbol: x })), { when: bindsLocally(x) }),
    pattern(symbol, fromTable, { when: isFalse(x) }),
    pattern(symbol, emit(long.sumImmediate, fromTable, x)),
    pattern(tree(Op.jumpTable, [x]), emit(JUMP_INDIRECT, emit(entry, x, emit(GOT_ADDRESS)))),
  ];
}

export function symbolPatterns(forms: IntegerForms, has: Has): Pattern[] {
  const addOffset = form("addl {2}, {0}", [def(GENERAL), tied(GENERAL), memory(GENERAL)], FLAGS);
  const offset = bareSymbol(has("absolute") ? "INDNTPOFF" : "GOTNTPOFF");
  return [
    ...has("absolute") ? absolutePatterns() : independentPatterns(forms),
    pattern(threadLocal, emit(forms.long.lea, at({ base: THREAD_POINTER, symbol: x, mode: "NTPOFF" }))),
    pattern(tree(THREAD_MODELS.initialexec, [symbol]), emit(addOffset, THREAD_POINTER, offset)),
    ...threadLocalAccesses([[i32, "l", "k"]], "%gs", "NTPOFF"),
  ];
}

/** The fragments for addresses. With the GOT's address as the base, only the index is left for a register. */
export function symbolAddresses(has: Has): Pattern[] {
  const isAbsolute = has("absolute");
  const isNamed = isAbsolute ? 1 : bindsLocally(x);
  const on = (match: Term, parts: Parameters<typeof at>[0], when: Expression = 1): Pattern =>
    pattern(match, at({ ...parts, symbol: x }), { when: all(isNamed, when), recompute: true, priority: 2 });
  const scaled = shl(y, constant(k));
  const plain = isAbsolute ? { base: y } : { index: y };
  return [
    ...threadLocalAddresses(THREAD_POINTER, "NTPOFF"),
    on(add(add(symbol, scaled), constant(c)), { index: y, scale, offset: c }, isScale),
    on(add(add(symbol, y), constant(c)), { ...plain, offset: c }),
    ...isAbsolute ? [on(add(add(symbol, z), scaled), { base: z, index: y, scale }, isScale)] : [],
    on(add(symbol, scaled), { index: y, scale }, isScale),
    on(add(symbol, y), plain),
    pattern(symbol, at({ symbol: x }), { when: isAbsolute ? undefined : isNamed }),
  ];
}

/** A linker may overwrite either sequence, and knows it by its bytes. */
function lookingUp(template: string): Abi["lowerThreadLocal"] {
  const traits: Traits = { ...FLAGS, control: "call", clobbers: CALL_CLOBBERS, usesStack: true };
  const operands: OperandSpec[] = [def(GENERAL, EAX), symbolOperand];
  const throughStub: Form = form(template, [operands, use(STUB_BASE)], traits);
  const generaldynamic = form("", operands, { ...traits, ...x86Traits({ throughStub }) });
  return threadLocals({ localexec: "address", initialexec: "address", generaldynamic });
}

const THROUGH_STUB = lookingUp("leal {1}@TLSGD(,%ebx,1), %eax\ncall ___tls_get_addr@PLT");
const THROUGH_TABLE = lookingUp("leal {1}@TLSGD(%ebx), %eax\ncall *___tls_get_addr@GOT(%ebx)");

export const lowerThreadLocal: Abi["lowerThreadLocal"] = (b, variable, lowering) =>
  (lowering.module.flags.get("RtLibUseGOT") ? THROUGH_TABLE : THROUGH_STUB)(b, variable, lowering);
