/**
 * The floating-point environment, the counters and the thread pointer.
 *
 * @module
 */

import {
  callNamed,
  type DagBuilder,
  def,
  floatAccesses,
  form,
  i64,
  type Node,
  Op,
  perform,
  type ProcessorState,
  readingState,
  resultOf,
} from "../kit/mod.ts";
import { ROUNDINGS } from "./patterns/float.ts";
import type { Word } from "./registers.ts";

/** RV32 reads a counter in halves, and again if the upper one has changed meanwhile. */
function counter(name: string, { isWide, general, type }: Word): (b: DagBuilder) => Node {
  if (isWide) return readingState(`rd${name} {0}`, general, i64);
  const reading = form(`1:\nrd${name}h {1}\nrd${name} {0}\nrd${name}h t6\nbne {1}, t6, 1b`, [
    def(general),
    def(general),
  ]);
  return (b) => {
    const halves = perform(b, reading);
    const [low, high] = [0, 1].map((index) => b.resize(resultOf(b, halves, type, index), i64));
    return b.binary(Op.or, low, b.binary(Op.shl, high, 32));
  };
}

export function stateFor(word: Word): ProcessorState {
  return {
    floats: {
      registers: [{
        bits: 8,
        initial: 0,
        modes: 0xe0,
        rounding: { at: 5, bits: 3, codes: [1, 0, 3, 2, 4] },
        ...floatAccesses("frcsr {0}", "fscsr {0}", word.general),
      }],
      // These raise "inexact".
      silenced: ROUNDINGS.map(([op]) => op),
      orderingSignals: true,
      roundsBeforeUnderflow: true,
    },
    cycleCounter: counter("cycle", word),
    steadyCounter: counter("time", word),
    threadPointer: readingState("mv {0}, tp", word.general, word.type),
    // libgcc's `__clear_cache` does nothing. The last argument asks Linux for all threads.
    clearCache: (b, range, lowering) =>
      callNamed(b, lowering, "__riscv_flush_icache", [...range, b.constant(word.type, 0)], []),
  };
}
