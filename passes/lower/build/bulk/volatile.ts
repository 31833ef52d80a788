/**
 * A volatile access to a bulky value. `memcpy` may touch a byte twice or at another width, so each member is still
 * accessed once and in order, with a loop for each array.
 *
 * @module
 */

import { LIMITS, within } from "../../../../core/ir/limits.ts";
import type { Type } from "../../../../core/ir/type.ts";
import { isBulky } from "./size.ts";
import type { BodyWriter, Place } from "../body_writer.ts";

/** Without `from`, it stores zeros. `side` is the access that is volatile. */
export function copyMembers(
  out: BodyWriter,
  whole: Type,
  to: Place,
  from: Place | undefined,
  side: "load" | "store",
): void {
  const { layout } = out;
  let pieces = 0;
  function copy(type: Type, to: Place, from: Place | undefined): void {
    if (layout.sizeOf(type) === 0) return;
    if (type.kind === "array" && isBulky(type, layout)) {
      const { element, length } = type;
      out.repeat(length, (i) => copy(element, out.element(to, element, i), from && out.element(from, element, i)));
    } else if (type.kind === "struct" && isBulky(type, layout)) {
      layout.fieldOffsets(type).forEach((offset, i) =>
        copy(type.fields[i], out.offset(to, offset), from && out.offset(from, offset))
      );
    } else {
      within(LIMITS.valueMembers, ++pieces, out.position);
      out.store(from ? out.load(out.local(type), from, side === "load") : { kind: "zero", type }, to, side === "store");
    }
  }
  copy(whole, to, from);
}
