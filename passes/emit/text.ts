/**
 * Names and strings as the assembler must see them, so that the input's text stays text.
 *
 * @module
 */

import type { Global } from "../../core/ir/module.ts";
import { NO_POSITION, type Position, refuse } from "../../core/refusal.ts";
import type { LinkSymbol } from "../../core/symbol.ts";

const PLAIN_NAME = /^[A-Za-z_][\w.$]*$/;
/** What GNU as and clang read alike between quotes. */
const QUOTABLE = /^[^\p{Cc}"\\]+$/u;
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** The text that these bytes spell, if they are UTF-8. */
export function decodeBytes(bytes: string): string | undefined {
  try {
    return utf8.decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
  } catch {
    return undefined;
  }
}

/** Letters, digits, dots and underscores, with any other byte as `$` and its code. No two names meet. */
function mangle(name: string): string {
  return name.replace(/[^\w.]/g, (byte) => `$${byte.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

/** A name that the linker must see exactly: a symbol's, a section's or a group's. */
export function exactName(name: string, position: Position): string {
  if (PLAIN_NAME.test(name)) return name;
  const text = decodeBytes(name);
  if (text !== undefined && QUOTABLE.test(text)) return `"${text}"`;
  return refuse(
    `Cannot write the name ${
      JSON.stringify(name)
    } in assembly: it must be UTF-8 without quotes, backslashes or control characters`,
    position,
  );
}

export function symbolName(symbol: LinkSymbol): string {
  // A leading byte 1 asks for no prefix, and ELF has none.
  const name = symbol.name.charCodeAt(0) === 1 ? symbol.name.slice(1) : symbol.name;
  if (symbol.linkage === "private") return `.L.${mangle(name)}`;
  if (symbol.linkage === "internal" && !PLAIN_NAME.test(name)) return `local$${mangle(name)}`;
  return exactName(name, (symbol as Partial<Global>).position ?? NO_POSITION);
}

const SPELLINGS = Array.from(
  { length: 256 },
  (_, byte) =>
    byte >= 32 && byte < 127 && byte !== 34 && byte !== 92
      ? String.fromCharCode(byte)
      : `\\${byte.toString(8).padStart(3, "0")}`,
);

export function stringLiteral(bytes: Iterable<number>): string {
  let text = "";
  for (const byte of bytes) text += SPELLINGS[byte];
  return `"${text}"`;
}
