/**
 * Reads the IR's own assembly. A register may be given by its number, which is how `__tmp_reg__` works.
 *
 * @module
 */

import { type Assembler, type Cursor, type Dialect, type Features, mistake } from "../../kit/mod.ts";
import { STANDING_NAMES } from "../format.ts";
import { spellingBefore } from "../syntax.ts";
import { Fixup, partOf, PARTS } from "./fixups.ts";
import { type Argument, type Pointer, variantsOf, writeInstruction } from "./instruction.ts";
import { isPointer, isRegister, NEEDS } from "./opcodes.ts";

const REGISTER = /(?:r(\d\d?)|([xyz])([lh])?)(?![\w.$])/iy;
const POINTER = /(-)?\s*([xyz])(?![\w.$])\s*(\+)?/iy;
const PART = /(pm_)?(lo8|hi8|hh8|hlo8|hhi8)\s*\(/iy;
const IN_WORDS = /(pm|gs)\s*\(/iy;
/** A minus sign that applies to all the rest. */
const NEGATED = /-\s*\((?=(?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\s*\))/y;
const STANDING = /__\w+__(?![\w.$])/y;
const FROM_HERE = /\.(?![\w.$])(.*)/y;
const RESPELLED = /\.LD\.L[\w.]*/y;

export function dialectFor(out: Assembler, features: Features): Dialect {
  function primary(cursor: Cursor): ReturnType<Assembler["expression"]> | undefined {
    const respelled = cursor.match(RESPELLED)?.[0];
    if (respelled) return out.expression(out.cursorOver(spellingBefore(respelled)));
    const start = cursor.at;
    const name = cursor.match(STANDING)?.[0] ?? "";
    if (Object.hasOwn(STANDING_NAMES, name)) return { kind: "number", value: BigInt(STANDING_NAMES[name]) };
    cursor.at = start;
    return undefined;
  }

  function constant(cursor: Cursor): number {
    return Number(out.constantOf(out.expression(cursor)) ?? mistake("expected a number that is known by now"));
  }

  function register(cursor: Cursor): number {
    const [found, number, pointer, half] = cursor.match(REGISTER) ?? [];
    if (!found) return constant(cursor);
    return number ? Number(number) : 26 + 2 * "xyz".indexOf(pointer.toLowerCase()) + Number(/h/i.test(half ?? ""));
  }

  function pointer(cursor: Cursor, isDisplaced: boolean): Pointer {
    const [, minus = "", letter, plus = ""] = cursor.match(POINTER) ?? cursor.expected("X, Y or Z");
    const name = minus + letter.toUpperCase();
    return isDisplaced
      ? { spelling: `${name}+q`, displacement: plus ? constant(cursor) : 0 }
      : { spelling: name + plus };
  }

  /** An expression within any operators. A branch takes a number for a distance. */
  function value(cursor: Cursor, isBranch: boolean): Argument {
    const [, prefix, part] = cursor.match(PART) ?? [];
    const isNegated = part !== undefined && cursor.match(NEGATED) !== undefined;
    const words = part && cursor.match(IN_WORDS)?.[1];
    // To a branch, `.` is the next instruction.
    const relative = isBranch && cursor.match(FROM_HERE)?.[1];
    const expression = out.expression(typeof relative === "string" ? out.cursorOver(`. + 2 ${relative}`) : cursor);
    for (const opened of [words, isNegated, part]) if (opened) cursor.expect(")");
    const operators = [part?.replace(/hlo8/i, "hh8"), isNegated && "-", prefix ? "pm" : words].filter(Boolean).join(" ")
      .toLowerCase();
    if (operators !== "" && !PARTS[operators]) mistake("no relocation takes that part of an address");
    const known = out.constantOf(expression);
    if (known === undefined) return { label: out.labelFor(expression), addend: 0, operators };
    if (isBranch) mistake("a branch needs a label");
    return operators === "" ? Number(known) : partOf(operators, Number(BigInt.asIntN(32, known)));
  }

  function argument(cursor: Cursor, letter: string): Argument {
    if (isRegister(letter)) return register(cursor);
    return isPointer(letter) ? pointer(cursor, letter.endsWith("q")) : value(cursor, /o/i.test(letter));
  }

  /** `.word pm(f)` is a pointer to code. */
  function words(cursor: Cursor): void {
    cursor.list(() => {
      if (!cursor.match(IN_WORDS)) return out.assemble(`.2byte ${cursor.match(/[^,]*/y)![0]}`);
      out.fixup(Fixup.codePointer, out.labelFor(out.expression(cursor)), 0);
      out.number(2, 0);
      cursor.expect(")");
    });
  }

  return {
    comment: ";",
    primary,
    integers: { ".word": 2 },
    alignsInBytes: false,
    dwarfRegister: (name) => /^r\d+$/.test(name) ? Number(name.slice(1)) : undefined,
    directive(name, cursor): boolean {
      const hasCode = (name === ".word" || name === ".short") && /\b(pm|gs)\s*\(/i.test(cursor.text);
      if (hasCode) words(cursor);
      return hasCode;
    },
    instruction(mnemonic, cursor): boolean {
      const variants = variantsOf(mnemonic);
      if (!variants) return false;
      const { operands } = variants.find((each) => each.operands.length === 0 === cursor.isAtEnd) ??
        mistake(cursor.isAtEnd ? "it needs operands" : "it takes no operands");
      const needed = NEEDS[mnemonic] ?? NEEDS[mnemonic + operands.length];
      if (needed && !features.has(needed)) mistake(`this device lacks the feature "${needed}"`);
      const given = operands.map((letter, i) => {
        if (i > 0) cursor.expect(",");
        return argument(cursor, letter);
      });
      writeInstruction(mnemonic, given, out);
      return true;
    },
  };
}
