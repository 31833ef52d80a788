/**
 * The patterns that only Thumb has, or that it spells in its own way.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { i32 } from "../../../core/dag/value_type.ts";
import { alignment, all, isPlain, less, within } from "../../../core/pattern/expressions.ts";
import { type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, fragment, named, ofType, tree, typed } from "../../../core/pattern/term.ts";
import { add, and, load, not, or, setcc, sextInReg, store } from "../../../core/pattern/trees.ts";
import { asm, having, jumpTable, piece } from "../../kit/asm.ts";
import { c, negated, p, self, x } from "../../kit/vocabulary.ts";
import { conditionFor, type InstructionSet, relativeAddress } from "../instruction_set.ts";
import { COMPARE } from "../patterns/control.ts";
import { unary, word } from "../patterns/integer.ts";
import { inverted, plain, SETS, shifted, withLiteral, withOperand } from "../patterns/operands.ts";
import { R } from "../registers.ts";
import { isLow, type ThumbTraits } from "./forms.ts";

function arithmetic(set: InstructionSet): Pattern[] {
  const [register] = plain(set);
  return [
    word(add(x, constant(c)), withLiteral(set, "add", c), within(c, 257, 4095), 1),
    word(add(x, constant(c)), withLiteral(set, "sub", negated(c)), within(c, -4095, -1), 1),
    word(or(x, constant(c)), withLiteral(set, "orn", inverted(c)), set.isSmall(inverted(c))),
    ...[register, ...shifted(set)].map(([term, text, when]) => word(or(x, not(term)), withOperand("orn", text), when)),
    ...([[8, "b"], [16, "h"]] as const).flatMap(([bits, size]) => [
      word(and(x, constant(2 ** bits - 1)), unary(set, `uxt${size}`)),
      word(sextInReg(bits, x), unary(set, `sxt${size}`)),
    ]),
  ];
}

function alignedWords({ far, accessingWord }: InstructionSet): Pattern[] {
  const place = fragment("far")(p);
  const at = R.at(p, far.offsets);
  const options = { when: all(isPlain(self), less(3, alignment(self))) };
  return [
    pattern(named(self, typed(i32, load(place))), asm`ldr ${R.out}, ${at}${having(accessingWord("load"))}`, options),
    pattern(
      named(self, store(ofType(i32, x), place)),
      asm`str ${R(x)}, ${at}${having(accessingWord("store"))}`,
      options,
    ),
  ];
}

/** A label's address lacks the bit that says Thumb, so a jump to one must not be `bx`. */
function control(set: InstructionSet): Pattern[] {
  const [holds, fails] = [conditionFor(), conditionFor(true)];
  const size = having({ targetTraits: { bytes: ([result]) => isLow(result) ? 6 : 10 } satisfies ThumbTraits });
  return [
    pattern(COMPARE, asm`ite ${holds}\nmov${holds} ${R.out}, #1\nmov${fails} ${R.out}, #0${size}`, { priority: 1 }),
    word(
      setcc(Condition.ne, ofType(i32, x), constant(0)),
      asm`cmp ${R.tied(x)}, #0\nit ne\nmovne ${R.out}, #1${SETS}${size}`,
      undefined,
      2,
    ),
    word(setcc(Condition.eq, ofType(i32, x), constant(0)), withLiteral(set, "lsr", 5, unary(set, "clz")), undefined, 2),
    pattern(
      tree(Op.jumpTable, [x]),
      asm`${relativeAddress(set, piece`ip`, jumpTable)}
        ldr ${R.out}, [ip, ${R(x)}, lsl #2]
        add ip, ip, ${R.out}
        mov pc, ip`,
    ),
    pattern(tree(Op.indirectJump, [x]), asm`mov pc, ${R(x)}${having({ control: "indirect", size: 2 })}`),
    pattern(tree(Op.trap, []), asm`udf #254${having({ control: "trap", size: 2 })}`),
  ];
}

export function thumbPatterns(set: InstructionSet): Pattern[] {
  return [...arithmetic(set), ...alignedWords(set), ...control(set)];
}
