/**
 * Microsoft's convention, as `ms_abi` functions have it on other systems.
 *
 * Each argument takes one word. The first four are in registers, by position, and have homes that the caller leaves on
 * the stack. What does not fit in a word is passed by address.
 *
 * @module
 */

import { plainAccess } from "../../core/dag/access.ts";
import { bf16, f128, f16, f32, f64, f80, i32, i64 } from "../../core/dag/value_type.ts";
import type { Convention } from "../../core/target/convention.ts";
import { saving, without } from "../kit/conventions.ts";
import { leftOver } from "../kit/variadic.ts";
import { systemV, X87_RESULTS } from "./abi.ts";
import type { Has } from "./features.ts";
import { REGISTERS } from "./frame.ts";
import { R8, R9, RCX, RDI, RDX, RSI, XMM } from "./registers.ts";
import { v2i64 } from "./vectors/types.ts";

const INTEGERS = [RCX, RDX, R8, R9];
const FLOATS = XMM.registers.slice(0, 4);
/** A callee keeps their low 128 bits. */
const KEPT_VECTORS = XMM.registers.slice(6);
/** These stand for st0 and st1, since the usual two must be kept. */
const FOR_X87 = XMM.registers.slice(4, 6);
const HOME_BYTES = 32;
const WORD = plainAccess(8);

/** A `va_list` is a pointer, which walks over the homes and on up the stack. */
const VARARGS: Partial<Convention> = {
  vaListBytes: 8,
  variadicCount: undefined,
  variadicTwin: (register) => INTEGERS[FLOATS.indexOf(register)],
  varargRegisters: (named) => leftOver(INTEGERS, named).map((register) => [register, i64]),
  forwardedRegisters: (named) => [
    ...leftOver(INTEGERS, named).map((register) => [register, i64] as const),
    ...leftOver(FLOATS, named).map((register) => [register, v2i64] as const),
  ],
  saveVarargs(b, values, named): ReturnType<Convention["saveVarargs"]> {
    const size = 8 * values.length;
    const offset = HOME_BYTES - size + named.stackBytes;
    const first = b.newSlot(i64, { kind: "incoming", size: size || 8, align: 8, offset });
    values.forEach((value, i) => b.store(value, b.offset(first, 8 * i), WORD));
    return (list) => void b.store(first, list, WORD);
  },
  findVararg(b, list, _, count): ReturnType<NonNullable<Convention["findVararg"]>> {
    const next = b.load(i64, list, WORD);
    b.store(b.offset(next, 8 * count), list, WORD);
    return next;
  },
};

export function win64(base: Convention, has: Has): Partial<Convention> {
  const vectors = base.arguments.flatMap(({ types }) => types).filter(({ lanes }) => lanes > 0);
  const transfers = systemV(has, FOR_X87);
  const { clobbers, registers } = saving(base, REGISTERS, [RSI, RDI]);
  return {
    ...VARARGS,
    arguments: [
      ...base.arguments.filter(({ keyword }) => keyword),
      { types: [f80, f128, ...vectors], registers: [], isIndirect: true, addressesEachPart: true },
      { types: [i32, i64], registers: INTEGERS, shadows: FLOATS },
      { types: [f16, bf16, f32, f64], registers: FLOATS, shadows: INTEGERS },
    ],
    passesCopiesByAddress: true,
    stackStart: HOME_BYTES,
    calleeOwnsStart: true,
    clobbers: has("avx") ? clobbers : without(clobbers, KEPT_VECTORS),
    registers,
    preserves: () => KEPT_VECTORS.map((register) => ({ register, type: v2i64 })),
    results: base.results.map((rule) => rule.registers === X87_RESULTS ? { ...rule, registers: FOR_X87 } : rule),
    call: transfers.call,
    return: transfers.return,
  };
}
