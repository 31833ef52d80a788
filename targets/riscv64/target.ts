/**
 * 64-bit RISC-V on ELF. The base record is RV64I, and each function's features add to it.
 *
 * @module
 */

import { Op } from "../../core/dag/op.ts";
import { f128, f32, f64, i32, i64 } from "../../core/dag/value_type.ts";
import type { Displacement } from "../../core/machine/code.ts";
import { block, form } from "../../core/machine/form.ts";
import type { Machine, Syntax } from "../../core/machine/machine.ts";
import type { PatternSet } from "../../core/pattern/pattern.ts";
import { builtFromFeatures, type Features } from "../../core/target/features.ts";
import { type AssemblyRules, constantIf, IN_MEMORY } from "../../core/target/inline_assembly.ts";
import { actions, type Legality } from "../../core/target/legality.ts";
import type { NativeTarget } from "../../core/target/target.ts";
import { ELF } from "../../passes/emit/elf.ts";
import { GNU_DIRECTIVES } from "../../passes/emit/gnu_directives.ts";
import { splittingMisaligned } from "../../passes/legalize/expand/misaligned.ts";
import { ASSEMBLY, ELF_OBJECT } from "../../passes/native.ts";
import { contractProducts } from "../kit/contract.ts";
import { fencingAccesses, legalWhereMatched } from "../kit/legal.ts";
import { guardInThread } from "../kit/stack_guard.ts";
import { flipping, plainAssembly, plainSyntax } from "../kit/syntax.ts";
import { type SystemDifferences, withAbi } from "../systems.ts";
import type { Triple } from "../triple.ts";
import { abi } from "./abi.ts";
import { encodingFor } from "./encoding/encoding.ts";
import { FOR_CALLS, processors, REFUSED_FEATURES } from "./features.ts";
import { frameFor } from "./frame.ts";
import { Branch, controlPatterns, REACH } from "./patterns/control.ts";
import { atomicUpdates, EXTENSION_PATTERNS } from "./patterns/extensions.ts";
import { FRAGMENTS, integerPatterns } from "./patterns/integer.ts";
import { PROCESSOR_NAMES } from "./processor_names.ts";
import { floatClass, GENERAL, LINK, NAMES, REGISTERS } from "./registers.ts";

/** Each function names its extensions, since assemblers differ in what they take for granted. */
function syntaxFor(features: Features): Syntax {
  const options = [
    "push",
    ...features.size > 0 ? [`arch, ${Array.from(features, (name) => `+${name}`).join(", ")}`] : [],
    ...features.has("c") ? [] : ["norvc"],
  ];
  const before = options.map((option) => `\t.option\t${option}\n`).join("");
  return plainSyntax({
    comment: "#",
    functionAlign: features.has("c") ? 1 : 2,
    register: REGISTERS.nameOf,
    condition: (code) => Branch[code],
    address: (operands, index) =>
      `${(operands[index + 2] as Displacement).offset}(${NAMES[operands[index] as number]})`,
    directives: {
      openFrame: (catching) => before + GNU_DIRECTIVES.openFrame(catching),
      closeFrame: () => GNU_DIRECTIVES.closeFrame() + "\t.option\tpop\n",
    },
  });
}

function legalityFor(features: Features, selection: PatternSet): Legality {
  const floats = [...features.has("f") ? [f32] : [], ...features.has("d") ? [f64] : []];
  const types = [i32, i64, ...floats];
  return {
    classes: new Map(types.map((type) => [type, type.kind === "float" ? floatClass(features) : GENERAL])),
    actions: [
      // RV64's runtime has no `__mulsi3`.
      actions({ promoteTo: i64 }, [Op.mul], [i32]),
      ...legalWhereMatched(selection),
      ...features.has("a") ? atomicUpdates() : [],
      fencingAccesses(types, "anything"),
      splittingMisaligned(types),
    ],
    lacksAtomics: !features.has("a"),
    runtimeIntegerBits: 128,
    longDouble: f128,
    needsAlignment: true,
  };
}

const BRANCHING: Machine["branching"] = {
  jump: form("j {0}", [block], { reach: REACH }),
  longJump: form("jump {0}, t6", [block], { size: 8 }),
  invert: flipping(1),
  // A call is two instructions, and so is a branch that the assembler has lengthened.
  instructionBytes: 8,
};

let base: ReturnType<typeof integerPatterns> | undefined;

function partsFor(features: Features): Pick<NativeTarget, "selection" | "legality" | "machine"> {
  const floats = floatClass(features);
  const frame = frameFor(floats);
  const added = [...features].flatMap((name) => EXTENSION_PATTERNS[name]?.(floats) ?? []);
  const selection = {
    patterns: [...base ??= [...integerPatterns(), ...controlPatterns()], ...frame.patterns, ...added],
    fragments: FRAGMENTS,
  };
  return {
    selection,
    legality: legalityFor(features, selection),
    machine: {
      registers: REGISTERS,
      frame: frame.lowering,
      branching: BRANCHING,
      syntax: syntaxFor(features),
      encoding: encodingFor(features),
    },
  };
}

function registerNamed(name: string): number | undefined {
  const [, bank, number] = /^([xf])([12]?\d|3[01])$/.exec(name === "fp" ? "x8" : name) ?? [];
  return bank ? Number(number) + (bank === "f" ? 32 : 0) : NAMES.includes(name) ? NAMES.indexOf(name) : undefined;
}

function inlineAssembly(): AssemblyRules {
  const letters = {
    f: [{ kind: "register", bank: 1 } as const],
    A: [IN_MEMORY],
    I: constantIf((value) => value >= -2048n && value < 2048n),
    J: constantIf((value) => value === 0n),
    K: constantIf((value) => value >= 0n && value < 32n),
  };
  return {
    ...plainAssembly({
      classes: [GENERAL, floatClass(new Set())],
      letters,
      registerNamed,
      unused: /^(t6|x31|fflags|frm)$/,
      link: LINK,
      memory: (base) => `0(${base})`,
    }),
    word: i64,
  };
}

function build(features: Features): NativeTarget {
  return {
    name: "riscv64",
    dataLayout: "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    names: PROCESSOR_NAMES,
    refusedFeatures: REFUSED_FEATURES,
    ...partsFor(new Set([...features].filter((name) => !FOR_CALLS.includes(name)))),
    abi: abi(features),
    beforeLegalizing: contractProducts,
    inlineAssembly: inlineAssembly(),
    backEnds: { asm: ASSEMBLY, obj: ELF_OBJECT },
    format: { ...ELF, hasElasticCode: true },
  };
}

export const RISCV64_SYSTEMS: SystemDifferences = {
  android: withAbi({ loadStackGuard: guardInThread(-24) }),
  fuchsia: withAbi({ loadStackGuard: guardInThread(-16) }),
};

const built = new Map<boolean, NativeTarget>();

export function riscv64({ architecture, system }: Triple): NativeTarget {
  const assumesGc = system !== "none" || architecture === "riscv64gc";
  if (!built.has(assumesGc)) built.set(assumesGc, builtFromFeatures(processors(assumesGc), build));
  return built.get(assumesGc)!;
}
