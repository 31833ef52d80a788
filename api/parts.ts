/**
 * The linker, which is loaded on demand. `mod.ts` supplies it.
 *
 * @module
 */

import { onDemand } from "../core/support/on_demand.ts";

export const LINKER = onDemand(() => import("./link.ts"), "rare");
