/**
 * Reads the little metadata that affects code, when it is asked for. A node is known by its position
 * in the text. One that is missing or has another shape than expected just gives nothing.
 *
 * These functions move the reader, so a caller that wants to go on seeks back.
 *
 * @module
 */

import { NO_POSITION, type Position } from "../../support/refusal.ts";
import type { DebugLocation } from "../instruction.ts";
import { LIMITS, within } from "../limits.ts";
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
      reader.next();
    }
  }
}

function nodeOf(field: Field): Position {
  return typeof field === "object" && "node" in field ? field.node : NO_POSITION;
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

/** Where a `DILocation`, a scope or a `DIFile` is. Each takes its file from the next. */
export function readLocation(reader: Reader, node: Position, depth = 0): DebugLocation | undefined {
  if (node === NO_POSITION) return undefined;
  if (reader.locations.has(node)) return reader.locations.get(node);
  within(LIMITS.nesting, depth, node);
  let line = 0;
  let column = 0;
  let file: string | undefined;
  let directory = "";
  let scope = NO_POSITION;
  let fileNode = NO_POSITION;
  reader.seek(node);
  if (!reader.accept(Token.metadataName) || !reader.accept(Token.openParen)) return undefined;
  while (reader.is(Token.label)) {
    const key = reader.takeName(Token.label, "a field").text;
    const field = readField(reader);
    if (typeof field === "number") {
      if (key === "line" || key === "scopeLine") line = field >>> 0;
      else if (key === "column") column = field >>> 0;
    } else if (typeof field === "string") {
      if (key === "filename") file = field;
      else if (key === "directory") directory = field;
    } else if (key === "file") fileNode = nodeOf(field);
    else if (key === "scope") scope = nodeOf(field);
    reader.accept(Token.comma);
  }
  const home = file === undefined
    ? readLocation(reader, fileNode === NO_POSITION ? scope : fileNode, depth + 1)
    : { file, directory };
  const location = home && { file: home.file, directory: home.directory, line, column };
  reader.locations.set(node, location);
  return location;
}
