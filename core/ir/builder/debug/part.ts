/**
 * What turns a front end's notes into metadata. The compiler's own uses of the builder need none of it. `mod.ts` and
 * `light.ts` supply it.
 *
 * @module
 */

import { onDemand } from "../../../support/on_demand.ts";

export const DESCRIBER = onDemand(() => import("./source.ts"), "rare");
