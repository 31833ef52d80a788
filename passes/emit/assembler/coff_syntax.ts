/**
 * What the built-in assembler does differently for COFF.
 *
 * @module
 */

import { COFF_SECTION_DIRECTIVES } from "./coff_sections.ts";
import { ELF_SYNTAX, type FormatSyntax } from "./format_syntax.ts";
import { SEH_DIRECTIVES } from "./seh_frames.ts";

export const COFF_SYNTAX: FormatSyntax = {
  ...ELF_SYNTAX,
  directives: { ...COFF_SECTION_DIRECTIVES, ...SEH_DIRECTIVES },
};
