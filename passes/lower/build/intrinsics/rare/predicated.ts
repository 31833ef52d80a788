/**
 * The vector-predicated intrinsics, `llvm.vp.*`, on fixed vectors. The length becomes part of the mask, where either
 * matters at all.
 *
 * @module
 */

import { plainAccess } from "../../../../../core/dag/access.ts";
import type { DagBuilder } from "../../../../../core/dag/builder.ts";
import { Condition } from "../../../../../core/dag/condition.ts";
import type { Node } from "../../../../../core/dag/dag.ts";
import { Flag } from "../../../../../core/dag/flags.ts";
import { Op, OPS } from "../../../../../core/dag/op.ts";
import { i32, integer, storeBytes, type ValueType, vector, withElement } from "../../../../../core/dag/value_type.ts";
import type { Call } from "../../../../../core/ir/instruction.ts";
import type { Operation } from "../../../../../core/ir/value.ts";
import { nextPowerOfTwo } from "../../../../../core/support/bits.ts";
import { refuse } from "../../../../../core/support/refusal.ts";
import { membersOf } from "../../members.ts";
import { buildOperation, compare, select } from "../../operations.ts";
import { addressInSpace } from "../../pointers.ts";
import type { Values } from "../../values.ts";
import { argument, argumentsOf, immediate, type Intrinsic, type IntrinsicTable } from "../intrinsic.ts";
import { laneOf, loadMasked, type Masked, storeMasked } from "../vectors.ts";
import { concatenate } from "./shuffles.ts";
import * as vp from "./unpredicated.ts";

function steps(b: DagBuilder, type: ValueType): Node {
  return b.vectorConstant(type, Array.from({ length: type.lanes }, (_, i) => BigInt(i)));
}

function splat(b: DagBuilder, shape: ValueType, scalar: Node): Node {
  if (!shape.lanes) refuse("A vector-predicated intrinsic must take a vector", b.position);
  return b.node(Op.splat, withElement(shape, scalar.type), [scalar]);
}

/** The lanes that the mask has, within the length. */
function within(b: DagBuilder, mask: Node, length: Node): Node {
  const counts = splat(b, mask.type, b.resize(length, integer(mask.type.lanes < 256 ? 8 : 16)));
  return b.binary(Op.and, mask, compare(b, Condition.ult, steps(b, counts.type), counts));
}

/** The mask and the length are a call's last arguments. */
function activeIn(values: Values, { operands }: Call): Node {
  return within(values.b, values.node(operands.at(-2)!), values.node(operands.at(-1)!));
}

function instruction(signature: string, opcode: Operation["opcode"]): Intrinsic {
  const op = Op[opcode as keyof typeof Op];
  return [signature, (values, call, type) => {
    const { b } = values;
    if (!OPS[op]?.divides) return buildOperation(values, vp.unpredicatedOperation(call, opcode));
    const divisor = select(b, activeIn(values, call), argument(values, call, 1), b.constant(type, 1));
    return b.binary(op, argument(values, call, 0), divisor);
  }];
}

/** Argument number `at` is the address. A stride may follow it. */
function accessIn(values: Values, call: Call, at: number, value: Node, isStrided = false): Masked {
  const { b } = values;
  const pointer = call.operands[at + 1];
  const { align } = vp.predicatedAccess(call, at, value.type.element);
  const masked = { pointer, address: addressInSpace(values, pointer), align, mask: activeIn(values, call), value };
  if (!isStrided) return masked;
  const strides = splat(b, value.type, b.resize(argument(values, call, at + 1), masked.address.type, Op.sext));
  const offsets = b.binary(Op.mul, steps(b, strides.type), strides);
  return { ...masked, address: b.binary(Op.add, splat(b, value.type, masked.address), offsets) };
}

function load(signature: string, isStrided?: boolean): Intrinsic {
  return [
    signature,
    (values, call, type) => loadMasked(values, accessIn(values, call, 0, values.b.constant(type, 0), isStrided)),
  ];
}

function store(signature: string, isStrided?: boolean): Intrinsic {
  return [
    signature,
    (values, call) => storeMasked(values, accessIn(values, call, 1, argument(values, call, 0), isStrided)),
  ];
}

/** A load that may stop early need do only the first lane. */
function loadFirstFault(values: Values, call: Call): readonly Node[] {
  const { b } = values;
  const [type] = membersOf(call.type, values.lowering.layout).types;
  const length = b.binary(Op.umin, argument(values, call, 2), 1);
  const masked = accessIn(values, call, 0, b.constant(type, 0));
  return [loadMasked(values, { ...masked, mask: within(b, argument(values, call, 1), length) }), length];
}

