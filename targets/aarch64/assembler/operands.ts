/**
 * Reads the operands of an instruction as people write them, into the arguments that encoders take. Their shapes are
 * those of `../encoding/arguments.ts`.
 *
 * @module
 */

import { type Cursor, mistake } from "../../../core/assembler/cursor.ts";
import type { Assembler } from "../../../core/assembler/dialect.ts";
import { type Expression, modifierIn } from "../../../core/assembler/expression.ts";
import { NO_REGISTER } from "../../../core/machine/register.ts";
import { misfit } from "../../../core/machine/variants.ts";
import { type Argument, argument, EXTENSIONS, registerArgument, SHIFTS } from "../encoding/arguments.ts";
import { STACK_POINTER } from "../registers.ts";

export interface Written {
  readonly shape: string;
  /** The shape in full: `4s` for a vector, `.s` for an element, and `{16b}` for a list. */
  readonly arrangement: string;
  readonly argument: Argument;
  /** An immediate or an offset whose value is known only after layout. */
  readonly pending?: Expression;
}

export function written(shape: string, parts: Partial<Argument>, pending?: Expression): Written {
  return { shape, arrangement: shape, argument: argument(parts), pending };
}

const WORD = /([a-z_]\w*)(?:\.(\w+))?(?![\w.$])/iy;
const NUMBERED = /^([wxbhsdqv])([12]?\d|3[01])$/;
const ARRANGEMENT = /^(8b|16b|[48]h|[24]s|[12]d|1q)$/;
/** Four bytes, or two halfwords, count as one lane for a dot product. */
const LANE = /^(?:(4b|2h)|\d*([bhsd]))$/;
const OPERATOR = /:(\w+):/y;

// deno-fmt-ignore
const NAMED: ReadonlyMap<string, readonly [view: string, register: number]> = new Map([
  ["sp", ["x", STACK_POINTER]], ["wsp", ["w", STACK_POINTER]], ["xzr", ["x", NO_REGISTER]], ["wzr", ["w", NO_REGISTER]],
  ["x31", ["x", NO_REGISTER]], ["w31", ["w", NO_REGISTER]], ["fp", ["x", 29]], ["lr", ["x", 30]],
]);

/** The encoders' words for the operators that they spell otherwise. */
const OPERATORS = new Map([["lo12", "low"], ["pg_hi21", "page"], ["got", "gotPage"], ["got_lo12", "gotLow"]]);

/** The same for Mach-O's, which follow a symbol. */
// deno-fmt-ignore
const MODIFIERS = new Map([
  ["PAGE", "page"], ["PAGEOFF", "low"], ["GOTPAGE", "gotPage"], ["GOTPAGEOFF", "gotLow"], ["TLVPPAGE", "threadPage"],
  ["TLVPPAGEOFF", "threadLow"],
]);

/** A register's letter and its number. The name is in lower case. */
export function registerNamed(name: string): readonly [view: string, register: number] | undefined {
  const numbered = NUMBERED.exec(name);
  return NAMED.get(name) ?? (numbered ? [numbered[1], Number(numbered[2])] : undefined);
}

export class OperandReader {
  /** `aliases` are the names that `.req` has given to registers. */
  constructor(
    private readonly cursor: Cursor,
    private readonly assembler: Assembler,
    private readonly aliases: ReadonlyMap<string, string>,
  ) {}

  any(): Written {
    const { cursor } = this;
    if (cursor.accept("[")) return this.#memory();
    if (cursor.accept("{")) return this.#list();
    return this.#register() ?? this.#shift() ?? this.#immediate();
  }

  /** Where a branch goes, or what is loaded from near the code. A number is a distance from the instruction. */
  target(plainWord: string): Written {
    const { cursor, assembler } = this;
    cursor.accept("#");
    const [operator, expression] = this.#part();
    const distance = operator === undefined ? assembler.constantOf(expression) : undefined;
    const word = operator ?? plainWord;
    return distance === undefined
      ? written("l", { label: assembler.labelFor(expression), word })
      : written("l", { label: assembler.here(), offset: Number(distance), word });
  }

  /** Reads a word that is all of its operand, and is no register. */
  keyword(): string | undefined {
    const { cursor } = this;
    const start = cursor.at;
    const word = cursor.match(WORD)?.[0].toLowerCase();
    const isAlone = cursor.isAtEnd || cursor.peek() === ",";
    if (word !== undefined && isAlone && !registerNamed(this.aliases.get(word) ?? word)) return word;
    cursor.at = start;
    return undefined;
  }

