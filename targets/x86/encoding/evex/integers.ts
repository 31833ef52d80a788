/**
 * AVX-512's instructions on integers and on masks.
 *
 * @module
 */

import { all, binary, IN_0F, IN_38, IN_3A, type Opcodes, suffixed } from "../float.ts";
import { MAP_0F, MAP_38, PREFIX_F2, PREFIX_F3, QUAD } from "../formats.ts";
import { BROADCASTS, IN_F2 } from "./floats.ts";
import { type Traits, type Variant, variants } from "./variant.ts";

export const F3_38 = PREFIX_F3 | MAP_38;
export const NARROW = { b: 0, w: QUAD };
export const WIDE = { d: 0, q: QUAD };
export const UNMASKED: Traits = { masking: "never" };

/** These have the opcodes that SSE gave them. */
export function fromSse(names: string, more = 0): Opcodes {
  const known = binary();
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, known[name] | more]));
}

// deno-fmt-ignore
function arithmetic(): Variant[] {
  return [
    ...variants("V V [V]", {}, {
      ...fromSse(`paddb paddw paddsb paddsw paddusb paddusw psubb psubw psubsb psubsw psubusb psubusw pavgb pavgw pmullw
        pmulhw pmulhuw pmulhrsw pmaddwd pmaddubsw pminsb pminsw pminub pminuw pmaxsb pmaxsw pmaxub pmaxuw`),
      gf2p8mulb: IN_38 | 0xcf,
    }),
    ...variants("V V [V]", BROADCASTS, {
      ...fromSse("paddd psubd"), ...fromSse("paddq psubq pmuludq pmuldq", QUAD),
      ...suffixed(fromSse("pand pandn por pxor"), WIDE),
      ...suffixed(all(IN_38, { pmins: 0x39, pminu: 0x3b, pmaxs: 0x3d, pmaxu: 0x3f, pmull: 0x40 }), WIDE),
      ...all(IN_38, { pdpbusd: 0x50, pdpbusds: 0x51, pdpwssd: 0x52, pdpwssds: 0x53 }),
      ...all(QUAD | IN_38, { pmultishiftqb: 0x83, pmadd52luq: 0xb4, pmadd52huq: 0xb5 }),
    }),
    ...variants("V V [V]", UNMASKED, {
      ...fromSse("psadbw"), ...all(IN_38, { aesenc: 0xdc, aesenclast: 0xdd, aesdec: 0xde, aesdeclast: 0xdf }),
    }),
    ...variants("V [V]", {}, { pabsb: IN_38 | 0x1c, pabsw: IN_38 | 0x1d, ...suffixed({ popcnt: IN_38 | 0x54 }, NARROW) }),
    ...variants("V [V]", BROADCASTS, {
      pabsd: IN_38 | 0x1e, pabsq: QUAD | IN_38 | 0x1f,
      ...suffixed(all(IN_38, { plzcnt: 0x44, popcnt: 0x55, pconflict: 0xc4 }), WIDE),
    }),
    ...variants("V V [V] i", {}, { dbpsadbw: IN_3A | 0x42 }),
    ...variants("V V [V] i", UNMASKED, { pclmulqdq: IN_3A | 0x44 }),
    ...variants("V V [V] i", BROADCASTS, {
      ...suffixed({ pternlog: IN_3A | 0x25 }, WIDE), ...all(QUAD | IN_3A, { gf2p8affineqb: 0xce, gf2p8affineinvqb: 0xcf }),
    }),
  ];
}

// deno-fmt-ignore
function shifts(): Variant[] {
  const byImmediate = (stem: string, digit: number, quadCode: number): Variant[] =>
    variants("V [V] i", { ...BROADCASTS, digit }, all(IN_0F, { d: 0x72, q: QUAD | quadCode }), `v${stem}`);
  return [
    ...variants("V V [16]", {}, {
      ...fromSse("psrlw psraw psllw psrld psrad pslld"), ...fromSse("psrlq psllq", QUAD), psraq: QUAD | IN_0F | 0xe2,
    }),
    ...Object.entries({ psrlw: 2, psraw: 4, psllw: 6 })
      .flatMap(([name, digit]) => variants("V [V] i", { digit }, { [name]: IN_0F | 0x71 })),
    ...Object.entries({ psrldq: 3, pslldq: 7 })
      .flatMap(([name, digit]) => variants("V [V] i", { ...UNMASKED, digit }, { [name]: IN_0F | 0x73 })),
    ...byImmediate("pror", 0, 0x72), ...byImmediate("prol", 1, 0x72), ...byImmediate("psra", 4, 0x72),
    ...byImmediate("psrl", 2, 0x73), ...byImmediate("psll", 6, 0x73),
    ...variants("V V [V]", {}, all(QUAD | IN_38, { psrlvw: 0x10, psravw: 0x11, psllvw: 0x12, pshldvw: 0x70, pshrdvw: 0x72 })),
    ...variants("V V [V]", BROADCASTS, suffixed(all(IN_38, {
      prorv: 0x14, prolv: 0x15, psrlv: 0x45, psrav: 0x46, psllv: 0x47, pshldv: 0x71, pshrdv: 0x73,
    }), WIDE)),
    ...variants("V V [V] i", {}, all(QUAD | IN_3A, { pshldw: 0x70, pshrdw: 0x72 })),
    ...variants("V V [V] i", BROADCASTS, suffixed(all(IN_3A, { pshld: 0x71, pshrd: 0x73 }), WIDE)),
  ];
}

