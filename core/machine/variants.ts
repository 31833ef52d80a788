/**
 * Tables of encoders. A mnemonic has variants, told apart by the _shape_ of its operands: a letter for each, which the
 * machine chooses. Shapes depend only on a line's tokens, so each line is looked up once.
 *
 * @module
 */

import { groupBy } from "../support/collections.ts";
import type { Operand } from "./code.ts";
import type { CodeBuffer } from "./encoding.ts";

/** Stands for one operand of a line, and makes it concrete once the instruction's operands are known. */
export interface Reader<Argument> {
  readonly shape: string;
  readonly read: (operands: readonly Operand[], out: CodeBuffer) => Argument;
}

export function always<Argument>(shape: string, argument: Argument): Reader<Argument> {
  return { shape, read: () => argument };
}

/** `shapes` is a regular expression. */
export type Variant<Encoder> = readonly [mnemonic: string, shapes: string, encode: Encoder];

/** Instructions that are encoded alike, but for one fact about each. */
export function family<Fact, Encoder>(
  facts: Readonly<Record<string, Fact>>,
  shapes: string,
  encoder: (fact: Fact) => Encoder,
): Variant<Encoder>[] {
  return Object.entries(facts).map(([mnemonic, fact]) => [mnemonic, shapes, encoder(fact)]);
}

export type Finder<Encoder> = (mnemonic: string, readers: readonly { readonly shape: string }[]) => Encoder | undefined;

/** The first variant that fits wins. They are listed only when the first is needed. */
export function finderOf<Encoder>(list: () => readonly Variant<Encoder>[]): Finder<Encoder> {
  let byMnemonic: Map<string, Variant<Encoder>[]> | undefined;
  return (mnemonic, readers) => {
    const shape = readers.map((reader) => reader.shape).join("");
    byMnemonic ??= groupBy(list(), ([name]) => name);
    return byMnemonic.get(mnemonic)?.find(([, shapes]) => new RegExp(`^(${shapes})$`).test(shape))?.[2];
  };
}

/** What an encoder throws when an operand does not fit its field. */
export class Misfit extends Error {}

export function misfit(): never {
  throw new Misfit();
}

/** What is wrong with a statement of assembly. The assembler adds the statement itself, and its place in the IR. */
export class Mistake extends Error {}

/** Gives up on the statement. `reason` follows a colon in the message, so it starts in lower case. */
export function mistake(reason: string): never {
  throw new Mistake(reason);
}

/** The value, checked to fit so many bits. The instruction is refused if it does not. */
export function unsignedField(value: number, bits: number): number {
  return Number.isInteger(value) && value >= 0 && value < 2 ** bits ? value : misfit();
}

/** The value as so many bits of two's complement. The instruction is refused if it does not fit. */
export function signedField(value: number, bits: number): number {
  return unsignedField(value + 2 ** (bits - 1), bits) ^ 2 ** (bits - 1);
}
