/**
 * Bounds on an integer, read as signed and as unsigned, from a few instructions above it and from the facts at hand.
 * They hold unless the value is poison. They are never kept, because value numbering may drop the flags that they rest on.
 *
 * @module
 */

import { Condition, holdsWhen, isSignedCondition } from "../../../core/dag/condition.ts";
import { Flag } from "../../../core/dag/flags.ts";
import type { Call, Computation, Instruction, Phi } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import { bitLength, lowMask } from "../../../core/support/bits.ts";
import { bitsOf } from "./constants.ts";
import { type Facts, MOST_FACTS } from "./facts.ts";
import { intrinsicOf } from "./intrinsics.ts";

/** All four are included. The bounds may cross in code that never runs. */
export interface Range {
  readonly least: bigint;
  readonly most: bigint;
  readonly leastUnsigned: bigint;
  readonly mostUnsigned: bigint;
}

export interface RangeSource {
  definitionOf(value: Value): Instruction | undefined;
}

const DEPTH = 3;
const MOST_INCOMING = 4;
const wholes: Range[] = [];

const min = (a: bigint, b: bigint): bigint => a < b ? a : b;
const max = (a: bigint, b: bigint): bigint => a > b ? a : b;

export function wholeRange(bits: number): Range {
  return wholes[bits] ??= {
    least: ~lowMask(bits - 1),
    most: lowMask(bits - 1),
    leastUnsigned: 0n,
    mostUnsigned: lowMask(bits),
  };
}

function signedRange(least: bigint, most: bigint, bits: number): Range {
  const whole = wholeRange(bits);
  if (least < whole.least || most > whole.most) return whole;
  if (least >= 0n) return { least, most, leastUnsigned: least, mostUnsigned: most };
  if (most >= 0n) return { least, most, leastUnsigned: 0n, mostUnsigned: whole.mostUnsigned };
  const size = whole.mostUnsigned + 1n;
  return { least, most, leastUnsigned: least + size, mostUnsigned: most + size };
}

function unsignedRange(leastUnsigned: bigint, mostUnsigned: bigint, bits: number): Range {
  const whole = wholeRange(bits);
  if (leastUnsigned < 0n || mostUnsigned > whole.mostUnsigned) return whole;
  if (mostUnsigned <= whole.most) return { least: leastUnsigned, most: mostUnsigned, leastUnsigned, mostUnsigned };
  if (leastUnsigned <= whole.most) return { least: whole.least, most: whole.most, leastUnsigned, mostUnsigned };
  const size = whole.mostUnsigned + 1n;
  return { least: leastUnsigned - size, most: mostUnsigned - size, leastUnsigned, mostUnsigned };
}

function overlap(a: Range, b: Range): Range {
  return {
    least: max(a.least, b.least),
    most: min(a.most, b.most),
    leastUnsigned: max(a.leastUnsigned, b.leastUnsigned),
    mostUnsigned: min(a.mostUnsigned, b.mostUnsigned),
  };
}

/** What both ranges allow, where each reading also bounds the other. */
function meet(a: Range, b: Range, bits: number): Range {
  const whole = wholeRange(bits);
  if (a === whole || b === whole) return a === whole ? b : a;
  const { least, most, leastUnsigned, mostUnsigned } = overlap(a, b);
  return overlap(signedRange(least, most, bits), unsignedRange(leastUnsigned, mostUnsigned, bits));
}

function join(a: Range, b: Range): Range {
  return {
    least: min(a.least, b.least),
    most: max(a.most, b.most),
    leastUnsigned: min(a.leastUnsigned, b.leastUnsigned),
    mostUnsigned: max(a.mostUnsigned, b.mostUnsigned),
  };
}

/** The part of `range` that can stand in the relation to some value of `other`. */
function restricted(range: Range, condition: Condition, other: Range, bits: number): Range {
  if (condition === Condition.eq) return meet(range, other, bits);
  if (condition === Condition.ne) {
    if (other.least !== other.most) return range;
    const step = (bound: bigint, hole: bigint): bigint => bound === hole ? 1n : 0n;
    const { least, most, leastUnsigned: low, mostUnsigned: high } = range;
    const signed = signedRange(least + step(least, other.least), most - step(most, other.least), bits);
    const hole = other.leastUnsigned;
    return meet(signed, unsignedRange(low + step(low, hole), high - step(high, hole), bits), bits);
  }
  const gap = holdsWhen(condition, "equal") ? 0n : 1n;
  const isBelow = holdsWhen(condition, "less");
  const whole = wholeRange(bits);
  const allowed = isSignedCondition(condition)
    ? signedRange(isBelow ? whole.least : other.least + gap, isBelow ? other.most - gap : whole.most, bits)
    : isBelow
    ? unsignedRange(0n, other.mostUnsigned - gap, bits)
    : unsignedRange(other.leastUnsigned + gap, whole.mostUnsigned, bits);
  return meet(range, allowed, bits);
}

