/**
 * Writes one instruction, whether its operands come from a form's holes or from assembly.
 *
 * @module
 */

import { type CodeBuffer, type FixupKind, misfit } from "../../kit/mod.ts";
import { Fixup, PARTS } from "./fixups.ts";
import { DOUBLED, fieldOf, isPointer, opcodes, scatter, type Variant } from "./opcodes.ts";

/** A place that only the linker, or the end of the function, can tell. `operators` are as in `PARTS`, or empty. */
export interface Reference {
  readonly label: string;
  readonly addend: number;
  readonly operators: string;
}

/** `spelling` is as in the table: `X+`, or `Z+q` with a displacement. */
export interface Pointer {
  readonly spelling: string;
  readonly displacement?: number;
}

/** A number stands for itself or for a register. */
export type Argument = number | Reference | Pointer;

const KINDS: Readonly<Record<string, FixupKind | undefined>> = {
  K: Fixup.byte,
  m: Fixup.address,
  j: Fixup.call,
  o: Fixup.branch,
  O: Fixup.jump,
};

/** The ways to write a mnemonic. */
export function variantsOf(mnemonic: string): readonly Variant[] | undefined {
  return Object.hasOwn(DOUBLED, mnemonic) ? opcodes().get("com") : opcodes().get(mnemonic);
}

function suits({ operands }: Variant, given: readonly Argument[]): boolean {
  return operands.length === given.length && operands.every((operand, i) => {
    const argument = given[i];
    return typeof argument === "object" && "spelling" in argument ? argument.spelling === operand : !isPointer(operand);
  });
}

export function writeInstruction(mnemonic: string, given: readonly Argument[], out: CodeBuffer): void {
  if (Object.hasOwn(DOUBLED, mnemonic)) return writeInstruction(DOUBLED[mnemonic], [...given, ...given], out);
  const { operands, bits } = opcodes().get(mnemonic)!.find((variant) => suits(variant, given)) ?? misfit();
  let word = parseInt(bits.replace(/[^1]/g, "0"), 2);
  let address: Reference | undefined;
  given.forEach((argument, i) => {
    const letter = operands[i];
    if (typeof argument === "number") word |= scatter(bits, letter, fieldOf(letter, argument));
    else if ("spelling" in argument) word |= scatter(bits, "q", argument.displacement ?? 0);
    else if (argument.operators !== "" && letter !== "K") misfit();
    else if (letter === "m") address = argument;
    else {out.fixup(
        (argument.operators ? PARTS[argument.operators]?.[0] : KINDS[letter]) ?? misfit(),
        argument.label,
        argument.addend,
      );}
  });
  if (bits.length > 16) out.number(2, word >>> 16);
  if (address) out.fixup(Fixup.address, address.label, address.addend);
  out.number(2, word & 0xffff);
}
