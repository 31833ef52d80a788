/**
 * What the legalizer needs where it splits or widens a vector. A conversion has an instruction at any number of lanes, so
 * it is cut to suit its wider side. Masks are cut and joined by shuffles.
 *
 * @module
 */

import {
  type AtomicAccess,
  Condition,
  type DagBuilder,
  i1,
  i64,
  integer,
  type Legality,
  type Node,
  Op,
  type ValueType,
  vector,
} from "../../kit/mod.ts";
import { VectorBuilder } from "./builder.ts";
import { CONVERSIONS } from "./conversions.ts";
import { countTrue } from "./masks.ts";
import { transfer } from "./memory.ts";
import { indexTypeFor, pick } from "./permutations.ts";
import { like, type VectorUnit } from "./shapes.ts";

type VectorLowering = NonNullable<Legality["vectors"]>;
type MaskedAccess = Parameters<NonNullable<VectorLowering["maskedAccess"]>>[1];

/** So many lanes from `start` on. Beyond the end they are spare, or those of `next`. */
function lanesOf(b: DagBuilder, value: Node, start: number, lanes: number, next?: Node): Node {
  const { type } = value;
  if (start === 0 && lanes === type.lanes) return value;
  const indices = Array.from({ length: lanes }, (_, i) => next || start + i < type.lanes ? start + i : -1);
  return b.node(Op.shuffle, vector(lanes, type.element), [value, next ?? b.leaf(Op.undef, type)], 0, indices);
}

/** The lanes of the legal vectors to work in, if these types have any. */
function pieceLanes({ shapes }: VectorUnit, types: readonly ValueType[]): number | undefined {
  for (let lanes = 2 ** Math.ceil(Math.log2(types[0].lanes)); lanes >= 1; lanes /= 2) {
    if (types.every(({ element }) => shapes.has(vector(lanes, element)))) return lanes;
  }
  return undefined;
}

/** A vector of `total` lanes, from pieces that are made given their first lane. */
function assembled(b: DagBuilder, total: number, lanes: number, pieceAt: (start: number) => Node, start = 0): Node {
  if (total <= lanes) return lanesOf(b, pieceAt(start), 0, total);
  const half = 2 ** Math.ceil(Math.log2(total) - 1);
  const low = assembled(b, half, lanes, pieceAt, start);
  return lanesOf(b, low, 0, total, lanesOf(b, assembled(b, total - half, lanes, pieceAt, start + half), 0, half));
}

function convert(unit: VectorUnit, { op, type, operands: [value] }: Node, b: DagBuilder): Node | undefined {
  const lanes = op in CONVERSIONS ? pieceLanes(unit, [type, value.type]) : undefined;
  if (lanes === undefined) return undefined;
  const converted = (start: number): Node => b.node(op, vector(lanes, type.element), [lanesOf(b, value, start, lanes)]);
  return assembled(b, type.lanes, lanes, converted);
}

/** Only the lanes that are on take up memory. */
function packedAccess(v: VectorBuilder, { isStore, address, align, mask, value }: MaskedAccess): Node | undefined {
  const { type } = value;
  const place = { type, address, align, length: countTrue(v, mask) };
  if (isStore) {
    return transfer(v, place, v.run("vcompress.vm", type, [value, mask], { isEarly: true, crosses: "body" }));
  }
  const indices = indexTypeFor(v, type);
  const loaded = indices && transfer(v, place);
  return loaded && pick(v, loaded, v.run("viota.m", indices, [mask]), mask, value);
}

function maskedAccess(v: VectorBuilder, access: MaskedAccess): Node | undefined {
  const { b } = v;
  const { isStore, layout, address, align, mask, value } = access;
  const { element, lanes: total } = value.type;
  const isScattered = layout === "scattered";
  const lanes = pieceLanes(v.unit, isScattered ? [value.type, address.type] : [value.type]);
  if (lanes === undefined || element === i1) return undefined;
  if (layout === "packed") return lanes === total ? packedAccess(v, access) : undefined;
  const pieceAt = (start: number): Node => {
    const [ownMask, own] = [mask, value].map((each) => lanesOf(b, each, start, lanes));
    const place = {
      type: own.type,
      address: isScattered ? b.constant(i64, 0) : b.offset(address, start * element.bits / 8),
      offsets: isScattered ? lanesOf(b, address, start, lanes) : undefined,
      align,
      length: Math.min(lanes, total - start),
      mask: v.constantOf(mask) === -1n ? undefined : ownMask,
    };
    return isStore ? transfer(v, place, own)! : transfer(v, place, undefined, place.mask && own)!;
  };
  if (!isStore) return assembled(b, total, lanes, pieceAt);
  return Array.from({ length: Math.ceil(total / lanes) }, (_, i) => pieceAt(i * lanes))[0];
}

/** A vector whose lanes are no power of two takes one access, of just that length. */
function unevenAccesses(unit: VectorUnit): VectorLowering["idioms"][number][number] {
  const typeOf = ({ op, type, operands }: Node): ValueType => op === Op.store ? operands[0].type : type;
  return {
    ops: [Op.load, Op.store],
    suits(node): boolean {
      const { lanes } = typeOf(node);
      return (lanes & lanes - 1) !== 0 && (node.data as AtomicAccess).ordering === "none";
    },
    apply(node, b): Node | undefined {
      const type = typeOf(node);
      const isStore = node.op === Op.store;
      return maskedAccess(new VectorBuilder(b, unit), {
        isStore,
        layout: "run",
        address: node.operands.at(-1)!,
        align: (node.data as AtomicAccess).align,
        mask: b.constant(like(type, i1), -1),
        value: isStore ? node.operands[0] : b.leaf(Op.undef, type),
      });
    },
  };
}

export function vectorLoweringOf(unit: VectorUnit): VectorLowering {
  return {
    idioms: [[unevenAccesses(unit)]],
    convert: (node, b) => convert(unit, node, b),
    resizeMask: (b, mask, type) => b.resize(mask, type, Op.sext),
    packMask: () => undefined,
    maskedAccess: (b, access) => maskedAccess(new VectorBuilder(b, unit), access),
    predicates: {
      suits: () => true,
      takesAll: true,
      fromBits: (b, bits, type) => b.reinterpret(bits, type),
      toBits: (b, mask) => b.reinterpret(mask, integer(mask.type.lanes)),
      fromMask: (b, mask) => b.node(Op.setcc, like(mask.type, i1), [mask, b.constant(mask.type, 0)], Condition.ne),
      slice: lanesOf,
      join: (b, low, high) => lanesOf(b, low, 0, 2 * low.type.lanes, high),
    },
  };
}
