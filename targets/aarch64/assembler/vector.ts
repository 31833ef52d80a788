/**
 * NEON as assembly has it: the arrangements that each instruction takes, and the encodings that the compiler does without.
 *
 * The compiler's own encoders trust their operands, so an instruction on vectors is assembled only if it is listed here.
 *
 * @module
 */

import { misfit, unsignedField } from "../../../core/machine/variants.ts";
import type { Argument } from "../encoding/arguments.ts";
import { type Encoder, orZero, vectors, width } from "../encoding/fields.ts";
import {
  binaryFloats,
  byLane,
  eitherSign,
  element,
  floatsByLane,
  shiftedByte,
  toLeft,
  toRight,
  unaryFloats,
  whole,
} from "../encoding/vector.ts";
import {
  added,
  ALL,
  byFirst,
  byLast,
  BYTES,
  type Entry,
  FLOATS,
  fromSource,
  inHalves,
  known,
  MIDDLE,
  NARROW,
  over,
  scalar,
  WIDENINGS,
} from "./signatures.ts";
import { extensionEntries } from "./vector_extensions.ts";

const LONE_FLOATS = ["h", "s", "d"];

// deno-fmt-ignore
function onIntegers(): Entry[] {
  const halving = eitherSign({
    "%hadd": 0x0e200400, "%rhadd": 0x0e201400, "%hsub": 0x0e202400, "%aba": 0x0e207c00, "%maxp": 0x0e20a400,
    "%minp": 0x0e20ac00,
  });
  const shifting = eitherSign({ "%qshl": 0x0e204c00, "%rshl": 0x0e205400, "%qrshl": 0x0e205c00 });
  const ofOneLane = {
    add: 0x0e208400, sub: 0x2e208400, cmeq: 0x2e208c00, cmtst: 0x0e208c00, cmgt: 0x0e203400, cmhi: 0x2e203400,
    cmge: 0x0e203c00, cmhs: 0x2e203c00, ...eitherSign({ "%shl": 0x0e204400, "%rshl": 0x0e205400 }),
  };
  const doubling = { sqdmulh: 0x0e20b400, sqrdmulh: 0x2e20b400, sqrdmlah: 0x2e008400, sqrdmlsh: 0x2e008c00 };
  const doublingOneLane = { sqdmulh: 0x0f00c000, sqrdmulh: 0x0f00d000, sqrdmlah: 0x2f00d000, sqrdmlsh: 0x2f00f000 };
  const saturating = eitherSign({ "%qadd": 0x0e200c00, "%qsub": 0x0e202c00, "%qshl": 0x0e204c00, "%qrshl": 0x0e205c00 });
  const saturatingOne = { sqabs: 0x0e207800, sqneg: 0x2e207800, suqadd: 0x0e203800, usqadd: 0x2e203800 };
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
    ...added(doubling, over(MIDDLE, "A,A,A"), byFirst),
    ...added(doubling, ["h,h,h", "s,s,s"], scalar(byFirst)),
    ...known("mul mla mls", over(MIDDLE, "A,A,.L")),
    ...added(doublingOneLane, over(MIDDLE, "A,A,.L"), byLane),
    ...added(doublingOneLane, ["h,h,.h", "s,s,.s"], scalar(byLane)),
    ...added(eitherSign({ "%addlp": 0x0e202800, "%adalp": 0x0e206800 }), pairwise, fromSource),
    ...added(saturatingOne, over(ALL, "A,A"), fromSource),
    ...added(saturatingOne, over([..."bhsd"], "A,A"), scalar(fromSource)),
    ...added({ urecpe: 0x0e21c800, ursqrte: 0x2e21c800 }, ["2s,2s", "4s,4s"], fromSource),
    ...added({ cls: 0x0e204800 }, over(NARROW, "A,A"), fromSource),
    ...added({ not: 0x2e205800 }, over(BYTES, "A,A"), fromSource),
    ...added(ofOneLane, ["d,d,d"], scalar(byFirst)),
    ...added(saturating, over([..."bhsd"], "A,A,A"), scalar(byFirst)),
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
  const byOneLane = { fmla: 0x0f001000, fmls: 0x0f005000, fmul: 0x0f009000, fmulx: 0x2f009000 };
  const toOdd = (word: number): Encoder => (d, n) => word | whole(d) | vectors(d, n);
  const [, halves, singles] = WIDENINGS;
  return [
    ...known("fmaxnm fminnm fmla fmls fadd fsub faddp fabd fmul fcmeq fcmge fcmgt fmax fmin fdiv", over(FLOATS, "A,A,A")),
    ...known("fcvtn% fcvtm% fcvta% fcvtp% fcvtz% %cvtf fabs fneg fsqrt", over(FLOATS, "A,A")),
    ...known("frintn frintm frintp frintz frinta frintx frinti", over(FLOATS, "A,A")),
    ...known("fcmgt fcmge fcmeq fcmle fcmlt", over(FLOATS, "A,A,i")),
    ...known("fmaxnmv fminnmv fmaxv fminv", ["h,4h", "h,8h", "s,4s"]),
    ...known("fmaxnmp fminnmp fmaxp fminp faddp", ["h,2h", "s,2s", "d,2d"]),
    ...known("fmla fmls fmul", over(FLOATS, "A,A,.L")),
    ...known("fmov", over(FLOATS, "A,i")),
    ...inHalves("A,W", (signatures) => known("fcvtn", signatures), [halves, singles]),
    ...inHalves("W,A", (signatures) => known("fcvtl", signatures), [halves, singles]),
    ...inHalves("A,W", (signatures) => added({ fcvtxn: 0x2e616800 }, signatures, toOdd), [singles]),
    ...added({ fcvtxn: 0x2e616800 }, ["s,d"], scalar(toOdd)),
    ...added({ ...steps, ...pairwise }, over(FLOATS, "A,A,A"), binaryFloats),
    ...added(estimates, over(FLOATS, "A,A"), unaryFloats),
    ...added({ fmulx: byOneLane.fmulx }, over(FLOATS, "A,A,.L"), floatsByLane),
    ...added(byOneLane, over(LONE_FLOATS, "A,A,.A"), scalar(floatsByLane)),
    ...added({ ...steps, ...comparisons, fabd: 0x2ea0d400 }, over(LONE_FLOATS, "A,A,A"), scalar(binaryFloats)),
    ...added(withZero, over(LONE_FLOATS, "A,A,i"), scalar(unaryFloats)),
    ...added({ ...estimates, ...conversions, frecpx: 0x0ea1f800 }, over(LONE_FLOATS, "A,A"), scalar(unaryFloats)),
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
  const byWholeLane = (word: number): Encoder => (d, n, count, ...rest) =>
    Number(count.value) === 8 << n.size ? fromSource(word)(d, n, count, ...rest) : misfit();
  const toNarrow = (word: number): Encoder => (d, n) => word | d.size << 22 | vectors(d, n);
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
    ...inHalves("W,A,i", (each) => added({ shll: 0x2e213800 }, each, byWholeLane)),
    ...added(doubling, ["s,h,h", "d,s,s"], scalar(byLast)),
    ...added(doublingOneLane, ["s,h,.h", "d,s,.s"], scalar(byLane)),
    ...added(saturating, ["b,h,i", "h,s,i", "s,d,i"], scalar(toRight)),
    ...added({ sqxtun: 0x2e212800, ...eitherSign({ "%qxtn": 0x0e214800 }) }, ["b,h", "h,s", "s,d"], scalar(toNarrow)),
  ];
}

