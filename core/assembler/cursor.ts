/**
 * Reads one statement of assembly from left to right. Spaces before a token are always skipped.
 *
 * @module
 */

import { Mistake, mistake } from "../machine/variants.ts";

export { Mistake, mistake };

const NAME = /[A-Za-z_.$\x80-\uffff][\w.$\x80-\uffff]*/y;
const STRING = /"([^"\\]*(?:\\.[^"\\]*)*)"/y;
const STRING_PIECE = /\\(?:([0-7]{1,3})|[xX]([\da-fA-F]+)|(.))|[^\\]+/g;
const ESCAPES: Readonly<Record<string, number | undefined>> = { b: 8, t: 9, n: 10, f: 12, r: 13, '"': 34, "\\": 92 };
const utf8 = new TextEncoder();

/** The bytes that the text between two quotes stands for. */
export function unescaped(text: string): number[] {
  return Array.from(text.matchAll(STRING_PIECE)).flatMap(([piece, octal, hexadecimal, letter]) => {
    if (octal) return parseInt(octal, 8) < 256 ? parseInt(octal, 8) : mistake(`"${piece}" is more than a byte`);
    if (hexadecimal) return parseInt(hexadecimal.slice(-2), 16);
    if (letter) return ESCAPES[letter] ?? mistake(`unknown escape "${piece}"`);
    return [...utf8.encode(piece)];
  });
}

/** A place in a statement's text. */
export class Cursor {
  /** The offset of what is read next. Setting it to an earlier value goes back. */
  at = 0;

  constructor(readonly text: string) {}

  /** The next character, or "" at the end. */
  peek(): string {
    while (this.text.charCodeAt(this.at) <= 32) this.at++;
    return this.text.charAt(this.at);
  }

  get isAtEnd(): boolean {
    return this.peek() === "";
  }

  /** Whether a sticky pattern matches here. Nothing is read. */
  sees(pattern: RegExp): boolean {
    this.peek();
    pattern.lastIndex = this.at;
    return pattern.test(this.text);
  }

  /** Reads what a sticky pattern matches here, if it does. */
  match(pattern: RegExp): RegExpExecArray | undefined {
    this.peek();
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text) ?? undefined;
    if (found) this.at = pattern.lastIndex;
    return found;
  }

  /** Reads these characters, if they come next. */
  accept(sign: string): boolean {
    this.peek();
    const isThere = this.text.startsWith(sign, this.at);
    if (isThere) this.at += sign.length;
    return isThere;
  }

  expect(sign: string): void {
    if (!this.accept(sign)) this.expected(`"${sign}"`);
  }

  /** Gives up, saying what should have come next. */
  expected(what: string): never {
    return mistake(`expected ${what}, found ${this.isAtEnd ? "nothing" : `"${this.rest().slice(0, 20)}"`}`);
  }

  /** Reads an identifier, if one comes next. */
  word(): string | undefined {
    return this.match(NAME)?.[0];
  }

  /** Reads a symbol's name, which may be in quotes. */
  name(): string {
    return this.word() ?? this.match(STRING)?.[1].replace(/\\(["\\])/g, "$1") ?? this.expected("a name");
  }

  /** Reads a string in quotes, and gives its bytes. */
  string(): number[] {
    return unescaped(this.match(STRING)?.[1] ?? this.expected("a string"));
  }

  /** Reads all that is left. */
  rest(): string {
    const rest = this.text.slice(this.at).trim();
    this.at = this.text.length;
    return rest;
  }

  /** Reads items with commas between them. There are none at the end of the statement. */
  list<Item>(read: () => Item): Item[] {
    const items: Item[] = [];
    if (this.isAtEnd) return items;
    do items.push(read()); while (this.accept(","));
    return items;
  }
}
