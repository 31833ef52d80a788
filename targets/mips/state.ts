/**
 * The floating-point environment, the cycle counter and the thread pointer.
 *
 * @module
 */

import {
  def,
  f32,
  floatAccesses,
  form,
  i32,
  i64,
  perform,
  type ProcessorState,
  readingState,
  resultOf,
  use,
} from "../kit/mod.ts";
import { THREAD_POINTER_IN } from "./patterns/symbols.ts";
import { type Floats, GENERAL } from "./registers.ts";

/** The rounding mode, the enabled exceptions, and flushing to zero. */
const MODES = 0x3 | 0xf80 | 1 << 24;

export function stateFor(floats: Floats | undefined): ProcessorState {
  const readThreadPointer = form("rdhwr {0}, $29", [def(GENERAL, THREAD_POINTER_IN)]);
  const readCycles = readingState("rdhwr {0}, $2", GENERAL, i32);
  const [signalSingles, signalDoubles] = (["single", "double"] as const).map((name) =>
    floats && form(`c.lt.${name[0]} {0}, {1}`, [use(floats[name]), use(floats[name])], { writesFlags: true })
  );
  return {
    floats: floats && {
      registers: [{
        bits: 32,
        initial: 0,
        modes: MODES,
        rounding: { at: 0, bits: 2, codes: [1, 0, 2, 3] },
        ...floatAccesses("cfc1 {0}, $31", "ctc1 {0}, $31", GENERAL),
      }],
      roundsBeforeUnderflow: true,
      signalUnordered: (b, left, right) =>
        perform(b, (left.type === f32 ? signalSingles : signalDoubles)!, left, right),
    },
    cycleCounter: (b) => b.resize(readCycles(b), i64),
    threadPointer: (b) => resultOf(b, perform(b, readThreadPointer), i32),
  };
}
