/**
 * The command line's flags, which are llc's.
 *
 * @module
 */

import { host } from "../api/host.ts";
import { MOST_JOBS } from "../api/workers/jobs.ts";
import type { ParallelOptions } from "../api/workers/parallel.ts";
import { type CompileError, formatError } from "../core/support/diagnostic.ts";
import type { ImageKind } from "../core/object/image.ts";
import { toHex } from "../core/support/hex.ts";
import type { CompileOptions, FileType } from "../core/target/options.ts";
import { fileSystem, urls } from "./deps.ts";
import { idleFlag } from "./idle_flags.ts";

/** As in deno.json, which a package for npm lacks. */
export const VERSION = "0.1.0";

/** Tools that run llc look for LLVM's version, and GHC takes the first number on the second line. */
export const VERSION_TEXT = `seldag ${VERSION}\n  LLVM version 22.1.0 compatible\n`;

/** A wrong call, as opposed to bad input. */
export class UsageError extends Error {}

interface FlagDescription {
  /** How `--help` shows its value. A flag without one is a switch. */
  readonly value?: string;
  /** Its value when no `=` follows. Such a flag never takes the next argument. */
  readonly bare?: string;
  readonly help: string;
}

const FLAGS: Readonly<Record<string, FlagDescription>> = {
  "o": { value: "FILE", help: "Where to write; - is standard output (default: in.s or in.o for in.ll)" },
  "run": { help: "Run the program's main; what follows the file's name is its arguments" },
  "dlopen": { value: "LIBRARY", help: "With -run, also find symbols in this shared library" },
  "O": { value: "0|1|2|3", help: "0 compiles quickly; 1 and 2 (the default) are as in llc; 3 also optimizes the IR" },
  "j": { value: "N", help: "How many threads compile (default: as many as the cores and the input's size repay)" },
  "server": {
    value: "on|off|cache|status|stop",
    bare: "on",
    help: "Compile in a resident process, which stays warm; alone, it means on",
  },
  "mtriple": { value: "TRIPLE", help: "The target (default: the module's, then this machine's)" },
  "march": { value: "ARCH", help: "Replaces the triple's architecture" },
  "target-module": { value: "FILE|URL", help: "Compile for the target that this module exports by default" },
  "load": { value: "FILE|URL", help: "Add the rules and phases that this module exports by default" },
  "mcpu": { value: "CPU", help: "The processor whose features may be used; native is this machine's, help lists them" },
  "mattr": { value: "+a,-b", help: "Features to turn on or off; help lists them" },
  "float-abi": { value: "soft|softfp|hard", help: "On ARM, how floats are passed (default: as the triple says)" },
  "target-abi": { value: "NAME", help: "The ABI, such as RISC-V's lp64d (default: the module's)" },
  "fp-contract": { value: "fast|on|off", help: "Fuse products into sums anywhere, where the IR allows, or nowhere" },
  "relocation-model": {
    value: "MODEL",
    help: "pic (the default), static, dynamic-no-pic, or ARM's ropi, rwpi and ropi-rwpi",
  },
  "code-model": { value: "MODEL", help: "tiny, small, kernel, medium or large (default: the module's, then small)" },
  "bpf-stack-size": { value: "BYTES", help: "On BPF, the most that a frame may have; 512 by default" },
  "large-data-threshold": { value: "BYTES", help: "On x86-64, a larger variable may lie beyond 2 GiB" },
  "filetype": {
    value: "TYPE",
    help: "asm (the default), obj, wasm, exe, shared (a shared library), or null for nothing",
  },
  "l": { value: "LIBRARY", help: "An executable or a library also needs this shared one, as in -lz or -l libz.so.1" },
  "rpath": { value: "FOLDER", help: "Where the loader looks for those first; $ORIGIN is the output's own folder" },
  "stack-alignment": { value: "BYTES", help: "What the stack is aligned to at each call (default: as the ABI says)" },
  "frame-pointer": { value: "all|non-leaf|none", help: "Which functions keep one, of those that do not say" },
  "tailcallopt": { help: "Make every tail call between fastcc functions a jump; this changes their convention" },
  "function-sections": { help: "Give each function a section of its own" },
  "data-sections": { help: "Give each variable a section of its own" },
  "x86-asm-syntax": { value: "att|intel", help: "The syntax of x86-64's assembly (default: att)" },
  "addrsig": { help: "List the symbols whose addresses matter, so that a linker may fold the others" },
  "dwarf-version": { value: "2|3|4|5", help: "The version of debug information (default: the module's, then 4)" },
  "asm-verbose": { help: "Comment on functions and blocks in assembly" },
  "explore": { value: "FILE", help: "Write a page that shows every step; without -o, nothing else" },
  "dot": { value: "FILE", help: "The same for each phase's DAG, in Graphviz's language" },
  "function": { value: "NAME", help: "With -explore or -dot, show only this function; may be repeated" },
  "stats": { help: "Show how often each of the combiner's rules fired" },
  "print-after": { value: "PHASE,...", help: "Show each function after these phases, on standard error" },
  "print-after-all": { help: "Show each function after every phase" },
  "stop-after": { value: "PHASE", help: "Write each function as it is after this phase" },
  "rewrite-limit": { value: "N", help: "Let only the first N combiner rewrites fire, and name the last" },
  "time-passes": { help: "Show how long each phase took" },
  "verify-machineinstrs": { help: "Check every phase's result, and show the stack of an internal error" },
  "help": { help: "Show this text" },
  "version": { help: "Show the version" },
};

