/**
 * What has been learnt about the module that is being read.
 *
 * @module
 */

import { NO_POSITION, type Position, Refusal } from "../../support/refusal.ts";
import type { DataLayout } from "../layout.ts";
import type { SignatureTables } from "../signatures.ts";
import type { TagReader } from "../type_tag.ts";
import type { AttributeTable } from "./attributes.ts";
import type { BitBlock } from "./bitstream.ts";
import type { BodyReader } from "./body_reader.ts";
import type { BodyNotes } from "./debug/body.ts";
import type { MetadataTable } from "./metadata.ts";
import type { Outline } from "./outline.ts";
import type { TypeTable } from "./types.ts";
import type { ValueTable } from "./values.ts";

export interface ModuleTables extends SignatureTables {
  readonly outline: Outline;
  readonly layout: DataLayout;
  readonly types: TypeTable;
  readonly attributes: AttributeTable;
  readonly values: ValueTable;
  readonly metadata: MetadataTable;
  /** The kinds of attachment that have been met and accepted, by number. */
  readonly acceptedKinds: Map<number, string>;
  /** Set if `!tbaa` is kept. It gives the reader for a body's metadata. */
  tagsFor?: (metadata: MetadataTable) => TagReader;
  /** Set for a module with debug information. */
  notesFor?: (reader: BodyReader, body: BitBlock) => BodyNotes;
}

/** Runs `work`. The tables do not know who asks, so their refusals get the reader's position here. */
export function placing<Result>(reader: { readonly position: Position }, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof Refusal) || error.position !== NO_POSITION) throw error;
    throw new Refusal(error.message, reader.position, error.notes);
  }
}
