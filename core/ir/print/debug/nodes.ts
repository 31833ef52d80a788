/**
 * The text of debug metadata's nodes. Each is mentioned as `!` and its `id`.
 *
 * @module
 */

import { operandCount } from "../../debug/gather.ts";
import { DEBUG_NAMES } from "../../debug/names.ts";
import type { DebugConstant, DebugExpression, DebugKind, DebugNode } from "../../debug/node.ts";
import { type FieldName, FIELDS, Holds, SubprogramFlag } from "../../debug/schema.ts";
import { printString } from "../type.ts";

type Member = DebugNode | DebugConstant | string | undefined;
type Field = Member | number | bigint | boolean;

/** Gives a global's type and name. */
export type GlobalPrinter = (name: string) => string;

/** The fields that are written even when they are zero, because LLVM asks for them or would take another default. */
const REQUIRED: Partial<Record<DebugKind, readonly FieldName[]>> = {
  DICompileUnit: ["splitDebugInlining"],
  DIFile: ["filename", "directory"],
  DINamespace: ["scope"],
  DIModule: ["scope", "name"],
  DICommonBlock: ["scope"],
  DISubprogram: ["spFlags"],
  DILexicalBlockFile: ["discriminator"],
  DILabel: ["name", "file", "line"],
  DIGlobalVariable: ["isDefinition"],
  DIDerivedType: ["baseType"],
  DISubroutineType: ["types"],
  DIEnumerator: ["name"],
  DITemplateTypeParameter: ["type"],
  DITemplateValueParameter: ["value"],
};

/** LLVM merges equal nodes of other kinds. */
const DISTINCT: readonly DebugKind[] = ["DICompileUnit", "DILexicalBlock", "DIGlobalVariable", "DIAssignID"];

const SPELLINGS: Partial<Record<FieldName, string>> = { commandLine: "flags", macinfo: "type" };

/** What the names of each field's numbers look like. */
const NAMING: Partial<Record<FieldName | "operation", RegExp>> = {
  tag: /^DW_TAG_/,
  encoding: /^DW_ATE_/,
  language: /^DW_LANG_/,
  runtimeLang: /^DW_LANG_/,
  sourceLanguageName: /^DW_LNAME_/,
  cc: /^DW_CC_(?!LLVM_OpenCLKernel)/,
  macinfo: /^DW_MACINFO_/,
  checksumkind: /^CSK_/,
  emissionKind: /^(FullDebug|\w+Only)$/,
  flags: /^DIFlag(?!Indirect)/,
  spFlags: /^DISPFlag/,
  operation: /^DW_OP_/,
};

const namings = new Map<RegExp, Map<number, string>>();

function nameOf(field: keyof typeof NAMING, number: number): string {
  const pattern = NAMING[field];
  if (pattern === undefined) return String(number);
  if (!namings.has(pattern)) {
    const names = [...DEBUG_NAMES].filter(([name]) => pattern.test(name));
    namings.set(pattern, new Map(names.map(([name, value]) => [value, name])));
  }
  return namings.get(pattern)!.get(number) ?? String(number);
}

/** Of `flags`, the two bits for access make one number, as do those for inheritance. */
function printFlags(field: "flags" | "spFlags", flags: number): string {
  const names: string[] = [];
  for (let bit = 0; bit < 32; bit++) {
    const isPair = field === "flags" && (bit === 0 || bit === 16);
    const part = (flags & (isPair ? 3 << bit++ : 1 << bit)) >>> 0;
    if (part !== 0) names.push(nameOf(field, part));
  }
  return names.join(" | ") || "0";
}

export function printExpression(expression: DebugExpression): string {
  const words = expression.map((word) => String(BigInt.asUintN(64, word)));
  for (let at = 0; at < expression.length; at += 1 + operandCount(expression[at])) {
    words[at] = nameOf("operation", Number(expression[at]));
  }
  return `!DIExpression(${words.join(", ")})`;
}

function printMember(member: Member, printGlobal: GlobalPrinter): string {
  if (member === undefined) return "null";
  if (typeof member === "string") return `!${printString(member)}`;
  if ("id" in member) return `!${member.id}`;
  return "global" in member ? printGlobal(member.global) : `i${member.width} ${member.bits}`;
}

function printField(kind: DebugKind, name: FieldName, value: Field, printGlobal: GlobalPrinter): string {
  const holds = FIELDS[name];
  if (holds === Holds.boolean) return String(Boolean(value));
  if (holds === Holds.string || kind === "DIMacro" && name === "value") return printString(value as string ?? "");
  if (name === "flags" || name === "spFlags") return printFlags(name, Number(value ?? 0));
  if (typeof value === "number") return nameOf(name, value);
  if (typeof value === "bigint") return name === "bitStride" ? `i64 ${value}` : String(value);
  const isNumber = holds === Holds.number || holds === Holds.discriminator;
  return isNumber && value === undefined ? "0" : printMember(value as Member, printGlobal);
}

/** What follows `!id =`. */
export function printNode({ kind, fields }: DebugNode, printGlobal: GlobalPrinter): string {
  if (kind === "DIExpression") return printExpression(fields.operations ?? []);
  if (kind === "tuple") return `!{${(fields.members ?? []).map((each) => printMember(each, printGlobal)).join(", ")}}`;
  const present = (Object.keys(fields) as FieldName[]).filter((name) => fields[name] !== undefined);
  const parts = Array.from(
    new Set([...present, ...REQUIRED[kind] ?? []]),
    (name) => `${SPELLINGS[name] ?? name}: ${printField(kind, name, fields[name], printGlobal)}`,
  );
  const isDistinct = DISTINCT.includes(kind) || (fields.spFlags ?? 0) & SubprogramFlag.isDefinition;
  return `${isDistinct ? "distinct " : ""}!${kind}(${parts.join(", ")})`;
}
