/**
 * Turns text into tokens, one at a time and without allocating: the current token is the scanner's
 * own fields.
 *
 * @module
 */

import { type Position, refuse } from "../../support/refusal.ts";
import { internalize, type Name } from "./names.ts";
import { unescapeText } from "./strings.ts";
import { isInName, Text } from "./text.ts";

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

const NEWLINE = 0x0a;
const SPACE = 0x20;
const QUOTE = 0x22;
const HASH = 0x23;
const PLUS = 0x2b;
const MINUS = 0x2d;
const ZERO = 0x30;
const COLON = 0x3a;
const SEMICOLON = 0x3b;

const ALIGN = new TextEncoder().encode(", align ");

/** Classes of characters. */
const BLANK = 1, PUNCTUATION = 2, OPENING = 3, CLOSING = 4, SIGIL = 5, DIGIT = 6, LETTER = 7;
const CLASSES = new Uint8Array(128).fill(DIGIT, 0x30, 0x3a).fill(LETTER, 0x41, 0x5b).fill(LETTER, 0x61, 0x7b);
[" \t\n\r\f", "*,<=>^|", "([{", ")]}", "%@!#$", "", "-._"].forEach((members, i) => {
  for (const member of members) CLASSES[member.charCodeAt(0)] = BLANK + i;
});

export class Scanner {
  readonly input: Text;
  readonly codes: Uint8Array;
  token: Token = Token.end;
  start: Position = 0;
  end: Position = 0;
  /** The current token's name, if it is a word, a label, or a name after a sigil. */
  name: Name;
  /** The text of a word; empty for any other token. */
  word = "";
  /** An integer's, a metadata node's or an attribute group's. Exact only if it is a safe integer. */
  number: number;

  constructor(readonly source: string) {
    this.input = new Text(source);
    this.codes = this.input.codes;
    this.name = this.input.named("");
    // Set only now, as V8 would box every number in a field that starts as one and later holds a large one.
    this.number = 0;
  }

  next(): void {
    const codes = this.codes;
    let at = this.end;
    let code = codes[at];
    // What LLVM itself writes between tokens.
    if (code === SPACE) code = codes[++at];
    else if (code === NEWLINE && codes[at + 1] === SPACE && codes[at + 2] === SPACE) {
      at += 3;
      code = codes[at];
    }
    if (code <= SPACE || code === SEMICOLON) {
      at = this.input.skipBlank(at);
      code = codes[at];
    }
    const kind = CLASSES[code];
    this.start = at;
    this.word = "";
    if (kind === LETTER && code !== MINUS) this.#scanWord(at);
    else if (kind === SIGIL) this.#scanName(at, code);
    else if (kind >= DIGIT || code === PLUS) this.#scanNumber(at);
    else if (kind >= PUNCTUATION) {
      this.token = code;
      this.end = at + 1;
    } else this.#scanOther(at);
  }

  seek(position: Position): void {
    this.end = position;
    this.next();
  }

