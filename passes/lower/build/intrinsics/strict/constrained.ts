/**
 * `llvm.experimental.constrained.*`: float operations that depend on the rounding mode and raise exceptions.
 *
 * Each becomes effects, in the program's order. A rounding mode that a call names is a promise about the current one,
 * so it changes no code. The ordinary operation serves instead where nobody can tell: on a target with no floating-point
 * environment, and for one that does not round, in a function that ignores all exceptions.
 *
 * A vector is cut into pieces that the target has an instruction for, or else into lanes. It is never widened, since
 * spare lanes would raise exceptions of their own.
 *
 * @module
 */

import { Condition } from "../../../../../core/dag/condition.ts";
import type { Node } from "../../../../../core/dag/dag.ts";
import { Op, OPS } from "../../../../../core/dag/op.ts";
import { asInteger, f32, f64, i64, ppcf128, type ValueType, vector } from "../../../../../core/dag/value_type.ts";
import type { Body, Call } from "../../../../../core/ir/instruction.ts";
import { redraft } from "../../../../../core/ir/drafts.ts";
import type { Value } from "../../../../../core/ir/value.ts";
import { refuse } from "../../../../../core/support/refusal.ts";
import { compare } from "../../operations.ts";
import type { Values } from "../../values.ts";
import { argumentsOf, type BuildIntrinsic, direct, type Intrinsic, type IntrinsicTable } from "../intrinsic.ts";
import { callMath, callPower, callScale } from "../math_library.ts";
import { concatenate, slice } from "../rare/shuffles.ts";
import { laneOf } from "../vectors.ts";
import { compareQuietly, compareSignalling, extremum } from "./comparisons.ts";
import { floatEnvironmentOf } from "./environment.ts";
import { fromInteger, toInteger } from "./integers.ts";
import { hasInstruction, instruction, type Strict, strictly } from "./operations.ts";
import { fuseExactly, isShort, resizeFloat } from "./short_floats.ts";

/** Gives one lane of the result, whose type is given. */
type BuildLane = (s: Strict, operands: readonly Node[], type: ValueType, call: Call) => Node;

interface Constrained {
  /** Without the metadata at its end. */
  readonly signature: string;
  /** It takes a rounding mode. */
  readonly rounds: boolean;
  readonly lane: BuildLane;
  /** The operation that does all lanes at once, where the target has an instruction for it. */
  readonly op?: Op;
  /** The target's own way with a whole vector, if it has one. */
  readonly whole?: (s: Strict, operands: readonly Node[], call: Call) => Node | undefined;
  /** What it is instead where products may not be fused with sums. */
  readonly unfused?: Constrained;
  /** The ordinary operation, unless an intrinsic of the same name is that. */
  readonly ordinary?: BuildIntrinsic;
}

/** `half` and `bfloat` compute in `double`, which has over twice their precision, so rounding twice does no harm. */
function widening(build: BuildLane): BuildLane {
  return (s, operands, type, call) => {
    const wide = operands.map((operand) => isShort(operand.type) ? resizeFloat(s, operand, f64) : operand);
    return isShort(type) ? resizeFloat(s, build(s, wide, f64, call), type) : build(s, wide, type, call);
  };
}

function arithmetic(op: Op, rounds: boolean): Constrained {
  const signature = "float" + " float".repeat(OPS[op].arity!);
  const lane = widening((s, operands) => strictly(s, op, operands));
  return { signature, rounds, lane, op, ordinary: direct(signature, op)[1] };
}

function conversion(op: Op, signature: string, rounds: boolean, lane: BuildLane): Constrained {
  return { signature, rounds, lane, op, ordinary: direct(signature, op)[1] };
}

function floatConversion(op: Op.fpext | Op.fptrunc): Constrained {
  return conversion(op, "float float2", op === Op.fptrunc, (s, [value], type) => resizeFloat(s, value, type));
}

function library(name: string, signature: string): Constrained {
  return { signature, rounds: true, lane: widening((s, operands) => callMath(s, name, operands)) };
}

/** The function for a `long` knows that type's range. */
function roundingToInteger(stem: "rint" | "round"): Constrained {
  const lane = widening((s, operands, type) => {
    const { pointer: long } = s.lowering;
    const whole = type.bits <= long.bits
      ? callMath(s, `l${stem}`, operands, long)
      : callMath(s, `ll${stem}`, operands, i64);
    return s.b.resize(whole, type, Op.sext);
  });
  return { signature: "int float", rounds: stem === "rint", lane };
}

function extreme(op: Op.minimum | Op.maximum): Constrained {
  return { ...arithmetic(op, false), lane: widening((s, [left, right]) => extremum(s, op, left, right)) };
}

