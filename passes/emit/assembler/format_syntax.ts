/**
 * What the built-in assembler does differently for each object format.
 *
 * @module
 */

import type { ObjectFormat } from "../../../core/object/format.ts";
import type { Section } from "../../../core/object/section.ts";
import { COFF_ASSEMBLY, MACH_O_ASSEMBLY } from "../../parts.ts";
import { EH_FRAME, TEXT } from "../elf_sections.ts";
import type { PointerStyle } from "../object/dwarf_cfi.ts";
import type { Directives } from "./module_assembler.ts";

export interface FormatSyntax {
  /** Where assembly starts. */
  readonly text: Section;
  /** Where the frames that `.cfi_startproc` opens are described, and how their entries point to things. */
  readonly frames: Section;
  readonly pointers: PointerStyle;
  /** These come before the usual directives, which are ELF's. */
  readonly directives: Directives;
  /** By modifier: what to add to data that has it, if its relocation does not count from the field's start. */
  readonly dataAddends?: Readonly<Record<string, number | undefined>>;
  /** Whether the linker would cut the section at a symbol that assembly defines, and so must be told not to. */
  readonly isCutAtSymbols?: (section: Section) => boolean;
}

export const ELF_SYNTAX: FormatSyntax = {
  text: TEXT,
  frames: EH_FRAME,
  pointers: { pointerBytes: 4 },
  directives: {},
};

export function formatSyntaxOf({ family }: ObjectFormat): FormatSyntax {
  if (family === "coff") return COFF_ASSEMBLY.get().COFF_SYNTAX;
  return family === "machO" ? MACH_O_ASSEMBLY.get().MACH_O_SYNTAX : ELF_SYNTAX;
}
