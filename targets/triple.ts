/**
 * Reads target triples. Their parts after the architecture come in any order, and any of them may be missing.
 *
 * @module
 */

import type { FormatFamily } from "../core/object/format.ts";
import type { AbiFamily, System, Triple } from "../core/target/triple.ts";

/** Each pattern matches a part without its version. The first row that matches any part decides. */
const SYSTEMS: readonly (readonly [System, RegExp])[] = [
  ["foreign", /^(cygwin|cygnus|msys)$/],
  ["windows", /^(windows|win|mingw|uefi)$/],
  ["apple", /^(darwin|macosx?|ios)$/],
  ["foreign", /^(apple|tvos|watchos|xros|visionos|bridgeos|driverkit|zos|aix|ps|nacl|macho|x?coff|goff)$/],
  ["android", /^android/],
  ["openharmony", /^(ohos|liteos)$/],
  ["linux", /^(linux|hurd|kfreebsd)$/],
  ["fuchsia", /^fuchsia$/],
  ["openbsd", /^openbsd$/],
];

/** The parts that name no system. */
const BARE = /^(|unknown|none|pc|elf|eabi(hf)?)$/;

/** ARM's M profile, which may have no float unit. */
const MICROCONTROLLER = /v\d+e?m/;

/** llc's names for architectures, where a triple has another. */
const LLC_ARCHITECTURES = new Map([["x86-64", "x86_64"], ["x86", "i386"], ["systemz", "s390x"]]);

function abiOf(system: System): AbiFamily {
  return system === "apple" || system === "windows" || system === "foreign" ? system : "standard";
}

function formatOf(abi: AbiFamily, environment: string): FormatFamily | undefined {
  if (abi === "standard" || environment === "elf") return "elf";
  if (abi === "windows") return environment === "macho" ? undefined : "coff";
  return abi === "apple" ? "machO" : undefined;
}

export function parseTriple(text: string): Triple {
  const [architecture, ...parts] = text.replace(/^x86-64\b/, "x86_64").split("-");
  const words = parts.map((part) => part.replace(/[\d.]+$/, ""));
  const [named, spelling] = SYSTEMS.find(([, pattern]) => words.some((word) => pattern.test(word))) ?? [];
  const systemAt = words.findIndex((word) => spelling?.test(word));
  const isBare = words.includes("none") || words.every((word) => BARE.test(word));
  const environment = parts.at(-1) ?? "";
  const system = named ?? (isBare ? "none" : "other");
  const abi = abiOf(system);
  return {
    text,
    architecture: architecture.startsWith("unknown") ? undefined : architecture,
    system,
    systemName: words[systemAt] ?? "",
    systemVersion: parts[systemAt]?.match(/\d+/g)?.map(Number) ?? [],
    abi,
    format: formatOf(abi, environment),
    coffFlavor: abi !== "windows" ? undefined : words.some((word) => /^(mingw|gnu)/.test(word)) ? "mingw" : "msvc",
    apiLevel: Number(/^android\D*(\d+)/.exec(environment)?.[1] ?? 0),
    environment,
    floatAbi: environment.endsWith("hf") || environment === "" && !MICROCONTROLLER.test(architecture) ? "hard" : "soft",
    hasOtherPointers: /(x32|ilp32|pauthtest)$/.test(environment),
  };
}

/** The triple with another architecture, which may be named as llc's `-march` does. */
export function withArchitecture(triple: string, architecture: string): string {
  return [LLC_ARCHITECTURES.get(architecture) ?? architecture, ...triple.split("-").slice(1)].join("-");
}
