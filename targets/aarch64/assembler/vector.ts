/**
 * NEON as assembly has it: the arrangements that each instruction takes, and the encodings that the compiler does without.
 *
 * The compiler's own encoders trust their operands, so an instruction on vectors is assembled only if it is listed here.
 * A _signature_ is its operands' arrangements, with commas between them: `4s,4s,.s`.
 *
 * @module
 */

import { misfit, unsignedField } from "../../../core/machine/variants.ts";
import type { Argument } from "../encoding/arguments.ts";
import { type Encoder, immediate, orZero, vectors, width } from "../encoding/fields.ts";
import {
  eitherSign,
  element,
  floats,
  integers,
  shiftedByte,
  toLeft,
  toRight,
  whole,
  type Words,
} from "../encoding/vector.ts";

/** A mnemonic and a signature, with a space between; and its encoder, unless that is the compiler's own. */
type Entry = readonly [key: string, encode: Encoder | undefined];

const BYTES = ["8b", "16b"];
const MIDDLE = ["4h", "8h", "2s", "4s"];
const NARROW = [...BYTES, ...MIDDLE];
const ALL = [...NARROW, "2d"];
const FLOATS = ["2s", "4s", "2d"];
/** Each arrangement of 64 bits, that of 128 with the same lanes, and that with lanes twice as wide. */
const WIDENINGS = [["8b", "16b", "8h"], ["4h", "8h", "4s"], ["2s", "4s", "2d"]];
/** Makes a vector's instruction the one on a lone value. */
const SCALAR = 0x50000000;

/** In `pattern`, `A` stands for the arrangement and `L` for the letter of its lanes. */
function over(arrangements: readonly string[], pattern: string): string[] {
  return arrangements.map((each) => pattern.replaceAll("A", each).replaceAll("L", each.at(-1)!));
}

/** Instructions that the compiler encodes too. A `%` in a name is either `s` or `u`. */
function known(names: string, signatures: readonly string[]): Entry[] {
  const each = Object.keys(eitherSign(Object.fromEntries(names.trim().split(/\s+/).map((name) => [name, 0]))));
  return each.flatMap((name) => signatures.map((signature): Entry => [`${name} ${signature}`, undefined]));
}

function added(words: Words, signatures: readonly string[], encoder: (word: number) => Encoder): Entry[] {
  return Object.entries(words).flatMap(([name, word]) =>
    signatures.map((signature): Entry => [`${name} ${signature}`, encoder(word)])
  );
}

/**
 * Instructions between narrow and wide lanes, each with its twin for the upper half. In `pattern`, `W` stands for the
 * wide arrangement.
 */
function inHalves(pattern: string, entries: (signatures: string[]) => Entry[], widenings = WIDENINGS): Entry[] {
  const ofHalf = (half: number): string[] =>
    widenings.flatMap((row) => over([row[half]], pattern.replaceAll("W", row[2])));
  return [...entries(ofHalf(0)), ...entries(ofHalf(1)).map(([key, encode]): Entry => [key.replace(" ", "2 "), encode])];
}

const plain = (word: number): Encoder => (d, n, m) => word | vectors(d, n, m);
const unary = (word: number): Encoder => (d, n) => word | vectors(d, n);
const byFirst = (word: number): Encoder => (d, n, m) => word | integers(d) | vectors(d, n, m);
const byLast = (word: number): Encoder => (d, n, m) => word | integers(m) | vectors(d, n, m);
const fromSource = (word: number): Encoder => (d, n) => word | integers(n) | vectors(d, n);
const ofFloats = (word: number): Encoder => (d, n, m) => word | floats(d) | vectors(d, n, m);
const fromFloat = (word: number): Encoder => (d, n, zero) => word | floats(n) | immediate(zero, 0) | vectors(d, n);

function scalar(encoder: (word: number) => Encoder): (word: number) => Encoder {
  return (word) => encoder(word | SCALAR);
}

/** The last operand is one lane. Of halfwords, that takes a bit of the register's number. */
function laneField({ register, size, amount }: Argument): number {
  const lane = unsignedField(amount * 2 ** (size - 1), 3);
  return size << 22 | lane >> 2 << 11 | (lane & 3) << 20 | unsignedField(register, size === 1 ? 4 : 5) << 16;
}

