/**
 * How often a loop goes round, from an exit that compares an affine value with a fixed limit.
 *
 * The count is of back edges taken, which is one less than the trips, so it always fits the counter's width.
 *
 * @module
 */

import { Condition, holdsWhen, isEquality, isSignedCondition } from "../../../core/dag/condition.ts";
import { scalarConstant } from "../../../core/ir/drafts.ts";
import { terminatorOf } from "../../../core/ir/instruction.ts";
import { integerType } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { dominates } from "../../../core/support/control_flow.ts";
import { type Affine, type Evolution, EXACT_BITS } from "./evolution.ts";
import { type Comparison, comparisonOf, factsAt, limitsOf, numberOf, rangeOf, swapped } from "./facts.ts";
import { goesOn } from "./loop.ts";
import { constantOf, constantSum, emitSum, isZero, minus, offset, scaled, type Site, type Sum } from "./sum.ts";

/** `distance / divisor + addend` back edges, all unsigned, or none if the guard fails. */
export interface BackEdges {
  readonly distance: Sum;
  readonly divisor: bigint;
  readonly addend: bigint;
  readonly guard: { readonly condition: Condition; readonly left: Sum; readonly right: Sum } | undefined;
}

function quotient(distance: Sum, divisor: bigint, addend = 0n, guard?: BackEdges["guard"]): BackEdges {
  return divisor === 1n
    ? { distance: offset(distance, addend), divisor, addend: 0n, guard }
    : { distance, divisor, addend, guard };
}

export function constantBackEdges({ distance, divisor, addend, guard }: BackEdges): bigint | undefined {
  const known = guard === undefined ? constantOf(distance) : undefined;
  return known === undefined ? undefined : BigInt.asUintN(distance.bits, known) / divisor + addend;
}

/**
 * Computes the count, as wide as its `distance`. It is poison if the exit's own test would be, so freeze it before
 * branching on it, unless the loop is sure to reach that test.
 */
export function emitBackEdges(site: Site, count: BackEdges): Value {
  const { editor, list, at } = site;
  const { distance, divisor, addend, guard } = count;
  const type = integerType(distance.bits);
  const known = constantBackEdges(count);
  if (known !== undefined) return scalarConstant(type, known);
  let value = emitSum(site, distance);
  if (divisor !== 1n) value = editor.compute(list, "udiv", type, [value, scalarConstant(type, divisor)], at);
  if (addend !== 0n) value = editor.compute(list, "add", type, [value, scalarConstant(type, addend)], at);
  if (guard === undefined) return value;
  const compared = [emitSum(site, guard.left), emitSum(site, guard.right)];
  const holds = editor.compute(list, "icmp", integerType(1), compared, at, { indices: [guard.condition] });
  return editor.compute(list, "select", type, [holds, value, scalarConstant(type, 0n)], at);
}

/** For a loop with one exiting block: how many back edges it takes, unless a call in it does not return. */
export function backEdgesOf(evolution: Evolution): BackEdges | undefined {
  const { exiting } = evolution.loop;
  return exiting.length === 1 ? backEdgesUntil(evolution, exiting[0]) : undefined;
}

/** How many back edges are taken before the loop is left from that block, unless it is left in another way first. */
export function backEdgesUntil(evolution: Evolution, exiting: number): BackEdges | undefined {
  const { nest, loop } = evolution;
  const { body, flow } = nest.parsed;
  const { opcode, operands, targets } = terminatorOf(body.blocks[exiting]);
  if (opcode !== "br" || flow.loop[exiting] !== loop.header || !dominates(flow, exiting, loop.latch)) return undefined;
  let stay = comparisonOf(nest, operands[0], nest.contains(loop, targets[0]));
  if (stay === undefined || evolution.bitsOf(stay.left.type) > 64) return undefined;
  let [counter, limit] = [evolution.of(stay.left), evolution.of(stay.right)];
  if (counter === undefined || limit === undefined) return undefined;
  if (isZero(counter.step)) [counter, limit, stay] = [limit, counter, swapped(stay)];
  const step = constantOf(counter.step);
  if (step === undefined || step === 0n || !isZero(limit.step) || stay.condition === Condition.eq) return undefined;
  const test = { ...stay, step, first: evolution.numberAtStart(counter), limit: evolution.numberAtStart(limit) };
  return stay.condition === Condition.ne ? untilEqual(evolution, test) : untilPast(evolution, test);
}

/** The comparison on which the loop goes on, with its counter on the left. */
interface ExitTest extends Comparison {
  readonly first: Sum;
  readonly step: bigint;
  readonly limit: Sum;
}

/** Whether nothing but the one test can end the loop. A counter that would wrap first then makes the program undefined. */
function hasOneWayOut({ nest, loop }: Evolution): boolean {
  return loop.exiting.length === 1 && loop.height === 0 && nest.every(loop, (each) => goesOn(each, nest.context));
}

