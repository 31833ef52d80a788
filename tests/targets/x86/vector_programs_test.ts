import { assert } from "../../deps.ts";
import { checkVectorPrograms } from "../../support/vector_programs.ts";
import { processorTest } from "./processors.ts";

processorTest(
  "random work on vectors keeps every lane that is looked at",
  ["core2", "penryn", "sandybridge", "haswell"],
  (machine, cpu) => checkVectorPrograms(machine, cpu.length, 80, `"target-cpu"="${cpu}"`),
);

const SHAPES = [["i32", 4], ["float", 4], ["i64", 8], ["double", 8], ["i16", 2]].flatMap(([element, size]) =>
  [2, 3, 4, 8, 12].map((lanes) => ({ element, size, lanes }))
);

/** The lanes that are off lie on a page that is not there, unless they come before one that is on. */
processorTest(
  "masked accesses and gathers touch only the lanes that are on",
  ["x86-64", "sandybridge", "haswell"],
  async (machine, cpu) => {
    const ir = SHAPES.map(({ element, lanes }, i) => {
      const [T, B, P] = [element, "i1", "ptr"].map((each) => `<${lanes} x ${each}>`);
      const name = `v${lanes}${{ float: "f32", double: "f64" }[element] ?? element}`;
      const index = i % 2 ? "i32" : "i64";
      return `declare ${T} @llvm.masked.load.${name}.p0(ptr, ${B}, ${T})
      declare ${T} @llvm.masked.gather.${name}.v${lanes}p0(${P}, ${B}, ${T})
      declare void @llvm.masked.store.${name}.p0(${T}, ptr, ${B})
      define void @f${i}(ptr %edge, ptr %out, i32 %bits) {
        %short = trunc i32 %bits to i${lanes}
        %on = bitcast i${lanes} %short to ${B}
        %old = load ${T}, ptr %out, align 1
        %x = call ${T} @llvm.masked.load.${name}.p0(ptr %edge, ${B} %on, ${T} %old)
        store ${T} %x, ptr %out, align 1
        %at = getelementptr i8, ptr %out, i32 256
        %indices = load <${lanes} x ${index}>, ptr ${index === "i32" ? "@narrow" : "@wide"}, align 4
        %places = getelementptr ${element}, ptr %edge, <${lanes} x ${index}> %indices
        %y = call ${T} @llvm.masked.gather.${name}.v${lanes}p0(${P} %places, ${B} %on, ${T} %old)
        store ${T} %y, ptr %at, align 1
        call void @llvm.masked.store.${name}.p0(${T} %old, ptr %edge, ${B} %on)
        ret void
      }`;
    }).join("\n") + `
    @narrow = external global [12 x i32]
    @wide = external global [12 x i64]
    @functions = global [${SHAPES.length} x ptr] [${SHAPES.map((_, i) => `ptr @f${i}`)}]`;
    const c = `#include <stdio.h>
    #include <string.h>
    #include <sys/mman.h>
    extern void (*functions[])(char *, char *, int);
    int narrow[12], sizes[] = {${SHAPES.map(({ size }) => size)}}, counts[] = {${SHAPES.map(({ lanes }) => lanes)}};
    long wide[12];
    int main() {
      char *page = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), out[512];
      mprotect(page + 4096, 4096, PROT_NONE);
      int wrong = 0;
      for (int i = 0; i < ${SHAPES.length}; i++) for (int there = 0; there <= counts[i]; there++) {
        int size = sizes[i], on = 0xadb & (1 << there) - 1;
        char *edge = page + 4096 - there * size;
        for (int k = 0; k < 12; k++) wide[k] = narrow[k] = there - 1 - k + (k >= there) * 100;
        for (int k = 0; k < there * size; k++) edge[k] = k + 1;
        memset(out, 127, sizeof out);
        functions[i](edge, out, on);
        for (int k = 0; k < counts[i] * size; k++) {
          int isOn = on >> k / size & 1;
          wrong += out[k] != (isOn ? k + 1 : 127);
          wrong += out[256 + k] != (isOn ? narrow[k / size] * size + k % size + 1 : 127);
          wrong += k < there * size && edge[k] != (isOn ? 127 : k + 1);
        }
      }
      printf("%d", wrong);
    }`;
    for (const optLevel of [0, 2] as const) assert.equal(await machine.run(ir, { c, options: { cpu, optLevel } }), "0");
  },
);
