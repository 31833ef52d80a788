/**
 * What a module and its functions say for debuggers. It lies beside the instructions, so no pass sees it unless it asks.
 *
 * @module
 */

import type { Position } from "../../support/refusal.ts";
import type { Body } from "../instruction.ts";
import type { Global } from "../module.ts";
import type { Value } from "../value.ts";
import type { DebugExpression, DebugNode } from "./node.ts";

/** A `DILocation`. A body has one object for each node, so `inlinedAt` tells one inlined call from another by identity. */
export interface SourceLocation {
  readonly line: number;
  readonly column: number;
  readonly scope: DebugNode;
  readonly inlinedAt: SourceLocation | undefined;
}

/** A debug record, or a call of the older intrinsic for it. */
export interface DebugRecord {
  /** `declare` gives a variable's address for all its life. `value` and `assign` give its value from here on. */
  readonly kind: "declare" | "value" | "assign" | "label";
  /** A `DILocalVariable`, or a `DILabel`. */
  readonly variable: DebugNode;
  /** What the expression starts from. Empty if the value is lost. */
  readonly values: readonly Value[];
  readonly expression: DebugExpression;
  /** For `assign`: where the variable lies in memory, and the `DIAssignID` of the stores that make this assignment. */
  readonly home: { readonly address: Value; readonly expression: DebugExpression; readonly id: DebugNode } | undefined;
  readonly location: SourceLocation;
  /** The position of the instruction that follows it. */
  readonly before: Position;
}

/** For a function that has a `DISubprogram`. */
export interface BodyDebugInfo {
  readonly subprogram: DebugNode;
  /** By instruction position. */
  readonly locations: ReadonlyMap<Position, SourceLocation>;
  /** The `DIAssignID` of each instruction that has one, by position. */
  readonly assignments: ReadonlyMap<Position, DebugNode>;
  /** In the order of the text. */
  readonly records: readonly DebugRecord[];
  /** The body that the records speak of, if a pass has rewritten it since. */
  readonly written?: Body;
  /** Where each instruction is in the source, if the optimizer has invented positions to tell copies apart. */
  readonly sources?: ReadonlyMap<Position, Position>;
}

/** For a module that has `llvm.dbg.cu`. */
export interface ModuleDebugInfo {
  readonly units: readonly DebugNode[];
  /** Every `DIFile`, in the same order for every thread. */
  readonly files: readonly DebugNode[];
  /** A variable's `DIGlobalVariableExpression`s, or a function's `DISubprogram`. */
  readonly attachedTo: (global: Global) => readonly DebugNode[];
  /** The type in a variable's `!llvm.preserve.access.index`. */
  readonly accessedTypeOf?: (global: Global) => DebugNode | undefined;
  /** The node with an `id` that some thread has met in this module. */
  readonly nodeAt: (id: number) => DebugNode;
}
