/**
 * Comparisons, and the branches and conditional moves that read them.
 *
 * @module
 */

import { Condition, swapCondition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { i32, type ValueType } from "../../../core/dag/value_type.ts";
import { all, oneOf, within } from "../../../core/pattern/expressions.ts";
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
import { asm, cond, destination, having, jumpTable, type Piece, piece } from "../../kit/asm.ts";
import { c, cc, lookUp, negated, w, x, y, z } from "../../kit/vocabulary.ts";
import { R } from "../registers.ts";
import type { FLOATS } from "./float.ts";
import { carrying, inverted, isSmall, literal, PLAIN, SETS, shifted, yielding } from "./integer.ts";
import { relativeAddress } from "./memory.ts";

export const REACH: number = 2 ** 25 - 8;

const { eq, ne, ult, uge, ugt, ule, slt, sge, sgt, sle, fueq, fone } = Condition;
const codeOf = lookUp("conditionCode", CODE_FOR);
const swapped = primitive("swapCondition", (each) => BigInt(swapCondition(Number(each))));
const READS = having({ readsFlags: true });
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

function integerComparisons(): Pattern[] {
  const left = ofType(i32, x);
  const code = codeOf(cc);
  const isEquality = oneOf(cc, eq, ne);
  return [
    ...PLAIN.flatMap(([term, text, when]) => [
      comparison(setcc(cc, left, term), [asm`cmp ${R(x)}, ${text}${yielding([], "sub")}`, code], when),
      comparison(
        setcc(cc, and(left, term), constant(0)),
        [asm`tst ${R(x)}, ${text}${SETS}`, code],
        all(isEquality, when ?? 1),
      ),
      ...OVERFLOWS.map(([op, result]) => comparison(tree(op, [x, term]), [carrying(op, text), result], when)),
    ]),
    ...shifted().flatMap(([term, text, when]) =>
      when ? [pattern(setcc(cc, left, term), [asm`cmp ${R(x)}, ${text}${SETS}`, code], { when })] : []
    ),
    comparison(
      setcc(cc, left, constant(c)),
      [asm`cmn ${R(x)}, ${literal(negated(c))}${SETS}`, code],
      isSmall(negated(c)),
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

function floatComparisons(floats: typeof FLOATS): Pattern[] {
  return floats.flatMap(([type, F]) =>
    ([[y, F(y)], [constant(0), piece`#0`]] as const).flatMap(([term, text]) => {
      const compared = piece`vcmp.${type.name} ${F(x)}, ${text}\nvmrs APSR_nzcv, fpscr${SETS}`;
      const unorderedAsEqual = asm`${compared}\ncmpvs ip, ip`;
      const left = ofType(type, x);
      return [
        comparison(setcc(fueq, left, term), [unorderedAsEqual, Code.eq], undefined, 1),
        comparison(setcc(fone, left, term), [unorderedAsEqual, Code.ne], undefined, 1),
        comparison(setcc(cc, left, term), [asm`${compared}`, codeOf(cc)]),
      ];
    })
  );
}

export function controlSelection(floats: typeof FLOATS): PatternSet {
  const compare = fragment("compare")(cc);
  const flags = fragment("flags")(cc);
  const when = (modifier = ""): Piece => piece`${cond(cc, modifier)}${READS}`;
  const moved: readonly (readonly [Term, string, Piece, Expression?])[] = [
    [constant(c), "mov", literal(c), isSmall(c)],
    [constant(c), "mvn", literal(inverted(c)), isSmall(inverted(c))],
    [constant(c), "movw", literal(c), within(c, 0, 0xffff)],
  ];
  return {
    patterns: [
      pattern(compare, asm`mov ${R.out}, #0\nmov${when()} ${R.out}, #1`, { priority: 1 }),
      pattern(branch(flags), asm`b${when()} ${destination(REACH)}`),
      ...[[i32, R] as const, ...floats].map(([type, view]) => {
        const move = type === i32 ? piece`mov${when()}` : piece`vmov${when()}.${type.name}`;
        return pattern(typed(type, select(flags, y, z)), asm`${move} ${view.tied(z)}, ${view(y)}`);
      }),
      ...moved.flatMap(([term, mnemonic, text, fits]) => [
        pattern(typed(i32, select(flags, term, z)), asm`${mnemonic}${when()} ${R.tied(z)}, ${text}`, { when: fits }),
        pattern(typed(i32, select(flags, y, term)), asm`${mnemonic}${when("not")} ${R.tied(y)}, ${text}`, {
          when: fits,
        }),
      ]),
      pattern(
        tree(Op.jumpTable, [x]),
        asm`${relativeAddress(piece`ip`, jumpTable)}\nldr ${R.out}, [ip, ${R(x)}, lsl #2]\nadd pc, ip, ${R.out}`,
      ),
      pattern(tree(Op.indirectJump, [x]), asm`bx ${R(x)}${having({ control: "indirect" })}`),
      pattern(tree(Op.trap, []), asm`udf #0xfdee${having({ control: "trap" })}`),
      pattern(tree(Op.debugTrap, []), asm`bkpt #0`),
    ],
    fragments: {
      compare: [...integerComparisons(), ...floatComparisons(floats)],
      flags: [
        pattern(compare, cc),
        pattern(and(x, constant(1)), [asm`tst ${R(x)}, #1${SETS}`, Code.ne]),
        pattern(x, [asm`cmp ${R(x)}, #0${yielding([], "sub")}`, Code.ne]),
      ],
    },
  };
}
