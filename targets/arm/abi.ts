/**
 * The AAPCS with floats in VFP registers, and the run-time ABI's helpers.
 *
 * @module
 */

import type { Convention, ConventionRule, Halves } from "../../core/convention.ts";
import { isOn } from "../../core/features.ts";
import { form } from "../../core/machine/form.ts";
import { registerSet } from "../../core/machine/register.ts";
import { callNamed } from "../../core/runtime_call.ts";
import type { Abi, Helper } from "../../core/target.ts";
import { asInteger, f32, f64, i32 } from "../../core/value_type.ts";
import { registerAbi } from "../../passes/calls/register_abi.ts";
import { threadLocals } from "../common/thread_local.ts";
import { contiguousUnnamed } from "../common/variadic.ts";
import { HALF, PAIR } from "./float.ts";
import { FLOAT, LINK } from "./registers.ts";

const CORE = [0, 1, 2, 3], VFP = FLOAT.registers.slice(0, 8);

const HALVES: Halves = {
  half: f32,
  whole: f64,
  join: (b, lower, upper) => b.node(PAIR, f64, [lower, upper]),
  split: (b, whole, isUpper) => b.node(HALF, f32, [whole], Number(isUpper)),
};

/** A variadic function keeps to the base standard, which has no float registers. */
const RULES: readonly ConventionRule[] = [
  {
    types: [i32],
    registers: CORE,
    keepsTogether: ["integer", "array"],
    splitsUpTo: Infinity,
    alignsPairs: true,
    exhausts: true,
    takesCopies: true,
  },
  {
    types: [f32, f64],
    registers: VFP,
    halves: HALVES,
    keepsTogether: ["array", "struct"],
    exhausts: true,
    when: ({ isVariadic }) => !isVariadic,
  },
  { types: [f32, f64], registers: [], asIntegers: true },
];

const CONVENTION: Convention = {
  alias: "arm_aapcs_vfpcc",
  arguments: RULES,
  results: RULES,
  returnsResultPointer: false,
  trustsExtension: true,
  obstacleToPassing: (_, lowering) =>
    isOn("neon", /^(cortex-[ax]|neoverse|krait|swift)/, lowering) ? "NEON's registers are not supported" : undefined,
  stackSlotBytes: 4,
  stackAlign: 8,
  clobbers: registerSet([...CORE, LINK, ...VFP]),
  tailCallRegister: 3,
  exceptionRegisters: [0, 1],
  call: (operands, traits, callee, isDirect, isTail) =>
    form(`${isTail ? "b" : "bl"}${isDirect ? "" : "x"} {${callee}}`, operands, traits),
  return: (operands, traits) => form("bx lr", operands, traits),
  ...contiguousUnnamed(i32, CORE),
};

/** It gives the quotient and then the remainder. */
function remainder(name: string): Helper {
  return (b, operands, [type], lowering) => callNamed(b, lowering, name, operands, [type, type]).slice(1);
}

/** It too keeps to the base standard. */
function onBits(name: string): Helper {
  return (b, [value], [type], lowering) => {
    const [bits] = callNamed(b, lowering, name, [b.reinterpret(value, asInteger(value.type))], [asInteger(type)]);
    return [b.reinterpret(bits, type)];
  };
}

/** C++'s personality has noted the exception, and must be told that the clean-up is over. */
const resume: Helper = (b, operands, _, lowering) => {
  const { personality } = lowering.function,
    isCpp = personality?.kind === "global" && personality.global.name === "__gxx_personality_v0";
  return callNamed(b, lowering, isCpp ? "__cxa_end_cleanup" : "_Unwind_Resume", isCpp ? [] : operands, []);
};

// deno-fmt-ignore
const HELPERS: Abi["helpers"] = {
  __divsi3: "__aeabi_idiv", __modsi3: remainder("__aeabi_idivmod"),
  __udivsi3: "__aeabi_uidiv", __umodsi3: remainder("__aeabi_uidivmod"),
  __divdi3: "__aeabi_ldivmod", __moddi3: remainder("__aeabi_ldivmod"),
  __udivdi3: "__aeabi_uldivmod", __umoddi3: remainder("__aeabi_uldivmod"),
  __floatdisf: onBits("__aeabi_l2f"), __floatundisf: onBits("__aeabi_ul2f"),
  __floatdidf: onBits("__aeabi_l2d"), __floatundidf: onBits("__aeabi_ul2d"),
  __fixsfdi: onBits("__aeabi_f2lz"), __fixunssfdi: onBits("__aeabi_f2ulz"),
  __fixdfdi: onBits("__aeabi_d2lz"), __fixunsdfdi: onBits("__aeabi_d2ulz"),
  _Unwind_Resume: resume,
};

export function abi(): Abi {
  return {
    ...registerAbi(CONVENTION),
    helpers: HELPERS,
    lowerThreadLocal: threadLocals(),
    frameRecord: { callerFrame: 0, returnAddress: 4 },
  };
}
