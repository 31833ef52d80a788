/**
 * Comparisons, selects and branches. A jump compares for itself, and a select is a jump over a move.
 *
 * @module
 */

import {
  all,
  asm,
  block,
  branch,
  type Branching,
  c,
  cc,
  cond,
  Condition,
  constant,
  destination,
  type Expression,
  fits,
  flipping,
  type Form,
  form,
  i32,
  i64,
  imm,
  type Instruction,
  k,
  lookUp,
  ofType,
  oneOf,
  type Pattern,
  pattern,
  type Piece,
  piece,
  type RegisterView,
  select,
  setcc,
  swapCondition,
  type Term,
  typed,
  type ValueType,
  w,
  x,
  y,
  z,
} from "../../kit/mod.ts";
import type { Version } from "../features.ts";
import { R, W, widthsOf } from "../registers.ts";
import { Jump } from "../syntax.ts";
import { written } from "./integer.ts";

/** Jumps count instructions in 16 bits. */
const REACH = 8 * 0x7fff;

type Name = keyof typeof Jump;
const NAMES = Object.keys(Jump).filter((name) => isNaN(Number(name))) as Name[];

/** A boolean, and the comparison that holds when it does. */
type Test = readonly [term: Term, comparison: Piece, when?: Expression];

function comparisons(type: ValueType, V: RegisterView, { hasLessThan }: Version): Test[] {
  const left = ofType(type, x);
  function test(names: readonly Name[], right: Term, operand: Piece, when: Expression = 1, isSwapped = false): Test {
    const conditions = names.map((name) => isSwapped ? swapCondition(Condition[name]) : Condition[name]);
    const code = cond(lookUp("jumpFor", Object.fromEntries(conditions.map((each, i) => [each, Jump[names[i]]])))(cc));
    const comparison = isSwapped ? piece`${operand} ${code} ${V(x)}` : piece`${V(x)} ${code} ${operand}`;
    return [setcc(cc, left, right), comparison, all(oneOf(cc, ...conditions), when)];
  }
  if (hasLessThan) return [test(NAMES, constant(c), imm(c), fits(c, 32)), test(NAMES, y, V(y))];
  const greater = NAMES.filter((name) => name[1] === "g");
  return [
    // An ordering with a constant would have no opposite.
    test(["eq", "ne"], constant(c), imm(c), fits(c, 32)),
    test(["eq", "ne", ...greater], y, V(y)),
    test(greater, y, V(y), 1, true),
  ];
}

export function controlPatterns(version: Version): Pattern[] {
  const widths = widthsOf(version);
  const boolean = widths.at(-1)![1];
  const compared = [...comparisons(i64, R, version), ...version.hasV3 ? comparisons(i32, W, version) : []];
  // Before v3 a jump reads all of a register, so a boolean in its low half is first moved there.
  const isTrue = version.hasV3 || !version.hasHalves ? boolean(x) : R(asm`${W.out} = ${W(x)}`);
  const tests: Test[] = [...compared, [x, piece`${isTrue} ${cond(Jump.ne)} 0`]];
  return [
    ...compared.map(([term, comparison, when]) =>
      pattern(term, asm`${written(boolean, boolean.early)} = 1\nif ${comparison} goto +1\n${boolean.early} = 0`, {
        when,
      })
    ),
    ...tests.flatMap(([term, comparison, when = 1]) => [
      pattern(branch(term), asm`if ${comparison} goto ${destination(REACH)}`, { when, recompute: true }),
      ...widths.flatMap(([type, V]) =>
        ([[constant(k), imm(k), fits(k, 32)], [w, V(w), 1]] as const).map(([other, source, fit]) =>
          pattern(typed(type, select(term, z, other)), asm`if ${comparison} goto +1\n${V.tied(z)} = ${source}`, {
            when: all(when, fit),
            recompute: true,
          })
        )
      ),
    ]),
  ];
}

const mirrors = new WeakMap<Form, Form>();

/** v1 has only "greater" and "greater or equal", so the opposite of one is the other, the other way round. */
function invertWithoutLess(taken: Instruction): Instruction {
  const { form: usual, operands, position } = flipping(1)(taken);
  const code = operands[1] as Jump;
  if (code <= Jump.ne) return { form: usual, operands, position };
  if (!mirrors.has(usual)) {
    const mirror = form("if {2} {1} {0} goto {3}", usual.operands, { control: "branch", reach: REACH });
    mirrors.set(usual, mirror).set(mirror, usual);
  }
  return { form: mirrors.get(usual)!, operands: operands.with(1, code ^ 2), position };
}

export function branchingFor({ hasLessThan, hasV4 }: Version): Branching {
  return {
    jump: form("goto {0}", [block], { reach: REACH }),
    longJump: hasV4 ? form("gotol {0}", [block]) : undefined,
    invert: hasLessThan ? flipping(1) : invertWithoutLess,
    instructionBytes: 8,
  };
}
