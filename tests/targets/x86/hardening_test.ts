import { assert, join } from "../../deps.ts";
import { branching, DRIVER, RESULTS, waysOf } from "../../passes/harden/programs.ts";
import { moduleFlags } from "../../support/outcome.ts";
import { execute, inFolder, machineFor, toolTest } from "../../support/toolchain.ts";

const { machine, programs } = machineFor("x86_64");
const PROTECTED = moduleFlags({ "cf-protection-branch": 1, "cf-protection-return": 1 });

// The trap flag stops after each instruction, and the handler does what a processor with CET would. It counts the tracked
// branches into our section, and those that find no marker. With SHADOW it keeps a shadow stack too.
const ENFORCER = `#define _GNU_SOURCE
  #include <signal.h>
  #include <stdio.h>
  #include <string.h>
  #include <ucontext.h>
  extern unsigned char __start_ours[], __stop_ours[];
  int arrivals, unmarked, mismatched;
  static unsigned char *last;
  static long shadow[2000], *top = shadow + 1990;
  static void step(int signal, siginfo_t *info, void *context) {
    greg_t *r = ((ucontext_t *)context)->uc_mcontext.gregs;
    unsigned char *at = last, *now = last = (unsigned char *)r[REG_RIP];
    if (!at) return;
    int isExempt = *at == 0x3e, isShadowOperation = !memcmp(at, "\\xf3\\x48\\x0f", 3);
    greg_t *named = &r[at[4] & 7 ? REG_RCX : REG_RAX];
    if (SHADOW && isShadowOperation && at[3] == 0x1e) *named = (greg_t)top;
    while (*at == 0x3e || *at == 0xf2 || (*at & 0xf0) == 0x40) at++;
    int digit = *at == 0xff ? at[1] >> 3 & 7 : -1;
    if ((digit == 2 || digit == 4) && !isExempt && now >= __start_ours && now < __stop_ours) {
      arrivals++;
      unmarked += memcmp(now, "\\xf3\\x0f\\x1e\\xfa", 4) != 0;
    }
    if (SHADOW && (digit == 2 || *at == 0xe8)) *--top = *(long *)r[REG_RSP];
    if (SHADOW && *at == 0xc3) mismatched += *top++ != (long)now;
    // Without a real shadow stack, incsspq would fault.
    if (!memcmp(now, "\\xf3\\x48\\x0f\\xae\\xe9", 5)) top += r[REG_RCX] & 255, r[REG_RIP] += 5, last += 5;
  }
  void drive(void), show(void);
  int main() {
    if (!SHADOW) drive();
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = step, .sa_flags = SA_SIGINFO}, 0);
    __asm__ volatile("pushfq; orq $256, (%%rsp); popfq; nop" ::: "memory");
    drive();
    __asm__ volatile("pushfq; andq $-257, (%%rsp); popfq" ::: "memory");
    show();
    printf("| %d arrivals, %d unmarked, %d mismatched", arrivals, unmarked, mismatched);
  }`;

const enforce = (ir, c, options, shadow = 0) =>
  machine.run(ir, { c: ENFORCER + c, options, link: [`-DSHADOW=${shadow}`, "-mno-red-zone", "-lstdc++"] });

toolTest("with cf-protection, every tracked branch arrives at a marker", programs, async () => {
  const ir = branching('section "ours"');
  for (const options of waysOf(machine)) {
    const output = await enforce(ir + PROTECTED, DRIVER, options);
    assert.match(output, new RegExp(`^${RESULTS}\\| 1[23] arrivals, 0 unmarked`));
  }
  assert.match(await enforce(ir, DRIVER), / 1\d unmarked/);
});

toolTest("a nocf_check function has no marker, and calls to one are not tracked", programs, async () => {
  const ir = `@pointer = global ptr @bare
    define i32 @bare(i32 %x) nocf_check section "ours" { ret i32 %x }
    define i32 @calls(ptr %f) section "ours" {
      %a = call i32 %f(i32 3) nocf_check
      %loaded = load ptr, ptr @pointer
      %b = call i32 %loaded(i32 %a) nocf_check
      %tracked = call i32 %f(i32 %b)
      %r = tail call i32 %f(i32 %tracked) nocf_check
      ret i32 %r
    }${PROTECTED}`;
  const c = `int bare(int), calls(void *), result;
    void drive(void) { result = calls(bare); }  void show(void) { printf("%d ", result); }`;
  for (const options of waysOf(machine)) assert.match(await enforce(ir, c, options), /^3 \| 1 arrivals, 1 unmarked/);
});

toolTest("__builtin_longjmp pops the shadow stack, and arrives at a marker", programs, async () => {
  const ir = `define void @descend(ptr %buffer, i32 %depth) section "ours" {
      %deep = icmp eq i32 %depth, 0
      br i1 %deep, label %jump, label %on
    jump:
      call void @llvm.eh.sjlj.longjmp(ptr %buffer)
      unreachable
    on:
      %less = sub i32 %depth, 1
      call void @descend(ptr %buffer, i32 %less)
      ret void
    }
    define i32 @escape(i32 %depth) section "ours" {
      %buffer = alloca [5 x ptr]
      %frame = call ptr @llvm.frameaddress.p0(i32 0)
      store ptr %frame, ptr %buffer
      %stack = call ptr @llvm.stacksave.p0()
      %third = getelementptr ptr, ptr %buffer, i32 2
      store ptr %stack, ptr %third
      %r = call i32 @llvm.eh.sjlj.setjmp(ptr %buffer)
      %again = icmp ne i32 %r, 0
      br i1 %again, label %done, label %first
    first:
      call void @descend(ptr %buffer, i32 %depth)
      ret i32 0
    done:
      ret i32 %depth
    }`;
  const c = `int escape(int), result;
    void drive(void) { result = escape(0) + escape(254) + escape(600); }  void show(void) { printf("%d ", result); }`;
  for (const options of waysOf(machine)) {
    assert.equal(await enforce(ir + PROTECTED, c, options, 1), "854 | 3 arrivals, 0 unmarked, 0 mismatched");
  }
  assert.match(await enforce(ir, c, {}, 1), /3 unmarked, [1-9]\d* mismatched/);
});

toolTest("an object's note lists the protections that its flags ask for", programs, () =>
  inFolder(async (folder) => {
    const notes = async (flags, fileType) => {
      const ours = await machine.write(join(folder, "ours"), `@v = global i32 1${flags}`, { fileType });
      await execute([programs[0], "-shared", "-nostdlib", ours, "-o", join(folder, "ours.so")]);
      return /x86 feature: (.*)/.exec(await execute(["readelf", "-n", join(folder, "ours.so")]))?.[1];
    };
    for (const fileType of machine.fileTypes) {
      assert.equal(await notes(PROTECTED, fileType), "IBT, SHSTK");
      assert.equal(await notes(moduleFlags({ "cf-protection-return": 1 }), fileType), "SHSTK");
      assert.equal(await notes(moduleFlags({ "cf-protection-branch": 0 }), fileType), undefined);
    }
  }));
