import { assert, join } from "../../deps.ts";
import { everyMachine, execute, inFolder, toolTest } from "../../support/toolchain.ts";
import { linkForMac, MAC_TOOLS } from "../../support/mac.ts";

// deno-fmt-ignore
const EXACT = [
  "rax", "x0", "sp", "W3", "lr", "v1.4s", "za", "lsl", "sxtw", "mul", "eq", "byte", "1f", "7", "$a", ".str", "a b", "-",
  'a"b', "a\\b", "\\", "a\\nb", "a\tb", "a\rb", "a;b", "#", "//", "/* x", "a,b", "a:b", "'", "(a", "{0}", "a+1", "é世",
  "LP64", "_APPLE__", "_LINE__", "a@plt",
];
/** No assembler that we support can write these. */
const ESCAPED = [".text", ".data", ".bss", ".rodata.cst8", ".LB0_1", ".", "%rax", "a\nb", "a\n.byte 1"];
const NAMES = [...EXACT, ...ESCAPED];

const bytesOf = (text: string, spell: (byte: number) => string) =>
  Array.from(new TextEncoder().encode(text), spell).join("");
const global = (name: string) => `@"${bytesOf(name, (byte) => `\\${byte.toString(16).padStart(2, "0")}`)}"`;

type Kind = "variable" | "function" | "thread-local";

function definitions(kind: Kind, linkage: string) {
  return NAMES.map((name, i) =>
    kind === "function"
      ? `define ${linkage} i32 ${global(name)}() { ret i32 ${i} }`
      : `${global(name)} = ${linkage} ${kind === "variable" ? "" : "thread_local"} global i32 ${i}`
  ).join("\n");
}

function declarations(kind: Kind) {
  return NAMES.map((name) =>
    kind === "function"
      ? `declare i32 ${global(name)}()`
      : `${global(name)} = external ${kind === "variable" ? "" : "thread_local"} global i32`
  ).join("\n");
}

/** Prints each global's number twice: by its name, and through its address. */
function user(kind: Kind) {
  const read = (from: string) => kind === "function" ? `call i32 ${from}()` : `load volatile i32, ptr ${from}`;
  const inData = kind !== "thread-local";
  return `
    declare i32 @printf(ptr, ...)
    @format = private constant [7 x i8] c"%d %d \\00"
    ${NAMES.map((name, i) => `@pointer${i} = global ptr ${inData ? global(name) : "null"}`).join("\n")}
    define i32 @main() {
      ${
    NAMES.map((name, i) => `
      ${inData ? "" : `store ptr ${global(name)}, ptr @pointer${i}`}
      %p${i} = load volatile ptr, ptr @pointer${i}
      %a${i} = ${read(global(name))}
      %b${i} = ${read(`%p${i}`)}
      call i32 (ptr, ...) @printf(ptr @format, i32 %a${i}, i32 %b${i})`).join("")
  }
      ret i32 0
    }`;
}

const KINDS: Kind[] = ["variable", "function", "thread-local"];
const EXPECTED = NAMES.map((_, i) => `${i} ${i} `).join("");

for (const assembler of ["GNU as", "clang"]) {
  everyMachine({ also: assembler === "clang" ? ["mipsel"] : [] })(
    `odd names are still globals for ${assembler}`,
    (machine) =>
      inFolder(async (folder) => {
        const source = join(folder, "module.s"),
          command = assembler === "clang" ? ["clang-22", `--target=${machine.triple}`] : [`${machine.toolchain}-gcc`];
        // A function in Thumb cannot have the name of ARM's mapping symbol, and on MIPS clang takes `$` for private.
        const lacking = machine.name === "thumb" || machine.name === "mipsel" && assembler === "clang" ? "$a" : "";
        const assemble = async (name: string, ir: string) => {
          await Deno.writeTextFile(source, machine.compile(ir.replaceAll(global(lacking), "@replaced")));
          await execute([...command, "-c", source, "-o", join(folder, name)]);
          return join(folder, name);
        };
        for (const kind of KINDS) {
          const owner = await assemble("owner.o", definitions(kind, ""));
          const other = await assemble("other.o", `${declarations(kind)}\n${user(kind)}`);
          assert.equal(await machine.run("", { link: [owner, other] }), EXPECTED, kind);
          const defined = await execute(["nm", "-j", "--special-syms", owner]);
          for (const name of EXACT) assert(name === lacking || `\n${defined}`.includes(`\n${name}\n`), name);
          assert.doesNotMatch(await execute(["nm", other]), /^ +w /m);
        }
        for (
          const [kind, linkage] of [["variable", "dso_local"], ["function", "weak"], ["variable", "internal"]] as const
        ) {
          const whole = await assemble("whole.o", `${definitions(kind, linkage)}\n${user(kind)}`);
          assert.equal(await machine.run("", { link: [whole] }), EXPECTED, linkage);
        }
      }),
    assembler === "clang" ? ["clang-22"] : [],
  );
}

toolTest("odd names link on Mach-O", MAC_TOOLS, async () => {
  for (const kind of KINDS) {
    const modules = [definitions(kind, ""), `${declarations(kind)}\n${user(kind)}`];
    const symbols = await linkForMac(modules, (program) => execute(["llvm-nm-22", "-j", "--defined-only", program]));
    for (const name of NAMES) assert(/[\n\r]/.test(name) || `\n${symbols}`.includes(`\n_${name}\n`), name);
  }
});
