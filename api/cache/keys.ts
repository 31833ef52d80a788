/**
 * Describes all that a function's code depends on, so that equal descriptions mean equal code.
 *
 * A description is a definition's text, after a number for each thing that it mentions: a type, a global, an attribute
 * group or a metadata node. That number is the store's serial for the thing's own description, so a change to a type
 * reaches all that use it, however indirectly. Nothing is hashed, so nothing can collide. A function that is only
 * mentioned is described by its header. Where mentions go round in a circle, or too deep, one serial for all the
 * module's types and globals stands in for the rest.
 *
 * It works on tokens, which is several times quicker than parsing, and errs towards telling functions apart.
 *
 * Requires: the parser takes no more from metadata than a node's location, or the numbers and strings of a tuple that
 * the function itself mentions; and no pass looks at a global that cannot be reached from the function's text.
 *
 * @module
 */

import type { Global, GlobalFunction, Module } from "../../core/ir/module.ts";
import { readLocation, skipMetadata } from "../../core/ir/parse/metadata.ts";
import type { Name } from "../../core/ir/parse/names.ts";
import { type Entity, readOutline } from "../../core/ir/parse/outline.ts";
import { Reader } from "../../core/ir/parse/reader.ts";
import { Token } from "../../core/ir/parse/scanner.ts";
import { NO_POSITION, type Position } from "../../core/support/refusal.ts";
import type { Plugin } from "../../core/target/plugin.ts";
import type { Target, Unit } from "../../core/target/target.ts";
import { type Excerpt, readExcerpt } from "./excerpt.ts";
import type { Store } from "./store.ts";

const UNDEFINED = -1;
const IN_PROGRESS = -2;
const MOST_DEPTH = 64;

const identities = new WeakMap<Target | Plugin, number>();
let identityCount = 0;

/** These hold functions, so each is known only by its identity. */
function identityOf(record: Target | Plugin | undefined): number | undefined {
  if (record && !identities.has(record)) identities.set(record, ++identityCount);
  return record && identities.get(record);
}

/** The fields of a module that a function's key covers in another way, or that its code does not depend on. */
type NotSettings = "globals" | "addressedBlocks" | "assemblyPosition" | "namedMetadata" | "namedStrings";

/** Every field is named, so that a new one cannot be forgotten. */
function describeSettings({ module, options }: Unit, layout: string | undefined): string {
  const settings: Record<
    Exclude<keyof Module, NotSettings>,
    unknown
  > = {
    sourceFileName: module.sourceFileName,
    triple: module.triple,
    layout,
    sourceFiles: module.sourceFiles,
    assembly: module.assembly,
    flags: [...module.flags],
    annotations: [...module.annotations],
  };
  const chosen = Object.entries({ ...options, target: identityOf(options.target), plugin: identityOf(options.plugin) })
    .filter(([name, value]) => name !== "fileName" && name !== "onWarning" && value !== undefined);
  return `settings ${JSON.stringify([settings, chosen.sort(([a], [b]) => a < b ? -1 : 1)])}`;
}

function memoized<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    let value = known.get(key);
    if (value === undefined) known.set(key, value = compute(key));
    return value;
  };
}

/** `unit` was read from `source`. The function that this gives refuses text that it cannot scan. */
export function keysFor(source: string, unit: Unit, store: Store): (owner: GlobalFunction) => string {
  const reader = new Reader(source);
  const outline = readOutline(reader);
  const { module } = unit;
  const types = new Map(outline.types.map((entity) => [entity.name, entity]));
  const globals = new Map(outline.globals.map(({ name }, index): [Name, Global] => [name, module.globals[index]]));
  const settings = store.serialOf(describeSettings(unit, outline.datalayout?.text));

  const attributeGroup = memoized((number: number): number =>
    store.serialOf(`attributes ${JSON.stringify([...reader.attributeGroups.get(number) ?? []])}`)
  );

  const node = memoized((start: Position): number => {
    if (start === NO_POSITION) return UNDEFINED;
    reader.seek(start);
    if (reader.is(Token.metadataName)) return store.serialOf(`location ${JSON.stringify(readLocation(reader, start))}`);
    skipMetadata(reader);
    return store.serialOf(`tuple ${readExcerpt(reader, { start, end: reader.start }, types, false).text}`);
  });

  /** Which mentions are of the same node matters too: a `.loc` is not repeated for it. */
  function describeMetadata(numbers: readonly number[]): string {
    let count = 0;
    const mention = memoized((start: Position): string => `${node(start)}/${count++}`);
    return numbers.map((number) => mention(reader.metadata[number] ?? NO_POSITION)).join();
  }

  function describe(excerpt: Excerpt, serialOf: (entity: Entity) => number): string {
    const mentions = [
      excerpt.globals.map((name) =>
        globals.has(name) ? serialOf(outline.globals[globals.get(name)!.index]) : UNDEFINED
      ),
      excerpt.labelled.map((name) => globals.get(name)?.index ?? UNDEFINED),
      excerpt.types.map((name) => serialOf(types.get(name)!)),
      excerpt.attributeGroups.map(attributeGroup),
    ];
    return `${mentions.join(";")} ${excerpt.text}`;
  }

  function describeEntity(entity: Entity, serialOf: (entity: Entity) => number): string {
    const excerpt = readExcerpt(reader, entity, types, false);
    const comdat = types.get(entity.name) === entity ? "type" : globals.get(entity.name)!.comdat?.selection;
    return JSON.stringify([entity.name.text, comdat]) +
      describe(excerpt, (other) => other === entity ? IN_PROGRESS : serialOf(other));
  }

  let everything: number | undefined;
  function serialOfEverything(): number {
    const shallow = (entity: Entity): number => store.serialOf(`shallow ${describeEntity(entity, () => UNDEFINED)}`);
    return everything ??= store.serialOf(`everything ${[...outline.types, ...outline.globals].map(shallow)}`);
  }

  const serials = new Map<Entity, number>();
  function serialOf(entity: Entity, depth = 0): number {
    let serial = serials.get(entity);
    if (serial === undefined && depth < MOST_DEPTH) {
      serials.set(entity, IN_PROGRESS);
      serial = store.serialOf(`entity ${describeEntity(entity, (other) => serialOf(other, depth + 1))}`);
      serials.set(entity, serial);
    }
    return serial === undefined || serial === IN_PROGRESS ? serialOfEverything() : serial;
  }

  return (owner) => {
    const excerpt = readExcerpt(reader, outline.globals[owner.index], types, true);
    const addressed = JSON.stringify([...module.addressedBlocks.get(owner) ?? []]);
    // Its index is in its labels.
    return `function ${settings} ${owner.index} ${addressed} ${describeMetadata(excerpt.metadata)} ` +
      describe(excerpt, serialOf);
  };
}
