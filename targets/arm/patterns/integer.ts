/**
 * Integer arithmetic. Most instructions take a flexible second operand: an immediate, or a register that is shifted on
 * its way.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { i32 } from "../../../core/dag/value_type.ts";
import type { Traits } from "../../../core/machine/form.ts";
import {
  all,
  bitXor,
  equal,
  isPowerOfTwo,
  less,
  log2,
  minus,
  plus,
  shiftRight,
  unsigned,
  within,
} from "../../../core/pattern/expressions.ts";
import { type Emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import {
  constant,
  type Expression,
  primitive,
  type Term,
  type Tree,
  tree,
  typed,
  type Variable,
} from "../../../core/pattern/term.ts";
import { add, and, ashr, lshr, mul, not, or, rotl, rotr, sextInReg, shl, sub } from "../../../core/pattern/trees.ts";
import { trailingZeros } from "../../../core/support/bits.ts";
import { asm, having, imm, type Piece, piece } from "../../kit/asm.ts";
import { c, k, n, negated, operations, w, x, y, z } from "../../kit/vocabulary.ts";
import { isImmediate, piecesOf } from "../immediates.ts";
import { R } from "../registers.ts";

export const isSmall = primitive("isImmediate", (value) => isImmediate(Number(value)));
const firstOfTwo = primitive("firstOfTwo", (value) => {
  const pieces = piecesOf(Number(BigInt.asUintN(32, value)));
  return BigInt(pieces.length === 2 ? pieces[0] : 0);
});

const lowestClear = primitive("lowestClear", (mask) => BigInt(trailingZeros(~mask, 32)));
const clearCount = (mask: Expression): Expression =>
  log2(plus(shiftRight(unsigned(inverted(mask), 32), lowestClear(mask)), 1));

export const inverted = (value: Expression): Expression => bitXor(value, -1);
export const literal = (value: Expression): Piece => piece`#${imm(unsigned(value, 32))}`;

/** What an operand matches, how it is written, and when it may be. */
export type Flexible = readonly [term: Term, text: Piece, when?: Expression];

const SHIFTS = [[shl, "lsl"], [lshr, "lsr"], [ashr, "asr"], [rotr, "ror"]] as const;

export function shifted(): Flexible[] {
  return [
    ...SHIFTS.flatMap(([shift, name]): Flexible[] => [
      [shift(y, constant(k)), piece`${R(y)}, ${name} #${imm(k)}`, within(k, 1, 31)],
      [shift(y, n), piece`${R(y)}, ${name} ${R(n)}`],
    ]),
    [rotl(y, constant(k)), piece`${R(y)}, ror #${imm(minus(32, k))}`, within(k, 1, 31)],
  ];
}

export const SETS: Piece = having({ writesFlags: true });

export const PLAIN: readonly Flexible[] = [[y, R(y)], [constant(c), literal(c), isSmall(c)]];

/** Lets a sum and its carry, or two equal comparisons, be one instruction. */
export function yielding(values: readonly string[], flags?: string, isSymmetric = false): Piece {
  const traits: Traits = { yields: { values, flags, isSymmetric }, writesFlags: flags !== undefined };
  return having(traits);
}

function word(match: Tree, output: Output | readonly Output[], when?: Expression, priority?: number): Pattern {
  return pattern(typed(i32, match), output, { when, priority });
}

export const withOperand = (mnemonic: string, second: Piece, first: Output = x): Emit =>
  asm`${mnemonic} ${R.out}, ${R(first)}, ${second}`;

/** The same with an immediate. One that is added or subtracted may later become the step of an access. */
function withLiteral(mnemonic: string, value: Expression, first: Output = x): Emit {
  return withOperand(mnemonic, piece`${literal(value)}${stepping(mnemonic)}`, first);
}

const STEPS: Readonly<Record<string, Traits["addsImmediate"]>> = { add: 1, sub: -1 };

function stepping(mnemonic: string): Piece {
  return having({ addsImmediate: STEPS[mnemonic] });
}

