/**
 * The floating-point environment and the time-stamp counter. The x87 and SSE units each have a rounding mode and flags
 * of their own, which are reached only through memory.
 *
 * @module
 */

import { plainAccess } from "../../core/dag/access.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { f32, i16, i32, i64, type ValueType } from "../../core/dag/value_type.ts";
import { def, form, use } from "../../core/machine/form.ts";
import type { FloatRegister, ProcessorState, SavedEnvironment } from "../../core/target/processor_state.ts";
import { perform, resultOf } from "../kit/legal.ts";
import { readingState } from "../kit/state.ts";
import { type Has, wordOf } from "./features.ts";
import { asVex } from "./instructions/vex.ts";
import { GPR, RAX, RDX, XMM } from "./registers.ts";

const FLAGS = { writesFlags: true };
const WORD = plainAccess(4);
const ROUNDING_CODES = [3, 0, 2, 1];

function throughMemory(
  store: string,
  load: string,
  type: ValueType,
  pointer: ValueType,
): Pick<FloatRegister, "read" | "write"> {
  const storing = form(`${store} ({0})`, [use(GPR)]);
  const loading = form(`${load} ({0})`, [use(GPR)], FLAGS);
  const newWord = (b: DagBuilder): Node => b.newSlot(pointer, { kind: "local", size: 4, align: 4, offset: 0 });
  return {
    read(b): Node {
      const word = newWord(b);
      perform(b, storing, word);
      return b.resize(b.load(type, word, WORD), i32);
    },
    write(b, value): void {
      const word = newWord(b);
      b.store(b.resize(value, type), word, WORD);
      perform(b, loading, word);
    },
  };
}

const controlWord = (pointer: ValueType): FloatRegister => ({
  bits: 16,
  initial: 0x37f,
  modes: 0xffff,
  rounding: { at: 10, bits: 2, codes: ROUNDING_CODES },
  ...throughMemory("fnstcw", "fldcw", i16, pointer),
});

const mxcsr = (pointer: ValueType): FloatRegister => ({
  bits: 16,
  initial: 0x1f80,
  modes: 0xffc0,
  rounding: { at: 13, bits: 2, codes: ROUNDING_CODES },
  ...throughMemory("stmxcsr", "ldmxcsr", i32, pointer),
});

/** Storing the x87's environment masks its exceptions, so it is loaded again. */
const SAVE = form("fnstenv ({0})\nfldenv ({0})\nstmxcsr 28({0})", [use(GPR)]);
const RESTORE = form("fldenv ({0})\nldmxcsr 28({0})", [use(GPR)], FLAGS);
/** The register stack is empty between instructions, so this loses nothing. */
const RESET = form("fninit", []);

const saved = (status: FloatRegister): SavedEnvironment => ({
  bytes: 32,
  save: (b, address) => perform(b, SAVE, address),
  restore: (b, address) => perform(b, RESTORE, address),
  reset(b): void {
    perform(b, RESET);
    status.write(b, b.constant(i32, status.initial));
  },
});

const [COMPARE_SINGLES, COMPARE_DOUBLES] = ["comiss", "comisd"].map((name) =>
  form(`${name} {1}, {0}`, [use(XMM), use(XMM)], FLAGS)
);
const TIME_STAMP = form("rdtsc", [def(GPR, RAX), def(GPR, RDX)]);

function readTimeStamp(b: DagBuilder, word: ValueType): Node {
  const read = perform(b, TIME_STAMP);
  const half = (index: number): Node => b.resize(resultOf(b, read, word, index), i64);
  return b.binary(Op.or, b.binary(Op.shl, half(1), 32), half(0));
}

export function stateFor(has: Has): ProcessorState {
  const word = wordOf(has);
  const status = mxcsr(word);
  return {
    floats: {
      ...has("-x87") ? { registers: [status] } : { registers: [controlWord(word), status], saved: saved(status) },
      roundsBeforeUnderflow: true,
      signalUnordered(b, left, right): void {
        const compare = left.type === f32 ? COMPARE_SINGLES : COMPARE_DOUBLES;
        perform(b, has("avx") ? asVex(compare) : compare, left, right);
      },
    },
    cycleCounter: (b) => readTimeStamp(b, word),
    threadPointer: readingState(word === i64 ? "movq %fs:0, {0}" : "movl %gs:0, {0}", GPR, word),
    // Instructions are fetched as they were last stored.
    clearCache: () => undefined,
  };
}
