/**
 * AVX-512, as changes to the subtarget that has AVX2.
 *
 * @module
 */

import type { ProcessorState } from "../../../core/target/processor_state.ts";
import type { NativeTarget } from "../../../core/target/target.ts";
import type { Has } from "../features.ts";
import { HIGH_VECTORS } from "../registers.ts";
import { evexCosts } from "./costs.ts";
import { withEvexConstraints } from "./inline_assembly.ts";
import { withEvexLegality } from "./legality.ts";
import { movesFor } from "./registers.ts";
import { withEvexPatterns } from "./selection.ts";
import { shortenEncodings } from "./shorter_encodings.ts";
import { withEvexEnvironment } from "./strict.ts";

export { withFullVectors } from "./convention.ts";

export function withAvx512(usual: NativeTarget, has: Has): NativeTarget {
  const { abi, machine } = usual;
  return {
    ...usual,
    legality: withEvexLegality(usual.legality, has),
    selection: withEvexPatterns(usual.selection, has),
    vectorCosts: () => evexCosts(usual.vectorCosts!(), has),
    state(): ProcessorState {
      const state = usual.state!();
      return { ...state, floats: withEvexEnvironment(state.floats!, has) };
    },
    inlineAssembly: withEvexConstraints(usual.inlineAssembly!, has),
    // Without VL, no instruction could move a shorter value into or out of those.
    abi: has("avx512vl") ? abi : { ...abi, reserved: HIGH_VECTORS },
    machine: {
      ...machine,
      registers: { ...machine.registers, movesFor: movesFor(has) },
      afterFrame: (...given) => shortenEncodings(machine.afterFrame!(...given)),
    },
  };
}
