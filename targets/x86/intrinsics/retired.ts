/**
 * The names that earlier versions of LLVM had for instructions up to AVX2, and that llc still reads. Front ends now
 * write them as ordinary operations.
 *
 * @module
 */

import { plainAccess } from "../../../core/dag/access.ts";
import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { f16, i1, i32, i64, i8, totalBits, type ValueType, vector, withElement } from "../../../core/dag/value_type.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { type Build, numberOf, row } from "../../kit/intrinsic_rows.ts";
import { listOf, picking, window } from "../../kit/pieces.ts";
import { scalarRows } from "./scalar.ts";
import { doubled, featureIn } from "./shapes.ts";

const WORDS: Readonly<Record<string, string>> = {
  b: "v16i8",
  w: "v8i16",
  d: "v4i32",
  q: "v2i64",
  ps: "v4f32",
  pd: "v2f64",
};

function old(name: string, signature: string, build: Build): IntrinsicRow {
  return row(`x86.${name}`, featureIn(name), signature, build);
}

/** The row for 128 bits, and that for 256. */
function both(narrow: string, wide: string, signature: string, build: Build): IntrinsicRow[] {
  return [old(narrow, signature, build), old(wide, doubled(signature), build)];
}

const applying = (op: Op): Build => (b, operands, type) => b.node(op, type, operands);

export function firstLane(b: DagBuilder, value: Node): Node {
  return b.node(Op.extractElement, value.type.element, [value, b.constant(i32, 0)]);
}

export function withFirstLane(b: DagBuilder, value: Node, lane: Node): Node {
  return b.node(Op.insertElement, value.type, [value, lane, b.constant(i32, 0)]);
}

export function comparing(b: DagBuilder, condition: Condition, operands: readonly Node[], type: ValueType): Node {
  return b.node(Op.sext, type, [b.node(Op.setcc, withElement(type, i1), operands, condition)]);
}

/** Converts as many of the first lanes as the result has. */
const converting = (op: Op): Build => (b, [value], type) => b.node(op, type, [window(b, value, 0, type.lanes)]);

function scalarFloats(): IntrinsicRow[] {
  const onFirst = (op: Op): Build => (b, operands, type) =>
    withFirstLane(b, operands[0], b.node(op, type.element, operands.map((operand) => firstLane(b, operand))));
  const fromInteger: Build = (b, [value, number], type) =>
    withFirstLane(b, value, b.node(Op.sitofp, type.element, [number]));
  return [
    ...[["sse", "s", "v4f32"], ["sse2", "d", "v2f64"]].flatMap(([set, letter, X]) => [
      ...Object.entries({ add: Op.fadd, sub: Op.fsub, mul: Op.fmul, div: Op.fdiv })
        .map(([stem, op]) => old(`${set}.${stem}.s${letter}`, `${X} ${X} ${X}`, onFirst(op))),
      old(`${set}.sqrt.s${letter}`, `${X} ${X}`, onFirst(Op.sqrt)),
      ...both(`${set}.sqrt.p${letter}`, `avx.sqrt.p${letter}.256`, `${X} ${X}`, applying(Op.sqrt)),
      old(`${set}.cvtsi2s${letter}`, `${X} ${X} i32`, fromInteger),
      old(`${set}.cvtsi642s${letter}`, `${X} ${X} i64`, fromInteger),
    ]),
    old(
      "sse2.cvtss2sd",
      "v2f64 v2f64 v4f32",
      (b, [value, other], type) => withFirstLane(b, value, b.node(Op.fpext, type.element, [firstLane(b, other)])),
    ),
  ];
}

function conversions(): IntrinsicRow[] {
  const fromHalves: Build = (b, [bits], type) =>
    converting(Op.fpext)(b, [b.reinterpret(bits, withElement(bits.type, f16))], type);
  return [
    ...both("sse2.cvtdq2ps", "avx.cvtdq2.ps.256", "v4f32 v4i32", converting(Op.sitofp)),
    old("sse2.cvtdq2pd", "v2f64 v4i32", converting(Op.sitofp)),
    old("avx.cvtdq2.pd.256", "v4f64 v4i32", converting(Op.sitofp)),
    old("sse2.cvtps2pd", "v2f64 v4f32", converting(Op.fpext)),
    old("avx.cvt.ps2.pd.256", "v4f64 v4f32", converting(Op.fpext)),
    row("x86.vcvtph2ps.128", "f16c", "v4f32 v8i16", fromHalves),
    row("x86.vcvtph2ps.256", "f16c", "v8f32 v8i16", fromHalves),
    ...["bw", "bd", "bq", "wd", "wq", "dq"].flatMap(([from, to]) =>
      Object.entries({ pmovsx: Op.sext, pmovzx: Op.zext }).flatMap(([stem, op]) => [
        old(`sse41.${stem}${from}${to}`, `${WORDS[to]} ${WORDS[from]}`, converting(op)),
        old(`avx2.${stem}${from}${to}`, `${doubled(WORDS[to])} ${WORDS[from]}`, converting(op)),
      ])
    ),
  ];
}

