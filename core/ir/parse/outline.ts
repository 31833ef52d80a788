/**
 * The first pass over a module: finds every top-level entity, so that the second can refer ahead.
 * Bodies and metadata, which are nearly all of the text, are skipped without making tokens.
 *
 * @module
 */

import { NO_POSITION, type Position, refuse } from "../../support/refusal.ts";
import { draftConstant } from "../drafts.ts";
import type { Comdat } from "../module.ts";
import { namedStruct, opaqueStruct, pointerType } from "../type.ts";
import type { GlobalAddress } from "../value.ts";
import { readAttributeGroup } from "./attributes.ts";
import { skipMetadata } from "./metadata.ts";
import type { Name } from "./names.ts";
import type { Reader } from "./reader.ts";
import { Token } from "./scanner.ts";
import { isAtStruct, readAddressSpace } from "./types.ts";
import { globalName } from "./values.ts";

/** Text for the second pass to read. It must stop at `end`: the next entity, or a body's brace. */
export interface Entity {
  readonly name: Name;
  readonly start: Position;
  readonly end: Position;
  /** It is a function that names no address space. */
  readonly isInProgramSpace?: boolean;
}

export interface Setting {
  readonly text: string;
  readonly position: Position;
}

export interface Outline {
  sourceFileName?: string;
  triple?: Setting;
  datalayout?: Setting;
  /** Each list of named metadata, such as `llvm.module.flags`. */
  readonly namedMetadata: Map<string, Position>;
  readonly assembly: string[];
  readonly assemblyPositions: Position[];
  /** Where each `DIFile` is, and its number unless it lies within another node. */
  readonly files: Map<Position, number | undefined>;
  /** Each starts after the word `type`. */
  readonly types: Entity[];
  readonly globals: Entity[];
}

const SELECTIONS: readonly Comdat["selection"][] = ["any", "exactmatch", "largest", "nodeduplicate", "samesize"];

const ENTITY_WORDS = new Set(
  "define declare attributes module source_filename uselistorder uselistorder_bb".split(" "),
);

export function readOutline(reader: Reader): Outline {
  const outline: Outline = {
    namedMetadata: new Map(),
    assembly: [],
    assemblyPositions: [],
    files: new Map(),
    types: [],
    globals: [],
  };
  const skipBody = bodySkipper(reader);
  for (reader.seek(0); !reader.is(Token.end);) {
    const { token, start, name, number } = reader;
    if (token === Token.word) {
      if (reader.word === "define" || reader.word === "declare") outline.globals.push(skipFunction(reader, skipBody));
      else readDirective(reader, outline);
    } else if (token === Token.caret) {
      // A summary for the link-time optimizer.
      reader.next();
      skipToNextEntity(reader);
    } else if (token !== Token.metadataNumber || !skipPrintedNodes(reader)) {
      if (!isAtDefinition(reader)) reader.expected("a function, a global or another top-level definition");
      reader.seek(reader.input.skipBlank(reader.end) + 1);
      if (token === Token.metadataNumber) skipNode(reader, number, outline);
      else if (token === Token.global) outline.globals.push(skipVariable(reader, name, start));
      else if (token === Token.local) outline.types.push(skipType(reader, name, start));
      else if (token === Token.comdat) readComdat(reader, name, start);
      else outline.namedMetadata.set(name.text, skipMetadata(reader));
    }
  }
  return outline;
}

/**
 * A node's whole line, with nothing in it that could start another definition or hold another specialized node, and
 * with the start of the next node's. Each string's quotes can pair up in only one way, so a failure is quick too.
 */
