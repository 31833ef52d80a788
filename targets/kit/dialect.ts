/**
 * Assembly in objects, for a machine whose encoders can read it as it is written.
 *
 * @module
 */

import type { PlainDialect } from "../../core/assembler/plain_dialect.ts";
import type { Encoding } from "../../core/machine/encoding.ts";
import { onDemand } from "../../core/support/on_demand.ts";

export const PLAIN_DIALECT = onDemand(() => import("../../core/assembler/plain_dialect.ts"), "rare");

/**
 * An encoding's `dialect`, which hands each statement to `encoderFor` as a line. Registers are spelled out there,
 * constant expressions have become numbers, and any other expression is a hole that holds a symbol.
 */
export function plainDialect(rules: PlainDialect): NonNullable<Encoding["dialect"]> {
  return (out) => PLAIN_DIALECT.get().plainDialectFor(out, rules);
}
