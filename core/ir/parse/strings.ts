/**
 * The content of quoted text: `\XX` is a byte, `\\` a backslash, and everything else its UTF-8.
 *
 * @module
 */

import { type Position, refuse } from "../../support/refusal.ts";

const BACKSLASH = 0x5c;

function hexDigit(code: number): number {
  if (code >= 0x30 && code <= 0x39) return code - 0x30;
  const lower = code | 0x20;
  return lower >= 0x61 && lower <= 0x66 ? lower - 0x57 : -1;
}

function isAscii(text: string): boolean {
  return !/[\x80-\uffff]/.test(text);
}

function utf8(text: string, position: Position): string {
  if (!text.isWellFormed()) refuse("Cannot read the string: it holds half of a surrogate pair", position);
  return byteString(new TextEncoder().encode(text));
}

export function byteString(bytes: Uint8Array): string {
  let text = "";
  for (let at = 0; at < bytes.length; at += 4096) {
    // A spread would go through the array's iterator, byte by byte.
    text += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + 4096));
  }
  return text;
}

export function unescapeBytes(quoted: string, position: Position): Uint8Array {
  const text = isAscii(quoted) ? quoted : utf8(quoted, position);
  const bytes = new Uint8Array(text.length);
  let length = 0;
  for (let at = 0; at < text.length; at++) {
    let code = text.charCodeAt(at);
    if (code === BACKSLASH && at + 1 < text.length) {
      const next = text.charCodeAt(at + 1);
      // Negative unless both are digits.
      const escaped = at + 2 < text.length ? hexDigit(next) << 4 | hexDigit(text.charCodeAt(at + 2)) : -1;
      if (next === BACKSLASH) at += 1;
      else if (escaped >= 0) {
        code = escaped;
        at += 2;
      }
    }
    bytes[length++] = code;
  }
  return length === bytes.length ? bytes : bytes.slice(0, length);
}

/** One character for each byte. */
export function unescapeText(quoted: string, position: Position): string {
  return /[\\\x80-\uffff]/.test(quoted) ? byteString(unescapeBytes(quoted, position)) : quoted;
}
