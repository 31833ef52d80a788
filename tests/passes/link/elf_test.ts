import { EXPORTS } from "../../../passes/link/elf/exports.ts";
import { Libraries } from "../../../passes/link/elf/libraries.ts";
import { assert, join } from "../../deps.ts";
import { runImage, runLinked, SHOW, showingList, shown, writeImage } from "../../support/linking.ts";
import { moduleFlags } from "../../support/outcome.ts";
import { execute, inFolder, nativeTest, objectTest, testOn } from "../../support/toolchain.ts";
import { exportsOf } from "./list_exports.ts";

const hostTest = testOn(Deno.build.arch);

objectTest("arguments, constructors, exit handlers, destructors and named sections work", async (machine) => {
  const first = `${SHOW} ${showingList("ctors", [65535, 3], [200, 2])} ${showingList("dtors", [65535, 9], [200, 10])}
    @entry = internal constant i32 20, section "entries"
    @llvm.compiler.used = appending global [1 x ptr] [ptr @entry], section "llvm.metadata"
    @__start_entries = external hidden global i32
    @environ = external dso_local global ptr
    declare i32 @atexit(ptr)
    declare i32 @pthread_atfork(ptr, ptr, ptr)
    declare i32 @at_quick_exit(ptr)
    define internal void @leaving() { call void @show(i32 7)  ret void }
    define i32 @main(i32 %count, ptr %arguments, ptr %environment) {
      call void @show(i32 %count)
      %environ = load ptr, ptr @environ
      %same = icmp eq ptr %environ, %environment
      ${shown("zext i1 %same to i32")}
      ${shown("load i32, ptr getelementptr (i32, ptr @__start_entries, i64 1)")}
      call i32 @atexit(ptr @leaving)
      call i32 @at_quick_exit(ptr @leaving)
      ${shown("call i32 @pthread_atfork(ptr null, ptr null, ptr null)")}
      ret i32 0
    }`;
  const second = `${SHOW} ${showingList("ctors", [65535, 4], [101, 1])} ${showingList("dtors", [65535, 8])}
    @entry = constant i32 21, section "entries"`;
  assert.equal(await runLinked(machine, [first, second]), "1 2 3 4 1 1 21 0 7 8 9 10 ");
});

/** `@step` adds to each variable and shows it, and how far it is from its alignment. */
function stepping(name: string, variables: string[]) {
  const steps = variables.map((each) => `
    %${each} = load i32, ptr @${each}
    %${each}.more = add i32 %${each}, 1
    store i32 %${each}.more, ptr @${each}
    call void @show(i32 %${each}.more)`);
  return `define ptr @${name}(ptr %unused) { ${steps.join("")}  ret ptr null }`;
}

const IN_THREAD = `
  %thread = alloca i64
  call i32 @pthread_create(ptr %thread, ptr null, ptr @step, ptr null)
  %id = load i64, ptr %thread
  call i32 @pthread_join(i64 %id, ptr null)`;
const THREADS = "declare i32 @pthread_create(ptr, ptr, ptr, ptr)  declare i32 @pthread_join(i64, ptr)";

objectTest(
  "each thread has its own variables, in an executable and in its library",
  (machine) =>
    inFolder(async (folder) => {
      const library = `${SHOW}
      @offered = thread_local global i32 100
      @own = internal thread_local global i32 200
      @quick = internal thread_local(initialexec) global i32 300
      @mains = external thread_local global i32
      ${stepping("inLibrary", ["offered", "own", "quick", "mains"])}`;
      const main = `${SHOW} ${THREADS}
      @padding = thread_local global [5000 x i8] zeroinitializer
      @mains = thread_local global i32 10
      @zero = internal thread_local global i32 0, align 256
      @others = external thread_local global i32
      @offered = external thread_local global i32
      declare ptr @inLibrary(ptr)
      ${stepping("inMain", ["mains", "zero", "others", "offered"])}
      define ptr @step(ptr %p) { call ptr @inMain(ptr %p)  call ptr @inLibrary(ptr %p)  ret ptr null }
      define i32 @main() {
        call ptr @step(ptr null) ${IN_THREAD} call ptr @inMain(ptr null)
        %address = ptrtoint ptr @zero to i32
        store volatile i32 %address, ptr %thread
        %hidden = load volatile i32, ptr %thread
        ${shown("and i32 %hidden, 255")}
        ret i32 0
      }`;
      const once = "11 1 21 101 102 201 301 12 ";
      for (const optLevel of [0, 2]) {
        writeImage(join(folder, "libours.so"), machine, [library], {
          optLevel,
          fileType: "shared",
          libraries: ["libc.so.6"],
        });
        const modules = [main, "@others = thread_local global i32 20"];
        const program = writeImage(join(folder, "p"), machine, modules, {
          optLevel,
          libraries: ["ours"],
          runPaths: ["$ORIGIN"],
        });
        assert.equal(await runImage(program, machine), `${once}${once}13 2 22 103 0 `);
      }
    }),
);

