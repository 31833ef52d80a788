/**
 * Mach-O: how symbols are bound, and which section each thing goes in.
 *
 * The linker cuts each section into atoms at its symbols, and moves, merges and drops them one by one,
 * which does the work of comdats and of separate sections. A label that starts with `L` lies inside
 * the atom before it; one that starts with `l` begins a private atom. No atom may be empty.
 *
 * @module
 */

import { storeBytes } from "../../core/dag/value_type.ts";
import type { DataLayout } from "../../core/ir/layout.ts";
import type { Global, GlobalAlias, GlobalVariable, Module } from "../../core/ir/module.ts";
import type { ObjectFileFormat } from "../../core/object/file.ts";
import type { AuxiliaryData, ObjectFormat } from "../../core/object/format.ts";
import type { Deployment, MachOMachine } from "../../core/object/mach_o.ts";
import { type Section, SectionAttribute } from "../../core/object/section.ts";
import type { LinkSymbol } from "../../core/object/symbol.ts";
import type { Writer } from "../../core/object/writer.ts";
import { refuse } from "../../core/support/refusal.ts";
import { MACH_O_LINKER, MACH_O_WRITER } from "../parts.ts";
import { isAllZero, isMergeableString, mentionsAddress, writeConstant } from "./data.ts";
import { PC_RELATIVE } from "./exceptions.ts";
import { aliasValue, usedGlobals } from "./globals.ts";
import { MACH_O_DIRECTIVES } from "./mach_o_directives.ts";
import {
  CONSTRUCTORS,
  DATA,
  DESTRUCTORS,
  literalSection,
  MOST_ALIGNED,
  READ_ONLY,
  RELOCATED,
  specifiedSection,
  STRINGS,
  TEXT,
  THREAD_DATA,
  THREAD_DESCRIPTORS,
  THREAD_ZEROED,
  ZEROED,
} from "./mach_o_sections.ts";
import { exactName, linkedName, mangle } from "./text.ts";

const AUXILIARY: Readonly<Record<AuxiliaryData, Section>> = {
  jumpTables: READ_ONLY,
  lsda: { ...READ_ONLY, name: "__TEXT,__gcc_except_tab" },
  pointers: RELOCATED,
};

