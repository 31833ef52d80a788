/** What a machine says so that its forms can be filled with operands, and held against llvm-mc. */

import type { CompileOptions, kit } from "../../../mod.ts";

/** Draws one of the choices, from a seeded sequence. */
export type Pick = <T>(choices: readonly T[]) => T;

/** The operand that is wanted. */
export interface Slot {
  pick: Pick;
  form: kit.Form;
  /** The form's template. */
  text: string;
  /** That of the operand's first hole. */
  modifier: string;
  /** The operands before it. */
  earlier: kit.Operand[];
  machine: kit.Machine;
}

/** The default export of each `tests/targets/MACHINE/…sampler.ts`. */
export interface Sampler {
  triple: string;
  processor?: { cpu?: string; features?: string[] };
  /** The folder in `targets/` that declares the forms. */
  folder: string;
  /** For llvm-mc and for llvm-objdump. */
  mcFlags?: string[];
  objdumpFlags?: string[];
  /** There are more than this many. */
  leastForms: number;
  /** Modules whose compiling declares the forms that are made only on demand. */
  modules?: [ir: string, options?: CompileOptions][];
  /** Leaves out a form that is not this machine's, or that stands for nothing by itself. */
  includes?(text: string, form: kit.Form, declaredBy: string): boolean;
  /** The instructions that are not respelled in Intel's syntax. */
  staysUsual?: RegExp;
  conditions?: number[];
  /** Each of these may give `undefined`, for the usual choice. An operand that the encoder refuses is drawn again. */
  immediate?(slot: Slot): bigint | undefined;
  symbol?(slot: Slot): Partial<kit.Displacement> | undefined;
  address?(slot: Slot, usual: Address, registers: kit.RegisterClass): Address | undefined;
  /** An operand that does not fit this form cannot be printed either. */
  printsOnlyWhatFits?(text: string): boolean;
  /** What stands first in llvm-mc's input. */
  header?: string;
  /** A sample as llvm-mc should read it. */
  forMc?(text: string, bytes: number[]): string;
  /** Takes what may rightly differ out of llvm-objdump's listing. */
  plainListing?(listing: string): string;
}

export type Address = [base: kit.Register, index: kit.Register, rest: Partial<kit.Displacement>];

export const SMALL = [0n, 1n, 1n, 2n, 3n, 4n, 7n, 8n, 15n, 16n, 31n, 32n, 63n, 64n, 127n, 128n, 255n];
export const LARGE = [-1n, -128n, -129n, 4095n, 0x5000n, 0x7fffn, 0x12345678n, -0x80000000n];

/** Direct and indirect calls, and tail calls of both kinds. */
export const CALLS = `
  declare void @callee()
  define void @direct(ptr %p) {
    call void @callee()
    call void %p()
    %loaded = load ptr, ptr %p
    call void %loaded()
    tail call void @callee()
    ret void
  }
  define void @indirect(ptr %p) {
    tail call void %p()
    ret void
  }`;

/** Prefetches, interleaved accesses, and a call of each of these intrinsics. */
export function rareInstructions(intrinsics: string[]) {
  const mask = (list) => `<${list.length} x i32> <${list.map((lane) => `i32 ${lane}`).join(", ")}>`;
  const interleaved = (members) => {
    const wide = `<${4 * members} x i32>`, lanes = Array.from({ length: 4 * members }, (_, i) => i);
    return `define void @structures${members}(ptr %p, ptr %q, <${2 * members} x i32> %a, <${2 * members} x i32> %b) {
      %all = load ${wide}, ptr %p
      %one = shufflevector ${wide} %all, ${wide} poison, ${mask(lanes.filter((lane) => lane % members === 1))}
      store <4 x i32> %one, ptr %p
      %mixed = shufflevector <${2 * members} x i32> %a, <${2 * members} x i32> %b,
        ${mask(lanes.map((lane) => lane % members * 4 + Math.floor(lane / members)))}
      store ${wide} %mixed, ptr %q
      ret void
    }`;
  };
  const prefetches = [0, 1].flatMap((write) =>
    [0, 3].map((keep) => `void @llvm.prefetch.p0(ptr %p, i32 ${write}, i32 ${keep}, i32 1)`)
  );
  return `${[2, 3, 4].map(interleaved).join("\n")}
    declare void @llvm.prefetch.p0(ptr, i32, i32, i32)
    ${intrinsics.map((call) => `declare ${call.replace(/ \d\)/, ")")}`).join("\n")}
    define void @rare(ptr %p) {
      ${[...intrinsics, ...prefetches].map((call) => `call ${call}`).join("\n")}
      ret void
    }
    ${CALLS}`;
}
