/**
 * One run of the command line, from its arguments to its exit status.
 *
 * @module
 */

import { E } from "../core/deps.ts";
import { type CompileError, formatError } from "../core/diagnostic.ts";
import type { Product } from "../core/target.ts";
import { Crew } from "../driver/crew.ts";
import { type compileWithCrew, workersFor } from "../driver/parallel.ts";
import { readSource, sizeOf, writeOutput } from "./files.ts";
import { helpText, type Invocation, readFlags, UsageError, withArchitecture } from "./flags.ts";
import { observerFor } from "./observer.ts";
import { terminalProgress } from "./progress.ts";
import { runProgram } from "./run.ts";
import manifest from "../deno.json" with { type: "json" };

export type Compiler = typeof compileWithCrew;

const SUCCESS = 0, BAD_INPUT = 1, WRONG_CALL = 2, INTERNAL_ERROR = 70;

export async function runCommand(args: readonly string[], compile: Compiler): Promise<number> {
  let invocation: Invocation | undefined;
  try {
    invocation = readFlags(args);
    if (invocation.action === "compile") return await compileFiles(invocation, compile);
    if (invocation.action === "run") return await runFile(invocation);
    return statusOf(await writeOutput("-", invocation.action === "help" ? helpText() : `seldag ${manifest.version}\n`));
  } catch (error) {
    if (error instanceof UsageError) return complain(`seldag: error: ${error.message} (see --help)`, WRONG_CALL);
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
  const [{ input }] = invocation.tasks, source = await readSource(input, nameOf(input));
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
  const { tasks } = invocation, { finish, ...observers } = observerFor(invocation);
  const options = { ...invocation.options, ...observers, defaultTriple: Deno.build.target };
  const progress = observers.observe ? undefined : terminalProgress();
  using crew = new Crew();
  crew.grow(workersFor(tasks.reduce((sum, { input }) => sum + sizeOf(input), 0), options));

  async function translate(input: string, number: number): Promise<E.Either<CompileError, Product>> {
    const fileName = nameOf(input), source = await readSource(input, fileName);
    if (E.isLeft(source)) return source;
    const label = tasks.length > 1 ? `[${number}/${tasks.length}] ${fileName}` : fileName;
    const onProgress = progress && ((fraction: number): void => progress.show(label, fraction));
    const triple = chooseTriple(invocation, source.right);
    try {
      return await compile(crew, source.right, { ...options, triple, fileName, onProgress });
    } finally {
      progress?.clear();
    }
  }

  let status = SUCCESS;
  for (const [index, { input, output }] of tasks.entries()) {
    const product = await translate(input, index + 1);
    if (E.isRight(product) && index === tasks.length - 1) finish();
    if (E.isLeft(product)) status = statusOf(product);
    else if (output !== undefined) status = statusOf(await writeOutput(output, product.right)) || status;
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
