/**
 * Arithmetic on integer lanes. It is done on whole containers, which are extended first if the spare bits would matter.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { bitLength, fitsSigned, lowMask } from "../../../core/support/bits.ts";
import type { ScalableBuilder, ScalableOperation } from "../../../core/target/scalable.ts";
import { isLogicalImmediate } from "../immediates.ts";
import { markExtended, packed } from "./conversions.ts";
import {
  allTrue,
  destructive,
  dies,
  fusable,
  generalFor,
  has,
  inGeneral,
  instruction,
  merging,
  OVERWRITES_LAST,
  retyped,
  SVE2,
  unary,
} from "./instructions.ts";
import { containerBits, containerLetter, isPacked, packedLike } from "./registers.ts";

/** The operations with a form that a predicate governs, and the mnemonic that exchanges its operands. */
// deno-fmt-ignore
export const PREDICATED: ReadonlyMap<unknown, readonly [mnemonic: string, reversed: string]> = new Map([
  [Op.add, ["add", "add"]], [Op.sub, ["sub", "subr"]], [Op.mul, ["mul", "mul"]], [Op.and, ["and", "and"]],
  [Op.or, ["orr", "orr"]], [Op.xor, ["eor", "eor"]], [Op.smin, ["smin", "smin"]], [Op.smax, ["smax", "smax"]],
  [Op.umin, ["umin", "umin"]], [Op.umax, ["umax", "umax"]], [Op.mulhs, ["smulh", "smulh"]],
  [Op.mulhu, ["umulh", "umulh"]], [Op.shl, ["lsl", "lslr"]], [Op.lshr, ["lsr", "lsrr"]], [Op.ashr, ["asr", "asrr"]],
  [Op.sdiv, ["sdiv", "sdivr"]], [Op.udiv, ["udiv", "udivr"]],
]);

// deno-fmt-ignore
const SATURATING: ReadonlyMap<unknown, string> = new Map([
  [Op.saddSat, "sqadd"], [Op.uaddSat, "uqadd"], [Op.ssubSat, "sqsub"], [Op.usubSat, "uqsub"],
]);

/** The operations whose low bits depend only on their operands' low bits. */
export const IGNORE_SPARE_BITS: readonly unknown[] = [Op.add, Op.sub, Op.mul, Op.and, Op.or, Op.xor];
const SIGNED: readonly unknown[] = [Op.smin, Op.smax, Op.ashr, Op.sdiv, Op.abs, Op.mulhs, Op.saddSat, Op.ssubSat];

/** How `add` and `dup` write a constant that is a byte, or a byte shifted by eight. */
export function shiftedByte(value: bigint, letter: string, fits: (byte: bigint) => boolean): string | undefined {
  if (fits(value)) return `#${value}`;
  return letter !== "b" && (value & 0xffn) === 0n && fits(value >> 8n) ? `#${value >> 8n}, lsl #8` : undefined;
}

const isUnsignedByte = (value: bigint): boolean => value >= 0n && value < 256n;
export const isSignedByte = (value: bigint): boolean => fitsSigned(value, 8);

function withImmediate(
  s: ScalableBuilder,
  mnemonic: string,
  value: Node,
  immediate: string | undefined,
): Node | undefined {
  const t = containerLetter(value.type);
  return immediate === undefined
    ? undefined
    : instruction(s, value.type, `${mnemonic} Z0.${t}, Z0.${t}, ${immediate}`, [value], OVERWRITES_LAST);
}

function unpredicated(s: ScalableBuilder, mnemonic: string, t: string, [x, y]: readonly Node[], needs?: string): Node {
  return instruction(s, x.type, `${mnemonic} Z0.${t}, Z1.${t}, Z2.${t}`, [x, y], { needs });
}

function predicated(s: ScalableBuilder, verb: Op, x: Node, y: Node): Node {
  const [mnemonic, reversed] = PREDICATED.get(verb)!;
  return destructive(s, { mnemonic, reversed, letter: containerLetter(x.type) }, allTrue(s), x, y);
}

