/**
 * Comparisons, selects and branches. A comparison sets one of cr0's bits: less, greater, equal or unordered. A condition
 * is one such bit, set or clear; one that needs two first joins them in the bit for "equal".
 *
 * @module
 */

import {
  type ActionEntry,
  actions,
  all,
  and,
  asm,
  bitAnd,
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
  f128,
  f32,
  f64,
  fits,
  fragment,
  having,
  i32,
  i64,
  imm,
  invertCondition,
  jumpTable,
  less,
  lookUp,
  minus,
  negated,
  ofType,
  oneOf,
  Op,
  type Output,
  type Pattern,
  pattern,
  type PatternSet,
  type Piece,
  piece,
  type RegisterView,
  select,
  setcc,
  sext,
  type Term,
  type Tree,
  tree,
  typed,
  unsigned,
  type ValueType,
  within,
  x,
  y,
  z,
  zext,
} from "../../kit/mod.ts";
import { Test } from "../syntax.ts";
import { V, VECTORS } from "../vectors/types.ts";
import { FLOATS } from "./float.ts";
import { highBits, lowBits, R, SETS_FLAGS, unary, WIDTHS, withConstant } from "./integer.ts";
import { boundsOf, isRun, lowestBit, runLength } from "./rotations.ts";

export const REACH: number = 2 ** 15 - 4;

const { eq, ne, slt, sgt, sle, sge, ult, ugt, ule, uge, foeq, fogt, foge, folt, fole, fone, funo } = Condition;

/** The conditions that hold if a bit is set. Their inverses hold if it is clear. */
const ONE_BIT: readonly (readonly [Test, readonly Condition[]])[] = [
  [Test.lt, [slt, ult, folt]],
  [Test.gt, [sgt, ugt, fogt]],
  [Test.eq, [eq, foeq]],
  [Test.un, [funo]],
];

/** The conditions that hold if either of two bits is set, with the numbers of those. */
const TWO_BITS: readonly (readonly [Condition, string])[] = [[fole, "0, 2"], [foge, "1, 2"], [fone, "0, 1"]];

function testsByCondition(): Record<number, Test> {
  const rows = [...ONE_BIT, [Test.eq, TWO_BITS.map(([condition]) => condition)] as const];
  return Object.fromEntries(
    rows.flatMap(([test, conditions]) =>
      conditions.flatMap((each) => [[each, test], [invertCondition(each), test ^ 1]])
    ),
  );
}

/** Instructions that leave a boolean in cr0, for some of the conditions `cc`. */
interface Comparison {
  readonly match: Term;
  readonly conditions: readonly Condition[];
  readonly output: Emit;
  readonly when?: Expression;
}

/** Equal comparisons that are close together are made once. */
function compare(mnemonic: string, left: Piece, right: Piece, field = ""): Emit {
  const yields = { values: [], flags: mnemonic, isSymmetric: false };
  return asm`${mnemonic} ${field}${left}, ${right}${having({ writesFlags: true, yields })}`;
}

function integerComparisons(type: ValueType, letter: string): Comparison[] {
  const left = ofType(type, x);
  const [ofRegisters, ofConstant] = [y, constant(c)].map((right) => setcc(cc, left, right));
  const ofBits = setcc(cc, and(left, constant(c)), constant(0));
  const bits = unsigned(c, type.bits);
  const equalities = [eq, ne];
  const signedOnes = [...equalities, slt, sgt, sle, sge];
  const unsignedOnes = [ult, ugt, ule, uge];
  const testing = (match: Term, text: Piece, when?: Expression): Comparison => ({
    match,
    conditions: equalities,
    output: asm`${text}${SETS_FLAGS}`,
    when,
  });
  const [first, last] = boundsOf(bits, 32);
  const toLowEnd = imm(bitAnd(negated(lowestBit(bits)), 63));
  const isWord = less(bits, 2 ** 32);
  return [
    { match: ofRegisters, conditions: signedOnes, output: compare(`cmp${letter}`, R(x), R(y)) },
    { match: ofRegisters, conditions: unsignedOnes, output: compare(`cmpl${letter}`, R(x), R(y)) },
    { match: ofConstant, conditions: signedOnes, output: compare(`cmp${letter}i`, R(x), imm(c)), when: fits(c, 16) },
    {
      match: ofConstant,
      conditions: [...equalities, ...unsignedOnes],
      output: compare(`cmpl${letter}i`, R(x), imm(c)),
      when: within(c, 0, 0xffff),
    },
    testing(ofConstant, piece`xoris 0, ${R(x)}, ${imm(highBits(c))}\ncmpl${letter}i 0, ${imm(lowBits(c))}`, isWord),
    testing(ofBits, piece`andi. 0, ${R(x)}, ${imm(c)}`, within(c, 0, 0xffff)),
    testing(ofBits, piece`rlwinm. 0, ${R(x)}, 0, ${first}, ${last}`, all(isWord, isRun(bits))),
    testing(ofBits, piece`andis. 0, ${R(x)}, ${imm(highBits(c))}`, all(isWord, equal(lowBits(c), 0))),
    ...type === i64
      ? [testing(ofBits, piece`rldicl. 0, ${R(x)}, ${toLowEnd}, ${imm(minus(64, runLength(bits)))}`, isRun(bits))]
      : [],
  ];
}

