/**
 * One test serves every rule: it builds random instances of the rule's tree, and compares values.
 *
 * @module
 */

import { isFloatCondition } from "../../core/dag/condition.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Family, isCustom, isTest, Op, OPS } from "../../core/dag/op.ts";
import {
  asInteger,
  bf16,
  f128,
  f16,
  f32,
  f64,
  f80,
  i1,
  i32,
  integer,
  type ValueType,
  vector,
} from "../../core/dag/value_type.ts";
import { compileRules, sharesType } from "../../core/pattern/rule.ts";
import type { Term, Tree, Variable } from "../../core/pattern/term.ts";
import { lowMask } from "../../core/support/bits.ts";
import type { Rule } from "../../core/support/exported.ts";
import { isNaNBits } from "../../core/support/float.ts";
import { Dice } from "./dice.ts";
import { openBuilder, randomInputs, show, valueOf } from "./expressions.ts";

const INTEGERS = [1, 2, 3, 8, 16, 32, 33, 64, 128].map(integer);
const FLOATS = [f16, bf16, f32, f64, f80, f128];

const givesFloat = (op: Op): boolean =>
  OPS[op].family === Family.float || [Op.fpext, Op.fptrunc, Op.sitofp, Op.uitofp].includes(op);

/** A random node that the term matches, or nothing if the types drawn do not fit together. */
function instantiate({ match, stage }: Rule, dice: Dice, b = openBuilder()): Node | undefined {
  const lanes = dice.below(5) === 0 ? 4 : 0;
  const isLegalized = stage === "late" || stage === undefined && dice.below(2) === 0;
  const shaped = (element: ValueType): ValueType => lanes ? vector(lanes, element) : element;
  const anyType = (): ValueType => shaped(dice.pick(dice.below(5) === 0 ? FLOATS : INTEGERS));
  const booleanFor = (type: ValueType): ValueType => !isLegalized ? shaped(i1) : lanes ? asInteger(type) : i32;
  const bound = new Map<Variable, Node>();
  const constants: bigint[] = [];
  let fits = true;

  function bind(variable: Variable, type: ValueType, make: () => Node): Node {
    if (!bound.has(variable)) bound.set(variable, make());
    fits &&= bound.get(variable)!.type === type;
    return bound.get(variable)!;
  }

  /** Often something is known about its bits. */
  function opaque(type: ValueType): Node {
    const parameter = b.parameter(0, type);
    if (type.kind === "float" || dice.below(2)) return parameter;
    return b.binary(dice.pick([Op.and, Op.lshr, Op.ashr, Op.shl]), parameter, dice.value(type));
  }

  /** Often related to the constant before it. */
  function someConstant(type: ValueType): Node {
    const last = constants.at(-1) ?? 0n;
    constants.push(
      dice.below(4) ? dice.value(type) : dice.pick([last, ~last, BigInt(type.bits) - last, 2n * BigInt(type.bits)]),
    );
    return b.constant(type, constants.at(-1)!);
  }

  function foreignType({ op, attribute }: Tree, type: ValueType): ValueType {
    if (op === Op.select) return lanes && dice.below(3) === 0 ? isLegalized ? i32 : i1 : booleanFor(type);
    const takesFloat = [Op.fpext, Op.fptrunc, Op.fptosi, Op.fptoui].includes(op) ||
      op === Op.setcc && (typeof attribute === "number" ? isFloatCondition(attribute) : dice.below(6) === 0);
    const from = shaped(dice.pick(takesFloat ? FLOATS : INTEGERS));
    if (isTest(op)) fits &&= type === booleanFor(from);
    else if (op === Op.trunc || op === Op.fptrunc) fits &&= from.bits > type.bits;
    else if ([Op.zext, Op.sext, Op.anyext, Op.bitcast, Op.fpext].includes(op)) fits &&= from.bits < type.bits;
    return from;
  }

  function build(term: Term, type: ValueType): Node {
    if (!fits || term.kind === "fragment") return b.parameter(0, type);
    if (term.kind === "variable") return bind(term, type, () => opaque(type));
    if (term.kind === "constant") {
      const { value } = term;
      return typeof value === "object"
        ? bind(value as Variable, type, () => someConstant(type))
        : b.constant(type, value);
    }
    const { op } = term;
    if (op !== Op.select && op !== Op.freeze && !isCustom(op)) {
      fits &&= givesFloat(op) === (type.kind === "float");
    }
    if (op === Op.bswap) fits &&= type.bits % 16 === 0;
    if (op === Op.sextInReg) fits &&= type.bits > 1;
    const from = sharesType(op, 0) ? type : foreignType(term, type);
    const operands = term.operands.map((operand, i) => build(operand, sharesType(op, i) ? type : from));
    const drawn = op === Op.setcc
      ? dice.condition(from)
      : op !== Op.sextInReg
      ? dice.below(2)
      : Math.min(dice.pick(INTEGERS).bits, type.bits - 1);
    const attribute = typeof term.attribute === "object" ? drawn : Number(term.attribute ?? 0);
    return b.node(op, type, operands, attribute, undefined, term.flags);
  }

  const root = build(match, dice.below(3) === 0 ? booleanFor(anyType()) : anyType());
  return fits ? root : undefined;
}

