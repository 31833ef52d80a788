/** Runs a compiled module's programs `@f0`, `@f1` and so on, each on its buffer. */

import { mixed } from "../../api/testing/meaning.ts";
import { BUFFER_BYTES } from "../../api/testing/programs.ts";
import type { CompileOptions } from "../../mod.ts";
import { join } from "../deps.ts";
import { runWithAvx512 } from "../support/bochs/bochs.ts";
import { type Board, objectOf, runOn } from "../support/boards/board.ts";
import type { Mac } from "../support/mac.ts";
import { Device } from "../support/ptx/device.ts";
import { emulating, execute, machineFor } from "../support/toolchain.ts";
import { betweenMarkers, CXX, MINGW, placeCppDlls, runUnderWine } from "../support/windows.ts";

export interface Job {
  /** Compiles the module, with more IR after it. With a `runtime`, it links the two. */
  compile(extra?: string, options?: CompileOptions, runtime?: string): string | Uint8Array;
  options: CompileOptions;
  buffers: Uint8Array[];
  /** It lasts for the whole run, so what is built once can stay there. */
  folder: string;
}

/** Gives a line for each program, as the interpreter does: its buffer in hexadecimal, and the state of `@mix`. */
export type Runner = (job: Job) => Promise<string[]>;

const built = new Map<string, Promise<string>>();

function once(key: string, build: () => Promise<string>) {
  if (!built.has(key)) built.set(key, build());
  return built.get(key)!;
}

async function save({ compile, folder, options }: Job, extra: string) {
  const path = join(folder, options.fileType === "obj" ? "ours.o" : "ours.s");
  const output = compile(extra);
  await Deno.writeFile(path, typeof output === "string" ? new TextEncoder().encode(output) : output);
  return path;
}

export const SOFT_FLOATS = ["+soft-float", "-fp-armv8"];

/** The system's helpers take floats in registers. This gives our code as an object that calls others, and those. */
async function withSoftRuntime(ours: string, toolchain: string, folder: string) {
  const [runtime, renames, object] = [`${toolchain}-soft.o`, `${toolchain}-soft.txt`, "soft.o"].map((file) =>
    join(folder, file)
  );
  await once(runtime, async () => {
    await execute([
      `${toolchain}-gcc`,
      "-O1",
      "-fPIC",
      "-c",
      join(import.meta.dirname, "soft_floats.c"),
      "-o",
      runtime,
    ]);
    const names = (await execute([`${toolchain}-nm`, runtime])).match(/(?<= soft_)\w+/g)!;
    await Deno.writeTextFile(renames, names.map((name) => `${name} soft_${name}\n`).join(""));
    return runtime;
  });
  await execute([`${toolchain}-gcc`, "-r", "-nostdlib", ours, "-o", object]);
  await execute([`${toolchain}-objcopy`, `--redefine-syms=${renames}`, object]);
  return [object, runtime];
}

/** In an executable that we link, the runtime is a library, whose `main` goes by another name. */
const CALLING_RUN = `
declare i32 @run(i32, ptr)
define i32 @main(i32 %count, ptr %arguments) {
  %status = call i32 @run(i32 %count, ptr %arguments)
  ret i32 %status
}`;

/** Position-independent code goes in a shared library, where the linker cannot simplify thread-local accesses. */
export function nativeRunner(name: string, runStatic?: typeof runWithAvx512): Runner {
  const { machine: { toolchain }, runner } = machineFor(name);
  return async (job) => {
    const { folder, buffers, options } = job;
    const runtime = await once(join(folder, name), async () => {
      const object = join(folder, `${name}.o`);
      const source = join(import.meta.dirname, "runtime.cc");
      await execute([`${toolchain}-g++`, "-O2", "-fPIC", `-DBUFFER_BYTES=${BUFFER_BYTES}`, "-c", source, "-o", object]);
      return object;
    });
    const table = buffers.map((_, i) => `ptr @f${i}`).join(", ");
    const programs = `@programs = constant [${buffers.length} x ptr] [${table}]`;
    const link = async (output: string, ...inputs: string[]) => {
      await execute([`${toolchain}-g++`, ...inputs, "-latomic", "-o", join(folder, output)]);
      return join(folder, output);
    };
    const loading = (library: string) =>
      once(join(folder, `${name}-loader`), () => link(`${name}-loader`, runtime, library, "-rdynamic"));

    async function linkedByUs(output: string, extra: string, library: string) {
      await Deno.writeFile(join(folder, output), job.compile(extra, { libraries: [library] }) as Uint8Array, {
        mode: 0o755,
      });
      return join(folder, output);
    }

    async function build() {
      if (options.fileType === "shared") return loading(await linkedByUs("ours.so", programs, "libc.so.6"));
      if (options.fileType === "exe") {
        const library = `${name}-runtime.so`;
        await once(join(folder, library), () => link(library, "-shared", runtime, "-Wl,--defsym=run=main"));
        return linkedByUs("program", programs + CALLING_RUN, join(folder, library));
      }
      const saved = await save(job, programs);
      const isSoft = options.features?.some((feature) => SOFT_FLOATS.includes(feature));
      const ours = isSoft ? await withSoftRuntime(saved, toolchain, folder) : [saved];
      if (runStatic) return link("program", "-static", ...ours, runtime);
      return options.relocationModel === "static"
        ? link("program", "-no-pie", ...ours, runtime)
        : loading(await link("ours.so", "-shared", ...ours));
    }

    const program = await build();
    const input = join(folder, "buffers");
    await Deno.writeFile(input, new Blob(buffers).stream());
    const output = runStatic?.(program, input) ?? execute([...runner, program, input], emulating(options));
    return (await output).trim().split("\n");
  };
}

