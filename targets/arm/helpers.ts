/**
 * The run-time ABI's helpers. All of them keep to the base standard, whatever the system's own convention.
 *
 * @module
 */

import { Op } from "../../core/dag/op.ts";
import { asInteger } from "../../core/dag/value_type.ts";
import { runtimeSymbol } from "../../core/object/symbol.ts";
import { callNamed, passed } from "../../core/target/runtime_call.ts";
import type { Abi, Helper } from "../../core/target/target.ts";
import { passingDoublesInWords } from "./in_words.ts";
import type { Subtarget } from "./subtarget.ts";

/** It gives the quotient and then the remainder. */
function remainder(name: string): Helper {
  return (b, operands, [type], lowering) => callNamed(b, lowering, name, operands, [type, type]).slice(1);
}

/** It converts between a float and an `i64`, so it is called before types are legal. */
function onBits(name: string): Helper {
  return (b, [value], [type], lowering) => {
    const [bits] = callNamed(b, lowering, name, [b.reinterpret(value, asInteger(value.type))], [asInteger(type)]);
    return [b.reinterpret(bits, type)];
  };
}

/** C++'s personality has noted the exception, and must be told that the clean-up is over. */
const resume: Helper = (b, operands, _, lowering) => {
  const { personality } = lowering.function;
  const isCpp = personality?.kind === "global" && personality.global.name === "__gxx_personality_v0";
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

/** It may be called once types are legal. */
function inCoreRegisters(name: string): Helper {
  return (b, operands, results, lowering) =>
    passingDoublesInWords(lowering.target.abi.lowerCall)(b, {
      callee: b.leaf(Op.symbol, lowering.pointer, 0, runtimeSymbol(name)),
      arguments: operands.map((operand) => passed([operand])),
      result: passed(results),
      convention: "arm_aapcscc",
      namedCount: undefined,
      tail: false,
      unwind: undefined,
    }, lowering)!;
}

/** It gives one if the relation holds, and else zero. libgcc's helper gives `ifTrue` and `ifFalse` instead. */
function comparison(relation: string, ifTrue: number, ifFalse: number): Helper {
  const ask = inCoreRegisters(`__aeabi_dcmp${relation}`);
  return (b, operands, results, lowering) => {
    const [given] = ask(b, operands, results, lowering);
    const holds = b.node(Op.assertZext, given.type, [given], 1);
    return [b.binary(ifTrue > ifFalse ? Op.add : Op.sub, b.constant(given.type, ifFalse), holds)];
  };
}

/** Under the hard-float ABI, libgcc and compiler-rt disagree on where their usual helpers for doubles take them. */
function doubleHelpers(): Abi["helpers"] {
  // deno-fmt-ignore
  const names = {
    __adddf3: "dadd", __subdf3: "dsub", __muldf3: "dmul", __divdf3: "ddiv", __extendsfdf2: "f2d", __truncdfsf2: "d2f",
    __fixdfsi: "d2iz", __fixunsdfsi: "d2uiz", __floatsidf: "i2d", __floatunsidf: "ui2d", __unorddf2: "dcmpun",
  };
  return {
    ...Object.fromEntries(Object.entries(names).map(([usual, own]) => [usual, inCoreRegisters(`__aeabi_${own}`)])),
    __eqdf2: comparison("eq", 0, 1),
    __nedf2: comparison("eq", 0, 1),
    __ltdf2: comparison("lt", -1, 0),
    __ledf2: comparison("le", 0, 1),
    __gtdf2: comparison("gt", 1, 0),
    __gedf2: comparison("ge", 0, -1),
  };
}

export function helpersFor({ isHardFloat, hasDoubles }: Subtarget): Abi["helpers"] {
  return isHardFloat && !hasDoubles ? { ...HELPERS, ...doubleHelpers() } : HELPERS;
}
