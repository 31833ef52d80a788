/**
 * Which types have registers, and which operations the machine does directly.
 *
 * @module
 */

import {
  actions,
  callNamed,
  Condition,
  type CustomLowering,
  def,
  execute,
  f64,
  favorsSize,
  type Features,
  form,
  i16,
  i32,
  i64,
  i8,
  INTEGER_CONDITIONS,
  type Legality,
  legalWhereMatched,
  none,
  Op,
  type PatternSet,
  perform,
  use,
} from "../kit/mod.ts";
import { pseudo } from "./bytes/writer.ts";
import { CLI, RESTORE_FLAGS, SAVE_FLAGS } from "./instructions.ts";
import { BYTE, CLASSES, INTEGERS } from "./registers.ts";

const MODES: Readonly<Record<number, string>> = { 16: "hi", 32: "si", 64: "di" };
const COUNTERS: Readonly<Partial<Record<Op, string>>> = { [Op.ctpop]: "popcount", [Op.ctlz]: "clz", [Op.cttz]: "ctz" };

/** Counting by halves needs shifts that the machine lacks. libgcc's counts of zeros mean nothing for zero. */
const count: CustomLowering = ({ op, type, operands: [value], attribute }, b, lowering) => {
  const [counted] = callNamed(b, lowering, `__${COUNTERS[op]}${MODES[type.bits]}2`, [value], [i8]);
  if (op === Op.ctpop || attribute === 1) return b.resize(counted, type);
  const isZero = b.node(Op.setcc, i8, [value, b.constant(type, 0)], Condition.eq);
  return b.resize(b.node(Op.select, i8, [isZero, b.constant(i8, type.bits), counted]), type);
};

const multiplyLong: CustomLowering = ({ operands }, b, lowering) =>
  callNamed(b, lowering, "__muldi3", operands, [i64])[0];

const testInByte: CustomLowering = ({ op, type, operands, attribute }, b) =>
  b.resize(b.node(op, i8, operands, attribute), type);

function maskingInterrupts(): Legality["uninterrupted"] {
  const mask = pseudo("mask", [def(BYTE)], (w, [saved]) => {
    w.emit(SAVE_FLAGS, saved);
    w.emit(CLI);
  });
  const unmask = pseudo("unmask", [use(BYTE)], (w, [saved]) => w.emit(RESTORE_FLAGS, saved));
  return (b, accesses) => {
    const saved = execute(b, mask, i8);
    const results = accesses();
    execute(b, unmask, none, saved);
    return results;
  };
}

export function legality(patterns: PatternSet, features: Features): Legality {
  const barrier = form("", []);
  return {
    classes: CLASSES,
    actions: [
      ...legalWhereMatched(patterns),
      actions("legal", [Op.setcc], INTEGERS, { attributes: INTEGER_CONDITIONS }),
      actions(testInByte, [Op.setcc], INTEGERS, { when: ({ type }) => type !== i8 }),
      actions("legal", [Op.select], INTEGERS),
      actions(multiplyLong, [Op.mul], [i64]),
      actions(count, [Op.ctpop, Op.ctlz, Op.cttz], [i16, i32, i64]),
      actions({ promoteTo: i16 }, [Op.ctpop, Op.ctlz, Op.cttz], [i8]),
      // With one core, nothing is reordered.
      actions((_, b) => perform(b, barrier), [Op.fence], [none]),
    ],
    uninterrupted: maskingInterrupts(),
    movedInteger: i16,
    prefersDivision: ({ bits }, lowering) => !features.has("mul") || bits > (favorsSize(lowering) ? 8 : 16),
    runtimeIntegerBits: 64,
    longDouble: f64,
  };
}
