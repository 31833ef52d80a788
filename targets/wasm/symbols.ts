/**
 * Code is not in memory. A function's address is its place in a table, and a block's is just a number.
 *
 * @module
 */

import { blockLabel } from "../../core/ir/block_label.ts";
import type { Global, GlobalAlias, GlobalVariable, Module } from "../../core/ir/module.ts";
import type { LinkSymbol } from "../../core/object/symbol.ts";

/** The address space of the engine's own globals and locals. */
export const VARIABLE_SPACE = 1;
/** Those of `externref` and `funcref`. */
export const REFERENCE_SPACES: readonly number[] = [10, 20];
export const OUTSIDE_MEMORY: readonly number[] = [VARIABLE_SPACE, ...REFERENCE_SPACES];

/** Requires: a symbol that is not one of the module's is a helper. */
export function isFunction(symbol: LinkSymbol): boolean {
  const { kind, valueType } = symbol as Partial<GlobalAlias | GlobalVariable>;
  return kind === undefined
    ? symbol.isDeclaration
    : kind !== "variable" && (valueType?.kind ?? "function") === "function";
}

export function isOutsideMemory(global: Global): boolean {
  return global.addressSpace !== 0 && global.kind === "variable" && OUTSIDE_MEMORY.includes(global.addressSpace);
}

export function isData(symbol: LinkSymbol): boolean {
  return "kind" in symbol ? !isFunction(symbol) : symbol.isDeclaration;
}

/** By its label's name, each addressed block's number. A function's count from 1. */
export function blockNumbers(owner: Global, { addressedBlocks }: Module): [label: string, number: number][] {
  return Array.from(addressedBlocks.get(owner) ?? [], (block, i) => [blockLabel(owner, block).name, i + 1]);
}
