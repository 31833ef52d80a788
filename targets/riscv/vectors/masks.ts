/**
 * Masks, which have a bit for each lane: comparisons, logic, and selects.
 *
 * @module
 */

import {
  type ByOperation,
  Condition,
  constantOf,
  i1,
  i32,
  i64,
  i8,
  invertCondition,
  type Node,
  Op,
  swapCondition,
  type ValueType,
} from "../../kit/mod.ts";
import { type Active, traitsOfNode, type VectorBuilder } from "./builder.ts";
import type { Lowerings, VectorOperation } from "./operation.ts";
import { isMask, isVector, like } from "./shapes.ts";

/** The mnemonic, and what it takes. Without a `v`, it takes no vector as its second operand. */
const COMPARISONS: Readonly<Partial<Record<Condition, readonly [name: string, kinds: string]>>> = {
  [Condition.eq]: ["vmseq", "vxi"],
  [Condition.ne]: ["vmsne", "vxi"],
  [Condition.slt]: ["vmslt", "vx"],
  [Condition.ult]: ["vmsltu", "vx"],
  [Condition.sle]: ["vmsle", "vxi"],
  [Condition.ule]: ["vmsleu", "vxi"],
  [Condition.sgt]: ["vmsgt", "xi"],
  [Condition.ugt]: ["vmsgtu", "xi"],
  [Condition.foeq]: ["vmfeq", "vf"],
  [Condition.fune]: ["vmfne", "vf"],
  [Condition.folt]: ["vmflt", "vf"],
  [Condition.fole]: ["vmfle", "vf"],
  [Condition.fogt]: ["vmfgt", "f"],
  [Condition.foge]: ["vmfge", "f"],
};

/** What each operation comes to on booleans. */
const LOGIC: ByOperation<"and" | "or" | "xor"> = {
  ...{ and: "and", mul: "and", umin: "and", smax: "and" },
  ...{ or: "or", umax: "or", smin: "or", uaddSat: "or", saddSat: "or" },
  ...{ xor: "xor", add: "xor", sub: "xor" },
};

const OPPOSITES: Readonly<Record<string, string | undefined>> = {
  "vmand.mm": "vmnand.mm",
  "vmor.mm": "vmnor.mm",
  "vmxor.mm": "vmxnor.mm",
};

export function logicFor(op: Op): "and" | "or" | "xor" | undefined {
  return LOGIC[Op[op] as keyof typeof Op];
}

/** What the mask is the opposite of, if it was made so. */
function uninverted(mask: Node): Node | undefined {
  return traitsOfNode(mask)?.name === "vmnand.mm" && mask.operands[0] === mask.operands[1]
    ? mask.operands[0]
    : undefined;
}

export function invert(v: VectorBuilder, mask: Node): Node {
  const opposite = mask.operands.length === 2 ? OPPOSITES[traitsOfNode(mask)?.name ?? ""] : undefined;
  return uninverted(mask) ?? v.run(opposite ?? "vmnand.mm", mask.type, opposite ? mask.operands : [mask, mask]);
}

export function logic(v: VectorBuilder, name: "and" | "or" | "xor", x: Node, y: Node): Node {
  if (v.constantOf(x) !== undefined || uninverted(x)) [x, y] = [y, x];
  const known = v.constantOf(y);
  if (known !== undefined && name === "xor") return known ? invert(v, x) : x;
  if (known !== undefined) return (known === 0n) === (name === "and") ? y : x;
  const plain = uninverted(y);
  return v.run(!plain ? `vm${name}.mm` : name === "xor" ? "vmxnor.mm" : `vm${name}n.mm`, x.type, [x, plain ?? y]);
}

/** Integers that are `whenTrue` where the mask is, and else zero. */
export function fromMask(v: VectorBuilder, mask: Node, type: ValueType, whenTrue: number | bigint = 1): Node {
  return v.merge(mask, v.constant(type, whenTrue), v.constant(type, 0));
}

/** Each lane's lowest bit. */
export function toMask(v: VectorBuilder, value: Node): Node {
  return nonzero(v, v.run("vand.vi", value.type, [value, 1]));
}

export function nonzero(v: VectorBuilder, value: Node): Node {
  return compare(v, Condition.ne, value, v.constant(value.type, 0));
}

