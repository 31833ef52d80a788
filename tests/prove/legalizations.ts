/**
 * Proves the legalizations of the stock targets. Those that several share are listed once.
 *
 * @module
 */

import "../../targets/preload.ts";
import type { Meanings } from "../../core/meaning/meanings.ts";
import { LegalizationProver } from "../../api/testing/prove/legalization/prove_legalizations.ts";
import type { Finding } from "../../api/testing/prove/verdict.ts";
import type { Target } from "../../core/target/target.ts";
import { X86_64_MEANINGS } from "../../targets/x86/meanings/meanings.ts";
import { AARCH64_MEANINGS } from "../../targets/aarch64/meanings/meanings.ts";
import { RISCV64_MEANINGS } from "../../targets/riscv/meanings/meanings.ts";
import { ARM_MEANINGS } from "../../targets/arm/meanings/meanings.ts";
import { PPC64_MEANINGS } from "../../targets/ppc64/meanings/meanings.ts";
import { S390X_MEANINGS } from "../../targets/s390x/meanings/meanings.ts";
import { WASM_MEANINGS } from "../../targets/wasm/meanings/meanings.ts";
import { stockTarget } from "../../targets/registry.ts";
import { BARE_TARGETS } from "./bare_targets.ts";

interface Machine {
  readonly name: string;
  readonly target: () => Target;
  readonly meanings?: Meanings;
  /** It is asked only for these operations. */
  readonly subjects?: RegExp;
}

function stock(triple: string, meanings?: Meanings, cpu?: string, ...features: string[]): Machine {
  const name = [triple.split("-")[0], ...cpu ? [cpu] : [], ...features].join(" ");
  return { name, target: () => stockTarget(triple, { cpu, features }), meanings };
}

const MACHINES: readonly Machine[] = [
  stock("x86_64-linux-gnu", X86_64_MEANINGS),
  stock("x86_64-linux-gnu", X86_64_MEANINGS, "x86-64-v2"),
  stock("x86_64-linux-gnu", X86_64_MEANINGS, "x86-64-v3"),
  stock("x86_64-linux-gnu", X86_64_MEANINGS, "x86-64-v4"),
  stock("i686-linux-gnu", undefined, "i686"),
  // Its lanes may be wider than its words. In all else its vectors are x86-64's.
  { ...stock("i686-linux-gnu", X86_64_MEANINGS, "pentium4"), subjects: / v2i64$/ },
  stock("aarch64-linux-gnu", AARCH64_MEANINGS),
  stock("aarch64-linux-gnu", AARCH64_MEANINGS, "neoverse-v2", "+strict-align"),
  stock("riscv64-linux-gnu", RISCV64_MEANINGS),
  stock("riscv64-linux-gnu", RISCV64_MEANINGS, undefined, "+zba", "+zbb", "+zbs", "+zicond"),
  stock("riscv64-linux-gnu", RISCV64_MEANINGS, undefined, "+v"),
  stock("riscv32i-unknown-elf"),
  stock("armv7-linux-gnueabihf", ARM_MEANINGS, undefined, "+neon"),
  stock("ppc64le-linux-gnu", PPC64_MEANINGS),
  stock("s390x-linux-gnu", S390X_MEANINGS, "z14"),
  stock("sparc64-linux-gnu"),
  stock("mipsel-linux-gnu"),
  stock("bpfel"),
  stock("msp430"),
  stock("avr"),
  stock("hexagon"),
  stock("nvptx64-nvidia-cuda"),
  stock("wasm32", WASM_MEANINGS, undefined, "+simd128"),
  ...BARE_TARGETS.map(([name, target, subjects]) => ({ name, target, subjects })),
];

/** What CI has time for: a narrow, a legal and a wide integer on a few machines, and one vector on most. */
const QUICK = new RegExp([
  String.raw`^(x86_64|aarch64|riscv64|sparc64|bare[a-z ]*): \w+( to| from)? i(7|32|128)$`,
  String
    .raw`^(x86_64|x86_64 x86-64-v3|aarch64|armv7.*|ppc64le|s390x.*|wasm32.*|bare.*): [\w.]+( to| from)? v4i(16|32)$`,
  String.raw`^x86_64: .(div|rem) i(8|64) by constants$`,
].join("|"));

export interface Selection {
  /** It is held against the machine's name and the operation's, as in `aarch64: ctpop i32`. */
  readonly filter?: RegExp;
  readonly isQuick: boolean;
}

export async function proveStockLegalizations({ filter, isQuick }: Selection): Promise<Finding[]> {
  const prover = new LegalizationProver();
  const byKey = new Map<string, { readonly finding: Finding; readonly machines: string[] }>();
  for (const { name, target, meanings, subjects } of MACHINES) {
    const isWanted = (subject: string): boolean =>
      (subjects?.test(subject) ?? true) &&
      [filter, isQuick ? QUICK : undefined].every((each) => each?.test(`${name}: ${subject}`) ?? true);
    for (const { key, ...finding } of await prover.prove(target(), meanings, isWanted)) {
      if (!byKey.has(key)) byKey.set(key, { finding, machines: [] });
      byKey.get(key)!.machines.push(name);
    }
  }
  return Array.from(
    byKey.values(),
    ({ finding, machines }) => ({ ...finding, name: `${machines.join(", ")}: ${finding.name}` }),
  );
}
