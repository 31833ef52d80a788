/**
 * Breaks a member down into the parts that a convention places, as SelectionDAG's vector type breakdown does. Only IR
 * that other compilers cut in the same way can be called.
 *
 * A scalar is widened or split. A vector that is no part type takes the first of these ways that leads to one:
 *
 *   widen       more lanes, if the convention prefers that      <4 x i8>  as <16 x i8> on x86-64
 *   promote     wider integer lanes                             <4 x i8>  as <4 x i16> on AArch64
 *   widen       more lanes                                      <3 x i32> as <4 x i32>
 *   split       equal pieces                                    <8 x i32> as two <4 x i32>
 *   scalarize   each lane as a scalar                           <3 x i8>  as three i32
 *
 * A count of lanes that is no power of two is widened to the next one, or else scalarized.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, i1, integer, totalBits, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { nextPowerOfTwo } from "../../../core/support/bits.ts";
import type { Convention } from "../../../core/target/convention.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { type Cut, cutOf, floatHalves, fromFloatHalves, join, joinVector, splitInteger, splitVector } from "./parts.ts";

/** No register holds more than so many bits. */
const WIDEST_REGISTER = 512;

function isPartType(type: ValueType, { partTypes }: Convention, { target }: Lowering): boolean {
  return target.legality.classes.has(type) || partTypes?.extra?.includes(type) === true;
}

export function breakDown(member: ValueType, convention: Convention, lowering: Lowering): Cut {
  const exception = convention.partTypes?.exception?.(member);
  if (exception) return exception;
  if (!member.lanes) return breakDownScalar(member, convention, lowering);
  const isPart = (type: ValueType | undefined): boolean => type !== undefined && isPartType(type, convention, lowering);
  const whole = [member, convention.partTypes?.widened?.(member), ...roomier(member)].find(isPart);
  if (whole) return { type: whole, count: 1 };
  if (convention.partTypes?.goesInWords?.(member)) return inWords({ type: member, count: 1 }, lowering.pointer);

  const { element, lanes } = member;
  const longestPiece = lanes === nextPowerOfTwo(lanes) ? lanes / 2 : 1;
  for (let length = longestPiece; length >= 1; length /= 2) {
    const piece = vector(length, element);
    if (isPart(piece)) return { type: piece, count: lanes / length };
  }
  const asBits = convention.partTypes?.integerLanes?.includes(element);
  const lane = breakDownScalar(asBits ? asInteger(element) : element, convention, lowering);
  return { type: lane.type, count: lanes * nextPowerOfTwo(lane.count) };
}

function breakDownScalar(type: ValueType, convention: Convention, lowering: Lowering): Cut {
  const cut = isPartType(type, convention, lowering) ? { type, count: 1 } : cutOf(type, lowering);
  const { widensTo } = convention;
  return widensTo && cut.type.kind === "integer" && cut.type.bits < widensTo.bits ? { type: widensTo, count: 1 } : cut;
}

/** The vectors that could hold all of one, the best first. */
function roomier({ element, lanes, bits, kind }: ValueType): ValueType[] {
  if (lanes === 1 || lanes > WIDEST_REGISTER) return [];
  if (lanes !== nextPowerOfTwo(lanes)) return [vector(nextPowerOfTwo(lanes), element)];
  const types: ValueType[] = [];
  if (kind === "integer") {
    for (let wider = nextPowerOfTwo(bits + 1); wider <= 64; wider *= 2) types.push(vector(lanes, integer(wider)));
  }
  for (let more = lanes * 2; more * Math.max(8, bits) <= WIDEST_REGISTER; more *= 2) types.push(vector(more, element));
  return types;
}

/** The same vectors, each cut into words. One that is shorter than a word takes its low bits. */
export function inWords(vectors: Cut, word: ValueType): Cut {
  return { type: word, count: vectors.count * Math.ceil(totalBits(vectors.type) / word.bits), vectors };
}

/** The vectors that the words of such a cut make. Any other parts stay as they are. */
export function outOfWords(b: DagBuilder, parts: readonly Node[], { type, count, vectors }: Cut): readonly Node[] {
  if (!vectors) return parts;
  const bits = totalBits(vectors.type);
  if (bits < type.bits) return parts.map((word) => b.reinterpret(b.resize(word, integer(bits)), vectors.type));
  const lanes = count / vectors.count;
  return Array.from({ length: vectors.count }, (_, i) => {
    const words = b.node(Op.buildVector, vector(lanes, type), parts.slice(i * lanes, (i + 1) * lanes));
    return b.reinterpret(words, vectors.type);
  });
}

