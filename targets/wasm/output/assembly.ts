/**
 * Writes a program in the assembly that clang reads.
 *
 * @module
 */

import { refuse } from "../../../core/support/refusal.ts";
import { moduleAssembly } from "../../../passes/emit/module.ts";
import { bytesOf, mangle, stringLiteral } from "../../../passes/emit/text.ts";
import { featureSection } from "./binary.ts";
import type { Program } from "./program.ts";
import { type Gap, namesSymbol, type Routine } from "./routine.ts";
import type { Segment } from "./segments.ts";
import type { WasmGlobal, WasmSymbol } from "./symbol.ts";

/** The assembler takes two words for floats, wherever they stand. */
const PLAIN_NAME = /^(?!(nan|infinity)$)(\.L|[a-z_])[\w.$]*$/i;
/** A section's name is a symbol too. */
const DOTTED_NAME = /^\.(?!text|t?data|rodata|t?bss|init_array|custom_section|debug)[a-z_][\w.$]*$/i;
const BYTES_PER_LINE = 256;

/** The assembler takes no quoted name. */
function word(name: string, { position }: WasmSymbol): string {
  if (PLAIN_NAME.test(name) || DOTTED_NAME.test(name)) return name;
  return refuse(`Cannot write the name ${JSON.stringify(name)} in WebAssembly's assembly: use -filetype=obj`, position);
}

function nameOf(symbol: WasmSymbol): string {
  const { name, binding } = symbol;
  return binding === "local" && !PLAIN_NAME.test(name) ? `.L$${mangle(name)}` : word(name, symbol);
}

const quoted = (text: string): string => stringLiteral(bytesOf(text));

function line(...parts: readonly (string | number)[]): string {
  return `\t${parts[0]} ${parts.slice(1).join(", ")}\n`;
}

function declare(symbol: WasmSymbol, isDefined: boolean): string {
  const name = nameOf(symbol);
  return (symbol.type ? `\t.functype ${name} ${symbol.type}\n` : line(".type", name, "@object")) +
    scope(symbol, isDefined);
}

function declareGlobal({ symbol, class: held, isMutable, value }: WasmGlobal): string {
  const name = nameOf(symbol);
  if (value) {
    refuse(
      `Cannot give the global "@${symbol.name}" a value in WebAssembly's assembly: use -filetype=obj`,
      symbol.position,
    );
  }
  const type = line(".globaltype", name, held.name, ...isMutable ? [] : ["immutable"]);
  return type + scope(symbol, value !== undefined) + (value === undefined ? "" : `${name}:\n`);
}

/** The definition is weak, so the runtime may have one too. */
function defineTag(name: string): string {
  return `\t.tagtype ${name} i32\n${line(".weak", name)}${name}:\n`;
}

function scope(symbol: WasmSymbol, isDefined: boolean): string {
  const { binding, isHidden, isRetained, importModule, importName, exportName } = symbol;
  const name = nameOf(symbol);
  return [
    binding === "weak" && line(".weak", name),
    binding === "global" && isDefined && line(".globl", name),
    isHidden && line(".hidden", name),
    isRetained && line(".no_dead_strip", name),
    importModule !== undefined && !isDefined && line(".import_module", name, word(importModule, symbol)),
    importName !== undefined && !isDefined && line(".import_name", name, word(importName, symbol)),
    exportName !== undefined && line(".export_name", name, word(exportName, symbol)),
  ].filter(Boolean).join("");
}

function section(name: string, flags: string, comdat?: string): string {
  const group = comdat === undefined ? [] : [quoted(comdat), "comdat"];
  return line(".section", quoted(name), `"${flags}${comdat === undefined ? "" : "G"}"`, "@", ...group);
}

function fill(gap: Gap, program: Program<string>): string {
  if (gap.kind === "global") return nameOf(program.globals.get(gap.name)!.symbol);
  if (!namesSymbol(gap)) return gap.name || gap.type;
  const target = program.targetOf(gap);
  const { addend } = gap;
  return typeof target === "number"
    ? `${target + addend}`
    : gap.kind === "index"
    ? `${nameOf(target)}@FUNCINDEX`
    : nameOf(target) + (gap.kind === "threadLocal" ? "@TLSREL" : "") + (addend > 0 ? `+${addend}` : addend || "");
}

function define(symbol: WasmSymbol, { body, gaps }: Routine<string>, program: Program<string>): string {
  const name = nameOf(symbol);
  const pieces = gaps.map((gap, i) => body.slice(gaps[i - 1]?.at, gap.at) + fill(gap, program));
  const head = `\n${section(`.text.${name}`, "", symbol.comdat)}${name}:\n\t.functype ${name} ${symbol.type}`;
  return head + pieces.join("") + body.slice(gaps.at(-1)?.at);
}

function data(bytes: Uint8Array): string {
  const lines = Array.from({ length: Math.ceil(bytes.length / BYTES_PER_LINE) }, (_, i) => {
    const some = bytes.subarray(i * BYTES_PER_LINE, (i + 1) * BYTES_PER_LINE);
    return some.some(Boolean) ? line(".ascii", stringLiteral(some)) : line(".skip", some.length);
  });
  return lines.join("");
}

function content({ bytes, gaps }: Pick<Segment, "bytes" | "gaps">, program: Program<string>): string {
  const endOf = (gap?: Gap): number => gap ? gap.at + 4 : 0;
  const pieces = gaps.map((gap, i) =>
    data(bytes.subarray(endOf(gaps[i - 1]), gap.at)) + line(".int32", fill(gap, program))
  );
  return pieces.join("") + data(bytes.subarray(endOf(gaps.at(-1))));
}

function variable(symbol: WasmSymbol, segment: Segment, program: Program<string>): string {
  const { bytes, size, align, isString } = segment;
  const flags = (symbol.isThreadLocal ? "T" : "") + (isString ? "S" : symbol.isRetained ? "R" : "");
  return [
    `\n${section(segment.name, flags, symbol.comdat)}`,
    line(".p2align", Math.log2(align)),
    `${nameOf(symbol)}:\n`,
    content(segment, program),
    size > bytes.length ? line(".skip", size - bytes.length) : "",
    line(".size", nameOf(symbol), size),
  ].join("");
}

export function assemblyOf(program: Program<string>): string {
  const { symbols, functions, variables, aliases, constructors, unit } = program;
  return [
    ...Array.from(program.globals.values(), declareGlobal),
    ...Array.from(program.tags, defineTag),
    ...Array.from(symbols.values(), (symbol) => declare(symbol, program.isDefined(symbol))),
    moduleAssembly(unit.module),
    ...Array.from(functions, ([symbol, routine]) => define(symbol, routine, program)),
    ...Array.from(variables, ([symbol, segment]) => variable(symbol, segment, program)),
    ...Array.from(
      aliases.values(),
      ({ symbol, target, offset }) =>
        `${nameOf(symbol)} = ${nameOf(target)}${offset ? `+${offset}` : ""}\n` +
        (symbol.type ? "" : line(".size", nameOf(symbol), Math.max(0, variables.get(target)!.size - offset))),
    ),
    ...constructors.map(({ priority, symbol }) =>
      section(`.init_array.${priority}`, "") + line(".p2align", 2) + line(".int32", nameOf(symbol))
    ),
    ...program.customSections.map((each) => section(`.custom_section.${each.name}`, "") + content(each, program)),
    section(".custom_section.target_features", "") + data(featureSection(program)),
  ].join("");
}
