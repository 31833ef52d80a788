/**
 * One node of each shape that legalization could leave for a target, over operands about which nothing is known.
 *
 * @module
 */

import { plainAccess } from "../../../core/dag/access.ts";
import { Condition, FLOAT_CONDITIONS, INTEGER_CONDITIONS } from "../../../core/dag/condition.ts";
import type { Node, NodeData } from "../../../core/dag/dag.ts";
import { Family, Op, OPS, opsOf } from "../../../core/dag/op.ts";
import { asInteger, none, storeBytes, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import { privateSymbol, runtimeSymbol } from "../../../core/object/symbol.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";
import type { Legality } from "../../../core/target/legality.ts";
import { actionOf, booleanType, legalIntegers } from "../../legalize/actions.ts";

const NARROW = [8, 16, 32];
const NEITHER = [Condition.ffalse, Condition.ftrue];

export function sampleNode(
  op: Op,
  type: ValueType,
  operandTypes: readonly (ValueType | Node)[] = [],
  attribute = 0,
  data?: NodeData,
): Node {
  const operands = operandTypes.map((each) => "op" in each ? each : sampleNode(Op.parameter, each));
  return { id: 0, op, type, operands, attribute, data, flags: 0, chain: undefined, block: 0, position: NO_POSITION };
}

function computations(type: ValueType, boolean: ValueType): Node[] {
  const isFloat = type.kind === "float";
  const answer = type.lanes ? asInteger(type) : boolean;
  const same = (op: Op): ValueType[] => Array(OPS[op].arity).fill(type);
  const conditions = isFloat ? FLOAT_CONDITIONS.filter((each) => !NEITHER.includes(each)) : INTEGER_CONDITIONS;
  return [
    ...[0n, 1n, -1n, 0x3456789abcdef123n].map((bits) =>
      sampleNode(Op.constant, type, [], 0, BigInt.asIntN(type.bits, bits))
    ),
    ...opsOf(isFloat ? Family.float : Family.integer).map((op) => sampleNode(op, type, same(op))),
    ...isFloat ? [] : opsOf(Family.test).filter((op) => op !== Op.setcc).map((op) => sampleNode(op, answer, same(op))),
    ...isFloat
      ? []
      : NARROW.filter((bits) => bits < type.bits).map((bits) => sampleNode(Op.sextInReg, type, [type], bits)),
    ...conditions.map((condition) => sampleNode(Op.setcc, answer, [type, type], condition)),
    ...[...new Set([boolean, answer])].map((condition) => sampleNode(Op.select, type, [condition, type, type])),
  ];
}

function conversions(to: ValueType, from: ValueType): Node[] {
  const isWider = to.bits > from.bits;
  const isFloat = from.kind === "float";
  const ops = to.lanes !== from.lanes
    ? []
    : to.kind !== from.kind
    ? isFloat ? [Op.fptosi, Op.fptoui, Op.fptosiSat, Op.fptouiSat] : [Op.sitofp, Op.uitofp]
    : to.bits === from.bits
    ? []
    : isFloat
    ? [isWider ? Op.fpext : Op.fptrunc]
    : isWider
    ? [Op.zext, Op.sext, Op.anyext]
    : [Op.trunc];
  return [...ops, ...to !== from && totalBits(to) === totalBits(from) ? [Op.bitcast] : []].map((op) =>
    sampleNode(op, to, [from])
  );
}

function accesses(type: ValueType, pointer: ValueType): Node[] {
  if (totalBits(type) < 8) return [];
  const whole = plainAccess(storeBytes(type));
  const isScalarInteger = type.kind === "integer" && !type.lanes;
  return [
    sampleNode(Op.load, type, [pointer], 0, whole),
    sampleNode(Op.store, none, [type, pointer], 0, whole),
    ...isScalarInteger && type.bits >= 32
      ? [sampleNode(Op.cmpxchg, type, [pointer, type, type], type.bits, { ...whole, ordering: "seq_cst" })]
      : [],
    ...NARROW.filter((bits) => isScalarInteger && bits < type.bits).flatMap((bits) => [
      ...[Op.zextLoad, Op.sextLoad].map((op) => sampleNode(op, type, [pointer], bits, plainAccess(bits / 8))),
      sampleNode(Op.truncStore, none, [type, pointer], bits, plainAccess(bits / 8)),
    ]),
  ];
}

function laneMoves(type: ValueType, pointer: ValueType, legality: Legality): Node[] {
  const lane = type.kind === "float" ? type.element : legalIntegers(legality).find(({ bits }) => bits >= type.bits);
  if (!type.lanes || !lane || !legality.classes.has(lane)) return [];
  const index = sampleNode(Op.constant, pointer, [], 0, 1n);
  return [
    sampleNode(Op.splat, type, [lane]),
    sampleNode(Op.extractElement, lane, [type, index]),
    sampleNode(Op.insertElement, type, [type, lane, index]),
  ];
}

function control(pointer: ValueType, boolean: ValueType): Node[] {
  return [
    ...[privateSymbol("own"), runtimeSymbol("other")].flatMap((symbol) =>
      [0, 1000].map((offset) => sampleNode(Op.symbol, pointer, [], offset, symbol))
    ),
    ...[Op.slot, Op.stackSave, Op.frameAddress, Op.returnAddress].map((op) => sampleNode(op, pointer)),
    sampleNode(Op.dynamicAlloca, pointer, [pointer], 16),
    ...[Op.stackRestore, Op.jumpTable, Op.indirectJump].map((op) => sampleNode(op, none, [pointer])),
    sampleNode(Op.fence, none, [], 0, { ...plainAccess(1), ordering: "seq_cst" }),
    ...[Op.trap, Op.debugTrap].map((op) => sampleNode(op, none)),
    sampleNode(Op.branch, none, [boolean]),
  ];
}

function allSamples(legality: Legality, pointer: ValueType): Node[] {
  const types = [...legality.classes.keys()].filter(({ kind }) => kind !== "scalable");
  const boolean = booleanType(legality);
  const byType = types.flatMap((type) => [
    ...computations(type, boolean),
    ...types.flatMap((from) => conversions(type, from)),
    ...accesses(type, pointer),
    ...laneMoves(type, pointer, legality),
  ]);
  return [...byType, ...control(pointer, boolean)];
}

/** The samples that some pattern must take. Requires: some integer is legal. */
export function legalSamples(legality: Legality, pointer: ValueType): Node[] {
  return allSamples(legality, pointer).filter((sample) => actionOf(legality, sample) === "legal");
}

/** The samples that selection may meet, since a custom lowering may leave its node. Requires: some integer is legal. */
export function possibleSamples(legality: Legality, pointer: ValueType): Node[] {
  return allSamples(legality, pointer).filter((sample) => {
    const action = actionOf(legality, sample);
    return action === "legal" || typeof action === "function";
  });
}
