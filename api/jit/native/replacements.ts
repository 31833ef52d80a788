/**
 * Refuses a module that replaces a part of the system's libraries.
 *
 * In a linked program, the libraries themselves would use the module's `malloc`. Here they were bound long before the
 * module came, so a block could be taken from one allocator and given back to the other. A definition is harmless if
 * the module calls nothing that would have used it.
 *
 * @module
 */

import type { Global } from "../../../core/ir/module.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { isEmitted } from "../../../passes/emit/globals.ts";
import { isOffered, outerName } from "../crossing.ts";

interface Replaceable {
  readonly what: string;
  readonly names: RegExp;
  /** The libraries' functions that would use the replacement, where the module could tell. */
  readonly users: readonly RegExp[];
  /** Whether any library that the user adds might. */
  readonly isUniversal: boolean;
}

const words = (list: string): RegExp => new RegExp(`^(${list.trim().split(/\s+/).join("|")})$`);

/** Type information allocates nothing, and an exception that the library throws is also its own to free. */
const CPP_LIBRARY = /^_Z(?!T[IS]|TVN10__cxxabiv1|St\d+__throw_|St9terminatev)/;
const ALLOCATOR = words(`malloc calloc realloc reallocarray free free_sized free_aligned_sized aligned_alloc memalign
  posix_memalign valloc pvalloc malloc_usable_size`);
const HANDS_OVER_BLOCKS = words(`_*strn?dup wcsdup _*getline _*getdelim _*v?asprintf(_chk)? _*realpath(_chk)? getcwd
  canonicalize_file_name get_current_dir_name open_w?memstream scandir.* tempnam backtrace_symbols .*scanf argz_.*
  envz_.* __cxa_demangle`);

const REPLACEABLE: readonly Replaceable[] = [
  { what: "operator new or delete", names: /^_Z(n[wa]m|d[la]Pv)/, users: [CPP_LIBRARY], isUniversal: true },
  { what: "the allocator", names: ALLOCATOR, users: [ALLOCATOR, HANDS_OVER_BLOCKS, CPP_LIBRARY], isUniversal: true },
  { what: "a variable of getopt", names: /^opt(arg|ind|err|opt)$/, users: [/getopt/], isUniversal: false },
  { what: "a variable of argp", names: /^argp_(program|err)_/, users: [/^argp_/], isUniversal: false },
  {
    what: "a variable of error",
    names: /^error_(print|one|message)_/,
    users: [/^error(_at_line)?$/],
    isUniversal: false,
  },
];

function replacedBy(global: Global): Replaceable | undefined {
  const { linkage, visibility } = global;
  if (!isEmitted(global) || !isOffered(global) || visibility === "hidden") return undefined;
  // Each module has its own copy of an inline function, such as placement new.
  if (linkage === "linkonce_odr") return undefined;
  const name = outerName(global);
  return REPLACEABLE.find(({ names }) => names.test(name));
}

export function isReplacement(global: Global): boolean {
  return replacedBy(global) !== undefined;
}

/** `used` names what the program takes from libraries. */
export function checkReplacements(
  globals: readonly Global[],
  used: readonly string[],
  hasOtherLibraries: boolean,
): void {
  if (used.length === 0) return;
  for (const global of globals) {
    const replaced = replacedBy(global);
    if (replaced === undefined) continue;
    const name = outerName(global);
    const user = used.find((each) => replaced.users.some((pattern) => pattern.test(each)));
    if (user === undefined && !(hasOtherLibraries && replaced.isUniversal)) continue;
    refuse(
      `Cannot replace ${replaced.what} ("@${name}") in the JIT, since ${user ? `"@${user}"` : "the added libraries"} ` +
        "would go on using the system's: write an object file, and link it",
      global.position,
    );
  }
}
