import { Condition } from "../../../core/dag/condition.ts";
import type { Call, MemoryInstruction, Terminator } from "../../../core/ir/instruction.ts";
import type { GlobalFunction, GlobalVariable } from "../../../core/ir/module.ts";
import { parseModule } from "../../../core/ir/parse/module.ts";
import { printModule } from "../../../core/ir/print.ts";
import type { BytesConstant, Operation, ScalarConstant } from "../../../core/ir/value.ts";
import { E } from "../../../core/support/deps.ts";
import { attempt } from "../../../core/support/refusal.ts";
import { assert, fc } from "../../deps.ts";
import { assertRefused, COMPUTATIONS, CONTROL, DEBUG_INFO, GLOBALS, read, reprint, SAMPLES } from "./samples.ts";

const variable = (source: string, name: string) => read(source).globals.find((g) => g.name === name) as GlobalVariable;
const bodyOf = (source: string, name: string) =>
  (read(source).globals.find((g) => g.name === name) as GlobalFunction).readBody!();
const valueOf = (constant: string) => (variable(`@x = global ${constant}`, "x").initializer as ScalarConstant).value;

Deno.test("globals keep their linkage, alignment and bytes", () => {
  const odd = variable(GLOBALS, "odd name");
  assert.deepEqual([odd.linkage, odd.visibility, odd.threadLocal, odd.align], ["weak", "hidden", "initialexec", 8]);
  assert.equal(odd.initializer?.kind === "global" && odd.initializer.global.name, "later");
  assert.equal(variable(GLOBALS, "shared").align, 32);
  assert.equal(variable(GLOBALS, "resolve").align, 64);
  assert.equal(variable(GLOBALS, "outside").isDeclaration, true);
  assert.equal(variable(GLOBALS, "__unnamed_0").linkage, "internal");
  assert.deepEqual([...(variable(GLOBALS, "text").initializer as BytesConstant).bytes], [97, 59, 123, 34, 92, 0]);
  assert.deepEqual(read(GLOBALS).flags, new Map([["PIC Level", 2], ["name", "text"]]));
  assert.deepEqual(read(GLOBALS).assembly, ['.globl "marker"']);
});

Deno.test("the default layout is asked for once, and yields to the module's", () => {
  const asked: unknown[] = [];
  const layoutFor = (triple: string | undefined, position: number) => (asked.push([triple, position]), "E-p:32:32");
  assert.equal(parseModule("", layoutFor).layout.littleEndian, false);
  assert.equal(parseModule('target triple = "a-b" target datalayout = "e"', layoutFor).layout.littleEndian, true);
  assert.deepEqual(asked, [[undefined, -1], ["a-b", 16]]);
});

Deno.test("literals give their exact bits", () => {
  const unsigned = (bits: number, constant: string) => BigInt.asUintN(bits, valueOf(constant));
  assert.equal(valueOf("i1 true"), -1n);
  assert.equal(valueOf("i8 255"), -1n);
  assert.equal(valueOf("i64 9007199254740993"), 9007199254740993n);
  assert.equal(valueOf("i16 u0xFF"), 255n);
  assert.equal(valueOf("i32 zeroinitializer"), 0n);
  assert.equal(unsigned(64, "double -0.0"), 1n << 63n);
  assert.equal(unsigned(32, "float 0x7FF4000020000000"), 0x7fa00001n);
  assert.equal(unsigned(16, "half 0x3E70000000000000"), 1n);
  assert.equal(unsigned(16, "bfloat -2.0"), 0xc000n);
  assert.equal(unsigned(80, "x86_fp80 0xKBFFF8000000000000001"), 0xbfff8000000000000001n);
  assert.equal(unsigned(128, "fp128 0xL00000000000000013FFF000000000000"), 0x3fffn << 112n | 1n);
});

Deno.test("a float literal is accepted exactly when a float holds it", () => {
  const view = new DataView(new ArrayBuffer(8));
  const numbers = fc.oneof(fc.float({ noNaN: true }), fc.double({ noNaN: true }));
  fc.assert(
    fc.property(numbers, (number) => {
      view.setFloat64(0, number);
      const constant = `float 0x${view.getBigUint64(0).toString(16)}`;
      if (Math.fround(number) !== number) return assertRefused(`@x = global ${constant}`, /cannot hold/);
      view.setFloat32(0, number);
      assert.equal(valueOf(constant), BigInt(view.getInt32(0)));
    }),
    { seed: 1, numRuns: 400 },
  );
});

