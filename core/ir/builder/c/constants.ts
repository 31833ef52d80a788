/**
 * Gives constants of C's types their form on one target.
 *
 * @module
 */

import { fitsSigned } from "../../../support/bits.ts";
import { NO_POSITION, refuse } from "../../../support/refusal.ts";
import { aggregateConstant } from "../../drafts.ts";
import { printType } from "../../print/type.ts";
import { type FloatType, isAggregate, type StructType, type Type } from "../../type.ts";
import type { Constant, Operation, ScalarConstant } from "../../value.ts";
import { scalar, zero } from "../constants.ts";
import { fold } from "../fold.ts";
import { double, fp128 } from "../types.ts";
import { holdsC } from "./forms.ts";
import type { Shapes } from "./shapes.ts";

function folded(opcode: Operation["opcode"], type: Type, ...operands: Constant[]): ScalarConstant {
  return fold({ opcode, type, operands, flags: 0, indices: [], sourceType: undefined }) as ScalarConstant;
}

/** A `long double` is held as an `fp128` until now. PowerPC's is the nearest double, and then what that leaves. */
function longDouble(bits: bigint, type: FloatType): Constant {
  const exact = scalar(fp128, bits);
  if (type.name !== "ppc_fp128") return type === fp128 ? exact : folded("fptrunc", type, exact);
  const high = folded("fptrunc", double, exact);
  const isFinite = (high.value >> 52n & 0x7ffn) !== 0x7ffn;
  const rest = folded("fptrunc", double, folded("fsub", fp128, exact, folded("fpext", fp128, high)));
  return scalar(type, BigInt.asUintN(64, high.value) | (isFinite ? rest.value : 0n) << 64n);
}

function resolveScalar({ type, value }: ScalarConstant, held: Type): Constant {
  if (held.kind !== "integer") return longDouble(value, held as FloatType);
  if (fitsSigned(value, value < 0n ? held.bits : held.bits + 1)) return scalar(held, value);
  refuse(`The type ${printType(type)} cannot hold ${value}: it has ${held.bits} bits on this target`, NO_POSITION);
}

/** `addresses` has the new address of each global, by index. */
export function resolveConstant(value: Constant, shapes: Shapes, addresses: readonly Constant[]): Constant {
  const resolve = (each: Constant): Constant => resolveConstant(each, shapes, addresses);
  const type = shapes.resolve(value.type);
  switch (value.kind) {
    case "global":
      return addresses[value.global.index];
    case "scalar":
      return type === value.type ? value : resolveScalar(value, type);
    case "aggregate": {
      if (type.kind !== "struct") return aggregateConstant(type, value.members.map(resolve));
      const members = type.fields.map(zero);
      value.members.forEach((member, i) => members[shapes.indexOf(value.type as StructType, i)] = resolve(member));
      return aggregateConstant(type, members);
    }
    case "expression": {
      const { operands, sourceType } = value.operation;
      const changes = {
        operands: (operands as Constant[]).map(resolve),
        sourceType: sourceType && shapes.resolve(sourceType),
      };
      return { ...value, type, operation: { ...value.operation, ...changes, type } };
    }
    default:
      // A field that is never set would spoil the others that come to share a register with it.
      if (isAggregate(type) && (holdsC(value.type) || type.kind === "struct") && value.kind !== "bytes") {
        return zero(type);
      }
      return type === value.type ? value : { ...value, type };
  }
}
