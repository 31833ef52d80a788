/**
 * Inline assembly's register names.
 *
 * @module
 */

import { plainAssembly, type Target } from "../kit/mod.ts";
import { GENERAL } from "./registers.ts";

export function registerNamed(name: string): number | undefined {
  const number = /^r(\d|1[0-5])$/.test(name) ? Number(name.slice(1)) : ["pc", "sp", "sr", "cg"].indexOf(name);
  return number < 0 ? undefined : number;
}

export function inlineAssembly(): Target["inlineAssembly"] {
  return plainAssembly({
    classes: [GENERAL],
    registerNamed,
    unused: /^(sr|r2)$/,
    memory: (register) => `0(${register})`,
    immediatePrefix: "#",
  });
}