/** `sum ± x * y` in the lanes that `governor` picks, and `sum` in the others. */
export function accumulateUnder(
  s: ScalableBuilder,
  governor: Node,
  sum: Node,
  factors: readonly Node[],
  subtracts: boolean,
): Node {
  const t = containerLetter(sum.type);
  return instruction(s, sum.type, `${subtracts ? "mls" : "mla"} Z0.${t}, G1/m, Z3.${t}, Z4.${t}`, [
    governor,
    sum,
    ...factors,
  ]);
}

/** `sum ± x * y`. */
function accumulate(s: ScalableBuilder, sum: Node, [x, y]: readonly Node[], subtracts: boolean): Node {
  const t = containerLetter(sum.type);
  const [overwritten, other] = dies(s, y) ? [y, x] : [x, y];
  if (dies(s, sum) || !dies(s, overwritten)) return accumulateUnder(s, allTrue(s), sum, [x, y], subtracts);
  return instruction(s, sum.type, `${subtracts ? "msb" : "mad"} Z0.${t}, G1/m, Z3.${t}, Z4.${t}`, [
    allTrue(s),
    overwritten,
    other,
    sum,
  ]);
}

/** `index` takes a small constant or a register, for its start and for its stride. */
function series(s: ScalableBuilder, type: ValueType, ...scalars: Node[]): Node {
  const t = containerLetter(type);
  const inputs: Node[] = [];
  const [start, stride] = scalars.map((scalar) =>
    scalar.op === Op.constant && fitsSigned(scalar.data as bigint, 5)
      ? `#${scalar.data}`
      : generalFor(t) + inputs.push(inGeneral(s.b, scalar, t))
  );
  return instruction(s, type, `index Z0.${t}, ${start}, ${stride}`, inputs);
}

export function step(s: ScalableBuilder, type: ValueType): Node {
  return series(s, type, s.b.constant(type.element, 0), s.b.constant(type.element, 1));
}

function scalarIn(s: ScalableBuilder, node: Node): Node | undefined {
  const meaning = s.meaningOf(node);
  return meaning?.verb === Op.splat ? meaning.operands[0] : undefined;
}

/** What the lanes go up by, if they start from zero. */
function strideOf(s: ScalableBuilder, node: Node): Node | undefined {
  const { verb, operands = [] } = s.meaningOf(node) ?? {};
  const one = s.b.constant(node.type.element, 1);
  if (verb === "step") return one;
  const by = (verb === Op.mul || verb === Op.shl) && s.meaningOf(operands[0])?.verb === "step"
    ? scalarIn(s, operands[1])
    : undefined;
  return by && s.b.binary(verb as Op, one, by);
}

/** `sum ± term` in one instruction with whatever gives the term. */
function fusedSum(s: ScalableBuilder, sum: Node, term: Node, subtracts: boolean): Node | undefined {
  const t = containerLetter(sum.type);
  const product = fusable(s, term, Op.mul);
  if (product) return accumulate(s, sum, product, subtracts);
  const choice = fusable(s, term, Op.select);
  if (choice && s.constantOf(choice[2]) === 0n) {
    const factors = fusable(s, choice[1], Op.mul);
    if (factors) return accumulateUnder(s, choice[0], sum, factors, subtracts);
    return merging(s, { mnemonic: subtracts ? "sub" : "add", letter: t }, choice[0], sum, choice[1]);
  }
  if (subtracts || !isPacked(sum.type)) return undefined;
  for (const [op, mnemonic] of has(s, "sve2") ? [[Op.lshr, "usra"], [Op.ashr, "ssra"]] as const : []) {
    const shift = fusable(s, term, op);
    const count = shift && s.constantOf(shift[1]);
    if (count && count > 0n && count < containerBits(sum.type)) {
      return instruction(s, sum.type, `${mnemonic} Z0.${t}, Z2.${t}, #${count}`, [sum, shift[0]], SVE2);
    }
  }
  const scaled = containerBits(sum.type) >= 32 ? fusable(s, term, Op.shl) : undefined;
  const count = scaled && s.constantOf(scaled[1]);
  return count && count > 0n && count <= 3n
    ? instruction(s, sum.type, `adr Z0.${t}, [Z1.${t}, Z2.${t}, lsl #${count}]`, [sum, scaled[0]])
    : undefined;
}