/** The outcomes that comparing values of two ranges can have, as the bits of a `Condition`. */
export function outcomesOf(a: Range, b: Range, isSigned: boolean): number {
  const canBeLess = isSigned ? a.least < b.most : a.leastUnsigned < b.mostUnsigned;
  const canBeGreater = isSigned ? a.most > b.least : a.mostUnsigned > b.leastUnsigned;
  const canBeEqual = a.least <= b.most && b.least <= a.most &&
    a.leastUnsigned <= b.mostUnsigned && b.leastUnsigned <= a.mostUnsigned;
  return (canBeLess ? Condition.ult : 0) | (canBeGreater ? Condition.ugt : 0) | (canBeEqual ? Condition.eq : 0);
}

/** Requires: the value is a scalar integer. Without `facts`, the answer holds wherever the value is used. */
export function rangeOf(value: Value, source: RangeSource, facts: Facts | undefined, depth = DEPTH): Range {
  const bits = bitsOf(value.type);
  if (value.kind === "scalar") return signedRange(value.value, value.value, bits);
  if (value.kind !== "local") return wholeRange(bits);
  const definition = depth > 0 ? source.definitionOf(value) : undefined;
  let range = definition && rangeOfResult(definition, bits, source, facts, depth - 1) || wholeRange(bits);
  let fact = facts?.about(value);
  for (let read = 0; fact !== undefined && read < MOST_FACTS; read++, fact = fact.next) {
    range = restricted(range, fact.condition, rangeOf(fact.other, source, undefined, 1), bits);
  }
  // What crosses is of no use, and would upset the arithmetic.
  return range.least > range.most || range.leastUnsigned > range.mostUnsigned ? wholeRange(bits) : range;
}

function rangeOfResult(
  instruction: Instruction,
  bits: number,
  source: RangeSource,
  facts: Facts | undefined,
  depth: number,
): Range | undefined {
  const { operands } = instruction;
  switch (instruction.opcode) {
    case "phi":
      return rangeOfPhi(instruction, bits, source, depth);
    case "call":
      return rangeOfIntrinsic(instruction, bits, (i) => rangeOf(operands[i], source, facts, depth));
    case "select":
      return join(rangeOf(operands[1], source, facts, depth), rangeOf(operands[2], source, facts, depth));
    case "zext":
    case "sext":
    case "trunc": {
      const { least, most, leastUnsigned, mostUnsigned } = rangeOf(operands[0], source, facts, depth);
      if (instruction.opcode === "sext") return signedRange(least, most, bits);
      if (instruction.opcode === "zext") return unsignedRange(leastUnsigned, mostUnsigned, bits);
      return meet(signedRange(least, most, bits), unsignedRange(leastUnsigned, mostUnsigned, bits), bits);
    }
    case "add":
    case "sub":
    case "mul":
    case "shl":
    case "and":
    case "or":
    case "xor":
    case "lshr":
    case "ashr":
    case "udiv":
    case "sdiv":
    case "urem":
    case "srem": {
      const left = rangeOf(operands[0], source, facts, depth);
      return rangeOfArithmetic(instruction, left, rangeOf(operands[1], source, facts, depth), bits);
    }
    default:
      return undefined;
  }
}

/** From the bounds of the true result, before it wraps. */
function wrapped({ least, most, leastUnsigned, mostUnsigned }: Range, flags: number, bits: number): Range {
  const whole = wholeRange(bits);
  const signed = flags & Flag.nsw
    ? signedRange(max(least, whole.least), min(most, whole.most), bits)
    : signedRange(least, most, bits);
  const unsigned = flags & Flag.nuw
    ? unsignedRange(max(leastUnsigned, 0n), min(mostUnsigned, whole.mostUnsigned), bits)
    : unsignedRange(leastUnsigned, mostUnsigned, bits);
  return meet(signed, unsigned, bits);
}

function product(a: Range, b: Range): Range {
  const corners = [a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most];
  return {
    least: corners.reduce(min),
    most: corners.reduce(max),
    leastUnsigned: a.leastUnsigned * b.leastUnsigned,
    mostUnsigned: a.mostUnsigned * b.mostUnsigned,
  };
}

