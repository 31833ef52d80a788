/**
 * Stores a bulky constant: a run of one byte by `memset`, and other known bytes a word at a time. The code is never
 * longer than in proportion to the constant's text.
 *
 * @module
 */

import { integerType, isAggregate } from "../../../../core/ir/type.ts";
import type { Constant } from "../../../../core/ir/value.ts";
import { fromHex } from "../../../../core/support/hex.ts";
import { isUndefined } from "../values.ts";
import { type BodyWriter, type Place, scalar } from "../body_writer.ts";

const SHORTEST_RUN = 32;
const WORD = 8;

/** Requires: `bytes` are to lie `start` bytes into `to`. */
function storeBytes(out: BodyWriter, to: Place, start: number, bytes: readonly number[]): void {
  for (let done = 0; done < bytes.length;) {
    const place = out.offset(to, start + done);
    let count = 1;
    while (bytes[done + count] === bytes[done]) count++;
    if (count >= SHORTEST_RUN) out.fill(place, bytes[done], count);
    else {
      count = WORD;
      while (done + count > bytes.length || (start + done) % count !== 0) count /= 2;
      const piece = bytes.slice(done, done + count);
      if (out.layout.littleEndian) piece.reverse();
      out.store(scalar(integerType(8 * count), piece.reduce((high, byte) => high << 8n | BigInt(byte), 0n)), place);
    }
    done += count;
  }
}

export function storeConstant(out: BodyWriter, root: Constant, to: Place): void {
  const { layout } = out;
  /** Addresses and the like. They go last, since a short gap between known bytes is filled with zeros. */
  const others: [Constant, number][] = [];
  let start = 0;
  let pending: number[] = [];

  function moveTo(offset: number): void {
    if (offset - start - pending.length >= SHORTEST_RUN) {
      storeBytes(out, to, start, pending);
      start = offset;
      pending = [];
    }
    while (start + pending.length < offset) pending.push(0);
  }

  function visit(constant: Constant, offset: number): void {
    const { type } = constant;
    const size = layout.sizeOf(type);
    if (isUndefined(constant)) return;
    if (constant.kind === "aggregate" && isAggregate(type)) {
      const offsetOf = (i: number): number =>
        type.kind === "struct" ? layout.fieldOffsets(type)[i] : i * layout.sizeOf(type.element);
      return constant.members.forEach((member, i) => visit(member, offset + offsetOf(i)));
    }
    if (constant.kind === "zero" && size >= SHORTEST_RUN) return out.fill(out.offset(to, offset), 0, size);
    const bytes = bytesOf(constant, size, layout.valueType(type).bits, layout.littleEndian);
    if (bytes === undefined) return void others.push([constant, offset]);
    moveTo(offset);
    for (const byte of bytes) pending.push(byte);
  }

  visit(root, 0);
  storeBytes(out, to, start, pending);
  for (const [constant, offset] of others) out.store(constant, out.offset(to, offset));
}

function bytesOf(constant: Constant, size: number, bits: number, littleEndian: boolean): Uint8Array | undefined {
  if (constant.kind === "zero") return new Uint8Array(size);
  if (constant.kind === "bytes") return constant.bytes;
  if (constant.kind !== "scalar") return undefined;
  const digits = BigInt.asUintN(bits, constant.value).toString(16).padStart(2 * Math.ceil(bits / 8), "0");
  return littleEndian ? fromHex(digits).reverse() : fromHex(digits);
}
