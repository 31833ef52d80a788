/**
 * Settles the casts to and from C's types. An extension may turn out to be a truncation, or nothing.
 *
 * @module
 */

import { NO_POSITION, refuse } from "../../../support/refusal.ts";
import { numberBits } from "../../cast.ts";
import { printType } from "../../print/type.ts";
import { leastType, scalarOf } from "../../type.ts";
import type { CastOpcode, Operation, Value } from "../../value.ts";
import type { Shapes } from "./shapes.ts";
import type { CWriter } from "./writer.ts";

const UNSIGNED: Partial<Record<string, CastOpcode>> = { sext: "zext", sitofp: "uitofp", fptosi: "fptoui" };

/** The cast's `sourceType` is the `char` whose sign it follows, if any. `value` is its operand, resolved. */
export function lowerCast(out: CWriter, old: Operation, value: Value, shapes: Shapes): Value {
  const type = shapes.resolve(old.type);
  const isUnsigned = old.sourceType && !shapes.of(old.sourceType).isSigned;
  const opcode = (isUnsigned ? UNSIGNED[old.opcode]! : old.opcode) as CastOpcode;
  if (old.opcode === "sitofp" || old.opcode === "fptosi") return out.cast(opcode, value, type);
  if (value.type === type) return value;
  const [from, to] = [value.type, type].map((each) => numberBits(scalarOf(leastType(each))));
  if (from > to) return out.cast(opcode.startsWith("fp") ? "fptrunc" : "trunc", value, type);
  if (from < to && opcode !== "trunc") return out.cast(opcode === "fptrunc" ? "fpext" : opcode, value, type);
  const types = `${printType(old.operands[0].type)} to ${printType(old.type)}`;
  refuse(`Cannot ${opcode} ${types} on this target, where they have ${from} and ${to} bits`, NO_POSITION);
}
