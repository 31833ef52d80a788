/**
 * Says which DLL an import comes from, without reading any.
 *
 * What the C runtime or the kernel is known to export comes from there. Any other name is the user's DLLs'. If there
 * are several of those, only the running program can tell which has it.
 *
 * @module
 */

import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { C_RUNTIME, KERNEL_OTHERS, KERNEL_PAIRS, ONLY_FOR_MSVC } from "./system_names.ts";

export interface Import {
  /** Without one, the program searches the user's DLLs as it starts. */
  readonly dll: string | undefined;
  readonly name: string;
}

/** Starts the names by which the runtime library reaches the system, whatever the program defines. */
export const SYSTEM_PREFIX = "seldag.system.";

const C_DLL = "ucrtbase.dll", KERNEL_DLL = "kernel32.dll";

/** The names from POSIX and from older libraries that the C runtime has with an underscore before them. */
const UNDERSCORED = `
  access chdir chgsign chmod chsize close creat cwait dup dup2 ecvt eof execl execle execlp execlpe execv execve execvp
  execvpe fcvt fdopen fgetchar fgetwchar filelength fileno finite fpclass fputchar fputwchar gcvt getch getche getcwd
  getpid getw hypotf isatty itoa j0 j1 jn kbhit lfind lsearch lseek ltoa memccpy memicmp mkdir mktemp open pclose popen
  putch putenv putw read rmdir rmtmp setmode sopen spawnl spawnle spawnlp spawnlpe spawnv spawnve spawnvp spawnvpe
  strdup stricmp stricoll strlwr strnicmp strnset strrev strset strupr swab tell tempnam tzset ultoa umask ungetch
  unlink wcsdup wcsicmp wcsicoll wcslwr wcsnicmp wcsnset wcsrev wcsset wcsupr write y0 y1 yn
`;

// deno-fmt-ignore
const OTHER_NAMES: Readonly<Record<string, string>> = {
  atexit: "_crt_atexit", at_quick_exit: "_crt_at_quick_exit", _setjmp: "__intrinsic_setjmp",
  _setjmpex: "__intrinsic_setjmpex", bcmp: "memcmp", strcasecmp: "_stricmp", strcmpi: "_stricmp", _strcmpi: "_stricmp",
  strncasecmp: "_strnicmp", strtok_r: "strtok_s", isascii: "__isascii", toascii: "__toascii", time: "_time64",
  ctime: "_ctime64", difftime: "_difftime64", gmtime: "_gmtime64", localtime: "_localtime64", mktime: "_mktime64",
  timespec_get: "_timespec64_get", utime: "_utime64", _utime: "_utime64", _ftime: "_ftime64", stat: "_stat64i32",
  _stat: "_stat64i32", fstat: "_fstat64i32", _fstat: "_fstat64i32", _findfirst: "_findfirst64i32",
  _findnext: "_findnext64i32", fopen64: "fopen", fseeko: "fseek", ftello: "ftell", fseeko64: "_fseeki64",
  ftello64: "_ftelli64", lseek64: "_lseeki64", __mingw_strtod: "strtod", __strtod: "strtod", __mingw_strtof: "strtof",
  __strtof: "strtof", __mingw_wcstod: "wcstod", __mingw_wcstof: "wcstof", __mingw_aligned_malloc: "_aligned_malloc",
  __mingw_aligned_realloc: "_aligned_realloc", __mingw_aligned_free: "_aligned_free", __std_terminate: "terminate",
};

function systemImports(isMinGw: boolean): ReadonlyMap<string, Import> {
  const words = (list: string): string[] => list.match(/\S+/g)!;
  const entry = (dll: string, name: string, usedAs = name): [string, Import] => [usedAs, { dll, name }];
  const kernel = [...words(KERNEL_PAIRS).flatMap((stem) => [`${stem}A`, `${stem}W`]), ...words(KERNEL_OTHERS)];
  return new Map([
    ...kernel.map((name) => entry(KERNEL_DLL, name)),
    ...words(isMinGw ? C_RUNTIME : C_RUNTIME + ONLY_FOR_MSVC).map((name) => entry(C_DLL, name)),
    ...words(UNDERSCORED).map((name) => entry(C_DLL, `_${name}`, name)),
    ...Object.entries(OTHER_NAMES).map(([usedAs, name]) => entry(C_DLL, name, usedAs)),
  ]);
}

const known: (ReadonlyMap<string, Import> | undefined)[] = [];

/** The system's function of this name, if it is known to have one. */
export function systemImport(name: string, isMinGw: boolean): Import | undefined {
  const imports = known[Number(isMinGw)] ??= systemImports(isMinGw);
  return imports.get(name.startsWith(SYSTEM_PREFIX) ? name.slice(SYSTEM_PREFIX.length) : name);
}

/** The static libraries for which the C runtime's DLL and our own runtime library stand. */
const BUILT_IN = /^(c|m|dl|gcc|mingw32|mingwex|moldname|oldnames|uuid|(lib)?(cmt|cpmt|ucrt|vcruntime)d?|msvcp?rtd?)$/i;

/** The libraries whose DLLs have other names. */
const DLLS: ReadonlyMap<string, readonly string[]> = new Map([
  ["stdc++", ["libstdc++-6.dll", "libgcc_s_seh-1.dll"]],
  ["gcc_s", ["libgcc_s_seh-1.dll"]],
  ["c++", ["libc++.dll", "libunwind.dll"]],
  ["pthread", ["libwinpthread-1.dll"]],
  ["atomic", ["libatomic-1.dll"]],
]);

/** The files that `-l` names. */
export function dllsNamed(libraries: readonly string[]): readonly string[] {
  const files = libraries.flatMap((library) => {
    if (/^$|\0|\.(a|o|obj)$/.test(library)) {
      refuse(`Cannot link with ${JSON.stringify(library)}: only DLLs can be named`, NO_POSITION);
    }
    // An import holds only a file's name, which the loader then searches for.
    const name = library.replace(/^:|^.*[\\/]/, "").replace(/\.lib$/i, "");
    return BUILT_IN.test(name) ? [] : DLLS.get(name) ?? [/\.(dll|drv|exe)$/i.test(name) ? name : `${name}.dll`];
  });
  return [...new Map(files.map((file) => [file.toLowerCase(), file])).values()];
}

/** `undefined` if no DLL can have it. */
export function importOf(name: string, dlls: readonly string[], isMinGw: boolean): Import | undefined {
  const own = systemImport(name, isMinGw);
  if (own || dlls.length === 0) return own;
  return { dll: dlls.length === 1 ? dlls[0] : undefined, name };
}
