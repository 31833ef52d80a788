/**
 * Expansions of the float operations that need no runtime helper.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { doWhile, ifElse } from "../../../core/dag/structured.ts";
import { asInteger, storeBytes } from "../../../core/dag/value_type.ts";
import { floatFromNumber, formatOf } from "../../../core/support/float.ts";
import { comparesFloats } from "./conditions.ts";
import { type Expander, type Expansion, signBit } from "./expander.ts";
import { Temporary } from "./temporary.ts";

export const FLOATS: Partial<Record<Op, Expansion>> = {
  [Op.fsub]: ({ type, operands: [left, right] }, x) =>
    x.isLegal(Op.fadd, type) ? x.b.binary(Op.fadd, left, x.unary(Op.fneg, right)) : undefined,
  [Op.fneg]: changeSign,
  [Op.fabs]: changeSign,
  [Op.copysign]: changeSign,
  [Op.canonicalize]: ({ type, operands: [value] }, x) => x.b.binary(Op.fmul, value, floatFromNumber(type, 1)),
  [Op.minnum]: extremeNumber,
  [Op.maxnum]: extremeNumber,
  [Op.minimum]: extremum,
  [Op.maximum]: extremum,
  [Op.frem]: (node, x) => mustBeInline(node, x) ? remainder(node, x) : undefined,
  [Op.round]: (node, x) => mustBeInline(node, x) ? roundHalfAway(node, x) : undefined,
};

/** An integer that holds a float's sign bit, and the way back. */
interface SignWord {
  readonly word: Node;
  readonly sign: bigint;
  readonly replace: (word: Node) => Node;
}

/** The whole float as an integer; or, where none is that wide, its top byte by way of the stack. */
function signWord(value: Node, x: Expander): SignWord {
  const { type } = value;
  if (x.mayUse(asInteger(type))) {
    const word = x.bitcast(value, asInteger(type));
    return { word, sign: signBit(type.bits), replace: (changed) => x.bitcast(changed, type) };
  }
  const copy = Temporary.holding(value, x);
  const offset = x.lowering.layout.littleEndian ? storeBytes(type) - 1 : 0;
  const replace = (changed: Node): Node => {
    copy.write(changed, offset, 8);
    return copy.read(type);
  };
  return { word: copy.read(x.carrier(8), offset, 8), sign: signBit(8), replace };
}

function mustUnroll({ type }: Node, x: Expander): boolean {
  return type.lanes > 0 && !x.mayUse(asInteger(type));
}

function changeSign(node: Node, x: Expander): Node | undefined {
  if (mustUnroll(node, x)) return undefined;
  const { b } = x;
  const { op, operands } = node;
  const { word, sign, replace } = signWord(operands[0], x);
  if (op === Op.fneg) return replace(b.binary(Op.xor, word, sign));
  const magnitude = b.binary(Op.and, word, sign - 1n);
  if (op === Op.fabs) return replace(magnitude);
  return replace(b.binary(Op.or, magnitude, b.binary(Op.and, signWord(operands[1], x).word, sign)));
}

/** `minnum` and `maxnum` pass over a NaN. */
function extremeNumber({ op, type, operands: [left, right] }: Node, x: Expander): Node | undefined {
  if (!comparesFloats(type, x)) return undefined;
  const isBetter = op === Op.minnum ? x.compare(Condition.folt, right, left) : x.compare(Condition.folt, left, right);
  return x.choose(x.compare(Condition.funo, left, left), right, x.choose(isBetter, right, left));
}

/** `minimum` and `maximum` pass a NaN on, and put -0 below +0. */
function extremum(node: Node, x: Expander): Node | undefined {
  if (mustUnroll(node, x)) return undefined;
  const { b } = x;
  const [left, right] = node.operands;
  const { word, sign } = signWord(left, x);
  const isLeftNegative = x.compare(Condition.ne, b.binary(Op.and, word, sign), 0);
  const isTieLeft = b.binary(Op.and, x.compare(Condition.foeq, left, right), isLeftNegative);
  const isLeftLower = b.binary(Op.or, x.compare(Condition.folt, left, right), isTieLeft);
  const ordered = node.op === Op.minimum ? x.choose(isLeftLower, left, right) : x.choose(isLeftLower, right, left);
  return x.choose(x.compare(Condition.funo, left, right), b.binary(Op.fadd, left, right), ordered);
}

