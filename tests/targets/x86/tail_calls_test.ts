import { assert } from "../../deps.ts";
import { testOn } from "../../support/toolchain.ts";

const guarded = (name: string, callee: string, weights: string) => `
  define i32 @${name}(i32 %x) {
    %big = icmp sgt i32 %x, 9
    br i1 %big, label %call, label %skip, !prof !{!"branch_weights", ${weights}}
  call:
    %r = tail call i32 @${callee}(i32 %x)
    ret i32 %r
  skip:
    ret i32 -1
  }`;

testOn("x86_64")("a branch goes straight to the function that it would only jump to", async (machine) => {
  const ir = `declare i32 @twice(i32)\ndeclare i32 @abs(i32)\ndeclare i32 @toupper(i32) nonlazybind
    ${guarded("rare", "twice", "i32 1, i32 9")}
    ${guarded("usual", "abs", "i32 9, i32 1")}
    ${guarded("throughTable", "toupper", "i32 1, i32 9")}`;
  const c = `
    #include <stdio.h>
    int rare(int), usual(int), throughTable(int);
    int twice(int x) { return 2 * x; }
    int main(void) { for (int x = 9; x < 99; x += 88) printf("%d %d %d ", rare(x), usual(x), throughTable(x)); }`;
  assert.deepEqual(machine.compile(ir).match(/j\w+\s+\*?[a-z]+/g)!.map((jump) => jump.split(/\s+/)), [
    ["jg", "twice"],
    ["jg", "abs"],
    ["jmp", "*toupper"],
  ]);
  for (const options of [{}, { fileType: "obj" }, { x86AssemblySyntax: "intel" }]) {
    assert.equal(await machine.run(ir, { c, options }), "-1 -1 -1 194 97 65 ");
  }
});
