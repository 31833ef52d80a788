/**
 * The integer operations that a target is asked to legalize: each at every legal type, and at some narrow, odd and wide
 * ones. Whether it has anything to do is found by trying.
 *
 * @module
 */

import { plainAccess } from "../../../../core/dag/access.ts";
import { Condition, INTEGER_CONDITIONS } from "../../../../core/dag/condition.ts";
import type { Node } from "../../../../core/dag/dag.ts";
import { Flag, type Flags } from "../../../../core/dag/flags.ts";
import { Family, isTest, Op, OPS, opsOf } from "../../../../core/dag/op.ts";
import {
  i1,
  i8,
  integer,
  none,
  storeBytes,
  totalBits,
  type ValueType,
  vector,
  withElement,
} from "../../../../core/dag/value_type.ts";
import { lowMask } from "../../../../core/support/bits.ts";
import type { Legality } from "../../../../core/target/legality.ts";
import { booleanType, legalIntegers, widestInteger } from "../../../../passes/legalize/actions.ts";
import type { Assertion, Harness } from "./harness.ts";
import { boundsToCompare, divisorsOf, type Sample, shiftCounts } from "./samples.ts";
import { laneMoves, masks, vectorsFor } from "./vector_catalog.ts";
import { idioms } from "./vector_idioms.ts";

/** Builds one form of an operation, and gives its node. */
export type Instance = (h: Harness) => Node;

/** One operation at one type. */
export interface Subject {
  readonly name: string;
  /** The types that it is about. If one is not legal, there is something to legalize. */
  readonly types: readonly ValueType[];
  readonly instances: readonly Instance[];
  /** Set if the instances stand for many more. It completes "proved". */
  readonly limit?: string;
  /** The same instances with unknowns for constants. Those that are legalized just like these say nothing new. */
  readonly general?: readonly Instance[];
  /** It is the combiner that replaces the operation. */
  readonly isCombined?: boolean;
}

const SCALAR_BITS = [1, 7, 8, 16, 24, 32, 64, 65, 128];
/** A product of so many words is made in a loop. */
const LOOPED_WORDS = 9;
const PRODUCTS: readonly Op[] = [Op.mul, Op.mulhs, Op.mulhu];

// deno-fmt-ignore
const SPARE_BITS: readonly (readonly Assertion[])[] = [
  [undefined, undefined], [Op.assertZext, Op.assertZext], [Op.assertSext, Op.assertSext],
  [Op.assertZext, undefined], [Op.assertSext, Op.assertZext],
];

/** An operand: the first, or a later one. */
type Supply = (h: Harness, index: number) => Node;

function applied(h: Harness, op: Op, operands: readonly Node[], attribute = 0): Node {
  const { type } = operands[0];
  if (!isTest(op)) return h.b.node(op, type, operands, attribute);
  const truth = h.b.node(op, withElement(type, i1), operands, attribute);
  return h.b.resize(truth, type.lanes ? type : booleanType(h.lowering.target.legality), type.lanes ? Op.sext : Op.zext);
}

function attributesOf(op: Op, { bits }: ValueType): readonly number[] {
  if (op === Op.setcc) return INTEGER_CONDITIONS;
  if (op === Op.sextInReg) return [1, 5, 8, 16, 32, 64, 70].filter((kept) => kept < bits);
  return op === Op.ctlz || op === Op.cttz ? [0, 1] : [0];
}

function instancesOf(op: Op, type: ValueType, supplies: readonly Supply[]): Instance[] {
  return attributesOf(op, type).flatMap((attribute) =>
    supplies.map((supply): Instance => (h) =>
      applied(h, op, Array.from({ length: OPS[op].arity! }, (_, i) => supply(h, i)), attribute)
    )
  );
}

/** Unknown operands, in each state that the legalizer tells apart. */
function unknownsOf(type: ValueType, legality: Legality): Supply[] {
  const isPromoted = !type.lanes && !legality.classes.has(type) && type.bits < widestInteger(legality).bits;
  return SPARE_BITS.slice(0, isPromoted ? undefined : 1).map((states) => (h, i) => h.input(type, states[i % 2]));
}

