/**
 * The directives that describe symbols, and how all that they said reaches the object.
 *
 * @module
 */

import { type Cursor, mistake } from "../../../core/assembler/cursor.ts";
import { LIMITS, within } from "../../../core/ir/limits.ts";
import type { SymbolType } from "../../../core/object/writer.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";
import { ZEROED } from "../elf_sections.ts";
import type { Directives, ModuleAssembler } from "./module_assembler.ts";
import { blaming } from "./origin.ts";
import type { SymbolEntry } from "./symbols.ts";
import { evaluate, numberIn } from "./values.ts";

type Directive = Directives[string];

/** A thread-local symbol is known by its section. */
// deno-fmt-ignore
const TYPES: ReadonlyMap<string, SymbolType | undefined> = new Map(Object.entries({
  function: "function", STT_FUNC: "function", object: "object", STT_OBJECT: "object", tls_object: "object",
  STT_TLS: "object", gnu_indirect_function: "indirectFunction", STT_GNU_IFUNC: "indirectFunction",
  notype: undefined, STT_NOTYPE: undefined,
} as const));

export function readSymbol(cursor: Cursor, { symbols }: ModuleAssembler): string {
  return symbols.spelled(cursor.name());
}

export function marking(mark: (entry: SymbolEntry) => void): Directive {
  return (cursor, assembler) => void cursor.list(() => mark(assembler.symbols.entry(readSymbol(cursor, assembler))));
}

const markGlobal = marking((entry) => entry.binding = entry.binding === "weak" ? "weak" : "global");
const markVariant = marking((entry) => entry.isVariant = true);
const markHidden = marking((entry) => entry.visibility = "hidden");

function setting(isOnce: boolean): Directive {
  return (cursor, assembler) => {
    const name = cursor.name();
    cursor.expect(",");
    if (isOnce) assembler.symbols.claim(assembler.symbols.spelled(name));
    assembler.assign(name, cursor);
  };
}

function common(isLocal: boolean): Directive {
  return (cursor, assembler) => {
    const { symbols, sections, summary } = assembler;
    const label = readSymbol(cursor, assembler);
    cursor.expect(",");
    const size = within(LIMITS.objectBytes, Number(assembler.constant(cursor)), NO_POSITION);
    const align = within(LIMITS.alignment, cursor.accept(",") ? Number(assembler.constant(cursor)) : 1, NO_POSITION);
    if (size < 0 || !Number.isInteger(Math.log2(align))) mistake("its size or its alignment is impossible");
    const entry = symbols.claim(label);
    entry.type = "object";
    if (!isLocal && entry.binding !== "local" && !symbols.isPrivate(label)) {
      entry.isCommon = true;
      return summary.common(label, size, align);
    }
    summary.size(label, size);
    sections.visit({ section: ZEROED, subsection: 0 }, () => {
      sections.writer.align(align);
      assembler.place(label);
      sections.writer.zeros(size);
    });
  };
}

/** `.symver f, f@V1` names a version to link with or, if `f` is defined, gives it a name with that version. */
const version: Directive = (cursor, assembler) => {
  const { symbols, summary } = assembler;
  const label = readSymbol(cursor, assembler);
  cursor.expect(",");
  const name = cursor.peek() === '"' ? cursor.name() : cursor.match(/[\w.$]+@+[\w.$]*/y)?.[0];
  if (!name?.includes("@")) mistake('expected a name with "@" and a version');
  assembler.layout.afterward(assembler.origin, () => {
    const isDefined = symbols.isDefinedInModule(label);
    const versioned = symbols.spelled(name.replace("@@@", isDefined ? "@@" : "@"));
    if (!isDefined && versioned.includes("@@")) mistake("a default version must be defined");
    const { binding, visibility, type } = { ...symbols.compiled(label), ...symbols.entries.get(label) };
    Object.assign(symbols.claim(versioned), { binding, visibility, type });
    if (isDefined) summary.alias(versioned, { plus: label });
    else summary.standIn(label, versioned);
  });
};

