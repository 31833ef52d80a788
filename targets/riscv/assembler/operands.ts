/**
 * Reads single operands. RISC-V has no commas within one, so each comes as its own text.
 *
 * @module
 */

import { type Assembler, misfit, mistake, unsignedField } from "../../kit/mod.ts";
import { Fixup, OPERATORS } from "../encoding/fixups.ts";
import { ROUNDINGS } from "../encoding/opcodes.ts";
import { registerNamed } from "../registers.ts";
import { CONTROL_REGISTERS } from "./control_registers.ts";

type Expression = ReturnType<Assembler["expression"]>;

/** An immediate, and what it still waits for. */
export interface Immediate {
  readonly value: number;
  /** A linker fills the field in. */
  readonly isRelocated?: boolean;
  /** Its value is known only after layout. */
  readonly pending?: Expression;
}

const OPERATOR = /^%(\w+)\s*(\(.*\))$/;
const BASED = /^(.*)\(\s*(\w+)\s*\)$/;
const FIRST_FLOAT = 32;

/** By the letter of its field: the fixup for each operator. */
const FIXUPS: Readonly<Record<string, ReadonlyMap<string, Fixup> | undefined>> = {
  U: new Map([["hi", Fixup.high], ...Object.entries(OPERATORS).filter(([name]) => name.endsWith("hi"))]),
  i: new Map([["lo", Fixup.low], ...Object.entries(OPERATORS).filter(([name]) => name.endsWith("lo"))]),
  o: new Map([["lo", Fixup.storeLow], ["pcrel_lo", Fixup.pcRelativeStoreLow], ["tprel_lo", Fixup.localExecStoreLow]]),
};

export function isRegister(text: string): boolean {
  return registerNamed(text) !== undefined;
}

/** Its number within its bank. Without `isFloat`, either bank will do. */
export function register(text: string, isFloat?: boolean): number {
  const found = registerNamed(text) ?? mistake(`expected a register, found "${text}"`);
  return isFloat === undefined || isFloat === found >= FIRST_FLOAT ? found % FIRST_FLOAT : misfit();
}

/** The two parts of `offset(base)`, if the text is that. */
export function splitAddress(text: string): readonly [offset: string, base: string] | undefined {
  const [, offset, base] = BASED.exec(text) ?? [];
  return base !== undefined && isRegister(base) ? [offset.trim() || "0", base] : undefined;
}

export function rounding(text: string): number {
  return text !== "-" && ROUNDINGS.includes(text)
    ? ROUNDINGS.indexOf(text)
    : mistake(`unknown rounding mode "${text}"`);
}

/** One side of a fence. */
export function accesses(text: string): number {
  if (!/^(0|i?o?r?w?)$/.test(text) || text === "") {
    mistake(`a fence takes letters of "iorw" in order, and not "${text}"`);
  }
  return [..."wroi"].reduce((bits, letter, i) => bits | Number(text.includes(letter)) << i, 0);
}

export function expression(text: string, assembler: Assembler): Expression {
  const cursor = assembler.cursorOver(text);
  const read = assembler.expression(cursor);
  if (text.includes("@") && !text.includes('"')) mistake('only a call takes a modifier with "@"');
  return cursor.isAtEnd ? read : cursor.expected("the end of the operand");
}

export function constant(text: string, assembler: Assembler): bigint {
  return assembler.constantOf(expression(text, assembler)) ??
    mistake(`"${text}" must be a number that is known by now`);
}

export function controlRegister(text: string, assembler: Assembler): number {
  return CONTROL_REGISTERS.get(text.toLowerCase()) ?? unsignedField(Number(constant(text, assembler)), 12);
}

/** The label of a jump's target. A number is a distance from the instruction. */
export function target(text: string, assembler: Assembler): string {
  const bare = text.replace(/@plt$/i, "");
  const written = expression(bare, assembler);
  return assembler.labelFor(
    assembler.constantOf(written) === undefined ? written : expression(`. + (${bare})`, assembler),
  );
}

/** Reads the immediate of the field with this letter. An operator such as `%lo` adds its fixup to what is written next. */
export function immediate(text: string, letter: string, assembler: Assembler): Immediate {
  const [, operator, inner = text] = OPERATOR.exec(text) ?? [];
  const read = expression(inner, assembler);
  const known = assembler.constantOf(read);
  if (operator === undefined) return known === undefined ? { value: 0, pending: read } : { value: Number(known) };
  const fixup = FIXUPS[letter]?.get(operator) ?? mistake(`"%${operator}" does not apply to this operand`);
  if (known !== undefined && operator === "lo") return { value: Number(BigInt.asIntN(12, known)) };
  if (known !== undefined && operator === "hi") return { value: Number(BigInt.asUintN(20, known + 0x800n >> 12n)) };
  assembler.fixup(fixup, assembler.labelFor(read), 0);
  return { value: 0, isRelocated: true };
}
