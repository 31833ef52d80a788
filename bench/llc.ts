/**
 * Compares the command with `llc` on `programs/`, for this machine. Each figure is ours over llc's.
 * docs/performance.md lists the packages that it needs.
 *
 *     deno task bench:llc [--opt 0] [--runs 3] [program...]
 *
 * @module
 */

import { parseArgs } from "../tests/deps.ts";

interface Cost {
  readonly wall: number;
  readonly cpu: number;
  readonly kilobytes: number;
}

/** Ours, then llc's. */
type Pair<T> = readonly [T, T];
type Figures = Readonly<Record<string, Pair<number>>>;

const { values, positionals } = parseArgs({
  options: { opt: { type: "string", default: "2" }, runs: { type: "string", default: "3" } },
  allowPositionals: true,
});
const level = `-O${values.opt}`;
const runs = Number(values.runs);
const programs = `${import.meta.dirname}/programs`;
const COMPILERS = [[Deno.execPath(), "run", "-A", `${import.meta.dirname}/../mod.ts`], ["llc-22"]] as const;

function run([command, ...args]: readonly string[]): { stdout: string; stderr: string } {
  const result = new Deno.Command(command, { args }).outputSync();
  const decoder = new TextDecoder();
  const stdout = decoder.decode(result.stdout);
  const stderr = decoder.decode(result.stderr);
  if (!result.success) throw new Error(`Cannot run ${command}: ${stderr}`);
  return { stdout, stderr };
}

function costOf(command: readonly string[]): Cost {
  const start = performance.now();
  const { stderr } = run(["time", "--format=%U %S %M", ...command]);
  const [user, system, kilobytes] = stderr.trim().split(/\s/).slice(-3).map(Number);
  return { wall: performance.now() - start, cpu: user + system, kilobytes };
}

/** Takes turns, so that drift affects both, and keeps the pair with the median ratio. */
function sideBySide([ours, theirs]: Pair<readonly string[]>): Pair<Cost> {
  const pairs = Array.from({ length: runs }, (): Pair<Cost> => [costOf(ours), costOf(theirs)]);
  return pairs.sort(([a, b], [c, d]) => a.wall / b.wall - c.wall / d.wall)[runs >> 1];
}

function both<From, To>([ours, theirs]: Pair<From>, convert: (each: From, side: number) => To): Pair<To> {
  return [convert(ours, 0), convert(theirs, 1)];
}

function codeBytes(object: string): number {
  const sections = run(["llvm-size-22", "-A", object]).stdout.matchAll(/^\.text\S*\s+(\d+)/gm);
  return sections.reduce((sum, [, bytes]) => sum + Number(bytes), 0);
}

function measure(file: string, folder: string): Figures {
  const ir = `${folder}/in.ll`;
  const stems: Pair<string> = [`${folder}/ours`, `${folder}/llc`];
  const flags = [level, "-w", "-ffp-contract=off", "-I/usr/share/duktape", "-S", "-emit-llvm"];
  run(["clang-22", ...flags, `${programs}/${file}`, "-o", ir]);
  const compiling = sideBySide(
    both(stems, (stem, side) => [...COMPILERS[side], level, "-relocation-model=pic", ir, "-o", `${stem}.s`]),
  );
  const [printed, expected] = both(stems, (stem) => {
    run(["g++", "-c", `${stem}.s`, "-o", `${stem}.o`]);
    run(["g++", `${stem}.o`, "-o", stem]);
    return run([stem]).stdout;
  });
  if (printed !== expected) throw new Error(`Cannot compare ${file}: the two builds print different things`);
  return {
    "compile wall": both(compiling, ({ wall }) => wall),
    "compile cpu": both(compiling, ({ cpu }) => cpu),
    "memory": both(compiling, ({ kilobytes }) => kilobytes),
    "code size": both(stems, (stem) => codeBytes(`${stem}.o`)),
    "run time": both(sideBySide(both(stems, (stem) => [stem])), ({ wall }) => wall),
  };
}

/** Compile times as the ratio of their totals, the rest as the geometric mean of their ratios. */
function describe(rows: readonly Figures[]): string {
  return Object.keys(rows[0]).map((name) => {
    const total = (term: (pair: Pair<number>) => number): number => rows.reduce((sum, row) => sum + term(row[name]), 0);
    const ratio = name.startsWith("compile")
      ? total(([ours]) => ours) / total(([, theirs]) => theirs)
      : Math.exp(total(([ours, theirs]) => Math.log(ours / theirs)) / rows.length);
    return `${name} ${ratio.toFixed(2)}x`;
  }).join(", ");
}

const files = Array.from(Deno.readDirSync(programs), ({ name }) => name).sort()
  .filter((name) => /\.c(pp)?$/.test(name) && (!positionals.length || positionals.includes(name.split(".")[0])));
if (files.length === 0) throw new Error(`Cannot find ${positionals.join(" or ")} in ${programs}`);
const folder = Deno.makeTempDirSync();
try {
  const rows = files.map((file) => {
    const figures = measure(file, folder);
    console.log(`${file.padEnd(12)} ${describe([figures])}`);
    return figures;
  });
  console.log(`${"all".padEnd(12)} ${describe(rows)}`);
} finally {
  Deno.removeSync(folder, { recursive: true });
}
