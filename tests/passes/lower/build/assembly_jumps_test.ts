import { everyMachineTest, nativeTest } from "../../../support/toolchain.ts";
import { assertRefused, checkFromC } from "./programs.ts";

/** Each machine's way to jump if a register is zero, and to add one to a register. */
const SNIPPETS = {
  x86_64: { ifZero: (value, label) => `test ${value}, ${value}; jz ${label}`, step: (at) => `inc ${at}` },
  aarch64: { ifZero: (value, label) => `cbz ${value}, ${label}`, step: (at) => `add ${at}, ${at}, 1` },
  riscv64: { ifZero: (value, label) => `beqz ${value}, ${label}`, step: (at) => `addi ${at}, ${at}, 1` },
  arm: { ifZero: (value, label) => `cmp ${value}, #0; beq ${label}`, step: (at) => `add ${at}, ${at}, #1` },
  s390x: { ifZero: (value, label) => `ltgr ${value}, ${value}; je ${label}`, step: (at) => `aghi ${at}, 1` },
  ppc64le: { ifZero: (value, label) => `cmpdi ${value}, 0; beq 0, ${label}`, step: (at) => `addic ${at}, ${at}, 1` },
  mipsel: { ifZero: (value, label) => `beqz ${value}, ${label}`, step: (at) => `addiu ${at}, ${at}, 1` },
  sparc64: { ifZero: (value, label) => `brz ${value}, ${label}; nop`, step: (at) => `add ${at}, 1, ${at}` },
};
Object.assign(SNIPPETS, { i386: SNIPPETS.x86_64, thumb: SNIPPETS.arm });

/** The text once as it is, and once for the fast path. `@NAME$` becomes `@NAME` and `@NAME0`. */
function onBothPaths(ir: string) {
  return ir.replace(/(@\w+)\$/g, "$1") + ir.replace(/(@\w+)\$/g, "$10").replace(/\) \{$/gm, ") noinline optnone {");
}

everyMachineTest("asm goto gives its outputs on every edge, under any pressure", (machine) => {
  const { ifZero, step } = SNIPPETS[machine.name], { word } = machine;
  const count = 36, each = (line) => Array.from({ length: count }, (_, i) => line(i)).join("\n");
  const ir = `
    define ${word} @three$(${word} %a, ${word} %b, ptr %p) {
    entry:
      %r = callbr ${word} asm "${step("$0")}; ${ifZero("$2", "${4:l}")}; ${step("$0")}; ${ifZero("$3", "${5:l}")}",
        "=&r,0,r,r,!i,!i"(${word} 10, ${word} %a, ${word} %b) to label %end [label %first, label %end]
    first:
      %hundreds = mul ${word} %r, 100
      br label %end
    end:
      %result = phi ${word} [%r, %entry], [%r, %entry], [%hundreds, %first]
      ret ${word} %result
    }
    define ${word} @crowded$(${word} %n, ptr %p) {
    entry:
      ${each((i) => `%p${i} = getelementptr ${word}, ptr %p, i32 ${i}\n%v${i} = load volatile ${word}, ptr %p${i}`)}
      br label %loop
    loop:
      %left = phi ${word} [%n, %entry], [%fewer, %again]
      %trips = phi ${word} [0, %entry], [%more, %again]
      %more = callbr ${word} asm "${step("$0")}; ${ifZero("$2", "${3:l}")}", "=&r,0,r,!i"(${word} %trips, ${word} %left)
        to label %again [label %done]
    again:
      call void @pause()
      %fewer = sub ${word} %left, 1
      br label %loop
    done:
      %s0 = mul ${word} %more, 1000
      ${each((i) => `%s${i + 1} = add ${word} %s${i}, %v${i}`)}
      ret ${word} %s${count}
    }
    define ${word} @old$(${word} %a, ${word} %b) {
    entry:
      callbr void asm "${ifZero("$0", "${1:l}")}", "r,X"(${word} %a, ptr blockaddress(@old$, %zero))
        to label %next [label %zero]
    next:
      callbr void asm "${ifZero("$0", "$1")}", "r,i"(${word} %b, ptr blockaddress(@old$, %zero))
        to label %other [label %zero]
    zero:
      %which = phi ${word} [1, %entry], [2, %next]
      ret ${word} %which
    other:
      ret ${word} 3
    }
  `;
  const checks = ["", "0"].map((path) =>
    `CHECK(three${path}(0, 0) == 1100 && three${path}(1, 0) == 12 && three${path}(1, 1) == 12);
     CHECK(crowded${path}(0, ones) == 1036 && crowded${path}(4, ones) == 5036);
     CHECK(old${path}(0, 0) == 1 && old${path}(5, 0) == 2 && old${path}(5, 5) == 3);`
  );
  return checkFromC(
    machine,
    `${onBothPaths(ir)} declare void @pause()`,
    `long three(long, long), crowded(long, long *), old(long, long), three0(long, long), crowded0(long, long *), old0(long, long);
     void pause(void) {}`,
    `long ones[${count}]; for (int i = 0; i < ${count}; i++) ones[i] = 1; ${checks.join("")}`,
  );
});

