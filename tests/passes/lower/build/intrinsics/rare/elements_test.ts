import { everyMachineTest } from "../../../../../support/toolchain.ts";
import { checkFromC } from "../../programs.ts";

everyMachineTest("blocks are moved and filled an element at a time", (machine) => {
  const moving = (name, source, bytes) =>
    `define void @${name}${bytes}(ptr %to, ${source} %from, i32 %n) {
       call void @llvm.${name}.element.unordered.atomic.p0.i32(ptr align ${bytes} %to, ${source} %from, i32 %n, i32 ${bytes})
       ret void
     }`;
  return checkFromC(
    machine,
    `${moving("memcpy", "ptr", 2)} ${moving("memcpy", "ptr", 16)} ${moving("memmove", "ptr", 4)} ${
      moving("memset", "i8", 4)
    }
     define void @pattern(ptr %to, i32 %n) {
       call void @llvm.experimental.memset.pattern.p0.i16.i32(ptr %to, i16 257, i32 %n, i1 false)
       ret void
     }`,
    `void memcpy2(void *, void *, int), memcpy16(void *, void *, int), memmove4(void *, void *, int), memset4(void *, char, int), pattern(void *, int);
     void __llvm_memcpy_element_unordered_atomic_16(void *to, void *from, size_t n) { memcpy(to, from, n); }
     _Alignas(16) char ours[64], theirs[64];
     #define SAME(our, their) for (int i = 0; i < 64; i++) ours[i] = theirs[i] = i; our, their, CHECK(!memcmp(ours, theirs, 64))`,
    `for (int n = 0; n <= 32; n += 16) {
       SAME(memcpy2(ours, ours + 32, n), memcpy(theirs, theirs + 32, n));
       SAME(memcpy16(ours, ours + 32, n), memcpy(theirs, theirs + 32, n));
       SAME(memmove4(ours + 4, ours, n), memmove(theirs + 4, theirs, n));
       SAME(memmove4(ours, ours + 4, n), memmove(theirs, theirs + 4, n));
       SAME(memset4(ours + 4, 0x85, n), memset(theirs + 4, 0x85, n));
       SAME(pattern(ours + 1, n / 2), memset(theirs + 1, 1, n));
     }`,
  );
});
