/**
 * IBM Z from the z196 on: 64 bits, big-endian, on ELF.
 *
 * @module
 */

import { f128, f32, f64, i32, i64 } from "../../core/dag/value_type.ts";
import type { Displacement } from "../../core/machine/code.ts";
import { block, form } from "../../core/machine/form.ts";
import type { Syntax } from "../../core/machine/machine.ts";
import { NO_REGISTER, physical, type Register } from "../../core/machine/register.ts";
import { type AssemblyRules, constantIf, IN_MEMORY } from "../../core/target/inline_assembly.ts";
import type { NativeTarget } from "../../core/target/target.ts";
import { ELF } from "../../passes/emit/elf.ts";
import { ASSEMBLY } from "../../passes/native.ts";
import { contractProducts } from "../kit/contract.ts";
import { fencingAccesses, legalWhereMatched } from "../kit/legal.ts";
import { flipping, plainAssembly, plainSyntax } from "../kit/syntax.ts";
import { abi } from "./abi.ts";
import { FRAME } from "./frame.ts";
import { comparisonActions, conditionText, controlSelection, REACH } from "./patterns/control.ts";
import { floatPatterns } from "./patterns/float.ts";
import { integerPatterns, shorten } from "./patterns/integer.ts";
import { addressFragments, memoryPatterns, quadwordAtomics } from "./patterns/memory.ts";
import { PROCESSOR_NAMES } from "./processor_names.ts";
import { FLOAT, GENERAL, REGISTERS, SHORT } from "./registers.ts";

const SYNTAX: Syntax = plainSyntax({
  comment: "#",
  functionAlign: 3,
  register: REGISTERS.nameOf,
  condition: conditionText,
  address(operands, at, modifier): string {
    const { offset } = operands[at + 2] as Displacement;
    const [base, index] = operands.slice(at, at + 2) as Register[];
    if (modifier === "y") return offset < 0 || offset > SHORT.most ? "y" : "";
    return `${offset}(${index === NO_REGISTER ? "" : `${REGISTERS.nameOf(index)},`}${REGISTERS.nameOf(base)})`;
  },
});

function inlineAssembly(): AssemblyRules {
  const general = [{ kind: "register", bank: 0 } as const];
  const memory = [IN_MEMORY];
  const range = (least: bigint, most: bigint): ReturnType<typeof constantIf> =>
    constantIf((value) => value >= least && value <= most);
  return plainAssembly({
    classes: [GENERAL, FLOAT],
    letters: {
      a: general,
      d: general,
      f: [{ kind: "register", bank: 1 }],
      Q: memory,
      R: memory,
      S: memory,
      T: memory,
      I: range(0n, 255n),
      J: range(0n, 4095n),
      K: range(-32768n, 32767n),
    },
    registerNamed(name): Register | undefined {
      const [, kind, number] = /^([rf])(\d|1[0-5])$/.exec(name) ?? [];
      return kind ? physical(kind === "f" ? 1 : 0, Number(number)) : undefined;
    },
    unused: /^(cc|r[01])$/,
    memory: (base) => `0(${base})`,
  });
}

function build(): NativeTarget {
  const { patterns, fragments } = controlSelection();
  const types = [i32, i64, f32, f64];
  const selection = {
    patterns: [...integerPatterns(), ...memoryPatterns(), ...floatPatterns(), ...patterns, ...FRAME.patterns],
    fragments: { ...fragments, ...addressFragments() },
  };
  return {
    name: "s390x",
    dataLayout: "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
    names: PROCESSOR_NAMES,
    refusedProcessors: /^(z10|arch8)$/,
    refusedFeatures:
      /^(\+(soft-float|backchain|unaligned-symbols)|-(distinct-ops|load-store-on-cond|fp-extension|interlocked-access1|fast-serialization|population-count))$/,
    legality: {
      classes: new Map(types.map((type) => [type, type.kind === "float" ? FLOAT : GENERAL])),
      actions: [
        ...legalWhereMatched(selection),
        ...comparisonActions(),
        fencingAccesses(types, "a store with a later load"),
      ],
      atomics: quadwordAtomics(),
      runtimeIntegerBits: 128,
      longDouble: f128,
    },
    beforeLegalizing: contractProducts,
    abi: abi(),
    selection,
    inlineAssembly: inlineAssembly(),
    backEnds: { asm: ASSEMBLY },
    machine: {
      registers: REGISTERS,
      frame: FRAME.lowering,
      branching: {
        jump: form("j {0}", [block], { reach: REACH }),
        longJump: form("jg {0}", [block]),
        invert: flipping(15),
        instructionBytes: 8,
      },
      peephole: shorten,
      syntax: SYNTAX,
    },
    format: {
      ...ELF,
      openModule(out, module): void {
        out.text("\t.machine\tz196\n");
        ELF.openModule(out, module);
      },
    },
  };
}

let built: NativeTarget | undefined;

export function s390x(): NativeTarget {
  return built ??= build();
}
