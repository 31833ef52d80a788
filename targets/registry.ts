/**
 * The stock targets, by triple. Each is loaded, and builds its tables, when it is first asked for. `preload.ts` loads them all.
 *
 * A target is composed in four steps. The machine's record has the architecture's standard ABI, on ELF and Linux. The
 * triple's ABI, its object format and its system then each replace what they do differently.
 *
 * @module
 */

import type { FormatFamily } from "../core/object/format.ts";
import type { Target } from "../core/support/exported.ts";
import { Part } from "../core/support/on_demand.ts";
import { NO_POSITION, type Position, refuse } from "../core/support/refusal.ts";
import { amended, subtargetFor } from "../core/target/features.ts";
import type { CompileOptions } from "../core/target/options.ts";
import type { AbiFamily, Triple } from "../core/target/triple.ts";
import { forSystem, type SystemDifferences } from "./kit/systems.ts";
import { parseTriple } from "./triple.ts";

/** Gives the parts of a record that something replaces. */
type Amendment = (target: Target, triple: Triple) => Partial<Target>;

/** What one machine's folder has. */
interface Offer {
  /** The machine's record. */
  readonly machine: (triple: Triple) => Target;
  readonly systems?: SystemDifferences;
}

interface Registration {
  /** How a triple may spell the architecture; the usual way first. */
  readonly architectures: readonly string[];
  readonly offer: () => Offer;
  /** The architectures of its family that it does not serve, each with the reason to give. */
  readonly relatives?: readonly (readonly [RegExp, string])[];
  /** The ABIs that it has besides the standard one. */
  readonly abis?: Partial<Record<AbiFamily, Amendment>>;
  /** The object formats that it has besides ELF. */
  readonly formats?: Partial<Record<FormatFamily, Amendment>>;
  /** Its record for Windows, which differs in too much to be an amendment. */
  readonly windows?: () => Offer;
  /** Its triples say how floats are passed. */
  readonly hasFloatAbis?: boolean;
}

/** Only a triple makes one of these needed, so they are not among the declared parts. */
export const MACHINE_PARTS = {
  x86_64: new Part(() => import("./x86/target.ts")),
  x86_64MachO: new Part(() => import("./x86/mach_o.ts")),
  x86_64Windows: new Part(() => import("./x86/windows/target.ts")),
  i386: new Part(() => import("./x86/i386/target.ts")),
  aarch64: new Part(() => import("./aarch64/target.ts")),
  aarch64Apple: new Part(() => import("./aarch64/apple.ts")),
  aarch64MachO: new Part(() => import("./aarch64/mach_o.ts")),
  riscv: new Part(() => import("./riscv/target.ts")),
  arm: new Part(() => import("./arm/target.ts")),
  ppc64le: new Part(() => import("./ppc64/target.ts")),
  s390x: new Part(() => import("./s390x/target.ts")),
  sparc64: new Part(() => import("./sparc64/target.ts")),
  mipsel: new Part(() => import("./mips/target.ts")),
  bpf: new Part(() => import("./bpf/target.ts")),
  msp430: new Part(() => import("./msp430/target.ts")),
  avr: new Part(() => import("./avr/target.ts")),
  hexagon: new Part(() => import("./hexagon/target.ts")),
  nvptx64: new Part(() => import("./nvptx/target.ts")),
  wasm32: new Part(() => import("./wasm/target.ts")),
} as const;

const { x86_64, aarch64, aarch64Apple, aarch64MachO, riscv, arm, s390x, msp430, nvptx64, wasm32 } = MACHINE_PARTS;

/** As clang and Rust spell them, after "arm" or "thumb". */
const ARM_VERSIONS =
  `v7 v7a v7l v7neon v7ve v7m v7em v8m.main v8 v8a v8l v8.1a v8.2a v8.3a v8.4a v8.5a v8.6a v8.7a v8.8a
  v8.9a v9 v9a v9.1a v9.2a v9.3a v9.4a v9.5a v9.6a v9.7a`.split(/\s+/);