function flexible(): Pattern[] {
  const all = [...PLAIN, ...shifted()];
  const named = { add: "add", sub: "sub", and: "and", or: "orr", xor: "eor" };
  // A shift by a constant costs nothing, so it is worth doing again.
  const options = ([term, , when]: Flexible): Parameters<typeof pattern>[2] => ({
    when,
    recompute: term.kind === "tree" && when !== undefined,
  });
  return all.flatMap((operand) => {
    const [term, text, when] = operand;
    const isPlain = term.kind !== "tree";
    const yields = (op: Op): Piece | string =>
      isPlain && (op === Op.add || op === Op.sub) ? yielding([Op[op]], undefined, op === Op.add) : "";
    return [
      ...operations(
        i32,
        [x, term],
        named,
        (name, op) => withOperand(name, piece`${text}${yields(op)}${term.kind === "constant" ? stepping(name) : ""}`),
        options(operand),
      ),
      ...term === y ? [] : [pattern(typed(i32, sub(term, x)), withOperand("rsb", text), options(operand))],
      ...term.kind === "constant" ? [] : [
        word(and(x, not(term)), withOperand("bic", text), when),
        word(not(term), asm`mvn ${R.out}, ${text}`, when, 1),
      ],
      ...term.kind === "tree" ? [word(term, asm`mov ${R.out}, ${text}`, when)] : [],
    ];
  });
}

function awkwardConstants(): Pattern[] {
  const twice = (match: (left: Term, right: Term) => Tree, mnemonic: string, value: Expression): Pattern =>
    word(
      match(x, constant(c)),
      withLiteral(mnemonic, minus(value, firstOfTwo(value)), withLiteral(mnemonic, firstOfTwo(value))),
      firstOfTwo(value),
    );
  return [
    word(add(x, constant(c)), withLiteral("sub", negated(c)), isSmall(negated(c))),
    word(and(x, constant(c)), withLiteral("bic", inverted(c)), isSmall(inverted(c))),
    word(and(x, constant(c)), withOperand("ubfx", piece`#0, #${imm(log2(plus(c, 1)))}`), isPowerOfTwo(plus(c, 1))),
    word(
      and(x, constant(c)),
      asm`bfc ${R.tied(x)}, #${imm(lowestClear(c))}, #${imm(clearCount(c))}`,
      isPowerOfTwo(plus(shiftRight(unsigned(inverted(c), 32), lowestClear(c)), 1)),
    ),
    twice(add, "add", c),
    twice(add, "sub", negated(c)),
    twice(or, "orr", c),
  ];
}

function fields(): Pattern[] {
  const length = log2(plus(c, 1));
  const isWithin = (bits: Expression): Expression => all(less(0, k), within(plus(k, bits), 2, 32));
  return [
    word(
      and(lshr(x, constant(k)), constant(c)),
      withOperand("ubfx", piece`#${imm(k)}, #${imm(length)}`),
      all(isPowerOfTwo(plus(c, 1)), less(0, c), isWithin(length)),
      1,
    ),
    word(sextInReg(n, x), withOperand("sbfx", piece`#0, #${imm(n)}`)),
    ...[lshr, ashr].map((shift) =>
      word(sextInReg(n, shift(x, constant(k))), withOperand("sbfx", piece`#${imm(k)}, #${imm(n)}`), isWithin(n))
    ),
    ...([[8, "b"], [16, "h"]] as const).flatMap(([bits, size]) => [
      word(add(x, and(y, constant(2 ** bits - 1))), withOperand(`uxta${size}`, R(y))),
      word(add(x, sextInReg(bits, y)), withOperand(`sxta${size}`, R(y))),
    ]),
    ...operations(
      i32,
      [x],
      { ctlz: "clz", bswap: "rev", bitreverse: "rbit" },
      (name) => asm`${name} ${R.out}, ${R(x)}`,
    ),
    word(rotl(tree(Op.bswap, [x]), constant(16)), asm`rev16 ${R.out}, ${R(x)}`, undefined, 1),
    word(sextInReg(16, lshr(tree(Op.bswap, [x]), constant(16))), asm`revsh ${R.out}, ${R(x)}`, undefined, 1),
    word(tree(Op.cttz, [x]), asm`rbit ${R.out}, ${R(x)}\nclz ${R.out}, ${R.out}`),
  ];
}

