/**
 * The proposals and tables that are loaded on demand. `targets/preload.ts` supplies them all.
 *
 * @module
 */

import { onDemand } from "../../core/support/on_demand.ts";

export const C_ABI = onDemand(() => import("./c_abi.ts"), "rare");
export const EXCEPTIONS = onDemand(() => import("./exceptions/exceptions.ts"), "rare");
export const INTRINSIC_TABLE = onDemand(() => import("./simd/intrinsics.ts"), "rare");
export const SIMD = onDemand(() => import("./simd/simd.ts"), "rare");
export const THREADS = onDemand(() => import("./threads/threads.ts"), "rare");
export const VARIABLES = onDemand(() => import("./variables.ts"), "rare");
export const VECTOR_COSTS = onDemand(() => import("./vector_costs.ts"), "rare");
