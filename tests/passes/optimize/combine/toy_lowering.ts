/** A target that is only a legality table, of any word size and byte order. */

import { Op } from "../../../../core/dag/op.ts";
import { integer } from "../../../../core/dag/value_type.ts";
import { DataLayout } from "../../../../core/ir/layout.ts";
import { actions } from "../../../../core/target/legality.ts";
import type { Lowering } from "../../../../core/target/target.ts";

// deno-fmt-ignore
export const LEGAL_OPS = [
  Op.add, Op.sub, Op.mul, Op.sdiv, Op.udiv, Op.srem, Op.urem, Op.and, Op.or, Op.xor, Op.shl, Op.lshr, Op.ashr,
  Op.mulhs, Op.mulhu, Op.setcc, Op.select, Op.zext, Op.sext, Op.anyext, Op.trunc, Op.sextInReg, Op.zextLoad,
  Op.sextLoad, Op.truncStore,
];

export function toyLowering(widths: number[], { ops = LEGAL_OPS, order = "e" } = {}): Lowering {
  const types = widths.map(integer);
  const legality = { classes: new Map(types.map((type) => [type, {}])), actions: [actions("legal", ops, types)] };
  const owner = { signature: { attributes: new Map() } };
  const layout = new DataLayout(order, 0);
  return Object.assign(Object.create(null), { target: { legality }, options: {}, layout, function: owner });
}