const FOR_COMPILING = [
  "o",
  "target-module",
  "load",
  "filetype",
  "explore",
  "dot",
  "function",
  "stats",
  "print-after",
  "print-after-all",
  "stop-after",
  "rewrite-limit",
  "time-passes",
];

export function helpText(): string {
  const rows = Object.entries(FLAGS).map(([name, { value, help }]) =>
    `  -${(value ? `${name}=${value}` : name).padEnd(32)} ${help}`
  );
  return `Compiles LLVM IR, as text or bitcode, to assembly, an object file, an executable or WebAssembly.

Usage: seldag [flags] [in.ll ...]
       seldag [flags] --run in.ll [arguments]

Without a file, or with -, it reads standard input. Several files each get their own
output, unless they are linked into an executable or a shared library. A flag takes one
dash or two, and its value follows an = or a space. The flags of llc that only tune
LLVM's own passes are taken, and do nothing.

${rows.join("\n")}

The exit status is 1 for input that cannot be compiled, and 2 for a wrong call.
`;
}

export interface Task {
  /** A path, or `-`. */
  readonly input: string;
  /** A path, `-`, or undefined for no output. */
  readonly output: string | undefined;
  /** Set if `-o` chose the output. */
  readonly isNamed?: boolean;
}

/** The files that show a trace, and the functions that they show. */
export interface Views {
  readonly page: string | undefined;
  readonly dot: string | undefined;
  readonly functions: readonly string[] | undefined;
}

export interface Invocation {
  readonly action: "compile" | "run" | "help" | "version" | "processors" | "status" | "stop";
  /** Undefined leaves it to `SELDAG_SERVER`. */
  readonly server: "on" | "off" | "cache" | undefined;
  readonly tasks: readonly Task[];
  /** Set if the inputs are linked into one output, which only the first task names. */
  readonly image: ImageKind | undefined;
  readonly programArguments: readonly string[];
  readonly libraries: readonly string[];
  readonly architecture: string | undefined;
  readonly printAfter: readonly string[] | "all";
  readonly timePasses: boolean;
  readonly countsRules: boolean;
  readonly views: Views | undefined;
  readonly pluginModule: string | undefined;
  readonly options: ParallelOptions;
}

interface Arguments {
  /** Each flag's values, in order. A bare switch has the value `true`. */
  readonly values: Readonly<Partial<Record<string, string[]>>>;
  readonly positionals: readonly string[];
}

/** Checks a flag that seldag does not act on. `takeNext` gives the next argument. */
function passOver(written: string, name: string, attached: string | undefined, takeNext: () => string): void {
  const flag = idleFlag(name);
  if (!flag) throw new UsageError(`Unknown flag "${written}"`);
  const value = attached ?? (flag.needsValue ? takeNext() : "true");
  if (value === undefined) throw new UsageError(`The flag -${name} needs a value`);
  const demand = flag.demand(value);
  if (demand) throw new UsageError(`The flag "${written}" is not supported: it asks for ${demand}`);
}

/** Whether an argument is like `-lm`, and no other flag that starts so. */
function isLibrary(written: string, name: string): boolean {
  return /^-l[^=]+$/.test(written) && !Object.hasOwn(FLAGS, name) && !idleFlag(name);
}

/** No library reads llc's forms: one dash before a long name, and `-O2`. */
function splitArguments(args: readonly string[]): Arguments {
  const values: Partial<Record<string, string[]>> = {};
  const positionals: string[] = [];
  for (let i = 0; i < args.length; i++) {
    if (args[i] === "--") return { values, positionals: [...positionals, ...args.slice(i + 1)] };
    const [, name, attached] = /^--?(O|j(?=\d))(\w+)$/.exec(args[i]) ?? /^--?([^=]+)(?:=(.*))?$/s.exec(args[i]) ?? [];
    if (name === undefined && values.run?.includes("true")) {
      return { values, positionals: [...positionals, ...args.slice(i)] };
    }
    if (name === undefined) positionals.push(args[i]);
    else if (name === "h") values.help = ["true"];
    else if (isLibrary(args[i], name)) values.l = [...values.l ?? [], args[i].slice(2)];
    else if (!Object.hasOwn(FLAGS, name)) passOver(args[i], name, attached, () => args[++i]);
    else {
      const value = attached ?? FLAGS[name].bare ?? (FLAGS[name].value ? args[++i] : "true");
      if (value === undefined) throw new UsageError(`The flag -${name} needs a value: ${FLAGS[name].value}`);
      values[name] ??= [];
      values[name].push(value);
    }
  }
  return { values, positionals };
}