Deno.test("instructions carry their conditions, masks, orderings and weights", () => {
  const computed = bodyOf(COMPUTATIONS, "compute").blocks[0].instructions as readonly Operation[];
  const indicesOf = (opcode: string) => computed.find((each) => each.opcode === opcode)!.indices;
  assert.deepEqual([...indicesOf("icmp"), ...indicesOf("fcmp")], [Condition.ult, Condition.fune]);
  assert.deepEqual(indicesOf("shufflevector"), [5, -1]);
  const touched = bodyOf(COMPUTATIONS, "touch").blocks[0].instructions as readonly MemoryInstruction[];
  assert.deepEqual(touched.slice(2, 5).map(({ access }) => [access.volatile, access.ordering, access.scope]), [
    [true, "none", ""],
    [false, "release", "singlethread"],
    [false, "acq_rel", ""],
  ]);
  const branch = bodyOf(CONTROL, "jump").blocks[1].instructions.at(-1) as Terminator;
  assert.deepEqual([branch.targets, branch.weights], [[1, 2], [0xffffffff, 1]]);
});

Deno.test("a call passes arguments as its callee declares", () => {
  const { signature } = bodyOf(CONTROL, "guarded").blocks[0].instructions[0] as Call;
  assert.equal(signature.result.extension, "zeroext");
  assert.deepEqual([signature.parameters[0].byval?.kind, signature.parameters[0].align], ["struct", 8]);
  assert.ok(signature.parameters[1].keywords.has("inreg"));
});

Deno.test("debug records and annotations are no instructions", () => {
  assert.deepEqual(bodyOf(DEBUG_INFO, "twice").blocks[0].instructions.map(({ opcode }) => opcode), ["shl", "ret"]);
});

Deno.test("how the file was saved makes no difference", () => {
  for (const source of Object.values(SAMPLES)) {
    const oneLine = source.replace(/ ; .*/g, "").replaceAll("\n", " ");
    const endings = ["\r\n", "\r", ' ; } " é {\n'].map((ending) => source.replaceAll("\n", ending));
    for (const variant of [`\ufeff${source}`, source.trim(), oneLine, `${source};`, ...endings]) {
      assert.equal(reprint(variant), reprint(source));
    }
  }
});

Deno.test("a minus ends a keyword, but not a label or a name", () => {
  const written = (gap) =>
    `@g-1 = global double${gap}-1.5e+00
     define i64 @f() { br label %i64-1  i64-1: ret i64${gap}-1 }`;
  assert.equal(reprint(written("")), reprint(written(" ")));
  assert.equal(valueOf("i8-2"), valueOf("i8 254"));
});

Deno.test("text becomes one character for each byte", () => {
  const { initializer } = variable('@"é" = global [5 x i8] c"😀\\41"', "\xc3\xa9");
  assert.deepEqual([...(initializer as BytesConstant).bytes], [0xf0, 0x9f, 0x98, 0x80, 0x41]);
});

Deno.test("unnamed values count on, and a quoted number is no number", () => {
  const source = 'define i8 @f(i8, i8 %"0") { add i8 %0, %"0" br label %3 %7 = add i8 %2, 1 add i8 %7, 1 ret i8 %8 }';
  assert.match(reprint(source), /1:\n {2}%2 = add i8 %0, %"0"\n {2}br label %3\n3:\n.*\n {2}%8 = add i8 %7, 1/);
});

Deno.test("a refused body leaves the others readable", () => {
  const source = "define i8 @a(i8 %x) { ret i8 add (i8 %x, i8 1) } define i16 @b(i16 %x) { ret i16 %x }";
  const [bad, good] = parseModule(source, () => "").globals as GlobalFunction[];
  assert.ok(E.isLeft(attempt(bad.readBody!)));
  assert.equal(good.readBody!().localCount, 1);
});

