/**
 * The usual COFF sections, and which of them each global goes in.
 *
 * A COFF comdat is one section, and is known by the first symbol in it: its _leader_. For MSVC, the other members of
 * an IR comdat lie in sections that are _associated_ with the leader's. GNU's tools have no such thing, so for MinGW each
 * external member leads a comdat of its own, and a local member is always kept.
 *
 * @module
 */

import type { Comdat, Global, GlobalFunction, GlobalVariable, Module } from "../../../core/ir/module.ts";
import type { CoffFlavor } from "../../../core/object/coff.ts";
import { type Section, SectionAttribute } from "../../../core/object/section.ts";
import { hasLocalLinkage, type LinkSymbol } from "../../../core/object/symbol.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { CompileOptions } from "../../../core/target/options.ts";
import { isAllZero } from "../data.ts";
import { isEmitted } from "../globals.ts";
import { relocatable } from "../relocatable.ts";
import { exactName, mangle, prefixedName } from "../text.ts";
import { symbolName } from "./names.ts";

const { none, loaded, code, data, threadData, excluded } = SectionAttribute;

export const TEXT: Section = { name: ".text", kind: "bytes", attributes: code };
/** The loader relocates it before it makes it read-only, so it holds addresses too. */
export const READ_ONLY: Section = { name: ".rdata", kind: "bytes", attributes: loaded };
const DATA: Section = { name: ".data", kind: "bytes", attributes: data };
const ZEROED: Section = { name: ".bss", kind: "zeros", attributes: data };
const THREAD_DATA: Section = { name: ".tls$", kind: "bytes", attributes: threadData };

/** The priority of a constructor or destructor that asks for none. */
const LAST_PRIORITY = 65535;
/** The priorities of `#pragma init_seg(compiler)` and `#pragma init_seg(lib)`. */
const COMPILER_PRIORITY = 200, LIBRARY_PRIORITY = 400;

/** A section's name, which has a character for each byte, as assembly spells it. */
export function spelledSection(name: string): string | undefined {
  return /^[\w.][\w.$]*$/.test(name) ? name : exactName(name);
}

function named(section: Section, name: string, { position }: Global): Section {
  const spelled = spelledSection(name) ??
    refuse(`Cannot write the section name ${JSON.stringify(name)}: it must be one line of UTF-8`, position);
  return { ...section, name: spelled };
}

/** Linkers drop what follows a `$`, and GNU's tells comdats apart by the whole name. */
function withSuffix(section: Section, owner: Global): Section {
  const own = prefixedName(owner, "");
  // With its second `$`, a section of thread-local data still sorts before the runtime's last one, `.tls$ZZZ`.
  return named(section, `${section.name}$${exactName(own) ? own : mangle(own)}`, owner);
}

/** Equal definitions need no comdat in IR, but one is the only way to have the linker drop them. */
export function comdatOf(global: Global, flavor: CoffFlavor): Comdat | undefined {
  const { name, linkage, comdat } = global;
  if (global.kind === "alias" || global.kind === "ifunc") return undefined;
  if (!comdat) return linkage.endsWith("_odr") ? { name, selection: "any" } : undefined;
  if (flavor === "msvc") return comdat;
  return hasLocalLinkage(global) ? undefined : { name, selection: comdat.name === name ? comdat.selection : "any" };
}

/** The copies in comdats are equals, so none of them is weak. */
export function isWeakDefinition(global: Global, flavor: CoffFlavor): boolean {
  return /^(weak|linkonce)/.test(global.linkage) && comdatOf(global, flavor) === undefined;
}

/** The members whose comdat is led by an alias into them, as a C++ virtual table's is. */
export function ledByAliases({ globals, layout }: Module): ReadonlySet<LinkSymbol> {
  const led = new Set<LinkSymbol>();
  for (const global of globals) {
    if (global.kind !== "alias" || global.linkage === "private") continue;
    const member = relocatable(global.aliasee, layout, global.position).plus as Global | undefined;
    if (member?.kind === "variable" && member.comdat?.name === global.name) led.add(member);
  }
  return led;
}

function inComdat(section: Section, { name, selection }: Comdat, isLeader: boolean): Section {
  const group = { name: symbolName({ name, linkage: "external" }), isComdat: true, selection, isAssociated: !isLeader };
  return { ...section, group };
}

