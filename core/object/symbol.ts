/**
 * Names that the linker sees.
 *
 * @module
 */

import type { Global } from "../ir/module.ts";

export type Linkage =
  | "external"
  | "private"
  | "internal"
  | "available_externally"
  | "linkonce"
  | "linkonce_odr"
  | "weak"
  | "weak_odr"
  | "common"
  | "appending"
  | "extern_weak";

export type ThreadLocalModel = "generaldynamic" | "localdynamic" | "initialexec" | "localexec";

/** Where a symbol lies that is at no short, fixed distance from the code: in a large section, or with data that moves. */
export type Area = "large" | "writable";

/** A global of the module, a runtime helper, or a label whose address is taken. Compared by identity. */
export interface LinkSymbol {
  /** One character for each byte of the name, without the object format's prefixes. */
  readonly name: string;
  readonly linkage: Linkage;
  readonly visibility: "default" | "hidden" | "protected";
  /** The IR says `dso_local`. */
  readonly dsoLocal: boolean;
  readonly threadLocal: ThreadLocalModel | undefined;
  /** This module only declares it. */
  readonly isDeclaration: boolean;
  /** The loader must find it at once, and not when it is first called: `nonlazybind`. */
  readonly isBoundEagerly?: boolean;
  /** Set only under the code models and relocation models that keep some symbols apart. */
  readonly area?: Area;
  /** What its address is known to be a multiple of. */
  readonly align: number;
}

const lazySymbols = new Map<string, LinkSymbol>();
const eagerSymbols = new Map<string, LinkSymbol>();

/** A function or variable of the runtime library. */
export function runtimeSymbol(name: string, isBoundEagerly = false): LinkSymbol {
  const known = isBoundEagerly ? eagerSymbols : lazySymbols;
  if (!known.has(name)) {
    known.set(name, {
      ...privateSymbol(name),
      linkage: "external",
      dsoLocal: false,
      isDeclaration: true,
      isBoundEagerly,
    });
  }
  return known.get(name)!;
}

/** Whether `runtimeSymbol` made it. The program's own declaration of the same function is another symbol. */
export function isRuntimeSymbol(symbol: LinkSymbol): boolean {
  return (symbol.isBoundEagerly ? eagerSymbols : lazySymbols).get(symbol.name) === symbol;
}

/** A label that only the assembler sees. */
export function privateSymbol(name: string, align = 1): LinkSymbol {
  return {
    name,
    linkage: "private",
    visibility: "default",
    dsoLocal: true,
    threadLocal: undefined,
    isDeclaration: false,
    isBoundEagerly: false,
    align,
  };
}

/** Whether no other module can name the symbol. */
export function hasLocalLinkage({ linkage }: LinkSymbol): boolean {
  return linkage === "private" || linkage === "internal";
}

/** Whether the symbol surely ends up in the same executable or library as the code that names it. */
export function bindsLocally(symbol: LinkSymbol): boolean {
  if (symbol.linkage === "extern_weak") return false;
  return symbol.dsoLocal || symbol.visibility !== "default" || hasLocalLinkage(symbol);
}

/** Whether a call must read the function's address from the GOT, and not go by way of the linker's stub. */
export function avoidsStub(symbol: LinkSymbol): boolean {
  return symbol.isBoundEagerly === true && !bindsLocally(symbol);
}

/** Whether a call may lead through a stub of the linker's: the function may be in another library, or is chosen on loading. */
export function needsStub(symbol: LinkSymbol): boolean {
  let named = symbol as Partial<Global>;
  while (named.kind === "alias" && named.aliasee!.kind === "global") named = named.aliasee!.global;
  return named.kind === "ifunc" || !bindsLocally(symbol);
}
