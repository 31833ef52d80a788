import { assert, join } from "../../deps.ts";
import { compileFor, irOf, objectOf } from "../../support/boards/board.ts";
import { checkAllWithLlc, checkReports, PROGRAM_TOOLS, PROGRAMS } from "../../support/boards/programs.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";
import { AVR, boardFor } from "./board.ts";

const TOOLS = [...AVR.tools, ...PROGRAM_TOOLS];
const SETTINGS = [{ optLevel: 0, fileType: "obj" }, { optLevel: 2 }, { optLevel: 3, fileType: "obj" }] as const;

toolTest("the C programs report in simavr what they do on the host", TOOLS, async () => {
  for (const [i, name] of PROGRAMS.entries()) await checkReports(AVR, name, [SETTINGS[i % 3], SETTINGS[(i + 1) % 3]]);
});

toolTest(
  "so they do without mul and movw",
  TOOLS,
  () => checkReports(boardFor("avr31"), "arithmetic", [{ optLevel: 2, fileType: "obj" }]),
);

/** llc overwrites the callee of an indirect variadic call, and writes a label's address in bytes. */
const BEYOND_LLC = /\bindirect(?=\(3)|report\(interpreted.*/;

toolTest("the C programs call to and from llc's code, and are no larger", TOOLS, () =>
  inFolder(async (folder) => {
    const shared = join(import.meta.dirname, "../../support/boards/programs");
    const paths = PROGRAMS.map((name) => join(folder, `${name}.c`));
    await Deno.copyFile(join(shared, "report.h"), join(folder, "report.h"));
    for (const [i, name] of PROGRAMS.entries()) {
      const source = await Deno.readTextFile(join(shared, `${name}.c`));
      await Deno.writeTextFile(paths[i], source.replace(BEYOND_LLC, (found) => found === "indirect" ? "twice" : ""));
    }
    assert(await checkAllWithLlc(AVR, paths) <= 1);
  }));

const EMITTED = [9, 6, "l".charCodeAt(0), 1, 4, 42, 0x17, 5, 11, 1, 1, 1, 0x89];

for (const [device, ...settings] of [["attiny85", 1, 2], ["atmega328p", 0], ["atmega2560", 1, 2]] as const) {
  toolTest(`an ${device} takes timer interrupts and reads program memory`, TOOLS, () =>
    inFolder(async (folder) => {
      const board = boardFor(device), [text, bitcode] = ["device.ll", "device.bc"].map((name) => join(folder, name));
      for (const options of settings.map((i) => SETTINGS[i])) {
        const ir = await irOf(board, join(import.meta.dirname, "device.c"), options.optLevel ? "-Os" : "-O0", "-g");
        await Deno.writeTextFile(text, ir);
        await execute(["llvm-as-22", text, "-o", bitcode]);
        const output = compileFor(board, options.optLevel === 3 ? await Deno.readFile(bitcode) : ir, options);
        const object = await objectOf(board, output, join(folder, "ours"));
        await execute(["llvm-dwarfdump-22", "--verify", object]);
        assert.deepEqual([...await board.run([object], folder)], device === "atmega2560" ? [...EMITTED, 22] : EMITTED);
      }
    }));
}
