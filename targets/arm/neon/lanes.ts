/**
 * Moves into and out of lanes, and reductions. A lane of 32 bits is also a single register, and one of 64 a double.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, f32, f64, i32, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { minus, within } from "../../../core/pattern/expressions.ts";
import { emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, ofType, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { bitcast, sextInReg } from "../../../core/pattern/trees.ts";
import type { CustomLowering } from "../../../core/target/legality.ts";
import { asm, imm } from "../../kit/asm.ts";
import { k, operations, x, y } from "../../kit/vocabulary.ts";
import { FLOATS } from "../patterns/float.ts";
import { yielding } from "../patterns/operands.ts";
import { D, DOUBLE, R, S, SINGLE, SPELLS_ITSELF } from "../registers.ts";
import { cast, doublesOf, halfOf, join, laneIndex, readForm, singleOf, withSingles } from "./parts.ts";
import { DUPLICATE, duplicate } from "./shuffles.ts";
import { FLOAT_VECTORS, HALVES, isQuad, NARROW_LANES, neon, regrouped, viewFor, WIDENABLE } from "./views.ts";

const WORDS = vector(2, i32);

const splat = (value: Term): Tree => tree(Op.splat, [value]);
const laneOf = (type: ValueType, lane: Expression): Tree => tree(Op.extractElement, [ofType(type, x), constant(lane)]);

function integerMoves(type: ValueType): Pattern[] {
  const { bits } = type;
  const V = viewFor(type);
  const perDouble = 64 / bits;
  const inserted = typed(type, tree(Op.insertElement, [x, y, constant(k)]));
  return [
    pattern(typed(type, splat(x)), asm`vdup.${bits} ${V.out}, ${R(x)}`),
    pattern(typed(type, tree(DUPLICATE, [x], k)), asm`vdup.${bits} ${V.out}, ${D(x)}[${imm(k)}]`),
    ...(isQuad(type) ? HALVES : [D]).map((half, index) => {
      const first = index * perDouble;
      const when = within(k, first, first + perDouble - 1);
      return pattern(inserted, asm`vmov.${bits} ${half.tied(x)}[${imm(minus(k, first))}], ${R(y)}`, { when });
    }),
  ];
}

function narrowReads(type: ValueType): Pattern[] {
  const { bits } = type;
  return [
    pattern(laneOf(type, k), asm`vmov.u${bits} ${R.out}, ${D(x)}[${imm(k)}]`),
    pattern(sextInReg(bits, laneOf(type, k)), asm`vmov.s${bits} ${R.out}, ${D(x)}[${imm(k)}]`),
  ];
}

/** Either word is read along with the other, so that machine CSE makes one move of two. */
function wordReads(): Pattern[] {
  return [
    pattern(laneOf(WORDS, 0), asm`vmov ${R.out}, ${R.spare}, ${D(x)}${yielding(["word 0", "word 1"])}`),
    pattern(laneOf(WORDS, 1), asm`vmov ${R.spare}, ${R.out}, ${D(x)}${yielding(["word 1", "word 0"])}`),
  ];
}

/** A conversion reads or writes its integer in a single register, which may be a lane. */
function convertedLanes([type, F]: typeof FLOATS[number]): Pattern[] {
  const signs = { fptosi: "s32", fptoui: "u32", fptosiSat: "s32", fptouiSat: "u32" } as const;
  return [
    ...[0, 1].flatMap((lane) =>
      operations(
        type,
        [laneOf(WORDS, lane)],
        { sitofp: "s32", uitofp: "u32" },
        (from) => asm`vcvt.${type.name}.${from} ${F.out}, ${S(emit(readForm(SINGLE, DOUBLE, lane), x))}`,
      )
    ),
    ...Object.entries(signs).map(([name, to]) =>
      pattern(
        typed(f32, bitcast(tree(Op[name as keyof typeof signs], [ofType(type, x)]))),
        asm`vcvt.${to}.${type.name} ${S.out}, ${F(x)}`,
      )
    ),
  ];
}