/** The assembler's own labels, which only a name without the prefix can meet, and what ends a line. */
const RESERVED = /^(L|l[.A-Z]|\.$)|\r/;
/** For Apple's systems clang preprocesses even `.s` files, and leaves only quoted names alone. */
const MAY_BE_MACRO = /^[^"]*\b(_LP64|_Pragma|__[^Z_])/;

/** The name of an Objective-C method, after the byte that asks for no prefix. Backtraces show it as it is. */
// deno-lint-ignore no-control-regex
const METHOD = /^\x01[-+]\[[\w ():$]+\]$/;

function symbolName(symbol: LinkSymbol): string {
  if (METHOD.test(symbol.name) && symbol.linkage === "internal") return exactName(symbol.name.slice(1))!;
  // A block's label, the only name with a NUL, must not cut its function in two.
  return shielded(
    symbol.linkage === "private"
      ? `${symbol.name.includes("\0") ? "L" : "l"}.${mangle(symbol.name)}`
      : linkedName(symbol, "_", RESERVED),
  );
}

function shielded(name: string): string {
  return MAY_BE_MACRO.test(name) ? `"${name}"` : name;
}

/** The section that the program names, or else the natural one. */
function sectionOf({ section: specifier, position }: Pick<Global, "section" | "position">, natural: Section): Section {
  if (!specifier) return natural;
  const quoted = JSON.stringify(specifier);
  return specifiedSection(specifier, natural) ??
    refuse(`Cannot write the section name ${quoted}: Mach-O needs one like "__DATA,__mine"`, position);
}

function poolSection(bytes: number): Section {
  return [4, 8, 16].includes(bytes) ? literalSection(bytes) : { ...READ_ONLY };
}

function isWeak({ linkage }: Global): boolean {
  return linkage.startsWith("weak") || linkage.startsWith("linkonce") || linkage === "common";
}

function hide(out: Writer, global: Global): void {
  if (global.visibility === "hidden") out.scope(symbolName(global), "hidden");
}

function bind(out: Writer, global: Global): void {
  if (global.linkage === "private" || global.linkage === "internal") return;
  out.scope(symbolName(global), isWeak(global) ? "weak" : "global");
  hide(out, global);
}

function declaration(out: Writer, global: Global): void {
  if (global.linkage === "extern_weak") out.scope(symbolName(global), "weakReference");
}

function begin(out: Writer, global: Global, section: Section, align: number): void {
  out.section(section);
  bind(out, global);
  out.align(align);
  out.define(symbolName(global));
}

/** The linker may move what lies between two symbols, so a prefix gets the symbol, and the entry is within its atom. */
const openFunction: ObjectFormat["openFunction"] = (out, owner, align, _, prefix) => {
  if (!prefix?.bytes) return begin(out, owner, sectionOf(owner, TEXT), align);
  const atom = `lF${owner.index}`;
  out.section(sectionOf(owner, TEXT));
  bind(out, owner);
  out.align(align);
  out.define(atom);
  prefix.write();
  out.alias(symbolName(owner), { plus: atom, offset: BigInt(prefix.bytes) });
};

function naturalSection(variable: GlobalVariable): Section {
  if (!variable.isConstant) return DATA;
  if (mentionsAddress(variable.initializer!)) return RELOCATED;
  return variable.linkage === "private" && isMergeableString(variable) ? STRINGS : READ_ONLY;
}

function atomBytes({ valueType }: GlobalVariable, layout: DataLayout): number {
  return layout.sizeOf(valueType) || 1;
}

function fill(out: Writer, { initializer, valueType, position }: GlobalVariable, layout: DataLayout): void {
  if (layout.sizeOf(valueType)) writeConstant(out, initializer!, layout, position, symbolName);
  else out.zeros(1);
}

/** The symbol names a descriptor: the function that finds this thread's copy, a key, and the first value. */
function threadLocal(out: Writer, variable: GlobalVariable, layout: DataLayout): void {
  const first = `lV${variable.index}`;
  const bytes = storeBytes(layout.pointer());
  if (isAllZero(variable.initializer!)) out.reserve(THREAD_ZEROED, first, atomBytes(variable, layout), variable.align);
  else {
    out.section(THREAD_DATA);
    out.align(variable.align);
    out.label(first);
    fill(out, variable, layout);
  }
  begin(out, variable, THREAD_DESCRIPTORS, bytes);
  out.address(bytes, { plus: "__tlv_bootstrap" });
  out.integer(bytes, 0n);
  out.address(bytes, { plus: first });
}

function define(out: Writer, variable: GlobalVariable, layout: DataLayout): void {
  const name = symbolName(variable);
  if (variable.align > MOST_ALIGNED) {
    refuse(`Cannot align a variable to ${variable.align} bytes: Mach-O's limit is ${MOST_ALIGNED}`, variable.position);
  }
  if (variable.threadLocal) threadLocal(out, variable, layout);
  else if (variable.linkage === "common") {
    hide(out, variable);
    out.common(name, atomBytes(variable, layout), variable.align);
  } else if (!variable.isConstant && !variable.section && !isWeak(variable) && isAllZero(variable.initializer!)) {
    bind(out, variable);
    out.reserve(ZEROED, name, atomBytes(variable, layout), variable.align);
  } else {
    begin(out, variable, sectionOf(variable, naturalSection(variable)), variable.align);
    fill(out, variable, layout);
  }
}

function alias(out: Writer, global: GlobalAlias, layout: DataLayout): void {
  if (global.kind === "ifunc") refuse("Cannot write an ifunc: Mach-O has none", global.position);
  bind(out, global);
  out.alias(symbolName(global), aliasValue(global, layout, symbolName));
}

/** The module flags that make up the second word of Objective-C's image information, each with its shift. */
const IMAGE_FLAGS: Readonly<Record<string, number>> = {
  "Objective-C Garbage Collection": 0,
  "Objective-C GC Only": 0,
  "Objective-C Is Simulated": 0,
  "Objective-C Class Properties": 0,
  "Objective-C Image Swift Version": 0,
  "Swift ABI Version": 8,
  "Swift Minor Version": 16,
  "Swift Major Version": 24,
};

function writeImageInfo(out: Writer, { flags, namedMetadata }: Module): void {
  const section = flags.get("Objective-C Image Info Section");
  if (!section) return;
  const valueOf = (flag: string): number => Number(flags.get(flag)) | 0;
  out.section(sectionOf({ section: `${section}`, position: namedMetadata.get("llvm.module.flags")! }, DATA));
  out.integer(4, BigInt(valueOf("Objective-C Image Info Version")));
  out.integer(4, BigInt(Object.entries(IMAGE_FLAGS).reduce((all, [flag, shift]) => all | valueOf(flag) << shift, 0)));
}

function closeModule(out: Writer, module: Module): void {
  for (const words of module.namedStrings("llvm.linker.options")) if (words.length > 0) out.linkerOption(words);
  writeImageInfo(out, module);
  const used = usedGlobals(module);
  if (used.length > 0) out.section(TEXT);
  for (const global of used) out.keep(symbolName(global));
  out.divideAtSymbols();
}

/** Sections and symbols as on Apple's systems. */
const MACH_O: ObjectFormat = {
  family: "machO",
  directives: MACH_O_DIRECTIVES,
  honours: ["Objective-C Image Info Section", "llvm.cmdline", "llvm.embedded.", "llvm.linker.options", "prefix"],
  labelPrefix: "L",
  dataPrefix: "l",
  symbolName,
  openModule: () => {},
  closeModule,
  openFunction,
  closeFunction: () => {},
  emptyBodyBytes: 4,
  openAuxiliary: (out, kind) => out.section(AUXILIARY[kind]),
  poolSection,
  declaration,
  variableWriter: (out, { layout }) => (variable) => define(out, variable, layout),
  alias,
  initializerSection: (when) => when === "start" ? CONSTRUCTORS : DESTRUCTORS,
  exceptionHandling: (routine, lsda) => ({ personality: symbolName(routine), lsda, lsdaEncoding: PC_RELATIVE }),
  pointerTo: (symbol) => ({ plus: symbolName(symbol), isGotEntry: true }),
  debugSection: (name) => ({ name: `__DWARF,__debug_${name}`, kind: "debug", attributes: SectionAttribute.none }),
  keepsDebugApart: true,
  debugOrigin: "section",
  // A variable's symbol names its descriptor, which is what a debugger wants.
  threadOperand: { bytes: 8 },
};

/** Mach-O for one machine and system. */
export function machOFormat(machine: MachOMachine, deployment: Deployment): ObjectFormat {
  const { platform, version, isAssumed } = deployment;
  let file: ObjectFileFormat | undefined;
  return {
    ...MACH_O,
    preamble: isAssumed ? "" : `\t.build_version\t${platform}, ${version.join(", ")}\n`,
    file: () => file ??= MACH_O_WRITER.get().machOFile(machine, deployment),
    image: (request) => MACH_O_LINKER.get().machOImage(request, machine, deployment),
  };
}
