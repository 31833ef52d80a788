/**
 * Names as IR holds them.
 *
 * @module
 */

import { mistake } from "./mistake.ts";

const utf8 = new TextEncoder();

/** A character for each byte of the text's UTF-8. */
export function encodeText(text: string): string {
  return /^[ -~]*$/.test(text) ? text : Array.from(utf8.encode(text), (byte) => String.fromCharCode(byte)).join("");
}

export function encodeName(name: string): string {
  if (name === "" || name.includes("\0")) mistake(`A name cannot be empty or hold a NUL: ${JSON.stringify(name)}`);
  return encodeText(name);
}

/** Hands out names that differ, as near to those asked for as it can. */
export class UniqueNames {
  /** With the last suffix that was tried on each. */
  readonly #taken = new Map<string, number>();

  take(wanted: string): string {
    let name = wanted;
    let suffix = this.#taken.get(wanted) ?? 0;
    while (this.#taken.has(name)) name = `${wanted}.${++suffix}`;
    this.#taken.set(name, 0).set(wanted, suffix);
    return name;
  }
}

/** The printer would take digits, bare or in quotes, for an unnamed value's number. */
export function localName(name: string): string {
  return /^"?\d+"?$/.test(name) ? `_${name}` : encodeName(name);
}
