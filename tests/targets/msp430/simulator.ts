/** Links assembly for the MSP430 and runs it in `mspdebug sim`. */

import { join } from "../../deps.ts";
import { type Board, TooLarge } from "../../support/boards/board.ts";
import { execute } from "../../support/toolchain.ts";

export const TOOLS = ["clang-22", "ld.lld-22", "mspdebug"];

// The simulator knows only symbols that have a type.
const START = `.globl _start
.type _start, @function
.type halt, @function
_start: mov #0xfffe, r1
call #main
halt: jmp halt
`;

const STACK_BOTTOM = 0xd000;

/** Runs `main` to its end, and gives the simulator's output for the commands that follow. */
export async function simulate(folder: string, assemblies: string[], ...commands: string[]) {
  return simulateObjects(folder, await assembled(folder, [START, ...assemblies]), ...commands);
}

function assembled(folder: string, assemblies: string[]) {
  return Promise.all(assemblies.map(async (text, i) => {
    const [source, object] = ["s", "o"].map((extension) => join(folder, `${i}.${extension}`));
    await Deno.writeTextFile(source, text);
    await execute(["clang-22", "--target=msp430", "-c", source, "-o", object]);
    return object;
  }));
}

async function simulateObjects(folder: string, objects: string[], ...commands: string[]) {
  const program = join(folder, "program.elf");
  const link = ["ld.lld-22", "--nmagic", "--image-base=0x200", "--noinhibit-exec", "-Map=-", ...objects, "-o", program];
  const sections = (await execute(link)).matchAll(/^ +([\da-f]+) +[\da-f]+ +([\da-f]+) +\d+ \.(text|data|bss)$/gm);
  if (sections.some(([, start, size]) => parseInt(start, 16) + parseInt(size, 16) > STACK_BOTTOM)) throw new TooLarge();
  const start = ["fill 0x200 0xfd00 0", `load ${program}`, `sym import ${program}`, "set pc _start", "setbreak halt"];
  return execute(["mspdebug", "-n", "sim", ...start, "run", ...commands]);
}

/** The bytes that the `md` commands showed. */
export function dumpedBytes(output: string) {
  const rows = output.matchAll(/^ +[\da-f]+:((?: [\da-f]{2})+) +\|/gm);
  return Uint8Array.from([...rows].flatMap(([, row]) => row.trim().split(" ")), (byte) => parseInt(byte, 16));
}

const MOST_EMITTED = 0x1400;

/** The bytes follow the address of their end. */
const EMIT = `.globl emit
emit: mov &emitted, r13
mov.b r12, 0(r13)
inc &emitted
ret
.data
.type emitted, @object
emitted: .short emitted + 2
.zero ${MOST_EMITTED}
`;

export const MSP430: Board = {
  options: { triple: "msp430" },
  clangFlags: [],
  llcFlags: [],
  tools: [...TOOLS, "llvm-nm-22"],
  async run(objects, folder) {
    const all = [...await assembled(folder, [START + EMIT]), ...objects];
    const output = await simulateObjects(folder, all, `md emitted ${2 + MOST_EMITTED}`), bytes = dumpedBytes(output);
    const start = parseInt(/^ +([\da-f]+):(?: [\da-f]{2}){16} +\|/m.exec(output)![1], 16);
    return bytes.slice(2, (bytes[0] | bytes[1] << 8) - start);
  },
};
