import { compile } from "../../../mod.ts";
import { isThumbImmediate, thumbAddendsOf } from "../../../targets/arm/immediates.ts";
import { assert, join } from "../../deps.ts";
import { execute, inFolder, machineFor, toolTest } from "../../support/toolchain.ts";

const { machine, runner, programs } = machineFor("thumb");
const TOOLS = [...programs, "llvm-mc-22", "ld.lld-22"];
const range = (length: number) => Array.from({ length }, (_, i) => i);

/** What the program prints: from GNU's assembler and linker, and the same from LLVM's and from our own object. */
function printedByAll(ir: string, assembly: string, c: string) {
  return inFolder(async (folder) => {
    const [source, main, object, program] = ["ours.s", "main.c", "ours.o", "program"].map((file) => join(folder, file));
    await Deno.writeTextFile(source, assembly);
    await Deno.writeTextFile(main, c);
    await execute([programs[0], "-w", source, main, "-o", program]);
    const printed = await execute([...runner, program]);
    await execute(["llvm-mc-22", `-triple=${machine.triple}`, "-filetype=obj", source, "-o", object]);
    await execute(["clang-22", `--target=${machine.toolchain}`, "-w", "-fuse-ld=lld-22", object, main, "-o", program]);
    assert.equal(await execute([...runner, program]), printed);
    assert.equal(await machine.run(ir, { c, options: { fileType: "obj" } }), printed);
    return printed;
  });
}

toolTest("functions of both states call, jump to and point at each other, however they are linked", [
  ...TOOLS,
  "clang-22",
], async () => {
  const callees = ["+", "-"].flatMap((sign) =>
    ["private", "internal", "dso_local", "weak hidden", ""].map((linkage) => ({ sign, linkage }))
  );
  const state = (sign) => `"target-features"="${sign}thumb-mode"`;
  const targets = callees.flatMap((_, i) => [`callee${i}`, `alias${i}`]);
  const definitions = callees.map(({ sign, linkage }, i) => `
    define ${linkage} i32 @callee${i}(i32 %x) ${state(sign)} { %y = add i32 %x, 1  ret i32 %y }
    @alias${i} = ${linkage} alias i32 (i32), ptr @callee${i}`);
  const callers = ["+", "-"].flatMap((sign, k) =>
    targets.map((target) => `
      define i32 @from${k}${target}(i32 %x) ${state(sign)} {
        %a = call i32 @${target}(i32 %x)
        store volatile ptr @${target}, ptr @cell
        %taken = load volatile ptr, ptr @cell
        %b = call i32 %taken(i32 %a)
        %listed = load volatile ptr, ptr @address.${target}
        %c = call i32 %listed(i32 %b)
        %d = tail call i32 @${target}(i32 %c)
        ret i32 %d }`)
  );
  const addresses = targets.map((target) => `@address.${target} = global ptr @${target}`);
  const ir = ["@cell = global ptr null", ...definitions, ...addresses, ...callers].join("\n");
  const calls = [0, 1].flatMap((k) => targets.map((target) => `x = from${k}${target}(x);`));
  const c = `int ${calls.map((call) => /from\w+/.exec(call) + "(int)")}, printf(const char *, ...);
    int main() { int x = 0; ${calls.join("")} printf("%d", x); }`;
  const assembly = machine.compile(ir);
  assert.equal(assembly.match(/^\t\.arm$/gm).length, callees.length / 2 + targets.length);
  assert.equal(await printedByAll(ir, assembly, c), `${4 * calls.length}`);
});

/** So many narrow stores, which no pass can drop. */
const filler = (count: number) => "store volatile i32 %x, ptr %p\n".repeat(count);

