/**
 * The IR's computations on scalable vectors, whether instructions or constant expressions.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i1, scalable } from "../../../core/dag/value_type.ts";
import type { Operation, Value } from "../../../core/ir/value.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { Parts } from "../../../core/target/scalable.ts";
import { select } from "../build/operations.ts";
import { isUndefined } from "../build/values.ts";
import { buildAddresses } from "./addresses.ts";
import { bitcast, extractElement, insertElement } from "./lanes.ts";
import { firstPartAt, partTypes } from "./parts.ts";
import type { ScalableValues } from "./values.ts";

/** The operation that gives the value, if one does. */
export function operationOf(values: ScalableValues, value: Value): Operation | undefined {
  return value.kind === "expression" ? value.operation : values.definitionOf(value) as Operation | undefined;
}

/** The scalar in every lane, if the vector is known to be a splat. */
export function splatOf(values: ScalableValues, vector: Value): Node | undefined {
  const parts = values.members(vector);
  return parts.every((part) => part === parts[0]) ? values.s.scalarOf(parts[0]) : undefined;
}

function firstLane(values: ScalableValues, vector: Value): Node {
  const operation = operationOf(values, vector);
  const index = operation?.opcode === "insertelement" ? operation.operands[2] : undefined;
  if (index?.kind === "scalar" && index.value === 0n) return values.node(operation!.operands[1]);
  return extractElement(values.s, values.members(vector), values.s.index(0));
}

/** A scalar condition chooses each node. */
function selectWhole({ s, b }: ScalableValues, condition: Node, yes: Parts, no: Parts): Parts {
  return yes.map((part, i) => {
    const { type } = part;
    if (type.kind !== "scalable") return select(b, condition, part, no[i]);
    return s.make(Op.select, type, [s.make(Op.splat, scalable(type.leastLanes, i1), [condition]), part, no[i]]);
  });
}

/** Gives the result's parts or members, or one scalar. */
export function buildOperation(values: ScalableValues, operation: Operation): readonly Node[] {
  const { s, b, lowering } = values;
  const { opcode, operands, indices, flags } = operation;
  const type = values.typeOf(operation);
  const of = (i: number): Parts => values.members(operands[i]);
  const indexAt = (i: number): Node => b.resize(values.node(operands[i]), lowering.pointer);
  switch (opcode) {
    case "getelementptr":
      return buildAddresses(values, operation);
    case "freeze":
      return of(0).map((part) => part.type.kind === "scalable" ? part : b.node(Op.freeze, part.type, [part]));
    case "extractvalue": {
      const start = firstPartAt(operands[0].type, indices, lowering);
      return of(0).slice(start, start + partTypes(operation.type, lowering).length);
    }
    case "insertvalue": {
      const inserted = of(1);
      return of(0).toSpliced(firstPartAt(operands[0].type, indices, lowering), inserted.length, ...inserted);
    }
    case "extractelement":
      return [extractElement(s, of(0), indexAt(1))];
    case "insertelement": {
      const scalar = values.node(operands[1]);
      return isUndefined(operands[0]) ? s.splat(type, scalar) : insertElement(s, of(0), scalar, indexAt(2));
    }
    case "shufflevector":
      return s.splat(type, firstLane(values, operands[0]));
    case "bitcast":
      if (values.spreads.has(operands[0]) && "result" in operation) {
        values.spreads.set(operation.result as Value, values.spreads.get(operands[0])!);
      }
      return bitcast(s, of(0), type);
    case "ptrtoint":
    case "inttoptr":
      return s.resize(of(0), type.element);
    case "addrspacecast":
      return refuse("Cannot compile addrspacecast on a scalable vector: not supported", b.position);
    case "icmp":
    case "fcmp":
      return s.lanewise(Op.setcc, i1, [of(0), of(1)], indices[0], flags);
    default:
      if (opcode === "select" && operands[0].type.kind !== "scalable") {
        return selectWhole(values, of(0)[0], of(1), of(2));
      }
      return s.lanewise(Op[opcode], type.element, operands.map((_, i) => of(i)), 0, flags);
  }
}