/** `usual` is named as in IR. */
function placed(usual: Section, owner: Global, flavor: CoffFlavor, isSeparate: boolean | undefined): Section {
  const comdat = comdatOf(owner, flavor);
  const hasSuffix = comdat ? flavor === "mingw" : isSeparate && !owner.section;
  const section = hasSuffix ? withSuffix(usual, owner) : owner.section ? named(usual, usual.name, owner) : usual;
  if (!comdat) return section;
  const inGroup = inComdat(section, comdat, comdat.name === owner.name);
  // A private name or an escaped one is not spelled as its comdat's is.
  return comdat.name === owner.name ? { ...inGroup, group: { ...inGroup.group!, name: symbolName(owner) } } : inGroup;
}

export function functionSection(owner: GlobalFunction, flavor: CoffFlavor, options: CompileOptions): Section {
  return placed(owner.section ? { ...TEXT, name: owner.section } : TEXT, owner, flavor, options.functionSections);
}

/** The section for a second visit, when the assembler knows already that it is a comdat. */
export function reentered(section: Section): Section {
  return section.group ? { ...section, group: { ...section.group, isDeclared: true } } : section;
}

function naturalSection(variable: GlobalVariable): Section {
  if (variable.threadLocal) return THREAD_DATA;
  if (variable.isConstant) return READ_ONLY;
  return isAllZero(variable.initializer!) ? ZEROED : DATA;
}

/** A named section has the attributes that any of its globals needs. */
function namedAttributes({ globals }: Module): Map<string, SectionAttribute> {
  const all = new Map([TEXT, DATA, ZEROED].map(({ name, attributes }) => [name, attributes]));
  for (const global of globals) {
    if (!global.section || !isEmitted(global)) continue;
    const needed = global.kind === "variable" ? naturalSection(global).attributes : code;
    all.set(global.section, (all.get(global.section) ?? none) | needed);
  }
  return all;
}

export function variableSections(
  module: Module,
  flavor: CoffFlavor,
  options: CompileOptions,
): (variable: GlobalVariable) => Section {
  const attributesOf = namedAttributes(module);
  const led = flavor === "msvc" ? ledByAliases(module) : undefined;
  function namedSection(variable: GlobalVariable, name: string): Section {
    const cannot = (reason: string): never =>
      refuse(`Cannot put this variable in the section ${JSON.stringify(name)}, which ${reason}`, variable.position);
    if (variable.threadLocal && !name.startsWith(THREAD_DATA.name)) cannot("is not thread-local");
    const isZeros = /^\.bss($|\$)/.test(name);
    if (isZeros && !isAllZero(variable.initializer!)) cannot("holds only zeros");
    const attributes = variable.attachments?.exclude ? excluded : attributesOf.get(name)!;
    return { name, kind: isZeros ? "zeros" : "bytes", attributes };
  }
  return (variable) => {
    const usual = variable.section ? namedSection(variable, variable.section) : naturalSection(variable);
    if (led?.has(variable)) return inComdat(named(usual, usual.name, variable), variable.comdat!, true);
    return placed(usual, variable, flavor, options.dataSections && variable.linkage !== "private");
  };
}

function fiveDigits(priority: number): string {
  return String(priority).padStart(5, "0");
}

/** The C runtime calls what lies between its own `.CRT$XCA` and `.CRT$XCZ`, which the linker sorts by name. */
function crtSuffix(when: "start" | "exit", priority: number): string {
  if (priority === LAST_PRIORITY) return when === "start" ? "U" : "X";
  if (priority === COMPILER_PRIORITY) return "C";
  if (priority === LIBRARY_PRIORITY) return "L";
  return (priority < COMPILER_PRIORITY ? "A" : priority < LIBRARY_PRIORITY ? "C" : "T") + fiveDigits(priority);
}

export function initializerSection(
  when: "start" | "exit",
  priority: number,
  key: Global | undefined,
  flavor: CoffFlavor,
): Section {
  const kind = when === "start" ? "constructors" : "destructors";
  // MinGW keeps the first object's comdat but starts the last object first, so each object keeps its keyed entries.
  if (flavor === "mingw") {
    const suffix = priority === LAST_PRIORITY ? "" : `.${fiveDigits(LAST_PRIORITY - priority)}`;
    return { name: (when === "start" ? ".ctors" : ".dtors") + suffix, kind, attributes: data };
  }
  const name = `.CRT$X${when === "start" ? "C" : "T"}${crtSuffix(when, priority)}`;
  const section: Section = { name, kind, attributes: loaded };
  const comdat = key && comdatOf(key, flavor);
  return comdat ? inComdat(section, comdat, false) : section;
}

export function debugSection(name: string): Section {
  return { name: `.debug_${name}`, kind: "debug", attributes: none };
}
