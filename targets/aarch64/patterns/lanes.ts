/**
 * Moves into, out of and between the lanes of vectors, and reductions across them.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { type Form, form, immediate, use } from "../../../core/machine/form.ts";
import { all, isPlain } from "../../../core/pattern/expressions.ts";
import { type Emit, emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, named, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { load, sext, sextInReg, store, truncStore, zextLoad } from "../../../core/pattern/trees.ts";
import { loadForm, storeForm } from "../instructions.ts";
import { DUPLICATE, LOOK_UP, LOOK_UP_IN_TWO, PERMUTATIONS, PERMUTE, REVERSE, WINDOW } from "../lanes.ts";
import { FLOAT, VECTOR, vRegisters } from "../registers.ts";
import {
  binary,
  BYTES,
  D,
  FLOAT_VECTORS,
  INTEGER_VECTORS,
  laneLetter,
  lowHalf,
  pure,
  S,
  type TypedView,
  unary,
  VECTORS,
  view,
  W,
  X,
} from "../views.ts";
import { addressFor, held, isLane, k, n, p, plain, self, sized, x, y, z } from "./vocabulary.ts";

const splat = (value: Term): Tree => tree(Op.splat, [value]);
const insert = (value: Term): Tree => tree(Op.insertElement, [x, value, constant(k)]);
const alone = (value: Term): Tree => tree(Op.insertElement, [tree(Op.undef, []), value, constant(0)]);

function elementMoves(r: TypedView): Pattern[] {
  const isFloat = r.type.kind === "float";
  const scalar = r.bits === 64 ? (isFloat ? D : X) : (isFloat ? S : W);
  const lane = (operand: number, index: string): string => `{${operand}:v}.${laneLetter(r)}[${index}]`;
  const fromScalar = (operand: number): string => isFloat ? lane(operand, "0") : `{${operand}}`;
  const extracted = tree(Op.extractElement, [held(r, y), constant(n)]);
  const duplicate = pure(`dup {0}, ${lane(1, "{2}")}`, [r.def, r.use, immediate]);
  const insertLane = pure(`mov ${lane(0, "{2}")}, ${lane(3, "{4}")}`, [r.def, r.tied, immediate, r.use, immediate]);
  const insertScalar = pure(`mov ${lane(0, "{2}")}, ${fromScalar(3)}`, [r.def, r.tied, immediate, scalar.use]);
  const extract = pure(`${isFloat ? "mov" : "umov"} {0}, ${lane(1, "{2}")}`, [scalar.def, r.use, immediate]);
  const signed = (to: TypedView): Form => pure(`smov {0}, ${lane(1, "{2}")}`, [to.def, r.use, immediate]);
  const rule = sized(r);
  const [isFromLane, isToLane] = [n, k].map((index) => isLane(index, r));
  return [
    pattern(extracted, emit(extract, y, n), { when: isFromLane }),
    ...isFloat || r.bits > 16 ? [] : [sized(W)(sextInReg(r.bits, extracted), emit(signed(W), y, n), isFromLane, 3)],
    ...isFloat || r.bits !== 32 ? [] : [sized(X)(sext(extracted), emit(signed(X), y, n), isFromLane)],
    rule(splat(x), emit(pure(`dup {0}, ${fromScalar(1)}`, [r.def, scalar.use]), x)),
    rule(splat(extracted), emit(duplicate, y, n), isFromLane),
    rule(tree(DUPLICATE, [y], n), emit(duplicate, y, n)),
    rule(alone(y), emit(unary("fmov", view(VECTOR, r.bits === 64 ? "d" : "s"), scalar), y)),
    rule(alone(extracted), emit(duplicate, y, n), isFromLane),
    rule(insert(y), emit(insertScalar, x, k, y), isToLane),
    rule(insert(extracted), emit(insertLane, x, k, y, n), all(isFromLane, isToLane)),
  ];
}

function permutations(r: TypedView): Pattern[] {
  const isFloat = r.type.kind === "float";
  const dealt = ["uzp1", "uzp2"].map((name) =>
    tree(PERMUTE, [x, y], PERMUTATIONS.findIndex(([each]) => each === name))
  );
  return [
    pattern(typed(r.type, tree(isFloat ? Op.fadd : Op.add, dealt)), emit(binary(isFloat ? "faddp" : "addp", r), x, y)),
    ...PERMUTATIONS.map(([mnemonic], which) =>
      pattern(typed(r.type, tree(PERMUTE, [x, y], which)), emit(binary(mnemonic, r), x, y))
    ),
    ...[16, 32, 64].filter((group) => group > r.bits).map((group) =>
      pattern(typed(r.type, tree(REVERSE, [x], group)), emit(unary(`rev${group}`, r), x))
    ),
  ];
}

/** A lane goes to or from memory without passing through another register. */
function laneAccesses(r: TypedView): Pattern[] {
  const bytes = r.bits / 8;
  const letter = laneLetter(r);
  const scalar = view(VECTOR, letter);
  const rule = sized(r);
  const loaded = (place: Term): Tree => bytes < 4 ? zextLoad(r.bits, place) : typed(r.type.element, load(place));
  const stored = (lane: Expression, place: Term): Tree => {
    const value = tree(Op.extractElement, [held(r, x), constant(lane)]);
    return bytes < 4 ? truncStore(r.bits, value, place) : store(typed(r.type.element, value), place);
  };
  const loadLane = form(`ld1 {{ {0:v}.${letter} }[{2}], [{3}]`, [r.def, r.tied, immediate, X.use]);
  const storeLane = form(`st1 {{ {0:v}.${letter} }[{1}], [{2}]`, [r.use, immediate, X.use]);
  return [
    rule(alone(loaded(addressFor(bytes))), emit(loadForm("ldr", scalar, bytes), p)),
    rule(insert(loaded(y)), emit(loadLane, x, k, y), isLane(k, r)),
    rule(splat(loaded(y)), emit(form("ld1r {{ {0} }, [{1}]", [r.def, X.use]), y)),
    plain(stored(0, addressFor(bytes)), emit(storeForm("str", scalar, bytes), x, p)),
    pattern(named(self, stored(k, y)), emit(storeLane, x, k, y), { when: all(isPlain(self), isLane(k, r)) }),
  ];
}