/** A clamp to the range of a narrower integer. */
function saturations(): Pattern[] {
  const least = (value: Term): Tree => tree(Op.smax, [value, constant(k)]);
  const most = (value: Term): Tree => tree(Op.smin, [value, constant(c)]);
  const bits = log2(plus(c, 1));
  const isLimit = all(less(0, c), isPowerOfTwo(plus(c, 1)));
  return [
    ...operations(i32, [x, y], { saddSat: "qadd", ssubSat: "qsub" }, (name) => withOperand(name, R(y))),
    // Only where these are legal do their pairs reach selection.
    ...([[Op.smin, "gt"], [Op.smax, "lt"]] as const).flatMap(([op, code]) =>
      PLAIN.map(([term, text, when]) =>
        word(tree(op, [x, term]), asm`cmp ${R.tied(x)}, ${text}\nmov${code} ${R.out}, ${text}${SETS}`, when)
      )
    ),
    ...[least(most(x)), most(least(x))].flatMap((clamp) => [
      word(clamp, asm`ssat ${R.out}, #${imm(plus(bits, 1))}, ${R(x)}`, all(isLimit, equal(k, inverted(c)))),
      word(clamp, asm`usat ${R.out}, #${imm(bits)}, ${R(x)}`, all(isLimit, equal(k, 0))),
    ]),
  ];
}

function products(): Pattern[] {
  const scaled = (factor: Expression): Piece => piece`${R(x)}, lsl #${imm(log2(factor))}`;
  const isScale = (factor: Expression): Expression => all(within(factor, 2, 2 ** 31), isPowerOfTwo(factor));
  return [
    word(mul(x, y), withOperand("mul", piece`${R(y)}${yielding(["low"], undefined, true)}`)),
    word(mul(x, constant(c)), withOperand("add", scaled(minus(c, 1))), isScale(minus(c, 1))),
    word(mul(x, constant(c)), withOperand("rsb", scaled(plus(c, 1))), isScale(plus(c, 1))),
    word(add(mul(x, y), z), withOperand("mla", piece`${R(y)}, ${R(z)}`)),
    word(sub(z, mul(x, y)), withOperand("mls", piece`${R(y)}, ${R(z)}`)),
    ...operations(
      i32,
      [x, y],
      { mulhu: "umull", mulhs: "smull" },
      (name) => asm`${name} ${R.spare}, ${R.out}, ${R(x)}, ${R(y)}${yielding([name, "low"], undefined, true)}`,
    ),
  ];
}

/** It sets the carry that `op` asks about. */
export function carrying(op: Op, second: Piece): Emit {
  const name = op === Op.uaddOverflow || op === Op.saddOverflow ? "add" : "sub";
  return withOperand(`${name}s`, piece`${second}${yielding([name], name, name === "add")}`);
}

/** The upper word of a sum or a difference of two words each. */
function carries(): Pattern[] {
  const onward = (mnemonic: string, first: Variable, second: Piece): Emit =>
    withOperand(mnemonic, piece`${second}${having({ readsFlags: true })}`, first);
  return PLAIN.flatMap(([term, text, when = 1]) =>
    ([[add, Op.uaddOverflow, "adc"], [sub, Op.usubOverflow, "sbc"]] as const).flatMap(([join, op, mnemonic]) => {
      const carry = tree(op, [x, term]);
      const low = carrying(op, text);
      return [
        word(join(join(z, w), carry), [low, onward(mnemonic, z, R(w))], when, 2),
        word(join(z, carry), [low, onward(mnemonic, z, piece`#0`)], when, 1),
        ...join === add ? [word(add(add(z, constant(-1)), carry), [low, onward("sbc", z, piece`#0`)], when, 2)] : [],
      ];
    })
  );
}

export function integerPatterns(): Pattern[] {
  return [...flexible(), ...awkwardConstants(), ...fields(), ...saturations(), ...products(), ...carries()];
}
