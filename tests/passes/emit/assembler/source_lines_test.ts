import { compile, unwrap } from "../../../../mod.ts";
import { assert, join } from "../../../deps.ts";
import { errorOf, moduleOf, quoted } from "../../../support/assembler.ts";
import { execute, inFolder, toolTest } from "../../../support/toolchain.ts";

const TOOLS = ["clang-22", "llvm-dwarfdump-22", "llvm-symbolizer-22"];
const TRIPLE = "x86_64-linux-gnu";

const ASSEMBLY = moduleOf(`.file 3 "/sources" "by hand.s"
  .globl first, second, cold; .type first, @function; .type second, @function; .type cold, @function
  first: .loc 3 10 2 prologue_end; jmp second; .skip 200
  .pushsection .text.cold, "ax"; nop; cold: .loc 3 30; ret; .popsection
  second: .loc 3 20 4 is_stmt 0 discriminator 7; ret`);

const INLINE = `.file 2 "/inline.s"; .loc 2 40 1; .globl within; .type within, @function; within: nop`;

/** Where the linked program's symbols came from. */
async function placesOf(folder: string, source: string, symbols: string[]) {
  const [object, program] = ["a.o", "program"].map((name) => join(folder, name));
  await Deno.writeFile(object, unwrap(compile(source, { triple: TRIPLE, fileType: "obj" })) as Uint8Array);
  await execute(["clang-22", `--target=${TRIPLE}`, "-fuse-ld=lld", "-nostdlib", "-Wl,-e0", object, "-o", program]);
  await execute(["llvm-dwarfdump-22", "--verify", program]);
  const table = await execute(["llvm-nm-22", program]);
  const rows = await execute(["llvm-dwarfdump-22", "--debug-line", program]);
  return symbols.map((symbol) => {
    const address = new RegExp(`^(\\w+) T ${symbol}$`, "m").exec(table)![1];
    const [, line, column, file] = rows.matchAll(new RegExp(`^0x${address} +(\\d+) +(\\d+) +(\\d+) .*$`, "gm"))
      .filter(([row]) => !row.includes("end_sequence")).toArray().at(-1)!;
    return `${new RegExp(`file_names\\[ *${file}\\]:\\s+name: "(.*)"`).exec(rows)![1]}:${line}:${column}`;
  });
}

const SYMBOLS = ["first", "second", "cold", "within"];
const PLACES = ["/sources/by hand.s:10:2", "/sources/by hand.s:20:4", "/sources/by hand.s:30:0", "/inline.s:40:1"];

toolTest("assembly's own lines make a line table", TOOLS, () =>
  inFolder(async (folder) => {
    const source = `${ASSEMBLY} define void @f() { call void asm sideeffect ${quoted(INLINE)}, ""()  ret void }`;
    assert.deepEqual(await placesOf(folder, source, SYMBOLS), PLACES);
  }));

toolTest("assembly's files take no number from the compiler's", TOOLS, () =>
  inFolder(async (folder) => {
    await Deno.writeTextFile(
      join(folder, "a.c"),
      `void f(void) { __asm__(${JSON.stringify(INLINE)}); }\nvoid g(void) {}`,
    );
    for (const version of ["-gdwarf-4", "-gdwarf-5"]) {
      const flags = [`--target=${TRIPLE}`, version, "-S", "-emit-llvm", "-o-", "a.c"];
      const source = await execute(["clang-22", ...flags], { cwd: folder }) + ASSEMBLY;
      const places = await placesOf(folder, source, [...SYMBOLS, "g"]);
      assert.match(places.pop()!, /\ba\.c:2:0$/);
      assert.deepEqual(places, PLACES);
    }
  }));

Deno.test("a line needs a file, and a number names only one", () => {
  assert.match(errorOf(moduleOf(".loc 1 2")).message, /no ".file" has given this number/);
  assert.match(errorOf(moduleOf('.file 1 "a"; .file 1 "b"')).message, /another file has this number/);
  assert.match(errorOf(moduleOf('.file 1 "a"; .loc 1 2 view 0')).message, /unknown option "view"/);
});
