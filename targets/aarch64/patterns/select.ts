/**
 * Choosing a value by the flags.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { condition, type Form } from "../../../core/machine/form.ts";
import { all, bitXor, equal, isFalse, lanes, plus, within } from "../../../core/pattern/expressions.ts";
import { emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import {
  constant,
  type Expression,
  type Term,
  type Tree,
  tree,
  typed,
  type Variable,
} from "../../../core/pattern/term.ts";
import { add, neg, not, select, setcc, zext } from "../../../core/pattern/trees.ts";
import {
  BYTES,
  FLOATS,
  INTEGERS,
  pure,
  Q,
  READS_FLAGS,
  type TypedView,
  VECTORS,
  W,
  WRITES_FLAGS,
  X,
} from "../views.ts";
import { c, cc, compare, flags, held, k, negated, sized, x, y } from "./vocabulary.ts";

function integerSelects(r: TypedView): Pattern[] {
  const zero = `${r.modifier}zr`;
  const boolean = r === W ? compare(cc) : zext(compare(cc));
  /** `mnemonic` gives `first` or else something of its second source; inverting the condition exchanges the arms. */
  const either = (mnemonic: string, first: Term, second: Term, secondIsZero: boolean): Pattern[] => {
    const inputs = [...(first === x ? [x] : []), ...(secondIsZero ? [] : [y])];
    const sources = `${first === x ? "{1}" : zero}, ${secondIsZero ? zero : `{${inputs.length}}`}`;
    return [[first, second], [second, first]].map((arms, exchanged) => {
      const template = `${mnemonic} {0}, ${sources}, {${inputs.length + 1}${exchanged ? ":not" : ""}}`;
      const form = pure(template, [r.def, ...inputs.map(() => r.use), condition], READS_FLAGS);
      return pattern(typed(r.type, select(flags(cc), ...arms)), emit(form, ...inputs, cc));
    });
  };
  /** Of two constants, one is made from the other. */
  const related = (mnemonic: string, derive: (value: Expression) => Expression): Pattern[] =>
    [[k, c], [c, k]].map(([yes, no], exchanged) => {
      const form = pure(
        `${mnemonic} {0}, {1}, {1}, {2${exchanged ? ":not" : ""}}`,
        [r.def, r.use, condition],
        READS_FLAGS,
      );
      const when = all(equal(c, derive(k)), isFalse(within(c, -1, 1)), isFalse(within(k, -1, 1)));
      return pattern(typed(r.type, select(flags(cc), constant(yes), constant(no))), emit(form, k, cc), { when });
    });
  const bySign = (mnemonic: string, match: Tree, kept: Variable = y): Pattern => {
    const form = pure(`${mnemonic} {0}, {1}, {2}, asr #${r.bits - 1}`, [r.def, r.use, r.use]);
    return pattern(typed(r.type, match), emit(form, kept, x), { recompute: true, priority: 1 });
  };
  const isAbove = (bound: number): Tree => setcc(Condition.sgt, held(r, x), constant(bound));
  const isNegative = setcc(Condition.slt, held(r, x), constant(0));
  const absolute = pure("cmp {1}, #0\ncneg {0}, {1}, mi", [r.def, r.use], WRITES_FLAGS);
  return [
    pattern(
      typed(r.type, select(flags(cc), x, y)),
      emit(pure("csel {0}, {1}, {2}, {3}", [r.def, r.use, r.use, condition], READS_FLAGS), x, y, cc),
    ),
    ...either("csinc", constant(0), constant(1), true),
    ...either("csinv", constant(0), constant(-1), true),
    ...either("csel", x, constant(0), true),
    ...either("csinc", x, constant(1), true),
    ...either("csinv", x, constant(-1), true),
    ...either("csinc", x, add(y, constant(1)), false),
    ...either("csinv", x, not(y), false),
    ...either("csneg", x, neg(y), false),
    pattern(typed(r.type, neg(boolean)), emit(pure("csetm {0}, {1}", [r.def, condition], READS_FLAGS), cc), {
      priority: 1,
    }),
    pattern(
      typed(r.type, add(x, boolean)),
      emit(pure("cinc {0}, {1}, {2}", [r.def, r.use, condition], READS_FLAGS), x, cc),
      {
        priority: 1,
      },
    ),
    ...related("csinc", (value) => plus(value, 1)),
    ...related("csinv", (value) => bitXor(value, -1)),
    ...related("csneg", negated),
    bySign("and", select(isNegative, y, constant(0))),
    bySign("and", select(isAbove(-1), constant(0), y)),
    bySign("bic", select(isNegative, constant(0), y)),
    bySign("bic", select(isAbove(-1), y, constant(0))),
    bySign("bic", select(isAbove(0), x, constant(0)), x),
    pattern(typed(r.type, tree(Op.abs, [x])), emit(absolute, x)),
  ];
}

export const SELECT_BITS: Form = pure("bsl {0}, {2}, {3}", [BYTES.def, BYTES.tied, BYTES.use, BYTES.use]);

function wholeRegisterSelects(): Pattern[] {
  const mask = emit(
    pure("dup {0:2d}, {1}", [Q.def, X.use]),
    emit(pure("csetm {0}, {1}", [X.def, condition], READS_FLAGS), cc),
  );
  return [
    ...[Q, ...VECTORS].map((r) =>
      sized(r)(select(flags(cc), x, y), emit(SELECT_BITS, mask, x, y), equal(lanes(cc), 0))
    ),
    ...VECTORS.map((r) => sized(r)(select(cc, x, y), emit(SELECT_BITS, cc, x, y), lanes(cc))),
  ];
}

export function selectPatterns(): Pattern[] {
  return [
    ...INTEGERS.flatMap(integerSelects),
    ...FLOATS.map((r) =>
      pattern(
        typed(r.type, select(flags(cc), x, y)),
        emit(pure("fcsel {0}, {1}, {2}, {3}", [r.def, r.use, r.use, condition], READS_FLAGS), x, y, cc),
      )
    ),
    ...wholeRegisterSelects(),
  ];
}
