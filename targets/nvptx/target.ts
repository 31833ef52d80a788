/**
 * NVIDIA's PTX, with 64-bit addresses.
 *
 * @module
 */

import type { Target } from "../../core/target.ts";
import { f64 } from "../../core/value_type.ts";
import { refuse } from "../../core/refusal.ts";
import { ABI } from "./abi.ts";
import { surround } from "./module.ts";
import { CLASSES } from "./registers.ts";

let built: Target | undefined;

export function nvptx64(): Target {
  return built ??= {
    name: "nvptx64",
    dataLayout: "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
    legality: { classes: CLASSES, actions: [], runtimeIntegerBits: 0, longDouble: f64, needsAlignment: true },
    abi: ABI,
    selection: { patterns: [], fragments: {} },
    backEnd: {
      reuse: (code) => code,
      finishFunction: (_, __, { function: owner }) => refuse("Cannot print PTX", owner.position),
      surround,
      join: (functions, { head, tail }) => head + functions.join("") + tail,
    },
  };
}
