/**
 * Reads a function's body: its constants and metadata, its instructions, and then the metadata on those.
 *
 * @module
 */

import type { Position } from "../../support/refusal.ts";
import type { Draft } from "../drafts.ts";
import { type BasicBlock, type Body, type Call, endsBlock, type Instruction, type Terminator } from "../instruction.ts";
import { branchWeightsIn, likelyCalleeIn, loopHintsIn } from "../metadata.ts";
import {
  EVEN_WEIGHTS,
  isIndirectCall,
  markInvariant,
  markPromise,
  setLikelyCallee,
  setTypeTag,
  setWeights,
  weighSelect,
} from "../results.ts";
import { type FunctionType, VOID } from "../type.ts";
import type { TagReader } from "../type_tag.ts";
import { kindAt } from "./attachments.ts";
import { type BitBlock, type BitRecord, damaged } from "./bitstream.ts";
import { BodyCode, BodyReader } from "./body_reader.ts";
import { readBundle } from "./calls.ts";
import { blockName } from "./constants.ts";
import { readInstruction } from "./instructions.ts";
import { BlockId } from "./outline.ts";
import { type ModuleTables, placing } from "./tables.ts";

/** The function is at `position`. Its instructions take the next ones, in order. */
export function readBody(tables: ModuleTables, block: BitBlock, type: FunctionType, position: Position): Body {
  const reader = new BodyReader(tables, type, position);
  reader.notes = tables.notesFor?.(reader, block);
  return placing(reader, () => new BodyParts(reader).read(block));
}

class BodyParts {
  readonly #start: Position;
  readonly #tagAt: TagReader | undefined;
  readonly #blocks: BasicBlock[] = [];
  /** The block that has not ended yet. */
  #open: Instruction[] = [];
  /** As attachments count them: a call that was dropped keeps its place. */
  readonly #instructions: (Draft<Instruction> | undefined)[] = [];
  #location: BitRecord | undefined = undefined;

  constructor(private readonly reader: BodyReader) {
    this.#start = reader.position;
    this.#tagAt = reader.tables.tagsFor?.(reader.metadata);
  }

  read(block: BitBlock): Body {
    const { reader } = this;
    const parameters = reader.ownType.parameters.map((type) => reader.define(type));
    const cursor = reader.tables.outline.stream.open(block);
    reader.position++;
    for (let entry = cursor.next(); entry; entry = cursor.next()) {
      if (entry.kind === "record") this.#addRecord(entry);
      else this.#addBlock(entry);
    }
    reader.position = this.#start;
    reader.close();
    const blocks = this.#blocks;
    if (blocks.length === 0 || blocks.length !== reader.blockCount || this.#open.length > 0) {
      damaged("a function has other blocks than it declares");
    }
    const { localCount } = reader;
    return { parameters, blocks, localCount, localName: ({ index }) => `v${index}`, debug: reader.notes?.finish() };
  }

  #addRecord(record: BitRecord): void {
    const { reader } = this;
    const { code } = record;
    reader.begin(record);
    if (code === BodyCode.location || code === BodyCode.sameLocation) this.#locate(record);
    else if (code === BodyCode.bundle) reader.bundles.push(readBundle(reader));
    else if (code === BodyCode.declareBlocks && reader.blockCount === 0) reader.blockCount = reader.take();
    else if (code < BodyCode.blockAddressUsers || code > BodyCode.lastDebugRecord) {
      this.#addInstruction(readInstruction(reader, code));
    } else if (code >= BodyCode.firstDebugRecord) {
      // A record comes after the instruction that it stands before.
      reader.notes?.addRecord(record, this.#instructions.at(-1)?.position ?? reader.position);
    }
  }

  #addInstruction(instruction: Draft<Instruction> | undefined): void {
    this.#instructions.push(instruction);
    if (instruction === undefined) return;
    if (instruction.type !== VOID) instruction.result = this.reader.define(instruction.type);
    this.reader.position++;
    this.#open.push(instruction);
    if (!endsBlock(instruction)) return;
    this.#blocks.push({ name: blockName(this.#blocks.length), instructions: this.#open });
    this.#open = [];
  }

  /** A location follows its instruction. */
  #locate(record: BitRecord): void {
    if (record.code === BodyCode.location) this.#location = record;
    if (this.#location) this.reader.notes?.locate(this.#instructions.at(-1)?.position, this.#location);
  }

  #addBlock(block: BitBlock): void {
    const { values, metadata, tables: { outline: { stream } } } = this.reader;
    if (block.id === BlockId.constants) values.addConstants(stream, block);
    else if (block.id === BlockId.metadata) metadata.addBlock(stream, block);
    else if (block.id === BlockId.attachments) { for (const { fields } of stream.records(block)) this.#attach(fields); }
  }

  /** The pairs come after an instruction's number, or alone for the function. */
  #attach(fields: readonly number[]): void {
    const { reader } = this;
    const { metadata } = reader;
    const isOwn = fields.length % 2 === 0;
    const instruction = isOwn ? undefined : this.#instructions[fields[0]];
    reader.position = instruction?.position ?? this.#start;
    for (let i = fields.length % 2; i < fields.length; i += 2) {
      const kind = kindAt(reader.tables, fields[i]);
      if (isOwn || instruction) reader.notes?.attach(instruction?.position, kind, fields[i + 1]);
      if (instruction === undefined) continue;
      if (kind === "invariant.load") markInvariant(instruction);
      else if (this.#tagAt !== undefined && (kind === "nonnull" || kind === "noundef")) markPromise(instruction, kind);
      else if (this.#tagAt !== undefined && kind.startsWith("tbaa")) {
        setTypeTag(instruction, this.#tagAt(fields[i + 1]));
      } else if (kind === "unpredictable") weighSelect(instruction, EVEN_WEIGHTS);
      else if (kind === "prof" && instruction.opcode === "select") {
        weighSelect(instruction, branchWeightsIn(metadata.tupleAt(fields[i + 1])));
      } else if (this.#tagAt !== undefined && kind === "llvm.loop" && instruction.opcode === "br") {
        instruction.tag = loopHintsIn(fields[i + 1], (node) => metadata.tupleAt(node));
      } else if (kind === "prof" && isIndirectCall(instruction)) {
        setLikelyCallee(instruction, likelyCalleeIn(metadata.tupleAt(fields[i + 1])));
      } else if (kind === "prof" && endsBlock(instruction)) {
        setWeights(instruction as Terminator | Call, branchWeightsIn(metadata.tupleAt(fields[i + 1])));
      }
    }
  }
}
