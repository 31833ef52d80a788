import { Dice } from "../../../../api/testing/dice.ts";
import { meaningOfDag, meaningOfIr } from "../../../../api/testing/meaning.ts";
import { BUFFER_BYTES } from "../../../../api/testing/programs.ts";
import { type Dag, someNode } from "../../../../core/dag/dag.ts";
import { dumpDag } from "../../../../core/dag/dump.ts";
import { Op } from "../../../../core/dag/op.ts";
import { verifyDag } from "../../../../core/dag/verify.ts";
import { selectsToBranches } from "../../../../passes/optimize/if_convert/to_branches.ts";
import { assert } from "../../../deps.ts";
import { build } from "../../../support/memory_programs.ts";

const hasSelect = (dag: Dag) => someNode(dag, ({ op }) => op === Op.select);

/** A loop over 16 bytes, whose `body` makes `%next` from `%carried`. Both are below 32. */
const loop = (body: string) =>
  `define void @f(ptr %p) {
  entry:
    br label %loop
  loop:
    %i = phi i64 [0, %entry], [%j, %loop]
    %carried = phi i64 [0, %entry], [%next, %loop]
    %here = getelementptr i8, ptr %p, i64 %i
    %there = getelementptr i8, ptr %p, i64 %carried
    %a = load i8, ptr %here
    %b = load i8, ptr %there
    %less = icmp ult i8 %a, %b
    ${body}
    %low = trunc i64 %next to i8
    %out = getelementptr i8, ptr %here, i64 32
    store i8 %low, ptr %out
    %j = add i64 %i, 1
    %again = icmp ne i64 %j, 16
    br i1 %again, label %loop, label %done
  done:
    ret void
  }`;

const BEST = "%next = select i1 %less, i64 %i, i64 %carried";
const STEP = "%step = add i64 %carried, 1\n%next = select i1 %less, i64 %step, i64 %carried";
const BRANCHES = {
  "the best so far": BEST,
  "two values that follow the best": `${BEST}\n%other = select i1 %less, i8 %a, i8 77\nstore i8 %other, ptr %here`,
  "a counter that wraps round":
    "%step = add i64 %carried, 1\n%ends = icmp eq i64 %step, 5\n%next = select i1 %ends, i64 0, i64 %step",
  "a division": `%odd = or i64 %i, 1
    %quotient = udiv i64 31, %odd
    %next = select i1 %less, i64 %quotient, i64 %i`,
  "a load or a constant, by its address": `%same = icmp eq ptr %here, %there
    %word = load i16, ptr %there, align 1
    %chosen = select i1 %same, i16 15, i16 %word
    store i16 %chosen, ptr %here, align 1
    %next = lshr i64 %i, 1`,
  "long odds": `${STEP}, !prof !{!"branch_weights", i32 1, i32 2000}`,
};
const SELECTS = {
  "a search's step":
    `%far = add i64 %carried, %i\n%half = lshr i64 %far, 1\n%next = select i1 %less, i64 %half, i64 %carried`,
  "what is unpredictable": `${BEST}, !unpredictable !{}`,
  "long odds that are unpredictable":
    `%next = select i1 %less, i64 %i, i64 3, !unpredictable !{}, !prof !{!"branch_weights", i32 1, i32 2000}`,
  "short odds": `%next = select i1 %less, i64 %i, i64 3, !prof !{!"branch_weights", i32 1, i32 3}`,
};

function converted(definition: string) {
  const [before, lowering] = build(definition), picture = dumpDag(before);
  const after = selectsToBranches(before, lowering.function.readBody!(), lowering);
  assert.equal(dumpDag(before), picture);
  assert.deepEqual(verifyDag(after), []);
  for (let seed = 1; seed <= 5; seed++) {
    const dice = new Dice(seed), buffer = Array.from({ length: BUFFER_BYTES }, () => Number(dice.bits(8)));
    const program = { definition, declarations: [], buffer };
    assert.equal(meaningOfDag(program, after), meaningOfIr(program, lowering));
  }
  return after;
}

Deno.test("selects that would be predicted become branches, with the same meaning", () => {
  for (const [name, body] of Object.entries(BRANCHES)) assert(!hasSelect(converted(loop(body))), name);
});

Deno.test("other selects stay, as do all in a function that asks to be small", () => {
  for (const [name, body] of Object.entries(SELECTS)) assert(hasSelect(converted(loop(body))), name);
  for (const [name, body] of Object.entries(BRANCHES)) {
    assert(hasSelect(converted(loop(body).replace("%p) {", "%p) optsize {"))), name);
  }
});
