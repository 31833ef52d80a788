/**
 * What NVPTX's own passes know of a form, besides the traits that all targets share.
 *
 * @module
 */

import type { Form, RegisterOperand, Traits } from "../../core/machine/form.ts";

/** What an `ld` or an `st` moves. */
export interface AccessShape {
  readonly direction: "ld" | "st";
  /** How each value lies in memory: `b32`, `u8`. */
  readonly element: string;
  readonly value: RegisterOperand;
  readonly lanes: number;
  /** Of one lane. */
  readonly bytes: number;
}

export interface PtxTraits {
  /** For an access through an address operand, with its qualifiers after that. */
  readonly shape?: AccessShape;
  /** It only reads one of the function's parameters. */
  readonly readsParameter?: boolean;
}

const NONE: PtxTraits = {};

export function ptxTraits(targetTraits: PtxTraits): Traits {
  return { targetTraits };
}

export function ptxTraitsOf({ targetTraits }: Form): PtxTraits {
  return targetTraits ?? NONE;
}
