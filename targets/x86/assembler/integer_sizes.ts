/**
 * Gives an instruction on general registers its size, from its suffix or its operands, and checks that those agree.
 *
 * @module
 */

import { RAX, RDI, RDX, RSI } from "../registers.ts";
import { isListed, isStem } from "./mnemonics.ts";
import {
  type Match,
  type Memory,
  noSize,
  registerNamed,
  sizeOf,
  suffixBytes,
  SUFFIXES,
  unsuitable,
  type WrittenOperand,
  wrongSize,
} from "./operands.ts";

/** The size that an instruction has if nothing says. */
const USUAL_BYTES: readonly (readonly [RegExp, number])[] = [[/^(push|pop)f?$/, 8], [/^(bt[src]?|nop)$/, 4]];
const STRING = /^(movs|cmps|stos|lods|scas|ins|outs)([bwlq]?)$/;
const DX = registerNamed("dx")!;

/** The size that an operand has whatever the operation's is: a number, 0 for any, or `undefined` for the operation's. */
export function ownBytes(stem: string, index: number, count: number): number | undefined {
  if (index > 0) return stem === "crc32" || stem === "out" ? 0 : undefined;
  if (/^(r[oc][lr]|s[ha][lr])$/.test(stem)) return count === 2 ? 1 : undefined;
  if (/^sh[lr]d$/.test(stem)) return count === 3 ? 1 : undefined;
  if (/^mov[sz][bwl]$/.test(stem)) return suffixBytes(stem[4]);
  return /^(in|lea|lar|lsl|l[sfg]s)$/.test(stem) ? 0 : undefined;
}

/** Gives the instruction its suffix. `given` is the size that the suffix said, or 0. */
function withSize(stem: string, given: number, operands: readonly WrittenOperand[]): Match {
  let bytes = given;
  operands.forEach((operand, index) => {
    const size = sizeOf(operand);
    const own = ownBytes(stem, index, operands.length);
    if (own === undefined) bytes ||= size;
    if (size !== 0 && size !== ((own ?? bytes) || size)) wrongSize();
  });
  bytes ||= USUAL_BYTES.find(([stems]) => stems.test(stem))?.[1] ??
    (operands.length > 0 || STRING.test(stem) ? noSize() : unsuitable());
  return { mnemonic: stem + (SUFFIXES[bytes] ?? wrongSize()), operands, bytes };
}

function isAt(operand: WrittenOperand, register: number): operand is Memory {
  return operand.shape === "m" && operand.base?.number === register && operand.base.shape === "r" && !operand.index;
}

/** The operands of a string instruction only tell its size, and the segment of its source. */
function matchString(stem: string, suffix: string, operands: readonly WrittenOperand[]): Match {
  const isImplied = (operand: WrittenOperand): boolean => {
    if (operand.shape === "r") return operand.number === RAX && stem !== "movs" && stem !== "cmps";
    if (operand.shape !== "m" || operand.base?.bytes !== 8 || operand.displacement) return false;
    // The destination's segment is always es.
    const isPlain = !operand.segment?.number;
    return isAt(operand, RSI) || isPlain && isAt(operand, RDI);
  };
  const data = operands.filter((operand) => operand !== DX || stem !== "ins" && stem !== "outs");
  if (!data.every(isImplied)) unsuitable();
  const segment = data.find((operand) => isAt(operand, RSI))?.segment;
  return { ...withSize(stem, suffixBytes(suffix), data), operands: [], segment };
}

/** A port may be written as `(%dx)`, and the accumulator may be left out. */
function portOperands(stem: string, suffix: string, operands: readonly WrittenOperand[]): readonly WrittenOperand[] {
  const ports = operands.map((each) => isAt(each, RDX) && each.base === DX && !each.displacement ? DX : each);
  if (ports.length !== 1 || suffix === "" || stem.endsWith("s")) return ports;
  const accumulator = { shape: "r", number: RAX, bytes: suffixBytes(suffix) } as const;
  return stem === "in" ? [ports[0], accumulator] : [accumulator, ports[0]];
}

export function matchInteger(name: string, written: readonly WrittenOperand[]): Match | undefined {
  const port = /^(ins?|outs?)([bwl]?)$/.exec(name);
  const operands = port ? portOperands(port[1], port[2], written) : written;
  const string = STRING.exec(name);
  if (string && (string[1] !== "movs" || operands.at(-1)?.shape !== "r")) {
    return matchString(string[1], string[2], operands);
  }
  const extension = /^(mov[sz])x([bw]?)$/.exec(name);
  if (extension && operands.length === 2) {
    return withSize(extension[1] + (extension[2] || (SUFFIXES[sizeOf(operands[0])] ?? noSize())), 0, operands);
  }
  if (name === "movslq" || name === "movsl") return withSize("movsl", 8, operands);
  if (isStem(name) && !(name === "nop" && operands.length === 0)) return withSize(name, 0, operands);
  if (/[bwlq]$/.test(name) && isStem(name.slice(0, -1))) {
    return withSize(name.slice(0, -1), suffixBytes(name.at(-1)!), operands);
  }
  if (!isListed(name)) return undefined;
  const bytes = name.startsWith("set") ? 1 : name === "call" || name === "jmp" ? 8 : 0;
  if (bytes !== 0 && operands.some((operand) => (sizeOf(operand) || bytes) !== bytes)) wrongSize();
  return { mnemonic: name, operands, bytes: 0 };
}
