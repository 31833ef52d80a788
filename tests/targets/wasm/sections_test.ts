/** What a module's sections and metadata ask of the file, by each way to a running module. */

import { compile, jitWasm, unwrap } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { moduleFlags, outcome } from "../../support/outcome.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";

const step = (n: number) => `define internal void @step${n}() { call void @note(i32 ${n})  ret void }`;
const SOURCE = `@trace = internal global i32 0
  @plain = internal constant [2 x ptr] [ptr @step4, ptr @step5], section ".init_array", align 4
  @later = constant ptr @step3, section ".init_array.00300", align 4
  @early = internal constant ptr @step1, section ".init_array.99", align 4
  @llvm.global_ctors = appending global [2 x {i32, ptr, ptr}] [
    {i32, ptr, ptr} {i32 65535, ptr @step6, ptr null}, {i32, ptr, ptr} {i32 200, ptr @step2, ptr null}]
  ${[1, 2, 3, 4, 5, 6].map(step).join("\n")}
  define internal void @note(i32 %n) {
    %old = load i32, ptr @trace  %shifted = mul i32 %old, 10  %new = add i32 %shifted, %n
    store i32 %new, ptr @trace
    ret void
  }
  define i32 @order() "wasm-export-name"="order" { %x = load i32, ptr @trace  ret i32 %x }

  @first = internal global i32 0, section "tab"
  @between = global i32 9
  @second = internal global i32 5, section "tab"
  @__start_tab = external global i32  @__stop_tab = external global i32
  @llvm.used = appending global [2 x ptr] [ptr @first, ptr @second], section "llvm.metadata"
  define i32 @table() "wasm-export-name"="table" {
    %at = getelementptr i32, ptr @__stop_tab, i32 -1  %last = load i32, ptr %at
    %size = sub i32 ptrtoint (ptr @__stop_tab to i32), ptrtoint (ptr @__start_tab to i32)
    %both = mul i32 %size, %last
    ret i32 %both
  }

  @blob = constant [4 x i8] c"ab\\00\\00", section ".custom_section.from variable"
  @note.text = private constant [4 x i8] c"hot\\00", section "llvm.metadata"
  @llvm.global.annotations = appending global [1 x {ptr, ptr, ptr, i32, ptr}] [
    {ptr, ptr, ptr, i32, ptr} {ptr @table, ptr @note.text, ptr null, i32 1, ptr null}], section "llvm.metadata"
  !wasm.custom_sections = !{!0, !1}
  !0 = !{!"hello", !"wor\\00"}
  !1 = !{!"hello", !"l\\C3\\B0"}`;

const textOf = (module, name: string) =>
  WebAssembly.Module.customSections(module, name).map((bytes) => new TextDecoder().decode(bytes)).join();

function check(module, { order, table }) {
  assert.deepEqual([order(), table()], [123456, 40]);
  assert.deepEqual([textOf(module, "hello"), textOf(module, "from variable")], ["wor\0lð", "ab\0\0"]);
}

function checkFile(bytes, start: string) {
  const module = new WebAssembly.Module(bytes);
  const { exports } = new WebAssembly.Instance(module);
  exports[start]();
  check(module, exports);
  // The engine names an exported function by its number.
  const [annotated] = WebAssembly.Module.customSections(module, "llvm.func_attr.annotate.hot");
  assert.equal(`${new Uint32Array(annotated)}`, exports.table.name);
}

Deno.test("constructors, bounds and custom sections in the JIT and in a finished module", async () => {
  using program = unwrap(await jitWasm(SOURCE, { verify: true }));
  check(program.compiled, program.functions);
  checkFile(unwrap(compile(SOURCE, { triple: "wasm32", fileType: "wasm", verify: true })), "_initialize");
});

function linked(source: string, fileType: string) {
  return inFolder(async (folder) => {
    const [input, output] = [fileType === "asm" ? "in.s" : "in.o", "out"].map((name) => join(folder, name));
    await Deno.writeFile(
      input,
      new Blob([unwrap(compile(source, { triple: "wasm32", fileType, verify: true }))]).stream(),
    );
    const flags = "-Wl,--no-entry,--export=__wasm_call_ctors,--fatal-warnings";
    await execute(["clang-22", "--target=wasm32", "-nostdlib", input, flags, "-o", output]);
    return Deno.readFile(output);
  });
}

for (const fileType of ["asm", "obj"]) {
  toolTest(`the same through ${fileType} files and wasm-ld`, ["clang-22", "wasm-ld-22"], async () => {
    checkFile(await linked(SOURCE, fileType), "__wasm_call_ctors");
    const module = new WebAssembly.Module(
      await linked(
        `declare void @f() "wasm-import-module"="host" "wasm-import-name"="kept"
        @llvm.used = appending global [1 x ptr] [ptr @f], section "llvm.metadata"
        ${moduleFlags({ "wasm-feature-simd128": 43 })}`,
        fileType,
      ),
    );
    assert.deepEqual(WebAssembly.Module.imports(module).map((each) => `${each.module}.${each.name}`), ["host.kept"]);
    assert.match(textOf(module, "target_features"), /\+.simd128/);
  });
}

Deno.test("what cannot be honoured is refused by name", () => {
  const cases = [
    ['@x = constant ptr @f, section ".fini_array"', /"\.fini_array"/],
    ['@x = constant ptr @f, section ".init_array.soon"', /"\.init_array\.soon"/],
    ['@x = constant i32 5, section ".init_array"', /only the addresses of functions/],
    ['@x = constant ptr @f, section ".custom_section.a"', /address in a custom section/],
    ['@x = constant i8 1, section ".custom_section.linking"', /"linking"/],
    ["define void @g(ptr %p) { call void %p([1001 x i8] poison)  ret void }", /1000 parameters/],
    ["@x = addrspace(1) global ptr addrspace(10) undef", /address space 1/],
    ["define void @g(ptr addrspace(10) %x) { ret void }", /externref/],
  ];
  for (const [line, message] of cases) {
    const refusal = outcome(`define void @f() { ret void }\n${line}`, { triple: "wasm32" });
    assert(refusal.startsWith("2: ") && message.test(refusal), refusal);
  }
});
