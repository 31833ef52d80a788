/**
 * Reads the input and writes the output. A failure is a `CompileError` about that file.
 *
 * @module
 */

import { host } from "../api/host.ts";
import { endsInDebugInfo, TAIL_LENGTH } from "../core/ir/foreign.ts";
import { LIMITS, within } from "../core/ir/limits.ts";
import { locate, type Result } from "../core/support/diagnostic.ts";
import { NO_POSITION, Refusal } from "../core/support/refusal.ts";
import type { Product } from "../core/target/target.ts";
import { paths, urls } from "./deps.ts";
import { type Invocation, UsageError } from "./flags.ts";

/**
 * A runtime ends its message with the system call and the path, and Windows ends its own with a period. Node also puts
 * the error's code first, and the reason in lower case.
 */
export function reasonOf(error: unknown): string {
  const reason = (error as Error).message.replace(/\.? \(os error \d+\).*/s, "").replace(/^E[A-Z]+: ([^,]*).*/s, "$1");
  return reason.charAt(0).toUpperCase() + reason.slice(1);
}

function failure(action: string, file: string, cause: unknown): Result<never> {
  const reason = reasonOf(cause);
  return { _tag: "Left", left: locate(new Refusal(`Cannot ${action}: ${reason}`, NO_POSITION), "", file) };
}

/** What `work` gives, unless it throws. */
export function ifPossible<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** What messages call an input. */
export function nameOf(path: string): string {
  return path === "-" ? "<stdin>" : path;
}

/** Debug information makes text up to about this many times as long, but adds far less work. */
const DEBUG_GROWTH = 4;

/** A low guess at a file's `ModuleSource.size`. Zero for standard input, and for a file that cannot be read. */
export function workIn(path: string): number {
  const size = path === "-" ? 0 : ifPossible(() => host.statSync(path).size) ?? 0;
  return size > TAIL_LENGTH && ifPossible(() => endsInDebugInfo(tailOf(path))) ? size / DEBUG_GROWTH : size;
}

const FROM_END = 2;

function tailOf(path: string): string {
  const file = host.openSync(path);
  try {
    const bytes = new Uint8Array(TAIL_LENGTH);
    file.seekSync(-TAIL_LENGTH, FROM_END);
    file.readSync(bytes);
    return new TextDecoder().decode(bytes);
  } finally {
    file.close();
  }
}

/** `path` may be `-`. */
export async function readInput(path: string): Promise<Result<Uint8Array>> {
  try {
    if (path !== "-") within(LIMITS.input, host.statSync(path).size, NO_POSITION);
    const bytes = path === "-"
      ? new Uint8Array(await new Response(host.stdin.readable).arrayBuffer())
      : host.readFileSync(path);
    within(LIMITS.input, bytes.length, NO_POSITION);
    return { _tag: "Right", right: bytes };
  } catch (error) {
    return failure("read the input", nameOf(path), error);
  }
}

/** `path` may be `-`. */
export async function writeOutput(
  path: string,
  content: Product,
  { isExecutable = false } = {},
): Promise<Result<void>> {
  try {
    let bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
    if (path !== "-") writeWhole(path, bytes);
    else while (bytes.length > 0) bytes = bytes.subarray(await host.stdout.write(bytes));
    if (isExecutable && path !== "-") makeExecutable(path);
    return { _tag: "Right", right: undefined };
  } catch (error) {
    return failure("write the output", path === "-" ? "<stdout>" : path, error);
  }
}

const PERMISSION_BITS = 0o7777;

/** Whoever may read an ordinary file may then run it, so the user's umask still counts. Windows has no such bits. */
function makeExecutable(path: string): void {
  if (host.build.os === "windows") return;
  const { isFile, mode } = host.statSync(path);
  if (isFile) host.chmodSync(path, mode! & PERMISSION_BITS | (mode! & 0o444) >> 2);
}

