/**
 * Reads a module in bitcode, as LLVM 14 to 22 write it.
 *
 * Everything is mentioned by its number in a table: of types, of attributes, of values or of metadata. The outline
 * finds the tables' records, and each member is made when it is first used. A function's body is read only when
 * `readBody` is called.
 *
 * The reader checks all that the text's syntax would have ensured. The other rules are the verifier's.
 *
 * @module
 */

import { onDemand } from "../../support/on_demand.ts";
import { NO_POSITION } from "../../support/refusal.ts";
import { Trie } from "../../support/trie.ts";
import { type Draft, draftConstant } from "../drafts.ts";
import { DataLayout } from "../layout.ts";
import { annotationsIn, type MetadataField, moduleFlagsIn, stringListsIn } from "../metadata.ts";
import type { Global, Module } from "../module.ts";
import type { Reading } from "../source.ts";
import { pointerType } from "../type.ts";
import type { TypeTags } from "../type_tag.ts";
import type { GlobalAddress } from "../value.ts";
import { objectAttachments } from "./attachments.ts";
import { AttributeTable } from "./attributes.ts";
import { beginGlobal, finishGlobal } from "./globals.ts";
import { MetadataTable } from "./metadata.ts";
import { BlockId, type Outline } from "./outline.ts";
import { Survey } from "./survey.ts";
import { type ModuleTables, placing } from "./tables.ts";
import { TypeTable } from "./types.ts";
import { ValueTable } from "./values.ts";

export const DEBUG_BITCODE_READER = onDemand(() => import("./debug/debug.ts"), "rare");

/** `addresses` are by the number of their value. */
function readTables(outline: Outline, layout: DataLayout, addresses: readonly GlobalAddress[]): ModuleTables {
  const { stream, recordsOf, blocksOf } = outline;
  const types = new TypeTable(recordsOf(BlockId.types));
  const values = new ValueTable(types);
  const metadata = new MetadataTable(values);
  for (const address of addresses) values.add(address);
  for (const block of blocksOf(BlockId.constants)) values.addConstants(stream, block);
  for (const block of blocksOf(BlockId.metadata)) metadata.addBlock(stream, block);
  return {
    outline,
    layout,
    types,
    attributes: new AttributeTable(recordsOf(BlockId.attributeGroups), recordsOf(BlockId.attributeLists), types),
    values,
    metadata,
    acceptedKinds: new Map(),
    parameterAttributes: new Trie(),
    signatures: new Trie(),
  };
}

/** The numbers of a body's own nodes mean something else in the next body. */
function tagReaders(typeTags: TypeTags, shared: MetadataTable): ModuleTables["tagsFor"] {
  const ofModule = typeTags.readerOf((node) => shared.tupleAt(node));
  return (own) => {
    const ofBody = typeTags.readerOf((node) => own.tupleAt(node));
    return (node) => node < own.first ? ofModule(node) : ofBody(node);
  };
}

export function readModule(outline: Outline, reading: Reading): Module {
  const { layoutFor, amend, amendLayout = String, typeTags } = reading;
  const defaultLayout = layoutFor(outline.triple, NO_POSITION);
  const layout = new DataLayout(amendLayout(outline.dataLayout ?? defaultLayout), NO_POSITION);
  const addresses = new Array<Draft<GlobalAddress>>(outline.globals.length);
  const written = outline.globals.map((entity, index): Draft<Global> => {
    const global = placing(entity, () => beginGlobal(outline, entity, index));
    addresses[entity.valueId] = draftConstant<GlobalAddress>("global", pointerType(global.addressSpace));
    addresses[entity.valueId].global = global;
    return global;
  });

  const tables = readTables(outline, layout, addresses);
  const { metadata } = tables;
  tables.attributes.keepsExtents = typeTags !== undefined;
  const debugReader = metadata.named.has("llvm.dbg.cu") ? DEBUG_BITCODE_READER.get() : undefined;
  const survey = new Survey(tables);
  outline.globals.forEach((entity, index) =>
    placing(entity, () => {
      finishGlobal(tables, entity, written[index]);
      written[index].attachments = entity.body
        ? survey.addBody(entity.body)
        : objectAttachments(tables, metadata, metadata.ofGlobals.get(entity.valueId) ?? []);
    })
  );
  const globals = amend ? written.map((global) => amend(global)) : written;
  for (const global of globals) addresses[outline.globals[global.index].valueId].global = global;

  const tupleAt = (node: number): MetadataField<number>[] => metadata.tupleAt(node);
  const named = (name: string): MetadataField<number>[] => (metadata.named.get(name) ?? []).map((node) => ({ node }));
  const flags = moduleFlagsIn(named("llvm.module.flags"), tupleAt);
  if (typeTags) tables.tagsFor = tagReaders(typeTags, metadata);
  return {
    sourceFileName: outline.sourceFileName,
    triple: outline.triple,
    layout,
    globals,
    addressedBlocks: new Map(Array.from(survey.addressedBlocks, ([{ index }, blocks]) => [globals[index], blocks])),
    assembly: outline.assembly,
    assemblyPositions: [],
    flags,
    debug: debugReader?.readDebugInfo(tables, survey.metadataOfBodies, flags),
    annotations: annotationsIn(named("nvvm.annotations"), tupleAt),
    namedMetadata: new Map(Array.from(metadata.named.keys(), (name) => [name, NO_POSITION])),
    namedStrings: (name) => stringListsIn(named(name), tupleAt),
  };
}
