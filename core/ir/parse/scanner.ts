/**
 * Turns text into tokens, one at a time and without allocating: the current token is the scanner's
 * own fields. It reads a copy of the text with one byte for each UTF-16 unit, so offsets agree.
 *
 * @module
 */

import { type Position, refuse } from "../../refusal.ts";
import { extendHash, type Name, NameTable } from "./names.ts";
import { unescapeText } from "./strings.ts";

/** Punctuation is its own character code, and a name's token is its sigil's. */
export enum Token {
  end,
  word,
  /** A word, a number or a string, with a colon after it. */
  label,
  integer,
  float,
  metadataName,
  metadataNumber,
  attributeGroup,
  debugRecord,
  bang = 0x21,
  string = 0x22,
  comdat = 0x24,
  local = 0x25,
  openParen = 0x28,
  closeParen = 0x29,
  star = 0x2a,
  comma = 0x2c,
  less = 0x3c,
  equals = 0x3d,
  greater = 0x3e,
  global = 0x40,
  openBracket = 0x5b,
  closeBracket = 0x5d,
  caret = 0x5e,
  openBrace = 0x7b,
  bar = 0x7c,
  closeBrace = 0x7d,
}

const NEWLINE = 0x0a, RETURN = 0x0d, SPACE = 0x20, QUOTE = 0x22, HASH = 0x23, PLUS = 0x2b, MINUS = 0x2d;
const ZERO = 0x30, COLON = 0x3a, SEMICOLON = 0x3b;

/** Classes of characters. The last two make up names. */
const BLANK = 1, PUNCTUATION = 2, OPENING = 3, CLOSING = 4, SIGIL = 5, DIGIT = 6, LETTER = 7;
const CLASSES = new Uint8Array(128).fill(DIGIT, 0x30, 0x3a).fill(LETTER, 0x41, 0x5b).fill(LETTER, 0x61, 0x7b);
[" \t\n\r\f", "*,<=>^|", "([{", ")]}", "%@!#$", "", "-._"].forEach((members, i) => {
  for (const member of members) CLASSES[member.charCodeAt(0)] = BLANK + i;
});

/** `$` is a sigil only at the start of a token. */
function isInName(code: number): boolean {
  return CLASSES[code] >= DIGIT || code === 0x24;
}

/** Ends in a zero. A byte-order mark becomes a space, and whatever else is not ASCII becomes DEL. */
function asciiCopy(source: string): Uint8Array {
  const codes = new Uint8Array(source.length + 1), room = codes.subarray(0, source.length);
  const encoder = new TextEncoder();
  if (encoder.encodeInto(source, room).read < source.length) {
    encoder.encodeInto(source.replaceAll("\ufeff", " ").replace(/[\x80-\uffff]/g, "\x7f"), room);
  }
  return codes;
}

export class Scanner {
  readonly codes: Uint8Array;
  readonly names: NameTable;
  token: Token = Token.end;
  start: Position = 0;
  end: Position = 0;
  /** Of a word, a label, or a name after its sigil. */
  name: Name;
  /** The text of a word; empty for any other token. */
  word = "";
  /** Of an integer, a metadata node or an attribute group. Exact only if it is a safe integer. */
  number = 0;

  constructor(readonly source: string) {
    this.codes = asciiCopy(source);
    this.names = new NameTable(source, this.codes);
    this.name = this.names.named("");
  }

  next(): void {
    const codes = this.codes, at = this.start = this.skipBlank(this.end);
    const code = codes[at], kind = CLASSES[code];
    this.word = "";
    if (kind === LETTER && code !== MINUS) this.#scanWord(at);
    else if (kind >= DIGIT || code === PLUS) this.#scanNumber(at);
    else if (kind === SIGIL) this.#scanName(at, code);
    else if (kind >= PUNCTUATION) {
      this.token = code;
      this.end = at + 1;
    } else this.#scanOther(at);
  }

  seek(position: Position): void {
    this.end = position;
    this.next();
  }

  /** Where the first token at or after `at` starts. */
  skipBlank(at: Position): Position {
    const codes = this.codes;
    for (;; at++) {
      const code = codes[at];
      if (code === SPACE || CLASSES[code] === BLANK) continue;
      if (code !== SEMICOLON) return at;
      const last = codes.length - 2;
      while (at < last && codes[at] !== NEWLINE && codes[at] !== RETURN) at++;
    }
  }

  /** Whether the token after this one starts with that punctuation. */
  isFollowedBy(token: Token): boolean {
    return this.codes[this.skipBlank(this.end)] === token;
  }

  is(token: Token): boolean {
    return this.token === token;
  }

  isOpening(): boolean {
    return CLASSES[this.token] === OPENING;
  }

  /** Moves past the bracket that closes the current one, without making tokens of what lies between. */
  skipGroup(): void {
    if (!this.isOpening()) this.expected("an opening bracket");
    const codes = this.codes, length = codes.length - 1;
    for (let at = this.end, depth = 1; at < length; at++) {
      const code = codes[at], kind = CLASSES[code];
      if (kind >= SIGIL) continue;
      if (kind === OPENING) depth++;
      else if (kind === CLOSING && --depth === 0) return this.seek(at + 1);
      else if (code === QUOTE) at = this.closingQuote(at);
      else if (code === SEMICOLON) at = this.skipBlank(at) - 1;
    }
    this.fail(`This "${this.text()}" is never closed`);
  }

  closingQuote(opening: Position): Position {
    const closing = this.source.indexOf('"', opening + 1);
    return closing >= 0 ? closing : refuse("This string is never closed", opening);
  }

  accept(token: Token): boolean {
    if (this.token !== token) return false;
    this.next();
    return true;
  }

