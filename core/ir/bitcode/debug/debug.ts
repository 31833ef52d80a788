/**
 * Reads debug information from bitcode. It is loaded only for a module that has some.
 *
 * @module
 */

import { isDescribed } from "../../debug/gather.ts";
import { hasKnownVersion, type LazyNode, moduleDebugInfo } from "../../debug/graph.ts";
import type { ModuleDebugInfo } from "../../debug/info.ts";
import type { Global, Module } from "../../module.ts";
import { kindAt, ownAttachments } from "../attachments.ts";
import type { BitBlock } from "../bitstream.ts";
import type { MetadataTable } from "../metadata.ts";
import { type ModuleTables, placing } from "../tables.ts";
import { BodyNotes } from "./body.ts";
import { BlockNodes } from "./nodes.ts";

export { withDebugFingerprints } from "../../debug/fingerprints.ts";

/** The last block whose nodes start at or before an `id`. */
function holderOf(blocks: readonly BlockNodes[], id: number): BlockNodes {
  let low = 0;
  let high = blocks.length;
  while (high - low > 1) {
    const middle = low + high >> 1;
    if (blocks[middle].firstId <= id) low = middle;
    else high = middle;
  }
  return blocks[low];
}

/** `ofBodies` has each body's metadata. This also has bodies' readers take notes from now on. */
export function readDebugInfo(
  tables: ModuleTables,
  ofBodies: ReadonlyMap<BitBlock, MetadataTable>,
  flags: Module["flags"],
): ModuleDebugInfo | undefined {
  if (!hasKnownVersion(flags)) return undefined;
  const { metadata, outline } = tables;
  const shared = new BlockNodes(tables, metadata, 0);
  const own = new Map<BitBlock, BlockNodes>();
  let nextId = metadata.size;
  for (const [body, table] of ofBodies) {
    own.set(body, new BlockNodes(tables, table, nextId, shared));
    nextId += table.size;
  }
  const blocks = [shared, ...own.values()];
  /** Finding one takes a pass over the body. */
  const subprograms = new Map<BitBlock, readonly LazyNode[]>();

  function attachedIn(pairs: readonly number[], nodes: BlockNodes, kind = "dbg"): LazyNode[] {
    return pairs.flatMap((node, i) => i % 2 === 1 && kindAt(tables, pairs[i - 1]) === kind ? [nodes.node(node)] : []);
  }

  function attached({ index }: Global, kind: string): readonly LazyNode[] {
    const entity = outline.globals[index];
    const { body, valueId } = entity;
    return placing(entity, () => {
      if (!body) return attachedIn(metadata.ofGlobals.get(valueId) ?? [], shared, kind);
      if (!subprograms.has(body)) {
        subprograms.set(body, attachedIn(ownAttachments(outline.stream, body), own.get(body)!));
      }
      return subprograms.get(body)!;
    });
  }

  function nodeAt(id: number): LazyNode {
    const block = holderOf(blocks, id);
    return block.node(id - block.firstId + block.table.first);
  }

  const units = metadata.named.get("llvm.dbg.cu")!.map((unit) => shared.node(unit));
  const files = blocks.flatMap((block) => block.table.files().map((file) => block.node(file)));
  const info = moduleDebugInfo(units, files, attached, nodeAt);
  if (info === undefined) return undefined;
  const listed = new Set(info.units);
  tables.notesFor = (reader, body) =>
    new BodyNotes(reader, own.get(body)!, (subprogram) => {
      const isWanted = isDescribed(subprogram, listed, reader.position);
      subprograms.set(body, [subprogram]);
      return isWanted;
    });
  return info;
}
