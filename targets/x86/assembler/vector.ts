/**
 * The vector instructions that only assembly uses: the rest of SSE, AVX2 and FMA, those for cryptography, and MMX.
 *
 * @module
 */

import { family } from "../../../core/machine/variants.ts";
import { type Argument, argument } from "../encoding/arguments.ts";
import {
  all,
  BINARY,
  binary,
  both,
  IN_0F,
  IN_38,
  IN_3A,
  onlySse,
  onlyVex,
  type Opcodes,
  PACKED,
  SCALAR,
  SHIFTS,
  STORE,
  suffixed,
  UNARY,
} from "../encoding/float.ts";
import {
  DIGITS,
  type Encoder,
  immediateOf,
  legacy,
  MAP_0F,
  MAP_38,
  MAP_3A,
  PREFIX_66,
  QUAD,
  type Variants,
  vex,
} from "../encoding/formats.ts";
import { fromRegister, toRegister, withImmediate } from "../encoding/integer.ts";
import { unsuitable } from "./operands.ts";

const { ss: IN_F3, sd: IN_F2 } = SCALAR;

// deno-fmt-ignore
const SUPPLEMENTAL = all(IN_38, {
  phaddsw: 0x03, phsubw: 0x05, phsubd: 0x06, phsubsw: 0x07, psignb: 0x08, psignw: 0x09, psignd: 0x0a,
});

// deno-fmt-ignore
function arithmetic(): Variants {
  return [
    ...both({
      ...SUPPLEMENTAL, ...suffixed({ hadd: 0x7c, hsub: 0x7d, addsub: 0xd0 }, { ps: IN_F2, pd: IN_0F }),
      ...all(IN_38, { aesenc: 0xdc, aesenclast: 0xdd, aesdec: 0xde, aesdeclast: 0xdf, gf2p8mulb: 0xcf }),
      rsqrtss: IN_F3 | 0x52, rcpss: IN_F3 | 0x53,
    }, "[xm]x", BINARY),
    ...both({
      comiss: MAP_0F | 0x2f, comisd: IN_0F | 0x2f, cvtpd2dq: IN_F2 | 0xe6, movsldup: IN_F3 | 0x12,
      movshdup: IN_F3 | 0x16, ...all(IN_38, { ptest: 0x17, phminposuw: 0x41, aesimc: 0xdb }),
    }, "[xm]x", UNARY),
    ...both({
      ...suffixed({ cmp: 0xc2 }, { ...PACKED, ...SCALAR }), shufpd: IN_0F | 0xc6,
      ...all(IN_3A, { blendpd: 0x0d, dpps: 0x40, dppd: 0x41, mpsadbw: 0x42, pclmulqdq: 0x44 }),
    }, "i[xm]x", BINARY),
    ...both(all(IN_3A, { pcmpestrm: 0x60, pcmpestri: 0x61, pcmpistrm: 0x62, pcmpistri: 0x63, aeskeygenassist: 0xdf }), "i[xm]x", UNARY),
    ...onlySse(all(IN_3A, { gf2p8affineqb: 0xce, gf2p8affineinvqb: 0xcf }), "i[xm]x", BINARY),
    ...onlyVex(all(QUAD | IN_3A, { gf2p8affineqb: 0xce, gf2p8affineinvqb: 0xcf }), "i[xm]x", BINARY),
    ...onlySse(all(MAP_38, { sha1nexte: 0xc8, sha1msg1: 0xc9, sha1msg2: 0xca, sha256msg1: 0xcc, sha256msg2: 0xcd }), "[xm]x", BINARY),
    ...onlySse({ sha1rnds4: MAP_3A | 0xcc }, "i[xm]x", BINARY),
    ...both(suffixed({ cvt: 0x2d }, { ss2si: IN_F3, sd2si: IN_F2 }), "[xm]r", UNARY),
    ...both(suffixed({ cvtt: 0x2c }, { ss2si: IN_F3, sd2si: IN_F2 }), "mr", UNARY),
  ];
}

/** These also read xmm0, which may be written first. */
function withFirstRegister(): Variants {
  const opcodes = { ...all(IN_38, { pblendvb: 0x10, blendvps: 0x14, blendvpd: 0x15 }), sha256rnds2: MAP_38 | 0xcb };
  const explicit = (opcode: number): Encoder => (out, { register }, source, target) =>
    legacy(out, register === 0 ? opcode : unsuitable(), target, source);
  return [...family(opcodes, "[xm]x", toRegister), ...family(opcodes, "x[xm]x", explicit)];
}

