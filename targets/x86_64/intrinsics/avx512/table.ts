/**
 * AVX-512's intrinsics.
 *
 * @module
 */

import type { IntrinsicRow } from "../../../../core/target/intrinsic_row.ts";
import { lazily } from "../../../kit/intrinsic_rows.ts";
import { floatRows } from "./floats.ts";
import { integerRows } from "./integers.ts";
import { retiredRows } from "./retired.ts";
import { scatteredRows } from "./scattered.ts";

export const rows: () => readonly IntrinsicRow[] = lazily(() => [...floatRows(), ...integerRows(), ...scatteredRows()]);
export const retired: () => readonly IntrinsicRow[] = lazily(retiredRows);
