/**
 * The notation of AVX-512's rows. One signature serves all three lengths, and says what each operand is for:
 *
 *     Vf32 Hi8 Qi8 Oi8   a vector of the length, or a half, a quarter or an eighth of it, but of at least 128 bits
 *     K  M  M32          a mask for the lanes of the first such vector: as booleans, as an integer, or as a wider one
 *     Z                  as M, and the lanes that are masked off become zeros
 *     kept               what those lanes get otherwise
 *     +Vf32              a source that the instruction overwrites
 *     imm                an immediate byte, as an `i32`
 *     round sae          a rounding mode, or a choice to raise no exceptions; only 512 bits and scalars have one
 *
 * Any other word is as in all rows.
 *
 * @module
 */

import { typeNamed } from "../../../kit/intrinsic_rows.ts";

export type Role = "source" | "overwritten" | "kept" | "mask" | "zeroing" | "immediate" | "round" | "sae" | "address";

export interface Word {
  /** As `row` takes it. */
  readonly text: string;
  readonly role: Role;
}

export interface Signature {
  /** Its role is `mask` if the instruction writes one. */
  readonly result: Word;
  readonly operands: readonly Word[];
  /** How many bits of a mask count. */
  readonly lanes: number;
}

export const AS_CONTROL_SAYS = 4;

const VECTOR = /^\+?([VHQO])(\w+)$/;

function lanesOf([, part, element]: RegExpExecArray, bits: number): number {
  return (bits >> "VHQO".indexOf(part)) / typeNamed(element).bits;
}

/** The signature at a length. A scalar instruction has none. */
export function signatureAt(bits: number | undefined, notation: string): Signature {
  const words = notation.split(" ").filter((word) => (bits ?? 512) === 512 || word !== "round" && word !== "sae");
  const first = words.map((word) => VECTOR.exec(word)).find(Boolean);
  const lanes = first ? lanesOf(first, bits!) : 1;
  function read(word: string): Word {
    if (word === "kept") return { text: read(words[0]).text, role: "kept" };
    if (word === "K") return { text: `v${lanes}i1`, role: "mask" };
    if (word[0] === "M") return { text: `i${word.slice(1) || Math.max(8, lanes)}`, role: "mask" };
    if (word === "Z") return { ...read("M"), role: "zeroing" };
    if (word === "round") return { text: `i32=${AS_CONTROL_SAYS},8,9,10,11`, role: word };
    if (word === "sae") return { text: `i32=${AS_CONTROL_SAYS},8,12`, role: word };
    if (word === "imm" || word.includes("=")) return { text: word.replace("imm", "i32=0..255"), role: "immediate" };
    const role = word === "ptr" ? "address" : word[0] === "+" ? "overwritten" : "source";
    const found = VECTOR.exec(word);
    if (!found) return { text: word.replace("+", ""), role };
    return { text: `v${Math.max(lanesOf(found, bits!), 128 / typeNamed(found[2]).bits)}${found[2]}`, role };
  }
  const [result, ...operands] = words.map(read);
  return { result, operands, lanes };
}

export function spelled({ result, operands }: Signature): string {
  return [result, ...operands].map(({ text }) => text).join(" ");
}
