/**
 * Comparisons of vectors, and selects. The machine asks only for equality and for "higher". Every other condition
 * exchanges the operands, joins two answers, or inverts one.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition, holdsWhen, invertCondition, swapCondition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, type ValueType } from "../../../core/dag/value_type.ts";
import { equal, signBits } from "../../../core/pattern/expressions.ts";
import { type Emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, fragment, ofType, typed } from "../../../core/pattern/term.ts";
import { select, setcc } from "../../../core/pattern/trees.ts";
import { type ActionEntry, actions } from "../../../core/target/legality.ts";
import type { FloatEnvironment } from "../../../core/target/processor_state.ts";
import { asm, cond, having } from "../../kit/asm.ts";
import { execute } from "../../kit/instruction.ts";
import { cc, w, x, y, z } from "../../kit/vocabulary.ts";
import type { VectorLevel } from "../features.ts";
import { HALVES, lowWords, widenFloats } from "./conversions.ts";
import {
  floatLetters,
  formFor,
  INTEGER_VECTORS,
  sizeLetter,
  V,
  v2f64,
  v2i64,
  v4f32,
  vectorial,
  VECTORS,
} from "./types.ts";

/** One instruction. Its mnemonic lacks the letters for its kind of lanes. */
interface Question {
  readonly stem: string;
  readonly isSwapped: boolean;
}

/** By condition: the questions of which any may hold. Their opposites are left out. */
function questionsFor({ kind }: ValueType): Map<Condition, readonly Question[]> {
  const { eq, sgt, ugt, foeq, fogt, foge, folt, fone, ford } = Condition;
  const direct: [Condition, string][] = kind === "float"
    ? [[foeq, "e"], [fogt, "h"], [foge, "he"]]
    : [[eq, "eq"], [sgt, "h"], [ugt, "hl"]];
  const questions = new Map<Condition, readonly Question[]>();
  for (const [condition, stem] of direct) {
    questions.set(swapCondition(condition), [{ stem, isSwapped: true }]).set(condition, [{ stem, isSwapped: false }]);
  }
  const orLess = (condition: Condition): Question[] => [...questions.get(condition)!, ...questions.get(folt)!];
  return kind === "float" ? questions.set(fone, orLess(fogt)).set(ford, orLess(foge)) : questions;
}

function comparisons(type: ValueType): Pattern[] {
  const ask = ({ stem, isSwapped }: Question): Emit =>
    vectorial(
      type.kind === "float" ? `vfc${stem}${floatLetters(type)}` : `vc${stem}${sizeLetter(type.bits)}`,
      ...isSwapped ? [y, x] : [x, y],
    );
  return [...questionsFor(type)].flatMap(([condition, questions]) => {
    const [first, second] = questions.map(ask);
    const holds = second ? vectorial("vo", first, second) : first;
    const opposite = setcc(invertCondition(condition), ofType(type, x), y);
    return [
      pattern(setcc(condition, ofType(type, x), y), holds),
      pattern(opposite, vectorial("vno", first, second ?? first)),
      pattern(select(opposite, z, w), vectorial("vsel", w, z, holds), { priority: 2 }),
    ];
  });
}

/** A mask is its own signs. */
function signTests(type: ValueType): Pattern[] {
  const isNegative = setcc(Condition.slt, ofType(type, x), constant(0));
  return [
    pattern(isNegative, x, { when: equal(signBits(x), type.bits) }),
    pattern(isNegative, vectorial(`vesra${sizeLetter(type.bits)}; ${type.bits - 1}`, x)),
  ];
}

function selects(type: ValueType): Pattern[] {
  const skip = cond(cc, "not");
  return [
    pattern(typed(type, select(ofType(asInteger(type), x), y, z)), vectorial("vsel", y, z, x), { priority: 1 }),
    pattern(
      typed(type, select(fragment("flags")(cc), y, z)),
      asm`brc ${skip}, .+10\nvlr ${V.tied(z)}, ${V(y)}${having({ readsFlags: true })}`,
    ),
  ];
}

export function comparisonPatterns({ isZ14 }: VectorLevel): Pattern[] {
  return [
    ...[...INTEGER_VECTORS, ...isZ14 ? [v4f32] : [], v2f64].flatMap(comparisons),
    ...INTEGER_VECTORS.flatMap(signTests),
    ...VECTORS.flatMap(selects),
  ];
}

/** The z13 compares only doubles. */
function compareAsDoubles({ operands, attribute }: Node, b: DagBuilder): Node {
  const compareHalf = (half: number): Node =>
    b.node(Op.setcc, v2i64, operands.map((operand) => widenFloats(b, operand, half)), attribute);
  return lowWords(b, HALVES.map(compareHalf));
}

export function comparisonActions({ isZ14 }: VectorLevel): ActionEntry[] {
  const attributes = [...questionsFor(v4f32).keys()].flatMap((condition) => [condition, invertCondition(condition)]);
  return [actions(compareAsDoubles, [Op.setcc], isZ14 ? [] : [v4f32], { attributes })];
}

/** Requires: the machine has such comparisons of this type. */
function compareStrictly(b: DagBuilder, condition: Condition, operands: readonly Node[], signals: boolean): Node {
  const { type } = operands[0];
  const isInverted = holdsWhen(condition, "unordered");
  const ask = ({ stem, isSwapped }: Question): Node => {
    const inputs = isSwapped ? operands.toReversed() : operands;
    return execute(
      b,
      formFor(`vf${signals ? "k" : "c"}${stem}${floatLetters(type)}`, inputs),
      asInteger(type),
      ...inputs,
    );
  };
  const answers = questionsFor(type).get(isInverted ? invertCondition(condition) : condition)!.map(ask);
  const any = answers.reduce((first, second) => b.binary(Op.or, first, second));
  return isInverted ? b.binary(Op.xor, any, -1) : any;
}

/** The z14 added comparisons of singles, and those that signal for any NaN. */
export function strictComparisons({ isZ14 }: VectorLevel): FloatEnvironment["compareVectors"] {
  return (b, condition, operands, signals) => {
    const { type } = operands[0];
    const isAvailable = isZ14 ? type === v4f32 || type === v2f64 : type === v2f64 && !signals;
    return isAvailable ? compareStrictly(b, condition, operands, signals) : undefined;
  };
}
