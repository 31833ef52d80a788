/** Calls between our code and gcc's, in both directions. */

import { assert, fc } from "../deps.ts";
import { everyMachineTest, nativeTest } from "../support/toolchain.ts";

/** A type as IR and C spell it, with the nth test value in C. */
const KINDS = [
  { ir: "i8 signext", c: "signed char", value: (n: number) => `${-n - 1}` },
  { ir: "i16 zeroext", c: "unsigned short", value: (n: number) => `${0xff00 + n}` },
  { ir: "i32", c: "int", value: (n: number) => `${-70001 * n - 1}` },
  { ir: "i64", c: "long", value: (n: number) => `${n + 1}L << 40 | ${n}` },
  { ir: "i128", c: "__int128", value: (n: number) => `(__int128)${n + 1} << 100 | ${n + 7}` },
  { ir: "float", c: "float", value: (n: number) => `${n}.5f` },
  { ir: "double", c: "double", value: (n: number) => `-${n}.1` },
  { ir: "fp128", c: "_Float128", value: (n: number) => `(_Float128)${n + 1} / 3` },
  { ir: "LONG_DOUBLE", c: "long double", value: (n: number) => `${n + 1}.0L / 7` },
];

const longDouble = (machine: { name: string }) => machine.name === "x86_64" ? "x86_fp80" : "fp128";

nativeTest("random signatures pass through in reverse order, and their results come back", async (machine) => {
  const signatures = await fc.sample(
    fc.array(fc.constantFrom(...KINDS), { minLength: 1, maxLength: 24, size: "max" }),
    {
      seed: 1,
      numRuns: 40,
    },
  );
  let ir = "", c = "#include <stdio.h>\n", main = "";
  signatures.forEach((kinds, s) => {
    const parameters = kinds.map((kind, n) => ({ ...kind, n })), reversed = parameters.toReversed();
    const inIr = (list: typeof parameters) => list.map(({ ir, n }) => `${ir} %p${n}`).join(", ");
    const inC = (list: typeof parameters) => list.map(({ c, n }) => `${c} p${n}`).join(", ");
    const [result] = kinds, type = result.ir.split(" ")[0];
    ir += `declare ${type} @theirs${s}(${inIr(reversed)})
      define ${type} @ours${s}(${inIr(parameters)}) {
        %r = ${s % 2 ? "tail " : ""}call ${type} @theirs${s}(${inIr(reversed)})
        ret ${type} %r
      }\n`;
    c += `${result.c} ours${s}(${inC(parameters)});
      ${result.c} theirs${s}(${inC(reversed)}) {
        ${
      parameters.map(({ value, n }) => `if (p${n} != (${value(n)})) puts("signature ${s}, argument ${n}");`).join("\n")
    }
        return ${result.value(50)};
      }\n`;
    main += `if (ours${s}(${parameters.map(({ value, n }) => value(n))}) != (${
      result.value(50)
    })) puts("result ${s}");\n`;
  });
  c += `int main() { ${main} puts("done"); }`;
  assert.equal(await machine.run(ir.replaceAll("LONG_DOUBLE", longDouble(machine)), { c }), "done\n");
});

nativeTest("a 128-bit argument that meets the last free register goes on the stack whole", async (machine) => {
  const names = Array.from({ length: machine.name === "x86_64" ? 5 : 7 }, (_, i) => `a${i}`);
  const parameters = `${names.map((name) => `i64 %${name}`)}, i128 %wide, i64 %after, i128 %last`;
  const inC = `${names.map((name) => `long ${name}`)}, __int128 wide, long after, __int128 last`;
  const ir = `declare void @show(${parameters})
    define void @relay(${parameters}) {
      call void @show(${names.map(() => "i64 0")}, i128 %last, i64 %after, i128 %wide)
      ret void
    }`;
  const c = `#include <stdio.h>
    void relay(${inC});
    void show(${inC}) { printf("%ld %ld %ld %ld %ld", (long)(wide >> 64), (long)wide, after, (long)(last >> 64), (long)last); }
    int main() { relay(${names.map(() => 0)}, (__int128)1 << 64 | 2, 3, (__int128)4 << 64 | 5); }`;
  assert.equal(await machine.run(ir, { c }), "4 5 3 1 2");
});

everyMachineTest("garbage above narrow arguments and results is ignored", async (machine) => {
  const ir = `declare i8 @dirty()
    define i64 @sum(i1 %flag, i8 %byte, i16 %half, i32 %word) {
      %result = call i8 @dirty()
      %a = zext i1 %flag to i64
      %b = sext i8 %byte to i64
      %c = zext i16 %half to i64
      %d = zext i32 %word to i64
      %e = zext i8 %result to i64
      %ab = add i64 %a, %b
      %cd = add i64 %c, %d
      %abcd = add i64 %ab, %cd
      %all = add i64 %abcd, %e
      ret i64 %all
    }`;
  const c = `#include <stdio.h>
    long sum(long, long, long, long);
    long dirty() { return 0x5555555555555505; }
    int main() { printf("%ld", sum(0x7777777777777701, 0x12345678123456fe, 0x4444444444440100, 0x3333333300010000)); }`;
  assert.equal(await machine.run(ir, { c }), `${1 - 2 + 0x100 + 0x10000 + 5}`);
});

