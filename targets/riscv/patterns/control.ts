/**
 * Comparisons, selects and branches. There are no flags: a branch compares two registers itself, and a select is a short
 * branch round a move.
 *
 * @module
 */

import {
  all,
  asm,
  branch,
  c,
  cc,
  cond,
  Condition,
  constant,
  destination,
  type Emit,
  equal,
  type Expression,
  fits,
  having,
  invertCondition,
  isFalse,
  jumpTable,
  lookUp,
  negated,
  ofType,
  oneOf,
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
import type { Base } from "./base.ts";

/** By their encodings. Flipping the lowest bit gives the opposite. */
// deno-fmt-ignore
export enum Branch { eq, ne, lt = 4, ge, ltu, geu }

/** Assemblers lengthen a branch as far as a jump goes. */
export const REACH: number = 2 ** 20 - 4;

const { eq, ne, slt, sge, ult, uge, sgt, sle, ugt, ule } = Condition;
const DIRECT = {
  [eq]: Branch.eq,
  [ne]: Branch.ne,
  [slt]: Branch.lt,
  [sge]: Branch.ge,
  [ult]: Branch.ltu,
  [uge]: Branch.geu,
};
const SWAPPED = { [sgt]: Branch.lt, [sle]: Branch.ge, [ugt]: Branch.ltu, [ule]: Branch.geu };

/** A boolean, and the branch that is taken if it holds, up to its destination. */
type Test = readonly [term: Term, code: Expression, registers: Piece, when?: Expression];

function tests({ R }: Base): Test[] {
  const either = (right: Term, register: Piece): Test[] =>
    ([[DIRECT, piece`${R(x)}, ${register}`], [SWAPPED, piece`${register}, ${R(x)}`]] as const).map((
      [codes, registers],
    ) => [
      setcc(cc, x, right),
      lookUp("branchFor", codes)(cc),
      registers,
      oneOf(cc, ...Object.keys(codes).map(Number)),
    ]);
  return [
    ...either(constant(0), piece`zero`),
    [setcc(sgt, x, constant(-1)), Branch.ge, piece`${R(x)}, zero`],
    [setcc(slt, x, constant(1)), Branch.ge, piece`zero, ${R(x)}`],
    ...either(y, R(y)),
    [x, Branch.ne, piece`${R(x)}, zero`],
  ];
}

/** `move` copies a register of the view. */
export function selects(base: Base, type: ValueType, view: RegisterView, move: string): Pattern[] {
  return tests(base).map(([term, code, registers, when]) =>
    pattern(
      typed(type, select(term, z, w)),
      asm`b${cond(code)} ${registers}, 1f\n${move} ${view.tied(z)}, ${view(w)}\n1:`,
      { when, recompute: true },
    )
  );
}

/** Only "less than" gives a boolean, so the rest are made from that. */
function booleans({ R, binary, unary, withConstant }: Base, type: ValueType): Pattern[] {
  const left = ofType(type, x);
  const opposite = (boolean: Output): Emit => withConstant("xori", 1, boolean);
  const both = (condition: Condition, right: Term, output: Emit, when?: Expression): Pattern[] => [
    pattern(setcc(condition, left, right), output, { when }),
    pattern(setcc(invertCondition(condition), left, right), opposite(output), { when }),
  ];
  const ordering = (below: Condition, u: string): Pattern[] => [
    ...both(below, y, binary(`slt${u}`)),
    ...both(swapCondition(below), y, asm`slt${u} ${R.out}, ${R(y)}, ${R(x)}`),
    ...both(below, constant(c), withConstant(`slti${u}`, c), fits(c, 12)),
    ...both(
      invertCondition(swapCondition(below)),
      constant(c),
      withConstant(`slti${u}`, plus(c, 1)),
      all(fits(plus(c, 1), 12), isFalse(equal(c, -1))),
    ),
  ];
  const equality = (condition: Condition, test: string): Pattern[] => [
    pattern(setcc(condition, left, constant(0)), unary(test)),
    pattern(setcc(condition, left, constant(c)), unary(test, withConstant("addi", negated(c))), {
      when: fits(negated(c), 12),
    }),
    pattern(setcc(condition, left, y), unary(test, binary("xor"))),
  ];
  return [...ordering(slt, ""), ...ordering(ult, "u"), ...equality(eq, "seqz"), ...equality(ne, "snez")];
}

export function controlPatterns(base: Base): Pattern[] {
  const { widths, R } = base;
  return [
    ...widths.flatMap(([type]) => [...booleans(base, type), ...selects(base, type, R, "mv")]),
    ...tests(base).map(([term, code, registers, when]) =>
      pattern(branch(term), asm`b${cond(code)} ${registers}, ${destination(REACH)}`, { when, recompute: true })
    ),
    pattern(
      tree(Op.jumpTable, [x]),
      asm`1:
        auipc t6, %pcrel_hi(${jumpTable})
        addi t6, t6, %pcrel_lo(1b)
        slli ${R.out}, ${R(x)}, 2
        add ${R.out}, ${R.out}, t6
        lw ${R.out}, 0(${R.out})
        add t6, t6, ${R.out}
        jr t6`,
    ),
    pattern(tree(Op.indirectJump, [x]), asm`jr ${R(x)}${having({ control: "indirect" })}`),
    pattern(tree(Op.trap, []), asm`unimp${having({ control: "trap" })}`),
    pattern(tree(Op.debugTrap, []), asm`ebreak`),
  ];
}
