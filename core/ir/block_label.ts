/**
 * The label behind a `blockaddress`, and which symbols name code.
 *
 * @module
 */

import { type LinkSymbol, privateSymbol } from "../object/symbol.ts";
import type { Global } from "./module.ts";

/** Equal by name, not by identity. No global's name holds a NUL, so it meets none of theirs. */
export function blockLabel(owner: Global, blockName: string): LinkSymbol {
  return privateSymbol(`block\0${owner.index}.${blockName}`);
}

/** Whether the symbol is a function, an alias of one, or a block's label. */
export function namesCode(symbol: LinkSymbol): boolean {
  const global = symbol as Global;
  if (global.kind === undefined) return symbol.name.startsWith("block\0");
  return global.kind === "function" || global.kind !== "variable" && global.valueType.kind === "function";
}
