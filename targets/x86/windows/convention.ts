/**
 * Microsoft's convention as the system's own, and the others beside it.
 *
 * Unlike `win64cc` on other systems, the frame saves xmm6 to xmm15, since the unwinder restores them too.
 *
 * @module
 */

import { f80, i128, i64 } from "../../../core/dag/value_type.ts";
import { type Form, form } from "../../../core/machine/form.ts";
import type { Convention, ConventionRule, Variant, Variants } from "../../../core/target/convention.ts";
import { without } from "../../kit/conventions.ts";
import { CALL_CLOBBERS, systemV, X87_RESULTS, x87Results } from "../abi.ts";
import { variantsFor } from "../conventions.ts";
import type { Has } from "../features.ts";
import { asVex } from "../instructions/vex.ts";
import { X87 } from "../instructions/x87.ts";
import { CALLEE_SAVED, R12, R13, R14, R15, RAX, RBP, RBX, RDI, RSI, XMM } from "../registers.ts";
import { win64 } from "../win64.ts";

export const WINDOWS_CALLEE_SAVED = [RBX, RSI, RDI, R14, R15, RBP, R12, R13, ...XMM.registers.slice(6)];

const CLOBBERS = without(CALL_CLOBBERS, WINDOWS_CALLEE_SAVED);

/** The convention of the runtime's helpers, which take a 128-bit integer by its address. */
export const FOR_HELPERS = "win64cc helper";

/** Those that keep their meaning here. The others pop their arguments, which no epilogue may, or use other registers. */
const SHARED_VARIANTS = [
  "x86_stdcallcc",
  "x86_fastcallcc",
  "x86_thiscallcc",
  "swifterror",
  "preserve_mostcc",
  "preserve_allcc",
  "cxx_fast_tlscc",
  "no_caller_saved_registers",
];

/** An `x86_fp80` is returned in memory. As with llc, a third `float` or `double` still goes on the x87's stack. */
function withoutLongDouble(results: readonly ConventionRule[]): ConventionRule[] {
  return results.filter(({ types }) => !types.includes(f80));
}

/** A return that fills the x87's stack is written in two steps, so that the epilogue can go between them. */
function returnInSteps(has: Has): Convention["return"] {
  const x87 = new X87(has);
  const encoded = (legacy: Form): Form => has("avx") ? asVex(legacy) : legacy;
  return (operands, traits) => {
    const pushes = x87Results(operands, X87_RESULTS).toReversed().flatMap((operand) => x87.push(operand));
    if (pushes.length === 0) return encoded(form("ret", operands, traits));
    const writtenAs = [encoded(x87.form(pushes, operands)), form("ret", operands, traits)];
    return form("ret", operands, { ...traits, writtenAs, needsFramePointer: true });
  };
}

/** An unwinder takes a jump through a register for the end of an epilogue only if it has the prefix REX.W. */
function withPlainEpilogues(convention: Convention, has: Has): Convention {
  return {
    ...convention,
    callsThroughTable: false,
    tailCallRegister: RAX,
    return: returnInSteps(has),
    call(operands, traits, callee, direct, tail, tracking): ReturnType<Convention["call"]> {
      if (direct || !tail) return convention.call(operands, traits, callee, direct, tail, tracking);
      const jump = form(`.byte 0x48\njmp *{${callee}}`, operands, { ...traits, writesFlags: true });
      return has("avx") ? asVex(jump) : jump;
    },
  };
}

/** A callee keeps only the low half of a ymm register. So under AVX no value stays in one, though no frame need save it. */
function withHalvesLost(convention: Convention): Convention {
  return {
    ...convention,
    clobbers: without(CALL_CLOBBERS, [RSI, RDI]),
    call(operands, traits, ...rest): ReturnType<Convention["call"]> {
      const { clobbers } = traits;
      const overwrites = clobbers && without(clobbers, XMM.registers.slice(6));
      return convention.call(operands, { ...traits, overwrites }, ...rest);
    },
  };
}

/** A variant takes System V's registers for the machine's, unless its base says otherwise. */
function fromOurs(variant: Variant): Variant {
  return (base) => variant({ ...base, registers: base.registers ?? { calleeSaved: WINDOWS_CALLEE_SAVED } });
}

function rareVariants(has: Has, own: Convention, standard: Convention): Variants {
  const shared = variantsFor(has);
  const unset = Object.fromEntries(Object.keys(own).map((key) => [key, undefined]));
  return {
    ...Object.fromEntries(SHARED_VARIANTS.map((name) => [name, fromOurs(shared[name]!)])),
    win64cc: () => ({}),
    helper: () => ({
      arguments: [
        { types: [i64], registers: [], isIndirect: true, when: ({ member }) => member === i128 },
        ...own.arguments,
      ],
    }),
    x86_64_sysvcc: (base) => ({
      ...unset,
      ...withPlainEpilogues(standard, has),
      rareVariants: base.rareVariants,
      vaListBytes: 24,
      registers: { calleeSaved: CALLEE_SAVED },
    }),
    swiftcc: (base) => ({ results: shared.swiftcc!(base).results, returnsResultPointer: false }),
  };
}

export function windowsConvention(has: Has): Convention {
  const standard = systemV(has);
  const plain = withPlainEpilogues({
    ...standard,
    ...win64(standard, has),
    results: withoutLongDouble(standard.results),
    clobbers: CLOBBERS,
    registers: undefined,
    preserves: undefined,
    call: standard.call,
    variants: {
      fastcc: { results: withoutLongDouble(standard.variants!.fastcc!.results!) },
      coldcc: standard.variants!.coldcc,
    },
  }, has);
  const own = has("avx") ? withHalvesLost(plain) : plain;
  return { ...own, rareVariants: () => rareVariants(has, own, standard) };
}
