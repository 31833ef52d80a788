/**
 * A session's symbol table, by the rules of dynamic linking, except that a function's latest definition wins.
 *
 * Each function has one _entry_, which is its address for as long as the session lasts. Every call goes through the
 * entry, even from the module that defines the function, so a redefinition only has to aim it elsewhere. A variable
 * stays where it was first defined. A weak definition gives way to whatever the session has.
 *
 * @module
 */

import type { DataLayout } from "../../core/ir/layout.ts";
import type { Global, GlobalFunction, Module, ParameterAttributes, Signature } from "../../core/ir/module.ts";
import { printType } from "../../core/ir/print/type.ts";
import type { ModuleSource } from "../../core/ir/source.ts";
import { isAggregate, type Type } from "../../core/ir/type.ts";
import { refuse } from "../../core/support/refusal.ts";
import { isEmitted } from "../../passes/emit/globals.ts";
import { type Border, isOffered, outerName } from "./crossing.ts";
import type { Functions } from "./program.ts";

/** What a name stands for in a session. */
export interface Definition {
  readonly global: Global;
  /** A function's entry, or where a variable lies. */
  readonly address: number;
  /** Aims a function's entry at this definition. */
  readonly install?: () => void;
}

/** What a definition says of its own body, and so need not hold of the next one. */
const PROMISES =
  /^(memory|read(none|only)|writeonly|(arg|inaccessible)mem\w*|no(unwind|return|free|sync|recurse|callback)|willreturn|speculatable|alwaysinline|alloc(kind|size))$/;
const PARAMETER_PROMISES = /^(read(none|only)|writeonly|no(capture|free)|returned|captures\b.*|initializes\b.*)$/;
const RESULT_PROMISES = /^(no(alias|nnull|undef)|(range|nofpclass|dereferenceable\w*)\b.*)$/;

function without(promises: RegExp, attributes: ParameterAttributes): ParameterAttributes {
  return { ...attributes, keywords: new Set([...attributes.keywords].filter((word) => !promises.test(word))) };
}

function withoutPromises(signature: Signature): Signature {
  return {
    ...signature,
    result: without(RESULT_PROMISES, signature.result),
    parameters: signature.parameters.map((each) => without(PARAMETER_PROMISES, each)),
    attributes: new Map([...signature.attributes].filter(([name]) => !PROMISES.test(name))),
  };
}

/** Whether other modules see the global. */
export function isShared(global: Global): boolean {
  return isOffered(global) && !global.name.startsWith("llvm.");
}

/** The function that a global is, or is an alias of. */
function functionOf(global: Global): GlobalFunction | undefined {
  if (global.kind === "alias" && global.aliasee.kind === "global") return functionOf(global.aliasee.global);
  return global.kind === "function" ? global : undefined;
}

/** Whether the global is reached through an entry. Data that lies before a function would not lie before its entry. */
export function hasEntry(global: Global): boolean {
  const owner = functionOf(global);
  return owner !== undefined && !owner.prefix && !owner.attachments?.func_sanitize;
}

function typeOf(global: Global): Type {
  return global.kind === "function" ? global.signature.type : global.valueType;
}

export function isCode(global: Global): boolean {
  return typeOf(global).kind === "function";
}

/** A type without the names of its structs, which are each module's own. */
function shapeOf(type: Type): string {
  if (type.kind === "array") return `[${type.length} x ${shapeOf(type.element)}]`;
  if (type.kind === "function") {
    return `${shapeOf(type.result)} (${[...type.parameters.map(shapeOf), ...type.variadic ? ["..."] : []].join(", ")})`;
  }
  if (type.kind !== "struct") return printType(type);
  const fields = `{ ${type.fields.map(shapeOf).join(", ")} }`;
  return type.packed ? `<${fields}>` : fields;
}

const PLACING = /^(sret|inreg|nest|inalloca|swift(self|error|async))/;

/** A function's type, with all else that says where its arguments go. */
function callingOf(global: Global, withExtensions: boolean): string {
  const signature = functionOf(global)?.signature;
  const type = typeOf(global);
  if (type.kind !== "function") return shapeOf(type);
  function passed(type: Type, attributes: ParameterAttributes | undefined): string {
    const { extension = "none", byval, keywords = [] } = attributes ?? {};
    return [
      shapeOf(type),
      ...withExtensions && extension !== "none" ? [extension] : [],
      ...byval ? [`byval(${shapeOf(byval)})`] : [],
      ...[...keywords].flatMap((word) => PLACING.exec(word)?.[0] ?? []).sort(),
    ].join(" ");
  }
  const parameters = type.parameters.map((each, i) => passed(each, signature?.parameters[i]));
  const convention = signature && signature.convention !== "ccc" ? `${signature.convention} ` : "";
  return `${convention}${passed(type.result, signature?.result)} (${
    [...parameters, ...type.variadic ? ["..."] : []].join(", ")
  })`;
}

function kindOf(global: Global): string {
  return isCode(global) ? "a function" : global.threadLocal ? "a thread-local variable" : "a variable";
}

/**
 * Whether a declaration's type suits a variable. Front ends declare a byte or nothing where only the address matters, and
 * describe a union or a padded struct by its first value, so only members that plainly correspond are compared.
 */
