/**
 * AArch64 for the built-in assembler. An instruction's operands are read into the encoders' arguments, and it is then
 * looked up among the compiler's own encodings and those that only assembly uses.
 *
 * Every extension's instructions are taken, whatever the processor has.
 *
 * @module
 */

import { type Cursor, mistake } from "../../../core/assembler/cursor.ts";
import type { Assembler, Dialect } from "../../../core/assembler/dialect.ts";
import type { Expression } from "../../../core/assembler/expression.ts";
import { NO_REGISTER } from "../../../core/machine/register.ts";
import { misfit, unsignedField } from "../../../core/machine/variants.ts";
import { DataFixup } from "../../../core/object/fixup.ts";
import { Code } from "../../kit/arm_family.ts";
import { type Argument, argument } from "../encoding/arguments.ts";
import { orZero, ZERO } from "../encoding/fields.ts";
import { Fixup } from "../encoding/fixups.ts";
import { encoderFor, MNEMONICS } from "./mnemonics.ts";
import { OperandReader, registerNamed, type Written, written } from "./operands.ts";
import { operationFields } from "./system.ts";

const CONDITIONS: ReadonlyMap<string, number> = new Map([
  ...Array.from({ length: Code.le + 1 }, (_, code) => [Code[code], code] as const),
  ["cs", Code.hs],
  ["cc", Code.lo],
  ["al", 14],
  ["nv", 15],
]);

const TAKES_CONDITION = /^(cs(el|inc|inv|neg|etm?)|cinc|cinv|cneg|ccm[np]|fcsel|fccmpe?)$/;
const TAKES_KEYWORDS = /^(msr|mrs|[di]sb|dmb|bti|[pt]sb|at|[di]c|tlbi|sysl?|r?prfu?m)$/;
const TAKES_FLOAT = /^(fmov|fcmpe?|fcm(eq|ge|gt|le|lt))$/;
/** By its index, the mnemonics whose operand there may be a place in the code. */
const TAKES_TARGET = [/^(bl?|b\..*)$/, /^(cbn?z|adrp?|ldr|ldrsw|prfm)$/, /^tbn?z$/];
const FLOAT = /#?\s*([-+]?\d+(?:\.\d*)?(?:e[-+]?\d+)?)\s*$/iy;
const REQUIREMENT = /\.req\b/iy;

/** The names that `.req` has given. They last for the whole module. */
const aliasesIn = new WeakMap<Assembler, Map<string, string>>();

/** `bcs` is `b.hs`, and `ins` is `mov`. */
function canonical(mnemonic: string, operands: readonly Written[] = []): string {
  if (mnemonic === "ins") return operands.length === 0 || operands[0].shape === "e" ? "mov" : misfit();
  const code = CONDITIONS.get(/^b\.?(..)$/.exec(mnemonic)?.[1] ?? "");
  return code === undefined ? mnemonic : `b.${Code[code] ?? mnemonic.slice(-2)}`;
}

/** The eight bits that stand for a float: a sign, three of exponent and four of fraction. */
function floatByte(value: number): number {
  const exponent = Math.floor(Math.log2(Math.abs(value)));
  const fraction = unsignedField(Math.abs(value) / 2 ** exponent * 16 - 16, 4);
  return (value < 0 ? 0x80 : 0) | (unsignedField(exponent + 3, 3) ^ 4) << 4 | fraction;
}

/** `fmov` takes a zero from the zero register, and a comparison takes nothing else. */
function floatOperand(mnemonic: string, value: number, { shape }: Written): Written {
  const isZero = Object.is(value, 0);
  if (mnemonic !== "fmov") return isZero ? written("i", {}) : misfit();
  if (!isZero) return written("i", { value: BigInt(floatByte(value)) });
  return written(shape === "d" ? "x" : "w", { register: NO_REGISTER, isWide: shape === "d" });
}

/** The first of an even register and the one after it. */
function firstOfPair(first: Written, second: Written | undefined): Written {
  const register = orZero(first.argument);
  return second?.shape === first.shape && register % 2 === 0 && orZero(second.argument) === register + 1
    ? first
    : misfit();
}

/** Encoders take four operands at most, so the instructions with five have some joined. */
function joined(mnemonic: string, operands: readonly Written[]): readonly Written[] {
  if (mnemonic.startsWith("casp")) {
    if (operands.length !== 5) misfit();
    return [firstOfPair(operands[0], operands[1]), firstOfPair(operands[2], operands[3]), operands[4]];
  }
  if (mnemonic !== "sys" && mnemonic !== "sysl") return operands;
  const start = mnemonic === "sys" ? 0 : 1;
  const fields = operands.slice(start, start + 4);
  if (fields.map(({ shape, pending }) => pending ? "" : shape).join("") !== "ikki") misfit();
  return operands.toSpliced(
    start,
    4,
    written("i", { value: BigInt(operationFields(fields.map((each) => each.argument))) }),
  );
}

class AArch64Dialect implements Dialect {
  readonly comment: string;
  readonly integers = { ".hword": 2, ".word": 4, ".dword": 8, ".xword": 8 };
  readonly alignsInBytes = false;
  readonly #aliases: Map<string, string>;

