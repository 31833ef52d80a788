/**
 * Fills an instruction's operands into its form's template.
 *
 * @module
 */

import type { Displacement, Operand } from "../../core/machine/code.ts";
import type { Form } from "../../core/machine/form.ts";
import type { Hole } from "../../core/machine/line.ts";
import type { Names, Syntax } from "../../core/machine/machine.ts";
import { UNIT_COUNT } from "../../core/machine/register.ts";
import { listOf } from "../../core/support/tables.ts";

/** A form's text as it is printed, cut at its holes. */
interface Layout {
  /** The text before the first hole, which is all of it if there is none. */
  readonly head: string;
  readonly fields: readonly Field[];
}

/** A hole, with the text on either side. */
interface Field {
  readonly hole: Hole;
  /** Empty for all but the first hole. */
  readonly head: string;
  readonly tail: string;
  /** For a register or a condition, by its number plus 1: the operand with that text around it. */
  readonly filled: (string | undefined)[] | undefined;
}

const layouts = new WeakMap<Form, Layout>();

function layoutOf(form: Form): Layout {
  let layout = layouts.get(form);
  if (layout === undefined) {
    layout = layOut(form);
    layouts.set(form, layout);
  }
  return layout;
}

function layOut({ template }: Form): Layout {
  const { texts, holes } = template.indented();
  const fields = listOf<Field>(holes.length);
  for (let i = 0; i < holes.length; i++) {
    const hole = holes[i];
    const isNumbered = hole.holds === "register" || hole.holds === "condition";
    const filled = isNumbered ? listOf<string>(UNIT_COUNT + 1) : undefined;
    fields[i] = { hole, head: i === 0 ? texts[0] : "", tail: texts[i + 1], filled };
  }
  return { head: texts[0], fields };
}

/** Adds the instruction's text to `out`. */
export function printInstruction(
  form: Form,
  operands: readonly Operand[],
  syntax: Syntax,
  names: Names,
  out: string[],
): void {
  const { head, fields } = layoutOf(form);
  if (fields.length === 0) out.push(head);
  for (let i = 0; i < fields.length; i++) {
    const field = fields[i];
    const { hole, filled } = field;
    if (filled !== undefined) {
      const key = (operands[hole.index] as number) + 1;
      filled[key] ??= fill(field, operands, syntax, names);
      out.push(filled[key]);
      continue;
    }
    if (i === 0) out.push(head);
    out.push(holeText(hole, operands, syntax, names), field.tail);
  }
}

/** Joined, because a sum of strings would be walked again each time that it is copied. */
function fill({ head, hole, tail }: Field, operands: readonly Operand[], syntax: Syntax, names: Names): string {
  return [head, holeText(hole, operands, syntax, names), tail].join("");
}

function holeText(
  { index, holds, modifier }: Hole,
  operands: readonly Operand[],
  syntax: Syntax,
  names: Names,
): string {
  const operand = operands[index];
  switch (holds) {
    case "register":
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
