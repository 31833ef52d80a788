import { assert } from "../../../deps.ts";
import { everyMachineTest, type NativeMachine, nativeTest } from "../../../support/toolchain.ts";
import { checkFromC } from "./programs.ts";

/** Whichever of the two is the machine's. */
const either = (machine: NativeMachine) => <T>(x86: T, arm: T) => machine.name === "x86_64" ? x86 : arm;

nativeTest("assembly reads and writes registers, tied, early and named", (machine) => {
  const on = either(machine);
  return checkFromC(
    machine,
    `define i32 @tied(i32 %a, i32 %b) {
       %sum = call i32 asm "${on("add $2, $0", "add ${0:w}, ${1:w}, ${2:w}")}", "=r,0,r"(i32 %a, i32 %b)
       %kept = mul i32 %sum, %a
       ret i32 %kept
     }
     define i64 @early(i64 %a, i64 %b) {
       %r = call i64 asm "${on("mov $1, $0; sub $2, $0", "mov $0, $1; sub $0, $0, $2")}", "=&r,r,r"(i64 %b, i64 %a)
       ret i64 %r
     }
     define i64 @named(i64 %a, i64 %b) {
       %pair = call { i64, i64 } asm "${on("xchg %rax, %rbx", "mov x9, x1; mov x1, x20; mov x20, x9")}",
         "${on("=a,={bx},{rax},1", "={x1},={x20},{x1},1,~{x9}")}"(i64 %a, i64 %b)
       %x = extractvalue { i64, i64 } %pair, 0
       %y = extractvalue { i64, i64 } %pair, 1
       %r = sub i64 %x, %y
       ret i64 %r
     }
     define double @floats(float %a, i64 %bits) {
       %r = call double asm "${
      on("cvtss2sd $1, $0; addsd $2, $0", "fcvt ${0:d}, ${1:s}; fadd ${0:d}, ${0:d}, ${2:d}")
    }",
         "${on("=&x,x,x", "=&w,x,w")}"(float %a, i64 %bits)
       ret double %r
     }
     define i8 @below(i64 %a, i64 %b) {
       %r = call i8 asm "${on("cmp $2, $1", "cmp $1, $2")}", "={@cc${on("b", "lo")}},r,r"(i64 %a, i64 %b)
       ret i8 %r
     }
     define i8 @narrow(i16 %a) {
       %r = call i8 asm "${on("movb ${1:h}, $0", "lsr ${0:w}, ${1:w}, 8")}", "${on("=Q,Q", "=r,r")}"(i16 %a)
       ret i8 %r
     }`,
    `int tied(int, int); long early(long, long), named(long, long); double floats(float, long);
     char below(long, long), narrow(short);`,
    `CHECK(tied(3, 4) == 21); CHECK(early(3, 10) == 7); CHECK(named(3, 10) == 7); CHECK(narrow(0x1234) == 0x12);
     CHECK(floats(0.5, 0x4000000000000000) == 2.5); CHECK(below(1, 2) == 1 && below(2, 1) == 0)`,
  );
});

nativeTest("assembly takes memory, constants and symbols", (machine) => {
  const on = either(machine), add = on("add $2, $0", "add $0, $1, $2");
  return checkFromC(
    machine,
    `@table = internal global [2 x i64] [i64 5, i64 6]
     define i64 @memory(ptr %p, i64 %a) {
       store i64 1, ptr %p
       call void asm "${on("mov $2, %rax; add %rax, $0", "ldr x9, $2; ldr x10, $1; add x9, x9, x10; str x9, $0")}",
         "${on("=*m,*m,m,~{ax}", "=*Q,*Q,m,~{x9},~{x10}")}"(ptr elementtype(i64) %p, ptr elementtype(i64) %p, i64 %a)
       %r = load i64, ptr %p
       ret i64 %r
     }
     define void @choices(ptr %p, i64 %a) {
       %one = call i64 asm "${add}", "=r,0,${on("Ir", "rI")}"(i64 %a, i64 7)
       %two = call i64 asm "${add}", "=r,0,Ir"(i64 %one, i64 5000)
       %three = call i64 asm "${add}", "=r|r,0|0,n|imr"(i64 %two, i64 %a)
       call void asm "${add}", "=*imr,0,X"(ptr elementtype(i64) %p, i64 %three, i64 1)
       ret void
     }
     define i64 @symbol() {
       %r = call i64 asm "${on("mov ${1:c}(%rip), $0", "adrp $0, $1; ldr $0, [$0, :lo12:$1]")}",
         "=r,i"(ptr getelementptr (i8, ptr @table, i64 8))
       ret i64 %r
     }`,
    "long memory(long *, long), symbol(void); void choices(long *, long);",
    "long n; CHECK(memory(&n, 41) == 42); choices(&n, 10); CHECK(n == 5028); CHECK(symbol() == 6)",
  );
});

nativeTest("what assembly clobbers holds no operand, and is saved for the caller", (machine) => {
  const on = either(machine);
  const registers = on(
    "rax rcx rdx rsi rdi r8 r9 rbx rbp r12 r13 r14 r15",
    "x0 x1 x2 x8 x9 x10 x16 x19 x20 x21 x22 x29 x30",
  ).split(" ");
  const wipe = [...registers.map((name) => on(`xor %${name}, %${name}`, `mov ${name}, 0`)), on("", "movi d8, 0")];
  const clobbers = [...registers, on("xmm0", "v8")].map((name) => `~{${name}}`);
  return checkFromC(
    machine,
    `define i64 @wipe(i64 %a, i64 %b) {
       %r = call i64 asm "${wipe.join("\\0A")}\\0A${on("mov $1, $0", "mov $0, $1")}", "=r,r,${clobbers}"(i64 %a)
       %sum = add i64 %r, %b
       ret i64 %sum
     }`,
    "long wipe(long, long); volatile long one = 1; volatile double half = 0.5;",
    `long a = one, b = one * 2, c = one * 3, d = one * 4, e = one * 5; double f = half;
     CHECK(wipe(40, 2) == 42); CHECK(a == 1 && b == 2 && c == 3 && d == 4 && e == 5 && f == 0.5)`,
  );
});

