/**
 * Where the modules are that start another thread or process. No other file works out a module's URL.
 *
 * @module
 */

/** A package for npm and a bundle have JavaScript in place of TypeScript. */
const EXTENSION = import.meta.url.split(".").at(-1);

/** In a bundle, this code lies in a shared chunk at the top. */
export const IS_BUNDLED: boolean = !import.meta.url.endsWith(`/api/entries.${EXTENSION}`);

const UP = IS_BUNDLED ? "./" : "../";

/** The folder that holds all of seldag. A bundle that a page loads from a blob has none, and starts no threads. */
export const ROOT: URL = new URL(URL.canParse(UP, import.meta.url) ? UP : import.meta.url, import.meta.url);

export function entryUrl(entry: "api/workers/worker" | "cli/server/main" | "cli/server/worker"): URL {
  return new URL(`${entry}.${EXTENSION}`, ROOT);
}
