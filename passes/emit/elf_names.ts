/**
 * How ELF assembly spells symbols.
 *
 * Assemblers read any quoted name in a directive, but their operand parsers stumble over quotes, commas and
 * the like. Code and data therefore reach such a symbol through a plain stand-in, declared by `.weakref`.
 *
 * @module
 */

import type { Comdat, Global } from "../../core/ir/module.ts";
import type { LinkSymbol } from "../../core/object/symbol.ts";
import type { Writer } from "../../core/object/writer.ts";
import { linkedName, mangle, prefixedName } from "./text.ts";

/** What assemblers take for the current address, a register, a label of their own or a section. */
const RESERVED =
  /^(%|\.($|L|\.|debug_|(text|t?data|t?bss|rodata|(pre)?init_array|fini_array|note|eh_frame|gcc_except_table|group)(\.|$)))/;

const definedNames = new WeakMap<LinkSymbol, string>();

/** The name in the symbol's definition, and in directives about it. */
export function definedName(symbol: LinkSymbol): string {
  let name = definedNames.get(symbol);
  if (name !== undefined) return name;
  name = symbol.linkage === "private" ? `.L.${mangle(symbol.name)}` : linkedName(symbol, "", RESERVED);
  definedNames.set(symbol, name);
  return name;
}

export function symbolName(symbol: LinkSymbol): string {
  const name = definedName(symbol);
  return name[0] === '"' ? `.LS.${mangle(prefixedName(symbol, ""))}` : name;
}

/** A linker lets no library bind directly to a symbol that it exports, but takes a private alias for one. */
export function libraryName(symbol: LinkSymbol): string {
  const { dsoLocal, linkage, visibility, isDeclaration, threadLocal, kind, comdat } = symbol as Global;
  const isOurs = dsoLocal && linkage === "external" && visibility === "default" && !isDeclaration && !comdat;
  return isOurs && !threadLocal && kind !== "ifunc" ? `.LL.${mangle(symbol.name)}` : symbolName(symbol);
}

export function groupName({ name }: Comdat): string {
  return linkedName({ name, linkage: "external" }, "", RESERVED);
}

/** Goes before any use. A symbol named only by `.weakref` would be weak. */
export function declareStandIn(out: Writer, global: Global): void {
  const name = definedName(global);
  const standIn = name[0] === '"' ? symbolName(global) : name;
  if (standIn === name) return;
  out.standIn(standIn, name);
  if (global.linkage === "external" || global.linkage === "available_externally") out.scope(name, "global");
}
