/**
 * Which shared library has a name, and in which version, without reading any: the system's own are known from a list.
 *
 * A reference without a version would bind to a name's oldest one, which for `realpath` or `pthread_cond_wait` does
 * something else than today's headers promise.
 *
 * @module
 */

import type { ImageRequest } from "../../../core/object/image.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { CPP_LIBRARY } from "../cpp_names.ts";
import { EXPORTS, LOADER, MACHINES } from "./exports.ts";

/** Where the loader finds a name. */
export interface Provider {
  readonly library: string;
  readonly version?: string;
}

export const C_LIBRARY = "libc.so.6";

/** Names that came after the list was made. Each has only one version so far. */
const NEWER: readonly (readonly [names: RegExp, library: string])[] = [
  [/^(__isoc23_\w+|(__)?(str|wcs)l(cpy|cat)(_chk)?|stdc_\w+_u(c|s|i|l|ll)|pidfd_(getpid|spawnp?))$/, C_LIBRARY],
  [/^(a?(sin|cos|tan)pi|atan2pi|exp(2|10)m1|log(2|10)?p1)[fl]?$/, "libm.so.6"],
  [CPP_LIBRARY, "libstdc++.so.6"],
  [/^__cxa_call_terminate$/, "libstdc++.so.6"],
];

/** What `-l` need not say: each is added when one of its names is used. */
const IMPLIED = new Set(["c", "m", "dl", "pthread", "rt", "util", "gcc", "gcc_s", "atomic", "stdc++"]);

/** A plain `libz.so` comes only with the library's headers, so the usual libraries get their numbers. */
// deno-fmt-ignore
const NUMBERS: Readonly<Record<string, number>> = {
  "bz2": 1, "c++": 1, "c++abi": 1, "crypt": 1, "curl": 4, "expat": 1, "gc": 1, "GL": 1, "gmp": 10, "gomp": 1, "lzma": 5,
  "quadmath": 0, "resolv": 2, "sqlite3": 0, "uuid": 1, "X11": 6, "z": 1, "zstd": 1,
};

/** The name by which the loader looks for what `-l` names. */
function fileOf(name: string): string {
  if (/^$|\0|\.(a|o)$/.test(name)) {
    refuse(`Cannot link with ${JSON.stringify(name)}: only shared libraries can be named`, NO_POSITION);
  }
  if (/^:|\/|\.so(\.|$)/.test(name)) return name.replace(/^:/, "");
  return Object.hasOwn(NUMBERS, name) ? `lib${name}.so.${NUMBERS[name]}` : `lib${name}.so`;
}

export class Libraries {
  /** Those that the user named, whose contents are unknown. */
  readonly named: readonly string[];
  readonly #known = new Map<string, Provider>();

  constructor({ libraries, modules, architecture }: ImageRequest, interpreter: string) {
    const asked = [...libraries, ...modules.flatMap((each) => each.namedStrings("llvm.dependent-libraries").flat())];
    this.named = [...new Set(asked.filter((name) => !IMPLIED.has(name)).map(fileOf))];
    const column = MACHINES.indexOf(architecture);
    for (const [file, groups] of Object.entries(EXPORTS)) {
      const library = file === LOADER ? interpreter.split("/").at(-1)! : file;
      for (const [versions, names] of Object.entries(groups)) {
        const provider = { library, version: versions.split(" ")[column] };
        if (provider.version === "-") continue;
        for (const name of names.trim().split(/\s+/)) if (!this.#known.has(name)) this.#known.set(name, provider);
      }
    }
  }

  /** The system's library that has the name, if one does. */
  providerOf(name: string): Provider | undefined {
    const known = this.#known.get(name);
    const library = known?.library ?? NEWER.find(([names]) => names.test(name))?.[1];
    // LLVM's C++ library has many of the same names.
    const isReplaced = library === "libstdc++.so.6" && this.named.some((file) => file.includes("libc++"));
    return library === undefined || isReplaced ? undefined : known ?? { library };
  }
}
