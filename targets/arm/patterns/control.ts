/**
 * Comparisons, and the branches and conditional moves that read them.
 *
 * @module
 */

import { Condition, swapCondition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { i32, type ValueType } from "../../../core/dag/value_type.ts";
import { all, isPowerOfTwo, less, log2, minus, oneOf, plus, within } from "../../../core/pattern/expressions.ts";
import { type Output, type Pattern, pattern, type PatternSet } from "../../../core/pattern/pattern.ts";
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
import { and, branch, select, setcc } from "../../../core/pattern/trees.ts";
import { type ActionEntry, actions } from "../../../core/target/legality.ts";
import { Code, CODE_FOR } from "../../kit/arm_family.ts";
import { asm, destination, having, jumpTable, type Piece, piece } from "../../kit/asm.ts";
import { c, cc, lookUp, negated, w, x, y, z } from "../../kit/vocabulary.ts";
import { conditionFor, type InstructionSet, relativeAddress, type Shape } from "../instruction_set.ts";
import { R } from "../registers.ts";
import type { FLOATS } from "./float.ts";
import { DUPLICABLE } from "./leaves.ts";
import { carrying, inverted, literal, plain, SETS, shifted, yielding } from "./operands.ts";

const { eq, ne, ult, uge, ugt, ule, slt, sge, sgt, sle, fueq, fone } = Condition;
const codeOf = lookUp("conditionCode", CODE_FOR);
const signFor = lookUp("signCode", { [eq]: Code.pl, [ne]: Code.mi });
const swapped = primitive("swapCondition", (each) => BigInt(swapCondition(Number(each))));
/** A comparison, and any boolean. Both leave their outcome in the flags, under the condition `cc`. */
export const COMPARE: Term = fragment("compare")(cc);
const FLAGS: Term = fragment("flags")(cc);
const OVERFLOWS = [[Op.uaddOverflow, Code.hs], [Op.saddOverflow, Code.vs], [Op.usubOverflow, Code.lo], [
  Op.ssubOverflow,
  Code.vs,
]] as const;

/** A comparison is a fragment at the root, so no pattern shows that it is legal. */
export function comparisonActions(types: readonly ValueType[]): ActionEntry[] {
  return [
    actions("legal", [Op.setcc], types, { attributes: [...Object.keys(CODE_FOR).map(Number), fueq, fone] }),
    actions("legal", OVERFLOWS.map(([op]) => op), [i32]),
  ];
}

function comparison(match: Term, outputs: readonly Output[], when?: Expression, priority?: number): Pattern {
  return pattern(match, outputs, { when, priority, recompute: true });
}

function comparing(set: InstructionSet, second: Piece, shape: Shape | undefined): Output {
  return set.instruction("cmp", piece`${R(x)}, ${second}${yielding([], "sub")}`, shape);
}

function integerComparisons(set: InstructionSet): Pattern[] {
  const left = ofType(i32, x);
  const code = codeOf(cc);
  const isEquality = oneOf(cc, eq, ne);
  return [
    ...plain(set).flatMap((operand) => {
      const [term, text, when, shape] = operand;
      const test = set.instruction("tst", piece`${R(x)}, ${text}${SETS}`, shape);
      return [
        comparison(setcc(cc, left, term), [comparing(set, text, shape), code], when),
        comparison(setcc(cc, and(left, term), constant(0)), [test, code], all(isEquality, when ?? 1)),
        ...OVERFLOWS.map(([op, result]) => comparison(tree(op, [x, term]), [carrying(set, op, operand), result], when)),
      ];
    }),
    ...shifted(set).flatMap(([term, text, when]) =>
      when ? [pattern(setcc(cc, left, term), [asm`cmp ${R(x)}, ${text}${SETS}`, code], { when })] : []
    ),
    comparison(
      setcc(cc, left, constant(c)),
      [asm`cmn ${R(x)}, ${literal(negated(c))}${SETS}`, code],
      set.isSmall(negated(c)),
    ),
    // Two words against two: the high ones, `x` and `y`, decide unless they are equal.
    ...[[ult, slt], [uge, sge], [ugt, sgt], [ule, sle]].map(([low, signed]) => {
      const isDirect = low === ult || low === uge;
      const [a, b, high, other] = isDirect ? [z, w, x, y] : [w, z, y, x];
      const outputs = [
        asm`cmp ${R(a)}, ${R(b)}\nsbcs ip, ${R(high)}, ${R(other)}${SETS}`,
        codeOf(isDirect ? cc : swapped(cc)),
      ];
      return comparison(
        select(setcc(eq, left, y), setcc(low, ofType(i32, z), w), setcc(cc, x, y)),
        outputs,
        oneOf(cc, low, signed),
        3,
      );
    }),
  ];
}

/** In Thumb state, a shift into a spare register is shorter than a `tst` with an immediate. */
function shiftingLeft(set: InstructionSet, count: Expression): Output {
  return set.instruction("lsls", piece`${R.out}, ${R(x)}, ${literal(count)}${SETS}`, "immediate");
}

/** One bit becomes the sign, or the low bits become all that is left. */
function bitTests(set: InstructionSet): Pattern[] {
  const tested = setcc(cc, and(ofType(i32, x), constant(c)), constant(0));
  const isEquality = all(oneOf(cc, eq, ne), less(0, c));
  return [
    comparison(tested, [shiftingLeft(set, minus(31, log2(c))), signFor(cc)], all(isEquality, isPowerOfTwo(c)), 1),
    comparison(
      tested,
      [shiftingLeft(set, minus(32, log2(plus(c, 1)))), codeOf(cc)],
      all(isEquality, isPowerOfTwo(plus(c, 1))),
      1,
    ),
  ];
}

function floatComparisons({ onlyIf }: InstructionSet, floats: typeof FLOATS): Pattern[] {
  return floats.flatMap(([type, F]) =>
    ([[y, F(y)], [constant(0), piece`#0`]] as const).flatMap(([term, text]) => {
      const compared = piece`vcmp.${type.name} ${F(x)}, ${text}\nvmrs APSR_nzcv, fpscr${SETS}`;
      const unorderedAsEqual = asm`${compared}\n${onlyIf("vs")}cmpvs ip, ip`;
      const left = ofType(type, x);
      return [
        comparison(setcc(fueq, left, term), [unorderedAsEqual, Code.eq], undefined, 1),
        comparison(setcc(fone, left, term), [unorderedAsEqual, Code.ne], undefined, 1),
        comparison(setcc(cc, left, term), [asm`${compared}`, codeOf(cc)]),
      ];
    })
  );
}

function selects(set: InstructionSet, floats: typeof FLOATS): Pattern[] {
  const { isSmall, predicated } = set;
  const moved: readonly (readonly [string, Piece, Expression])[] = [
    ["mov", literal(c), isSmall(c)],
    ["mvn", literal(inverted(c)), isSmall(inverted(c))],
    ["movw", literal(c), within(c, 0, 0xffff)],
  ];
  return [
    pattern(typed(i32, select(FLAGS, y, z)), predicated("mov", piece`${R.tied(z)}, ${R(y)}`, { shape: "registers" })),
    ...floats.map(([type, F]) =>
      pattern(
        typed(type, select(FLAGS, y, z)),
        predicated("vmov", piece`${F.tied(z)}, ${F(y)}`, { suffix: `.${type.name}` }),
      )
    ),
    ...moved.flatMap(([mnemonic, text, when]) =>
      [false, true].map((isOpposite) =>
        pattern(
          typed(i32, isOpposite ? select(FLAGS, z, constant(c)) : select(FLAGS, constant(c), z)),
          predicated(mnemonic, piece`${R.tied(z)}, ${text}`, { isOpposite, shape: "immediate" }),
          { when },
        )
      )
    ),
  ];
}

/** Thumb has other ways to do these. */
function inArmState(set: InstructionSet): Pattern[] {
  return [
    pattern(COMPARE, asm`mov ${R.out}, #0\nmov${conditionFor()} ${R.out}, #1`, { priority: 1 }),
    pattern(
      tree(Op.jumpTable, [x]),
      asm`${relativeAddress(set, piece`ip`, jumpTable)}
        ldr ${R.out}, [ip, ${R(x)}, lsl #2]
        add pc, ip, ${R.out}${DUPLICABLE}`,
    ),
    pattern(tree(Op.indirectJump, [x]), asm`bx ${R(x)}${having({ control: "indirect" })}`),
    pattern(tree(Op.trap, []), asm`udf #0xfdee${having({ control: "trap" })}`),
  ];
}

export function controlSelection(set: InstructionSet, floats: typeof FLOATS): PatternSet {
  return {
    patterns: [
      pattern(branch(FLAGS), asm`b${conditionFor()} ${destination(set.branchReach)}`),
      ...selects(set, floats),
      ...set.isThumb ? [] : inArmState(set),
      pattern(tree(Op.debugTrap, []), asm`bkpt #0`),
    ],
    fragments: {
      compare: [...integerComparisons(set), ...set.isThumb ? bitTests(set) : [], ...floatComparisons(set, floats)],
      flags: [
        pattern(COMPARE, cc),
        pattern(and(x, constant(1)), [set.isThumb ? shiftingLeft(set, 31) : asm`tst ${R(x)}, #1${SETS}`, Code.ne]),
        pattern(x, [comparing(set, literal(0), "immediate"), Code.ne]),
      ],
    },
  };
}
