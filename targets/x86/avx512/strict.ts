/**
 * The constrained float operations for which AVX-512 has instructions that ordinary ones are not selected as.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { defineOp, Op } from "../../../core/dag/op.ts";
import { asInteger, f16, f32, f64, i32, i64, type ValueType, withElement } from "../../../core/dag/value_type.ts";
import type { FloatEnvironment } from "../../../core/target/processor_state.ts";
import { hasPieces, piecewise, window } from "../../kit/pieces.ts";
import type { Has } from "../features.ts";
import * as sse from "../vectors/ops.ts";
import type { Site } from "../vectors/types.ts";
import { inPieces } from "./conversions.ts";
import { computeHalves } from "./half_floats.ts";
import * as own from "./ops.ts";
import { maskFor, predicateFor, sized, stepFor } from "./types.ts";

const STRICT_COMPARE = defineOp("x86.strictCompare", { effect: true, selectedAs: own.COMPARE });

/** Of the first sixteen predicates, those that ask about order signal. The next sixteen do the opposite. */
const QUIET = [Condition.foeq, Condition.fune, Condition.fone, Condition.fueq, Condition.ford, Condition.funo];

function compareVectors(
  b: DagBuilder,
  has: Has,
  condition: Condition,
  operands: readonly Node[],
  signals: boolean,
): Node | undefined {
  const given = operands[0].type;
  const type = given.element === f16 && has("avx512fp16") ? asInteger(given) : given;
  const step = stepFor(has, type.lanes, type.bits);
  if (!hasPieces(type) || type.lanes % step !== 0) return undefined;
  const piece = sized(type, step * type.bits);
  const predicate = predicateFor(condition) + (QUIET.includes(condition) === signals ? 16 : 0);
  return piecewise(b, type.lanes, step, (start) => {
    const sources = operands.map((each) => window(b, b.reinterpret(each, type), start, step));
    return b.node(Op.sext, asInteger(piece), [b.node(STRICT_COMPARE, maskFor(piece), sources, predicate)]);
  });
}

/** For each conversion: its elements, and the effect that does it. */
// deno-fmt-ignore
const CONVERSIONS = ([
  [Op.fpext, f16, f32, sse.HALVES_TO_FLOATS], [Op.fptrunc, f32, f16, sse.FLOATS_TO_HALVES],
  [Op.fpext, f32, f64, sse.FLOATS_TO_DOUBLES], [Op.fptrunc, f64, f32, sse.DOUBLES_TO_FLOATS],
  [Op.sitofp, i32, f32, Op.sitofp],
  [Op.sitofp, i32, f64, sse.INTEGERS_TO_DOUBLES], [Op.fptosi, f64, i32, sse.DOUBLES_TO_INTEGERS],
  [Op.uitofp, i32, f64, own.FROM_UNSIGNED], [Op.fptoui, f64, i32, own.TO_UNSIGNED],
  [Op.sitofp, i64, f32, own.FROM_SIGNED], [Op.fptosi, f32, i64, own.TO_SIGNED],
  [Op.uitofp, i64, f32, own.FROM_UNSIGNED], [Op.fptoui, f32, i64, own.TO_UNSIGNED],
] as const).map(([op, from, to, selectedAs]) => ({
  op, from, to, effect: defineOp(`x86.strict.${Op[op]}.${from.name}`, { effect: true, selectedAs }),
}));

function convertVectors(site: Site, op: Op, type: ValueType, value: Node): Node | undefined {
  const { b, has } = site;
  const from = value.type.element;
  const bits = Math.max(from.bits, type.bits);
  if (!hasPieces(asInteger(type)) || type.lanes % stepFor(has, type.lanes, bits) !== 0) return undefined;
  if (op === Op.fpext && from === f16 && type.element === f64) {
    const floats = convertVectors(site, op, withElement(type, f32), value);
    return floats && convertVectors(site, op, type, floats);
  }
  if ((op === Op.sitofp || op === Op.uitofp) && from.bits < 32 && type.bits >= 32) {
    return convertVectors(
      site,
      Op.sitofp,
      type,
      b.resize(value, withElement(type, i32), op === Op.sitofp ? Op.sext : Op.zext),
    );
  }
  const found = CONVERSIONS.find((each) => each.op === op && each.from === from && each.to === type.element);
  if (!found || [from, type.element].includes(i64) && !has("avx512dq")) return undefined;
  const held = (each: ValueType): ValueType => each.element === f16 ? asInteger(each) : each;
  return b.reinterpret(inPieces(site, found.effect, held(type), b.reinterpret(value, held(value.type))), type);
}

export function withEvexEnvironment(usual: FloatEnvironment, has: Has): FloatEnvironment {
  return {
    ...usual,
    compareVectors: (b, ...rest) => compareVectors(b, has, ...rest) ?? usual.compareVectors?.(b, ...rest),
    operate: (b, op, type, operands) =>
      (has("avx512fp16") ? computeHalves({ b, has }, op, type, operands, true) : undefined) ??
        convertVectors({ b, has }, op, type, operands[0]) ?? usual.operate?.(b, op, type, operands),
  };
}