objectTest("an ifunc has one address, and its resolver may call the C library", async (machine) => {
  const defining = `
    @chosen = ifunc i32 (), ptr @choose
    @other = alias i32 (), ptr @chosen
    @unnamed = private ifunc i32 (), ptr @choose
    @pointer = global ptr @chosen
    define i32 @direct() { %n = call i32 @unnamed()  ret i32 %n }
    declare i32 @getpid()
    define internal i32 @seven() { ret i32 7 }
    define internal ptr @choose() { call i32 @getpid()  ret ptr @seven }`;
  const main = `${SHOW}
    @pointer = external global ptr
    declare i32 @chosen()  declare i32 @other()  declare i32 @direct()
    define i32 @main() {
      %pointer = load ptr, ptr @pointer
      %same = icmp eq ptr %pointer, @chosen
      ${shown("call i32 @other()")} ${shown("call i32 @direct()")}
      ${shown("call i32 @chosen()")} ${shown("call i32 %pointer()")} ${shown("zext i1 %same to i32")}
      ret i32 0
    }`;
  assert.equal(await runLinked(machine, [main, defining]), "7 7 7 7 1 ");
  // Other linkers, and assemblers, know an ifunc by its type too.
  const calling = 'int main() { printf("%d %d", other(), direct()); }';
  for (const fileType of machine.fileTypes) {
    const source = defining.replace("call i32 @getpid()", "");
    assert.equal(await machine.run(source, { c: calling, options: { fileType } }), "7 7");
  }
  await inFolder(async (folder) => {
    const library = writeImage(join(folder, "libours.so"), machine, [defining], { fileType: "shared" });
    assert.equal(await runLinked(machine, [main], { libraries: [library] }), "7 7 7 7 1 ");
  });
});

objectTest(
  "an exception crosses modules and a library, past a comdat that both have",
  (machine) =>
    inFolder(async (folder) => {
      const shared = `${SHOW}
      $passing = comdat any
      @_ZTIi = external constant ptr
      declare i32 @__gxx_personality_v0(...)
      define linkonce_odr void @passing(ptr %f) comdat personality ptr @__gxx_personality_v0 {
        invoke void %f() to label %done unwind label %clean
        done: ret void
        clean: %caught = landingpad { ptr, i32 } cleanup  call void @show(i32 1)  resume { ptr, i32 } %caught
      }`;
      const throwing = `${shared}
      declare ptr @__cxa_allocate_exception(i64)
      declare void @__cxa_throw(ptr, ptr, ptr)
      define internal void @raise() {
        %object = call ptr @__cxa_allocate_exception(i64 4)
        store i32 42, ptr %object
        call void @__cxa_throw(ptr %object, ptr @_ZTIi, ptr null)
        unreachable
      }
      define void @throwing() { call void @passing(ptr @raise)  ret void }`;
      const main = `${shared}
      declare void @throwing()
      declare ptr @__cxa_begin_catch(ptr)
      define i32 @main() personality ptr @__gxx_personality_v0 {
        invoke void @passing(ptr @throwing) to label %done unwind label %catch
        done: ret i32 1
        catch: %caught = landingpad { ptr, i32 } catch ptr @_ZTIi
        %exception = extractvalue { ptr, i32 } %caught, 0
        %object = call ptr @__cxa_begin_catch(ptr %exception)
        ${shown("load i32, ptr %object")}
        ret i32 0
      }`;
      assert.equal(await runLinked(machine, [throwing, main]), "1 1 42 ");
      const library = writeImage(join(folder, "libours.so"), machine, [throwing], { fileType: "shared" });
      assert.equal(await runLinked(machine, [main], { libraries: [library], optLevel: 0 }), "1 1 42 ");
    }),
);

