/**
 * The opcodes of SSE, AVX and the x87. An SSE instruction is listed once, and its VEX form follows from that: the same
 * opcode, with a source of its own where SSE overwrites one.
 *
 * @module
 */

import type { CodeBuffer } from "../../../core/machine/encoding.ts";
import { family, misfit } from "../../../core/machine/variants.ts";
import type { Argument } from "./arguments.ts";
import {
  DIGITS,
  type Encoder,
  immediateOf,
  legacy,
  MAP_0F,
  MAP_38,
  MAP_3A,
  PREFIX_66,
  PREFIX_F2,
  PREFIX_F3,
  QUAD,
  type Variants,
  vex,
} from "./formats.ts";

export type Opcodes = Readonly<Record<string, number>>;

export function all(shared: number, opcodes: Opcodes): Opcodes {
  return Object.fromEntries(Object.entries(opcodes).map(([mnemonic, opcode]) => [mnemonic, shared | opcode]));
}

export function suffixed(stems: Opcodes, suffixes: Opcodes): Opcodes {
  return Object.fromEntries(
    Object.entries(stems).flatMap(([stem, opcode]) =>
      Object.entries(suffixes).map(([suffix, more]) => [stem + suffix, opcode + more])
    ),
  );
}

export const IN_0F = PREFIX_66 | MAP_0F;
export const IN_38 = PREFIX_66 | MAP_38;
export const IN_3A = PREFIX_66 | MAP_3A;
export const PACKED = { ps: MAP_0F, pd: IN_0F };
export const SCALAR = { ss: PREFIX_F3 | MAP_0F, sd: PREFIX_F2 | MAP_0F };
const PREDICATES = { cmpeq: 0, cmplt: 1, cmple: 2, cmpunord: 3, cmpneq: 4, cmpnlt: 5, cmpnle: 6, cmpord: 7 };

/** The destination is also the first source. */
// deno-fmt-ignore
export const binary = (): Opcodes => ({
  ...suffixed({ add: 0x58, mul: 0x59, sub: 0x5c, min: 0x5d, div: 0x5e, max: 0x5f }, { ...PACKED, ...SCALAR }),
  ...suffixed({ unpckl: 0x14, unpckh: 0x15, and: 0x54, andn: 0x55, or: 0x56, xor: 0x57 }, PACKED),
  ...suffixed({ sqrt: 0x51 }, SCALAR),
  cvtss2sd: SCALAR.ss | 0x5a, cvtsd2ss: SCALAR.sd | 0x5a,
  ...all(IN_0F, {
    punpcklbw: 0x60, punpcklwd: 0x61, punpckldq: 0x62, packsswb: 0x63, pcmpgtb: 0x64, pcmpgtw: 0x65, pcmpgtd: 0x66,
    packuswb: 0x67, punpckhbw: 0x68, punpckhwd: 0x69, punpckhdq: 0x6a, packssdw: 0x6b, punpcklqdq: 0x6c,
    punpckhqdq: 0x6d, pcmpeqb: 0x74, pcmpeqw: 0x75, pcmpeqd: 0x76, psrlw: 0xd1, psrld: 0xd2, psrlq: 0xd3, paddq: 0xd4,
    pmullw: 0xd5, psubusb: 0xd8, psubusw: 0xd9, pminub: 0xda, pand: 0xdb, paddusb: 0xdc, paddusw: 0xdd, pmaxub: 0xde,
    pandn: 0xdf, pavgb: 0xe0, psraw: 0xe1, psrad: 0xe2, pavgw: 0xe3, pmulhuw: 0xe4, pmulhw: 0xe5, psubsb: 0xe8,
    psubsw: 0xe9, pminsw: 0xea, por: 0xeb, paddsb: 0xec, paddsw: 0xed, pmaxsw: 0xee, pxor: 0xef, psllw: 0xf1,
    pslld: 0xf2, psllq: 0xf3, pmuludq: 0xf4, pmaddwd: 0xf5, psadbw: 0xf6, psubb: 0xf8, psubw: 0xf9, psubd: 0xfa,
    psubq: 0xfb, paddb: 0xfc, paddw: 0xfd, paddd: 0xfe,
  }),
  ...all(IN_38, {
    pshufb: 0x00, phaddw: 0x01, phaddd: 0x02, pmaddubsw: 0x04, pmulhrsw: 0x0b, pmuldq: 0x28, pcmpeqq: 0x29,
    packusdw: 0x2b, pcmpgtq: 0x37, pminsb: 0x38, pminsd: 0x39, pminuw: 0x3a, pminud: 0x3b, pmaxsb: 0x3c, pmaxsd: 0x3d,
    pmaxuw: 0x3e, pmaxud: 0x3f, pmulld: 0x40,
  }),
});

