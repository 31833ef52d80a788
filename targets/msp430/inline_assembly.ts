/**
 * Inline assembly's register names.
 *
 * @module
 */

import { plainAssembly, type Target } from "../kit/mod.ts";
import { GENERAL } from "./registers.ts";

export function inlineAssembly(): Target["inlineAssembly"] {
  return plainAssembly({
    classes: [GENERAL],
    registerNamed: (name) => GENERAL.registers.find((register) => name === `r${register}`),
    unused: /^(cc|sr|r2)$/,
    memory: (register) => `0(${register})`,
    immediatePrefix: "#",
  });
}
