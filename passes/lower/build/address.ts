/**
 * `getelementptr`, as the base plus each scaled index plus one constant: the shape of addressing modes.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { Op } from "../../../core/dag/op.ts";
import { type ValueType, vector } from "../../../core/dag/value_type.ts";
import type { ArrayType } from "../../../core/ir/type.ts";
import type { Operation, Value } from "../../../core/ir/value.ts";
import { bitLength } from "../../../core/support/bits.ts";
import { addOffset } from "./pointers.ts";
import type { Values } from "./values.ts";

export function buildAddress(values: Values, { operands, sourceType, flags }: Operation, type: ValueType): Node {
  const { b, lowering: { layout } } = values;
  let address = spread(b, values.node(operands[0]), type);
  let offset = 0n;
  let within = sourceType!;
  // `inbounds` speaks of the sums in their written order, and the constants move to the end.
  let isInOrder = (flags & Flag.inbounds) !== 0;
  const unwrapped = flags & Flag.nuw ? b.offsetFlags : 0;
  for (let i = 1; i < operands.length; i++) {
    const index = operands[i];
    if (i > 1 && within.kind === "struct") {
      const field = fieldNumber(index);
      if (field > 0) offset += BigInt(layout.fieldOffsets(within)[field]);
      within = within.fields[field];
      continue;
    }
    if (i > 1) within = (within as ArrayType).element;
    const stride = layout.sizeOf(within);
    if (index.kind === "scalar") offset += stride === 1 ? index.value : index.value * BigInt(stride);
    else if (stride > 0 && index.kind !== "zero") {
      const count = b.resize(spread(b, values.node(index), type), type, Op.sext);
      address = addOffset(values, address, scale(b, count, stride), unwrapped);
      isInOrder &&= offset === 0n;
    }
  }
  const isForward = offset > 0n && offset < 2 ** 31;
  return offset === 0n
    ? address
    : b.binary(Op.add, address, offset, isForward ? isInOrder ? b.offsetFlags : unwrapped : 0);
}

export function scale(b: DagBuilder, count: Node, stride: number): Node {
  if (stride === 1) return count;
  const shift = stride < 2 ** 31 ? 31 - Math.clz32(stride) : bitLength(BigInt(stride)) - 1;
  return 2 ** shift === stride && shift < count.type.bits
    ? b.binary(Op.shl, count, shift)
    : b.binary(Op.mul, count, stride);
}

/** Among vector operands, a scalar stands for every lane. */
function spread(b: DagBuilder, value: Node, shape: ValueType): Node {
  return value.type.lanes === shape.lanes ? value : b.node(Op.splat, vector(shape.lanes, value.type), [value]);
}

function fieldNumber(index: Value): number {
  if (index.kind === "aggregate") return fieldNumber(index.members[0]);
  return index.kind === "scalar" ? Number(index.value) : 0;
}
