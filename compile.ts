/**
 * Joins the reader, the registry and the pipeline.
 *
 * @module
 */

import { E, pipe } from "./core/deps.ts";
import { type CompileError, locate } from "./core/diagnostic.ts";
import type { Module } from "./core/ir/module.ts";
import { parseModule } from "./core/ir/parse/module.ts";
import { verifyModule } from "./core/ir/verify.ts";
import type { CompileOptions } from "./core/options.ts";
import { attempt, NO_POSITION, type Position, refuse } from "./core/refusal.ts";
import type { Target } from "./core/target.ts";
import { PHASE_NAMES } from "./passes/phase.ts";
import { compileModule } from "./passes/pipeline.ts";
import { haveSameAbi, targetFor } from "./targets/registry.ts";

/**
 * Compiles a module of LLVM IR to assembly.
 *
 * @example Compiling for AArch64
 * ```ts
 * import assert from "node:assert/strict";
 * import { compile } from "./mod.ts";
 *
 * const result = compile("define i32 @id(i32 %x) { ret i32 %x }", { triple: "aarch64-linux-gnu" });
 * assert(result._tag === "Right" && result.right.includes("ret"));
 * ```
 */
export function compile(source: string, options: CompileOptions = {}): E.Either<CompileError, string> {
  return pipe(
    attempt(() => read(source, options)),
    E.chain(({ module, target }) => compileModule(module, target, options)),
    E.mapLeft((refusal) => locate(refusal, source, options.fileName ?? "<input>")),
  );
}

function read(source: string, options: CompileOptions): { module: Module; target: Target } {
  const { stopAfter } = options;
  if (stopAfter !== undefined && !PHASE_NAMES.some((name) => name === stopAfter)) {
    refuse(`Cannot stop after ${JSON.stringify(stopAfter)}: the phases are ${PHASE_NAMES.join(", ")}`, NO_POSITION);
  }
  const module = parseModule(source, (triple, position) => chooseTarget(triple, position, options).dataLayout);
  const target = chooseTarget(module.triple, NO_POSITION, options);
  verifyModule(module);
  return { module, target };
}

/** `written` is the module's own triple, at `position`. */
function chooseTarget(written: string | undefined, position: Position, options: CompileOptions): Target {
  const { triple, defaultTriple = "x86_64-linux-gnu" } = options;
  if (triple === undefined) return written ? targetFor(written, position) : targetFor(defaultTriple, NO_POSITION);
  const target = targetFor(triple, NO_POSITION);
  // A front end has already applied its platform's calling convention and type sizes.
  if (written && !written.startsWith("unknown") && !haveSameAbi(written, triple)) {
    refuse(
      `Cannot compile IR made for ${JSON.stringify(written)} for ${
        JSON.stringify(triple)
      }: make it again for that triple`,
      position,
    );
  }
  return target;
}
