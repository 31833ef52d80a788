/**
 * AVX-512's instructions on floats, and its conversions.
 *
 * @module
 */

import { all, IN_0F, IN_38, IN_3A, suffixed } from "../float.ts";
import { MAP_0F, MAP_38, MAP_3A, PREFIX_66, PREFIX_F2, PREFIX_F3, QUAD } from "../formats.ts";
import { LATER_MAP, type Traits, type Variant, variants } from "./variant.ts";

export const IN_F3 = PREFIX_F3 | MAP_0F;
export const IN_F2 = PREFIX_F2 | MAP_0F;

/** The instructions that came from SSE are told apart by their prefixes too. The later ones only have W. */
export const PACKED = { ps: MAP_0F, pd: QUAD | IN_0F };
export const SCALAR = { ss: IN_F3, sd: QUAD | IN_F2 };
export const LATER_PACKED = { ps: 0, pd: QUAD };
const LATER_SCALAR = { ss: 1, sd: QUAD | 1 };

export const BROADCASTS: Traits = { broadcasts: true };
const ROUNDS: Traits = { broadcasts: true, rounding: "mode" };
const SILENCES: Traits = { broadcasts: true, rounding: "sae" };

const FUSED_ORDERS = { 132: IN_38 | 0x90, 213: IN_38 | 0xa0, 231: IN_38 | 0xb0 };

/** Those that have variants for vectors and for scalars. Of a vector's sources, `packed` says how many there are. */
function packedAndScalar(packed: 1 | 2, rest: string, traits: Traits, stems: Record<string, number>): Variant[] {
  const named = (early: Record<string, number>, later: Record<string, number>): Record<string, number> =>
    Object.assign(
      {},
      ...Object.entries(stems).map(([stem, code]) => suffixed({ [stem]: code }, code < MAP_0F ? early : later)),
    );
  return [
    ...variants(`V ${packed === 2 ? "V " : ""}[V]${rest}`, traits, named(PACKED, LATER_PACKED)),
    ...variants(`16 16 [E]${rest}`, { rounding: traits.rounding }, named(SCALAR, LATER_SCALAR)),
  ];
}

// deno-fmt-ignore
function arithmetic(): Variant[] {
  const fused = suffixed({ fmadd: 8, fmsub: 10, fnmadd: 12, fnmsub: 14 }, FUSED_ORDERS);
  return [
    ...packedAndScalar(2, "", ROUNDS, { add: 0x58, mul: 0x59, sub: 0x5c, div: 0x5e, scalef: IN_38 | 0x2c, ...fused }),
    ...packedAndScalar(2, "", SILENCES, { min: 0x5d, max: 0x5f }),
    ...packedAndScalar(1, "", ROUNDS, { sqrt: 0x51 }),
    ...packedAndScalar(1, "", SILENCES, { getexp: IN_38 | 0x42 }),
    ...packedAndScalar(1, "", BROADCASTS, all(IN_38, { rcp14: 0x4c, rsqrt14: 0x4e })),
    ...packedAndScalar(1, " i", SILENCES, all(IN_3A, { getmant: 0x26, reduce: 0x56 })),
    ...packedAndScalar(2, " i", SILENCES, all(IN_3A, { range: 0x50, fixupimm: 0x54 })),
    ...variants("V V [V]", ROUNDS, suffixed(suffixed({ fmaddsub: 6, fmsubadd: 7 }, FUSED_ORDERS), LATER_PACKED)),
    ...variants("V V [V]", BROADCASTS, suffixed({ and: 0x54, andn: 0x55, or: 0x56, xor: 0x57 }, PACKED)),
    ...variants("V [V] i", SILENCES, all(IN_3A, { rndscaleps: 0x08, rndscalepd: QUAD | 0x09 })),
    ...variants("16 16 [E] i", { rounding: "sae" }, all(IN_3A, { rndscaless: 0x0a, rndscalesd: QUAD | 0x0b })),
  ];
}

function comparisons(): Variant[] {
  const ordered = suffixed({ ucomi: 0x2e, comi: 0x2f }, { ss: PACKED.ps, sd: PACKED.pd });
  return [
    ...variants("k V [V] i", SILENCES, suffixed({ cmp: 0xc2 }, PACKED)),
    ...variants("k 16 [E] i", { rounding: "sae" }, suffixed({ cmp: 0xc2 }, SCALAR)),
    ...variants("k [V] i", BROADCASTS, suffixed({ fpclass: IN_3A | 0x66 }, LATER_PACKED)),
    ...variants("k [E] i", {}, suffixed({ fpclass: IN_3A | 0x66 }, LATER_SCALAR)),
    ...variants("16 [E]", { rounding: "sae", masking: "never" }, ordered),
  ];
}

