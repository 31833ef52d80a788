/**
 * What AVX-512 adds to assembly: masks, broadcasts and rounding modes in braces, and a choice between two encodings.
 *
 * @module
 */

import { type Cursor, mistake } from "../../../core/assembler/cursor.ts";
import { EVEX } from "../encoding/encoding.ts";
import type { Choice, Decorations } from "../encoding/evex/choose.ts";
import { hasEncoder, isKnown, isListed } from "./mnemonics.ts";
import { type Match, noSize, unsuitable, type Written, type WrittenOperand } from "./operands.ts";
import { HALVING } from "./widths.ts";

const IN_BRACES = /\{\s*([%\w-]*)\s*\}/y;
const MASK = /^%?k([0-7])$/;

/** Reads a list of operands, and gives the words in braces among them apart. A mask belongs to the destination. */
export function readDecorated(
  cursor: Cursor,
  destination: "first" | "last",
  read: () => WrittenOperand,
): Pick<Written, "operands" | "inBraces"> {
  const items = cursor.list(() => {
    const operand = cursor.peek() === "{" ? undefined : read();
    const words: string[] = [];
    while (cursor.peek() === "{") words.push(cursor.match(IN_BRACES)?.[1].toLowerCase() ?? cursor.expected("a mask"));
    return { operand, words };
  });
  const target = items.at(destination === "first" ? 0 : -1);
  for (const item of items) {
    const belongs = (word: string): boolean =>
      word.startsWith("1to") ? item.operand?.shape === "m" : word.endsWith("sae") || item === target;
    const stray = item.words.find((word) => !belongs(word));
    if (stray !== undefined) mistake(`"{${stray}}" means nothing here`);
  }
  return { operands: items.flatMap(({ operand }) => operand ?? []), inBraces: items.flatMap(({ words }) => words) };
}

export function isKnownToAvx512(name: string): boolean {
  return /^[vk]/.test(name) && EVEX.get().isKnown(name);
}

function shapeOf(operand: WrittenOperand): string {
  return operand.shape === "m" && operand.index?.shape === "x" ? "v" : operand.shape;
}

function isBeyondVex(operand: WrittenOperand | undefined): boolean {
  if (operand?.shape === "m") return isBeyondVex(operand.index);
  return operand?.shape === "k" || operand?.shape === "x" && (operand.number > 15 || operand.bytes > 32);
}

/** Whether no earlier encoding can say it. */
export function needsAvx512({ mnemonic, operands, inBraces = [] }: Written): boolean {
  if (inBraces.length > 0 || operands.some(isBeyondVex)) return true;
  if (!/^[vk]/.test(mnemonic)) return false;
  if (HALVING.test(mnemonic)) return operands[1]?.shape === "x" && operands[1].bytes === 32;
  const lacksVex = isListed(mnemonic) ? !hasEncoder(mnemonic, operands.map(shapeOf).join("")) : !isKnown(mnemonic);
  return lacksVex && isKnownToAvx512(mnemonic);
}

function decorationsOf(words: readonly string[]): Decorations {
  const each = words.map((word): Decorations => {
    if (word.endsWith("k0")) mistake("k0 cannot mask an instruction");
    if (MASK.test(word)) return { isMasked: true };
    return EVEX.get().decorationNamed(word) ?? mistake(`"{${word}}" means nothing here`);
  });
  const all = Object.assign({}, ...each);
  return Object.keys(all).length === each.length ? all : mistake("it has two of a kind in braces");
}

export function choiceFor({ mnemonic, operands, inBraces = [] }: Written): Choice {
  const sizes = operands.map((operand) => {
    const shape = shapeOf(operand);
    return {
      shape,
      bytes: operand.shape === "i" ? 0 : (operand.shape === "m" && shape === "v" ? operand.index! : operand).bytes,
    };
  });
  const choices = EVEX.get().choicesFor(mnemonic, sizes, decorationsOf(inBraces));
  // An integer that is converted has 32 bits unless something says otherwise.
  if (choices.length > 1 && !mnemonic.includes("si2")) noSize();
  return choices[0] ?? unsuitable();
}

export function matchAvx512(written: Written): Match {
  const choice = choiceFor(written);
  const mask = Number(written.inBraces?.find((word) => MASK.test(word))?.at(-1) ?? 0);
  return { ...written, bytes: 0, encoder: (out, ...given) => EVEX.get().writeEvex(out, choice, given, mask) };
}
