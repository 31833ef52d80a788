/**
 * A `swifterror` argument is a pointer in IR, but what it points at travels in a register, to the callee and back. So
 * a caller loads and stores it around the call, and a callee keeps it in a local of its own.
 *
 * @module
 */

import { type Access, plainAccess } from "../../../core/dag/access.ts";
import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { storeBytes, type ValueType } from "../../../core/dag/value_type.ts";
import type { Convention } from "../../../core/target/convention.ts";
import type { Passed } from "../../../core/target/target.ts";
import type { Assignment } from "./assign.ts";
import type { Pinned } from "./call_likes.ts";

export interface ErrorPlace {
  /** Which argument it is. */
  readonly index: number;
  readonly pin: Pinned;
}

/** A convention without a rule for the attribute passes the pointer itself. */
export function findErrorPlace(
  values: readonly Passed<ValueType>[],
  { routes, pins }: Assignment,
  convention: Convention,
): ErrorPlace | undefined {
  const index = values.findIndex(({ attributes }) => attributes.keywords.has("swifterror"));
  if (index < 0) return undefined;
  const pin = pins[routes[index][0]?.places[0].pin];
  const rule = convention.arguments.find(({ keyword }) => keyword === "swifterror");
  return pin && rule?.registers.includes(pin.register) ? { index, pin } : undefined;
}

function accessTo({ type }: Node): Access {
  return plainAccess(storeBytes(type));
}

export function loadError(b: DagBuilder, address: Node): Node {
  return b.load(address.type, address, accessTo(address));
}

export function storeError(b: DagBuilder, error: Node, address: Node): void {
  b.store(error, address, accessTo(address));
}

/** The arguments, with the error in place of its address. */
export function withErrorLoaded(
  b: DagBuilder,
  values: readonly Passed<Node>[],
  { index }: ErrorPlace,
): readonly Passed<Node>[] {
  return values.with(index, { ...values[index], members: [loadError(b, values[index].members[0])] });
}

/** The address of a new local that holds the error which a function has received. */
export function homeForError(b: DagBuilder, error: Node): Node {
  const size = storeBytes(error.type);
  const home = b.newSlot(error.type, { kind: "local", size, align: size, offset: 0 });
  storeError(b, error, home);
  return home;
}
