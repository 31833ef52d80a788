/** Naked functions, named and reserved registers, pairs, and the x87 stack. */

import { compile } from "../../../../mod.ts";
import { assert } from "../../../deps.ts";
import { everyMachine, machineFor, toolTest } from "../../../support/toolchain.ts";
import { assertRefused, checkFromC } from "./programs.ts";

const MACHINES = {
  x86_64: {
    sum: "lea (%rdi,%rsi), %rax",
    leave: "ret",
    stack: "rsp",
    frame: "rbp",
    base: "rbx",
    scratch: [],
    copy: (to, from) => `mov ${from}, ${to}`,
    spell: (name) => `%${name}`,
  },
  aarch64: {
    sum: "add x0, x0, x1",
    leave: "ret",
    stack: "sp",
    frame: "x29",
    base: "x19",
    scratch: ["x16", "x17", "lr"],
  },
  riscv64: {
    sum: "add a0, a0, a1",
    leave: "ret",
    stack: "sp",
    frame: "s0",
    base: "s1",
    scratch: ["t6", "ra"],
    copy: (to, from) => `mv ${to}, ${from}`,
  },
  arm: { sum: "add r0, r0, r1", leave: "bx lr", stack: "sp", frame: "r11", base: "r6", scratch: ["r12"] },
  s390x: {
    sum: "agr %r2, %r3",
    leave: "br %r14",
    stack: "r15",
    frame: "r11",
    base: "r13",
    scratch: ["r0", "r1"],
    copy: (to, from) => `lgr ${to}, ${from}`,
    spell: (name) => `%${name}`,
  },
  i386: {
    sum: "mov 4(%esp), %eax; add 8(%esp), %eax",
    leave: "ret",
    stack: "esp",
    frame: "ebp",
    base: "esi",
    scratch: ["ebx"],
    copy: (to, from) => `mov ${from}, ${to}`,
    spell: (name) => `%${name}`,
  },
  thumb: { sum: "add r0, r0, r1", leave: "bx lr", stack: "sp", frame: "r7", base: "r6", scratch: ["r12"] },
  ppc64le: {
    sum: "add 3, 3, 4",
    leave: "blr",
    stack: "r1",
    frame: "r31",
    base: "r30",
    scratch: ["r0", "r12"],
    copy: (to, from) => `mr ${to}, ${from}`,
    spell: (name) => name.slice(1),
  },
  mipsel: {
    sum: "addu $$2, $$4, $$5",
    leave: "jr $$31",
    stack: "$29",
    frame: "$30",
    base: "$23",
    scratch: ["$1", "$31"],
    copy: (to, from) => `move ${to}, ${from}`,
    spell: (name) => `$${name}`,
  },
};

function factsOf({ name, word }) {
  return { word, copy: (to, from) => `mov ${to}, ${from}`, spell: (register) => register, ...MACHINES[name] };
}

/** The attributes that send a function down each path, and the ending that its name gets. */
const PATHS = [["", ""], ["noinline optnone", "0"]];
const onBothPaths = (write) => PATHS.map(([attributes, ending]) => write(ending, attributes)).join("\n");

