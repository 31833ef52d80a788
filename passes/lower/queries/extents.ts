/**
 * How much of its object lies beyond each pointer, for `llvm.objectsize`. It knows locals, `byval` parameters, variables
 * that nothing can replace, and the results of `allocsize` functions, through constant offsets, selects and phis.
 *
 * @module
 */

import { scalar } from "../../../core/ir/builder/constants.ts";
import type { Call, Instruction } from "../../../core/ir/instruction.ts";
import { type DataLayout, offsetsOf } from "../../../core/ir/layout.ts";
import type { Global } from "../../../core/ir/module.ts";
import type { IntegerType, Type } from "../../../core/ir/type.ts";
import type { Local, Operation, Value } from "../../../core/ir/value.ts";
import type { Linkage } from "../../../core/object/symbol.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { calleeOf } from "../build/calls.ts";

/** In bytes, over all the places that a pointer may point to. */
interface Extent {
  readonly leastBefore: bigint;
  readonly leastAfter: bigint;
  readonly mostAfter: bigint;
}

export interface SizeQuestion {
  /** It asks for a lower bound, and not an upper one. */
  readonly wantsLeast: boolean;
  readonly isNullUnknown: boolean;
}

const REPLACEABLE: readonly Linkage[] = ["weak", "linkonce", "common", "appending", "extern_weak"];

function whole(size: bigint | undefined): Extent | undefined {
  return size === undefined ? undefined : { leastBefore: 0n, leastAfter: size, mostAfter: size };
}

function either(a: Extent | undefined, b: Extent | undefined): Extent | undefined {
  return a && b && {
    leastBefore: a.leastBefore < b.leastBefore ? a.leastBefore : b.leastBefore,
    leastAfter: a.leastAfter < b.leastAfter ? a.leastAfter : b.leastAfter,
    mostAfter: a.mostAfter > b.mostAfter ? a.mostAfter : b.mostAfter,
  };
}

/** Of constants that are read as unsigned. */
function product(factors: readonly (Value | undefined)[], unit: number): bigint | undefined {
  let total = BigInt(unit);
  for (const factor of factors) {
    if (factor?.kind !== "scalar" || factor.type.kind !== "integer") return undefined;
    total *= BigInt.asUintN(factor.type.bits, factor.value);
  }
  return total;
}

function allocatedBytes(call: Call): bigint | undefined {
  const places = call.signature.attributes.get("allocsize") ?? calleeOf(call)?.signature.attributes.get("allocsize");
  const factors = places?.match(/\d+/g)?.map((place) => call.operands[Number(place) + 1]);
  return factors && product(factors, 1);
}

export class Extents {
  readonly #known = new Map<Local, Extent | undefined>();
  readonly #layout: DataLayout;

  constructor({ layout, function: { signature } }: Lowering, parameters: readonly Local[]) {
    this.#layout = layout;
    parameters.forEach((parameter, i) => {
      const { byval } = signature.parameters[i];
      if (byval) this.#known.set(parameter, whole(BigInt(layout.sizeOf(byval))));
    });
  }

  /** Takes each instruction after those that define its operands. */
  note(instruction: Instruction): void {
    if (instruction.result?.type.kind === "pointer") this.#known.set(instruction.result, this.#ofResult(instruction));
  }

  /** An unknown size is at least nothing, and at most everything. */
  objectSize(pointer: Value, type: Type, { wantsLeast, isNullUnknown }: SizeQuestion): Value {
    const isNull = pointer.kind === "zero" && pointer.type.kind === "pointer" && pointer.type.addressSpace === 0;
    const extent = isNull && !isNullUnknown ? whole(0n) : this.#of(pointer);
    const unknown = scalar(type, wantsLeast ? 0n : -1n);
    if (extent === undefined || extent.leastBefore < 0n) return unknown;
    const bytes = wantsLeast ? extent.leastAfter : extent.mostAfter;
    if (bytes >= 1n << BigInt((type as IntegerType).bits)) return unknown;
    return scalar(type, bytes < 0n ? 0n : bytes);
  }

  #of(pointer: Value): Extent | undefined {
    if (pointer.kind === "local") return this.#known.get(pointer);
    if (pointer.kind === "global") return this.#ofGlobal(pointer.global);
    return pointer.kind === "expression" ? this.#ofOperation(pointer.operation) : undefined;
  }

  #ofGlobal(global: Global): Extent | undefined {
    if (global.kind !== "variable" || global.isDeclaration || REPLACEABLE.includes(global.linkage)) return undefined;
    return whole(BigInt(this.#layout.sizeOf(global.valueType)));
  }

  #ofResult(instruction: Instruction): Extent | undefined {
    switch (instruction.opcode) {
      case "alloca":
        return whole(product(instruction.operands, this.#layout.sizeOf(instruction.allocated)));
      case "call":
      case "invoke":
        return whole(allocatedBytes(instruction));
      case "phi":
        return instruction.operands.map((operand) => this.#of(operand)).reduce(either);
      default:
        return "indices" in instruction ? this.#ofOperation(instruction) : undefined;
    }
  }

  #ofOperation(operation: Operation): Extent | undefined {
    const [first, second, third] = operation.operands;
    switch (operation.opcode) {
      case "bitcast":
        return this.#of(first);
      case "select":
        return either(this.#of(second), this.#of(third));
      case "getelementptr":
        return this.#moved(this.#of(first), operation);
      default:
        return undefined;
    }
  }

  #moved(extent: Extent | undefined, operation: Operation): Extent | undefined {
    if (operation.type.kind === "vector") return undefined;
    const { constant: offset, scaled } = offsetsOf(operation, this.#layout);
    if (scaled.length > 0) return undefined;
    return extent && {
      leastBefore: extent.leastBefore + offset,
      leastAfter: extent.leastAfter - offset,
      mostAfter: extent.mostAfter - offset,
    };
  }
}
