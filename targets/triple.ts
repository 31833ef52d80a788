/**
 * Target triples. Their parts after the architecture come in any order, and any of them may be missing.
 *
 * @module
 */

/**
 * What a triple says of the operating system, as far as that changes the code. `linux` also stands for the other
 * kernels that run glibc. `other` is any system that follows the architecture's ELF ABI and no more, such as FreeBSD.
 * `foreign` is one with rules that we do not have.
 */
export type System =
  | "android"
  | "apple"
  | "foreign"
  | "fuchsia"
  | "linux"
  | "none"
  | "openbsd"
  | "openharmony"
  | "other"
  | "windows";

export interface Triple {
  readonly text: string;
  /** As the triple spells it. */
  readonly architecture: string;
  readonly system: System;
  /** Android's API level, or zero. */
  readonly apiLevel: number;
  /** The last part after the architecture, such as `gnueabihf`, or the empty string. */
  readonly environment: string;
  /** The last part asks for 32-bit pointers on a 64-bit machine, or for signed ones. */
  readonly hasOtherPointers: boolean;
}

/** Each pattern matches a part without its version. The first row that matches any part decides. */
const SYSTEMS: readonly (readonly [System, RegExp])[] = [
  ["windows", /^(windows|win|mingw|cygwin|cygnus|uefi)$/],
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

export function parseTriple(text: string): Triple {
  const [architecture, ...parts] = text.replace(/^x86-64\b/, "x86_64").split("-");
  const words = parts.map((part) => part.replace(/[\d.]+$/, ""));
  const named = SYSTEMS.find(([, pattern]) => words.some((word) => pattern.test(word)))?.[0];
  const isBare = words.includes("none") || words.every((word) => BARE.test(word));
  const environment = parts.at(-1) ?? "";
  return {
    text,
    architecture,
    system: named ?? (isBare ? "none" : "other"),
    apiLevel: Number(/^android\D*(\d+)/.exec(environment)?.[1] ?? 0),
    environment,
    hasOtherPointers: /(x32|ilp32|pauthtest)$/.test(environment),
  };
}
