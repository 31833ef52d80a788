import { Dice } from "../../../../api/testing/dice.ts";
import { meaningOfDag, meaningOfIr } from "../../../../api/testing/meaning.ts";
import { BUFFER_BYTES } from "../../../../api/testing/programs.ts";
import type { Dag } from "../../../../core/dag/dag.ts";
import { dumpDag } from "../../../../core/dag/dump.ts";
import { Op } from "../../../../core/dag/op.ts";
import { verifyDag } from "../../../../core/dag/verify.ts";
import { simplifierFor } from "../../../../passes/optimize/combine/combine.ts";
import { reduceStrength } from "../../../../passes/optimize/induction/reduce_strength.ts";
import { assert } from "../../../deps.ts";
import { build } from "../../../support/memory_programs.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1), RUNS = Number(Deno.env.get("RUNS") ?? 150);

/** A loop with two ways round, whose counter is always even. Its steps and factors may or may not be fixed. */
function randomLoop(dice: Dice) {
  const step = () => dice.pick(["add T %i, 2", "add T %i, -6", "add T %even, %i", "add T %i, %i", "sub T %i, 4"]);
  const index = () => dice.pick(["add T %i, 0", "add T %i, 5", "or disjoint T %i, 1", "or T %i, 2", "add T %i, %k"]);
  const product = (name: string) => {
    const operands = [`${name}.index`, dice.pick(["%k", "%k", "800", "-11", "%sum"])];
    const scaled = dice.pick([`mul T ${operands}`, `mul T ${operands.toReversed()}`, `shl T ${name}.index, 5`]);
    return `${name}.index = ${index()}
      ${name}.scaled = ${scaled}
      ${name}.moved = add T ${name}.scaled, ${dice.pick(["0", "7", "%k", "%even", "%sum"])}
      ${name} = ${dice.pick(["shl", "shl", "mul", "xor"])} T ${name}.moved, ${dice.pick(["1", "4", "13"])}`;
  };
  return `define void @f(ptr %p) {
    entry:
      %k = load T, ptr %p
      %even = shl T %k, 1
      br label %head
    head:
      %trip = phi i8 [0, %entry], [%next, %head], [%next, %side]
      %i = phi T [${dice.pick(["0", "10", "%even"])}, %entry], [%near, %head], [%far, %side]
      %sum = phi T [1, %entry], [%first, %head], [%second, %side]
      ${product("%x")}
      %first = xor T %sum, %x
      %near = ${step()}
      %next = add i8 %trip, 1
      %odd = trunc i8 %next to i1
      br i1 %odd, label %head, label %side
    side:
      ${product("%y")}
      %second = add T %first, %y
      %far = ${step()}
      %again = icmp ult i8 %next, 6
      br i1 %again, label %head, label %done
    done:
      %result = sub T %second, %x
      store T %result, ptr %p
      ret void
    }`.replace(/\bT\b/g, dice.pick(["i16", "i32", "i64"]));
}

const parametersIn = (dag: Dag) => dag.blocks.flatMap(({ parameters }) => parameters).length;

Deno.test("strength reduction keeps a loop's meaning", () => {
  let reduced = 0;
  for (let seed = SEED; seed < SEED + RUNS; seed++) {
    const dice = new Dice(seed), source = randomLoop(dice), [before, lowering] = build(source);
    const buffer = Array.from({ length: BUFFER_BYTES }, () => Number(dice.bits(8)));
    const program = { definition: source, declarations: [], buffer };
    const picture = dumpDag(before), after = reduceStrength(before, lowering, simplifierFor(lowering, "early"));
    assert.equal(dumpDag(before), picture);
    assert.deepEqual(verifyDag(after), [], `seed ${seed}`);
    assert.equal(meaningOfDag(program, after), meaningOfIr(program, lowering), `seed ${seed}`);
    if (parametersIn(after) > parametersIn(before)) reduced++;
  }
  assert(reduced > RUNS / 10);
});

Deno.test("the rows of an unrolled loop share one counter, and need no multiplication", () => {
  const [dag, lowering] = build(`define void @f(ptr %p) {
    entry:
      br label %loop
    loop:
      %i = phi i64 [0, %entry], [%next, %loop]
      %odd = or disjoint i64 %i, 1
      %first = getelementptr [200 x i32], ptr %p, i64 %i
      %second = getelementptr [200 x i32], ptr %p, i64 %odd
      store i32 1, ptr %first
      store i32 2, ptr %second
      %next = add i64 %i, 2
      %again = icmp ult i64 %next, 100
      br i1 %again, label %loop, label %done
    done:
      ret void
    }`);
  const after = reduceStrength(dag, lowering, simplifierFor(lowering, "early"));
  assert.equal(parametersIn(after), 2);
  assert(after.blocks.every(({ nodes }) => nodes.every(({ op }) => op !== Op.mul)));
});
