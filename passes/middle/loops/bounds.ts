/**
 * Joins two bounds on one value at the top of a loop: `i < a && i < b` becomes `i < min(a, b)`, and the minimum is taken
 * before the loop. That saves a test on each trip, and leaves one exit to count the trips by.
 *
 * @module
 */

import { holdsWhen, isEquality, isSignedCondition } from "../../../core/dag/condition.ts";
import { type Instruction, terminatorOf } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor, incomingFrom } from "../editor.ts";
import { BOOLEAN, isSameValue } from "../simplify/constants.ts";
import { callIntrinsic } from "../simplify/intrinsics.ts";
import { emitBranch, settleBranch } from "./copies.ts";
import { type Comparison, comparisonOf, swapped } from "./facts.ts";
import { nestOf } from "./form.ts";
import type { Loop, Nest } from "./loop.ts";

/** A branch that stays in the loop while a value is on one side of a fixed one, which is on the right. */
interface Bound extends Comparison {
  readonly next: number;
  readonly exit: number;
}

function boundIn(nest: Nest, loop: Loop, block: number): Bound | undefined {
  const { opcode, operands: [flag], targets } = terminatorOf(nest.parsed.body.blocks[block]);
  if (opcode !== "br" || !loop.exiting.includes(block)) return undefined;
  const staysIfTrue = nest.contains(loop, targets[0]);
  const [next, exit] = staysIfTrue ? targets : targets.toReversed();
  const written = comparisonOf(nest, flag, staysIfTrue);
  if (written?.left.type.kind !== "integer" || isEquality(written.condition)) return undefined;
  const stay = nest.isInvariant(loop, written.right) ? written : swapped(written);
  return nest.isInvariant(loop, stay.right) ? { ...stay, next, exit } : undefined;
}

function boundsOf(nest: Nest, loop: Loop): [Bound, Bound] | undefined {
  const first = boundIn(nest, loop, loop.header);
  if (first === undefined || first.next === loop.header || nest.parsed.flow.predecessors[first.next].length > 1) {
    return undefined;
  }
  const second = nest.instructionsOf(first.next).length === 2 ? boundIn(nest, loop, first.next) : undefined;
  if (second?.left !== first.left || second.condition !== first.condition || second.exit !== first.exit) {
    return undefined;
  }
  const agrees = nest.phisOf(first.exit).every((phi) =>
    isSameValue(incomingFrom(phi, loop.header), incomingFrom(phi, first.next))
  );
  return agrees && nest.instructionsOf(first.next)[0].opcode === "icmp" ? [first, second] : undefined;
}

function join(editor: Editor, { header, preheader }: Loop, [first, second]: [Bound, Bound]): void {
  const { condition, left, left: { type } } = first;
  const at = editor.terminatorOf(header).position;
  const before: Instruction[] = [];
  // The second bound may be poison where the first test fails.
  const frozen = (value: Value): Value =>
    value.kind === "scalar" ? value : editor.compute(before, "freeze", type, [value], at);
  const stem = `${isSignedCondition(condition) ? "s" : "u"}${holdsWhen(condition, "less") ? "min" : "max"}`;
  const nearer = callIntrinsic(editor, stem, type, [first.right, frozen(second.right)], at);
  editor.append(preheader, [...before, nearer]);
  const test: Instruction[] = [];
  const stays = editor.compute(test, "icmp", BOOLEAN, [left, nearer.result!], at, { indices: [condition] });
  editor.append(header, test);
  editor.setTerminator(header, emitBranch(editor, stays, first.next, first.exit, at));
  settleBranch(editor, first.next, second.next);
}

export function joinBounds(parsed: Parsed, context: Context): Parsed {
  const nest = nestOf(parsed, context);
  let editor: Editor | undefined;
  for (const loop of nest.loops) {
    const bounds = boundsOf(nest, loop);
    if (bounds !== undefined) join(editor ??= new Editor(nest.parsed, context), loop, bounds);
  }
  return editor?.finish() ?? parsed;
}