// deno-fmt-ignore
const unary = (): Opcodes => ({
  ...suffixed({ sqrt: 0x51 }, PACKED),
  ...suffixed({ pmovsx: IN_38 | 0x20, pmovzx: IN_38 | 0x30 }, { bw: 0, bd: 1, bq: 2, wd: 3, wq: 4, dq: 5 }),
  ...all(MAP_0F, { movups: 0x10, movaps: 0x28, ucomiss: 0x2e, rsqrtps: 0x52, rcpps: 0x53, cvtps2pd: 0x5a, cvtdq2ps: 0x5b }),
  ...all(IN_0F, { ucomisd: 0x2e, cvtpd2ps: 0x5a, cvtps2dq: 0x5b, cvttpd2dq: 0xe6 }),
  comiss: MAP_0F | 0x2f, comisd: IN_0F | 0x2f,
  ...all(IN_38, { pabsb: 0x1c, pabsw: 0x1d, pabsd: 0x1e }),
  cvttps2dq: SCALAR.ss | 0x5b, cvtdq2pd: SCALAR.ss | 0xe6, movddup: SCALAR.sd | 0x12,
});

/** Which operands of an instruction go in ModRM's two fields and in VEX's, by their places in the VEX form. */
interface Layout {
  readonly reg: number;
  readonly rm: number;
  readonly second?: number;
}

export const UNARY: Layout = { rm: 0, reg: 1 };
export const BINARY: Layout = { rm: 0, second: 1, reg: 2 };
export const STORE: Layout = { reg: 0, rm: 1 };

/** Operands in a general register of 64 bits make the opcode a wide one. */
function sized(opcode: number, reg: Argument, rm: Argument): number {
  return reg.bytes === 8 || rm.bytes === 8 ? opcode | QUAD : opcode;
}

/** `fixed` is an immediate that the mnemonic implies. */
function encoder(
  opcode: number,
  { reg, rm, second }: Layout,
  isVex: boolean,
  hasImmediate: boolean,
  fixed?: number,
): Encoder {
  const first = hasImmediate ? 1 : 0;
  const after = hasImmediate || fixed !== undefined ? 1 : 0;
  const target = second === undefined || isVex ? reg : reg - 1;
  return (out, ...given) => {
    const a = given[first + target];
    const b = given[first + rm];
    if (isVex) vex(out, sized(opcode, a, b), a, second === undefined ? DIGITS[0] : given[first + second], b, after);
    else legacy(out, sized(opcode, a, b), a, b, after);
    if (after) out.number(1, fixed ?? immediateOf(given[0], 1));
  };
}

/** `shapes` are those of the SSE form. */
export function onlyVex(opcodes: Opcodes, shapes: string, layout: Layout, fixed?: number): Variants {
  const named = Object.fromEntries(Object.entries(opcodes).map(([mnemonic, opcode]) => [`v${mnemonic}`, opcode]));
  const all = layout.second === undefined ? shapes : `${shapes}x`;
  return family(named, all, (opcode) => encoder(opcode, layout, true, shapes[0] === "i", fixed));
}

export function onlySse(opcodes: Opcodes, shapes: string, layout: Layout, fixed?: number): Variants {
  return family(opcodes, shapes, (opcode) => encoder(opcode, layout, false, shapes[0] === "i", fixed));
}

export function both(opcodes: Opcodes, shapes: string, layout: Layout, fixed?: number): Variants {
  return [...onlySse(opcodes, shapes, layout, fixed), ...onlyVex(opcodes, shapes, layout, fixed)];
}

