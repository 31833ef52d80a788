/**
 * The intrinsics of SSE, AVX2 and the extensions for cryptography that compute one vector or number from others.
 *
 * @module
 */

import { constantOf } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i32, i64 } from "../../../core/dag/value_type.ts";
import { form } from "../../../core/machine/form.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { compute } from "../../kit/instruction.ts";
import { lazily, row, typeNamed } from "../../kit/intrinsic_rows.ts";
import { XMM } from "../registers.ts";
import { FROM_SCALAR, SCALAR_AND_ZEROS, SIGN_BITS } from "../vectors/ops.ts";
import { uniformShift } from "../vectors/shifts.ts";
import { inLanesOf, v2i64, v4i32 } from "../vectors/types.ts";
import { doubled, encodings, featureIn, instruction, type Manner, overwritten, read, written } from "./shapes.ts";
import { seenThrough } from "./transparent.ts";

const [B, W, D, Q, PS, PD] = ["v16i8", "v8i16", "v4i32", "v2i64", "v4f32", "v2f64"];
const BYTE = "i8=0..255";
const two = (type: string): string => `${type} ${type} ${type}`;

/** The names for 128 bits and for 256, or a dash; the mnemonic; and the signature for 128 bits. */
type Pair = readonly [narrow: string, wide: string, mnemonic: string, signature: string, manner?: Manner];

const IN_REGISTERS: Manner = { takesRegisters: true };

const INTEGERS: readonly Pair[] = [
  ["sse2.pmadd.wd", "avx2.pmadd.wd", "pmaddwd", `${D} ${W} ${W}`],
  ["sse2.psad.bw", "avx2.psad.bw", "psadbw", `${Q} ${B} ${B}`],
  ["sse2.pavg.b", "avx2.pavg.b", "pavgb", two(B)],
  ["sse2.pavg.w", "avx2.pavg.w", "pavgw", two(W)],
  ["sse2.pmulh.w", "avx2.pmulh.w", "pmulhw", two(W)],
  ["sse2.pmulhu.w", "avx2.pmulhu.w", "pmulhuw", two(W)],
  ["sse2.packsswb.128", "avx2.packsswb", "packsswb", `${B} ${W} ${W}`],
  ["sse2.packuswb.128", "avx2.packuswb", "packuswb", `${B} ${W} ${W}`],
  ["sse2.packssdw.128", "avx2.packssdw", "packssdw", `${W} ${D} ${D}`],
  ["sse41.packusdw", "avx2.packusdw", "packusdw", `${W} ${D} ${D}`],
  ["ssse3.pshuf.b.128", "avx2.pshuf.b", "pshufb", two(B)],
  ["ssse3.pmadd.ub.sw.128", "avx2.pmadd.ub.sw", "pmaddubsw", `${W} ${B} ${B}`],
  ["ssse3.pmul.hr.sw.128", "avx2.pmul.hr.sw", "pmulhrsw", two(W)],
  ...["phadd.w", "phadd.sw", "phadd.d", "phsub.w", "phsub.sw", "phsub.d", "psign.b", "psign.w", "psign.d"].map((
    name,
  ): Pair => [
    `ssse3.${name}.128`,
    `avx2.${name}`,
    name.replace(".", ""),
    two(name.endsWith("b") ? B : name.endsWith("w") ? W : D),
  ]),
  ...["psllv.d", "psrlv.d", "psrav.d", "psllv.q", "psrlv.q"].map((
    name,
  ): Pair => [`avx2.${name}`, `avx2.${name}.256`, name.replace(".", ""), two(name.endsWith("d") ? D : Q)]),
  ["sse41.mpsadbw", "avx2.mpsadbw", "mpsadbw", `${W} ${B} ${B} ${BYTE}`],
  ["sse41.phminposuw", "-", "phminposuw", `${W} ${W}`],
];

