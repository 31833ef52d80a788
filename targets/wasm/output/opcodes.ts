/**
 * Opcodes, from the WebAssembly specification's index of instructions.
 *
 * @module
 */

import { unsignedLeb } from "../../../core/support/leb128.ts";

const ORDERINGS = "lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u";
const FLOAT_TESTS = "eq ne lt gt le ge";
const INTEGER = "clz ctz popcnt add sub mul div_s div_u rem_s rem_u and or xor shl shr_s shr_u rotl rotr";
const FLOAT = "abs neg ceil floor trunc nearest sqrt add sub mul div min max copysign";
const TRUNCATIONS = "trunc_f32_s trunc_f32_u trunc_f64_s trunc_f64_u";
const SATURATIONS = TRUNCATIONS.replaceAll("c_", "c_sat_");
const CONVERSIONS = "convert_i32_s convert_i32_u convert_i64_s convert_i64_u";
const SUMS = "shl shr_s shr_u add add_sat_s add_sat_u sub sub_sat_s sub_sat_u";
const EXTREMES = "min_s min_u max_s max_u";
const FLOAT_LANES = "abs neg - sqrt add sub mul div min max pmin pmax";

/** Runs of consecutive opcodes: the first, and their mnemonics. A word that ends in a dot starts those after it. */
type Runs = readonly (readonly [number, string])[];

const PLAIN: Runs = [
  [0x00, "unreachable - block loop if else - - throw - throw_ref"],
  [0x0c, "br br_if br_table return call call_indirect return_call return_call_indirect"],
  [0x1a, "drop"],
  [0x1f, "try_table"],
  ...["end_block", "end_loop", "end_if", "end_try_table", "end_function"].map((name) => [0x0b, name] as const),
  ...["i32", "i64", "f32", "f64", "v128"].map((type) => [0x1b, `${type}.select`] as const),
  [0x20, "local. get set tee global. get set"],
  [0x28, "i32.load i64.load f32.load f64.load i32. load8_s load8_u load16_s load16_u"],
  [0x30, "i64. load8_s load8_u load16_s load16_u load32_s load32_u"],
  [0x36, "i32.store i64.store f32.store f64.store i32. store8 store16 i64. store8 store16 store32 memory. size grow"],
  [0x41, "i32.const i64.const f32.const f64.const"],
  [0x45, `i32. eqz eq ne ${ORDERINGS} i64. eqz eq ne ${ORDERINGS} f32. ${FLOAT_TESTS} f64. ${FLOAT_TESTS}`],
  [0x67, `i32. ${INTEGER} i64. ${INTEGER} f32. ${FLOAT} f64. ${FLOAT}`],
  [0xa7, `i32. wrap_i64 ${TRUNCATIONS} i64. extend_i32_s extend_i32_u ${TRUNCATIONS}`],
  [0xb2, `f32. ${CONVERSIONS} demote_f64 f64. ${CONVERSIONS} promote_f32`],
  [0xbc, "i32.reinterpret_f32 i64.reinterpret_f64 f32.reinterpret_i32 f64.reinterpret_i64"],
  [0xc0, "i32. extend8_s extend16_s i64. extend8_s extend16_s extend32_s"],
];

const MISCELLANEOUS: Runs = [[0, `i32. ${SATURATIONS} i64. ${SATURATIONS}`], [
  8,
  "memory.init data.drop memory. copy fill",
]];

/** Each access of the threads proposal comes in these seven sizes. `name` is given its bits, unless it is a whole one. */
function inAllSizes(name: (bits: string) => string): string {
  const sizes = [["i32", ""], ["i64", ""], ["i32", "8"], ["i32", "16"], ["i64", "8"], ["i64", "16"], ["i64", "32"]];
  return sizes.map(([type, bits]) => `${type}.atomic.${name(bits)}`).join(" ");
}

const UPDATES = ["add", "sub", "and", "or", "xor", "xchg", "cmpxchg"];

const ATOMIC: Runs = [
  [0x00, "memory.atomic. notify wait32 wait64 atomic.fence"],
  [0x10, inAllSizes((bits) => `load${bits && `${bits}_u`}`)],
  [0x17, inAllSizes((bits) => `store${bits}`)],
  [0x1e, UPDATES.map((update) => inAllSizes((bits) => `rmw${bits}.${update}${bits && "_u"}`)).join(" ")],
];

/** An instruction's four ways to double the width of half of the lanes. */
function widening(stem: string, from: string): string {
  return ["s", "u"].map((sign) => `${stem}_low_${from}_${sign} ${stem}_high_${from}_${sign}`).join(" ");
}

const wideLanes = (from: string): string =>
  `abs neg - all_true bitmask - - ${widening("extend", from)} shl shr_s shr_u add - - sub - - - mul`;
