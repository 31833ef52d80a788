/**
 * Which types have registers, and which operations the machine does directly.
 *
 * @module
 */

import { f32, f64, i32 } from "../../core/dag/value_type.ts";
import type { PatternSet } from "../../core/pattern/pattern.ts";
import { actions, type CustomLowering, type Legality } from "../../core/target/legality.ts";
import { callNamed } from "../../core/target/runtime_call.ts";
import { splittingMisaligned } from "../../passes/legalize/expand/misaligned.ts";
import { halvesByInstruction } from "../kit/halves.ts";
import { fencingAccesses, legalWhereMatched, omittingSignalFences } from "../kit/legal.ts";
import { THREAD_POINTER } from "../kit/thread_local.ts";
import { HALVES } from "./halves.ts";
import { castDouble } from "./in_words.ts";
import type { InstructionSet } from "./instruction_set.ts";
import { comparisonActions } from "./patterns/control.ts";
import { narrowedToHalf } from "./patterns/float.ts";
import { doublewordAtomics } from "./patterns/atomics.ts";
import { DOUBLE, GENERAL, SINGLE } from "./registers.ts";
import type { Subtarget } from "./subtarget.ts";

/** A microcontroller has no register for it. */
const askForThreadPointer: CustomLowering = (_, b, lowering) => callNamed(b, lowering, "__aeabi_read_tp", [], [i32])[0];

export function legality(patterns: PatternSet, subtarget: Subtarget, set: InstructionSet): Legality {
  const { hasFloatUnit, hasDoubles, isMicrocontroller, features } = subtarget;
  const needsAlignment = features.has("strict-align");
  const classes = new Map([[i32, GENERAL], ...hasFloatUnit ? [[f32, SINGLE], [f64, DOUBLE]] as const : []]);
  return {
    classes,
    actions: [
      ...legalWhereMatched(patterns),
      ...comparisonActions([...classes.keys()].filter((type) => type !== f64 || hasDoubles)),
      ...isMicrocontroller ? [actions(askForThreadPointer, [THREAD_POINTER], [i32])] : [],
      omittingSignalFences(),
      fencingAccesses([i32, f32], "anything"),
      splittingMisaligned(needsAlignment ? [i32, f32, f64] : [f32, f64], 4),
    ],
    atomics: isMicrocontroller ? undefined : doublewordAtomics(set),
    halves: hasFloatUnit && features.has("fp16") ? halvesByInstruction(narrowedToHalf(subtarget)) : HALVES,
    castFloat: castDouble,
    symbolAccesses: { reach: 256, local: "always" },
    runtimeIntegerBits: 64,
    longDouble: f64,
    needsAlignment,
  };
}
