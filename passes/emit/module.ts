/**
 * Writes the parts of a module's assembly that lie around its functions.
 *
 * @module
 */

import type { Module } from "../../core/ir/module.ts";
import type { ObjectFormat } from "../../core/object_format.ts";
import type { CompileOptions } from "../../core/options.ts";
import { NO_POSITION, refuse } from "../../core/refusal.ts";
import type { Surroundings } from "../../core/target.ts";
import { debugUnit, fileDirectives } from "./debug_lines.ts";
import { emitGlobals, emittedFunctions, libraryAliases } from "./globals.ts";
import { FunctionNames } from "./names.ts";
import { decodeBytes } from "./text.ts";

export function emitSurroundings(module: Module, format: ObjectFormat, options: CompileOptions): Surroundings {
  const extents = module.sourceFiles.length === 0 ? [] : emittedFunctions(module).map(({ name, index }) => {
    const { start, end } = new FunctionNames(index, format);
    return { name, start, end };
  });
  const assembly = moduleAssembly(module);
  return {
    head: format.openModule(module) + (assembly && `\t.text\n${assembly}`) + fileDirectives(module),
    tail: emitGlobals(module, format, options) + libraryAliases(module, format, options) +
      debugUnit(module, extents, format) + format.closeModule(module),
  };
}

/** The lines of `module asm`. */
export function moduleAssembly({ assembly }: Module): string {
  if (assembly.length === 0) return "";
  const text = decodeBytes(assembly.join("\n")) ??
    refuse("Cannot write the module's assembly: it is not UTF-8", NO_POSITION);
  return `${text}\n`;
}
