/**
 * Intrinsics that take vectors apart and put them together, and partial reductions. They exist for scalable vectors,
 * and on fixed ones are shuffles.
 *
 * @module
 */

import type { DagBuilder } from "../../../../../core/dag/builder.ts";
import { Condition } from "../../../../../core/dag/condition.ts";
import type { Node } from "../../../../../core/dag/dag.ts";
import { Op } from "../../../../../core/dag/op.ts";
import { type ValueType, vector } from "../../../../../core/dag/value_type.ts";
import type { Call } from "../../../../../core/ir/instruction.ts";
import { printType } from "../../../../../core/ir/print/type.ts";
import { refuse } from "../../../../../core/support/refusal.ts";
import { SCALABLE } from "../../../../parts.ts";
import { calleeOf } from "../../calls.ts";
import { membersOf } from "../../members.ts";
import { compare } from "../../operations.ts";
import { argument, argumentsOf, immediate, type Intrinsic, type IntrinsicTable } from "../intrinsic.ts";

const FACTORS = [2, 3, 4, 5, 6, 7, 8];

function times<T>(length: number, make: (index: number) => T): T[] {
  return Array.from({ length }, (_, index) => make(index));
}

/** `source` gives each lane's index in the two vectors, or -1 for any. */
function shuffle(
  b: DagBuilder,
  first: Node,
  second: Node | undefined,
  lanes: number,
  source: (i: number) => number,
): Node {
  const operands = [first, second ?? b.leaf(Op.undef, first.type)];
  return b.node(Op.shuffle, vector(lanes, first.type.element), operands, 0, times(lanes, source));
}

/** So many lanes, from `start` on. Those beyond the vector's end may be anything. */
export function slice(b: DagBuilder, value: Node, start: number, lanes: number): Node {
  if (start === 0 && lanes === value.type.lanes) return value;
  return shuffle(b, value, undefined, lanes, (i) => start + i < value.type.lanes ? start + i : -1);
}

/** Requires: the pieces have one type. */
export function concatenate(b: DagBuilder, pieces: readonly Node[]): Node {
  if (pieces.length === 1) return pieces[0];
  const middle = Math.ceil(pieces.length / 2);
  const low = concatenate(b, pieces.slice(0, middle));
  const high = concatenate(b, pieces.slice(middle));
  return shuffle(b, low, slice(b, high, 0, low.type.lanes), low.type.lanes + high.type.lanes, (i) => i);
}

/** For what a signature cannot say. */
function check(holds: boolean, call: Call): void {
  if (holds) return;
  const name = calleeOf(call)!.name;
  refuse(
    `The intrinsic "@${name}" cannot take these lanes with the type ${printType(call.signature.type)}`,
    call.position,
  );
}

/** Whether `part` has the elements of `whole`, and fits in it from lane `start` on. */
function fitsIn(part: ValueType, whole: ValueType, start = 0): boolean {
  return part.lanes > 0 && part.element === whole.element && start + part.lanes <= whole.lanes;
}

/** Any lane of the input may be added to any of the sum, so whole pieces are. */
function partialReduction(word: string, op: Op): Intrinsic {
  return [`${word} ${word} vector`, (values, call, type) => {
    const { b } = values;
    const [sum, input] = argumentsOf(values, call);
    check(fitsIn(type, input.type) && input.type.lanes % type.lanes === 0, call);
    const pieces = times(input.type.lanes / type.lanes, (i) => slice(b, input, i * type.lanes, type.lanes));
    // The sum comes last, since in a loop it is what each round waits for.
    return [...pieces, sum].reduce((total, piece) => b.binary(op, total, piece, call.flags));
  }];
}

/** `startOf` gives the result's first lane among those of both operands. */
function splice(startOf: (offset: number, lanes: number) => number): Intrinsic {
  return ["any any any i32", (values, call, type) => {
    const start = startOf(immediate(call, 2) | 0, type.lanes);
    check(type.lanes > 0 && start >= 0 && start <= type.lanes, call);
    return shuffle(values.b, argument(values, call, 0), argument(values, call, 1), type.lanes, (i) => start + i);
  }];
}

