/**
 * Tells one copy of seldag from another, and a copy from itself before a change, without reading its code.
 *
 * @module
 */

import { IS_BUNDLED, ROOT } from "../../api/entries.ts";
import { ifPossible } from "../files.ts";
import { VERSION } from "../flags.ts";

const SOURCE_FOLDERS = ["api", "cli", "core", "passes", "targets"];

function thisCopy(): string {
  return `${VERSION} ${ROOT} ${Deno.version.deno} ${Deno.build.target}`;
}

/** FNV-1a, in 64 bits. */
function hashOf(parts: Iterable<number>): string {
  let hash = 0xcbf29ce484222325n;
  for (const part of parts) hash = BigInt.asUintN(64, (hash ^ BigInt(part)) * 0x100000001b3n);
  return hash.toString(36);
}

/** Each copy has a server of its own, by this name. */
export function serverName(): string {
  return hashOf(new TextEncoder().encode(thisCopy()));
}

/** Unlike the time of modification, the time of change cannot be set back. */
function marksOf(file: string | URL): number[] {
  const { size, mtime, ctime } = Deno.statSync(file);
  return [size, Number(mtime), Number(ctime)];
}

function marksUnder(folder: URL): number[] {
  return [...Deno.readDirSync(folder)].flatMap(({ name, isDirectory }) => {
    if (isDirectory) return marksUnder(new URL(`${name}/`, folder));
    // An editor's own files come and go.
    return /^\w+\.[jt]s$/.test(name) ? marksOf(new URL(name, folder)) : [];
  });
}

/** Deno keeps all that it has fetched from one host in one folder, which therefore changes with each download. */
function downloadFolder(): string {
  const home = Deno.env.get("HOME");
  const usual = Deno.build.os === "darwin" ? `${home}/Library/Caches` : `${home}/.cache`;
  const caches = Deno.env.get("XDG_CACHE_HOME") ?? Deno.env.get("LOCALAPPDATA") ?? usual;
  const host = ROOT.host.replace(":", "_PORT");
  return `${Deno.env.get("DENO_DIR") ?? `${caches}/deno`}/remote/${ROOT.protocol.slice(0, -1)}/${host}`;
}

function marks(): number[] {
  if (ROOT.protocol !== "file:") return ifPossible(() => marksOf(downloadFolder())) ?? [];
  // A bundle is written whole.
  if (IS_BUNDLED) return marksOf(new URL(import.meta.url));
  return SOURCE_FOLDERS.flatMap((name) => marksUnder(new URL(`${name}/`, ROOT)));
}

/** Changes when the code is edited, installed again or downloaded again. */
export function currentEdition(): string {
  return `${thisCopy()} ${hashOf(marks())}`;
}
