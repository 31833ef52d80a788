/**
 * Merges chains of shuffles.
 *
 * Each lane of a shuffle is followed back through the shuffles that feed it, and through bitcasts, in units of the
 * narrowest lanes on the way. If at most two vectors are found, one shuffle can do the work. It replaces the chain if
 * the target says that it costs no more; a target that says nothing gets only the merges that cannot lose.
 *
 * @module
 */

import { constantLanes, constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { integer, totalBits, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { isConstant } from "../combine/constants.ts";
import type { VectorContext } from "./context.ts";
import { ANY, type Mask, shuffled } from "./lane_sets.ts";

/** A node seen as a shuffle, in lanes of `bits`. A missing source is zero. */
interface View {
  readonly node: Node;
  readonly bits: number;
  readonly sources: readonly (Node | undefined)[];
  readonly mask: Mask;
}

function unviewed(value: Node): Node {
  const source = value.op === Op.bitcast ? value.operands[0] : value;
  return source.type.lanes && source.type.bits % 8 === 0 && value.type.bits % 8 === 0 ? source : value;
}

function shuffleView(node: Node): View {
  return { node, bits: node.type.bits, sources: node.operands, mask: node.data as Mask };
}

/** Shifting by whole bytes, and clearing whole lanes, are shuffles with zero. */
function viewOf(node: Node, { isSplit, lowering }: VectorContext): View | undefined {
  const { op, type, operands: [x, y] } = node;
  if (op === Op.shuffle) return shuffleView(node);
  if (!isSplit || !lowering.layout.littleEndian || !lowering.target.legality.vectors?.shuffleCost) return undefined;
  if (op === Op.and) {
    const lanes = constantLanes(y);
    const mask = lanes?.map((lane, i) => lane === 0n ? type.lanes : lane === -1n ? i : NaN);
    return mask?.includes(NaN) === false ? { node, bits: type.bits, sources: [x, undefined], mask } : undefined;
  }
  const count = op === Op.shl || op === Op.lshr ? Number(constantOf(y) ?? 0) : 0;
  if (count <= 0 || count >= type.bits || count % 8 !== 0) return undefined;
  const bits = count & -count;
  const [length, parts, step] = [totalBits(type), type.bits, op === Op.shl ? -count : count].map((each) => each / bits);
  const mask = Array.from({ length }, (_, i) => i % parts + step >= 0 && i % parts + step < parts ? i + step : length);
  return { node, bits, sources: [x, undefined], mask };
}

/** Drops the operands and lanes that make no difference, and sees through constants, splats and built vectors. */
export function tidyShuffle(node: Node, { b }: VectorContext): Node | undefined {
  const { type, operands } = node;
  const { lanes } = operands[0].type;
  const given = node.data as Mask;
  const sourceOf = (index: number): Node => operands[Number(index >= lanes)];
  const mask = given.map((index) =>
    index === ANY || sourceOf(index).op === Op.undef ? ANY : operands[0] === operands[1] ? index % lanes : index
  );
  const used = [...new Set(mask.filter((index) => index !== ANY).map(sourceOf))];
  if (used.length === 0) return b.constant(type, 0);
  if (used.every(isConstant)) {
    const values = operands.map(constantLanes);
    const spare = mask.find((index) => index !== ANY)!;
    const filled = mask.map((index) => index === ANY ? spare : index);
    return b.vectorConstant(type, filled.map((index) => values[Number(index >= lanes)]![index % lanes]));
  }
  const [source] = used;
  if (used.length > 1) return undefined;
  if (source.type === type && mask.every((index, lane) => index === ANY || index % lanes === lane)) return source;
  if (source.op === Op.splat) return b.node(Op.splat, type, source.operands);
  if (source.op === Op.buildVector && b.usesOf(source) === 1) {
    const scalars = mask.map((index) => source.operands[index % lanes] ?? b.leaf(Op.undef, source.operands[0].type));
    const distinct = new Set(scalars.filter(({ op }) => op !== Op.undef)).size;
    const count = scalars.filter(({ op }) => op !== Op.undef).length;
    if (distinct === 1 || distinct === count) return b.node(Op.buildVector, type, scalars);
  }
  const isTidy = source === operands[0] && (operands[1].op === Op.undef || operands[1] === source);
  return isTidy ? undefined : shuffled(b, source, undefined, mask.map((index) => index % lanes));
}

/** Only for a target that can tell when a shuffle is a blend. */
export function selectByShuffle({ type, operands }: Node, { b, lowering }: VectorContext): Node | undefined {
  const [condition, yes, no] = operands;
  if (condition.op !== Op.vectorConstant || !lowering.target.legality.vectors?.shuffleCost) return undefined;
  return shuffled(b, yes, no, constantLanes(condition)!.map((holds, lane) => holds ? lane : type.lanes + lane));
}

export function mergeShuffleChain(node: Node, context: VectorContext): Node | undefined {
  const outer = shuffleView(node);
  const [first, second] = node.operands.map((operand) => viewOf(unviewed(operand), context));
  const choices = first && second ? [[first, second], [first, undefined], [undefined, second]] : [[first, second]];
  for (const inners of first || second ? choices : []) {
    const merged = composed(outer, inners, context);
    if (merged && pays(merged, outer, inners, context)) return built(merged, context);
  }
  return undefined;
}

function composed(outer: View, inners: readonly (View | undefined)[], context: VectorContext): View | undefined {
  const bits = Math.min(outer.bits, ...inners.map((inner) => inner?.bits ?? Infinity));
  if ([outer, ...inners].some((view) => view && view.bits % bits !== 0)) return undefined;
  /** Which of a view's sources holds one of its units, and where. */
  const follow = ({ sources, mask, bits: own }: View, unit: number): [side: number, unit: number] | undefined => {
    const ratio = own / bits;
    const index = mask[Math.floor(unit / ratio)];
    const lanes = totalBits(sources[0]!.type) / own;
    const side = Number(index >= lanes);
    return index === ANY || sources[side]?.op === Op.undef ? undefined : [side, index % lanes * ratio + unit % ratio];
  };
  const sources: (Node | undefined)[] = [];
  const picks: ([number, number] | undefined)[] = [];
  for (let unit = 0; unit < totalBits(outer.node.type) / bits; unit++) {
    const step = follow(outer, unit);
    const inner = step && inners[step[0]];
    const last = inner ? follow(inner, step[1]) : step;
    if (inner && !last && context.fixesSpareLanes) return undefined;
    const found = last && (inner ?? outer).sources[last[0]];
    const source = found && constantOf(found) !== 0n ? unviewed(found) : undefined;
    if (last && !sources.includes(source)) sources.push(source);
    picks.push(last && [sources.indexOf(source), source ? last[1] : 0]);
  }
  const [first, second] = sources.filter((each) => each !== undefined);
  if (!first || sources.length > 2 || second && totalBits(second.type) !== totalBits(first.type)) return undefined;
  const length = totalBits(first.type) / bits;
  if (!Number.isInteger(length)) return undefined;
  const mask = picks.map((pick, unit) =>
    !pick ? ANY : sources[pick[0]] === first ? pick[1] : length + (second ? pick[1] : unit % length)
  );
  const view = { node: outer.node, bits, sources: sources.length === 1 ? [first] : [first, second], mask };
  return inLanesOf(view, outer.bits) ?? view;
}

/** The same shuffle in wider lanes, if it keeps them whole. */
function inLanesOf(view: View, bits: number): View | undefined {
  const ratio = bits / view.bits;
  if (totalBits(view.sources[0]!.type) % bits !== 0) return undefined;
  const mask: number[] = [];
  for (let start = 0; start < view.mask.length; start += ratio) {
    const parts = view.mask.slice(start, start + ratio);
    const index = Math.floor(Math.max(...parts) / ratio);
    if (parts.some((part, i) => part !== ANY && part !== index * ratio + i)) return undefined;
    mask.push(index);
  }
  return { ...view, bits, mask };
}

function sourceType({ node, bits, sources }: View): ValueType {
  const element = bits === node.type.bits ? node.type.element : integer(bits);
  return vector(totalBits(sources[0]!.type) / bits, element);
}

function pays(merged: View, outer: View, inners: readonly (View | undefined)[], context: VectorContext): boolean {
  const { classes, vectors } = context.lowering.target.legality;
  const type = sourceType(merged);
  const isAlone = merged.sources.length === 1;
  if (context.isSplit && ![type, vector(merged.mask.length, type.element)].every((each) => classes.has(each))) {
    return false;
  }
  const isSameKind = merged.sources[0]!.type.element === type.element;
  if (isAlone && merged.mask.every((index, lane) => index === ANY || index === lane)) {
    if (isSameKind || type.lanes === merged.mask.length) return true;
  }
  const dying = [...new Set(inners.map((inner, side) => inner && dies(outer, side, context) ? inner.node : undefined))]
    .flatMap((node) => inners.find((inner) => node && inner?.node === node) ?? []);
  if (!context.isSplit) return isAlone && isSameKind && dying.length > 0;
  if (vectors?.shuffleCost === undefined) return false;
  const costOf = (view: View): number => {
    const isZero = view.sources.length > 1 && (!view.sources[1] || constantOf(view.sources[1]) === 0n);
    return vectors.shuffleCost!(sourceType(view), view.mask, isZero);
  };
  return costOf(merged) <= dying.reduce((sum, inner) => sum + costOf(inner), costOf(outer));
}

/** Whether the outer shuffle is all that reads one of its operands. */
function dies({ sources }: View, side: number, context: VectorContext): boolean {
  const operand = sources[side]!;
  const inner = unviewed(operand);
  return context.usesOf(operand) <= (sources[0] === sources[1] ? 2 : 1) &&
    (inner === operand || context.usesOf(inner) === 1);
}

function built(view: View, { b }: VectorContext): Node {
  const type = sourceType(view);
  const [first, second] = view.sources.map((each) => each ? b.reinterpret(each, type) : b.constant(type, 0));
  return b.reinterpret(shuffled(b, first, second, view.mask), view.node.type);
}
