/**
 * Reads a line's operands, in the unified syntax. Forms' templates and inline assembly differ only in their holes and
 * their expressions, which a `Vocabulary` reads.
 *
 * @module
 */

import { type Group, type Hole, type Tokens, wordOf } from "../../../core/machine/line.ts";
import { always, misfit, type Reader } from "../../../core/machine/variants.ts";
import { type Argument, argument, EVERY_LANE, immediateArgument, NO_LANE, registerNamed, Shift } from "./argument.ts";

export type OperandReader = Reader<Argument>;

/** What an expression stands for: an immediate, a place to reach, or what `:lower16:` or `:upper16:` takes half of. */
export type Use = "number" | "target" | "half";

/** How the operands that are not spelled out are read. */
export interface Vocabulary {
  readonly hole: (hole: Hole) => OperandReader;
  /** Gives an `i`, or an `l` if the value is an address. A `number` need not be tried as one. */
  readonly expression: (tokens: Tokens, use: Use) => OperandReader;
}

/** The shape of an operand that no instruction takes. */
const MALFORMED: OperandReader = always("?", argument("?"));
const TAKES_WORDS = /^(v?m(sr|rs)|[di]sb|dmb|cps|it|setend|m(cr|rr?c)|cdp|(ld|st)c)/;
const TAKES_LABEL = /^(b|cbn?z|adr|v?ldr|pl[di])/;
/** These take a label even if it is spelled as a register is. */
const JUMP = /^bl?(eq|ne|[ch]s|cc|l[oset]|mi|pl|v[sc]|hi|g[et]|al)?(\.[nw])?$/;
const FLOAT = /^[-+]?\d+(\.\d*(e[-+]?\d+)?|e[-+]?\d+)$/i;

/** The text of tokens, with `hole` giving that of each hole. */
export function spell(tokens: Tokens, hole: (hole: Hole) => string = () => "?"): string {
  const texts = tokens.map((token) => {
    if (token.kind !== "group") return token.kind === "hole" ? hole(token) : token.text;
    const closing = { "(": ")", "[": "]", "{": "}" }[token.bracket];
    return token.bracket + token.operands.map((each) => spell(each, hole)).join(",") + closing;
  });
  return texts.reduce((text, next) => /\w$/.test(text) && /^\w/.test(next) ? `${text} ${next}` : text + next, "");
}

/** One reader out of others, whose shapes must be these. */
function combined(
  shape: string,
  parts: readonly OperandReader[],
  shapes: RegExp,
  make: (parts: Argument[]) => Partial<Argument>,
): OperandReader {
  if (!shapes.test(parts.map((part) => part.shape).join(""))) return MALFORMED;
  return { shape, read: (all, out) => argument(shape, make(parts.map(({ read }) => read(all, out)))) };
}

function shiftIn(tokens: Tokens | undefined): Shift | undefined {
  const name = wordOf(tokens?.[0])?.toLowerCase().replace("asl", "lsl") ?? "";
  return /^(ls[lr]|asr|ror|rrx)$/.test(name) ? Shift[name as keyof typeof Shift] : undefined;
}

function isGroup(token: Tokens[number] | undefined, bracket: Group["bracket"]): token is Group {
  return token?.kind === "group" && token.bracket === bracket;
}

/** The list of floats with these members, each a single or a double. */
function floatList(members: readonly Argument[]): Partial<Argument> {
  const [{ register, lane }, second] = members;
  const amount = second ? second.register - register : 1;
  const isEven = members.every((member, i) => member.register === register + i * amount && member.lane === lane);
  return isEven && amount > 0 ? { register, lane, amount, value: members.length } : misfit();
}

/** The registers from one to the other. A quad counts as its two doubles. */
function membersBetween(first: Argument, last: Argument): Argument[] {
  const count = last.register - first.register + (last.shape === "q" ? 2 : 1);
  if (count < 1 || first.shape !== last.shape || first.lane !== last.lane) misfit();
  return Array.from({ length: count }, (_, i) => ({ ...first, register: first.register + i }));
}

