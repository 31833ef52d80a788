/** One-operation DAGs, on targets that have only a little more than they must. */

import { loweringFor } from "../../../../api/testing/meaning.ts";
import { plainAccess } from "../../../../core/dag/access.ts";
import type { DagBuilder } from "../../../../core/dag/builder.ts";
import { Condition, FLOAT_CONDITIONS, INTEGER_CONDITIONS } from "../../../../core/dag/condition.ts";
import type { Node, NodeData } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { SnapshotBuilder } from "../../../../core/dag/snapshot_builder.ts";
import { asInteger, f128, f32, f64, i32, i64, none, type ValueType } from "../../../../core/dag/value_type.ts";
import { form } from "../../../../core/machine/form.ts";
import { analyzeControlFlow } from "../../../../core/support/control_flow.ts";
import { floatFromInteger } from "../../../../core/support/float.ts";
import { type ActionEntry, actions } from "../../../../core/target/legality.ts";
import { aarch64 } from "../../../../targets/aarch64/target.ts";
import { fc } from "../../../deps.ts";

export interface Operation {
  op: Op;
  type: ValueType;
  operands: ValueType[];
  attribute?: number;
  data?: NodeData;
}

export const INTEGERS = [i32, i64], FLOATS = [f32, f64];
export const VECTORS = [...aarch64().legality.classes.keys()].filter((type) => type.lanes);
export const ACCESS = plainAccess(1);

const range = (first: Op, last: Op): Op[] => Array.from({ length: last - first + 1 }, (_, i) => first + i);
const booleanFor = (type: ValueType) => type.lanes ? asInteger(type) : i32;

export function integerOperations(type: ValueType, boolean = booleanFor(type)): Operation[] {
  const unary = (op: Op, attribute = 0) => ({ op, type, operands: [type], attribute });
  const test = (op: Op, attribute = 0) => ({ op, type: boolean, operands: [type, type], attribute });
  return [
    ...[...range(Op.add, Op.rotr), ...range(Op.mulhs, Op.umax), ...range(Op.saddSat, Op.usubSat)]
      .map((op) => ({ op, type, operands: [type, type] })),
    ...[Op.fshl, Op.fshr].map((op) => ({ op, type, operands: [type, type, type] })),
    ...range(Op.abs, Op.bitreverse).filter((op) => op !== Op.bswap || type.bits % 16 === 0).map((op) => unary(op)),
    unary(Op.ctlz, 1),
    unary(Op.cttz, 1),
    unary(Op.sextInReg, Math.min(5, type.bits)),
    ...range(Op.saddOverflow, Op.umulOverflow).map((op) => test(op)),
    ...INTEGER_CONDITIONS.map((condition) => test(Op.setcc, condition)),
  ];
}

export function floatOperations(type: ValueType): Operation[] {
  const integers = type.lanes ? [asInteger(type)] : INTEGERS;
  return [
    ...[Op.fsub, Op.copysign, ...range(Op.minnum, Op.maximum)].map((op) => ({ op, type, operands: [type, type] })),
    ...[Op.fneg, Op.fabs].map((op) => ({ op, type, operands: [type] })),
    ...FLOAT_CONDITIONS.map((attribute) => ({
      op: Op.setcc,
      type: booleanFor(type),
      operands: [type, type],
      attribute,
    })),
    ...integers.flatMap((whole) => [
      ...range(Op.fptosi, Op.fptouiSat).map((op) => ({ op, type: whole, operands: [type] })),
      ...[Op.sitofp, Op.uitofp].map((op) => ({ op, type, operands: [whole] })),
    ]),
  ];
}

export function laneOperations(type: ValueType): Operation[] {
  const lane = type.bits < 32 ? i32 : type.element, { lanes } = type;
  const folds = type.kind === "float" ? [] : [Op.add, Op.mul, Op.xor, ...range(Op.smin, Op.umax)];
  return [
    { op: Op.splat, type, operands: [lane] },
    { op: Op.buildVector, type, operands: Array(lanes).fill(lane) },
    { op: Op.extractElement, type: lane, operands: [type, i64] },
    { op: Op.insertElement, type, operands: [type, lane, i64] },
    {
      op: Op.shuffle,
      type,
      operands: [type, type],
      data: Array.from({ length: lanes }, (_, i) => (i * 7 + 3) % (lanes * 2)),
    },
    { op: Op.select, type, operands: [asInteger(type), type, type] },
    { op: Op.select, type, operands: [i32, type, type] },
    ...folds.map((attribute) => ({ op: Op.reduce, type: lane, operands: [type], attribute })),
  ];
}