const FLOATS: readonly Pair[] = [
  ...([["sse", "ps", "ss", PS], ["sse2", "pd", "sd", PD]] as const).flatMap(([set, p, s, type]): Pair[] => [
    ...["min", "max"].flatMap((stem): Pair[] => [
      [`${set}.${stem}.${p}`, `avx.${stem}.${p}.256`, stem + p, two(type)],
      [`${set}.${stem}.${s}`, "-", stem + s, two(type), IN_REGISTERS],
    ]),
    ...["addsub", "hadd", "hsub"].map((
      stem,
    ): Pair => [`sse3.${stem}.${p}`, `avx.${stem}.${p}.256`, stem + p, two(type)]),
    [`sse41.round.${p}`, `avx.round.${p}.256`, `round${p}`, `${type} ${type} i32=0..15`],
    [`sse41.round.${s}`, "-", `round${s}`, `${two(type)} i32=0..15`, IN_REGISTERS],
    [`avx.vpermilvar.${p}`, `avx.vpermilvar.${p}.256`, `permil${p}`, `${type} ${type} ${type === PS ? D : Q}`],
    ...["cvt", "cvtt"].flatMap((stem): Pair[] => [
      [`${set}.${stem}${s}2si`, "-", `${stem}${s}2si`, `i32 ${type}`, IN_REGISTERS],
      [`${set}.${stem}${s}2si64`, "-", `${stem}${s}2si`, `i64 ${type}`, IN_REGISTERS],
    ]),
  ]),
  ...["rcp", "rsqrt"].flatMap((stem): Pair[] => [
    [`sse.${stem}.ps`, `avx.${stem}.ps.256`, `${stem}ps`, `${PS} ${PS}`],
    [`sse.${stem}.ss`, "-", `${stem}ss`, `${PS} ${PS}`, { merges: true }],
  ]),
  ["sse41.dpps", "avx.dp.ps.256", "dpps", `${two(PS)} ${BYTE}`],
  ["sse41.dppd", "-", "dppd", `${two(PD)} ${BYTE}`],
  ["sse41.insertps", "-", "insertps", `${two(PS)} ${BYTE}`, IN_REGISTERS],
  ["sse2.cvtps2dq", "avx.cvt.ps2dq.256", "cvtps2dq", `${D} ${PS}`],
  ["sse2.cvttps2dq", "avx.cvtt.ps2dq.256", "cvttps2dq", `${D} ${PS}`],
  ["sse2.cvtsd2ss", "-", "cvtsd2ss", `${PS} ${PS} ${PD}`, IN_REGISTERS],
];

function paired([narrow, wide, mnemonic, signature, manner]: Pair): IntrinsicRow[] {
  const sizes = [[narrow, signature], [wide, doubled(signature)]].filter(([name]) => name !== "-");
  return sizes.map(([name, types]) =>
    seenThrough(mnemonic, instruction(name, featureIn(name), mnemonic, types, manner))
  );
}

/** Earlier versions of LLVM gave these immediates 32 bits, under the same names. */
export function wideImmediateRows(): IntrinsicRow[] {
  return [...INTEGERS, ...FLOATS].filter(([, , , signature]) => signature.endsWith(BYTE))
    .flatMap(([narrow, wide, mnemonic, signature, manner]) =>
      paired([narrow, wide, mnemonic, signature.replace("i8=", "i32="), manner])
    );
}

/** Their results are half as long as their operands. */
function narrowing(): IntrinsicRow[] {
  return [
    ...[["cvtpd2ps", "cvt.pd2.ps", PS], ["cvtpd2dq", "cvt.pd2dq", D], ["cvttpd2dq", "cvtt.pd2dq", D]]
      .flatMap(([mnemonic, wide, result]) => [
        instruction(`sse2.${mnemonic}`, "sse2", mnemonic, `${result} ${PD}`, IN_REGISTERS),
        instruction(`avx.${wide}.256`, "avx", mnemonic, `${result} v4f64`, IN_REGISTERS),
      ]),
    instruction("vcvtps2ph.128", "f16c", "cvtps2ph", `${W} ${PS} i32=0..255`, IN_REGISTERS),
    instruction("vcvtps2ph.256", "f16c", "cvtps2ph", `${W} v8f32 i32=0..255`, IN_REGISTERS),
  ];
}

function fused(): IntrinsicRow[] {
  return [["ps", PS], ["pd", PD], ["ps.256", "v8f32"], ["pd.256", "v4f64"]].map(([suffix, type]) =>
    instruction(`fma.vfmaddsub.${suffix}`, "fma", `fmaddsub213${suffix.slice(0, 2)}`, `${type} ${two(type)}`, {
      accumulates: true,
    })
  );
}

