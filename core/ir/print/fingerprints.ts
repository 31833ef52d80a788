/**
 * Describes a function that has no text, with all that it mentions, for the cache: how it prints, after a serial (`serials.ts`) for
 * each type and global in it. A function that is only mentioned is described by its header.
 *
 * @module
 */

import { componentsOf, type MentionVisitor, visitBody, visitGlobal, visitRecords } from "../mentions.ts";
import type { Global, GlobalFunction, Module } from "../module.ts";
import { printFunction, printWithoutBody } from "../print.ts";
import { type SerialOf, serialsOf } from "../serials.ts";
import type { Interner } from "../source.ts";
import type { Type } from "../type.ts";
import { printFields, printType } from "./type.ts";

/** The function that this gives takes any reading's copy of one of the module's functions. */
export function printedFingerprints({ globals }: Module, intern: Interner): (owner: GlobalFunction) => string {
  const typeSerials = new Map<Type, number>();

  /** A type cannot contain itself, and nests only so deep. */
  function serialOfType(type: Type): number {
    if (!typeSerials.has(type)) {
      const fields = type.kind === "struct" ? printFields(type) : "";
      typeSerials.set(
        type,
        intern(`printed type ${componentsOf(type).map(serialOfType)} ${printType(type)} ${fields}`),
      );
    }
    return typeSerials.get(type)!;
  }

  /** The serials of all that `visit` meets, in order of first mention. */
  function mentions(visit: (visitor: MentionVisitor) => void, serialOf: SerialOf<Global>): string {
    const types = new Set<Type>();
    const others = new Set<Global>();
    const labelled: number[] = [];
    visit({
      type: (type) => types.add(type),
      global: ({ index }) => others.add(globals[index]),
      // A function's index is in its labels.
      labelled: ({ index }) => labelled.push(index),
    });
    return `${[...types].map(serialOfType)};${[...others].map(serialOf)};${labelled}`;
  }

  function describe(global: Global, serialOf: SerialOf<Global>): string {
    const mentioned = mentions((visitor) => visitGlobal(global, visitor), serialOf);
    const unprinted = JSON.stringify([global.isDeclaration, global.comdat?.selection, global.attachments]);
    return `printed ${unprinted} ${mentioned} ${printWithoutBody(global)}`;
  }

  const serialOf = serialsOf(globals, describe, intern);
  return ({ index }) => {
    const owner = globals[index] as GlobalFunction;
    const body = owner.readBody!();
    const mentioned = mentions((visitor) => {
      visitBody(body, visitor);
      visitRecords(body, visitor);
    }, serialOf);
    return `printed ${serialOf(owner)} ${mentioned} ${printFunction(owner, body)}`;
  };
}
