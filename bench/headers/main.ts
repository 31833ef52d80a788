/**
 * Counts the functions of clang's intrinsics headers that compile. Its arguments choose rows of the table, and it lists
 * what those refuse.
 *
 * @module
 */

import { compile } from "../../mod.ts";
import { functionsOf, type Header } from "./calls.ts";

const X86 = "--target=x86_64-linux-gnu";
const ON_X86 = { file: "immintrin.h", names: /^_(mm|m_|[a-z]+_u\d+$|_[a-z]+_u\d+$|cvt|k|load|store)/ };
const AARCH64 = "--target=aarch64-linux-gnu -march=armv8.6-a+crypto+sha3+sm4+fp16+fp16fml+memtag+rng+ls64";

const HEADERS: Readonly<Record<string, Header>> = {
  mmx: { ...ON_X86, flags: X86, parts: /^mmintrin/ },
  avx2: { ...ON_X86, flags: `${X86} -march=x86-64-v3`, parts: /^([xepts]mm|avx2?|fma|f16c)intrin/ },
  crypto: {
    ...ON_X86,
    flags: `${X86} -march=znver3`,
    parts: /^(__wmmintrin|(sha|crc32|bmi2?|adx|adc|lzcnt|popcnt)intrin)/,
  },
  avx512: {
    ...ON_X86,
    flags: `${X86} -march=icelake-server`,
    parts: /^avx512(f|vl|(vl)?(bw|dq|cd|vnni)|vbmi(vl)?)intrin/,
  },
  neon: { file: "arm_neon.h", flags: AARCH64, parts: /^arm_neon/, names: /^v(?!.*mf8)/ },
  fp16: { file: "arm_fp16.h", flags: AARCH64, parts: /^arm_fp16/, names: /^v/ },
  acle: { file: "arm_acle.h", flags: AARCH64, parts: /^arm_acle/, names: /^__/ },
  neon32: {
    file: "arm_neon.h",
    flags: "--target=arm-linux-gnueabihf -march=armv8.6-a+crypto+fp16 -mfpu=crypto-neon-fp-armv8",
    parts: /^arm_neon/,
    // clang cannot compile `vcmla` for ARM.
    names: /^v(?!.*mf8|cmla)/,
  },
  acle32: {
    file: "arm_acle.h",
    flags: "--target=arm-linux-gnueabihf -march=armv8-a+crc",
    parts: /^arm_acle/,
    names: /^__/,
  },
  wasm: {
    file: "wasm_simd128.h",
    flags: "--target=wasm32 -msimd128 -mrelaxed-simd",
    parts: /^wasm_simd128/,
    names: /^wasm_/,
  },
  riscv: {
    file: "riscv_crypto.h",
    flags: "--target=riscv64-linux-gnu -march=rv64gc_zbb_zbc_zbkb_zbkx_zkn_zks -include riscv_bitmanip.h",
    parts: /^riscv_(bitmanip|crypto)/,
    names: /^__riscv_/,
  },
};

/** Why it does not compile, if it does not. */
function obstacleTo(ir: string): string | undefined {
  const fileType = /^target triple = "arm/m.test(ir) ? "asm" : "obj";
  const refusal = ([2, 0] as const).map((optLevel) => compile(ir, { optLevel, fileType, verify: true }))
    .find(({ _tag }) => _tag === "Left");
  return refusal?._tag === "Left" ? refusal.left.message : undefined;
}

for (const [row, header] of Object.entries(HEADERS)) {
  if (Deno.args.length > 0 && !Deno.args.includes(row)) continue;
  const functions = functionsOf(header);
  const called = functions.flatMap(({ name, ir }) => ir === undefined ? [] : [{ name, obstacle: obstacleTo(ir) }]);
  const refused = called.filter(({ obstacle }) => obstacle !== undefined);
  if (Deno.args.length > 0) {
    for (const [obstacle, group] of Map.groupBy(refused, ({ obstacle }) => obstacle)) {
      console.log(`${obstacle}: ${group.map(({ name }) => name).join(" ")}`);
    }
    console.log(`Not called: ${functions.filter(({ ir }) => ir === undefined).map(({ name }) => name).join(" ")}`);
  }
  const compiled = called.length - refused.length;
  console.log(
    `${row}: ${compiled} of ${called.length} compile; clang took no call to ${functions.length - called.length} more`,
  );
}
