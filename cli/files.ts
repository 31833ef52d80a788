/**
 * Reads the input and writes the output. A failure is a `CompileError` about that file.
 *
 * @module
 */

import { describeForeignInput } from "../core/ir/foreign.ts";
import { LIMITS, within } from "../core/ir/limits.ts";
import { E } from "../core/support/deps.ts";
import { type CompileError, locate } from "../core/support/diagnostic.ts";
import { NO_POSITION, Refusal } from "../core/support/refusal.ts";
import type { Product } from "../core/target/target.ts";
import { dirname, fileURLToPath, normalize } from "./deps.ts";
import { type Invocation, UsageError } from "./flags.ts";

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
  const text = new TextDecoder().decode(bytes);
  const foreign = describeForeignInput(text);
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

const PERMISSION_BITS = 0o7777;

/** An ordinary file appears whole or not at all. A device, a pipe or a link must stay what it is. */
function writeWhole(path: string, bytes: Uint8Array): void {
  const old = E.toUnion(E.tryCatch(() => Deno.lstatSync(path), () => undefined));
  if (old && !old.isFile) return Deno.writeFileSync(path, bytes);
  // The output's own name may be as long as a name can be.
  const temporary = `${dirname(path)}/.${crypto.randomUUID()}.tmp`;
  const mode = old?.mode ? old.mode & PERMISSION_BITS : undefined;
  try {
    Deno.writeFileSync(temporary, bytes, { createNew: true, mode });
    if (old && mode !== undefined) {
      // Only some users may give a file away, and doing so clears its set-user-ID bit.
      E.tryCatch(() => Deno.chownSync(temporary, old.uid, old.gid), String);
      Deno.chmodSync(temporary, mode);
    }
    Deno.renameSync(temporary, path);
  } catch (error) {
    E.tryCatch(() => Deno.removeSync(temporary), String);
    throw error;
  }
}

/** The same for every path to one ordinary file, even if it is not there yet. `stream` is what `-` stands for. */
function identityOf(path: string, stream: string): string | undefined {
  // Nobody should be asked for a permission that only this check needs.
  if (path === "-" && Deno.permissions.querySync({ name: "read" }).state !== "granted") return undefined;
  try {
    const { isFile, dev, ino, size, mtime } = Deno.statSync(path === "-" ? stream : path);
    // A large number of an inode is rounded, and so is not proof alone.
    return isFile ? `${dev} ${ino} ${size} ${mtime?.getTime()}` : undefined;
  } catch {
    return path === "-" ? undefined : normalize(path);
  }
}

/** Refuses a call that would overwrite a file that it reads, or write one file twice. */
export function checkOutputs({ tasks, views, pluginModule, options }: Invocation): void {
  const modules = [pluginModule, options.targetModule].flatMap((url) =>
    url?.startsWith("file:") ? fileURLToPath(url) : []
  );
  const roles = new Map<string | undefined, string>();
  for (const input of [...tasks.map(({ input }) => input), ...modules]) {
    roles.set(identityOf(input, "/dev/stdin"), input === "-" ? "standard input" : `the input ${input}`);
  }
  for (const output of [...tasks.map(({ output }) => output), views?.page, views?.dot]) {
    const identity = output === undefined ? undefined : identityOf(output, "/dev/stdout");
    if (identity === undefined) continue;
    const name = output === "-" ? "standard output" : `the output ${output}`;
    if (roles.has(identity)) {
      throw new UsageError(`Cannot write ${name}: it is the same file as ${roles.get(identity)}`);
    }
    // Several outputs may follow one another there.
    if (output !== "-") roles.set(identity, name);
  }
}
