/**
 * The meaning of guards and computed constants.
 *
 * They work on unbounded integers. Each is modelled exactly, as a signed bit vector that is wide
 * enough for whatever its operands hold. A primitive whose operands are known, or range over a short
 * list as conditions do, is tabulated by calling the very function that the matcher calls.
 *
 * @module
 */

import * as e from "../../../../core/pattern/expressions.ts";
import type { Primitive } from "../../../../core/pattern/term.ts";
import { bitLength } from "../../../../core/support/bits.ts";
import { NotExpressible } from "../../../../core/meaning/bits.ts";
import { anyOf, call, isBitSet, literal, negate, openFunction, resize, type Script } from "./script.ts";

export interface Integer {
  readonly text: string;
  readonly width: number;
  /** Every value that it can have, if they are few. */
  readonly choices?: readonly bigint[];
  /** Holds if computing it breaks a primitive's precondition, as an unchecked shift count does. */
  readonly fault: string;
}

/** The longest shift that an expression may make, at these widths. */
const COUNT_LIMIT = 64;

export function known(value: bigint | number | boolean): Integer {
  const exact = BigInt(value);
  const width = bitLength(exact < 0n ? ~exact : exact) + 1;
  return { text: literal(exact, width), width, choices: [exact], fault: "false" };
}

export function signedInteger(text: string, width: number): Integer {
  return { text, width, fault: "false" };
}

export function unsignedInteger(text: string, width: number): Integer {
  return signedInteger(resize(text, width, width + 1, "zero"), width + 1);
}

export function valueOf({ choices }: Integer): bigint | undefined {
  return choices?.length === 1 ? choices[0] : undefined;
}

/** Wraps or extends. */
export function atWidth(value: Integer, width: number): string {
  return resize(value.text, value.width, width, "sign");
}

export function isTrue({ text, width }: Integer): string {
  return call("distinct", text, literal(0, width));
}

const widest = (operands: readonly Integer[]): number => Math.max(...operands.map(({ width }) => width));
const truth = (claim: string): Integer => signedInteger(call("ite", claim, "#b01", "#b00"), 2);

function relate(relation: string, ...operands: Integer[]): string {
  return call(relation, ...operands.map((operand) => atWidth(operand, widest(operands))));
}

function compute(operator: string, width: number, ...operands: Integer[]): Integer {
  return signedInteger(call(operator, ...operands.map((operand) => atWidth(operand, width))), width);
}

function shiftLeft(value: Integer, count: Integer): Integer {
  const limit = Math.min(Math.max(Number(valueOf(count) ?? COUNT_LIMIT), 0), COUNT_LIMIT);
  const fault = anyOf(relate("bvslt", count, known(0)), relate("bvsgt", count, known(limit)));
  return { ...compute(openFunction("shl", value.width + limit), value.width + limit, value, count), fault };
}

function lowBits(value: Integer, count: Integer, extension: "zero" | "sign"): Integer {
  const bits = Number(valueOf(count) ?? 0);
  if (bits > 0) return (extension === "zero" ? unsignedInteger : signedInteger)(atWidth(value, bits), bits);
  const { fault } = shiftLeft(value, count);
  const width = COUNT_LIMIT + 1;
  const spare = call("bvsub", literal(width, width), atWidth(count, width));
  const raised = call("bvshl", atWidth(value, width), spare);
  return { text: call(extension === "zero" ? "bvlshr" : "bvashr", raised, spare), width, fault };
}

function log2(value: Integer): Integer {
  let text = literal(-1, 10);
  for (let bit = 0; bit < value.width - 1; bit++) text = call("ite", isBitSet(value.text, bit), literal(bit, 10), text);
  return { text, width: 10, fault: relate("bvslt", value, known(0)) };
}

function isPowerOfTwo(value: Integer): Integer {
  const { text, width } = value;
  const rest = call("bvand", text, call("bvsub", text, literal(1, width)));
  return truth(call("and", relate("bvsgt", value, known(0)), call("=", rest, literal(0, width))));
}

