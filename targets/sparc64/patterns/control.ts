/**
 * Comparisons, selects and branches. A whole register can be tested against zero without the flags.
 *
 * @module
 */

import {
  type ActionEntry,
  actions,
  all,
  and,
  asm,
  branch,
  c,
  cc,
  cond,
  Condition,
  constant,
  def,
  delayed,
  destination,
  earlyDef,
  either,
  type Emit,
  emit,
  equal,
  type Expression,
  f32,
  f64,
  fits,
  form,
  fragment,
  having,
  i32,
  i64,
  imm,
  type Instruction,
  knownZeros,
  less,
  lookUp,
  make,
  ofType,
  oneOf,
  Op,
  opOf,
  type Output,
  type Pattern,
  pattern,
  type PatternSet,
  type Piece,
  piece,
  plus,
  type Register,
  select,
  setcc,
  shiftRight,
  signBits,
  table,
  type Term,
  type Traits,
  tree,
  trunc,
  typed,
  use,
  type ValueType,
  x,
  y,
  z,
} from "../../kit/mod.ts";
import type { Reach } from "../addresses.ts";
import { CARRY, FLOAT_CODES, INTEGER_CODES, OVERFLOW, Tested } from "../conditions.ts";
import { GENERAL, SCRATCH } from "../registers.ts";
import { MOVE_IMMEDIATE, pseudo, PURE, SLLX, withImmediate, withRegister, yielding } from "../sequences.ts";
import { FLOATS } from "./float.ts";
import { isImmediate, pure, R, SIGN_EXTENDING, WIDTHS, ZERO_EXTENDING } from "./integer.ts";

/** How far a branch on the flags goes, and one on a register. */
export const REACH: number = 2 ** 20 - 4;
const SHORT_REACH = 2 ** 17 - 4;

const { eq, ne, slt, sle, sgt, sge, ult, uge } = Condition;

const SETS = having({ ...PURE, writesFlags: true });
const READS = having({ ...PURE, readsFlags: true });

const integerCode = lookUp("integerCode", INTEGER_CODES);
const flagsOf = (type: ValueType): Tested => type === i64 ? Tested.xcc : Tested.icc;

/** The patterns for these have guards, or a fragment at the root, so none shows that they are legal. */
export function comparisonActions(): ActionEntry[] {
  const attributes = Object.keys({ ...INTEGER_CODES, ...FLOAT_CODES }).map(Number);
  return [
    actions("legal", [Op.setcc], [i32, i64, f32, f64], { attributes }),
    actions("legal", [Op.select], WIDTHS),
    actions("legal", [Op.uaddOverflow, Op.saddOverflow, Op.ssubOverflow], WIDTHS),
  ];
}

/** It names what it yields, so that machine CSE can drop a comparison that has just been made. */
function comparing(right: Piece): Emit {
  return asm`cmp ${R(x)}, ${right}${SETS}${having({ yields: { values: [], flags: "sub", isSymmetric: false } })}`;
}

/** Patterns whose value is the condition under which the flags say that they hold. */
function comparisons(): Pattern[] {
  const test = (match: Term, setter: Output, code: Expression, when?: Expression): Pattern =>
    pattern(match, [setter, code], { when, recompute: true });
  const integers = WIDTHS.flatMap((type) => {
    const left = ofType(type, x);
    const code = plus(integerCode(cc), flagsOf(type));
    const isEquality = oneOf(cc, eq, ne);
    const overflow = (op: Op, name: "add" | "sub", condition: number): Pattern[] => {
      const traits: Traits = { writesFlags: true, yields: { ...yielding(name).yields!, flags: name } };
      const result = condition + flagsOf(type);
      return [
        test(tree(op, [left, y]), emit(withRegister(`${name}cc`, traits), x, y), result),
        test(tree(op, [left, constant(c)]), emit(withImmediate(`${name}cc`, traits), x, c), result, isImmediate(c)),
      ];
    };
    return [
      test(setcc(cc, left, y), comparing(R(y)), code),
      test(setcc(cc, left, constant(c)), comparing(imm(c)), code, isImmediate(c)),
      ...([[y, R(y), 1], [constant(c), imm(c), isImmediate(c)]] as const).map(([term, right, when]) =>
        test(
          setcc(cc, and(left, term), constant(0)),
          asm`andcc ${R(x)}, ${right}, %g0${SETS}`,
          code,
          all(isEquality, when),
        )
      ),
      ...overflow(Op.uaddOverflow, "add", CARRY),
      ...overflow(Op.saddOverflow, "add", OVERFLOW),
      ...overflow(Op.ssubOverflow, "sub", OVERFLOW),
    ];
  });
  const floatCode = plus(lookUp("floatCode", FLOAT_CODES)(cc), Tested.fcc0);
  const floats = FLOATS.map(({ type, letter, F }) =>
    test(setcc(cc, ofType(type, x), y), asm`fcmp${letter} %fcc0, ${F(x)}, ${F(y)}${SETS}`, floatCode)
  );
  return [...integers, ...floats];
}

/** A boolean that the whole of the register `x` decides, and the condition for that. */
type ZeroTest = readonly [term: Term, code: Expression, when: Expression];

