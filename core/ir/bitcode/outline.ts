/**
 * The first pass over bitcode: sorts the module's records and blocks by what they hold. Bodies are skipped.
 *
 * @module
 */

import { groupBy } from "../../support/collections.ts";
import { NO_POSITION, type Position, refuse } from "../../support/refusal.ts";
import { LIMITS, within } from "../limits.ts";
import type { Comdat, Global } from "../module.ts";
import { type BitBlock, type BitRecord, Bitstream, damaged } from "./bitstream.ts";
import { fieldAt, memberAt, textOf, unsupported } from "./fields.ts";

export enum BlockId {
  module = 8,
  attributeLists = 9,
  attributeGroups = 10,
  constants = 11,
  function = 12,
  identification = 13,
  metadata = 15,
  attachments = 16,
  types = 17,
  bundleTags = 21,
  attachmentKinds = 22,
  stringTable = 23,
  syncScopes = 26,
}

enum ModuleCode {
  version = 1,
  triple = 2,
  dataLayout = 3,
  assembly = 4,
  sectionName = 5,
  variable = 7,
  function = 8,
  collectorName = 11,
  comdat = 12,
  symbolTableOffset = 13,
  alias = 14,
  sourceFileName = 16,
  hash = 17,
  ifunc = 18,
}

/** A global, as its record has it. */
export interface Entity {
  readonly kind: Global["kind"];
  readonly name: string;
  readonly record: BitRecord;
  /** Its number among the module's values. */
  readonly valueId: number;
  readonly body: BitBlock | undefined;
  /** Its instructions take the positions that follow. */
  readonly position: Position;
}

export interface Outline {
  readonly stream: Bitstream;
  readonly triple: string | undefined;
  readonly dataLayout: string | undefined;
  readonly sourceFileName: string | undefined;
  readonly assembly: readonly string[];
  readonly sections: readonly string[];
  readonly collectors: readonly string[];
  readonly comdats: readonly Comdat[];
  readonly bundleTags: readonly string[];
  readonly syncScopes: readonly string[];
  readonly attachmentKinds: ReadonlyMap<number, string>;
  /** In the order that text has them: variables, aliases, ifuncs, functions. */
  readonly globals: readonly Entity[];
  /** The records of the module's blocks of one kind. */
  recordsOf(id: BlockId): BitRecord[];
  blocksOf(id: BlockId): readonly BitBlock[];
}

const WRAPPER_MAGIC = 0x0b17c0de;
const WRAPPER_BYTES = 20;
const MAGIC = 0xdec04342;
const NEWEST_VERSION = 22;
/** Since this version of the module's block, names lie in a string table. */
const MODULE_VERSION = 2;
/** The fewest bits that an instruction can take. */
const INSTRUCTION_BITS = 3;
/** The field of a function's record that marks a declaration. */
const IS_DECLARATION = 4;

const KINDS: ReadonlyMap<ModuleCode, Global["kind"]> = new Map([
  [ModuleCode.variable, "variable"],
  [ModuleCode.alias, "alias"],
  [ModuleCode.ifunc, "ifunc"],
  [ModuleCode.function, "function"],
]);

const SELECTIONS = [undefined, "any", "exactmatch", "largest", "nodeduplicate", "samesize"] as const;

/** Apple's tools put a header before the bitstream, and padding after it. */
function unwrapped(bytes: Uint8Array): Uint8Array {
  const word = (of: Uint8Array, at: number): number =>
    at + 4 > of.length ? 0 : new DataView(of.buffer, of.byteOffset).getUint32(at, true);
  const isWrapped = word(bytes, 0) === WRAPPER_MAGIC && bytes.length >= WRAPPER_BYTES;
  const content = isWrapped ? bytes.subarray(word(bytes, 8), word(bytes, 8) + word(bytes, 12)) : bytes;
  return word(content, 0) === MAGIC ? content : damaged("its header is malformed");
}

function checkProducer(records: readonly BitRecord[]): void {
  const producer = textOf(records[0]?.fields ?? []);
  const epoch = records[1]?.fields[0] ?? 0;
  if (epoch === 0 && !(Number(/^LLVM(\d+)/.exec(producer)?.[1]) > NEWEST_VERSION)) return;
  refuse(`Cannot read bitcode from ${producer}, which is newer than LLVM ${NEWEST_VERSION}`, NO_POSITION);
}

