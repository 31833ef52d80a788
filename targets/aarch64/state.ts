/**
 * The floating-point environment, the virtual counter and the thread pointer.
 *
 * @module
 */

import { f32, i64 } from "../../core/dag/value_type.ts";
import { form } from "../../core/machine/form.ts";
import type { ProcessorState } from "../../core/target/processor_state.ts";
import { FLOAT_ROUNDING } from "../kit/arm_family.ts";
import { perform } from "../kit/legal.ts";
import { floatAccesses, readingState } from "../kit/state.ts";
import { GENERAL } from "./registers.ts";
import { D, S, WRITES_FLAGS } from "./views.ts";

const [COMPARE_SINGLES, COMPARE_DOUBLES] = [S, D].map((r) => form("fcmpe {0}, {1}", [r.use, r.use], WRITES_FLAGS));

/** The upper half of a register that holds an `i32` may be anything, and of these it must be zero. */
function accessesTo(name: string): ReturnType<typeof floatAccesses> {
  const { read, write } = floatAccesses(`mrs {0:x}, ${name}`, `msr ${name}, {0:x}`, GENERAL);
  return { read, write: (b, value) => write(b, b.resize(value, i64)) };
}

/** Programs may not read the processor's own cycle counter. */
const readCounter = readingState("mrs {0:x}, cntvct_el0", GENERAL, i64);

const TASK_POINTERS = new Map(
  ["sp_el0", "tpidr_el0", "tpidrro_el0", "tpidr_el1", "tpidr_el2"].map((
    name,
  ) => [name, readingState(`mrs {0:x}, ${name}`, GENERAL, i64)]),
);

export const STATE: ProcessorState = {
  floats: {
    registers: [
      { bits: 32, initial: 0, modes: -1, rounding: FLOAT_ROUNDING, ...accessesTo("fpcr") },
      { bits: 32, initial: 0, modes: 0, ...accessesTo("fpsr") },
    ],
    signalUnordered: (b, left, right) => perform(b, left.type === f32 ? COMPARE_SINGLES : COMPARE_DOUBLES, left, right),
  },
  cycleCounter: readCounter,
  steadyCounter: readCounter,
  threadPointer: readingState("mrs {0:x}, tpidr_el0", GENERAL, i64),
  taskPointer: (b, register) => TASK_POINTERS.get(register)?.(b),
};
