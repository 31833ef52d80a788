/**
 * The directives for COFF. Those for MinGW are read by both GNU as and clang, and those for MSVC only by clang.
 *
 * @module
 */

import type { Comdat } from "../../../core/ir/module.ts";
import type { Directives } from "../../../core/machine/directives.ts";
import type { Register } from "../../../core/machine/register.ts";
import type { CoffFlavor } from "../../../core/object/coff.ts";
import { hasAttribute, type Section, SectionAttribute } from "../../../core/object/section.ts";
import { PrologueStep, type UnwindOp } from "../../../core/object/unwind.ts";
import { GNU_DIRECTIVES } from "../gnu_directives.ts";
import { bytesOf, stringLiteral } from "../text.ts";

/** Assemblers' words for how a linker chooses among comdats of one name. */
export const SELECTIONS: Readonly<Record<Comdat["selection"], string>> = {
  any: "discard",
  exactmatch: "same_contents",
  largest: "largest",
  nodeduplicate: "one_only",
  samesize: "same_size",
};

function flagLetters(section: Section): string {
  if (hasAttribute(section, SectionAttribute.excluded)) return "yn";
  const isCode = hasAttribute(section, SectionAttribute.executable);
  const contents = isCode ? "x" : section.kind === "zeros" ? "b" : "d";
  return contents + (hasAttribute(section, SectionAttribute.writable) ? "w" : "r");
}

function sectionLines(section: Section, flavor: CoffFlavor): string {
  const { name, group } = section;
  const start = `\t.section\t${name},"${flagLetters(section)}"`;
  // GNU as warns at any flags for the sections that it always has.
  if (!group) return /^\.(text|data|bss)$/.test(name) ? `\t${name}\n` : `${start}\n`;
  const selection = group.isAssociated ? "associative" : SELECTIONS[group.selection!];
  if (flavor === "msvc") return `${start},${selection},${group.name}\n`;
  return group.isDeclared ? `${start}\n` : `${start}\n\t.linkonce\t${selection}\n`;
}

/** The `.seh` directives for a prologue's steps. An unwinder knows an epilogue by its instructions. */
export function sehDirectives(ops: readonly UnwindOp[], spell: (register: Register) => string): string {
  return ops.map((op) => {
    if (op.kind !== "prologueStep") return "";
    switch (op.step) {
      case PrologueStep.push:
        return `\t.seh_pushreg ${spell(op.register)}\n`;
      case PrologueStep.allocate:
        return `\t.seh_stackalloc ${op.offset}\n`;
      case PrologueStep.setFrame:
        return `\t.seh_setframe ${spell(op.register)}, ${op.offset}\n`;
      case PrologueStep.save:
        return `\t.seh_savereg ${spell(op.register)}, ${op.offset}\n`;
      case PrologueStep.saveVector:
        return `\t.seh_savexmm ${spell(op.register)}, ${op.offset}\n`;
      case PrologueStep.machineFrame:
        return `\t.seh_pushframe${op.offset ? " @code" : ""}\n`;
      case PrologueStep.end:
        return "\t.seh_endprologue\n";
    }
  }).join("");
}

/** The machine's syntax supplies `unwind`, since only it can name registers. */
export function coffDirectives(flavor: CoffFlavor): Directives {
  return {
    ...GNU_DIRECTIVES,
    section: (section) => sectionLines(section, flavor),
    scope: (name, scope) => `\t${scope === "global" ? ".globl" : ".weak"}\t${name}\n`,
    // Only external functions are given a type.
    type: (name) => `\t.def\t${name}; .scl 2; .type 32; .endef\n`,
    common: (name, bytes, align) => `\t.comm\t${name},${bytes},${Math.log2(align)}\n`,
    offsetFrom: (origin, expression) => `\t${origin === "image" ? ".rva" : ".secrel32"}\t${expression}\n`,
    linkerOption: (words) => `\t.section\t.drectve,"yn"\n\t.ascii\t${stringLiteral(bytesOf(` ${words.join(" ")}`))}\n`,
    openFrame: (handling, name) =>
      !name
        ? ""
        : `\t.seh_proc ${name}\n${handling ? `\t.seh_handler ${handling.personality}, @unwind, @except\n` : ""}`,
    closeFrame: (handling, name) => handling || !name ? "" : "\t.seh_endproc\n",
    openHandlerData: () => "\t.seh_handlerdata\n",
    closeHandlerData: () => "\t.seh_endproc\n",
  };
}
