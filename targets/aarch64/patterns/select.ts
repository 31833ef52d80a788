/**
 * Choosing a value by the flags.
 *
 * @module
 */

import { Condition } from "../../../core/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { condition } from "../../../core/machine/form.ts";
import { equal, lanes } from "../../../core/pattern/expressions.ts";
import { emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Term, tree, typed } from "../../../core/pattern/term.ts";
import { add, neg, not, select, setcc, zext } from "../../../core/pattern/trees.ts";
import {
  BYTES,
  FLOATS,
  instruction,
  INTEGERS,
  Q,
  READS_FLAGS,
  type TypedView,
  VECTORS,
  W,
  WRITES_FLAGS,
  X,
} from "../views.ts";
import { cc, compare, flags, held, x, y } from "./vocabulary.ts";

function integerSelects(r: TypedView): Pattern[] {
  const zero = `${r.modifier}zr`, boolean = r === W ? compare(cc) : zext(compare(cc));
  /** `mnemonic` gives `first` or else something of its second source; inverting the condition exchanges the arms. */
  const either = (mnemonic: string, first: Term, second: Term, secondIsZero: boolean): Pattern[] => {
    const inputs = [...(first === x ? [x] : []), ...(secondIsZero ? [] : [y])];
    const sources = `${first === x ? "{1}" : zero}, ${secondIsZero ? zero : `{${inputs.length}}`}`;
    return [[first, second], [second, first]].map((arms, exchanged) => {
      const syntax = `${mnemonic} {0}, ${sources}, {${inputs.length + 1}${exchanged ? ":not" : ""}}`;
      const form = instruction(syntax, [r.def, ...inputs.map(() => r), condition], READS_FLAGS);
      return pattern(typed(r.type, select(flags(cc), ...arms)), emit(form, ...inputs, cc));
    });
  };
  const isNegative = setcc(Condition.slt, held(r, x), constant(0));
  const bySign = instruction(`and {0}, {1}, {2}, asr #${r.bits - 1}`, [r.def, r, r]);
  const absolute = instruction("cmp {1}, #0\ncneg {0}, {1}, mi", [r.def, r], WRITES_FLAGS);
  return [
    pattern(
      typed(r.type, select(flags(cc), x, y)),
      emit(instruction("csel", [r.def, r, r, condition], READS_FLAGS), x, y, cc),
    ),
    ...either("csinc", constant(0), constant(1), true),
    ...either("csinv", constant(0), constant(-1), true),
    ...either("csel", x, constant(0), true),
    ...either("csinc", x, constant(1), true),
    ...either("csinv", x, constant(-1), true),
    ...either("csinc", x, add(y, constant(1)), false),
    ...either("csinv", x, not(y), false),
    ...either("csneg", x, neg(y), false),
    pattern(typed(r.type, neg(boolean)), emit(instruction("csetm", [r.def, condition], READS_FLAGS), cc), {
      priority: 1,
    }),
    pattern(typed(r.type, add(x, boolean)), emit(instruction("cinc", [r.def, r, condition], READS_FLAGS), x, cc), {
      priority: 1,
    }),
    pattern(typed(r.type, select(isNegative, y, constant(0))), emit(bySign, y, x), { recompute: true, priority: 1 }),
    pattern(typed(r.type, tree(Op.abs, [x])), emit(absolute, x)),
  ];
}

function wholeRegisterSelects(): Pattern[] {
  const byMask = instruction("bsl {0}, {2}, {3}", [BYTES.def, BYTES.tied, BYTES, BYTES]);
  const mask = emit(
    instruction("dup {0:2d}, {1}", [Q.def, X]),
    emit(instruction("csetm", [X.def, condition], READS_FLAGS), cc),
  );
  return [Q, ...VECTORS].flatMap(({ type }) => [
    pattern(typed(type, select(flags(cc), x, y)), emit(byMask, mask, x, y), { when: equal(lanes(cc), 0) }),
    pattern(typed(type, select(cc, x, y)), emit(byMask, cc, x, y)),
  ]);
}

export function selectPatterns(): Pattern[] {
  return [
    ...INTEGERS.flatMap(integerSelects),
    ...FLOATS.map((r) =>
      pattern(
        typed(r.type, select(flags(cc), x, y)),
        emit(instruction("fcsel", [r.def, r, r, condition], READS_FLAGS), x, y, cc),
      )
    ),
    ...wholeRegisterSelects(),
  ];
}
