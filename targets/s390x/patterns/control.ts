/**
 * Comparisons, selects and branches. A condition is a mask with a bit for each outcome that satisfies it.
 *
 * @module
 */

import {
  Condition,
  FLOAT_CONDITIONS,
  holdsWhen,
  INTEGER_CONDITIONS,
  isEquality,
  isSignedCondition,
} from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { f32, f64, i32, i64, type ValueType } from "../../../core/dag/value_type.ts";
import {
  all,
  either,
  fits,
  isFalse,
  less,
  oneOf,
  opOf,
  unsigned,
  uses,
  within,
} from "../../../core/pattern/expressions.ts";
import { type Emit, type Pattern, pattern, type PatternSet } from "../../../core/pattern/pattern.ts";
import {
  constant,
  type Expression,
  fragment,
  ofType,
  primitive,
  type Term,
  tree,
  typed,
} from "../../../core/pattern/term.ts";
import { and, branch, load, select, setcc, zextLoad } from "../../../core/pattern/trees.ts";
import { type ActionEntry, actions } from "../../../core/target/legality.ts";
import { asm, cond, destination, having, imm, jumpTable, type Piece, piece } from "../../kit/asm.ts";
import { c, cc, x, y, z } from "../../kit/vocabulary.ts";
import { F, R } from "../registers.ts";
import { FLOATS } from "./float.ts";
import { byWidth, longer, memory, place, SETS, WIDTHS } from "./integer.ts";
import { based, shortMemory } from "./memory.ts";

export const REACH: number = 2 ** 16 - 2;

const OUTCOMES = ["unordered", "greater", "less", "equal"] as const;
const NOT_EQUAL = 7;
const ALL_ZEROS = 8;
const mask = primitive(
  "conditionMask",
  (asked) => BigInt(OUTCOMES.reduce((bits, each, i) => holdsWhen(Number(asked), each) ? bits | 1 << i : bits, 0)),
)(cc);

/** The modifier `exact` leaves out the bit that instructions which compare and branch reserve. */
export function conditionText(code: number, modifier: string): string {
  return String(modifier === "exact" ? code & 14 : modifier === "not" ? code ^ 15 : code);
}

/** A comparison is a fragment at the root, so no pattern shows that it is legal. */
export function comparisonActions(): ActionEntry[] {
  const undecided = FLOAT_CONDITIONS.filter((each) => each !== Condition.ffalse && each !== Condition.ftrue);
  return [actions("legal", [Op.setcc], [i32, i64, f32, f64], { attributes: [...INTEGER_CONDITIONS, ...undecided] })];
}

/** The comparisons of one signedness: for 32 bits, and for 64. Equality goes with either kind. */
interface Signedness {
  readonly isSigned: boolean;
  readonly suits: Expression;
  readonly narrow: Comparers;
  readonly wide: Comparers;
}

/** By what the second operand is. The last two also branch. */
type Comparers = Readonly<Record<"register" | "immediate" | "memory" | "registerJump" | "immediateJump", string>>;

function suiting(isSigned: boolean): Expression {
  return oneOf(cc, ...INTEGER_CONDITIONS.filter((each) => isEquality(each) || isSignedCondition(each) === isSigned));
}

const SIGNED: Signedness = {
  isSigned: true,
  suits: suiting(true),
  narrow: { register: "cr", immediate: "cfi", memory: "c", registerJump: "crj", immediateJump: "cij" },
  wide: { register: "cgr", immediate: "cgfi", memory: "cg", registerJump: "cgrj", immediateJump: "cgij" },
};

const UNSIGNED: Signedness = {
  isSigned: false,
  suits: suiting(false),
  narrow: { register: "clr", immediate: "clfi", memory: "cl", registerJump: "clrj", immediateJump: "clij" },
  wide: { register: "clgr", immediate: "clgfi", memory: "clg", registerJump: "clgrj", immediateJump: "clgij" },
};

/** Each signedness, with its mnemonics for the type. */
function comparersOf(type: ValueType): (readonly [Signedness, Comparers])[] {
  return [SIGNED, UNSIGNED].map((kind) => [kind, byWidth(type, kind.narrow, kind.wide)]);
}

function comparison(match: Term, text: Piece, when?: Expression, result: Expression = mask): Pattern {
  return pattern(match, [asm`${text}${SETS}`, result], { when, recompute: true });
}

