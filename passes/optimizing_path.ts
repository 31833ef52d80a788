/**
 * The phases that `-O0` does without, gathered so that they are loaded together. `pipeline.ts` has their order.
 *
 * @module
 */

export { legalizeOperations } from "./legalize/legalize_operations.ts";
export { legalizeTypes } from "./legalize/types/legalize_types.ts";
export { legalizeVectors } from "./legalize/vectors/legalize_vectors.ts";
export { buildDag } from "./lower/build/build.ts";
export { delaySteps } from "./machine/late_steps.ts";
export { machineCse } from "./machine/machine_cse.ts";
export { combine, simplifierFor } from "./optimize/combine/combine.ts";
export { jumpToHelpers } from "./optimize/combine/helper_jumps.ts";
export { combineStores } from "./optimize/combine/memory/stores.ts";
export { ifConvert } from "./optimize/if_convert/if_convert.ts";
export { selectsToBranches } from "./optimize/if_convert/to_branches.ts";
export { reduceStrength } from "./optimize/induction/reduce_strength.ts";
export { mem2reg } from "./optimize/mem2reg/mem2reg.ts";
export { inferSpaces } from "./optimize/spaces/infer_spaces.ts";
export { addAddressRemats } from "./regalloc/address_remats.ts";
export { schedule } from "./select/schedule/schedule.ts";
export { select } from "./select/select.ts";
