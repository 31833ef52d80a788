/**
 * The calling conventions lp64d, lp64f and lp64, which differ in the floats that they pass in float registers. The
 * module names one, or else it is the one with all the floats that the features have.
 *
 * @module
 */

import {
  type Abi,
  bf16,
  callNamed,
  contiguousUnnamed,
  type Convention,
  type ConventionRule,
  f16,
  f32,
  f64,
  type Features,
  type Form,
  form,
  i32,
  i64,
  type Lowering,
  type OperandSpec,
  refuse,
  registerAbi,
  registerSet,
  type Situation,
  storeBytes,
  threadLocals,
  type ValueType,
} from "../kit/mod.ts";
import { named, REGISTERS, SCRATCH } from "./registers.ts";

const INTEGERS = named(/^a\d/);
const FLOATS = named(/^fa/);

const FAST_INTEGERS = [...INTEGERS, ...named(/^t[3-5]$/)];
const FAST_FLOATS = [...FLOATS, ...named(/^ft/)];
/** `fastcc` passes one more integer in t6, which is our scratch register. This one stands for it. */
const [FOR_T6] = named(/^t0/);

const HALVES = [f16, bf16];
const FLOAT_TYPES = [...HALVES, f32, f64];
const AS_INTEGERS: ConventionRule = { types: FLOAT_TYPES, registers: [], asIntegers: true };

/** The widest float that each ABI passes in a float register, and that a callee keeps in one. */
const FLOAT_BITS: Readonly<Record<string, number>> = { lp64: 0, lp64f: 32, lp64d: 64 };

export const ABI_NAMES: readonly string[] = Object.keys(FLOAT_BITS);

function fullestAbi(features: Features): string {
  return features.has("d") ? "lp64d" : features.has("f") ? "lp64f" : "lp64";
}

/** An unnamed value of two words that is aligned to its size starts at an even register. */
function isAlignedPair({ isVararg, member, part, align }: Situation): boolean {
  return isVararg && part === i64 && align === 16 && storeBytes(member) <= 16;
}

function isLong({ part, count }: Situation): boolean {
  return part === i64 && count > 2;
}

function argumentRules(passedAsFloats: readonly ValueType[]): ConventionRule[] {
  const words = { types: [i64], registers: INTEGERS };
  return [
    { types: [i64], keyword: "nest", registers: named(/^t2/) },
    { types: passedAsFloats, registers: FLOATS, when: ({ isVararg, isFull }) => !isVararg && !isFull },
    AS_INTEGERS,
    { ...words, isIndirect: true, alignsPairs: true, when: (part) => isLong(part) && isAlignedPair(part) },
    { ...words, isIndirect: true, when: isLong },
    { ...words, alignsPairs: true, alignOnStack, when: isAlignedPair },
    { ...words, alignOnStack },
  ];
}

function alignOnStack({ isFirst, count, align, part }: Situation): number {
  return isFirst && count === 2 && part === i64 ? align : 8;
}

/** At most two parts, of any kinds. */
function resultRules(passedAsFloats: readonly ValueType[]): ConventionRule[] {
  return [
    { types: passedAsFloats, registers: FLOATS, when: ({ index }) => index < 2 },
    AS_INTEGERS,
    { types: [i64], registers: INTEGERS, when: ({ index }) => index < 2 },
  ];
}

function usesT6(operands: readonly OperandSpec[]): boolean {
  return operands.some((operand) => "fixed" in operand && operand.fixed === FOR_T6);
}

/** GHC's abstract machine lives in the registers that C's callees keep, and its functions keep none. */
function ghc(): Partial<Convention> {
  const saved = named(/^fs/);
  return {
    arguments: [
      { types: [i64], registers: named(/^s[1-9]/) },
      { types: [f32], registers: saved.slice(0, 6) },
      { types: [f64], registers: saved.slice(6) },
    ],
    clobbers: registerSet(named(/^f?[ast]\d/)),
    registers: { calleeSaved: [] },
    lacksVarargs: true,
  };
}