const REGISTRY: readonly Registration[] = [
  {
    architectures: ["x86_64", "amd64"],
    offer: () => ({ machine: x86_64.get().x86_64, systems: x86_64.get().X86_64_SYSTEMS }),
    windows: () => ({ machine: MACHINE_PARTS.x86_64Windows.get().windows }),
    abis: { apple: (target) => MACHINE_PARTS.x86_64MachO.get().withAppleAbi(target) },
    formats: { machO: (target, triple) => MACHINE_PARTS.x86_64MachO.get().withMachO(target, triple) },
  },
  {
    architectures: ["i386", "i486", "i586", "i686"],
    offer: () => ({ machine: MACHINE_PARTS.i386.get().i386, systems: MACHINE_PARTS.i386.get().I386_SYSTEMS }),
  },
  {
    architectures: ["aarch64", "arm64"],
    offer: () => ({ machine: aarch64.get().aarch64, systems: aarch64.get().AARCH64_SYSTEMS }),
    abis: { apple: (target) => aarch64Apple.get().withAppleAbi(target) },
    formats: { machO: (target, triple) => aarch64MachO.get().withMachO(target, triple) },
  },
  {
    architectures: ["riscv32", ..."i im ima imc imac imafc gc".split(" ").map((letters) => `riscv32${letters}`)],
    offer: () => ({ machine: riscv.get().riscv, systems: riscv.get().RISCV32_SYSTEMS }),
  },
  {
    architectures: ["riscv64", "riscv64gc", "riscv64imac"],
    offer: () => ({ machine: riscv.get().riscv, systems: riscv.get().RISCV64_SYSTEMS }),
  },
  {
    architectures: ["arm", "thumb"].flatMap((state) => [state, ...ARM_VERSIONS.map((version) => state + version)]),
    offer: () => ({ machine: arm.get().arm }),
    hasFloatAbis: true,
  },
  {
    architectures: ["ppc64le", "powerpc64le"],
    offer: () => ({ machine: MACHINE_PARTS.ppc64le.get().ppc64le, systems: MACHINE_PARTS.ppc64le.get().PPC64_SYSTEMS }),
    relatives: [
      [/^(powerpc|ppc)64$/, "big-endian PowerPC is not supported, with ELF or on AIX"],
      [/^(powerpc|ppc)(32)?(le|spe)?$/, "32-bit PowerPC is not supported"],
    ],
  },
  { architectures: ["s390x"], offer: () => ({ machine: s390x.get().s390x }) },
  {
    architectures: ["sparc64", "sparcv9"],
    offer: () => ({
      machine: MACHINE_PARTS.sparc64.get().sparc64,
      systems: MACHINE_PARTS.sparc64.get().SPARC64_SYSTEMS,
    }),
    relatives: [[/^sparc(el)?$/, "32-bit SPARC is not supported, only sparc64"]],
  },
  { architectures: ["mipsel"], offer: () => ({ machine: MACHINE_PARTS.mipsel.get().mipsel }) },
  { architectures: ["bpfel", "bpf"], offer: () => ({ machine: MACHINE_PARTS.bpf.get().bpf }) },
  { architectures: ["bpfeb"], offer: () => ({ machine: MACHINE_PARTS.bpf.get().bpf }) },
  { architectures: ["msp430"], offer: () => ({ machine: msp430.get().msp430 }) },
  { architectures: ["avr"], offer: () => ({ machine: MACHINE_PARTS.avr.get().avr }) },
  { architectures: ["hexagon"], offer: () => ({ machine: MACHINE_PARTS.hexagon.get().hexagon }) },
  { architectures: ["nvptx64"], offer: () => ({ machine: nvptx64.get().nvptx64 }) },
  { architectures: ["wasm32"], offer: () => ({ machine: wasm32.get().wasm32 }) },
];

export const ARCHITECTURES: readonly string[] = REGISTRY.map(({ architectures }) => architectures[0]);