function fused(): IntrinsicRow[] {
  const negated = (b: DagBuilder, value: Node, does: boolean): Node =>
    does ? b.node(Op.fneg, value.type, [value]) : value;
  const fusing = (stem: string): Build => (b, [x, y, z], type) =>
    b.node(Op.fma, type, [negated(b, x, stem.includes("n")), y, negated(b, z, stem.endsWith("sub"))]);
  const alternating: Build = (b, operands, type) => {
    const [sum, difference] = ["add", "sub"].map((stem) => fusing(stem)(b, operands, type) as Node);
    return picking(b, sum, difference, listOf(type.lanes, (i) => i + i % 2 * type.lanes));
  };
  return [["s", "v4f32"], ["d", "v2f64"]].flatMap(([letter, X]) => {
    const signature = `${X} ${X} ${X} ${X}`;
    const packed = (stem: string, build: Build): IntrinsicRow[] =>
      both(`fma.${stem}.p${letter}`, `fma.${stem}.p${letter}.256`, signature, build);
    const onFirst = (stem: string, clears: boolean): Build => (b, operands, type) => {
      const lane = fusing(stem)(b, operands.map((operand) => firstLane(b, operand)), type.element) as Node;
      return withFirstLane(b, clears ? b.constant(type, 0) : operands[0], lane);
    };
    return [
      ...["vfmadd", "vfmsub", "vfnmadd", "vfnmsub"].flatMap((stem) => [
        ...packed(stem, fusing(stem)),
        old(`fma.${stem}.s${letter}`, signature, onFirst(stem, false)),
      ]),
      ...packed("vfmsubadd", alternating),
      old(`fma4.vfmadd.s${letter}`, signature, onFirst("vfmadd", true)),
    ].map((each) => ({ ...each, needs: "fma|fma4" }));
  });
}

function integers(): IntrinsicRow[] {
  const extremes = { pmaxs: Op.smax, pmaxu: Op.umax, pmins: Op.smin, pminu: Op.umin };
  const saturating = { padds: Op.saddSat, paddus: Op.uaddSat, psubs: Op.ssubSat, psubus: Op.usubSat };
  const multiplying = (extension: Op): Build => (b, operands, type) => {
    const [x, y] = operands.map((operand) =>
      b.binary(extension, b.binary(Op.shl, b.reinterpret(operand, type), 32), 32)
    );
    return b.binary(Op.mul, x, y);
  };
  return [
    ...["b", "w", "d"].flatMap((letter) => {
      const X = WORDS[letter];
      const binary = (narrow: string, stem: string, build: Build): IntrinsicRow[] =>
        both(narrow, `avx2.${stem}.${letter}`, `${X} ${X} ${X}`, build);
      return [
        ...Object.entries(extremes).flatMap(([stem, op]) => {
          const isEarly = /(sw|ub)$/.test(stem + letter);
          return binary(isEarly ? `sse2.${stem}.${letter}` : `sse41.${stem}${letter}`, stem, applying(op));
        }),
        ...Object.entries(letter === "d" ? {} : saturating)
          .flatMap(([stem, op]) => binary(`sse2.${stem}.${letter}`, stem, applying(op))),
        ...Object.entries({ pcmpeq: Condition.eq, pcmpgt: Condition.sgt }).flatMap(([stem, condition]) =>
          binary(`sse2.${stem}.${letter}`, stem, (b, operands, type) => comparing(b, condition, operands, type))
        ),
        ...both(`ssse3.pabs.${letter}.128`, `avx2.pabs.${letter}`, `${X} ${X}`, applying(Op.abs)),
      ];
    }),
    ...both("sse41.pmuldq", "avx2.pmul.dq", "v2i64 v4i32 v4i32", multiplying(Op.ashr)),
    ...both("sse2.pmulu.dq", "avx2.pmulu.dq", "v2i64 v4i32 v4i32", multiplying(Op.lshr)),
  ];
}

