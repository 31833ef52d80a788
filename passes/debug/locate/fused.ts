/**
 * Tells which values an instruction gives that a peephole has fused from two: a pair of loads, or an access that steps its
 * base.
 *
 * Fusing keeps the order of the writes to each register. So if a block has as many of those as it had, and the plain ones
 * are where they were, the fused ones fill the gaps:
 *
 *     allocated               final
 *
 *     r1 = load [r0]          r1, r2 = load pair [r0]      the first write to r2
 *     r2 = load [r0 + 8]
 *     r2 = add r2, r1         r2 = add r2, r1              the second
 *
 * @module
 */

import { type Displacement, type Instruction, type Operand, stepsBase } from "../../../core/machine/code.ts";
import { NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { type Mark, markOf, type Marks, NO_MARK } from "./marks.ts";

/** The index of the base that the instruction steps, or -1. */
export function steppedBaseOf({ form: { firstDisplacement: at }, operands }: Instruction): number {
  return at >= 2 && stepsBase(operands[at] as Displacement) ? at - 2 : -1;
}

function isFused(instruction: Instruction): boolean {
  const { form } = instruction;
  return form.firstDisplacement >= 0 &&
    (form.memory?.isPair === true && form.defCount > 0 || steppedBaseOf(instruction) >= 0);
}

interface Write {
  readonly mark: Mark;
  /** Of the instruction in its block. */
  readonly at: number;
  /** Of the operand. */
  readonly index: number;
  readonly isFused: boolean;
}

/** Leaves out the frame's own code. */
function writesIn(instructions: readonly Instruction[], { origins }: Marks): Map<Register, Write[]> {
  const writes = new Map<Register, Write[]>();
  for (let at = 0; at < instructions.length; at++) {
    const instruction = instructions[at];
    const { form, operands } = instruction;
    const mark = markOf(instruction);
    if (mark === NO_MARK || origins[mark]?.form.control === "return") continue;
    for (let k = 0; k <= form.defCount; k++) {
      const index = k < form.defCount ? form.registers[k] : steppedBaseOf(instruction);
      if (index < 0) continue;
      const register = operands[index] as Register;
      if (!writes.has(register)) writes.set(register, []);
      writes.get(register)!.push({ mark, at, index, isFused: isFused(instruction) });
    }
  }
  return writes;
}

/** Gives each fused instruction a new mark, whose origin has the virtual registers that it writes. */
export function withFusedOrigins(
  allocated: readonly Instruction[],
  final: readonly Instruction[],
  marks: Marks,
): readonly Instruction[] {
  if (!final.some((each) => isFused(each) && markOf(each) !== NO_MARK)) return final;
  const before = writesIn(allocated, marks);
  const results = new Map<number, Operand[]>();
  for (const [register, writes] of writesIn(final, marks)) {
    const were = before.get(register);
    if (were?.length !== writes.length || writes.some((each, k) => !each.isFused && each.mark !== were[k].mark)) {
      continue;
    }
    writes.forEach(({ at, index, isFused }, k) => {
      const origin = marks.origins[were[k].mark];
      if (!isFused || origin === undefined) return;
      const { form, operands } = final[at];
      if (!results.has(at)) results.set(at, operands.map((each, i) => form.registers.includes(i) ? NO_REGISTER : each));
      results.get(at)![index] = origin.operands[were[k].index];
    });
  }
  const marked = final.slice();
  for (const [at, operands] of results) {
    marked[at] = marks.addLike(final[at], markOf(final[at]), { ...final[at], operands });
  }
  return marked;
}
