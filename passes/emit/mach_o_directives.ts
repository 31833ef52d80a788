/**
 * The directives in which clang's Mach-O assembly differs from GNU's for ELF.
 *
 * @module
 */

import type { Directives } from "../../core/machine/directives.ts";
import { hasAttribute, SectionAttribute } from "../../core/object/section.ts";
import type { Scope } from "../../core/object/writer.ts";
import { GNU_DIRECTIVES } from "./gnu_directives.ts";
import { qualifiersOf } from "./mach_o_sections.ts";
import { bytesOf, stringLiteral } from "./text.ts";

/** Mach-O has no protected symbols: a library always binds to its own definitions. */
const SCOPES: Readonly<Record<Scope, readonly string[]>> = {
  global: [".globl"],
  weak: [".globl", ".weak_definition"],
  weakReference: [".weak_reference"],
  hidden: [".private_extern"],
  variant: [],
  twoEntries: [],
  protected: [],
};

function zeroedSymbol(name: string, bytes: number, align: number): string {
  return `${name},${bytes},${Math.log2(align)}`;
}

/** How Mach-O's assembly is printed. */
export const MACH_O_DIRECTIVES: Directives = {
  ...GNU_DIRECTIVES,
  section: (section) => `\t.section\t${[section.name, ...qualifiersOf(section)].join()}\n`,
  scope: (name, scope) => SCOPES[scope].map((directive) => `\t${directive}\t${name}\n`).join(""),
  common: (name, bytes, align) => `\t.comm\t${zeroedSymbol(name, bytes, align)}\n`,
  reserve(section, name, bytes, align): string {
    const symbol = zeroedSymbol(name, bytes, align);
    const isThreadLocal = hasAttribute(section, SectionAttribute.threadLocal);
    return isThreadLocal ? `\t.tbss\t${symbol}\n` : `\t.zerofill\t${section.name},${symbol}\n`;
  },
  // A symbol inside another's atom would otherwise cut it in two.
  alias: (name, expression, isInterior) =>
    (isInterior ? `\t.alt_entry\t${name}\n` : "") + GNU_DIRECTIVES.alias(name, expression, isInterior),
  keep: (name) => `\t.no_dead_strip\t${name}\n`,
  offsetFrom: (_, difference) => GNU_DIRECTIVES.value(4, difference),
  gotDistance: (name) => `${name}@GOT-.`,
  linkerOption: (words) => `\t.linker_option\t${words.map((word) => stringLiteral(bytesOf(word))).join(", ")}\n`,
  divideAtSymbols: () => "\t.subsections_via_symbols\n",
};
