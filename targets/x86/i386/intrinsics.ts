/**
 * The `llvm.x86` intrinsics in 32-bit mode: the rows of 64-bit mode that need no wider register.
 *
 * @module
 */

import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { tableFor as inLongMode } from "../intrinsics/table.ts";

function suits({ signature }: IntrinsicRow): boolean {
  return !/\bi64\b/.test(signature);
}

const tables = new WeakMap<readonly IntrinsicRow[], readonly IntrinsicRow[]>();

export function tableFor(name: string): readonly IntrinsicRow[] | undefined {
  if (name.includes("avx512")) return undefined;
  const all = inLongMode(name);
  if (!tables.has(all)) tables.set(all, all.filter(suits));
  return tables.get(all);
}
