/**
 * AVX-512's intrinsics on floats, and its conversions.
 *
 * @module
 */

import type { IntrinsicRow } from "../../../../core/target/intrinsic_row.ts";
import { EVERY, FULL, LONG, packed, single } from "./instruction.ts";

/** The last letter of a mnemonic, the element, and the integer of its size. */
export const FLOATS = [["s", "f32", "i32"], ["d", "f64", "i64"]] as const;

const ARITHMETIC = { add: "round", sub: "round", mul: "round", div: "round", min: "sae", max: "sae" };

function vectors(): IntrinsicRow[] {
  return FLOATS.flatMap(([letter, element, integer]) => {
    const V = `V${element}`;
    const each = (lengths: readonly number[], name: string, part: string, notation: string): IntrinsicRow[] =>
      packed(lengths, `${name}.p${letter}`, part, `v${name.split(".").at(-1)}p${letter}`, notation);
    return [
      ...Object.entries(ARITHMETIC).map(([stem, last]) => each(FULL, stem, "f", `${V} ${V} ${V} ${last}`)),
      each(FULL, "sqrt", "f", `${V} ${V} round`),
      ...["vfmadd", "vfmaddsub"].map((stem) =>
        packed(FULL, `${stem}.p${letter}`, "f", `${stem}213p${letter}`, `${V} +${V} ${V} ${V} round`)
      ),
      each(EVERY, "rcp14", "f", `${V} ${V} kept M`),
      each(EVERY, "rsqrt14", "f", `${V} ${V} kept M`),
      each(EVERY, "fpclass", "dq", `K ${V} imm`),
      each(EVERY, "mask.cmp", "f", `K ${V} ${V} i32=0..31 K sae`),
      each(EVERY, "mask.getexp", "f", `${V} ${V} kept M sae`),
      each(EVERY, "mask.getmant", "f", `${V} ${V} imm kept M sae`),
      each(EVERY, "mask.rndscale", "f", `${V} ${V} imm kept M sae`),
      each(EVERY, "mask.reduce", "dq", `${V} ${V} imm kept M sae`),
      each(EVERY, "mask.range", "dq", `${V} ${V} ${V} imm kept M sae`),
      each(EVERY, "mask.scalef", "f", `${V} ${V} ${V} kept M round`),
      each(EVERY, "mask.fixupimm", "f", `${V} +${V} ${V} V${integer} imm M sae`),
      each(EVERY, "maskz.fixupimm", "f", `${V} +${V} ${V} V${integer} imm Z sae`),
    ].flat();
  });
}

function scalars(): IntrinsicRow[] {
  return FLOATS.flatMap(([letter, element, integer]) => {
    const lanes = letter === "s" ? "v4" : "v2";
    const X = lanes + element;
    const one = (name: string, part: string, notation: string, end = ""): IntrinsicRow =>
      single(`${name}.s${letter}${end}`, part, `v${name.split(".").at(-1)}s${letter}`, notation);
    return [
      ...Object.entries(ARITHMETIC).map(([stem, last]) =>
        one(`mask.${stem}`, "f", `${X} ${X} ${X} kept M ${last}`, ".round")
      ),
      one("rcp14", "f", `${X} ${X} ${X} kept M`),
      one("rsqrt14", "f", `${X} ${X} ${X} kept M`),
      one("mask.sqrt", "f", `${X} ${X} ${X} kept M round`),
      one("mask.scalef", "f", `${X} ${X} ${X} kept M round`),
      one("mask.getexp", "f", `${X} ${X} ${X} kept M sae`),
      one("mask.getmant", "f", `${X} ${X} ${X} imm kept M sae`),
      one("mask.rndscale", "f", `${X} ${X} ${X} kept M imm sae`),
      one("mask.reduce", "dq", `${X} ${X} ${X} kept M imm sae`),
      one("mask.range", "dq", `${X} ${X} ${X} kept M imm sae`),
      one("mask.fixupimm", "f", `${X} +${X} ${X} ${lanes}${integer} imm M sae`),
      one("maskz.fixupimm", "f", `${X} +${X} ${X} ${lanes}${integer} imm Z sae`),
      one("mask.cmp", "f", `M ${X} ${X} i32=0..31 M sae`),
      one("mask.fpclass", "dq", `M ${X} imm M`),
      single(`vcomi.s${letter}`, "f", `vcmps${letter}`, `M32 ${X} ${X} i32=0..31 sae`),
      single(`vfmadd.${element}`, "f", `vfmadd213s${letter}`, `${element} +${element} ${element} ${element} round`),
    ];
  });
}