const PRINTED_NODE =
  /!\d{1,9} = (?:distinct )?!(?!DIFile)\w*[({][^"\n\r;=@()]*(?:"[^"\n]*"[^"\n\r;=@()]*){0,64}[)}]\r?\n(?=!\d+ = )/y;
const DISTINCT_INITIAL = 0x64;

/** Skips a run of nodes that are written as LLVM prints them, which with `-g` are most of the lines. */
function skipPrintedNodes(reader: Reader): boolean {
  const { source, codes, metadata, start } = reader;
  let line = start;
  for (PRINTED_NODE.lastIndex = line; PRINTED_NODE.test(source); line = PRINTED_NODE.lastIndex) {
    let number = 0;
    let at = line + 1;
    for (; codes[at] !== 0x20; at++) number = number * 10 + (codes[at] & 15);
    at += " = ".length;
    metadata[number] = codes[at] === DISTINCT_INITIAL ? at + "distinct ".length : at;
  }
  if (line > start) reader.seek(line);
  return line > start;
}

/** Starts after the `=`. */
function skipNode(reader: Reader, number: number, { files }: Outline): void {
  const node = reader.metadata[number] = skipMetadata(reader);
  const end = reader.start;
  if (!reader.source.slice(node, end).includes("!DIFile")) return;
  for (reader.seek(node); reader.start < end; reader.next()) {
    const isFile = reader.is(Token.metadataName) && reader.name.text === "DIFile";
    if (isFile) files.set(reader.start, reader.start === node ? number : undefined);
  }
}

function readDirective(reader: Reader, outline: Outline): void {
  if (reader.acceptWord("attributes")) {
    const number = reader.number;
    if (!reader.accept(Token.attributeGroup)) reader.expected("an attribute group, such as #0");
    reader.expect(Token.equals);
    reader.attributeGroups.set(number, readAttributeGroup(reader));
  } else if (reader.acceptWord("target")) {
    const setting = reader.takeOneOf(["triple", "datalayout"], '"triple" or "datalayout"');
    reader.expect(Token.equals);
    const position = reader.start;
    const text = reader.takeString();
    outline[setting] = text === "" ? undefined : { text, position };
  } else if (reader.acceptWord("module")) {
    reader.expectWord("asm");
    outline.assemblyPositions.push(reader.start);
    outline.assembly.push(reader.takeString());
  } else if (reader.acceptWord("source_filename")) {
    reader.expect(Token.equals);
    outline.sourceFileName = reader.takeString();
  } else if (reader.acceptWord("uselistorder") || reader.acceptWord("uselistorder_bb")) skipToNextEntity(reader);
  else reader.expected("a function, a global or another top-level definition");
}

function readComdat(reader: Reader, name: Name, start: Position): void {
  if (name.comdat) refuse(`The comdat "$${name.text}" is defined twice`, start);
  reader.expectWord("comdat");
  name.comdat = { name: name.text, selection: reader.takeOneOf(SELECTIONS, 'a kind of comdat, such as "any"') };
}

function isAtDefinition(reader: Reader): boolean {
  const token = reader.token;
  return (token === Token.metadataNumber || token === Token.global || token === Token.local || token === Token.comdat ||
    token === Token.metadataName) && reader.isFollowedBy(Token.equals);
}

function isAtEntity(reader: Reader): boolean {
  const { token, word } = reader;
  if (token === Token.word) return word === "target" ? !reader.isFollowedBy(Token.openParen) : ENTITY_WORDS.has(word);
  return token === Token.end || token === Token.caret || isAtDefinition(reader);
}

function skipOne(reader: Reader): void {
  if (reader.isOpening()) reader.skipGroup();
  else reader.next();
}

function skipToNextEntity(reader: Reader): Position {
  while (!isAtEntity(reader)) skipOne(reader);
  return reader.start;
}

/** Makes a struct without fields yet, since types mention each other in any order. */
function skipType(reader: Reader, name: Name, position: Position): Entity {
  if (name.namedType) refuse(`The type "%${name.text}" is defined twice`, position);
  reader.expectWord("type");
  const start = reader.start;
  if (reader.word === "opaque") name.namedType = opaqueStruct(name.text);
  else if (isAtStruct(reader)) name.namedType = namedStruct(name.text, reader.is(Token.less));
  return { name, start, end: skipToNextEntity(reader) };
}

/** Makes the global's address. The second pass fills in the global itself. */
function declare(reader: Reader, written: Name, addressSpace: number, position: Position): Name {
  const name = globalName(reader, written);
  if (name.address) refuse(`The global "@${written.text}" is defined twice`, position);
  name.address = draftConstant<GlobalAddress>("global", pointerType(addressSpace));
  return name;
}

/** Skips a variable, an alias or an ifunc, from after its `=`. */
function skipVariable(reader: Reader, written: Name, start: Position): Entity {
  let space = 0;
  let isAlias = false;
  while (reader.word !== "global" && reader.word !== "constant" && !isAtEntity(reader)) {
    // An alias lives where its aliasee does, whose type is the first after the comma.
    if (reader.word === "alias" || reader.word === "ifunc") isAlias = true;
    else if (isAlias && reader.is(Token.comma)) space = 0;
    else if (isAlias && reader.is(Token.global)) break;
    if (reader.word === "addrspace") space = readAddressSpace(reader);
    else skipOne(reader);
  }
  return { name: declare(reader, written, space, start), start, end: skipToNextEntity(reader) };
}

/** Skips a keyword, a type, and a struct that follows it, whose braces are not the body's. */
function skipData(reader: Reader): void {
  reader.next();
  for (let part = 0; part < 2 && (part === 0 || isAtStruct(reader)); part++) {
    const isPacked = isAtStruct(reader) && reader.accept(Token.less);
    skipOne(reader);
    if (isPacked) reader.accept(Token.greater);
  }
}

function skipFunction(reader: Reader, skipBody: () => void): Entity {
  const start = reader.start;
  const hasBody = reader.word === "define";
  for (reader.next(); !reader.is(Token.global) && !isAtEntity(reader);) skipOne(reader);
  const written = reader.takeName(Token.global, "the function's name");
  let space: number | undefined;
  while (!isAtEntity(reader) && !(hasBody && reader.is(Token.openBrace))) {
    if (reader.word === "addrspace") space = readAddressSpace(reader);
    else if (reader.word === "prefix" || reader.word === "prologue") skipData(reader);
    else if (reader.is(Token.bang)) skipMetadata(reader);
    else skipOne(reader);
  }
  const end = reader.start;
  if (hasBody && !reader.is(Token.openBrace)) reader.expected("the function's body");
  if (hasBody) skipBody();
  return { name: declare(reader, written, space ?? 0, start), start, end, isInProgramSpace: space === undefined };
}

/**
 * Like `skipGroup`, but many times faster on a long body: braces and quotes are rare there, so it
 * searches for them, and only then looks whether they are in a comment. Searches are remembered from
 * one body to the next, so no text is searched twice.
 */
function bodySkipper(reader: Reader): () => void {
  const { source } = reader;
  let opening = -1;
  let closing = -1;
  let quote = -1;
  const find = (character: string, from: Position): Position => {
    const found = source.indexOf(character, from);
    return found < 0 ? source.length : found;
  };
  return () => {
    let at = reader.end;
    for (let depth = 1; depth > 0;) {
      if (opening < at) opening = find("{", at);
      if (closing < at) closing = find("}", at);
      if (quote < at) quote = find('"', at);
      if (closing === source.length) reader.fail("This function's body is never closed");
      const found = Math.min(opening, closing, quote);
      const comment = commentBefore(reader.codes, at, found);
      if (comment !== NO_POSITION) at = reader.input.skipBlank(comment);
      else if (found === quote) at = reader.closingQuote(found) + 1;
      else {
        depth += found === opening ? 1 : -1;
        at = found + 1;
      }
    }
    reader.seek(at);
  };
}

/** A semicolon on `position`'s line, between `floor` and it. */
function commentBefore(codes: Uint8Array, floor: Position, position: Position): Position {
  for (let at = position - 1; at >= floor && codes[at] !== 0x0a && codes[at] !== 0x0d; at--) {
    if (codes[at] === 0x3b) return at;
  }
  return NO_POSITION;
}
