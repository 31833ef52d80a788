/**
 * What a target triple means. `targets/triple.ts` reads one, and nothing else looks into its text.
 *
 * @module
 */

import type { CoffFlavor } from "../object/coff.ts";
import type { FormatFamily } from "../object/format.ts";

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

/**
 * Whose rules a system follows for calls and for the sizes of types. `standard` is the architecture's own ABI for ELF,
 * and `foreign` is any that we do not know.
 */
export type AbiFamily = "standard" | "apple" | "windows" | "foreign";

/** Floats travel in integer registers unless it is `hard`. With `soft`, only features can promise a float unit. */
export type FloatAbi = "soft" | "softfp" | "hard";

/** A target triple, parsed. */
export interface Triple {
  /** The triple as it was written, for messages. */
  readonly text: string;
  /** The architecture as the triple spells it, or `undefined` if the triple says that it is unknown. */
  readonly architecture: string | undefined;
  /** The operating system. */
  readonly system: System;
  /** The part that names the system, such as `macosx`, without its version. It is empty if none does. */
  readonly systemName: string;
  /** The numbers that end that part. */
  readonly systemVersion: readonly number[];
  /** Whose rules the system follows for calls. */
  readonly abi: AbiFamily;
  /** The system's kind of object file, or `undefined` if it is one that we do not know. */
  readonly format: FormatFamily | undefined;
  /** For COFF, whose toolchain it is for. */
  readonly coffFlavor?: CoffFlavor;
  /** Android's API level, or zero. */
  readonly apiLevel: number;
  /** The last part after the architecture, such as `gnueabihf`, or the empty string. */
  readonly environment: string;
  /** For a machine that has several. It is `soft` if the triple has an environment, and that does not end in `hf`. */
  readonly floatAbi: FloatAbi;
  /** The last part asks for 32-bit pointers on a 64-bit machine, or for signed ones. */
  readonly hasOtherPointers: boolean;
}
