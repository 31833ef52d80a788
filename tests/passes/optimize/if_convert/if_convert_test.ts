import { Dice } from "../../../../api/testing/dice.ts";
import { meaningOfDag, meaningOfIr } from "../../../../api/testing/meaning.ts";
import { BUFFER_BYTES } from "../../../../api/testing/programs.ts";
import type { Dag } from "../../../../core/dag/dag.ts";
import { dumpDag } from "../../../../core/dag/dump.ts";
import { Op } from "../../../../core/dag/op.ts";
import { verifyDag } from "../../../../core/dag/verify.ts";
import { simplifierFor } from "../../../../passes/optimize/combine/combine.ts";
import { ifConvert } from "../../../../passes/optimize/if_convert/if_convert.ts";
import { assert } from "../../../deps.ts";
import { build } from "../../../support/memory_programs.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1), RUNS = Number(Deno.env.get("RUNS") ?? 150);

const branchesIn = (dag: Dag) => dag.blocks.filter(({ nodes }) => nodes.at(-1)?.op === Op.branch).length;

/** Nested triangles and diamonds over small numbers, some of which guard a division or a store. */
function randomChoices(dice: Dice) {
  const lines = ["entry:", "%a = load i8, ptr %p", "%q = getelementptr i8, ptr %p, i64 1", "%b = load i8, ptr %q"];
  let count = 0, block = "entry";
  const define = (text: string) => (lines.push(`%v${count} = ${text}`), `%v${count++}`);
  const enter = (label: string, ending: string) => lines.push(ending, `${block = label}:`);

  function choice(pool: string[], depth: number): string {
    const [tested, other] = [dice.pick(pool), dice.pick(pool)], name = `b${count}`, head = block;
    const holds = define(`icmp ${dice.pick(["ugt", "ugt", "slt", "eq"])} i8 ${tested}, ${other}`);
    const isGuard = lines.at(-1)!.includes("ugt"), isTriangle = dice.pick([true, false]);
    const arm = (mayDivide: boolean) =>
      dice.pick([
        () => dice.pick([...pool, "7"]),
        () => define(`${dice.pick(["add", "sub", "xor"])} i8 ${dice.pick(pool)}, ${dice.pick(pool)}`),
        () => define(`${mayDivide ? "udiv" : "or"} i8 100, ${tested}`),
        () => (lines.push(`store i8 ${tested}, ptr %q`), other),
        () => depth ? choice(pool, depth - 1) : tested,
      ])();
    enter(`${name}.yes`, `br i1 ${holds}, label %${name}.yes, label %${name}.${isTriangle ? "join" : "no"}`);
    const yes = `[${arm(isGuard)}, %${block}]`;
    if (!isTriangle) enter(`${name}.no`, `br label %${name}.join`);
    const no = isTriangle ? `[${other}, %${head}]` : `[${arm(false)}, %${block}]`;
    enter(`${name}.join`, `br label %${name}.join`);
    return define(`phi i8 ${yes}, ${no}`);
  }

  const pool = ["%a", "%b"];
  for (let i = 0; i < 4; i++) pool.push(choice(pool, 2));
  pool.forEach((value, i) => lines.push(`store i8 ${value}, ptr ${define(`getelementptr i8, ptr %p, i64 ${i + 2}`)}`));
  return `define void @f(ptr %p) {\n${lines.join("\n")}\nret void\n}`;
}

Deno.test("flattening keeps a program's meaning", () => {
  let removed = 0;
  for (let seed = SEED; seed < SEED + RUNS; seed++) {
    const dice = new Dice(seed), definition = randomChoices(dice), [before, lowering] = build(definition);
    const picture = dumpDag(before), after = ifConvert(before, lowering, simplifierFor(lowering, "early"));
    assert.equal(dumpDag(before), picture);
    assert.deepEqual(verifyDag(after), [], definition);
    removed += branchesIn(before) - branchesIn(after);
    for (const [a, b] of [[0, 0], [0, 200], [3, 0], [130, 5]]) {
      const program = { definition, declarations: [], buffer: [a, b, ...Array(BUFFER_BYTES - 2).fill(0)] };
      assert.equal(meaningOfDag(program, after), meaningOfIr(program, lowering), definition);
    }
  }
  assert(removed > RUNS / 2);
});

Deno.test("two arms that return become one, unless one has an effect or the branch is predictable", () => {
  function branchesAfter(first: string, second: string, weights = "") {
    const [dag, lowering] = build(`define i32 @f(i32 %x, i32 %y, ptr %p) {
        %less = icmp ult i32 %x, %y
        br i1 %less, label %first, label %second ${weights}
      first:
        ${first}
      second:
        ${second}
      }
      !0 = !{!"branch_weights", i32 100, i32 1}`);
    return branchesIn(ifConvert(dag, lowering));
  }
  const sum = "%v = add i32 %x, 7\nret i32 %v";
  assert.equal(branchesAfter(sum, "ret i32 %y"), 0);
  assert.equal(branchesAfter("ret i32 1", "ret i32 0", ", !prof !0"), 0);
  assert.equal(branchesAfter(sum, "ret i32 %y", ", !prof !0"), 1);
  assert.equal(branchesAfter(sum, "store i32 0, ptr %p\nret i32 %y"), 1);
});

Deno.test("a branch stays if its arm traps, loads or is long, or if it is predictable", () => {
  function branchesAfter(arm: string, weights = "") {
    const [dag, lowering] = build(`define i32 @f(i32 %x, i32 %y, ptr %p) {
      entry:
        %less = icmp ult i32 %x, %y
        br i1 %less, label %arm, label %join ${weights}
      arm:
        ${arm}
        br label %join
      join:
        %result = phi i32 [%v, %arm], [%x, %entry]
        ret i32 %result
      }
      !0 = !{!"branch_weights", i32 100, i32 1}`);
    return branchesIn(ifConvert(dag, lowering));
  }
  const long = "%s = add i32 %x, %y\n%t = xor i32 %s, %y\n%u = lshr i32 %t, %x\n%v = sub i32 %u, %s";
  assert.equal(branchesAfter("%v = add i32 %x, 1"), 0);
  assert.equal(branchesAfter("%v = add i32 %x, 1", ", !prof !0"), 1);
  for (const arm of ["%v = udiv i32 %x, %y", "%v = load i32, ptr %p", long]) assert.equal(branchesAfter(arm), 1, arm);
});
