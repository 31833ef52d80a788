/**
 * The processors and features that llc 22 lists for this architecture.
 *
 * @module
 */

import type { ProcessorNames } from "../../core/target/features.ts";

export const PROCESSOR_NAMES: ProcessorNames = {
  processors: `bleeding-edge generic lime1 mvp`,
  features: `atomics bulk-memory bulk-memory-opt call-indirect-overlong exception-handling extended-const fp16 gc
    multimemory multivalue mutable-globals nontrapping-fptoint reference-types relaxed-simd sign-ext
    simd128 tail-call wide-arithmetic`,
};
