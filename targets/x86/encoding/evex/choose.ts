/**
 * Finds the variant and the length that an instruction's operands fit.
 *
 * @module
 */

import { groupBy } from "../../../../core/support/collections.ts";
import { PREDICATES } from "../predicates.ts";
import { floatVariants } from "./floats.ts";
import { integerVariants } from "./integers.ts";
import { moveVariants } from "./moves.ts";
import { elementBytes, type Slot, valueBytes, type Variant } from "./variant.ts";

/** An operand, as far as it decides the encoding. */
export interface Sized {
  readonly shape: string;
  /** Of a register or of a vector of indices. Memory has 0, unless its size was said. */
  readonly bytes: number;
}

/** What an instruction has in braces. */
export interface Decorations {
  readonly isMasked?: boolean;
  readonly zeroes?: boolean;
  /** The number of lanes that an element in memory fills. */
  readonly broadcast?: number;
  /** One of `ROUNDINGS`. */
  readonly rounding?: string;
}

/** The modes are in the order of their numbers. */
export const ROUNDINGS = ["rn-sae", "rd-sae", "ru-sae", "rz-sae", "sae"];

export interface Choice extends Decorations {
  readonly variant: Variant;
  readonly length: number;
  /** The immediate that the mnemonic stands for. */
  readonly implied: number | undefined;
  /** The size of the operand in memory. */
  readonly accessed: number;
  /** The mnemonic without a suffix for that size. */
  readonly stem: string;
}

export function allVariants(): Variant[] {
  return [...floatVariants(), ...integerVariants(), ...moveVariants()];
}

let byMnemonic: Map<string, Variant[]> | undefined;

function listed(mnemonic: string): readonly Variant[] {
  byMnemonic ??= groupBy(allVariants(), (variant) => variant.mnemonic);
  return byMnemonic.get(mnemonic) ?? [];
}

/** What a mnemonic means. */
interface Meaning {
  readonly variants: readonly Variant[];
  readonly implied?: number;
  /** What its suffix says. */
  readonly length?: number;
}

const INTEGER_PREDICATES = ["eq", "lt", "le", "", "neq", "nlt", "nle"];
const SUFFIXED = /^(vcvt(?:t?pd2u?dq|pd2ps|u?qq2ps|neps2bf16)(?=[xy])|vfpclassp[sd])([xyz])$/;

function meaningOf(mnemonic: string): Meaning {
  if (listed(mnemonic).length > 0) return { variants: listed(mnemonic) };
  let found;
  if ((found = SUFFIXED.exec(mnemonic))) return { variants: listed(found[1]), length: 16 << "xyz".indexOf(found[2]) };
  if ((found = /^vcmp(\w+)([ps][sd])$/.exec(mnemonic)) && Object.hasOwn(PREDICATES, found[1])) {
    return { variants: listed(`vcmp${found[2]}`), implied: PREDICATES[found[1]] };
  }
  if ((found = /^vpcmp(n?(?:eq|l[te]))(u?[bwdq])$/.exec(mnemonic))) {
    return { variants: listed(`vpcmp${found[2]}`), implied: INTEGER_PREDICATES.indexOf(found[1]) };
  }
  if ((found = /^vpclmul([lh])q([lh])qdq$/.exec(mnemonic))) {
    return { variants: listed("vpclmulqdq"), implied: Number(found[1] === "h") | Number(found[2] === "h") << 4 };
  }
  if (/^vcvtu?si2s[sd]$/.test(mnemonic)) return { variants: [...listed(`${mnemonic}l`), ...listed(`${mnemonic}q`)] };
  found = /^(.*2u?si)([lq])$/.exec(mnemonic);
  return { variants: found ? listed(found[1]).slice("lq".indexOf(found[2])).slice(0, 1) : [] };
}

export function isKnown(mnemonic: string): boolean {
  return meaningOf(mnemonic).variants.length > 0;
}

function fits({ shape, bytes }: Sized, slot: Slot, variant: Variant, length: number): boolean {
  if (!slot.shapes.includes(shape)) return false;
  if (shape === "x" || shape === "v") return bytes === Math.max(16, valueBytes(slot, variant, length));
  return shape !== "r" || bytes === Math.max(4, valueBytes(slot, variant, length));
}

function allows(variant: Variant, length: number, operands: readonly Sized[], decorations: Decorations): boolean {
  const { isMasked, zeroes, rounding } = decorations;
  if (variant.masking === (isMasked ? "never" : "always")) return false;
  if (zeroes && (!isMasked || variant.masking === "always" || operands.at(-1)!.shape !== "x")) return false;
  // The mode takes the place of the length, and its flag is the one that broadcasts from memory.
  return rounding === undefined ||
    variant.rounding === (rounding === "sae" ? "sae" : "mode") && length === variant.lengths.at(-1) &&
      operands.every(({ shape }) => shape !== "m");
}

/** `operands` are in AT&T's order. There are several choices if the size of one in memory is not clear. */
export function choicesFor(mnemonic: string, written: readonly Sized[], decorations: Decorations): Choice[] {
  const { variants, implied, length: said } = meaningOf(mnemonic);
  const operands = implied === undefined ? written : [{ shape: "i", bytes: 0 }, ...written];
  const memory = operands.find(({ shape }) => shape === "m");
  const { broadcast } = decorations;
  const stem = said ? mnemonic.slice(0, -1) : mnemonic.replace(/(?<=si|si2s[sd])[lq]$/, "");
  return variants.filter(({ slots }) => slots.length === operands.length).flatMap((variant) =>
    variant.lengths.flatMap((length) => {
      const { slots } = variant;
      const rm = slots.find(({ field }) => field === "rm")!;
      const whole = valueBytes(rm, variant, length);
      const accessed = broadcast || rm.shapes === "v" ? elementBytes(variant) : whole;
      const suits = length === (said ?? length) &&
        operands.every((operand, i) => fits(operand, slots[i], variant, length)) &&
        allows(variant, length, operands, decorations) &&
        (memory?.bytes || accessed) === accessed &&
        (!broadcast || variant.broadcasts && memory && broadcast * accessed === whole);
      return suits ? [{ ...decorations, variant, length, implied, accessed, stem }] : [];
    })
  );
}