// A naked function of SPARC's cannot use its parameters.
everyMachine({ except: ["sparc64"] })("a naked function is only its assembly", (machine) => {
  const { sum, leave, word, stack, base, copy, spell } = factsOf(machine);
  const parameters = Array(12).fill(word).join(", "), insistent = '"frame-pointer"="all" sspreq';
  const result = {
    x86_64: "rax",
    aarch64: "x0",
    riscv64: "a0",
    arm: "r0",
    s390x: "r2",
    i386: "eax",
    thumb: "r0",
    ppc64le: "r3",
    mipsel: "$2",
  }[machine.name];
  return checkFromC(
    machine,
    onBothPaths((ending, attributes) => `
      define ${word} @sum${ending}(${parameters}, ...) naked ${attributes} ${insistent} {
        call void asm sideeffect "${sum}; ${leave}", "~{${base}},~{${stack}}"()
        unreachable
      }
      define ${word} @falls${ending}(${word}, ${word}) naked ${attributes} ${insistent} {
        br label %body
      body:
        call void asm sideeffect alignstack "${sum}", ""()
        ret ${word} undef
      }
      define ${word} @second${ending}(${word} %a, ${word} %b) naked ${attributes} {
        call void asm sideeffect "${copy(spell(result), "$0")}; ${leave}", "r"(${word} %b)
        unreachable
      }`),
    onBothPaths((ending) => `long sum${ending}(long, long), falls${ending}(long, long), second${ending}(long, long);`),
    onBothPaths((ending) =>
      `CHECK(sum${ending}(3, 4) == 7 && falls${ending}(5, 6) == 11 && second${ending}(1, 2) == 2);`
    ),
  );
});

const SPARC = machineFor("sparc64");

toolTest("a naked function opens no register window, and is refused where it would need one", SPARC.programs, () => {
  const naked = (text, operand = "") =>
    `define i64 @f(i64 %a, i64 %b) naked {
      call void asm sideeffect "${text}", "${operand && "r"}"(${operand})
      ret i64 undef
    }`;
  for (const operand of ["i64 %b", "ptr @elsewhere"]) {
    const ir = `@elsewhere = external global i8\n${naked("mov $0, %o0", operand)}`;
    assert.throws(() => SPARC.machine.compile(ir), /needs a register window/);
  }
  return checkFromC(SPARC.machine, naked("add %o0, %o1, %o0"), "long f(long, long);", "CHECK(f(3, 4) == 7)");
});

Deno.test("a naked function has no frame on MSP430 either, and is refused where it would need one", () => {
  const naked = (body) => `define void @f() naked "frame-pointer"="all" {\n${body}\nunreachable }`;
  const { right } = compile(naked('call void asm "reti", "~{r10}"()'), { triple: "msp430" });
  assert.deepEqual(right.match(/^\t[a-z].*/gm), ["\treti"]);
  assertRefused(naked("%p = alloca i8\nstore volatile i8 0, ptr %p"), /needs room on the stack/, 1);
  assert.match(compile(naked(""), { triple: "wasm32" }).left.message, /naked function for wasm32/);
});

// SPARC's frame pointer is its caller's stack pointer, where a window may be spilled at any moment.
everyMachine({ except: ["sparc64"] })(
  "assembly may borrow the frame's pointers, the stack pointer and scratch registers",
  (machine) => {
    const { word, stack, frame, base, scratch, copy, spell } = factsOf(machine);
    const borrowed = [frame, base, ...scratch];
    // The frame is realigned, of varying size, and so large that its slots need a scratch register.
    const through = (register, i) => `
    %in${i} = call ${word} asm "${copy("$0", spell(register))}", "=r,{${register}}"(${word} %v${i})
    %out${i} = call ${word} asm "${copy(spell(register), "$1")}", "={${register}},r"(${word} %in${i})
    call void asm sideeffect "${copy(spell(register), "$0")}", "r,~{${register}}"(${word} 0)
    %kept${i} = load volatile ${word}, ptr %local
    %v${i + 1} = add ${word} %out${i}, %kept${i}`;
    return checkFromC(
      machine,
      onBothPaths((ending, attributes) => `
      define ${word} @f${ending}(${word} %v0) ${attributes} {
        %local = alloca [9000 x ${word}], align 128
        %some = alloca i8, ${word} %v0
        store volatile i8 0, ptr %some
        store volatile ${word} 1, ptr %local
        ${borrowed.map(through).join("")}
        %before = call ${word} @llvm.read_register.${word}(metadata !0)
        %after = call ${word} asm sideeffect "nop", "={${stack}},{${stack}}"(${word} %before)
        call void @llvm.write_register.${word}(metadata !0, ${word} %after)
        %moved = sub ${word} %after, %before
        %r = add ${word} %v${borrowed.length}, %moved
        ret ${word} %r
      }
      define ${word} @top${ending}() ${attributes} {
        call void asm sideeffect "", "~{${stack}}"()
        %r = call ${word} @llvm.read_volatile_register.${word}(metadata !0)
        ret ${word} %r
      }
      define ${word} @frame${ending}() ${attributes} {
        %r = call ${word} @llvm.read_register.${word}(metadata !1)
        ret ${word} %r
      }`) + `
      !llvm.named.register.${stack} = !{!0}
      !0 = !{!"${stack}\\00"}
      !1 = !{!"${frame}"}`,
      onBothPaths((ending) => `long f${ending}(long); char *top${ending}(void), *frame${ending}(void);`) +
        "static int isNear(char *ours, char *theirs) { return theirs < ours && ours - theirs < 1000; }",
      onBothPaths((ending) =>
        `{ char here; CHECK(f${ending}(40) == ${40 + borrowed.length});
         CHECK(isNear(&here, top${ending}())); CHECK(isNear(&here + 16, frame${ending}())); }`
      ),
    );
  },
);

