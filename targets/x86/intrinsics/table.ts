/**
 * The `llvm.x86` intrinsics up to AVX2, and the way to the tables of the others.
 *
 * @module
 */

import { onDemand } from "../../../core/support/on_demand.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { lazily } from "../../kit/intrinsic_rows.ts";
import { arithmeticRows, wideImmediateRows } from "./arithmetic.ts";
import { comparisonRows } from "./comparisons.ts";
import { memoryRows } from "./memory.ts";
import { mmxRows } from "./mmx.ts";
import { scalarRows } from "./scalar.ts";
import { AVX512_TABLE } from "./shapes.ts";
import { systemRows } from "./system.ts";

export { AVX512_TABLE };
export const RARE_TABLE = onDemand(() => import("./rare.ts"), "rare");

export const rows: () => readonly IntrinsicRow[] = lazily(() => {
  const arithmetic = arithmeticRows();
  return [
    ...arithmetic,
    ...comparisonRows(),
    ...memoryRows(),
    ...scalarRows(),
    ...mmxRows(arithmetic),
    ...systemRows(),
    ...wideImmediateRows(),
  ];
});

/** The table that has the intrinsic, if any does. An overloaded one's name goes on with its types. */
export function tableFor(name: string): readonly IntrinsicRow[] {
  const stem = name.slice("llvm.".length).replace(/\.v\d+[if]\d.*/, "");
  const isIn = (table: readonly IntrinsicRow[]): boolean => table.some((row) => row.name === stem);
  if (!name.includes("512")) return isIn(rows()) ? rows() : RARE_TABLE.get().rows();
  const { rows: current, retired } = AVX512_TABLE.get();
  return isIn(current()) ? current() : retired();
}
