/**
 * Interval analysis, which tells how narrow a lane an integer fits in. It trusts no flag.
 *
 * @module
 */

import type { Instruction } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import { bitsOf } from "../simplify/constants.ts";
import { operationOf } from "./costs.ts";
import { inputsOf } from "./lanewise.ts";

/** The least and the greatest value, read as signed. */
export type Range = readonly [low: bigint, high: bigint];

const DEEPEST = 24;

function signedRange(bits: number): Range {
  return [-(1n << BigInt(bits - 1)), (1n << BigInt(bits - 1)) - 1n];
}

export function fitsSigned([low, high]: Range, bits: number): boolean {
  return BigInt.asIntN(bits, low) === low && BigInt.asIntN(bits, high) === high;
}

export function fitsUnsigned([low, high]: Range, bits: number): boolean {
  return low >= 0n && high >> BigInt(bits) === 0n;
}

const least = (a: bigint, b: bigint): bigint => a < b ? a : b;
const greatest = (a: bigint, b: bigint): bigint => a > b ? a : b;

export function spanning(values: readonly bigint[]): Range {
  return [values.reduce(least), values.reduce(greatest)];
}

/** Over whole numbers, so it may not fit the type. */
function rangeAfter(
  name: string,
  bits: number,
  inputs: readonly Value[],
  of: (value: Value) => Range,
): Range | undefined {
  if (name === "select") return spanning([...of(inputs[1]), ...of(inputs[2])]);
  if (inputs.length === 0 || inputs.some(({ type }) => type.kind !== "integer")) return undefined;
  const [a, b] = of(inputs[0]);
  const [c, d] = of(inputs.at(-1)!);
  const isCount = c === d && c >= 0n && c < bits;
  switch (name) {
    case "zext":
      return a >= 0n ? [a, b] : [0n, (1n << BigInt(bitsOf(inputs[0].type))) - 1n];
    case "sext":
    case "trunc":
      return [a, b];
    case "add":
      return [a + c, b + d];
    case "sub":
      return [a - d, b - c];
    case "mul":
      return spanning([a * c, a * d, b * c, b * d]);
    case "shl":
      return isCount ? [a << c, b << c] : undefined;
    case "ashr":
      return isCount ? [a >> c, b >> c] : undefined;
    case "lshr":
      return !isCount ? undefined : a >= 0n ? [a >> c, b >> c] : [0n, (1n << BigInt(bits)) - 1n >> c];
    case "and":
      return a >= 0n ? [0n, c >= 0n ? least(b, d) : b] : c >= 0n ? [0n, d] : undefined;
    case "or":
    case "xor":
      return a >= 0n && c >= 0n ? [0n, (1n << BigInt(greatest(b, d).toString(2).length)) - 1n] : undefined;
    case "sdiv":
    case "udiv":
      return c === d && c > 0n && (a >= 0n || name === "sdiv") ? [a / c, b / c] : undefined;
    case "smin":
      return [least(a, c), least(b, d)];
    case "smax":
      return [greatest(a, c), greatest(b, d)];
    case "umin":
    case "umax":
      return spanning([a, b, c, d]);
    case "abs":
      return [0n, greatest(-a, b)];
    default:
      return undefined;
  }
}

export class Ranges {
  readonly #known = new Map<Value, Range>();

  constructor(private readonly definitionOf: (value: Value) => Instruction | undefined) {}

  /** The ranges when each of some values stands for any of several. */
  widened(alternatives: ReadonlyMap<Value, readonly Value[]>): Ranges {
    const ranges = new Ranges(this.definitionOf);
    for (const [value, values] of alternatives) {
      if (value.type.kind === "integer") ranges.#known.set(value, spanning(values.flatMap((each) => this.of(each))));
    }
    return ranges;
  }

  /** Requires: it is an integer. */
  of(value: Value, depth = 0): Range {
    let range = this.#known.get(value);
    if (range !== undefined) return range;
    if (value.kind === "scalar") return [value.value, value.value];
    const bits = bitsOf(value.type);
    const made = depth < DEEPEST ? this.definitionOf(value) : undefined;
    if (made !== undefined && made.opcode !== "phi") {
      range = rangeAfter(operationOf(made), bits, inputsOf(made), (input) => this.of(input, depth + 1));
    }
    if (range === undefined || !fitsSigned(range, bits)) range = signedRange(bits);
    this.#known.set(value, range);
    return range;
  }
}
