/**
 * Arithmetic on float lanes. The spare bits of an unpacked type are never computed with, so they raise no exception.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { Op } from "../../../core/dag/op.ts";
import { bf16, type ValueType } from "../../../core/dag/value_type.ts";
import { floatFromNumber } from "../../../core/support/float.ts";
import type { ScalableBuilder, ScalableOperation } from "../../../core/target/scalable.ts";
import {
  destructive,
  dies,
  fusable,
  instruction,
  laneGovernor,
  merging,
  OVERWRITES_LAST,
  unary,
} from "./instructions.ts";
import { isPacked, letterOf } from "./registers.ts";

/** The mnemonic, the one that exchanges its operands, and the constants that it can take as its second. */
// deno-fmt-ignore
export const PREDICATED_FLOATS: ReadonlyMap<unknown, readonly [string, string, readonly number[]]> = new Map([
  [Op.fadd, ["fadd", "fadd", [0.5, 1]]], [Op.fsub, ["fsub", "fsubr", [0.5, 1]]], [Op.fmul, ["fmul", "fmul", [0.5, 2]]],
  [Op.fdiv, ["fdiv", "fdivr", []]], [Op.minnum, ["fminnm", "fminnm", [0, 1]]], [Op.maxnum, ["fmaxnm", "fmaxnm", [0, 1]]],
  [Op.minimum, ["fmin", "fmin", [0, 1]]], [Op.maximum, ["fmax", "fmax", [0, 1]]],
]);

// deno-fmt-ignore
const UNARY: ReadonlyMap<unknown, string> = new Map([
  [Op.fneg, "fneg"], [Op.fabs, "fabs"], [Op.sqrt, "fsqrt"], [Op.floor, "frintm"], [Op.ceil, "frintp"],
  [Op.ftrunc, "frintz"], [Op.rint, "frintx"], [Op.nearbyint, "frinti"], [Op.round, "frinta"], [Op.roundeven, "frintn"],
]);

const UNPREDICATED: readonly unknown[] = [Op.fadd, Op.fsub, Op.fmul];

/** By whether the product is negated, plus twice whether the addend is. */
const OVER_ADDEND = ["fmla", "fmls", "fnmls", "fnmla"];
const OVER_FACTOR = ["fmad", "fmsb", "fnmsb", "fnmad"];

export function isConstant(s: ScalableBuilder, node: Node, value: number): boolean {
  const { element } = node.type;
  return s.constantOf(node) === BigInt.asIntN(element.bits, floatFromNumber(element, value));
}

/** The instruction that overwrites `value`, if the other operand is one of its constants. */
export function withFloatImmediate(
  s: ScalableBuilder,
  mnemonic: string,
  choices: readonly number[],
  governor: Node,
  value: Node,
  other: Node,
): Node | undefined {
  const t = letterOf(value.type.element.bits);
  const found = choices.find((each) => isConstant(s, other, each));
  if (found === undefined) return undefined;
  return instruction(
    s,
    value.type,
    `${mnemonic} Z0.${t}, G1/m, Z0.${t}, #${found.toFixed(1)}`,
    [governor, value],
    OVERWRITES_LAST,
  );
}

function withoutNegation(s: ScalableBuilder, node: Node): [Node, boolean] {
  const meaning = s.meaningOf(node);
  return meaning?.verb === Op.fneg ? [meaning.operands[0], true] : [node, false];
}

/** `±x * y ± addend`, rounded once. With a `mask`, the other lanes keep the addend, which must then not be negated. */
export function fused(
  s: ScalableBuilder,
  type: ValueType,
  operands: readonly Node[],
  negations = 0,
  mask?: Node,
): Node {
  const t = letterOf(type.element.bits);
  const [[x, negatesX], [y, negatesY]] = operands.slice(0, 2).map((each) => withoutNegation(s, each));
  const [addend, negatesAddend] = mask ? [operands[2], false] : withoutNegation(s, operands[2]);
  const variant = negations ^ Number(negatesX !== negatesY) ^ 2 * Number(negatesAddend);
  const governor = mask ?? laneGovernor(s, type);
  const [overwritten, other] = dies(s, y) ? [y, x] : [x, y];
  return mask || dies(s, addend) || !dies(s, overwritten)
    ? instruction(s, type, `${OVER_ADDEND[variant]} Z0.${t}, G1/m, Z3.${t}, Z4.${t}`, [governor, addend, x, y])
    : instruction(s, type, `${OVER_FACTOR[variant]} Z0.${t}, G1/m, Z3.${t}, Z4.${t}`, [
      governor,
      overwritten,
      other,
      addend,
    ]);
}

/** The factors of a product that may be fused with a sum. */
export function contractible(s: ScalableBuilder, node: Node, flags: number): readonly Node[] | undefined {
  const factors = fusable(s, node, Op.fmul);
  return factors && flags & s.meaningOf(node)!.flags & Flag.contract ? factors : undefined;
}

function fusedSum(s: ScalableBuilder, { verb, type, operands: [x, y], flags }: ScalableOperation): Node | undefined {
  const subtracts = verb === Op.fsub;
  const second = contractible(s, y, flags);
  if (second) return fused(s, type, [...second, x], Number(subtracts));
  const first = contractible(s, x, flags);
  if (first) return fused(s, type, [...first, y], 2 * Number(subtracts));
  for (const [sum, term] of subtracts ? [] : [[x, y], [y, x]]) {
    const choice = fusable(s, term, Op.select);
    if (choice && (isConstant(s, choice[2], -0) || flags & Flag.nsz && isConstant(s, choice[2], 0))) {
      const product = contractible(s, choice[1], flags);
      if (product) return fused(s, type, [...product, sum], 0, choice[0]);
      return merging(s, { mnemonic: "fadd", letter: letterOf(type.element.bits) }, choice[0], sum, choice[1]);
    }
  }
  return undefined;
}

export function lowerFloat(s: ScalableBuilder, operation: ScalableOperation): Node | undefined {
  const { verb, type, operands } = operation;
  const [x, y] = operands;
  const letter = letterOf(type.element.bits);
  if (type.element === bf16 && verb !== Op.fneg && verb !== Op.fabs) return undefined;
  const governor = laneGovernor(s, type);
  const subtraction = verb === Op.fabs && type.element !== bf16 ? fusable(s, x, Op.fsub) : undefined;
  if (subtraction) {
    return destructive(s, { mnemonic: "fabd", reversed: "fabd", letter }, governor, subtraction[0], subtraction[1]);
  }
  if (UNARY.has(verb)) return unary(s, type, UNARY.get(verb)!, letter, governor, x);
  if (verb === Op.fma) return fused(s, type, operands);
  if (verb === Op.canonicalize) return merging(s, { mnemonic: "fminnm", letter }, governor, x, x);
  if (!PREDICATED_FLOATS.has(verb)) return undefined;
  const [mnemonic, reversed, choices] = PREDICATED_FLOATS.get(verb)!;
  const shorter = (verb === Op.fadd || verb === Op.fsub ? fusedSum(s, operation) : undefined) ??
    withFloatImmediate(s, mnemonic, choices, governor, x, y) ??
    withFloatImmediate(s, reversed, choices, governor, y, x);
  if (shorter) return shorter;
  return UNPREDICATED.includes(verb) && isPacked(type)
    ? instruction(s, type, `${mnemonic} Z0.${letter}, Z1.${letter}, Z2.${letter}`, operands)
    : destructive(s, { mnemonic, reversed, letter }, governor, x, y);
}
