/**
 * One run of the command line, from its arguments to its exit status.
 *
 * @module
 */

import { importPlugin, importTarget } from "../api/outside.ts";
import { type compileWithPool, workersFor } from "../api/workers/parallel.ts";
import { WorkerPool } from "../api/workers/pool.ts";
import { textSource } from "../core/ir/parse/source.ts";
import { E } from "../core/support/deps.ts";
import { type CompileError, formatError } from "../core/support/diagnostic.ts";
import { Refusal } from "../core/support/refusal.ts";
import { withArchitecture } from "../targets/triple.ts";
import { writeViews } from "./explore.ts";
import { checkOutputs, readSource, sizeOf, writeOutput } from "./files.ts";
import { helpText, type Invocation, readFlags, type Task, UsageError } from "./flags.ts";
import { observerFor } from "./observer.ts";
import { terminalProgress } from "./progress.ts";
import { runProgram } from "./run.ts";

export type Compiler = typeof compileWithPool;

/** As in deno.json, which a package for npm lacks. */
const VERSION = "0.1.0";

const SUCCESS = 0;
const BAD_INPUT = 1;
const WRONG_CALL = 2;
const INTERNAL_ERROR = 70;

export async function runCommand(args: readonly string[], compile: Compiler): Promise<number> {
  let invocation: Invocation | undefined;
  try {
    invocation = readFlags(args);
    if (invocation.action === "compile") return await compileFiles(invocation, compile);
    if (invocation.action === "run") return await runFile(invocation);
    return statusOf(await writeOutput("-", invocation.action === "help" ? helpText() : `seldag ${VERSION}\n`));
  } catch (error) {
    if (error instanceof UsageError) return complain(`seldag: error: ${error.message} (see --help)`, WRONG_CALL);
    if (error instanceof Refusal) return complain(`seldag: error: ${error.message}`, BAD_INPUT);
    const detail = invocation?.options.verify && error instanceof Error
      ? error.stack
      : `${error}\nThis is a fault in seldag. -verify-machineinstrs shows where it happened.`;
    return complain(`seldag: internal error: ${detail}`, INTERNAL_ERROR);
  }
}

function complain(text: string, status: number): number {
  console.error("%s", text);
  return status;
}

function statusOf(outcome: E.Either<CompileError, void>): number {
  return E.isLeft(outcome) ? complain(formatError(outcome.left), BAD_INPUT) : SUCCESS;
}

function nameOf(input: string): string {
  return input === "-" ? "<stdin>" : input;
}

async function runFile(invocation: Invocation): Promise<number> {
  const [{ input }] = invocation.tasks;
  const source = await readSource(input, nameOf(input));
  const status = E.isLeft(source) ? source : await runProgram(
    source.right,
    nameOf(input),
    chooseTriple(invocation, source.right) ?? writtenTriple(source.right),
    invocation,
  );
  return E.isLeft(status) ? statusOf(status) : status.right;
}

/** A file that fails does not stop the others. */
async function compileFiles(invocation: Invocation, compile: Compiler): Promise<number> {
  checkOutputs(invocation);
  const { tasks, views, pluginModule } = invocation;
  const { finish, ...observers } = observerFor(invocation);
  const { targetModule } = invocation.options;
  const progress = observers.observe ? undefined : terminalProgress();
  const plain = {
    ...invocation.options,
    target: targetModule ? await importTarget(targetModule) : undefined,
    plugin: pluginModule ? await importPlugin(pluginModule) : undefined,
    defaultTriple: Deno.build.target,
  };
  using pool = new WorkerPool();
  pool.grow(workersFor(tasks.reduce((sum, { input }) => sum + sizeOf(input), 0), { ...plain, ...observers }));

  async function translate({ input, output }: Task, number: number): Promise<readonly CompileError[]> {
    const fileName = nameOf(input);
    const source = await readSource(input, fileName);
    if (E.isLeft(source)) return [source.left];
    const options = { ...plain, triple: chooseTriple(invocation, source.right), fileName };
    const isOnlyShown = views !== undefined && output === undefined;
    const errors = views ? await writeViews(source.right, views, { ...options, ...isOnlyShown && observers }) : [];
    if (errors.length > 0) return errors;
    const label = tasks.length > 1 ? `[${number}/${tasks.length}] ${fileName}` : fileName;
    const onProgress = progress && ((fraction: number): void => progress.show(label, fraction));
    const product = isOnlyShown
      ? E.right("")
      : await compile(pool, textSource(source.right), { ...options, ...observers, onProgress }).finally(() =>
        progress?.clear()
      );
    if (E.isLeft(product)) return [product.left];
    if (number === tasks.length) finish();
    const written = output === undefined ? undefined : await writeOutput(output, product.right);
    return written && E.isLeft(written) ? [written.left] : [];
  }

  let status = SUCCESS;
  for (const [index, task] of tasks.entries()) {
    for (const error of await translate(task, index + 1)) status = complain(formatError(error), BAD_INPUT);
  }
  return status;
}

function writtenTriple(source: string): string | undefined {
  return /^[ \t]*target\s+triple\s*=\s*"([^"]+)"/m.exec(source)?.[1];
}

/** `-march` keeps the system of the triple that would otherwise be used. */
function chooseTriple({ architecture, options }: Invocation, source: string): string | undefined {
  if (architecture === undefined) return options.triple;
  const triple = options.triple ?? writtenTriple(source) ?? Deno.build.target;
  return withArchitecture(triple, architecture);
}
