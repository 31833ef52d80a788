/**
 * Splits a definition into its own text and what that text refers to.
 *
 * @module
 */

import type { Position } from "../../support/refusal.ts";
import type { Name } from "./names.ts";
import type { Reader } from "./reader.ts";
import { Token } from "./scanner.ts";
import { globalName } from "./values.ts";

/** Each list has one member for each mention, in order. */
export interface Excerpt {
  /** Without the numbers of metadata and attribute groups, which an edit anywhere may shift. */
  readonly text: string;
  readonly globals: readonly Name[];
  /** The functions in a `blockaddress`. */
  readonly labelled: readonly Name[];
  /** The names after `%` that could be types. */
  readonly types: readonly Name[];
  readonly attributeGroups: readonly number[];
  readonly metadata: readonly number[];
}

/** Reads from `start` to `end`, and on to the closing brace if a body opens there. */
export function readExcerpt(
  reader: Reader,
  { start, end }: { readonly start: Position; readonly end: Position },
  typeNames: Pick<ReadonlySet<Name>, "has">,
  withBody: boolean,
): Excerpt {
  const globals: Name[] = [];
  const labelled: Name[] = [];
  const types: Name[] = [];
  const attributeGroups: number[] = [];
  const metadata: number[] = [];
  let text = "";
  let copied = start;
  let last = start;
  let depth = 0;
  let inBlockAddress = false;
  for (reader.seek(start); reader.start < end || withBody && (reader.start === end || depth > 0); reader.next()) {
    last = reader.end;
    switch (reader.token) {
      case Token.local:
        if (typeNames.has(reader.name)) types.push(reader.name);
        break;
      case Token.word:
        inBlockAddress = reader.word === "blockaddress";
        break;
      case Token.global:
        globals.push(globalName(reader, reader.name));
        if (inBlockAddress) labelled.push(globals.at(-1)!);
        break;
      case Token.attributeGroup:
      case Token.metadataNumber:
        (reader.token === Token.attributeGroup ? attributeGroups : metadata).push(reader.number);
        text += reader.source.slice(copied, reader.start + 1) + "0";
        copied = reader.end;
        break;
      case Token.openBrace:
        depth++;
        break;
      case Token.closeBrace:
        depth--;
        break;
      case Token.end:
        reader.expected('"}"');
    }
  }
  return { text: text + reader.source.slice(copied, last), globals, labelled, types, attributeGroups, metadata };
}