const byLane = (word: number): Encoder => (d, n, m) => word | whole(n) | laneField(m) | vectors(d, n);

// deno-fmt-ignore
function onIntegers(): Entry[] {
  const halving = eitherSign({
    "%hadd": 0x0e200400, "%rhadd": 0x0e201400, "%hsub": 0x0e202400, "%aba": 0x0e207c00, "%maxp": 0x0e20a400,
    "%minp": 0x0e20ac00,
  });
  const shifting = eitherSign({ "%qshl": 0x0e204c00, "%rshl": 0x0e205400, "%qrshl": 0x0e205c00 });
  const ofOneLane = {
    add: 0x0e208400, sub: 0x2e208400, cmeq: 0x2e208c00, cmtst: 0x0e208c00, cmgt: 0x0e203400, cmhi: 0x2e203400,
    cmge: 0x0e203c00, cmhs: 0x2e203c00, ...eitherSign({ "%shl": 0x0e204400 }),
  };
  const pairwise = ["4h,8b", "8h,16b", "2s,4h", "4s,8h", "1d,2s", "2d,4s"];
  const reducible = [...BYTES, "4h", "8h", "4s"];
  return [
    ...known("add sub %qadd %qsub %shl cmgt cmhi cmge cmhs cmtst cmeq uzp1 uzp2 trn1 trn2 zip1 zip2", over(ALL, "A,A,A")),
    ...known("%max %min %abd mul mla mls", over(NARROW, "A,A,A")),
    ...known("and bic orr orn eor bsl bif", over(BYTES, "A,A,A")),
    ...known("abs neg", over(ALL, "A,A")),
    ...known("rev64 clz", over(NARROW, "A,A")),
    ...known("rev32", over([...BYTES, "4h", "8h"], "A,A")),
    ...known("rev16 cnt mvn rbit", over(BYTES, "A,A")),
    ...known("mov", over([...ALL, "1d"], "A,A")),
    ...known("cmgt cmge cmeq cmle cmlt", over(ALL, "A,A,i")),
    ...known("addv %maxv %minv", over(reducible, "L,A")),
    ...known("%addlv", ["h,8b", "h,16b", "s,4h", "s,8h", "d,4s"]),
    ...known("addp", ["d,2d"]),
    ...added(halving, over(NARROW, "A,A,A"), byFirst),
    ...added({ ...shifting, addp: 0x0e20bc00 }, over(ALL, "A,A,A"), byFirst),
    ...added({ pmul: 0x2e209c00, bit: 0x2ea01c00 }, over(BYTES, "A,A,A"), byFirst),
    ...added({ sqdmulh: 0x0e20b400, sqrdmulh: 0x2e20b400 }, over(MIDDLE, "A,A,A"), byFirst),
    ...added(eitherSign({ "%dot": 0x0e009400 }), ["2s,8b,8b", "4s,16b,16b"], byFirst),
    ...added(eitherSign({ "%dot": 0x0f00e000 }), ["2s,8b,.4b", "4s,16b,.4b"], byLane),
    ...added(
      { mla: 0x2f000000, mls: 0x2f004000, mul: 0x0f008000, sqdmulh: 0x0f00c000, sqrdmulh: 0x0f00d000 },
      over(MIDDLE, "A,A,.L"),
      byLane,
    ),
    ...added(eitherSign({ "%addlp": 0x0e202800, "%adalp": 0x0e206800 }), pairwise, fromSource),
    ...added({ sqabs: 0x0e207800, sqneg: 0x2e207800 }, over(ALL, "A,A"), fromSource),
    ...added({ cls: 0x0e204800 }, over(NARROW, "A,A"), fromSource),
    ...added({ not: 0x2e205800 }, over(BYTES, "A,A"), fromSource),
    ...added(ofOneLane, ["d,d,d"], scalar(byFirst)),
    ...added(eitherSign({ "%qadd": 0x0e200c00, "%qsub": 0x0e202c00 }), over([..."bhsd"], "A,A,A"), scalar(byFirst)),
    ...added({ abs: 0x0e20b800, neg: 0x2e20b800 }, ["d,d"], scalar(fromSource)),
  ];
}