/** Takes assembly and objects. */
export const runAvx512: Runner = nativeRunner("x86_64", runWithAvx512);

/** Links the programs with the runtime's IR. Gives the executable, and the file of its buffers. */
async function withRuntimeAsIr({ compile, buffers, folder, options }: Job, flags: string[], libraries: string[] = []) {
  const [ir, program, input] = [`${options.triple}.ll`, "program.exe", "buffers"].map((file) => join(folder, file));
  await once(ir, () => {
    const source = join(import.meta.dirname, "runtime.cc");
    return execute([
      "clang-22",
      ...flags,
      "-O1",
      `-DBUFFER_BYTES=${BUFFER_BYTES}`,
      "-S",
      "-emit-llvm",
      source,
      "-o",
      ir,
    ]);
  });
  const table = `@programs = constant [${buffers.length} x ptr] [${buffers.map((_, i) => `ptr @f${i}`).join(", ")}]`;
  await Deno.writeFile(program, compile(table, { libraries }, await Deno.readTextFile(ir)) as Uint8Array);
  await Deno.writeFile(input, new Blob(buffers).stream());
  return [program, input] as const;
}

/** The runtime is llc's code, so calls and exceptions cross between the two compilers. */
export function macRunner(mac: Mac): Runner {
  return async (job) => {
    const { folder, buffers, options } = job;
    if (options.fileType === "exe") {
      return (await mac.load(...await withRuntimeAsIr(job, await mac.cppFlags()))).trim().split("\n");
    }
    const runtime = join(folder, `${mac.triple}.o`);
    await once(runtime, async () => {
      const source = join(import.meta.dirname, "runtime.cc");
      return await execute([
        "clang-22",
        ...await mac.cppFlags(),
        "-O2",
        `-DBUFFER_BYTES=${BUFFER_BYTES}`,
        "-c",
        source,
        "-o",
        runtime,
      ]);
    });
    const table = buffers.map((_, i) => `ptr @f${i}`).join(", ");
    const saved = await save(job, `@programs = constant [${buffers.length} x ptr] [${table}]`);
    const ours = options.fileType === "obj" ? saved : await mac.assemble(saved, join(folder, "ours.o"));
    const fixups = options.optLevel === 0 ? "-no_fixup_chains" : "-fixup_chains";
    const input = join(folder, "buffers");
    await Deno.writeFile(input, new Blob(buffers).stream());
    return (await mac.load(await mac.link(join(folder, "program"), [ours, runtime, fixups]), input)).trim().split("\n");
  };
}

/** Unless we link it, it also unwinds at each of a program's first instructions. */
export const runWindows: Runner = async (job) => {
  const { folder, buffers, options } = job;
  if (options.fileType === "exe") {
    await once(join(folder, "dlls"), () => placeCppDlls(folder));
    const command = await withRuntimeAsIr(job, [`--target=${MINGW}`], ["stdc++"]);
    return (await runUnderWine(...command)).trim().split("\n");
  }
  const [object, program, input] = ["windows.o", "program.exe", "buffers"].map((file) => join(folder, file));
  await once(object, () => {
    const source = join(import.meta.dirname, "runtime.cc");
    return execute([CXX, "-O1", "-DSTEPPING", `-DBUFFER_BYTES=${BUFFER_BYTES}`, "-c", source, "-o", object]);
  });
  const table = buffers.map((_, i) => `ptr @f${i}`).join(", ");
  const ours = await betweenMarkers(
    await save(job, `@programs = constant [${buffers.length} x ptr] [${table}]`),
    folder,
  );
  await execute([CXX, "-static", "-s", ...ours, object, "-latomic", "-o", program]);
  await Deno.writeFile(input, new Blob(buffers).stream());
  return (await runUnderWine(program, input)).trim().split("\n");
};

