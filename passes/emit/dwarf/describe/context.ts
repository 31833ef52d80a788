/**
 * What a description depends on besides its node.
 *
 * @module
 */

import type { DebugNode } from "../../../../core/ir/debug/node.ts";
import type { Global, Module } from "../../../../core/ir/module.ts";

/** There is one for each compile unit. */
export interface UnitContext {
  readonly module: Module;
  /** The `DICompileUnit` whose entries are being written. */
  readonly unit: DebugNode;
  /** Gives a global's `SymbolOperand.symbol`, or `undefined` if the object cannot say where it is. */
  readonly symbolOf: (global: Global) => string | undefined;
  /** The size of a thread-local's `SymbolOperand`, if the format has one. */
  readonly threadOperandBytes?: 4 | 8;
  /** A pointer is not as wide as an address, which a debugger would take it to be. */
  readonly sizesPointers?: boolean;
}
