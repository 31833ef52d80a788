/**
 * A module of LLVM IR: its globals, and the little else that affects code.
 *
 * Names and strings hold one character for each byte, so text in any encoding passes through unharmed.
 *
 * @module
 */

import type { LinkSymbol } from "../object/symbol.ts";
import type { Position } from "../support/refusal.ts";
import type { ModuleDebugInfo } from "./debug/info.ts";
import type { Body } from "./instruction.ts";
import type { DataLayout } from "./layout.ts";
import type { FunctionType, Type } from "./type.ts";
import type { TagReader } from "./type_tag.ts";
import type { Constant } from "./value.ts";

/** The attributes of an argument or a result that affect how it is passed. */
export interface ParameterAttributes {
  readonly extension: "none" | "signext" | "zeroext";
  /** The type of the copy that the callee gets. */
  readonly byval: Type | undefined;
  /** The pointee of an inline assembly operand. */
  readonly elementType: Type | undefined;
  /** `align`, or zero. */
  readonly align: number;
  /** `alignstack`, or zero. */
  readonly stackAlign: number;
  /**
   * The attributes that have no field here: `sret`, `inreg`, `nest`, `noalias`, `readonly`, `swiftself` and so on. A
   * quoted key keeps its quotes.
   */
  readonly keywords: ReadonlySet<string>;
  /** It has `byval`, `alignstack` or a keyword such as `sret`. If not, its type alone says where it goes. */
  readonly affectsPlace: boolean;
}

export const NO_ATTRIBUTES: ParameterAttributes = {
  extension: "none",
  byval: undefined,
  elementType: undefined,
  align: 0,
  stackAlign: 0,
  keywords: new Set(),
  affectsPlace: false,
};

/** The number in `dereferenceable`, or zero. */
export function dereferenceableBytes(attributes: ParameterAttributes | undefined): number {
  const keyword = attributes && [...attributes.keywords].find((word) => word.startsWith("dereferenceable("));
  return keyword === undefined ? 0 : parseInt(keyword.slice("dereferenceable(".length));
}

/** Keywords such as `nounwind` map to their argument or to "", and quoted keys to their values. */
export type FunctionAttributes = ReadonlyMap<string, string>;

/** All that a caller and a callee must agree on. */
export interface Signature {
  readonly type: FunctionType;
  /** `ccc` unless the IR names another. */
  readonly convention: string;
  readonly result: ParameterAttributes;
  readonly parameters: readonly ParameterAttributes[];
  readonly attributes: FunctionAttributes;
  /** Whether `attributes` has `cold`, which is asked of every call. */
  readonly isCold: boolean;
  /** Whether `attributes` has `returns_twice`, which is asked of every call. */
  readonly returnsTwice: boolean;
  /** Whether `attributes` has `nomerge` or `convergent`, which is asked of every call. */
  readonly isUnmergeable: boolean;
}

export interface Comdat {
  readonly name: string;
  readonly selection: "any" | "exactmatch" | "largest" | "nodeduplicate" | "samesize";
}

/** The metadata on a global that changes the object, by LLVM's names. */
export interface Attachments {
  /** The linker keeps the variable for just as long as it keeps the global of this name. */
  readonly associated?: string;
  /** The linker leaves the variable's section out. */
  readonly exclude?: true;
  /** The 32-bit words that lie before the function, by which a sanitizer checks its type at indirect calls. */
  readonly func_sanitize?: readonly number[];
}

interface GlobalCommon extends LinkSymbol {
  /** Its place in `Module.globals`. */
  readonly index: number;
  readonly addressSpace: number;
  /** `unnamed_addr`: only its content matters, so the linker may merge it. */
  readonly unnamedAddress: boolean;
  /** `local_unnamed_addr`: its address does not matter to this module. */
  readonly locallyUnnamedAddress: boolean;
  /** Something may replace its content before the program starts. */
  readonly externallyInitialized: boolean;
  /** Only COFF knows of DLLs. */
  readonly dllStorage?: "dllimport" | "dllexport";
  readonly section: string | undefined;
  readonly comdat: Comdat | undefined;
  readonly attachments: Attachments | undefined;
  readonly position: Position;
}

/** How far code may have to reach for an address. */
export type CodeModel = "tiny" | "small" | "kernel" | "medium" | "large";

/** In the order of their numbers. */
export const CODE_MODELS: readonly CodeModel[] = ["tiny", "small", "kernel", "medium", "large"];

/** A variable that a module defines or declares. */
export interface GlobalVariable extends GlobalCommon {
  readonly kind: "variable";
  readonly valueType: Type;
  readonly isConstant: boolean;
  readonly initializer: Constant | undefined;
  /** Its own, in place of the module's. */
  readonly codeModel: CodeModel | undefined;
}

export interface GlobalFunction extends GlobalCommon {
  readonly kind: "function";
  readonly signature: Signature;
  /** Its name starts with `llvm.`. */
  readonly isIntrinsic: boolean;
  readonly personality: Constant | undefined;
  /** Data that lies just before its address. */
  readonly prefix: Constant | undefined;
  /** Bytes that lie at its address, and run before its code. */
  readonly prologue: Constant | undefined;
  /** The name after `gc`. */
  readonly collector: string | undefined;
  /** Reads a definition's body afresh, or refuses. Nothing keeps the result, so memory follows the largest function. */
  readonly readBody: (() => Body) | undefined;
}

export interface GlobalAlias extends GlobalCommon {
  readonly kind: "alias" | "ifunc";
  readonly valueType: Type;
  /** An ifunc's resolver. */
  readonly aliasee: Constant;
}

/** A numbered global such as `@0` is named `__unnamed_0`. */
export type Global = GlobalVariable | GlobalFunction | GlobalAlias;

/** One key and its number in `!nvvm.annotations`, such as "kernel" and 1. */
export type Annotation = readonly [key: string, value: number];

/** The globals and settings of one file of IR. Bodies are read on demand. */
export interface Module {
  readonly sourceFileName: string | undefined;
  readonly triple: string | undefined;
  readonly layout: DataLayout;
  /** In the order of the text. */
  readonly globals: readonly Global[];
  /** For each function, the names of the blocks that a `blockaddress` mentions. */
  readonly addressedBlocks: ReadonlyMap<Global, ReadonlySet<string>>;
  /** What it says for debuggers, if anything. */
  readonly debug?: ModuleDebugInfo;
  /** Set if it keeps `!tbaa`. Nodes are known as its source knows them. */
  readonly tagAt?: TagReader;
  /** The lines of `module asm`. */
  readonly assembly: readonly string[];
  /** Where each line of `module asm` is, if the source can tell. */
  readonly assemblyPositions: readonly Position[];
  /** The module flags that are integers or strings, such as "PIE Level" and "target-abi". */
  readonly flags: ReadonlyMap<string, number | string>;
  /** By the global's name. A list of numbers gives its key once for each. */
  readonly annotations: ReadonlyMap<string, readonly Annotation[]>;
  /** Where each list of named metadata is. */
  readonly namedMetadata: ReadonlyMap<string, Position>;
  /** Reads the strings in each node of a list of named metadata. A function's code may not depend on them. */
  readonly namedStrings: (name: string) => readonly (readonly string[])[];
}