/** `max - min`, which is the distance between two lanes. */
function difference(s: ScalableBuilder, x: Node, y: Node): Node | undefined {
  for (const [most, least, isSigned] of [[Op.smax, Op.smin, true], [Op.umax, Op.umin, false]] as const) {
    const high = fusable(s, x, most);
    const low = fusable(s, y, least);
    if (high && low && (high[0] === low[0] && high[1] === low[1] || high[0] === low[1] && high[1] === low[0])) {
      return distance(s, x.type, high, isSigned);
    }
  }
  return undefined;
}

function distance(s: ScalableBuilder, type: ValueType, operands: readonly Node[], isSigned: boolean): Node {
  const mnemonic = isSigned ? "sabd" : "uabd";
  const [x, y] = operands.map((each) => packed(s, each, isSigned));
  const wide = destructive(s, { mnemonic, reversed: mnemonic, letter: containerLetter(type) }, allTrue(s), x, y);
  return retyped(s.b, markExtended(wide, type.element.bits, false), type);
}

export function lowerAverage(s: ScalableBuilder, { type, operands, attribute }: ScalableOperation): Node | undefined {
  if (!has(s, "sve2")) return undefined;
  const mnemonic = ["uhadd", "shadd", "urhadd", "srhadd"][attribute];
  const [x, y] = operands.map((each) => packed(s, each, (attribute & 1) !== 0));
  const how = { mnemonic, reversed: mnemonic, letter: containerLetter(type), traits: SVE2 };
  return retyped(s.b, destructive(s, how, allTrue(s), x, y), type);
}

function lowerSum(s: ScalableBuilder, x: Node, y: Node, subtracts: boolean): Node {
  const { type } = x;
  const t = containerLetter(type);
  const stride = subtracts ? undefined : strideOf(s, x);
  if (stride && scalarIn(s, y)) return series(s, type, scalarIn(s, y)!, stride);
  const right = s.constantOf(y);
  const left = subtracts ? s.constantOf(x) : undefined;
  const byte = (value: bigint): string | undefined =>
    shiftedByte(BigInt.asUintN(type.element.bits, value), t, isUnsignedByte);
  const [same, opposite] = subtracts ? ["sub", "add"] : ["add", "sub"];
  return fusedSum(s, x, y, subtracts) ?? (subtracts ? difference(s, x, y) : fusedSum(s, y, x, false)) ??
    (right === undefined
      ? undefined
      : withImmediate(s, same, x, byte(right)) ?? withImmediate(s, opposite, x, byte(-right))) ??
    (left === undefined ? undefined : withImmediate(s, "subr", y, byte(left))) ??
    unpredicated(s, same, t, [x, y]);
}

/** How `and` and `dupm` write a constant for each container, if they can. The spare bits are free to choose. */
export function logicalImmediate(type: ValueType, value: bigint): string | undefined {
  const width = containerBits(type);
  const { bits } = type.element;
  const low = BigInt.asUintN(bits, value);
  const repeats = (unit: bigint, size: number): bigint => unit * (lowMask(64) / lowMask(size));
  const found = [low, BigInt.asUintN(width, value), repeats(low, bits) & lowMask(width)]
    .find((each) => isLogicalImmediate(repeats(each, width), 64));
  return found === undefined ? undefined : `#0x${found.toString(16)}`;
}

function complemented(s: ScalableBuilder, node: Node): Node | undefined {
  const meaning = s.meaningOf(node);
  return meaning?.verb === Op.xor && s.constantOf(meaning.operands[1]) === -1n ? meaning.operands[0] : undefined;
}

