/**
 * Fills an instruction's operands into its form's syntax.
 *
 * @module
 */

import type { Displacement, Instruction } from "../../core/machine/code.ts";
import type { Form } from "../../core/machine/form.ts";
import type { Syntax } from "../../core/machine/machine.ts";
import type { FunctionNames } from "./names.ts";

/** A form's syntax, cut at its operands. */
interface Layout {
  readonly head: string;
  readonly holes: readonly Hole[];
  /** It saves the state of the call frame information, which must come back after the next return. */
  readonly remembers: boolean;
}

interface Hole {
  readonly index: number;
  readonly kind: Form["operands"][number]["kind"] | "address";
  readonly modifier: string;
  readonly tail: string;
}

const layouts = new WeakMap<Form, Layout>();

export function layoutOf(form: Form): Layout {
  let layout = layouts.get(form);
  if (layout) return layout;
  const text = form.syntax.split("\n").filter(Boolean).map((line) => `\t${line}\n`).join("");
  const [head, ...rest] = text.replaceAll("{{", "\0").split(/\{(\d+)(?::([^}]*))?\}/);
  const holes: Hole[] = [];
  for (let i = 0; i < rest.length; i += 3) {
    const index = Number(rest[i]);
    const kind = form.operands[index + 2]?.kind === "displacement" ? "address" : form.operands[index].kind;
    holes.push({ index, kind, modifier: rest[i + 1] ?? "", tail: rest[i + 2].replaceAll("\0", "{") });
  }
  layouts.set(
    form,
    layout = {
      head: head.replaceAll("\0", "{"),
      holes,
      remembers: !form.isInlineAssembly && text.includes(".cfi_remember_state"),
    },
  );
  return layout;
}

export function holeText(
  { index, kind, modifier }: Hole,
  { operands }: Instruction,
  syntax: Syntax,
  names: FunctionNames,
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
