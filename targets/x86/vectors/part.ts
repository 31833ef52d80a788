/**
 * The lowerings of vectors are loaded only when a function first needs one.
 *
 * @module
 */

import { onDemand } from "../../../core/support/on_demand.ts";

export const VECTOR_LOWERINGS = onDemand(() => import("./lowerings.ts"));

export type Lowerings = ReturnType<typeof VECTOR_LOWERINGS.get>;