// deno-fmt-ignore
function moves(): Variants {
  const halves = suffixed({ movl: 0x12, movh: 0x16 }, PACKED);
  return [
    ...both({ movupd: IN_0F | 0x10, movapd: IN_0F | 0x28, movdqa: IN_0F | 0x6f, movdqu: IN_F3 | 0x6f }, "[xm]x", UNARY),
    ...both({ movq: IN_F3 | 0x7e, maskmovdqu: IN_0F | 0xf7 }, "xx", UNARY),
    ...both({ lddqu: IN_F2 | 0xf0, movntdqa: IN_38 | 0x2a }, "mx", UNARY),
    ...both(halves, "mx", BINARY),
    ...both({ movhlps: MAP_0F | 0x12, movlhps: MAP_0F | 0x16 }, "xx", BINARY),
    ...both({
      ...all(1, halves), ...suffixed({ mova: 0x29, movnt: 0x2b }, PACKED),
      movupd: IN_0F | 0x11, movdqa: IN_0F | 0x7f, movdqu: IN_F3 | 0x7f, movntdq: IN_0F | 0xe7,
    }, "xm", STORE),
    ...both({ extractps: IN_3A | 0x17 }, "ix[rm]", STORE),
    ...family({ vldmxcsr: 2, vstmxcsr: 3 }, "m", (digit): Encoder => (out, only) => vex(out, MAP_0F | 0xae, DIGITS[digit], DIGITS[0], only)),
  ];
}

function fused(): Opcodes {
  const orders = { 132: IN_38 | 0x90, 213: IN_38 | 0xa0, 231: IN_38 | 0xb0 };
  const packed = { ps: 0, pd: QUAD };
  return {
    ...suffixed(suffixed({ fmadd: 8, fmsub: 10, fnmadd: 12, fnmsub: 14 }, orders), { ...packed, ss: 1, sd: QUAD | 1 }),
    ...suffixed(suffixed({ fmaddsub: 6, fmsubadd: 7 }, orders), packed),
  };
}

/** The shape `v` is an address whose index is a vector, and its `value` is the size of that. */
function gathers(): Variants {
  const indices = suffixed({ "": IN_38 | 0x90 }, { d: 0, q: 1 });
  const opcodes = {
    ...suffixed(suffixed({ vpgather: 0 }, indices), { d: 0, q: QUAD }),
    ...suffixed(suffixed({ vgather: 2 }, indices), { ps: 0, pd: QUAD }),
  };
  return family(opcodes, "xvx", (opcode): Encoder => (out, mask, address, target) => {
    const indexBytes = Number(address.value);
    const [perIndex, perLane] = [opcode & 1 ? 8 : 4, opcode & QUAD ? 8 : 4];
    const lanes = Math.max(indexBytes, target.bytes) / Math.max(perIndex, perLane);
    const holding = (bytes: number): number => Math.max(16, lanes * bytes);
    if (mask.bytes !== target.bytes || indexBytes !== holding(perIndex) || target.bytes !== holding(perLane)) {
      unsuitable();
    }
    vex(out, opcode, target, argument({ register: mask.register, bytes: Math.max(indexBytes, target.bytes) }), address);
  });
}

/** The suffix is the size of the source. The encoder takes the length from any register. */
function halving(): Variants {
  const opcodes = { vcvtpd2ps: IN_0F | 0x5a, vcvtpd2dq: IN_F2 | 0xe6, vcvttpd2dq: IN_0F | 0xe6 };
  return Object.entries({ x: 16, y: 32 }).flatMap(([suffix, bytes]) =>
    family(
      suffixed(opcodes, { [suffix]: 0 }),
      "mx",
      (opcode): Encoder => (out, source, target) => vex(out, opcode, target, argument({ register: 0, bytes }), source),
    )
  );
}

/** AVX-512 had these first, so its encoding is the one that their names alone stand for. */
function afterAvx512(): Variants {
  const products = { pdpbusd: 0x50, pdpbusds: 0x51, pdpwssd: 0x52, pdpwssds: 0x53 };
  return onlyVex(all(IN_38, { ...products, pmadd52luq: QUAD | 0xb4, pmadd52huq: QUAD | 0xb5 }), "[xm]x", BINARY)
    .map(([name, shapes, encode]) => [`{vex} ${name}`, shapes, encode]);
}

