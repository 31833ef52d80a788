/** Runs Apple's calling convention with ELF, with llc on the other side of each call. */

import { compile, formatError } from "../../../mod.ts";
import { assert, fc, join } from "../../deps.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";

const TRIPLE = "arm64-apple-macosx-elf";
const RUNNER = Deno.build.arch === "aarch64" ? [] : ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"];
const TOOLS = ["llc-22", "aarch64-linux-gnu-gcc", ...RUNNER.slice(0, 1)];

/** What clang passes, with each type's size in bytes. */
// deno-fmt-ignore
const TYPES: Record<string, number> = {
  "i1 zeroext": 1, "i8 signext": 1, "i8 zeroext": 1, "i16 signext": 2, "i16 zeroext": 2, i32: 4, i64: 8, ptr: 8,
  i128: 16, half: 2, float: 4, double: 8, "[2 x i64]": 16, "[1 x float]": 4, "[3 x float]": 12, "[2 x half]": 4,
  "[4 x double]": 32, "<2 x i32>": 8, "<2 x float>": 8, "<4 x i32>": 16, "[2 x <4 x float>]": 32,
};
const UNNAMED = ["i32", "i64", "ptr", "i128", "half", "float", "double", "<2 x i32>", "<4 x i32>"];
/** Clang reads these from the list itself. */
const UNNAMED_AGGREGATES = ["[2 x i64]", "[3 x float]", "[4 x double]"];

interface Signature {
  named: string[];
  unnamed: string[] | null;
  result: string;
}

const anyType = fc.constantFrom(...Object.keys(TYPES));
const signatures: Signature[] = [
  {
    named: [...Array(8).fill("i64"), "i8 signext", "i1 zeroext", "i16 zeroext", "i8 zeroext", "i32"],
    unnamed: ["i32"],
    result: "i32",
  },
  { named: ["i32", "i128", "i64", "i128", "i64", "i128", "i8 signext"], unnamed: null, result: "i128" },
  { named: ["ptr"], unnamed: [...UNNAMED, ...UNNAMED_AGGREGATES, "i32"], result: "[5 x i128]" },
  ...fc.sample(
    fc.record({
      named: fc.array(anyType, { minLength: 1, maxLength: 30, size: "max" }),
      unnamed: fc.option(fc.array(fc.constantFrom(...UNNAMED, ...UNNAMED_AGGREGATES)), { freq: 2 }),
      result: anyType,
    }),
    { seed: Number(Deno.env.get("SEED") ?? 1), numRuns: Number(Deno.env.get("RUNS") ?? 40) },
  ),
];

const bare = (type: string) => type.replace(/ (sign|zero)ext/, "");
const asResult = (type: string) => type.replace(/(.*) (\w+ext)/, "$2 $1");
const sizeOf = (type: string) => TYPES[type] ?? 80;

/** A value cut from the noise, in which no float is a NaN. */
function make(name: string, type: string, salt: number) {
  const from = `ptr getelementptr (i8, ptr @noise, i64 ${salt % 128})`;
  return type === "i1 zeroext"
    ? `%${name}.byte = load i8, ${from}\n%${name} = trunc i8 %${name}.byte to i1\n`
    : `%${name} = load ${bare(type)}, ${from}, align 1\n`;
}

/** Small integers are widened first, which llc does by trusting the other side. */
function show(name: string, type: string) {
  const extension = /(s|z)\w+ext/.exec(type)?.[1];
  return extension
    ? `%${name}.wide = ${extension}ext ${bare(type)} %${name} to i32
       store i32 %${name}.wide, ptr @shown\ncall void @show(i32 4)\n`
    : `store ${type} %${name}, ptr @shown\ncall void @show(i32 ${sizeOf(type)})\n`;
}

function readUnnamed(name: string, type: string) {
  if (UNNAMED.includes(type)) return `%${name} = va_arg ptr %copy, ${type}\n`;
  return `%${name}.at = load ptr, ptr %copy
    %${name} = load ${type}, ptr %${name}.at, align 1
    %${name}.next = getelementptr i8, ptr %${name}.at, i64 ${Math.ceil(sizeOf(type) / 8) * 8}
    store ptr %${name}.next, ptr %copy\n`;
}

const COMMON = `
  @noise = external global [256 x i8]
  @shown = external global [80 x i8], align 16
  declare void @show(i32)
  declare void @llvm.va_start(ptr)
  declare void @llvm.va_copy(ptr, ptr)\n`;

const callees = () =>
  COMMON + signatures.map(({ named, unnamed, result }, n) => `
  define ${asResult(result)} @f${n}(${named.map((type, i) => `${type} %a${i}`)}${unnamed ? ", ..." : ""}) {
    %list = alloca ptr
    %copy = alloca ptr
    ${named.map((type, i) => show(`a${i}`, type)).join("")}
    ${unnamed ? "call void @llvm.va_start(ptr %list)\ncall void @llvm.va_copy(ptr %copy, ptr %list)" : ""}
    ${(unnamed ?? []).map((type, i) => readUnnamed(`u${i}`, type) + show(`u${i}`, type)).join("")}
    ${make("r", result, n)}
    ret ${bare(result)} %r
  }`).join("");