function fitsVariable(wanted: Type, actual: Type, layout: DataLayout): boolean {
  if (wanted.kind === "opaque" || wanted.kind === "integer" && wanted.bits === 8) return true;
  if (!isAggregate(wanted) && !isAggregate(actual)) return wanted === actual;
  if (layout.sizeOf(wanted) > layout.sizeOf(actual)) return false;
  if (wanted.kind === "array" && actual.kind === "array") return fitsVariable(wanted.element, actual.element, layout);
  if (wanted.kind !== "struct" || actual.kind !== "struct" || wanted.name?.startsWith("union.")) return true;
  return wanted.fields.length !== actual.fields.length ||
    wanted.fields.every((field, i) => fitsVariable(field, actual.fields[i], layout));
}

export class Names {
  /** The latest of each. */
  readonly functions: Record<string, Functions[string]> = Object.create(null);
  readonly #definitions = new Map<string, Definition>();
  /** The types of functions as they were written in C's terms. Different structs may travel alike. */
  readonly #prototypes = new WeakMap<Global, string>();

  /** `hasPrototype` tells whether a declaration's type is to be taken at its word. C's `int f()` says nothing. */
  constructor(private readonly hasPrototype: (declared: GlobalFunction) => boolean) {}

  /** By the name that the outside knows. */
  find(name: string): Definition | undefined {
    return this.#definitions.get(name);
  }

  #amend(global: Global): Global {
    if (!isShared(global)) return global;
    const known = this.find(outerName(global));
    const far = { dsoLocal: false, visibility: "default" } as const;
    if (global.kind === "variable") {
      if (known === undefined) return global;
      const isConstant = global.isConstant && known.global.kind === "variable" && known.global.isConstant;
      return { ...global, ...far, isConstant };
    }
    if (global.kind !== "function") return { ...global, ...far };
    if (isEmitted(global)) return { ...global, ...far, signature: withoutPromises(global.signature) };
    if (known === undefined) return global;
    // It is not the C library's function of that name.
    const attributes = new Map([...global.signature.attributes, ["nobuiltin", ""]]);
    return { ...global, ...far, signature: { ...global.signature, attributes } };
  }

  /** The source, such that its code assumes nothing of a definition that may be replaced. */
  interposable(source: ModuleSource): ModuleSource {
    return {
      ...source,
      read: (reading): Module => {
        const amend = (global: Global): Global => this.#amend(reading.amend?.(global) ?? global);
        const module = source.read({ ...reading, amend });
        return { ...module, flags: new Map([...module.flags, ["SemanticInterposition", 1]]) };
      },
    };
  }

  #check(global: Global, known: Global, module: Module): void {
    const isDefinition = isEmitted(global);
    const cannot = (reason: string): never =>
      refuse(`Cannot ${isDefinition ? "redefine" : "declare"} "@${outerName(global)}"${reason}`, global.position);
    if (kindOf(global) !== kindOf(known)) cannot(` as ${kindOf(global)}: in the session it is ${kindOf(known)}`);
    const written = [global, known].map((each) => this.#prototypes.get(each));
    const [given, wanted] = written[0] && written[1] && written[0] !== written[1]
      ? written
      : [global, known].map((each) => callingOf(each, isDefinition));
    const fits = isCode(global)
      ? given === wanted || global.kind === "function" && !isDefinition && !this.hasPrototype(global)
      : fitsVariable(typeOf(global), typeOf(known), module.layout);
    if (isDefinition && global.linkage === "external" && !(hasEntry(global) && hasEntry(known))) {
      cannot(
        isCode(global)
          ? ": an ifunc, or a function with prefix data, has only one definition"
          : ": the session has this variable already, so declare it as external, and store to it",
      );
    }
    if (!fits) cannot(` as ${given}: in the session its type is ${wanted}`);
  }

  /** The globals that the module would define for the session. It refuses one that disagrees with what is there. */
  definedBy(module: Module, { source, space }: Border): Global[] {
    return module.globals.filter(isShared).filter((global) => {
      const prototype = source.prototypeOf?.(global.name);
      if (prototype) this.#prototypes.set(global, shapeOf(space.shapes().resolve(prototype.type)));
      const known = this.find(outerName(global));
      if (known) this.#check(global, known.global, module);
      return isEmitted(global) && (known === undefined || global.linkage === "external");
    });
  }

  #set(name: string, definition: Definition | undefined, callable: Functions[string] | undefined): void {
    if (definition) this.#definitions.set(name, definition);
    else this.#definitions.delete(name);
    if (callable) this.functions[name] = callable;
    else delete this.functions[name];
    definition?.install?.();
  }

  /** Makes a module's definitions the session's, and runs its constructors. If those throw, the old ones come back. */
  publish(definitions: readonly Definition[], functions: Functions, construct: () => void): void {
    const undoings = definitions.map((definition) => {
      const name = outerName(definition.global);
      const [old, callable] = [this.find(name), this.functions[name]];
      this.#set(name, definition, functions[name] ?? callable);
      return () => this.#set(name, old, callable);
    });
    try {
      construct();
    } catch (error) {
      for (const undo of undoings) undo();
      throw error;
    }
  }
}
