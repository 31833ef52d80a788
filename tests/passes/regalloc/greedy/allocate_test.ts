import type { Code, Instruction, MachineBlock } from "../../../../core/machine/code.ts";
import { def, type Form, form, use } from "../../../../core/machine/form.ts";
import { FIRST_VIRTUAL, NO_REGISTER, registerSet, widthOf } from "../../../../core/machine/register.ts";
import { Refusal } from "../../../../core/support/refusal.ts";
import { checkAllocation } from "../../../../passes/regalloc/check/symbolic.ts";
import { allocate } from "../../../../passes/regalloc/greedy/allocate.ts";
import { assert, fc } from "../../../deps.ts";
import { randomCode } from "../random_code.ts";
import { ADD, BRANCH, CONSTANT, HALF, half, INDIRECT, INT, PAIR, pair, RETURN, run, TOY } from "../toy_machine.ts";

Deno.test("random code passes the checker, behaves as before, and is left untouched", () => {
  fc.assert(
    fc.property(fc.noBias(fc.nat()), fc.subarray([4, 5, half(7)]), (seed, reserved) => {
      const code = randomCode(seed), allocation = allocate(code, TOY, reserved);
      assert.deepEqual(checkAllocation(code, allocation, TOY), []);
      assert.deepEqual(run(allocation.code, seed), run(code, seed));
      assert.deepEqual(code, randomCode(seed));
    }),
    { seed: Number(Deno.env.get("SEED") ?? 1), numRuns: Number(Deno.env.get("RUNS") ?? 400) },
  );
});

const START = form("receive", [def(INT, 0), def(INT, 1)], { receives: true });
const MAKE = form("make", [def(INT)]);
const SEE = form("see", [use(INT)]);
const CALL = form("call", [], { control: "call", clobbers: registerSet([0, 1, 2, 3]) });
const END = form("end", [use(INT, 0)], { control: "return" });
const [a, b, c, d, e] = [0, 1, 2, 3, 4].map((n) => FIRST_VIRTUAL + n);

function op(form: Form, ...operands: (number | bigint)[]): Instruction {
  return { form, operands, position: 7 };
}

/** Each edge is its target and then its arguments. */
function block(instructions: Instruction[], edges: number[][], rest: Partial<MachineBlock> = {}): MachineBlock {
  return {
    parameters: [],
    instructions,
    edges: edges.map(([target, ...values]) => ({
      kind: "normal",
      target,
      arguments: values,
      probability: 1 / edges.length,
    })),
    frequency: 1,
    loopDepth: 0,
    label: undefined,
    landingPad: undefined,
    ...rest,
  };
}

function weighted(original: MachineBlock, ...probabilities: number[]): MachineBlock {
  return { ...original, edges: original.edges.map((edge, index) => ({ ...edge, probability: probabilities[index] })) };
}

function codeOf(blocks: MachineBlock[], remat?: Instruction): Code {
  const virtuals = Array.from(
    { length: 9 },
    (_, i) => ({ class: INT, remat: remat?.operands[0] === FIRST_VIRTUAL + i ? remat : undefined }),
  );
  return { blocks, virtuals, slots: [], tables: [] };
}

function allocated(blocks: MachineBlock[], reserved: number[] = [], remat?: Instruction): Code {
  const code = codeOf(blocks, remat), allocation = allocate(code, TOY, reserved);
  assert.deepEqual(checkAllocation(code, allocation, TOY), []);
  return allocation.code;
}

function names({ instructions }: MachineBlock): string {
  return instructions.map(({ form }) => form.template.summary.split(" ")[0]).join(" ");
}

Deno.test("an accumulator stays in one register, whichever side of the sum it is on", () => {
  const { blocks } = allocated([
    block([op(START, a, b)], [[1, a]]),
    block([op(MAKE, d), op(ADD, e, d, c), op(BRANCH, e, b)], [[1, e], [2]], { parameters: [c], frequency: 8 }),
    block([op(END, e)], []),
  ]);
  assert.deepEqual(blocks.map(names), ["receive", "make add branch", "end"]);
});

Deno.test("only a cold call pays for the values that it would clobber", () => {
  const { blocks } = allocated([
    block([op(START, a, b)], [[1, a]]),
    weighted(
      block([op(ADD, d, c, b), op(BRANCH, d, b)], [[2], [3]], { parameters: [c], frequency: 100 }),
      0.001,
      0.999,
    ),
    block([op(CALL)], [[3]], { frequency: 0.1 }),
    weighted(block([op(BRANCH, d, b)], [[1, d], [4]], { frequency: 100 }), 0.99, 0.01),
    block([op(END, d)], []),
  ], [4, 5]);
  assert.deepEqual([blocks[1], blocks[3]].map(names), ["add branch", "branch"]);
  assert.equal(blocks.length, 5);
});