function withConstants(op: Op, type: ValueType, what: string, { values, isComplete }: Sample<bigint>): Subject {
  const ending = (last: (h: Harness) => Node): Supply => (h, i) => i === OPS[op].arity! - 1 ? last(h) : h.input(type);
  const general = instancesOf(op, type, [ending((h) => h.input(type))]);
  return {
    name: `${OPS[op].name} ${type.name} ${what}`,
    types: [type],
    instances: instancesOf(op, type, values.map((value) => ending((h) => h.b.constant(type, value)))),
    general: general.flatMap((instance) => values.map(() => instance)),
    limit: isComplete ? undefined : "for sampled constants",
  };
}

/** Products and quotients are cheaper where the operands are known to be halves. */
function ofHalves(op: Op, type: ValueType): Subject {
  const half = type.bits / 2;
  const supplies: Supply[] = type.lanes
    ? [
      (h) => h.b.binary(Op.and, h.input(type), lowMask(half)),
      (h) => h.b.binary(Op.ashr, h.input(type), half),
    ]
    : [Op.zext, Op.sext].map((extension) => (h) => h.b.node(extension, type, [h.input(integer(half))]));
  return { name: `${OPS[op].name} ${type.name} of halves`, types: [type], instances: instancesOf(op, type, supplies) };
}

/** A narrow difference needs no mask to be compared, unless it can wrap round to below the bound. */
function rangeChecks(type: ValueType): Subject {
  const supplies = [9n, lowMask(type.bits) - 5n, lowMask(type.bits) - 4n].map((bound): Supply => (h, i) =>
    i === 0 ? h.b.binary(Op.add, h.input(type, Op.assertZext), -5) : h.b.constant(type, bound)
  );
  const instances = instancesOf(Op.setcc, type, supplies);
  return { name: `setcc ${type.name} of a difference`, types: [type], instances, limit: "for sampled constants" };
}

function* arithmetic(type: ValueType, legality: Legality): Generator<Subject> {
  const types = [type];
  const unknowns = unknownsOf(type, legality);
  const isSplit = !type.lanes && type.bits >= 2 * widestInteger(legality).bits && type.bits % 2 === 0;
  for (const op of [...opsOf(Family.integer), ...opsOf(Family.test), Op.sextInReg]) {
    if (op === Op.bswap && type.bits % 16 !== 0) continue;
    const { name, shifts, divides } = OPS[op];
    const isFunnel = op === Op.fshl || op === Op.fshr;
    const twice: Supply = (h, i) => i === 1 ? h.inputs[0] : h.input(type);
    const instances = instancesOf(op, type, isFunnel ? [...unknowns, twice] : unknowns);
    yield { name: `${name} ${type.name}`, types, instances };
    if (shifts || isFunnel) yield withConstants(op, type, "by constants", shiftCounts(type));
    if (op === Op.setcc) yield withConstants(op, type, "with constants", boundsToCompare(type));
    if (op === Op.setcc && unknowns.length > 1 && type.bits > 1) yield rangeChecks(type);
    if (isSplit && (op === Op.udiv || op === Op.urem)) {
      const { values } = shiftCounts(type);
      yield withConstants(op, type, "by powers of two", {
        values: values.map((count) => 1n << count),
        isComplete: true,
      });
    }
    if (divides) {
      yield { ...withConstants(op, type, "by constants", divisorsOf(type)), general: undefined, isCombined: true };
    }
    if (op === Op.mul && type.lanes > 0 && type.bits > 8 || isSplit && (PRODUCTS.includes(op) || divides)) {
      yield ofHalves(op, type);
    }
  }
  const choose = (condition: Instance) => (supply: Supply): Instance => (h) =>
    h.b.node(Op.select, type, [condition(h), supply(h, 0), supply(h, 1)]);
  const compared = (held: ValueType): Instance => (h) =>
    h.b.node(Op.setcc, withElement(held, i1), [h.input(held), h.input(held)], Condition.slt);
  const conditions = [widestInteger(legality), ...type.lanes ? [type] : []].map(compared);
  yield { name: `select ${type.name}`, types, instances: conditions.flatMap((each) => unknowns.map(choose(each))) };
}

