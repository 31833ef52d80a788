/**
 * What BTF needs to know of one function's code, noted while that is written.
 *
 * @module
 */

import type { BodyDebugInfo } from "../../../core/ir/debug/info.ts";
import type { DebugNode } from "../../../core/ir/debug/node.ts";
import type { NoteTaker, Written } from "../../../core/object/format.ts";
import { nodesOf } from "../../../passes/emit/dwarf/describe/attributes.ts";
import type { Displacement, Instruction } from "../../kit/mod.ts";
import { TRAP_FORM } from "../intrinsics.ts";
import { relocatableOf } from "../relocatable.ts";

/** Debug nodes go by their ids. */
export interface FunctionNotes {
  readonly name: string;
  /** The label of its first instruction. */
  readonly start: string;
  readonly parameters: readonly number[];
  readonly lines: [label: string, file: number | undefined, line: number, column: number][];
  /** The instructions that hold a relocatable number, and the names of those numbers' variables. */
  readonly relocations: [label: string, variable: string][];
  traps: boolean;
}

function parametersOf({ subprogram, records }: BodyDebugInfo): DebugNode[] {
  const own = records.filter(({ location }) => !location.inlinedAt).map(({ variable }) => variable);
  return [...new Set([...nodesOf(subprogram.fields.retainedNodes), ...own])].filter(({ fields }) => fields.arg);
}

/** The kernel wants a line for the first instruction, and at most one for any. */
export function noteTaker({ out, name, start, labelFor, debug }: Written): NoteTaker<FunctionNotes> {
  const { file, line = 0, scopeLine = line } = debug.subprogram.fields;
  const notes: FunctionNotes = {
    name,
    start,
    parameters: parametersOf(debug).map(({ id }) => id),
    lines: [[start, file?.id, scopeLine, 0]],
    relocations: [],
    traps: false,
  };
  let labels = 0;
  let hasMoved = false;
  function here(): string {
    const label = labelFor(labels++);
    out.define(label);
    return label;
  }

  function before({ form, operands }: Instruction, position: number): void {
    // Inline assembly may come to no instruction.
    if (form.isInlineAssembly || form.template.isEmpty) return;
    const location = debug.locations.get(position);
    const [, ...last] = notes.lines.at(-1)!;
    const next = location && [location.scope.fields.file?.id, location.line, location.column] as const;
    if (hasMoved && next?.[1] && next.some((part, i) => part !== last[i])) notes.lines.push([here(), ...next]);
    hasMoved = true;
    if (form === TRAP_FORM) notes.traps = true;
    for (const operand of operands) {
      const { symbol } = typeof operand === "object" ? operand as Displacement : { symbol: undefined };
      if (relocatableOf(symbol)) notes.relocations.push([here(), symbol!.name]);
    }
  }

  return { before, notes };
}
