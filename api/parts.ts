/**
 * The linker, and the JIT's interface to debuggers and its shims for structs, which are loaded on demand. `mod.ts` supplies them.
 *
 * @module
 */

import { onDemand } from "../core/support/on_demand.ts";

export const LINKER = onDemand(() => import("./link.ts"), "rare");
export const GDB = onDemand(() => import("./jit/native/gdb.ts"), "rare");
export const SHIMS = onDemand(() => import("./jit/native/shims.ts"), "rare");
