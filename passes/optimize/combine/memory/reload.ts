/**
 * Makes a load again in the shape that its only user wants: extended, narrowed, or of another type.
 *
 * @module
 */

import { type Access, accessAt } from "../../../../core/dag/access.ts";
import { constantOf, type Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import type { ValueType } from "../../../../core/dag/value_type.ts";
import { bitLength } from "../../../../core/support/bits.ts";
import { allowsAlignment } from "../../../../core/target/legality.ts";
import type { Context } from "../context.ts";
import { bitsInMemory, isPlainLoad, LOOK_BACK, mayClobber } from "./alias.ts";

/** Whether a load made here would read the same memory, and would be the only one left. */
export function canLoadAgain(node: Node, context: Context): boolean {
  const { b } = context;
  if (!isPlainLoad(node) || node.block !== b.block || context.usesOf(node) !== 1) return false;
  for (let effect = b.chain, steps = 0; effect !== node.chain; effect = effect.chain, steps++) {
    if (effect === undefined || steps === LOOK_BACK || mayClobber(effect, node, b.slots)) return false;
  }
  return true;
}

/** Loads `bits` of what `load` read, from bit `skipped` upward, and extends them with `extension`. */
function loadAgain(
  load: Node,
  extension: Op,
  type: ValueType,
  bits: number,
  skipped: number,
  context: Context,
): Node | undefined {
  const { b } = context;
  const address = load.operands[0];
  const above = bitsInMemory(load) - bits - skipped;
  if (type.lanes !== 0 || above < 0 || bits < 8 || (bits & bits - 1) !== 0 || (above | skipped) % 8 !== 0) {
    return undefined;
  }
  const op = bits === type.bits ? Op.load : extension;
  const attribute = op === Op.load ? 0 : bits;
  const offset = (context.lowering.layout.littleEndian ? skipped : above) / 8;
  const whole = load.data as Access;
  const part = accessAt(whole, offset);
  if (!context.allowsAccess(load, { op, type, attribute, data: part })) return undefined;
  if (
    offset !== 0 && !(context.allows(Op.add, address.type, address.type) && context.allows(Op.constant, address.type))
  ) return undefined;
  const { legality } = context.lowering.target;
  if (legality.keepsAccessWidths && bits !== bitsInMemory(load)) return undefined;
  // A load that is misaligned already has yet to be split by legalization, which would split this part too.
  const wasAligned = allowsAlignment(legality, bitsInMemory(load) / 8, whole.align);
  if (wasAligned && !allowsAlignment(legality, bits / 8, part.align)) return undefined;
  return b.node(op, type, [b.offset(address, offset)], attribute, part);
}

export function extendInLoad({ op, type, operands }: Node, context: Context): Node | undefined {
  const load = operands[0];
  if (!canLoadAgain(load, context) || op === Op.zext && load.op === Op.sextLoad) return undefined;
  const extension = load.op !== Op.load ? load.op : op === Op.sext ? Op.sextLoad : Op.zextLoad;
  return loadAgain(load, extension, type, bitsInMemory(load), 0, context);
}

/** Loads only the bytes that a mask, a sign extension or a truncation keeps, perhaps after a shift. */
export function narrowLoad({ op, type, operands, attribute }: Node, context: Context): Node | undefined {
  const source = operands[0];
  const isShifted = source.op === Op.lshr && source.operands[1].op === Op.constant && context.usesOf(source) === 1;
  const load = isShifted ? source.operands[0] : source;
  const skipped = isShifted ? Number(source.operands[1].data) : 0;
  if (!canLoadAgain(load, context) || skipped < 0) return undefined;
  if (op === Op.sextInReg) return loadAgain(load, Op.sextLoad, type, attribute, skipped, context);
  if (op === Op.trunc) {
    const bits = isShifted ? type.bits : Math.min(type.bits, bitsInMemory(load));
    return loadAgain(load, load.op, type, bits, skipped, context);
  }
  const mask = constantOf(operands[1]);
  if (mask === undefined || mask < 0n || (mask & mask + 1n) !== 0n) return undefined;
  return loadAgain(load, Op.zextLoad, type, bitLength(mask), skipped, context);
}

export function loadAsOtherType({ type, operands }: Node, context: Context): Node | undefined {
  const load = operands[0];
  if (load.op !== Op.load || !canLoadAgain(load, context)) return undefined;
  return context.allowsAccess(load, { type }) ? context.b.load(type, load.operands[0], load.data as Access) : undefined;
}