export function compare(v: VectorBuilder, condition: Condition, x: Node, y: Node): Node {
  const type = like(x.type, i1);
  if (isMask(x.type)) {
    if (condition === Condition.ne) return logic(v, "xor", x, y);
    if (condition === Condition.eq) return invert(v, logic(v, "xor", x, y));
    return compare(v, condition, fromMask(v, x, like(type, i8), -1), fromMask(v, y, like(type, i8), -1));
  }
  if (v.scalarOf(x) && !v.scalarOf(y)) return compare(v, swapCondition(condition), y, x);
  const [name, kinds = ""] = COMPARISONS[condition] ?? [];
  if (name && (kinds.includes("v") || v.scalarOf(y))) return v.binary(name, kinds, x, y, type);
  const [swapped, swappedKinds] = COMPARISONS[swapCondition(condition)] ?? [];
  if (swappedKinds?.includes("v")) return v.run(`${swapped}.vv`, type, [y, x], { shape: x.type });
  switch (condition) {
    case Condition.ffalse:
      return v.constant(type, 0);
    case Condition.fone:
      return logic(v, "or", compare(v, Condition.folt, x, y), compare(v, Condition.fogt, x, y));
    case Condition.ford: {
      const [left, right] = [x, y].map((each) => compare(v, Condition.foeq, each, each));
      return x === y || v.constantOf(y) === 0n ? left : logic(v, "and", left, right);
    }
    default:
      return invert(v, compare(v, invertCondition(condition), x, y));
  }
}

export function splatMask(v: VectorBuilder, type: ValueType, scalar: Node): Node {
  const known = constantOf(scalar);
  if (known !== undefined) return v.constant(type, known & 1n);
  const bytes = like(type, i8);
  return nonzero(v, v.splat(bytes, v.b.binary(Op.and, v.carried(scalar, bytes), 1)));
}

export function choose(v: VectorBuilder, mask: Node, yes: Node, no: Node): Node {
  if (isMask(yes.type)) {
    if (v.constantOf(yes) === -1n) return logic(v, "or", mask, no);
    return logic(v, "or", logic(v, "and", mask, yes), logic(v, "and", invert(v, mask), no));
  }
  const plain = uninverted(mask);
  return plain && !v.scalarOf(yes) ? v.merge(plain, no, yes) : v.merge(mask, yes, no);
}

function select(v: VectorBuilder, { type, operands: [condition, yes, no] }: VectorOperation): Node {
  if (!isVector(condition.type)) return choose(v, nonzero(v, v.splat(like(type, i8), condition)), yes, no);
  return choose(v, isMask(condition.type) ? condition : nonzero(v, condition), yes, no);
}

/** How many of the active lanes are true. */
export function countTrue(v: VectorBuilder, mask: Node, active?: Active): Node {
  return v.run("vcpop.m", i64, [mask], { ...active, shape: mask.type, crosses: "body" });
}

/** How many lanes come before the first true one; or the length, if none is true. */
export function leadingFalse(v: VectorBuilder, mask: Node, active?: Active): Node {
  const { b } = v;
  const first = v.run("vfirst.m", i64, [mask], { ...active, shape: mask.type, crosses: "body" });
  const length = active?.length ?? v.countOf(mask.type);
  return b.binary(Op.umin, first, length);
}

/** The active lanes, folded. The result is 0 or 1. */
export function reduceMask(v: VectorBuilder, op: Op, mask: Node, type: ValueType, active?: Active): Node {
  const { b } = v;
  const name = logicFor(op);
  const count = countTrue(v, name === "and" ? invert(v, mask) : mask, active);
  if (name === "xor") return b.resize(b.binary(Op.and, count, 1), type);
  const condition = name === "and" ? Condition.eq : Condition.ne;
  return b.resize(b.node(Op.setcc, type === i1 ? i1 : i32, [count, b.constant(i64, 0)], condition), type);
}

export const MASK_LOWERINGS: Lowerings = {
  [Op.setcc](v, { type, operands: [x, y], attribute }): Node {
    const mask = compare(v, attribute, x, y);
    return isMask(type) ? mask : fromMask(v, mask, type, -1);
  },
  [Op.select]: select,
  countTrue: (v, { type, operands: [mask] }) => v.b.resize(countTrue(v, mask), type),
  leadingFalse: (v, { type, operands: [mask] }) => v.b.resize(leadingFalse(v, mask), type),
};
