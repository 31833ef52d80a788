/**
 * What a function's declaration and its definition both say.
 *
 * @module
 */

import type { DebugNode } from "../../../../core/ir/debug/node.ts";
import type { EntryWriter } from "../entries.ts";
import { writeName } from "./attributes.ts";
import type { UnitContext } from "./context.ts";

/** All of a subprogram's attributes but those of its code. One that has a declaration points to that instead. */
export function writeSubprogramAttributes(node: DebugNode, out: EntryWriter, _context: UnitContext): void {
  writeName(node.fields, out);
}

/** Its template parameters, thrown types and annotations, which follow its last attribute. */
export function writeSubprogramChildren(_node: DebugNode, _out: EntryWriter, _context: UnitContext): void {}
