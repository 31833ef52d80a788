/**
 * Apple's ABI for arm64, as its differences from the standard one. It works with either object format.
 *
 * @module
 */

import { plainAccess } from "../../core/dag/access.ts";
import { bf16, f16, f32, f64, i32, i64 } from "../../core/dag/value_type.ts";
import { alignUp } from "../../core/support/bits.ts";
import type { Convention } from "../../core/target/convention.ts";
import type { Target } from "../../core/target/target.ts";
import { registerAbi } from "../../passes/lower/calls/register_abi.ts";
import { AAPCS64, narrowedTo, RARE_CONVENTIONS } from "./abi.ts";
import { PLATFORM_REGISTER } from "./registers.ts";
import { C_ABI } from "./target.ts";

/** A `va_list` is a pointer to the next argument on the stack. */
function convention(): Convention {
  return {
    ...AAPCS64,
    arguments: [
      {
        types: AAPCS64.arguments.flatMap(({ types }) => types),
        registers: [],
        keepsTogether: ["argument"],
        alignOnStack: () => 8,
        when: ({ isVararg, isUniformArray }) => isVararg && isUniformArray,
      },
      {
        types: [i32],
        registers: [],
        alignOnStack: () => 16,
        when: (part) => part.isVararg && part.isFirst && part.count > 1,
      },
      { types: [f16, bf16, f32], registers: [], extendsTo: f64, when: ({ isVararg }) => isVararg },
      ...AAPCS64.arguments.map((rule) => ({ ...rule, alignsPairs: false })),
    ],
    rareVariants: () => RARE_CONVENTIONS.get().APPLE_VARIANTS,
    packsStack: true,
    stacksVarargs: true,
    varargRegisters: () => [],
    saveVarargs: (b, _values, named) => {
      const first = b.newSlot(i64, { kind: "incoming", size: 8, align: 8, offset: alignUp(named.stackBytes, 8) });
      return (list) => void b.store(first, list, plainAccess(8));
    },
  };
}

export function withAppleAbi({ legality, abi }: Target): Partial<Target> {
  return {
    dataLayout: "e-m:e-i64:64-i128:128-n32:64-S128",
    abiNames: ["darwinpcs"],
    legality: { ...legality, longDouble: f64 },
    abi: {
      ...abi,
      ...registerAbi(narrowedTo(legality, convention())),
      lowerThreadLocal: abi.lowerThreadLocal,
      vaListBytes: 8,
      c: () => C_ABI.get().APPLE,
      reserved: [...abi.reserved!, PLATFORM_REGISTER],
      chainsFrames: true,
      protectsEveryArray: true,
    },
  };
}
