/**
 * Reads the next vararg. The convention says whether a saved register holds it; the stack is
 * walked in the same way everywhere.
 *
 * @module
 */

import { plainAccess } from "../../../core/dag/access.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { f64, storeBytes, type ValueType } from "../../../core/dag/value_type.ts";
import { alignUp, nextPowerOfTwo } from "../../../core/support/bits.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { passed } from "../../../core/target/runtime_call.ts";
import { assign } from "./assign.ts";
import { fromParts } from "./breakdown.ts";
import { checkSupported, type Context } from "./context.ts";

export function lowerVaArg(context: Context, list: Node, type: ValueType): Node {
  const { b, convention, lowering } = context;
  const { stackSlotBytes, stackAlign, stacksVarargs, findVararg } = convention;
  const { pointer, layout } = lowering;
  checkSupported(context, [], passed([type]));
  const [[{ way, cut, places }]] = assign([passed([type])], convention.arguments, convention, lowering, 0).routes;
  const isTooWide = type.lanes ? cut.count > 1 : cut.count > 2 && type.bits > 64;
  if (isTooWide || way !== "parts" || !stacksVarargs && !findVararg) {
    refuse(`Cannot compile va_arg of type ${type.name}: not supported`, b.position);
  }
  const { isExtended } = places[0];
  const part = isExtended ? f64 : cut.type;
  const step = nextPowerOfTwo(storeBytes(part));
  const bytes = step * cut.count;
  const align = Math.min(nextPowerOfTwo(bytes), stackAlign);
  const word = plainAccess(storeBytes(pointer));
  const onStack = (cursor: Node): Node => {
    const next = b.load(pointer, cursor, word);
    const address = align > stackSlotBytes ? b.binary(Op.and, b.offset(next, align - 1), -align) : next;
    b.store(b.offset(address, alignUp(bytes, stackSlotBytes)), cursor, word);
    return address;
  };
  const address = stacksVarargs ? onStack(list) : findVararg!(b, list, part, cut.count, onStack);
  const padding = layout.littleEndian ? 0 : Math.max(0, stackSlotBytes - bytes);
  const access = plainAccess(Math.min(step, stackSlotBytes));
  const parts = places.map((_, i) => b.load(part, b.offset(address, padding + i * step), access));
  return fromParts(b, isExtended ? [b.node(Op.fptrunc, cut.type, parts)] : parts, type, lowering);
}
