/**
 * The intrinsics of SIMD128 and of relaxed SIMD. Each is one instruction.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { i32, type ValueType } from "../../../core/dag/value_type.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { lazily, numberOf, row } from "../../kit/intrinsic_rows.ts";
import { picking } from "../../kit/pieces.ts";
import { FLOAT_VECTORS, INTEGER_VECTORS, prefixOf } from "../types.ts";
import { signBitsOf } from "./conversions.ts";
import { applied } from "./ops.ts";

const [BYTES, SHORTS, WORDS] = INTEGER_VECTORS;
const [SINGLES, DOUBLES] = FLOAT_VECTORS;
const SIGNS = [["signed", "s"], ["unsigned", "u"]] as const;

/** A mnemonic without a dot starts with the result's shape. */
function instruction(name: string, mnemonic: string, ...types: ValueType[]): IntrinsicRow {
  const whole = mnemonic.includes(".") ? mnemonic : `${prefixOf(types[0])}.${mnemonic}`;
  const needs = name.startsWith("relaxed") ? "relaxed-simd" : "simd128";
  const signature = types.map(({ name }) => name).join(" ");
  return row(`wasm.${name}`, needs, signature, (b, operands, type) => applied(b, whole, type, ...operands));
}

function tests(type: ValueType): IntrinsicRow[] {
  const truth = (name: string, mnemonic: string): IntrinsicRow =>
    row(
      `wasm.${name}`,
      "simd128",
      `i32 ${type.name}`,
      (b, [value]) => b.node(Op.assertZext, i32, [applied(b, mnemonic, i32, value)], 1),
    );
  return [
    truth("anytrue", "v128.any_true"),
    truth("alltrue", `${prefixOf(type)}.all_true`),
    row("wasm.bitmask", "simd128", `i32 ${type.name}`, (b, [value]) => signBitsOf(b, value)),
  ];
}

/** Front ends before LLVM 20 used intrinsics of their own for these. */
function saturatingDifferences(type: ValueType): IntrinsicRow[] {
  return SIGNS.map(([sign, letter]) => instruction(`sub.sat.${sign}`, `sub_sat_${letter}`, type, type, type));
}

function exact(): IntrinsicRow[] {
  return [
    ...[[BYTES, SHORTS], [SHORTS, WORDS]].flatMap(([narrow, wide]) => [
      ...SIGNS.flatMap(([sign, letter]) => [
        instruction(`narrow.${sign}`, `narrow_${prefixOf(wide)}_${letter}`, narrow, wide, wide),
        instruction(`extadd.pairwise.${sign}`, `extadd_pairwise_${prefixOf(narrow)}_${letter}`, wide, narrow),
      ]),
      instruction("avgr.unsigned", "avgr_u", narrow, narrow, narrow),
      ...saturatingDifferences(narrow),
    ]),
    ...INTEGER_VECTORS.flatMap(tests),
    ...[...INTEGER_VECTORS, ...FLOAT_VECTORS].map((type) =>
      instruction("bitselect", "v128.bitselect", type, type, type, type)
    ),
    ...FLOAT_VECTORS.flatMap((type) => ["pmin", "pmax"].map((name) => instruction(name, name, type, type, type))),
    instruction("swizzle", "swizzle", BYTES, BYTES, BYTES),
    instruction("dot", "dot_i16x8_s", WORDS, SHORTS, SHORTS),
    instruction("q15mulr.sat.signed", "q15mulr_sat_s", SHORTS, SHORTS, SHORTS),
    row(
      "wasm.shuffle",
      "simd128",
      `v16i8 v16i8 v16i8${" i32=0..31".repeat(16)}`,
      (b, [first, second, ...lanes]) => picking(b, first, second, lanes.map(numberOf)),
    ),
  ];
}

function relaxed(): IntrinsicRow[] {
  const one = (name: string, mnemonic: string, ...types: ValueType[]): IntrinsicRow =>
    instruction(`relaxed.${name}`, `relaxed_${mnemonic}`, ...types);
  return [
    ...FLOAT_VECTORS.flatMap((type) => [
      ...["madd", "nmadd"].map((name) => one(name, name, type, type, type, type)),
      ...["min", "max"].map((name) => one(name, name, type, type, type)),
    ]),
    ...INTEGER_VECTORS.map((type) => one("laneselect", "laneselect", type, type, type, type)),
    ...SIGNS.flatMap(([sign, letter]) => [
      one(`trunc.${sign}`, `trunc_f32x4_${letter}`, WORDS, SINGLES),
      one(`trunc.${sign}.zero`, `trunc_f64x2_${letter}_zero`, WORDS, DOUBLES),
    ]),
    one("swizzle", "swizzle", BYTES, BYTES, BYTES),
    one("q15mulr.signed", "q15mulr_s", SHORTS, SHORTS, SHORTS),
    one("dot.i8x16.i7x16.signed", "dot_i8x16_i7x16_s", SHORTS, BYTES, BYTES),
    one("dot.i8x16.i7x16.add.signed", "dot_i8x16_i7x16_add_s", WORDS, BYTES, BYTES, WORDS),
  ];
}

export const rows: () => readonly IntrinsicRow[] = lazily(() => [...exact(), ...relaxed()]);
