import { assert } from "../deps.ts";
import { everyMachineTest, nativeTest } from "../support/toolchain.ts";

const SIZES = [1, 2, 4, 8, 16];
const typeOf = (bytes: number) => bytes === 16 ? "<4 x i32>" : `i${bytes * 8}`;
const MIDDLE = 1 << 21;

/** Offsets on both sides of each limit that an instruction might have. */
const offsetsFor = (bytes: number) =>
  [0, 128, 256, 63 * bytes, 4096, 4095 * bytes, 1 << 20].flatMap((edge) => [edge, -edge])
    .flatMap((edge) => [edge - 1, edge, edge + bytes]);

nativeTest("an access reaches its bytes from a register, a symbol or an index", async (machine) => {
  const cases = SIZES.flatMap((bytes) => {
    const from = (base: string, start: number) =>
      offsetsFor(bytes).map((offset) => ({
        bytes,
        offset,
        address: `%p = getelementptr i8, ptr ${base}, i64 ${start + offset}`,
      }));
    // The index arrives with garbage above its 32 bits.
    const indexed = Object.entries({ sext: -3, zext: 5 }).flatMap(([extend, index]) =>
      [1, 2, bytes].map((scale) => ({
        bytes,
        offset: index * scale,
        address: `%n = trunc i64 %${extend} to i32
          %i = ${extend} i32 %n to i64
          %p = getelementptr [${scale} x i8], ptr %middle, i64 %i`,
      }))
    );
    return [...from("%middle", 0), ...from("@near", MIDDLE), ...from("@far", MIDDLE), ...indexed];
  });
  const ir = `
    @near = external dso_local global [${2 * MIDDLE} x i8], align 16
    @far = external global [${2 * MIDDLE} x i8], align 16` + cases.map(({ bytes, address }, i) => `
    define void @swap${i}(ptr %middle, i64 %sext, i64 %zext, ptr %other) {
      ${address}
      %old = load ${typeOf(bytes)}, ptr %p, align 1
      %new = load ${typeOf(bytes)}, ptr %other, align 1
      store ${typeOf(bytes)} %new, ptr %p, align 1
      store ${typeOf(bytes)} %old, ptr %other, align 1
      ret void
    }`).join("");
  const c = `
    #include <stdio.h>
    #include <string.h>
    _Alignas(16) char near[${2 * MIDDLE}];
    extern char far[] __attribute__((alias("near")));
    typedef void Swap(char *, long, long, char *);
    Swap ${cases.map((_, i) => `swap${i}`)};
    struct { Swap *swap; int bytes, offset; } cases[] = {${
    cases.map((each, i) => `{swap${i},${each.bytes},${each.offset}}`)
  }};
    int main(void) {
      for (int i = 0; i < ${cases.length}; i++) {
        char other[] = "ABCDEFGHIJKLMNOPQ", *p = near + ${MIDDLE} + cases[i].offset;
        memcpy(p - 1, "-abcdefghijklmnopq", 18);
        cases[i].swap(near + ${MIDDLE}, 0x1234fffffffd, 0x123400000005, other);
        printf("%.*s %.*s\\n", cases[i].bytes + 2, p - 1, cases[i].bytes, other);
      }
    }`;
  const lower = "abcdefghijklmnopq", upper = lower.toUpperCase();
  const expected = cases.map(({ bytes }) => `-${upper.slice(0, bytes)}${lower[bytes]} ${lower.slice(0, bytes)}\n`);
  assert.equal(await machine.run(ir, { c }), expected.join(""));
});

everyMachineTest("a branch on one bit crosses a long block", async (machine) => {
  const ir = `
    define i32 @skip(i32 %x, ptr %p) {
      %bit = and i32 %x, 4
      %set = icmp ne i32 %bit, 0
      br i1 %set, label %long, label %end
    long:
      ${"store volatile i32 %x, ptr %p\n".repeat(9000)}
      br label %end
    end:
      %r = load volatile i32, ptr %p
      call void asm sideeffect "", ""()
      ret i32 %r
    }`;
  const c = `
    #include <stdio.h>
    int skip(int, int *), cell = 9;
    int main(void) { printf("%d ", skip(3, &cell)); printf("%d", skip(5, &cell)); }`;
  assert.equal(await machine.run(ir, { c }), "9 5");
});
