/**
 * `ld` and `st`. The operands of either are its values, its address, and its qualifiers.
 *
 * @module
 */

import { condition, type Form, form, type RegisterOperand } from "../../core/machine/form.ts";
import { ADDRESS, type Space, spaceSuffix } from "./instructions.ts";
import { type AccessShape, ptxTraits, ptxTraitsOf } from "./traits.ts";

/** One number holds the `Space`, these, and the alignment. */
export const VOLATILE = 1 << 8, NON_COHERENT = 1 << 9;
const SPACE_MASK = 0xff;
const ALIGN_SHIFT = 10;
/** The widest access, beyond which alignment makes no difference. */
export const WIDEST_BYTES = 16;

export function qualifiers(space: Space, flags: number, align: number): number {
  return space | flags | Math.min(align, WIDEST_BYTES) << ALIGN_SHIFT;
}

export function spaceOf(qualifiers: number): Space {
  return qualifiers & SPACE_MASK;
}

export function alignOf(qualifiers: number): number {
  return qualifiers >> ALIGN_SHIFT;
}

export function flagsOf(qualifiers: number): number {
  return qualifiers & (VOLATILE | NON_COHERENT);
}

export function spellQualifiers(qualifiers: number): string {
  const suffix = spaceSuffix(spaceOf(qualifiers));
  // Only memory that other threads see can be volatile.
  if (qualifiers & VOLATILE) return /^(|\.global|\.shared)$/.test(suffix) ? `.volatile${suffix}` : suffix;
  return qualifiers & NON_COHERENT && suffix === ".global" ? ".global.nc" : suffix;
}

const forms = new Map<string, Form>();

/** The same form each time, so that forms can be compared. */
export function accessForm(direction: "ld" | "st", element: string, value: RegisterOperand, lanes = 1): Form {
  const key = `${direction} ${element} ${value.class.name} ${lanes}`;
  if (!forms.has(key)) {
    const holes = Array.from({ length: lanes }, (_, lane) => `{${lane}}`).join(", ");
    const values = lanes > 1 ? `{{${holes}}` : holes;
    const address = `{${lanes}}`;
    const name = `${direction}{${lanes + ADDRESS.length}}${lanes > 1 ? `.v${lanes}` : ""}.${element}`;
    const made = form(
      `${name} ${direction === "ld" ? `${values}, ${address}` : `${address}, ${values}`};`,
      [new Array<RegisterOperand>(lanes).fill(value), ADDRESS, condition],
      ptxTraits({ shape: { direction, element, value, lanes, bytes: Number(element.slice(1)) / 8 } }),
    );
    forms.set(key, made);
  }
  return forms.get(key)!;
}

export function shapeOf(form: Form): AccessShape | undefined {
  return ptxTraitsOf(form).shape;
}
