/**
 * The processors and features that llc 22 lists for this architecture.
 *
 * @module
 */

import type { ProcessorNames } from "../kit/mod.ts";

export const PROCESSOR_NAMES: ProcessorNames = {
  processors: `generic msp430 msp430x`,
  features: `ext hwmult16 hwmult32 hwmultf5`,
};
