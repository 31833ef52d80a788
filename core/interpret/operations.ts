/**
 * What the IR's names mean: opcodes, intrinsics and atomic updates.
 *
 * @module
 */

import type { AtomicOperation } from "../dag/access.ts";
import { Condition } from "../dag/condition.ts";
import { Op } from "../dag/op.ts";
import { i1, i16, type ValueType, withElement } from "../dag/value_type.ts";
import type { MetadataValue, Value } from "../ir/value.ts";
import { apply, type Lanes, lanesOf, pack, Stuck, unpack } from "./value.ts";
import type { World } from "./world.ts";

/** The value of an instruction: an aggregate's is a list of its members. */
export type InstructionValue = Lanes | readonly InstructionValue[];

const OPS_BY_NAME: Readonly<Record<string, Op>> = {
  icmp: Op.setcc,
  fcmp: Op.setcc,
  ptrtoint: Op.zext,
  inttoptr: Op.zext,
  addrspacecast: Op.zext,
  extractelement: Op.extractElement,
  insertelement: Op.insertElement,
  shufflevector: Op.shuffle,
  max: Op.smax,
  min: Op.smin,
};

export function opNamed(name: string): Op {
  const op: Op | undefined = OPS_BY_NAME[name] ?? Op[name as keyof typeof Op];
  if (op === undefined) throw new Stuck(`Cannot interpret "${name}"`);
  return op;
}

/** What a `va_list` holds. Every target's is at least as large. */
const CURSOR = i16;

/** `firstUnnamed` is where the calling function's own arguments start in `world.unnamed`. */
export function callIntrinsic(
  name: string,
  type: ValueType,
  values: readonly Lanes[],
  world: World,
  firstUnnamed: number,
): InstructionValue {
  const [, first, second, third] = name.split(".");
  const [a, b, c] = values.map((value) => pack(value));
  switch (first) {
    case "memcpy":
    case "memmove":
      world.write(a, world.read(b, Number(c)));
      return [];
    case "memset":
      world.write(a, new Array<number>(Number(c)).fill(Number(b)));
      return [];
    case "va_start":
      world.store(unpack(CURSOR, BigInt(firstUnnamed)), a);
      return [];
    case "va_copy":
      world.store(world.load(CURSOR, b), a);
      return [];
    case "va_end":
    case "assume":
    case "lifetime":
      return [];
    case "threadlocal":
      return values[0];
    case "scmp":
    case "ucmp": {
      const wrap = first === "scmp" ? BigInt.asIntN : BigInt.asUintN;
      const [left, right] = values.map(({ type, lanes }) => lanes.map((lane) => wrap(type.bits, lane)));
      return lanesOf(type, (i) => left[i] < right[i] ? -1n : BigInt(left[i] > right[i]));
    }
  }
  if (second === "fix" && first.endsWith("mul")) return fixedPointProduct(first === "smul", values);
  const run = (op: Op, result = type, attribute = 0): Lanes => apply(op, result, values, attribute, [], true);
  if (second === "with") {
    return [
      run(opNamed(first.slice(1)), values[0].type),
      run(opNamed(`${first}Overflow`), withElement(values[0].type, i1)),
    ];
  }
  if (second === "reduce") {
    // Sums and products of floats start from a scalar, and go in order.
    const lanes = values.flatMap((value) => value.lanes).map((lane) => lanesOf(type, () => lane));
    const op = opNamed(third === "fmin" || third === "fmax" ? `${third.slice(1)}num` : third);
    return lanes.reduce((total, lane) => apply(op, type, [total, lane], 0, [], true));
  }
  return run(opNamed(second === "sat" ? `${first}Sat` : first === "trunc" ? "ftrunc" : first));
}

/** It always saturates, which is one of the things that overflow may otherwise do. */
function fixedPointProduct(isSigned: boolean, [left, right, scale]: readonly Lanes[]): Lanes {
  const { type } = left;
  const wrap = isSigned ? BigInt.asIntN : BigInt.asUintN;
  const least = isSigned ? -1n << BigInt(type.bits - 1) : 0n;
  const most = least + (1n << BigInt(type.bits)) - 1n;
  return lanesOf(type, (i) => {
    const exact = wrap(type.bits, left.lanes[i]) * wrap(type.bits, right.lanes[i]) >> pack(scale);
    return exact < least ? least : exact > most ? most : exact;
  });
}

export const CONSTRAINED = "llvm.experimental.constrained.";

/** In the default environment, a constrained operation has the value of the ordinary one. */
export function callConstrained(
  name: string,
  type: ValueType,
  operands: readonly Value[],
  lanes: (value: Value) => Lanes,
): Lanes {
  const [stem] = name.slice(CONSTRAINED.length).split(".");
  const values = operands.filter(({ kind }) => kind !== "metadata").map(lanes);
  if (!stem.startsWith("fcmp")) return apply(stem === "trunc" ? Op.ftrunc : opNamed(stem), type, values, 0, [], true);
  const predicate = `f${(operands[2] as MetadataValue).text}` as keyof typeof Condition;
  return apply(Op.setcc, type, values, Condition[predicate], [], true);
}

export function nextArgument(list: bigint, world: World): Lanes {
  const cursor = pack(world.load(CURSOR, list));
  world.store(unpack(CURSOR, cursor + 1n), list);
  return world.unnamed[Number(cursor)];
}

export function updateAtomically(operation: AtomicOperation, address: bigint, operand: Lanes, world: World): Lanes {
  const { type } = operand;
  const old = world.load(type, address);
  if (operation === "xchg") world.store(operand, address);
  else if (operation === "nand") world.store(unpack(type, ~(pack(old) & pack(operand))), address);
  else world.store(apply(opNamed(operation), type, [old, operand], 0, [], true), address);
  return old;
}

export function compareAndExchange(
  address: bigint,
  expected: Lanes,
  replacement: Lanes,
  world: World,
): InstructionValue {
  const old = world.load(expected.type, address);
  const isEqual = pack(old) === pack(expected);
  if (isEqual) world.store(replacement, address);
  return [old, unpack(i1, BigInt(isEqual))];
}
