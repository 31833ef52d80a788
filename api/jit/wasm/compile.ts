/**
 * Compiles a module to WebAssembly that suits the JIT's C library.
 *
 * @module
 */

import type { ModuleSource } from "../../../core/ir/source.ts";
import { E, pipe } from "../../../core/support/deps.ts";
import { attempt, type Refusal } from "../../../core/support/refusal.ts";
import type { Unit } from "../../../core/target/target.ts";
import { emittedFunctions } from "../../../passes/emit/globals.ts";
import { compileFunction, optimizedUnit } from "../../../passes/pipeline.ts";
import { encoded } from "../../../targets/wasm/back_end.ts";
import { checkEngine } from "../../../targets/wasm/engine.ts";
import type { Routine } from "../../../targets/wasm/output/routine.ts";
import { helperFor } from "../../../targets/wasm/runtime/helpers.ts";
import { readUnit } from "../../unit.ts";
import { isOffered } from "../crossing.ts";
import { compileOptionsOf, type JitOptions } from "../program.ts";
import type { Library } from "./libc/library.ts";

export type Finished = ReturnType<typeof encoded>;

export function withoutNames(library: Library, isGiven: (name: string) => boolean): Library {
  return (name) => isGiven(name) ? undefined : library(name);
}

export function readForRunning(source: ModuleSource, options: JitOptions): Unit {
  return readUnit(source, { ...compileOptionsOf(options), triple: "wasm32", fileType: "wasm" });
}

/** `isGiven` tells whether a name is the user's, and so no helper's. `write` is as for `encoded`. */
export function compileForRunning(
  read: Unit,
  library: Library,
  isGiven: (name: string) => boolean,
  write?: Parameters<typeof encoded>[3],
): E.Either<Refusal, Finished> {
  const unit = optimizedUnit(read, isOffered);
  const declared = new Set(unit.module.globals.map(({ name }) => name));
  const supply = (name: string, type: string): Routine<Uint8Array> | undefined =>
    declared.has(name) && isGiven(name) ? undefined : helperFor(name, type, unit);
  const fitsCalls = (name: string): boolean => library(name) !== undefined;
  return pipe(
    emittedFunctions(unit.module),
    E.traverseArray((owner) => compileFunction(unit, owner)),
    E.chain((routines) =>
      attempt(() =>
        encoded(routines as readonly Routine<Uint8Array>[], unit, { supply, reportsTraps: true, fitsCalls }, write)
      )
    ),
    E.chainFirst(({ bytes }) => attempt(() => checkEngine(unit, bytes))),
  );
}
