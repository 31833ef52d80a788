/**
 * The floating-point environment, the counters and the thread pointer.
 *
 * @module
 */

import { callNamed, floatAccesses, i64, type ProcessorState, readingState } from "../kit/mod.ts";
import { ROUNDINGS } from "./patterns/float.ts";
import { GENERAL } from "./registers.ts";

export const STATE: ProcessorState = {
  floats: {
    registers: [{
      bits: 8,
      initial: 0,
      modes: 0xe0,
      rounding: { at: 5, bits: 3, codes: [1, 0, 3, 2, 4] },
      ...floatAccesses("frcsr {0}", "fscsr {0}", GENERAL),
    }],
    // These raise "inexact".
    silenced: ROUNDINGS.map(([op]) => op),
    orderingSignals: true,
    roundsBeforeUnderflow: true,
  },
  cycleCounter: readingState("rdcycle {0}", GENERAL, i64),
  steadyCounter: readingState("rdtime {0}", GENERAL, i64),
  threadPointer: readingState("mv {0}, tp", GENERAL, i64),
  // libgcc's `__clear_cache` does nothing. The last argument asks Linux for all threads.
  clearCache: (b, range, lowering) =>
    callNamed(b, lowering, "__riscv_flush_icache", [...range, b.constant(i64, 0)], []),
};
