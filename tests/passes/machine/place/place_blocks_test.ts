import { loweringFor } from "../../../../api/testing/meaning.ts";
import type { Code, Instruction, MachineBlock } from "../../../../core/machine/code.ts";
import { block, form, immediate } from "../../../../core/machine/form.ts";
import type { Branching } from "../../../../core/machine/machine.ts";
import { placeBlocks } from "../../../../passes/machine/place/place_blocks.ts";
import { aarch64 } from "../../../../targets/aarch64/target.ts";
import { assert, fc } from "../../../deps.ts";
import { everyMachineTest } from "../../../support/toolchain.ts";

const REACH = 40;
const MARK = form("mark {0}", [immediate]), RETURN = form("return", [], { control: "return" });
const JUMP = form("jump {0}", [block]), TABLE = form("table", [], { control: "indirect" });
const [IF, UNLESS] = ["if", "unless"].map((name) => form(`${name} {0}`, [block], { control: "branch", reach: REACH }));

const branching: Branching = {
  jump: JUMP,
  invert: (branch) => ({ ...branch, form: branch.form === IF ? UNLESS : IF }),
  instructionBytes: 4,
};
const lowering = loweringFor("define void @f() { ret void }", {
  ...aarch64(),
  machine: { ...aarch64().machine, branching },
});

interface Sketch {
  to: number[];
  marks?: number;
  /** Of the first of two edges. */
  chance?: number;
  frequency?: number;
  /** What its marks say, if not its number. Blocks that agree have tails to merge. */
  text?: number;
  loopDepth?: number;
}

function codeOf(sketches: Sketch[]): Code {
  const blocks = sketches.map(
    ({ to, marks = 4, chance = 0.5, frequency = 1, text, loopDepth = 0 }, index): MachineBlock => {
      const exit = [RETURN, undefined, IF, TABLE][to.length];
      const instructions: Instruction[] = Array(marks).fill({
        form: MARK,
        operands: [BigInt(text ?? index)],
        position: 0,
      });
      if (exit) instructions.push({ form: exit, operands: exit === IF ? [-1] : [], position: 0 });
      const edges = to.map((target, i) => ({
        target,
        arguments: [],
        kind: "normal",
        probability: to.length === 2 ? [chance, 1 - chance][i] : 1 / to.length,
      }));
      return {
        parameters: [],
        instructions,
        edges,
        frequency,
        loopDepth,
        label: undefined,
        landingPad: undefined,
      };
    },
  );
  return { blocks, virtuals: [], slots: [], tables: [] };
}

/** The marks that a run meets. Each choice depends only on those met so far. Placed code goes by its instructions. */
function trace({ blocks }: Code, seed: number, isPlaced: boolean) {
  const met: unknown[] = [];
  for (let index = 0, idle = 0; met.length < 200 && idle++ < 200;) {
    const { instructions, edges } = blocks[index];
    let next = isPlaced ? index + 1 : edges.at(-1)?.target ?? -1;
    for (const { form, operands } of instructions) {
      const choice = Math.imul(seed + met.length, 0x9e3779b1) >>> 20;
      if (form === RETURN) return [...met, "return"].slice(0, 200);
      if (form === MARK) {
        met.push(operands[0]);
        idle = 0;
      } else if (form === JUMP || form === TABLE || (form === IF) === (choice % 2 === 0)) {
        next = form === TABLE ? edges[choice % 3].target : isPlaced ? operands[0] as number : edges[0].target;
        break;
      }
    }
    index = next;
  }
  return met.slice(0, 200);
}

const graphs = fc.integer({ min: 2, max: 24 }).chain((count) =>
  fc.array(
    fc.record({
      to: fc.array(fc.integer({ min: 1, max: count - 1 }), { maxLength: 3 }),
      marks: fc.nat(4),
      text: fc.constantFrom(undefined, 0, 1),
      loopDepth: fc.nat(1),
      chance: fc.constantFrom(0.001, 0.3, 0.5, 0.97),
      frequency: fc.constantFrom(0.01, 0.1, 1, 7, 50),
    }),
    { minLength: count, maxLength: count },
  )
);