// deno-fmt-ignore
function onFloats(): Entry[] {
  const steps = { fmulx: 0x0e20dc00, frecps: 0x0e20fc00, frsqrts: 0x0ea0fc00, facge: 0x2e20ec00, facgt: 0x2ea0ec00 };
  const pairwise = { fmaxp: 0x2e20f400, fminp: 0x2ea0f400, fmaxnmp: 0x2e20c400, fminnmp: 0x2ea0c400 };
  const estimates = { frecpe: 0x0ea1d800, frsqrte: 0x2ea1d800 };
  const conversions = eitherSign({
    "fcvtn%": 0x0e21a800, "fcvtm%": 0x0e21b800, "fcvta%": 0x0e21c800, "fcvtp%": 0x0ea1a800, "fcvtz%": 0x0ea1b800,
    "%cvtf": 0x0e21d800,
  });
  const comparisons = { fcmeq: 0x0e20e400, fcmge: 0x2e20e400, fcmgt: 0x2ea0e400 };
  const withZero = { fcmgt: 0x0ea0c800, fcmge: 0x2ea0c800, fcmeq: 0x0ea0d800, fcmle: 0x2ea0d800, fcmlt: 0x0ea0e800 };
  const [, halves, singles] = WIDENINGS;
  return [
    ...known("fmaxnm fminnm fmla fmls fadd fsub faddp fabd fmul fcmeq fcmge fcmgt fmax fmin fdiv", over(FLOATS, "A,A,A")),
    ...known("fcvtn% fcvtm% fcvta% fcvtp% fcvtz% %cvtf fabs fneg fsqrt", over(FLOATS, "A,A")),
    ...known("frintn frintm frintp frintz frinta frintx frinti", over(FLOATS, "A,A")),
    ...known("fcmgt fcmge fcmeq fcmle fcmlt", over(FLOATS, "A,A,i")),
    ...known("fmaxnmv fminnmv fmaxv fminv", ["s,4s"]),
    ...known("fmaxnmp fminnmp fmaxp fminp faddp", ["s,2s", "d,2d"]),
    ...known("fmla fmls fmul", over(FLOATS, "A,A,.L")),
    ...known("fmov", over(FLOATS, "A,i")),
    ...inHalves("A,W", (signatures) => known("fcvtn", signatures), [singles]),
    ...inHalves("W,A", (signatures) => known("fcvtl", signatures), [singles]),
    ...inHalves("A,W", (signatures) => added({ fcvtn: 0x0e216800 }, signatures, (word) => (d, n) =>
      word | whole(d) | vectors(d, n)), [halves]),
    ...inHalves("W,A", (signatures) => added({ fcvtl: 0x0e217800 }, signatures, (word) => (d, n) =>
      word | whole(n) | vectors(d, n)), [halves]),
    ...added({ ...steps, ...pairwise }, over(FLOATS, "A,A,A"), ofFloats),
    ...added(estimates, over(FLOATS, "A,A"), fromFloat),
    ...added({ ...steps, ...comparisons }, ["s,s,s", "d,d,d"], scalar(ofFloats)),
    ...added(withZero, ["s,s,i", "d,d,i"], scalar(fromFloat)),
    ...added({ ...estimates, ...conversions }, ["s,s", "d,d"], scalar(fromFloat)),
    ...known("fmov", ["x,.d", ".d,x"]),
  ];
}

