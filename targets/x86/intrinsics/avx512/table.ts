/**
 * AVX-512's intrinsics.
 *
 * @module
 */

import type { IntrinsicRow } from "../../../../core/target/intrinsic_row.ts";
import { lazily, typeNamed } from "../../../kit/intrinsic_rows.ts";
import { floatRows } from "./floats.ts";
import { building } from "./instruction.ts";
import { integerRows } from "./integers.ts";
import { signatureAt } from "./notation.ts";
import { retiredRows } from "./retired.ts";
import { scatteredRows } from "./scattered.ts";

export const rows: () => readonly IntrinsicRow[] = lazily(() => [...floatRows(), ...integerRows(), ...scatteredRows()]);
export const retired: () => readonly IntrinsicRow[] = lazily(retiredRows);

/** Builds one of AVX2's intrinsics, from the mnemonic and the signature that its own row has. */
export function inEvex(mnemonic: string, signature: string, accumulates = false): IntrinsicRow["build"] {
  const words = signatureAt(undefined, accumulates ? signature.replace(" ", " +") : signature);
  return building(`v${mnemonic}`, { ...words, lanes: typeNamed(words.result.text).lanes });
}
