import type { Code } from "../../../../core/machine/code.ts";
import { def, type Form, form, use } from "../../../../core/machine/form.ts";
import { FIRST_VIRTUAL, registerSet } from "../../../../core/machine/register.ts";
import { checkAllocation } from "../../../../passes/regalloc/check/symbolic.ts";
import { allocateInOnePass } from "../../../../passes/regalloc/one_pass/allocate.ts";
import { assert, fc } from "../../../deps.ts";
import { randomCode } from "../random_code.ts";
import { half, INT, LOW, run, TOY } from "../toy_machine.ts";

Deno.test("random code passes the checker, behaves as before, and is left untouched", () => {
  fc.assert(
    fc.property(fc.noBias(fc.nat()), fc.subarray([4, 5, half(7)]), fc.boolean(), (seed, reserved, mayShare) => {
      const code = randomCode(seed), allocation = allocateInOnePass(code, TOY, reserved, mayShare);
      assert.deepEqual(checkAllocation(code, allocation, TOY), []);
      assert.deepEqual(run(allocation.code, seed), run(code, seed));
      assert.deepEqual(code, randomCode(seed));
    }),
    { seed: Number(Deno.env.get("SEED") ?? 1), numRuns: Number(Deno.env.get("RUNS") ?? 400) },
  );
});

const MAKE = form("make", [def(INT)]);
const SEE = form("see", [use(INT)]);
const CALL = form("call", [], { control: "call", clobbers: registerSet([0, 1, 2, 3]) });

/** One block, whose operands are numbered from 0. */
function allocated(steps: [Form, ...number[]][], mayShare = true): Code {
  const instructions = steps.map(([form, ...values]) => ({
    form,
    operands: values.map((n) => FIRST_VIRTUAL + n),
    position: 0,
  }));
  const block = { ...randomCode(0).blocks[0], instructions, edges: [] };
  const code = { blocks: [block], virtuals: Array(4).fill({ class: INT }), slots: [], tables: [] };
  const allocation = allocateInOnePass(code, TOY, [4, 5], mayShare);
  assert.deepEqual(checkAllocation(code, allocation, TOY), []);
  return allocation.code;
}

Deno.test("values that are never live together share a slot, unless that is forbidden", () => {
  const slotsIf = (mayShare: boolean) =>
    allocated([[MAKE, 0], [CALL], [SEE, 0], [MAKE, 1], [CALL], [SEE, 1]], mayShare).slots.length;
  assert.deepEqual([true, false].map(slotsIf), [1, 2]);
});

Deno.test("a wide operand does not starve narrow ones", () => {
  const picky = form("picky", [use(INT), use(LOW), use(LOW), use(LOW)]);
  const code = allocated([[MAKE, 1], [MAKE, 0], [MAKE, 2], [MAKE, 3], [picky, 0, 1, 2, 3]]);
  assert.equal(code.blocks[0].instructions.at(-1)!.operands[0], 0);
});
