/**
 * Numbers the types and globals of a module for fingerprints, so that a change to one reaches all that mention it,
 * however indirectly. A thing's _serial_ stands for its description, which holds the serials of what it mentions.
 * Nothing is hashed, so nothing can collide.
 *
 * Where mentions go round in a circle, or too deep, one serial for all the module's things stands in for the rest.
 *
 * @module
 */

import type { Interner } from "./source.ts";

/** In place of the serial of something that is not there, or is left out. */
export const NO_SERIAL = -1;
const IN_PROGRESS = -2;
const MOST_DEPTH = 64;

export type SerialOf<Thing> = (thing: Thing) => number;

/** `describe` spells out one of `all`, and asks its second argument about each that it mentions. */
export function serialsOf<Thing>(
  all: readonly Thing[],
  describe: (thing: Thing, serialOf: SerialOf<Thing>) => string,
  intern: Interner,
): SerialOf<Thing> {
  const serials = new Map<Thing, number>();
  let everything: number | undefined;

  function described(thing: Thing, serialOf: SerialOf<Thing>): string {
    return describe(thing, (other) => other === thing ? IN_PROGRESS : serialOf(other));
  }

  function serialOfEverything(): number {
    const shallow = (thing: Thing): number => intern(`shallow ${described(thing, () => NO_SERIAL)}`);
    everything ??= intern(`everything ${all.map(shallow)}`);
    return everything;
  }

  function serialAt(thing: Thing, depth: number): number {
    let serial = serials.get(thing);
    if (serial === undefined && depth < MOST_DEPTH) {
      serials.set(thing, IN_PROGRESS);
      serial = intern(`entity ${described(thing, (other) => serialAt(other, depth + 1))}`);
      serials.set(thing, serial);
    }
    return serial === undefined || serial === IN_PROGRESS ? serialOfEverything() : serial;
  }

  return (thing) => serialAt(thing, 0);
}