const fused: BuildLane = (s, operands, type, call) =>
  isShort(type) ? widening(fuseExactly)(s, operands, type, call) : strictly(s, Op.fma, operands);

function multiplyAdd(): Constrained {
  const [multiply, add] = [Op.fmul, Op.fadd].map((op) => arithmetic(op, true).lane);
  const apart: BuildLane = (s, [left, right, addend], type, call) =>
    add(s, [multiply(s, [left, right], type, call), addend], type, call);
  const lane: BuildLane = (s, operands, type, call) =>
    (hasInstruction(s, Op.fma, type) ? fused : apart)(s, operands, type, call);
  const unfused = { signature: "float float float float", rounds: true, lane: apart };
  return { ...unfused, lane, op: Op.fma, unfused };
}

function textOf(value: Value): string | undefined {
  return value.kind === "metadata" ? value.text : undefined;
}

function predicateOf({ operands, position }: Call): Condition {
  const name = textOf(operands[3]) ?? "";
  if (!/^([ou](eq|ne|[gl][te])|ord|uno)$/.test(name)) {
    refuse(`Cannot compile a constrained comparison with the predicate "${name}"`, position);
  }
  return Condition[`f${name}` as keyof typeof Condition];
}

function comparison(build: typeof compareQuietly): Constrained {
  return {
    signature: "bool float float metadata",
    rounds: false,
    lane(s, operands, _, call): Node {
      const [left, right] = operands.map((each) => isShort(each.type) ? resizeFloat(s, each, f32) : each);
      return build(s, predicateOf(call), left, right);
    },
    whole({ b, environment }, operands, call): Node | undefined {
      const mask = environment.compareVectors?.(b, predicateOf(call), operands, build === compareSignalling);
      return mask && compare(b, Condition.slt, b.node(Op.assertSext, mask.type, [mask], 1), b.constant(mask.type, 0));
    },
    ordinary: (values, call) =>
      compare(values.b, predicateOf(call), values.node(call.operands[1]), values.node(call.operands[2]), call.flags),
  };
}

function operations(): Record<string, Constrained> {
  const named = (names: string, make: (name: string) => Constrained): Record<string, Constrained> =>
    Object.fromEntries(names.split(" ").map((name) => [name, make(name)]));
  const opNamed = (name: string): Op => Op[name as keyof typeof Op];
  return {
    ...named("fadd fsub fmul fdiv frem sqrt rint nearbyint", (name) => arithmetic(opNamed(name), true)),
    ...named("floor ceil round roundeven minnum maxnum", (name) => arithmetic(opNamed(name), false)),
    ...named(
      "sin cos tan asin acos atan sinh cosh tanh exp exp2 log log2 log10",
      (name) => library(name, "float float"),
    ),
    ...named("pow atan2", (name) => library(name, "float float float")),
    ...named("lrint llrint", () => roundingToInteger("rint")),
    ...named("lround llround", () => roundingToInteger("round")),
    fma: { ...arithmetic(Op.fma, true), lane: fused },
    trunc: arithmetic(Op.ftrunc, false),
    minimum: extreme(Op.minimum),
    maximum: extreme(Op.maximum),
    fmuladd: multiplyAdd(),
    powi: { signature: "float float size", rounds: true, lane: widening(callPower) },
    ldexp: { signature: "float float int", rounds: true, lane: widening(callScale) },
    fpext: floatConversion(Op.fpext),
    fptrunc: floatConversion(Op.fptrunc),
    sitofp: conversion(Op.sitofp, "float int", true, (s, [value], type) => fromInteger(s, value, true, type)),
    uitofp: conversion(Op.uitofp, "float int", true, (s, [value], type) => fromInteger(s, value, false, type)),
    fptosi: conversion(Op.fptosi, "int float", false, (s, [value], type) => toInteger(s, value, true, type)),
    fptoui: conversion(Op.fptoui, "int float", false, (s, [value], type) => toInteger(s, value, false, type)),
    fcmp: comparison(compareQuietly),
    fcmps: comparison(compareSignalling),
  };
}

/** `ordinary` has the intrinsics that these stand for. */
export function constrainedIntrinsics(ordinary: ReadonlyMap<string, Intrinsic>): IntrinsicTable {
  return Object.fromEntries(
    Object.entries(operations()).map(([name, operation]) => [
      `experimental.constrained.${name}`,
      intrinsicFor(operation, operation.ordinary ?? ordinary.get(name)![1]),
    ]),
  );
}

