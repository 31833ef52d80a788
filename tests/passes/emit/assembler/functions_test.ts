/** Assembly among compiled code: programs are run from objects, and in the JIT. */

import { compile, CompileCache, compileParallel, jit, unwrap } from "../../../../mod.ts";
import { assert } from "../../../deps.ts";
import { errorOf, moduleOf, quoted } from "../../../support/assembler.ts";
import { machineFor, toolTest } from "../../../support/toolchain.ts";

const { machine, programs } = machineFor("x86_64");
const statement = (text) => `call void asm sideeffect ${quoted(text)}, ""()`;

/** Each function adds a record to one table, as probes and exception tables do. */
const probe = (number) =>
  statement(`990: nop
    .ifndef base
      .pushsection .rodata.base, "a"; base: .byte 0; .popsection
    .endif
    record 990b, ${number}`);

const PROGRAM = `${
  moduleOf(String.raw`
    .macro record place, number
      .pushsection records, "a"; .long \place - .; .byte \number; .popsection
    .endm
    .globl triple; .type triple, @function
    triple: .cfi_startproc; leal (%rdi,%rdi,2), %edi; jmp same; .cfi_endproc
    .section .rodata; .globl answer; answer: .long 42; LIMIT = 10`)
}
  @answer = external global i32
  @__start_records = external global i8
  @__stop_records = external global i8
  @counter = internal global i32 5
  declare i32 @triple(i32)
  define internal i32 @same(i32 %x) { ret i32 %x }

  define i32 @sum(i32 %n) {
    ${probe(1)}
    %r = call {i32, i32} asm ${
  quoted("xorl $0, $0; 1: addl $1, $0; .rept 60; nopl (%rax); .endr; decl $1; jnz 1b; addl $$LIMIT, $0")
}, "=&r,=r,1,~{flags}"(i32 %n)
    %sum = extractvalue {i32, i32} %r, 0
    %small = icmp ult i32 %n, 3
    br i1 %small, label %done, label %far
  far:
    ${statement("jmp 2f; .skip 200, 0xcc; 2:")}
    br label %done
  done:
    ret i32 %sum
  }

  define i32 @intel(i32 %x) {
    ${probe(2)}
    %y = call i32 asm inteldialect ${
  quoted("lea $0, [${1:q} + 2*${1:q}]\nadd $0, dword ptr $2\nadd $0, dword ptr [rip + ${3:P}]")
}, "=&r,r,*m,i,~{flags}"(i32 %x, ptr elementtype(i32) @answer, ptr @counter)
    ret i32 %y
  }

  define i32 @slow(i32 %x) {
    %y = call i32 asm sideeffect ${
  quoted("testl $0, $0; js 1f; 2:\n.subsection 1\n1: negl $0; jmp 2b\n.previous")
}, "=r,0,~{flags}"(i32 %x)
    ret i32 %y
  }

  define i32 @all() {
    %a = call i32 @sum(i32 4)
    %b = call i32 @intel(i32 %a)
    %c = call i32 @triple(i32 %b)
    %negative = sub i32 0, %c
    %d = call i32 @slow(i32 %negative)
    %start = ptrtoint ptr @__start_records to i32
    %stop = ptrtoint ptr @__stop_records to i32
    %size = sub i32 %stop, %start
    %thousands = mul i32 %size, 1000
    %e = add i32 %d, %thousands
    ret i32 %e
  }`;

/** Two records of five bytes, and 3 * (3 * (10 + 10) + 42 + 5). */
const ANSWER = 10321;

toolTest("inline and module assembly run alike from assembly and from objects", programs, async () => {
  const c = `int all(void); int main() { printf("%d", all()); }`;
  for (
    const options of [{ fileType: "asm" }, { fileType: "obj" }, {
      fileType: "obj",
      optLevel: 0,
      functionSections: true,
    }]
  ) {
    assert.equal(await machine.run(PROGRAM, { c, options }), `${ANSWER}`);
  }
});

Deno.test("the JIT runs assembly", { ignore: Deno.build.target !== "x86_64-unknown-linux-gnu" }, () => {
  using program = unwrap(jit(PROGRAM));
  assert.equal(program.functions.all(), ANSWER);
  assert.match(jit(moduleOf('.section code, "awx"; nop')).left.message, /writable and executable/);
  assert.match(jit(moduleOf(".section note; x: .byte 1; .data; .quad x")).left.message, /lacks the flag "a"/);
});

toolTest("an unwinder gets through assembly that moves the stack pointer", programs, async () => {
  const ir = `define void @through(ptr %callee) uwtable {
    call void asm sideeffect alignstack ${
    quoted("subq $$48, %rsp; .cfi_adjust_cfa_offset 48; call *$0; addq $$48, %rsp; .cfi_adjust_cfa_offset -48")
  }, "r,~{rax},~{rcx},~{rdx},~{rsi},~{rdi},~{r8},~{r9},~{r10},~{r11},~{memory}"(ptr %callee)
    ret void
  }`;
  const c = `void through(void (*)(void));
    static void *caller;
    static void look(void) { void *found[4]; printf("%d", backtrace(found, 4) == 4 && found[3] == caller); }
    int main() { caller = __builtin_return_address(0); through(look); }`;
  assert.equal(await machine.run(ir, { c, options: { fileType: "obj" } }), "1");
});

Deno.test("workers and the cache give the same object, and an error keeps its line as its function moves", async () => {
  const options = { fileType: "obj" }, cache = new CompileCache(), expected = unwrap(compile(PROGRAM, options));
  assert.deepEqual(unwrap(await compileParallel(PROGRAM, { ...options, jobs: 2 })), expected);
  for (const _ of [1, 2]) assert.deepEqual(unwrap(compile(PROGRAM, { ...options, cache })), expected);
  const wrong = `define void @f() {\n  ${statement("nop")}\n  ${statement("nop\nfrobnicate")}\n  ret void\n}`;
  assert.equal(errorOf(wrong, { cache }).line, 3);
  assert.equal(errorOf(`\n\n${wrong}`, { cache }).line, 5);
});

Deno.test("the tables for exceptions still find their code after assembly that grew", () => {
  const withFiller = (text) =>
    `declare void @thrower()
    declare i32 @personality(...)
    define void @f() personality ptr @personality {
      ${statement(text)}
      invoke void @thrower() to label %done unwind label %pad
    pad:
      %caught = landingpad { ptr, i32 } cleanup
      resume { ptr, i32 } %caught
    done:
      ret void
    }`;
  const objectOf = (text) => unwrap(compile(withFiller(text), { fileType: "obj" }));
  assert.deepEqual(
    objectOf("jmp 1f; .skip 2f - 1f + 199; 1: nop; 2:"),
    objectOf(".byte 0xe9; .long 200; .zero 200; nop"),
  );
});

Deno.test("assembly that clashes with the compiler's own output is refused", () => {
  const within = (text) => `@g = global i32 0\ndefine void @f() {\n  ${statement(text)}\n  ret void\n}`;
  const cases = {
    "g:": "already defined",
    "f:": "already defined",
    ".data": "another section",
    ".cfi_startproc": "open",
  };
  for (const [text, reason] of Object.entries(cases)) {
    const { message, line } = errorOf(within(text));
    assert(message.includes(reason) && line === 3, `${text}: ${line}: ${message}`);
  }
});