nativeTest("asm goto stores its outputs, and reads its flags, on every edge", (machine) => {
  const isX86 = machine.name === "x86_64";
  const text = isX86 ? "mov $2, $1; cmp $$5, $2; je ${3:l}" : "mov $1, $2; cmp $2, 5; b.eq ${3:l}";
  const ir = `
    define i32 @f$(i64 %a, ptr %p) {
      %least = callbr i8 asm "${text}", "={@ccle},=&*r,r,!i,~{${
    isX86 ? "rbp" : "x29"
  }}"(ptr elementtype(i64) %p, i64 %a)
        to label %unequal [label %equal]
    unequal:
      %flag = zext i8 %least to i32
      ret i32 %flag
    equal:
      %same = zext i8 %least to i32
      %sum = add i32 %same, 10
      ret i32 %sum
    }
  `;
  return checkFromC(
    machine,
    onBothPaths(ir).replaceAll(" {\n", ' "frame-pointer"="all" {\n'),
    "int f(long, long *), f0(long, long *);",
    ["f", "f0"].map((f) =>
      `{ long n; CHECK(${f}(4, &n) == 1 && n == 4); CHECK(${f}(5, &n) == 11 && n == 5); CHECK(!${f}(6, &n) && n == 6); }`
    ).join(""),
  );
});

nativeTest("asm goto may reach a label through a table of blocks' addresses", (machine) =>
  checkFromC(
    machine,
    onBothPaths(`
      @table$ = constant [2 x ptr] [ptr blockaddress(@f$, %one), ptr blockaddress(@f$, %two)]
      define i32 @f$(i64 %i) {
        %at = getelementptr ptr, ptr @table$, i64 %i
        %label = load ptr, ptr %at
        callbr void asm "${machine.name === "x86_64" ? "jmp *$0" : "br $0"}", "r,!i,!i"(ptr %label)
          to label %never [label %one, label %two]
      never:
        unreachable
      one:
        ret i32 1
      two:
        ret i32 2
      }
    `),
    "int f(long), f0(long);",
    "CHECK(f(0) == 1 && f(1) == 2 && f0(0) == 1 && f0(1) == 2)",
  ));

Deno.test("a callbr that is not asm goto is refused", () => {
  const around = (line) =>
    `declare void @g()\ndefine void @f() {\n${line} to label %a [label %b]\na: ret void\nb: ret void }`;
  assertRefused(around("callbr void @g()"), /anything but inline assembly/, 3);
  assertRefused(around('callbr void asm "", "!i,!i"()'), /do not match/, 3);
  assertRefused('define void @f() {\ncall void asm "", "!i"()\nret void }', /do not match/, 2);
});
