/**
 * Prints IR in LLVM's text form. It prints what a `Module` keeps, and `print/debug/` adds debug information. An
 * alignment of zero, which only the builder leaves, is omitted.
 *
 * @module
 */

import type { Body, Instruction } from "./instruction.ts";
import { visitBody, visitGlobal, visitRecords } from "./mentions.ts";
import type { Global, GlobalAlias, GlobalFunction, GlobalVariable, Module } from "./module.ts";
import { printInstruction } from "./print/instruction.ts";
import { NamedTypes } from "./print/named_types.ts";
import { printFunctionAttributes, printParameterAttributes, printSignaturePrefix } from "./print/signature.ts";
import { printLocalName, printName, printString, printType } from "./print/type.ts";
import { noLocals, printTypedValue, printValue, words } from "./print/value.ts";

export { printType };

/** What debug information adds to a module's text. */
export interface DebugPrinter {
  attachmentsOf(global: Global): string[];
  /** The function that this gives puts an instruction's records before its line, and ends that line. */
  annotatorFor(body: Body): (instruction: Instruction, line: string) => string;
  /** Gives the metadata, once all the globals have been printed, and the first number that it leaves free. */
  finish(): { lines: string[]; nextNumber: number };
}

export function printModule(module: Module, debug?: DebugPrinter): string {
  const { sourceFileName, triple, layout, globals, assembly, flags } = module;
  const types = new NamedTypes();
  const definitions = globals.map((global) => {
    visitGlobal(global, types);
    const body = global.kind === "function" ? global.readBody?.() : undefined;
    if (body === undefined) return printWithoutBody(global, debug);
    visitBody(body, types);
    if (debug) visitRecords(body, types);
    return `\n${printFunction(global as GlobalFunction, body, debug)}`;
  });
  const { lines: metadata = [], nextNumber = 0 } = debug?.finish() ?? {};
  const comdats = new Set(globals.flatMap((global) => global.comdat ?? []));
  const lines = [
    sourceFileName !== undefined && `source_filename = ${printString(sourceFileName)}`,
    layout.text && `target datalayout = ${printString(layout.text)}`,
    triple && `target triple = ${printString(triple)}`,
    assembly.map((line) => `module asm ${printString(line)}`),
    types.definitions,
    [...comdats].map(({ name, selection }) => `$${printName(name)} = comdat ${selection}`),
    definitions,
    flags.size > 0 && `!llvm.module.flags = !{${[...flags].map((_, i) => `!${nextNumber + i}`).join(", ")}}`,
    metadata,
    [...flags].map(([name, value], i) =>
      `!${nextNumber + i} = !{i32 1, !${printString(name)}, ${
        typeof value === "string" ? `!${printString(value)}` : `i32 ${value}`
      }}`
    ),
  ];
  return lines.flat().filter(Boolean).join("\n") + "\n";
}

/** A variable, an alias, or a function as its declaration would be. */
export function printWithoutBody(global: Global, debug?: DebugPrinter): string {
  if (global.kind === "function") return printHeader(global, undefined, debug);
  if (global.kind !== "variable") return printAlias(global);
  return [printVariable(global), ...debug?.attachmentsOf(global) ?? []].join(", ");
}

export function printFunction(fn: GlobalFunction, body: Body, debug?: DebugPrinter): string {
  const annotate = debug?.annotatorFor(body) ?? ((_: Instruction, line: string): string => `${line}\n`);
  const lineOf = (instruction: Instruction): string =>
    annotate(instruction, `  ${printInstruction(instruction, body)}`);
  const blocks = body.blocks.map(({ name, instructions }) =>
    `${printLocalName(name)}:\n${instructions.map(lineOf).join("")}`
  );
  return `${printHeader(fn, body, debug)} {\n${blocks.join("")}}\n`;
}

/** A switch's cases lie further in than an instruction. */
const POSITION_STARTS = /^(?=@|define |declare )|^ {2}(?=[^ \]])/gm;

/** Where each global and each instruction starts, in text that was printed here. */
export function positionOffsets(text: string): number[] {
  return Array.from(text.matchAll(POSITION_STARTS), (match) => match.index + match[0].length);
}

function printLinkage({ linkage, dsoLocal, visibility, dllStorage, threadLocal }: Global): string {
  return words(
    linkage !== "external" && linkage,
    dsoLocal && "dso_local",
    visibility !== "default" && visibility,
    dllStorage,
    threadLocal && (threadLocal === "generaldynamic" ? "thread_local" : `thread_local(${threadLocal})`),
  );
}

function printUnnamed({ unnamedAddress, locallyUnnamedAddress }: Global): string {
  return words(unnamedAddress && "unnamed_addr", locallyUnnamedAddress && "local_unnamed_addr");
}

function printAddress(global: Global): string {
  return words(printUnnamed(global), global.addressSpace && `addrspace(${global.addressSpace})`);
}

function printPlacement({ section, comdat, align, kind }: Global): string[] {
  return [
    section === undefined ? "" : `section ${printString(section)}`,
    comdat ? `comdat($${printName(comdat.name)})` : "",
    align > (kind === "variable" ? 0 : 1) ? `align ${align}` : "",
  ].filter(Boolean);
}

function printVariable(variable: GlobalVariable): string {
  const { name, linkage, isConstant, valueType, initializer } = variable;
  const definition = words(
    `@${printName(name)} =`,
    !initializer && linkage === "external" && linkage,
    printLinkage(variable),
    printAddress(variable),
    variable.externallyInitialized && "externally_initialized",
    isConstant ? "constant" : "global",
    printType(valueType),
    initializer && printValue(initializer, noLocals),
  );
  const codeModel = variable.codeModel ? [`code_model "${variable.codeModel}"`] : [];
  return [definition, ...printPlacement(variable), ...codeModel].join(", ");
}

function printAlias(alias: GlobalAlias): string {
  const { name, kind, valueType, aliasee } = alias;
  const target = (aliasee.kind === "expression" ? printValue : printTypedValue)(aliasee, noLocals);
  const head = words(`@${printName(name)} =`, printLinkage(alias), printUnnamed(alias), kind);
  return `${head} ${printType(valueType)}, ${target}`;
}

function printHeader(fn: GlobalFunction, body: Body | undefined, debug: DebugPrinter | undefined): string {
  const attachments = debug?.attachmentsOf(fn).join(" ");
  const { signature, personality } = fn;
  const { type } = signature;
  const parameters = type.parameters.map((parameter, i) =>
    words(
      printType(parameter),
      printParameterAttributes(signature.parameters[i]),
      body && printValue(body.parameters[i], body.localName),
    )
  );
  return words(
    body ? "define" : "declare",
    !body && attachments,
    printLinkage(fn),
    printSignaturePrefix(signature),
    printType(type.result),
    `@${printName(fn.name)}(${[...parameters, ...type.variadic ? ["..."] : []].join(", ")})`,
    printAddress(fn),
    printFunctionAttributes(new Map([...signature.attributes].filter(([key]) => key !== "align"))),
    ...printPlacement(fn),
    fn.collector !== undefined && `gc ${printString(fn.collector)}`,
    fn.prefix && `prefix ${printTypedValue(fn.prefix, noLocals)}`,
    fn.prologue && `prologue ${printTypedValue(fn.prologue, noLocals)}`,
    personality && `personality ${printTypedValue(personality, noLocals)}`,
    body && attachments,
  );
}
