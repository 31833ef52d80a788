/**
 * Expansions of the float operations that need no runtime helper.
 *
 * @module
 */

import { Condition } from "../../../core/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, storeBytes } from "../../../core/value_type.ts";
import { comparesFloats } from "./conditions.ts";
import { type Expander, type Expansion, signBit } from "./expander.ts";
import { Temporary } from "./temporary.ts";

export const FLOATS: Partial<Record<Op, Expansion>> = {
  [Op.fsub]: ({ type, operands: [left, right] }, x) =>
    x.isLegal(Op.fadd, type) ? x.b.binary(Op.fadd, left, x.unary(Op.fneg, right)) : undefined,
  [Op.fneg]: changeSign,
  [Op.fabs]: changeSign,
  [Op.copysign]: changeSign,
  [Op.minnum]: extremeNumber,
  [Op.maxnum]: extremeNumber,
  [Op.minimum]: extremum,
  [Op.maximum]: extremum,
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
  const copy = Temporary.holding(value, x), offset = x.lowering.layout.littleEndian ? storeBytes(type) - 1 : 0;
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
  const { b } = x, { op, operands } = node, { word, sign, replace } = signWord(operands[0], x);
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
  const { b } = x, [left, right] = node.operands, { word, sign } = signWord(left, x);
  const isLeftNegative = x.compare(Condition.ne, b.binary(Op.and, word, sign), 0);
  const isTieLeft = b.binary(Op.and, x.compare(Condition.foeq, left, right), isLeftNegative);
  const isLeftLower = b.binary(Op.or, x.compare(Condition.folt, left, right), isTieLeft);
  const ordered = node.op === Op.minimum ? x.choose(isLeftLower, left, right) : x.choose(isLeftLower, right, left);
  return x.choose(x.compare(Condition.funo, left, right), b.binary(Op.fadd, left, right), ordered);
}
