/**
 * Variables that last as long as the program or a thread: globals, static locals and static members.
 *
 * @module
 */

import type { DebugExpression, DebugNode } from "../../../../core/ir/debug/node.ts";
import { DW_AT, DW_OP, DW_TAG } from "../constants.ts";
import type { EntryWriter, SymbolOperand } from "../entries.ts";
import {
  bitsOf,
  writeAlignment,
  writeAnnotations,
  writeLinkageName,
  writeName,
  writeSourceLine,
  writeType,
} from "./attributes.ts";
import type { UnitContext } from "./context.ts";
import { addressOf, type Operations, type Storage, storageOf } from "./storage.ts";
import { writeTemplateParameters } from "./templates.ts";
import { encodeOperations, numberOf, underlyingType, unsignedOperand, widthOf, writeNumber } from "./values.ts";

/** Some of a variable's bits. */
interface Fragment {
  readonly offset: bigint;
  readonly bits: bigint;
  readonly location: Operations;
}

export function describeGlobalVariable(node: DebugNode, out: EntryWriter, context: UnitContext): void {
  const { fields } = node;
  const { declaration, type } = fields;
  out.open(fields.tag ?? DW_TAG.variable, node);
  if (declaration !== undefined) {
    out.reference(DW_AT.specification, declaration);
    // The definition of a static member may complete its type, as it does an array's length.
    if (type !== declaration.fields.baseType) writeType(type, out);
  } else {
    writeName(fields, out);
    writeType(type, out);
    if (!fields.isLocal) out.flag(DW_AT.external);
    writeSourceLine(fields, out);
  }
  if (!fields.isDefinition) out.flag(DW_AT.declaration);
  writeAlignment(fields, out);
  writeWhereabouts(node, out, context);
  writeLinkageName(fields, out);
  writeAnnotations(fields, out);
  writeTemplateParameters(fields.templateParams, out, context);
  out.close();
}

/** The first account of the whole variable that can be written, or else its fragments. With neither, it is optimized out. */
function writeWhereabouts(variable: DebugNode, out: EntryWriter, context: UnitContext): void {
  const fragments: Fragment[] = [];
  for (const { global, operations } of storageOf(variable, context)) {
    const isFragment = operations.at(-3) === BigInt(DW_OP.LLVM_fragment) &&
      encodeOperations(operations.slice(0, -3)) !== undefined;
    if (!isFragment && isConstant(operations)) return writeConstant(operations, variable.fields.type, out, context);
    const location = locate({ global, operations: isFragment ? operations.slice(0, -3) : operations }, out, context);
    if (location === undefined) continue;
    if (!isFragment) return out.expression(DW_AT.location, location);
    fragments.push({ offset: operations.at(-2)!, bits: operations.at(-1)!, location });
  }
  if (fragments.length === 0) return;
  out.expression(DW_AT.location, compose(fragments, bitsOf(underlyingType(variable.fields.type)?.fields.size)));
}

function isConstant(operations: DebugExpression): boolean {
  const code = Number(operations[0]);
  return operations.length === 3 && (code === DW_OP.constu || code === DW_OP.consts) &&
    Number(operations[2]) === DW_OP.stack_value;
}

function writeConstant(
  [, bits]: DebugExpression,
  type: DebugNode | undefined,
  out: EntryWriter,
  context: UnitContext,
): void {
  const width = Math.min(widthOf(type) || 64, 64);
  writeNumber(DW_AT.const_value, numberOf({ bits, width }, type), type, out, context);
}

function locate({ global, operations }: Storage, out: EntryWriter, context: UnitContext): Operations | undefined {
  const bytes = encodeOperations(operations);
  if (bytes === undefined || isConstant(operations)) return bytes;
  const address = global && addressOf(global, out, context);
  return address && [...address, ...bytes];
}

/** Joins fragments into a composite location. A piece with no location stands for each gap. */
function compose(fragments: Fragment[], variableBits: bigint): Operations {
  const operations: (number | SymbolOperand)[] = [];
  let end = 0n;
  for (const { offset, bits, location } of fragments.sort((a, b) => Number(a.offset - b.offset))) {
    if (offset < end) continue;
    if (offset > end) operations.push(...piece(offset - end));
    operations.push(...location, ...piece(bits));
    end = offset + bits;
  }
  if (variableBits > end) operations.push(...piece(variableBits - end));
  return operations;
}

function piece(bits: bigint): number[] {
  return bits % 8n === 0n
    ? [DW_OP.piece, ...unsignedOperand(bits / 8n)]
    : [DW_OP.bit_piece, ...unsignedOperand(bits), 0];
}