Deno.test("a constant is made again after a call, and never spilled", () => {
  const remat = op(CONSTANT, a, 5n);
  const code = allocated([block([remat, op(CALL), op(SEE, a), op(END, a)], [])], [4, 5], remat);
  assert.equal(names(code.blocks[0]), "call constant see end");
  assert.deepEqual(code.slots, []);
});

Deno.test("a spilled operand is read in place", () => {
  const code = allocated([block([op(START, a, b), op(CALL), op(ADD, c, a, b), op(END, c)], [])], [4, 5]);
  assert.equal(names(code.blocks[0]), "receive store store call load add end");
});

Deno.test("a callee-saved register is taken for hot uses, and not for one cold use", () => {
  const slotsFor = (frequency: number) =>
    allocated([
      block([op(START, a, b), op(CALL)], [[1]]),
      block([op(SEE, a), op(END, NO_REGISTER)], [], { frequency }),
    ]).slots.length;
  assert.deepEqual([slotsFor(10), slotsFor(0.01)], [0, 1]);
});

Deno.test("values that are never live together share a slot, unless that is forbidden", () => {
  const code = codeOf([
    block([op(MAKE, a), op(CALL), op(ADD, b, a, a), op(CALL), op(SEE, b), op(MAKE, c), op(CALL), op(END, c)], []),
  ]);
  assert.deepEqual([true, false].map((mayShare) => allocate(code, TOY, [4, 5], mayShare).code.slots.length), [1, 3]);
});

Deno.test("a move on a likely critical edge goes before the branch, and equal ones on unlikely edges share a block", () => {
  const blocksFor = (probability: number) =>
    allocated([
      weighted(block([op(START, a, b), op(BRANCH, a, b)], [[3, a], [1]]), probability, 1 - probability),
      weighted(block([op(BRANCH, a, b)], [[3, a], [2]]), probability, 1 - probability),
      block([op(MAKE, d)], [[3, d]]),
      block([op(SEE, c), op(SEE, b), op(END, a)], [], { parameters: [c] }),
    ]).blocks.map(names);
  assert.deepEqual(blocksFor(0.5), ["receive copy branch", "branch", "make", "see see end"]);
  assert.deepEqual(blocksFor(0.1), ["receive branch", "branch", "make", "see see end", "copy"]);
});

Deno.test("the block for an indirect jump's moves takes over its target's address", () => {
  const label = { name: "target" } as MachineBlock["label"];
  const { blocks } = allocated([
    block([op(START, a, b)], [[1, a, b]]),
    block([op(INDIRECT, e, c)], [[1, d, c], [2]], { parameters: [c, d], label }),
    block([op(END, c)], []),
  ]);
  assert.deepEqual(blocks.map((block) => block.label), [undefined, undefined, undefined, label]);
  assert.equal(blocks[1].edges[0].target, 3);
});

Deno.test("an instruction that needs more registers than there are is refused at its position", () => {
  const values = Array.from({ length: 7 }, (_, n) => FIRST_VIRTUAL + n),
    greedy = form("greedy", values.map(() => use(INT)));
  assert.throws(
    () => allocated([block([...values.map((value) => op(MAKE, value)), op(greedy, ...values)], [])]),
    (error) => error instanceof Refusal && error.position === 7 && error.message.includes('class "int"'),
  );
});

Deno.test("a cycle through a pair and its halves is broken, with or without a free register", () => {
  const pinned = (role, registers) => registers.map((each) => role(widthOf(each) === 2 ? PAIR : HALF, each));
  const fillers = [4, 5, 6, 7].map(half);
  for (const crowd of [[], fillers]) {
    const arriving = [pair(0), half(2), half(3), ...crowd];
    const leaving = [pair(1), half(1), half(0), ...crowd];
    const values = arriving.map((_, n) => FIRST_VIRTUAL + n);
    const receive = form("receive", pinned(def, arriving), { receives: true });
    const blocks = [
      block([op(receive, ...values), op(form("see", pinned(use, leaving)), ...values), op(RETURN, -1, -1)], []),
    ];
    const virtuals = pinned(def, arriving).map((spec) => ({ class: spec.class, remat: undefined }));
    const code = { blocks, virtuals, slots: [], tables: [] };
    const allocation = allocate(code, TOY, []);
    assert.deepEqual(checkAllocation(code, allocation, TOY), []);
    assert.equal(run(allocation.code, 5)[0], run(code, 5)[0]);
    assert.equal(allocation.code.slots.length > 0, crowd.length > 0);
  }
});