function interleave(factor: number): Intrinsic {
  return ["vector" + " any".repeat(factor), (values, call, type) => {
    const parts = argumentsOf(values, call);
    const { lanes } = parts[0].type;
    check(fitsIn(parts[0].type, type) && lanes * factor === type.lanes, call);
    const source = (i: number): number => i % factor * lanes + Math.floor(i / factor);
    return shuffle(values.b, concatenate(values.b, parts), undefined, type.lanes, source);
  }];
}

function deinterleave(factor: number): Intrinsic {
  return [`{${times(factor, () => "any")}} vector`, (values, call) => {
    const whole = argument(values, call, 0);
    const [part] = membersOf(call.type, values.lowering.layout).types;
    check(fitsIn(part, whole.type) && part.lanes * factor === whole.type.lanes, call);
    return times(factor, (member) => shuffle(values.b, whole, undefined, part.lanes, (i) => i * factor + member));
  }];
}

function steps(b: DagBuilder, type: ValueType): Node {
  return b.vectorConstant(type, times(type.lanes, BigInt));
}

export function shuffleIntrinsics(): IntrinsicTable {
  return {
    ...Object.fromEntries(FACTORS.map((factor) => [`vector.interleave${factor}`, interleave(factor)])),
    ...Object.fromEntries(FACTORS.map((factor) => [`vector.deinterleave${factor}`, deinterleave(factor)])),
    "vector.partial.reduce.add": partialReduction("int", Op.add),
    "vector.partial.reduce.fadd": partialReduction("float", Op.fadd),
    "vector.splice": splice((offset, lanes) => offset < 0 ? lanes + offset : offset),
    "vector.splice.left": splice((offset) => offset),
    "vector.splice.right": splice((offset, lanes) => lanes - offset),
    "vector.reverse": ["any any", (values, call, type) => {
      check(type.lanes > 0, call);
      return shuffle(values.b, argument(values, call, 0), undefined, type.lanes, (i) => type.lanes - 1 - i);
    }],
    "vector.extract": ["vector vector i64", (values, call, type) => {
      const whole = argument(values, call, 0);
      const start = immediate(call, 1);
      check(fitsIn(type, whole.type, start), call);
      return slice(values.b, whole, start, type.lanes);
    }],
    "vector.insert": ["any any vector i64", (values, call, type) => {
      const { b } = values;
      const [whole, part] = argumentsOf(values, call);
      const start = immediate(call, 2);
      check(fitsIn(part.type, type, start), call);
      const source = (i: number): number => i >= start && i < start + part.type.lanes ? type.lanes + i - start : i;
      return shuffle(b, whole, slice(b, part, 0, type.lanes), type.lanes, source);
    }],
    "vscale": ["size", ({ b, lowering }, _, type) => b.resize(SCALABLE.get().buildVscale(b, lowering), type)],
    "experimental.get.vector.length": ["i32 size i32 i1", (values, call, type) => {
      const { b, lowering } = values;
      const asked = argument(values, call, 0);
      const lanes = immediate(call, 1);
      check(lanes > 0, call);
      const isWide = asked.type.bits > lowering.pointer.bits;
      const count = b.resize(isWide ? b.binary(Op.umin, asked, 2 ** 31 - 1) : asked, lowering.pointer);
      const isScalable = immediate(call, 2) !== 0;
      return b.resize(
        isScalable ? SCALABLE.get().buildVectorLength(b, count, lanes, lowering) : b.binary(Op.umin, count, lanes),
        type,
      );
    }],
    "stepvector": ["int", ({ b }, call, type) => {
      check(type.lanes > 0, call);
      return steps(b, type);
    }],
    "get.active.lane.mask": ["bool size size", (values, call, type) => {
      const { b } = values;
      const [first, end] = argumentsOf(values, call);
      check(type.lanes > 0 && first.type === end.type && type.lanes <= 2 ** first.type.bits, call);
      const counts = vector(type.lanes, first.type);
      return compare(b, Condition.ult, steps(b, counts), b.node(Op.splat, counts, [b.binary(Op.usubSat, end, first)]));
    }],
  };
}