function callers() {
  const functions = signatures.map(({ named, unnamed, result }, n) => {
    const all = [...named, ...unnamed ?? []], dots = unnamed ? ", ..." : "";
    return `
      declare ${asResult(result)} @f${n}(${named}${dots})
      define void @call${n}() {
        ${all.map((type, i) => make(`a${i}`, type, n + i * 7)).join("")}
        %r = call ${asResult(result)} (${named.map(bare)}${dots}) @f${n}(${all.map((type, i) => `${type} %a${i}`)})
        ${show("r", result)}
        ret void
      }`;
  });
  const calls = signatures.map((_, n) => `call void @call${n}()\ncall void @show(i32 0)\n`);
  return `${COMMON}${functions.join("")}\ndefine i32 @main() {\n${calls.join("")}ret i32 0\n}`;
}

const RUNTIME = `
  #include <stdio.h>
  unsigned char noise[] = {${Array.from({ length: 256 }, (_, i) => (i * 167 + 13) & 0xbf)}};
  _Alignas(16) unsigned char shown[80];
  void show(int count) {
    for (int i = 0; i < count; i++) printf("%02x", shown[i]);
    putchar(count ? ' ' : '\\n');
  }`;

function ours(ir: string) {
  const result = compile(ir, { triple: TRIPLE, verify: true });
  return result._tag === "Right" ? result.right : assert.fail(formatError(result.left));
}

async function run(folder: string, files: string[]) {
  await execute(["aarch64-linux-gnu-gcc", ...files.map((file) => join(folder, file)), "-o", join(folder, "program")]);
  return (await execute([...RUNNER, join(folder, "program")])).split("\n");
}

toolTest("Apple's convention agrees with llc's in both directions", TOOLS, () =>
  inFolder(async (folder) => {
    await Deno.writeTextFile(join(folder, "runtime.c"), RUNTIME);
    for (const [name, ir] of Object.entries({ callers: callers(), callees: callees() })) {
      const path = join(folder, name);
      await Deno.writeTextFile(`${path}.ll`, ir);
      await Deno.writeTextFile(`${path}.s`, ours(ir));
      const flags = [`-mtriple=${TRIPLE}`, "-relocation-model=pic", "-filetype=obj"];
      await execute(["llc-22", ...flags, `${path}.ll`, "-o", `${path}.o`]);
    }
    const expected = await run(folder, ["runtime.c", "callers.o", "callees.o"]);
    assert.equal(expected.length, signatures.length + 1);
    for (const pair of [["callers.s", "callees.o"], ["callers.o", "callees.s"]]) {
      const lines = await run(folder, ["runtime.c", ...pair]);
      expected.forEach((line, n) => assert.equal(lines[n], line, `${pair}: ${JSON.stringify(signatures[n])}`));
    }
  }));

toolTest("x18 is left alone, and frames are chained", TOOLS, () =>
  inFolder(async (folder) => {
    const each = (line: (i: number) => string) => Array.from({ length: 40 }, (_, i) => line(i)).join("\n");
    const assembly = ours(`
      @word = global i64 1
      declare i32 @depth()
      define void @crowded() {
        ${each((i) => `%v${i} = load volatile i64, ptr @word`)}
        ${each((i) => `store volatile i64 %v${i}, ptr @word`)}
        ret void
      }
      define i32 @relay() {
        %depth = call i32 @depth()
        ret i32 %depth
      }`);
    assert.match(assembly, /\bx28\b/);
    assert.doesNotMatch(assembly, /\b[wx]18\b/);
    await Deno.writeTextFile(join(folder, "ours.s"), assembly);
    await Deno.writeTextFile(
      join(folder, "main.c"),
      `
      #include <stdio.h>
      void *top;
      int relay(void);
      int depth(void) {
        int count = 0;
        for (void **frame = __builtin_frame_address(0); frame != top; frame = *frame) count++;
        return count;
      }
      int main(void) { top = __builtin_frame_address(0); printf("%d", relay()); }`,
    );
    assert.deepEqual(await run(folder, ["main.c", "ours.s"]), ["2"]);
  }));

Deno.test("IR made for one platform's ABI is refused for another's", () => {
  const attempt = (made: string, triple: string) => {
    const result = compile(`target triple = "${made}"\ndefine void @f() { ret void }`, { triple });
    return result._tag === "Left" ? result.left.message : result.right;
  };
  assert.match(attempt("aarch64-linux-gnu", "arm64-apple-macosx"), /make it again/);
  assert.match(attempt("arm64-apple-ios17.0", "aarch64-linux-gnu"), /make it again/);
  assert.match(attempt("x86_64-apple-macosx", "x86_64-apple-macosx"), /^_f:/m);
  assert.match(attempt("arm64-apple-macosx14.0.0", "aarch64-apple-darwin23.1"), /^_f:/m);
  assert.match(attempt("arm64-apple-macosx14.0.0", TRIPLE), /^f:/m);
});
