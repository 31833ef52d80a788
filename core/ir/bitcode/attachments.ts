/**
 * Reads the metadata on globals and instructions, which comes as pairs of a kind and a node.
 *
 * @module
 */

import { NO_POSITION } from "../../support/refusal.ts";
import { objectAttachment } from "../metadata.ts";
import type { Attachments } from "../module.ts";
import { checkAttachment } from "../requests.ts";
import { type BitBlock, type Bitstream, damaged } from "./bitstream.ts";
import type { MetadataTable } from "./metadata.ts";
import { BlockId } from "./outline.ts";
import type { ModuleTables } from "./tables.ts";

/** The name of a kind, unless it asks for code that we do not make. */
export function kindAt({ outline, acceptedKinds }: ModuleTables, number: number): string {
  let kind = acceptedKinds.get(number);
  if (kind === undefined) {
    kind = outline.attachmentKinds.get(number) ?? damaged(`there is no kind of metadata ${number}`);
    checkAttachment(kind, NO_POSITION);
    acceptedKinds.set(number, kind);
  }
  return kind;
}

/** The pairs of a body's function. They come after all its instructions, so this takes time. */
export function ownAttachments(stream: Bitstream, body: BitBlock): readonly number[] {
  const cursor = stream.open(body);
  let entry = cursor.next();
  while (entry && (entry.kind !== "block" || entry.id !== BlockId.attachments)) entry = cursor.next();
  const first = entry?.kind === "block" ? stream.open(entry).next() : undefined;
  return first?.kind === "record" && first.fields.length % 2 === 0 ? first.fields : [];
}

export function objectAttachments(
  tables: ModuleTables,
  metadata: MetadataTable,
  pairs: readonly number[],
): Attachments | undefined {
  let all: Attachments | undefined;
  for (let i = 0; i < pairs.length; i += 2) {
    const attachment = objectAttachment(kindAt(tables, pairs[i]), pairs[i + 1], (node) => metadata.tupleAt(node));
    if (attachment) all = { ...all, ...attachment };
  }
  return all;
}
