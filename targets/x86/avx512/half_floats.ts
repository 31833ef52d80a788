/**
 * AVX512-FP16's arithmetic. No type of halves is legal: as on other subtargets they travel as 16-bit integers, and a
 * scalar is computed in a vector's first lane.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { defineOp, Op } from "../../../core/dag/op.ts";
import { f16, f32, f64, i16, i32, type ValueType, withElement } from "../../../core/dag/value_type.ts";
import { tree } from "../../../core/pattern/term.ts";
import { hasPieces, piecewise, window } from "../../kit/pieces.ts";
import type { Has } from "../features.ts";
import { ROUNDINGS } from "../patterns/float.ts";
import { FROM_SCALAR, TO_SCALAR } from "../vectors/ops.ts";
import { type Site, v8i16 } from "../vectors/types.ts";
import { COMPARE } from "./ops.ts";
import type { Row } from "./rows.ts";
import { hasSize, maskFor, predicateFor, sized, stepFor } from "./types.ts";

interface Instruction {
  readonly op: Op;
  /** Its mnemonics for a vector and for a scalar, where it has them. */
  readonly packed?: string;
  readonly scalar?: string;
  readonly operands: number;
  readonly from?: ValueType;
  readonly to?: ValueType;
  readonly immediate?: number;
}

function both(op: Op, stem: string, operands: number, immediate?: number): Instruction {
  return { op, packed: `v${stem}ph`, scalar: `v${stem}sh`, operands, immediate };
}

const INSTRUCTIONS: readonly Instruction[] = [
  both(Op.fadd, "add", 2),
  both(Op.fsub, "sub", 2),
  both(Op.fmul, "mul", 2),
  both(Op.fdiv, "div", 2),
  both(Op.sqrt, "sqrt", 1),
  both(Op.fma, "fmadd213", 3),
  ...ROUNDINGS.map(([op, mode]) => both(op, "rndscale", 1, mode)),
  { op: Op.sitofp, packed: "vcvtw2ph", operands: 1, from: i16 },
  { op: Op.uitofp, packed: "vcvtuw2ph", operands: 1, from: i16 },
  { op: Op.fptosi, packed: "vcvttph2w", operands: 1, to: i16 },
  { op: Op.fptoui, packed: "vcvttph2uw", operands: 1, to: i16 },
  { op: Op.fpext, scalar: "vcvtsh2ss", operands: 1, to: f32 },
  { op: Op.fpext, scalar: "vcvtsh2sd", operands: 1, to: f64 },
  { op: Op.fptrunc, scalar: "vcvtss2sh", operands: 1, from: f32 },
  { op: Op.fptrunc, scalar: "vcvtsd2sh", operands: 1, from: f64 },
];

export const ON_HALVES: readonly Op[] = [...new Set(INSTRUCTIONS.map(({ op }) => op)), Op.setcc, Op.minnum, Op.maxnum];

/** The attribute numbers one of `INSTRUCTIONS`. A scalar one computes only the first lane. */
const PACKED = defineOp("x86.packedHalves"), SCALAR = defineOp("x86.scalarHalf");
const STRICT_PACKED = defineOp("x86.strictPackedHalves", { effect: true, selectedAs: PACKED });
const STRICT_SCALAR = defineOp("x86.strictScalarHalf", { effect: true, selectedAs: SCALAR });

export function halfRows(type: ValueType, has: Has): Row[] {
  if (!has("avx512fp16") || type.element !== i16) return [];
  return INSTRUCTIONS.flatMap(({ packed, scalar, operands, immediate }, index): Row[] => {
    const row = (op: Op, mnemonic: string, count: number): Row => ({
      mnemonic,
      sources: new Array(count).fill(type),
      match: (...terms) => tree(op, terms, index),
      immediate,
      overwrites: operands === 3,
    });
    return [
      ...packed && hasSize(type, has) ? [row(PACKED, packed, operands)] : [],
      ...scalar && type === v8i16
        ? [
          {
            ...row(SCALAR, scalar, Math.max(2, operands)),
            repeats: operands === 1,
            memory: "never",
            isUnmaskable: true,
          } as const,
        ]
        : [],
    ];
  });
}

