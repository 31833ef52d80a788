import { everyMachineTest } from "../../../../support/toolchain.ts";
import { checkFromC } from "../programs.ts";

const SIZES = [0, 1, 2, 3, 5, 7, 8, 11, 15, 16, 17, 23, 31, 45, 127, 128, 129, 300];

everyMachineTest("copies and fills of each size touch just their bytes", async (machine) => {
  const kinds = [
    ["memcpy.p0.p0.i64", "ptr %from", "memcpy(to, from, size)", 400],
    ["memcpy.inline.p0.p0.i64", "ptr %from", "memcpy(to, from, size)", 400],
    ["memmove.p0.p0.i64", "ptr %from", "memmove(to, from, size)", 3],
    ["memmove.p0.p0.i64", "ptr %from", "memmove(to, from, size)", -3],
    ["memset.p0.i64", "i8 -86", "memset(to, -86, size)", 0],
    ["memset.p0.i64", "i8 %byte", "memset(to, -3, size)", 0],
    ["memset.inline.p0.i64", "i8 %byte", "memset(to, -3, size)", 0],
  ] as const;
  const all = kinds.flatMap((kind) =>
    SIZES.flatMap((size) => [false, true].map((volatile) => ({ kind, size, volatile })))
  );
  const declarations = kinds.map(([name, source]) =>
    `declare void @llvm.${name}(ptr, ${source.split(" ")[0]}, i64, i1)`
  );
  const functions = all.map(({ kind: [name, source], size, volatile }, i) =>
    `define void @f${i}(ptr %to, ptr %from, i8 %byte) {
       call void @llvm.${name}(ptr %to, ${source}, i64 ${size}, i1 ${volatile})
       ret void
     }`
  );
  await checkFromC(
    machine,
    [...new Set(declarations), ...functions].join("\n"),
    `char ours[800], theirs[800], *to = theirs + 9, *from; volatile int size;
     __attribute__((noinline)) void reset(void) { for (int i = 0; i < 800; i++) ours[i] = theirs[i] = i * 7 + i / 256; }`,
    all.map(({ kind: [, , c, distance], size }, i) =>
      `reset(); size = ${size}; from = to + ${distance}; ${c};
       CHECK((f${i}(ours + 9, ours + 9 + ${distance}, -3), !memcmp(ours, theirs, 800)));`
    ).join("\n"),
  );
});
