import { compile, type CompileOptions } from "../../../../mod.ts";
import { assert, join } from "../../../deps.ts";
import { execute, inFolder, toolTest } from "../../../support/toolchain.ts";
import { gdb, HOST, irOf, link, objectOf, TOOLS, verify } from "./build.ts";

const NAME = 'a "quoted" name.c';
const SOURCE = `volatile int sink;
__attribute__((noinline)) void leaf(int n) {
  sink = n;
}
static inline __attribute__((always_inline)) void inner(int a, int b) {
  static int calls = 7;
  { int twice = 2 * a; leaf(twice); sink = twice; sink = a; sink = b; sink = calls++; }
}
static inline __attribute__((always_inline)) void middle(int n) {
  inner(n, sink + 3);
}
__attribute__((noinline)) void outer(int n, ...) {
  for (int i = 0; i < n; i++) { middle(n); if (sink > 100) { inner(i, i); __asm__ volatile("nop"); } }
}
int main(void) {
  outer(sink + 4);
  return 0;
}`;

const BACKTRACE =
  /#0 +leaf .*name\.c:3\n#1 +inner \(a=4, b=3\) at (\/.*seldag\w+\/)?a "quoted" name\.c:7\n#2 +middle .*:10\n#3 +outer .*:13\n#4 +main .*:16\n/;

const WAYS: [level: 0 | 2, CompileOptions, assembler?: string][] = [
  [0, { fileType: "obj", dwarfVersion: 2 }],
  [2, { fileType: "obj", dwarfVersion: 4 }],
  [2, {}],
  [2, { dwarfVersion: 3, functionSections: true }, "clang-22"],
  [2, { fileType: "obj" }],
];

for (const [optLevel, options, assembler] of WAYS) {
  const way = `-O${optLevel}, ${JSON.stringify(options)}`;
  toolTest(
    `gdb shows inlined frames, with their parameters and locals (${way})`,
    TOOLS,
    () =>
      inFolder(async (folder) => {
        // A function with assembly in it is written in another way.
        const source = options.dwarfVersion ? SOURCE.replace('"nop"', '""') : SOURCE;
        const ir = await irOf(folder, NAME, source, `-O${optLevel}`);
        const object = await objectOf(folder, ir, { optLevel, ...options }, assembler);
        await verify(object);
        const session = await gdb(await link(object), "break leaf", "run", "bt", "up", "info locals", "ptype outer");
        assert.match(session, /sink = n;/);
        assert.match(session, BACKTRACE);
        assert.match(session, /twice = 8\ncalls = 7\ntype = void \(int, \.\.\.\)/);
      }),
  );
}

toolTest(
  "the calls that -O3 inlines keep their frames",
  TOOLS,
  () =>
    inFolder(async (folder) => {
      const ir = await irOf(folder, NAME, SOURCE, "-O2", "-Xclang", "-disable-llvm-passes");
      const object = await objectOf(folder, ir, { optLevel: 3, fileType: "obj" });
      await verify(object);
      assert.doesNotMatch(await execute(["nm", object]), / t (inner|middle)$/m);
      const session = await gdb(await link(object), "break leaf", "run", "bt", "up", "info locals");
      assert.match(session, BACKTRACE);
      assert.match(session, /twice = 8\ncalls = 7\n/);
    }),
);

toolTest("a refusal in code that -O3 has inlined names its line", TOOLS, () =>
  inFolder(async (folder) => {
    const source = 'static int f(int x) { __asm__("" : "+r"(x)); return x; } int g(int x) { return f(f(x)); }';
    const ir = (await irOf(folder, NAME, source, "-O2", "-Xclang", "-disable-llvm-passes"))
      .replace(/call i32 asm "", "[^"]*"/, "call i32 @llvm.unheard.of") + "declare i32 @llvm.unheard.of(i32)";
    const { line } = compile(ir, { optLevel: 3 }).left;
    assert.match(ir.split("\n")[line - 1], /call i32 @llvm.unheard.of/);
  }));

toolTest(
  "line tables alone give inlined frames, and no variables",
  [...TOOLS, "llvm-objdump-22"],
  () =>
    inFolder(async (folder) => {
      const object = await objectOf(folder, await irOf(folder, NAME, SOURCE, "-O2", "-gline-tables-only"));
      await verify(object);
      assert.doesNotMatch(await execute(["llvm-dwarfdump-22", object]), /DW_TAG_(variable|formal_parameter|base_type)/);
      assert.match(await execute(["llvm-objdump-22", "-dl", "--disassemble-symbols=main", object]), /name\.c:16/);
      assert.match(
        await gdb(await link(object), "break leaf", "run", "bt"),
        /leaf .*\n#1 +inner .*:7\n#2 +middle .*:10\n/,
      );
    }),
);

toolTest("AddressSanitizer names the inlined function that overflows", TOOLS, () =>
  inFolder(async (folder) => {
    const source = `void *malloc(unsigned long);
      static inline void inner(int *p) { p[4] = 1; }
      __attribute__((noinline)) void outer(int *p) { inner(p); }
      int main(void) { int *p = malloc(8); outer(p); return p[0]; }`;
    const ir = await irOf(folder, "overflow.c", source, "-O1", "-fsanitize=address");
    const program = await link(await objectOf(folder, ir, { fileType: "obj" }), "-fsanitize=address");
    const report = await execute(["sh", "-c", '! "$0" 2>&1', program]);
    assert.match(report, /#0 .* in inner .*overflow\.c:2.*\n.*#1 .* in outer .*overflow\.c:3.*\n.*#2 .* in main .*:4/);
  }));

const PANIC = `mod grid {
    pub struct Grid<T>(pub Vec<T>);
    impl<T: Copy> Grid<T> {
        #[inline(always)]
        fn at(&self, i: usize) -> T { self.0[i] }
    }
    #[inline(never)]
    pub fn sum(grid: &Grid<i32>, n: usize) -> i32 { (0..n).map(|i| grid.at(i)).sum() }
}
fn main() {
    let total = Some(std::env::args().count()).map(|n| grid::sum(&grid::Grid(vec![1, 2, 3]), n * 5));
    std::process::exit(total.unwrap());
}`;

for (const optLevel of [0, 2] as const) {
  toolTest(
    `a Rust panic has the backtrace of rustc's own build (-O${optLevel})`,
    [...TOOLS, "rustc"],
    () =>
      inFolder(async (folder) => {
        await Deno.writeTextFile(join(folder, "panic.rs"), PANIC);
        const flags = [`-Copt-level=${optLevel}`, "-Ccodegen-units=1", "-Cprefer-dynamic", "--emit=llvm-ir,link"];
        await execute(["rustc", "-g", ...flags, "panic.rs"], { cwd: folder });
        const libraries = (await execute(["rustc", "--print=target-libdir"])).trim();
        const std = [...Deno.readDirSync(libraries)].find(({ name }) => /^libstd-.*\.so$/.test(name))!.name;
        const ir = await Deno.readTextFile(join(folder, "panic.ll"));
        const ours = await HOST.write(join(folder, "ours"), ir, { optLevel, fileType: "obj", verify: false });
        await verify(ours);
        const env = { RUST_BACKTRACE: "1", LD_LIBRARY_PATH: libraries };
        const backtraceOf = async (program: string) =>
          (await execute(["sh", "-c", '! "$0" 2>&1', program], { env })).split("stack backtrace:")[1];
        const expected = await backtraceOf(join(folder, "panic"));
        assert.match(expected, /Grid<T>::at\n/);
        assert.equal(await backtraceOf(await link(ours, join(libraries, std))), expected);
      }),
  );
}
