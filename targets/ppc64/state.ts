/**
 * The floating-point environment, the time base and the thread pointer.
 *
 * @module
 */

import { f64, floatAccesses, form, i64, Op, perform, type ProcessorState, readingState, use } from "../kit/mod.ts";
import { flushInstructions } from "./cache.ts";
import { DOUBLE, GENERAL } from "./registers.ts";

const COMPARE_ORDERED = form("fcmpo 0, {0}, {1}", [use(DOUBLE), use(DOUBLE)], { writesFlags: true });
const timeBase = readingState("mfspr {0}, 268", GENERAL, i64);

export const STATE: ProcessorState = {
  floats: {
    registers: [{
      bits: 32,
      initial: 0,
      modes: 0xff,
      rounding: { at: 0, bits: 2, codes: [1, 0, 2, 3] },
      ...floatAccesses("mffs 0\nmfvsrwz {0}, 0", "mtvsrwz 0, {0}\nmtfsf 255, 0", GENERAL),
    }],
    // Its instruction raises "inexact".
    silenced: [Op.nearbyint],
    signalUnordered: (b, left, right) =>
      void perform(b, COMPARE_ORDERED, ...[left, right].map((each) => b.resize(each, f64, Op.fpext))),
  },
  cycleCounter: timeBase,
  steadyCounter: timeBase,
  threadPointer: readingState("mr {0}, 13", GENERAL, i64),
  clearCache: (b, [start, end]) => flushInstructions(b, start, end),
};
