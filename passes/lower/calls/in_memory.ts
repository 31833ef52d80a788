/**
 * Values that cross a call in memory: results too large for registers, indirect arguments, and copies of `byval` arguments.
 *
 * @module
 */

import { type Access, plainAccess } from "../../../core/dag/access.ts";
import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { doWhile } from "../../../core/dag/structured.ts";
import { i1, integer, storeBytes, type ValueType } from "../../../core/dag/value_type.ts";
import type { Type } from "../../../core/ir/type.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { callRuntime } from "../../../core/target/runtime_call.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { widestInteger } from "../../legalize/actions.ts";
import { widestMove } from "../build/intrinsics/blocks.ts";
import { membersOf } from "../build/members.ts";

const INLINE_COPY_WORDS = 12;

/** The members lie as in a value of `type`, or without one as in a flat struct. */
function layOut(
  members: readonly ValueType[],
  { layout }: Lowering,
  type: Type | undefined,
): { offsets: readonly number[]; size: number; align: number } {
  if (type) return { offsets: membersOf(type, layout).offsets, size: layout.sizeOf(type), align: layout.alignOf(type) };
  let size = 0;
  let align = 1;
  const offsets = members.map((member) => {
    const own = layout.alignOfValue(member);
    const offset = alignUp(size, own);
    size = offset + alignUp(storeBytes(member), own);
    align = Math.max(align, own);
    return offset;
  });
  return { offsets, size, align };
}

/** Another compiler's slot may be less aligned than ours, but is so to a word. */
function accessFor(type: ValueType, offset: number, { layout, pointer }: Lowering): Access {
  return plainAccess(Math.min(layout.alignOfValue(type), storeBytes(pointer), offset & -offset || Infinity));
}

export function slotFor(b: DagBuilder, members: readonly ValueType[], lowering: Lowering, type?: Type): Node {
  const { size, align } = layOut(members, lowering, type);
  const { pointer, layout } = lowering;
  return b.newSlot(pointer, { kind: "local", size, align: Math.max(align, layout.alignOfValue(pointer)), offset: 0 });
}

export function storeMembers(
  b: DagBuilder,
  members: readonly Node[],
  pointer: Node,
  lowering: Lowering,
  type?: Type,
): void {
  const { offsets } = layOut(members.map((member) => member.type), lowering, type);
  members.forEach((member, i) =>
    b.store(member, b.offset(pointer, offsets[i]), accessFor(member.type, offsets[i], lowering))
  );
}

export function loadMembers(
  b: DagBuilder,
  members: readonly ValueType[],
  pointer: Node,
  lowering: Lowering,
  type?: Type,
): Node[] {
  const { offsets } = layOut(members, lowering, type);
  return members.map((member, i) =>
    b.load(member, b.offset(pointer, offsets[i]), accessFor(member, offsets[i], lowering))
  );
}

/** Requires: `memcpy` takes no stack arguments, which would overwrite those stored so far. */
export function copyBytes(
  b: DagBuilder,
  source: Node,
  copy: Node,
  bytes: number,
  sourceAlign: number,
  copyAlign: number,
  lowering: Lowering,
): void {
  const word = storeBytes(lowering.target.legality.movedInteger ?? widestInteger(lowering.target.legality));
  if (bytes > word * INLINE_COPY_WORDS) {
    return void callRuntime(b, lowering, "memcpy", [copy, source, b.constant(lowering.pointer, bytes)], []);
  }
  // The callee may read the copy in vectors, and a load that spans two stores must wait until both have retired.
  const widest = lowering.target.legality.needsAlignment ? integer(word * 8) : widestMove(lowering);
  for (let done = 0, step = storeBytes(widest); done < bytes; done += step) {
    while (done + step > bytes || step > word && step < storeBytes(widest)) step /= 2;
    const piece = b.load(
      step > word ? widest : integer(step * 8),
      b.offset(source, done),
      plainAccess(Math.min(step, sourceAlign)),
    );
    b.store(piece, b.offset(copy, done), plainAccess(Math.min(step, copyAlign)));
  }
}

/** As `copyBytes`, with a loop where that would call `memcpy`. */
export function copyWithoutCall(
  b: DagBuilder,
  source: Node,
  copy: Node,
  bytes: number,
  sourceAlign: number,
  copyAlign: number,
  lowering: Lowering,
): void {
  const word = storeBytes(widestInteger(lowering.target.legality));
  const step = 4 * word;
  const looped = bytes > word * INLINE_COPY_WORDS ? bytes - bytes % step : 0;
  const copyAt = (offset: Node, length: number): void => {
    const [from, to] = [source, copy].map((start) => b.binary(Op.add, start, offset));
    copyBytes(b, from, to, length, Math.min(sourceAlign, step), Math.min(copyAlign, step), lowering);
  };
  if (looped === 0) return copyBytes(b, source, copy, bytes, sourceAlign, copyAlign, lowering);
  const end = b.constant(lowering.pointer, looped);
  doWhile(b, [b.constant(lowering.pointer, 0)], ([done]) => {
    copyAt(done, step);
    const next = b.offset(done, step);
    return { next: [next], again: b.node(Op.setcc, i1, [next, end], Condition.ne) };
  });
  copyAt(end, bytes - looped);
}
