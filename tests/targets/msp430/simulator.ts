/** Links assembly for the MSP430 and runs it in `mspdebug sim`. */

import { join } from "../../deps.ts";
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

/** The program leaves too little of the 64 KiB for a stack. */
export class TooLarge extends Error {}

const STACK_BOTTOM = 0xd000;

/** Runs `main` to its end, and gives the simulator's output for the commands that follow. */
export async function simulate(folder: string, assemblies: string[], ...commands: string[]) {
  const objects = await Promise.all([START, ...assemblies].map(async (text, i) => {
    const [source, object] = ["s", "o"].map((extension) => join(folder, `${i}.${extension}`));
    await Deno.writeTextFile(source, text);
    await execute(["clang-22", "--target=msp430", "-c", source, "-o", object]);
    return object;
  }));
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