/** Conversions of numbers that have so many bits after their point. */
function fixedPoint(): Entry[] {
  const fields = (float: Argument, general: Argument, { value }: Argument): number => {
    const fractionBits = 1 + unsignedField(Number(value) - 1, general.isWide ? 6 : 5);
    return 0x1e000000 | width(general) | (float.size - 2 & 3) << 22 | 64 - fractionBits << 10;
  };
  const inPlace = eitherSign({ "fcvtz%": 0x0f00fc00, "%cvtf": 0x0f00e400 });
  const toInteger = (word: number): Encoder => (d, n, bits) => word | fields(n, d, bits) | n.register << 5 | orZero(d);
  const toFloat = (word: number): Encoder => (d, n, bits) => word | fields(d, n, bits) | orZero(n) << 5 | d.register;
  return [
    ...added(
      { fcvtzs: 0x180000, fcvtzu: 0x190000 },
      ["w,A,i", "x,A,i"].flatMap((each) => over(LONE_FLOATS, each)),
      toInteger,
    ),
    ...added(
      { scvtf: 0x20000, ucvtf: 0x30000 },
      ["A,w,i", "A,x,i"].flatMap((each) => over(LONE_FLOATS, each)),
      toFloat,
    ),
    ...added(inPlace, over(FLOATS, "A,A,i"), toRight),
    ...added(inPlace, over(LONE_FLOATS, "A,A,i"), scalar(toRight)),
  ];
}

function shifts(): Entry[] {
  const rounding = eitherSign({ "%rshr": 0x0f002400, "%rsra": 0x0f003400 });
  const saturating = { ...eitherSign({ "%qshl": 0x0f007400 }), sqshlu: 0x2f006400 };
  const left = { ...saturating, sli: 0x2f005400 };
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
    ...added(saturating, over([..."bhs"], "A,A,i"), scalar(toLeft)),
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

/** By mnemonic and signature. An entry without an encoder takes the compiler's own. */
export function vectorInstructions(): ReadonlyMap<string, Encoder | undefined> {
  return new Map(
    [onIntegers, onFloats, resizing, fixedPoint, shifts, copies, extensionEntries].flatMap((list) => list()),
  );
}