export const SYMBOL_DIRECTIVES: Directives = {
  ".globl": markGlobal,
  ".global": markGlobal,
  ".weak": marking((entry) => entry.binding = "weak"),
  ".local": (cursor, assembler) =>
    void cursor.list(() => {
      const label = readSymbol(cursor, assembler);
      if (assembler.symbols.compiled(label)?.binding) mistake("the IR makes the symbol global");
      assembler.symbols.entry(label).binding = "local";
    }),
  ".hidden": markHidden,
  ".internal": markHidden,
  ".variant_cc": markVariant,
  ".variant_pcs": markVariant,
  ".protected": marking((entry) => entry.visibility = "protected"),
  ".extern": marking(() => {}),
  ".set": setting(false),
  ".equ": setting(false),
  ".equiv": setting(true),
  ".comm": common(false),
  ".lcomm": common(true),
  ".symver": version,
  ".type"(cursor, assembler): void {
    const entry = assembler.symbols.entry(readSymbol(cursor, assembler));
    cursor.accept(",");
    const type = cursor.match(/[@%#]?\s*\w+|"\w+"/y)?.[0].replace(/\W/g, "") ?? cursor.expected("a type");
    entry.type = TYPES.has(type) ? TYPES.get(type) : mistake(`unknown type of symbol "${type}"`);
  },
  ".size"(cursor, assembler): void {
    const { layout, summary } = assembler;
    const label = readSymbol(cursor, assembler);
    cursor.expect(",");
    const size = assembler.expression(cursor);
    layout.afterward(assembler.origin, () => summary.size(label, Number(layout.numberOf(size))));
  },
  ".weakref"(cursor, assembler): void {
    const { symbols } = assembler;
    const alias = cursor.name();
    cursor.expect(",");
    const start = cursor.at;
    const label = readSymbol(cursor, assembler);
    cursor.at = start;
    assembler.assign(alias, cursor);
    symbols.entry(symbols.spelled(alias)).isTransparent = true;
    assembler.layout.afterward(assembler.origin, () => {
      if (!symbols.isDefinedInModule(label) && !symbols.isNamedByCompiler(label)) {
        symbols.entry(label).binding ??= "weak";
      }
    });
  },
};

/** Makes a symbol of a variable's last value. */
function writeVariable(label: string, entry: SymbolEntry, { symbols, summary }: ModuleAssembler): void {
  const { value: expression, origin } = symbols.entry(symbols.latest(label)).variable!;
  blaming(origin, () => {
    const value = evaluate(expression, symbols);
    const number = numberIn(value);
    if (number !== undefined) return summary.absolute(label, number);
    const plus = value?.plus.length === 1 && value.minus.length === 0 ? value.plus[0] : undefined;
    if (plus !== undefined && symbols.isDefinedInModule(plus)) {
      symbols.share(plus);
      entry.type ??= symbols.entries.get(plus)?.type ?? symbols.compiled(plus)?.type;
      return summary.alias(label, { plus, offset: value!.number });
    }
    if (plus !== undefined && value!.number === 0n && !symbols.isPrivate(plus)) return summary.standIn(label, plus);
    if (symbols.isExported(label) || symbols.isNamedByCompiler(label)) mistake("no symbol can have this value");
  });
}

/** Tells the summary of each symbol that is not private. Requires: the layout is finished. */
export function writeSymbols(assembler: ModuleAssembler): void {
  const { symbols, summary } = assembler;
  for (const [label, entry] of symbols.entries) {
    const isPrivate = symbols.isPrivate(label);
    if (entry.variable && (!isPrivate || entry.isShared)) writeVariable(label, entry, assembler);
    if (entry.type === "function" && entry.tag !== undefined) {
      entry.place!.writer.tag(label, entry.tag);
      summary.type(label, entry.type);
    }
    if (isPrivate) continue;
    const { binding, visibility, type } = entry;
    const isWeak = binding === "weak" || symbols.compiled(label)?.binding === "weak";
    if (binding === "global" || binding === "weak") summary.scope(label, isWeak ? "weak" : "global");
    if (visibility) summary.scope(label, visibility);
    if (entry.isVariant) summary.scope(label, "variant");
    if (type) summary.type(label, type);
  }
}
