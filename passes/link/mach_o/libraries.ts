/**
 * Says which libraries a Mach-O executable loads, and where dyld looks for them, without reading any.
 *
 * @module
 */

import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { CPP_LIBRARY } from "../cpp_names.ts";

export const LIB_SYSTEM = "/usr/lib/libSystem.B.dylib";
const LIB_CPP = "/usr/lib/libc++.1.dylib";
const LIB_OBJC = "/usr/lib/libobjc.A.dylib";

/** All of these are parts of libSystem. */
const BUILT_IN = /^(System|c|m|dl|pthread|gcc|gcc_s|atomic)$/;
const PATHS: ReadonlyMap<string, string> = new Map([["c++", LIB_CPP], ["stdc++", LIB_CPP], ["objc", LIB_OBJC]]);
/** The system's libraries, and those of the usual package managers. */
const USUAL_FOLDERS = ["/usr/lib", "/usr/local/lib", "/opt/homebrew/lib"];
const SEARCHED = "@rpath/";

function pathOf(library: string): string {
  if (/^$|\0|\.(a|o)$/.test(library)) {
    refuse(`Cannot link with ${JSON.stringify(library)}: only shared libraries can be named`, NO_POSITION);
  }
  const name = library.replace(/^:/, "");
  if (BUILT_IN.test(name)) return LIB_SYSTEM;
  if (name.includes("/")) return name;
  if (name.endsWith(".framework")) return `/System/Library/Frameworks/${name}/${name.slice(0, name.lastIndexOf("."))}`;
  return PATHS.get(name) ?? SEARCHED + (name.endsWith(".dylib") ? name : `lib${name}.dylib`);
}

/** The library that one of a module's options for the linker names. */
export function libraryIn(words: readonly string[]): string {
  if (words.length === 1 && words[0].startsWith("-l")) return words[0].slice(2);
  if (words.length === 2 && words[0] === "-framework") return `${words[1]}.framework`;
  return refuse(`Cannot link with the option "${words.join(" ")}": it is not supported`, NO_POSITION);
}

/** The paths of the libraries with these names, but for libSystem. */
export function libraryPaths(libraries: readonly string[]): readonly string[] {
  return [...new Set(libraries.map(pathOf).filter((path) => path !== LIB_SYSTEM))];
}

/** dyld refuses a folder that is listed twice. */
export function searchedFolders(paths: readonly string[], runPaths: readonly string[]): readonly string[] {
  const own = runPaths.map((folder) => folder.replace(/^\$(ORIGIN|\{ORIGIN\})/, "@executable_path"));
  return [...new Set([...own, ...paths.some((path) => path.startsWith(SEARCHED)) ? USUAL_FOLDERS : []])];
}

/** Apple's linker writes a function for each name of this kind. */
const SELECTOR_STUB = "_objc_msgSend$";
const CPP_RUNTIME = /^_(__gxx_|__dynamic_cast|__cxa_(?!atexit|finalize|thread_atexit))/;

/** The one library of the system that may have a name. libSystem has too many to list, but they are all C's. */
export function systemLibraryOf(name: string): string | undefined {
  if (CPP_LIBRARY.test(name.slice(1)) || CPP_RUNTIME.test(name)) return LIB_CPP;
  if (name.startsWith(SELECTOR_STUB)) return undefined;
  if (/^_(_?objc_|sel_|class_|object_)/.test(name)) return LIB_OBJC;
  return /^_(?!_Z|OBJC_|main$)[\w$]+$/.test(name) ? LIB_SYSTEM : undefined;
}

/** Whether the system, or one of the libraries with these paths, may define the name. */
export function mayImport(name: string, paths: readonly string[]): boolean {
  return systemLibraryOf(name) !== undefined || paths.length > 0 && name !== "_main" && !name.startsWith(SELECTOR_STUB);
}