// deno-fmt-ignore
function comparisons(): Variant[] {
  const tests = { ptestm: IN_38 | 0x26, ptestnm: F3_38 | 0x26 };
  return [
    ...variants("k V [V]", {}, {
      ...fromSse("pcmpeqb pcmpeqw pcmpgtb pcmpgtw"), ...suffixed(tests, NARROW), pshufbitqmb: IN_38 | 0x8f,
    }),
    ...variants("k V [V]", BROADCASTS, {
      ...fromSse("pcmpeqd pcmpgtd"), ...fromSse("pcmpeqq pcmpgtq", QUAD), ...suffixed(all(1, tests), WIDE),
    }),
    ...variants("k V [V]", { ...BROADCASTS, ...UNMASKED }, suffixed({ p2intersect: PREFIX_F2 | MAP_38 | 0x68 }, WIDE)),
    ...variants("k V [V] i", {}, suffixed(all(IN_3A, { pcmpu: 0x3e, pcmp: 0x3f }), NARROW)),
    ...variants("k V [V] i", BROADCASTS, suffixed(all(IN_3A, { pcmpu: 0x1e, pcmp: 0x1f }), WIDE)),
    ...variants("V <k>", UNMASKED, { ...suffixed({ pmovm2: F3_38 | 0x28 }, NARROW), ...suffixed({ pmovm2: F3_38 | 0x38 }, WIDE) }),
    ...variants("k <V>", UNMASKED, all(F3_38, { b2m: 0x29, w2m: QUAD | 0x29, d2m: 0x39, q2m: QUAD | 0x39 }), "vpmov"),
    ...variants("V <k>", UNMASKED, all(F3_38, { pbroadcastmb2q: QUAD | 0x2a, pbroadcastmw2d: 0x3a })),
  ];
}

// deno-fmt-ignore
function masks(): Variant[] {
  const traits: Traits = { masking: "never", isVex: true };
  const long: Traits = { ...traits, least: 32, most: 32 };
  const sizes = { b: IN_0F, w: MAP_0F, d: QUAD | IN_0F, q: QUAD | MAP_0F };
  const general = { movb: IN_0F, movw: MAP_0F, movd: IN_F2, movq: QUAD | IN_F2 };
  return [
    ...variants("k k <k>", long, {
      ...suffixed({ and: 0x41, andn: 0x42, or: 0x45, xnor: 0x46, xor: 0x47, add: 0x4a }, sizes),
      ...suffixed({ unpck: 0x4b }, { bw: sizes.b, wd: sizes.w, dq: sizes.q }),
    }, "k"),
    ...variants("k <k>", traits, suffixed({ not: 0x44, ortest: 0x98, test: 0x99 }, sizes), "k"),
    ...variants("k <k> i", traits, suffixed(all(IN_3A, { shiftr: 0x30, shiftl: 0x32 }), { ...NARROW, ...all(1, WIDE) }), "k"),
    ...Object.entries(sizes).flatMap(([suffix, code], i) => [
      ...variants(`k [k${1 << i}]`, traits, { [suffix]: code | 0x90 }, "kmov"),
      ...variants(`(k${1 << i}) k`, traits, { [suffix]: code | 0x91 }, "kmov"),
    ]),
    ...variants("k <r>", traits, all(0x92, general), "k"),
    ...variants("r <k>", traits, all(0x93, general), "k"),
  ];
}

export function integerVariants(): Variant[] {
  return [...arithmetic(), ...shifts(), ...comparisons(), ...masks()];
}
