import { assert } from "../../deps.ts";
import { moduleFlags, outcome } from "../../support/outcome.ts";
import { everyMachine, machineFor, nativeTest, toolTest } from "../../support/toolchain.ts";
import { waysOf } from "./programs.ts";

/** The bytes of one nop, and of a return that leaves the first argument as the result, or nearly. `tag` is Thumb's bit. */
const CODE = {
  x86_64: { nop: 1, leave: "89f8c3" },
  aarch64: { nop: 4, leave: "c0035fd6" },
  riscv64: { nop: 2, leave: "8280" },
  arm: { nop: 4, leave: "1eff2fe1" },
  s390x: { nop: 2, leave: "07fe" },
  i386: { nop: 1, leave: "8b442404c3" },
  thumb: { nop: 2, leave: "7047", tag: 1 },
};

const defined = (name, head) => `define i32 @${name}(i32 %x) ${head} { %r = mul i32 %x, 3  ret i32 %r }`;

/** Prints each record as a function and an offset. */
const listing = (section, names) =>
  `#include <stdio.h>
  #include <stdlib.h>
  #include <string.h>
  #include <sys/mman.h>
  int ${names.map((name) => `${name}(int)`)};
  extern char *__start_${section}[], *__stop_${section}[], **records = __start_${section};
  void list(void) {
    char *functions[] = { ${names.map((name) => `(char *)${name}`)} };
    for (int i = 0; records + i < __stop_${section}; i++) printf("%d ", (int)(records[i] - functions[i]));
  }
  void patch(char *at, const char *bytes, int count) {
    if (mprotect((void *)((long)at & -4096), 8192, 7)) abort();
    memcpy(at, bytes, count);
    __builtin___clear_cache(at, at + count);
  }`;

// These refuse the attribute.
everyMachine({ except: ["ppc64le", "mipsel", "sparc64"] })(
  "patchable entries are listed, keep their alignment, and can be patched",
  async (machine) => {
    const { nop, leave, tag = 0 } = CODE[machine.name];
    const ir = `$shared = comdat any
    ${defined("plain", '"patchable-function-entry"="11"')}
    ${defined("prefixed", '"patchable-function-entry"="1" "patchable-function-prefix"="3" align 32')}
    ${defined("shared", '"patchable-function-entry"="2" comdat')}
    ${defined("without", '"patchable-function-entry"="0"')}`;
    const c = `${listing("__patchable_function_entries", ["plain", "prefixed", "shared"])}
    int (*volatile aligned)(int) = prefixed;
    int main() {
      list();
      printf("%d %d %d %d ", plain(1), prefixed(2), shared(3), (int)aligned % 32);
      printf("%d ", ((int (*)(int))(records[1] + ${tag}))(4));
      patch(records[0], "${leave.replace(/../g, "\\x$&")}", ${leave.length / 2});
      printf("%d", plain(5));
    }`;
    for (const options of waysOf(machine)) {
      assert.equal(await machine.run(ir, { c, options }), `${-tag} ${-3 * nop - tag} ${-tag} 3 6 9 ${tag} 12 5`);
    }
    if (machine.name !== "riscv64") return;
    assert.equal(await machine.run(ir, { c, options: { features: ["+m", "+d"] } }), "0 -12 0 3 6 9 0 12 5");
  },
);

nativeTest("the room to patch follows the marker for calls", async (machine) => {
  const flag = machine.name === "x86_64" ? "cf-protection-branch" : "branch-target-enforcement";
  const ir = defined("f", '"patchable-function-entry"="2"') + moduleFlags({ [flag]: 1 });
  const c = `${listing("__patchable_function_entries", ["f"])} int main() { list(); }`;
  for (const fileType of machine.fileTypes) assert.equal(await machine.run(ir, { c, options: { fileType } }), "4 ");
});

toolTest("the linker drops a record with its function", machineFor("x86_64").programs, async () => {
  const { machine } = machineFor("x86_64");
  const ir = ["dropped", "kept"].map((name) => defined(name, '"patchable-function-entry"="2"')).join("\n");
  const c = `${listing("__patchable_function_entries", ["kept"])} int main() { list(); }`;
  const link = ["-Wl,--gc-sections,-z,start-stop-gc"];
  for (const fileType of machine.fileTypes) {
    assert.equal(await machine.run(ir, { c, link, options: { fileType, functionSections: true } }), "0 ");
  }
});

for (const [name, call, nop] of [["x86_64", "e8", "0f"], ["s390x", "c005", "c004"]]) {
  const { machine, programs } = machineFor(name);
  toolTest(`__mcount_loc lists the calls to __fentry__, or the nops in their place (${name})`, programs, async () => {
    const recorded = '"fentry-call"="true" "mrecord-mcount"';
    const ir = `${defined("f", recorded)}\n${defined("g", `${recorded} "mnop-mcount" "patchable-function-entry"="2"`)}`;
    const c = `${listing("__mcount_loc", ["f", "g"])}
      int main() {
        list();
        for (int i = 0; i < 2; i++) for (int k = 0; k < ${call.length / 2}; k++) printf("%02x", records[i][k] & 255);
        printf(" %d", g(2));
      }`;
    for (const options of waysOf(machine)) {
      const output = await machine.run(ir, { c, options, link: ["-static"] });
      assert.equal(output, `0 ${2 * CODE[name].nop} ${call}${nop} 6`);
    }
  });
}

Deno.test("a function that may be redirected starts with an instruction of two bytes", () => {
  const text = outcome('define void @f() "patchable-function"="prologue-short-redirect" { ret void }');
  assert.match(text, /\.cfi_startproc\s+\.byte 0x66, 0x90\s+ret/);
});

Deno.test("a patchable entry that cannot be made is refused", () => {
  const refusal = (head, triple) => outcome(`\ndefine void @f() ${head} { ret void }`, { triple });
  assert.match(refusal('"patchable-function-entry"="-1"'), /^2: .*expected a number/);
  assert.match(refusal('"patchable-function-prefix"="99999999999"'), /^2: .*expected a number/);
  assert.match(refusal('"patchable-function"="other"'), /^2: .*no such kind/);
  assert.match(refusal('"mnop-mcount"'), /^2: .*fentry-call/);
  assert.match(refusal('"patchable-function-entry"="1"', "arm64-apple-macosx"), /^2: .*only ELF/);
  assert.match(refusal('"patchable-function-entry"="1"', "wasm32"), /^2: .*patchable-function-entry/);
});
