/** Links for macOS, and runs the result on Linux in the loader of `mach_o/`: natively, or under qemu. */

import { compile, type CompileOptions, formatError } from "../../mod.ts";
import { assert, join } from "../deps.ts";
import { execute, inFolder, machineFor, toolTest } from "./toolchain.ts";

export const MAC_TOOLS = ["clang-22", "ld64.lld-22", "llvm-nm-22", "llvm-objdump-22"];

const LOADER_FILES = ["loader.h", "loader.c", "imports.c", "unwind.c"].map((file) =>
  join(import.meta.dirname!, "mach_o", file)
);

/** Builds the loader with this C compiler, once for each version of its source, and gives its path. */
async function buildLoader(cc: string) {
  const source = await new Blob(LOADER_FILES.map((file) => Deno.readFileSync(file))).arrayBuffer();
  const version = new DataView(await crypto.subtle.digest("SHA-256", source)).getBigUint64(0).toString(16);
  const folder = join(
    Deno.env.get("XDG_CACHE_HOME") ?? join(Deno.env.get("HOME")!, ".cache"),
    "seldag",
    "mach-o-loader",
  );
  const loader = join(folder, `${cc}-${version}`);
  if (await Deno.stat(loader).then(() => true, () => false)) return loader;
  await Deno.mkdir(folder, { recursive: true });
  const draft = `${loader}-${crypto.randomUUID()}`;
  const exported = "-Wl,--export-dynamic-symbol=_Unwind_Find_FDE";
  await execute([cc, "-O1", "-fno-strict-aliasing", ...LOADER_FILES.slice(1), exported, "-lm", "-o", draft]);
  await Deno.rename(draft, loader);
  return loader;
}

export interface MacRunOptions {
  options?: CompileOptions;
  /** More arguments for the linker, and more objects. */
  link?: string[];
}

export function macFor(name: "x86_64" | "aarch64") {
  const architecture = name === "aarch64" ? "arm64" : name;
  const triple = `${architecture}-apple-macosx13.0.0`;
  const { runner, programs } = machineFor(name);
  let loader: Promise<string> | undefined;
  const mac = {
    name,
    triple,
    tools: [...MAC_TOOLS, ...programs],
    /** The command that runs the Mach-O executable whose path follows it. */
    loader: async () => [...runner, await (loader ??= buildLoader(programs[0]))],
    /** Writes `stem.o`, by itself or through clang's assembler as the options say, and gives its path. */
    async write(stem: string, ir: string, options?: CompileOptions) {
      const result = compile(ir, { triple, verify: true, fileType: "obj", ...options });
      if (result._tag === "Left") assert.fail(formatError(result.left));
      const [source, object] = [`${stem}.s`, `${stem}.o`];
      if (typeof result.right !== "string") await Deno.writeFile(object, result.right);
      else {
        await Deno.writeTextFile(source, result.right);
        await mac.assemble(source, object);
      }
      return object;
    },
    async assemble(source: string, object: string) {
      await execute(["clang-22", `--target=${triple}`, "-Wa,--fatal-warnings", "-c", source, "-o", object]);
      return object;
    },
    /** What the objects lack is left to the loader. */
    async link(program: string, inputs: string[]) {
      const flags = "-platform_version macos 13.0 13.0 -undefined dynamic_lookup -dead_strip -fatal_warnings";
      await execute(["ld64.lld-22", "-arch", architecture, ...flags.split(" "), ...inputs, "-o", program]);
      return program;
    },
    /** What an executable prints. It must exit with 0. */
    load: async (program: string, ...words: string[]) => execute([...await mac.loader(), program, ...words]),
    /** What the modules print. */
    run: (modules: string | string[], { options, link = [] }: MacRunOptions = {}) =>
      inFolder(async (folder) => {
        const objects = [];
        for (const [i, ir] of [modules].flat().entries()) {
          objects.push(await mac.write(join(folder, `${i}`), ir, options));
        }
        return mac.load(await mac.link(join(folder, "program"), [...objects, ...link]));
      }),
    /** clang's flags for C that includes glibc's headers, since those are what the loader binds to. */
    clangFlags: [
      `--target=${triple}`,
      ...["-U__APPLE__", "-U__MACH__", "-U__nonnull", "-D__linux__", "-D__linux", "-fno-blocks", "-w"],
      ...[`/usr/${name}-linux-gnu/include`, `/usr/include/${name}-linux-gnu`, "/usr/include"]
        .flatMap((folder) => ["-idirafter", folder]),
      "-nostdlibinc",
    ],
    /** The same, with libstdc++'s headers. */
    async cppFlags(): Promise<string[]> {
      const version = (await execute([programs[0], "-dumpversion"])).trim();
      const roots = [`/usr/${name}-linux-gnu/include`, "/usr/include"].map((root) => `${root}/c++/${version}`);
      const own = [`${roots[0]}/${name}-linux-gnu`, `/usr/include/${name}-linux-gnu/c++/${version}`];
      return [...mac.clangFlags, "-nostdinc++", ...[...roots, ...own].flatMap((folder) => ["-isystem", folder])];
    },
  };
  return mac;
}

export type Mac = ReturnType<typeof macFor>;

export const MACS = [macFor("x86_64"), macFor("aarch64")];

/** Declares a test once for each architecture. */
export function macTest(name: string, fn: (mac: Mac) => void | Promise<void>, tools: string[] = []) {
  for (const mac of MACS) toolTest(`${name} (${mac.triple})`, [...mac.tools, ...tools], () => fn(mac));
}

/** Goes through arm64's assembly. `inspect` gets the executable and its objects. */
export function linkForMac<T>(modules: string[], inspect: (program: string, objects: string[]) => Promise<T>) {
  const mac = MACS[1];
  return inFolder(async (folder) => {
    const objects = [];
    for (const [i, ir] of modules.entries()) {
      objects.push(await mac.write(join(folder, `${i}`), ir, { fileType: "asm" }));
    }
    return inspect(await mac.link(join(folder, "program"), objects), objects);
  });
}
