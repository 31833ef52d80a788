/**
 * Comparisons, selects and branches. A comparison sets a predicate for "equal" or "greater", and whatever reads that can
 * take its opposite.
 *
 * @module
 */

import {
  all,
  and,
  asm,
  block,
  branch,
  c,
  type Code,
  Condition,
  constant,
  type Emit,
  emit,
  equal,
  type Expression,
  f32,
  f64,
  fits,
  type Form,
  form,
  fragment,
  having,
  i32,
  i64,
  imm,
  type Instruction,
  invertCondition,
  isFalse,
  isPowerOfTwo,
  k,
  log2,
  type MachineBlock,
  minus,
  n,
  ofType,
  Op,
  or,
  type Output,
  p,
  type Pattern,
  pattern,
  type Piece,
  piece,
  type RegisterView,
  s,
  select,
  setcc,
  shl,
  swapCondition,
  type Term,
  type Tree,
  tree,
  typed,
  unsigned,
  use,
  type ValueType,
  w,
  withBlocks,
  within,
  withInstructions,
  x,
  y,
  z,
} from "../../kit/mod.ts";
import { type OwnTraits, PREDICATE } from "../registers.ts";
import { FLOATS } from "./float.ts";
import { D, P, pure, R } from "./vocabulary.ts";

const { eq, ne, sgt, ugt, slt, ult, foeq, fogt, foge, funo } = Condition;

/** A boolean, and the instruction that sets a predicate to it or, if `isOpposite`, to its opposite. */
interface Test {
  readonly term: Term;
  readonly predicate: Emit;
  readonly isOpposite: boolean;
  readonly when?: Expression;
  /** The instruction that gives the boolean in a general register, given its sign. */
  readonly direct?: (sign: string) => Emit;
}

/** The tests for a condition and for its opposite. */
function both(condition: Condition, left: Term, right: Term, predicate: Emit, when?: Expression): Test[] {
  return [
    { term: setcc(condition, left, right), predicate, isOpposite: false, when },
    { term: setcc(invertCondition(condition), left, right), predicate, isOpposite: true, when },
  ];
}

function equalities(right: Term, operand: Piece): Test[] {
  const direct = (sign: string): Emit => pure`${R.out} = ${sign}cmp.eq(${R(x)},${operand})`;
  const tests = both(eq, ofType(i32, x), right, pure`${P.out} = cmp.eq(${R(x)},${operand})`);
  return tests.map((test) => ({ ...test, direct }));
}

function ofRegisters(type: ValueType, V: RegisterView, names: readonly (readonly [Condition, string])[]): Test[] {
  return names.flatMap(([condition, name]) => {
    const swapped = swapCondition(condition);
    return [
      ...both(condition, ofType(type, x), y, pure`${P.out} = ${name}(${V(x)},${V(y)})`),
      ...swapped === condition ? [] : both(swapped, ofType(type, x), y, pure`${P.out} = ${name}(${V(y)},${V(x)})`),
    ];
  });
}

function ofConstants(): Test[] {
  const left = ofType(i32, x);
  const compare = (name: string, value: Expression): Emit => pure`${P.out} = ${name}(${R(x)},#${imm(value)})`;
  const masked = (mask: Term): Tree => typed(i32, and(x, mask));
  const [byte, half] = [masked(constant(0xff)), masked(constant(0xffff))];
  const zero = constant(0);
  return [
    ...both(eq, byte, constant(c), compare("cmpb.eq", c), within(c, 0, 255)),
    ...both(ugt, byte, constant(c), compare("cmpb.gtu", c), within(c, 0, 127)),
    ...both(invertCondition(ult), byte, constant(c), compare("cmpb.gtu", minus(c, 1)), within(c, 1, 128)),
    ...both(eq, half, constant(c), compare("cmph.eq", c), within(c, 0, 127)),
    ...both(ne, masked(constant(c)), zero, compare("tstbit", log2(unsigned(c, 32))), isPowerOfTwo(unsigned(c, 32))),
    ...both(eq, masked(constant(c)), zero, compare("bitsclr", c), within(c, 0, 63)),
    ...both(ne, masked(shl(constant(1), y)), zero, pure`${P.out} = tstbit(${R(x)},${R(y)})`),
    ...both(eq, masked(y), zero, pure`${P.out} = bitsclr(${R(x)},${R(y)})`),
    ...equalities(constant(c), piece`#${imm(c)}`),
    ...both(sgt, left, constant(c), compare("cmp.gt", c)),
    ...both(ugt, left, constant(c), compare("cmp.gtu", unsigned(c, 32))),
    ...both(invertCondition(slt), left, constant(c), compare("cmp.gt", minus(c, 1)), fits(minus(c, 1), 32)),
    ...both(
      invertCondition(ult),
      left,
      constant(c),
      compare("cmp.gtu", unsigned(minus(c, 1), 32)),
      isFalse(equal(c, 0)),
    ),
  ];
}

function comparisons(): Test[] {
  const integers = [[eq, "cmp.eq"], [sgt, "cmp.gt"], [ugt, "cmp.gtu"]] as const;
  const floats = [[foeq, "eq"], [fogt, "gt"], [foge, "ge"], [funo, "uo"]] as const;
  return [
    ...ofConstants(),
    ...equalities(y, R(y)),
    ...ofRegisters(i32, R, integers.slice(1)),
    ...ofRegisters(i64, D, integers),
    ...FLOATS.flatMap(([type, V, kind]) =>
      ofRegisters(type, V, floats.map(([each, name]) => [each, `${kind}cmp.${name}`]))
    ),
  ];
}