// deno-fmt-ignore
function resizing(): Entry[] {
  const [bytes, ...middle] = WIDENINGS;
  const doubling = { sqdmlal: 0x0e209000, sqdmlsl: 0x0e20b000, sqdmull: 0x0e20d000 };
  const byOneLane = eitherSign({ "%mlal": 0x0f002000, "%mlsl": 0x0f006000, "%mull": 0x0f00a000 });
  const doublingOneLane = { sqdmlal: 0x0f003000, sqdmlsl: 0x0f007000, sqdmull: 0x0f00b000 };
  const saturating = {
    ...eitherSign({ "%qshrn": 0x0f009400, "%qrshrn": 0x0f009c00 }), sqshrun: 0x2f008400, sqrshrun: 0x2f008c00,
  };
  return [
    ...inHalves("W,A,A", (each) => known("%addl %subl %abdl %mlal %mlsl %mull", each)),
    ...inHalves("W,W,A", (each) => known("%addw %subw", each)),
    ...inHalves("A,W,W", (each) => known("addhn subhn", each)),
    ...inHalves("A,W", (each) => known("xtn sqxtun %qxtn", each)),
    ...inHalves("A,W,i", (each) => known("shrn rshrn", each)),
    ...inHalves("W,A,i", (each) => known("%shll", each)),
    ...inHalves("W,A", (each) => known("%xtl", each)),
    ...inHalves("W,A,A", (each) => added(eitherSign({ "%abal": 0x0e205000 }), each, byLast)),
    ...inHalves("W,A,A", (each) => added(doubling, each, byLast), middle),
    ...inHalves("W,A,A", (each) => added({ pmull: 0x0e20e000 }, each, byLast), [bytes, ["1d", "2d", "1q"]]),
    ...inHalves("W,A,.L", (each) => added({ ...byOneLane, ...doublingOneLane }, each, byLane), middle),
    ...inHalves("A,W,W", (each) => added({ raddhn: 0x2e204000, rsubhn: 0x2e206000 }, each, byFirst)),
    ...inHalves("A,W,i", (each) => added(saturating, each, toRight)),
  ];
}

/** Conversions of numbers that have so many bits after their point. */
function fixedPoint(): Entry[] {
  const fields = (float: Argument, general: Argument, { value }: Argument): number => {
    const fractionBits = 1 + unsignedField(Number(value) - 1, general.isWide ? 6 : 5);
    return 0x1e000000 | width(general) | float.size - 2 << 22 | 64 - fractionBits << 10;
  };
  const toInteger = (word: number): Encoder => (d, n, bits) => word | fields(n, d, bits) | n.register << 5 | orZero(d);
  const toFloat = (word: number): Encoder => (d, n, bits) => word | fields(d, n, bits) | orZero(n) << 5 | d.register;
  return [
    ...added({ fcvtzs: 0x180000, fcvtzu: 0x190000 }, ["w,s,i", "w,d,i", "x,s,i", "x,d,i"], toInteger),
    ...added({ scvtf: 0x20000, ucvtf: 0x30000 }, ["s,w,i", "d,w,i", "s,x,i", "d,x,i"], toFloat),
    ...added(eitherSign({ "fcvtz%": 0x0f00fc00, "%cvtf": 0x0f00e400 }), over(FLOATS, "A,A,i"), toRight),
  ];
}

function shifts(): Entry[] {
  const rounding = eitherSign({ "%rshr": 0x0f002400, "%rsra": 0x0f003400 });
  const left = { ...eitherSign({ "%qshl": 0x0f007400 }), sqshlu: 0x2f006400, sli: 0x2f005400 };
  return [
    ...known("%shr %sra sri shl", over(ALL, "A,A,i")),
    ...added(rounding, over(ALL, "A,A,i"), toRight),
    ...added(left, over(ALL, "A,A,i"), toLeft),
    ...added(
      { ...eitherSign({ "%shr": 0x0f000400, "%sra": 0x0f001400 }), ...rounding, sri: 0x2f004400 },
      ["d,d,i"],
      scalar(toRight),
    ),
    ...added({ ...left, shl: 0x0f005400 }, ["d,d,i"], scalar(toLeft)),
  ];
}

/** The byte that stands for a doubleword whose own bytes are each all zeros or all ones. */
function maskOfBytes({ value }: Argument): number {
  return [0, 1, 2, 3, 4, 5, 6, 7].reduce((mask, i) => {
    const byte = value >> BigInt(8 * i) & 0xffn;
    return byte === 0n ? mask : byte === 0xffn ? mask | 1 << i : misfit();
  }, 0);
}

