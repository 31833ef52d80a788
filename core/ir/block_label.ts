/**
 * The label behind a `blockaddress`.
 *
 * @module
 */

import { type LinkSymbol, privateSymbol } from "../object/symbol.ts";
import type { Global } from "./module.ts";

/** Equal by name, not by identity. No global's name holds a NUL, so it meets none of theirs. */
export function blockLabel(owner: Global, blockName: string): LinkSymbol {
  return privateSymbol(`block\0${owner.index}.${blockName}`);
}
