/** Runs what we compile: assembled and linked by gcc, natively or under qemu. */

import { compile, type CompileOptions, type FileType, formatError } from "../../mod.ts";
import { assert, join } from "../deps.ts";

export interface RunOptions {
  /** C that gcc compiles and links with the IR. */
  c?: string;
  options?: CompileOptions;
  /** More arguments for the link. */
  link?: string[];
}

export interface NativeMachine {
  name: string;
  triple: string;
  /** What the names of gcc and the binary utilities start with. */
  toolchain: string;
  littleEndian: boolean;
  /** The integer type of a pointer's size, which is C's `long`. */
  word: "i32" | "i64";
  fileTypes: FileType[];
  /** The assembly, with every check on. */
  compile(ir: string, options?: CompileOptions): string;
  /** Writes assembly or an object, as the options say, and gives its path: `stem` and an extension. */
  write(stem: string, ir: string, options?: CompileOptions): Promise<string>;
  /** What the program prints. It must exit with 0. */
  run(ir: string, options?: RunOptions): Promise<string>;
}

function isInstalled(program: string) {
  try {
    return Boolean(new Deno.Command(program, { args: ["--version"] }).outputSync());
  } catch {
    return false;
  }
}

/** A test that is ignored without its programs, except in CI, where it fails. */
export function toolTest(name: string, programs: string[], fn: (test: Deno.TestContext) => void | Promise<void>) {
  const ignore = !Deno.env.get("CI") && !programs.every((program) => installed[program] ??= isInstalled(program));
  Deno.test({ name, ignore, fn });
}

const installed: Record<string, boolean> = {};

export async function execute(
  [program, ...args]: string[],
  place: Pick<Deno.CommandOptions, "cwd" | "env" | "signal"> = {},
) {
  const { success, code, signal, stdout, stderr } = await new Deno.Command(program, {
    args,
    signal: AbortSignal.timeout(60_000),
    ...place,
  })
    .output();
  const [output, errors] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  assert(success, `${program} ended with ${signal ?? code}\n${errors}${output.slice(-2000)}`);
  return output;
}

export async function inFolder<T>(work: (folder: string) => Promise<T>) {
  const folder = await Deno.makeTempDir({ prefix: "seldag" });
  try {
    return await work(folder);
  } finally {
    await Deno.remove(folder, { recursive: true });
  }
}

/** A processor for qemu with halves, and vectors of so many bits. Lanes that a program does not care about become ones. */
export function riscvWithVectors(bits: number) {
  return `rv64,Zfh=true,v=true,vext_spec=v1.0,vlen=${bits},rvv_ta_all_1s=true,rvv_ma_all_1s=true`;
}

/** qemu has RISC-V's instructions for halves only on request. */
export function emulating({ features }: CompileOptions = {}) {
  const hasExtras = features?.some((name) => /^\+(zfh|v$|zve)/.test(name));
  return { env: hasExtras ? { QEMU_CPU: riscvWithVectors(256) } : {} };
}

/** Where a machine's name is not enough: our triple, Debian's for its cross compiler, and qemu's name. */
const LINUX_NAMES: Record<string, [triple: string, toolchain: string, emulator: string]> = {
  arm: ["arm-linux-gnueabihf", "arm-linux-gnueabihf", "arm"],
  thumb: ["thumbv7a-linux-gnueabihf", "arm-linux-gnueabihf", "arm"],
  i386: ["i686-linux-gnu", "i686-linux-gnu", "i386"],
  ppc64le: ["powerpc64le-linux-gnu", "powerpc64le-linux-gnu", "ppc64le"],
};

/** `defaults` are options for every compile. */
export function machineFor(name: string, defaults: CompileOptions = {}) {
  const [triple, toolchain, emulator] = LINUX_NAMES[name] ?? [`${name}-linux-gnu`, `${name}-linux-gnu`, name];
  const cc = `${toolchain}-gcc`;
  const runner = Deno.build.arch === name ? [] : [`qemu-${emulator}`, "-L", `/usr/${toolchain}`];
  const machine: NativeMachine = {
    name,
    triple,
    toolchain,
    littleEndian: !["s390x", "sparc64"].includes(name),
    word: ["arm", "thumb", "i386", "mipsel"].includes(name) ? "i32" : "i64",
    fileTypes: ["asm", "obj"],
    compile(ir, options) {
      const result = compile(ir, { triple, verify: true, ...defaults, ...options });
      if (result._tag === "Left") assert.fail(formatError(result.left));
      return result.right;
    },
    async write(stem, ir, options) {
      const path = stem + (options?.fileType === "obj" ? ".o" : ".s");
      await Deno.writeFile(path, new Blob([machine.compile(ir, options)]).stream());
      return path;
    },
    run: (ir, { c = "", options, link = [] } = {}) =>
      inFolder(async (folder) => {
        const [companion, program] = ["theirs.c", "program"].map((file) => join(folder, file));
        const ours = await machine.write(join(folder, "ours"), ir, options);
        await Deno.writeTextFile(companion, c);
        await execute([
          cc,
          "-O1",
          "-w",
          "-funwind-tables",
          ours,
          ...c ? [companion] : [],
          "-o",
          program,
          "-lm",
          "-latomic",
          "-pthread",
          ...link,
        ]);
        return execute([...runner, program], emulating(options));
      }),
  };
  return { machine, runner, programs: [cc, ...runner.slice(0, 1)] };
}

type MachineTest = (name: string, fn: (machine: NativeMachine) => void | Promise<void>, tools?: string[]) => void;

/** Declares a test once for each of these machines. It needs `tools` besides the C compiler. */
export function testOn(...names: string[]): MachineTest {
  return (name, fn, tools = []) => {
    for (const { machine, programs } of names.map((each) => machineFor(each))) {
      toolTest(`${name} (${machine.name})`, [...programs, ...tools], () => fn(machine));
    }
  };
}

/** For what assumes 64 bits, little-endian order, vector registers or object files. */
export const nativeTest = testOn("x86_64", "aarch64");

const USUAL_MACHINES = ["x86_64", "aarch64", "riscv64", "arm", "s390x"];
const OTHER_MACHINES = ["i386", "thumb", "ppc64le", "mipsel", "sparc64"];

interface Coverage {
  /** Machines that run the test by default, besides the usual ones. */
  also?: string[];
  /** Machines that lack what it tests. */
  except?: string[];
}

/** `MACHINES`, which is `all` or names between commas, replaces the default. */
export function everyMachine({ also = [], except = [] }: Coverage = {}) {
  const asked = Deno.env.get("MACHINES");
  const names = asked === "all" ? [...USUAL_MACHINES, ...OTHER_MACHINES] : asked?.split(",");
  return testOn(...(names ?? [...USUAL_MACHINES, ...also]).filter((name) => !except.includes(name)));
}

export const everyMachineTest = everyMachine();

export const objectTest = testOn("x86_64", "aarch64", "riscv64");