type Meaning = (...operands: Integer[]) => Integer;

const bitwise = (operator: string): Meaning => (a, b) => compute(operator, widest([a, b]), a, b);

const MEANINGS: ReadonlyMap<Primitive, Meaning> = new Map(([
  [e.either, (...values) => truth(anyOf(...values.map(isTrue)))],
  [e.isFalse, (a) => truth(negate(isTrue(a)))],
  [e.equal, (a, b) => truth(relate("=", a, b))],
  [e.less, (a, b) => truth(relate("bvslt", a, b))],
  [e.within, (a, low, high) => truth(call("and", relate("bvsle", low, a), relate("bvsle", a, high)))],
  [e.oneOf, (a, ...choices) => truth(anyOf(...choices.map((choice) => relate("=", a, choice))))],
  [e.fits, (a, bits) => {
    const wrapped = lowBits(a, bits, "sign");
    return { ...truth(relate("=", a, wrapped)), fault: wrapped.fault };
  }],
  [e.isPowerOfTwo, isPowerOfTwo],
  [e.plus, (a, b) => compute("bvadd", widest([a, b]) + 1, a, b)],
  [e.minus, (a, b) => compute("bvsub", widest([a, b]) + 1, a, b)],
  [e.times, (a, b) => compute("bvmul", a.width + b.width, a, b)],
  [e.bitAnd, bitwise("bvand")],
  [e.bitOr, bitwise("bvor")],
  [e.bitXor, bitwise("bvxor")],
  [e.shiftLeft, shiftLeft],
  [e.shiftRight, (a, count) => ({ ...bitwise("bvashr")(a, count), fault: relate("bvslt", count, known(0)) })],
  [e.unsigned, (a, bits) => lowBits(a, bits, "zero")],
  [e.signed, (a, bits) => lowBits(a, bits, "sign")],
  [e.log2, log2],
] satisfies [unknown, Meaning][]).map(([builder, meaning]) => [builder().primitive, meaning]));

/** `all` stops at its first false operand, so a later one can fault only if the earlier ones hold. */
function conjunction(operands: readonly Integer[]): Integer {
  const fault = operands.reduceRight(
    (later, each) =>
      later === "false" || valueOf(each) === 0n ? each.fault : anyOf(each.fault, call("and", isTrue(each), later)),
    "false",
  );
  const isFalse = operands.some((operand) => valueOf(operand) === 0n);
  return { ...isFalse ? known(0) : truth(call("and", "true", ...operands.map(isTrue))), fault };
}

function tabulate({ apply }: Primitive, operands: readonly Integer[]): Integer | undefined {
  const open = operands.filter((operand) => valueOf(operand) === undefined);
  const [pivot = known(0)] = open;
  if (open.length > 1 || pivot.choices === undefined) return undefined;
  const results = pivot.choices.map((choice) => known(apply(...operands.map((each) => valueOf(each) ?? choice))));
  const choices = [...new Set(results.map((result) => valueOf(result)!))];
  const width = widest(results);
  if (choices.length === 1) return results[0];
  const text = results.reduce(
    (others, result, i) => call("ite", relate("=", pivot, known(pivot.choices![i])), atWidth(result, width), others),
    literal(0, width),
  );
  return { text, width, choices, fault: "false" };
}

export function applyPrimitive(primitive: Primitive, operands: readonly Integer[], script: Script): Integer {
  if (primitive === e.all().primitive) return conjunction(operands);
  const result = tabulate(primitive, operands) ?? MEANINGS.get(primitive)?.(...operands);
  if (result === undefined) throw new NotExpressible(`the primitive ${primitive.name}`);
  return {
    ...result,
    text: valueOf(result) === undefined ? script.define(result.text, result.width) : result.text,
    fault: anyOf(result.fault, ...operands.map(({ fault }) => fault)),
  };
}
