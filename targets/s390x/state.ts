/**
 * The floating-point environment, the clock and the thread pointer.
 *
 * @module
 */

import { plainAccess } from "../../core/dag/access.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { f32, i64 } from "../../core/dag/value_type.ts";
import { form, use } from "../../core/machine/form.ts";
import type { FloatEnvironment, ProcessorState } from "../../core/target/processor_state.ts";
import { perform } from "../kit/legal.ts";
import { floatAccesses, readingState } from "../kit/state.ts";
import { THREAD_POINTER } from "./abi.ts";
import { FLOAT, GENERAL } from "./registers.ts";

const FLAGS = { writesFlags: true };
/** The exceptions' flags, and the code of the last one that trapped. */
const STATUS = 0x00ffff00;

const [COMPARE_SINGLES, COMPARE_DOUBLES] = ["kebr", "kdbr"].map((name) =>
  form(`${name} {0}, {1}`, [use(FLOAT), use(FLOAT)], FLAGS)
);
const STORE_CLOCK = form("stckf 0({0})", [use(GENERAL)], FLAGS);

function readClock(b: DagBuilder): Node {
  const slot = b.newSlot(i64, { kind: "local", size: 8, align: 8, offset: 0 });
  perform(b, STORE_CLOCK, slot);
  return b.load(i64, slot, plainAccess(8));
}

const STATE: ProcessorState = {
  floats: {
    registers: [{
      bits: 32,
      initial: 0,
      modes: ~STATUS,
      rounding: { at: 0, bits: 3, codes: [1, 0, 2, 3] },
      ...floatAccesses("efpc {0}", "sfpc {0}", GENERAL),
    }],
    silenced: [Op.rint],
    signalUnordered: (b, left, right) => perform(b, left.type === f32 ? COMPARE_SINGLES : COMPARE_DOUBLES, left, right),
  },
  cycleCounter: readClock,
  threadPointer: readingState(`${THREAD_POINTER}\nlgr {0}, %r1`, GENERAL, i64),
};

export function stateWith(compareVectors: FloatEnvironment["compareVectors"]): ProcessorState {
  return compareVectors ? { ...STATE, floats: { ...STATE.floats!, compareVectors } } : STATE;
}