/** Case 0 goes round again, and so lies before the jump. */
function switching(name: string, cases: number, bulk: number) {
  return `define i32 @${name}(i32 %first, ptr %p) {
    entry: br label %again
    again: %x = phi i32 [%first, %entry], [%next, %back]
      switch i32 %x, label %other [i32 0, label %back ${
    range(cases).map((i) => `i32 ${i + 1}, label %case${i}`).join(" ")
  }]
    back: %next = load volatile i32, ptr %p  br label %again
    ${range(cases).map((i) => `case${i}: ${filler(bulk)} ret i32 ${3 * i}`).join("\n")}
    other: ret i32 -1 }`;
}

/** Its literals lie further and further from the only place for a pool. */
function straight(count: number) {
  const steps = range(count).map((i) => `
    %v${i} = load volatile i32, ptr @${["shared", "own"][i % 2]}
    %w${i} = xor i32 %v${i}, ${0x12345679 * (i % 7 + 1) | 0}
    %f${i} = sitofp i32 %w${i} to double
    %g${i} = fmul double %f${i}, ${i}.3
    %s${i + 1} = fadd double %s${i}, %g${i}
    call void @nothing()`);
  return `@shared = global i32 5  @own = internal global i32 9  declare void @nothing()
    define double @straight(double %s0) { ${steps.join("")}  ret double %s${count} }`;
}

toolTest(
  "short branches, tables and literal pools reach, at every distance near their limits",
  [...TOOLS, "clang-22"],
  async () => {
    const skips = range(12).map((i) => 58 + i), bulks = [1, 56, 57, 58, 59, 60, 61, 62, 63, 200];
    const ir = [
      ...skips.map((count) =>
        `define void @skip${count}(i32 %x, ptr %p) { %z = icmp eq i32 %x, 0
      br i1 %z, label %done, label %work, !prof !0
      work: ${filler(count)} br label %done
      done: store volatile i32 %x, ptr %p  call void asm sideeffect "nop", ""() ret void }`
      ),
      ...bulks.map((bulk) => switching(`switch${bulk}`, 5, bulk)),
      straight(120),
      '!0 = !{!"branch_weights", i32 1, i32 9}',
    ].join("\n");
    const c = `void ${skips.map((count) => `skip${count}(int, int *)`)}; int ${
      bulks.map((bulk) => `switch${bulk}(int, int *)`)
    };
    double straight(double); int printf(const char *, ...); void nothing(void) {}
    int main() {
      int cell;
      for (int x = 0; x < 2; x++) { ${skips.map((count) => `skip${count}(x, &cell); printf("%d", cell);`).join("")} }
      for (int x = 0; x < 7; x++) { ${
      bulks.map((bulk) => `cell = 4; printf(" %d", switch${bulk}(x, &cell));`).join("")
    } }
      printf(" %.0f", straight(0));
    }`;
    const sum = range(120).reduce(
      (total, i) => total + ([5, 9][i % 2] ^ 0x12345679 * (i % 7 + 1)) * Number(`${i}.3`),
      0,
    );
    const expected = [0, 1].map((x) => `${x}`.repeat(skips.length)).join("") +
      [9, 0, 3, 6, 9, 12, -1].map((result) => ` ${result}`.repeat(bulks.length)).join("") + ` ${sum.toFixed(0)}`;
    const assembly = machine.compile(ir), count = (pattern: RegExp) => assembly.match(pattern)?.length ?? 0;
    assert.equal(await printedByAll(ir, assembly, c), expected);
    // Each way is taken on both sides of its limit.
    assert(count(/\tcbz /g) > 0 && count(/\tcbz /g) < skips.length);
    assert(count(/\ttbb /g) > 1 && count(/\ttbh /g) > 1);
    assert(count(/\tvldr d\d+, 2f/g) > 0 && count(/\tvldr d\d+, \.L/g) > 0);
  },
);