class Operands {
  constructor(private readonly mnemonic: string, private readonly vocabulary: Vocabulary) {}

  /** A shift joins the register before it, and so does all that follows memory. */
  all(operands: readonly Tokens[]): OperandReader[] {
    const readers: OperandReader[] = [];
    for (let i = 0; i < operands.length; i++) {
      const tokens = operands[i];
      if (isGroup(tokens[0], "[")) return [...readers, this.#memory(tokens, operands.slice(i + 1))];
      const reader = JUMP.test(this.mnemonic) ? this.#value(tokens, true) : this.#one(tokens);
      const isShifted = reader.shape === "r" && shiftIn(operands[i + 1]) !== undefined;
      readers.push(isShifted ? this.#shifted(reader, operands[++i]) : reader);
    }
    return readers;
  }

  #one(tokens: Tokens): OperandReader {
    const [first, second] = tokens;
    if (tokens.length === 0) return MALFORMED;
    if (isGroup(first, "{")) return this.#list(first.operands, spell(tokens.slice(1)));
    const name = first.kind === "name" ? first.text.toLowerCase() : undefined;
    const named = name === undefined ? undefined : registerNamed(name);
    const register = named
      ? always(named.shape, named)
      : first.kind === "hole"
      ? this.vocabulary.hole(first)
      : undefined;
    if (register && tokens.length === 1) return register;
    if (register && tokens.length === 2 && wordOf(second) === "!") return combined("u", [register], /^r$/, ([r]) => r);
    if (register && tokens.length === 2 && isGroup(second, "[")) return this.#lane(register, second.operands);
    if (named) return MALFORMED;
    if (name && tokens.length === 1 && TAKES_WORDS.test(this.mnemonic)) {
      return always("k", argument("k", { word: name }));
    }
    return this.#value(tokens, TAKES_LABEL.test(this.mnemonic));
  }

  /** An immediate, with or without its `#`, or else a label. */
  #value(written: Tokens, mayBeLabel: boolean): OperandReader {
    const isMarked = /^[#$]$/.test(wordOf(written[0]) ?? "");
    const tokens = isMarked ? written.slice(1) : written;
    const text = spell(tokens);
    if (FLOAT.test(text)) return always("f", argument("f", { value: Number(text) }));
    if (text === "-0") return always("i", argument("i", { value: -0 }));
    const half = /^:((?:lower|upper)16):/i.exec(text)?.[1].toLowerCase();
    if (half) return this.#half(half, this.vocabulary.expression(tokens.slice(3), "half"));
    const [only] = tokens;
    if (tokens.length === 1 && only.kind === "hole") return this.vocabulary.hole(only);
    return this.vocabulary.expression(tokens, mayBeLabel && !isMarked ? "target" : "number");
  }

  #half(word: string, whole: OperandReader): OperandReader {
    if (whole.shape === "l") return combined("h", [whole], /l/, ([label]) => ({ ...label, word }));
    const shift = word === "upper16" ? 16n : 0n;
    return combined("i", [whole], /i/, ([{ exact }]) => immediateArgument(exact >> shift & 0xffffn));
  }

  #lane(register: OperandReader, inside: readonly Tokens[]): OperandReader {
    if (inside.length > 1) return MALFORMED;
    if (inside[0].length === 0) return combined("e", [register], /^d$/, ([d]) => ({ ...d, lane: EVERY_LANE }));
    const parts = [register, this.#value(inside[0], false)];
    return combined("e", parts, /^di$/, ([d, { value }]) => ({ ...d, lane: value < 0 ? misfit() : value }));
  }

