/**
 * Gives each compile unit of an object a line table of its own. A function writes its rows without knowing which table
 * they belong to, so those of all units but the first are moved out of their chunks here.
 *
 * @module
 */

import type { ObjectTarget } from "../../../core/object/file.ts";
import type { Chunk } from "./chunk.ts";
import { closeLineTable, openLineTable } from "./line_table.ts";
import { ObjectWriter } from "./object_writer.ts";

/** A line table after the first. */
export interface LaterTable {
  /** To be defined at its start. */
  readonly label: string;
  /** The indices of the functions whose rows it has. */
  readonly functions: readonly number[];
}

/** Gives the functions without those rows, and the chunks that are to follow the first table. */
export function separateLineTables(
  functions: readonly Chunk[],
  tables: readonly LaterTable[],
  files: Chunk["sourceFiles"],
  target: ObjectTarget,
): [functions: readonly Chunk[], later: readonly Chunk[]] {
  const section = target.format.debugSection("line");
  const empty = new ObjectWriter(target, "lines").finish();
  const kept = functions.slice();
  function takeRows(index: number): Chunk {
    const { contributions } = kept[index];
    const at = contributions.findIndex((each) => each.section.name === section.name);
    const nothing = { section, align: 1, size: 0, bytes: new Uint8Array(0), fixups: [] };
    kept[index] = { ...kept[index], contributions: contributions.with(at, nothing) };
    return { ...empty, contributions: [contributions[at]] };
  }

  const later = tables.flatMap(({ label, functions }) => {
    const before = new ObjectWriter(target, label);
    const after = new ObjectWriter(target, label);
    before.section(section);
    before.define(label);
    openLineTable(before, files, target, label);
    closeLineTable(after, target, label);
    return [before.finish(), ...functions.map(takeRows), after.finish()];
  });
  return [kept, later];
}
