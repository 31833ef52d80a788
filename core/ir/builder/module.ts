/**
 * Builds a module: its functions and variables.
 *
 * @module
 */

import type { Linkage } from "../../object/symbol.ts";
import { NO_POSITION } from "../../support/refusal.ts";
import { type Draft, draftConstant, draftGlobal } from "../drafts.ts";
import { DataLayout } from "../layout.ts";
import { visitBody, visitGlobal } from "../mentions.ts";
import type { Global, GlobalFunction, GlobalVariable, Module } from "../module.ts";
import { printModule } from "../print.ts";
import { NamedTypes } from "../print/named_types.ts";
import { printType } from "../print/type.ts";
import type { ModuleSource } from "../source.ts";
import type { FunctionType, Type } from "../type.ts";
import type { Constant, GlobalAddress, Value } from "../value.ts";
import { verifyGlobal } from "../verify/globals.ts";
import { BodyDraft, checkGlobals } from "./body.ts";
import { formOf, holdsC } from "./c/forms.ts";
import { type Dependence, dependenceOf } from "./c/needs.ts";
import { C_LOWERING, type TargetChoice, TARGETS } from "./c/part.ts";
import { checkCompletion } from "./completion.ts";
import { bytes, constant, type Operand, zero } from "./constants.ts";
import type { Notes } from "./debug/graph.ts";
import { FunctionNotes, originOf, type SourceOptions } from "./debug/notes.ts";
import { DESCRIBER } from "./debug/part.ts";
import { FunctionBuilder } from "./function.ts";
import { checking, mistake } from "./mistake.ts";
import { encodeName, encodeText } from "./names.ts";
import { alignment, signatureOf, type SignatureOptions } from "./signature.ts";
import { builtSource } from "./source.ts";
import { pointer, ptr } from "./types.ts";

/** What a module is made for, and how. */
export interface ModuleOptions {
  /** The system that the module is made for. Without one, it suits any target. */
  readonly triple?: string;
  /** Computations on constants give constants, and add no instruction. On by default. */
  readonly fold?: boolean;
  /** The `structs` of every function and call that does not give its own. */
  readonly structs?: SignatureOptions["structs"];
}

/** How a function or a variable is linked. */
export interface GlobalOptions {
  /** `external` by default. */
  readonly linkage?: Linkage;
  /** Who outside the executable or library sees it. */
  readonly visibility?: "default" | "hidden" | "protected";
  /** On Windows: that it comes from a DLL, or that the DLL which holds it offers it to others. */
  readonly dllStorage?: "dllimport" | "dllexport";
  /** The section of the object file that holds it. */
  readonly section?: string;
  /** What its address is a multiple of. */
  readonly align?: number;
}

/** What a function has besides its type. */
export interface FunctionOptions extends GlobalOptions, SignatureOptions {
  /** The function that unwinds it, which `invoke` needs. */
  readonly personality?: Value;
  /** Gives it debug information. Without this, `at`, `scope`, `showVariable` and `showValue` add none. */
  readonly source?: SourceOptions;
}

/** What a global variable has besides its type. */
export interface VariableOptions extends GlobalOptions {
  /** Zeros by default. */
  readonly value?: Operand;
  /** It is never written. */
  readonly constant?: boolean;
  /** Another module defines it. */
  readonly declared?: boolean;
  /** Each thread has its own copy of the variable. */
  readonly threadLocal?: boolean;
  /** 0 by default. */
  readonly addressSpace?: number;
  /** Has debuggers show it. */
  readonly source?: SourceOptions;
}

/** The printer writes no layout for it, so the target's own applies. */
const NO_LAYOUT = new DataLayout("", NO_POSITION);

/**
 * Gathers functions and variables. It can stand wherever IR is compiled or run, and it prints as IR.
 *
 * @example Building a function
 * ```ts
 * import assert from "node:assert/strict";
 * import { ir } from "../../../mod.ts";
 *
 * const module = new ir.ModuleBuilder();
 * const f = module.define("twice", ir.signature(ir.i32, [ir.i32]));
 * f.ret(f.mul(f.parameters[0], 2));
 * assert(module.toString().includes("mul i32 %v0, 2"));
 * ```
 */
export class ModuleBuilder {
  readonly #options: ModuleOptions;
  readonly #globals: Global[] = [];
  readonly #addresses = new Map<string, GlobalAddress>();
  readonly #strings = new Map<string, Constant>();
  /** How each declared function passes its values. */
  readonly #declared = new Map<string, SignatureOptions>();
  /** By a global's index. */
  readonly #notes = new Map<number, Notes>();

