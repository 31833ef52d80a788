import { compile, formatError } from "../../../../mod.ts";
import { assert } from "../../../deps.ts";
import { nativeTest } from "../../../support/toolchain.ts";

const each = (count: number, text: (i: number) => string, gap = ", ") =>
  Array.from({ length: count }, (_, i) => text(i)).join(gap);

/** More than any convention passes in registers, and more than its callee-saved registers hold. */
const COUNT = 14;

interface Shape {
  bytes: number;
  align: number;
  /** Of the dynamic allocation, if there is one. */
  dynamicAlign?: number;
}

/** Fills its locals, passes its arguments on through the stack, and then looks at everything again. */
function frameFunction(name: string, { bytes, align, dynamicAlign }: Shape) {
  const values = each(COUNT, (i) => `i64 %a${i}`);
  return `
    define i64 @${name}(${values}) uwtable {
      %small = alloca i64
      %big = alloca [${bytes} x i8], align ${align}
      %end = getelementptr i8, ptr %big, i64 ${bytes - 8}
      ${dynamicAlign ? `%dynamic = alloca i8, i64 %a0, align ${dynamicAlign}` : ""}
      store volatile i64 %a1, ptr %small
      call void @fill(ptr %big, i64 ${bytes}, i64 ${align})
      store volatile i64 %a2, ptr %end, align 1
      ${dynamicAlign ? `call void @fill(ptr %dynamic, i64 %a0, i64 ${dynamicAlign})` : ""}
      %s0 = call i64 @weigh(${values})
      ${dynamicAlign ? `call void @inspect(ptr %dynamic, i64 %a0)` : ""}
      call void @inspect(ptr %big, i64 ${bytes - 8})
      %first = load volatile i64, ptr %small
      %last = load volatile i64, ptr %end, align 1
      ${each(COUNT, (i) => `%s${i + 1} = add i64 %s${i}, %a${i}`, "\n")}
      %both = add i64 %first, %last
      %r = add i64 %s${COUNT}, %both
      ret i64 %r
    }`;
}

const SHAPES: Shape[] = [13, 5000, 70_001, 17_000_000].flatMap((bytes) =>
  [1, 16, 256].flatMap((align) => [undefined, 1, 64].map((dynamicAlign) => ({ bytes, align, dynamicAlign })))
).filter(({ bytes, align }) => bytes < 100_000 || align === 256);

const COMPANION = `
  #include <pthread.h>
  #include <stdio.h>
  #include <string.h>
  #include <unwind.h>
  static void *run(void *);
  static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *found) {
    if (_Unwind_GetRegionStart(context) == (unsigned long) run) *(int *) found = 1;
    return _URC_NO_REASON;
  }
  void fill(char *p, long bytes, long align) { if ((long) p % align) puts("misaligned"); memset(p, 'x', bytes); }
  void inspect(char *p, long bytes) { if (p[0] != 'x' || memcmp(p, p + 1, bytes - 1)) puts("overwritten"); }
  long weigh(${each(COUNT, (i) => `long a${i}`)}) {
    int found = 0;
    _Unwind_Backtrace(visit, &found);
    if (!found) puts("cannot unwind");
    if ((long) __builtin_frame_address(0) % 16) puts("stack misaligned");
    return ${each(COUNT, (i) => `a${i} * ${i}`, " + ")};
  }
  long ${each(SHAPES.length, (i) => `f${i}(${each(COUNT, () => "long")})`)};
  static void *run(void *unused) {
    ${each(SHAPES.length, (i) => `printf("%ld\\n", f${i}(${each(COUNT, (k) => `${100 + k}`)}));`, "\n")}
    return 0;
  }
  int main() {
    pthread_attr_t roomy; pthread_t thread;
    pthread_attr_init(&roomy); pthread_attr_setstacksize(&roomy, 32 << 20);
    return pthread_create(&thread, &roomy, run, 0) || pthread_join(thread, 0);
  }`;

for (const framePointer of ["none", "all"] as const) {
  nativeTest(
    `big, dynamic and over-aligned frames hold their values, with frame pointer ${framePointer}`,
    async (machine) => {
      const ir = `
      declare void @fill(ptr, i64, i64)
      declare void @inspect(ptr, i64)
      declare i64 @weigh(${each(COUNT, () => "i64")})
      ${SHAPES.map((shape, i) => frameFunction(`f${i}`, shape)).join("")}`;
      const expected = Array.from({ length: COUNT }, (_, i) => (100 + i) * (i + 1)).reduce((a, b) => a + b) + 101 + 102;
      assert.equal(
        await machine.run(ir, { c: COMPANION, options: { framePointer } }),
        `${expected}\n`.repeat(SHAPES.length),
      );
    },
  );
}

for (const triple of ["x86_64-linux-gnu", "aarch64-linux-gnu"]) {
  const outcome = (ir: string) => {
    const result = compile(ir, { triple });
    return result._tag === "Left" ? formatError(result.left) : result.right;
  };

  Deno.test(`a leaf has a frame only if it needs or asks for one (${triple})`, () => {
    const touchesStack = (attributes: string) =>
      /\b(sp|rsp)\b/.test(outcome(`define i32 @f(i32 %x) ${attributes} { %unused = alloca [99 x i8]\n ret i32 %x }`));
    assert.deepEqual(["", `"frame-pointer"="non-leaf"`, `"frame-pointer"="all"`].map(touchesStack), [
      false,
      false,
      true,
    ]);
  });

  Deno.test(`a frame of 2 GB is refused (${triple})`, () => {
    const ir = `
      declare void @use(ptr, ptr)
      define void @f() {
        %a = alloca [1073741824 x i8]
        %b = alloca [1073741824 x i8]
        call void @use(ptr %a, ptr %b)
        ret void
      }`;
    assert.match(outcome(ir), /stack frame.*2 GB/);
  });
}