function lowerLogic(s: ScalableBuilder, verb: Op, x: Node, y: Node): Node {
  const { type } = x;
  const [mnemonic] = PREDICATED.get(verb)!;
  const right = s.constantOf(y);
  if (verb === Op.xor && right === -1n) return unary(s, type, "not", containerLetter(type), allTrue(s), x);
  const immediate = right === undefined ? undefined : logicalImmediate(type, right);
  if (immediate) return withImmediate(s, mnemonic, x, immediate)!;
  for (const [kept, other] of verb === Op.and ? [[x, y], [y, x]] : []) {
    const cleared = complemented(s, other);
    if (cleared) return unpredicated(s, "bic", "d", [kept, cleared]);
  }
  return unpredicated(s, mnemonic, "d", [x, y]);
}

function lowerShift(s: ScalableBuilder, verb: Op, x: Node, y: Node): Node {
  const { type } = x;
  const { bits } = type.element;
  const t = containerLetter(type);
  const count = s.constantOf(y);
  const stride = verb === Op.shl && s.meaningOf(x)?.verb === "step" ? scalarIn(s, y) : undefined;
  if (stride) {
    return series(s, type, s.b.constant(type.element, 0), s.b.binary(Op.shl, s.b.constant(type.element, 1), stride));
  }
  const source = verb === Op.shl ? retyped(s.b, x, packedLike(type)) : packed(s, x, verb === Op.ashr);
  const shifted = count !== undefined && count > 0n && count < bits
    ? instruction(s, source.type, `${PREDICATED.get(verb)![0]} Z0.${t}, Z1.${t}, #${count}`, [source])
    : predicated(s, verb, source, packed(s, y, false));
  return retyped(s.b, shifted, type);
}

function lowerProduct(s: ScalableBuilder, x: Node, y: Node): Node {
  const { type } = x;
  const right = s.constantOf(y);
  const stride = s.meaningOf(x)?.verb === "step" ? scalarIn(s, y) : undefined;
  if (stride) return series(s, type, s.b.constant(type.element, 0), stride);
  if (right !== undefined && isSignedByte(right)) return withImmediate(s, "mul", x, `#${right}`)!;
  return has(s, "sve2") ? unpredicated(s, "mul", containerLetter(type), [x, y], "sve2") : predicated(s, Op.mul, x, y);
}

/** `asrd` shifts toward zero. */
function divideByPowerOfTwo(s: ScalableBuilder, x: Node, divisor: bigint | undefined): Node | undefined {
  const size = divisor === undefined ? 0n : divisor < 0n ? -divisor : divisor;
  if (size < 2n || (size & size - 1n) !== 0n) return undefined;
  const t = containerLetter(x.type);
  const quotient = instruction(
    s,
    x.type,
    `asrd Z0.${t}, G1/m, Z0.${t}, #${bitLength(size) - 1}`,
    [allTrue(s), x],
    OVERWRITES_LAST,
  );
  return divisor! < 0n ? s.make(Op.sub, x.type, [s.constant(x.type, 0), quotient]) : quotient;
}