objectTest("the helpers that legalization calls are found, in their present versions", async (machine) => {
  const extended = machine.name === "x86_64" && { x86_fp80: "f80" };
  const floats = Object.entries({
    half: "f16",
    bfloat: "bf16",
    float: "f32",
    double: "f64",
    fp128: "f128",
    ...extended,
  });
  const through = floats.map(([type, suffix], i) => `
    %in${i} = sitofp i128 %wide to ${type}
    %power${i} = call ${type} @llvm.powi.${suffix}.i32(${type} %in${i}, i32 %two)
    %rest${i} = frem ${type} %power${i}, %in${i}
    %sum${i} = fadd ${type} %power${i}, %rest${i}
    %out${i} = fptoui ${type} %sum${i} to i128
    ${shown(`trunc i128 %out${i} to i32`)}`);
  const source = `${SHOW}
    @root = constant [2 x i8] c"/\\00"
    @large = global i256 0, align 32
    declare ptr @realpath(ptr, ptr)
    define i32 @main(i32 %one) sspreq {
      %two = add i32 %one, 1
      %divisor = zext i32 %two to i128
      %top = shl i128 %divisor, 100
      %wide = sdiv i128 ${7n << 101n}, %top
      ${through.join("")}
      atomicrmw add ptr @large, i256 5 seq_cst
      ${shown("load i32, ptr @large")}
      ; The oldest version refuses to allocate the result.
      %path = call ptr @realpath(ptr @root, ptr null)
      %found = icmp ne ptr %path, null
      ${shown("zext i1 %found to i32")}
      ret i32 0
    }`;
  assert.equal(await runLinked(machine, [source]), `${"49 ".repeat(floats.length)}5 1 `);
});

objectTest("the list of names agrees with the system's libraries", async ({ name: architecture }) => {
  const libraries = new Libraries({ libraries: [], modules: [], architecture }, "ld.so");
  const listed = new Set(Object.values(EXPORTS).flatMap(Object.keys).flatMap((key) => key.split(" ")));
  for (const library of ["libc.so.6", "libm.so.6", "ld.so", "libgcc_s.so.1", "libatomic.so.1", "libstdc++.so.6"]) {
    const wrong = (await exportsOf(architecture, library)).filter(({ name, version, hasOlder }) => {
      // The system may be newer than the list.
      if (/^(GLIBC|GCC|LIBATOMIC)_/.test(version) && !listed.has(version)) return false;
      const provider = libraries.providerOf(name);
      // A few names are in two libraries.
      if (provider?.library !== library) return provider === undefined;
      return provider.version === undefined ? hasOlder : provider.version !== version;
    });
    assert.deepEqual(wrong, []);
  }
});

hostTest("the C library uses a program's own malloc", async (machine) => {
  const source = `${SHOW}
    @heap = internal global [65536 x i8] zeroinitializer, align 16
    @used = internal global i64 0
    declare ptr @strdup(ptr)
    define ptr @malloc(i64 %size) {
      %start = atomicrmw add ptr @used, i64 8192 monotonic
      %block = getelementptr i8, ptr @heap, i64 %start
      ret ptr %block
    }
    define void @free(ptr %block) { ret void }
    define i32 @main() {
      %copy = call ptr @strdup(ptr @format)
      %ours = icmp eq ptr %copy, @heap
      ${shown("zext i1 %ours to i32")}
      ret i32 0
    }`;
  assert.equal(await runLinked(machine, [source]), "1 ");
});

hostTest("Deno loads a library, and its handlers run when it is closed", (machine) =>
  inFolder((folder) => {
    // The C library has a function called step too.
    const source = `
      @count = thread_local global i32 40
      @witness = internal global ptr null
      declare i32 @atexit(ptr)
      define internal void @leaving() { %at = load ptr, ptr @witness  store i8 1, ptr %at  ret void }
      define i32 @step() noinline { %old = atomicrmw add ptr @count, i32 1 monotonic  ret i32 %old }
      define i32 @watch(ptr %at) {
        store ptr %at, ptr @witness
        call i32 @atexit(ptr @leaving)
        %old = call i32 @step()
        ret i32 %old
      }
      ${Array.from({ length: 100 }, (_, i) => `define i32 @n${i}() { ret i32 ${i} }`).join("\n")}`;
    const path = writeImage(join(folder, "ours.so"), machine, [source], { fileType: "shared" });
    const numbers = Array.from({ length: 100 }, (_, i) => i);
    const plain = { parameters: [], result: "i32" };
    const library = Deno.dlopen(path, {
      watch: { parameters: ["buffer"], result: "i32" },
      step: plain,
      ...Object.fromEntries(numbers.map((i) => [`n${i}`, plain])),
    });
    const witness = new Uint8Array(new ArrayBuffer(1024));
    assert.deepEqual([library.symbols.watch(witness), library.symbols.step(), witness[0]], [40, 41, 0]);
    assert.deepEqual(numbers.map((i) => library.symbols[`n${i}`]()), numbers);
    library.close();
    assert.equal(witness[0], 1);
    return Promise.resolve();
  }));

hostTest(
  "a program from another linker shares a library's variable, though it copies it",
  (machine) =>
    inFolder(async (folder) => {
      const source = `@n = dso_local global i32 1  define dso_local i32 @get() { %n = load i32, ptr @n  ret i32 %n }
      ${moduleFlags({ "PIE Level": 2 })}`;
      const library = writeImage(join(folder, "ours.so"), machine, [source], { fileType: "shared" });
      const c = 'extern int n; int main() { n += 5; printf("%d", get()); }';
      assert.equal(await machine.run("", { c, link: ["-fno-pic", "-no-pie", library] }), "6");
    }),
);

