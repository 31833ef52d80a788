/**
 * NVIDIA's PTX, with 64-bit addresses.
 *
 * @module
 */

import type { Pattern, PatternSet } from "../../core/pattern/pattern.ts";
import { builtFromFeatures } from "../../core/target/features.ts";
import type { Target } from "../../core/target/target.ts";
import { ABI } from "./abi.ts";
import { BACK_END } from "./back_end.ts";
import { applyFastMath } from "./fast_math.ts";
import { inlinePtx } from "./inline_assembly.ts";
import { ADDRESS_SPACES } from "./instructions.ts";
import { nvvmIntrinsics } from "./intrinsics/intrinsics.ts";
import { legality } from "./legality.ts";
import { controlPatterns } from "./patterns/control.ts";
import { floatPatterns } from "./patterns/float.ts";
import { countFragment, integerPatterns } from "./patterns/integer.ts";
import { addressFragment, memoryPatterns } from "./patterns/memory.ts";
import { PROCESSOR_NAMES, PROCESSORS } from "./versions.ts";

function selection(ofIntrinsics: readonly Pattern[]): PatternSet {
  return {
    patterns: [
      integerPatterns(),
      floatPatterns(),
      controlPatterns(),
      memoryPatterns(),
      ofIntrinsics,
    ].flat(),
    fragments: { ...countFragment(), ...addressFragment() },
  };
}

let built: Target | undefined;

export function nvptx64(): Target {
  return built ??= build();
}

function build(): Target {
  const { intrinsics, patterns } = nvvmIntrinsics();
  const shared = selection(patterns);
  return builtFromFeatures(PROCESSORS, (features) => ({
    name: "nvptx64",
    dataLayout: "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
    names: PROCESSOR_NAMES,
    legality: legality(features.size > 0),
    addressSpaces: ADDRESS_SPACES,
    abi: ABI,
    beforeLegalizing: applyFastMath,
    selection: shared,
    backEnds: { asm: BACK_END },
    inlineAssembly: inlinePtx(),
    intrinsics,
  }));
}
