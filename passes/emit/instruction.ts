/**
 * Fills an instruction's operands into its form's syntax.
 *
 * @module
 */

import type { Displacement, Operand } from "../../core/machine/code.ts";
import type { Form } from "../../core/machine/form.ts";
import type { Names, Syntax } from "../../core/machine/machine.ts";
import { FIRST_VIRTUAL } from "../../core/machine/register.ts";
import { listOf } from "../../core/support/tables.ts";

/** A form's syntax, cut at its operands. */
interface Layout {
  /** All of its text, if it has no holes. */
  readonly head: string;
  readonly holes: readonly Hole[];
}

interface Hole {
  readonly index: number;
  readonly kind: Form["operands"][number]["kind"] | "address";
  readonly modifier: string;
  /** The text on either side. Only the first hole has a head. */
  readonly head: string;
  readonly tail: string;
  /** For a register or a condition, by its number plus 1: the operand with that text around it. */
  readonly filled: (string | undefined)[] | undefined;
}

const NUMBERED: ReadonlySet<Hole["kind"]> = new Set(["use", "def", "earlyDef", "condition"]);

const layouts = new WeakMap<Form, Layout>();

function layoutOf(form: Form): Layout {
  let layout = layouts.get(form);
  if (layout === undefined) layouts.set(form, layout = cut(form));
  return layout;
}

function cut({ syntax, operands }: Form): Layout {
  const text = syntax.split("\n").filter(Boolean).map((line) => `\t${line}\n`).join("");
  const parts = text.replaceAll("{{", "\0").split(/\{(\d+)(?::([^}]*))?\}/);
  const head = parts[0].replaceAll("\0", "{");
  const holes = listOf<Hole>((parts.length - 1) / 3);
  for (let i = 0; i < holes.length; i++) {
    const index = Number(parts[3 * i + 1]);
    const modifier = parts[3 * i + 2] ?? "";
    const kind = operands[index + 2]?.kind === "displacement" ? "address" : operands[index].kind;
    const tail = parts[3 * i + 3].replaceAll("\0", "{");
    const filled = NUMBERED.has(kind) ? listOf<string>(FIRST_VIRTUAL + 1) : undefined;
    holes[i] = { index, kind, modifier, head: i === 0 ? head : "", tail, filled };
  }
  return { head, holes };
}

/** Adds the instruction's text to `pieces`. */
export function printInstruction(
  form: Form,
  operands: readonly Operand[],
  syntax: Syntax,
  names: Names,
  pieces: string[],
): void {
  const { head, holes } = layoutOf(form);
  if (holes.length === 0) pieces.push(head);
  for (let i = 0; i < holes.length; i++) {
    const hole = holes[i];
    const { filled } = hole;
    if (filled !== undefined) {
      pieces.push(filled[(operands[hole.index] as number) + 1] ??= fill(hole, operands, syntax, names));
      continue;
    }
    if (i === 0) pieces.push(head);
    pieces.push(holeText(hole, operands, syntax, names), hole.tail);
  }
}

/** Joined, because a sum of strings would be walked again each time that it is copied. */
function fill(hole: Hole, operands: readonly Operand[], syntax: Syntax, names: Names): string {
  return [hole.head, holeText(hole, operands, syntax, names), hole.tail].join("");
}

function holeText(
  { index, kind, modifier }: Hole,
  operands: readonly Operand[],
  syntax: Syntax,
  names: Names,
): string {
  const operand = operands[index];
  switch (kind) {
    case "use":
    case "def":
    case "earlyDef":
      return syntax.register(operand as number, modifier);
    case "address":
      return syntax.address(operands, index, modifier, names);
    case "immediate":
      return syntax.immediate(operand as bigint, modifier);
    case "condition":
      return syntax.condition(operand as number, modifier);
    case "block":
      return names.block(operand as number);
    case "table":
      return modifier ? syntax.table!(names.table(operand as number), modifier) : names.table(operand as number);
    default:
      return syntax.symbol(operand as Displacement, modifier, names);
  }
}