function* conversions(wide: ValueType, all: readonly ValueType[], legality: Legality): Generator<Subject> {
  const narrower = wide.lanes
    ? [8, 16, 32].filter((bits) => bits < wide.bits).map((bits) => withElement(wide, integer(bits)))
    : all.filter(({ lanes, bits }) => !lanes && bits < wide.bits);
  const converting = (op: Op, from: ValueType, to: ValueType): Instance[] =>
    unknownsOf(from, legality).slice(0, 3).map((supply) => (h) => {
      const result = h.b.node(op, to, [supply(h, 0)]);
      return op === Op.anyext ? h.b.binary(Op.and, result, lowMask(from.bits)) : result;
    });
  const types = [wide, ...narrower];
  for (const op of [Op.zext, Op.sext, Op.anyext]) {
    yield {
      name: `${Op[op]} to ${wide.name}`,
      types,
      instances: narrower.flatMap((each) => converting(op, each, wide)),
    };
  }
  yield {
    name: `trunc from ${wide.name}`,
    types,
    instances: narrower.flatMap((each) => converting(Op.trunc, wide, each)),
  };
  if (!wide.lanes) return;
  const whole = integer(totalBits(wide));
  const others = [whole, vector(whole.bits / 8, integer(8))].filter((each) => each !== wide);
  const instances = others.flatMap((
    other,
  ) => [...converting(Op.bitcast, wide, other), ...converting(Op.bitcast, other, wide)]);
  yield { name: `bitcast ${wide.name}`, types: [wide, whole], instances };
}

function* accesses(type: ValueType): Generator<Subject> {
  const aligned = (op: Op, bits: number): Instance[] => {
    const bytes = storeBytes(integer(bits));
    const attribute = op === Op.load || op === Op.store ? 0 : bits;
    return [1, 2, 4, 8, 16].filter((align) => align < 2 * bytes).map((align) => (h) => {
      const stored = op === Op.store || op === Op.truncStore ? [h.input(type)] : [];
      return h.b.node(
        op,
        stored.length ? none : type,
        [...stored, h.address(bytes, align)],
        attribute,
        plainAccess(align),
      );
    });
  };
  const narrower = type.lanes ? [] : [1, 8, 13, 16, 24, 32, 56, 64, 72].filter((bits) => bits < type.bits);
  for (const op of [Op.load, Op.store, Op.zextLoad, Op.sextLoad, Op.truncStore]) {
    const widths = op === Op.load || op === Op.store ? [totalBits(type)] : narrower;
    yield { name: `${Op[op]} ${type.name}`, types: [type], instances: widths.flatMap((bits) => aligned(op, bits)) };
  }
}

/** These rest on a divisor's inverse, which no solver sees through at greater widths. */
function* byInverses(): Generator<Subject> {
  const divided = (op: Op, flags: Flags): Instance[] =>
    divisorsOf(i8).values.map((divisor) => (h) => h.b.binary(op, h.input(i8), divisor, flags));
  const common = { types: [i8], isCombined: true, limit: "at 8 bits only" };
  for (const op of [Op.sdiv, Op.udiv]) {
    yield { ...common, name: `${Op[op]} exact i8 by constants`, instances: divided(op, Flag.exact) };
  }
  for (const op of [Op.srem, Op.urem]) {
    const instances = divided(op, 0).map((rest): Instance => (h) =>
      applied(h, Op.setcc, [rest(h), h.b.constant(i8, 0)], Condition.eq)
    );
    yield { ...common, name: `${Op[op]} i8 by constants, compared with zero`, instances };
  }
}

export function* subjectsFor(legality: Legality): Generator<Subject> {
  const widths = new Set([...SCALAR_BITS, ...legalIntegers(legality).map(({ bits }) => bits)]);
  const all = [...[...widths].sort((a, b) => a - b).map(integer), ...vectorsFor(legality)];
  for (const type of all) {
    yield* arithmetic(type, legality);
    yield* conversions(type, all, legality);
    yield* accesses(type);
    if (type.lanes) yield* [...laneMoves(type), ...masks(type), ...idioms(type)];
  }
  yield* byInverses();
  const long = integer(LOOPED_WORDS * widestInteger(legality).bits);
  yield { name: `mul ${long.name}`, types: [long], instances: instancesOf(Op.mul, long, unknownsOf(long, legality)) };
}
