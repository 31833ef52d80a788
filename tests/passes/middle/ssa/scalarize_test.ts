import { scalarize } from "../../../../passes/middle/ssa/scalarize.ts";
import { assert } from "../../../deps.ts";
import { checkSeeds } from "../seeds.ts";
import { checked, optimized, preservesMeaning } from "../support.ts";
import { BULK, slotProgram } from "./slots.ts";

const INPUTS = [[0, 0], [1, 2], [0x0123456789abcdefn, 0xfedcba9876543211n]];
const wrapped = (body) => `define i64 @f(i64 %a, i64 %b) {\n${body}\n}\ndeclare void @use(ptr)${BULK}`;

Deno.test("scalarizing keeps a program's meaning", () => preservesMeaning([scalarize], { runs: 30 }));

for (const triple of ["x86_64-linux-gnu", "s390x-linux-gnu"]) {
  Deno.test(`overlapping accesses mean the same in registers on ${triple}`, () => {
    const isReached = ({ count }) => count("alloca") === 0;
    checkSeeds(slotProgram, [scalarize], { triple, runs: 60, isReached, leastShare: 0.2, inputs: 2 });
  });
}

const PROMOTED = {
  "a flag in a struct that is copied": `
    %s = alloca { i1, i32 }
    %t = alloca { i1, i32 }
    %flag = trunc i64 %a to i1
    %both = insertvalue { i1, i32 } { i1 false, i32 7 }, i1 %flag, 0
    store { i1, i32 } %both, ptr %s
    call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %s, i64 8, i1 false)
    %back = load i1, ptr %t
    %r = zext i1 %back to i64
    ret i64 %r`,
  "a slot whose address is kept in a struct": `
    %x = alloca i64
    %closure = alloca { i64, ptr }
    store i64 %a, ptr %x
    %field = getelementptr i8, ptr %closure, i64 8
    store ptr %x, ptr %field
    %p = load ptr, ptr %field
    %r = load i64, ptr %p
    ret i64 %r`,
  "two slots that a phi chooses between": `
    entry:
      %x = alloca i64
      %y = alloca i64
      store i64 %a, ptr %x
      store i64 %b, ptr %y
      %less = icmp ult i64 %a, %b
      br i1 %less, label %then, label %end
    then:
      br label %end
    end:
      %p = phi ptr [ %x, %entry ], [ %y, %then ]
      %r = load i64, ptr %p
      ret i64 %r`,
  "an array that is only written": `
    %s = alloca [16 x i64]
    %i = and i64 %a, 15
    %p = getelementptr i64, ptr %s, i64 %i
    store i64 %b, ptr %p
    call void @llvm.memset.p0.i64(ptr %s, i8 1, i64 %i, i1 false)
    ret i64 %b`,
};

for (const [name, body] of Object.entries(PROMOTED)) {
  Deno.test(`no alloca is left of ${name}`, () => {
    assert.equal(checked(wrapped(body), [scalarize], INPUTS).count("alloca"), 0);
  });
}

const KEPT = {
  "a volatile store": "store volatile i64 %a, ptr %s",
  "a call": "call void @use(ptr %s)",
  "a volatile fill": "call void @llvm.memset.p0.i64(ptr %s, i8 0, i64 8, i1 true)",
  "a fill of unknown length": "call void @llvm.memset.p0.i64(ptr %s, i8 0, i64 %a, i1 false)",
  "a store beyond its end": "store i128 0, ptr %s",
  "a marker for a part": "call void @llvm.lifetime.end.p0(i64 4, ptr %s)",
  "a store through a select": `
    %c = icmp eq i64 %a, 0
    %p = select i1 %c, ptr %s, ptr null
    store i64 1, ptr %p`,
  "a select of an address that may not be readable": `
    %c = icmp eq i64 %a, 0
    %other = inttoptr i64 %a to ptr
    %p = select i1 %c, ptr %s, ptr %other
    %v = load i64, ptr %p
    store i64 %v, ptr %s`,
};

for (const [name, use] of Object.entries(KEPT)) {
  Deno.test(`a slot stays in memory for ${name}`, () => {
    const body = `%s = alloca i64\nstore i64 %b, ptr %s\n${use}\n%r = load i64, ptr %s\nret i64 %r`;
    assert(!optimized(wrapped(body), [scalarize]).isChanged);
  });
}

Deno.test("phis stand only where a use needs one", () => {
  const { count } = checked(
    wrapped(`
      entry:
        %live = alloca i64
        %dead = alloca i64
        store i64 %a, ptr %live
        store i64 %a, ptr %dead
        %c = icmp eq i64 %a, 0
        br i1 %c, label %then, label %end
      then:
        store i64 %b, ptr %dead
        %v = load i64, ptr %dead
        store i64 %v, ptr %live
        br label %end
      end:
        %r = load i64, ptr %live
        ret i64 %r`),
    [scalarize],
    INPUTS,
  );
  assert.equal(count("phi"), 1);
});

Deno.test("a copy of a constant is read in its place, unless either may change or it is less aligned", () => {
  const allocas = (kind, align, more) => {
    const body = `
      %s = alloca [4 x i64], align 16
      call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr @table, i64 32, i1 false)
      %p = getelementptr i64, ptr %s, i64 %a
      ${more}
      %r = load i64, ptr %p
      ret i64 %r`;
    const table = `@table = private ${kind} [4 x i64] [i64 1, i64 5, i64 9, i64 2], align ${align}`;
    return optimized(`${wrapped(body)}\n${table}`, [scalarize]).count("alloca");
  };
  assert.equal(allocas("constant", 16, ""), 0);
  assert.equal(allocas("constant", 8, ""), 1);
  assert.equal(allocas("global", 16, ""), 1);
  assert.equal(allocas("constant", 16, "store i64 %b, ptr %s"), 1);
});