function lowerPacked(s: ScalableBuilder, { verb, type, operands }: ScalableOperation): Node | undefined {
  const [x, y] = operands;
  const { bits } = type.element;
  const t = containerLetter(type);
  const right = y && s.constantOf(y);
  const alone = (mnemonic: string, value = x): Node => unary(s, type, mnemonic, t, allTrue(s), value);
  const saturating = SATURATING.get(verb);
  if (saturating) {
    const isPlain = right !== undefined && (right >= 0n || saturating[0] === "u");
    return withImmediate(
      s,
      saturating,
      x,
      isPlain ? shiftedByte(BigInt.asUintN(bits, right), t, isUnsignedByte) : undefined,
    ) ??
      unpredicated(s, saturating, t, operands);
  }
  switch (verb) {
    case Op.smin:
    case Op.smax:
    case Op.umin:
    case Op.umax: {
      const isSigned = SIGNED.includes(verb);
      const limit = right === undefined || isSigned ? right : BigInt.asUintN(bits, right);
      const fits = limit !== undefined && (isSigned ? isSignedByte : isUnsignedByte)(limit);
      return withImmediate(s, PREDICATED.get(verb)![0], x, fits ? `#${limit}` : undefined) ?? predicated(s, verb, x, y);
    }
    case Op.mulhs:
    case Op.mulhu:
      return has(s, "sve2")
        ? unpredicated(s, PREDICATED.get(verb)![0], t, operands, "sve2")
        : predicated(s, verb, x, y);
    case Op.sdiv:
    case Op.udiv:
      return (verb === Op.sdiv ? divideByPowerOfTwo(s, x, right) : undefined) ??
        (bits < 32 ? undefined : predicated(s, verb, x, y));
    case Op.abs: {
      const subtraction = s.meaningOf(x);
      const isExact = subtraction?.verb === Op.sub && (subtraction.flags & Flag.nsw) !== 0 && s.isUsedOnce(x);
      return isExact ? distance(s, type, subtraction.operands, true) : alone("abs");
    }
    case Op.ctpop:
      return alone("cnt");
    case Op.ctlz:
      return alone("clz");
    case Op.cttz:
      return alone("clz", alone("rbit"));
    case Op.bitreverse:
      return alone("rbit");
    case Op.bswap:
      return bits === 8 ? undefined : alone("revb");
    default:
      return undefined;
  }
}

/** Does the operation on containers, with the lanes at their bottom or at their top. */
function lowerUnpacked(s: ScalableBuilder, { verb, type, operands }: ScalableOperation): Node | undefined {
  const wide = packedLike(type);
  const { bits } = type.element;
  const spare = s.constant(wide, containerBits(type) - bits);
  const isSigned = SIGNED.includes(verb);
  const of = (op: Op, ...inputs: Node[]): Node => s.make(op, wide, inputs);
  const extended = (): Node[] => operands.map((each) => packed(s, each, isSigned));
  const plain = operands.map((each) => retyped(s.b, each, wide));
  const down = (value: Node): Node => markExtended(of(isSigned ? Op.ashr : Op.lshr, value, spare), bits, isSigned);
  const result = (value: Node): Node => retyped(s.b, value, type);
  if (SATURATING.has(verb)) return result(down(of(verb as Op, ...plain.map((each) => of(Op.shl, each, spare)))));
  switch (verb) {
    case Op.smin:
    case Op.smax:
    case Op.umin:
    case Op.umax:
    case Op.sdiv:
    case Op.udiv:
    case Op.abs:
    case Op.ctpop:
      return result(of(verb, ...extended()));
    case Op.mulhs:
    case Op.mulhu:
      return result(of(Op.lshr, of(Op.mul, ...extended()), s.constant(wide, bits)));
    case Op.ctlz:
      return result(of(Op.sub, of(verb, ...extended()), spare));
    case Op.cttz:
      return result(of(verb, of(Op.or, plain[0], s.constant(wide, 1n << BigInt(bits)))));
    case Op.bitreverse:
    case Op.bswap:
      return result(down(of(verb, plain[0])));
    default:
      return undefined;
  }
}

export function lowerInteger(s: ScalableBuilder, operation: ScalableOperation): Node | undefined {
  const { verb, type, operands: [x, y] } = operation;
  switch (verb) {
    case Op.add:
    case Op.sub:
      return lowerSum(s, x, y, verb === Op.sub);
    case Op.mul:
      return lowerProduct(s, x, y);
    case Op.and:
    case Op.or:
    case Op.xor:
      return lowerLogic(s, verb, x, y);
    case Op.shl:
    case Op.lshr:
    case Op.ashr:
      return lowerShift(s, verb, x, y);
    default:
      return (isPacked(type) ? lowerPacked : lowerUnpacked)(s, operation);
  }
}
