/**
 * Store-to-load forwarding: a load whose bytes one recent store wrote takes them from that store's value.
 *
 * @module
 */

import type { Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { asInteger } from "../../../../core/dag/value_type.ts";
import { lowMask } from "../../../../core/support/bits.ts";
import { optimizes } from "../../../../core/target/target.ts";
import type { Context } from "../context.ts";
import { bitsInMemory, gapBetween, isPlainLoad, isPlainStore, LOOK_BACK, mayOverlap } from "./alias.ts";

export function forwardStore(load: Node, context: Context): Node | undefined {
  let store = load.chain;
  for (let steps = 0; store !== undefined && steps < LOOK_BACK && isPlainStore(store); store = store.chain, steps++) {
    if (!mayOverlap(store, load, context.b.slots)) continue;
    const offset = gapBetween(store, load);
    if (!(offset >= 0) || !isPlainLoad(load)) return undefined;
    // A debugger may change a variable between two statements.
    if (!optimizes(context.lowering)) return undefined;
    const isWhole = offset === 0 && bitsInMemory(load) === bitsInMemory(store);
    return isWhole ? takeWhole(load, store, context) : takePart(load, store, offset, context);
  }
  return undefined;
}

function takeWhole(load: Node, store: Node, context: Context): Node | undefined {
  const { op, type } = load;
  const { b } = context;
  const value = store.operands[0];
  const bits = bitsInMemory(load);
  if (op === Op.load && store.op === Op.store) {
    if (value.type === type) return value;
    const canCast = type.lanes === 0 && value.type.lanes === 0 && context.allows(Op.bitcast, type, value.type);
    return canCast ? b.node(Op.bitcast, type, [value]) : undefined;
  }
  if (value.type !== type || type.lanes !== 0) return undefined;
  if (op === Op.sextLoad) {
    return context.allows(Op.sextInReg, type, type, bits) ? b.node(Op.sextInReg, type, [value], bits) : undefined;
  }
  const canMask = context.allows(Op.and, type, type) && context.allows(Op.constant, type);
  return canMask ? b.binary(Op.and, value, lowMask(bits)) : undefined;
}

/** Only early: later, such a pair is how legalization gets at a part, having no better way. */
function takePart(load: Node, store: Node, offset: number, { b, stage, lowering }: Context): Node | undefined {
  const { type } = load;
  const value = store.operands[0];
  const written = bitsInMemory(store);
  const read = bitsInMemory(load);
  const above = written - read - offset * 8;
  if (stage !== "early" || load.op !== Op.load || store.op !== Op.store) return undefined;
  if (above < 0 || (written | read) % 8 !== 0) return undefined;
  if (value.op === Op.constant && value.data === 0n) return b.constant(type, 0n);
  if (type.lanes !== 0 || value.type.lanes !== 0 || value.type.kind !== "integer") return undefined;
  const skipped = lowering.layout.littleEndian ? offset * 8 : above;
  const bits = b.resize(skipped === 0 ? value : b.binary(Op.lshr, value, skipped), asInteger(type));
  return b.reinterpret(bits, type);
}
