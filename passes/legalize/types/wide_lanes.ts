/**
 * Moves values in and out of a legal vector whose lanes are wider than any legal integer, as when a
 * 32-bit machine has vectors of `i64`. The vector is seen as words, several to each lane.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { totalBits, type ValueType, vector } from "../../../core/dag/value_type.ts";
import type { Scalars } from "./scalars.ts";
import { standIn } from "./stand_in.ts";

/** The legal vector of words that is as large as `type`, if there is one. */
export function wordVector(s: Scalars, type: ValueType): ValueType | undefined {
  const count = totalBits(type) / s.word.bits;
  const words = Number.isInteger(count) ? vector(count, s.word) : undefined;
  return words && s.isLegal(words) ? words : undefined;
}

function inMemoryOrder(s: Scalars, limbs: readonly Node[]): readonly Node[] {
  return s.lowering.layout.littleEndian ? limbs : limbs.toReversed();
}

/** The vector that holds these wide integers, one after another. */
export function fillVector(s: Scalars, type: ValueType, words: ValueType, values: readonly Node[]): Node {
  return s.b.reinterpret(
    s.b.node(Op.buildVector, words, values.flatMap((value) => inMemoryOrder(s, s.limbsOf(value)))),
    type,
  );
}

/** The wide integer that starts at word number `first` of a vector. */
export function readVector(s: Scalars, type: ValueType, words: ValueType, source: Node, first: Node): Node {
  const { b, word } = s;
  const view = b.reinterpret(source, words);
  const limbAt = (_: unknown, i: number): Node => b.node(Op.extractElement, word, [view, wordAfter(s, first, i)]);
  return standIn(type, inMemoryOrder(s, Array.from({ length: type.bits / word.bits }, limbAt)));
}

function wordAfter({ b }: Scalars, first: Node, count: number): Node {
  return first.op === Op.constant ? b.constant(first.type, Number(first.data) + count) : b.offset(first, count);
}

export function lowerWideLanes({ op, type, operands, attribute }: Node, s: Scalars): Node | undefined {
  const { b, lowering: { pointer } } = s;
  const [source] = operands;
  const shape = type.lanes ? type : source.type;
  const words = wordVector(s, shape);
  const step = shape.bits / s.word.bits;
  if (!words) return undefined;
  const firstWord = (index: Node): Node =>
    index.op === Op.constant
      ? b.constant(pointer, Number(index.data) * step)
      : b.binary(Op.shl, index, Math.log2(step));
  switch (op) {
    case Op.buildVector:
    case Op.splat:
      return fillVector(s, type, words, Array.from({ length: type.lanes }, (_, i) => operands[i] ?? source));
    case Op.extractElement:
      return readVector(s, type, words, source, firstWord(operands[1]));
    case Op.insertElement: {
      const insert = (into: Node, limb: Node, i: number): Node =>
        b.node(op, words, [into, limb, wordAfter(s, firstWord(operands[2]), i)]);
      return s.b.reinterpret(
        inMemoryOrder(s, s.limbsOf(operands[1])).reduce(insert, s.b.reinterpret(source, words)),
        type,
      );
    }
    default:
      return Array.from(
        { length: shape.lanes },
        (_, i) => readVector(s, type, words, source, b.constant(pointer, i * step)),
      )
        .reduce((x, y) => b.binary(attribute, x, y));
  }
}
