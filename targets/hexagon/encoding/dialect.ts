/**
 * Hexagon's assembly language, for the IR's own assembly in objects. It has the instructions of the tables, in packets
 * with at most one jump.
 *
 * @module
 */

import { type Assembler, type Cursor, type Dialect, misfit, mistake } from "../../kit/mod.ts";
import { registerNamed } from "../inline_assembly.ts";
import { NOT_EXTENDED, type Reference, type Statement } from "../isa/opcode.ts";
import { isKnownShape, operationOf } from "../isa/operation.ts";
import { dwarfNumber, nameOf, numberOf } from "../registers.ts";
import { type Named, writePacket } from "./words.ts";

/** It has all registers, also those that no table does, so that setting one is not taken for defining a symbol. */
const INSTRUCTION_START =
  /[{}]|\w+\s*\(|(?:(?:[rpvqcmgs]|lc|sa|cs)\d+(?::\d+)?|[sfg]p|lr|ugp|usr|frame\w+|pktcount\w*)(?:\.\w+)?\s*[-+&|^]?=/iy;
const REGISTER = /(?:r\d+(?::\d+)?|p\d|sp|fp|lr)\b/iy;
const JUMP = /(?:call|jump(?::n?t)?)(?![\w:])/iy;

/** Other spellings, each with the instruction that it stands for. */
const ALIASES: readonly (readonly [RegExp, string])[] = [
  [/^r(\d+):(\d+) ?= ?r(\d+):(\d+)$/, "r$1:$2 = combine(r$3,r$4)"],
  [/^(p\d) ?= ?(p\d)$/, "$1 = or($2,$2)"],
  [/^(r\d+) ?= ?not ?\( ?(r\d+) ?\)$/, "$1 = sub(#-1,$2)"],
  [/^(r\d+) ?= ?neg ?\( ?(r\d+) ?\)$/, "$1 = sub(#0,$2)"],
  [/^(r\d+) ?= ?zxtb ?\( ?(r\d+) ?\)$/, "$1 = and($2,#255)"],
  [/^(if ?\(.*\) ?jumpr?) /, "$1:nt "],
  [/^((?:.*= ?)?mem(?:u?[bh]|[wd]) ?\( ?(?:r\d+|sp|fp)) ?\)/, "$1+#0)"],
];

function readStatement(text: string, out: Assembler): Statement<string> {
  const cursor = out.cursorOver(
    ALIASES.reduce((each, [alias, real]) => each.replace(alias, real), text.replace(/\s+/g, " ")),
  );
  const values: number[] = [];
  let shape = "";
  let forced = NOT_EXTENDED;
  let reference: Reference<string> | undefined;

  function readValue(isTarget: boolean): void {
    if (cursor.accept("##")) forced = values.length;
    else cursor.accept("#");
    // In `r0<<#2+##name`, the sum is the instruction's own.
    const expression = out.expression(shape.endsWith("<<") ? out.cursorOver(cursor.match(/\d*/y)![0]) : cursor);
    const number = isTarget ? undefined : out.constantOf(expression);
    if (number === undefined) {
      if (reference) misfit();
      const operator = out.modifierIn(expression).toUpperCase();
      // Only a packet's own fixups may grow, and one with other relocations cannot.
      reference = { at: values.length, label: out.labelFor(expression), operator, isLocal: false };
    }
    values.push(Number(number ?? 0));
    shape += "#";
  }

  while (!cursor.isAtEnd) {
    const name = cursor.match(REGISTER)?.[0].toLowerCase();
    const jump = name === undefined ? cursor.match(JUMP)?.[0] : undefined;
    if (name !== undefined) {
      const register = registerNamed(name) ?? mistake(`unknown register "${name}"`);
      values.push(numberOf(register));
      shape += name.includes(":") ? "D" : nameOf(register)[0].toUpperCase();
    } else if (jump !== undefined) {
      shape += jump.toLowerCase();
      readValue(true);
    } else if (cursor.peek() === "#") readValue(false);
    else shape += cursor.match(/\w+|[^]/y)![0].toLowerCase();
  }
  return { shape, values, forced, reference };
}

/** The registers that the operation surely writes. */
function resultsOf({ statement: { shape, values } }: Named): string[] {
  const [, bank] = /^([RDP])[-+&|^]?=/.exec(shape) ?? [];
  return bank === "R" ? [`r${values[0]}`] : bank === "D" ? [`r${values[0]}`, `r${values[0] + 1}`] : [];
}

function checkPacket(members: readonly Named[]): void {
  const results = members.flatMap(resultsOf);
  const twice = results.find((name, i) => results.indexOf(name) < i);
  if (twice) mistake(`its packet writes ${twice} twice`);
  if (members.filter(({ unit }) => unit.isJump).length > 1) mistake("a packet with two jumps is not supported");
  for (const { statement: { shape, values } } of members) {
    const isSet = (each: Named): boolean =>
      each.statement.shape.startsWith("P=") && each.statement.values[0] === values[0];
    if (shape.includes("P.new") && !members.some(isSet)) mistake(`nothing in its packet sets p${values[0]}`);
  }
}

export function dialectFor(out: Assembler): Dialect {
  let open: Named[] | undefined;

  function write(members: readonly Named[]): void {
    checkPacket(members);
    if (members.length > 0 && !writePacket(members, out)) mistake("these instructions cannot share a packet");
  }

  function instruction(_: string, cursor: Cursor): boolean {
    const [, opens, text, closes, rest] = /^(\{?)([^{}]*)(\}?)(.*)$/s.exec(cursor.text.trim())!;
    cursor.rest();
    if (opens && open) mistake("a packet is open already");
    if (opens) open = [];
    if (text.trim() !== "") {
      const statement = readStatement(text.trim(), out);
      if (!isKnownShape(statement.shape)) mistake(`unknown instruction "${text.trim()}"`);
      const operation = operationOf(statement) ?? misfit();
      if (open) open.push(operation);
      else write([operation]);
    }
    if (rest.trim().startsWith(":")) mistake(`"${rest.trim()}" is not supported`);
    if (closes) write(open ?? mistake("no packet is open"));
    if (closes) open = undefined;
    if (rest.trim() !== "") out.assemble(closes ? rest : mistake("a packet is open already"));
    return true;
  }

  return {
    comment: "//",
    integers: { ".half": 2, ".hword": 2, ".word": 4 },
    alignsInBytes: true,
    instructionStart: INSTRUCTION_START,
    instruction,
    dwarfRegister(name): number | undefined {
      const register = registerNamed(name);
      return register === undefined ? undefined : dwarfNumber(register);
    },
    finish(): void {
      if (open) mistake('its packet has no "}"');
    },
  };
}
