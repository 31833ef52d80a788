/**
 * How COFF assembly spells symbols.
 *
 * @module
 */

import type { LinkSymbol } from "../../../core/object/symbol.ts";
import { linkedName, mangle } from "../text.ts";

/** What assemblers take for the current address, a register, a label of their own or a section. */
const RESERVED = /^(%|\.($|L|\.|debug_|(text|[rpx]?data|bss|tls|[cd]tors|CRT|drectve)([.$]|$)))/;

export function symbolName(symbol: Pick<LinkSymbol, "name" | "linkage">): string {
  return symbol.linkage === "private" ? `.L.${mangle(symbol.name)}` : linkedName(symbol, "", RESERVED);
}
