/**
 * Integer arithmetic.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { i32 } from "../../../core/dag/value_type.ts";
import {
  all,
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
import { add, and, ashr, lshr, mul, not, or, rotl, sextInReg, sub } from "../../../core/pattern/trees.ts";
import { trailingZeros } from "../../../core/support/bits.ts";
import { asm, having, imm, type Piece, piece } from "../../kit/asm.ts";
import { c, k, n, negated, operations, w, x, y, z } from "../../kit/vocabulary.ts";
import type { InstructionSet, Shape } from "../instruction_set.ts";
import { R } from "../registers.ts";
import type { Subtarget } from "../subtarget.ts";
import {
  carrying,
  computing,
  inverted,
  plain,
  SETS,
  shifted,
  SHIFTS,
  withLiteral,
  withOperand,
  yielding,
} from "./operands.ts";

const lowestClear = primitive("lowestClear", (mask) => BigInt(trailingZeros(~mask, 32)));
const clearCount = (mask: Expression): Expression =>
  log2(plus(shiftRight(unsigned(inverted(mask), 32), lowestClear(mask)), 1));

export function word(match: Tree, output: Output | readonly Output[], when?: Expression, priority?: number): Pattern {
  return pattern(typed(i32, match), output, { when, priority });
}

export function unary(set: InstructionSet, mnemonic: string): Emit {
  return set.instruction(mnemonic, piece`${R.out}, ${R(x)}`, "registers");
}

function flexible(set: InstructionSet): Pattern[] {
  const named = { add: "add", sub: "sub", and: "and", or: "orr", xor: "eor" };
  return [...plain(set), ...shifted(set)].flatMap(([term, text, when, shape]) => {
    // A shift by a constant costs nothing, so it is worth doing again.
    const options = { when, recompute: term.kind === "tree" && when !== undefined };
    const yields = (op: Op): Piece | string =>
      shape && (op === Op.add || op === Op.sub) ? yielding([Op[op]], undefined, op === Op.add) : "";
    return [
      ...operations(
        i32,
        [x, term],
        named,
        (name, op) => computing(set, name, piece`${text}${yields(op)}`, shape),
        options,
      ),
      ...term === y ? [] : [pattern(typed(i32, sub(term, x)), computing(set, "rsb", text, shape), options)],
      ...term.kind === "constant" ? [] : [
        word(and(x, not(term)), computing(set, "bic", text, shape), when),
        word(not(term), set.instruction("mvn", piece`${R.out}, ${text}`, shape), when, 1),
      ],
    ];
  });
}

function shifts(set: InstructionSet): Pattern[] {
  return [
    ...SHIFTS.flatMap(([shift, name]) => [
      word(shift(x, constant(k)), withLiteral(set, name, k), within(k, 1, 31)),
      word(shift(x, y), computing(set, name, R(y), "registers")),
    ]),
    word(rotl(x, constant(k)), withLiteral(set, "ror", minus(32, k)), within(k, 1, 31)),
  ];
}

function awkwardConstants(set: InstructionSet): Pattern[] {
  const { isSmall, addendsOf, piecesOf } = set;
  function twice(match: (left: Term, right: Term) => Tree, mnemonic: string, value: Expression): Pattern {
    const first = primitive(match === add ? "firstOfTwoAddends" : "firstOfTwoPieces", (whole) => {
      const pieces = (match === add ? addendsOf : piecesOf)(Number(BigInt.asUintN(32, whole)));
      return BigInt(pieces.length === 2 ? pieces[0] : 0);
    })(value);
    const output = withLiteral(set, mnemonic, minus(value, first), withLiteral(set, mnemonic, first));
    return word(match(x, constant(c)), output, first);
  }

  return [
    word(add(x, constant(c)), withLiteral(set, "sub", negated(c)), isSmall(negated(c))),
    word(and(x, constant(c)), withLiteral(set, "bic", inverted(c)), isSmall(inverted(c))),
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

function fields(set: InstructionSet): Pattern[] {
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
    ...operations(
      i32,
      [x],
      { ctlz: "clz", bswap: "rev", bitreverse: "rbit" },
      (name) => unary(set, name),
    ),
    word(rotl(tree(Op.bswap, [x]), constant(16)), unary(set, "rev16"), undefined, 1),
    word(sextInReg(16, lshr(tree(Op.bswap, [x]), constant(16))), unary(set, "revsh"), undefined, 1),
    word(tree(Op.cttz, [x]), asm`rbit ${R.out}, ${R(x)}\nclz ${R.out}, ${R.out}`),
  ];
}

/** What the least microcontrollers lack. */
function signalProcessing(): Pattern[] {
  return [
    ...([[8, "b"], [16, "h"]] as const).flatMap(([bits, size]) => [
      word(add(x, and(y, constant(2 ** bits - 1))), withOperand(`uxta${size}`, R(y))),
      word(add(x, sextInReg(bits, y)), withOperand(`sxta${size}`, R(y))),
    ]),
    ...operations(i32, [x, y], { saddSat: "qadd", ssubSat: "qsub" }, (name) => withOperand(name, R(y))),
  ];
}

