/**
 * Values that cross a call in memory: results too large for registers, and copies of `byval` arguments.
 *
 * @module
 */

import { type Access, plainAccess } from "../../core/access.ts";
import { alignUp } from "../../core/bits.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { callRuntime } from "../../core/runtime_call.ts";
import type { Lowering } from "../../core/target.ts";
import { integer, storeBytes, type ValueType } from "../../core/value_type.ts";
import { widestInteger } from "../legalize/actions.ts";

const INLINE_COPY_WORDS = 12;

function layOut(
  members: readonly ValueType[],
  { layout }: Lowering,
): { offsets: number[]; size: number; align: number } {
  let size = 0, align = 1;
  const offsets = members.map((member) => {
    const own = layout.alignOfValue(member), offset = alignUp(size, own);
    size = offset + alignUp(storeBytes(member), own);
    align = Math.max(align, own);
    return offset;
  });
  return { offsets, size, align };
}

/** Another compiler's slot for a result may be less aligned than ours, but is so to a word. */
function accessFor(type: ValueType, { layout, pointer }: Lowering): Access {
  return plainAccess(Math.min(layout.alignOfValue(type), storeBytes(pointer)));
}

export function slotFor(b: DagBuilder, members: readonly ValueType[], lowering: Lowering): Node {
  const { size, align } = layOut(members, lowering);
  return b.newSlot(lowering.pointer, { kind: "local", size, align, offset: 0 });
}

export function storeMembers(b: DagBuilder, members: readonly Node[], pointer: Node, lowering: Lowering): void {
  const { offsets } = layOut(members.map(({ type }) => type), lowering);
  members.forEach((member, i) => b.store(member, b.offset(pointer, offsets[i]), accessFor(member.type, lowering)));
}

export function loadMembers(b: DagBuilder, members: readonly ValueType[], pointer: Node, lowering: Lowering): Node[] {
  const { offsets } = layOut(members, lowering);
  return members.map((type, i) => b.load(type, b.offset(pointer, offsets[i]), accessFor(type, lowering)));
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
  const word = storeBytes(widestInteger(lowering.target.legality));
  if (bytes > word * INLINE_COPY_WORDS) {
    return void callRuntime(b, lowering, "memcpy", [copy, source, b.constant(lowering.pointer, bytes)], []);
  }
  for (let done = 0, step = word; done < bytes; done += step) {
    while (done + step > bytes) step /= 2;
    const piece = b.load(integer(step * 8), b.offset(source, done), plainAccess(Math.min(step, sourceAlign)));
    b.store(piece, b.offset(copy, done), plainAccess(Math.min(step, copyAlign)));
  }
}
