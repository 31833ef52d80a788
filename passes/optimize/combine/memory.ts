/**
 * Simplifications of loads and stores. None changes the order of effects or touches a byte that the
 * program did not, and only plain accesses are merged or narrowed.
 *
 * @module
 */

import { type Access, isPlain } from "../../../core/dag/access.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, none, totalBits } from "../../../core/dag/value_type.ts";
import { OFFSET } from "../../../core/target/address_space.ts";
import type { Context, Transform } from "./context.ts";
import { bitsInMemory } from "./memory/alias.ts";
import { forwardStore } from "./memory/forward.ts";
import { gatherBytes } from "./memory/gather_bytes.ts";
import { readConstant } from "./memory/read_constant.ts";
import { extendInLoad, loadAsOtherType, narrowLoad } from "./memory/reload.ts";

const RESIZES: readonly Op[] = [Op.zext, Op.sext, Op.anyext, Op.trunc];

export const MEMORY_TRANSFORMS: readonly Transform[] = [
  { ops: [Op.load, Op.zextLoad, Op.sextLoad], apply: forwardStore },
  { ops: [Op.load], apply: readConstant, stage: "early" },
  { ops: [Op.or], apply: gatherBytes, stage: "late" },
  { ops: [Op.store], apply: storeFloatConstantAsInteger, stage: "early" },
  { ops: [Op.zext, Op.sext, Op.anyext], apply: extendInLoad, stage: "late" },
  { ops: [Op.and, Op.sextInReg, Op.trunc], apply: narrowLoad, stage: "late" },
  { ops: [Op.bitcast], apply: loadAsOtherType, stage: "late" },
  { ops: [Op.store, Op.truncStore], apply: storeWithoutCast, stage: "late" },
  { ops: [OFFSET], apply: unmarkConstant, stage: "early" },
];

/** A constant is an offset anyway, and may let a local move into registers. */
function unmarkConstant({ operands: [offset] }: Node): Node | undefined {
  return offset.op === Op.constant ? offset : undefined;
}

/** An integer constant needs no pool entry. */
function storeFloatConstantAsInteger({ operands, data }: Node, context: Context): Node | undefined {
  const { op, type, data: bits } = operands[0];
  if (op !== Op.constant || type.kind !== "float" || type.lanes !== 0) return undefined;
  if (!isPlain(data as Access) || !context.isLegalType(asInteger(type))) return undefined;
  return context.b.store(context.b.constant(asInteger(type), bits as bigint), operands[1], data as Access);
}

function storeWithoutCast(store: Node, context: Context): Node | undefined {
  const value = store.operands[0];
  const isBitcast = value.op === Op.bitcast && store.op === Op.store;
  const isResized = RESIZES.includes(value.op) && value.type.lanes === 0;
  if (!isBitcast && !isResized || !isPlain(store.data as Access) || context.usesOf(value) !== 1) return undefined;
  const source = value.operands[0];
  const bits = bitsInMemory(store);
  const available = totalBits(source.type);
  const op = bits === available ? Op.store : Op.truncStore;
  const attribute = op === Op.store ? 0 : bits;
  const operands = [source, store.operands[1]];
  if (bits > available || !context.allowsAccess(store, { op, operands, attribute })) return undefined;
  return context.b.node(op, none, operands, attribute, store.data);
}
