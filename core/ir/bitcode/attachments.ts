/**
 * Reads the metadata on globals and instructions, which comes as pairs of a kind and a node.
 *
 * @module
 */

import { NO_POSITION } from "../../support/refusal.ts";
import { objectAttachment } from "../metadata.ts";
import type { Attachments } from "../module.ts";
import { checkAttachment } from "../requests.ts";
import { damaged } from "./bitstream.ts";
import type { MetadataTable } from "./metadata.ts";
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