// deno-fmt-ignore
function avx(): Variants {
  const masked = all(IN_38, { maskmovps: 0x2c, maskmovpd: 0x2d, pmaskmovd: 0x8c, pmaskmovq: QUAD | 0x8c });
  return [
    ...onlyVex({ ...fused(), ...all(IN_38, { permilps: 0x0c, permilpd: 0x0d, permps: 0x16 }) }, "[xm]x", BINARY),
    ...onlyVex(all(IN_38, { testps: 0x0e, testpd: 0x0f }), "[xm]x", UNARY),
    ...onlyVex(all(IN_38, { broadcastf128: 0x1a, broadcasti128: 0x5a }), "mx", UNARY),
    ...onlyVex(all(IN_3A, { permpd: QUAD | 0x01, permilps: 0x04, permilpd: 0x05 }), "i[xm]x", UNARY),
    ...onlyVex(all(IN_3A, { perm2f128: 0x06, inserti128: 0x38, perm2i128: 0x46 }), "i[xm]x", BINARY),
    ...onlyVex({ extracti128: IN_3A | 0x39 }, "ix[xm]", STORE),
    ...onlyVex(masked, "mx", BINARY),
    ...onlyVex(all(2, masked), "xx", { reg: 0, second: 1, rm: 2 }).map(([name, , encode]) => [name, "xxm", encode] as const),
    ...gathers(),
    ...halving(),
    ...afterAvx512(),
  ];
}

/** These came with SSE2 or later, and have no form for MMX. */
const NOT_IN_MMX = /^p(unpck.qdq|muldq|cmp..q|ackusdw|(min|max)(sb|.d|uw)|mulld|s.ldq)$/;

/** An instruction of MMX is that of SSE2 without its prefix. */
function mmx(): Variants {
  const absolute = all(IN_38, { pabsb: 0x1c, pabsw: 0x1d, pabsd: 0x1e });
  const shared = Object.entries({ ...binary(), ...SUPPLEMENTAL, ...absolute })
    .filter(([name]) => name[0] === "p" && !NOT_IN_MMX.test(name));
  const counted = (opcode: number): Encoder => (out, count, source, target) =>
    withImmediate(out, opcode, target, source, 1, immediateOf(count, 1));
  const width = ({ bytes }: Argument): number => bytes === 8 ? QUAD : 0;
  const shift = ([code, digit]: readonly number[]): Encoder => (out, count, target) =>
    withImmediate(out, MAP_0F | code, DIGITS[digit], target, 1, immediateOf(count, 1));
  return [
    ...shared.map(([name, opcode]) => [name, "[pm]p", toRegister(opcode & ~PREFIX_66)] as const),
    ...family(SHIFTS, "ip", shift).filter(([name]) => !NOT_IN_MMX.test(name)),
    ...family({ pshufw: MAP_0F | 0x70, palignr: MAP_3A | 0x0f }, "i[pm]p", counted),
    ["pinsrw", "i[rm]p", counted(MAP_0F | 0xc4)],
    ["pextrw", "ipr", counted(MAP_0F | 0xc5)],
    ["pmovmskb", "pr", toRegister(MAP_0F | 0xd7)],
    ["movq", "[pm]p", toRegister(MAP_0F | 0x6f)],
    ...family({ movq: 0x7f, movntq: 0xe7 }, "pm", (code) => fromRegister(MAP_0F | code)),
    ...["movd", "movq"].flatMap((name): Variants => [
      [name, "[rm]p", (out, source, target) => legacy(out, width(source) | MAP_0F | 0x6e, target, source)],
      [name, "p[rm]", (out, source, target) => legacy(out, width(target) | MAP_0F | 0x7e, source, target)],
    ]),
    ["maskmovq", "pp", toRegister(MAP_0F | 0xf7)],
    ["movq2dq", "px", toRegister(IN_F3 | 0xd6)],
    ["movdq2q", "xp", toRegister(IN_F2 | 0xd6)],
  ];
}

export function moreVectorVariants(): Variants {
  return [...arithmetic(), ...withFirstRegister(), ...moves(), ...avx(), ...mmx()];
}
