/**
 * The `llvm.x86` intrinsics in 32-bit mode: the rows of 64-bit mode that need no wider register.
 *
 * @module
 */

import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { tableFor as inLongMode } from "../intrinsics/table.ts";

/** Only 64-bit mode has these instructions, or their rows take whole registers that the signatures do not show. */
const FOR_LONG_MODE =
  /\.(mmx\.(movnt\.dq|maskmovq)|(rd|wr)[fg]sbase.*|f?x(save|rstor).*64|mwaitx|invpcid|rdpid|umonitor|movdir64b|(cl|st|test)ui)$/;

function suits({ name, signature }: IntrinsicRow): boolean {
  return !/\bi64\b/.test(signature) && !FOR_LONG_MODE.test(name);
}

export function rowsOf32BitMode(all: readonly IntrinsicRow[]): IntrinsicRow[] {
  return all.filter(suits);
}

const tables = new WeakMap<readonly IntrinsicRow[], readonly IntrinsicRow[]>();

export function tableFor(name: string): readonly IntrinsicRow[] | undefined {
  if (name.includes("avx512")) return undefined;
  const all = inLongMode(name);
  if (!tables.has(all)) tables.set(all, rowsOf32BitMode(all));
  return tables.get(all);
}