  /** Whether the token after this one starts with that punctuation. */
  isFollowedBy(token: Token): boolean {
    return this.codes[this.input.skipBlank(this.end)] === token;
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
    const codes = this.codes;
    const length = this.source.length;
    const classes = CLASSES;
    for (let at = this.end, depth = 1; at < length; at++) {
      const code = codes[at];
      const kind = classes[code];
      if (kind >= SIGIL || kind === BLANK) continue;
      if (kind === OPENING) depth++;
      else if (kind === CLOSING && --depth === 0) return this.seek(at + 1);
      else if (code === QUOTE) at = this.closingQuote(at);
      else if (code === SEMICOLON) at = this.input.skipBlank(at) - 1;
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

  /** Moves past `%name =`, if a local is next. */
  acceptResultName(): Name | undefined {
    if (this.token !== Token.local) return undefined;
    const { name, codes, end } = this;
    if (codes[end] === SPACE && codes[end + 1] === Token.equals) this.seek(end + 2);
    else {
      this.next();
      this.expect(Token.equals);
    }
    return name;
  }

  /** Moves past `, align` and a single digit, as most accesses end, and gives the alignment. Anything else gives 0. */
  acceptSmallAlignment(): number {
    const { codes, start } = this;
    const align = codes[start + ALIGN.length] - ZERO;
    if (align !== 8 && align !== 4 && align !== 1 && align !== 2) return 0;
    const end = start + ALIGN.length + 1;
    if (codes[end] !== NEWLINE && codes[end] !== Token.comma) return 0;
    for (let i = 0; i < ALIGN.length; i++) if (codes[start + i] !== ALIGN[i]) return 0;
    this.seek(end);
    return align;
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
    const text = this.text();
    const shown = text.length > 40 ? `${text.slice(0, 40)}...` : text;
    this.fail(`Expected ${what}, found ${this.token === Token.end ? "the end of the input" : `"${shown}"`}`);
  }

  #unquote(opening: Position): string {
    return unescapeText(this.source.slice(opening + 1, this.end - 1), opening);
  }

  /** Sets `number` and `end`. */
  #scanDigits(start: Position): void {
    const codes = this.codes;
    let at = start;
    let number = 0;
    for (let code = codes[at]; code >= ZERO && code < COLON; code = codes[++at]) {
      number = Math.imul(number, 10) + (code & 15) & 0x3fffffff;
    }
    this.end = at;
    if (at - start > 9) this.#convertDigits(start);
    else this.number = number;
  }

  /** Apart, so that the usual numbers never meet floating point. */
  #convertDigits(start: Position): void {
    this.number = Number(this.source.slice(start, this.end));
  }

  #scanWord(at: Position): void {
    const name = this.input.spelledAt(at);
    const end = at + name.length;
    this.name = name;
    this.end = end;
    if (this.codes[end] === COLON) return this.#finishLabel();
    this.token = Token.word;
    this.word = name.keyword ?? this.#newKeyword(name);
  }

  /** Only a label may have a minus in it. In `i64-1`, the number is a token of its own. */
  #newKeyword({ text }: Name): string {
    const [word] = text.split("-", 1);
    this.name = this.input.named(word);
    this.end = this.start + word.length;
    return this.name.keyword ??= internalize(word);
  }

  #finishLabel(): void {
    this.token = Token.label;
    this.end++;
  }

  #scanNumber(start: Position): void {
    const codes = this.codes;
    const first = codes[start];
    const digits = CLASSES[first] === DIGIT ? start : start + 1;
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
      this.name = this.input.named(this.text());
      this.#finishLabel();
    }
  }

  #numberedName(): Name {
    if (this.number >= 2 ** 30) this.fail("This number is too large for a name");
    return this.input.numbered(this.number | 0);
  }

  #scanName(at: Position, sigil: number): void {
    const first = this.codes[at + 1];
    const isNumber = CLASSES[first] === DIGIT && sigil !== Token.comdat;
    const isMark = sigil === Token.bang || sigil === HASH;
    this.token = sigil;
    if (isNumber) {
      this.#scanDigits(at + 1);
      if (!isMark) this.name = this.#numberedName();
      else this.token = sigil === HASH ? Token.attributeGroup : Token.metadataNumber;
    } else if (isInName(first)) {
      this.name = this.input.spelledAt(at + 1);
      this.end = at + 1 + this.name.length;
      if (isMark) this.token = sigil === HASH ? Token.debugRecord : Token.metadataName;
      else if (sigil === Token.comdat && this.codes[this.end] === COLON) this.#scanWord(at);
    } else if (sigil === Token.bang) this.end = at + 1;
    else if (first === QUOTE && !isMark) {
      this.end = this.closingQuote(at + 1) + 1;
      this.#nameQuoted(at + 1, sigil === Token.local);
    } else this.fail(`Expected a name after "${this.source[at]}"`);
  }

  #nameQuoted(opening: Position, isLocal: boolean): void {
    // `@""` defines a global without a name, which nothing can mention.
    const text = this.#unquote(opening) || (this.source[opening - 1] === "@" ? "__unnamed_" : "");
    if (text === "" || text.includes("\0")) this.fail("A name cannot be empty or hold a zero byte");
    // %"7" is not %7, so it keeps its quotes.
    this.name = this.input.named(isLocal && /^\d+$/.test(text) ? `"${text}"` : text);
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