/** Windows has devices such as `NUL` in every folder, and `stat` does not know them. */
function isWindowsDevice(path: string): boolean {
  return host.build.os === "windows" && /^[/\\]{2}\.[/\\]|(^|[/\\:])(nul|con|conout\$)$/i.test(path);
}

/** With its last slash. On Windows, `C:name` has none. */
const FOLDER = /^(.*[/\\]|[a-z]:|)/is;

/** An ordinary file appears whole or not at all. A device, a pipe or a link must stay what it is. */
function writeWhole(path: string, bytes: Uint8Array): void {
  const isWindows = host.build.os === "windows";
  const old = ifPossible(() => host.lstatSync(path));
  if (old && !old.isFile || isWindowsDevice(path)) return host.writeFileSync(path, bytes);
  // The output's own name may be as long as a name can be.
  const temporary = `${FOLDER.exec(path)![0]}.${crypto.randomUUID()}.tmp`;
  const mode = old?.mode && !isWindows ? old.mode & PERMISSION_BITS : undefined;
  try {
    host.writeFileSync(temporary, bytes, { createNew: true, mode });
    if (old && mode !== undefined) {
      // Only some users may give a file away, and doing so clears its set-user-ID bit.
      ifPossible(() => host.chownSync(temporary, old.uid, old.gid));
      host.chmodSync(temporary, mode);
    }
    if (isWindows) replaceOnWindows(temporary, path, bytes);
    else host.renameSync(temporary, path);
  } catch (error) {
    ifPossible(() => host.removeSync(temporary));
    throw error;
  }
}

/** Windows cannot rename while an editor or a virus scanner has either file open, though most of those allow a write. */
function replaceOnWindows(temporary: string, path: string, bytes: Uint8Array): void {
  try {
    host.renameSync(temporary, path);
  } catch {
    host.writeFileSync(path, bytes);
    ifPossible(() => host.removeSync(temporary));
  }
}

/** The same for every path to one ordinary file, even if it is not there yet. `stream` is what `-` stands for. */
function identityOf(path: string, stream: string, normalize: (path: string) => string): string | undefined {
  if (isWindowsDevice(path)) return undefined;
  // Nobody should be asked for a permission that only this check needs.
  if (path === "-" && host.permissions.querySync({ name: "read" }).state !== "granted") return undefined;
  try {
    const { isFile, dev, ino, size, mtime } = host.statSync(path === "-" ? stream : path);
    // A large number of an inode is rounded, and so is not proof alone.
    return isFile ? `${dev} ${ino} ${size} ${mtime?.getTime()}` : undefined;
  } catch {
    if (path === "-") return undefined;
    const ignoresCase = host.build.os === "windows" || host.build.os === "darwin";
    return ignoresCase ? normalize(path).toLowerCase() : normalize(path);
  }
}

/** Refuses a call that would overwrite a file that it reads, or write one file twice. */
export function checkOutputs({ tasks, views, pluginModule, options }: Invocation): void {
  const modules = [pluginModule, options.targetModule].flatMap((url) =>
    url?.startsWith("file:") ? urls().fileURLToPath(url) : []
  );
  // With one output, no other path has to be told apart from it before it exists.
  const normalize = tasks.length > 1 || views ? paths().normalize : String;
  const roles = new Map<string | undefined, string>();
  for (const input of [...tasks.map(({ input }) => input), ...modules]) {
    roles.set(identityOf(input, "/dev/stdin", normalize), input === "-" ? "standard input" : `the input ${input}`);
  }
  for (const output of [...tasks.map(({ output }) => output), views?.page, views?.dot]) {
    const identity = output === undefined ? undefined : identityOf(output, "/dev/stdout", normalize);
    if (identity === undefined) continue;
    const name = output === "-" ? "standard output" : `the output ${output}`;
    if (roles.has(identity)) {
      throw new UsageError(`Cannot write ${name}: it is the same file as ${roles.get(identity)}`);
    }
    // Several outputs may follow one another there.
    if (output !== "-") roles.set(identity, name);
  }
}
