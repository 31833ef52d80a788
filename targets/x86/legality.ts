/**
 * What x86 does directly, and the scalar operations that it lowers in its own way.
 *
 * @module
 */

import type { Access } from "../../core/dag/access.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import { Condition, FLOAT_CONDITIONS } from "../../core/dag/condition.ts";
import type { AtomicAccess, Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { f32, f64, f80, i32, i64, integer, none, type ValueType } from "../../core/dag/value_type.ts";
import type { RegisterClass } from "../../core/machine/register.ts";
import type { PatternSet } from "../../core/pattern/pattern.ts";
import { actions, type CustomLowering, type Legality } from "../../core/target/legality.ts";
import { legalWhereMatched } from "../kit/legal.ts";
import { type Has, wordOf } from "./features.ts";
import { BARRIER, EXCHANGE, EXCHANGE_ADD, FLOAT_AND, FLOAT_OR, FLOAT_XOR } from "./ops.ts";
import { quadFloats } from "./patterns/float.ts";
import { GPR, XMM, YMM } from "./registers.ts";
import { vectorActions, vectorLowering } from "./vectors/legality.ts";
import { FLOAT_VECTORS, VECTORS, WIDE_VECTORS } from "./vectors/types.ts";
import { octwordAtomics } from "./wide_atomics.ts";

const FLOATS = [f32, f64, f80];

/** The lists here add the operations whose patterns have guards, or leave a type open. */
export function legality(has: Has, patterns: PatternSet): Legality {
  const word = wordOf(has);
  const integers = word === i64 ? [i32, i64] : [i32];
  const quads = quadFloats(has);
  const wordSized = [f32, f64].filter(({ bits }) => bits <= word.bits);
  const narrower = (type: ValueType): number[] => [8, 16, 32].filter((bits) => bits < type.bits);
  const wide = has("avx") ? WIDE_VECTORS : [];
  const testable = FLOAT_CONDITIONS.filter((each) => each !== Condition.ffalse && each !== Condition.ftrue);
  return {
    classes: new Map<ValueType, RegisterClass>([
      ...integers.map((type) => [type, GPR] as const),
      ...[...FLOATS, ...quads, ...VECTORS].map((type) => [type, XMM] as const),
      ...wide.map((type) => [type, YMM] as const),
    ]),
    // deno-fmt-ignore
    actions: [
      // Some vector patterns serve only the lowerings, so vectors keep a list of their own.
      ...legalWhereMatched(patterns).filter(({ types }) => !types[0].lanes),
      actions("legal", [
        Op.setcc, Op.select, Op.saddOverflow, Op.uaddOverflow, Op.ssubOverflow, Op.usubOverflow, Op.smulOverflow,
        Op.umulOverflow, Op.cmpxchg, ...word === i64 ? [Op.zext, Op.sext, Op.anyext, Op.trunc] : [],
      ], integers),
      actions(lowerRemainder, [Op.srem, Op.urem], integers),
      ...integers.map((type) => actions("legal", [Op.zextLoad, Op.truncStore], [type], { attributes: narrower(type) })),

      actions("legal", [Op.sqrt], FLOATS),
      actions(lowerSign, [Op.fneg, Op.fabs, Op.copysign], [...FLOATS, ...quads, ...FLOAT_VECTORS, ...wide.filter(({ kind }) => kind === "float")]),
      actions("legal", [Op.setcc], FLOATS, { attributes: testable }),
      actions("legal", [Op.select], [...FLOATS, ...quads]),
      actions(chooseBits, [Op.select], wordSized, { when: choosesConstants }),
      actions("legal", [Op.fpext, Op.fptrunc], FLOATS, { from: FLOATS }),
      actions("legal", [Op.bitcast], wordSized, { from: integers }),
      actions("legal", [Op.bitcast], integers, { from: wordSized }),
      actions("legal", [Op.bitcast], [...quads, ...VECTORS], { from: [...quads, ...VECTORS] }),

      actions(lowerStore, [Op.store], [...integers, ...wordSized], { when: isSequential }),
      actions(lowerStore, [Op.truncStore], integers, { attributes: narrower(word), when: isSequential }),
      actions(lowerAtomicRmw, [Op.atomicRmw], integers),
      actions(lowerFence, [Op.fence], [none]),
      actions("legal", [Op.stackRestore], [none]),
      actions("legal", [Op.dynamicAlloca, Op.stackSave, Op.stackRestore, Op.frameAddress, Op.returnAddress], [word]),

      ...vectorActions(has),
    ],
    vectors: vectorLowering(has),
    atomics: has("cx16") ? octwordAtomics(has) : undefined,
    runtimeIntegerBits: 2 * word.bits,
    indexScales: [1, 2, 4, 8],
    longDouble: f80,
  };
}

/** One division serves both a quotient and its remainder. */
function lowerRemainder({ op, type, operands }: Node, b: DagBuilder): Node | "legal" {
  const quotient = b.existing(op === Op.srem ? Op.sdiv : Op.udiv, type, operands);
  return quotient ? b.binary(Op.sub, operands[0], b.binary(Op.mul, quotient, operands[1])) : "legal";
}

/** A comparison of floats makes a mask. Any other condition would take a branch. */
function choosesConstants({ type, operands }: Node): boolean {
  const isMask = operands[0].op === Op.setcc && operands[0].operands[0].type === type;
  return !isMask && operands[1].op === Op.constant && operands[2].op === Op.constant;
}

function chooseBits({ type, operands: [condition, ...values] }: Node, b: DagBuilder): Node {
  const word = integer(type.bits);
  const choice = b.node(Op.select, word, [condition, ...values.map(({ data }) => b.constant(word, data as bigint))]);
  return b.node(Op.bitcast, type, [choice]);
}

function lowerSign({ op, type, operands: [value, donor] }: Node, b: DagBuilder): Node {
  const sign = 1n << BigInt(type.bits - 1);
  if (op === Op.fneg) return b.binary(FLOAT_XOR, value, sign);
  const magnitude = b.binary(FLOAT_AND, value, sign - 1n);
  return op === Op.fabs ? magnitude : b.binary(FLOAT_OR, magnitude, b.binary(FLOAT_AND, donor, sign));
}

/** Only a later load can overtake a store, and an exchange prevents that. */
function isSequential(store: Node): boolean {
  return (store.data as Access).ordering === "seq_cst";
}

function lowerStore(node: Node, b: DagBuilder): Node {
  const [value, address] = node.operands;
  const { kind, bits } = value.type;
  const word = kind === "float" ? b.node(Op.bitcast, integer(bits), [value]) : value;
  return b.node(EXCHANGE, word.type, [address, word], node.op === Op.store ? bits : node.attribute, node.data);
}

function lowerAtomicRmw({ type, operands, attribute, data }: Node, b: DagBuilder): ReturnType<CustomLowering> {
  const [address, value] = operands;
  switch ((data as AtomicAccess).operation) {
    case "xchg":
      return b.node(EXCHANGE, type, operands, attribute, data);
    case "add":
      return b.node(EXCHANGE_ADD, type, operands, attribute, data);
    case "sub":
      return b.node(EXCHANGE_ADD, type, [address, b.binary(Op.sub, b.constant(type, 0), value)], attribute, data);
    default:
      return "expand";
  }
}

function lowerFence(node: Node, b: DagBuilder): Node | "legal" {
  const { ordering, scope } = node.data as Access;
  return ordering === "seq_cst" && scope !== "singlethread" ? "legal" : b.node(BARRIER, none, []);
}
