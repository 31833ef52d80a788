/** Runs code for a Cortex-M on one of qemu's MPS2 boards. The EABI's helpers come from libgcc for ARM's Linux. */

import type { CompileOptions } from "../../../../mod.ts";
import { assert, join } from "../../../deps.ts";
import type { Board } from "../../../support/boards/board.ts";
import { execute } from "../../../support/toolchain.ts";

const GCC = "arm-linux-gnueabihf-gcc";
export const TOOLS = ["clang-22", "ld.lld-22", "llvm-nm-22", "qemu-system-arm", GCC];

export const PROCESSORS = {
  m3: { triple: "thumbv7m-none-eabi", cpu: "cortex-m3" },
  m4f: { triple: "thumbv7em-none-eabihf", cpu: "cortex-m4" },
  "m4f with the soft-float ABI": { triple: "thumbv7em-none-eabi", cpu: "cortex-m4" },
  m7: { triple: "thumbv7em-none-eabihf", cpu: "cortex-m7" },
} satisfies Record<string, CompileOptions>;

const BOARDS = { "cortex-m3": "mps2-an385", "cortex-m4": "mps2-an386", "cortex-m7": "mps2-an500" };
const SCRIPT =
  "ENTRY(vectors) SECTIONS { .text 0 : { KEEP(*(.vectors)) *(.text* .rodata*) } /DISCARD/ : { *(.ARM.ex*) } }";

let start: Promise<Uint8Array> | undefined;

/** It uses no floats, so one object serves every board. */
async function compileStart(object: string) {
  const source = join(import.meta.dirname, "start.c");
  await execute(["clang-22", "--target=thumbv7m-none-eabi", "-w", "-O1", "-ffreestanding", "-c", source, "-o", object]);
  await execute(["arm-linux-gnueabihf-objcopy", "-R", ".ARM.attributes", object]);
  return Deno.readFile(object);
}

export function cortexM({ triple, cpu }: CompileOptions): Board {
  const usesUnit = cpu !== "cortex-m3" && !triple.endsWith("hf");
  return {
    options: { triple, cpu, relocationModel: "static" },
    clangFlags: [`-mcpu=${cpu}`, ...usesUnit ? ["-mfloat-abi=softfp"] : []],
    llcFlags: [`-mcpu=${cpu}`],
    tools: TOOLS,
    // They give a remainder too, so they must be libgcc's.
    helpers: { __aeabi_ldivmod: "", __aeabi_uldivmod: "" },
    async run(objects, folder) {
      const [first, script, program, output] = ["start.o", "board.ld", "program", "output"].map((file) =>
        join(folder, file)
      );
      await Deno.writeFile(first, await (start ??= compileStart(first)));
      await Deno.writeTextFile(script, SCRIPT);
      const libgcc = (await execute([GCC, "-print-libgcc-file-name"])).trim();
      // One of libgcc's objects may have an EABI helper, and under its usual name one that the tests have brought.
      const flags = ["-T", script, "--allow-multiple-definition", "-z", "norelro"];
      await execute(["ld.lld-22", ...flags, first, ...objects, libgcc, "-o", program]);
      const quiet = ["-nodefaults", "-display", "none", "-no-reboot", "-serial", `file:${output}`];
      await execute(["qemu-system-arm", "-M", BOARDS[cpu], ...quiet, "-kernel", program]);
      const bytes = await Deno.readFile(output);
      assert.equal(bytes.at(-1), 0, "The program ended in a fault");
      return bytes.slice(0, -1);
    },
  };
}
