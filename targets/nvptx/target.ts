/**
 * NVIDIA's PTX, with 64-bit addresses.
 *
 * @module
 */

import { castDraft } from "../../core/deps.ts";
import type { PatternSet } from "../../core/pattern/pattern.ts";
import type { Target } from "../../core/target.ts";
import { ABI } from "./abi.ts";
import { BACK_END } from "./back_end.ts";
import { applyFastMath } from "./fast_math.ts";
import { legality } from "./legality.ts";
import { controlPatterns } from "./patterns/control.ts";
import { floatPatterns } from "./patterns/float.ts";
import { countFragment, integerPatterns } from "./patterns/integer.ts";
import { addressFragment, memoryPatterns } from "./patterns/memory.ts";
import { PROCESSORS } from "./versions.ts";

function selection(): PatternSet {
  return {
    patterns: [
      integerPatterns(),
      floatPatterns(),
      controlPatterns(),
      memoryPatterns(),
    ].flat(),
    fragments: { ...countFragment(), ...addressFragment() },
  };
}

let built: Target | undefined;

export function nvptx64(): Target {
  return built ??= {
    name: "nvptx64",
    dataLayout: "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
    extensions: { ...PROCESSORS, extend: (target) => target.legality = castDraft(legality(true)) },
    legality: legality(false),
    abi: ABI,
    beforeLegalizing: applyFastMath,
    selection: selection(),
    backEnd: BACK_END,
  };
}