/** The module's block, and the string table that follows it. */
function readTopLevel(stream: Bitstream): { module: BitBlock; strings: Uint8Array } {
  const cursor = stream.open(stream.top);
  let module: BitBlock | undefined;
  for (let end = stream.top.start; end < stream.top.end;) {
    const block = cursor.next();
    if (block?.kind !== "block") break;
    end = block.end;
    if (block.id === BlockId.identification) checkProducer(stream.records(block));
    else if (block.id === BlockId.module) module = module ? unsupported("a file of several modules") : block;
    else if (block.id === BlockId.stringTable && module) {
      if (holdsModule(stream, block.end)) unsupported("a file of several modules");
      return { module, strings: stream.records(block)[0]?.blob ?? new Uint8Array() };
    }
  }
  damaged(module ? "it ends too soon, or is older than LLVM 5" : "it holds no module");
}

/** Whether another module starts at this bit, as in files that were joined. */
function holdsModule({ top, words }: Bitstream, start: number): boolean {
  for (let at = start >> 3; at + 8 <= top.end >> 3; at += 8 + 4 * words.getUint32(at + 4, true)) {
    const header = words.getUint32(at, true);
    if (header === MAGIC || (header & 0x3ff) === (BlockId.identification << 2 | 1)) return true;
  }
  return false;
}

export function readOutline(bytes: Uint8Array): Outline {
  within(LIMITS.bitcode, bytes.length, NO_POSITION);
  const stream = new Bitstream(unwrapped(bytes));
  const { module, strings } = readTopLevel(stream);
  const records: BitRecord[] = [];
  const inner: BitBlock[] = [];
  const cursor = stream.open(module);
  for (let entry = cursor.next(); entry; entry = cursor.next()) {
    if (entry.kind === "block") inner.push(entry);
    else if (entry.code in ModuleCode) records.push(entry);
    else unsupported(`bitcode with the module record ${entry.code}`);
  }

  const blocks = groupBy(inner, ({ id }) => id);
  const byCode = groupBy(records, ({ code }) => code);
  const blocksOf = (id: BlockId): readonly BitBlock[] => blocks.get(id) ?? [];
  const recordsOf = (id: BlockId): BitRecord[] => blocksOf(id).flatMap((block) => stream.records(block));
  const texts = (list: readonly BitRecord[] = []): string[] => list.map(({ fields }) => textOf(fields));
  const setting = (code: ModuleCode): string | undefined => texts(byCode.get(code)).at(-1);
  const nameOf = (record: BitRecord): string =>
    textOf(strings, fieldAt(record, 0), fieldAt(record, 0) + fieldAt(record, 1));

  if (byCode.get(ModuleCode.version)?.[0].fields[0] !== MODULE_VERSION) damaged("the module's version is unknown");
  return {
    stream,
    triple: setting(ModuleCode.triple) || undefined,
    dataLayout: setting(ModuleCode.dataLayout) || undefined,
    sourceFileName: setting(ModuleCode.sourceFileName),
    assembly: setting(ModuleCode.assembly)?.replace(/\n$/, "").split("\n") ?? [],
    sections: texts(byCode.get(ModuleCode.sectionName)),
    collectors: texts(byCode.get(ModuleCode.collectorName)),
    comdats: (byCode.get(ModuleCode.comdat) ?? []).map((record) => ({
      name: nameOf(record),
      selection: memberAt(SELECTIONS, record.fields[2], "kind of comdat"),
    })),
    bundleTags: texts(recordsOf(BlockId.bundleTags)),
    syncScopes: blocks.has(BlockId.syncScopes) ? texts(recordsOf(BlockId.syncScopes)) : ["singlethread", ""],
    attachmentKinds: new Map(recordsOf(BlockId.attachmentKinds).map(({ fields }) => [fields[0], textOf(fields, 1)])),
    globals: listGlobals(records.filter(({ code }) => KINDS.has(code)), blocksOf(BlockId.function), nameOf),
    recordsOf,
    blocksOf,
  };
}

/** Bodies come in the order of the functions that have one. */
function listGlobals(
  records: readonly BitRecord[],
  bodies: readonly BitBlock[],
  nameOf: (record: BitRecord) => string,
): Entity[] {
  const globals: Entity[] = [];
  const names = new Set<string>();
  let position = 0;
  let bodyCount = 0;
  let unnamedCount = 0;
  for (const [code, kind] of KINDS) {
    records.forEach((record, valueId) => {
      if (record.code !== code) return;
      const name = nameOf(record) || `__unnamed_${unnamedCount++}`;
      if (names.has(name) || name.includes("\0")) damaged(`the name "@${name}" is taken or malformed`);
      names.add(name);
      const hasBody = kind === "function" && fieldAt(record, IS_DECLARATION) === 0;
      const body = hasBody ? memberAt(bodies, bodyCount++, "function body") : undefined;
      globals.push({ kind, name, record, valueId, body, position });
      position += 1 + (body ? Math.ceil((body.end - body.start) / INSTRUCTION_BITS) : 0);
    });
  }
  return globals;
}
