/**
 * Every way to give integer types to the tree that a rule matches.
 *
 * @module
 */

import { Family, Op, OPS } from "../../../../core/dag/op.ts";
import { integer, type ValueType, vector } from "../../../../core/dag/value_type.ts";
import { sharesType, type Stage } from "../../../../core/pattern/rule.ts";
import type { Term, Tree, Variable } from "../../../../core/pattern/term.ts";

/** One bit is for booleans. */
const WIDTHS = [1, 8, 16, 32, 64];
const SCALARS = WIDTHS.map(integer);
/** One lane stands for them all, so their number matters only to guards. */
const TYPES = [...SCALARS, ...SCALARS.map((element) => vector(4, element))];

export interface TypedTerm {
  readonly term: Term;
  readonly type: ValueType;
  readonly operands: readonly TypedTerm[];
}

/** The variable that a term binds to its own node. */
export function nameOf(term: Term): Variable | undefined {
  if (term.kind === "constant") return typeof term.value === "object" ? term.value as Variable : undefined;
  return term.kind === "variable" ? term : term.name;
}

function isBoolean({ bits, lanes }: ValueType, stage: Stage): boolean {
  return stage === "early" ? bits === 1 : bits > 1 || lanes !== 0;
}

/** Whether an operation with a first operand of type `from` can give `type`. */
export function isWellTyped(op: Op, type: ValueType, from: ValueType, stage: Stage): boolean {
  if (op === Op.select) return isBoolean(from, stage) && (from.lanes === 0 || from.lanes === type.lanes);
  if (sharesType(op, 0)) {
    return type === from && (op !== Op.bswap || type.bits % 16 === 0) && (op !== Op.sextInReg || type.bits > 1);
  }
  if (type.lanes !== from.lanes) return false;
  if (op === Op.trunc) return type.bits < from.bits;
  return OPS[op].family === Family.conversion ? type.bits > from.bits : isBoolean(type, stage);
}

type Bound = ReadonlyMap<Variable, ValueType>;

export function* typings(match: Term, stage: Stage): Generator<TypedTerm> {
  const written = (term: Term): ValueType[] => [
    ..."type" in term && term.type && "id" in term.type ? [term.type] : [],
    ...term.kind === "tree" ? term.operands.flatMap(written) : [],
  ];
  const candidates = [...new Set([...TYPES, ...written(match)])];
  // Scalars of one bit do not outlast legalization, and no vectors of them are modelled after it.
  const types = candidates.filter(({ bits }) => stage === "early" || bits > 1);

  function* typeTerm(term: Term, type: ValueType, bound: Bound): Generator<[TypedTerm, Bound]> {
    const name = nameOf(term);
    const required = "type" in term && term.type && "id" in term.type ? term.type : type;
    if (required !== type || name && (bound.get(name) ?? type) !== type) return;
    const known = name ? new Map(bound).set(name, type) : bound;
    if (term.kind !== "tree" || term.operands.length === 0) return yield [{ term, type, operands: [] }, known];
    for (const from of types.filter((each) => isWellTyped(term.op, type, each, stage))) {
      for (const [operands, all] of typeOperands(term, 0, type, from, known)) yield [{ term, type, operands }, all];
    }
  }

  function* typeOperands(
    term: Tree,
    index: number,
    type: ValueType,
    from: ValueType,
    bound: Bound,
  ): Generator<[TypedTerm[], Bound]> {
    if (index === term.operands.length) return yield [[], bound];
    for (const [first, known] of typeTerm(term.operands[index], sharesType(term.op, index) ? type : from, bound)) {
      for (const [rest, all] of typeOperands(term, index + 1, type, from, known)) yield [[first, ...rest], all];
    }
  }

  for (const type of types) for (const [typed] of typeTerm(match, type, new Map())) yield typed;
}