Deno.test("placed code takes the same paths, with every branch in reach", () =>
  fc.assert(
    fc.property(graphs, fc.nat(), (sketches, seed) => {
      const code = codeOf(sketches), placed = placeBlocks(code, lowering);
      assert.deepEqual(code, codeOf(sketches));
      assert.deepEqual(trace(placed, seed, true), trace(code, seed, false));
      const starts = [0];
      for (const { instructions } of placed.blocks) starts.push(starts.at(-1)! + instructions.length * 4);
      placed.blocks.forEach(({ instructions }, index) =>
        instructions.forEach(({ form, operands }, i) =>
          assert(!form.reach || Math.abs(starts[operands[0] as number] - starts[index] - i * 4) < REACH)
        )
      );
    }),
    { seed: 1, numRuns: 1500 },
  ));

function orderOf(sketches: Sketch[]) {
  const { blocks } = placeBlocks(codeOf(sketches), lowering);
  return blocks.flatMap(({ instructions: [first] }) => first?.form === MARK ? [Number(first.operands[0])] : []);
}

Deno.test("a loop that tests at its top is turned to test at its bottom", () =>
  assert.deepEqual(
    orderOf([{ to: [1] }, { to: [2, 3], chance: 0.97, frequency: 32 }, { to: [1], frequency: 31 }, { to: [] }]),
    [0, 2, 1, 3],
  ));

Deno.test("a cold block leaves its loop for the end", () =>
  assert.deepEqual(
    orderOf([
      { to: [1] },
      { to: [2, 3], chance: 0.0005, frequency: 32 },
      { to: [3], frequency: 0.016 },
      { to: [1, 4], chance: 0.97, frequency: 32 },
      { to: [] },
    ]),
    [0, 1, 3, 4, 2],
  ));

Deno.test("a jump to a bare return becomes a return", () => {
  const { blocks } = placeBlocks(
    codeOf([{ to: [1, 2] }, { to: [3], marks: 1 }, { to: [3], marks: 1 }, { to: [], marks: 0 }]),
    lowering,
  );
  assert.deepEqual(blocks.flatMap(({ instructions }) => instructions.map(({ form }) => form)), [
    ...[MARK, MARK, MARK, MARK, blocks[0].instructions[4].form],
    ...[MARK, RETURN, MARK, RETURN],
  ]);
});

everyMachineTest("a test of one bit branches over more code than its instruction reaches", async (machine) => {
  const ir = `
    define i32 @far(ptr %p) {
    entry:
      br label %loop
    loop:
      %i = phi i32 [0, %entry], [%next, %latch]
      %bit = and i32 %i, 2
      %clear = icmp eq i32 %bit, 0
      br i1 %clear, label %long, label %latch
    long:
      ${"store volatile i32 %i, ptr %p\n".repeat(9000)}
      br label %latch
    latch:
      %next = add i32 %i, 1
      %stop = and i32 %next, 8
      %again = icmp eq i32 %stop, 0
      br i1 %again, label %loop, label %done
    done:
      ret i32 %next
    }`;
  const c = `int far(int *); int main() { int last, count = far(&last); __builtin_printf("%d %d", count, last); }`;
  assert.equal(await machine.run(ir, { c }), "8 5");
});

const sizeOf = (sketches: Sketch[]) =>
  placeBlocks(codeOf(sketches), lowering).blocks.flatMap(({ instructions }) => instructions)
    .filter(({ form }) => form === MARK).length;

Deno.test("a repeated region folds up from its end, unless it is the busy part of a loop", () => {
  const twins = (frequency: number): Sketch[] => [
    { to: [1], marks: 0 },
    ...[
      { to: [2, 4, 6], marks: 0, frequency: 100 },
      { to: [3, 6], text: 1, frequency },
      { to: [6], text: 2, frequency },
      { to: [5, 6], text: 1, frequency },
      { to: [6], text: 2, frequency },
      { to: [1, 7], marks: 0, frequency: 100 },
    ].map((sketch) => ({ ...sketch, loopDepth: 1 })),
    { to: [], marks: 0 },
  ];
  assert.deepEqual([0.5, 45].map((frequency) => sizeOf(twins(frequency))), [8, 16]);
});

Deno.test("the test at the bottom of a loop is copied in place of a jump to it", () => {
  const loop: Sketch[] = [
    { to: [2, 3], frequency: 32 },
    { to: [4], frequency: 16 },
    { to: [4], frequency: 16 },
    { to: [1, 5], chance: 0.97, frequency: 32, marks: 1 },
  ];
  assert.equal(sizeOf([{ to: [1] }, ...loop.map((sketch) => ({ ...sketch, loopDepth: 1 })), { to: [] }]), 22);
});