function transfers(): Variants {
  const scalarMoves = suffixed({ mov: 0x10 }, SCALAR);
  const conversions = suffixed({ cvtsi2: 0x2a }, SCALAR);
  const insertions = { pinsrb: IN_3A | 0x20, pinsrw: IN_0F | 0xc4, pinsrd: IN_3A | 0x22, pinsrq: QUAD | IN_3A | 0x22 };
  return [
    ...both({ ...scalarMoves, movd: IN_0F | 0x6e, movq: SCALAR.ss | 0x7e }, "mx", UNARY),
    ...both(scalarMoves, "xx", BINARY),
    ...both({ movhps: MAP_0F | 0x16 }, "mx", BINARY),
    ...both(
      { ...all(1, scalarMoves), movups: MAP_0F | 0x11, movaps: MAP_0F | 0x29, movd: IN_0F | 0x7e, movq: IN_0F | 0xd6 },
      "xm",
      STORE,
    ),
    ...both({ movd: IN_0F | 0x6e, movq: IN_0F | 0x6e }, "rx", UNARY),
    ...both({ movd: IN_0F | 0x7e, movq: IN_0F | 0x7e }, "xr", STORE),
    ...both(suffixed(conversions, { l: 0, q: QUAD }), "[rm]x", BINARY),
    ...both({ cvttss2si: SCALAR.ss | 0x2c, cvttsd2si: SCALAR.sd | 0x2c }, "xr", UNARY),
    ...both({ pmovmskb: IN_0F | 0xd7, ...suffixed({ movmsk: 0x50 }, PACKED) }, "xr", UNARY),
    ...both(insertions, "i[rm]x", BINARY),
    ...both({ pextrw: IN_0F | 0xc5 }, "ixr", UNARY),
    ...both(all(IN_3A, { pextrb: 0x14, pextrw: 0x15, pextrd: 0x16, pextrq: QUAD | 0x16 }), "ix[rm]", STORE),
  ];
}

function withImmediates(): Variants {
  const blends = all(IN_3A, {
    roundss: 0x0a,
    roundsd: 0x0b,
    blendps: 0x0c,
    pblendw: 0x0e,
    palignr: 0x0f,
    insertps: 0x21,
  });
  const shuffles = { pshufd: IN_0F | 0x70, pshufhw: SCALAR.ss | 0x70, pshuflw: SCALAR.sd | 0x70 };
  return [
    ...both({ ...blends, shufps: MAP_0F | 0xc6 }, "i[xm]x", BINARY),
    ...both({ ...shuffles, roundps: IN_3A | 0x08, roundpd: IN_3A | 0x09 }, "i[xm]x", UNARY),
    ...Object.entries(PREDICATES).flatMap(([stem, predicate]) =>
      both(suffixed({ [stem]: 0xc2 }, { ...PACKED, ...SCALAR }), "[xm]x", BINARY, predicate)
    ),
  ];
}

/** The opcode and the digit of each shift by an immediate. */
// deno-fmt-ignore
export const SHIFTS = {
  psrlw: [0x71, 2], psraw: [0x71, 4], psllw: [0x71, 6], psrld: [0x72, 2], psrad: [0x72, 4], pslld: [0x72, 6],
  psrlq: [0x73, 2], psrldq: [0x73, 3], psllq: [0x73, 6], pslldq: [0x73, 7],
};

function shiftsByImmediates(): Variants {
  return Object.entries(SHIFTS).flatMap(([mnemonic, [code, digit]]): Variants => [
    [mnemonic, "ix", (out, count, target) => {
      legacy(out, IN_0F | code, DIGITS[digit], target);
      out.number(1, immediateOf(count, 1));
    }],
    [`v${mnemonic}`, "ixx", (out, count, source, target) => {
      vex(out, IN_0F | code, DIGITS[digit], target, source);
      out.number(1, immediateOf(count, 1));
    }],
  ]);
}

/** These have no form for 128 bits. */
function acrossHalves(): Variants {
  const variants = [
    ...onlyVex({ permd: IN_38 | 0x36 }, "[xm]x", BINARY),
    ...onlyVex({ insertf128: IN_3A | 0x18 }, "i[xm]x", BINARY),
    ...onlyVex({ permq: QUAD | IN_3A }, "i[xm]x", UNARY),
  ];
  return variants.map(([mnemonic, shapes, encode]) => [
    mnemonic,
    shapes,
    (out, a, b, c, d) => (d.bytes || c.bytes) === 32 ? encode(out, a, b, c, d) : misfit(),
  ]);
}