function rangeOfArithmetic({ opcode, flags }: Computation, a: Range, b: Range, bits: number): Range | undefined {
  const whole = wholeRange(bits);
  if (a === whole && b === whole) return undefined;
  const count = b.least === b.most && b.leastUnsigned < bits ? b.leastUnsigned : undefined;
  switch (opcode) {
    case "add": {
      const [leastUnsigned, mostUnsigned] = [a.leastUnsigned + b.leastUnsigned, a.mostUnsigned + b.mostUnsigned];
      return wrapped({ least: a.least + b.least, most: a.most + b.most, leastUnsigned, mostUnsigned }, flags, bits);
    }
    case "sub": {
      const [leastUnsigned, mostUnsigned] = [a.leastUnsigned - b.mostUnsigned, a.mostUnsigned - b.leastUnsigned];
      return wrapped({ least: a.least - b.most, most: a.most - b.least, leastUnsigned, mostUnsigned }, flags, bits);
    }
    case "mul":
      return wrapped(product(a, b), flags, bits);
    case "shl":
      return count === undefined
        ? undefined
        : wrapped(product(a, signedRange(1n << count, 1n << count, bits + 1)), flags, bits);
    case "and":
      return unsignedRange(0n, min(a.mostUnsigned, b.mostUnsigned), bits);
    case "or":
    case "xor": {
      const least = opcode === "or" ? max(a.leastUnsigned, b.leastUnsigned) : 0n;
      return unsignedRange(least, lowMask(bitLength(a.mostUnsigned | b.mostUnsigned)), bits);
    }
    case "lshr":
      return unsignedRange(count === undefined ? 0n : a.leastUnsigned >> count, a.mostUnsigned >> (count ?? 0n), bits);
    case "ashr":
      return count === undefined ? undefined : signedRange(a.least >> count, a.most >> count, bits);
    case "udiv":
      return unsignedRange(0n, a.mostUnsigned / max(b.leastUnsigned, 1n), bits);
    case "urem":
      return unsignedRange(0n, min(a.mostUnsigned, max(b.mostUnsigned - 1n, 0n)), bits);
    case "sdiv":
      return b.least > 0n ? signedRange(min(a.least / b.least, 0n), max(a.most / b.least, 0n), bits) : undefined;
    default: {
      const bound = max(max(b.most, -b.least) - 1n, 0n);
      return signedRange(a.least < 0n ? -bound : 0n, bound, bits);
    }
  }
}

function rangeOfIntrinsic(call: Call, bits: number, rangeAt: (operand: number) => Range): Range | undefined {
  const name = intrinsicOf(call)?.name;
  if (name === "ctpop" || name === "ctlz" || name === "cttz") return unsignedRange(0n, BigInt(bits), bits);
  if (name === "abs") {
    const { least, most } = rangeAt(1);
    const overflowIsPoison = call.operands[2].kind === "scalar" && call.operands[2].value !== 0n;
    const bound = max(-least, most);
    return unsignedRange(0n, overflowIsPoison ? min(bound, wholeRange(bits).most) : bound, bits);
  }
  if (name !== "smin" && name !== "smax" && name !== "umin" && name !== "umax") return undefined;
  const [a, b] = [rangeAt(1), rangeAt(2)];
  const pick = name === "smin" || name === "umin" ? min : max;
  return name === "smin" || name === "smax"
    ? signedRange(pick(a.least, b.least), pick(a.most, b.most), bits)
    : unsignedRange(pick(a.leastUnsigned, b.leastUnsigned), pick(a.mostUnsigned, b.mostUnsigned), bits);
}

/**
 * A counter that steps without overflow stays on one side of where it starts. No facts are used, since they may be about
 * a later iteration than the operand is from.
 */
function rangeOfPhi({ operands, result }: Phi, bits: number, source: RangeSource, depth: number): Range | undefined {
  if (operands.length > MOST_INCOMING) return undefined;
  const whole = wholeRange(bits);
  let range: Range | undefined;
  let rises = false;
  let falls = false;
  for (const operand of operands) {
    const step = source.definitionOf(operand);
    if (step?.opcode === "add" && step.flags & Flag.nsw && step.operands[0] === result) {
      const { least, most } = rangeOf(step.operands[1], source, undefined, Math.min(depth, 1));
      rises ||= most > 0n;
      falls ||= least < 0n;
    } else if (operand !== result) {
      const arriving = rangeOf(operand, source, undefined, Math.min(depth, 1));
      if (arriving === whole) return undefined;
      range = range ? join(range, arriving) : arriving;
    }
  }
  if (range === undefined || !rises && !falls) return range;
  return signedRange(falls ? whole.least : range.least, rises ? whole.most : range.most, bits);
}
