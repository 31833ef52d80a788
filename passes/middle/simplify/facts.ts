/**
 * The comparisons that are known to hold, by the branches and assumptions that dominate the place that a walk has reached.
 *
 * Requires: blocks come in dominator preorder.
 *
 * @module
 */

import { Condition, invertCondition, swapCondition } from "../../../core/dag/condition.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import { type ControlFlow, dominates } from "../../../core/support/control_flow.ts";
import { listOf } from "../../../core/support/tables.ts";
import { BOOLEAN, truthOf } from "./constants.ts";
import type { DefinitionOf } from "./pointers.ts";

/** A local stands in this relation to another value. */
export interface Fact {
  readonly condition: Condition;
  readonly other: Value;
  readonly block: number;
  /** An older fact about the same local. */
  readonly next: Fact | undefined;
}

/** How many of a local's newest facts are worth reading. */
export const MOST_FACTS = 6;
const DEPTH = 4;
const TRUE = truthOf(BOOLEAN, true);
const FALSE = truthOf(BOOLEAN, false);

export class Facts {
  /** Where the walk is. */
  block = 0;
  readonly #newest: (Fact | undefined)[];

  constructor(readonly flow: ControlFlow, localCount: number, readonly definitionOf: DefinitionOf) {
    this.#newest = listOf(localCount);
  }

  about({ index }: Local): Fact | undefined {
    let fact = index < this.#newest.length ? this.#newest[index] : undefined;
    if (fact === undefined) return undefined;
    while (fact !== undefined && !dominates(this.flow, fact.block, this.block)) fact = fact.next;
    return this.#newest[index] = fact;
  }

  /** The number or the null pointer that a local is known to be, or else the local. */
  settled(local: Local): Value {
    const fact = this.about(local);
    const isConstant = fact?.condition === Condition.eq && (fact.other.kind === "scalar" || fact.other.kind === "zero");
    return isConstant ? fact.other : local;
  }

  add(subject: Value, condition: Condition, other: Value): void {
    if (subject.kind !== "local" || this.settled(subject) !== subject) return;
    const next = this.about(subject);
    while (this.#newest.length <= subject.index) this.#newest.push(undefined);
    this.#newest[subject.index] = { condition, other, block: this.block, next };
  }

  /** Notes the value of a boolean, and what follows from it. */
  learn(test: Value, holds: boolean, depth = DEPTH): void {
    if (test.kind !== "local") return;
    this.add(test, Condition.eq, holds ? TRUE : FALSE);
    const definition = this.definitionOf(test);
    if (definition === undefined || depth === 0) return;
    const { operands } = definition;
    if (definition.opcode === "icmp") {
      const condition = holds ? definition.indices[0] : invertCondition(definition.indices[0]);
      this.add(operands[0], condition, operands[1]);
      this.add(operands[1], swapCondition(condition), operands[0]);
    } else if (definition.opcode === (holds ? "and" : "or")) {
      this.learn(operands[0], holds, depth - 1);
      this.learn(operands[1], holds, depth - 1);
    } else if (definition.opcode === "xor" && operands[1].kind === "scalar") {
      this.learn(operands[0], holds === (operands[1].value === 0n), depth - 1);
    } else if (definition.opcode === "select") {
      const isRuledOut = (arm: Value): boolean => arm.kind === "scalar" && (arm.value === 0n) === holds;
      const taken = isRuledOut(operands[2]) ? 1 : isRuledOut(operands[1]) ? 2 : 0;
      if (taken === 0) return;
      this.learn(operands[0], taken === 1, depth - 1);
      this.learn(operands[taken], holds, depth - 1);
    }
  }
}
