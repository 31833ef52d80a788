/**
 * The floating-point environment, the cycle counter and the thread pointer.
 *
 * @module
 */

import { f32, i32, i64 } from "../../core/dag/value_type.ts";
import { form, use } from "../../core/machine/form.ts";
import type { ProcessorState } from "../../core/target/processor_state.ts";
import { FLOAT_ROUNDING } from "../kit/arm_family.ts";
import { perform } from "../kit/legal.ts";
import { floatAccesses, readingState } from "../kit/state.ts";
import { DOUBLE, GENERAL, SINGLE } from "./registers.ts";
import type { Subtarget } from "./subtarget.ts";

/** The last comparison's outcome, and the flags for saturation and the exceptions. */
const STATUS = 0xf800009f;

const COMPARE_SINGLES = form("vcmpe.f32 {0}, {1}", [use(SINGLE), use(SINGLE)]);
const COMPARE_DOUBLES = form("vcmpe.f64 {0}, {1}", [use(DOUBLE), use(DOUBLE)]);

/** It has 32 bits, and the system must let programs read it. */
const readCycles = readingState("mrc p15, #0, {0}, c9, c13, #0", GENERAL, i32);

const STATE: ProcessorState = {
  floats: {
    registers: [{
      bits: 32,
      initial: 0,
      modes: ~STATUS,
      rounding: FLOAT_ROUNDING,
      ...floatAccesses("vmrs {0}, fpscr", "vmsr fpscr, {0}", GENERAL),
    }],
    signalUnordered: (b, left, right) => perform(b, left.type === f32 ? COMPARE_SINGLES : COMPARE_DOUBLES, left, right),
  },
  cycleCounter: (b) => b.resize(readCycles(b), i64),
  threadPointer: readingState("mrc p15, #0, {0}, c13, c0, #3", GENERAL, i32),
};

/** A microcontroller has no system coprocessor. */
const MICROCONTROLLER_STATE: ProcessorState = { floats: STATE.floats };

export function stateOf({ isMicrocontroller }: Subtarget): ProcessorState {
  return isMicrocontroller ? MICROCONTROLLER_STATE : STATE;
}
