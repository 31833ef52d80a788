import { compile, formatError } from "../../../../mod.ts";
import { assert, join } from "../../../deps.ts";
import { inFolder, toolTest } from "../../../support/toolchain.ts";
import { MSVC } from "../../../support/windows.ts";
import { randomNests } from "./nests.ts";
import { irOf, nativeOutputOf, outputsOf, TOOLS, WAYS } from "./support.ts";

const [QUICK, OPTIMIZED] = WAYS;

async function expectOutput(ir: string, expected: string, ways = WAYS) {
  for (const output of await outputsOf(ir, ways)) assert.equal(output, expected);
}

toolTest("C++ exceptions do under Wine what they do natively", TOOLS, async () => {
  const path = join(import.meta.dirname!, "exceptions.cpp");
  const expected = await nativeOutputOf(path);
  await expectOutput(await irOf(path, "-std=c++17"), expected, [QUICK]);
  await expectOutput(await irOf(path, "-std=c++17", "-O2"), expected, [OPTIMIZED, { fileType: "obj" }]);
  const raw = await irOf(path, "-std=c++17", "-O2", "-Xclang", "-disable-llvm-passes");
  await expectOutput(raw, expected, [{ fileType: "obj", optLevel: 3 }]);
});

toolTest("random nests of try, catch and destructors", TOOLS, () =>
  inFolder(async (folder) => {
    const path = join(folder, "nests.cpp");
    await Deno.writeTextFile(path, randomNests(1, 6));
    await expectOutput(await irOf(path, "-O2"), await nativeOutputOf(path));
  }));

toolTest("structured exceptions reach filters, __finally and __except", TOOLS, async () => {
  const path = join(import.meta.dirname!, "structured.c");
  const framed = "= 300, = 2404, = 2405, = 2406";
  const expected = `finally 0 7 = 8, finally 1 10 inner outer = 11, finally 1 10 outer = 11, finally 1 10 outer = 11,
    = 7, = 108, escaped, = -100, = 10, caught = 10, caught = 10, caught = 10,
    42 61 83 14 575 16 17 26.5781 = 18, 35 16 60 17 239 16 17 17.7188 = 189,
    35 16 57 15 239 16 271 17.7188 = 57, 35 16 60 17 239 16 17 17.7188 = 189,
    ${framed}, ${framed}, ${framed}, = 1, = 4, = 7, = 10,`.replace(/,\s*/g, "\n");
  await expectOutput(await irOf(path), expected, [QUICK]);
  await expectOutput(await irOf(path, "-O2"), expected, [OPTIMIZED, { fileType: "obj" }]);
});

const DECLARATIONS = `
  @format = constant [4 x i8] c"%d \\00"
  declare i32 @printf(ptr, ...)
  declare void @RaiseException(i32, i32, i32, ptr)
  define void @show(i32 %n) { call i32 (ptr, ...) @printf(ptr @format, i32 %n)  ret void }
  define void @raise(i32 %code) noinline { call void @RaiseException(i32 %code, i32 0, i32 0, ptr null)  ret void }`;

// Wine's routine leaves the code out, so this one unwinds as Microsoft's does, to the table's first target.
toolTest("an __except block gets the exception's code", TOOLS, () =>
  expectOutput(
    `${DECLARATIONS}
    declare void @RtlUnwindEx(ptr, ptr, ptr, i64, ptr, ptr)
    define i32 @__C_specific_handler(ptr %record, ptr %frame, ptr %context, ptr %dispatch) {
      %flagsAt = getelementptr i32, ptr %record, i32 1  %flags = load i32, ptr %flagsAt
      %isSearch = icmp eq i32 %flags, 0
      br i1 %isSearch, label %unwind, label %pass
    unwind:
      %baseAt = getelementptr ptr, ptr %dispatch, i32 1  %base = load ptr, ptr %baseAt
      %tableAt = getelementptr ptr, ptr %dispatch, i32 7  %table = load ptr, ptr %tableAt
      %offsetAt = getelementptr i32, ptr %table, i32 4  %offset = load i32, ptr %offsetAt
      %target = getelementptr i8, ptr %base, i32 %offset
      %code = load i32, ptr %record  %wide = zext i32 %code to i64
      %scratch = alloca [2048 x i8], align 16
      call void @RtlUnwindEx(ptr %frame, ptr %target, ptr %record, i64 %wide, ptr %scratch, ptr null)
      unreachable
    pass:
      ret i32 1
    }
    define i32 @main() personality ptr @__C_specific_handler {
      invoke void @raise(i32 1234) to label %done unwind label %dispatch
    dispatch:
      %switch = catchswitch within none [label %except] unwind to caller
    except:
      %pad = catchpad within %switch [ptr null]
      catchret from %pad to label %caught
    caught:
      call void @show(i32 1)
      %code = call i32 @llvm.eh.exceptioncode(token %pad)
      call void @show(i32 %code)
      br label %done
    done:
      ret i32 0
    }`,
    "1 1234 ",
  ));

toolTest("a catchswitch's phi keeps its value past a call that does not throw", TOOLS, () =>
  expectOutput(
    `${DECLARATIONS}
    declare i32 @__C_specific_handler(...)
    define i32 @main() personality ptr @__C_specific_handler {
    entry:
      invoke void @raise(i32 1) to label %done unwind label %dispatch
    dispatch:
      %value = phi i32 [10, %entry], [20, %caught]
      %switch = catchswitch within none [label %except] unwind to caller
    except:
      %pad = catchpad within %switch [ptr null]
      catchret from %pad to label %caught
    caught:
      invoke void @show(i32 %value) to label %again unwind label %dispatch
    again:
      call void @show(i32 %value)
      br label %done
    done:
      ret i32 0
    }`,
    "10 10 ",
  ));

Deno.test("what the MSVC personalities cannot express is refused", () => {
  const withCleanup = (code: string, personality = "__CxxFrameHandler3") => `
    declare void @g()
    declare i32 @${personality}(...)
    define void @f(i32 %n) personality ptr @${personality} {
      invoke void @g() to label %done unwind label %cleanup
    done:
      ret void
    cleanup:
      %pad = cleanuppad within none []
      ${code}
    }`;
  const cases: [string, RegExp][] = [
    [withCleanup("unreachable", "__CxxFrameHandler4"), /cleanuppad but for the personality/],
    [withCleanup("alloca i8, i32 %n  unreachable"), /would not outlive the funclet/],
    [withCleanup("call ptr @llvm.returnaddress(i32 0)  unreachable"), /"@llvm.returnaddress" in a funclet/],
    [withCleanup("cleanupret from %pad unwind label %cleanup"), /unwinds to itself/],
    [
      withCleanup(`invoke void @g() ["funclet"(token %pad)] to label %done unwind label %dispatch
        dispatch: %switch = catchswitch within %pad [label %catch] unwind to caller
        catch: catchpad within %switch [ptr null, i32 64, ptr null]  unreachable`),
      /catchswitch within a cleanuppad/,
    ],
    [`${withCleanup("unreachable")} !llvm.module.flags = !{!0} !0 = !{i32 2, !"eh-asynch", i32 1}`, /"eh-asynch"/],
  ];
  for (const [ir, message] of cases) {
    const result = compile(ir, { triple: MSVC });
    assert.match(result._tag === "Left" ? formatError(result.left) : "compiled", message);
  }
});
