/**
 * Finds what a body adds to its module, without reading its instructions: the blocks whose address it takes, the nodes
 * that only it mentions, and its function's own metadata. Constants and metadata come first in a body.
 *
 * @module
 */

import type { Attachments, Global } from "../module.ts";
import { integerType } from "../type.ts";
import { objectAttachments, ownAttachments } from "./attachments.ts";
import type { BitBlock } from "./bitstream.ts";
import { BodyCode } from "./body_reader.ts";
import { blockName, ConstantCode } from "./constants.ts";
import { fieldAt } from "./fields.ts";
import { MetadataTable } from "./metadata.ts";
import { BlockId } from "./outline.ts";
import type { ModuleTables } from "./tables.ts";

export class Survey {
  readonly addressedBlocks: Map<Global, Set<string>> = new Map();
  /** Each body's metadata, for a module with debug information. */
  readonly metadataOfBodies: Map<BitBlock, MetadataTable> = new Map();
  readonly #anyMayHaveTypeHash: boolean;

  constructor(private readonly tables: ModuleTables) {
    const { outline, metadata } = tables;
    this.#anyMayHaveTypeHash = this.#mayHoldTypeHash(metadata);
    for (const block of outline.blocksOf(BlockId.constants)) this.#findBlockAddresses(block);
  }

  /** Gives the attachments of the body's function. */
  addBody(body: BitBlock): Attachments | undefined {
    const { tables } = this;
    const { stream } = tables.outline;
    const cursor = stream.open(body);
    const metadata = new MetadataTable(tables.values, tables.metadata);
    for (
      let entry = cursor.next();
      entry && (entry.kind === "block" || entry.code === BodyCode.declareBlocks);
      entry = cursor.next()
    ) {
      if (entry.kind !== "block") continue;
      if (entry.id === BlockId.constants) this.#findBlockAddresses(entry);
      else if (entry.id === BlockId.metadata) metadata.addBlock(stream, entry);
    }
    if (tables.metadata.named.has("llvm.dbg.cu")) this.metadataOfBodies.set(body, metadata);
    // Attachments come after the instructions, so they are sought only where there can be one that counts.
    if (!this.#anyMayHaveTypeHash && !this.#mayHoldTypeHash(metadata)) return undefined;
    return objectAttachments(tables, metadata, ownAttachments(stream, body));
  }

  /** `!func_sanitize` is a pair of words. */
  #mayHoldTypeHash(metadata: MetadataTable): boolean {
    return metadata.hasPairOf((typeId) => this.tables.types.at(typeId) === integerType(32));
  }

  #findBlockAddresses(constants: BitBlock): void {
    const { outline, values } = this.tables;
    for (const record of outline.stream.records(constants)) {
      if (record.code !== ConstantCode.blockAddress) continue;
      const address = values.at(fieldAt(record, 1));
      if (address.kind !== "global") continue;
      const blocks = this.addressedBlocks.get(address.global) ?? new Set<string>();
      this.addressedBlocks.set(address.global, blocks.add(blockName(fieldAt(record, 2))));
    }
  }
}
