/**
 * Whether a module needs an executable stack. That weakens the whole program, so a mere declaration does not count.
 *
 * @module
 */

import type { GlobalFunction, Module } from "../../core/ir/module.ts";
import { calleeOf } from "../lower/build/calls.ts";
import { emittedFunctions } from "./globals.ts";

/** The first function that writes a trampoline. Only a module that declares the intrinsic has its bodies read for this. */
export function findTrampolineWriter(module: Module): GlobalFunction | undefined {
  const intrinsic = module.globals.find(({ name }) => name === "llvm.init.trampoline");
  const callsIt = ({ readBody }: GlobalFunction): boolean =>
    readBody!().blocks.some(({ instructions }) =>
      instructions.some((each) => (each.opcode === "call" || each.opcode === "invoke") && calleeOf(each) === intrinsic)
    );
  return intrinsic && emittedFunctions(module).find(callsIt);
}
