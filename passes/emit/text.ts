/**
 * Names and strings as the assembler must see them, so that the input's text stays text.
 *
 * @module
 */

import type { LinkSymbol } from "../../core/object/symbol.ts";

const PLAIN_NAME = /^[A-Za-z_][\w.$]*$/;
const WORD = /^[\w.]+$/;
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Of a name or a string from the IR, which has a character for each. */
export function bytesOf(text: string): Uint8Array {
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** The text that these bytes spell, if they are UTF-8. */
export function decodeBytes(bytes: string): string | undefined {
  try {
    return utf8.decode(bytesOf(bytes));
  } catch {
    return undefined;
  }
}

/** Whether a name has only letters, digits, dots and underscores, and at least one. */
export function isWord(name: string): boolean {
  return WORD.test(name);
}

/** Letters, digits, dots and underscores, with any other byte as `$` and its code. No two names meet. */
export function mangle(name: string): string {
  if (isWord(name)) return name;
  return name.replace(/[^\w.]/g, (byte) => `$${byte.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

/** The name as GNU as and clang both read it exactly. They have no common spelling of a newline. */
export function exactName(name: string): string | undefined {
  if (PLAIN_NAME.test(name)) return name;
  const text = decodeBytes(name);
  return text && !/[\0\n]/.test(text) ? quotedName(text) : undefined;
}

/** A name that is text, and not bytes, with quotes if it needs them. */
export function quotedName(name: string): string {
  return PLAIN_NAME.test(name) ? name : `"${name.replace(/["\\]/g, "\\$&")}"`;
}

/** A leading byte 1 asks for no prefix. */
export function prefixedName({ name }: Pick<LinkSymbol, "name">, prefix: string): string {
  return name.charCodeAt(0) === 1 ? name.slice(1) : prefix + name;
}

/**
 * Spells a symbol that is not private. A name that cannot be written, or that the assembler has `reserved`,
 * is escaped. It is escaped alike in every module, so that those still link with each other.
 */
export function linkedName(symbol: Pick<LinkSymbol, "name" | "linkage">, prefix: string, reserved: RegExp): string {
  const name = prefixedName(symbol, prefix);
  const isReserved = reserved.test(name);
  if (!isReserved && PLAIN_NAME.test(name)) return name;
  if (symbol.linkage === "internal") return `local$${mangle(name)}`;
  return !isReserved && exactName(name) || `global$${mangle(name)}`;
}

const QUOTE = 34;
const BACKSLASH = 92;
const DIGIT_ZERO = 48;

/** So many characters are made into a string at a time. */
const CHARACTERS_PER_PIECE = 4096;

/** Any byte that is not plain ASCII is written in octal. Debug information makes megabytes of these. */
export function stringLiteral(bytes: ArrayLike<number>): string {
  let text = "";
  let codes = [QUOTE];
  for (let i = 0; i < bytes.length; i++) {
    const byte = bytes[i];
    if (byte >= 32 && byte < 127 && byte !== QUOTE && byte !== BACKSLASH) codes.push(byte);
    else codes.push(BACKSLASH, DIGIT_ZERO + (byte >> 6), DIGIT_ZERO + (byte >> 3 & 7), DIGIT_ZERO + (byte & 7));
    if (codes.length < CHARACTERS_PER_PIECE) continue;
    text += String.fromCharCode(...codes);
    codes = [];
  }
  codes.push(QUOTE);
  return text + String.fromCharCode(...codes);
}
