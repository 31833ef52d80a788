/**
 * The built-in modules that the command line uses. Each is loaded when it is called for, since the first one adds a
 * third to the time that Deno takes to start.
 *
 * @module
 */

// deno-lint-ignore-file no-process-global

export function paths(): typeof import("node:path") {
  return process.getBuiltinModule("node:path");
}

export function urls(): typeof import("node:url") {
  return process.getBuiltinModule("node:url");
}

export function fileSystem(): typeof import("node:fs") {
  return process.getBuiltinModule("node:fs");
}

export function system(): typeof import("node:os") {
  return process.getBuiltinModule("node:os");
}