  #shifted(register: OperandReader, tokens: Tokens): OperandReader {
    const shift = shiftIn(tokens)!;
    if (shift === Shift.rrx) {
      return tokens.length > 1 ? MALFORMED : combined("x", [register], /^r$/, ([r]) => ({ ...r, shift }));
    }
    const count = this.#one(tokens.slice(1));
    return combined(
      count.shape === "r" ? "y" : "x",
      [register, count],
      /^r[ri]$/,
      ([r, by]) => ({ ...r, shift, amount: by.value, index: by.register }),
    );
  }

  #list(items: readonly Tokens[], suffix: string): OperandReader {
    const ends = items.flatMap((tokens) => {
      const dash = tokens.findIndex((token) => wordOf(token) === "-");
      return (dash < 0 ? [tokens, tokens] : [tokens.slice(0, dash), tokens.slice(dash + 1)]).map((end) =>
        this.#one(end)
      );
    });
    const members = (read: Argument[]): Argument[] =>
      items.flatMap((_, i) => membersBetween(read[2 * i], read[2 * i + 1]));
    if (ends[0].shape === "r" && (suffix === "" || suffix === "^")) {
      const maskOf = (read: Argument[]): number => members(read).reduce((mask, each) => mask | 1 << each.register, 0);
      return combined(suffix ? "C" : "L", ends, /^r+$/, (read) => ({ value: maskOf(read), lane: NO_LANE }));
    }
    if (suffix !== "") return MALFORMED;
    return combined(ends[0].shape === "s" ? "S" : "D", ends, /^(s+|[dq]+|e+)$/, (read) => floatList(members(read)));
  }

  /** A signed offset, or a signed index that may be shifted. */
  #offset([tokens, shift, ...more]: readonly Tokens[]): OperandReader {
    const sign = wordOf(tokens[0]);
    const unsigned = sign === "-" || sign === "+" ? tokens.slice(1) : tokens;
    const [first] = unsigned;
    const isIndex = first?.kind === "hole" ? first.holds === "register" : registerNamed(wordOf(first) ?? "");
    if (more.length > 0 || shift && (!isIndex || shiftIn(shift) === undefined)) return MALFORMED;
    if (!isIndex) {
      const offset = [this.#value(tokens, false)];
      return combined("m", offset, /^i$/, ([{ value }]) => ({ value: Math.abs(value), isSubtracted: 1 / value < 0 }));
    }
    const index = shift ? this.#shifted(this.#one(unsigned), shift) : this.#one(unsigned);
    return combined("m", [index], /^[rx]$/, ([r]) => ({ ...r, index: r.register, isSubtracted: sign === "-" }));
  }

  #memory([brackets, ...suffix]: Tokens, after: readonly Tokens[]): OperandReader {
    const { operands } = brackets as Group;
    // An alignment follows the base, with or without a comma.
    const isAligned = operands.flat().some((token) => wordOf(token) === ":");
    const [[base, colon, ...alignment], ...inside] = isAligned ? [operands.flat()] : operands;
    const isPre = spell(suffix) === "!";
    const isWellFormed = base && (isPre || suffix.length === 0) && (isAligned ? wordOf(colon) === ":" : !colon);
    if (!isWellFormed || after.length > 0 && (isPre || inside.length > 0)) return MALFORMED;
    const offset = [...inside, ...after];
    const parts = [
      this.#one([base]),
      offset.length > 0 ? this.#offset(offset) : always("m", argument("m")),
      isAligned ? this.#value(alignment, false) : always("i", argument("i")),
    ];
    const mode = isPre ? "pre" : after.length > 0 ? "post" : "";
    return combined(
      "m",
      parts,
      /^rmi$/,
      ([{ register }, rest, { value }]) => ({ ...rest, register, mode, align: value }),
    );
  }
}

/** `mnemonic` is as it was written, in lower case. */
export function readersOf(mnemonic: string, operands: readonly Tokens[], vocabulary: Vocabulary): OperandReader[] {
  return new Operands(mnemonic, vocabulary).all(operands);
}
