/** Real kinds of inline assembly, in objects that are linked and run. */

import { assert } from "../../../deps.ts";
import { moduleOf } from "../../../support/assembler.ts";
import { machineFor, toolTest } from "../../../support/toolchain.ts";

const MACHINES = {
  aarch64: {
    /** Adds $3 to the memory $2, and gives the old value. $1 is spare. */
    update: "1: ldaxr $0, $2; add $1, $0, $3; stlxr w16, $1, $2; cbnz w16, 1b",
    clobbers: "~{x16}",
    system: ['"svc #0", "={x0},{x8},{x0},{x1},{x2},~{memory}"', 64],
    ifZero: "cbz $0, ${1:l}",
    patch: "1: b ${0:l}; .pushsection patches,\\22aw\\22; .long 1b - ., ${0:l} - .; .popsection",
    twice: "twice: adrp x1, :got:factor; ldr x1, [x1, :got_lo12:factor]; ldr x1, [x1]; mul x0, x0, x1; ret",
    pooled: "ldr $0, =0x123456789abc",
    leave: "adrp x1, total; str x0, [x1, :lo12:total]; b twice",
  },
  riscv64: {
    update: "1: lr.d.aq $0, $2; add $1, $0, $3; sc.d.rl t6, $1, $2; bnez t6, 1b",
    clobbers: "~{t6}",
    system: ['"ecall", "={x10},{x17},{x10},{x11},{x12},~{memory}"', 64],
    ifZero: "beqz $0, ${1:l}",
    patch: "1: j ${0:l}; .pushsection patches,\\22aw\\22; .long 1b - ., ${0:l} - .; .popsection",
    twice: "twice: la a1, factor; ld a1, (a1); mul a0, a0, a1; ret",
    pooled: "li $0, 0x123456789abc",
    leave: "sd a0, total, t0; tail twice",
  },
};

for (const [name, text] of Object.entries(MACHINES)) {
  const { machine, programs } = machineFor(name);
  toolTest(`inline assembly runs from an object (${name})`, programs, async () => {
    const ir = `${moduleOf(`.text; .p2align 2; ${text.twice}`)}
      @total = dso_local global i64 0
      @message = private constant [3 x i8] c"ok "
      define i64 @keep(i64) naked {
        call void asm sideeffect "${text.leave}", ""()
        unreachable
      }
      define i64 @f(i64 %n, ptr %p) {
        call i64 asm sideeffect ${text.system[0]}(i64 ${text.system[1]}, i64 1, ptr @message, i64 3)
        %both = call { i64, i64 } asm sideeffect "${text.update}", "=&r,=&r,*m,r,${text.clobbers}"(ptr elementtype(i64) %p, i64 %n)
        %old = extractvalue { i64, i64 } %both, 0
        callbr void asm sideeffect "${text.ifZero}", "r,!i"(i64 %n) to label %patched [label %zero]
      patched:
        callbr void asm sideeffect "${text.patch}", "!i"() to label %zero [label %done]
      zero:
        %constant = call i64 asm "${text.pooled}", "=r"()
        ret i64 %constant
      done:
        ret i64 %old
      }`;
    const c =
      `long f(long, long *), keep(long), factor = 2; extern long total; extern int __start_patches[], __stop_patches[];
      int main() {
        long n = 5, old = f(3, &n), constant = f(0, &n), doubled = keep(21);
        __builtin_printf("%ld %ld %lx %ld %ld %d", old, n, constant, doubled, total, (int) (__stop_patches - __start_patches));
      }`;
    for (const optLevel of [0, 2]) {
      const output = await machine.run(ir, { c, options: { fileType: "obj", optLevel } });
      assert.equal(output, "ok ok 5 8 123456789abc 42 21 2");
    }
  });
}
