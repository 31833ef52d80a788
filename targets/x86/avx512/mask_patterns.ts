/**
 * The instructions that give masks, and those that read one into a general register or memory.
 *
 * @module
 */

import { Condition, isSignedCondition, swapCondition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { i32, i64, totalBits, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { def, type Form, form, immediate, use } from "../../../core/machine/form.ts";
import { all, equal, isFalse, opOf } from "../../../core/pattern/expressions.ts";
import { at, type Emit, emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, named, ofType, primitive, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { and, load, not, or, setcc, store, truncStore, xor, zextLoad } from "../../../core/pattern/trees.ts";
import { lowMask } from "../../../core/support/bits.ts";
import { Cc } from "../conditions.ts";
import type { Has } from "../features.ts";
import { loader, storer } from "../instructions/sse.ts";
import { isEquality, straight } from "../patterns/comparisons.ts";
import { a, address, c, cc, k, x, y } from "../patterns/operands.ts";
import { GPR } from "../registers.ts";
import { VECTORS } from "../vectors/types.ts";
import { LETTERS } from "./movement_rows.ts";
import { COMPARE, FROM_BITS, JOIN_MASKS, LATER_LANES, TO_BITS } from "./ops.ts";
import { MASK, read, written } from "./registers.ts";
import { patternsOf, type Row } from "./rows.ts";
import { isMaskable, maskTypes, predicateFor } from "./types.ts";

const { eq, ne, slt, sgt } = Condition;

export const predicate = primitive("x86.predicate", (condition) => BigInt(predicateFor(Number(condition))))(cc);
const swappedPredicate = primitive(
  "x86.swappedPredicate",
  (condition) => BigInt(predicateFor(swapCondition(Number(condition)))),
)(
  cc,
);
const isSigned = primitive("x86.isSigned", (condition) => isSignedCondition(Number(condition)))(cc);

/** The letter of the instructions on a mask. Those on bytes would need a further feature, and are no shorter. */
function letterFor({ lanes }: ValueType): string {
  return LETTERS[Math.max(16, lanes)];
}

function holderOf({ lanes }: ValueType): ValueType {
  return lanes > 32 ? i64 : i32;
}

function comparisonRows(type: ValueType, has: Has): Row[] {
  const sources = [type, type];
  const typedAs = (term: Term): Term => term.kind === "variable" ? ofType(type, term) : term;
  const general = (mnemonic: string, when?: Row["when"]): Row[] => [
    { mnemonic, sources, when, match: (left, right) => setcc(cc, typedAs(left), right), immediate: predicate },
    { mnemonic, sources, when, match: (left, right) => setcc(cc, right, typedAs(left)), immediate: swappedPredicate },
  ];
  const numbered = (mnemonic: string): Row => (
    { mnemonic, sources, match: (left, right) => tree(COMPARE, [typedAs(left), right], k), immediate: k }
  );
  const ofFloats = type.bits === 32 ? "vcmpps" : "vcmppd";
  if (type.kind === "float") return [...general(ofFloats), numbered(ofFloats)];
  const letter = LETTERS[type.bits];
  const zero = constant(0);
  const tests = ([[ne, "m"], [eq, "nm"]] as const).flatMap(([condition, kind]): Row[] => {
    const mnemonic = `vptest${kind}${letter}`;
    return [
      { mnemonic, sources, match: (...terms) => setcc(condition, typed(type, and(...terms)), zero) },
      { mnemonic, sources, match: (value) => setcc(condition, typedAs(value), zero), repeats: true },
    ];
  });
  return [
    ...tests,
    ...type.bits === 16 && has("avx512fp16") ? [numbered("vcmpph")] : [],
    { mnemonic: `vpcmpeq${letter}`, sources, match: (left, right) => setcc(eq, typedAs(left), right), commutes: true },
    { mnemonic: `vpcmpgt${letter}`, sources, match: (left, right) => setcc(sgt, typedAs(left), right) },
    ...general(`vpcmp${letter}`, isSigned),
    ...general(`vpcmpu${letter}`, isFalse(isSigned)),
  ];
}

function comparisons(result: ValueType, has: Has): Pattern[] {
  return VECTORS.map(({ element }) => vector(result.lanes, element))
    .filter((type) => totalBits(type) >= 128 && totalBits(type) <= 512 && isMaskable(type, has))
    .flatMap((type) => {
      const signs = form(`vpmov${LETTERS[type.bits]}2m {1}, {0}`, [written(result), read(type)]);
      const hasSigns = type.kind === "integer" && (type.bits < 32 || has("avx512dq"));
      return [
        ...hasSigns ? [pattern(typed(result, setcc(slt, ofType(type, x), constant(0))), emit(signs, x))] : [],
        ...comparisonRows(type, has).flatMap((row) => patternsOf(result, row, has)),
      ];
    });
}

function binary(mnemonic: string, left: Output, right: Output): Emit {
  return emit(form(`${mnemonic} {2}, {1}, {0}`, [def(MASK), use(MASK), use(MASK)]), left, right);
}

function shift(mnemonic: string, value: Output, count: Output): Emit {
  return emit(form(`${mnemonic} {2}, {1}, {0}`, [def(MASK), use(MASK), immediate]), value, count);
}

/** The patterns whose result is this mask. */
export function maskPatterns(type: ValueType, has: Has): Pattern[] {
  const letter = letterFor(type);
  const { lanes } = type;
  const half = lanes / 2;
  const on = (match: Tree | ReturnType<typeof constant>, output: Emit): Pattern => pattern(typed(type, match), output);
  const filled = (name: string): Emit => emit(form(`${name}${letter} {0}, {0}, {0}`, [def(MASK)]));
  const fromBits = form(`kmov${letter} {1}, {0}`, [def(MASK), read(holderOf(type))]);
  const bitsOf = (bits: Term): Tree => tree(FROM_BITS, [bits]);
  const pooled = at({ symbol: c });
  const joined = half >= 8
    ? binary(`kunpck${LETTERS[half]}${LETTERS[lanes]}`, y, x)
    : binary("korw", shift("kshiftrw", shift("kshiftlw", x, 16 - half), 16 - half), shift("kshiftlw", y, half));
  return [
    ...comparisons(type, has),
    on(constant(0), filled("kxor")),
    on(constant(-1), filled("kxnor")),
    on(
      named(c, tree(Op.vectorConstant, [])),
      lanes >= 16
        ? emit(loader(`kmov${letter}`, MASK), pooled)
        : emit(fromBits, emit(form("movzbl {1}, {0:k}", loader("", GPR).operands), pooled)),
    ),
    on(and(not(x), y), binary(`kandn${letter}`, x, y)),
    on(not(xor(x, y)), binary(`kxnor${letter}`, x, y)),
    on(not(x), emit(form(`knot${letter} {1}, {0}`, [def(MASK), use(MASK)]), x)),
    on(and(x, y), binary(`kand${letter}`, x, y)),
    on(or(x, y), binary(`kor${letter}`, x, y)),
    on(xor(x, y), binary(`kxor${letter}`, x, y)),
    ...half < 8
      ? [
        pattern(typed(type, tree(JOIN_MASKS, [x, y])), binary("korw", x, shift("kshiftlw", y, half)), {
          when: isCompared,
        }),
      ]
      : [],
    on(tree(JOIN_MASKS, [x, y]), joined),
    ...maskTypes(has).map((from) =>
      on(tree(LATER_LANES, [ofType(from, x)], k), shift(`kshiftr${letterFor(from)}`, x, k))
    ),
    ...maskTypes(has).flatMap((from) => [
      ...lanes <= from.lanes ? [pattern(typed(type, bitsOf(bitsIn(from))), x)] : [],
      ...from.lanes < 32 ? [pattern(typed(type, bitsOf(exactBits(from))), x, { when: isCompared })] : [],
    ]),
    on(bitsOf(x), emit(fromBits, x)),
    on(bitsOf(zextLoad(16, address(a))), emit(loader("kmovw", MASK), a)),
    ...has("avx512dq") ? [on(bitsOf(zextLoad(8, address(a))), emit(loader("kmovb", MASK), a))] : [],
    ...lanes >= 32 ? [on(bitsOf(typed(holderOf(type), load(address(a)))), emit(loader(`kmov${letter}`, MASK), a))] : [],
  ];
}

/** Whether the instructions on a mask's own letter read exactly its lanes. */
function fillsLetter({ lanes }: ValueType, has: Has): boolean {
  return lanes >= 16 || lanes === 8 && has("avx512dq");
}

const bitsIn = (type: ValueType, value: Term = ofType(type, x)): Tree => typed(holderOf(type), tree(TO_BITS, [value]));

/** A mask's bits, with zeros above them. */
function exactBits(type: ValueType, value?: Term): Tree {
  return type.lanes >= 32 ? bitsIn(type, value) : and(bitsIn(type, value), constant(lowMask(type.lanes)));
}

/** A comparison clears the bits beyond its lanes. */
const isCompared = equal(opOf(x), Op.setcc);

export function maskReadingPatterns(has: Has): Pattern[] {
  return maskTypes(has).flatMap((type) => {
    const { lanes } = type;
    const toBits = (letter: string): Form => form(`kmov${letter} {1}, {0}`, [written(holderOf(type)), use(MASK)]);
    const stored = lanes >= 32 ? store(bitsIn(type), address(a)) : truncStore(lanes, bitsIn(type), address(a));
    const whole = emit(toBits(letterFor(type)), x);
    if (!fillsLetter(type, has)) {
      return [pattern(bitsIn(type), whole), pattern(exactBits(type), whole, { when: isCompared })];
    }
    return [
      pattern(bitsIn(type), whole),
      ...lanes < 32 ? [pattern(exactBits(type), emit(toBits(LETTERS[lanes]), x))] : [],
      pattern(stored, emit(storer(`kmov${LETTERS[lanes]}`, MASK), x, a)),
    ];
  });
}

const carryIfEqual = primitive("x86.allOnesCc", (condition) => BigInt(Number(condition) === eq ? Cc.b : Cc.ae))(cc);

/** More patterns for `flags`: whether no lane is on, and whether all are. */
export function maskTests(has: Has): Pattern[] {
  return maskTypes(has).flatMap((type) => {
    const isExact = fillsLetter(type, has);
    const test = form(`kortest${isExact ? LETTERS[type.lanes] : "w"} {1}, {0}`, [use(MASK), use(MASK)], {
      writesFlags: true,
    });
    const is = (bits: bigint, value?: Term): Tree => setcc(cc, exactBits(type, value), constant(bits));
    if (!isExact) return [pattern(is(0n), [emit(test, x, x), straight], { when: all(isEquality, isCompared) })];
    return [
      pattern(is(0n, typed(type, or(x, y))), [emit(test, x, y), straight], { when: isEquality }),
      pattern(is(0n), [emit(test, x, x), straight], { when: isEquality }),
      pattern(is(lowMask(type.lanes)), [emit(test, x, x), carryIfEqual], { when: isEquality }),
    ];
  });
}
