/**
 * Copying and filling blocks of memory. A short block of known size is cut into the widest pieces that
 * a register holds, the last of which may overlap its neighbour; any other goes to the C library, or
 * where there is none, takes a loop.
 *
 * @module
 */

import { type Access, accessAt, internAccess, plainAccess } from "../../../../core/dag/access.ts";
import type { DagBuilder } from "../../../../core/dag/builder.ts";
import { Condition } from "../../../../core/dag/condition.ts";
import { constantOf, type Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { doWhile, ifElse } from "../../../../core/dag/structured.ts";
import { i8, integer, storeBytes, type ValueType, vector } from "../../../../core/dag/value_type.ts";
import type { Call } from "../../../../core/ir/instruction.ts";
import { lowMask, nextPowerOfTwo } from "../../../../core/support/bits.ts";
import { GENERIC } from "../../../../core/target/address_space.ts";
import { allowsAlignment } from "../../../../core/target/legality.ts";
import { callRuntime, intType } from "../../../../core/target/runtime_call.ts";
import { favorsSize, type Lowering } from "../../../../core/target/target.ts";
import { widestInteger } from "../../../legalize/actions.ts";
import { compare } from "../operations.ts";
import { accessThrough, addOffset, addressInSpace, genericAddress, loadFrom, storeTo } from "../pointers.ts";
import type { Values } from "../values.ts";
import { argument, immediate, type Intrinsic, type IntrinsicTable, NOTHING } from "./intrinsic.ts";

/** A copy holds all its pieces in registers at once. */
const MOST_COPIED = 8;
const MOST_FILLED = 16;
/** Where the alternative is a loop, which is no smaller and keeps a local out of registers. */
const MOST_WITHOUT_RUNTIME = 32;

interface Place {
  readonly address: Node;
  readonly access: Access;
}

interface BlockPart {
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
function copy(helper: "memcpy" | "memmove" | undefined): Intrinsic {
  return ["void ptr ptr size i1", (values, call) => {
    const { b, lowering } = values;
    const to = placeOf(values, call, 0);
    const from = placeOf(values, call, 1);
    const size = b.resize(argument(values, call, 2), lowering.pointer);
    const access = weaker(to, from);
    const bytes = shortSize(size, mostInline(MOST_COPIED, helper, lowering), access, lowering);
    if (bytes !== undefined) copyInline(values, to, from, bytes);
    else if (helper && libraryReaches(to, lowering) && libraryReaches(from, lowering)) {
      callRuntime(b, lowering, helper, [to.address, from.address, size], []);
    } else {
      const move: Step = (type, offset) => {
        const source = within(values, from, offset, type);
        const target = within(values, to, offset, type);
        storeTo(values, loadFrom(values, type, source.address, source.access), target.address, target.access);
      };
      const sweep = (downwards: boolean): readonly Node[] => sweepBlock(values, size, access, move, downwards);
      if (helper !== "memmove") sweep(false);
      else {
        const [target, source] = to.access.addressSpace === from.access.addressSpace
          ? [to.address, from.address]
          : call.operands.slice(1, 3).map((pointer) => genericAddress(values, pointer));
        ifElse(b, compare(b, Condition.ugt, target, source), () => sweep(true), () => sweep(false));
      }
    }
    return NOTHING;
  }];
}

function fill(helper: string | undefined): Intrinsic {
  return ["void ptr i8 size i1", (values, call) => {
    const { b, lowering } = values;
    const to = placeOf(values, call, 0);
    const byte = argument(values, call, 1);
    const size = b.resize(argument(values, call, 2), lowering.pointer);
    const bytes = shortSize(size, mostInline(MOST_FILLED, helper, lowering), to.access, lowering);
    if (bytes !== undefined) {
      for (const { type, offset } of cut(bytes, to.access, lowering)) {
        storeTo(values, repeat(b, byte, type), b.offset(to.address, offset), accessAt(to.access, offset));
      }
    } else if (helper && libraryReaches(to, lowering)) {
      callRuntime(b, lowering, helper, [to.address, b.resize(byte, intType(lowering)), size], []);
    } else {
      sweepBlock(values, size, to.access, (type, offset) => {
        const { address, access } = within(values, to, offset, type);
        storeTo(values, repeat(b, byte, type), address, access);
      });
    }
    return NOTHING;
  }];
}

/** Reads everything before it writes, so the two places may overlap. */
export function copyInline(values: Values, to: Place, from: Place, bytes: number): void {
  const { b, lowering } = values;
  const pieces = cut(bytes, weaker(to, from), lowering);
  const loaded = pieces.map(({ type, offset }) =>
    loadFrom(values, type, b.offset(from.address, offset), accessAt(from.access, offset))
  );
  pieces.forEach(({ offset }, i) =>
    storeTo(values, loaded[i], b.offset(to.address, offset), accessAt(to.access, offset))
  );
}

function libraryReaches({ access }: Place, { target }: Lowering): boolean {
  return !target.legality.lacksRuntime && access.addressSpace === GENERIC;
}

function placeOf(values: Values, call: Call, index: number): Place {
  const pointer = call.operands[index + 1];
  const access = accessThrough(values, pointer, plainAccess(call.signature.parameters[index].align || 1));
  return {
    address: addressInSpace(values, pointer),
    access: immediate(call, 3) ? internAccess({ ...access, volatile: true }) : access,
  };
}

/** The widest type in which to move bytes. */
export function widestMove(lowering: Lowering): ValueType {
  const bytes = vector(16, i8);
  const allowsVectors = !lowering.function.signature.attributes.has("noimplicitfloat");
  const { legality } = lowering.target;
  return allowsVectors && legality.classes.has(bytes) ? bytes : legality.movedInteger ?? widestInteger(legality);
}

/** The access that is less aligned. */
function weaker(one: Place, other: Place): Access {
  return one.access.align <= other.access.align ? one.access : other.access;
}

function widestPiece({ align }: Access, lowering: Lowering): ValueType {
  const widest = widestMove(lowering);
  if (allowsAlignment(lowering.target.legality, storeBytes(widest), align)) return widest;
  return integer(Math.min(align * 8, widestInteger(lowering.target.legality).bits));
}

/** For size, only as many pieces as are about as long as a call and its arguments. */
function mostInline(usual: number, helper: string | undefined, lowering: Lowering): number {
  return helper !== undefined && favorsSize(lowering) ? usual / 2 : usual;
}

function shortSize(size: Node, mostPieces: number, access: Access, lowering: Lowering): number | undefined {
  const bytes = constantOf(size) ?? -1n;
  const most = lowering.target.legality.lacksRuntime ? MOST_WITHOUT_RUNTIME : mostPieces;
  return bytes >= 0n && bytes <= most * storeBytes(widestPiece(access, lowering)) ? Number(bytes) : undefined;
}

function cut(bytes: number, access: Access, lowering: Lowering): BlockPart[] {
  const widest = widestPiece(access, lowering);
  const pieces: BlockPart[] = [];
  const mayOverlap = !access.volatile && !lowering.target.legality.needsAlignment;
  for (let done = 0; done < bytes;) {
    const left = bytes - done;
    const covering = nextPowerOfTwo(left);
    const wanted = covering === left || mayOverlap && covering <= bytes ? covering : covering / 2;
    const type = wanted >= storeBytes(widest)
      ? widest
      : integer(Math.min(wanted * 8, widestInteger(lowering.target.legality).bits));
    pieces.push({ type, offset: Math.min(done, bytes - storeBytes(type)) });
    done += storeBytes(type);
  }
  return pieces;
}

/** `type`, with `byte` in each of its bytes. */
function repeat(b: DagBuilder, byte: Node, type: ValueType): Node {
  const ones = lowMask(type.bits) / 0xffn;
  const known = constantOf(byte);
  if (known !== undefined) return b.constant(type, ones * (known & 0xffn));
  return type.lanes ? b.node(Op.splat, type, [byte]) : b.binary(Op.mul, b.resize(byte, type), ones);
}

/** Handles one piece, at an offset that is a multiple of its size. */
type Step = (type: ValueType, offset: Node) => void;

function within(values: Values, { address, access }: Place, offset: Node, piece: ValueType): Place {
  return {
    address: addOffset(values, address, offset),
    access: accessAt(access, storeBytes(piece)),
  };
}

/** One loop over the widest pieces, and one over the bytes left at the top. */
function sweepBlock(values: Values, size: Node, access: Access, step: Step, downwards = false): readonly Node[] {
  const { b, lowering } = values;
  const widest = widestPiece(access, lowering);
  const start = b.constant(size.type, 0);
  const known = constantOf(size);
  const mask = BigInt(-storeBytes(widest));
  const middle = known === undefined ? b.binary(Op.and, size, mask) : b.constant(size.type, known & mask);
  const runs = widest === i8 ? [[i8, start, size] as const] : [[widest, start, middle], [i8, middle, size]] as const;
  for (const [type, low, high] of downwards ? runs.toReversed() : runs) {
    if (low === high) continue;
    const [first, last] = downwards ? [high, low] : [low, high];
    ifElse(b, compare(b, Condition.eq, low, high), () => NOTHING, () => {
      doWhile(b, [first], ([offset]) => {
        const next = b.offset(offset, downwards ? -storeBytes(type) : storeBytes(type));
        step(type, downwards ? next : offset);
        return { next: [next], again: compare(b, Condition.ne, next, last) };
      });
      return NOTHING;
    });
  }
  return NOTHING;
}
