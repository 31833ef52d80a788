/**
 * 32-bit ARM: ARMv7-A in ARM state, with VFPv3-D16 and the hard-float ABI, on ELF.
 *
 * @module
 */

import { f32, f64, i32 } from "../../core/dag/value_type.ts";
import type { Instruction } from "../../core/machine/code.ts";
import { block, form, immediate } from "../../core/machine/form.ts";
import type { NativeTarget } from "../../core/target/target.ts";
import { splittingMisaligned } from "../../passes/legalize/expand/misaligned.ts";
import { ASSEMBLY } from "../../passes/native.ts";
import { fencingAccesses, legalWhereMatched } from "../kit/legal.ts";
import { foldSteps, type Stepping } from "../kit/post_increment.ts";
import { flipping } from "../kit/syntax.ts";
import type { Triple } from "../triple.ts";
import { abi } from "./abi.ts";
import { FORMAT, inlineAssembly, SYNTAX } from "./assembly.ts";
import { FRAME, POP } from "./frame.ts";
import { comparisonActions, controlSelection, REACH } from "./patterns/control.ts";
import { floatPatterns } from "./patterns/float.ts";
import { integerPatterns } from "./patterns/integer.ts";
import { addressFragments, doublewordAtomics, memoryPatterns } from "./patterns/memory.ts";
import { PROCESSOR_NAMES } from "./processor_names.ts";
import { COUNTER, FLOAT, GENERAL, LINK, REGISTERS, STACK_POINTER } from "./registers.ts";

/** Those before ARMv7, those that run only Thumb code, and those without double precision. */
const REFUSED_PROCESSORS =
  /^(arm\d.*|strongarm.*|mpcore.*|xscale|iwmmxt|ep9312|cortex-m.*|sc\d+|star-mc.*|cortex-r(4|52.*))$/;

/** Those that the code cannot do without. */
const NEEDED = "fp64 fpregs(64)? vfp2(sp)? vfp3d16(sp)? aclass dsp db v[4-7](t|te|k|t2|m|clrex)?";
/** Those that ask for other code. */
const UNMET = `soft-float strict-align execute-only long-calls no-movt noarm mclass reserve-.* harden-sls-.*
  aapcs-frame-chain.* big-endian-instructions read-tp-tpidr(prw|urw) armv[2-6].* armv\\d.*-m.*`;
const REFUSED_FEATURES = new RegExp(`^(-(${NEEDED})|\\+(${UNMET}))$`.replace(/\s+/g, "|"));

const POP_AND_RETURN = form(POP.syntax, [immediate], { control: "return" });

const STEPPING: Stepping = {
  stepOf({ form: { syntax }, operands: [target, source, amount] }): number | undefined {
    const isStep = /^(add|sub) \{0\}, \{1\}, #\{2\}$/.test(syntax) && target === source && target !== STACK_POINTER;
    return isStep ? Number(amount) * (syntax[0] === "s" ? -1 : 1) : undefined;
  },
  allows: ({ form: { syntax, offsets } }, step) => syntax[0] !== "v" && Math.abs(step) <= offsets!.most,
};

/** A `pop` can return by itself. */
function peephole(instructions: Instruction[]): Instruction[] {
  const pop = instructions.at(-2);
  const last = instructions.at(-1);
  if (pop?.form === POP && last!.form.syntax === "bx lr") {
    const mask = pop.operands[0] as bigint ^ BigInt(1 << LINK | 1 << COUNTER);
    instructions.splice(-2, 2, { form: POP_AND_RETURN, operands: [mask], position: last!.position });
  }
  return foldSteps(instructions, STEPPING);
}

function build(isBareEabi: boolean): NativeTarget {
  const { patterns, fragments } = controlSelection();
  const selection = {
    patterns: [...integerPatterns(), ...memoryPatterns(), ...floatPatterns(), ...patterns, ...FRAME.patterns],
    fragments: { ...fragments, ...addressFragments() },
  };
  return {
    name: "arm",
    dataLayout: "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
    names: PROCESSOR_NAMES,
    refusedProcessors: REFUSED_PROCESSORS,
    refusedFeatures: REFUSED_FEATURES,
    legality: {
      classes: new Map([[i32, GENERAL], [f32, FLOAT], [f64, FLOAT]]),
      actions: [
        ...legalWhereMatched(selection),
        ...comparisonActions(),
        fencingAccesses([i32, f32], "anything"),
        splittingMisaligned([f32, f64], 4),
      ],
      atomics: doublewordAtomics(),
      runtimeIntegerBits: 64,
      longDouble: f64,
    },
    abi: abi(isBareEabi),
    selection,
    inlineAssembly: inlineAssembly(),
    backEnds: { asm: ASSEMBLY },
    machine: {
      registers: REGISTERS,
      frame: FRAME.lowering,
      branching: { jump: form("b {0}", [block], { reach: REACH }), invert: flipping(1), instructionBytes: 4 },
      peephole,
      syntax: SYNTAX,
    },
    format: FORMAT,
  };
}

const built = new Map<boolean, NativeTarget>();

export function arm({ environment }: Triple): NativeTarget {
  const isBareEabi = environment === "eabihf";
  if (!built.has(isBareEabi)) built.set(isBareEabi, build(isBareEabi));
  return built.get(isBareEabi)!;
}