/** The usual name of the triple's architecture, or the triple's own spelling of one that we do not have. */
export function architectureOf(triple: Triple): string | undefined {
  return registrationOf(triple)?.architectures[0] ?? triple.architecture;
}

function registrationOf({ architecture = "" }: Triple): Registration | undefined {
  return REGISTRY.find(({ architectures }) => architectures.includes(architecture));
}

/** Equal for triples for which front ends apply the same calling convention and type sizes. */
function abiKey(triple: Triple): string {
  const registration = registrationOf(triple);
  // Apple's own convention is only for arm64. On x86-64 it follows System V.
  const abi = triple.abi === "apple" && architectureOf(triple) !== "aarch64" ? "standard" : triple.abi;
  const isSoftFloat = Boolean(registration?.hasFloatAbis) && triple.floatAbi !== "hard";
  return [architectureOf(triple), abi, triple.coffFlavor, triple.hasOtherPointers, isSoftFloat].join();
}

/** Whether IR that was made for one triple is right for the other. */
export function haveSameAbi(one: Triple, other: Triple): boolean {
  return abiKey(one) === abiKey(other);
}

/** What turns the machine's record into one for the triple's ABI and format, or `undefined` if it lacks either. */
function amendmentsFor(
  { abi, format, hasOtherPointers }: Triple,
  { abis, formats }: Registration,
): Amendment[] | undefined {
  if (format === undefined || hasOtherPointers) return undefined;
  const needed = [...abi === "standard" ? [] : [abis?.[abi]], ...format === "elf" ? [] : [formats?.[format]]];
  return needed.every((amendment) => amendment !== undefined) ? needed : undefined;
}

function reasonForLacking({ architecture = "" }: Triple): string {
  const relative = REGISTRY.flatMap(({ relatives = [] }) => relatives).find(([names]) => names.test(architecture));
  return relative?.[1] ?? `the architectures are ${ARCHITECTURES.join(", ")}`;
}

/** The target for a triple, which is refused at `position` if there is none. */
export function composeTarget(triple: Triple, position: Position): Target {
  const cannot = (reason: string): never =>
    refuse(`Cannot compile for ${JSON.stringify(triple.text)}: ${reason}`, position);
  const registration = registrationOf(triple) ?? cannot(reasonForLacking(triple));
  if (triple.format === "coff" && registration.windows && !triple.hasOtherPointers) {
    return registration.windows().machine(triple);
  }
  const amendments = amendmentsFor(triple, registration) ??
    cannot(
      "only ELF systems with their usual pointers, such as Linux, Windows on x86-64, and macOS and iOS on arm64 and x86-64 are supported",
    );
  const { machine, systems } = registration.offer();
  const target = amendments.reduce(
    (base, amendment) => amended(base, (each) => amendment(each, triple)),
    machine(triple),
  );
  return forSystem(target, triple, systems);
}

/** The target for a triple's text, which is refused at `position` if there is none. */
export function targetFor(text: string, position: Position): Target {
  return composeTarget(parseTriple(text), position);
}

/**
 * The record of a stock target, to check or to vary. It is fixed for one processor, so functions' features no longer
 * change it. It throws if there is none for the triple.
 *
 * @example Doing without division
 * ```ts
 * import assert from "node:assert/strict";
 * import { compile, kit, stockTarget, unwrap } from "../mod.ts";
 *
 * const target = kit.produce(stockTarget("aarch64"), (draft) => {
 *   draft.legality.actions.push(kit.castDraft(kit.actions("expand", [kit.Op.sdiv], [kit.i64])));
 * });
 * const source = "define i64 @f(i64 %a, i64 %b) { %q = sdiv i64 %a, %b  ret i64 %q }";
 * assert(unwrap(compile(source, { target })).includes("__divdi3"));
 * ```
 */
export function stockTarget(triple: string, processor?: Pick<CompileOptions, "cpu" | "features">): Target {
  const { extensions: _, ...fixed } = subtargetFor(targetFor(triple, NO_POSITION), { options: processor ?? {} });
  return fixed;
}
