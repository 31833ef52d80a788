/**
 * Scalable vectors, for the shared lowering. Vector-predicated intrinsics take their length as it is.
 *
 * @module
 */

import {
  compute,
  constantOf,
  def,
  i1,
  i64,
  type IndexedTransfer,
  type Node,
  Op,
  scalable,
  type ScalableBuilder,
  type ScalableVectors,
  type Transfer,
  use,
} from "../../kit/mod.ts";
import { RV64 } from "../registers.ts";
import { type Active, declared, VectorBuilder } from "./builder.ts";
import { foldInto, reductionFor } from "./lanes.ts";
import { asBytes, lower } from "./lower.ts";
import { leadingFalse, logicFor, reduceMask } from "./masks.ts";
import { offsetsOf, type Place, transfer, transferFields } from "./memory.ts";
import type { VectorOperation } from "./operation.ts";
import { reverse, splice } from "./permutations.ts";
import { isMask, type VectorUnit } from "./shapes.ts";
import { isOnlyStored, lowerShortFloats } from "./short_floats.ts";

/** No vector has 2¹⁷ lanes. */
const LENGTH_BITS = 17;

/** The instructions that reductions loop over, which can merge their own results. */
const MERGING = /^v(f?(add|sub|mul|min|max)|minu|maxu|and|or|xor)\.v[vxf]$/;

/** How many of `count` lanes the machine would do in one round. */
function vectorLength(v: VectorBuilder, { operands: [count], attribute: lanes }: VectorOperation): Node | undefined {
  const ratio = v.unit.shapes.get(scalable(lanes, i1))?.ratio;
  if (ratio === undefined) return undefined;
  const asking = declared("vsetvli {0}, {1}", [def(RV64.general), use(RV64.general)], {
    needs: { ratio },
    setsLength: true,
  });
  return v.b.node(Op.assertZext, i64, [compute(v.b, asking, i64, count)], LENGTH_BITS);
}

function lowerScalable(v: VectorBuilder, operation: VectorOperation): Node | undefined {
  if (operation.verb === "vectorLength") return vectorLength(v, operation);
  const isShort = [operation, ...operation.operands].some(({ type }) => isOnlyStored(v, type));
  return (isShort ? lowerShortFloats : lower)(v, operation);
}

function placeOf({ type, address, access, mask, length }: Transfer): Place {
  return { type, address, align: access.align, mask, length };
}

function indexed(v: VectorBuilder, own: IndexedTransfer, value?: Node): Node | undefined {
  const offsets = offsetsOf(v, own.indices, own.scale, own.extension === Op.sext);
  return offsets && transfer(v, { ...placeOf(own), offsets }, value);
}

function activeIn(v: VectorBuilder, mask: Node, length: Node): Active {
  return { mask: v.constantOf(mask) === -1n ? undefined : mask, length: v.b.resize(length, i64, Op.sext) };
}

function merge(v: VectorBuilder, [condition, yes, no, length]: readonly Node[]): Node | undefined {
  const { mask, length: body } = activeIn(v, condition, length);
  const work = ([chosen, other]: readonly Node[]): Node => {
    const options = { length: body, onto: other, keepsTail: true };
    const name = v.fusableName(chosen);
    if (name && MERGING.test(name)) return v.run(name, other.type, chosen.operands, { ...options, mask });
    return mask ? v.run("vmerge.vvm", other.type, ["{0}", chosen], { ...options, mask, merges: true }) : v
      .run("vmv.v.v", other.type, [chosen], options);
  };
  return isMask(yes.type) ? asBytes(v, [yes, no], work) : work([yes, no]);
}

const FLOAT_FOLDS: Readonly<Record<string, Op | undefined>> = { fmin: Op.minnum, fmax: Op.maxnum };

function reduce(v: VectorBuilder, name: string, [start, value, mask, length]: readonly Node[]): Node | undefined {
  const op = FLOAT_FOLDS[name] ?? Op[name as keyof typeof Op];
  const active = activeIn(v, mask, length);
  if (isMask(value.type)) return v.b.binary(Op[logicFor(op)!], start, reduceMask(v, op, value, i1, active));
  const fold = name === "fadd" ? "vfredosum" : reductionFor(op);
  return fold && !isOnlyStored(v, start.type) ? foldInto(v, fold, start, value, active) : undefined;
}

/** Does to a mask, as bytes, what `work` does to any other vector. */
function moved(
  v: VectorBuilder,
  values: readonly Node[],
  work: (values: readonly Node[]) => Node | undefined,
): Node | undefined {
  return isMask(values[0].type) ? asBytes(v, values, work) : work(values);
}

/** The vector-predicated intrinsics that have instructions, if each of their vectors is one part. */
function predicated(v: VectorBuilder, stem: string, operands: readonly Node[], type: Node["type"]): Node | undefined {
  const { b } = v;
  const [first, second, third] = operands;
  const lengthAt = (index: number): Node => b.resize(operands[index], i64, Op.sext);
  if (stem.startsWith("vp.reduce.")) return reduce(v, stem.slice("vp.reduce.".length), operands);
  switch (stem) {
    case "vp.merge":
      return merge(v, operands);
    case "experimental.vp.reverse":
      return moved(v, [first], ([value]) => reverse(v, value, lengthAt(2)));
    case "experimental.vp.splice":
      return moved(v, [first, second], ([low, high]) => splice(v, low, high, Number(constantOf(third)), lengthAt(4)));
    case "vp.cttz.elts":
      return isMask(first.type) ? b.resize(leadingFalse(v, first, activeIn(v, third, operands[3])), type) : undefined;
    default:
      return undefined;
  }
}

export function scalableVectorsOf(unit: VectorUnit): ScalableVectors {
  const builder = (s: ScalableBuilder): VectorBuilder => new VectorBuilder(s.b, unit, s);
  return {
    takesLengths: true,
    lower: (s, operation) => lowerScalable(builder(s), operation),
    load: (s, own) => transfer(builder(s), { ...placeOf(own), stride: own.stride }),
    store: (s, own, value) => transfer(builder(s), { ...placeOf(own), stride: own.stride }, value) !== undefined,
    gather: (s, own) => indexed(builder(s), own),
    scatter: (s, own, value) => indexed(builder(s), own, value) !== undefined,
    loadFields: (s, own, count) => transferFields(builder(s), placeOf(own), count),
    storeFields: (s, own, fields) => transferFields(builder(s), placeOf(own), fields.length, fields) !== undefined,
    intrinsic(s, stem, argument, call): readonly Node[] | undefined {
      if (!/^(experimental\.)?vp\.(reduce\.|merge|reverse|splice|cttz\.elts)/.test(stem)) return undefined;
      const operands = call.operands.slice(1).map((_, i) => argument(i));
      if (operands.some((parts) => parts.length > 1)) return undefined;
      const done = predicated(builder(s), stem, operands.flat(), s.lowering.layout.valueType(call.type));
      return done && [done];
    },
  };
}
