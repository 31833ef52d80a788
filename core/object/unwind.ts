/**
 * What an unwinder must know about a function, in terms that no kind of table owns. DWARF's directives, DWARF's bytes
 * and ARM's EHABI are each made from these operations.
 *
 * All positions count from the canonical frame address, the CFA: the stack pointer as it was before the call, or a fixed
 * distance above that. With a frame pointer, x86-64's prologue reads:
 *
 *   pushq %rbp         cfaOffset 16, saved rbp at -16
 *   movq %rsp, %rbp    cfa rbp + 16
 *   pushq %rbx         saved rbx at -24
 *
 * @module
 */

import type { Register } from "../machine/register.ts";

/** What an instruction of a prologue has done, for tables that list just that, as those of Windows do. */
export enum PrologueStep {
  /** It has pushed the register. */
  push,
  /** It has lowered the stack pointer by the offset. */
  allocate,
  /** It has set the register to the stack pointer plus the offset. */
  setFrame,
  /** It has stored the register at the offset from the stack pointer, as the whole prologue leaves that. */
  save,
  saveVector,
  /** The processor has pushed its own state, and with an offset of 1 an error code too. */
  machineFrame,
  end,
}

/** A change in how to find the caller's frame, which holds from its place in the code on. */
export type UnwindOp =
  /** The CFA is now `offset` bytes above this register. */
  | { readonly kind: "cfa"; readonly register: Register; readonly offset: number }
  /** The CFA is now `offset` bytes above the same register as before. */
  | { readonly kind: "cfaOffset"; readonly offset: number }
  /** The caller's value of the register is in memory, at `offset` from the CFA. */
  | { readonly kind: "saved"; readonly register: Register; readonly offset: number }
  /** The caller's value of the register is in another one. */
  | { readonly kind: "moved"; readonly register: Register; readonly holder: Register }
  /** A register window has opened, and the caller's is saved at the CFA. */
  | { readonly kind: "openWindow" }
  /** The register has the caller's value again. */
  | { readonly kind: "restored"; readonly register: Register }
  /** The return address is now signed if it was not, and the other way round. */
  | { readonly kind: "toggleSigned" }
  /** Wherever in the function the return address is signed, it is with the machine's second key. */
  | { readonly kind: "secondKey" }
  /** A machine's frames have these in place of all the kinds above. A step ignores the fields that it does not name. */
  | { readonly kind: "prologueStep"; readonly step: PrologueStep; readonly register: Register; readonly offset: number }
  /** What follows holds only up to the next `endEpilogue`. */
  | { readonly kind: "beginEpilogue" }
  /** All is again as it was at the last `beginEpilogue`. */
  | { readonly kind: "endEpilogue" };

/** How the unwinder finds a function's landing pads. */
export interface ExceptionHandling {
  /** The name through which the format reaches the personality routine: its own, or that of a word with its address. */
  readonly personality: string;
  /** The label of the function's exception table, its language-specific data area. */
  readonly lsda: string;
  /** DWARF's number for how the LSDA's address is stored. */
  readonly lsdaEncoding: number;
}
