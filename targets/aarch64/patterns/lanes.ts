/**
 * Moves into, out of and between the lanes of vectors, and reductions across them.
 *
 * @module
 */

import { Condition } from "../../../core/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { immediate, use } from "../../../core/machine/form.ts";
import { emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { setcc } from "../../../core/pattern/trees.ts";
import { DUPLICATE, LOOK_UP, LOOK_UP_IN_TWO, PERMUTATIONS, PERMUTE, REVERSE, WINDOW } from "../lanes.ts";
import { FLOAT, VECTOR, vRegisters } from "../registers.ts";
import {
  binary,
  BYTES,
  D,
  instruction,
  INTEGER_VECTORS,
  laneLetter,
  lowHalf,
  S,
  type TypedView,
  unary,
  VECTORS,
  view,
  W,
  X,
} from "../views.ts";
import { held, k, n, x, y, z } from "./vocabulary.ts";

const splat = (value: Term): Tree => tree(Op.splat, [value]);
const insert = (value: Term): Tree => tree(Op.insertElement, [x, value, constant(k)]);

function elementMoves(r: TypedView): Pattern[] {
  const isFloat = r.type.kind === "float", scalar = r.bits === 64 ? (isFloat ? D : X) : (isFloat ? S : W);
  const lane = (operand: number, index: string): string => `{${operand}:v}.${laneLetter(r)}[${index}]`;
  const fromScalar = (operand: number): string => isFloat ? lane(operand, "0") : `{${operand}}`;
  const extracted = tree(Op.extractElement, [held(r, y), constant(n)]);
  const duplicate = instruction(`dup {0}, ${lane(1, "{2}")}`, [r.def, r, immediate]);
  const insertLane = instruction(`mov ${lane(0, "{2}")}, ${lane(3, "{4}")}`, [r.def, r.tied, immediate, r, immediate]);
  const insertScalar = instruction(`mov ${lane(0, "{2}")}, ${fromScalar(3)}`, [r.def, r.tied, immediate, scalar]);
  const extract = instruction(`${isFloat ? "mov" : "umov"} {0}, ${lane(1, "{2}")}`, [scalar.def, r, immediate]);
  return [
    pattern(extracted, emit(extract, y, n)),
    pattern(typed(r.type, splat(x)), emit(instruction(`dup {0}, ${fromScalar(1)}`, [r.def, scalar]), x)),
    pattern(typed(r.type, splat(extracted)), emit(duplicate, y, n)),
    pattern(typed(r.type, tree(DUPLICATE, [y], n)), emit(duplicate, y, n)),
    pattern(typed(r.type, insert(y)), emit(insertScalar, x, k, y)),
    pattern(typed(r.type, insert(extracted)), emit(insertLane, x, k, y, n)),
  ];
}

function permutations(r: TypedView): Pattern[] {
  return [
    ...PERMUTATIONS.map(([mnemonic], which) =>
      pattern(typed(r.type, tree(PERMUTE, [x, y], which)), emit(binary(mnemonic, r), x, y))
    ),
    ...[16, 32, 64].filter((group) => group > r.bits).map((group) =>
      pattern(typed(r.type, tree(REVERSE, [x], group)), emit(unary(`rev${group}`, r), x))
    ),
  ];
}

/** Interleaving lanes with zeros, or with copies of their signs, extends them. */
function extensions(r: TypedView, index: number): Pattern[] {
  const wider = INTEGER_VECTORS[index + 1];
  return [["u", constant(0)] as const, ["s", setcc(Condition.slt, x, constant(0))] as const].flatMap(([sign, upper]) =>
    [unary(`${sign}xtl`, wider, lowHalf(r)), unary(`${sign}xtl2`, wider, r)].map((form, half) =>
      pattern(typed(r.type, tree(PERMUTE, [x, upper], half)), emit(form, x), { recompute: true })
    )
  );
}

const REDUCTIONS = [[Op.add, "addv"], [Op.smin, "sminv"], [Op.smax, "smaxv"], [Op.umin, "uminv"], [
  Op.umax,
  "umaxv",
]] as const;

function reductions(r: TypedView): Pattern[] {
  const toGeneral = r.bits === 64 ? unary("fmov", X, D) : unary("fmov", W, S);
  return (r.bits === 64 ? [[Op.add, "addp"]] as const : REDUCTIONS).map(([op, mnemonic]) =>
    pattern(tree(Op.reduce, [held(r, x)], op), emit(toGeneral, emit(unary(mnemonic, view(FLOAT, laneLetter(r)), r), x)))
  );
}

export function lanePatterns(): Pattern[] {
  // Two tables must be in neighbouring registers.
  const neighbours = vRegisters(30, 31).map((register) => use(VECTOR, register));
  const inTwo = instruction("tbl {0}, {{ {1:16b}, {2:16b} }, {3}", [BYTES.def, neighbours, BYTES]);
  return [
    ...VECTORS.flatMap((r) => [...elementMoves(r), ...permutations(r)]),
    ...INTEGER_VECTORS.slice(0, -1).flatMap(extensions),
    ...INTEGER_VECTORS.flatMap(reductions),
    pattern(tree(LOOK_UP_IN_TWO, [x, y, z]), emit(inTwo, x, y, z)),
    pattern(tree(WINDOW, [x, y], k), emit(instruction("ext", [BYTES.def, BYTES, BYTES, immediate]), x, y, k)),
    pattern(tree(LOOK_UP, [x, y]), emit(instruction("tbl {0}, {{ {1} }, {2}", [BYTES.def, BYTES, BYTES]), x, y)),
  ];
}
