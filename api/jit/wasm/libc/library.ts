/**
 * The C library that a WebAssembly program gets from its host. Where C leaves a choice, it does as glibc does.
 *
 * @module
 */

import { formatted } from "./formatted.ts";
import type { HostFunction } from "./functions.ts";
import { mathematics } from "./math.ts";
import { type Process, STDERR, STDIN, STDOUT } from "./process.ts";
import { stdio } from "./stdio.ts";
import { stdlib } from "./stdlib.ts";
import { strings } from "./string.ts";
import { times } from "./time.ts";

/** Finds a function by any system's name for it. */
export type Library = (name: string) => HostFunction | undefined;

/** What the headers of glibc and of MinGW add to a function's name. */
const DECORATION = /^(__isoc(99|23)_|__mingw_|_IO_)|_unlocked$|(?<=^f(open|reopen|seeko|tello))64$/;

/** Windows' headers, or Apple's, put an underscore before these. */
const UNDERSCORED = /^_(strdup|read|write|fileno|fdopen|unlink|fopen|freopen|fputs|fwrite|strto[df]|strftime|mktime)$/;

/** The variables that hold the standard streams, under glibc's names and Apple's. Windows has a function. */
export const STREAM_VARIABLES: ReadonlyMap<string, number> = new Map(
  Object.entries({ stdin: STDIN, stdout: STDOUT, stderr: STDERR })
    .flatMap(([name, file]) => [[name, file], [`__${name}p`, file]]),
);

export function libraryFor(process: Process): Library {
  const functions = new Map([formatted, stdio, stdlib, strings, mathematics, times].flatMap((part) => part(process)));
  return (name) => functions.get(name) ?? functions.get(name.replace(DECORATION, "").replace(UNDERSCORED, "$1"));
}
