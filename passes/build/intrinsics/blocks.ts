/**
 * Copying and filling blocks of memory. A short block of known size is cut into the widest pieces that
 * a register holds, the last of which may overlap its neighbour; any other goes to the C library.
 *
 * @module
 */

import { type Access, accessAt, internAccess, plainAccess } from "../../../core/access.ts";
import { lowMask, nextPowerOfTwo } from "../../../core/bits.ts";
import { Condition } from "../../../core/condition.ts";
import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { doWhile, ifElse } from "../../../core/dag/structured.ts";
import type { Call } from "../../../core/ir/instruction.ts";
import { allowsAlignment } from "../../../core/legality.ts";
import { callRuntime } from "../../../core/runtime_call.ts";
import type { Lowering } from "../../../core/target.ts";
import { i32, i8, integer, storeBytes, type ValueType, vector } from "../../../core/value_type.ts";
import { accessedAddress } from "../memory.ts";
import { compare } from "../operations.ts";
import type { Values } from "../values.ts";
import { argument, immediate, type Intrinsic, type IntrinsicTable, NOTHING } from "./intrinsic.ts";

/** A copy holds all its pieces in registers at once. */
const MOST_COPIED = 8;
const MOST_FILLED = 16;

interface Place {
  readonly address: Node;
  readonly access: Access;
}

interface Piece {
  readonly type: ValueType;
  readonly offset: number;
}

export function blockIntrinsics(): IntrinsicTable {
  return {
    "memcpy": copy("memcpy"),
    "memmove": copy("memmove"),
    "memset": fill("memset"),
    "memcpy.inline": copy(undefined),
    "memset.inline": fill(undefined),
  };
}

/** Without a `helper` to call, a long block takes a loop. */
function copy(helper: string | undefined): Intrinsic {
  return ["void ptr ptr size i1", (values, call) => {
    const { b, lowering } = values, to = placeOf(values, call, 0), from = placeOf(values, call, 1);
    const size = b.resize(argument(values, call, 2), lowering.pointer),
      bytes = shortSize(size, MOST_COPIED, weaker(to, from), lowering);
    if (bytes !== undefined) copyInline(values, to, from, bytes);
    else if (helper) callRuntime(b, lowering, helper, [to.address, from.address, size], []);
    else {storeEachByte(b, to, size, (index) =>
        b.load(i8, b.binary(Op.add, from.address, index), accessAt(from.access, 1)));}
    return NOTHING;
  }];
}

function fill(helper: string | undefined): Intrinsic {
  return ["void ptr i8 size i1", (values, call) => {
    const { b, lowering } = values, to = placeOf(values, call, 0), byte = argument(values, call, 1);
    const size = b.resize(argument(values, call, 2), lowering.pointer),
      bytes = shortSize(size, MOST_FILLED, to.access, lowering);
    if (bytes !== undefined) {
      for (const { type, offset } of cut(bytes, to.access, lowering)) {
        b.store(repeat(b, byte, type), b.offset(to.address, offset), accessAt(to.access, offset));
      }
    } else if (helper) callRuntime(b, lowering, helper, [to.address, b.resize(byte, i32), size], []);
    else storeEachByte(b, to, size, () => byte);
    return NOTHING;
  }];
}

/** Reads everything before it writes, so the two places may overlap. */
export function copyInline({ b, lowering }: Values, to: Place, from: Place, bytes: number): void {
  const pieces = cut(bytes, weaker(to, from), lowering);
  const loaded = pieces.map(({ type, offset }) =>
    b.load(type, b.offset(from.address, offset), accessAt(from.access, offset))
  );
  pieces.forEach(({ offset }, i) => b.store(loaded[i], b.offset(to.address, offset), accessAt(to.access, offset)));
}

function placeOf(values: Values, call: Call, index: number): Place {
  const access = plainAccess(call.signature.parameters[index].align || 1);
  return {
    address: accessedAddress(values, call.operands[index + 1]),
    access: immediate(call, 3) ? internAccess({ ...access, volatile: true }) : access,
  };
}

/** The widest type in which to move bytes. */
export function widestMove(lowering: Lowering): ValueType {
  const bytes = vector(16, i8), allowsVectors = !lowering.function.signature.attributes.has("noimplicitfloat");
  return allowsVectors && lowering.target.legality.classes.has(bytes) ? bytes : lowering.pointer;
}

/** The access that is less aligned. */
function weaker(one: Place, other: Place): Access {
  return one.access.align <= other.access.align ? one.access : other.access;
}

function widestPiece({ align }: Access, lowering: Lowering): ValueType {
  const widest = widestMove(lowering);
  if (allowsAlignment(lowering.target.legality, storeBytes(widest), align)) return widest;
  return integer(Math.min(align * 8, lowering.pointer.bits));
}

function shortSize(size: Node, mostPieces: number, access: Access, lowering: Lowering): number | undefined {
  const bytes = constantOf(size) ?? -1n;
  return bytes >= 0n && bytes <= mostPieces * storeBytes(widestPiece(access, lowering)) ? Number(bytes) : undefined;
}

function cut(bytes: number, access: Access, lowering: Lowering): Piece[] {
  const widest = widestPiece(access, lowering), pieces: Piece[] = [];
  const mayOverlap = !access.volatile && !lowering.target.legality.needsAlignment;
  for (let done = 0; done < bytes;) {
    const left = bytes - done, covering = nextPowerOfTwo(left);
    const wanted = covering === left || mayOverlap && covering <= bytes ? covering : covering / 2;
    const type = wanted >= storeBytes(widest) ? widest : integer(Math.min(wanted * 8, lowering.pointer.bits));
    pieces.push({ type, offset: Math.min(done, bytes - storeBytes(type)) });
    done += storeBytes(type);
  }
  return pieces;
}

/** `type`, with `byte` in each of its bytes. */
function repeat(b: DagBuilder, byte: Node, type: ValueType): Node {
  const ones = lowMask(type.bits) / 0xffn, known = constantOf(byte);
  if (known !== undefined) return b.constant(type, ones * (known & 0xffn));
  return type.lanes ? b.node(Op.splat, type, [byte]) : b.binary(Op.mul, b.resize(byte, type), ones);
}

function storeEachByte(b: DagBuilder, to: Place, size: Node, byteAt: (index: Node) => Node): void {
  ifElse(b, compare(b, Condition.eq, size, 0), () => NOTHING, () => {
    doWhile(b, [b.constant(size.type, 0)], ([index]) => {
      b.store(byteAt(index), b.binary(Op.add, to.address, index), accessAt(to.access, 1));
      const next = b.offset(index, 1);
      return { next: [next], again: compare(b, Condition.ne, next, size) };
    });
    return NOTHING;
  });
}
