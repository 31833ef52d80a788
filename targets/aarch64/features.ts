/**
 * The features that change the code, and those that we refuse.
 *
 * @module
 */

import type { Register } from "../../core/machine/register.ts";
import { byName, type Extensions } from "../../core/target/features.ts";
import { PLATFORM_REGISTER, xRegisters } from "./registers.ts";

/** Early Cortex-A53s may get a 64-bit multiply-accumulate wrong if it follows a memory access. Android avoids that. */
export const ACCUMULATION_ERRATUM = "fix-cortex-a53-835769";

/** By its feature, each register that a program may keep for itself. We never allocate x30. */
export const RESERVABLE: ReadonlyMap<string, Register> = new Map(
  [...xRegisters(1, 7), ...xRegisters(9, 15), PLATFORM_REGISTER, ...xRegisters(20, 28)].map((
    register,
  ) => [`reserve-x${register}`, register]),
);

/** Each of these takes instructions away. */
export const RESTRICTIONS: readonly string[] = ["-neon", "-fp-armv8", "strict-align"];

/** By feature, what it brings. Only those are listed that lead to an instruction of ours. */
const IMPLIED: readonly (readonly [features: string, implied: string])[] = [
  ["v8.1a", "crc rdm lse"],
  ["v8.2a", "v8.1a"],
  ["v8.3a", "v8.2a complxnum jsconv"],
  ["v8.4a", "v8.3a dotprod lse2"],
  ["v8.5a", "v8.4a fptoint"],
  ["v8.6a v9.1a", "v8.5a i8mm bf16"],
  ["v8.7a v9.2a", "v8.6a"],
  ["v8.8a v8.9a v9.3a v9.4a v9.5a v9.6a v9.7a", "v8.7a mops"],
  ["v9a", "v8.5a"],
  ["v8r", "crc lse"],
  ["crypto", "aes sha2"],
  ["sha3", "sha2"],
  ["fp16fml sve sme", "fullfp16"],
  ["sme", "bf16"],
  ["sme2", "sme"],
  ["sve2 f32mm f64mm", "sve"],
  ["sve2p1 sve2p2 sve2p3 sve2-aes sve2-sha3 sve2-sm4 sve2-bitperm v9.7a", "sve2"],
  ["sve-aes sve2-aes", "aes"],
  ["sve-sha3 sve2-sha3", "sha3"],
  ["sve-sm4 sve2-sm4", "sm4"],
  ["fp8fma fp8dot2 fp8dot4", "fp8"],
  ["neon fullfp16 jsconv fptoint", "fp-armv8"],
  ["aes sha2 sm4 dotprod rdm complxnum fp16fml i8mm bf16 faminmax fp8", "neon"],
];

// deno-fmt-ignore
const BY_PROCESSOR: readonly (readonly [processors: string, features: string])[] = [
  ["apple-a7 apple-a8 apple-a9 cyclone", "crypto"],
  ["cortex-a34 cortex-a35 cortex-a53 cortex-a57 cortex-a72 cortex-a73 exynos-m3 kryo", "crypto crc"],
  ["thunderx thunderxt81 thunderxt83 thunderxt88", "crypto crc"],
  ["apple-a10 falkor", "crypto crc rdm"],
  ["thunderx2t99", "v8.1a crypto"],
  ["apple-a11 carmel", "v8.2a crypto fullfp16"],
  ["a64fx", "v8.2a crypto complxnum sve"],
  ["cortex-a55 cortex-a65 cortex-a65ae cortex-a75 cortex-a76 cortex-a76ae cortex-a77", "v8.2a crypto dotprod fullfp16"],
  ["cortex-a78 cortex-a78ae cortex-a78c cortex-x1 cortex-x1c", "v8.2a crypto dotprod fullfp16"],
  ["exynos-m4 exynos-m5 neoverse-e1 neoverse-n1", "v8.2a crypto dotprod fullfp16"],
  ["tsv110", "v8.2a crypto dotprod fp16fml complxnum jsconv"],
  ["thunderx3t110", "v8.3a crypto"],
  ["apple-a12 apple-s4 apple-s5", "v8.3a crypto fullfp16"],
  ["saphira", "v8.4a crypto"],
  ["cortex-r82 cortex-r82ae", "v8.3a dotprod fp16fml"],
  ["apple-a13 apple-s6 apple-s7 apple-s8", "v8.4a aes sha3 fp16fml"],
  ["neoverse-512tvb neoverse-v1", "v8.4a aes sha3 sm4 fp16fml i8mm bf16 rand sve"],
  ["apple-a14 apple-m1", "v8.5a aes sha3 fp16fml"],
  ["apple-a15 apple-a16 apple-a17 apple-a18 apple-m2 apple-m3 apple-m4 apple-s9 apple-s10", "v8.6a aes sha3 fp16fml"],
  ["apple-a19 apple-m5", "v8.6a aes sha3 fp16fml mte"],
  ["ampere1", "v8.6a aes sha3 fullfp16 rand"],
  ["ampere1a ampere1b", "v8.6a aes sha3 sm4 fullfp16 mte rand"],
  ["oryon-1", "v8.6a aes sha3 sm4 fp16fml rand"],
  ["cortex-a320 cortex-a510 cortex-a520 cortex-a520ae cortex-a710 cortex-a715", "v8.6a fp16fml mte sve2"],
  ["cortex-a720 cortex-a720ae cortex-a725 cortex-x2 cortex-x3 cortex-x4 cortex-x925", "v8.6a fp16fml mte sve2"],
  ["cobalt-100 neoverse-n2", "v8.6a fp16fml mte sve2"],
  ["neoverse-n3 neoverse-v2", "v8.6a fp16fml mte rand sve2"],
  ["neoverse-v3 neoverse-v3ae", "v8.6a fp16fml mte rand ls64 sve2"],
  ["gb10 grace", "v8.6a aes sha3 sm4 fp16fml mte sve2"],
  ["ampere1c", "v8.6a aes sha3 sm4 fp16fml mte rand faminmax fp8 sve2"],
  ["olympus", "v8.6a aes sha3 sm4 fp16fml mte rand ls64 faminmax fp8 sve2"],
  ["fujitsu-monaka", "v8.8a aes sha3 sm4 fp16fml rand ls64 faminmax fp8 sve2"],
  ["c1-nano c1-premium c1-pro c1-ultra", "v8.8a fp16fml mte sve2"],
];

function featuresOfProcessor(cpu: string): readonly string[] {
  const row = cpu === "generic" ? undefined : BY_PROCESSOR.find(([names]) => ` ${names} `.includes(` ${cpu} `));
  return ["neon", ...row?.[1].split(" ") ?? []];
}

export const PROCESSORS: Omit<Extensions, "extend"> = {
  implies: byName(IMPLIED),
  ofCpu: featuresOfProcessor,
  used: ["lse2", "dotprod", "fullfp16", ACCUMULATION_ERRATUM, ...RESERVABLE.keys(), ...RESTRICTIONS],
  attributes: ["noimplicitfloat"],
};

export const REFUSED_FEATURES =
  /^\+(soft-float|execute-only|reserve-x(0|8|1[679]|29)|(call-saved|harden-sls)-.*|tagged-globals|tpidr.*)$/;
