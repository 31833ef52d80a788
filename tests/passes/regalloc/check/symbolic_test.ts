import type { Code, Instruction } from "../../../../core/machine/code.ts";
import { checkAllocation } from "../../../../passes/regalloc/check/symbolic.ts";
import { allocate } from "../../../../passes/regalloc/greedy/allocate.ts";
import { assert } from "../../../deps.ts";
import { randomCode } from "../random_code.ts";
import { FLOAT, pair, run, TOY, WIDE } from "../toy_machine.ts";

const CORRUPTIONS: Record<string, (instruction: Instruction, choice: number) => Instruction> = {
  "a wrong register": (instruction, choice) => ({
    ...instruction,
    operands: instruction.operands.map((operand, index) =>
      index === choice % instruction.operands.length && typeof operand === "number" && operand >= 0
        ? operand ^ 1
        : operand
    ),
  }),
  "a wrong pair": (instruction) => ({
    ...instruction,
    operands: instruction.operands.map((operand) => operand === pair(0) ? pair(1) : operand),
  }),
  "a wrong slot": (instruction) => ({
    ...instruction,
    operands: instruction.operands.map((operand) =>
      typeof operand === "object" ? { ...operand, slot: operand.slot ^ 1 } : operand
    ),
  }),
  "a wrong constant": (instruction) => ({
    ...instruction,
    operands: instruction.operands.map((operand) => typeof operand === "bigint" ? operand + 1n : operand),
  }),
  "a move that is too narrow": (instruction) => {
    const role = (["copy", "load", "store"] as const).find((role) => TOY.movesFor(WIDE)[role] === instruction.form);
    return role ? { ...instruction, form: TOY.movesFor(FLOAT)[role] } : instruction;
  },
};

for (const [name, corrupt] of Object.entries(CORRUPTIONS)) {
  Deno.test(`the checker catches ${name} whenever running the code shows it`, () => {
    let shown = 0;
    for (let seed = 0; seed < 60; seed++) {
      const code = randomCode(seed), allocation = allocate(code, TOY, []), expected = run(code, seed).join();
      const targets = allocation.code.blocks.flatMap((block) => block.instructions);
      for (const target of targets.filter((_, index) => (index + seed) % 11 === 0)) {
        const blocks = allocation.code.blocks.map((block) => ({
          ...block,
          instructions: block.instructions.map((instruction) =>
            instruction === target ? corrupt(target, seed) : instruction
          ),
        }));
        const broken: Code = { ...allocation.code, blocks };
        if (run(broken, seed).join() === expected) continue;
        shown++;
        assert.notDeepEqual(checkAllocation(code, { ...allocation, code: broken }, TOY), [], `seed ${seed}`);
      }
    }
    assert.ok(shown >= 3, `only ${shown} corruptions showed`);
  });
}
