import { assert, join } from "../../deps.ts";
import { outcome } from "../../support/outcome.ts";
import { execute, inFolder, machineFor, nativeTest, toolTest } from "../../support/toolchain.ts";
import { waysOf } from "./programs.ts";

const span = (prefix, first, last) => Array.from({ length: last - first + 1 }, (_, i) => prefix + (first + i));

/** `probe(f, after)` fills these registers with ones, calls `f`, and stores them. `used` are those that `f` names. */
const MACHINES = {
  x86_64: {
    general: ["rax", "rdi", "rsi", "rdx", "rcx", "r8", "r9", "r10", "r11"],
    floats: span("xmm", 0, 15),
    others: /^(r1[01]|xmm([89]|1\d))$/,
    used: ["rsi", "r10", "xmm3", "xmm9"],
    enter: "push %rbx; push %r12; push %r13; mov %rdi, %r12; mov %rsi, %rbx",
    fill: (name) => name[0] === "r" ? `mov $-1, %${name}` : `pcmpeqd %${name}, %${name}`,
    call: "call *%r12",
    store: (name, at) => `movq %${name}, ${at}(%rbx)`,
    leave: "pop %r13; pop %r12; pop %rbx; ret",
  },
  aarch64: {
    general: [...span("x", 0, 15), "x18"],
    floats: [...span("d", 0, 7), ...span("d", 16, 31)],
    others: /^(x(9|1\d)|d\d\d)$/,
    used: ["x2", "x10", "d3", "d20"],
    enter: "stp x19, x20, [sp, #-32]!; str x30, [sp, #16]; mov x20, x0; mov x19, x1",
    fill: (name) => name[0] === "x" ? `mov ${name}, #-1` : `movi ${name}, #0xffffffffffffffff`,
    call: "blr x20",
    store: (name, at) => `str ${name}, [x19, #${at}]`,
    leave: "ldr x30, [sp, #16]; ldp x19, x20, [sp], #32; ret",
  },
};

const MODES = ["skip", ...["used", "all"].flatMap((all) => ["", "-gpr", "-arg", "-gpr-arg"].map((some) => all + some))];

nativeTest("each mode of zero-call-used-regs clears its registers, and keeps the result", async (machine) => {
  const { general, floats, others, used, enter, fill, call, store, leave } = MACHINES[machine.name];
  const registers = [...general, ...floats];
  const ir = MODES.map((mode, i) =>
    `define i64 @f${i}() "zero-call-used-regs"="${mode}" {
      call void asm sideeffect "", "${used.map((name) => `~{${name}}`)}"()
      ret i64 42
    }`
  ).join("\n");
  const probe = [enter, ...registers.map(fill), call, ...registers.map((name, i) => store(name, 8 * i)), leave];
  const c = `#include <stdio.h>
    __asm__(".text; probe: ${probe.join("; ")}");
    void probe(void *, long *), ${MODES.map((_, i) => `f${i}()`)};
    const char *names[] = { ${registers.map((name) => `"${name}"`)} };
    void *all[] = { ${MODES.map((_, i) => `f${i}`)} };
    int main() {
      for (int mode = 0; mode < ${MODES.length}; mode++) {
        long after[64];
        probe(all[mode], after);
        printf("%ld", after[0]);
        for (int i = 0; i < ${registers.length}; i++) if (!after[i]) printf(" %s", names[i]);
        printf("\\n");
      }
    }`;
  const clears = (mode, name) =>
    (mode.startsWith("all") || mode !== "skip" && used.includes(name)) &&
    (general.includes(name) || !mode.includes("gpr")) && !(others.test(name) && mode.includes("arg"));
  const expected = MODES.map((mode) => [42, ...registers.slice(1).filter((name) => clears(mode, name))].join(" "));
  for (const options of waysOf(machine)) {
    assert.deepEqual((await machine.run(ir, { c, options })).trim().split("\n"), expected);
  }
});

nativeTest("clearing spares a tail call's arguments, and results of every kind", async (machine) => {
  const long = machine.name === "x86_64" ? "x86_fp80" : "fp128";
  const ir = `@format = constant [7 x i8] c"%d %g \\00"
    define i32 @show(ptr %print, i32 %n, double %x) "zero-call-used-regs"="all" {
      %r = tail call i32 (ptr, ...) %print(ptr @format, i32 %n, double %x)
      ret i32 %r
    }
    define ${long} @square(${long} %x) "zero-call-used-regs"="used" { %r = fmul ${long} %x, %x  ret ${long} %r }
    define i128 @wide(i128 %x) "zero-call-used-regs"="all" { %r = shl i128 %x, 65  ret i128 %r }`;
  const c = `#include <stdio.h>
    int show(void *, int, double);  long double square(long double);  __int128 wide(__int128);
    int main() { show(printf, 3, 2.5); printf("%Lg %d", square(1.5), (int)(wide(3) >> 64)); }`;
  for (const options of waysOf(machine)) assert.equal(await machine.run(ir, { c, options }), "3 2.5 2.25 6");
});

toolTest("with AVX-512, all its registers are cleared", ["objdump", "gcc"], () =>
  inFolder(async (folder) => {
    const { machine } = machineFor("x86_64"), stem = join(folder, "ours");
    const ir = 'define void @f() "zero-call-used-regs"="all" { ret void }';
    for (const fileType of machine.fileTypes) {
      const path = await machine.write(stem, ir, { cpu: "x86-64-v4", fileType });
      if (fileType === "asm") await execute(["gcc", "-c", path, "-o", `${stem}.o`]);
      const code = await execute(["objdump", "-d", `${stem}.o`]);
      const cleared = Array.from(code.matchAll(/\t(?:vxorps|vpxord|kxorw) +%(\w+),%\1,%\1\n/g), ([, name]) => name);
      assert.deepEqual(cleared, [...span("zmm", 16, 31), ...span("k", 0, 7), ...span("xmm", 0, 15)]);
    }
  }));

toolTest("with SVE, its predicates are cleared", ["aarch64-linux-gnu-gcc"], () =>
  inFolder(async (folder) => {
    const { machine } = machineFor("aarch64"), stem = join(folder, "ours");
    const ir = 'define void @f() "zero-call-used-regs"="all" { ret void }';
    for (const fileType of machine.fileTypes) {
      const path = await machine.write(stem, ir, { features: ["+sve"], fileType });
      if (fileType === "asm") await execute([`${machine.triple}-gcc`, "-c", path, "-o", `${stem}.o`]);
      const code = await execute([`${machine.triple}-objdump`, "-d", `${stem}.o`]);
      assert.deepEqual(code.match(/(?<=pfalse\s+)p\d+/g), span("p", 0, 15));
    }
  }));

Deno.test("an unknown mode is refused", () => {
  assert.match(outcome('\ndefine void @f() "zero-call-used-regs"="some" { ret void }'), /^2: .*"some"/);
});
