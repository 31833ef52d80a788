/**
 * AVX-512's instructions that move lanes: loads and stores, shuffles, extensions and truncations.
 *
 * @module
 */

import { all, IN_0F, IN_38, IN_3A, type Opcodes, suffixed } from "../float.ts";
import { MAP_0F, QUAD } from "../formats.ts";
import { BROADCASTS, IN_F2, IN_F3, LATER_PACKED, PACKED, SCALAR } from "./floats.ts";
import { F3_38, fromSse, NARROW, UNMASKED, WIDE } from "./integers.ts";
import { type Variant, variants } from "./variant.ts";

// deno-fmt-ignore
function whole(): Variant[] {
  const floats = suffixed({ movu: 0x10, mova: 0x28 }, PACKED);
  const integers = {
    ...suffixed({ movdqa: IN_0F | 0x6f, movdqu: IN_F3 | 0x6f }, { 32: 0, 64: QUAD }),
    ...suffixed({ movdqu: IN_F2 | 0x6f }, { 8: 0, 16: QUAD }),
  };
  return [
    ...variants("V [V]", {}, { ...floats, ...integers }),
    ...variants("(V) V", {}, { ...all(1, floats), ...all(0x10, integers) }),
    ...variants("(V) V", UNMASKED, { ...suffixed({ movnt: 0x2b }, PACKED), movntdq: IN_0F | 0xe7 }),
    ...variants("V (V)", UNMASKED, { movntdqa: IN_38 | 0x2a }),
  ];
}

function elements(): Variant[] {
  const scalars = suffixed({ mov: 0x10 }, SCALAR);
  const general = suffixed({ mov: IN_0F | 0x6e }, WIDE);
  const halves = suffixed({ movl: 0x12, movh: 0x16 }, PACKED);
  return [
    ...variants("16 (E)", {}, scalars),
    ...variants("(E) 16", {}, all(1, scalars)),
    ...variants("16 16 <16>", {}, scalars),
    ...variants("16 <r>", UNMASKED, general),
    ...variants("<r> 16", UNMASKED, all(0x10, general)),
    ...variants("16 (E)", UNMASKED, { movd: general.movd }),
    ...variants("16 [E]", UNMASKED, { movq: QUAD | IN_F3 | 0x7e }),
    ...variants("(E) 16", UNMASKED, { movd: IN_0F | 0x7e, movq: QUAD | IN_0F | 0xd6 }),
    ...variants("16 16 (8)", UNMASKED, halves),
    ...variants("(8) 16", UNMASKED, all(1, halves)),
    ...variants("16 16 <16>", UNMASKED, all(MAP_0F, { movhlps: 0x12, movlhps: 0x16 })),
    ...variants("16 16 [r1] i", UNMASKED, { pinsrb: IN_3A | 0x20 }),
    ...variants("16 16 [r2] i", UNMASKED, { pinsrw: IN_0F | 0xc4 }),
    ...variants("16 16 [r] i", UNMASKED, suffixed({ pinsr: IN_3A | 0x22 }, WIDE)),
    ...variants("16 16 [4] i", UNMASKED, { insertps: IN_3A | 0x21 }),
    ...variants("[r1] 16 i", UNMASKED, { pextrb: IN_3A | 0x14 }),
    ...variants("r <16> i", UNMASKED, { pextrw: IN_0F | 0xc5 }),
    ...variants("(2) 16 i", UNMASKED, { pextrw: IN_3A | 0x15 }),
    ...variants("[r] 16 i", UNMASKED, { ...suffixed({ pextr: IN_3A | 0x16 }, WIDE), extractps: IN_3A | 0x17 }),
  ];
}

/** By their size, the names of the pieces of a vector. */
const PIECES = [[16, { "32x4": 0, "64x2": QUAD }], [32, { "32x8": 2, "64x4": QUAD | 2 }]] as const;

function pieces(): Variant[] {
  return PIECES.flatMap(([bytes, names], i) => {
    const named = (stem: string, float: number, integer: number): Opcodes =>
      suffixed({ [`${stem}f`]: float, [`${stem}i`]: integer }, names);
    const traits = { least: 2 * bytes };
    return [
      ...variants(`V V [${bytes}] i`, traits, named("insert", IN_3A | 0x18, IN_3A | 0x38)),
      ...variants(`[${bytes}] V i`, traits, named("extract", IN_3A | 0x19, IN_3A | 0x39)),
      ...variants(`V (${bytes})`, traits, named("broadcast", IN_38 | 0x1a - i, IN_38 | 0x5a - i)),
    ];
  });
}

function broadcasts(): Variant[] {
  const one = (operands: string, opcodes: Opcodes, least?: number): Variant[] =>
    variants(operands, { least }, all(IN_38, opcodes));
  return [
    ...one("V [1]", { pbroadcastb: 0x78 }),
    ...one("V [2]", { pbroadcastw: 0x79 }),
    ...one("V [E]", { pbroadcastd: 0x58, pbroadcastq: QUAD | 0x59, broadcastss: 0x18 }),
    ...one("V [8]", { broadcasti32x2: 0x59 }),
    ...one("V [8]", { broadcastsd: QUAD | 0x19, broadcastf32x2: 0x19 }, 32),
    ...one("V <r>", { pbroadcastb: 0x7a, pbroadcastw: 0x7b, pbroadcastd: 0x7c, pbroadcastq: QUAD | 0x7c }),
  ];
}

