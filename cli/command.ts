/**
 * One run of the command line, from its arguments to its exit status. The compiler is loaded only when it is needed.
 *
 * @module
 */

import { formatError, type Result } from "../core/support/diagnostic.ts";
import { Refusal } from "../core/support/refusal.ts";
import type { ImageKind } from "../core/object/image.ts";
import type { Compiler, Input } from "./compiler.ts";
import { checkOutputs, nameOf, readInput, writeOutput } from "./files.ts";
import {
  helpText,
  imagePath,
  type Invocation,
  objectPath,
  readFlags,
  type Task,
  UsageError,
  VERSION_TEXT,
} from "./flags.ts";
import { type Progress, terminalProgress } from "./progress.ts";
import { control, servedCompiler, serverUse } from "./server/client.ts";

const SUCCESS = 0;
const BAD_INPUT = 1;
const WRONG_CALL = 2;
const INTERNAL_ERROR = 70;

async function loadCompiler(invocation: Invocation): Promise<Compiler> {
  const { localCompiler } = await import("./local.ts");
  return localCompiler(invocation);
}

export async function runCommand(args: readonly string[], openCompiler = loadCompiler): Promise<number> {
  let invocation: Invocation | undefined;
  try {
    invocation = readFlags(args);
    if (invocation.action === "compile") return await compileFiles(invocation, openCompiler);
    if (invocation.action === "run") return await run(invocation);
    return statusOf(await writeOutput("-", await answerTo(invocation.action, invocation)));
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

function statusOf(outcome: Result<unknown>): number {
  return outcome._tag === "Left" ? complain(formatError(outcome.left), BAD_INPUT) : SUCCESS;
}

async function answerTo(
  action: Exclude<Invocation["action"], "compile" | "run">,
  invocation: Invocation,
): Promise<string> {
  if (action === "help") return helpText();
  if (action === "processors") return (await import("./processors.ts")).listProcessors(invocation);
  return action === "version" ? VERSION_TEXT : control(action);
}

async function run(invocation: Invocation): Promise<number> {
  const { runFile } = await import("./run.ts");
  const status = await runFile(invocation);
  return status._tag === "Left" ? statusOf(status) : status.right;
}

async function compileFiles(invocation: Invocation, openCompiler: typeof loadCompiler): Promise<number> {
  checkOutputs(invocation);
  const progress = terminalProgress();
  const server = serverUse(invocation);
  const compiler = server === "off"
    ? await openCompiler(invocation)
    : servedCompiler({ ...invocation, server }, openCompiler);
  try {
    return await compileWith(compiler, invocation, progress);
  } finally {
    compiler[Symbol.dispose]();
  }
}

/** A file that fails does not stop the others. */
async function compileWith(compiler: Compiler, invocation: Invocation, progress?: Progress): Promise<number> {
  const { tasks } = invocation;

  async function translate({ input, output, isNamed }: Task, number: number): Promise<number> {
    const bytes = await readInput(input);
    if (bytes._tag === "Left") return statusOf(bytes);
    const fileName = nameOf(input);
    const label = tasks.length > 1 ? `[${number}/${tasks.length}] ${fileName}` : fileName;
    const onProgress = progress && ((fraction: number): void => progress.show(label, fraction));
    const { messages, product } = await compiler.compile({ bytes: bytes.right, fileName, onProgress })
      .finally(() => progress?.clear());
    for (const message of messages) console.error("%s", message);
    if (product === undefined) return BAD_INPUT;
    if (number === tasks.length) compiler.summarize?.();
    if (output === undefined) return SUCCESS;
    const path = isNamed || typeof product === "string" ? output : objectPath(output, product);
    if (path !== output) checkOutputs({ ...invocation, tasks: tasks.with(number - 1, { input, output: path }) });
    return statusOf(await writeOutput(path, product));
  }

  async function link(type: ImageKind): Promise<number> {
    const inputs: Input[] = [];
    for (const { input } of tasks) {
      const bytes = await readInput(input);
      if (bytes._tag === "Left") return statusOf(bytes);
      const onProgress = progress && ((fraction: number): void => progress.show(nameOf(input), fraction));
      inputs.push({ bytes: bytes.right, fileName: nameOf(input), onProgress });
    }
    const { messages, product } = await compiler.link(inputs).finally(() => progress?.clear());
    for (const message of messages) console.error("%s", message);
    if (product === undefined) return BAD_INPUT;
    compiler.summarize?.();
    const [{ input, output = imagePath(input, type, product as Uint8Array) }, ...others] = tasks;
    checkOutputs({ ...invocation, tasks: [{ input, output }, ...others] });
    return statusOf(await writeOutput(output, product, { isExecutable: true }));
  }

  if (invocation.image) return await link(invocation.image);
  let status = SUCCESS;
  for (const [index, task] of tasks.entries()) status = Math.max(status, await translate(task, index + 1));
  return status;
}
