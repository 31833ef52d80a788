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
import { NO_ATTRIBUTES } from "../../../core/ir/module.ts";
import type { Type } from "../../../core/ir/type.ts";
import { alignUp, nextPowerOfTwo } from "../../../core/support/bits.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { passed } from "../../../core/target/runtime_call.ts";
import { assign } from "./assign.ts";
import { breakDown, fromParts, outOfWords } from "./breakdown.ts";
import { checkSupported, type Context } from "./context.ts";

/** Moves the cursor of the stack past an argument, and gives the argument's address. */
function stepOver({ b, convention, lowering: { pointer } }: Context, cursor: Node, bytes: number, align: number): Node {
  const word = plainAccess(storeBytes(pointer));
  const next = b.load(pointer, cursor, word);
  const address = align > convention.stackSlotBytes ? b.binary(Op.and, b.offset(next, align - 1), -align) : next;
  b.store(b.offset(address, alignUp(bytes, convention.stackSlotBytes)), cursor, word);
  return address;
}

export function lowerVaArg(context: Context, list: Node, type: ValueType): Node {
  const { b, convention, lowering } = context;
  const { stackSlotBytes, stackAlign, stacksVarargs, findVararg } = convention;
  const { layout } = lowering;
  checkSupported(context, [], passed([type]), false);
  const [[{ way, cut, places }]] = assign([passed([type])], convention.arguments, convention, lowering, 0).routes;
  const isTooWide = type.lanes ? (cut.vectors ?? cut).count > 1 : cut.count > 2 && type.bits > 64;
  if (isTooWide || way !== "parts" || !stacksVarargs && !findVararg) {
    refuse(`Cannot compile va_arg of type ${type.name}: not supported`, b.position);
  }
  const { isExtended } = places[0];
  const part = isExtended ? f64 : cut.type.lanes && places[0].pin < 0 ? places[0].type : cut.type;
  const step = nextPowerOfTwo(storeBytes(part));
  const bytes = step * cut.count;
  const align = Math.min(nextPowerOfTwo(bytes), stackAlign);
  const onStack = (cursor: Node): Node => stepOver(context, cursor, bytes, align);
  const address = stacksVarargs ? onStack(list) : findVararg!(b, list, part, cut.count, onStack);
  const padding = layout.littleEndian ? 0 : Math.max(0, stackSlotBytes - bytes);
  const access = plainAccess(Math.min(step, stackSlotBytes));
  const parts = places.map((_, i) => b.load(part, b.offset(address, padding + i * step), access));
  return fromParts(b, isExtended ? [b.node(Op.fptrunc, cut.type, parts)] : outOfWords(b, parts, cut), type, lowering);
}

/** Reads an array that the convention keeps together. */
export function lowerAggregateVaArg(
  context: Context,
  list: Node,
  type: Type,
  members: readonly ValueType[],
): readonly Node[] | undefined {
  const { b, convention, lowering } = context;
  // Conventions have rules for a wide value that do not hold for one within an aggregate.
  const wide = members.find((member) => breakDown(member, convention, lowering).count > (member.bits > 64 ? 1 : 2));
  if (wide) refuse(`Cannot compile va_arg of an aggregate with ${wide.name} in it: not supported`, b.position);
  const isUniform = type.kind === "array" && members.length > 0 && members.every((member) => member === members[0]);
  if (!isUniform || !convention.findVarargBlock) return undefined;

  const stackOnly = convention.arguments.map((rule) => ({ ...rule, registers: [] }));
  const stacked = assign([{ members, type, attributes: NO_ATTRIBUTES }], stackOnly, convention, lowering, 0);
  const [routes] = stacked.routes;
  const { cut } = routes[0];
  const onStack = (cursor: Node): Node[] => {
    const start = stepOver(context, cursor, stacked.stackBytes, stacked.stackAlign);
    return routes.flatMap(({ places }) => places.map(({ offset }) => b.offset(start, offset)));
  };
  const addresses = convention.stacksVarargs
    ? onStack(list)
    : convention.findVarargBlock(b, list, cut.type, cut.count * members.length, onStack);
  const parts = addresses?.map((address) => b.load(cut.type, address, plainAccess(1)));
  return parts &&
    members.map((member, i) => fromParts(b, parts.slice(i * cut.count, (i + 1) * cut.count), member, lowering));
}