function toIntegers(): IntrinsicRow[] {
  const kinds = [
    ["ps2", "dq", "f", "Vi32 Vf32"],
    ["pd2", "dq", "f", "Hi32 Vf64"],
    ["ps2", "qq", "dq", "Vi64 Hf32"],
    ["pd2", "qq", "dq", "Vi64 Vf64"],
  ];
  return kinds.flatMap(([from, to, part, types]) =>
    [["cvt", "round"], ["cvtt", "sae"]].flatMap(([stem, last]) =>
      [stem + from + to, `${stem}${from}u${to}`].flatMap((name) => {
        // Those that fill a short vector and that AVX has are written with its intrinsics and a `select`.
        const lengths = name === "cvttps2dq" ? FULL : name.endsWith("pd2dq") ? [128, 512] : EVERY;
        return packed(lengths, `mask.${name}`, part, `v${name}`, `${types} kept M ${last}`);
      })
    )
  );
}

function toFloats(): IntrinsicRow[] {
  return [
    ...[["s", ""], ["u", "u"]].flatMap(([sign, u]) => [
      single(`${sign}itofp.round`, "f", `vcvt${u}dq2ps`, "v16f32 v16i32 round"),
      single(`${sign}itofp.round`, "dq", `vcvt${u}qq2ps`, "v8f32 v8i64 round"),
      single(`${sign}itofp.round`, "dq", `vcvt${u}qq2pd`, "v8f64 v8i64 round"),
      ...packed([128], `mask.cvt${u}qq2ps`, "dq", `vcvt${u}qq2ps`, "Hf32 Vi64 kept M"),
    ]),
    single("mask.cvtpd2ps", "f", "vcvtpd2ps", "Hf32 Vf64 kept M", 128),
    ...packed(FULL, "mask.cvtpd2ps", "f", "vcvtpd2ps", "Hf32 Vf64 kept M round"),
    ...packed(FULL, "mask.cvtps2pd", "f", "vcvtps2pd", "Vf64 Hf32 kept M sae"),
    ...packed(FULL, "mask.vcvtph2ps", "f", "vcvtph2ps", "Vf32 Hi16 kept M sae"),
    ...packed(EVERY, "mask.vcvtps2ph", "f", "vcvtps2ph", "Hi16 Vf32 imm kept M"),
    single("mask.cvtsd2ss.round", "f", "vcvtsd2ss", "v4f32 v4f32 v2f64 kept M round"),
    single("mask.cvtss2sd.round", "f", "vcvtss2sd", "v2f64 v2f64 v4f32 kept M sae"),
  ];
}

function scalarConversions(): IntrinsicRow[] {
  const to = [["ss", "v4f32"], ["sd", "v2f64"]].flatMap(([from, X]) =>
    [`${from}2si`, `${from}2usi`].flatMap((name) =>
      [32, 64].flatMap((bits) => [
        single(`vcvt${name}${bits}`, "f", `vcvt${name}`, `i${bits} ${X} round`),
        single(`cvtt${name}${bits === 64 ? bits : ""}`, "f", `vcvtt${name}`, `i${bits} ${X} sae`),
      ])
    )
  );
  return [
    ...to,
    single("cvtsi2ss32", "f", "vcvtsi2ssl", "v4f32 v4f32 i32 round"),
    single("cvtsi2ss64", "f", "vcvtsi2ssq", "v4f32 v4f32 i64 round"),
    single("cvtsi2sd64", "f", "vcvtsi2sdq", "v2f64 v2f64 i64 round"),
    single("cvtusi2ss", "f", "vcvtusi2ssl", "v4f32 v4f32 i32 round"),
    single("cvtusi642ss", "f", "vcvtusi2ssq", "v4f32 v4f32 i64 round"),
    single("cvtusi642sd", "f", "vcvtusi2sdq", "v2f64 v2f64 i64 round"),
  ];
}

/** Before LLVM had the type, they took integers. */
function brainFloats(): IntrinsicRow[] {
  return [["bf16", "bf16"], ["i16", "i32"]].flatMap(([lane, pair]) => [
    ...packed(EVERY, "cvtne2ps2bf16", "bf16", "vcvtne2ps2bf16", `V${lane} Vf32 Vf32`),
    ...packed(LONG, "cvtneps2bf16", "bf16", "vcvtneps2bf16", `H${lane} Vf32`),
    ...packed([128], "mask.cvtneps2bf16", "bf16", "vcvtneps2bf16", `H${lane} Vf32 kept K`),
    ...packed(EVERY, "dpbf16ps", "bf16", "vdpbf16ps", `Vf32 +Vf32 V${pair} V${pair}`),
  ]).map((each) => ({ ...each, name: each.name.replace("avx512", "avx512bf16") }));
}

export function floatRows(): IntrinsicRow[] {
  return [vectors, scalars, toIntegers, toFloats, scalarConversions, brainFloats].flatMap((list) => list());
}