function cryptography(): IntrinsicRow[] {
  const isLegacy = { isLegacy: true };
  const rounds = lazily(() =>
    form("sha256rnds2 {2}, {0}", [written(v4i32), overwritten(v4i32), read(v4i32), read(v4i32, XMM.registers[0])])
  );
  return [
    ...["aesenc", "aesenclast", "aesdec", "aesdeclast"].flatMap((name) => [
      instruction(`aesni.${name}`, "aes", name, two(Q)),
      instruction(`aesni.${name}.256`, "vaes", name, two("v4i64")),
    ]),
    instruction("aesni.aesimc", "aes", "aesimc", `${Q} ${Q}`),
    instruction("aesni.aeskeygenassist", "aes", "aeskeygenassist", `${Q} ${Q} ${BYTE}`),
    instruction("pclmulqdq", "pclmul", "pclmulqdq", `${two(Q)} ${BYTE}`),
    instruction("pclmulqdq.256", "vpclmulqdq", "pclmulqdq", `${two("v4i64")} ${BYTE}`),
    ...["sha1nexte", "sha1msg1", "sha1msg2", "sha256msg1", "sha256msg2"].map((name) =>
      instruction(name, "sha", name, two(D), isLegacy)
    ),
    instruction("sha1rnds4", "sha", "sha1rnds4", `${two(D)} i8=0..3`, isLegacy),
    row("x86.sha256rnds2", "sha", `${D} ${two(D)}`, (b, operands, type) => compute(b, rounds(), type, ...operands)),
  ];
}

/** The instruction takes the indices first. */
function permutations(): IntrinsicRow[] {
  return [["permd", "v8i32"], ["permps", "v8f32"]].map(([name, type]) => {
    const { build } = instruction(name, "avx2", name, `${type} v8i32 ${type}`);
    return seenThrough(
      name,
      row(
        `x86.avx2.${name}`,
        "avx2",
        `${type} ${type} v8i32`,
        (b, [table, indices], ...rest) => build(b, [indices, table], ...rest),
      ),
    );
  });
}

/** Each lane's sign chooses. Without AVX, the signs must be in xmm0. */
function blends(): IntrinsicRow[] {
  return [["sse41.pblendvb", "avx2.pblendvb", B], ["sse41.blendvps", "avx.blendv.ps.256", PS], [
    "sse41.blendvpd",
    "avx.blendv.pd.256",
    PD,
  ]]
    .flatMap(([narrow, wide, word]) =>
      [[narrow, word], [wide, doubled(word)]].map(([name, spelled]) => {
        const mnemonic = narrow.split(".")[1];
        const type = typeNamed(spelled);
        const blend = encodings((v) =>
          v
            ? form(`v${mnemonic} {3}, {2}, {1}, {0}`, [written(type), read(type), read(type), read(type)])
            : form(`${mnemonic} {2}, {0}`, [written(type), overwritten(type), read(type), read(type, XMM.registers[0])])
        );
        return row(`x86.${name}`, featureIn(name), `${spelled} ${two(spelled)}`, (b, operands, _, lowering) =>
          compute(b, blend(lowering), type, ...operands));
      })
    );
}

const SHIFTS = [["sll", Op.shl], ["srl", Op.lshr], ["sra", Op.ashr]] as const;

function shifts(set: string, resize: (word: string) => string): IntrinsicRow[] {
  return SHIFTS.flatMap(([stem, op]) =>
    Object.entries({ w: W, d: D, q: Q }).flatMap(([letter, counts]) => {
      const word = resize(counts);
      const native = uniformShift(op, typeNamed(word));
      return native === undefined ? [] : [
        row(`x86.${set}.p${stem}.${letter}`, set, `${word} ${word} ${counts}`, (b, operands, type) =>
          b.node(native, type, operands)),
        row(`x86.${set}.p${stem}i.${letter}`, set, `${word} ${word} i32`, (b, [value, count], type, { pointer }) => {
          const known = constantOf(count);
          const isShort = known !== undefined && known >= 0n && known < 256n;
          const moving = pointer === i64 ? FROM_SCALAR : SCALAR_AND_ZEROS;
          return b.node(native, type, [value, isShort ? count : b.node(moving, v2i64, [b.resize(count, pointer)])]);
        }),
      ];
    })
  );
}

function signBits(): IntrinsicRow[] {
  const names = {
    "sse2.pmovmskb.128": B,
    "sse.movmsk.ps": PS,
    "sse2.movmsk.pd": PD,
    "avx2.pmovmskb": "v32i8",
    "avx.movmsk.ps.256": "v8f32",
    "avx.movmsk.pd.256": "v4f64",
  };
  return Object.entries(names).map(([name, word]) =>
    row(
      `x86.${name}`,
      featureIn(name),
      `i32 ${word}`,
      (b, [value]) => b.node(SIGN_BITS, i32, [inLanesOf(b, value.type.bits, value)], value.type.bits),
    )
  );
}

export function arithmeticRows(): IntrinsicRow[] {
  return [
    ...[...INTEGERS, ...FLOATS].flatMap(paired),
    ...narrowing(),
    ...fused(),
    ...cryptography(),
    ...permutations(),
    ...blends(),
    ...shifts("sse2", (word) => word),
    ...shifts("avx2", doubled),
    ...signBits(),
  ];
}
