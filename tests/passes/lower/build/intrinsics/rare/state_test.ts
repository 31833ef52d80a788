import { assert } from "../../../../../deps.ts";
import { everyMachineTest } from "../../../../../support/toolchain.ts";
import { checkFromC } from "../../programs.ts";

const giving = (name, type, call, attributes = "") =>
  `define ${type} @${name}() ${attributes} { %r = call ${type} @llvm.${call} ret ${type} %r }\n`;

/** Only the system may read ARM's cycle counter, qemu's for MIPS stands still, and SPARC has none here. */
const COUNTERS = {
  aarch64: ["cycles", "steady"],
  riscv64: ["cycles", "steady"],
  ppc64le: ["cycles", "steady"],
  arm: [],
  thumb: [],
  mipsel: [],
  sparc64: [],
};

everyMachineTest("the counters go on, and the thread pointer is the thread's", (machine) => {
  const counting = COUNTERS[machine.name] ?? ["cycles"];
  // gcc has no built-in function for these.
  const register = { ppc64le: "r13", sparc64: "g7" }[machine.name];
  const theirs = register ? `({ register void *tp __asm__("${register}"); tp; })` : "__builtin_thread_pointer()";
  return checkFromC(
    machine,
    giving("cycles", "i64", "readcyclecounter()") + giving("steady", "i64", "readsteadycounter()") +
      giving("thread", "ptr", "thread.pointer()") +
      "define void @flush(ptr %a, ptr %b) { call void @llvm.clear_cache(ptr %a, ptr %b) ret void }",
    "#include <unistd.h>\nuint64_t cycles(void), steady(void), before; void *thread(void), flush(void *, void *);",
    counting.map((name) => `before = ${name}(), usleep(20000), CHECK(${name}() > before);`).join("") +
      (counting.includes("steady") ? "" : "CHECK(steady() == 0);") +
      `CHECK(thread() == ${theirs}); flush(&before, &before + 1)`,
  );
});

everyMachineTest("the newest dynamic allocation lies at its offset from the stack pointer", async (machine) => {
  const many = Array(12).fill("i32 0");
  for (const attributes of ["", "noinline optnone"]) {
    await checkFromC(
      machine,
      `declare void @many(${many.map(() => "i32")})
       define i1 @found(i32 %n) ${attributes} {
         %space = alloca i8, i32 %n
         call void @many(${many})
         %stack = call ptr @llvm.stacksave()
         %offset = call i32 @llvm.get.dynamic.area.offset.i32()
         %place = getelementptr i8, ptr %stack, i32 %offset
         %r = icmp eq ptr %place, %space
         ret i1 %r
       }`,
      "char found(int); void many(void) {}",
      "CHECK(found(100) & 1)",
    );
  }
});

everyMachineTest("a frame knows where its return address and its caller's stack are", async (machine) => {
  const ir = `
    define i1 @holds_return_address() {
      %slot = call ptr @llvm.addressofreturnaddress.p0()
      %held = load ptr, ptr %slot
      %address = call ptr @llvm.returnaddress(i32 0)
      %r = icmp eq ptr %held, %address
      ret i1 %r
    }
    ${giving("entry", "ptr", "sponentry.p0()")}
    ${giving("cfa", "ptr", "eh.dwarf.cfa(i32 0)")}
    define i1 @knows_caller() {
      %stack = call ptr @llvm.stacksave()
      %entry = call ptr @entry()
      %cfa = call ptr @cfa()
      %above = getelementptr i8, ptr %entry, i32 ${{ x86_64: 8, i386: 4 }[machine.name] ?? 0}
      %a = icmp eq ptr %above, %stack
      %b = icmp eq ptr %cfa, %stack
      %r = and i1 %a, %b
      ret i1 %r
    }`;
  if (["s390x", "ppc64le", "mipsel", "sparc64"].includes(machine.name)) {
    return assert.throws(() => machine.compile(ir), /not supported on this target/);
  }
  await checkFromC(
    machine,
    ir,
    "char holds_return_address(), knows_caller();",
    "CHECK(holds_return_address() & knows_caller() & 1)",
  );
});

everyMachineTest("after llvm.eh.unwind.init, the stack holds what callers kept in registers", (machine) =>
  checkFromC(
    machine,
    `declare i32 @scan(ptr)
     define internal i32 @collect(ptr %top) noinline {
       call void @llvm.eh.unwind.init()
       %r = call i32 @scan(ptr %top)
       ret i32 %r
     }
     define i32 @hold(ptr %top, i32 %seed) {
       %secret = mul i32 %seed, 12345
       store volatile i32 %secret, ptr @sink
       %found = call i32 @collect(ptr %top)
       store volatile i32 %secret, ptr @sink
       ret i32 %found
     }
     @sink = global i32 0`,
    `int hold(void *, int); extern volatile int sink;
     int scan(int *top) { int found = 0; for (int *p = __builtin_dwarf_cfa(); p < top; p++) found |= *p == sink; return found; }`,
    "int top; CHECK(hold(&top, 6789))",
  ));
