/**
 * The `llvm.arm` intrinsics that we have, gathered from their families.
 *
 * @module
 */

import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { lazily } from "../../kit/intrinsic_rows.ts";
import { arithmeticRows } from "./arithmetic.ts";
import { extensionRows } from "./extensions.ts";
import { memoryRows } from "./memory.ts";
import { scalarRows } from "./scalar.ts";
import { shiftRows } from "./shifts.ts";
import { roundingRows, systemRows } from "./system.ts";

export const rows: () => readonly IntrinsicRow[] = lazily(() => [
  ...arithmeticRows(),
  ...shiftRows(),
  ...memoryRows(),
  ...extensionRows(),
  ...scalarRows(),
  ...roundingRows(),
  ...systemRows(),
]);
