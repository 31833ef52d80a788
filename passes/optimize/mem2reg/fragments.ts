/**
 * Reads a value of any type out of others that lie side by side, as a load from memory would.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { integer, storeBytes, totalBits, type ValueType, vector } from "../../../core/dag/value_type.ts";
import type { Lowering } from "../../../core/target/target.ts";

export interface Fragment {
  /** In bytes. */
  readonly offset: number;
  readonly value: Node;
}

/** Bytes that no fragment holds are undefined, and so is the result if all are. Fragments do not overlap. */
export function assemble(
  b: DagBuilder,
  all: readonly Fragment[],
  offset: number,
  type: ValueType,
  lowering: Lowering,
): Node | undefined {
  if (all.length === 1 && all[0].offset === offset && all[0].value.type === type) return all[0].value;
  const bytes = storeBytes(type);
  const end = offset + bytes;
  const fragments = all.filter((each) => each.offset < end && offset < each.offset + storeBytes(each.value.type));
  if (fragments.length === 0) return undefined;
  if (fragments.every(({ value }) => value.op === Op.constant && value.data === 0n)) return b.constant(type, 0n);

  const first = fragments[0].value;
  const firstBytes = storeBytes(first.type);
  const skipped = offset - fragments[0].offset;
  if (skipped === 0 && firstBytes === bytes) return cast(b, first, type);
  if (first.type.lanes && isLane(type, firstBytes) && skipped >= 0 && skipped % bytes === 0) {
    const lanes = cast(b, first, vector(firstBytes / bytes, type));
    return b.node(Op.extractElement, type, [lanes, b.constant(lowering.pointer, skipped / bytes)]);
  }
  const lane = first.type.element.bits > type.bits ? first.type.element : type.element;
  if (type.lanes && isLane(lane, bytes)) {
    const step = storeBytes(lane);
    const lanes = Array.from(
      { length: bytes / step },
      (_, i) => assemble(b, fragments, offset + i * step, lane, lowering) ?? b.constant(lane, 0n),
    );
    return cast(b, b.node(Op.buildVector, vector(lanes.length, lane), lanes), type);
  }

  const whole = integer(bytes * 8);
  const parts = fragments.map(({ offset: start, value }) => {
    const size = storeBytes(value.type);
    const bits = cast(b, value, integer(size * 8));
    const shift = 8 * (lowering.layout.littleEndian ? start - offset : end - start - size);
    if (shift < 0) return b.resize(b.binary(Op.lshr, bits, -shift), whole);
    return shift === 0 ? b.resize(bits, whole) : b.binary(Op.shl, b.resize(bits, whole), shift);
  });
  return cast(b, parts.reduce((sum, part) => b.binary(Op.or, sum, part)), type);
}

/** Whether several of the type make a vector of so many bytes. */
function isLane({ lanes, bits }: ValueType, bytes: number): boolean {
  return lanes === 0 && bits >= 8 && bits <= 64 && (bits & bits - 1) === 0 && bytes * 8 > bits &&
    bytes * 8 % bits === 0;
}

/** Between types that take the same bytes. An integer that does not fill its last one is zero-extended in memory. */
export function cast(b: DagBuilder, value: Node, type: ValueType): Node {
  if (value.type === type) return value;
  const whole = integer(storeBytes(type) * 8);
  if (totalBits(value.type) !== whole.bits) return cast(b, b.resize(value, whole), type);
  return totalBits(type) === whole.bits ? b.node(Op.bitcast, type, [value]) : b.resize(cast(b, value, whole), type);
}