const inLaneSizes = (name: string): string => [8, 16, 32, 64].map((bits) => name.replace("*", `${bits}`)).join(" ");

const VECTOR: Runs = [
  [0, "v128.load i16x8. load8x8_s load8x8_u i32x4. load16x4_s load16x4_u i64x2. load32x2_s load32x2_u"],
  [7, `v128. ${inLaneSizes("load*_splat")}`],
  [11, "v128. store const i8x16. shuffle swizzle splat i16x8.splat i32x4.splat i64x2.splat f32x4.splat f64x2.splat"],
  [22, "i8x16. extract_lane_u replace_lane i16x8. - extract_lane_u replace_lane"],
  [27, ["i32x4.", "i64x2.", "f32x4.", "f64x2."].map((shape) => `${shape} extract_lane replace_lane`).join(" ")],
  [35, `i8x16. eq ne ${ORDERINGS} i16x8. eq ne ${ORDERINGS} i32x4. eq ne ${ORDERINGS}`],
  [65, `f32x4. ${FLOAT_TESTS} f64x2. ${FLOAT_TESTS} v128. not and andnot or xor bitselect any_true`],
  [84, `v128. ${inLaneSizes("load*_lane")} ${inLaneSizes("store*_lane")} load32_zero load64_zero`],
  [94, "f32x4.demote_f64x2_zero f64x2.promote_low_f32x4"],
  [96, "i8x16. abs neg popcnt all_true bitmask narrow_i16x8_s narrow_i16x8_u f32x4. ceil floor trunc nearest"],
  [107, `i8x16. ${SUMS} f64x2. ceil floor i8x16. ${EXTREMES} f64x2.trunc i8x16.avgr_u`],
  [
    124,
    "i16x8. extadd_pairwise_i8x16_s extadd_pairwise_i8x16_u i32x4. extadd_pairwise_i16x8_s extadd_pairwise_i16x8_u",
  ],
  [128, "i16x8. abs neg q15mulr_sat_s all_true bitmask narrow_i32x4_s narrow_i32x4_u"],
  [135, `i16x8. ${widening("extend", "i8x16")}`],
  [139, `i16x8. ${SUMS} f64x2.nearest i16x8. mul ${EXTREMES} - avgr_u ${widening("extmul", "i8x16")}`],
  [160, `i32x4. ${wideLanes("i16x8")} ${EXTREMES} dot_i16x8_s - ${widening("extmul", "i16x8")}`],
  [192, `i64x2. ${wideLanes("i32x4")} eq ne lt_s gt_s le_s ge_s ${widening("extmul", "i32x4")}`],
  [224, `f32x4. ${FLOAT_LANES} f64x2. ${FLOAT_LANES}`],
  [248, "i32x4. trunc_sat_f32x4_s trunc_sat_f32x4_u f32x4. convert_i32x4_s convert_i32x4_u"],
  [252, "i32x4. trunc_sat_f64x2_s_zero trunc_sat_f64x2_u_zero f64x2. convert_low_i32x4_s convert_low_i32x4_u"],
  [256, "i8x16.relaxed_swizzle i32x4. relaxed_trunc_f32x4_s relaxed_trunc_f32x4_u"],
  [259, "i32x4. relaxed_trunc_f64x2_s_zero relaxed_trunc_f64x2_u_zero"],
  [261, "f32x4. relaxed_madd relaxed_nmadd f64x2. relaxed_madd relaxed_nmadd"],
  [265, ["i8x16", "i16x8", "i32x4", "i64x2"].map((shape) => `${shape}.relaxed_laneselect`).join(" ")],
  [269, "f32x4. relaxed_min relaxed_max f64x2. relaxed_min relaxed_max"],
  [273, "i16x8. relaxed_q15mulr_s relaxed_dot_i8x16_i7x16_s i32x4.relaxed_dot_i8x16_i7x16_add_s"],
];

function listed(runs: Runs, bytesOf: (opcode: number) => number[]): [string, number[]][] {
  return runs.flatMap(([opcode, words]) => {
    let start = "";
    return words.split(" ").flatMap((word): [string, number[]][] => {
      if (word.endsWith(".")) {
        start = word;
        return [];
      }
      const bytes = bytesOf(opcode++);
      return word === "-" ? [] : [[word.includes(".") ? word : start + word, bytes]];
    });
  });
}

let known: ReadonlyMap<string, readonly number[]> | undefined;

export function opcodes(): ReadonlyMap<string, readonly number[]> {
  return known ??= new Map([
    ...listed(PLAIN, (opcode) => [opcode]),
    ...listed(MISCELLANEOUS, (opcode) => [0xfc, opcode]),
    ...listed(VECTOR, (opcode) => [0xfd, ...unsignedLeb(opcode)]),
    ...listed(ATOMIC, (opcode) => [0xfe, opcode]),
  ]);
}