/** A clamp to the range of a narrower integer. */
function saturations(set: InstructionSet): Pattern[] {
  const least = (value: Term): Tree => tree(Op.smax, [value, constant(k)]);
  const most = (value: Term): Tree => tree(Op.smin, [value, constant(c)]);
  const bits = log2(plus(c, 1));
  const isLimit = all(less(0, c), isPowerOfTwo(plus(c, 1)));
  return [
    // Only where these are legal do their pairs reach selection.
    ...([[Op.smin, "gt"], [Op.smax, "lt"]] as const).flatMap(([op, code]) =>
      plain(set).map(([term, text, when]) =>
        word(
          tree(op, [x, term]),
          asm`cmp ${R.tied(x)}, ${text}\n${set.onlyIf(code)}mov${code} ${R.out}, ${text}${SETS}`,
          when,
        )
      )
    ),
    ...[least(most(x)), most(least(x))].flatMap((clamp) => [
      word(clamp, asm`ssat ${R.out}, #${imm(plus(bits, 1))}, ${R(x)}`, all(isLimit, equal(k, inverted(c)))),
      word(clamp, asm`usat ${R.out}, #${imm(bits)}, ${R(x)}`, all(isLimit, equal(k, 0))),
    ]),
  ];
}

function products(set: InstructionSet): Pattern[] {
  const scaled = (factor: Expression): Piece => piece`${R(x)}, lsl #${imm(log2(factor))}`;
  const isScale = (factor: Expression): Expression => all(within(factor, 2, 2 ** 31), isPowerOfTwo(factor));
  return [
    word(mul(x, y), computing(set, "mul", piece`${R(y)}${yielding(["low"], undefined, true)}`, "registers")),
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

/** The upper word of a sum or a difference of two words each. */
function carries(set: InstructionSet): Pattern[] {
  const onward = (mnemonic: string, first: Variable, second: Piece, shape?: Shape): Emit =>
    computing(set, mnemonic, piece`${second}${having({ readsFlags: true })}`, shape, first);
  return plain(set).flatMap((operand) =>
    ([[add, Op.uaddOverflow, "adc"], [sub, Op.usubOverflow, "sbc"]] as const).flatMap(([join, op, mnemonic]) => {
      const [term, , when = 1] = operand;
      const carry = tree(op, [x, term]);
      const low = carrying(set, op, operand);
      return [
        word(join(join(z, w), carry), [low, onward(mnemonic, z, R(w), "registers")], when, 2),
        word(join(z, carry), [low, onward(mnemonic, z, piece`#0`)], when, 1),
        ...join === add ? [word(add(add(z, constant(-1)), carry), [low, onward("sbc", z, piece`#0`)], when, 2)] : [],
      ];
    })
  );
}

export function integerPatterns({ isMicrocontroller, hasDivide, features }: Subtarget, set: InstructionSet): Pattern[] {
  return [
    ...flexible(set),
    ...shifts(set),
    ...awkwardConstants(set),
    ...fields(set),
    ...!isMicrocontroller || features.has("dsp") ? signalProcessing() : [],
    ...saturations(set),
    ...products(set),
    ...hasDivide ? operations(i32, [x, y], { sdiv: "sdiv", udiv: "udiv" }, (name) => withOperand(name, R(y))) : [],
    ...carries(set),
  ];
}