/** A callee keeps all integer registers but t1 to t3 and its result's. As llc has it, it need keep no float register. */
function preserveMost(): Partial<Convention> {
  return {
    clobbers: registerSet(named(/^(t[1-3]|a[01]|f[ast]\d+)$/)),
    registers: { calleeSaved: [...REGISTERS.calleeSaved, ...named(/^t[04-6]$/)], prologueScratch: SCRATCH },
    preserves: (results) =>
      INTEGERS.filter((each) => !results.includes(each)).map((register) => ({ register, type: i64 })),
    isLostInStubs: true,
  };
}

/** `auipc t2, 0`, `ld t1, 24(t2)`, `ld t2, 16(t2)` and `jr t1`. */
const TRAMPOLINE: Abi["trampoline"] = {
  pieces: [[0, i32, 0x00000397], [4, i32, 0x0183b303], [8, i32, 0x0103b383], [12, i32, 0x00030067]],
  chainAt: 16,
  calleeAt: 24,
  flush: (b, start, end, lowering) =>
    void callNamed(b, lowering, "__riscv_flush_icache", [start, end, b.constant(i64, 0)], []),
};

function convention(name: string, features: Features): Convention {
  const passedAsFloats = FLOAT_TYPES.filter(({ bits }) => bits <= FLOAT_BITS[name]);
  const halves = [...features.has("zfhmin") ? [f16] : [], ...features.has("zfbfmin") ? [bf16] : []];
  return {
    arguments: argumentRules(passedAsFloats),
    results: resultRules(passedAsFloats),
    variants: {
      fastcc: {
        arguments: [
          { types: [i64], registers: [...FAST_INTEGERS, FOR_T6] },
          { types: FLOAT_TYPES, registers: FAST_FLOATS },
        ],
        packsStack: true,
        // A PLT entry works in t3, and lazy binding keeps only the usual arguments.
        isLostInStubs: true,
        receive: (operands) => usesT6(operands) ? "mv t0, t6" : "",
      },
      ghccc: ghc(),
      preserve_mostcc: preserveMost(),
    },
    ignoredKeywords: ["inreg", "nest", "swiftself", "swifterror", "swiftasync"],
    partTypes: { extra: halves, integerLanes: halves.includes(f16) ? [] : [f16] },
    obstacleToPassing: () => features.has("zve32x") ? "vector registers of 32 bits are not supported" : undefined,
    boxesFloats: true,
    passesCopiesByAddress: true,
    returnsResultPointer: false,
    widensTo: i64,
    trustsExtension: true,
    stackSlotBytes: 8,
    stackAlign: 16,
    clobbers: registerSet(named(name === fullestAbi(features) ? /^f?[at]\d/ : /^([at]|f[ast])\d/)),
    tailCallRegister: named(/^t2/)[0],
    spareTailCallRegister: [named(/^t3/)[0], i64],
    exceptionRegisters: [INTEGERS[0], INTEGERS[1]],
    call(operands, traits, callee, isDirect, isTail): Form {
      const mnemonic = isDirect ? (isTail ? "tail" : "call") : isTail ? "jr" : "jalr";
      return form(`${usesT6(operands) ? "mv t6, t0\n" : ""}${mnemonic} {${callee}}`, operands, traits);
    },
    return: (operands, traits) => form("ret", operands, traits),
    ...contiguousUnnamed(i64, INTEGERS),
  };
}

export function abi(features: Features, amend = (usual: Convention): Convention => usual): Abi {
  const fullest = fullestAbi(features);
  const possible = ABI_NAMES.filter((name) => FLOAT_BITS[name] <= FLOAT_BITS[fullest]);
  const abis = new Map<unknown, Abi>(possible.map((name) => [name, registerAbi(amend(convention(name, features)))]));
  function chosen({ module, function: owner }: Lowering): Abi {
    const asked = module.flags.get("target-abi") ?? fullest;
    return abis.get(asked) ??
      refuse(`Cannot compile for the ABI ${JSON.stringify(asked)}: these features imply ${fullest}`, owner.position);
  }
  return {
    ...abis.get(fullest)!,
    lowerEntry: (b, parameters, result, lowering, forwards) =>
      chosen(lowering).lowerEntry(b, parameters, result, lowering, forwards),
    lowerCall: (b, site, lowering) => chosen(lowering).lowerCall(b, site, lowering),
    lowerThreadLocal: threadLocals({ localexec: "address" }),
    trampoline: TRAMPOLINE,
    frameRecord: { callerFrame: -16, returnAddress: -8 },
  };
}