function zeroTests(): ZeroTest[] {
  const code = (condition: Expression): Expression => plus(integerCode(condition), Tested.register);
  const isEquality = oneOf(cc, eq, ne);
  const isSigned = oneOf(cc, eq, ne, slt, sle, sgt, sge);
  const tests = (left: Term, hasSign: Expression, hasZeros: Expression): ZeroTest[] => [
    [setcc(cc, left, constant(0)), code(cc), either(all(isSigned, hasSign), all(isEquality, hasZeros))],
    [setcc(sgt, left, constant(-1)), code(sge), hasSign],
    [setcc(slt, left, constant(1)), code(sle), hasSign],
  ];
  return [
    ...tests(ofType(i64, x), 1, 1),
    ...tests(ofType(i32, x), oneOf(opOf(x), ...SIGN_EXTENDING), oneOf(opOf(x), ...ZERO_EXTENDING)),
    ...tests(typed(i32, trunc(x)), less(32, signBits(x)), equal(shiftRight(knownZeros(x), 32), 0xffffffff)),
  ];
}

/** The comparisons of an `i32` whose answer is the carry, which can be added to zero. */
function carries(): Pattern[] {
  const isSet = asm`addc %g0, 0, ${R.out}${READS}`;
  const isClear = asm`subc %g0, -1, ${R.out}${READS}`;
  const left = ofType(i32, x);
  const fromZero = asm`cmp %g0, ${R(x)}${SETS}`;
  return [
    pattern(setcc(ne, left, constant(0)), [fromZero, isSet]),
    pattern(setcc(eq, left, constant(0)), [fromZero, isClear]),
    ...([[ult, isSet], [uge, isClear]] as const).flatMap(([condition, answer]) => [
      pattern(setcc(condition, left, constant(c)), [comparing(imm(c)), answer], { when: isImmediate(c) }),
      pattern(setcc(condition, left, y), [comparing(R(y)), answer]),
    ]),
  ];
}

/** The selects of one integer type. `tested` is what the move names after its mnemonic. */
function moves(
  type: ValueType,
  test: Term,
  code: Expression,
  tested: Piece,
  bits: number,
  when: Expression,
): Pattern[] {
  const move = (modifier: string, source: Piece, kept: Output): Emit =>
    asm`mov${cond(code, modifier)} ${tested}, ${source}, ${R.tied(kept)}`;
  const choice = (yes: Term, no: Term, output: Emit, guard: Expression = 1, priority = 0): Pattern =>
    pattern(typed(type, select(test, yes, no)), output, { when: all(when, guard), priority, recompute: true });
  return [
    choice(y, z, move("", R(y), z)),
    choice(constant(c), z, move("", imm(c), z), fits(c, bits), 1),
    choice(y, constant(c), move("not", imm(c), y), fits(c, bits)),
  ];
}

const LOAD_ENTRY = form("ldsw [{1}+{2}], {0}", [def(GENERAL), use(GENERAL), use(GENERAL)]);
const JUMP_TO_SUM = form("jmp {0}+{1}\nnop", [use(GENERAL), use(GENERAL)], { control: "indirect", delaySlot: "empty" });

function tableJump(reach: Reach): Emit {
  const jump = pseudo("table-jump", [earlyDef(GENERAL), use(GENERAL), table], {
    readsGlobalBase: reach.readsGlobalBase,
    expand: ([start, index, label], frame): Instruction[] => [
      ...reach.table(start as Register, label, frame),
      make(SLLX, SCRATCH, index, 2n),
      make(LOAD_ENTRY, SCRATCH, start, SCRATCH),
      make(JUMP_TO_SUM, start, SCRATCH),
    ],
  }, { control: "indirect" });
  return emit(jump, x);
}

export function controlSelection(reach: Reach): PatternSet {
  const compare = fragment("compare")(cc);
  const flags = fragment("flags")(cc);
  const inFlags = piece`${cond(cc, "flags")}${READS}`;
  const zero = emit(MOVE_IMMEDIATE, 0);
  return {
    patterns: [
      pattern(compare, asm`mov${cond(cc)} ${inFlags}, 1, ${R.tied(zero)}`),
      ...carries(),
      pattern(
        branch(flags),
        asm`${cond(cc, "branch")} ${cond(cc, "flags")}, ${destination(REACH)}${having({ readsFlags: true })}${delayed}`,
      ),
      ...WIDTHS.flatMap((type) => moves(type, flags, cc, inFlags, 11, 1)),
      ...FLOATS.map(({ type, letter, F }) =>
        pattern(typed(type, select(flags, y, z)), asm`fmov${letter}${cond(cc)} ${inFlags}, ${F(y)}, ${F.tied(z)}`)
      ),
      ...zeroTests().flatMap(([test, code, when]) => [
        pattern(test, asm`mov${cond(code)} ${R(x)}, 1, ${R.tied(zero)}${pure}`, { when }),
        pattern(branch(test), asm`${cond(code, "branch")} ${R(x)}, ${destination(SHORT_REACH)}${delayed}`, {
          when,
          recompute: true,
        }),
        ...WIDTHS.flatMap((type) => moves(type, test, code, piece`${R(x)}${pure}`, 10, when)),
      ]),
      pattern(tree(Op.jumpTable, [x]), tableJump(reach)),
      pattern(tree(Op.indirectJump, [x]), asm`jmp ${R(x)}${having({ control: "indirect" })}${delayed}`),
      pattern(tree(Op.trap, []), asm`ta 5${having({ control: "trap" })}`),
      pattern(tree(Op.debugTrap, []), asm`ta 1`),
    ],
    fragments: {
      compare: comparisons(),
      flags: [pattern(compare, cc), pattern(x, [comparing(imm(0)), INTEGER_CODES[ne] + Tested.icc])],
    },
  };
}
