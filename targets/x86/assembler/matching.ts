/**
 * Settles which of the tables' instructions was written. Encoders trust their operands, so the sizes are checked here.
 *
 * @module
 */

import { RAX, RCX, RDX } from "../registers.ts";
import { matchInteger } from "./integer_sizes.ts";
import { x87Suffixes } from "./intel_names.ts";
import { isListed } from "./mnemonics.ts";
import {
  type Match,
  noSize,
  sizeOf,
  suffixBytes,
  unsuitable,
  type Written,
  type WrittenOperand,
  wrongSize,
} from "./operands.ts";
import { matchVector } from "./vector_sizes.ts";

const MOST_OPERANDS = 4;

/** These use fixed registers, which may be written out: as many of rax, rcx and rdx as they need. */
const NAMING_REGISTERS = /^(monitorx?|mwait|vm(run|load|save)|invlpga|clzero)$/;

function matchX87(name: string, operands: readonly WrittenOperand[]): Match | undefined {
  const suffixes = x87Suffixes(name);
  const [first] = operands;
  if (suffixes && first?.shape === "m") {
    const mnemonic = name + (suffixes[first.bytes] ?? (first.bytes === 0 ? noSize() : wrongSize()));
    return { mnemonic, operands, bytes: 0 };
  }
  return suffixes || isListed(name) ? { mnemonic: name, operands, bytes: 0 } : undefined;
}

/** Requires: the name `isKnown`. */
export function match({ mnemonic, operands }: Written): Match {
  const has = (shapes: string): boolean => operands.some(({ shape }) => shapes.includes(shape));
  if (operands.length > MOST_OPERANDS || operands.some(({ shape }) => shape === "ip")) unsuitable();
  if (NAMING_REGISTERS.test(mnemonic)) {
    const isImplied = (operand: WrittenOperand, i: number): boolean =>
      operand.shape === "r" && operand.number === [RAX, RCX, RDX][i] &&
      operand.bytes === (i === 0 && mnemonic !== "mwait" ? 8 : operand.bytes);
    return operands.every(isImplied) ? { mnemonic, operands: [], bytes: 0 } : unsuitable();
  }
  if (has("gcd") && /^mov[wlq]?$/.test(mnemonic)) {
    const general = operands.find(({ shape }) => shape === "r");
    if (general && (suffixBytes(mnemonic.slice(3)) || sizeOf(general)) !== sizeOf(general)) wrongSize();
    return { mnemonic: "mov", operands, bytes: 0 };
  }
  const isVector = has("xp") || mnemonic.includes("cvt") && operands.length > 0;
  const found = isVector
    ? matchVector(mnemonic, operands)
    : mnemonic[0] === "f"
    ? matchX87(mnemonic, operands)
    : matchInteger(mnemonic, operands);
  return found ?? unsuitable();
}
