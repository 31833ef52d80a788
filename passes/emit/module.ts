/**
 * Writes the parts of a module that lie around its functions.
 *
 * @module
 */

import type { Global, Module } from "../../core/ir/module.ts";
import type { ObjectFormat } from "../../core/object/format.ts";
import type { Writer } from "../../core/object/writer.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { CompileOptions } from "../../core/target/options.ts";
import { writeDebugUnit, writeSourceFiles } from "./debug_lines.ts";
import { emittedFunctions, writeGlobals, writeLibraryAliases } from "./globals.ts";
import { FunctionNames } from "./names.ts";
import { decodeBytes } from "./text.ts";

export function writeHeader(out: Writer, module: Module, format: ObjectFormat): void {
  const assembly = moduleAssembly(module);
  format.openModule(out, module);
  if (assembly.trim()) out.text(`\t.text\n${assembly}`, module.assemblyPosition);
  writeSourceFiles(out, module);
}

export function writeTrailer(out: Writer, module: Module, format: ObjectFormat, options: CompileOptions): void {
  const extents = module.sourceFiles.length === 0 ? [] : emittedFunctions(module).map(({ name, index }) => {
    const { start, end } = new FunctionNames(index, format);
    return { name, start, end };
  });
  writeGlobals(out, module, format, options);
  writeLibraryAliases(out, module, format, options);
  writeDebugUnit(out, module, extents, format);
  format.closeModule(out, module);
  if (options.addressSignificance) out.listSignificant(module.globals.filter(isSignificant).map(format.symbolName));
}

/** Whether the module may compare the global's address. */
function isSignificant({ name, unnamedAddress, locallyUnnamedAddress, threadLocal, section }: Global): boolean {
  if (unnamedAddress || locallyUnnamedAddress || threadLocal) return false;
  return !name.startsWith("llvm.") && section !== "llvm.metadata";
}

/** The lines of `module asm`. */
export function moduleAssembly({ assembly, assemblyPosition }: Module): string {
  if (assembly.length === 0) return "";
  const text = decodeBytes(assembly.join("\n")) ??
    refuse("Cannot write the module's assembly: it is not UTF-8", assemblyPosition);
  return `${text}\n`;
}