const readElf = (path: string, ...flags: string[]) => execute(["readelf", "-W", ...flags, path]);

objectTest("an image is hardened, and readelf finds no fault in it", (machine) =>
  inFolder(async (folder) => {
    const source = `@table = constant ptr @main  @x = global i8 1  @zeros = global [99 x i8] zeroinitializer
      define i32 @main() { store i8 0, ptr @x  store i8 0, ptr @zeros  ret i32 0 }`;
    const path = writeImage(join(folder, "program"), machine, [source]);
    const report = await execute(["sh", "-c", 'readelf -W --all --enable-checks --debug-dump=frames "$0" 2>&1', path]);
    assert.doesNotMatch(report, /warning|error|TEXTREL| RWE /i);
    for (const fact of [/Type: +DYN/, /GNU_STACK.* RW /, /GNU_RELRO/, /Flags: NOW PIE/]) assert.match(report, fact);
    const writing = source.replace("store i8 0, ptr @x", "store volatile ptr null, ptr @table");
    await assert.rejects(runLinked(machine, [writing]), /SIGSEGV/);
  }), ["readelf"]);

nativeTest("a protection is turned on only if every module has it", (machine) =>
  inFolder(async (folder) => {
    const [flag, attribute, shownAs] = machine.name === "x86_64"
      ? ["cf-protection-branch", "", /IBT/]
      : ["branch-target-enforcement", '"branch-target-enforcement"', /BTI/];
    const source = `@slot = global ptr @atexit  declare i32 @atexit(ptr)
      define internal void @nothing() ${attribute} { ret void }
      define i32 @main() ${attribute} { %f = load volatile ptr, ptr @slot  %status = call i32 %f(ptr @nothing)  ret i32 %status }
      ${moduleFlags({ [flag]: 1 })}`;
    const path = writeImage(join(folder, "program"), machine, [source, moduleFlags({ [flag]: 1 })]);
    assert.match(await readElf(path, "--notes"), shownAs);
    await runImage(path, machine);
    assert.doesNotMatch(await readElf(writeImage(path, machine, [source, ""]), "--notes"), shownAs);
  }), ["readelf"]);

testOn("x86_64")("variables may lie beyond 2 GB, or need more than a page's alignment", async (machine) => {
  const source = `${SHOW}
    @huge = global [3000000000 x i8] zeroinitializer
    @aligned = global i32 5, align 65536
    @slot = global ptr @aligned
    define i32 @main() {
      store volatile i32 7, ptr getelementptr (i8, ptr @huge, i64 2999999000)
      ${shown("load volatile i32, ptr getelementptr (i8, ptr @huge, i64 2999999000)")} ${
    shown("load i32, ptr @aligned")
  }
      %address = load volatile i32, ptr @slot
      ${shown("and i32 %address, 65535")}
      ret i32 0
    }`;
  for (const codeModel of ["medium", "large"]) {
    assert.equal(await runLinked(machine, [source], { codeModel }), "7 5 0 ");
  }
});

testOn("x86_64")("line tables lead to each module's lines", (machine) =>
  inFolder(async (folder) => {
    const sources = {
      a: "int f(void);\nint dropped(void) { return 1; }\nint main(void) { return f(); }",
      b: "\nint f(void) { return 0; }",
    };
    for (const version of ["4", "5"]) {
      const modules = [];
      for (const [name, text] of Object.entries(sources)) {
        Deno.writeTextFileSync(join(folder, `${name}.c`), text);
        const flags = [`--target=${machine.triple}`, `-gdwarf-${version}`, "-O1", "-S", "-emit-llvm", "-o-"];
        modules.push(await execute(["clang-22", ...flags, `${name}.c`], { cwd: folder }));
      }
      const path = writeImage(join(folder, "program"), machine, modules);
      const addresses = (await execute(["nm", path])).match(/^\w+(?= T (f|main)$)/gm);
      assert.match(await execute(["addr2line", "-s", "-e", path, ...addresses]), /^b.c:2\na.c:3\n$/);
    }
  }), ["clang-22", "addr2line"]);

hostTest(
  "a program may bring its own start, and a module may name its libraries",
  (machine) =>
    inFolder(async (folder) => {
      const library = writeImage(join(folder, "libours.so"), machine, ["@status = constant i32 0"], {
        fileType: "shared",
      });
      const source = `@status = external constant i32  declare void @_exit(i32)
      define void @_start() "stackrealign" { %status = load i32, ptr @status  call void @_exit(i32 %status)  unreachable }
      !llvm.dependent-libraries = !{!0}  !0 = !{!"${library}"}`;
      assert.equal(await runLinked(machine, [source]), "");
    }),
);
