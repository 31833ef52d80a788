/**
 * Describes a function's text, with all that it mentions, for the cache.
 *
 * A description is a definition's text, after a serial (`serials.ts`) for each thing that it mentions: a type, a global,
 * an attribute group or a metadata node. A function that is only mentioned is described by its header.
 *
 * It works on tokens, which is several times quicker than parsing, and errs towards telling functions apart.
 *
 * Requires: the parser takes no more from metadata than the numbers and strings of a tuple that the function itself
 * mentions, besides type tags, loop hints and debug information, which is described apart; and no pass looks at a global that cannot be
 * reached from the function's text.
 *
 * @module
 */

import { NO_POSITION, type Position } from "../../support/refusal.ts";
import { loopHintsIn } from "../metadata.ts";
import type { Global, GlobalFunction, Module } from "../module.ts";
import { NO_SERIAL, type SerialOf, serialsOf } from "../serials.ts";
import type { Interner } from "../source.ts";
import { type Excerpt, readExcerpt } from "./excerpt.ts";
import { readTuple, skipMetadata } from "./metadata.ts";
import type { Name } from "./names.ts";
import { type Entity, readOutline } from "./outline.ts";
import { Reader } from "./reader.ts";
import { Token } from "./scanner.ts";

function memoized<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key)!;
  };
}

/** `module` was read from `text`. The function that this gives refuses text that it cannot scan. */
export function textFingerprints(text: string, module: Module, intern: Interner): (owner: GlobalFunction) => string {
  const reader = new Reader(text);
  const outline = readOutline(reader);
  const types = new Map(outline.types.map((entity) => [entity.name, entity]));
  const globals = new Map(outline.globals.map(({ name }, index): [Name, Global] => [name, module.globals[index]]));

  const attributeGroup = memoized((number: number): number =>
    intern(`attributes ${JSON.stringify([...reader.attributeGroups.get(number) ?? []])}`)
  );

  const node = memoized((start: Position): number => {
    if (start === NO_POSITION) return NO_SERIAL;
    reader.seek(start);
    if (reader.is(Token.metadataName)) return NO_SERIAL;
    skipMetadata(reader);
    const { text } = readExcerpt(reader, { start, end: reader.start }, types, false);
    const tag = module.tagAt?.(start);
    const hints = module.tagAt && loopHintsIn(start, (at) => readTuple(reader, at));
    return intern(`tuple ${text}${tag ? JSON.stringify(tag) : ""}${hints ? Object.entries(hints) : ""}`);
  });

  function describe(excerpt: Excerpt, serialOf: SerialOf<Entity>): string {
    const mentions = [
      excerpt.globals.map((name) =>
        globals.has(name) ? serialOf(outline.globals[globals.get(name)!.index]) : NO_SERIAL
      ),
      excerpt.labelled.map((name) => globals.get(name)?.index ?? NO_SERIAL),
      excerpt.types.map((name) => serialOf(types.get(name)!)),
      excerpt.attributeGroups.map(attributeGroup),
    ];
    return `${mentions.join(";")} ${excerpt.text}`;
  }

  function describeEntity(entity: Entity, serialOf: SerialOf<Entity>): string {
    const excerpt = readExcerpt(reader, entity, types, false);
    const comdat = types.get(entity.name) === entity ? "type" : globals.get(entity.name)!.comdat?.selection;
    return JSON.stringify([entity.name.text, comdat]) +
      describe(excerpt, serialOf);
  }

  const serialOf = serialsOf([...outline.types, ...outline.globals], describeEntity, intern);
  return (owner) => {
    const excerpt = readExcerpt(reader, outline.globals[owner.index], types, true);
    const nodes = excerpt.metadata.map((number) => node(reader.metadata[number] ?? NO_POSITION));
    return `text ${nodes} ${describe(excerpt, serialOf)}`;
  };
}