function intrinsicFor(operation: Constrained, ordinary: BuildIntrinsic): Intrinsic {
  const { signature, rounds, op } = operation;
  return [`${signature}${rounds ? " metadata" : ""} metadata`, (values, call, type) => {
    const { b, lowering } = values;
    const bare = redraft(call, call.operands.filter(({ kind }) => kind !== "metadata"));
    const from = lowering.layout.valueType(call.operands[1].type);
    if (op === Op.fpext && type.bits <= from.bits || op === Op.fptrunc && type.bits >= from.bits) {
      refuse(`Cannot compile a constrained ${Op[op]} from ${from.name} to ${type.name}`, call.position);
    }
    const environment = floatEnvironmentOf(values);
    // The ordinary way to widen a `half` assumes rounding to nearest.
    if (!environment || !rounds && !isShort(from) && ignoresExceptions(values.body)) {
      return ordinary(values, signature.endsWith("metadata") ? call : bare, type);
    }
    if (from.element === ppcf128 || type.element === ppcf128) {
      // The runtime library does all else, and its calls keep their places.
      if (signature.startsWith("bool") || op === Op.fptrunc && type.element !== f64) {
        refuse("Cannot compare or round a ppc_fp128 under a constraint: not supported", call.position);
      }
      return ordinary(values, bare, type);
    }
    const allowed = lowering.options.fpContract === "off" && operation.unfused || operation;
    return buildWhole(values, { b, lowering, environment }, allowed, argumentsOf(values, bare), type, call);
  }];
}

function buildWhole(
  values: Values,
  s: Strict,
  operation: Constrained,
  operands: readonly Node[],
  type: ValueType,
  call: Call,
): Node {
  const { op, lane } = operation;
  const own = op === undefined ? undefined : s.environment.operate?.(s.b, op, type, operands);
  if (own) return own;
  if (!type.lanes) {
    const isShortInHardware = op !== undefined && [type, operands[0].type].some(isShort) &&
      hasInstruction(s, op, type, operands[0].type);
    return isShortInHardware ? instruction(s, op, type, operands) : lane(s, operands, type, call);
  }
  const whole = operation.whole?.(s, operands, call);
  if (whole) return whole;
  const from = operands[0].type;
  const even = evenConversion(s, op, from, type);
  if (even) {
    // As for a scalar, the signed conversion of the float's own width serves all narrower integers.
    const source = even === Op.sitofp
      ? s.b.resize(operands[0], asInteger(type), op === even ? Op.sext : Op.zext)
      : operands[0];
    const to = even === Op.sitofp ? type : asInteger(from);
    return s.b.resize(buildWhole(values, s, operations()[Op[even]], [source], to, call), type);
  }
  const fits = (lanes: number): boolean =>
    from.bits === type.bits && hasInstruction(s, op!, vector(lanes, type.element), vector(lanes, from.element));
  let lanes = op === undefined ? 1 : type.lanes;
  while (lanes % 2 === 0 && !fits(lanes)) lanes /= 2;
  if (lanes % 2 === 1) {
    const laneAt = (i: number): Node =>
      buildWhole(values, s, operation, operands.map((each) => laneOf(values, each, i)), type.element, call);
    return s.b.node(Op.buildVector, type, Array.from({ length: type.lanes }, (_, i) => laneAt(i)));
  }
  const pieceAt = (i: number): Node =>
    instruction(s, op!, vector(lanes, type.element), operands.map((each) => slice(s.b, each, i * lanes, lanes)));
  return concatenate(s.b, Array.from({ length: type.lanes / lanes }, (_, i) => pieceAt(i)));
}

/** For a conversion between floats and narrower integers: the signed one at the floats' width, if that is an instruction. */
function evenConversion(s: Strict, op: Op | undefined, from: ValueType, to: ValueType): Op | undefined {
  const isToFloat = op === Op.sitofp || op === Op.uitofp;
  const [floats, integers] = isToFloat ? [to, from] : [from, to];
  if (!isToFloat && op !== Op.fptosi && op !== Op.fptoui || integers.bits >= floats.bits || floats.bits !== 32) {
    return undefined;
  }
  const piece = vector(4, floats.element);
  const [even, result, source] = isToFloat
    ? [Op.sitofp, piece, asInteger(piece)]
    : [Op.fptosi, asInteger(piece), piece];
  return floats.lanes % 4 === 0 && hasInstruction(s, even, result, source) ? even : undefined;
}

const indifference = new WeakMap<Body, boolean>();

/** If any operation minds exceptions, the others must not drift to where it reads or clears them. */
function ignoresExceptions(body: Body): boolean {
  const minds = (value: Value): boolean => /^fpexcept\.(?!ignore$)/.test(textOf(value) ?? "");
  if (!indifference.has(body)) {
    indifference.set(
      body,
      !body.blocks.some(({ instructions }) => instructions.some(({ operands }) => operands.some(minds))),
    );
  }
  return indifference.get(body)!;
}
