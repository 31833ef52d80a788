/**
 * The `llvm.x86` intrinsics up to AVX2.
 *
 * @module
 */

import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { lazily } from "../../kit/intrinsic_rows.ts";
import { arithmeticRows } from "./arithmetic.ts";
import { comparisonRows } from "./comparisons.ts";
import { memoryRows } from "./memory.ts";
import { mmxRows } from "./mmx.ts";
import { scalarRows } from "./scalar.ts";
import { systemRows } from "./system.ts";

export const rows: () => readonly IntrinsicRow[] = lazily(() => {
  const arithmetic = arithmeticRows();
  return [
    ...arithmetic,
    ...comparisonRows(),
    ...memoryRows(),
    ...scalarRows(),
    ...mmxRows(arithmetic),
    ...systemRows(),
  ];
});
