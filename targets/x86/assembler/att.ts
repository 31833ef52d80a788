/**
 * Reads operands in AT&T syntax.
 *
 * @module
 */

import { type Cursor, mistake } from "../../../core/assembler/cursor.ts";
import type { Assembler } from "../../../core/assembler/dialect.ts";
import { GNU_GRAMMAR, type Grammar } from "../../../core/assembler/expression.ts";
import { type Memory, type NamedRegister, REGISTER_NAME, registerNamed, type WrittenOperand } from "./operands.ts";

const REGISTER = new RegExp(`%(${REGISTER_NAME})`, "iy");
const REGISTERS_OF_ADDRESS = /\(\s*[%,]/y;

/** A template such as `4+$0` leaves a sum without its second term, which is taken for zero. */
const DISPLACEMENT: Grammar = {
  ...GNU_GRAMMAR,
  primary: (cursor) => cursor.sees(REGISTERS_OF_ADDRESS) ? { kind: "number", value: 0n } : undefined,
};

function readRegister(cursor: Cursor): NamedRegister | undefined {
  const name = cursor.match(REGISTER)?.[1];
  return name === undefined ? undefined : registerNamed(name) ?? mistake(`unknown register "%${name}"`);
}

function readMemory(cursor: Cursor, out: Assembler, segment: NamedRegister | undefined, isIndirect: boolean): Memory {
  const displacement = cursor.sees(REGISTERS_OF_ADDRESS) ? undefined : out.expression(cursor, DISPLACEMENT);
  const start = { shape: "m", segment, displacement, bytes: 0 } as const;
  if (!cursor.accept("(")) return { ...start, scale: 1, isBare: !segment && !isIndirect };
  const base = readRegister(cursor);
  const index = cursor.accept(",") ? readRegister(cursor) : undefined;
  const hasScale = index ? cursor.accept(",") : true;
  const scale = hasScale && cursor.peek() !== ")" ? Number(out.constant(cursor)) : 1;
  cursor.expect(")");
  return { ...start, base, index, scale, isBare: false };
}

export function readAttOperand(cursor: Cursor, out: Assembler): WrittenOperand {
  if (cursor.accept("$")) return { shape: "i", value: out.expression(cursor) };
  const isIndirect = cursor.accept("*");
  const register = readRegister(cursor);
  if (register && !(register.shape === "g" && cursor.accept(":"))) return register;
  return readMemory(cursor, out, register, isIndirect);
}
