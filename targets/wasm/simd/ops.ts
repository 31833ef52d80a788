/**
 * The operations that SIMD128 has and the DAG lacks.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { defineOp, Op } from "../../../core/dag/op.ts";
import { integer, type ValueType, vector } from "../../../core/dag/value_type.ts";
import type { Form } from "../../../core/machine/form.ts";
import { compute } from "../../kit/instruction.ts";
import { operation } from "../instructions.ts";

export const SHIFT_NAMES = [[Op.shl, "shl"], [Op.ashr, "shr_s"], [Op.lshr, "shr_u"]] as const;

/** For each shift, the one that takes a scalar count. */
export const SHIFTS: ReadonlyMap<Op, Op> = new Map(SHIFT_NAMES.map(([op, name]) => [op, defineOp(`wasm.${name}`)]));

/** Two vectors, and a constant that picks each byte from them. */
export const SHUFFLE: Op = defineOp("wasm.shuffle");

/** Doubles the width of half of a vector's lanes. The attribute is the sum of `SIGNED` and `HIGH`, as they apply. */
export const EXTEND: Op = defineOp("wasm.extend");
export const SIGNED = 1;
export const HIGH = 2;

export function filledWith(element: ValueType): ValueType {
  return vector(128 / element.bits, element);
}

export function inLanesOf(bits: number): ValueType {
  return filledWith(integer(bits));
}

export function extended(b: DagBuilder, value: Node, how: number): Node {
  return b.node(EXTEND, inLanesOf(2 * value.type.bits), [value], how);
}

const forms = new Map<string, Form>();

/** The result of an instruction that no pattern selects. */
export function applied(b: DagBuilder, mnemonic: string, type: ValueType, ...operands: readonly Node[]): Node {
  if (!forms.has(mnemonic)) forms.set(mnemonic, operation(mnemonic, type, operands.map((operand) => operand.type)));
  return compute(b, forms.get(mnemonic)!, type, ...operands);
}