function mustBeInline({ type }: Node, { legality }: Expander): boolean {
  return legality.lacksRuntime !== undefined && !type.lanes && legality.classes.has(type) &&
    legality.classes.has(asInteger(type));
}

/** Adding a whole half would carry the float just below one half up to one. */
function roundHalfAway({ type, operands: [value] }: Node, x: Expander): Node {
  const { b } = x;
  const nearlyHalf = b.constant(type, floatFromNumber(type, 0.5) - 1n);
  return x.unary(Op.ftrunc, b.binary(Op.fadd, value, b.binary(Op.copysign, nearlyHalf, value)));
}

/** Exact, unlike `x - trunc(x / y) * y`. */
function remainder({ type, operands }: Node, x: Expander): Node {
  const { b } = x;
  const { exponentBits, fractionBits } = formatOf(type);
  const sign = signBit(type.bits);
  const infinity = (1n << BigInt(exponentBits)) - 1n << BigInt(fractionBits);
  const bits = operands.map((operand) => x.bitcast(operand, asInteger(type)));
  const [dividend, divisor] = bits.map((each) => b.binary(Op.and, each, sign - 1n));
  const isInvalid = b.binary(
    Op.or,
    x.compare(Condition.uge, dividend, infinity),
    x.compare(Condition.uge, b.binary(Op.add, divisor, -1), infinity),
  );
  const [magnitude] = ifElse(
    b,
    b.binary(Op.or, isInvalid, x.compare(Condition.ult, dividend, divisor)),
    () => [x.choose(isInvalid, infinity | signBit(fractionBits), dividend)],
    () => [reduceMagnitude(dividend, divisor, fractionBits, x)],
  );
  return x.bitcast(b.binary(Op.or, magnitude, b.binary(Op.and, bits[0], sign)), type);
}

/**
 * Long division of the significands, one step for each bit between the exponents. The operands are the bits of
 * finite floats, with `dividend >= divisor > 0`.
 */
function reduceMagnitude(dividend: Node, divisor: Node, fractionBits: number, x: Expander): Node {
  const { b } = x;
  const { type } = dividend;
  const counter = x.carrier(32);
  const [[high, highExponent], [low, lowExponent]] = [dividend, divisor].map((bits) => {
    const exponent = b.binary(Op.add, b.binary(Op.umax, x.shift(Op.lshr, bits, fractionBits), 1), -1);
    return [b.binary(Op.sub, bits, x.shift(Op.shl, exponent, fractionBits)), exponent];
  });
  const toNormal = (value: Node): Node => b.binary(Op.add, x.unary(Op.ctlz, value), fractionBits + 1 - type.bits);
  // With a subnormal divisor scaled up, one subtraction a step is enough.
  const scale = toNormal(low);
  const modulus = b.binary(Op.shl, low, scale);
  const steps = b.resize(b.binary(Op.add, b.binary(Op.sub, highExponent, lowExponent), scale), counter);
  const [doubled] = doWhile(b, [high, steps], ([value, left]) => {
    const reduced = b.binary(Op.umin, value, b.binary(Op.sub, value, modulus));
    return { next: [x.shift(Op.shl, reduced, 1), b.binary(Op.add, left, -1)], again: x.compare(Condition.ne, left, 0) };
  });
  const rest = b.binary(Op.lshr, doubled, b.binary(Op.add, scale, 1));
  const lift = b.binary(Op.umin, toNormal(rest), lowExponent);
  const exponent = x.shift(Op.shl, b.binary(Op.sub, lowExponent, lift), fractionBits);
  return x.choose(x.compare(Condition.eq, rest, 0), 0, b.binary(Op.add, exponent, b.binary(Op.shl, rest, lift)));
}
