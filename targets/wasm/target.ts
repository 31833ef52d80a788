/**
 * WebAssembly with 32-bit addresses, by the C ABI of the tool conventions.
 *
 * @module
 */

import { builtFromFeatures, type Features } from "../../core/target/features.ts";
import { type AssemblyRules, commonLetters, type InRegister } from "../../core/target/inline_assembly.ts";
import type { Target, Unit } from "../../core/target/target.ts";
import { abi } from "./abi.ts";
import { BACK_ENDS } from "./back_end.ts";
import { featuresIn, PROCESSORS } from "./features.ts";
import { INTRINSICS } from "./intrinsics.ts";
import { legality } from "./legality.ts";
import { markOffsets } from "./offsets.ts";
import { C_ABI, EXCEPTIONS, INTRINSIC_TABLE, SIMD, THREADS, VARIABLES } from "./parts.ts";
import { addressFragment, memoryPatterns } from "./patterns/memory.ts";
import { scalarPatterns } from "./patterns/scalar.ts";
import { PROCESSOR_NAMES } from "./processor_names.ts";
import { OUTSIDE_MEMORY } from "./symbols.ts";
import { F32, I32 } from "./types.ts";

/** Enough for the empty statements that keep a value from being optimized. */
function inlineAssembly(): AssemblyRules {
  const [general, float] = [I32, F32].map(({ bank }): InRegister => ({ kind: "register", bank }));
  const letters = new Map(Object.entries({ ...commonLetters(general, float), r: [general, float] }));
  return { allowedBy: (code) => letters.get(code), clobbered: () => "nothing", spell: () => "operand" };
}

let built: Target | undefined;

export function wasm32(): Target {
  return built ??= builtFromFeatures(PROCESSORS, build);
}

function requireParts(unit: Unit): void {
  const features = featuresIn(unit);
  if (features.includes("simd128")) SIMD.get();
  if (features.includes("atomics")) THREADS.get();
  if (features.includes("exception-handling")) EXCEPTIONS.get();
}

function build(features: Features): Target {
  const scalar = withoutParts(features);
  const plain = features.has("simd128") ? SIMD.get().withSimd(scalar) : scalar;
  const threaded = features.has("atomics") ? THREADS.get().withThreads(plain) : plain;
  return features.has("exception-handling") ? EXCEPTIONS.get().withExceptions(threaded) : threaded;
}

function withoutParts(features: Features): Target {
  const patterns = [...scalarPatterns(), ...memoryPatterns()];
  return {
    name: "wasm32",
    dataLayout: "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20",
    names: PROCESSOR_NAMES,
    requireParts,
    legality: legality(features),
    separateSpace: (space) => OUTSIDE_MEMORY.includes(space) ? VARIABLES.get().OUTSIDE : undefined,
    abi: { ...abi(features), c: () => C_ABI.get().BASIC },
    selection: { patterns, fragments: addressFragment() },
    intrinsics: INTRINSICS,
    intrinsicRows: (name) => name.startsWith("llvm.wasm.") ? INTRINSIC_TABLE.get().rows() : undefined,
    beforeLegalizing: markOffsets,
    backEnds: BACK_ENDS,
    inlineAssembly: inlineAssembly(),
  };
}
