/**
 * Vectors that are put together lane by lane. Lanes that were taken out of other vectors become a shuffle, lanes from
 * neighbouring addresses one load, and lanes that are all computed alike one operation on vectors.
 *
 * @module
 */

import type { Access } from "../../../core/dag/access.ts";
import { constantLanes, constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import { totalBits, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { allowsAlignment } from "../../../core/target/legality.ts";
import { isConstant } from "../combine/constants.ts";
import { gapBetweenAlike } from "../combine/memory/alias.ts";
import { canLoadAgain } from "../combine/memory/reload.ts";
import type { VectorContext } from "./context.ts";
import { ANY, hasOperation, laneNamed, pieceFor, shuffled, sliced } from "./lane_sets.ts";

/** The scalar in each lane; or none, for one that is as it is in the base. */
type Scalars = readonly (Node | undefined)[];

/** A lane of a vector. */
interface Pick {
  readonly source: Node;
  readonly lane: number;
}

/** Spare lanes do these no harm. */
const REGROUPED = [Op.add, Op.sub, Op.mul, Op.and, Op.or, Op.xor, Op.fadd, Op.fsub, Op.fmul];

export function regroupLanes(node: Node, context: VectorContext): Node | undefined {
  const { op, type } = node;
  if (op === Op.insertElement && context.isWithinChain || type.bits % 8 !== 0) return undefined;
  if (pieceFor(context.lowering.target.legality, type) === undefined) return undefined;
  if (op === Op.splat) {
    const [scalar] = node.operands;
    const isMoved = scalar.type === type.element && extracted(scalar) !== undefined;
    return isMoved ? asShuffle(type, undefined, new Array(type.lanes).fill(scalar), context) : undefined;
  }
  const scalars: (Node | undefined)[] = Array.from({ length: type.lanes });
  let base: Node | undefined = node;
  for (let steps = 0; base.op === Op.insertElement && steps < type.lanes * 2; steps++) {
    const lane = laneNamed(base);
    if (lane === undefined || base !== node && context.usesOf(base) > 1) break;
    scalars[lane] ??= base.operands[1];
    base = base.operands[0];
  }
  if (base.op === Op.buildVector && (base === node || context.usesOf(base) === 1)) {
    base.operands.forEach((scalar, lane) => scalars[lane] ??= scalar);
  }
  if (base.op === Op.undef || !scalars.includes(undefined)) base = undefined;
  const defined = scalars.map((scalar) => scalar?.op === Op.undef ? undefined : scalar);
  if (defined.some((scalar) => scalar && scalar.type !== type.element)) return undefined;
  return (base ? undefined : asSplat(type, defined, context) ?? asOperation(type, defined, context)) ??
    asShuffle(type, base, defined, context);
}

function asSplat(type: ValueType, scalars: Scalars, { b }: VectorContext): Node | undefined {
  const [first, ...others] = scalars.filter((scalar) => scalar !== undefined);
  const isSplat = others.length > 0 && others.every((each) => each === first) && !extracted(first);
  return isSplat ? b.node(Op.splat, type, [first]) : undefined;
}

/** Sees through a bitcast, and takes a truncated lane for the narrower lane that holds its low bits. */
function extracted(scalar: Node, littleEndian = true): Pick | undefined {
  const inner = scalar.op === Op.bitcast || scalar.op === Op.trunc ? scalar.operands[0] : scalar;
  const lane = inner.op === Op.extractElement ? laneNamed(inner) : undefined;
  const ratio = inner.type.bits / scalar.type.bits;
  if (lane === undefined || !Number.isInteger(ratio) || inner.type !== inner.operands[0].type.element) return undefined;
  return { source: inner.operands[0], lane: lane * ratio + (littleEndian ? 0 : ratio - 1) };
}

function asOperation(type: ValueType, scalars: Scalars, context: VectorContext): Node | undefined {
  const { b, lowering } = context;
  const defined = scalars.filter((scalar) => scalar !== undefined);
  const op = defined[0]?.op;
  if (defined.length < 2 || !REGROUPED.includes(op) || !hasOperation(lowering.target.legality, op, type)) {
    return undefined;
  }
  if (type.kind === "float" && lowering.target.legality.vectors?.flushesSubnormals) return undefined;
  if (defined.some((scalar) => scalar.op !== op || context.usesOf(scalar) > 1)) return undefined;
  const sides = [0, 1].map((side) =>
    scalars.map((scalar) => {
      const [x, y] = scalar?.operands.map((each) => extracted(each)) ?? [];
      const isReversed = OPS[op].commutative && x && y && x.source === y.source && x.lane > y.lane;
      return scalar?.operands[side ^ Number(isReversed === true)];
    })
  );
  const isMovable = (side: Scalars): boolean => {
    const sources = side.flatMap((each) => each ? [isConstant(each) ? "constant" : extracted(each)?.source] : []);
    return !sources.includes(undefined) && new Set(sources).size <= 4;
  };
  if (!sides.every(isMovable)) return undefined;
  const picks = sides.map((side) => picksFor(type, undefined, side, context));
  if (picks.some((side) => side.some((pick, lane) => !pick && scalars[lane]))) return undefined;
  return b.node(op, type, picks.map((side) => gathered(type, side, context)));
}

/** The lanes that are at hand in some vector. */
function picksFor(
  type: ValueType,
  base: Node | undefined,
  scalars: Scalars,
  context: VectorContext,
): (Pick | undefined)[] {
  const { b, lowering } = context;
  const inBase = base && constantLanes(base);
  const constants = scalars.map((scalar, lane) => scalar ? constantOf(scalar) : inBase?.[lane]);
  const spare = constants.find((each) => each !== undefined);
  const pool = spare === undefined ? undefined : b.vectorConstant(type, constants.map((each) => each ?? spare));
  return scalars.map((scalar, lane) => {
    if (constants[lane] !== undefined) return { source: pool!, lane };
    if (!scalar) return base && { source: base, lane };
    const pick = extracted(scalar, lowering.layout.littleEndian);
    const fits = pick && (!context.isSplit || totalBits(pick.source.type) === totalBits(type));
    return fits && pieceFor(lowering.target.legality, pick.source.type) ? pick : undefined;
  });
}

/** Shuffles the lanes together, two sources at a time. */
function gathered(type: ValueType, picks: readonly (Pick | undefined)[], context: VectorContext): Node {
  const { b } = context;
  const sources = [...new Set(picks.flatMap((pick) => pick ? [pick.source] : []))];
  if (sources.length > 2) {
    const isEarly = (pick: Pick): boolean => sources.indexOf(pick.source) < 2;
    const [early, late] = [true, false].map((side) =>
      gathered(type, picks.map((pick) => pick && isEarly(pick) === side ? pick : undefined), context)
    );
    return shuffled(b, early, late, picks.map((pick, lane) => !pick ? ANY : isEarly(pick) ? lane : type.lanes + lane));
  }
  const views = sources.map((source) =>
    b.reinterpret(source, vector(totalBits(source.type) / type.bits, type.element))
  );
  const length = Math.max(...views.map((view) => view.type.lanes));
  const [first, second] = views.map((view) => sliced(b, view, 0, length));
  return shuffled(
    b,
    first,
    second,
    picks.map((pick) => pick ? sources.indexOf(pick.source) * length + pick.lane : ANY),
  );
}

function asShuffle(
  type: ValueType,
  base: Node | undefined,
  scalars: Scalars,
  context: VectorContext,
): Node | undefined {
  const { b, lowering } = context;
  const found = picksFor(type, base, scalars, context);
  const loaded = context.isSplit ? [] : loadedTogether(type, scalars, context);
  const picks = found.map((pick, lane) => pick ?? loaded[lane]);
  const moved = picks.filter((pick, lane) => pick && scalars[lane] && !isConstant(pick.source)).length;
  const left = scalars.map((scalar, lane) => picks[lane] ? undefined : scalar);
  const constants = scalars.filter((scalar) => scalar && isConstant(scalar)).length;
  // One extract and one insert may be all that a target can do for a single lane.
  const least = lowering.target.legality.vectors?.shuffleCost ? 1 : 2;
  const foldsConstants = base !== undefined && constants > (isConstant(base) ? 0 : 1);
  const isWorthwhile = moved >= least && moved >= left.filter(Boolean).length || moved === 0 && foldsConstants;
  if (!isWorthwhile || new Set(picks.map((pick) => pick?.source)).size > 5) return undefined;
  return left.reduce<Node>(
    (whole, scalar, lane) =>
      scalar ? b.node(Op.insertElement, type, [whole, scalar, b.constant(lowering.pointer, lane)]) : whole,
    gathered(type, picks, context),
  );
}

/** One load spans the lanes that lie near the first loaded one, from the lowest to the highest, and nothing beyond. */
function loadedTogether(type: ValueType, scalars: Scalars, context: VectorContext): (Pick | undefined)[] {
  const { b, lowering } = context;
  const bytes = type.bits / 8;
  const loads = scalars.map((scalar) => scalar?.op === Op.load && canLoadAgain(scalar, context) ? scalar : undefined);
  const first = loads.find(Boolean);
  const isAlike = (load: Node): boolean => (load.data as Access).speculable === (first!.data as Access).speculable;
  const steps = loads.map((load) => load && isAlike(load) ? gapBetweenAlike(first!, load) / bytes : NaN)
    .map((step) => Number.isInteger(step) && Math.abs(step) < type.lanes ? step : undefined);
  const near = steps.filter((step) => step !== undefined);
  const lowest = Math.min(...near);
  const length = Math.max(...near) - lowest + 1;
  if (new Set(near).size < 2 || length > type.lanes) return [];
  const { operands: [address], data } = loads[steps.indexOf(lowest)]!;
  const access = data as Access;
  if (!allowsAlignment(lowering.target.legality, length * bytes, access.align)) return [];
  const source = b.load(vector(length, type.element), address, access);
  return steps.map((step) => step === undefined ? undefined : { source, lane: step - lowest });
}
