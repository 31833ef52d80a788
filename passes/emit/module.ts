/**
 * Writes the parts of a module that lie around its functions.
 *
 * @module
 */

import type { Global, Module } from "../../core/ir/module.ts";
import type { OtherSyntax } from "../../core/machine/machine.ts";
import type { ObjectFormat } from "../../core/object/format.ts";
import type { Writer } from "../../core/object/writer.ts";
import { NO_POSITION, type Position, refuse } from "../../core/support/refusal.ts";
import type { CompileOptions } from "../../core/target/options.ts";
import type { Unit } from "../../core/target/target.ts";
import { DWARF } from "../parts.ts";
import { writeGlobals, writeLibraryAliases } from "./globals.ts";
import { decodeBytes } from "./text.ts";

/** The syntax that the options ask for, unless that is the machine's usual one. */
export function otherSyntaxOf({ options, target }: Unit): OtherSyntax | undefined {
  return options.x86AssemblySyntax === "intel" ? target.machine!.syntax.intel : undefined;
}

export function writeHeader(out: Writer, unit: Unit): void {
  const { module, target } = unit;
  const assembly = moduleAssembly(module);
  const other = otherSyntaxOf(unit);
  target.format!.openModule(out, module, unit.options);
  if (assembly.trim()) {
    const text = `\t.text${other ? `; ${other.enter}` : ""}\n${assembly}`;
    out.text(target.machine!.syntax.intel?.confine(text) ?? text);
  }
  if (module.debug) DWARF.get().openDebugSections(out, unit);
}

export function writeTrailer(out: Writer, module: Module, format: ObjectFormat, options: CompileOptions): void {
  writeGlobals(out, module, format, options);
  writeLibraryAliases(out, module, format, options);
  format.closeModule(out, module);
  if (options.addressSignificance) out.listSignificant(module.globals.filter(isSignificant).map(format.symbolName));
}

/** Whether the module may compare the global's address. */
function isSignificant({ name, unnamedAddress, locallyUnnamedAddress, threadLocal, section }: Global): boolean {
  if (unnamedAddress || locallyUnnamedAddress || threadLocal) return false;
  return !name.startsWith("llvm.") && section !== "llvm.metadata";
}

/** Gives the position of each line of the header's text. The module's own assembly starts on the second. */
export function positionInHeader({ assembly, assemblyPositions }: Module): (line: number) => Position {
  const positions = assemblyPositions.flatMap((position, i) => assembly[i].split("\n").map(() => position));
  return (line) => positions[line - 1] ?? positions[0] ?? NO_POSITION;
}

/** The lines of `module asm`. */
export function moduleAssembly({ assembly, assemblyPositions }: Module): string {
  if (assembly.length === 0) return "";
  const text = decodeBytes(assembly.join("\n")) ??
    refuse("Cannot write the module's assembly: it is not UTF-8", assemblyPositions[0] ?? NO_POSITION);
  return `${text}\n`;
}

/** The nearest version of DWARF that we write to the one that the module asks for. */
export function dwarfVersionOf({ flags }: Module): number {
  return Math.min(Math.max(Number(flags.get("Dwarf Version")) || 4, 2), 5);
}
