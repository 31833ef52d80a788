/**
 * Joins IT blocks. Each conditional instruction is selected with an `it` of its own, and one `it` can serve four in a
 * row, under a condition or its opposite:
 *
 *     it lo              ite lo
 *     movlo r0, r2       movlo r0, r2
 *     it hs              movhs r1, #0
 *     movhs r1, #0
 *
 * Requires: no conditional instruction writes the flags.
 *
 * @module
 */

import { type Instruction, type MachineBlock, makeAt, withInstructions } from "../../../core/machine/code.ts";
import { condition, form } from "../../../core/machine/form.ts";
import { opposite } from "../../kit/arm_family.ts";
import { remembered } from "../remembered.ts";
import { conditionAt, traitsOf } from "./forms.ts";

const LONGEST = 4;

/** The condition under which a conditional instruction runs, or -1 for any other instruction. */
function conditionOf(instruction: Instruction | undefined): number {
  const predicated = instruction && traitsOf(instruction.form).predicated;
  // A form that was derived for NEON's upper registers has no bare form of its own.
  if (!predicated || predicated.bare.operands.some((spec, at) => spec !== instruction.form.operands[at])) return -1;
  const code = instruction.operands[conditionAt(instruction)] as number;
  return predicated.isOpposite ? opposite(code) : code;
}

function joined(run: readonly Instruction[]): Instruction[] {
  const first = conditionOf(run[0]);
  const text = `i${run.map((each) => conditionOf(each) === first ? "t" : "e").join("")} {0}`;
  const opening = remembered(text, () => form(text, [condition], { readsFlags: true, size: 2 }));
  return [
    makeAt(run[0].position, opening, first),
    ...run.map((each) => ({ ...each, form: traitsOf(each.form).predicated!.bare })),
  ];
}

export function joinItBlocks(block: MachineBlock): MachineBlock {
  const { instructions } = block;
  const done: Instruction[] = [];
  for (let at = 0, end = 1; at < instructions.length; at = end++) {
    const first = conditionOf(instructions[at]);
    while (first >= 0 && end < at + LONGEST && [first, opposite(first)].includes(conditionOf(instructions[end]))) end++;
    if (end === at + 1) done.push(instructions[at]);
    else done.push(...joined(instructions.slice(at, end)));
  }
  return withInstructions(block, done);
}