/** Windows' shells leave this to each program. A name that matches nothing stays, to be reported. */
function expandWildcards(path: string): string[] {
  // Brackets and braces are ordinary there.
  const pattern = path.replaceAll("\\", "/").replace(/[[{(]/g, "[$&]");
  if (!/[*?]/.test(path)) return [path];
  const { globSync } = fileSystem() as { globSync?: (pattern: string) => string[] };
  if (!globSync) throw new UsageError(`Cannot expand ${path}: wildcards need Node 22 or later`);
  const matches = globSync(pattern).sort();
  return matches.length > 0 ? matches : [path];
}

export function readFlags(args: readonly string[]): Invocation {
  const { values, positionals: words } = splitArguments(args);
  const positionals = host.build.os === "windows" && !values.run ? words.flatMap(expandWildcards) : words;
  const last = (name: string): string | undefined => values[name]?.at(-1) || undefined;
  const list = (name: string): string[] => (values[name] ?? []).flatMap((each) => each.split(",")).filter(Boolean);
  const choice = <Word extends string>(name: string, ...allowed: Word[]): Word | undefined => {
    const value = values[name]?.at(-1);
    const word = allowed.find((each) => each === value);
    if (word !== value) throw new UsageError(`The flag -${name} takes one of ${allowed.join(", ")}, not "${value}"`);
    return word;
  };
  const isOn = (name: string): boolean => ["true", "1"].includes(choice(name, "true", "false", "1", "0") ?? "0");

  const count = (name: string): number | undefined => {
    const value = values[name]?.at(-1);
    if (value === undefined || /^\d+$/.test(value)) return value === undefined ? undefined : Number(value);
    throw new UsageError(`The flag -${name} takes a whole number, not "${value}"`);
  };

  const written = choice("filetype", "asm", "obj", "wasm", "exe", "shared", "null");
  const stopAfter = last("stop-after");
  const fileType = written === "null" || stopAfter ? undefined : written;
  const features = list("mattr");
  const jobs = count("j");
  if (jobs === 0 || jobs! > MOST_JOBS) throw new UsageError(`The flag -j takes 1 to ${MOST_JOBS}, not "${last("j")}"`);
  const runs = isOn("run");
  const unsuitable = (runs ? FOR_COMPILING : ["dlopen"]).find((name) => values[name]);
  if (unsuitable) throw new UsageError(`The flag -${unsuitable} means nothing ${runs ? "with" : "without"} -run`);
  const image = fileType === "exe" || fileType === "shared" ? fileType : undefined;
  const forLinking = ["l", "rpath"].find((name) => values[name]);
  if (forLinking && written !== "exe" && written !== "shared") {
    throw new UsageError(`The flag -${forLinking} means nothing without -filetype=exe or -filetype=shared`);
  }
  const page = last("explore");
  const dot = last("dot");
  const views = page ?? dot ? { page, dot, functions: values.function } : undefined;
  if (values.function && !views) throw new UsageError("The flag -function means nothing without -explore or -dot");
  if (views && positionals.length > 1) throw new UsageError("The flags -explore and -dot show one input file");
  const writes = written !== "null" && !(views && last("o") === undefined);
  const server = choice("server", "on", "off", "cache", "status", "stop");
  const controls = server === "status" || server === "stop";
  if (controls && positionals.length > 0) throw new UsageError(`The flag -server=${server} takes no input file`);
  const listsProcessors = last("mcpu") === "help" || features.some((feature) => /^\+?(cpu)?help$/.test(feature));
  const question = isOn("help") ? "help" : isOn("version") ? "version" : listsProcessors ? "processors" : undefined;
  const codeModel = choice("code-model", "tiny", "small", "kernel", "medium", "large", "medlow", "medany");
  const floatAbi = choice("float-abi", "default", "soft", "softfp", "hard");
  return {
    action: question ?? (controls ? server : runs ? "run" : "compile"),
    server: controls ? undefined : server,
    tasks: runs
      ? tasksFor(positionals.slice(0, 1), undefined, undefined)
      : image && writes
      ? linkingTasks(positionals, last("o"))
      : tasksFor(positionals, last("o"), writes ? EXTENSIONS[fileType ?? "asm"] : undefined),
    image: writes ? image : undefined,
    programArguments: runs ? positionals.slice(1) : [],
    libraries: values.dlopen ?? [],
    architecture: last("march"),
    printAfter: isOn("print-after-all") ? "all" : list("print-after"),
    timePasses: isOn("time-passes"),
    countsRules: isOn("stats"),
    views,
    pluginModule: urlOf(last("load")),
    options: {
      triple: last("mtriple"),
      targetModule: urlOf(last("target-module")),
      optLevel: Number(choice("O", "0", "1", "2", "3") ?? 2) as CompileOptions["optLevel"],
      cpu: last("mcpu"),
      features: features.length ? features.map((each) => /^[-+]/.test(each) ? each : `+${each}`) : undefined,
      floatAbi: floatAbi === "default" ? undefined : floatAbi,
      targetAbi: last("target-abi"),
      fpContract: choice("fp-contract", "fast", "on", "off"),
      relocationModel: choice("relocation-model", "pic", "static", "dynamic-no-pic", "ropi", "rwpi", "ropi-rwpi"),
      codeModel: codeModel === "medlow" ? "small" : codeModel === "medany" ? "medium" : codeModel,
      bpfStackSize: count("bpf-stack-size"),
      largeDataThreshold: count("large-data-threshold"),
      stackAlignment: count("stack-alignment") || undefined,
      framePointer: choice("frame-pointer", "all", "non-leaf", "non-leaf-no-reserve", "reserved", "none"),
      tailCallOpt: isOn("tailcallopt"),
      functionSections: isOn("function-sections"),
      dataSections: isOn("data-sections"),
      addressSignificance: isOn("addrsig"),
      dwarfVersion: Number(choice("dwarf-version", "0", "2", "3", "4", "5")) as CompileOptions["dwarfVersion"] ||
        undefined,
      x86AssemblySyntax: choice("x86-asm-syntax", "att", "intel"),
      verboseAssembly: isOn("asm-verbose"),
      verify: isOn("verify-machineinstrs"),
      rewriteLimit: count("rewrite-limit"),
      onWarning: showWarning,
      stopAfter,
      fileType,
      libraries: values.l,
      runPaths: values.rpath,
      jobs,
    },
  };
}

function showWarning(warning: CompileError): void {
  console.error("%s", formatError(warning));
}

function urlOf(place: string | undefined): string | undefined {
  return place && (/^[a-z]{2,}:/.test(place) ? place : urls().pathToFileURL(place).href);
}

const EXTENSIONS: Readonly<Record<FileType, string>> = { asm: ".s", obj: ".o", wasm: ".wasm", exe: "", shared: ".so" };

/** The inputs share one output. Unless it is named, its name depends on what is made: see `imagePath`. */
function linkingTasks(paths: readonly string[], named: string | undefined): Task[] {
  return (paths.length > 0 ? paths : ["-"]).map((input, i) => ({ input, output: i === 0 ? named : undefined }));
}

/** Where an image goes that `-o` does not name. Windows runs only a file that ends in `.exe`, which starts with "MZ". */
export function imagePath(input: string, type: FileType, image: Uint8Array): string {
  const isForWindows = image[0] === 0x4d && image[1] === 0x5a;
  const extension = isForWindows ? type === "exe" ? ".exe" : ".dll" : EXTENSIONS[type];
  const stem = input === "-" ? "a" : input.replace(/\.(ll|bc)$/, "");
  return stem + (extension || (input === "-" || stem === input ? ".out" : ""));
}

/** How x86-64's COFF objects start, in the usual form and in the one for many sections. */
const COFF_MARKS = ["6486", "0000"];

/** Where an object goes that `-o` does not name. As with llc, one for Windows ends in `.obj`. */
export function objectPath(usual: string, object: Uint8Array): string {
  return COFF_MARKS.includes(toHex(object.subarray(0, 2))) ? usual.replace(/\.o$/, ".obj") : usual;
}

/** Without an extension, nothing is written. */
function tasksFor(paths: readonly string[], named: string | undefined, extension: string | undefined): Task[] {
  const writes = extension !== undefined;
  if (paths.length > 1 && named !== undefined && writes) {
    throw new UsageError(`The flag -o names one output, but there are ${paths.length} input files`);
  }
  const writers = new Map<string, string>();
  return (paths.length > 0 ? paths : ["-"]).map((input) => {
    const output = named ?? (input === "-" ? "-" : input.replace(/\.(ll|bc)$/, "") + extension);
    const rival = writers.get(output);
    if (writes && rival !== undefined) throw new UsageError(`Both ${rival} and ${input} would be written to ${output}`);
    writers.set(output, input);
    return { input, output: writes ? output : undefined, ...named !== undefined && { isNamed: true } };
  });
}
