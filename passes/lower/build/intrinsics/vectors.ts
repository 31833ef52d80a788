/**
 * Reductions, and masked accesses, which become a branch for each lane unless the target has its own way.
 *
 * @module
 */

import { plainAccess } from "../../../../core/dag/access.ts";
import { Condition } from "../../../../core/dag/condition.ts";
import type { Node } from "../../../../core/dag/dag.ts";
import { Flag } from "../../../../core/dag/flags.ts";
import { Op } from "../../../../core/dag/op.ts";
import { i8, type ValueType, withElement } from "../../../../core/dag/value_type.ts";
import type { Call } from "../../../../core/ir/instruction.ts";
import type { Value } from "../../../../core/ir/value.ts";
import { nextPowerOfTwo } from "../../../../core/support/bits.ts";
import { GENERIC } from "../../../../core/target/address_space.ts";
import { RARE_INTRINSICS } from "../../../parts.ts";
import { compare, select } from "../operations.ts";
import { accessThrough, addressInSpace } from "../pointers.ts";
import type { Values } from "../values.ts";
import { argument, argumentsOf, immediate, type Intrinsic, type IntrinsicTable, NOTHING } from "./intrinsic.ts";

export function vectorIntrinsics(): IntrinsicTable {
  const integerOps = ["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"] as const;
  return {
    ...Object.fromEntries(integerOps.map((name) => [`vector.reduce.${name}`, reduction("lane int", Op[name])])),
    "vector.reduce.fmin": reduction("lane float", Op.minnum),
    "vector.reduce.fmax": reduction("lane float", Op.maxnum),
    "vector.reduce.fminimum": reduction("lane float", Op.minimum),
    "vector.reduce.fmaximum": reduction("lane float", Op.maximum),
    "vector.reduce.fadd": orderedReduction(Op.fadd),
    "vector.reduce.fmul": orderedReduction(Op.fmul),
    "experimental.cttz.elts": ["size int i1", firstSetLane],
    // Before LLVM 22 the alignment is an argument.
    "masked.load": maskedLoad("any ptr bool any | any ptr i32 bool any", false),
    "masked.gather": maskedLoad("any pointers bool any | any pointers i32 bool any", false),
    "masked.expandload": maskedLoad("any ptr bool any", true),
    "masked.store": maskedStore("void any ptr bool | void any ptr i32 bool", false),
    "masked.scatter": maskedStore("void any pointers bool | void any pointers i32 bool", false),
    "masked.compressstore": maskedStore("void any ptr bool", true),
  };
}

/** A scalar stands for every lane. */
export function laneOf({ b, lowering }: Values, value: Node, lane: number): Node {
  if (!value.type.lanes) return value;
  return b.node(Op.extractElement, value.type.element, [value, b.constant(lowering.pointer, lane)]);
}

function reduction(signature: string, op: Op): Intrinsic {
  return [
    signature,
    (values, call, type) => values.b.node(Op.reduce, type, argumentsOf(values, call), op, undefined, call.flags),
  ];
}

function orderedReduction(op: Op): Intrinsic {
  return ["lane lane float", (values, call, type) => {
    const { b } = values;
    const [start, vector] = argumentsOf(values, call);
    if (call.flags & Flag.reassoc) return b.binary(op, start, b.node(Op.reduce, type, [vector], op), call.flags);
    let result = start;
    for (let i = 0; i < vector.type.lanes; i++) result = b.binary(op, result, laneOf(values, vector, i), call.flags);
    return result;
  }];
}

function firstSetLane(values: Values, call: Call, type: ValueType): Node {
  const { b } = values;
  const vector = argument(values, call, 0);
  const count = vector.type.lanes || 1;
  const places = withElement(vector.type, i8);
  if (count > 4 && count < 256 && values.lowering.target.legality.classes.has(places)) {
    const steps = b.vectorConstant(places, Array.from({ length: count }, (_, lane) => BigInt(lane)));
    const found = select(b, compare(b, Condition.ne, vector, 0), steps, b.constant(places, count));
    return b.resize(b.node(Op.reduce, i8, [found], Op.umin), type);
  }
  let first = b.constant(type, count);
  for (let lane = count - 1; lane >= 0; lane--) {
    first = select(b, compare(b, Condition.ne, laneOf(values, vector, lane), 0), b.constant(type, lane), first);
  }
  return first;
}

/** A masked access, whose lanes lie from `address` on, or at each of its lanes. */
export interface Masked {
  /** What says which address space it is in. */
  readonly pointer: Value;
  readonly address: Node;
  readonly align: number;
  readonly mask: Node;
  /** What is stored, or what a load gives in the lanes that are off. */
  readonly value: Node;
  /** Only the lanes that are on take up memory. */
  readonly isPacked?: boolean;
}

/** Argument number `at` is the address. */
function maskedIn(values: Values, call: Call, at: number, value: Node, isPacked: boolean): Masked {
  const pointer = call.operands[at + 1];
  const hasAlignment = call.operands[at + 2].type.kind === "integer";
  const given = hasAlignment ? immediate(call, at + 1) : call.signature.parameters[at].align;
  const mask = argument(values, call, at + (hasAlignment ? 2 : 1));
  const align = given === nextPowerOfTwo(given) ? given : 1;
  return { pointer, address: addressInSpace(values, pointer), align, mask, value, isPacked };
}

function maskedLoad(signature: string, isPacked: boolean): Intrinsic {
  return [
    signature,
    (values, call) => loadMasked(values, maskedIn(values, call, 0, values.node(call.operands.at(-1)!), isPacked)),
  ];
}

function maskedStore(signature: string, isPacked: boolean): Intrinsic {
  return [
    signature,
    (values, call) => storeMasked(values, maskedIn(values, call, 1, argument(values, call, 0), isPacked)),
  ];
}

export function loadMasked(values: Values, masked: Masked): Node {
  return byTarget(values, masked, false) ?? RARE_INTRINSICS.get().loadByLanes(values, masked);
}

export function storeMasked(values: Values, masked: Masked): readonly Node[] {
  if (!byTarget(values, masked, true)) RARE_INTRINSICS.get().storeByLanes(values, masked);
  return NOTHING;
}

function byTarget(
  values: Values,
  { pointer, address, align, mask, value, isPacked }: Masked,
  isStore: boolean,
): Node | undefined {
  const lower = values.lowering.target.legality.vectors?.maskedAccess;
  if (!lower || !value.type.lanes || accessThrough(values, pointer, plainAccess(1)).addressSpace !== GENERIC) {
    return undefined;
  }
  if (address.type.element !== values.lowering.pointer) return undefined;
  const layout = isPacked ? "packed" : address.type.lanes ? "scattered" : "run";
  return lower(values.b, { isStore, layout, address, align, mask, value });
}
