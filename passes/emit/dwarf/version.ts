/**
 * The one thing about DWARF that is asked of every module.
 *
 * @module
 */

import type { Module } from "../../../core/ir/module.ts";

/** The nearest version that we write to the one that the module asks for. */
export function dwarfVersionOf({ flags }: Module): number {
  return Math.min(Math.max(Number(flags.get("Dwarf Version")) || 4, 2), 5);
}
