/**
 * PTX names for IR's. Names that start with `$` are the back end's own, so none can hide a program's.
 *
 * @module
 */

import type { LinkSymbol } from "../../core/object/symbol.ts";

const IDENTIFIER = /^(?:[A-Za-z]|_[\w$])[\w$]*$/;

/** Identifiers that `ptxas` keeps for itself. */
const RESERVED = ["WARP_SZ", "function_name", "inlined_at", "A7"];

/**
 * A valid name stays, so that it links. Any other goes after `$_`, with `$_` for a dot and `$` and two hex digits for
 * other strangers. No two names meet, though each is spelled without a look at the rest.
 */
export function symbolName({ name }: LinkSymbol): string {
  if (IDENTIFIER.test(name) && !RESERVED.includes(name)) return name;
  const escape = (stranger: string): string =>
    stranger === "." ? "$_" : `$${stranger.charCodeAt(0).toString(16).padStart(2, "0")}`;
  return `$_${name.replace(/\W/g, escape)}`;
}