toolTest("r7 links frames that save high registers, and `l` and `h` choose among the registers", programs, async () => {
  const ir = `define i32 @outer() "frame-pointer"="all" {
      %own = call ptr @llvm.frameaddress(i32 0)
      %found = call ptr @inner()
      %same = icmp eq ptr %own, %found
      %r = zext i1 %same to i32
      ret i32 %r }
    define ptr @inner() noinline "frame-pointer"="all" {
      call void asm sideeffect "", "~{r4},~{r8},~{r11}"()
      %record = call ptr asm "mov $0, r7", "=r"()
      %caller = load ptr, ptr %record
      ret ptr %caller }
    define i32 @moved(i32 %x) {
      %high = call i32 asm ".ifnc $0,lr; .ifc $0,r0; .err; .endif; .endif; mov $0, $1", "=h,l"(i32 %x)
      %low = call i32 asm "adds.n $0, $1, #1", "=l,l,~{r0},~{r1},~{r2},~{r3},~{cc}"(i32 %high)
      ret i32 %low }`;
  const c = 'int main() { printf("%d %d", outer(), moved(41)); }';
  assert.equal(await machine.run(ir, { c }), "1 42");
});

Deno.test("Thumb's immediates are those that twelve bits expand to, and any number is a sum of what `add` holds", () => {
  const expanded = new Set(
    range(4096).map((bits) => {
      const byte = bits & 0xff, count = bits >> 7;
      return bits < 1024 ? byte * [1, 0x10001, 0x1000100, 0x1010101][bits >> 8] : (0x80 | byte) * 2 ** (32 - count);
    }),
  );
  const near = [...expanded].flatMap((value) => [value, ...range(32).map((bit) => (value ^ 1 << bit) >>> 0)]);
  assert.deepEqual(near.filter((value) => isThumbImmediate(value) !== expanded.has(value)), []);
  for (const value of near.filter((_, i) => i % 16 === 0)) {
    const addends = thumbAddendsOf(value);
    assert.equal(addends.reduce((sum, each) => sum + each), value);
    assert(addends.every((each) => each < 4096 || expanded.has(each)));
  }
});

Deno.test("what a processor or its tools lack is refused by name", () => {
  const refusalOf = (triple: string, attributes = "", body = "") => {
    const result = compile(`define void @f(ptr %p) ${attributes} { ${body}\nret void }`, { triple });
    return result._tag === "Left" ? result.left.message : "compiled";
  };
  for (const architecture of ["thumbv4t", "thumbv6", "thumbv6m", "thumbv8m.base"]) {
    assert(refusalOf(`${architecture}-none-eabi`).includes(architecture));
  }
  for (const cpu of ["cortex-m0", "cortex-m0plus", "cortex-m1", "cortex-m23", "sc000", "cortex-m55"]) {
    assert(refusalOf("thumbv7m-none-eabi", `"target-cpu"="${cpu}"`).includes(`"${cpu}"`));
  }
  for (const feature of ["-thumb2", "-thumb-mode", "+armv6-m", "+mve", "+execute-only"]) {
    assert(refusalOf("thumbv7m-none-eabi", `"target-features"="${feature}"`).includes(`"${feature}"`));
  }
  assert.match(refusalOf("thumbv7m-none-eabihf", '"target-cpu"="cortex-m3"'), /"cortex-m3"/);
  for (const triple of ["armv7a-none-eabi", "thumbv7a-none-eabi"]) {
    assert.match(refusalOf(triple, '"interrupt"="IRQ"'), /"interrupt"/);
  }
  assert.match(compile('define void @"$a"() { ret void }', { triple: "thumbv7" }).left.message, /reserves that name/);
  const saturating = "call i32 @llvm.arm.qadd(i32 1, i32 2)";
  assert.match(refusalOf("thumbv7m-none-eabi", "", saturating), /"\+dsp"/);
  assert.equal(refusalOf("thumbv7em-none-eabi", "", saturating), "compiled");
  assert.match(refusalOf("thumbv7em-none-eabi", "", "call {i32, i32} @llvm.arm.ldrexd(ptr %p)"), /microcontroller/);
});
