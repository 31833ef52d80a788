/**
 * The `llvm.aarch64` intrinsics of arm_neon.h, arm_fp16.h and arm_acle.h.
 *
 * @module
 */

import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { lazily } from "../../kit/intrinsic_rows.ts";
import { cryptographyRows } from "./cryptography.ts";
import { floatRows } from "./floats.ts";
import { integerRows } from "./integers.ts";
import { listRows } from "./lists.ts";
import { systemRows } from "./system.ts";

export { fuse } from "./fusion.ts";

export const rows: () => readonly IntrinsicRow[] = lazily(() =>
  [integerRows, floatRows, listRows, cryptographyRows, systemRows].flatMap((list) => list())
);
