/** Reads the names that the system's libraries export. Run as a program, it writes `passes/link/elf/exports.ts`. */

import { execute } from "../../support/toolchain.ts";

export const MACHINES = ["x86_64", "aarch64", "riscv64"];
const LOADERS = ["ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1", "ld-linux-riscv64-lp64d.so.1"];
const LIBRARIES = ["libc.so.6", "libm.so.6", "ld.so", "libgcc_s.so.1", "libatomic.so.1", "libstdc++.so.6"];

/** What `__builtin_cpu_supports` uses. libgcc still exports these, though not as their default versions. */
const RETIRED = ["__cpu_model", "__cpu_indicator_init"];

/** Each name's default version, and whether it has others. */
export async function exportsOf(machine: string, library: string) {
  const file = library === "ld.so" ? LOADERS[MACHINES.indexOf(machine)] : library;
  const path = (await execute([`${machine}-linux-gnu-gcc`, `-print-file-name=${file}`])).trim();
  const listing = await execute([`${machine}-linux-gnu-nm`, "-D", "--defined-only", path]);
  const all = [...listing.matchAll(/ [^A] ([^@\s]+)(@@?)(\S+)/g)].filter((match) => !match[3].endsWith("PRIVATE"));
  const older = new Set(all.filter(([, , at]) => at === "@").map(([, name]) => name));
  return all.filter(([, name, at]) => at === "@@" || RETIRED.includes(name))
    .map(([, name, , version]) => ({ name, version, hasOlder: older.has(name) }));
}

async function describe(library: string) {
  const versions = new Map<string, string[]>();
  for (const [i, machine] of MACHINES.entries()) {
    for (const { name, version, hasOlder } of await exportsOf(machine, library)) {
      if (name.startsWith("_Z") && !hasOlder) continue;
      if (!versions.has(name)) versions.set(name, MACHINES.map(() => "-"));
      versions.get(name)![i] = version;
    }
  }
  // A C++ name that has several versions on one machine is still exported on the others.
  for (const [i, machine] of MACHINES.entries()) {
    for (const { name, version } of await exportsOf(machine, library)) versions.get(name)?.splice(i, 1, version);
  }
  const groups = Map.groupBy([...versions.keys()].sort(), (name) => versions.get(name)!.join(" "));
  const entries = [...groups].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true })).map(([key, names]) =>
    `    "${key}": \`\n${names.join(" ").replace(/(.{1,112}|\S+)( |$)/g, "      $1\n").trimEnd()}\`,\n`
  );
  return `  "${library}": {\n${entries.join("")}  },\n`;
}

if (import.meta.main) {
  const libraries = await Promise.all(LIBRARIES.map(describe));
  Deno.writeTextFileSync(
    new URL("../../../passes/link/elf/exports.ts", import.meta.url),
    `/**
 * The names that glibc and GCC's libraries export, by their default versions. Of C++'s mangled names, only those with
 * several versions are here. \`tests/passes/link/list_exports.ts\` writes this file.
 *
 * @module
 */

/** Each group's key has a version for each of these, or a dash if that machine lacks the names. */
export const MACHINES: readonly string[] = ${JSON.stringify(MACHINES).replaceAll(",", ", ")};

/** Stands for the dynamic loader, which has another name on each machine. */
export const LOADER = "ld.so";

// deno-fmt-ignore
export const EXPORTS: Readonly<Record<string, Readonly<Record<string, string>>>> = {
${libraries.join("")}};
`,
  );
}
