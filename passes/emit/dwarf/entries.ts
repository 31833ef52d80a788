/**
 * Where debugging information entries are written. Whoever describes a thing gives tags and attributes. The writer
 * chooses forms and abbreviations, pools strings, and resolves references.
 *
 * @module
 */

import type { DebugNode } from "../../../core/ir/debug/node.ts";

/** An address within a DWARF expression. That of a thread-local is its offset in the module's block. */
export interface SymbolOperand {
  readonly symbol: string;
  readonly offset: bigint;
  readonly isThreadLocal?: boolean;
}

/** An entry's attributes all come before its first child. */
export interface EntryWriter {
  /** DWARF's. */
  readonly version: number;
  /** Starts an entry within the one that is open. References to `node` lead here. */
  open(tag: number, node?: DebugNode): void;
  close(): void;
  flag(attribute: number): void;
  unsigned(attribute: number, value: number | bigint): void;
  signed(attribute: number, value: bigint): void;
  string(attribute: number, text: string): void;
  block(attribute: number, bytes: readonly number[]): void;
  expression(attribute: number, operations: readonly (number | SymbolOperand)[]): void;
  /** Gives the number that a `DIFile` has in the line table. */
  file(attribute: number, file: DebugNode): void;
  /** Points to the node's entry, and so sees to it that it gets one. */
  reference(attribute: number, node: DebugNode): void;
}
