/**
 * The EVEX instructions that move, rearrange and convert lanes, for each type of result.
 *
 * @module
 */

import type { Op } from "../../../core/dag/op.ts";
import { f32, f64, i16, i32, i64, integer, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import { type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { bitcast, load, zextLoad } from "../../../core/pattern/trees.ts";
import type { Has } from "../features.ts";
import { a, address, k } from "../patterns/operands.ts";
import * as sse from "../vectors/ops.ts";
import { VECTORS } from "../vectors/types.ts";
import { plainRow, rowsFrom } from "./arithmetic_rows.ts";
import * as own from "./ops.ts";
import type { Row } from "./rows.ts";
import { hasLanes, hasSize, isFull, sized } from "./types.ts";

export const LETTERS: Readonly<Record<number, string>> = { 8: "b", 16: "w", 32: "d", 64: "q" };

const TWO_SOURCES = [
  [sse.UNPACK_LOW, "punpcklbw punpcklwd punpckldq punpcklqdq unpcklps unpcklpd"],
  [sse.UNPACK_HIGH, "punpckhbw punpckhwd punpckhdq punpckhqdq unpckhps unpckhpd"],
  [sse.PACK_SIGNED, "packsswb packssdw"],
  [sse.PACK_UNSIGNED, "packuswb packusdw"],
  [sse.LOOK_UP, "pshufb"],
] as const;

const ONE_BY_IMMEDIATE = [
  [sse.PERMUTE, "- - pshufd - permilps"],
  [sse.PERMUTE_LOW, "- pshuflw"],
  [sse.PERMUTE_HIGH, "- pshufhw"],
  [sse.PERMUTE_QUADS, "- - - permq - permpd"],
] as const;

const TWO_BY_IMMEDIATE = [[sse.PERMUTE_PAIR, "- - - - shufps"], [own.PICK_DOUBLES, "- - - - - shufpd"]] as const;
/** These take their sources in the other order. */
const ALIGNMENTS = [[sse.ALIGN, "palignr"], [own.ALIGN_LANES, "- - alignd alignq alignd alignq"]] as const;

export const PERMUTE_ONE = "permb/vbmi permw permd permq permps permpd";
const PERMUTE_TWO = "permt2b/vbmi permt2w permt2d permt2q permt2ps permt2pd";

const fromScalar = (scalar: Term): Tree => tree(sse.FROM_SCALAR, [scalar]);

/** The ways in which a vector's first `bits` come straight from the address `a`. */
export function loadedLow(bits: number): Tree[] {
  const loads = bits >= 128
    ? VECTORS.map((type) => typed(sized(type, bits), load(address(a))))
    : bits < 32
    ? [fromScalar(zextLoad(bits, address(a)))]
    : (bits === 32 ? [i32, f32] : [i64, f64]).map((type) => fromScalar(typed(type, load(address(a)))));
  return bits >= 128 ? loads : loads.flatMap((each) => [each, bitcast(each)]);
}

export function movementRows(type: ValueType, has: Has): Row[] {
  const withImmediate = (op: Op, mnemonic: string, count: number, isReversed = false): Row[] => [{
    ...plainRow(op, mnemonic, type, count),
    match: (...terms) => tree(op, isReversed ? terms.reverse() : terms, k),
    immediate: k,
  }];
  return [
    ...rowsFrom(TWO_SOURCES, type, has, (op, mnemonic) => [plainRow(op, mnemonic, type, 2)]),
    ...rowsFrom(ONE_BY_IMMEDIATE, type, has, (op, mnemonic) => withImmediate(op, mnemonic, 1)),
    ...rowsFrom(TWO_BY_IMMEDIATE, type, has, (op, mnemonic) => withImmediate(op, mnemonic, 2)),
    ...rowsFrom(ALIGNMENTS, type, has, (op, mnemonic) => withImmediate(op, mnemonic, 2, true)),
    ...rowsFrom(
      [[own.PERMUTE_ONE, PERMUTE_ONE], [sse.PERMUTE_BY, "- - permd - permps"]],
      type,
      has,
      (op, mnemonic) => [plainRow(op, mnemonic, type, 2)],
    ),
    ...rowsFrom([[own.PERMUTE_TWO, PERMUTE_TWO]], type, has, (op, mnemonic) => [
      { ...plainRow(op, mnemonic, type, 3), overwrites: true },
    ]),
    ...broadcastRows(type, has),
    ...partRows(type, has),
    ...conversionRows(type, has),
  ];
}

function broadcastRows(type: ValueType, has: Has): Row[] {
  const doubles = totalBits(type) === 128 ? "movddup" : "broadcastsd";
  const names = `pbroadcastb pbroadcastw pbroadcastd pbroadcastq broadcastss ${doubles}`;
  return rowsFrom([[sse.BROADCAST, names]], type, has, (op, mnemonic) => {
    const memory = loadedLow(type.bits);
    const ofLane: Row = { ...plainRow(op, mnemonic, sized(type, 128), 1), memory };
    const ofScalar: Row = {
      mnemonic,
      sources: [type.bits === 64 ? i64 : i32],
      match: (scalar) => tree(op, [fromScalar(scalar)]),
      memory: "never",
      matchedType: type.bits === 64 ? i64 : i32,
    };
    if (type.kind === "float") return [ofLane];
    if (type.lanes < 64) return [ofLane, ofScalar];
    // Bochs, which tests us, cannot broadcast to 64 bytes from memory under a mask. That would save no work anyway.
    return [{ ...ofLane, isUnmaskable: true, isOnlyFromMemory: true }, { ...ofLane, memory: "never" }, ofScalar];
  });
}

/** How an instruction that moves parts of `bits` ends its name. A mask counts in the lanes that this names. */
export function partSuffix(type: ValueType, bits: number, has: Has): { suffix: string; isUnmaskable: boolean } {
  const lane = type.bits >= 32 && has("avx512dq") ? type.bits : bits / 4;
  return { suffix: `${type.kind === "float" ? "f" : "i"}${lane}x${bits / lane}`, isUnmaskable: lane !== type.bits };
}

function partRows(type: ValueType, has: Has): Row[] {
  const full = sized(type, 512);
  if (!isFull(type)) {
    const { suffix, isUnmaskable } = partSuffix(type, totalBits(type), has);
    const match = (whole: Term): Tree => tree(own.EXTRACT, [whole], k);
    return [{ mnemonic: `vextract${suffix}`, sources: [full], match, immediate: k, memory: "never", isUnmaskable }];
  }
  const quarters = {
    mnemonic: `vshuf${type.kind === "float" ? "f" : "i"}${type.bits === 32 ? "32x4" : "64x2"}`,
    sources: [type, type],
    isUnmaskable: type.bits < 32,
  };
  return [
    { ...quarters, match: (...terms) => tree(own.PICK_QUARTERS, terms, k), immediate: k },
    ...[128, 256].flatMap((bits): Row[] => {
      const { suffix, isUnmaskable } = partSuffix(type, bits, has);
      const part = sized(type, bits);
      const repeat = (source: Term): Tree => tree(own.REPEAT, [source]);
      const memory = loadedLow(bits);
      return [
        {
          mnemonic: `vinsert${suffix}`,
          sources: [type, part],
          match: (...terms) => tree(own.INSERT, terms, k),
          immediate: k,
          memory,
          matchedType: part,
          isUnmaskable,
        },
        {
          mnemonic: `vbroadcast${suffix}`,
          sources: [part],
          match: repeat,
          memory,
          isOnlyFromMemory: true,
          isUnmaskable,
        },
        { ...quarters, match: repeat, repeats: true, matchedType: part, immediate: bits === 128 ? 0 : 0x44 },
      ];
    }),
  ];
}

/** By operation: the elements of the operand and of the result, and the instruction. */
// deno-fmt-ignore
const UNEVEN_CONVERSIONS: readonly (readonly [Op, ValueType, ValueType, string])[] = [
  [sse.FLOATS_TO_DOUBLES, f32, f64, "vcvtps2pd"], [sse.DOUBLES_TO_FLOATS, f64, f32, "vcvtpd2ps"],
  [sse.INTEGERS_TO_DOUBLES, i32, f64, "vcvtdq2pd"], [sse.DOUBLES_TO_INTEGERS, f64, i32, "vcvttpd2dq"],
  [sse.HALVES_TO_FLOATS, i16, f32, "vcvtph2ps"],
  [own.FROM_UNSIGNED, i32, f64, "vcvtudq2pd"], [own.TO_UNSIGNED, f64, i32, "vcvttpd2udq"],
  [own.FROM_SIGNED, i64, f32, "vcvtqq2ps"], [own.TO_SIGNED, f32, i64, "vcvttps2qq"],
  [own.FROM_UNSIGNED, i64, f32, "vcvtuqq2ps"], [own.TO_UNSIGNED, f32, i64, "vcvttps2uqq"],
];

export const TRUNCATIONS = [[own.TRUNCATE, ""], [own.SATURATE_SIGNED, "s"], [own.SATURATE_UNSIGNED, "us"]] as const;
/** The immediate that leaves rounding to the processor's mode. */
const AS_SET = 4;

function conversionRows(type: ValueType, has: Has): Row[] {
  const widening = (op: Op, element: ValueType, mnemonic: string, attribute?: number): Row[] => {
    const bits = type.lanes * element.bits;
    const sources = [sized(element, Math.max(128, bits))];
    const match = (source: Term): Tree => tree(op, [source], attribute);
    return hasSize(type, has) && hasLanes(type, has) ? [{ mnemonic, sources, match, memory: loadedLow(bits) }] : [];
  };
  const narrowing = (op: Op, element: ValueType, mnemonic: string, immediate?: number): Row[] =>
    [128, 256, 512].map((bits) => sized(element, bits))
      .filter((from) => Math.max(128, from.lanes * type.bits) === totalBits(type) && hasSize(from, has))
      .map((from) => ({
        ...plainRow(op, mnemonic, from, 1),
        immediate,
        memory: "never",
        matchedType: from,
        isUnmaskable: from.lanes !== type.lanes,
      }));
  const widths = type.kind === "integer" ? [8, 16, 32, 64] : [];
  return [
    ...UNEVEN_CONVERSIONS.filter(([, , to]) => to === type.element).flatMap(([op, from, to, mnemonic]) =>
      (from.bits < to.bits ? widening : narrowing)(op, from, mnemonic)
    ),
    ...type.element === i16 ? narrowing(sse.FLOATS_TO_HALVES, f32, "vcvtps2ph", AS_SET) : [],
    ...widths.filter((bits) => bits < type.bits).flatMap((bits) =>
      ([[sse.EXTEND_ZERO, "z"], [sse.EXTEND_SIGN, "s"]] as const).flatMap(([op, kind]) =>
        widening(op, integer(bits), `vpmov${kind}x${LETTERS[bits]}${LETTERS[type.bits]}`, bits)
      )
    ),
    ...widths.filter((bits) => bits > type.bits).flatMap((bits) =>
      TRUNCATIONS.flatMap(([op, kind]) =>
        narrowing(op, integer(bits), `vpmov${kind}${LETTERS[bits]}${LETTERS[type.bits]}`)
      )
    ),
  ];
}