function checksum(): IntrinsicRow {
  const { needs, build } = scalarRows().find(({ name }) => name.endsWith("crc32.32.8"))!;
  return row(
    "x86.sse42.crc32.64.8",
    needs,
    "i64 i64 i8",
    (b, [sum, byte], _, ...rest) => b.resize(build(b, [b.resize(sum, i32), byte], i32, ...rest) as Node, i64),
  );
}

/** Shifts each 128 bits by whole bytes. The count has so many steps for each. */
export function byteShift(name: string, needs: string, word: string, steps: number): IntrinsicRow {
  return row(`x86.${name}`, needs, `${word} ${word} i32=0..255`, (b, [value, count], type) => {
    const bytes = vector(totalBits(type) / 8, i8);
    const distance = Math.floor(numberOf(count) / steps) * (name.includes("psll") ? -1 : 1);
    const mask = listOf(bytes.lanes, (i) => (i + distance) >> 4 === i >> 4 ? i + distance : bytes.lanes + i);
    return b.reinterpret(picking(b, b.reinterpret(value, bytes), b.constant(bytes, 0), mask), type);
  });
}

function shuffles(): IntrinsicRow[] {
  const blending: Build = (b, [x, y, choices], { lanes }) =>
    picking(b, x, y, listOf(lanes, (i) => i + (numberOf(choices) >> i % 8 & 1) * lanes));
  const spreading: Build = (b, [value], { lanes }) => picking(b, value, value, listOf(lanes, () => 0));
  const blends = [
    ["sse41.blendps", "avx.blend.ps.256", WORDS.ps],
    ["sse41.blendpd", "avx.blend.pd.256", WORDS.pd],
    ["sse41.pblendw", "avx2.pblendw", WORDS.w],
    ["avx2.pblendd.128", "avx2.pblendd.256", WORDS.d],
  ];
  return [
    ...blends.flatMap(([narrow, wide, X]) =>
      [8, 32].flatMap((bits) => both(narrow, wide, `${X} ${X} ${X} i${bits}=0..${2 ** bits - 1}`, blending))
    ),
    ...["b", "w", "d", "q"].flatMap((letter) => [
      old(`avx2.pbroadcast${letter}.128`, `${WORDS[letter]} ${WORDS[letter]}`, spreading),
      old(`avx2.pbroadcast${letter}.256`, `${doubled(WORDS[letter])} ${WORDS[letter]}`, spreading),
    ]),
    ...[["sse2", "v2i64"], ["avx2", "v4i64"]].flatMap(([set, word]) =>
      ["psll", "psrl"].flatMap((stem) => [
        byteShift(`${set}.${stem}.dq`, set, word, 8),
        byteShift(`${set}.${stem}.dq.bs`, set, word, 1),
      ])
    ),
  ];
}

/** A hint that the data will not be used again is dropped, as it is from any load or store. */
function accesses(): IntrinsicRow[] {
  const unaligned = plainAccess(1);
  const storing: Build = (b, [pointer, value]) => b.store(value, pointer, unaligned);
  const loading: Build = (b, [pointer], type) => b.load(type, pointer, unaligned);
  const spreading: Build = (b, [pointer], type) => b.node(Op.splat, type, [b.load(type.element, pointer, unaligned)]);
  const storingFirst: Build = (b, [pointer, value]) => b.store(firstLane(b, value), pointer, unaligned);
  return [
    ...[["sse", "ps", WORDS.ps], ["sse2", "pd", WORDS.pd], ["sse2", "dq", WORDS.b]].flatMap(([set, suffix, X]) =>
      both(`${set}.storeu.${suffix}`, `avx.storeu.${suffix}.256`, `void ptr ${X}`, storing)
    ),
    ...both("sse41.movntdqa", "avx2.movntdqa", "v2i64 ptr", loading),
    ...both("avx.vbroadcast.ss", "avx.vbroadcast.ss.256", "v4f32 ptr", spreading),
    old("avx.vbroadcast.sd.256", "v4f64 ptr", spreading),
    old("sse4a.movnt.ss", "void ptr v4f32", storingFirst),
    old("sse4a.movnt.sd", "void ptr v2f64", storingFirst),
  ];
}

export function retiredRows(): IntrinsicRow[] {
  return [...[scalarFloats, conversions, fused, integers, shuffles, accesses].flatMap((list) => list()), checksum()];
}
