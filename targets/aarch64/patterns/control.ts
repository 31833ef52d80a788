/**
 * Branches, traps, and the stack as a value.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { block, condition, type Form, form, immediate } from "../../../core/machine/form.ts";
import { all, isPowerOfTwo, log2, minus, unsigned } from "../../../core/pattern/expressions.ts";
import { type Emit, emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, type Term, tree } from "../../../core/pattern/term.ts";
import { and, branch, lshr, setcc, sextInReg } from "../../../core/pattern/trees.ts";
import { Code } from "../../kit/arm_family.ts";
import { INTEGERS, type TypedView, W, X } from "../views.ts";
import { code, isEquality } from "./compare.ts";
import { c, cc, held, isCount, k, n, test, x } from "./vocabulary.ts";

const NEAR = 2 ** 15 - 4;
const FAR = 2 ** 20 - 4;

const SIGN_TESTS = [[Condition.slt, 0, Code.ne], [Condition.sge, 0, Code.eq], [Condition.sgt, -1, Code.eq]] as const;

function branchesWithoutFlags(r: TypedView): Pattern[] {
  const onZero = form("cb{0:zero} {1}, {2}", [condition, r.use, block], { control: "branch", reach: FAR });
  const onBit = form("tb{0:zero} {1}, #{2}, {3}", [condition, r.use, immediate, block], {
    control: "branch",
    reach: NEAR,
  });
  const fused = (tested: Term, output: Emit, when?: Expression): Pattern =>
    pattern(branch(tested), output, { when, recompute: true });
  const value = held(r, x);
  const bit = unsigned(c, r.bits);
  return [
    fused(setcc(cc, value, constant(0)), emit(onZero, code, x), isEquality),
    fused(
      setcc(cc, and(value, constant(c)), constant(0)),
      emit(onBit, code, x, log2(bit)),
      all(isEquality, isPowerOfTwo(bit)),
    ),
    fused(
      setcc(cc, and(lshr(value, constant(k)), constant(1)), constant(0)),
      emit(onBit, code, x, k),
      all(isEquality, isCount(k, r)),
    ),
    ...SIGN_TESTS.flatMap(([asked, bound, result]) => [
      fused(setcc(asked, value, constant(bound)), emit(onBit, result, x, r.bits - 1)),
      fused(setcc(asked, sextInReg(n, value), constant(bound)), emit(onBit, result, x, minus(n, 1))),
    ]),
    ...(r === W ? [fused(and(x, constant(1)), emit(onBit, Code.ne, x, 0)), fused(x, emit(onZero, Code.ne, x))] : []),
  ];
}

export const ON_FLAGS: Form = form("b.{0} {1}", [condition, block], {
  control: "branch",
  readsFlags: true,
  reach: FAR,
});

export function controlPatterns(): Pattern[] {
  return [
    pattern(branch(test(cc)), emit(ON_FLAGS, cc)),
    ...INTEGERS.flatMap(branchesWithoutFlags),
    pattern(tree(Op.indirectJump, [x]), emit(form("br {0}", [X.use], { control: "indirect" }), x)),
    pattern(tree(Op.debugTrap, []), emit(form("brk #0xf000", []))),
    pattern(tree(Op.trap, []), emit(form("brk #1", [], { control: "trap" }))),
  ];
}