nativeTest("variadic calls carry integers and floats past the registers, both ways", async (machine) => {
  const numbers = Array.from({ length: 11 }, (_, i) => i + 1);
  const ir = `declare i32 @printf(ptr, ...)
    declare i32 @vprintf(ptr, ptr)
    declare void @llvm.va_start(ptr)
    define void @report(double %unused, ptr %format, ...) {
      %list = alloca [32 x i8], align 8
      call void @llvm.va_start(ptr %list)
      call i32 @vprintf(ptr %format, ptr %list)
      ret void
    }
    define void @print(ptr %format) {
      call i32 (ptr, ...) @printf(ptr %format, ${numbers.map((n) => `i64 ${n}, double ${n}.5`)})
      ret void
    }`;
  const c = `void report(double, const char *, ...), print(const char *);
    const char *format = "${"%ld %g ".repeat(numbers.length)}";
    int main() { report(0, format, ${numbers.map((n) => `${n}L, ${n}.5`)}); print(format); }`;
  assert.equal(await machine.run(ir, { c }), numbers.map((n) => `${n} ${n}.5 `).join("").repeat(2));
});

everyMachineTest(
  "a structure of any small size is copied by value without touching its neighbours",
  async (machine) => {
    const sizes = Array.from({ length: 32 }, (_, i) => i + 1);
    const ir = sizes.map((size) => {
      const parameters = (first: string, second: string) =>
        `ptr sret([${size} x i8]) %out, ptr byval([${size} x i8]) ${first}, ptr byval([${size} x i8]) ${second}`;
      return `define internal void @second${size}(${parameters("%a", "%b")}) {
        call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %b, i64 ${size}, i1 false)
        store volatile i8 0, ptr %b
        ret void
      }
      define internal void @first${size}(${parameters("%a", "%b")}) {
        tail call void @second${size}(${parameters("%b", "%a")})
        ret void
      }
      define void @copy${size}(ptr %out, ptr %a, ptr %b) {
        call void @first${size}(${parameters("%a", "%b")})
        ret void
      }`;
    }).join("\n") + "\ndeclare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)";
    const c = `#include <stdio.h>
    #include <string.h>
    void ${sizes.map((size) => `copy${size}(char *, char *, char *)`)};
    char a[] = "abcdefghijklmnopqrstuvwxyzABCDEFGH", b[40], out[40];
    int main() { ${sizes.map((size) => `memset(out, '.', 34); copy${size}(out, a, b); puts(out);`).join("")} }`;
    const expected = sizes.map((size) => "abcdefghijklmnopqrstuvwxyzABCDEF".slice(0, size).padEnd(34, ".") + "\n");
    assert.equal(await machine.run(ir, { c }), expected.join(""));
  },
);

nativeTest(
  "a large result goes through the caller's pointer, and a pair of long doubles in registers",
  async (machine) => {
    const float = longDouble(machine);
    const ir = `define void @triple(ptr sret([3 x i64]) %out, i64 %n) {
      %value = insertvalue [3 x i64] [i64 1, i64 2, i64 0], i64 %n, 2
      store [3 x i64] %value, ptr %out
      ret void
    }
    declare { ${float}, ${float} } @pair()
    define { ${float}, ${float} } @swapped() {
      call { ${float}, ${float} } @pair()
      %pair = call { ${float}, ${float} } @pair()
      %real = extractvalue { ${float}, ${float} } %pair, 0
      %imaginary = extractvalue { ${float}, ${float} } %pair, 1
      %half = insertvalue { ${float}, ${float} } poison, ${float} %imaginary, 0
      %whole = insertvalue { ${float}, ${float} } %half, ${float} %real, 1
      ret { ${float}, ${float} } %whole
    }`;
    const c = `#include <stdio.h>
    struct triple { long a, b, c; } triple(long);
    _Complex long double swapped(void), pair(void) ;
    _Complex long double pair(void) { return 4 + 5i; }
    int main() {
      struct triple t = triple(3);
      _Complex long double z;
      for (int i = 0; i < 20; i++) z = swapped();
      printf("%ld %ld %ld %Lg %Lg", t.a, t.b, t.c, __real__ z, __imag__ z);
    }`;
    assert.equal(await machine.run(ir, { c }), "1 2 3 5 4");
  },
);

nativeTest("tail calls through a pointer run in constant stack", async (machine) => {
  const ir = `define i64 @count(ptr %self, i64 %left, i64 %sum) {
      %done = icmp eq i64 %left, 0
      br i1 %done, label %stop, label %again
    again:
      %fewer = sub i64 %left, 1
      %more = add i64 %sum, 2
      %result = tail call i64 %self(ptr %self, i64 %fewer, i64 %more)
      ret i64 %result
    stop:
      ret i64 %sum
    }`;
  const c = `#include <stdio.h>
    long count(void *, long, long);
    int main() { printf("%ld", count(count, 3000000, 0)); }`;
  assert.equal(await machine.run(ir, { c }), "6000000");
});
