/**
 * Reads the input and writes the output. A failure is a `CompileError` about that file.
 *
 * @module
 */

import { E } from "../core/deps.ts";
import { type CompileError, locate } from "../core/diagnostic.ts";
import { describeForeignInput } from "../core/ir/foreign.ts";
import { LIMITS, within } from "../core/ir/limits.ts";
import { NO_POSITION, Refusal } from "../core/refusal.ts";
import type { Product } from "../core/target.ts";

function failure(action: string, file: string, cause: unknown): E.Either<CompileError, never> {
  // Deno ends its message with the system call and the path.
  const reason = (cause as Error).message.replace(/ \(os error \d+\).*/s, "");
  return E.left(locate(new Refusal(`Cannot ${action}: ${reason}`, NO_POSITION), "", file));
}

/** Zero for standard input, and for a file that cannot be read. */
export function sizeOf(path: string): number {
  return path === "-" ? 0 : E.toUnion(E.tryCatch(() => Deno.statSync(path).size, () => 0));
}

/** `path` may be `-`. */
export async function readSource(path: string, fileName: string): Promise<E.Either<CompileError, string>> {
  let bytes: Uint8Array;
  try {
    if (path !== "-") within(LIMITS.input, Deno.statSync(path).size, NO_POSITION);
    bytes = path === "-" ? await new Response(Deno.stdin.readable).bytes() : Deno.readFileSync(path);
    within(LIMITS.input, bytes.length, NO_POSITION);
  } catch (error) {
    return failure("read the input", fileName, error);
  }
  return E.tryCatch(() => new TextDecoder("utf-8", { fatal: true }).decode(bytes), () => notUtf8(bytes, fileName));
}

function notUtf8(bytes: Uint8Array, fileName: string): CompileError {
  const text = new TextDecoder().decode(bytes), foreign = describeForeignInput(text);
  const message =
    "Cannot read the input, which is not UTF-8: save it as UTF-8, or write such a byte as \\XX in a string";
  return locate(
    foreign ? new Refusal(foreign, NO_POSITION) : new Refusal(message, text.indexOf("\ufffd")),
    text,
    fileName,
  );
}

/** `path` may be `-`. */
export async function writeOutput(path: string, content: Product): Promise<E.Either<CompileError, void>> {
  try {
    let bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
    if (path !== "-") writeWhole(path, bytes);
    else while (bytes.length > 0) bytes = bytes.subarray(await Deno.stdout.write(bytes));
    return E.right(undefined);
  } catch (error) {
    return failure("write the output", path === "-" ? "<stdout>" : path, error);
  }
}

/** An ordinary file appears whole or not at all. A device, a pipe or a link must stay what it is. */
function writeWhole(path: string, bytes: Uint8Array): void {
  const existing = E.tryCatch(() => Deno.lstatSync(path), String);
  if (E.isRight(existing) && !existing.right.isFile) return Deno.writeFileSync(path, bytes);
  const temporary = `${path}.${Deno.pid}.tmp`;
  try {
    Deno.writeFileSync(temporary, bytes);
    Deno.renameSync(temporary, path);
  } catch (error) {
    E.tryCatch(() => Deno.removeSync(temporary), String);
    throw error;
  }
}