// deno-fmt-ignore
function conversions(): Variant[] {
  return [
    ...variants("V [V]", ROUNDS, {
      dq2ps: MAP_0F | 0x5b, ps2dq: IN_0F | 0x5b, udq2ps: IN_F2 | 0x7a, ps2udq: MAP_0F | 0x79,
      ...all(QUAD, { qq2pd: IN_F3 | 0xe6, uqq2pd: IN_F3 | 0x7a, pd2qq: IN_0F | 0x7b, pd2uqq: IN_0F | 0x79 }),
    }, "vcvt"),
    ...variants("V [V]", SILENCES, {
      tps2dq: IN_F3 | 0x5b, tps2udq: MAP_0F | 0x78, ...all(QUAD | IN_0F, { tpd2qq: 0x7a, tpd2uqq: 0x78 }),
    }, "vcvt"),
    ...variants("V [H]", BROADCASTS, all(IN_F3, { dq2pd: 0xe6, udq2pd: 0x7a }), "vcvt"),
    ...variants("V [H]", ROUNDS, all(IN_0F, { ps2qq: 0x7b, ps2uqq: 0x79 }), "vcvt"),
    ...variants("V [H]", SILENCES, { ps2pd: MAP_0F | 0x5a, tps2qq: IN_0F | 0x7a, tps2uqq: IN_0F | 0x78 }, "vcvt"),
    ...variants("H [V]", ROUNDS, all(QUAD, {
      pd2ps: IN_0F | 0x5a, pd2dq: IN_F2 | 0xe6, pd2udq: MAP_0F | 0x79, qq2ps: MAP_0F | 0x5b, uqq2ps: IN_F2 | 0x7a,
    }), "vcvt"),
    ...variants("H [V]", SILENCES, all(QUAD, { tpd2dq: IN_0F | 0xe6, tpd2udq: MAP_0F | 0x78 }), "vcvt"),
    ...variants("V [H]", { rounding: "sae" }, { cvtph2ps: IN_38 | 0x13 }),
    ...variants("[H] V i", { rounding: "sae" }, { cvtps2ph: IN_3A | 0x1d }),
    ...variants("16 16 [E]", { rounding: "sae" }, { cvtss2sd: SCALAR.ss | 0x5a }),
    ...variants("16 16 [E]", { rounding: "mode" }, { cvtsd2ss: SCALAR.sd | 0x5a }),
  ];
}

/** Here W is the size of the integer. */
function scalarConversions(): Variant[] {
  const rounds: Traits = { rounding: "mode", masking: "never" };
  return [0, QUAD].flatMap((wide) =>
    ([["ss", IN_F3, 4], ["sd", IN_F2, 8]] as const).flatMap(([name, prefix, bytes]) => {
      const [code, suffix] = [wide | prefix, wide ? "q" : "l"];
      const to = (signed: number, unsigned: number): Record<string, number> =>
        all(code, { [`${name}2si`]: signed, [`${name}2usi`]: unsigned });
      const from = all(code, { [`si2${name}${suffix}`]: 0x2a, [`usi2${name}${suffix}`]: 0x7b });
      const isExact = !wide && bytes === 8;
      return [
        ...variants(`r [${bytes}]`, rounds, to(0x2d, 0x79), "vcvt"),
        ...variants(`r [${bytes}]`, { ...rounds, rounding: "sae" }, to(0x2c, 0x78), "vcvtt"),
        ...variants("16 16 [r]", isExact ? { masking: "never" } : rounds, from, "vcvt"),
      ];
    })
  );
}

function brainFloats(): Variant[] {
  return [
    ...variants("V V [V]", BROADCASTS, all(MAP_38, { cvtne2ps2bf16: PREFIX_F2 | 0x72, dpbf16ps: PREFIX_F3 | 0x52 })),
    ...variants("H [V]", BROADCASTS, { cvtneps2bf16: PREFIX_F3 | MAP_38 | 0x72 }),
  ];
}

/** Of AVX512-FP16, the arithmetic and the conversions that keep the width or take a scalar. */
// deno-fmt-ignore
function halfFloats(): Variant[] {
  const [early, fused] = [LATER_MAP | MAP_0F, LATER_MAP | IN_38];
  const [rounds, silences] = [{ ...ROUNDS, hasHalves: true }, { ...SILENCES, hasHalves: true }];
  const both = (packed: string, scalar: string, traits: Traits, stems: Record<string, number>, step: number): Variant[] => [
    ...variants(packed, traits, suffixed(stems, { ph: 0 })),
    ...variants(scalar, { ...traits, broadcasts: false }, suffixed(stems, { sh: step })),
  ];
  const products = suffixed({ fmadd: 8, fmsub: 10, fnmadd: 12, fnmsub: 14 }, all(fused, { 132: 0x90, 213: 0xa0, 231: 0xb0 }));
  return [
    ...both("V V [V]", "16 16 [E]", rounds, all(early, { add: 0x58, mul: 0x59, sub: 0x5c, div: 0x5e }), PREFIX_F3),
    ...both("V V [V]", "16 16 [E]", silences, all(early, { min: 0x5d, max: 0x5f }), PREFIX_F3),
    ...both("V [V]", "16 16 [E]", rounds, { sqrt: early | 0x51 }, PREFIX_F3),
    ...both("V V [V]", "16 16 [E]", rounds, products, 1),
    ...both("V [V] i", "16 16 [E] i", silences, { rndscale: MAP_3A | 0x08 }, 2),
    ...both("k V [V] i", "k 16 [E] i", silences, { cmp: MAP_3A | 0xc2 }, PREFIX_F3),
    ...variants("V [V]", rounds, all(early | 0x7d, { w2ph: PREFIX_F3, uw2ph: PREFIX_F2 }), "vcvt"),
    ...variants("V [V]", silences, all(early | 0x7c, { ph2w: PREFIX_66, ph2uw: 0 }), "vcvtt"),
    ...variants("16 16 [2]", { rounding: "sae" }, { sh2ss: LATER_MAP | MAP_38 | 0x13, sh2sd: early | PREFIX_F3 | 0x5a }, "vcvt"),
    ...variants("16 16 [E]", { rounding: "mode" }, all(early, { ss2sh: 0x1d, sd2sh: QUAD | PREFIX_F2 | 0x5a }), "vcvt"),
  ];
}

export function floatVariants(): Variant[] {
  return [
    ...arithmetic(),
    ...comparisons(),
    ...conversions(),
    ...scalarConversions(),
    ...brainFloats(),
    ...halfFloats(),
  ];
}
