/**
 * Which aggregates are too large to be handled member by member.
 *
 * @module
 */

import type { DataLayout } from "../../../../core/ir/layout.ts";
import { holdsScalable, isAggregate, type Type } from "../../../../core/ir/type.ts";
import { memberCount } from "../../../../core/ir/verify/types.ts";

/** Up to these, the members may well stay in registers. */
const MOST_MEMBERS = 31;
const MOST_BYTES = 256;

export function isBulky(type: Type, layout: DataLayout): boolean {
  return isAggregate(type) && !holdsScalable(type) &&
    (memberCount(type) > MOST_MEMBERS || layout.sizeOf(type) > MOST_BYTES);
}
