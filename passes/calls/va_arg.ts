/**
 * Reads the next unnamed argument. The convention says whether a saved register holds it; the stack is
 * walked in the same way everywhere.
 *
 * @module
 */

import { plainAccess } from "../../core/access.ts";
import { alignUp, nextPowerOfTwo } from "../../core/bits.ts";
import type { Convention } from "../../core/convention.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { refuse } from "../../core/refusal.ts";
import type { Lowering } from "../../core/target.ts";
import { f64, storeBytes, type ValueType } from "../../core/value_type.ts";
import { cutOf } from "./parts.ts";

export function lowerVaArg(
  b: DagBuilder,
  list: Node,
  type: ValueType,
  convention: Convention,
  lowering: Lowering,
): Node {
  const { stackSlotBytes, stackAlign, stacksUnnamed, findUnnamed } = convention, { pointer, layout } = lowering;
  const passed = stacksUnnamed && type.kind === "float" && !type.lanes && type.bits < 64 ? f64 : type;
  const { type: part, count } = cutOf(passed, lowering);
  const isTooWide = type.lanes ? count > 1 : count > 2 && type.bits > 64;
  if (isTooWide || convention.isIndirect?.(type) || !stacksUnnamed && !findUnnamed) {
    refuse(`Cannot compile va_arg of type ${type.name}: not supported`, b.position);
  }
  const bytes = nextPowerOfTwo(storeBytes(passed));
  const align = Math.min(bytes, stackAlign), word = plainAccess(storeBytes(pointer));
  const onStack = (cursor: Node): Node => {
    const next = b.load(pointer, cursor, word);
    const address = align > stackSlotBytes ? b.binary(Op.and, b.offset(next, align - 1), -align) : next;
    b.store(b.offset(address, alignUp(bytes, stackSlotBytes)), cursor, word);
    return address;
  };
  const address = stacksUnnamed ? onStack(list) : findUnnamed!(b, list, part, count, onStack);
  const padding = layout.littleEndian ? 0 : Math.max(0, stackSlotBytes - bytes);
  const value = b.load(passed, b.offset(address, padding), plainAccess(Math.min(align, stackSlotBytes)));
  return passed === type ? value : b.node(Op.fptrunc, type, [value]);
}
