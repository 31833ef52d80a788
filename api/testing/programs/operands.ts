/**
 * Finds values for random code to work on: old ones, new expressions, loads and constants.
 *
 * @module
 */

import type { ValueType } from "../../../core/dag/value_type.ts";
import { floatExpression } from "./floats.ts";
import { integerExpression } from "./integers.ts";
import { rareExpression } from "./intrinsics.ts";
import { laneExpression } from "./lanes.ts";
import { load } from "./memory.ts";
import { randomConstant, type Value } from "./values.ts";
import type { ProgramWriter } from "./writer.ts";

/** One way to compute a value of a type. It gives `undefined`, having written nothing, if the type does not suit it. */
export type Recipe = (w: ProgramWriter, type: ValueType) => Value | undefined;

const DEEPEST_EXPRESSION = 3;

/** Follows one of the recipes that suit the type. The first must suit all. */
export function follow(w: ProgramWriter, type: ValueType, recipes: readonly Recipe[]): Value {
  return w.draft.choose(recipes)(w, type) ?? w.dice.pick(recipes)(w, type) ?? recipes[0](w, type)!;
}

/** A newly computed value. */
export function expression(w: ProgramWriter, type: ValueType): Value {
  w.nesting++;
  const value = w.part(() => {
    const moved = w.dice.oneIn(type.lanes || type.bits > 64 ? 3 : 10) ? laneExpression(w, type) : undefined;
    return moved ?? rareExpression(w, type) ??
      (type.kind === "float" ? floatExpression(w, type) : integerExpression(w, type));
  });
  w.nesting--;
  return value;
}

/** A value that is not a constant. */
export function variable(w: ProgramWriter, type: ValueType): Value {
  const { dice } = w;
  const known = w.pool.filter((value) => value.type === type);
  if (w.nesting < DEEPEST_EXPRESSION && !w.draft.isSpent && dice.oneIn(known.length ? 4 : 3)) {
    return expression(w, type);
  }
  if (known.length === 0 || !w.draft.isSpent && dice.oneIn(known.length < 3 ? 3 : 10)) {
    const loaded = w.part(() => load(w, type));
    loaded.isUsed = true;
    // A load with a single use can fold into it.
    if (!dice.oneIn(3)) w.pool.push(loaded);
    return loaded;
  }
  const chosen = dice.pick(dice.oneIn(3) ? known : known.slice(-2));
  chosen.isUsed = true;
  return chosen;
}

/** A constant one time in three. */
export function operand(w: ProgramWriter, type: ValueType): Value {
  return w.dice.oneIn(3) ? randomConstant(w.dice, type) : variable(w, type);
}