/** The options of `checkRule`. */
export interface RuleCheckOptions {
  /** About how many trees to try it on; 20 by default. */
  readonly instances?: number;
  /** 1 by default. */
  readonly seed?: number;
  /** What it matches never has a value, so it only has to fire. */
  readonly matchesOnlyPoison?: boolean;
}

/**
 * Throws if a rule changes a value, adds poison, or never fires.
 *
 * @example Catching a rule that rounds the wrong way
 * ```ts
 * import assert from "node:assert/strict";
 * import { kit } from "../../mod.ts";
 * import { checkRule } from "../../testing.ts";
 *
 * const { ashr, constant, rule, sdiv, x } = kit;
 * assert.throws(() => checkRule(rule("halve", sdiv(x, constant(2)), { to: ashr(x, constant(1)) })), /which gives/);
 * ```
 */
export function checkRule(subject: Rule, { instances = 20, seed = 1, matchesOnlyPoison }: RuleCheckOptions = {}): void {
  const dice = new Dice(seed);
  const apply = compileRules([subject]);
  const b = openBuilder();
  const context = { b, usesOf: (): number => 1, allows: (): boolean => true };
  let fired = 0;
  let compared = 0;
  for (
    let tries = 0;
    tries < instances * (compared ? 200 : 5000) && compared < instances * 8 && fired < instances * 20;
    tries++
  ) {
    const before = instantiate(subject, dice, b);
    const after = before && apply(before, context);
    if (before === undefined || after === undefined) continue;
    fired++;
    const describe = (): string => `${subject.name} turns ${show(before)} into ${show(after)}`;
    if (after.type !== before.type) throw new Error(`${describe()}, of another type`);
    for (let round = 0; round < 8; round++) {
      const input = randomInputs(dice);
      const filler = dice.bits(128);
      // A result may pick the bits that `anyext` left open, so those are not compared.
      const open = (valueOf(before, input, filler) ?? 0n) ^ (valueOf(before, input, ~filler) ?? 0n);
      const expected = valueOf(before, input, filler);
      const actual = valueOf(after, input, filler);
      if (expected === undefined) continue;
      compared++;
      const isNaN = (bits: bigint): boolean => before.type.kind === "float" && isNaNBits(before.type, bits);
      const agrees = actual !== undefined &&
        (((expected ^ actual) & ~open & lowMask(before.type.bits)) === 0n || isNaN(expected) && isNaN(actual));
      if (!agrees) throw new Error(`${describe()}, which gives ${actual} for ${expected}`);
    }
  }
  if ((matchesOnlyPoison ? fired : compared) === 0) throw new Error(`${subject.name} never fires`);
}