function exactly(evolution: Evolution, value: Value, isSigned: boolean): Affine | undefined {
  return evolution.bitsOf(value.type) > 64 ? undefined : evolution.resized(value, EXACT_BITS, isSigned);
}

function neverWraps(evolution: Evolution, { left, step }: ExitTest, isSigned: boolean): boolean {
  const exact = exactly(evolution, left, isSigned);
  return exact !== undefined && constantOf(exact.step) === step;
}

function untilEqual(evolution: Evolution, test: ExitTest): BackEdges | undefined {
  const { first, step, limit } = test;
  const stride = step < 0n ? -step : step;
  const distance = step < 0n ? minus(first, limit) : minus(limit, first);
  const known = constantOf(distance);
  const isMultiple = known !== undefined
    ? BigInt.asUintN(distance.bits, known) % stride === 0n
    : (stride & stride - 1n) === 0n &&
      distance.constant % stride === 0n && distance.terms.every(({ coefficient }) => coefficient % stride === 0n);
  if (isMultiple) return quotient(distance, stride);
  const mustMeet = (neverWraps(evolution, test, false) || neverWraps(evolution, test, true)) && hasOneWayOut(evolution);
  return mustMeet ? quotient(distance, stride) : undefined;
}

function untilPast(evolution: Evolution, test: ExitTest): BackEdges | undefined {
  const { nest, loop } = evolution;
  const { condition, first, step, limit } = test;
  const { bits } = first;
  const isSigned = isSignedCondition(condition);
  const sign = step > 0n ? 1n : -1n;
  if (!holdsWhen(condition, sign > 0n ? "less" : "greater")) return undefined;
  const stride = step * sign;
  const gap = holdsWhen(condition, "equal") ? 0n : 1n;

  // The counter may pass the limit by up to `stride - gap`, which must not wrap.
  const facts = factsAt(nest, loop.preheader);
  const [low, high] = rangeOf(nest, test.right, isSigned, facts);
  const [least, most] = limitsOf(bits, isSigned);
  const hasRoom = (sign > 0n ? most - high : low - least) >= stride - gap;
  if (!hasRoom && !(neverWraps(evolution, test, isSigned) && hasOneWayOut(evolution))) return undefined;

  const [from, to] = [constantOf(first), constantOf(limit)];
  if (from !== undefined && to !== undefined) {
    const ahead = (numberOf(bits, to, isSigned) - numberOf(bits, from, isSigned)) * sign - gap;
    return quotient(constantSum(bits, ahead < 0n ? 0n : ahead / stride + 1n), 1n);
  }
  const ahead = offset(scaled(minus(limit, first), sign), -gap);
  const atLeast = leastAhead(evolution, test, facts);
  if (atLeast !== undefined && atLeast - gap >= 0n) return quotient(ahead, stride, 1n);
  // So it is in a rotated loop, whose guard has tested the value before the first.
  if (atLeast !== undefined && atLeast - gap >= -stride && (stride & stride - 1n) === 0n) {
    return quotient(offset(ahead, stride), stride);
  }
  return quotient(ahead, stride, 1n, { condition, left: first, right: limit });
}

/** The least that the limit can be ahead of the counter's first value, if the facts or their definitions say. */
function leastAhead(evolution: Evolution, test: ExitTest, facts: readonly Comparison[]): bigint | undefined {
  const ahead = difference(evolution, test);
  if (ahead === undefined) return undefined;
  let least = leastOf(evolution, ahead, facts);
  for (const fact of facts) {
    const known = isEquality(fact.condition) ? undefined : difference(evolution, fact);
    const beyond = known && constantOf(minus(ahead, known));
    if (beyond === undefined) continue;
    const bound = beyond + (holdsWhen(fact.condition, "equal") ? 0n : 1n);
    if (least === undefined || bound > least) least = bound;
  }
  return least;
}

/** The greater side of an inequality less the smaller, on the first trip, and without wrapping. */
function difference(evolution: Evolution, { condition, left, right }: Comparison): Sum | undefined {
  const [a, b] = [left, right].map((side) => exactly(evolution, side, isSignedCondition(condition)));
  if (a === undefined || b === undefined) return undefined;
  const excess = minus(evolution.numberAtStart(a), evolution.numberAtStart(b));
  return holdsWhen(condition, "greater") ? excess : scaled(excess, -1n);
}

function leastOf({ nest }: Evolution, { constant, terms }: Sum, facts: readonly Comparison[]): bigint | undefined {
  let least = constant;
  for (const { factors: [{ value, isSigned }, other], coefficient } of terms) {
    if (other !== undefined) return undefined;
    let [low, high] = rangeOf(nest, value, isSigned, facts);
    const [otherLow, otherHigh] = rangeOf(nest, value, true, facts);
    if (otherLow >= 0n && otherLow > low) [low, high] = [otherLow, otherHigh];
    least += coefficient * (coefficient > 0n ? low : high);
  }
  return least;
}
