/**
 * The numbers of the computations, which instructions and constant expressions share.
 *
 * @module
 */

import { Condition } from "../../dag/condition.ts";
import { Flag, type Flags } from "../../dag/flags.ts";
import type { Position } from "../../support/refusal.ts";
import { type Draft, draftInstruction } from "../drafts.ts";
import type { Computation } from "../instruction.ts";
import { comparisonType } from "../results.ts";
import { leastType, scalarOf, type Type } from "../type.ts";
import type { BinaryOpcode, CastOpcode, Value } from "../value.ts";
import { memberAt } from "./fields.ts";

const INTEGER_OPCODES = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor".split(" ") as BinaryOpcode[];
const FLOAT_OPCODES = ["fadd", "fsub", "fmul", undefined, "fdiv", undefined, "frem"] as const;

/** The last is `ptrtoaddr`, which differs only where a pointer holds more than an address. */
const CASTS = `trunc zext sext fptoui fptosi uitofp sitofp fptrunc fpext ptrtoint inttoptr bitcast addrspacecast
  ptrtoint`.split(/\s+/) as CastOpcode[];

const FIRST_INTEGER_PREDICATE = 32;
const INTEGER_PREDICATES = (["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"] as const)
  .map((name) => [Condition[name]]);
const FLOAT_PREDICATES = Array.from({ length: 16 }, (_, number) => [Condition.ffalse + number]);

const ALL_FAST = Flag.nnan | Flag.ninf | Flag.nsz | Flag.arcp | Flag.contract | Flag.afn | Flag.reassoc;

/** What each bit of a field of flags stands for, from the lowest. */
const FAST_MATH = [ALL_FAST, Flag.nnan, Flag.ninf, Flag.nsz, Flag.arcp, Flag.contract, Flag.afn, Flag.reassoc];
const WRAPS = [Flag.nuw, Flag.nsw];
const EXACT = [Flag.exact];
const NON_NEGATIVE = [Flag.nneg];

const FLAG_BITS: ReadonlyMap<string, readonly Flags[]> = new Map([
  ...["add", "sub", "mul", "shl", "trunc"].map((opcode) => [opcode, WRAPS] as const),
  ...["udiv", "sdiv", "lshr", "ashr"].map((opcode) => [opcode, EXACT] as const),
  ...["zext", "uitofp"].map((opcode) => [opcode, NON_NEGATIVE] as const),
  ..."fadd fsub fmul fdiv frem fneg fptrunc fpext fcmp select call".split(" ")
    .map((opcode) => [opcode, FAST_MATH] as const),
  ["or", [Flag.disjoint]],
  ["getelementptr", [Flag.inbounds, 0, Flag.nuw]],
]);

export function flagsOf(opcode: Computation["opcode"] | "call", field: number): Flags {
  const meanings = field === 0 ? undefined : FLAG_BITS.get(opcode);
  let flags = 0;
  for (let bit = 0; meanings && bit < meanings.length; bit++) if (field >> bit & 1) flags |= meanings[bit];
  return flags;
}

export function computation(
  opcode: Computation["opcode"],
  type: Type,
  operands: readonly Value[],
  flagField: number,
  position: Position,
): Draft<Computation> {
  const draft = draftInstruction<Computation>(opcode, type, operands, position);
  draft.flags = flagsOf(opcode, flagField);
  return draft;
}

export function binaryOpcode(number: number, type: Type): BinaryOpcode {
  return memberAt(
    scalarOf(leastType(type)).kind === "float" ? FLOAT_OPCODES : INTEGER_OPCODES,
    number,
    "binary operation",
  );
}

export function castOpcode(number: number): CastOpcode {
  return memberAt(CASTS, number, "cast");
}

export function comparison(
  operands: readonly Value[],
  predicate: number,
  flagField: number,
  position: Position,
): Computation {
  const isInteger = predicate >= FIRST_INTEGER_PREDICATE;
  const draft = computation(
    isInteger ? "icmp" : "fcmp",
    comparisonType(operands[0].type),
    operands,
    flagField,
    position,
  );
  draft.indices = isInteger
    ? memberAt(INTEGER_PREDICATES, predicate - FIRST_INTEGER_PREDICATE, "condition")
    : memberAt(FLOAT_PREDICATES, predicate, "condition");
  return draft;
}
