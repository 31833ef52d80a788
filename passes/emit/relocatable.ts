/**
 * Works out a scalar constant as far as a compiler can: to a number, plus one symbol, less another.
 *
 * @module
 */

import { evaluateScalar } from "../../core/dag/evaluate.ts";
import { Op } from "../../core/dag/op.ts";
import { blockLabel } from "../../core/ir/block_label.ts";
import type { DataLayout } from "../../core/ir/layout.ts";
import { memberType, type PointerType, type StructType } from "../../core/ir/type.ts";
import type { Operation, Value } from "../../core/ir/value.ts";
import type { LinkSymbol } from "../../core/object/symbol.ts";
import { type Position, refuse } from "../../core/support/refusal.ts";
import { SIGNED_POINTERS } from "../../core/target/address_space.ts";

export interface Relocatable {
  readonly offset: bigint;
  readonly plus?: LinkSymbol;
  readonly minus?: LinkSymbol;
}

export function relocatable(value: Value, layout: DataLayout, position: Position): Relocatable {
  const unsupported = (what: string): never =>
    refuse(`Cannot write this initializer: the linker cannot work out ${what}`, position);

  function evaluate(constant: Value): Relocatable {
    switch (constant.kind) {
      case "scalar":
        return { offset: constant.value };
      case "global":
        return { offset: 0n, plus: constant.global };
      case "blockaddress":
        return { offset: 0n, plus: blockLabel(constant.function, constant.block) };
      case "expression":
        return constant.type.kind === "vector" ? unsupported("a vector expression") : operate(constant.operation);
      case "zero":
      case "undef":
      case "poison":
        return { offset: 0n };
      default:
        return unsupported("an expression over vectors or aggregates");
    }
  }

  function sum(left: Relocatable, right: Relocatable): Relocatable {
    const added = [left.plus, right.plus];
    const taken = [left.minus, right.minus];
    const plus = added.filter((symbol) => symbol && !taken.includes(symbol));
    const minus = taken.filter((symbol) => symbol && !added.includes(symbol));
    if (plus.length > 1 || minus.length > 1 || left.plus && right.plus || left.minus && right.minus) {
      unsupported("a sum of addresses");
    }
    return { offset: left.offset + right.offset, plus: plus[0], minus: minus[0] };
  }

  function number(constant: Value, opcode: string): bigint {
    const { offset, plus, minus } = evaluate(constant);
    return plus || minus
      ? unsupported(`"${opcode}" of an address`)
      : BigInt.asIntN(layout.valueType(constant.type).bits, offset);
  }

  function elementOffset({ operands, sourceType }: Operation): bigint {
    let type = sourceType!;
    let offset = 0n;
    operands.slice(1).forEach((operand, step) => {
      const index = number(operand, "getelementptr");
      const outer = type;
      if (step > 0) type = outer.kind === "vector" ? outer.element : memberType(outer as StructType, Number(index));
      const isField = step > 0 && outer.kind === "struct";
      offset += isField ? BigInt(layout.fieldOffsets(outer)[Number(index)]) : index * BigInt(layout.sizeOf(type));
    });
    return offset;
  }

  function operate(operation: Operation): Relocatable {
    const { opcode, operands, indices } = operation;
    const [first, second, third] = operands;
    const type = layout.valueType(operation.type);
    const from = layout.valueType(first.type);
    switch (opcode) {
      case "getelementptr":
        return sum(evaluate(first), { offset: elementOffset(operation) });
      case "add":
        return sum(evaluate(first), evaluate(second));
      case "sub": {
        const { offset, plus, minus } = evaluate(second);
        return sum(evaluate(first), { offset: -offset, plus: minus, minus: plus });
      }
      case "addrspacecast": {
        if (type.bits <= from.bits || from.lanes) return evaluate(first);
        const isSigned = (first.type as PointerType).addressSpace === SIGNED_POINTERS;
        return { offset: (isSigned ? BigInt.asIntN : BigInt.asUintN)(from.bits, number(first, opcode)) };
      }
      case "bitcast":
      case "trunc":
      case "ptrtoint":
      case "inttoptr":
        return type.bits <= from.bits || from.lanes
          ? evaluate(first)
          : { offset: BigInt.asUintN(from.bits, number(first, opcode)) };
      case "select":
        return evaluate(number(first, opcode) ? second : third);
      default: {
        const op: Op | undefined = opcode === "icmp" || opcode === "fcmp" ? Op.setcc : Op[opcode as keyof typeof Op];
        const values = operands.map((operand) => number(operand, opcode));
        // An undefined result is poison, for which zero will do.
        return op === undefined
          ? unsupported(`"${opcode}"`)
          : { offset: evaluateScalar(op, type, from, indices[0] ?? 0, values) ?? 0n };
      }
    }
  }

  const result = evaluate(value);
  return result.minus && !result.plus ? unsupported("a negated address") : result;
}
