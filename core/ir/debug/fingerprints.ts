/**
 * Describes a function's debug information for the cache: its locations and records, and the nodes that they lead to,
 * each with its `id`, by which the function's output names it.
 *
 * Requires: a function's output depends on no unit's lists, and on no composite type's members. Those are described when
 * the module is joined, so an edit to them, or to another function, leaves this one's output good.
 *
 * @module
 */

import type { Position } from "../../support/refusal.ts";
import type { GlobalFunction } from "../module.ts";
import { printTypedValue } from "../print/value.ts";
import type { Interner } from "../source.ts";
import type { Value } from "../value.ts";
import { isNode, locationsIn, mentionedBy, mentionedIn } from "./mentions.ts";
import type { DebugNode } from "./node.ts";

interface Described {
  readonly serial: number;
  /** The nodes that count along with it. */
  readonly next: readonly DebugNode[];
}

function plainly(_: string, value: unknown): unknown {
  if (typeof value === "bigint") return `${value}n`;
  return isNode(value) ? [value.id] : value;
}

/** Gives each thing that it is asked about a number, in order. */
function numberer<Thing>(): (thing: Thing) => number {
  const numbers = new Map<Thing, number>();
  return (thing) => numbers.get(thing) ?? numbers.set(thing, numbers.size).size - 1;
}

type Fingerprints = (owner: GlobalFunction) => string;

/** Adds to what `ofCode` says of each function. The function that this gives may refuse one that is malformed. */
export function withDebugFingerprints(ofCode: Fingerprints, intern: Interner): Fingerprints {
  const known = new Map<DebugNode, Described>();

  function describe(node: DebugNode): Described {
    const { id, kind, fields } = node;
    const serial = intern(`node ${id} ${kind} ${JSON.stringify(fields, plainly)}`);
    const isCut = kind === "DICompileUnit" || kind === "DICompositeType";
    const next = isCut ? [fields.file, fields.scope, fields.baseType].filter(isNode) : mentionedBy(node);
    known.set(node, { serial, next });
    return known.get(node)!;
  }

  return (owner) => {
    const { blocks, debug } = owner.readBody!();
    if (debug === undefined) return ofCode(owner);
    const nodes = mentionedIn(debug);
    const serials: number[] = [];
    for (const node of nodes) {
      const { serial, next } = known.get(node) ?? describe(node);
      serials.push(serial);
      for (const each of next) nodes.add(each);
    }

    // Positions shift with the spelling of numbers, and only the identity of a location or an assignment matters.
    const ordinalOf = numberer<Position>();
    for (const { instructions } of blocks) for (const { position } of instructions) ordinalOf(position);
    const numberOf = numberer<object | undefined>();
    const valueOf = (value: Value): string => printTypedValue(value, ({ index }) => String(index));
    const locations = Array.from(
      locationsIn(debug),
      (each) => [numberOf(each), each.line, each.column, each.scope.id, numberOf(each.inlinedAt)],
    );
    const attached = [...debug.locations, ...debug.assignments].map(([at, each]) => [ordinalOf(at), numberOf(each)]);
    const records = debug.records.map(({ kind, variable, values, expression, home, location, before }) => [
      [kind, variable.id, numberOf(location), ordinalOf(before), expression.join(), ...values.map(valueOf)],
      home && [valueOf(home.address), home.expression.join(), numberOf(home.id)],
    ]);
    return `${JSON.stringify([serials, locations, debug.locations.size, attached, records])} ${ofCode(owner)}`;
  };
}
