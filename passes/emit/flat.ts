/**
 * A format for assemblers that know little more than labels and data. It has four sections and plain names, and says
 * nothing of symbols but that they are global.
 *
 * @module
 */

import type { Global } from "../../core/ir/module.ts";
import type { ObjectFormat } from "../../core/object/format.ts";
import { type Section, SectionAttribute } from "../../core/object/section.ts";
import type { LinkSymbol } from "../../core/object/symbol.ts";
import type { Writer } from "../../core/object/writer.ts";
import { NO_POSITION, refuse } from "../../core/support/refusal.ts";
import { isAllZero, writeConstant } from "./data.ts";
import { aliasValue } from "./globals.ts";
import { GNU_DIRECTIVES } from "./gnu_directives.ts";
import { prefixedName } from "./text.ts";

const CODE: Section = { name: ".text", kind: "bytes", attributes: SectionAttribute.code };
const CONSTANTS: Section = { name: ".rodata", kind: "bytes", attributes: SectionAttribute.loaded };
const DATA: Section = { name: ".data", kind: "bytes", attributes: SectionAttribute.data };
const ZEROS: Section = { name: ".bss", kind: "zeros", attributes: SectionAttribute.data };

function lacks(what: string, position = NO_POSITION): never {
  refuse(`Cannot write ${what}: this target's assembler has no such thing`, position);
}

/**
 * The compiler's own labels start with `prefix`, as do private names and any that is no plain identifier. Choose one
 * that programs do not use.
 */
export function flatFormat(prefix = "__L"): ObjectFormat {
  function symbolName(symbol: LinkSymbol): string {
    const name = prefixedName(symbol, "");
    const isPrivate = symbol.linkage === "private";
    if (!isPrivate && /^[A-Za-z_]\w*$/.test(name) && !name.startsWith(prefix)) return name;
    return `${prefix}${isPrivate ? "P" : "N"}${
      name.replace(/[^A-Za-z0-9]/g, (byte) => `_${byte.charCodeAt(0).toString(16)}_`)
    }`;
  }

  function open(out: Writer, global: Global, section: Section, align: number): void {
    const { linkage, threadLocal, position } = global;
    if (threadLocal) lacks("a thread-local variable", position);
    out.section(global.section ? { ...section, name: global.section } : section);
    if (global.section && !/^[\w.]+$/.test(global.section)) lacks("this name of a section", position);
    if (linkage !== "private" && linkage !== "internal") out.scope(symbolName(global), "global");
    out.align(align);
    out.define(symbolName(global));
  }

  const nothing = (): void => {};
  return {
    family: "elf",
    directives: GNU_DIRECTIVES,
    labelPrefix: prefix,
    dataPrefix: prefix,
    symbolName,
    openModule: nothing,
    closeModule: nothing,
    openFunction: (out, owner, align) => open(out, owner, CODE, align),
    closeFunction: nothing,
    emptyBodyBytes: 0,
    openAuxiliary: (out) => out.section(CONSTANTS),
    poolSection: () => CONSTANTS,
    declaration: (_, { linkage, position }) =>
      linkage === "extern_weak" ? lacks("a weak reference", position) : undefined,
    variableWriter: (out, { layout }) => (variable) => {
      const value = variable.initializer!;
      const isZero = isAllZero(value) && !variable.section;
      open(out, variable, variable.isConstant ? CONSTANTS : isZero ? ZEROS : DATA, variable.align);
      writeConstant(out, value, layout, variable.position, symbolName);
    },
    alias(out, global, layout): void {
      if (global.kind === "ifunc") lacks("an ifunc", global.position);
      if (global.linkage !== "private" && global.linkage !== "internal") out.scope(symbolName(global), "global");
      out.alias(symbolName(global), aliasValue(global, layout, symbolName));
    },
    initializerSection: () => lacks("constructors and destructors"),
    exceptionHandling: () => lacks("an exception table"),
    pointerTo: (symbol, makeWord) => ({ plus: makeWord(symbol) }),
    debugSection: () => lacks("debug information"),
    keepsDebugApart: false,
  };
}