  /** An empty module. */
  constructor(options: ModuleOptions = {}) {
    this.#options = { ...options };
  }

  /** It has the index of the declaration with its name, if there is one. */
  #draft(kind: Global["kind"], name: string, options: GlobalOptions, addressSpace = 0): Draft<Global> {
    const index = this.#addresses.get(encodeName(name))?.global.index ?? this.#globals.length;
    const { linkage = "external", visibility = "default", section, align } = options;
    const fields = {
      kind,
      linkage,
      visibility,
      dllStorage: options.dllStorage,
      section: section ? encodeName(section) : undefined,
      align: alignment(align),
    };
    return Object.assign(draftGlobal(encodeName(name), index, addressSpace, NO_POSITION), fields);
  }

  #add(global: Global): GlobalAddress {
    const known = this.#addresses.get(global.name);
    if (known) checkCompletion(known.global, global);
    checking(() => verifyGlobal(global, new Map()));
    if (known) {
      // What mentions the declaration holds this very object.
      Object.assign(known.global, global);
      return known;
    }
    const address = Object.assign(draftConstant<GlobalAddress>("global", pointer(global.addressSpace)), { global });
    this.#globals.push(global);
    this.#addresses.set(global.name, address);
    return address;
  }

  #constant(type: Type, operand: Operand): Constant {
    const value = constant(type, operand);
    checkGlobals(value, this.#globals);
    return value;
  }

  #function(name: string, type: FunctionType, options: FunctionOptions, isDeclaration: boolean): Draft<GlobalFunction> {
    return Object.assign(this.#draft("function", name, options) as Draft<GlobalFunction>, {
      signature: signatureOf(type, {
        ...options,
        structs: options.structs ?? (formOf(type) ? "c" : this.#options.structs),
      }),
      isDeclaration,
      isIntrinsic: name.startsWith("llvm."),
      personality: options.personality && this.#constant(ptr, options.personality),
    });
  }

  /** The address of the function or the variable with this name, if there is one. */
  lookUp(name: string): Constant | undefined {
    return this.#addresses.get(encodeText(name));
  }

  /** A function that is defined elsewhere, or an intrinsic. Naming one again, with the same type, gives the first. */
  declare(name: string, type: FunctionType, options: Omit<FunctionOptions, "personality" | "source"> = {}): Constant {
    const known = this.#addresses.get(encodeText(name));
    if (known?.global.kind !== "function") {
      const address = this.#add(this.#function(name, type, options, true));
      const { convention, structs, result, parameters } = options;
      this.#declared.set(name, { convention, structs, result, parameters });
      return address;
    }
    const had = known.global.signature.type;
    return had === type ? known : mistake(`"@${name}" has type ${printType(had)}, not ${printType(type)}`);
  }

  /**
   * Starts a function. Several may be under way at once, so they can call each other. It completes a declaration of the
   * same name and type, and passes its values as that does.
   */
  define(name: string, type: FunctionType, options: FunctionOptions = {}): FunctionBuilder {
    const notes = options.source && new FunctionNotes(originOf(name, type.result, options.source));
    const address = this.#add(this.#function(name, type, { ...this.#declared.get(name), ...options }, false));
    const owner = address.global as Draft<GlobalFunction>;
    if (notes) this.#notes.set(owner.index, notes);
    const body = new BodyDraft(owner, this.#globals, notes);
    owner.readBody = () => body.finish();
    return new FunctionBuilder(address, body, this.#options);
  }

  /** Makes a global variable, and gives its address. A definition completes a declaration of the same name and type. */
  variable(name: string, type: Type, options: VariableOptions = {}): Constant {
    const { value, declared = false, threadLocal, addressSpace, source } = options;
    if (declared && value !== undefined) mistake(`"@${name}" cannot both be declared and have a value`);
    if (declared && source) mistake(`"@${name}" cannot both be declared and have a source`);
    const origin = source && originOf(name, type, source);
    const address = this.#add(
      Object.assign(this.#draft("variable", name, options, addressSpace) as Draft<GlobalVariable>, {
        valueType: type,
        isConstant: options.constant ?? false,
        isDeclaration: declared,
        threadLocal: threadLocal ? "generaldynamic" : undefined,
        initializer: declared ? undefined : this.#constant(type, value === undefined ? zero(type) : value),
      }),
    );
    if (origin) this.#notes.set(address.global.index, { origin });
    return address;
  }

  /** Replaces a variable's first value: for one that holds its own address, or a later global's. */
  initialize(variable: Value, value: Operand): void {
    checkGlobals(variable, this.#globals);
    const global = variable.kind === "global" ? variable.global : undefined;
    if (global?.kind !== "variable" || global.isDeclaration) mistake("This is no variable that the module defines");
    const changed = { initializer: this.#constant(global.valueType, value) };
    checking(() => verifyGlobal({ ...global, ...changed }, new Map()));
    Object.assign(global, changed);
  }

  /** The address of a C string: the text's UTF-8, and a NUL. Equal texts share one. */
  string(text: string): Constant {
    if (!this.#strings.has(text)) {
      let number = this.#strings.size;
      while (this.#addresses.has(`.string.${number}`)) number++;
      const value = bytes(`${text}\0`);
      const options = { value, constant: true, linkage: "private" } as const;
      this.#strings.set(text, this.variable(`.string.${number}`, value.type, options));
    }
    return this.#strings.get(text)!;
  }

  /**
   * The module as LLVM IR. Every function must be complete. Debug information that holds sizes or offsets is written for
   * the target or the data layout that is given, or else for a 64-bit little-endian machine. What follows C's rules is
   * written for the target that is given, or else the module's, or else x86-64 Linux. The text then says so.
   */
  toString(target?: TargetChoice | string): string {
    const { module: draft, dependence } = this.#snapshot();
    if (typeof target === "object" || dependence === "text") return this.#printFor(draft, target);
    const layout = target === undefined ? undefined : checking(() => new DataLayout(target, NO_POSITION));
    if (this.#notes.size > 0) return DESCRIBER.get().printDescribed(draft, this.#notes, layout);
    return printModule({ ...draft, layout: layout ?? NO_LAYOUT });
  }

  #printFor(draft: Module, given: TargetChoice | string = {}): string {
    if (typeof given === "string" && draft.triple === undefined) {
      mistake("A data layout does not say how C passes values: give toString a target, as in { triple }");
    }
    const choice = typeof given === "string" ? {} : given;
    const triple = choice.triple ?? draft.triple ?? (choice.target ? undefined : "x86_64-unknown-linux-gnu");
    return checking(() =>
      C_LOWERING.get().printLowered(
        { ...draft, triple },
        this.#notes,
        TARGETS.find!(draft.triple, { ...choice, triple }),
      )
    );
  }

  /**
   * The module as it is now, for compiling. Every function must be complete.
   *
   * @internal
   */
  toSource(): ModuleSource {
    const { module: draft, dependence } = this.#snapshot();
    // Every block has ended, so only new blocks could get more spots.
    const notes = Array.from(this.#notes, ([index, { origin, spots, showings }]): [number, Notes] => [
      index,
      { origin, spots, showings: showings?.slice() },
    ]);
    if (dependence !== "none") return C_LOWERING.get().loweredSource(draft, new Map(notes));
    return notes.length === 0 ? builtSource(draft) : DESCRIBER.get().describedSource(draft, new Map(notes));
  }

  #snapshot(): { module: Module; dependence: Dependence } {
    const { triple } = this.#options;
    const types = new MentionedTypes();
    const module: Module = {
      sourceFileName: undefined,
      triple: triple ? encodeText(triple) : undefined,
      layout: NO_LAYOUT,
      globals: checking(() => this.#globals.map((global) => snapshotOf(global, types))),
      addressedBlocks: new Map(),
      assembly: [],
      assemblyPositions: [],
      flags: new Map(),
      annotations: new Map(),
      namedMetadata: new Map(),
      namedStrings: () => [],
    };
    return { module, dependence: types.hasC || this.#showsC() ? "text" : dependenceOf(module) };
  }

  /** Whether a debugger is shown one of C's types. */
  #showsC(): boolean {
    return [...this.#notes.values()].some(({ origin, showings = [] }) =>
      [origin.type, ...showings.map(({ variable }) => variable.type)].some((shown) => shown && holdsC(shown.type))
    );
  }
}

/** Also notices C's types. */
class MentionedTypes extends NamedTypes {
  hasC = false;

  override type(type: Type): void {
    this.hasC ||= holdsC(type);
    super.type(type);
  }
}

/** A copy that later calls of the builder leave alone. `types` checks all that it mentions. */
function snapshotOf(global: Global, types: NamedTypes): Global {
  visitGlobal(global, types);
  if (global.kind !== "function" || global.readBody === undefined) return { ...global };
  const body = global.readBody();
  visitBody(body, types);
  return { ...global, readBody: () => body };
}