Deno.test("what cannot be compiled is refused by name", () => {
  const inBody = (text: string) => `define void @f() { ${text} ret void }`;
  assertRefused(inBody('call void @f() [ "deopt"() ]'), /bundle "deopt"/);
  assertRefused("@x = external global x86_amx", /x86_amx/);
  assertRefused("declare void @f(ptr inalloca(i8))", /inalloca/);
});

Deno.test("malformed text is refused where the fault is", () => {
  assertRefused("define i8 @f() {\n  ret i8 %gone\n}", /"%gone" is not defined/, 2);
  assertRefused("define void @f() {\n  br label %gone\n}", /label "%gone" is not defined/, 2);
  assertRefused("define i8 @f(i16 %x) {\n\n  ret i8 %x\n}", /has type i16, but is used as i8/, 3);
  assertRefused("define void @f(i8 %x) {\n  %x = add i8 1, 1\n  ret void\n}", /defined twice/, 2);
  assertRefused("define void @f() {\n  %0 = add i8 1, 1\n  ret void\n}", /"%1" or higher/, 2);
  assertRefused("define void @f() {\n  %a = add i8 1, 1\n}", /terminator/, 3);
  assertRefused("define void @f() {\n  ret void\n", /never closed/);
  assertRefused("@x = global ptr @gone", /"@gone" is not defined/);
  assertRefused("@x = global i8 0\n@x = global i8 0", /defined twice/, 2);
  assertRefused("@x = global i8 0 7", /end of the definition/);
  assertRefused('@x = global [2 x i8] c"abc"', /\[3 x i8\]/);
  assertRefused("@x = global [2 x i8] [i8 1]", /Too few/);
  assertRefused("@x = global\u00a0i8 0", /U\+00A0/);
  assertRefused("%t = type { i8, [1 x %t] }", /contain itself/);
});

Deno.test("other kinds of file get their cause and cure", () => {
  assertRefused("BC\ufffd\ufffd5\x14", /bitcode.*pass its bytes/);
  assertRefused("\ufffd\ufffd;\0 \0M\0", /UTF-16.*UTF-8/);
  assertRefused("#include <stdio.h>\nint main() {}", /C source.*-emit-llvm/);
});

Deno.test("input past a limit is refused, and a huge zero costs nothing", () => {
  const chain = Array.from({ length: 5000 }, (_, i) => `%t${i} = type { %t${i + 1} }`).join(" ");
  assertRefused(`${chain} %t5000 = type {}`, /limit on the nesting/);
  assertRefused(`@x = external global ${"[1 x ".repeat(1e5)}i8${"]".repeat(1e5)}`, /limit on the nesting/);
  assertRefused(`@x = global i8 ${"add (i8 1, i8 ".repeat(1e5)}1${")".repeat(1e5)}`, /limit on the nesting/);
  assertRefused("@x = external global i65537", /limit on the width/);
  assertRefused("@x = external global <4097 x i8>", /limit on the length/);
  assertRefused("@x = global [99999999999 x [99999999999 x i8]] zeroinitializer", /limit on the size/);
  assertRefused("define void @f(ptr %p) { call [999999999 x {}] %p() ret void }", /limit on the members/);
  assert.equal(variable("@x = global [4294967296 x i8] zeroinitializer", "x").initializer?.kind, "zero");
});

Deno.test("mutated IR gives a refusal, or a module that prints and reads back", () => {
  const tokenized = Object.values(SAMPLES).map((source) => source.match(/[-\w.%@!#$]+\s*|[^]\s*/g)!);
  const edit = fc.tuple(fc.noBias(fc.nat()), fc.noBias(fc.nat()), fc.nat(2), fc.nat(1));
  let accepted = 0;
  fc.assert(
    fc.property(fc.constantFrom(...tokenized), fc.array(edit, { minLength: 1, maxLength: 2 }), (original, edits) => {
      const tokens = [...original];
      for (const [at, from, removed, inserted] of edits) {
        tokens.splice(at % tokens.length, removed, ...inserted ? [original[from % original.length]] : []);
      }
      const outcome = attempt(() => read(tokens.join("")));
      if (E.isLeft(outcome)) return assert.ok(outcome.left.position >= 0);
      accepted++;
      const text = printModule(outcome.right);
      assert.equal(reprint(text), text);
    }),
    { seed: 2, numRuns: 3000 },
  );
  assert.ok(accepted > 100 && accepted < 2000);
});
