/**
 * Comparisons, selects and branches. A branch compares two registers for equality, or one with zero. Any other test
 * first puts its answer in a register.
 *
 * @module
 */

import {
  all,
  asm,
  branch,
  c,
  cond,
  Condition,
  constant,
  delayed,
  destination,
  type Emit,
  equal,
  type Expression,
  fits,
  having,
  i32,
  invertCondition,
  isFalse,
  negated,
  ofType,
  Op,
  type Output,
  type Pattern,
  pattern,
  type Piece,
  piece,
  plus,
  type RegisterView,
  select,
  setcc,
  swapCondition,
  type Term,
  tree,
  typed,
  type ValueType,
  w,
  x,
  y,
  z,
} from "../../kit/mod.ts";
import { binary, pure, R, withConstant } from "../forms.ts";
import { isUnsigned16 } from "./integer.ts";

/** As they end a mnemonic. The last two test the float condition. Flipping the lowest bit gives the opposite. */
// deno-fmt-ignore
export enum Branch { eq, ne, lez, gtz, ltz, gez, f, t }

/** In bytes, for branches and short jumps. */
export const REACH: number = 2 ** 17 - 4;

const { eq, ne, slt, sge, sgt, sle, ult } = Condition;

/** A boolean, and a register that is not zero exactly when that is `polarity`. */
interface Test {
  readonly term: Term;
  readonly register: Output;
  readonly polarity: boolean;
  readonly when?: Expression;
}

/** The test for a condition, and the one for its opposite. */
function bothWays(condition: Condition, right: Term, register: Output, when?: Expression): Test[] {
  return [true, false].map((polarity) => ({
    term: setcc(polarity ? condition : invertCondition(condition), ofType(i32, x), right),
    register,
    polarity,
    when,
  }));
}

/** These give 0 or 1. */
function orderings(): Test[] {
  const next = plus(c, 1);
  return [
    ...bothWays(sgt, constant(0), pure`slt ${R.out}, $zero, ${R(x)}`),
    ...([[slt, ""], [ult, "u"]] as const).flatMap(([below, u]) => [
      ...bothWays(below, y, binary(`slt${u}`)),
      ...bothWays(swapCondition(below), y, binary(`slt${u}`, y, x)),
      ...bothWays(below, constant(c), withConstant(`slti${u}`, c), fits(c, 16)),
      ...bothWays(
        invertCondition(swapCondition(below)),
        constant(c),
        withConstant(`slti${u}`, next),
        all(fits(next, 16), isFalse(equal(next, 0))),
      ),
    ]),
    ...bothWays(sle, constant(-1), withConstant("slti", 0)),
  ];
}

function equalities(): Test[] {
  return [
    ...bothWays(ne, constant(0), x),
    ...bothWays(ne, constant(c), withConstant("xori", c), isUnsigned16(c)),
    ...bothWays(ne, constant(c), withConstant("addiu", negated(c)), fits(negated(c), 16)),
    ...bothWays(ne, y, binary("xor")),
  ];
}

const ANY_BOOLEAN: Test = { term: x, register: x, polarity: true };

function booleans(): Pattern[] {
  return [
    ...orderings().map(({ term, register, polarity, when }) =>
      pattern(term, polarity ? register : withConstant("xori", 1, register), { when })
    ),
    ...equalities().map(({ term, register, polarity, when }) =>
      pattern(term, polarity ? pure`sltu ${R.out}, $zero, ${R(register)}` : withConstant("sltiu", 1, register), {
        when,
      })
    ),
  ];
}

/** `suffix` ends the mnemonic of a conditional move between registers of the view. */
export function selects(type: ValueType, view: RegisterView, suffix: string): Pattern[] {
  return [...orderings(), ...equalities(), ANY_BOOLEAN].flatMap(({ term, register, polarity, when }) => {
    const move = (holds: boolean, kept: Output, moved: Piece): Emit =>
      pure`mov${holds === polarity ? "n" : "z"}${suffix} ${view.tied(kept)}, ${moved}, ${R(register)}`;
    const choice = (yes: Term, no: Term, output: Emit): Pattern =>
      pattern(typed(type, select(term, yes, no)), output, { when, recompute: true });
    const general = choice(z, w, move(true, w, view(z)));
    if (type !== i32) return [general];
    const zero = piece`$zero`;
    return [choice(constant(0), w, move(true, w, zero)), choice(z, constant(0), move(false, z, zero)), general];
  });
}

function branches(): Pattern[] {
  const jumpIf = (term: Term, code: Branch, registers: Piece, when?: Expression, priority?: number): Pattern =>
    pattern(branch(term), asm`b${cond(code)} ${registers}, ${destination(REACH)}${delayed}`, {
      when,
      priority,
      recompute: true,
    });
  const direct = (condition: Condition, right: Term, code: Branch, registers: Piece): Pattern[] => [
    jumpIf(setcc(condition, x, right), code, registers),
    jumpIf(setcc(invertCondition(condition), x, right), code ^ 1, registers),
  ];
  const againstZero = [[slt, 0, Branch.ltz], [sgt, 0, Branch.gtz], [sge, 1, Branch.gtz], [
    sgt,
    -1,
    Branch.gez,
  ]] as const;
  const isComputed = ({ term }: Test): boolean => {
    const right = term.kind === "tree" ? term.operands[1] : undefined;
    return right?.kind !== "constant" || typeof right.value === "object";
  };
  return [
    ...direct(eq, constant(0), Branch.eq, piece`${R(x)}, $zero`),
    ...direct(eq, y, Branch.eq, piece`${R(x)}, ${R(y)}`),
    ...againstZero.flatMap(([condition, value, code]) =>
      [[condition, code], [invertCondition(condition), code ^ 1]].map(([asked, taken]) =>
        jumpIf(setcc(asked, ofType(i32, x), constant(value)), taken, R(x), undefined, 1)
      )
    ),
    ...[...orderings().filter(isComputed), ANY_BOOLEAN].map(({ term, register, polarity, when }) =>
      jumpIf(term, polarity ? Branch.ne : Branch.eq, piece`${R(register)}, $zero`, when)
    ),
  ];
}

export function controlPatterns(): Pattern[] {
  return [
    ...booleans(),
    ...selects(i32, R, ""),
    ...branches(),
    pattern(tree(Op.indirectJump, [x]), asm`jr ${R(x)}${having({ control: "indirect" })}${delayed}`),
    pattern(tree(Op.trap, []), asm`teq $zero, $zero${having({ control: "trap" })}`),
    pattern(tree(Op.debugTrap, []), asm`break`),
  ];
}
