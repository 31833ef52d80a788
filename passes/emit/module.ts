/**
 * Puts a module's assembly together, around the text of its functions.
 *
 * @module
 */

import type { GlobalFunction, Module } from "../../core/ir/module.ts";
import type { CompileOptions } from "../../core/options.ts";
import { NO_POSITION, refuse } from "../../core/refusal.ts";
import { pointerData } from "./data.ts";
import { debugUnit, fileDirectives } from "./debug_lines.ts";
import * as elf from "./elf.ts";
import { emitGlobals, isEmitted } from "./globals.ts";
import { FunctionNames, personalityPointer } from "./names.ts";
import { decodeBytes } from "./text.ts";

export function emittedFunctions({ globals }: Module): GlobalFunction[] {
  return globals.filter((global): global is GlobalFunction => global.kind === "function" && isEmitted(global));
}

export function emitModule(module: Module, code: string, options: CompileOptions): string {
  const functions = emittedFunctions(module);
  const routines = new Set(
    functions.flatMap(({ personality }) => personality?.kind === "global" ? [personality.global] : []),
  );
  const pointers = Array.from(
    routines,
    (routine) => elf.companionSection("pointers") + pointerData(personalityPointer(routine), routine, module.layout),
  );
  const extents = functions.map(({ name, index }) => {
    const { start, end } = new FunctionNames(index);
    return { name, start, end };
  });
  return moduleAssembly(module) + fileDirectives(module) + code + emitGlobals(module, options) + pointers.join("") +
    debugUnit(module, extents, elf.debugSection) + elf.NO_EXECUTABLE_STACK;
}

function moduleAssembly({ assembly }: Module): string {
  if (assembly.length === 0) return "";
  const text = decodeBytes(assembly.join("\n")) ??
    refuse("Cannot write the module's assembly: it is not UTF-8", NO_POSITION);
  return `\t.text\n${text}\n`;
}
