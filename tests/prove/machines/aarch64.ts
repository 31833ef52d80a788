/**
 * AArch64 with NEON, in each code model, and on Apple's systems.
 *
 * @module
 */

import type { Addressing } from "../../../core/target/code_model.ts";
import { amended } from "../../../core/target/features.ts";
import type { Target } from "../../../core/target/target.ts";
import { AARCH64_MEANINGS } from "../../../targets/aarch64/meanings/meanings.ts";
import { stockTarget } from "../../../targets/registry.ts";
import type { ProvedMachine } from "./machine.ts";

const MODELS: readonly Omit<Addressing, "module">[] = [
  { codeModel: "tiny", relocationModel: "pic" },
  { codeModel: "large", relocationModel: "static" },
  { codeModel: "large", relocationModel: "pic" },
];

function targets(): Target[] {
  const usual = stockTarget("aarch64-linux-gnu");
  const inModels = MODELS.map((model) =>
    amended(usual, usual.addressModels!().amendmentFor(model as Addressing, usual)!)
  );
  return [usual, ...inModels, stockTarget("arm64-apple-macosx")];
}

export const AARCH64: ProvedMachine = { name: "aarch64", meanings: AARCH64_MEANINGS, targets };
