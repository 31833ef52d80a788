/**
 * One run of the command line, from its arguments to its exit status.
 *
 * @module
 */

import { E } from "../core/deps.ts";
import { type CompileError, formatError } from "../core/diagnostic.ts";
import manifest from "../deno.json" with { type: "json" };
import { Crew } from "../driver/crew.ts";
import { type compileWithCrew, workersFor } from "../driver/parallel.ts";
import { readSource, sizeOf, writeText } from "./files.ts";
import { helpText, type Invocation, readFlags, UsageError, withArchitecture } from "./flags.ts";
import { observerFor } from "./observer.ts";
import { terminalProgress } from "./progress.ts";

export type Compiler = typeof compileWithCrew;

const SUCCESS = 0, BAD_INPUT = 1, WRONG_CALL = 2, INTERNAL_ERROR = 70;

export async function runCommand(args: readonly string[], compile: Compiler): Promise<number> {
  let invocation: Invocation | undefined;
  try {
    invocation = readFlags(args);
    if (invocation.action === "compile") return await compileFiles(invocation, compile);
    return statusOf(await writeText("-", invocation.action === "help" ? helpText() : `seldag ${manifest.version}\n`));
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

/** A file that fails does not stop the others. */
async function compileFiles(invocation: Invocation, compile: Compiler): Promise<number> {
  const { tasks } = invocation, { finish, ...observers } = observerFor(invocation);
  const options = { ...invocation.options, ...observers, defaultTriple: Deno.build.target };
  const progress = observers.observe ? undefined : terminalProgress();
  using crew = new Crew();
  crew.grow(workersFor(tasks.reduce((sum, { input }) => sum + sizeOf(input), 0), options));

  async function translate(input: string, number: number): Promise<E.Either<CompileError, string>> {
    const fileName = input === "-" ? "<stdin>" : input, source = await readSource(input, fileName);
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
    const assembly = await translate(input, index + 1);
    if (E.isRight(assembly) && index === tasks.length - 1) finish();
    if (E.isLeft(assembly)) status = statusOf(assembly);
    else if (output !== undefined) status = statusOf(await writeText(output, assembly.right)) || status;
  }
  return status;
}

/** `-march` keeps the system of the triple that would otherwise be used. */
function chooseTriple({ architecture, options }: Invocation, source: string): string | undefined {
  if (architecture === undefined) return options.triple;
  const triple = options.triple ?? /^[ \t]*target\s+triple\s*=\s*"([^"]+)"/m.exec(source)?.[1] ?? Deno.build.target;
  return withArchitecture(triple, architecture);
}