  constructor(private readonly assembler: Assembler) {
    this.comment = assembler.family === "machO" ? ";" : "//";
    this.#aliases = aliasesIn.get(assembler) ?? new Map();
    aliasesIn.set(assembler, this.#aliases);
  }

  instruction(spelled: string, cursor: Cursor): boolean {
    if (cursor.match(REQUIREMENT)) return this.#require(spelled, cursor);
    const mnemonic = canonical(spelled);
    if (!MNEMONICS.has(mnemonic)) return false;
    const reader = new OperandReader(cursor, this.assembler, this.#aliases);
    const operands: Written[] = [];
    let constant: Expression | undefined;
    cursor.list(() => {
      if (mnemonic === "ldr" && operands.length === 1 && cursor.accept("=")) {
        constant = this.assembler.expression(cursor);
      } else operands.push(this.#operand(mnemonic, operands, reader, cursor));
    });
    if (constant) this.#loadConstant(operands, constant);
    else this.#encode(canonical(spelled, operands), joined(mnemonic, operands));
    return true;
  }

  directive(name: string, cursor: Cursor): boolean {
    const { assembler } = this;
    switch (name) {
      case ".inst":
        cursor.list(() => this.#word(assembler.expression(cursor), (value) => unsignedField(Number(value), 32)));
        return true;
      case ".tlsdesccall":
        assembler.fixup(Fixup.descriptorCall, assembler.labelFor(assembler.expression(cursor)), 0);
        return true;
      case ".unreq":
        this.#aliases.delete(cursor.name().toLowerCase());
        return true;
      case ".arch":
      case ".arch_extension":
      case ".cpu":
        cursor.rest();
        return true;
      default:
        return false;
    }
  }

  dataFixup(modifier: string, bytes: number): DataFixup | undefined {
    return this.assembler.family === "machO" && modifier === "GOT" && bytes === 4 ? DataFixup.gotRelative32 : undefined;
  }

  dwarfRegister(name: string): number | undefined {
    const [view, register] = registerNamed(this.#aliases.get(name) ?? name) ?? [];
    if (register === undefined) return undefined;
    return view === "w" || view === "x" ? register & 31 : 64 + register;
  }

  #require(alias: string, cursor: Cursor): true {
    const given = cursor.name().toLowerCase();
    const name = this.#aliases.get(given) ?? given;
    this.#aliases.set(alias, registerNamed(name) ? name : mistake(`"${given}" is no register`));
    return true;
  }

  /** `before` are the operands that have been read. */
  #operand(mnemonic: string, before: readonly Written[], reader: OperandReader, cursor: Cursor): Written {
    if (TAKES_TARGET[before.length]?.test(mnemonic) && !"[{".includes(cursor.peek())) {
      return reader.target(mnemonic === "adrp" ? "page" : "");
    }
    const float = before.length > 0 && TAKES_FLOAT.test(mnemonic) ? cursor.match(FLOAT) : undefined;
    if (float) return floatOperand(mnemonic, Number(float[1]), before[0]);
    const start = cursor.at;
    const word = TAKES_CONDITION.test(mnemonic) || TAKES_KEYWORDS.test(mnemonic) ? reader.keyword() : undefined;
    if (word !== undefined && TAKES_KEYWORDS.test(mnemonic)) return written("k", { word });
    if (word !== undefined && CONDITIONS.has(word)) return written("c", { amount: CONDITIONS.get(word) });
    cursor.at = start;
    return reader.any();
  }

  /** `ldr x0, =value` is a `movz` if one will do. Otherwise the value goes in the pool. */
  #loadConstant(operands: readonly Written[], constant: Expression): void {
    const [{ shape, argument: { size } }] = operands;
    const value = this.assembler.constantOf(constant);
    if (operands.length > 1 || size < 2 || size > 3) misfit();
    const shifts = shape === "x" ? [0n, 16n, 32n, 48n] : shape === "w" ? [0n, 16n] : [];
    const isOneMove = value !== undefined &&
      shifts.some((shift) => (value & 0xffffn << shift) === BigInt.asUintN(64, value));
    if (isOneMove) this.#encode("mov", [operands[0], written("i", { value })]);
    else this.#encode("ldr", [operands[0], written("l", { label: this.assembler.literal(constant, 1 << size) })]);
  }

  #encode(mnemonic: string, operands: readonly Written[]): void {
    const { assembler } = this;
    const encoder = encoderFor(mnemonic, operands) ?? mistake(`"${mnemonic}" does not take these operands`);
    const encode = ([a = ZERO, b = ZERO, c = ZERO, d = ZERO]: readonly Argument[]): number =>
      encoder(a, b, c, d, assembler);
    const known = operands.map((each) => each.argument);
    const late = operands.findIndex(({ pending }) => pending);
    if (late < 0) return assembler.number(4, encode(known));
    if (operands.some(({ shape, pending }, i) => shape === "l" || pending && i !== late)) {
      mistake("only one of its operands may depend on labels");
    }
    this.#word(
      operands[late].pending!,
      (value) => encode(known.with(late, argument({ ...known[late], value, offset: Number(value) }))),
    );
  }

  /** Writes a word that follows from a number, which may be known only after layout. */
  #word(expression: Expression, wordFor: (value: bigint) => number): void {
    const { assembler } = this;
    assembler.patch(expression, (bytes, at, value) => {
      bytes.setInt32(at, wordFor(value), true);
      return true;
    });
    assembler.number(4, 0);
  }
}

export function dialectFor(assembler: Assembler): Dialect {
  return new AArch64Dialect(assembler);
}
