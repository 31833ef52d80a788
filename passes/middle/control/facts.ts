/**
 * What the branches on the way to a block have shown, kept as a stack while the dominator tree is walked.
 *
 * @module
 */

import {
  Condition,
  holdsWhen,
  invertCondition,
  isEquality,
  isSignedCondition,
  swapCondition,
} from "../../../core/dag/condition.ts";
import { Flag } from "../../../core/dag/flags.ts";
import type { Instruction } from "../../../core/ir/instruction.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import { listOf } from "../../../core/support/tables.ts";
import { bitsOf, BOOLEAN, isSameValue, truthOf } from "../simplify/constants.ts";
import { isNullValid } from "../simplify/globals.ts";
import type { Graph } from "./graph.ts";
import { areDisjoint, complement, intersection, type Region, regionWhere } from "./regions.ts";

/** How deep a condition is taken apart, and how many facts about one value are looked at. */
const DEEPEST = 3;
const MOST_CONSULTED = 8;

const TRUE = truthOf(BOOLEAN, true);
const FALSE = truthOf(BOOLEAN, false);
const OUTCOMES = ["less", "equal", "greater"] as const;

/** The subject compares so with `other`. */
interface Fact {
  readonly subject: Local;
  readonly condition: Condition;
  readonly other: Value;
  readonly earlier: Fact | undefined;
}

/** Whether `asked` holds of two values, given that `known` does. */
function implied(known: Condition, asked: Condition): boolean | undefined {
  if (!isEquality(known) && !isEquality(asked) && isSignedCondition(known) !== isSignedCondition(asked)) {
    return undefined;
  }
  const answers = OUTCOMES.filter((outcome) => holdsWhen(known, outcome)).map((outcome) => holdsWhen(asked, outcome));
  return answers.includes(!answers[0]) ? undefined : answers[0];
}

export class Facts {
  readonly #stack: Fact[] = [];
  /** By subject. */
  readonly #latest: (Fact | undefined)[];

  constructor(readonly graph: Graph) {
    this.#latest = listOf(graph.editor.localCount);
  }

  get height(): number {
    return this.#stack.length;
  }

  forgetAbove(height: number): void {
    while (this.#stack.length > height) {
      const { subject, earlier } = this.#stack.pop()!;
      this.#latest[subject.index] = earlier;
    }
  }

  /** Requires: no other way of the block's exit has the same target. */
  learnWay(block: number, way: number): void {
    const { opcode, operands } = this.graph.exitOf(block);
    if (opcode === "br" && operands.length > 0) this.#learnTruth(operands[0], way === 0, 0);
    if (opcode === "switch" && way > 0) this.#push(operands[0], Condition.eq, operands[way]);
  }

  /** The constant that an integer is known to be, or else the value itself. */
  valueOf(value: Value): Value {
    let fact = value.kind === "local" ? this.#latest[value.index] : undefined;
    for (let i = 0; fact !== undefined && i < MOST_CONSULTED; i++, fact = fact.earlier) {
      if (fact.condition === Condition.eq && fact.other.kind === "scalar") return fact.other;
    }
    return value;
  }

  /** The result of an `icmp`, if it is known. */
  compare(condition: Condition, left: Value, right: Value): Value | undefined {
    const holds = left.kind === "local"
      ? this.#decide(condition, left, right)
      : right.kind === "local"
      ? this.#decide(swapCondition(condition), right, left)
      : undefined;
    return holds === undefined ? undefined : holds ? TRUE : FALSE;
  }

  #decide(condition: Condition, subject: Local, other: Value): boolean | undefined {
    if (other.kind === "zero" && isEquality(condition) && this.#isNeverNull(subject)) return condition === Condition.ne;
    const bits = bitsOf(subject.type);
    let possible: Region | undefined;
    let fact = this.#latest[subject.index];
    for (let i = 0; fact !== undefined && i < MOST_CONSULTED; i++, fact = fact.earlier) {
      const holds = isSameValue(fact.other, other) ? implied(fact.condition, condition) : undefined;
      if (holds !== undefined) return holds;
      if (other.kind !== "scalar" || fact.other.kind !== "scalar") continue;
      const region = regionWhere(fact.condition, fact.other.value, bits);
      possible = possible === undefined ? region : intersection(possible, region) ?? possible;
    }
    if (possible === undefined || other.kind !== "scalar") return undefined;
    const asked = regionWhere(condition, other.value, bits);
    return areDisjoint(possible, asked) ? false : areDisjoint(possible, complement(asked)) ? true : undefined;
  }

  #isNeverNull(pointer: Value): boolean {
    const { graph } = this;
    if (pointer.type.kind !== "pointer" || isNullValid(pointer.type, graph.context.lowering)) return false;
    const definition = graph.definitionOf(pointer);
    if (definition?.opcode === "getelementptr" && definition.flags & Flag.inbounds) {
      return graph.definitionOf(definition.operands[0])?.opcode === "alloca";
    }
    if (definition?.opcode !== "call" && definition?.opcode !== "invoke") return definition?.opcode === "alloca";
    return definition.signature.result.keywords.has("nonnull");
  }

  #learnTruth(value: Value, holds: boolean, depth: number): void {
    this.#push(value, Condition.eq, holds ? TRUE : FALSE);
    const definition = depth < DEEPEST ? this.graph.definitionOf(value) : undefined;
    if (definition?.opcode === "icmp") {
      const [left, right] = definition.operands;
      const condition = holds ? definition.indices[0] : invertCondition(definition.indices[0]);
      this.#push(left, condition, right);
      this.#push(right, swapCondition(condition), left);
    } else if (definition !== undefined) {
      for (const part of partsOf(definition, holds)) this.#learnTruth(part, holds, depth + 1);
    }
  }

  #push(subject: Value, condition: Condition, other: Value): void {
    if (subject.kind !== "local" || other.kind === "undef" || other.kind === "poison") return;
    this.#stack.push(this.#latest[subject.index] = { subject, condition, other, earlier: this.#latest[subject.index] });
  }
}

/** The two sides of a conjunction that holds, or of a disjunction that does not. */
function partsOf({ opcode, operands }: Instruction, holds: boolean): readonly Value[] {
  if (opcode === (holds ? "and" : "or")) return operands;
  if (opcode !== "select") return [];
  const isLogical = isSameValue(operands[holds ? 2 : 1], holds ? FALSE : TRUE);
  return isLogical ? [operands[0], operands[holds ? 1 : 2]] : [];
}