  acceptWord(word: string): boolean {
    if (this.word !== word) return false;
    this.next();
    return true;
  }

  expect(punctuation: Token): void {
    if (this.token !== punctuation) this.expected(`"${String.fromCharCode(punctuation)}"`);
    this.next();
  }

  expectWord(word: string): void {
    if (this.word !== word) this.expected(`"${word}"`);
    this.next();
  }

  /** Moves past a comma, and tells whether more than metadata follows it. */
  acceptOperandComma(): boolean {
    return this.accept(Token.comma) && this.token !== Token.metadataName;
  }

  takeName(token: Token, what: string): Name {
    if (this.token !== token) this.expected(what);
    const name = this.name;
    this.next();
    return name;
  }

  takeOneOf<Word extends string>(words: readonly Word[], what: string): Word {
    const word = words[words.indexOf(this.word as Word)] ?? this.expected(what);
    this.next();
    return word;
  }

  takeCount(): number {
    const count = this.number;
    if (this.token !== Token.integer || count < 0) this.expected("a number that is not negative");
    if (count > Number.MAX_SAFE_INTEGER) this.fail("This number is too large");
    this.next();
    return count;
  }

  /** One character for each byte. */
  takeString(): string {
    if (this.token !== Token.string) this.expected("a string");
    const text = this.#unquote(this.start);
    this.next();
    return text;
  }

  text(): string {
    return this.source.slice(this.start, this.end);
  }

  fail(message: string): never {
    refuse(message, this.start);
  }

  expected(what: string): never {
    const text = this.text(), shown = text.length > 40 ? `${text.slice(0, 40)}...` : text;
    this.fail(`Expected ${what}, found ${this.token === Token.end ? "the end of the input" : `"${shown}"`}`);
  }

  #unquote(opening: Position): string {
    return unescapeText(this.source.slice(opening + 1, this.end - 1), opening);
  }

  /** Sets `name` and `end`. */
  #scanSpelling(start: Position): void {
    const codes = this.codes;
    let at = start, hash = 0;
    for (let code = codes[at]; isInName(code); code = codes[++at]) hash = extendHash(hash, code);
    this.name = this.names.find(start, at - start, hash);
    this.end = at;
  }

  /** Sets `number` and `end`. */
  #scanDigits(start: Position): void {
    const codes = this.codes;
    let at = start, number = 0;
    for (let code = codes[at]; CLASSES[code] === DIGIT; code = codes[++at]) number = number * 10 + (code - ZERO);
    this.number = number;
    this.end = at;
  }

  #scanWord(at: Position): void {
    this.#scanSpelling(at);
    if (this.codes[this.end] === COLON) return this.#finishLabel();
    this.token = Token.word;
    this.word = this.name.keyword ??= Object.keys({ [this.name.text]: true })[0];
  }

  #finishLabel(): void {
    this.token = Token.label;
    this.end++;
  }

  #scanNumber(start: Position): void {
    const codes = this.codes, first = codes[start], digits = CLASSES[first] === DIGIT ? start : start + 1;
    this.#scanDigits(digits);
    const after = codes[this.end];
    if (this.end > digits && after !== COLON && !isInName(after)) {
      this.token = Token.integer;
      if (first === MINUS) this.number = 0 - this.number;
    } else if (after === COLON && digits === start) {
      this.name = this.#numberedName();
      this.#finishLabel();
    } else {
      while (isInName(codes[this.end]) || codes[this.end] === PLUS) this.end++;
      this.token = Token.float;
      if (codes[this.end] !== COLON) return;
      this.name = this.names.named(this.text());
      this.#finishLabel();
    }
  }

  #numberedName(): Name {
    if (this.number >= 2 ** 30) this.fail("This number is too large for a name");
    return this.names.numbered(this.number | 0);
  }

  #scanName(at: Position, sigil: number): void {
    const first = this.codes[at + 1], isNumber = CLASSES[first] === DIGIT && sigil !== Token.comdat;
    const isMark = sigil === Token.bang || sigil === HASH;
    this.token = sigil;
    if (isNumber) {
      this.#scanDigits(at + 1);
      if (!isMark) this.name = this.#numberedName();
      else this.token = sigil === HASH ? Token.attributeGroup : Token.metadataNumber;
    } else if (isInName(first)) {
      this.#scanSpelling(at + 1);
      if (isMark) this.token = sigil === HASH ? Token.debugRecord : Token.metadataName;
      else if (sigil === Token.comdat && this.codes[this.end] === COLON) this.#scanWord(at);
    } else if (sigil === Token.bang) this.end = at + 1;
    else if (first === QUOTE && !isMark) {
      this.end = this.closingQuote(at + 1) + 1;
      this.#nameQuoted(at + 1, sigil === Token.local);
    } else this.fail(`Expected a name after "${this.source[at]}"`);
  }

  #nameQuoted(opening: Position, isLocal: boolean): void {
    const text = this.#unquote(opening);
    if (text === "" || text.includes("\0")) this.fail("A name cannot be empty or hold a zero byte");
    // %"7" is not %7, so it keeps its quotes.
    this.name = this.names.named(isLocal && /^\d+$/.test(text) ? `"${text}"` : text);
  }

  #scanOther(at: Position): void {
    if (this.codes[at] === QUOTE) {
      this.token = Token.string;
      this.end = this.closingQuote(at) + 1;
      if (this.codes[this.end] !== COLON) return;
      this.#nameQuoted(at, true);
      this.#finishLabel();
    } else if (at === this.source.length) {
      this.token = Token.end;
      this.end = at;
    } else {
      const point = this.source.codePointAt(at)!.toString(16).toUpperCase().padStart(4, "0");
      this.fail(`Unexpected character U+${point} outside a string or a comment`);
    }
  }
}
