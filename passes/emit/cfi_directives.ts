/**
 * Unwind operations as the `.cfi` directives from which an assembler makes DWARF's call frame information.
 *
 * @module
 */

import type { Register } from "../../core/machine/register.ts";
import type { UnwindOp } from "../../core/object/unwind.ts";

/** Gives a register as its number in DWARF, or as a name that the assembler knows. */
type RegisterSpelling = (register: Register) => number | string;

function directiveFor(op: UnwindOp, spell: RegisterSpelling): string {
  switch (op.kind) {
    case "cfa":
      return `\t.cfi_def_cfa ${spell(op.register)}, ${op.offset}\n`;
    case "cfaOffset":
      return `\t.cfi_def_cfa_offset ${op.offset}\n`;
    case "saved":
      return `\t.cfi_offset ${spell(op.register)}, ${op.offset}\n`;
    case "moved":
      return `\t.cfi_register ${spell(op.register)}, ${spell(op.holder)}\n`;
    case "openWindow":
      return "\t.cfi_window_save\n";
    case "restored":
      return `\t.cfi_restore ${spell(op.register)}\n`;
    case "toggleSigned":
      return "\t.cfi_negate_ra_state\n";
    case "secondKey":
      return "\t.cfi_b_key_frame\n";
    case "prologueStep":
      return "";
    case "beginEpilogue":
      return "\t.cfi_remember_state\n";
    case "endEpilogue":
      return "\t.cfi_restore_state\n";
  }
}

/** One line for each operation. */
export function cfiDirectives(ops: readonly UnwindOp[], spell: RegisterSpelling): string {
  let text = "";
  for (let i = 0; i < ops.length; i++) text += directiveFor(ops[i], spell);
  return text;
}