function floatSplat(type: ValueType): Pattern {
  return pattern(typed(type, splat(x)), asm`vdup.32 ${viewFor(type).out}, ${S.as("lane")(x)}${SPELLS_ITSELF}`);
}

export function lanePatterns(): Pattern[] {
  return [
    ...NARROW_LANES.flatMap(integerMoves),
    ...WIDENABLE.filter(({ bits }) => bits < 32).flatMap(narrowReads),
    ...wordReads(),
    ...FLOATS.flatMap(convertedLanes),
    ...FLOAT_VECTORS.map(floatSplat),
  ];
}

/** The index, if it is a constant within the vector. */
function knownLane(index: Node, { lanes }: ValueType): number | undefined {
  const lane = constantOf(index);
  return lane !== undefined && lane >= 0n && lane < lanes ? Number(lane) : undefined;
}

/** An integer is read from the double register that has it. */
export const lowerExtract: CustomLowering = ({ type, operands: [source, index] }, b) => {
  const { lanes, element } = source.type;
  const lane = knownLane(index, source.type);
  if (lane === undefined) return "expand";
  if (element === f64) return halfOf(b, source, lane);
  if (element === f32 || !isQuad(source.type)) return "legal";
  const half = lanes / 2;
  return b.node(Op.extractElement, type, [halfOf(b, source, Math.floor(lane / half)), laneIndex(b, lane % half)]);
};

const IN_SINGLES = [Op.extractElement, Op.fptosi, Op.fptoui, Op.fptosiSat, Op.fptouiSat, Op.bitcast];

/** A word as a `float`, without a visit to a core register if it is in a single one. */
function asSingle(b: DagBuilder, word: Node): Node {
  const { op, operands: [source, index] } = word;
  if (op === Op.undef) return b.leaf(Op.undef, f32);
  if (op === Op.bitcast && source.type === f32) return source;
  const lane = op === Op.extractElement && source.type === WORDS ? knownLane(index, WORDS) : undefined;
  return lane === undefined ? b.reinterpret(word, f32) : singleOf(b, source, lane);
}

export const lowerInsert: CustomLowering = ({ type, operands: [rest, value, index] }, b) => {
  const lane = knownLane(index, type);
  if (lane === undefined) return "expand";
  if (type.element === f64) {
    return join(b, type, lane === 0 ? value : halfOf(b, rest, 0), lane === 1 ? value : halfOf(b, rest, 1));
  }
  if (type.bits < 32 || type.element === i32 && !IN_SINGLES.includes(value.op)) return "legal";
  return withSingles(
    b,
    type,
    Array.from({ length: type.lanes }, (_, i) => i === lane ? asSingle(b, value) : undefined),
    rest,
  );
};

/** Starts from the constant lanes, or else from a splat of a lane that repeats, and inserts the rest. */
function insertEach(b: DagBuilder, type: ValueType, lanes: readonly Node[]): Node {
  const constants = lanes.map(constantOf);
  const first = constants.find((lane) => lane !== undefined);
  const repeated = lanes.find((value, lane) => value.op !== Op.undef && lanes.includes(value, lane + 1));
  const isThere = (value: Node): boolean =>
    value.op === Op.undef || (first === undefined ? value === repeated : value.op === Op.constant);
  const start = first !== undefined
    ? b.vectorConstant(type, constants.map((lane) => lane ?? first))
    : repeated
    ? b.node(Op.splat, type, [repeated])
    : b.leaf(Op.undef, type);
  return lanes.reduce(
    (built, value, lane) => isThere(value) ? built : b.node(Op.insertElement, type, [built, value, laneIndex(b, lane)]),
    start,
  );
}

/** The double register whose two words these are, if there is one. */
function doubleOf(words: readonly Node[]): Node | undefined {
  const [low, high] = words.map(({ op, operands: [source, index] }, lane) =>
    op === Op.extractElement && source.type === WORDS && knownLane(index, WORDS) === lane ? source : undefined
  );
  return low === high ? low : undefined;
}

