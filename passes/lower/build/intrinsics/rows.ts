/**
 * Finds an intrinsic among a target's rows, and holds each call to what the row asks for.
 *
 * @module
 */

import type { Call } from "../../../../core/ir/instruction.ts";
import type { GlobalFunction } from "../../../../core/ir/module.ts";
import { groupBy } from "../../../../core/support/collections.ts";
import { type Position, refuse } from "../../../../core/support/refusal.ts";
import { allFeatures } from "../../../../core/target/features.ts";
import type { IntrinsicRow } from "../../../../core/target/intrinsic_row.ts";
import type { Lowering } from "../../../../core/target/target.ts";
import {
  argumentsOf,
  type BuildIntrinsic,
  checkDeclaration,
  immediate,
  matchesSignature,
  withoutTypes,
} from "./intrinsic.ts";

const indexes = new WeakMap<readonly IntrinsicRow[], ReadonlyMap<string, readonly IntrinsicRow[]>>();

/** Gives `undefined` if no row has the name. */
export function buildFromRows(
  rows: readonly IntrinsicRow[],
  callee: GlobalFunction,
  position: Position,
): BuildIntrinsic | undefined {
  if (!indexes.has(rows)) indexes.set(rows, groupBy(rows, ({ name }) => `llvm.${name}`));
  const byName = indexes.get(rows)!;
  const overloads = byName.get(callee.name) ?? byName.get(withoutTypes(callee.name));
  if (!overloads) return undefined;
  const row = overloads.find(({ signature }) => matchesSignature(signature, callee.signature.type)) ?? overloads[0];
  checkDeclaration(callee, row.signature, position);
  return (values, call, type) => {
    checkFeatures(row, callee, call, values.lowering);
    checkImmediates(row, callee, call);
    return row.build(values.b, argumentsOf(values, call), type, values.lowering, call);
  };
}

function checkFeatures({ needs }: IntrinsicRow, { name }: GlobalFunction, call: Call, lowering: Lowering): void {
  const features = allFeatures(lowering);
  const missing = needs.match(/\S+/g)?.find((need) => !need.split("|").some((feature) => features.has(feature)));
  if (missing === undefined) return;
  const choices = missing.split("|").map((feature) => `"+${feature}"`).join(" or ");
  refuse(`Cannot compile the intrinsic "@${name}" without the feature ${choices}`, call.position);
}

function checkImmediates({ immediates = {} }: IntrinsicRow, { name }: GlobalFunction, call: Call): void {
  for (const [index, { least, most, only }] of Object.entries(immediates)) {
    const value = immediate(call, Number(index));
    if (value >= least && value <= most && (only?.includes(value) ?? true)) continue;
    const choices = only ? `one of ${only.join(", ")}` : `from ${least} to ${most}`;
    refuse(`Argument ${Number(index) + 1} of "@${name}" must be ${choices}`, call.position);
  }
}