  #register(): Written | undefined {
    const { cursor } = this;
    const start = cursor.at;
    const [, name = "", suffix] = cursor.match(WORD)?.map((part) => part?.toLowerCase()) ?? [];
    const [view, register] = registerNamed(this.aliases.get(name) ?? name) ?? [];
    if (register === undefined || (view === "v") !== (suffix !== undefined)) {
      cursor.at = start;
      return undefined;
    }
    if (view !== "v") return written(view!, registerArgument(register, view!));
    if (cursor.peek() === "[") return this.#element(register, suffix, 1);
    return { ...written("v", registerArgument(register, suffix)), arrangement: suffix };
  }

  /** Reads the lane of so many registers. */
  #element(register: number, suffix: string, count: number): Written {
    const [, group, letter] = LANE.exec(suffix) ?? mistake(`".${suffix}" is no kind of lane`);
    this.cursor.expect("[");
    const amount = Number(this.assembler.constant(this.cursor));
    this.cursor.expect("]");
    const size = group ? 2 : "bhsd".indexOf(letter);
    return {
      ...written("e", { register, size, amount, value: BigInt(count - 1) }),
      arrangement: `.${letter ?? suffix}`,
    };
  }

  /** `{v0.4s, v1.4s}` or `{v0.4s-v1.4s}`, perhaps with a lane. */
  #list(): Written {
    const { cursor } = this;
    const member = (): Written => {
      const found = this.#register();
      return found?.shape === "v" ? found : cursor.expected("a vector register");
    };
    const { argument: first, arrangement } = member();
    const isRange = cursor.accept("-");
    const others = isRange || cursor.accept(",") ? cursor.list(member) : [];
    cursor.expect("}");
    const distances = others.map((each) => each.argument.register - first.register & 31);
    const count = 1 + (distances.at(-1) ?? 0);
    const isInOrder = isRange ? distances.length === 1 : distances.every((distance, i) => distance === i + 1);
    if (!isInOrder || count > 4 || others.some((each) => each.arrangement !== arrangement)) {
      mistake("a list holds up to four consecutive registers of one arrangement");
    }
    if (cursor.peek() === "[") return { ...this.#element(first.register, arrangement, count), arrangement: "{}" };
    if (!ARRANGEMENT.test(arrangement) || first.size > 3) mistake(`".${arrangement}" is no arrangement`);
    return { ...written("t", { ...first, amount: count }), arrangement: `{${arrangement}}` };
  }

  /** A shift or an extension. Only the second may leave its amount out. */
  #shift(): Written | undefined {
    const { cursor } = this;
    const start = cursor.at;
    const word = cursor.match(WORD)?.[0].toLowerCase() ?? "";
    if (!SHIFTS.has(word) && !EXTENSIONS.has(word)) {
      cursor.at = start;
      return undefined;
    }
    const isBare = EXTENSIONS.has(word) && (cursor.isAtEnd || cursor.peek() === "]");
    cursor.accept("#");
    const amount = isBare ? 0 : Number(this.assembler.constant(cursor));
    return written(SHIFTS.has(word) ? "<" : "+", { word, amount });
  }

  /** A number, or a part of an address. */
  #immediate(): Written {
    const { cursor, assembler } = this;
    cursor.accept("#");
    const [word, expression] = this.#part();
    if (word !== undefined) return written("l", { label: assembler.labelFor(expression), word });
    const value = assembler.constantOf(expression);
    return written("i", { value }, value === undefined ? expression : undefined);
  }

  /** An expression, and the operator that asks for a part of it, if it has one. */
  #part(): readonly [operator: string | undefined, expression: Expression] {
    const name = this.cursor.match(OPERATOR)?.[1].toLowerCase();
    const expression = this.assembler.expression(this.cursor);
    const modifier = modifierIn(expression);
    if (modifier === "") return [name && (OPERATORS.get(name) ?? name), expression];
    if (this.assembler.family !== "machO") mistake('this machine has no modifiers with "@"');
    return [!name && MODIFIERS.get(modifier) || mistake(`"@${modifier}" means nothing here`), expression];
  }

  /** Starts after the bracket, and takes in any step that follows the access. */
  #memory(): Written {
    const { cursor } = this;
    const base = this.#register();
    if (base?.shape !== "x" || base.argument.register === NO_REGISTER) mistake("a base is an x register or sp");
    const { register } = base.argument;
    const inner = cursor.accept(",") ? this.#register() ?? this.#immediate() : undefined;
    const change = cursor.accept(",") ? this.#shift() ?? cursor.expected("a shift or an extension") : undefined;
    cursor.expect("]");
    if (inner?.shape === "w" || inner?.shape === "x") return written("m", { register, ...indexed(inner, change) });
    if (change || inner && inner.shape !== "i" && inner.shape !== "l") misfit();
    if (inner?.shape === "l") return written("m", { ...inner.argument, register });

    const word = inner ? (cursor.accept("!") ? "pre" : "") : cursor.accept(",") ? "post" : "";
    const offset = word === "post" ? this.#register() ?? this.#immediate() : inner;
    if (offset?.shape === "x") {
      const { register: index } = offset.argument;
      return index === NO_REGISTER || index === STACK_POINTER ? misfit() : written("m", { register, index, word });
    }
    if (offset && offset.shape !== "i") misfit();
    return written("m", { register, word, offset: Number(offset?.argument.value ?? 0) }, offset?.pending);
  }
}

function indexed({ shape, argument: { register } }: Written, change: Written | undefined): Partial<Argument> {
  const { word = "lsl", amount = 0 } = change?.argument ?? {};
  const changes = shape === "x" ? ["lsl", "sxtx"] : ["uxtw", "sxtw"];
  if (register === STACK_POINTER || !changes.includes(word)) misfit();
  return { index: register & 31, amount, word: word === "lsl" ? "" : word };
}
