/**
 * The operands that no pattern supplies: those of calls, returns and inline assembly, and the numbers of jump tables.
 * The scheduler and the fast path both use these.
 *
 * @module
 */

import type { CallLike, Node } from "../../core/dag/dag.ts";
import { displacement, type Operand } from "../../core/machine/code.ts";
import type { Form } from "../../core/machine/form.ts";
import type { Register } from "../../core/machine/register.ts";
import type { LinkSymbol } from "../../core/object/symbol.ts";
import type { Position } from "../../core/support/refusal.ts";
import { listFrom } from "../../core/support/tables.ts";
import { takesFromAnywhere } from "./tile.ts";
import type { Virtuals } from "./virtuals.ts";

/** Finds a value's register, or computes it into one. */
interface Inputs {
  /** `anywhere` is as for `Sink.registerOf`, and `position` is the user's. */
  registerOf(node: Node, anywhere: boolean, position: Position): Register;
}

/** Gives each result of a call-like node a new register, at the start of `operands`. They count up from the one returned. */
export function fillResults(node: Node, operands: Operand[], virtuals: Virtuals): Register {
  const specs = (node.data as CallLike).form.operands;
  const first = virtuals.next;
  for (let i = 0; i < specs.length - node.operands.length; i++) {
    const spec = specs[i];
    operands[i] = "class" in spec ? virtuals.add(spec.class) : 0;
  }
  return first;
}

/** Puts what a call-like node reads at the end of `operands`: registers, immediates, and a direct callee. */
export function fillInputs(node: Node, operands: Operand[], inputs: Inputs): void {
  const specs = (node.data as CallLike).form.operands;
  const first = specs.length - node.operands.length;
  for (let i = first; i < specs.length; i++) {
    const spec = specs[i];
    const operand = node.operands[i - first];
    if (spec.kind === "use") operands[i] = inputs.registerOf(operand, takesFromAnywhere(spec), node.position);
    else if (spec.kind === "immediate") operands[i] = operand.data as bigint;
    else operands[i] = displacement({ symbol: operand.data as LinkSymbol, offset: operand.attribute });
  }
}

/** The operands, with a jump table's number wherever the form names a table. */
export function withTable(form: Form, operands: readonly Operand[], table: number): Operand[] {
  return listFrom(operands.map((operand, i) => form.operands[i].kind === "table" ? table : operand));
}
