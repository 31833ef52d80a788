/**
 * Checks the sizes of a vector instruction's operands, and settles the suffix of a conversion.
 *
 * @module
 */

import { isListed, withImpliedImmediate } from "./mnemonics.ts";
import { type Match, noSize, sizeOf, suffixBytes, unsuitable, type WrittenOperand, wrongSize } from "./operands.ts";
import { HALVING, widthsOf } from "./widths.ts";

/** Checks the general register of a vector instruction, and narrows it where the upper half is only cleared or ignored. */
function generalOperand(mnemonic: string, operand: WrittenOperand): WrittenOperand {
  if (operand.shape !== "r") return operand;
  const wanted = /(r|2s.)q$|movq$/.test(mnemonic) ? 8 : /rd$|2s.l$/.test(mnemonic) ? 4 : operand.bytes;
  if (operand.bytes !== wanted || operand.bytes < 4) wrongSize();
  return /movmsk|r[bw]$|extractps/.test(mnemonic) ? { ...operand, bytes: 4 } : operand;
}

/** Gives a conversion from an integer its suffix, and takes it from one to an integer. */
function conversionName(name: string, operands: readonly WrittenOperand[]): string {
  if (/cvtsi2s[sd]$/.test(name)) return name + (sizeOf(operands[0]) === 8 ? "q" : "l");
  const [, stem, suffix] = /^(.*2si)([lq])$/.exec(name) ?? [];
  return stem === undefined ? name : sizeOf(operands.at(-1)!) === suffixBytes(suffix) ? stem : wrongSize();
}

function matchHalving(mnemonic: string, suffix: string, operands: readonly WrittenOperand[]): Match {
  const [source, target] = operands;
  if (target?.shape !== "x" || source.shape !== "x" && source.shape !== "m") unsuitable();
  const isVex = mnemonic[0] === "v";
  const said = suffix === "y" ? 32 : suffix === "x" || !isVex ? 16 : 0;
  const bytes = said || source.bytes || noSize();
  if (target.bytes !== 16 || (source.bytes || bytes) !== bytes || bytes !== 16 && !(isVex && bytes === 32)) wrongSize();
  // The encoder takes the vector's size from any register.
  return { mnemonic, operands: operands.with(1, { ...target, bytes }), bytes: 0 };
}

/** Which operand could be in memory, and so may be narrower than the vector. A shift by an immediate has none. */
function accessedIndex(mnemonic: string, operands: readonly WrittenOperand[]): number | undefined {
  if (/extract|ps2ph/.test(mnemonic)) return operands.length - 1;
  if (operands[0].shape !== "i") return 0;
  return /^(v?ps|extrq|insertq)/.test(mnemonic) ? undefined : 1;
}

export function matchVector(name: string, written: readonly WrittenOperand[]): Match | undefined {
  const halving = HALVING.exec(name);
  if (halving) return matchHalving(halving[1], halving[2], written);
  const { mnemonic, operands: given } = withImpliedImmediate(conversionName(name, written), written);
  if (!isListed(mnemonic)) return undefined;
  const operands = given.map((operand) => generalOperand(mnemonic, operand));
  const vectorBytes = Math.max(0, ...operands.map((operand) => operand.shape === "x" ? operand.bytes : 0));
  if (vectorBytes === 0 || mnemonic.includes("gather")) return { mnemonic, operands, bytes: 0 };
  const { lengths, accessed } = widthsOf(mnemonic);
  const narrower = accessedIndex(mnemonic, operands);
  function suits(operand: WrittenOperand, index: number): boolean {
    if (operand.shape === "m") return operand.bytes === 0 || operand.bytes === accessed(vectorBytes);
    if (operand.shape !== "x") return true;
    return operand.bytes === (index === narrower ? Math.max(16, accessed(vectorBytes)) : vectorBytes);
  }
  return lengths.includes(vectorBytes) && operands.every(suits) ? { mnemonic, operands, bytes: 0 } : wrongSize();
}