function comparisons(): Pattern[] {
  const integers = WIDTHS.flatMap((type) => {
    const left = ofType(type, x);
    const bits = unsigned(c, type.bits);
    return [
      comparison(
        setcc(cc, left, constant(c)),
        piece`${byWidth(type, "chi", "cghi")} ${R(x)}, ${imm(c)}`,
        all(SIGNED.suits, fits(c, 16)),
      ),
      ...comparersOf(type).flatMap(([{ isSigned, suits }, names]) => [
        comparison(setcc(cc, left, y), piece`${names.register} ${R(x)}, ${R(y)}`, suits),
        comparison(
          setcc(cc, left, constant(c)),
          piece`${names.immediate} ${R(x)}, ${imm(isSigned ? c : bits)}`,
          all(suits, isSigned ? fits(c, 32) : less(bits, 2 ** 32)),
        ),
        comparison(
          setcc(cc, left, load(place)),
          piece`${names.memory}${type === i32 ? longer : ""} ${R(x)}, ${memory}`,
          suits,
        ),
      ]),
      ...([[Condition.eq, ALL_ZEROS], [Condition.ne, NOT_EQUAL]] as const).flatMap(([asked, result]) => [
        comparison(
          setcc(asked, and(left, constant(c)), constant(0)),
          piece`tmll ${R(x)}, ${imm(c)}`,
          within(c, 1, 0xffff),
          result,
        ),
        comparison(
          setcc(asked, and(typed(type, zextLoad(8, based)), constant(c)), constant(0)),
          piece`tm ${shortMemory}, ${imm(c)}`,
          within(c, 1, 0xff),
          result,
        ),
      ]),
    ];
  });
  return [
    ...integers,
    comparison(setcc(cc, zextLoad(8, based), constant(c)), piece`cli ${shortMemory}, ${imm(c)}`, within(c, 0, 0xff)),
    ...FLOATS.flatMap((type) => [
      comparison(setcc(cc, ofType(type, x), y), piece`${byWidth(type, "cebr", "cdbr")} ${F(x)}, ${F(y)}`),
      comparison(setcc(cc, ofType(type, x), constant(0)), piece`${byWidth(type, "ltebr", "ltdbr")} ${F.out}, ${F(x)}`),
    ]),
  ];
}

function fusedBranches(): Pattern[] {
  const jump = (mnemonic: string, right: Piece, code: Expression = mask): Emit =>
    asm`${mnemonic} ${R(x)}, ${right}, ${cond(code, "exact")}, ${destination(REACH)}`;
  // A test of bits, or of a byte in memory, does better with the flags.
  const isBare = isFalse(oneOf(opOf(x), Op.and, Op.zextLoad));
  const isOwn = either(isBare, less(1, uses(x)));
  return WIDTHS.flatMap((type) =>
    comparersOf(type).flatMap(([{ isSigned, suits }, names]) => [
      pattern(branch(setcc(cc, ofType(type, x), y)), jump(names.registerJump, R(y)), {
        when: all(suits, isFalse(oneOf(opOf(y), Op.constant))),
        recompute: true,
      }),
      pattern(branch(setcc(cc, ofType(type, x), constant(c))), jump(names.immediateJump, imm(c)), {
        when: all(suits, isOwn, isSigned ? fits(c, 8) : within(c, 0, 255)),
        recompute: true,
      }),
    ])
  );
}

export function controlSelection(isZ196: boolean): PatternSet {
  const compare = fragment("compare")(cc);
  const flags = fragment("flags")(cc);
  const when = (modifier?: string): Piece => piece`${cond(cc, modifier)}${having({ readsFlags: true })}`;
  // The z10 cannot load on a condition, so it branches round a load.
  const truth = isZ196
    ? asm`lhi ${R.out}, 0\nlhi %r0, 1\nlocr ${R.out}, %r0, ${when()}`
    : asm`lhi ${R.out}, 1\nbrc ${when()}, .+8\nlhi ${R.out}, 0`;
  const choice = (type: ValueType): Emit =>
    isZ196
      ? asm`${byWidth(type, "locr", "locgr")} ${R.tied(z)}, ${R(y)}, ${when()}`
      : asm`brc ${when("not")}, ${byWidth(type, ".+6\nlr", ".+8\nlgr")} ${R.tied(z)}, ${R(y)}`;
  return {
    patterns: [
      pattern(compare, truth),
      ...fusedBranches(),
      pattern(branch(flags), asm`brc ${when()}, ${destination(REACH)}`),
      ...WIDTHS.map((type) =>
        pattern(
          typed(type, select(flags, y, z)),
          choice(type),
        )
      ),
      ...FLOATS.map((type) =>
        pattern(typed(type, select(flags, y, z)), asm`brc ${when("not")}, .+6\nldr ${F.tied(z)}, ${F(y)}`)
      ),
      pattern(
        tree(Op.jumpTable, [x]),
        asm`larl %r1, ${jumpTable}\nsllg ${R.out}, ${R(x)}, 2\nagf %r1, 0(${R.out},%r1)\nbr %r1${SETS}`,
      ),
      pattern(tree(Op.indirectJump, [x]), asm`br ${R(x)}${having({ control: "indirect" })}`),
      // A jump into its own second half, which is no instruction.
      pattern(tree(Op.trap, []), asm`j .+2${having({ control: "trap" })}`),
    ],
    fragments: {
      compare: comparisons(),
      flags: [pattern(compare, cc), pattern(x, [asm`chi ${R(x)}, 0${SETS}`, NOT_EQUAL])],
    },
  };
}
