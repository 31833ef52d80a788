/**
 * Reads the little metadata that affects code, when it is asked for. A node is known by its position
 * in the text. One that is missing or has another shape than expected just gives nothing.
 *
 * These functions move the reader, so a caller that wants to go on seeks back.
 *
 * @module
 */

import { NO_POSITION, type Position } from "../../support/refusal.ts";
import { branchWeightsIn, type MetadataField } from "../metadata.ts";
import { checkAttachment } from "../requests.ts";
import { internalize } from "./names.ts";
import type { Reader } from "./reader.ts";
import { Token } from "./scanner.ts";
import { globalName } from "./values.ts";

/** Moves past a node or a reference to one, and tells where the node is. */
export function skipMetadata(reader: Reader): Position {
  if (reader.token === Token.metadataNumber) {
    const node = reader.metadata[reader.number] ?? NO_POSITION;
    reader.next();
    return node;
  }
  reader.acceptWord("distinct");
  const node = reader.start;
  if (!reader.accept(Token.metadataName) && !reader.accept(Token.bang)) reader.expected("metadata");
  if (!reader.accept(Token.string)) reader.skipGroup();
  return node;
}

/** Reads the name of an attachment, such as `!dbg`, unless it asks for code that we do not make. */
export function readAttachmentKind(reader: Reader): string {
  const start = reader.start;
  const name = reader.takeName(Token.metadataName, "metadata");
  if (name.isAttachment) return name.keyword!;
  checkAttachment(name.text, start);
  name.isAttachment = true;
  name.keyword ??= internalize(name.text);
  return name.keyword;
}

type Field = MetadataField<Position>;

/** Reads up to the next comma, keeping the last number, string, node or global: `i32 7` is 7. */
function readField(reader: Reader): Field {
  let field: Field;
  for (;;) {
    const token = reader.token;
    if (token === Token.comma || token === Token.closeBrace || token === Token.closeParen || token === Token.end) {
      return field;
    }
    if (token === Token.string) field = reader.takeString();
    else if (token === Token.metadataNumber || token === Token.metadataName) field = { node: skipMetadata(reader) };
    else if (token === Token.bang && !reader.isFollowedBy(Token.string)) field = { node: skipMetadata(reader) };
    else if (reader.isOpening()) reader.skipGroup();
    else {
      if (token === Token.integer) field = reader.number;
      else if (token === Token.global) field = { global: globalName(reader, reader.name).text };
      // Signed, as in bitcode.
      else if (reader.word === "true" || reader.word === "false") field = reader.word === "true" ? -1 : 0;
      reader.next();
    }
  }
}

/** The members of `!{ ... }`. */
export function readTuple(reader: Reader, node: Position): Field[] {
  const fields: Field[] = [];
  if (node === NO_POSITION) return fields;
  reader.seek(node);
  if (!reader.accept(Token.bang) || !reader.accept(Token.openBrace)) return fields;
  do fields.push(readField(reader)); while (reader.accept(Token.comma));
  return fields;
}

/** Empty if the node holds something else. */
export function readBranchWeights(reader: Reader, node: Position): readonly number[] {
  let weights = reader.branchWeights.get(node);
  if (weights === undefined) {
    weights = branchWeightsIn(readTuple(reader, node));
    reader.branchWeights.set(node, weights);
  }
  return weights;
}
