/** Links with seldag alone, and runs the result. */

import { link, unwrap } from "../../mod.ts";
import { join } from "../deps.ts";
import { execute, inFolder, machineFor, type NativeMachine } from "./toolchain.ts";

/** Gives the image's path. */
export function writeImage(path: string, { triple }: NativeMachine, modules: string[], options = {}) {
  Deno.writeFileSync(path, unwrap(link(modules, { triple, verify: true, ...options })), { mode: 0o755 });
  return path;
}

export function runImage(path: string, { name }: NativeMachine) {
  return execute([...machineFor(name).runner, path]);
}

/** What the program prints. It must exit with 0. */
export function runLinked(machine: NativeMachine, modules: string[], options = {}) {
  return inFolder((folder) => runImage(writeImage(join(folder, "program"), machine, modules, options), machine));
}

/** A module's own `@show`, which prints a number and a space. */
export const SHOW = `
  @format = private constant [4 x i8] c"%d \\00"
  declare i32 @printf(ptr, ...)
  define internal void @show(i32 %n) { call i32 (ptr, ...) @printf(ptr @format, i32 %n)  ret void }`;

let temporaries = 0;

/** Instructions that show the `i32` which an instruction gives. */
export function shown(instruction: string) {
  const name = `%shown${temporaries++}`;
  return `${name} = ${instruction}\n  call void @show(i32 ${name})`;
}

/** `@llvm.global_ctors` or `@llvm.global_dtors`, whose functions each show a number. */
export function showingList(list: "ctors" | "dtors", ...entries: [priority: number, number: number][]) {
  const rows = entries.map(([priority, n]) => `{ i32, ptr, ptr } { i32 ${priority}, ptr @${list}${n}, ptr null }`);
  return `@llvm.global_${list} = appending global [${rows.length} x { i32, ptr, ptr }] [${rows.join(", ")}]
    ${
    entries.map(([, n]) => `define internal void @${list}${n}() { call void @show(i32 ${n})  ret void }`).join("\n")
  }`;
}