/** Two comparisons that are joined as predicates. By De Morgan's laws, two opposites give the opposite. */
function junctions(): Test[] {
  const [holds, fails] = [fragment("holds"), fragment("fails")];
  const join = (name: string, sign = ""): Emit => pure`${P.out} = ${name}(${P(p)},${sign}${P(s)})`;
  return ([[and, "and", "or"], [or, "or", "and"]] as const).flatMap(([op, name, dual]): Test[] => [
    { term: typed(i32, op(holds(p), holds(s))), predicate: join(name), isOpposite: false },
    { term: typed(i32, op(holds(p), fails(s))), predicate: join(name, "!"), isOpposite: false },
    { term: typed(i32, op(fails(p), fails(s))), predicate: join(dual), isOpposite: true },
  ]);
}

/** Its index has a bit for the opposite, and above that one for a branch that is likely to be taken. */
const BRANCHES: readonly Form[] = ["nt", "t"].flatMap((hint) =>
  ["", "!"].map((sign) => {
    const branchOn = (suffix: string, targetTraits?: OwnTraits): Form =>
      form(`if (${sign}{0}${suffix}) jump:${hint} {1}`, [use(PREDICATE), block], { control: "branch", targetTraits });
    return branchOn("", { dotNew: branchOn(".new") });
  })
);

export function invert({ form, operands, position }: Instruction): Instruction {
  return { form: BRANCHES[BRANCHES.indexOf(form) ^ 1], operands, position };
}

function likely(instruction: Instruction): Instruction {
  const index = BRANCHES.indexOf(instruction.form);
  return index < 0 ? instruction : { ...instruction, form: BRANCHES[index | 2] };
}

/** Tells the processor which branches of placed code are likely to be taken. */
export function withHints(code: Code): Code {
  const hinted = (block: MachineBlock): MachineBlock =>
    block.edges.length === 2 && block.edges[0].probability > 0.5
      ? withInstructions(block, block.instructions.map(likely))
      : block;
  return withBlocks(code, code.blocks.map(hinted));
}

/** A choice between two values, and the operands that it reads from a pattern. */
type Choice = readonly [
  type: ValueType,
  yes: Term,
  no: Term,
  inputs: readonly Output[],
  forms: readonly Form[],
  when?: Expression,
];

function choices(): Choice[] {
  const choice = (type: ValueType, yes: Term, no: Term, first: Piece, second: Piece, when?: Expression): Choice => {
    const [V, name] = type.bits === 64 ? [D, "vmux"] : [R, "mux"];
    const [straight, turned] = [[first, second], [second, first]].map(([a, b]) =>
      pure`${V.out} = ${name}(${P(p)},${a},${b})`
    );
    return [type, yes, no, straight.inputs.slice(1), [straight.form, turned.form], when];
  };
  const [yes, no] = [piece`#${imm(k)}`, piece`#${imm(n)}`];
  return [
    choice(i32, constant(k), constant(n), yes, no, all(fits(k, 8), fits(n, 8))),
    choice(i32, constant(k), w, yes, R(w)),
    choice(i32, z, constant(n), R(z), no),
    ...[i32, f32].map((type) => choice(type, z, w, R(z), R(w))),
    ...[i64, f64].map((type) => choice(type, z, w, D(z), D(w))),
  ];
}

function booleans(tests: readonly Test[], priority?: number): Pattern[] {
  const forms = ["#1,#0", "#0,#1"].map((values) => pure`${R.out} = mux(${P(p)},${values})`.form);
  return tests.map(({ term, predicate, isOpposite, when, direct }) =>
    pattern(term, direct?.(isOpposite ? "!" : "") ?? emit(forms[Number(isOpposite)], predicate), { when, priority })
  );
}

export function controlPatterns(): { patterns: Pattern[]; fragments: Record<string, Pattern[]> } {
  const simple = comparisons();
  const joined = junctions();
  const isZero: Test = { term: x, predicate: pure`${P.out} = cmp.eq(${R(x)},#0)`, isOpposite: true };
  const selects = choices();
  const readers = [...simple, ...joined, isZero].flatMap((test) => {
    const { term, predicate, isOpposite, when } = test;
    const recompute = !joined.includes(test);
    return [
      pattern(branch(term), emit(BRANCHES[Number(isOpposite)], predicate), { when, recompute }),
      ...selects.map(([type, yes, no, inputs, forms, fit]) =>
        pattern(
          typed(type, select(term, yes, no)),
          emit(forms[Number(isOpposite)], predicate, ...isOpposite ? inputs.toReversed() : inputs),
          { when: when && fit ? all(when, fit) : when ?? fit, recompute },
        )
      ),
    ];
  });
  const predicates = (areOpposite: boolean): Pattern[] =>
    simple.filter(({ isOpposite }) => isOpposite === areOpposite).map(({ term, predicate, when }) =>
      pattern(term, predicate, { when, recompute: true })
    );
  return {
    patterns: [
      ...booleans(simple),
      ...booleans(joined, 1),
      ...readers,
      pattern(tree(Op.indirectJump, [x]), asm`jumpr ${R(x)}${having({ control: "indirect" })}`),
      // The machine has no instruction that always traps, so llc loads from this misaligned address.
      pattern(tree(Op.trap, []), asm`r28 = memw(##3134984174)${having({ control: "trap" })}`),
      pattern(tree(Op.debugTrap, []), asm`brkpt`),
    ],
    fragments: { holds: predicates(false), fails: predicates(true) },
  };
}
