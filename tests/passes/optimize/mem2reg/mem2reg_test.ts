import type { Dag } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { compile } from "../../../../mod.ts";
import { simplifierFor } from "../../../../passes/optimize/combine/combine.ts";
import { mem2reg } from "../../../../passes/optimize/mem2reg/mem2reg.ts";
import { assert } from "../../../deps.ts";
import { build, checkPass } from "../../../support/memory_programs.ts";

const OBJECTS = ["%a", "%a", "%b", "%c", "%p", "%q"];

checkPass("promotion", (dag, lowering) => mem2reg(dag, lowering), OBJECTS);
checkPass("promotion with rules", (dag, lowering) => mem2reg(dag, lowering, simplifierFor(lowering, "early")), OBJECTS);

function promoted(body: string) {
  const [dag, lowering] = build(`define i32 @f(ptr %p, i32 %x) {\nentry:\n${body}\n}
    declare void @use(ptr)
    declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)`);
  return mem2reg(dag, lowering, simplifierFor(lowering, "early"));
}

const count = (dag: Dag, op: Op) => dag.blocks.flatMap(({ nodes }) => nodes).filter((node) => node.op === op).length;

Deno.test("a struct that is copied twice is read field by field", () => {
  const dag = promoted(`%a = alloca [6 x i32]
    %b = alloca [6 x i32]
    call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 24, i1 false)
    call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 24, i1 false)
    %field = getelementptr i32, ptr %b, i64 2
    %v = load i32, ptr %field
    ret i32 %v`);
  assert.deepEqual([Op.load, Op.store, Op.extractElement].map((op) => count(dag, op)), [1, 0, 0]);
});

Deno.test("a local whose address is kept in another is promoted too", () => {
  const dag = promoted(`%a = alloca i32
    %b = alloca ptr
    store ptr %a, ptr %b
    %q = load ptr, ptr %b
    br label %next
  next:
    %r = load ptr, ptr %b
    store i32 %x, ptr %r
    %v = load i32, ptr %a
    ret i32 %v`);
  assert.equal(count(dag, Op.store), 0);
});

Deno.test("a local stays in memory if it escapes, is volatile, or is indexed", () => {
  for (
    const use of ["call void @use(ptr %a)", "load volatile i32, ptr %a", "store ptr %a, ptr %p", "store i8 0, ptr %at"]
  ) {
    const dag = promoted(`%a = alloca i32
      %at = getelementptr i8, ptr %a, i32 %x
      store i32 %x, ptr %a
      ${use}
      %v = load i32, ptr %a
      ret i32 %v`);
    assert(dag.blocks[0].nodes.some(({ op, operands }) => op === Op.store && operands[1].op === Op.slot), use);
  }
});

Deno.test("a load is reused across a join, and a phi of conditions is threaded", () => {
  const dag = promoted(`%a = alloca ptr
    store ptr %p, ptr %a
    %v = load i32, ptr %p
    %small = icmp slt i32 %v, 9
    br i1 %small, label %second, label %test
  second:
    %odd = trunc i32 %x to i1
    br label %test
  test:
    %both = phi i1 [false, %entry], [%odd, %second]
    br i1 %both, label %yes, label %join
  yes:
    %next = getelementptr i32, ptr %p, i64 1
    store i32 0, ptr %next
    br label %join
  join:
    %q = load ptr, ptr %a
    %again = load i32, ptr %q
    ret i32 %again`);
  assert.equal(count(dag, Op.load), 1);
  assert(dag.blocks.every(({ parameters }) => parameters.length === 0));
});

Deno.test("nothing is promoted at -O0, under optnone, or around setjmp", () => {
  const keepsStore = (attributes: string, callee: string, optLevel: 0 | 2) => {
    const result = compile(
      `define i32 @f(i32 %x) ${attributes} {
        %a = alloca i32
        store i32 %x, ptr %a
        call void @g()
        %v = load i32, ptr %a
        ret i32 %v
      }
      declare void @g() ${callee}`,
      { optLevel, stopAfter: "promote" },
    );
    assert(result._tag === "Right");
    // The fast path has no DAG, so it stops at machine code, which names the slot.
    return /store|slot0/.test(result.right);
  };
  assert(!keepsStore("", "", 2));
  assert(keepsStore("", "", 0) && keepsStore("noinline optnone", "", 2) && keepsStore("", "returns_twice", 2));
});