function fold(name: string, op: Op): Intrinsic {
  return [vp.foldSignature(name), (values, call, type) => {
    const { b } = values;
    vp.checkFold(call);
    const [start, whole] = argumentsOf(values, call);
    const neutral = vp.neutralOf(op, type);
    const filler = neutral === undefined ? splat(b, whole.type, start) : b.constant(whole.type, neutral);
    const kept = select(b, activeIn(values, call), whole, filler);
    const isOrdered = (op === Op.fadd || op === Op.fmul) && !(call.flags & Flag.reassoc);
    if (!isOrdered) return b.binary(op, start, b.node(Op.reduce, type, [kept], op));
    return Array.from({ length: whole.type.lanes }, (_, i) => laneOf(values, kept, i))
      .reduce((sum, lane) => b.binary(op, sum, lane), start);
  }];
}

/** As many lanes as `first` has, from `start` on, of it and `second` in a row. Requires: `start` is at most that many. */
function window(values: Values, first: Node, second: Node, start: Node): Node {
  const { b, lowering: { pointer } } = values;
  const { type } = first;
  const bits = Math.max(8, nextPowerOfTwo(type.bits));
  const lane = type.kind === "integer" ? integer(bits) : type.element;
  const both = b.resize(concatenate(b, [first, second]), vector(2 * type.lanes, lane));
  const access = plainAccess(Math.min(bits / 8, values.lowering.target.abi.stackAlign));
  const slot = b.newSlot(pointer, { kind: "local", size: storeBytes(both.type), align: access.align, offset: 0 });
  b.store(both, slot, access);
  const offset = b.binary(Op.mul, b.binary(Op.umin, b.resize(start, pointer), type.lanes), storeBytes(lane));
  return b.resize(b.load(withElement(type, lane), b.binary(Op.add, slot, offset), access), type);
}

/** The lanes that come after the first `count`. */
function lanesAfter(b: DagBuilder, { lanes }: ValueType, count: Node): Node {
  return b.binary(Op.sub, b.constant(i32, lanes), count);
}

function reverse(values: Values, call: Call, type: ValueType): Node {
  const { b } = values;
  const [value, , length] = argumentsOf(values, vp.checkedVector(call));
  const indices = Array.from({ length: type.lanes }, (_, i) => type.lanes - 1 - i);
  const reversed = b.node(Op.shuffle, type, [value, value], 0, indices);
  return window(values, reversed, reversed, lanesAfter(b, type, length));
}

function splice(values: Values, call: Call, type: ValueType): Node {
  const { b } = values;
  const [first, second, , , length] = argumentsOf(values, vp.checkedVector(call));
  const offset = immediate(call, 2) | 0;
  const kept = offset < 0 ? b.constant(i32, -offset) : b.binary(Op.sub, length, offset);
  // The first vector's lanes move up to its end, where the second's follow them.
  return window(values, window(values, first, first, length), second, lanesAfter(b, type, kept));
}

function firstSetLane(values: Values, call: Call, type: ValueType): Node {
  const { b } = values;
  const [value, , mask, length] = argumentsOf(values, call);
  const ends = splat(b, value.type, length);
  const places = select(b, b.binary(Op.and, mask, compare(b, Condition.ne, value, 0)), steps(b, ends.type), ends);
  return b.resize(b.binary(Op.umin, b.node(Op.reduce, i32, [places], Op.umin), length), type);
}

/** `plain` has the intrinsics that are not predicated. */
export function predicatedIntrinsics(plain: ReadonlyMap<string, Intrinsic>): IntrinsicTable {
  const intrinsic = ([signature, build]: Intrinsic): Intrinsic => [
    vp.predicated(signature),
    (values, call, type) => build(values, vp.unpredicatedCall(call), type),
  ];
  return {
    ...Object.fromEntries([
      ...vp.predicatedInstructions().map(([name, signature, opcode]) => [name, instruction(signature, opcode)]),
      ...vp.predicatedIntrinsics().map(([name, own]) => [name, intrinsic(plain.get(own)!)]),
      ...Object.entries(vp.PREDICATED_FOLDS).map(([name, op]) => [`vp.reduce.${name}`, fold(name, op)]),
    ]),
    "vp.load": load("any ptr bool i32"),
    "vp.gather": load("any pointers bool i32"),
    "experimental.vp.strided.load": load("any ptr size bool i32", true),
    "vp.load.ff": ["{any,i32} ptr bool i32", loadFirstFault],
    "vp.store": store("void any ptr bool i32"),
    "vp.scatter": store("void any pointers bool i32"),
    "experimental.vp.strided.store": store("void any ptr size bool i32", true),
    "vp.select": ["any bool any any i32", (values, call) => {
      const [mask, yes, no] = argumentsOf(values, call);
      return select(values.b, mask, yes, no);
    }],
    "vp.merge": ["any bool any any i32", (values, call) => {
      const [mask, yes, no, length] = argumentsOf(values, call);
      return select(values.b, within(values.b, mask, length), yes, no);
    }],
    "experimental.vp.reverse": ["any any bool i32", reverse],
    "experimental.vp.splice": ["any any any i32 bool i32 i32", splice],
    "vp.cttz.elts": ["size int i1 bool i32", firstSetLane],
  };
}