function avx(): Variants {
  const fused = suffixed({ fmadd: 0, fmsub: 2, fnmadd: 4, fnmsub: 6 }, { 213: IN_38 | 0xa8, 231: IN_38 | 0xb8 });
  const byLanes = { psrlvd: 0x45, psrlvq: QUAD | 0x45, psravd: 0x46, psllvd: 0x47, psllvq: QUAD | 0x47 };
  const broadcasts = suffixed({ pbroadcast: 0 }, { b: 0x78, w: 0x79, d: 0x58, q: 0x59 });
  const blend = (code: number): Encoder => (out: CodeBuffer, mask, chosen, other, target) => {
    vex(out, IN_3A | code, target, other, chosen, 1);
    out.byte(mask.register << 4);
  };
  return [
    ...onlyVex(
      { ...suffixed(fused, { ps: 0, pd: QUAD, ss: 1, sd: QUAD | 1 }), ...all(IN_38, byLanes) },
      "[xm]x",
      BINARY,
    ),
    ...onlyVex(all(IN_38, { ...broadcasts, cvtph2ps: 0x13, broadcastss: 0x18, broadcastsd: 0x19 }), "[xm]x", UNARY),
    ...onlyVex({ pblendd: IN_3A | 0x02 }, "i[xm]x", BINARY),
    ...acrossHalves(),
    ...onlyVex(all(IN_3A, { extractf128: 0x19, cvtps2ph: 0x1d }), "ix[xm]", STORE),
    ...family({ vblendvps: 0x4a, vblendvpd: 0x4b, vpblendvb: 0x4c }, "x[xm]xx", blend),
    // With W set, FMA4's last two sources change places.
    ...family(
      suffixed({ vfmadd: 0x68, vfmsub: 0x6c, vfnmadd: 0x78, vfnmsub: 0x7c }, { ps: 0, pd: 1, ss: 2, sd: 3 }),
      "xxxx",
      (code): Encoder => (out, addend, factor, ...others) => blend(code | QUAD)(out, factor, addend, ...others),
    ),
  ];
}

function x87(): Variants {
  // deno-fmt-ignore
  const onMemory = {
    flds: [0xd9, 0], fstps: [0xd9, 3], fldcw: [0xd9, 5], fnstcw: [0xd9, 7], fildl: [0xdb, 0], fistpl: [0xdb, 3],
    fldt: [0xdb, 5], fstpt: [0xdb, 7], fldl: [0xdd, 0], fstpl: [0xdd, 3], fildll: [0xdf, 5], fistpll: [0xdf, 7],
    fldenv: [0xd9, 4], fnstenv: [0xd9, 6], ldmxcsr: [MAP_0F | 0xae, 2], stmxcsr: [MAP_0F | 0xae, 3],
  };
  const onStack = { fadd: [0xd8, 0], fmul: [0xd8, 1], fsub: [0xd8, 4], fdiv: [0xd8, 6], fucomip: [0xdf, 5] };
  const extended = ([code, digit]: readonly number[]): Encoder => (out, first) =>
    legacy(out, code, DIGITS[digit], first);
  return [...family(onMemory, "m", extended), ...family(onStack, "ss", extended), ["fstp", "s", extended([0xdd, 3])]];
}

/** The short VEX prefix cannot name a high register in the r/m field, so such a copy is written as a store. */
const COPY: Encoder = (out, source, target) => {
  if (source.register >= 8 && target.register < 8) vex(out, MAP_0F | 0x29, source, DIGITS[0], target);
  else vex(out, MAP_0F | 0x28, target, DIGITS[0], source);
};

export function floatVariants(): Variants {
  return [
    ["vmovaps", "xx", COPY],
    ...both(binary(), "[xm]x", BINARY),
    ...both(unary(), "[xm]x", UNARY),
    ...transfers(),
    ...withImmediates(),
    ...shiftsByImmediates(),
    ...avx(),
    ...x87(),
  ];
}