/** The parts, in memory order. `extension` fills the bits that an integer leaves over. */
export function toParts(
  b: DagBuilder,
  value: Node,
  { type, count, vectors }: Cut,
  extension: Op,
  convention: Convention,
  lowering: Lowering,
): Node[] {
  const whole = value.type;
  if (type === whole) return [value];
  if (vectors) {
    const bits = totalBits(whole);
    if (totalBits(vectors.type) < type.bits) return [b.resize(b.reinterpret(value, integer(bits)), type, Op.anyext)];
    const each = { type, count: count / vectors.count };
    return toParts(b, value, vectors, extension, convention, lowering)
      .flatMap((part) =>
        toParts(b, b.reinterpret(part, vector(each.count, type)), each, extension, convention, lowering)
      );
  }
  if (type.lanes) {
    if (type.element === whole.element) return splitVector(b, value, type, count);
    if (type.lanes * count !== whole.lanes) {
      const recast = b.node(Op.bitcast, vector(type.lanes * count, type.element), [value]);
      return count === 1 ? [recast] : splitVector(b, recast, type, count);
    }
    const promoted = b.node(Op.anyext, vector(whole.lanes, type.element), [value]);
    return count === 1 ? [promoted] : splitVector(b, promoted, type, count);
  }
  if (whole.lanes) {
    const each = { type, count: count / whole.lanes };
    return Array.from({ length: whole.lanes }, (_, i) => {
      const lane = b.node(Op.extractElement, whole.element, [value, b.constant(lowering.pointer, i)]);
      if (isConverted(whole, type)) return [b.node(Op.fpext, type, [lane])];
      return toParts(b, lane, each, Op.anyext, convention, lowering);
    }).flat();
  }
  if (type.kind === "float" && count === 2) return floatHalves(b, value, type, lowering);
  if (type.kind === "float") return [intoRegister(b, value, type, convention, lowering)];
  const fill = extension === Op.anyext ? usualExtension(whole) : extension;
  const bits = b.resize(b.reinterpret(value, asInteger(whole)), integer(type.bits * count), fill);
  return count === 1 ? [bits] : splitInteger(b, bits, type, lowering);
}

/** A narrow float keeps its bits in a wider one's register, unless it is a vector's only lane. */
function isConverted(whole: ValueType, part: ValueType): boolean {
  return whole.lanes === 1 && part.kind === "float" && part.bits > whole.bits;
}

/** An `int` that no attribute describes is a helper's, and those are signed. */
function usualExtension(type: ValueType): Op {
  return type === i1 ? Op.zext : type.bits === 32 ? Op.sext : Op.anyext;
}

/** The inverse of `toParts`. It trusts no bits beyond the value's own. */
export function fromParts(b: DagBuilder, parts: readonly Node[], whole: ValueType, lowering: Lowering): Node {
  const { type } = parts[0];
  if (type === whole) return parts[0];
  if (type.lanes && type.element === whole.element) return joinVector(b, parts, whole);
  if (type.lanes && type.lanes * parts.length !== whole.lanes) {
    return b.node(Op.bitcast, whole, [joinVector(b, parts, vector(type.lanes * parts.length, type.element))]);
  }
  if (type.lanes) return b.node(Op.trunc, whole, [joinVector(b, parts, vector(whole.lanes, type.element))]);
  if (isConverted(whole, type)) return b.node(Op.buildVector, whole, [b.node(Op.fptrunc, whole.element, parts)]);
  if (whole.lanes) {
    const step = parts.length / whole.lanes;
    const lanes = Array.from(
      { length: whole.lanes },
      (_, i) => fromParts(b, parts.slice(i * step, (i + 1) * step), whole.element, lowering),
    );
    return b.node(Op.buildVector, whole, lanes);
  }
  if (type.kind === "float" && parts.length === 2) return fromFloatHalves(b, parts, whole, lowering);
  return type.kind === "float" ? outOfRegister(b, parts[0], whole, lowering) : join(b, parts, whole, lowering);
}

/** A narrow float lies in a float register as it would at the start of memory. */
function shiftWithin(register: ValueType, part: ValueType, { layout }: Lowering): number {
  return layout.littleEndian || register.kind !== "float" ? 0 : register.bits - part.bits;
}

/** The bits of a part, in a type that is at least as large or that drops only its padding. */
export function intoRegister(
  b: DagBuilder,
  part: Node,
  register: ValueType,
  { boxesFloats }: Convention,
  lowering: Lowering,
): Node {
  const { type } = part;
  if (type === register) return part;
  if (totalBits(type) === totalBits(register)) return b.reinterpret(part, register);
  if (type.lanes) return splitVector(b, part, register, 1)[0];
  const word = asInteger(register);
  const shift = shiftWithin(register, type, lowering);
  let bits = b.resize(b.reinterpret(part, asInteger(type)), word, Op.anyext);
  if (boxesFloats && register.kind === "float") bits = b.binary(Op.or, bits, -1n << BigInt(type.bits));
  if (shift > 0) bits = b.binary(Op.shl, bits, shift);
  return b.reinterpret(bits, register);
}

/** The inverse of `intoRegister`. */
export function outOfRegister(b: DagBuilder, held: Node, part: ValueType, lowering: Lowering): Node {
  const { type } = held;
  if (type === part) return held;
  if (totalBits(type) === totalBits(part)) return b.reinterpret(held, part);
  if (part.lanes) return joinVector(b, [held], part);
  const shift = shiftWithin(type, part, lowering);
  const bits = b.reinterpret(held, asInteger(type));
  return b.reinterpret(b.resize(shift > 0 ? b.binary(Op.lshr, bits, shift) : bits, asInteger(part), Op.anyext), part);
}