export const lowerBuild: CustomLowering = ({ type, operands }, b) => {
  const defined = operands.filter(({ op }) => op !== Op.undef);
  if (defined.every(({ op }) => op === Op.constant)) return "expand";
  if (type.element === f64) return join(b, type, operands[0], operands[1]);
  if (defined.length > 1 && defined.every((lane) => lane === defined[0])) return b.node(Op.splat, type, [defined[0]]);
  if (type.bits < 32) return insertEach(b, type, operands);
  const halves = isQuad(type) ? [operands.slice(0, 2), operands.slice(2)] : [operands];
  const doubles = halves.map(doubleOf);
  if (!isQuad(type) && doubles[0]) return doubles[0];
  const isSingle = ({ op }: Node): boolean => op === Op.load || op === Op.undef || IN_SINGLES.includes(op);
  if (type.element === f32 || operands.every(isSingle) && !doubles.some(Boolean)) {
    return withSingles(
      b,
      type,
      operands.map((lane) => asSingle(b, lane)),
    );
  }
  if (!isQuad(type)) {
    return neon(
      b,
      "vmov {0}, {1}, {2}",
      type,
      operands.map((lane) => lane.op === Op.undef ? defined[0] : lane),
    );
  }
  const [low, high] = halves.map((words) => b.node(Op.buildVector, WORDS, words));
  return join(b, type, low, high);
};

/** A lane of another vector is copied without leaving its register. */
export const lowerSplat: CustomLowering = ({ type, operands: [value] }, b) => {
  if (type.element === f64) return join(b, type, value, value);
  const { op, operands: [source, index] } = value;
  const lane = op === Op.extractElement && source.type.element === type.element
    ? knownLane(index, source.type)
    : undefined;
  return lane === undefined ? "legal" : cast(b, duplicate(b, source, lane, asInteger(type)), type);
};

function lanesOf(b: DagBuilder, value: Node): Node[] {
  const { lanes, element } = value.type;
  return Array.from({ length: lanes }, (_, lane) => b.node(Op.extractElement, element, [value, laneIndex(b, lane)]));
}

/** Does an operation on scalars. Requires: the types of its lanes may be made. */
export function laneByLane({ op, type, operands, attribute }: Node, b: DagBuilder): Node {
  const lists = operands.map((operand) => lanesOf(b, operand));
  const lanes = lists[0].map((_, lane) => b.node(op, type.element, lists.map((list) => list[lane]), attribute));
  return b.node(Op.buildVector, type, lanes);
}

/** Compares floats as scalars. The mask of a `double` is two words. */
export const compareByLanes: CustomLowering = ({ type, operands, attribute }, b) => {
  const [lefts, rights] = operands.map((operand) => lanesOf(b, operand));
  const words = lefts.flatMap((left, lane) => {
    const holds = b.node(Op.setcc, i32, [left, rights[lane]], attribute);
    return new Array<Node>(type.bits / 32).fill(b.binary(Op.sub, b.constant(i32, 0), holds));
  });
  return cast(b, b.node(Op.buildVector, regrouped(type, i32), words), type);
};

const PAIRWISE: Partial<Record<Op, string>> = {
  [Op.add]: "vpadd.i",
  [Op.smin]: "vpmin.s",
  [Op.smax]: "vpmax.s",
  [Op.umin]: "vpmin.u",
  [Op.umax]: "vpmax.u",
};

/** Folds a quad's halves together, and then neighbouring lanes. Floats are folded as scalars. */
export const lowerReduce: CustomLowering = ({ type, operands: [value], attribute }, b) => {
  const fold: Op = attribute;
  if (type.kind === "float") return lanesOf(b, value).reduce((left, right) => b.binary(fold, left, right));
  if (isQuad(value.type)) {
    const [low, high] = doublesOf(b, value);
    return b.node(Op.reduce, type, [b.binary(fold, low, high)], fold);
  }
  if (PAIRWISE[fold] === undefined) return "expand";
  let folded = value;
  for (let lanes = value.type.lanes; lanes > 1; lanes /= 2) {
    folded = neon(b, `${PAIRWISE[fold]}${value.type.bits} {0}, {1}, {1}`, value.type, [folded]);
  }
  return b.node(Op.extractElement, type, [folded, laneIndex(b, 0)]);
};
