/**
 * Fixed vectors. Each operation is a custom lowering, so that only constants need patterns.
 *
 * @module
 */

import {
  type ActionEntry,
  actions,
  asm,
  type AtomicAccess,
  c,
  constant,
  type CustomLowering,
  f16,
  f32,
  f64,
  fits,
  having,
  i1,
  i32,
  i64,
  i8,
  imm,
  named,
  type Node,
  Op,
  type Pattern,
  pattern,
  piece,
  s,
  tree,
  typed,
  type ValueType,
  vector,
  viewOf,
} from "../../kit/mod.ts";
import { upperAddress } from "../patterns/base.ts";
import { needsOf, VectorBuilder } from "./builder.ts";
import { asBytes, lower, LOWERINGS } from "./lower.ts";
import { logic } from "./masks.ts";
import { transfer } from "./memory.ts";
import { isMask, like, type VectorUnit } from "./shapes.ts";
import { shuffle } from "./shuffles.ts";

export function fixedTypesOf({ shapes }: VectorUnit): ValueType[] {
  return [...shapes.keys()].filter(({ lanes }) => lanes > 0);
}

function lowerShuffle(v: VectorBuilder, { type, operands, data }: Node): Node | undefined {
  const indices = data as readonly number[];
  if (!isMask(type)) return shuffle(v, type, operands, indices);
  const isPrefix = indices.every((index, at) => index < 0 || index === at && at < operands[0].type.lanes);
  return isPrefix
    ? v.view(operands[0], type)
    : asBytes(v, operands, (bytes) => shuffle(v, like(type, i8), bytes, indices));
}

/** A short mask is stored as a whole byte. */
function padded(v: VectorBuilder, value: Node): Node {
  const { lanes } = value.type;
  if (!isMask(value.type) || lanes >= 8) return value;
  const byte = vector(8, i1);
  return logic(
    v,
    "and",
    v.view(value, byte),
    v.b.vectorConstant(byte, Array.from({ length: 8 }, (_, i) => BigInt(i < lanes))),
  );
}

function lowerAccess(v: VectorBuilder, { op, type, operands, data }: Node): Node | undefined {
  const value = op === Op.store ? padded(v, operands[0]) : undefined;
  const place = { type: value?.type ?? type, address: operands.at(-1)!, align: (data as AtomicAccess).align };
  return transfer(v, place, value);
}

export function fixedActions(unit: VectorUnit): ActionEntry[] {
  const types = fixedTypesOf(unit);
  const by = (work: (v: VectorBuilder, node: Node) => Node | undefined): CustomLowering => (node, b) =>
    work(new VectorBuilder(b, unit), node) ?? "expand";
  const usual = by((v, { op, type, operands, attribute }) => lower(v, { verb: op, type, operands, attribute }));
  const ops = Object.keys(LOWERINGS).map(Number).filter(Number.isInteger);
  return [
    actions(usual, ops, types),
    actions(usual, [Op.bitcast], [i32, i64, f16, f32, f64], { from: types }),
    actions(by(lowerShuffle), [Op.shuffle], types),
    actions(by(lowerAccess), [Op.load, Op.store], types),
  ];
}

/** For the constants that no lowering has seen, such as arguments. */
export function constantPatterns(unit: VectorUnit): Pattern[] {
  return fixedTypesOf(unit).flatMap((type) => {
    const { out } = viewOf(unit.shapes.get(type)!.registers);
    const whole = having({ targetTraits: { needs: needsOf(unit, type, {}) } });
    const byRatio = having({ targetTraits: { needs: needsOf(unit, type, { setting: "ratio" }) } });
    const pooled = asm`${upperAddress(piece`t6`, s)}
      addi t6, t6, %pcrel_lo(1b)
      vl${isMask(type) ? "m" : `e${type.bits}`}.v ${out}, (t6)${byRatio}`;
    const fromPool = (op: Op): Pattern => pattern(named(s, typed(type, tree(op, []))), pooled);
    const splats = isMask(type)
      ? [[0, "vmxor"], [-1, "vmxnor"]].map(([value, name]) =>
        pattern(typed(type, constant(value as number)), asm`${name}.mm ${out}, ${out}, ${out}${whole}`)
      )
      : [pattern(typed(type, constant(c)), asm`vmv.v.i ${out}, ${imm(c)}${whole}`, { when: fits(c, 5), priority: 1 })];
    return [...splats, ...isMask(type) ? [] : [fromPool(Op.constant)], fromPool(Op.vectorConstant)];
  });
}
