/**
 * What a caller can ask of the compiler.
 *
 * @module
 */

import type { Module } from "./ir/module.ts";
import type { Target } from "./target.ts";

/** Assembly, an object file for a linker, or a finished WebAssembly module. */
export type FileType = "asm" | "obj" | "wasm";

export interface CompileOptions<Type extends FileType = FileType> {
  /** `asm` by default. */
  readonly fileType?: Type;
  /** The module's by default, and failing that `defaultTriple`. */
  readonly triple?: string;
  /** A target of your own, or a stock one that you have varied. Triples are then not looked at. */
  readonly target?: Target;
  /** For a module that names no triple; `x86_64-linux-gnu` by default. The command line passes the host's. */
  readonly defaultTriple?: string;
  /** 2 by default. */
  readonly optLevel?: 0 | 1 | 2 | 3;
  readonly cpu?: string;
  /** Such as `["+avx2", "-bmi"]`. */
  readonly features?: readonly string[];
  /** `pic` by default. */
  readonly relocationModel?: "pic" | "static";
  /** By default, what each function's "frame-pointer" attribute says. */
  readonly framePointer?: "all" | "non-leaf" | "none";
  readonly functionSections?: boolean;
  readonly dataSections?: boolean;
  /** Checks each snapshot, and the register allocation. */
  readonly verify?: boolean;
  /** The result is then each function's snapshot after this phase, as text. */
  readonly stopAfter?: string;
  /** Named in errors. */
  readonly fileName?: string;
  /** Called after each phase of each function. */
  readonly observe?: (event: PhaseEvent) => void;
  /**
   * Only so many of the combiner's rewrites fire, counted through the module's functions in order. For
   * bisecting a miscompile. With this or `observeRewrite`, functions are compiled one at a time.
   */
  readonly rewriteLimit?: number;
  /** Called for each rewrite that fires, in order. */
  readonly observeRewrite?: (event: RewriteEvent) => void;
}

export interface RewriteEvent {
  /** From 1. */
  readonly number: number;
  readonly rule: string;
  readonly functionName: string;
}

export interface PhaseEvent {
  readonly phase: string;
  readonly functionName: string;
  readonly milliseconds: number;
  /** The snapshot as text. */
  readonly dump: () => string;
}

/** If not, the code must also do for a shared library. */
export function isForExecutable(module: Module, options: CompileOptions): boolean {
  return options.relocationModel === "static" || Boolean(module.flags.get("PIE Level"));
}
