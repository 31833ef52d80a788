/**
 * `getelementptr` over scalable types, and with scalable indices. A vector of addresses is kept as a scalar plus scaled
 * indices for as long as it can be, since that is what gathers take.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i32, type ValueType } from "../../../core/dag/value_type.ts";
import type { Instruction } from "../../../core/ir/instruction.ts";
import { printType } from "../../../core/ir/print/type.ts";
import { type ArrayType, holdsScalable, leastType, type StructType, type Type } from "../../../core/ir/type.ts";
import type { Operation, Value } from "../../../core/ir/value.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { Parts } from "../../../core/target/scalable.ts";
import { scale } from "../build/address.ts";
import { laneOf } from "../build/intrinsics/vectors.ts";
import { inBytes, type Spread } from "./memory.ts";
import { operationOf, splatOf } from "./operations.ts";
import { times, wholeOf } from "./parts.ts";
import type { ScalableValues } from "./values.ts";

function isAllScalable(type: Type): boolean {
  if (type.kind === "struct") return type.fields.every(isAllScalable);
  return type.kind === "array" ? isAllScalable(type.element) : type.kind === "scalable";
}

/** The fixed type whose size and offsets, times `vscale`, are this one's. */
export function layoutTypeOf({ b }: ScalableValues, type: Type): Type {
  if (!isAllScalable(type)) {
    refuse(`The type ${printType(type)} has no size: it mixes scalable and fixed members`, b.position);
  }
  return leastType(type);
}

export function spreadOf(values: ScalableValues, pointers: Value): Spread {
  return values.spreads.get(pointers) ??
    { address: values.s.index(0), indices: values.members(pointers), scale: 1, extension: Op.zext };
}

function addressesOf({ s }: ScalableValues, spread: Spread): Parts {
  const { indices, address } = inBytes(s, spread);
  return s.lanewise(Op.add, address.type, [indices, s.splat(wholeOf(indices), address)]);
}

/** An index that was extended from 32 bits or fewer needs only 32, and so fewer parts. */
function narrowest(values: ScalableValues, index: Value): Pick<Spread, "indices" | "extension"> {
  const { s, lowering: { pointer } } = values;
  const operation = operationOf(values, index);
  const isExtended = operation?.opcode === "sext" || operation?.opcode === "zext";
  const source = isExtended && values.typeOf(operation.operands[0]).element.bits <= 32 ? operation.operands[0] : index;
  const extension = source !== index && operation!.opcode === "zext" ? Op.zext : Op.sext;
  return {
    indices: s.resize(values.members(source), values.typeOf(source).element.bits <= 32 ? i32 : pointer, extension),
    extension,
  };
}

/** A fixed vector of addresses that steps over a scalable type is computed one lane at a time. */
function buildEachAddress(values: ScalableValues, operation: Operation, type: ValueType): Node {
  const lanes = times(type.lanes, (lane) => {
    const operands = operation.operands.map((operand) => laneOf(values, values.node(operand), lane));
    return sumAddresses(values, operation, type.element, (_, index) => operands[index])[0];
  });
  return values.b.node(Op.buildVector, type, lanes);
}

export function buildAddresses(values: ScalableValues, operation: Operation): readonly Node[] {
  const type = values.typeOf(operation);
  if (type.element !== values.lowering.pointer) {
    refuse(
      `Cannot compile a getelementptr that gives ${printType(operation.type)} from a scalable vector`,
      values.b.position,
    );
  }
  if (type.lanes > 0) return [buildEachAddress(values, operation, type)];
  const scalarOf = (value: Value): Node | undefined =>
    value.type.kind === "scalable" ? splatOf(values, value) : values.node(value);
  return sumAddresses(values, operation, type, scalarOf);
}

/** `scalarOf` gives an operand's value if all lanes share it. */
function sumAddresses(
  values: ScalableValues,
  operation: Operation,
  type: ValueType,
  scalarOf: (operand: Value, index: number) => Node | undefined,
): readonly Node[] {
  const { s, b, lowering: { layout, pointer } } = values;
  const { operands: [base, ...steps], sourceType } = operation;
  let spread = scalarOf(base, 0) ? undefined : spreadOf(values, base);
  let address = spread?.address ?? scalarOf(base, 0)!;
  let within = sourceType!;
  steps.forEach((step, i) => {
    const scalar = scalarOf(step, i + 1);
    if (i > 0 && within.kind === "struct") {
      const field = Number(scalar!.data);
      address = holdsScalable(within)
        ? s.advance(address, layout.fieldOffsets(layoutTypeOf(values, within) as StructType)[field])
        : b.offset(address, layout.fieldOffsets(within)[field]);
      within = within.fields[field];
      return;
    }
    if (i > 0) within = (within as ArrayType).element;
    const isScaled = holdsScalable(within);
    const stride = layout.sizeOf(isScaled ? layoutTypeOf(values, within) : within);
    if (stride === 0) return;
    if (scalar) {
      const count = b.resize(scalar, pointer, Op.sext);
      const bytes = count.op === Op.constant ? Number(count.data) * stride : Infinity;
      if (isScaled && Number.isSafeInteger(bytes)) address = s.advance(address, bytes);
      else {address = b.binary(
          Op.add,
          address,
          isScaled ? b.binary(Op.mul, count, s.scaled(stride)) : scale(b, count, stride),
        );}
      return;
    }
    let own: Spread = { address, ...narrowest(values, step), scale: stride };
    if (isScaled) {
      own = {
        ...own,
        indices: s.lanewise(Op.mul, pointer, [inBytes(s, own).indices, s.splat(type, s.scaled(1))]),
        scale: 1,
      };
    }
    spread = spread
      ? {
        ...own,
        indices: s.lanewise(Op.add, pointer, [spread, own].map((each) => inBytes(s, each).indices)),
        scale: 1,
      }
      : own;
  });
  if (!spread) return type.kind === "scalable" ? s.splat(type, address) : [address];
  const { result } = operation as Instruction;
  if (result) values.spreads.set(result, { ...spread, address });
  return addressesOf(values, { ...spread, address });
}
