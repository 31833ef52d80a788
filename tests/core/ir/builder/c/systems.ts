/** The systems whose C compilers we are held against, and how to run a program that is half theirs. */

import { type CompileOptions, ir } from "../../../../../mod.ts";
import { join } from "../../../../deps.ts";
import { type Board, runOn } from "../../../../support/boards/board.ts";
import { MACS } from "../../../../support/mac.ts";
import { execute, machineFor } from "../../../../support/toolchain.ts";
import { MINGW, MSVC, runUnderWine } from "../../../../support/windows.ts";
import { cortexM } from "../../../../targets/arm/cortex_m/board.ts";
import { AVR } from "../../../../targets/avr/board.ts";
import { hexagonBoard } from "../../../../targets/hexagon/board.ts";
import { MSP430 } from "../../../../targets/msp430/simulator.ts";
import { rv32 } from "../../../../targets/riscv/board.ts";
import type { CType, Palette } from "./signatures.ts";

export interface System extends Omit<Palette, "target"> {
  name: string;
  options: CompileOptions;
  tools: string[];
  /** The command that compiles C. */
  cc: string[];
  /** It has no C library, and its own `emit`. */
  isBare?: boolean;
  /** How many signatures its memory has room for. */
  most?: number;
  run(objects: string[], folder: string): Promise<string>;
}

async function linked([...command]: string[], folder: string) {
  const program = join(folder, "program.exe");
  await execute([...command, "-o", program]);
  return program;
}

function linux(name: string, more: Partial<System> = {}): System {
  const { machine: { triple }, runner, programs } = machineFor(name);
  const run = async (objects, folder) => execute([...runner, await linked([programs[0], ...objects], folder)]);
  return { name, options: { triple }, tools: programs, cc: [programs[0]], run, ...more };
}

function windows(triple: string, cc: string[], more: Partial<System> = {}): System {
  const gcc = "x86_64-w64-mingw32-gcc";
  const run = async (objects, folder) => runUnderWine(await linked([gcc, ...objects], folder));
  return { name: triple, options: { triple }, tools: [gcc, cc[0], "wine"], cc, run, ...more };
}

function bare(name: string, board: Board, more: Partial<System> = {}): System {
  const { options, tools, clangFlags } = board;
  const cc = ["clang-22", `--target=${options.triple}`, ...clangFlags];
  const run = async (objects, folder) => new TextDecoder().decode(await runOn(board, objects, folder));
  return { name, options, tools: [...tools, "clang-22"], cc, isBare: true, run, ...more };
}

/** Avoids the aggregates that clang passes as varargs in one way and reads in another. */
function refusedVarargs(triple: string, isRefused: (shape: ir.c.Shape, type: CType) => boolean): System["avoids"] {
  return (type, role) =>
    role === "vararg" && Boolean(type.fields) && isRefused(ir.c.layoutOf(type.type, { triple }), type);
}

function countScalars({ fields }: CType) {
  return fields?.reduce((sum, { type, length = 1 }) => sum + length * countScalars(type), 0) ?? 1;
}

const RUN_WASI = `const wasi = new (require("node:wasi").WASI)({ version: "preview1" });
  WebAssembly.instantiate(require("node:fs").readFileSync(process.argv[1]), wasi.getImportObject())
    .then(({ instance }) => wasi.start(instance));`;

const WASI_CC = ["clang-22", "--target=wasm32-wasi"];

const wasi: System = {
  name: "wasm32",
  options: { triple: "wasm32-wasi" },
  tools: ["clang-22", "wasm-ld-22", "node"],
  cc: WASI_CC,
  avoids: refusedVarargs("wasm32", ({ size, align }, type) => countScalars(type) === 1 && size > Math.max(4, align)),
  run: async (objects, folder) =>
    execute([
      "node",
      "--no-warnings",
      "-e",
      RUN_WASI,
      await linked([...WASI_CC, ...objects, "-Wl,--fatal-warnings"], folder),
    ]),
};

