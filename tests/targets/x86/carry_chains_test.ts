import { assert } from "../../deps.ts";
import { testOn } from "../../support/toolchain.ts";

const test = testOn("x86_64");
const KINDS = ["add", "sub"];

/** Each word is stored before the next is loaded. `extra` may do more with a word's values, named with `#`. */
function byWords(name: string, kind: string, type: string, extra = "") {
  const words = [0, 1, 2, 3].map((i) =>
    `%p# = getelementptr ${type}, ptr %a, i64 #
     %q# = getelementptr ${type}, ptr %b, i64 #
     %x# = load ${type}, ptr %p#
     %y# = load ${type}, ptr %q#
     %u# = call {${type}, i1} @llvm.u${kind}.with.overflow.${type}(${type} %x#, ${type} %y#)
     %t# = extractvalue {${type}, i1} %u#, 0
     %v# = call {${type}, i1} @llvm.u${kind}.with.overflow.${type}(${type} %t#, ${type} ${i ? `%c${i - 1}` : 0})
     %s# = extractvalue {${type}, i1} %v#, 0
     %e# = extractvalue {${type}, i1} %u#, 1
     %f# = extractvalue {${type}, i1} %v#, 1
     %o# = or i1 %e#, %f#
     %c# = zext i1 %o# to ${type}
     store ${type} %s#, ptr %p#
     ${extra}\n`.replaceAll("#", String(i))
  );
  return `define void @${name}(ptr %a, ptr %b) {\n${words.join("")}
    %top = getelementptr ${type}, ptr %a, i64 4
    store ${type} %c3, ptr %top
    ret void\n}`;
}

const whole = (name: string, kind: string, bits: number) =>
  `define void @${name}(ptr %a, ptr %b) {
    %x = load i${bits}, ptr %a, align 8
    %y = load i${bits}, ptr %b, align 8
    %s = ${kind} i${bits} %x, %y
    store i${bits} %s, ptr %a, align 8
    ret void\n}`;

const EXTRAS = [
  "",
  "call void @disturb()",
  "%m# = xor i64 %s#, %y#\nstore i64 %m#, ptr %q#",
  "store i64 %t#, ptr %q#",
  "%h# = zext i1 %e# to i64\nstore i64 %h#, ptr %q#",
  "store i64 %c#, ptr %q#",
];

test("long sums and differences carry as they do unoptimized", async (machine) => {
  const functions = KINDS.flatMap((kind) => [
    ...[192, 256, 1024].map((bits) => (name: string) => whole(name, kind, bits)),
    (name: string) => byWords(name, kind, "i32"),
    ...EXTRAS.map((extra) => (name: string) => byWords(name, kind, "i64", extra)),
  ]);
  const plain = (text: string) => text.replace("%b) {", "%b) noinline optnone {");
  const ir = "declare void @disturb()\n" +
    functions.map((write, i) => `${write(`f${i}`)}\n${plain(write(`g${i}`))}`).join("\n");
  const c = `
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    void disturb(void) { __asm__("cmc"); }
    void ${functions.map((_, i) => `f${i}(long *, long *), g${i}(long *, long *)`)};
    int main(void) {
      void (*pairs[][2])(long *, long *) = {${functions.map((_, i) => `{f${i}, g${i}}`)}};
      long edges[] = {0, 1, -1, -1, -2, 1L << 63, 0xffffffff}, ours[32], theirs[32], same = 0;
      for (int f = 0; f < ${functions.length}; f++)
        for (int round = 0; round < 1000; round++) {
          for (int i = 0; i < 32; i++) ours[i] = theirs[i] = edges[rand() % 7];
          pairs[f][0](ours, ours + 16);
          pairs[f][1](theirs, theirs + 16);
          same += !memcmp(ours, theirs, sizeof ours);
        }
      printf("%ld", same);
    }`;
  assert.equal(await machine.run(ir, { c }), String(functions.length * 1000));
});

test("a carry that only the next word needs stays in the flags", (machine) => {
  for (const kind of KINDS) {
    assert.doesNotMatch(machine.compile(whole("f", kind, 512)), /setb/);
    assert.equal(machine.compile(byWords("f", kind, "i64")).match(/setb/g)!.length, 1);
  }
});
