/** The JIT's loader on a machine that need not be the host's: its image is copied into a program, which an emulator runs. */

import { layOut, offsetOf, writeImage } from "../../../api/jit/native/image.ts";
import { objectFor } from "../../../api/jit/native/object.ts";
import { openSource } from "../../../api/sources.ts";
import { readUnit } from "../../../api/unit.ts";
import "../../../mod.ts";
import { assert } from "../../deps.ts";
import { machineFor, toolTest } from "../../support/toolchain.ts";

const { machine, programs } = machineFor("aarch64");
const BASE = 0x123450000;

const IR = `
  module asm ".data; .p2align 3; near: .xword 1000; .text"
  @own = internal global i64 200
  define i64 @f() {
    %sum = call i64 asm "
      adr x1, near; ldr $0, [x1]
      ldr x1, near; add $0, $0, x1
      adrp x1, $1; ldr x1, [x1, :lo12:$1]; add $0, $0, x1
      ldr x1, =$1; ldr x1, [x1]; add $0, $0, x1
      movz x1, :abs_g2:$1; movk x1, :abs_g1_nc:$1; movk x1, :abs_g0_nc:$1; ldr x1, [x1]; add $0, $0, x1
      adrp x1, :got:seven; ldr x1, [x1, :got_lo12:seven]; add $0, $0, x1
      ldr x1, :got:seven; add $0, $0, x1", "=&r,S,~{x1}"(ptr @own)
    ret i64 %sum
  }`;

toolTest("the loader fills in what AArch64's inline assembly refers to", programs, async () => {
  const { right: object } = objectFor(readUnit(openSource(IR), { triple: machine.triple, fileType: "obj" }));
  const layout = layOut(object, 4096), image = new Uint8Array(layout.size);
  writeImage(object, layout, image, BASE, ({ name }) => name === "seven" ? 7 : assert.fail(name));
  const entry = offsetOf(object.symbols.find(({ name }) => name === "f"), object, layout);
  const c = `#include <sys/mman.h>
    static const unsigned char image[] = { ${image.join()} };
    int main() {
      char *base = mmap((void *) ${BASE}, sizeof image, 7, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
      __builtin_memcpy(base, image, sizeof image);
      __builtin___clear_cache(base, base + sizeof image);
      __builtin_printf("%ld", ((long (*)(void)) (base + ${entry}))());
    }`;
  assert.equal(await machine.run("", { c }), "2614");
});