function hasOnlyFloats({ type, fields }: CType) {
  return fields?.every((field) => hasOnlyFloats(field.type)) ?? type.kind === "float";
}

const macs = MACS.map((mac): System => ({
  name: `${mac.name} macOS`,
  options: { triple: mac.triple },
  tools: mac.tools,
  cc: ["clang-22", `--target=${mac.triple}`],
  avoids: refusedVarargs(mac.triple, ({ align }, type) => mac.name === "aarch64" && hasOnlyFloats(type) && align > 8),
  run: async (objects, folder) => mac.load(await mac.link(join(folder, "program"), objects)),
}));

const RISCV_GCC = "riscv64-linux-gnu-gcc";

function riscv32(extensions: string, abi: string) {
  const board = rv32(extensions, abi);
  return bare(abi, board, { cc: [RISCV_GCC, ...board.clangFlags, "-fno-pic"], tools: [...board.tools, RISCV_GCC] });
}

/** The C library has another float ABI, so the program makes its own system calls. */
function riscv64(abi: string): System {
  const flags = [`-mabi=${abi}`, "-fno-pic"];
  const start = join(import.meta.dirname!, "riscv_start.c");
  return linux("riscv64", {
    name: abi,
    options: { triple: "riscv64-linux-gnu", targetAbi: abi, features: ["+m", "+f", "+d"] },
    cc: [RISCV_GCC, ...flags],
    isBare: true,
    without: ["long double"],
    run: async (objects, folder) =>
      execute([
        "qemu-riscv64",
        await linked([RISCV_GCC, ...flags, "-w", "-nostdlib", "-static", "-Wl,--no-relax", start, ...objects], folder),
      ]),
  });
}

function hasFloat({ type, fields }: CType) {
  return fields?.some((field) => hasFloat(field.type)) ?? type.kind === "float";
}

function hasFloatArray({ fields = [] }: CType) {
  return fields.some(({ type, length }) => length ? hasFloat(type) : hasFloatArray(type));
}

const ARM_GCC = "arm-linux-gnueabihf-gcc";
const CORTEX_M3 = cortexM({ triple: "thumbv7m-none-eabi", cpu: "cortex-m3" });

export const SYSTEMS: System[] = [
  ...["x86_64", "aarch64", "riscv64", "arm", "thumb", "i386", "ppc64le", "s390x", "mipsel"].map((name) => linux(name)),
  // gcc 12 crashes on an array of floats that comes after the integer registers.
  linux("sparc64", { avoids: (type, role, place) => role === "named" && place >= 2 && hasFloatArray(type) }),
  windows(MINGW, ["x86_64-w64-mingw32-gcc"]),
  windows(MSVC, ["clang-22", `--target=${MSVC}`, "-mno-stack-arg-probe"]),
  ...macs,
  wasi,
  riscv64("lp64"),
  riscv64("lp64f"),
  riscv32("m", "ilp32"),
  riscv32("m,f", "ilp32f"),
  riscv32("m,f,d", "ilp32d"),
  bare("soft thumb", CORTEX_M3, {
    cc: [ARM_GCC, "-mcpu=cortex-m3", "-mthumb", "-mfloat-abi=soft", "-fno-pic"],
    tools: [...CORTEX_M3.tools, ARM_GCC],
  }),
  bare("avr", AVR, { cc: ["avr-gcc", "-mmcu=atmega1284p", "-std=gnu11"], without: ["double"], most: 8 }),
  bare("msp430", MSP430, { most: 4, avoids: refusedVarargs("msp430", () => true) }),
  bare("hexagon", hexagonBoard({ triple: "hexagon", relocationModel: "static" }), {
    cc: ["clang-22", "--target=hexagon", "-fno-pic", "-G0"],
    avoids: refusedVarargs("hexagon", ({ size, align }) => size > 8 ? size % 4 !== 0 : size > align),
  }),
];
