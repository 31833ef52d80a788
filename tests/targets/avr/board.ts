/** Links with avr-gcc and avr-libc, and runs the program in simavr. */

import { join } from "../../deps.ts";
import { type Board, TooLarge } from "../../support/boards/board.ts";
import { execute } from "../../support/toolchain.ts";

/** The `.mmcu` section makes a spare register simavr's console. Sleeping with interrupts masked ends the simulation. */
const SUPPORT = `
  #include <avr/io.h>
  const struct { char tag, size; volatile void *port; } console __attribute__((section(".mmcu"))) = { 11, 2, &GPIOR0 };
  static char digit(char value) { return value + (value < 10 ? '0' : 'a' - 10); }
  void emit(unsigned char byte) {
    static unsigned char count;
    if (count++ % 64 == 0) GPIOR0 = '\\r', GPIOR0 = '=';
    GPIOR0 = digit(byte >> 4);
    GPIOR0 = digit(byte & 15);
  }
  void exit(int status) {
    GPIOR0 = '\\r';
    for (;;) __asm__ volatile("cli\\n\\tsleep");
  }`;

const supports = new Map<string, Promise<Uint8Array>>();

async function buildSupport(device: string, folder: string) {
  const [source, object] = ["support.c", "support.o"].map((name) => join(folder, name));
  await Deno.writeTextFile(source, SUPPORT);
  await execute(["avr-gcc", `-mmcu=${device}`, "-Os", "-c", source, "-o", object]);
  return Deno.readFile(object);
}

async function libgccOf(family: string) {
  return (await execute(["avr-gcc", `-mmcu=${family}`, "-print-libgcc-file-name"])).trim();
}

/** Code for a whole family runs on a roomier device than the family has, with the family's libgcc. */
export function boardFor(cpu: string): Board {
  const device = cpu.startsWith("avr") ? "atmega1284p" : cpu;
  return {
    options: { triple: "avr", cpu },
    clangFlags: [`-mmcu=${cpu}`, "-isystem", "/usr/lib/avr/include"],
    llcFlags: [`-mcpu=${cpu}`],
    hostFlags: ["-DWIDE=float"],
    tools: ["avr-gcc", "simavr"],
    hasLibraries: true,
    assemble: (source, object) => execute(["avr-as", `-mmcu=${cpu}`, "--fatal-warnings", source, "-o", object]),
    async run(objects, folder) {
      const [support, program] = ["support.o", "program"].map((name) => join(folder, name));
      if (!supports.has(device)) supports.set(device, buildSupport(device, folder));
      await Deno.writeFile(support, await supports.get(device)!);
      const helpers = cpu === device ? [] : [await libgccOf(cpu), "-Wl,--no-warn-mismatch"];
      const rest = [support, "-lm", ...helpers, "-Wl,--section-start=.mmcu=0x910000", "-o", program];
      await execute(["avr-gcc", `-mmcu=${device}`, ...objects, ...rest]).catch((error) => {
        throw /will not fit|overflowed|not within region/.test(error.message) ? new TooLarge() : error;
      });
      const { stdout, stderr } = await new Deno.Command("timeout", { args: ["60", "simavr", "-m", device, program] })
        .output();
      const printed = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes)).join("");
      return Uint8Array.fromHex(printed.match(/(?<=O:=)[\da-f]+/g)?.join("") ?? "");
    },
  };
}

export const AVR = boardFor("atmega1284p");
