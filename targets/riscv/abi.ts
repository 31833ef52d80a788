/**
 * The calling conventions lp64 and ilp32, and those with `f` or `d` after the name, which pass such floats in float
 * registers. The module names one, or else it is the one with all the floats that the features have.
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
  type Register,
  registerAbi,
  registerSet,
  type Situation,
  storeBytes,
  threadLocals,
  type ValueType,
} from "../kit/mod.ts";
import { named, SCRATCH, type Word } from "./registers.ts";

const INTEGERS = named(/^a\d/);
const FLOATS = named(/^fa/);

const FAST_INTEGERS = [...INTEGERS, ...named(/^t[3-5]$/)];
const FAST_FLOATS = [...FLOATS, ...named(/^ft/)];
/** `fastcc` passes one more integer in t6, which is our scratch register. This one stands for it. */
const [FOR_T6] = named(/^t0/);

const HALVES = [f16, bf16];
const FLOAT_TYPES = [...HALVES, f32, f64];
const AS_INTEGERS: ConventionRule = { types: FLOAT_TYPES, registers: [], asIntegers: true };

/** By the end of an ABI's name: the widest float that it passes in a float register, and that a callee keeps in one. */
const FLOAT_BITS: Readonly<Record<string, number>> = { "": 0, f: 32, d: 64 };

export const stemOf = ({ isWide }: Word): string => isWide ? "lp64" : "ilp32";

export function abiNames(word: Word): string[] {
  return Object.keys(FLOAT_BITS).map((floats) => stemOf(word) + floats);
}

export function fullestFloats(features: Features): string {
  return features.has("d") ? "d" : features.has("f") ? "f" : "";
}

function argumentRules({ type, bytes }: Word, passedAsFloats: readonly ValueType[]): ConventionRule[] {
  const words = { types: [type], registers: INTEGERS };
  // An unnamed value of two words that is aligned to its size starts at an even register.
  const isAlignedPair = ({ isVararg, member, part, align }: Situation): boolean =>
    isVararg && part === type && align === 2 * bytes && storeBytes(member) <= align;
  const isLong = ({ part, count }: Situation): boolean => part === type && count > 2;
  const alignOnStack = ({ isFirst, count, align, part }: Situation): number =>
    isFirst && count === 2 && part === type ? align : bytes;
  return [
    { types: [type], keyword: "nest", registers: named(/^t2/) },
    { types: passedAsFloats, registers: FLOATS, when: ({ isVararg, isFull }) => !isVararg && !isFull },
    AS_INTEGERS,
    { ...words, isIndirect: true, alignsPairs: true, when: (part) => isLong(part) && isAlignedPair(part) },
    { ...words, isIndirect: true, when: isLong },
    { ...words, alignsPairs: true, alignOnStack, when: isAlignedPair },
    { ...words, alignOnStack },
  ];
}

/** At most two parts, of any kinds. */
function resultRules({ type }: Word, passedAsFloats: readonly ValueType[]): ConventionRule[] {
  return [
    { types: passedAsFloats, registers: FLOATS, when: ({ index }) => index < 2 },
    AS_INTEGERS,
    { types: [type], registers: INTEGERS, when: ({ index }) => index < 2 },
  ];
}

function usesT6(operands: readonly OperandSpec[]): boolean {
  return operands.some((operand) => "fixed" in operand && operand.fixed === FOR_T6);
}

/** GHC's abstract machine lives in the registers that C's callees keep, and its functions keep none. */
function ghc({ type }: Word): Partial<Convention> {
  const saved = named(/^fs/);
  return {
    arguments: [
      { types: [type], registers: named(/^s[1-9]/) },
      { types: [f32], registers: saved.slice(0, 6) },
      { types: [f64], registers: saved.slice(6) },
    ],
    clobbers: registerSet(named(/^f?[ast]\d/)),
    registers: { calleeSaved: [] },
    lacksVarargs: true,
  };
}

/** A callee keeps all integer registers but t1 to t3 and its result's. As llc has it, it need keep no float register. */
function preserveMost({ type }: Word, calleeSaved: readonly Register[]): Partial<Convention> {
  return {
    clobbers: registerSet(named(/^(t[1-3]|a[01]|f[ast]\d+)$/)),
    registers: { calleeSaved: [...calleeSaved, ...named(/^t[04-6]$/)], prologueScratch: SCRATCH },
    preserves: (results) => INTEGERS.filter((each) => !results.includes(each)).map((register) => ({ register, type })),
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

export function convention(word: Word, floats: string, features: Features): Convention {
  const passedAsFloats = FLOAT_TYPES.filter(({ bits }) => bits <= FLOAT_BITS[floats]);
  const halves = [...features.has("zfhmin") ? [f16] : [], ...features.has("zfbfmin") ? [bf16] : []];
  const calleeSaved = named(floats === "" ? /^s\d/ : /^f?s\d/);
  return {
    arguments: argumentRules(word, passedAsFloats),
    results: resultRules(word, passedAsFloats),
    variants: {
      fastcc: {
        arguments: [
          { types: [word.type], registers: [...FAST_INTEGERS, FOR_T6] },
          { types: FLOAT_TYPES, registers: FAST_FLOATS },
        ],
        packsStack: true,
        // A PLT entry works in t3, and lazy binding keeps only the usual arguments.
        isLostInStubs: true,
        receive: (operands) => usesT6(operands) ? "mv t0, t6" : "",
      },
      ghccc: ghc(word),
      preserve_mostcc: preserveMost(word, calleeSaved),
    },
    ignoredKeywords: ["inreg", "nest", "swiftself", "swifterror", "swiftasync"],
    partTypes: { extra: halves, integerLanes: halves.includes(f16) ? [] : [f16] },
    obstacleToPassing: () =>
      features.has("zve32x")
        ? `vector registers ${word.isWide ? "of 32 bits" : "on RV32"} are not supported`
        : undefined,
    boxesFloats: true,
    passesCopiesByAddress: true,
    returnsResultPointer: false,
    widensTo: word.type,
    trustsExtension: true,
    stackSlotBytes: word.bytes,
    stackAlign: 16,
    clobbers: registerSet(named(floats === fullestFloats(features) ? /^f?[at]\d/ : /^([at]|f[ast])\d/)),
    registers: floats === "" ? { calleeSaved } : undefined,
    tailCallRegister: named(/^t2/)[0],
    spareTailCallRegister: [named(/^t3/)[0], word.type],
    exceptionRegisters: [INTEGERS[0], INTEGERS[1]],
    call(operands, traits, callee, isDirect, isTail): Form {
      const mnemonic = isDirect ? (isTail ? "tail" : "call") : isTail ? "jr" : "jalr";
      return form(`${usesT6(operands) ? "mv t6, t0\n" : ""}${mnemonic} {${callee}}`, operands, traits);
    },
    return: (operands, traits) => form("ret", operands, traits),
    ...contiguousUnnamed(word.type, INTEGERS),
  };
}

export function abi(word: Word, features: Features, amend = (usual: Convention): Convention => usual): Abi {
  const most = fullestFloats(features);
  const fullest = stemOf(word) + most;
  const abis = new Map<unknown, Abi>(
    Object.keys(FLOAT_BITS).filter((floats) => FLOAT_BITS[floats] <= FLOAT_BITS[most])
      .map((floats) => [stemOf(word) + floats, registerAbi(amend(convention(word, floats, features)))]),
  );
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
    trampoline: word.isWide ? TRAMPOLINE : undefined,
    frameRecord: { callerFrame: -2 * word.bytes, returnAddress: -word.bytes },
  };
}
