/**
 * One run of the command line, from its arguments to its exit status.
 *
 * @module
 */

import { E } from "../core/deps.ts";
import { type CompileError, formatError } from "../core/diagnostic.ts";
import type { CompileOptions } from "../core/options.ts";
import manifest from "../deno.json" with { type: "json" };
import { readSource, writeText } from "./files.ts";
import { helpText, type Invocation, readFlags, UsageError, withArchitecture } from "./flags.ts";
import { observerFor } from "./observer.ts";

export type Compiler = (source: string, options: CompileOptions) => E.Either<CompileError, string>;

const SUCCESS = 0, BAD_INPUT = 1, WRONG_CALL = 2, INTERNAL_ERROR = 70;

export async function runCommand(args: readonly string[], compile: Compiler): Promise<number> {
  let invocation: Invocation | undefined;
  try {
    invocation = readFlags(args);
    const outcome = await perform(invocation, compile);
    return E.isLeft(outcome) ? complain(formatError(outcome.left), BAD_INPUT) : SUCCESS;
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

async function perform(invocation: Invocation, compile: Compiler): Promise<E.Either<CompileError, void>> {
  const { action, input, output, options } = invocation;
  if (action !== "compile") return writeText("-", action === "help" ? helpText() : `seldag ${manifest.version}\n`);
  const source = await readSource(input, options.fileName!);
  if (E.isLeft(source)) return source;
  const { finish, ...observers } = observerFor(invocation), triple = chooseTriple(invocation, source.right);
  const assembly = compile(source.right, { ...options, triple, defaultTriple: Deno.build.target, ...observers });
  if (E.isLeft(assembly)) return assembly;
  finish();
  return output === undefined ? E.right(undefined) : writeText(output, assembly.right);
}

/** `-march` keeps the system of the triple that would otherwise be used. */
function chooseTriple({ architecture, options }: Invocation, source: string): string | undefined {
  if (architecture === undefined) return options.triple;
  const triple = options.triple ?? /^[ \t]*target\s+triple\s*=\s*"([^"]+)"/m.exec(source)?.[1] ?? Deno.build.target;
  return withArchitecture(triple, architecture);
}