nativeTest("the text of assembly stays text, and appears once", async (machine) => {
  const on = either(machine);
  const text = ".pushsection .rodata\\0A.globl text\\0Atext: .asciz \\22{0} {{é} $$ $(a$|b$)\\22\\0A.popsection";
  const skip = `call void asm sideeffect "${on("jmp", "b")} \${:private}over\${:uid}; .long 0; .Lover\${:uid}:", ""()`;
  await checkFromC(
    machine,
    `define void @f(i1 %c, ptr %p) {
       ${skip}
       ${skip}
       br i1 %c, label %one, label %other
     one:
       store volatile i32 1, ptr %p
       br label %end
     other:
       store volatile i8 2, ptr %p
       br label %end
     end:
       call void asm sideeffect ".set once, 1; .equiv only, 2", ""()
       ret void
     }
     define void @g() {
       ${skip}
       call void asm sideeffect "${text}", ""()
       ret void
     }`,
    "void f(_Bool, int *), g(void); extern char text[];",
    `int n; f(1, &n); g(); CHECK(n == 1); CHECK(!strcmp(text, "{0} {{é} $ a"))`,
  );
});

everyMachineTest("a branch reaches over assembly that is longer than it looks", (machine) =>
  checkFromC(
    machine,
    `define i32 @f(i32 %n) {
       %bit = and i32 %n, 4
       %clear = icmp eq i32 %bit, 0
       br i1 %clear, label %long, label %end, !prof !0
     long:
       call void asm sideeffect ".rept 10000; nop; .endr", ""()
       br label %end
     end:
       ret i32 %n
     }
     !0 = !{!"branch_weights", i32 100, i32 1}`,
    "int f(int);",
    "CHECK(f(4) == 4 && f(3) == 3)",
  ));

nativeTest("assembly marked alignstack may call, in either dialect", (machine) => {
  const on = either(machine);
  return checkFromC(
    machine,
    `define i64 @f(ptr %p) {
       %r = call i64 asm alignstack ${on("inteldialect", "")}
         "${
      on(
        "mov $0, rsp; and $0, $3; add $0, $1; add ${0:k}, $(x$|$2$); sub $0, $$3; add $0, 3",
        "mov $0, sp; and $0, $0, $3; add $0, $0, 42",
      )
    }",
         "=&r,*m,r,n"(ptr elementtype(i64) %p, i32 2, i32 15)
       ret i64 %r
     }`,
    "long f(long *);",
    "long n = 40; CHECK(f(&n) == 42)",
  );
});

nativeTest("empty assembly takes any number of operands, of any type", (machine) =>
  checkFromC(
    machine,
    `define i128 @f(i128 %a, ptr %p) {
       ${Array.from({ length: 40 }, (_, i) => `%p${i} = getelementptr i8, ptr %p, i64 ${i}`).join("\n")}
       call void asm sideeffect "", "${Array(40).fill("r")}"(${Array.from({ length: 40 }, (_, i) => `ptr %p${i}`)})
       %r = call i128 asm "", "=r,0"(i128 %a)
       ret i128 %r
     }`,
    "__int128 f(__int128, void *);",
    "CHECK(f(-5, 0) == -5)",
  ));

nativeTest("assembly that cannot be honoured is refused", (machine) => {
  const on = either(machine), first = on("rax", "x0");
  const outputs = (count: number) =>
    `call { ${Array(count).fill("i64")} } asm "${Array.from({ length: count }, (_, i) => `$${i}`)}",
       "${Array(count).fill("=r")}"()`;
  const refusals: [RegExp, string][] = [
    [/more registers/, outputs(40)],
    [/Cannot allocate registers/, outputs(on(15, 28))],
    [/no such register/, 'call void asm "nop", "~{r99}"()'],
    [/two inputs/, `call void asm "nop", "{${first}},{${first}}"(i64 %n, i64 1)`],
    [/two outputs/, `call { i64, i64 } asm "nop", "={${first}},={${first}}"()`],
    [/constraint "n"/, `call void asm "nop $0", "n"(i64 %n)`],
    [/constraint "I"/, `call void asm "nop $0", "I"(i64 5000)`],
    [/constraint "r" for this i128/, `call void asm "nop $0", "r"(i128 1)`],
    [/constraint "U"/, `call void asm "nop", "U"(i64 %n)`],
    [/no operand 1/, `call void asm "nop $1", "r"(i64 %n)`],
    [/modifier "j"/, `call void asm "nop \${0:j}", "r"(i64 %n)`],
    [/Cannot read "\$"/, `call void asm "nop $x", ""()`],
    [/UTF-8/, `call void asm "nop \\FF", ""()`],
  ];
  for (const [message, line] of refusals) {
    const ir = `define void @f(i64 %n) "frame-pointer"="all" {\n${line}\nret void }`;
    assert.throws(() => machine.compile(ir), message, line);
  }
});