function copies(): Entry[] {
  const lanes = [..."bhsd"];
  const fromGeneral = [".b,w", ".h,w", ".s,w", ".d,x"];
  const toGeneral = (word: number): Encoder => (d, n) => word | whole(d) | element(n) | n.register << 5 | orZero(d);
  const lookUp = (word: number): Encoder => (d, n, m) => word | whole(d) | n.amount - 1 << 13 | vectors(d, n, m);
  const ofBytes: Encoder = (d, mask) => {
    const bits = maskOfBytes(mask);
    return 0x2f00e400 | whole(d) | bits >> 5 << 16 | (bits & 31) << 5 | d.register;
  };
  const withoutOnes = (word: number): Encoder => (d, byte, shift, ...rest) =>
    shift.word === "msl" ? misfit() : shiftedByte(word)(d, byte, shift, ...rest);
  const shifted = [...over(MIDDLE, "A,i"), ...over(MIDDLE, "A,i,<")];
  return [
    ...known("dup", [...over(ALL, "A,.L"), ...over(NARROW, "A,w"), "2d,x"]),
    ...known("mov", [...fromGeneral, ...over(lanes, ".A,.A")]),
    ...known("umov", ["w,.b", "w,.h", "w,.s", "x,.d"]),
    ...known("ext", over(BYTES, "A,A,A,i")),
    ...known("movi", over(BYTES, "A,i")),
    ...added({ mov: 0x0e003c00 }, ["w,.s", "x,.d"], toGeneral),
    ...added({ smov: 0x0e002c00 }, ["w,.b", "w,.h", "x,.b", "x,.h", "x,.s"], toGeneral),
    ...added(
      { mov: 0x5e000400, dup: 0x5e000400 },
      over(lanes, "A,.A"),
      (word) => (d, n) => word | element(n) | vectors(d, n),
    ),
    ...added({ tbl: 0x0e000000, tbx: 0x0e001000 }, over(BYTES, "A,{16b},A"), lookUp),
    ...added({ movi: 0, mvni: 1 << 29 }, shifted, shiftedByte),
    ...added({ orr: 1 << 12, bic: 1 << 29 | 1 << 12 }, shifted, withoutOnes),
    ["movi 2d,i", ofBytes],
    ["movi d,i", ofBytes],
  ];
}

function cryptography(): Entry[] {
  const withFourth = (word: number): Encoder => (d, n, m, a) => word | a.register << 10 | vectors(d, n, m);
  return [
    ...added({ aese: 0x4e284800, aesd: 0x4e285800, aesmc: 0x4e286800, aesimc: 0x4e287800 }, ["16b,16b"], unary),
    ...added({ sha1c: 0x5e000000, sha1p: 0x5e001000, sha1m: 0x5e002000 }, ["q,s,4s"], plain),
    ...added({ sha1su0: 0x5e003000, sha256su1: 0x5e006000 }, ["4s,4s,4s"], plain),
    ...added({ sha256h: 0x5e004000, sha256h2: 0x5e005000 }, ["q,q,4s"], plain),
    ...added({ sha1h: 0x5e280800 }, ["s,s"], unary),
    ...added({ sha1su1: 0x5e281800, sha256su0: 0x5e282800 }, ["4s,4s"], unary),
    ...added({ sha512h: 0xce608000, sha512h2: 0xce608400 }, ["q,q,2d"], plain),
    ...added({ sha512su1: 0xce608800, rax1: 0xce608c00 }, ["2d,2d,2d"], plain),
    ...added({ sha512su0: 0xcec08000 }, ["2d,2d"], unary),
    ...added({ eor3: 0xce000000, bcax: 0xce200000 }, ["16b,16b,16b,16b"], withFourth),
    ["xar 2d,2d,2d,i", (d, n, m, count) => 0xce800000 | immediate(count, 6) << 10 | vectors(d, n, m)],
  ];
}

/** By mnemonic and signature. An entry without an encoder takes the compiler's own. */
export function vectorInstructions(): ReadonlyMap<string, Encoder | undefined> {
  return new Map([onIntegers, onFloats, resizing, fixedPoint, shifts, copies, cryptography].flatMap((list) => list()));
}
