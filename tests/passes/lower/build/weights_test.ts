import { blockFrequencies, edgeProbabilities } from "../../../../passes/select/schedule/frequency.ts";
import { assert } from "../../../deps.ts";
import { build } from "../../../support/memory_programs.ts";

/** How often the block behind `%c` runs. */
function frequency(condition: string, body = "br label %exit") {
  const [dag] = build(`define void @f(i64 %x, ptr %p, i1 %flag) {
    entry:
      ${condition}
      br i1 %c, label %then, label %exit
    then:
      store i64 %x, ptr %p
      ${body}
    exit:
      ret void
    }
    declare void @complain() cold
    declare i1 @llvm.expect.i1(i1, i1)
    declare i64 @llvm.expect.i64(i64, i64)
    declare i64 @llvm.expect.with.probability.i64(i64, i64, double)`);
  return blockFrequencies(dag, dag.blocks.map(edgeProbabilities))[1];
}

Deno.test("llvm.expect decides a branch, through a comparison", () => {
  const expect = "%e = call i64 @llvm.expect.i64(i64 %x, i64 3)\n";
  const stated = (chance: string) =>
    `%e = call i64 @llvm.expect.with.probability.i64(i64 %x, i64 3, double ${chance})\n%c = icmp eq i64 %e, 3`;
  const plain = (truth: boolean) => `%c = call i1 @llvm.expect.i1(i1 %flag, i1 ${truth})`;
  for (const likely of [plain(true), expect + "%c = icmp ne i64 %e, 0", stated("1.0")]) {
    assert(frequency(likely) > 0.99, likely);
  }
  for (const unlikely of [plain(false), expect + "%c = icmp ne i64 %e, 3", stated("0.0")]) {
    assert(frequency(unlikely) < 0.01, unlikely);
  }
  assert.equal(frequency(stated("0.5")), 0.5);
});

Deno.test("dead ends and cold calls are rare, nulls are uncommon, and loops go round", () => {
  const even = "%c = icmp ult i64 %x, 9";
  assert(frequency(even, "unreachable") < 0.01);
  assert(frequency(even, "call void @complain()\nbr label %exit") < 0.01);
  assert(frequency("%c = icmp eq ptr %p, null") < 0.5);
  assert(frequency(even, "br i1 %flag, label %then, label %exit") > 8);
});