/** Debian's compiler-rt is built with a stack protector, which its wasi-libc does not serve. */
const GUARD = "\n@__stack_chk_guard = global i32 0\ndefine void @__stack_chk_fail() { unreachable }";

export const runWasm: Runner = async (job) => {
  const extra = `@buffer = global [${BUFFER_BYTES} x i8] zeroinitializer, align 16`;
  const bytes = job.options.fileType === "wasm"
    ? job.compile(extra)
    : await linkWasm(job, await save(job, extra + GUARD));
  // Only a worker can be stopped in a loop that never ends.
  const worker = new Worker(import.meta.resolve("./wasm_worker.ts"), { type: "module" });
  const { promise, resolve, reject } = Promise.withResolvers<string[]>();
  const timer = setTimeout(() => reject(new Error("The module does not end")), 20_000);
  worker.onmessage = ({ data }) => typeof data === "string" ? reject(new Error(data)) : resolve(data);
  worker.postMessage({ bytes, buffers: job.buffers });
  try {
    return await promise;
  } finally {
    clearTimeout(timer);
    worker.terminate();
  }
};

async function linkWasm({ folder, options, buffers }: Job, ours: string) {
  const module = join(folder, "program.wasm");
  const proposals = (options.features ?? []).map((feature) => `-m${feature.slice(1)}`);
  const exports = ["buffer", ...buffers.map((_, i) => `f${i}`)].map((name) => `-Wl,--export=${name}`);
  const flags = ["-nostartfiles", "-Wl,--no-entry,--import-undefined,-z,stack-size=1048576", ...exports];
  await execute(["clang-22", "--target=wasm32-wasi", "-w", ...proposals, ...flags, ours, "-o", module]);
  return Deno.readFile(module);
}

export const runPtx: Runner = ({ compile, buffers }) => {
  let state = 0n;
  const ptx = compile() as string;
  const device = new Device(ptx, { mix: ([a, b]) => state = mixed(state, a, b) });
  return Promise.resolve(buffers.map((input, i) => {
    const buffer = input.slice();
    state = 0n;
    device.stepsLeft = 20_000_000;
    if (ptx.includes(".entry")) device.launch(`f${i}`, {}, device.share(buffer, 16));
    else device.call(`f${i}`, device.share(buffer, 16));
    return `${buffer.toHex()} ${state}`;
  }));
};

/** Each buffer is copied from the code's own constants in turn, since such a machine may have little memory. */
export function boardRunner(boardFor: (options: CompileOptions) => Board): Runner {
  return async ({ compile, buffers, folder, options }) => {
    const board = boardFor(options), inputBytes = Math.max(...buffers.map((each) => each.findLastIndex(Boolean) + 1));
    const inputs = buffers.map((buffer, i) =>
      `@input${i} = constant [${inputBytes} x i8] c"${buffer.slice(0, inputBytes).toHex().replace(/../g, "\\$&")}"`
    );
    const calls = buffers.map((_, i) => `
      call void @fill(ptr @buffer, i32 ${BUFFER_BYTES}, ptr @input${i}, i32 ${inputBytes})
      call void @f${i}(ptr @buffer)
      call void @show(ptr @buffer, i32 ${BUFFER_BYTES})`);
    const ours = compile(`
      ${inputs.join("\n")}
      @buffer = global [${BUFFER_BYTES} x i8] zeroinitializer, align 16
      declare void @fill(ptr, i32, ptr, i32)
      declare void @show(ptr, i32)
      define i32 @main() { ${calls.join("")}  ret i32 0 }`);
    const output = await runOn(board, [await objectOf(board, ours, join(folder, "ours"))], folder);
    const record = BUFFER_BYTES + 8, view = new DataView(output.buffer, output.byteOffset);
    return Array.from({ length: Math.floor(output.length / record) }, (_, i) => {
      const end = i * record + BUFFER_BYTES;
      return `${output.subarray(i * record, end).toHex()} ${view.getBigUint64(end, true)}`;
    });
  };
}