// deno-fmt-ignore
function shuffles(): Variant[] {
  const across = { ...BROADCASTS, least: 32 };
  return [
    ...variants("V V [V]", {}, {
      ...fromSse("pshufb punpcklbw punpcklwd punpckhbw punpckhwd packsswb packuswb"),
      ...suffixed(all(IN_38, { pblendm: 0x66, permi2: 0x75, permt2: 0x7d, perm: 0x8d }), NARROW),
    }),
    ...variants("V V [V]", BROADCASTS, {
      ...fromSse("punpckldq punpckhdq packssdw packusdw"), ...fromSse("punpcklqdq punpckhqdq", QUAD),
      ...suffixed({ unpckl: 0x14, unpckh: 0x15 }, PACKED),
      ...suffixed(all(IN_38, { pblendm: 0x64, permi2: 0x76, permt2: 0x7e }), WIDE),
      ...suffixed(all(IN_38, { blendm: 0x65, permi2: 0x77, permt2: 0x7f }), LATER_PACKED),
      permilps: IN_38 | 0x0c, permilpd: QUAD | IN_38 | 0x0d,
    }),
    ...variants("V V [V]", across, { ...suffixed({ perm: IN_38 | 0x36 }, WIDE), ...suffixed({ perm: IN_38 | 0x16 }, LATER_PACKED) }),
    ...variants("V [V]", {}, all(IN_F3, { movsldup: 0x12, movshdup: 0x16 })),
    ...variants("V [D]", {}, { movddup: QUAD | IN_F2 | 0x12 }),
    ...variants("V [V] i", {}, all(0x70, { pshufhw: IN_F3, pshuflw: IN_F2 })),
    ...variants("V [V] i", BROADCASTS, { pshufd: IN_0F | 0x70, permilps: IN_3A | 0x04, permilpd: QUAD | IN_3A | 0x05 }),
    ...variants("V [V] i", across, all(QUAD | IN_3A, { permq: 0x00, permpd: 0x01 })),
    ...variants("V V [V] i", {}, { palignr: IN_3A | 0x0f }),
    ...variants("V V [V] i", BROADCASTS, { ...suffixed({ shuf: 0xc6 }, PACKED), ...suffixed({ align: IN_3A | 0x03 }, WIDE) }),
    ...variants("V V [V] i", across, suffixed(all(IN_3A, { shuff: 0x23, shufi: 0x43 }), PIECES[0][1])),
  ];
}

/** Each has the lanes' sizes in the order of an extension's name, its opcode's last digit, and the narrow operand. */
function resizings(): Variant[] {
  return ["bw H", "bd Q", "bq O", "wd H", "wq Q", "dq H"].flatMap(([narrow, wide, , size], code) => [
    ...variants(`V [${size}]`, {}, suffixed(all(IN_38, { pmovsx: 0x20, pmovzx: 0x30 }), { [narrow + wide]: code })),
    ...variants(
      `[${size}] V`,
      {},
      suffixed(all(F3_38, { pmovus: 0x10, pmovs: 0x20, pmov: 0x30 }), { [wide + narrow]: code }),
    ),
  ]);
}

function packings(): Variant[] {
  const narrow = [["b", 0, 1], ["w", QUAD, 2]] as const;
  const wide = [["d", "ps", 0, 4], ["q", "pd", QUAD, 8]] as const;
  return [
    ...narrow.flatMap(([suffix, width, unit]) => [
      ...variants("V [V]", { unit }, { [`pexpand${suffix}`]: width | IN_38 | 0x62 }),
      ...variants("[V] V", { unit }, { [`pcompress${suffix}`]: width | IN_38 | 0x63 }),
    ]),
    ...wide.flatMap(([integer, float, width, unit]) => [
      ...variants("V [V]", { unit }, all(width | IN_38, { [`expand${float}`]: 0x88, [`pexpand${integer}`]: 0x89 })),
      ...variants("[V] V", { unit }, all(width | IN_38, { [`compress${float}`]: 0x8a, [`pcompress${integer}`]: 0x8b })),
    ]),
  ];
}

/** By the sizes of the indices and of the elements. The length is that of the longer vector. */
function scattered(): Variant[] {
  return ["dd V V", "dq H V", "qd V H", "qq V V"].flatMap(([index, element, , indices, , data]) => {
    const [float, width, unit] = element === "q" ? ["pd", QUAD, 8] as const : ["ps", 0, 4] as const;
    const named = (stem: string, code: number): Opcodes =>
      all(width | IN_38 | code | Number(index === "q"), {
        [`p${stem}${index}${element}`]: 0,
        [stem + index + float]: 2,
      });
    return [
      ...variants(`${data} {${indices}}`, { masking: "always", unit }, named("gather", 0x90)),
      ...variants(`{${indices}} ${data}`, { masking: "always", unit }, named("scatter", 0xa0)),
    ];
  });
}

export function moveVariants(): Variant[] {
  return [whole, elements, pieces, broadcasts, shuffles, resizings, packings, scattered].flatMap((list) => list());
}