function inLaneZero(b: DagBuilder, value: Node): Node {
  if (value.type !== f16) return b.node(FROM_SCALAR, sized(value.type, 128), [value]);
  const held = value.op === Op.bitcast && value.operands[0].op === Op.trunc ? value.operands[0].operands[0] : undefined;
  if (held?.op === TO_SCALAR) return held.operands[0];
  return b.node(FROM_SCALAR, v8i16, [b.resize(b.reinterpret(value, i16), i32, Op.anyext)]);
}

/** A strict operation is an effect, and has no spare lanes. */
export function computeHalves(
  site: Site,
  op: Op,
  type: ValueType,
  operands: readonly Node[],
  isStrict: boolean,
): Node | undefined {
  const { b } = site;
  const index = INSTRUCTIONS.findIndex(({ op: own, packed, scalar, from = f16, to = f16 }) =>
    own === op && from === operands[0].type.element && to === type.element && (type.lanes ? packed : scalar)
  );
  if (index < 0) return undefined;
  if (!type.lanes) {
    const result = b.node(isStrict ? STRICT_SCALAR : SCALAR, v8i16, operands.map((each) => inLaneZero(b, each)), index);
    return type === f16
      ? b.reinterpret(b.resize(b.node(TO_SCALAR, i32, [result]), i16), f16)
      : b.node(TO_SCALAR, type, [result]);
  }
  const words = withElement(type, i16);
  const step = stepFor(site.has, type.lanes, 16);
  if (!hasPieces(words) || isStrict && type.lanes % step !== 0) return undefined;
  const sources = operands.map((each) => b.reinterpret(each, words));
  const pieceAt = (start: number): Node =>
    b.node(
      isStrict ? STRICT_PACKED : PACKED,
      sized(words, step * 16),
      sources.map((each) => window(b, each, start, step)),
      index,
    );
  return b.reinterpret(piecewise(b, type.lanes, step, pieceAt), type);
}

/** For a bitcast of a bitcast to halves, which would be taken apart lane by lane. */
export function skipHalves({ type, operands: [halves] }: Node, { b }: Site): Node {
  return b.reinterpret(halves.operands[0], type);
}

export function lowerHalves({ op, type, operands, attribute }: Node, site: Site): Node | undefined {
  const { b, has } = site;
  const [left, right] = operands;
  const words = withElement(left.type, i16);
  // F16C converts a scalar as well, and compares it without leaving the vector registers.
  if (op === Op.fpext || op === Op.fptrunc && left.type === f32) return undefined;
  if (op !== Op.setcc && op !== Op.minnum && op !== Op.maxnum) return computeHalves(site, op, type, operands, false);
  if (left.type.element !== f16 || !hasPieces(words)) return undefined;
  const [x, y] = operands.map((each) => b.reinterpret(each, words));
  if (op === Op.setcc) {
    const step = stepFor(has, type.lanes, 16);
    const pieceAt = (start: number): Node =>
      b.node(
        COMPARE,
        maskFor(sized(words, step * 16)),
        [x, y].map((each) => window(b, each, start, step)),
        predicateFor(attribute),
      );
    return piecewise(b, type.lanes, step, pieceAt);
  }
  const compare = (condition: Condition, first: Node, second: Node): Node =>
    b.node(Op.setcc, maskFor(type), [first, second], condition);
  const isBetter = compare(op === Op.minnum ? Condition.folt : Condition.fogt, right, left);
  const takesRight = b.binary(Op.or, isBetter, compare(Condition.funo, left, left));
  return b.reinterpret(b.node(Op.select, words, [takesRight, y, x]), type);
}
