/**
 * Reads a module in LLVM's text form, as versions 14 to 22 write it.
 *
 * A first pass finds the top-level entities. A second reads named types, then globals. A function's
 * body is read only when `readBody` is called, and so is the metadata that it mentions.
 *
 * The parser checks that names resolve and that each mention of a value agrees on its type. The other
 * rules are the verifier's.
 *
 * @module
 */

import { onDemand } from "../../support/on_demand.ts";
import { NO_POSITION, type Position, refuse } from "../../support/refusal.ts";
import type { Draft } from "../drafts.ts";
import { describeForeignInput } from "../foreign.ts";
import { DataLayout } from "../layout.ts";
import { LIMITS, within } from "../limits.ts";
import { annotationsIn, type MetadataField, moduleFlagsIn, stringListsIn } from "../metadata.ts";
import type { Module } from "../module.ts";
import type { Reading } from "../source.ts";
import { pointerType, type StructType, type Type } from "../type.ts";
import { measureHeight } from "../verify/types.ts";
import { findAddressedBlocks } from "./addressed_blocks.ts";
import { readGlobal } from "./globals.ts";
import { readTuple } from "./metadata.ts";
import { type Entity, readOutline } from "./outline.ts";
import { Reader } from "./reader.ts";
import { readFields, readType } from "./types.ts";

export const DEBUG_TEXT_READER = onDemand(() => import("./debug/debug.ts"), "rare");

/** `Reading` explains the functions. */
export function parseModule(
  source: string,
  layoutFor: Reading["layoutFor"],
  amend?: Reading["amend"],
  amendLayout: Reading["amendLayout"] = String,
  typeTags?: Reading["typeTags"],
): Module {
  within(LIMITS.input, source.length, NO_POSITION);
  const foreign = describeForeignInput(source);
  if (foreign) refuse(foreign, 0);

  const reader = new Reader(source);
  const outline = readOutline(reader);
  const units = outline.namedMetadata.get("llvm.dbg.cu");
  const debugReader = units === undefined ? undefined : DEBUG_TEXT_READER.get();
  const { triple, datalayout } = outline;
  const defaultLayout = layoutFor(triple?.text, triple?.position ?? NO_POSITION);
  reader.layout = new DataLayout(amendLayout(datalayout?.text ?? defaultLayout), datalayout?.position ?? NO_POSITION);
  reader.keepsExtents = typeTags !== undefined;
  if (reader.layout.programSpace !== 0) moveToProgramSpace(outline.globals, reader.layout);
  readNamedTypes(reader, outline.types);
  const written = outline.globals.map((entity, index) => {
    const global = readGlobal(reader, entity, index);
    entity.name.address!.global = global;
    expectEnd(reader, entity);
    return global;
  });
  const globals = amend ? written.map((global) => amend(global)) : written;
  for (const global of globals) outline.globals[global.index].name.address!.global = global;
  for (const [constant, address] of reader.earlyBlockAddresses) constant.function = address.global;

  const tupleAt = (node: Position): MetadataField<Position>[] => readTuple(reader, node);
  const named = (name: string): MetadataField<Position>[] => tupleAt(outline.namedMetadata.get(name) ?? NO_POSITION);
  const flags = moduleFlagsIn(named("llvm.module.flags"), tupleAt);
  reader.tagAt = typeTags?.readerOf(tupleAt);
  return {
    sourceFileName: outline.sourceFileName,
    triple: triple?.text,
    layout: reader.layout,
    globals,
    addressedBlocks: findAddressedBlocks(reader),
    assembly: outline.assembly,
    assemblyPositions: outline.assemblyPositions,
    flags,
    tagAt: reader.tagAt,
    debug: debugReader?.readDebugInfo(reader, units!, outline.files, flags),
    annotations: annotationsIn(named("nvvm.annotations"), tupleAt),
    namedMetadata: outline.namedMetadata,
    namedStrings: (name) => stringListsIn(named(name), tupleAt),
  };
}

function expectEnd(reader: Reader, { start, end }: Entity): void {
  if (reader.start < end) reader.expected("the end of the definition");
  if (reader.start > end) refuse("This definition is incomplete", start);
}

function readNamedTypes(reader: Reader, entities: readonly Entity[]): void {
  const structs = entities.filter(({ name }) => name.namedType?.kind === "struct");
  // Other names for plain types come first, as the structs may use them.
  for (const entity of entities) {
    if (entity.name.namedType?.kind === "struct") continue;
    reader.seek(entity.start);
    if (!reader.acceptWord("opaque")) {
      const type = readType(reader);
      if (entity.name.namedType) refuse(`The type "%${entity.name.text}" is defined twice`, entity.start);
      entity.name.namedType = type;
    }
    expectEnd(reader, entity);
  }
  for (const entity of structs) {
    reader.seek(entity.start);
    (entity.name.namedType as Draft<StructType>).fields = readFields(reader);
    expectEnd(reader, entity);
  }
  const heights = new Map<Type, number>();
  for (const { name, start } of entities) measureHeight(name.namedType!, 0, heights, start);
}

/** The data layout may follow the functions that it places. */
function moveToProgramSpace(globals: readonly Entity[], { programSpace }: DataLayout): void {
  for (const { name, isInProgramSpace } of globals) {
    if (isInProgramSpace) name.address!.type = pointerType(programSpace);
  }
}