function floatComparisons(type: ValueType, F: RegisterView): Comparison[] {
  const match = setcc(cc, ofType(type, x), y);
  const withInverses = (conditions: readonly Condition[]): Condition[] =>
    conditions.flatMap((each) => [each, invertCondition(each)]);
  return [
    { match, conditions: withInverses([folt, fogt, foeq, funo]), output: compare("fcmpu", F(x), F(y), "0, ") },
    ...TWO_BITS.map(([condition, bits]) => ({
      match,
      conditions: withInverses([condition]),
      output: asm`fcmpu 0, ${F(x)}, ${F(y)}\ncror 2, ${bits}${SETS_FLAGS}`,
    })),
  ];
}

/** A comparison is a fragment at the root, so no pattern shows that it is legal. */
export function comparisonActions(): ActionEntry[] {
  const attributes = Object.keys(testsByCondition()).map(Number);
  return [actions("legal", [Op.setcc], [i32, i64, f32, f64], { attributes })];
}

/** The booleans that arithmetic gives sooner than a comparison. Each fills its whole register. */
function computedBooleans(type: ValueType, letter: string): [match: Tree, output: Emit][] {
  const left = ofType(type, x);
  const isZero = (input: Output): Emit =>
    withConstant(`sr${letter}i`, Math.log2(type.bits), unary(`cntlz${letter}`, input));
  return [
    [setcc(eq, left, constant(0)), isZero(x)],
    [setcc(slt, left, constant(0)), withConstant(`sr${letter}i`, type.bits - 1)],
  ];
}

function selects(flags: Term, isSet: Term, isClear: Term, condition: (modifier?: string) => Piece): Pattern[] {
  const choice = (ifSet: Piece, ifClear: Piece): Emit => asm`isel ${R.out}, ${ifSet}, ${ifClear}, ${condition("bit")}`;
  const others = [
    ...FLOATS.map(([type, view]) => [type, view, "fmr"] as const),
    ...[...VECTORS, f128].map((type) => [type, V, "vmr"] as const),
  ];
  return [
    ...WIDTHS.flatMap(([type]) => [
      pattern(typed(type, select(isSet, y, z)), choice(R(y), R(z)), { priority: 1 }),
      pattern(typed(type, select(isSet, constant(0), z)), choice(piece`0`, R(z)), { priority: 2 }),
      pattern(typed(type, select(isClear, y, z)), choice(R(z), R(y))),
      pattern(typed(type, select(isClear, y, constant(0))), choice(piece`0`, R(y))),
    ]),
    ...others.map(([type, view, move]) =>
      pattern(typed(type, select(flags, y, z)), asm`b${condition()} 0, 1f\n${move} ${view.tied(y)}, ${view(z)}\n1:`)
    ),
  ];
}

/** A table has each target's distance from itself. */
function jumps(): Pattern[] {
  return [
    pattern(
      tree(Op.jumpTable, [x]),
      asm`addis 12, 2, ${jumpTable}@toc@ha
        addi 12, 12, ${jumpTable}@toc@l
        sldi 0, ${R(x)}, 2
        lwax 0, 12, 0
        add 0, 0, 12
        mtctr 0
        bctr`,
    ),
    pattern(tree(Op.indirectJump, [x]), asm`mtctr ${R(x)}\nbctr${having({ control: "indirect" })}`),
    pattern(tree(Op.trap, []), asm`trap${having({ control: "trap" })}`),
    pattern(tree(Op.debugTrap, []), asm`trap`),
  ];
}

export function controlSelection(): PatternSet {
  const tests = testsByCondition();
  const test = lookUp("testFor", tests)(cc);
  const comparisons = [
    ...WIDTHS.flatMap(([type, letter]) => integerComparisons(type, letter)),
    ...FLOATS.flatMap(([type, view]) => floatComparisons(type, view)),
  ];
  const [ifSet, ifClear] = [0, 1].map((sense) =>
    comparisons.map(({ match, conditions, output, when = 1 }) =>
      pattern(match, [output, test], {
        when: all(oneOf(cc, ...conditions.filter((each) => tests[each] % 2 === sense)), when),
        recompute: true,
      })
    )
  );
  const ofBoolean = pattern(ofType(i32, x), [compare("cmpwi", R(x), imm(0)), Test.ne]);
  const fragments = {
    ifSet,
    ifClear,
    ifClearOrTrue: [...ifClear, ofBoolean],
    flags: [...ifSet, ...ifClear, ofBoolean],
  };
  const [isSet, isClear, isClearOrTrue, flags] = Object.keys(fragments).map((name) => fragment(name)(cc));
  const condition = (modifier?: string): Piece => piece`${cond(cc, modifier)}${having({ readsFlags: true })}`;
  const booleans: (readonly [Term, Emit])[] = [
    ...WIDTHS.flatMap(([type, letter]) => computedBooleans(type, letter)),
    [isSet, asm`mfocrf ${R.out}, 128\nrlwinm ${R.out}, ${R.out}, ${condition("rotation")}, 31, 31`],
    [isClear, asm`li ${R.out}, 1\nisel ${R.out}, 0, ${R.out}, ${condition("bit")}`],
  ];
  return {
    patterns: [
      ...booleans.flatMap(([match, output]) =>
        [match, typed(i64, zext(match)), typed(i64, sext(match))].map((each) => pattern(each, output))
      ),
      pattern(branch(flags), asm`b${condition()} 0, ${destination(REACH)}`),
      ...selects(flags, isSet, isClearOrTrue, condition),
      ...jumps(),
    ],
    fragments,
  };
}
