/**
 * An instruction's operands as the encoders see them. Each has a letter for its shape:
 *
 *   r  r0               u  r0!               x  r0, lsl #2      y  r0, lsl r1
 *   s  s0               d  d0                q  q0              e  d0[1]
 *   i  #1               f  #1.5              l  a label         h  #:lower16: and a label
 *   L  {r0, r4-r7}      C  {r0, pc}^         S  {s0-s3}         D  {d0, d2}, {d0[1]} or {d0[]}
 *   m  memory, with any offset after it      k  any other word, such as `ish` or `p15`
 *
 * @module
 */

import { NO_REGISTER } from "../../../core/machine/register.ts";

/** By their encodings. `rrx` is encoded as a rotation by nothing. */
// deno-fmt-ignore
export enum Shift { lsl, lsr, asr, ror, rrx }

/** The lane of a list that names whole registers, and of one that names every lane. */
export const NO_LANE = -1;
export const EVERY_LANE = -2;

/** Every shape has every field, so that encoders see one layout. */
export interface Argument {
  readonly shape: string;
  /** A quad goes by its first double. Of memory, the base; of a list of floats, the first. */
  readonly register: number;
  /** An immediate, an offset, the mask of a list of core registers, or the length of another list. */
  readonly value: number;
  /** An immediate, with all its 64 bits. */
  readonly exact: bigint;
  /** Memory's index, or the register that says how far to shift. */
  readonly index: number;
  readonly shift: Shift;
  /** How far it is shifted, or how far apart a list's registers are. */
  readonly amount: number;
  readonly lane: number;
  /** When memory's base is written back. */
  readonly mode: "" | "pre" | "post";
  /** Memory's offset or index is subtracted. The offset itself is never negative. */
  readonly isSubtracted: boolean;
  /** The bits that memory claims to be aligned to, or 0. */
  readonly align: number;
  readonly label: Label | undefined;
  /** In lower case. For `h`, it is `lower16` or `upper16`. */
  readonly word: string;
}

/** What an operand has besides its `value`, when it depends on an address. */
export interface Label {
  readonly name: string;
  /** It stands for a distance, and not for an address. */
  readonly isDistance?: boolean;
  /** The label that the distance counts from, if that is not the instruction. */
  readonly minus?: string;
  /** Relaxation cannot see it, or can see it only if it is no jump's. */
  readonly scope?: "outside" | "private";
}

export function argument(shape: string, parts: Partial<Argument> = {}): Argument {
  const { register = NO_REGISTER, value = 0, exact = 0n, index = NO_REGISTER, shift = Shift.lsl, amount = 0 } = parts;
  const { lane = NO_LANE, mode = "", isSubtracted = false, align = 0, label, word = "" } = parts;
  return { shape, register, value, exact, index, shift, amount, lane, mode, isSubtracted, align, label, word };
}

export function immediateArgument(exact: bigint): Argument {
  return argument("i", { value: Number(exact), exact });
}

const ROLES = ["sb", "sl", "fp", "ip", "sp", "lr", "pc"];
/** By letter: the number of the first register, and how many there are. */
const BANKS: Readonly<Record<string, readonly [first: number, count: number]>> = {
  r: [0, 16],
  a: [1, 4],
  v: [1, 8],
  s: [0, 32],
  d: [0, 32],
  q: [0, 16],
};

/** The register with this name, in either case. */
export function registerNamed(spelled: string): Argument | undefined {
  const name = spelled.toLowerCase();
  if (ROLES.includes(name)) return argument("r", { register: 9 + ROLES.indexOf(name) });
  const [, letter, digits] = /^([ravsdq])(0|[1-9]\d?)$/.exec(name) ?? [];
  if (letter === undefined) return undefined;
  const [first, count] = BANKS[letter];
  const place = Number(digits) - first;
  if (place < 0 || place >= count) return undefined;
  if ("rav".includes(letter)) return argument("r", { register: letter === "v" ? 4 + place : place });
  return argument(letter, { register: letter === "q" ? 2 * place : place });
}
