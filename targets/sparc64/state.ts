/**
 * The floating-point environment, the thread pointer, and the instruction cache.
 *
 * @module
 */

import { f32, floatAccesses, form, i64, perform, type ProcessorState, readingState, use } from "../kit/mod.ts";
import { DOUBLE, GENERAL, SINGLE } from "./registers.ts";
import { TRANSFER_SLOT } from "./sequences.ts";

const SLOT = `[%sp+${TRANSFER_SLOT}]`;

/** Each `flush` covers an aligned doubleword. */
const FLUSH = form(
  "and {0}, -8, %g1\n1:\ncmp %g1, {1}\nbcc %xcc, 2f\nnop\nflush %g1\nba %xcc, 1b\nadd %g1, 8, %g1\n2:",
  [use(GENERAL), use(GENERAL)],
  { writesFlags: true },
);

const SIGNALLING = [SINGLE, DOUBLE].map((registers) =>
  form(`fcmpe${registers.name[0]} %fcc0, {0}, {1}`, [use(registers), use(registers)], { writesFlags: true })
);

export const STATE: ProcessorState = {
  floats: {
    registers: [{
      bits: 32,
      initial: 0,
      // The rounding direction, the traps that are enabled, and the nonstandard mode.
      modes: 0xcfc00000,
      rounding: { at: 30, bits: 2, codes: [1, 0, 2, 3] },
      ...floatAccesses(`st %fsr, ${SLOT}\nld ${SLOT}, {0}`, `st {0}, ${SLOT}\nld ${SLOT}, %fsr`, GENERAL),
    }],
    signalUnordered: (b, left, right) => void perform(b, SIGNALLING[left.type === f32 ? 0 : 1], left, right),
  },
  threadPointer: readingState("mov %g7, {0}", GENERAL, i64),
  // libgcc's `__clear_cache` does nothing.
  clearCache: (b, range) => void perform(b, FLUSH, ...range),
};