Deno.test("a frame pointer that is never allocated cannot be clobbered", () => {
  for (const [triple, name] of [["sparc64-linux-gnu", "i6"], ["hexagon-unknown-linux-musl", "r30"]]) {
    const ir = `target triple = "${triple}"\ndefine void @f() {\ncall void asm "nop", "~{${name}}"()\nret void }`;
    assertRefused(ir, /clobbers .*, the frame pointer/, 3);
  }
});

Deno.test("a register that may hold anything cannot be reached by name", () => {
  const reading = (name) =>
    `target triple = "x86_64-linux-gnu"\ndefine i64 @f() {\n%r = call i64 @llvm.read_register.i64(metadata !0)\nret i64 %r }
     !0 = !{!"${name}"}`;
  assertRefused(reading("rbx"), /%rbx by name: it is not reserved/, 3);
  assertRefused(reading("cr3"), /Cannot reach the register "cr3"/, 3);
  assertRefused(reading("xmm0"), /Cannot reach the register "xmm0"/, 3);
});

function testOn(name, title, ir, prelude, checks) {
  const { machine, programs } = machineFor(name);
  toolTest(`${title} (${name})`, programs, () =>
    checkFromC(
      machine,
      onBothPaths((ending, attributes) => ir.replace(/(@\w+)\$/g, `$1${ending}`).replace(/ \{$/gm, ` ${attributes} {`)),
      onBothPaths((ending) => prelude.replaceAll("$", ending)),
      onBothPaths((ending) => `{ ${checks.replaceAll("$", ending)}; }`),
    ));
}

const X87 = `
  define x86_fp80 @logarithm$(x86_fp80 %x, x86_fp80 %y) MORE {
    %r = call x86_fp80 asm "fyl2x", "={st},{st(1)},{st},~{st(1)}"(x86_fp80 %y, x86_fp80 %x)
    ret x86_fp80 %r
  }
  define double @scale$(double %x, float %n) MORE {
    %r = call double asm "fscale", "=t,0,u"(double %x, float %n)
    ret double %r
  }
  define double @split$(double %x) MORE {
    %both = call { double, float } asm "fxtract", "=t,=u,0"(double %x)
    %fraction = extractvalue { double, float } %both, 0
    %exponent = extractvalue { double, float } %both, 1
    %wide = fpext float %exponent to double
    %r = fsub double %wide, %fraction
    ret double %r
  }
  define x86_fp80 @loose$(x86_fp80 %a, x86_fp80 %b, x86_fp80 %c) MORE {
    %r = call x86_fp80 asm inteldialect "fmul $0, $2; fsub $0, $3", "={st},0,f,f"(x86_fp80 %a, x86_fp80 %b, x86_fp80 %c)
    ret x86_fp80 %r
  }
  define i32 @rounded$(x86_fp80 %x, ptr %p) MORE {
    call void asm sideeffect "fistpl $0", "=*m,t,~{st}"(ptr elementtype(i32) %p, x86_fp80 %x)
    %less = call i8 asm "fucomi $2, $1", "={@ccb},t,f"(x86_fp80 %x, x86_fp80 0xK3FFF8000000000000000)
    %r = zext i8 %less to i32
    ret i32 %r
  }`;

for (const [more, title] of [["", "operands"], ['noredzone "target-features"="+avx"', "operands without a red zone"]]) {
  testOn(
    "x86_64",
    `x87 ${title} leave the stack empty`,
    X87.replaceAll("MORE", more),
    `long double logarithm$(long double, long double), loose$(long double, long double, long double);
     double scale$(double, float), split$(double); int rounded$(long double, int *);`,
    // Nine leaks would overflow the stack.
    `for (int i = 0, n; i < 10; i++) {
       CHECK(logarithm$(8, 5) == 15 && scale$(3, 4) == 48 && split$(12) == 1.5 && loose$(3, 4, 5) == 7);
       CHECK(rounded$(0.25, &n) == 1 && n == 0 && rounded$(6.75, &n) == 0 && n == 7);
     }`,
  );
}

Deno.test("x87 operands that break the stack's rules are refused", () => {
  const refusals = [
    [/outputs must be at the top/, 'call double asm "fld1", "=u"()'],
    [/outputs must be at the top/, 'call double asm "fld1", "=f"()'],
    [/inputs must be at the top/, 'call void asm "fnop", "u"(double 1.0)'],
    [/that it pops must be at the top/, 'call void asm "fnop", "t,u,~{st(1)}"(double 1.0, double 1.0)'],
    [/at most 6/, `call void asm "fnop", "${Array(7).fill("f")}"(${Array(7).fill("double 1.0")})`],
    [/constraint "t" for this i32/, 'call void asm "fnop", "t"(i32 1)'],
  ];
  for (const [message, line] of refusals) {
    assertRefused(`target triple = "x86_64-linux-gnu"\ndefine void @f() {\n${line}\nret void }`, message, 3);
  }
});

testOn(
  "x86_64",
  "a value takes rdx and rax together, and memory may be in a segment or be called by its name",
  `define i128 @product$(i64 %a, i64 %b) {
     %r = call i128 asm "mulq $2", "=A,{ax},r"(i64 %a, i64 %b)
     ret i128 %r
   }
   define i32 @called$() {
     %r = call i32 asm alignstack inteldialect "call \${1:P}", "={ax},*m"(ptr elementtype(i32 ()) @seven$)
     ret i32 %r
   }
   define internal i32 @seven$() {
     ret i32 7
   }
   define ptr @thread$() {
     %r = call ptr asm "mov $1, $0", "=r,*m"(ptr addrspace(257) elementtype(ptr) null)
     ret ptr %r
   }
   define i64 @next$(i64 %a) {
     %r = call i64 asm "lea 1\${1:a}, $0", "=r,p"(i64 %a)
     ret i64 %r
   }`,
  "unsigned __int128 product$(long, long); int called$(void); long next$(long); void *thread$(void);",
  `CHECK(product$(1L << 40, 3L << 40) == (unsigned __int128) 3 << 80); CHECK(called$() == 7 && next$(1) == 2);
   CHECK(thread$() == __builtin_thread_pointer())`,
);

testOn(
  "aarch64",
  "system registers and the upper halves of saved registers can be named",
  `define i64 @thread$() {
     %a = call i64 @llvm.read_volatile_register.i64(metadata !{!"tpidr_el0"})
     call void @llvm.write_register.i64(metadata !{!"3:3:13:0:2"}, i64 %a)
     ret i64 %a
   }
   define i32 @lanes$(i32 %a) {
     %v = insertelement <4 x i32> zeroinitializer, i32 %a, i32 3
     %twice = call <4 x i32> asm "add v9.4s, v8.4s, v8.4s", "={v9},{v8}"(<4 x i32> %v)
     call void @clear$()
     %r = extractelement <4 x i32> %twice, i32 3
     ret i32 %r
   }
   declare void @clear$()`,
  `void *thread$(void); int lanes$(int); void clear$(void) { __asm__ volatile("fmov d8, d8; fmov d9, d9"); }`,
  "CHECK(thread$() == __builtin_thread_pointer() && lanes$(21) == 42)",
);

testOn(
  "arm",
  "a doubleword takes an even and an odd register",
  `define i64 @load$(ptr %p) {
     %r = call i64 asm "ldrexd $0, \${0:H}, $1", "=&r,*Q,~{q0},~{d20},~{dirflag}"(ptr elementtype(i64) %p)
     ret i64 %r
   }
   define i64 @add$(i64 %a, i64 %b) {
     %r = call i64 asm "adds \${0:Q}, \${0:Q}, \${2:Q}; adc \${0:R}, \${0:R}, \${2:R}", "=&r,0,{r4}"(i64 %a, i64 %b)
     ret i64 %r
   }
   define i32 @constants$() {
     %r = call i32 asm "mvn $0, #\${1:B}; sub $0, $0, $2; movt $0, #\${3:L}", "=^Te,K,J,i"(i32 -256, i32 1, i32 65538)
     ret i32 %r
   }`,
  "long long load$(long long *), add$(long long, long long); int constants$(void);",
  `long long n = 0x100000002; CHECK(load$(&n) == n && add$(0xffffffff, n) == 0x200000001 && constants$() == 0x2feff)`,
);

testOn(
  "s390x",
  "a quadword takes an even and an odd register, and the condition code is an output",
  `define void @product$(ptr %p, i64 %a, i64 %b) {
     %wide = zext i64 %a to i128
     %r = call i128 asm "mlgr $0, $2; aghi \${0:N}, 1", "=&r,0,r"(i128 %wide, i64 %b)
     store i128 %r, ptr %p
     ret void
   }
   define signext i32 @order$(i64 %a, ptr %p) {
     %r = call i32 asm "cg $1, \${2:O}(\${2:R})", "={@cc},d,*Q,~{a2},~{v20}"(i64 %a, ptr elementtype(i64) %p)
     ret i32 %r
   }`,
  "void product$(__int128 *, long, long); int order$(long, long *);",
  `__int128 r; long five = 5; product$(&r, 1L << 40, 3L << 40); CHECK(r == ((__int128) 3 << 80) + 1);
   CHECK(order$(5, &five) == 0 && order$(4, &five) == 1 && order$(6, &five) == 2)`,
);

testOn(
  "riscv64",
  "modifiers choose between a register and a constant, and a pair holds two words",
  `define i64 @sums$(i64 %a) {
     %one = call i64 asm "add\${2:i} $0, \${1:z}, $2", "=^cr,rJ,rI,~{vl},~{v3}"(i64 0, i64 %a)
     %two = call i64 asm "add\${2:i} $0, \${1:z}, $2", "=r,rJ,rI"(i64 %one, i64 5)
     %three = call i64 asm ".word 0x100013 | \${0:N} << 7 | \${1:N} << 15", "=r,r"(i64 %two)
     ret i64 %three
   }
   define i128 @swap$(i128 %a) {
     %r = call i128 asm "xor $0, $0, a5", "=R,0"(i128 %a)
     ret i128 %r
   }
   define i64 @boxed$(i16 %bits) {
     %half = bitcast i16 %bits to half
     %r = call i64 asm "fmv.x.w $0, $1", "=r,f"(half %half)
     ret i64 %r
   }`,
  "long sums$(long), boxed$(short); __int128 swap$(__int128);",
  "CHECK(sums$(10) == 16 && swap$((__int128) 6 << 64 | 3) == ((__int128) 6 << 64 | 5) && boxed$(0x3c00) == -0xc400)",
);
