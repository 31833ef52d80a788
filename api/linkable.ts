/**
 * How a module is compiled when seldag itself will link it. Whatever its front end assumed, the code must suit an image
 * that loads at any address, and that copies no variable out of a library.
 *
 * @module
 */

import type { Global, Module } from "../core/ir/module.ts";
import { type CompileOptions, isImage } from "../core/target/options.ts";
import type { Target } from "../core/target/target.ts";
import { isEmitted } from "../passes/emit/globals.ts";

function linksElf({ format }: Target, { fileType }: CompileOptions): boolean {
  return isImage(fileType) && format?.family === "elf";
}

export function linkableOptions(options: CompileOptions, target: Target): CompileOptions {
  if (!isImage(options.fileType)) return options;
  // What has a section of its own can be dropped.
  const sections = linksElf(target, options) && { functionSections: true, dataSections: true };
  return { ...options, ...sections, relocationModel: "pic" };
}

export function linkableGlobal(global: Global, target: Target, options: CompileOptions): Global {
  // Windows has no GOT, and so its own rules for what lies in a library.
  if (!isImage(options.fileType) || target.format?.family === "coff") return global;
  const { linkage, visibility, kind } = global;
  if (linkage === "private" || linkage === "internal" || visibility !== "default" || kind === "ifunc") return global;
  // A program that another linker made may take over a library's variables.
  const dsoLocal = isEmitted(global) && (options.fileType === "exe" || kind === "function" && linkage === "external");
  return dsoLocal === global.dsoLocal ? global : { ...global, dsoLocal };
}

export function linkableModule(module: Module, target: Target, options: CompileOptions): Module {
  if (!linksElf(target, options)) return module;
  return { ...module, flags: new Map([...module.flags, ["PIE Level", options.fileType === "exe" ? 2 : 0]]) };
}