export const SCALAR_EXTRAS: Operation[] = [
  ...[...INTEGERS, ...FLOATS].map((type) => ({ op: Op.select, type, operands: [i32, type, type] })),
  ...[Op.zext, Op.sext].map((op) => ({ op, type: i64, operands: [i32] })),
  ...[Op.fneg, Op.fabs].map((op) => ({ op, type: f128, operands: [f128] })),
  { op: Op.copysign, type: f128, operands: [f128, f128] },
];

const BARE: ActionEntry[] = [
  actions("legal", [Op.add, Op.mul, Op.sdiv, Op.udiv, Op.and, Op.or, Op.xor, Op.shl, Op.lshr], INTEGERS),
  actions("legal", [Op.anyext, Op.trunc, Op.fptosi], INTEGERS),
  actions("legal", [Op.setcc], INTEGERS, { attributes: [Condition.slt] }),
  actions("legal", [Op.zextLoad, Op.truncStore], [i32], { attributes: [8] }),
  actions("legal", [Op.fadd, Op.sitofp], FLOATS),
  actions("legal", [Op.setcc], FLOATS, { attributes: [Condition.foeq, Condition.folt] }),
];

/** A target with the bare minimum, and also the operations that are chosen. */
export function sparseLowering(extras: readonly ActionEntry[] = []) {
  const stock = aarch64(), legality = { ...stock.legality, actions: [...BARE, ...extras] };
  return loweringFor("define void @f() { ret void }", { ...stock, legality });
}

const ALL_TYPES = [...INTEGERS, ...FLOATS, ...VECTORS];

export const extraActions = fc.subarray([
  ...[...range(Op.add, Op.maximum), Op.select, ...range(Op.zext, Op.sextInReg), ...range(Op.bitcast, Op.reduce)]
    .map((op) => actions("legal", [op], ALL_TYPES)),
  ...[...INTEGER_CONDITIONS, ...FLOAT_CONDITIONS]
    .map((condition) => actions("legal", [Op.setcc], ALL_TYPES, { attributes: [condition] })),
  actions("legal", [Op.sextLoad], INTEGERS, { attributes: [16] }),
  actions({ promoteTo: i64 }, [...range(Op.mulhs, Op.umulOverflow), Op.rotl, Op.fshr, Op.srem, Op.fptoui], [i32]),
]);

/** The bits of a lane, often an awkward one. */
export function laneBits({ element, kind, bits }: ValueType) {
  const top = 1n << BigInt(bits - 1), any = fc.bigInt({ min: -top, max: top - 1n });
  if (kind === "integer") {
    // Unsigned, only their lowest bit makes these round up as floats.
    const aboveTies = [24n, 53n].map((precision) => -top | top >> precision | 1n);
    return fc.oneof(any, fc.bigInt({ min: -2n, max: 66n }), fc.constantFrom(-top, top - 1n, ...aboveTies));
  }
  const nearPower = fc.tuple(
    fc.constantFrom(0n, 31n, 32n, 63n, 64n),
    fc.constantFrom(1n, -1n),
    fc.constantFrom(-1n, 0n, 1n),
  )
    .map(([power, sign, step]) => floatFromInteger(element, sign << power) + step);
  return fc.oneof(any, nearPower, fc.constantFrom(0n, -top, top - 1n, floatFromInteger(element, 1n << 20000n)));
}

/** A function that receives values of these types, and returns what `body` makes of them. */
export function functionOf(types: ValueType[], body: (b: DagBuilder, values: Node[]) => Node[]) {
  const b = new SnapshotBuilder(analyzeControlFlow([[]])), transfer = { form: form("", []) };
  b.open(0);
  const received = b.node(Op.receive, none, [], 0, transfer);
  b.terminate(Op.return, body(b, types.map((type, i) => b.node(Op.result, type, [received], i))), [], transfer);
  return b.finish();
}
