/**
 * What a caller can ask of the compiler.
 *
 * @module
 */

import type { CodeModel, Module } from "../ir/module.ts";
import type { CompileError } from "../support/diagnostic.ts";
import type { Target } from "../support/exported.ts";
import type { RelocationModel } from "./code_model.ts";
import type { Plugin } from "./plugin.ts";
import type { FloatAbi } from "./triple.ts";

/** Assembly, an object file for a linker, a finished WebAssembly module, an executable, or a shared library. */
export type FileType = "asm" | "obj" | "wasm" | "exe" | "shared";

/** Whether a type of file is made by linking. */
export function isImage(type: FileType | undefined): type is "exe" | "shared" {
  return type === "exe" || type === "shared";
}

/** How to compile. Most of these mirror the command line's flags. */
export interface CompileOptions<Type extends FileType = FileType> {
  /** What to write; `asm` by default. */
  readonly fileType?: Type;
  /** The shared libraries that an executable or a library needs besides the C library: `z`, or `libz.so.1`. */
  readonly libraries?: readonly string[];
  /** The folders in which the loader looks for those first. `$ORIGIN` is the image's own. */
  readonly runPaths?: readonly string[];
  /** The system to compile for: by default the module's, and failing that `defaultTriple`. */
  readonly triple?: string;
  /** A target of your own, or a stock one that you have varied. Triples are then not looked at. */
  readonly target?: Target;
  /** Rules and phases of your own. */
  readonly plugin?: Plugin;
  /** The triple for a module that names none; `x86_64-linux-gnu` by default. The command line passes the host's. */
  readonly defaultTriple?: string;
  /** 0 takes the fast path. 1 and 2, the default, do as `llc` does. 3 first optimizes the IR, as `opt` would. */
  readonly optLevel?: 0 | 1 | 2 | 3;
  /** The processor whose features may be used, unless a function names its own. `native` is this machine's. */
  readonly cpu?: string;
  /** Features to turn on or off, such as `["+avx2", "-bmi"]`. They win over a function's own. */
  readonly features?: readonly string[];
  /** On ARM, how floats are passed; by default as the triple says. `softfp` is `soft` with the float unit in use. */
  readonly floatAbi?: FloatAbi;
  /** One of the target's ABIs, such as RISC-V's `lp64f`. It must agree with the module's, if that names one. */
  readonly targetAbi?: string;
  /** Where a product may be fused into a sum: anywhere, where the IR allows it (`on`, the default), or nowhere. */
  readonly fpContract?: "fast" | "on" | "off";
  /** What the code may be linked into: a shared library too (`pic`, the default), or only an executable. */
  readonly relocationModel?: RelocationModel;
  /** How far apart code and data may lie; by default as the module says, and failing that `small`. */
  readonly codeModel?: CodeModel;
  /** On x86-64, under the medium and large models, a variable of more bytes lies in a large section. */
  readonly largeDataThreshold?: number;
  /** On BPF, the most bytes in a frame, for a system that gives more than Linux's 512. */
  readonly bpfStackSize?: number;
  /** What the stack is aligned to at each call, in bytes; by default as the module says, and failing that the ABI. */
  readonly stackAlignment?: number;
  /** Which functions keep a frame pointer, of those that have no "frame-pointer" attribute. */
  readonly framePointer?: "all" | "non-leaf" | "non-leaf-no-reserve" | "reserved" | "none";
  /** Makes `fastcc` callees pop their arguments, so that each `tail` call between them jumps, as with `tailcc`. */
  readonly tailCallOpt?: boolean;
  /** Gives each function a section of its own. */
  readonly functionSections?: boolean;
  /** Gives each variable a section of its own. */
  readonly dataSections?: boolean;
  /** Lists the symbols whose addresses matter, so that a linker may fold the others with their equals. */
  readonly addressSignificance?: boolean;
  /** The version of debug information; by default the module's, and failing that 4. */
  readonly dwarfVersion?: 2 | 3 | 4 | 5;
  /** The syntax of x86-64's instructions in assembly output, and of the module's own assembly; `att` by default. */
  readonly x86AssemblySyntax?: "att" | "intel";
  /** Adds comments on functions and blocks to native assembly. */
  readonly verboseAssembly?: boolean;
  /** Checks and freezes each snapshot, and checks the register allocation. */
  readonly verify?: boolean;
  /** Makes the result each function's snapshot after this phase, as text. */
  readonly stopAfter?: string;
  /** What errors call the input. */
  readonly fileName?: string;
  /** Called for each thing that deserves a word but does not stop the compile, such as an unknown processor. */
  readonly onWarning?: (warning: CompileError) => void;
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

/** One of the combiner's rules has fired. */
export interface RewriteEvent {
  /** Counts the module's rewrites from 1. */
  readonly number: number;
  /** The rule's name. */
  readonly rule: string;
  /** The function's name, without its `@`. */
  readonly functionName: string;
}

/** A phase has finished with a function. */
export interface PhaseEvent {
  /** The phase's name. */
  readonly phase: string;
  /** The function's name, without its `@`. */
  readonly functionName: string;
  /** How long the phase took. */
  readonly milliseconds: number;
  /** The snapshot as text, for people: its form may change. */
  readonly dump: () => string;
}

/** Whether the code is only for an executable, and need not also do for a shared library. */
export function isForExecutable(module: Module, options: CompileOptions): boolean {
  return (options.relocationModel ?? "pic") !== "pic" || Boolean(module.flags.get("PIE Level"));
}