// deno-fmt-ignore
const REDUCTIONS = [
  [Op.add, "add"], [Op.smin, "smin"], [Op.smax, "smax"], [Op.umin, "umin"], [Op.umax, "umax"],
] as const;
const FLOAT_REDUCTIONS = [[Op.minnum, "fminnm"], [Op.maxnum, "fmaxnm"], [Op.minimum, "fmin"], [
  Op.maximum,
  "fmax",
]] as const;

/** Two lanes are folded as a pair, and more across the vector. */
function across(stem: string, r: TypedView): Emit {
  return emit(unary(`${stem}${r.type.lanes === 2 ? "p" : "v"}`, view(FLOAT, laneLetter(r)), r), x);
}

export function toGeneral(r: TypedView, lane: Emit): Emit {
  return emit(r.bits === 64 ? unary("fmov", X, D) : unary("fmov", W, S), lane);
}

function reductions(): Pattern[] {
  const [singles, doubles] = FLOAT_VECTORS;
  const reduce = (op: Op, r: TypedView, output: Emit): Pattern => pattern(tree(Op.reduce, [held(r, x)], op), output);
  const lane = (r: TypedView, index: number): Tree => tree(Op.extractElement, [held(r, x), constant(index)]);
  const firstTwo = (r: TypedView): Tree => tree(Op.fadd, [lane(r, 0), lane(r, 1)]);
  const addTwo = unary("faddp", S, lowHalf(singles));
  return [
    ...INTEGER_VECTORS.flatMap((r) =>
      REDUCTIONS.filter(([op]) => r.bits < 64 || op === Op.add).map(([op, stem]) =>
        reduce(op, r, toGeneral(r, across(stem, r)))
      )
    ),
    ...FLOAT_VECTORS.flatMap((r) => FLOAT_REDUCTIONS.map(([op, stem]) => reduce(op, r, across(stem, r)))),
    reduce(Op.fadd, singles, emit(addTwo, emit(binary("faddp", singles), x, x))),
    reduce(Op.fadd, doubles, across("fadd", doubles)),
    pattern(firstTwo(singles), emit(addTwo, x)),
    pattern(firstTwo(doubles), across("fadd", doubles)),
  ];
}

export function lanePatterns(): Pattern[] {
  // Two tables must be in neighbouring registers.
  const neighbours = vRegisters(30, 31).map((register) => use(VECTOR, register));
  const inTwo = form("tbl {0}, {{ {1:16b}, {2:16b} }, {3}", [BYTES.def, neighbours, BYTES.use]);
  return [
    ...VECTORS.flatMap((r) => [...elementMoves(r), ...laneAccesses(r), ...permutations(r)]),
    ...reductions(),
    pattern(tree(LOOK_UP_IN_TWO, [x, y, z]), emit(inTwo, x, y, z)),
    pattern(
      tree(WINDOW, [x, y], k),
      emit(pure("ext {0}, {1}, {2}, #{3}", [BYTES.def, BYTES.use, BYTES.use, immediate]), x, y, k),
    ),
    pattern(tree(LOOK_UP, [x, y]), emit(pure("tbl {0}, {{ {1} }, {2}", [BYTES.def, BYTES.use, BYTES.use]), x, y)),
  ];
}
