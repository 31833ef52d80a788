/**
 * AAPCS64, the procedure call standard of 64-bit Arm.
 *
 * @module
 */

import { plainAccess } from "../../core/dag/access.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import { Condition } from "../../core/dag/condition.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { ifElse } from "../../core/dag/structured.ts";
import {
  bf16,
  f128,
  f16,
  f32,
  f64,
  i1,
  i16,
  i32,
  i64,
  i8,
  storeBytes,
  type ValueType,
  vector,
} from "../../core/dag/value_type.ts";
import { form } from "../../core/machine/form.ts";
import { type Register, registerSet } from "../../core/machine/register.ts";
import { alignUp } from "../../core/support/bits.ts";
import { onDemand } from "../../core/support/on_demand.ts";
import type { Convention, ConventionRule, NamedUse, TypedRegister } from "../../core/target/convention.ts";
import { callRuntime } from "../../core/target/runtime_call.ts";
import type { Trampoline } from "../../core/target/target.ts";
import { keywordRules } from "../kit/conventions.ts";
import type { Legality } from "../../core/target/legality.ts";
import { perform, resultOf } from "../kit/legal.ts";
import { withSoftFloats } from "../kit/soft_float.ts";
import { vRegisters, xRegisters } from "./registers.ts";
import { FLOATS, Q, VECTORS, X } from "./views.ts";

export const RARE_CONVENTIONS = onDemand(() => import("./conventions.ts"), "rare");

const INTEGER_ARGUMENTS = xRegisters(0, 7);
const VECTOR_ARGUMENTS = vRegisters(0, 7);

const SHORT_VECTORS = [i8, i16, i32, i64, f16, bf16, f32, f64].map((lane) => vector(64 / lane.bits, lane));
/** The types of the vector registers' smaller views, which we hold in larger ones. */
const EXTRA_TYPES = [f16, bf16, ...SHORT_VECTORS, vector(8, f16), vector(8, bf16)];
const IN_VECTOR_REGISTERS = [...[...FLOATS, Q, ...VECTORS].map(({ type }) => type), ...EXTRA_TYPES];

/** An array of one type goes in consecutive registers, or else on the stack as it would lie in memory. */
const BLOCK: Omit<ConventionRule, "types" | "registers"> = {
  when: ({ isUniformArray }) => isUniformArray,
  keepsTogether: ["argument"],
  exhausts: true,
  alignOnStack: ({ askedAlign, align }) => Math.min(askedAlign || align, 16),
};

const SINGLES: readonly ConventionRule[] = [
  { types: [i32, i64], registers: INTEGER_ARGUMENTS },
  { types: IN_VECTOR_REGISTERS, registers: VECTOR_ARGUMENTS },
];

const ARGUMENTS: readonly ConventionRule[] = [
  { types: [i64], keyword: "sret", registers: xRegisters(8, 8) },
  ...keywordRules(i64, { nest: 15, swiftself: 20, swifterror: 21, swiftasync: 22 }),
  { ...BLOCK, types: [i64], registers: INTEGER_ARGUMENTS },
  { ...BLOCK, types: IN_VECTOR_REGISTERS, registers: VECTOR_ARGUMENTS },
  { types: [i64], registers: INTEGER_ARGUMENTS, keepsTogether: ["pair"], exhausts: true, alignsPairs: true },
  ...SINGLES,
];

/** A lone lane of these types is the first of a short vector. */
function widened({ lanes, element }: ValueType): ValueType | undefined {
  return lanes === 1 && [i8, i16, i32, f32].includes(element) ? vector(64 / element.bits, element) : undefined;
}

/** A `va_list`: where the next stack argument is, where each save area ends, and how far before that to read. */
const STACK = 0, INTEGER_TOP = 8, VECTOR_TOP = 16, INTEGER_OFFSET = 24, VECTOR_OFFSET = 28;
export const VA_LIST_BYTES = 32;

function remaining(registers: readonly Register[], named: NamedUse): readonly Register[] {
  return registers.slice(registers.findLastIndex((register) => named.registers.includes(register)) + 1);
}

function varargRegisters(named: NamedUse): TypedRegister[] {
  return [
    ...remaining(INTEGER_ARGUMENTS, named).map((register) => [register, i64] as const),
    ...remaining(VECTOR_ARGUMENTS, named).map((register) => [register, f128] as const),
  ];
}

function saveVarargs(b: DagBuilder, values: readonly Node[], named: NamedUse): (list: Node) => void {
  const areas = [i64, f128].map((type) => {
    const saved = values.filter((value) => value.type === type);
    const step = storeBytes(type);
    const size = saved.length * step;
    const start = b.newSlot(i64, { kind: "local", size: Math.max(size, step), align: step, offset: 0 });
    saved.forEach((value, i) => b.store(value, b.offset(start, i * step), plainAccess(step)));
    return { start, size };
  });
  const stack = b.newSlot(i64, { kind: "incoming", size: 8, align: 8, offset: alignUp(named.stackBytes, 8) });
  return (list) => {
    const set = (field: number, value: Node): void => void b.store(value, b.offset(list, field), plainAccess(4));
    const [integers, vectors] = areas;
    set(STACK, stack);
    set(INTEGER_TOP, b.offset(integers.start, integers.size));
    set(VECTOR_TOP, b.offset(vectors.start, vectors.size));
    set(INTEGER_OFFSET, b.constant(i32, -integers.size));
    set(VECTOR_OFFSET, b.constant(i32, -vectors.size));
  };
}

/** An argument that does not fit leaves the offset at zero, so all later ones of its kind are on the stack too. */
function findVararg(b: DagBuilder, list: Node, part: ValueType, count: number, onStack: (cursor: Node) => Node): Node {
  const isInteger = part === i32 || part === i64;
  const bytes = count * (isInteger ? 8 : 16);
  const field = b.offset(list, isInteger ? INTEGER_OFFSET : VECTOR_OFFSET);
  const unaligned = b.load(i32, field, plainAccess(4));
  const offset = count === 1 ? unaligned : b.binary(Op.and, b.offset(unaligned, bytes - 1), -bytes);
  return ifElse(b, b.node(Op.setcc, i1, [offset, b.constant(i32, -bytes)], Condition.sle), () => {
    b.store(b.offset(offset, bytes), field, plainAccess(4));
    const top = b.load(i64, b.offset(list, isInteger ? INTEGER_TOP : VECTOR_TOP), plainAccess(8));
    return [b.binary(Op.add, top, b.resize(offset, i64, Op.sext))];
  }, () => {
    b.store(b.constant(i32, 0), field, plainAccess(4));
    return [onStack(b.offset(list, STACK))];
  })[0];
}

/** `xpaclri` works on x30, which a function with a frame pointer has saved. */
const STRIP = form("mov x30, {1}\nhint #7\nmov {0}, x30", [X.def, X.use], { needsFramePointer: true });

export function stripSignature(b: DagBuilder, address: Node): Node {
  return resultOf(b, perform(b, STRIP, address), i64);
}

/** Only arrays of narrow integers are not kept together. */
const findVarargBlock: Convention["findVarargBlock"] = (b, list, part, count, onStack) => {
  if (part === i32) return undefined;
  const [step, offsetAt, topAt] = part === i64 ? [8, INTEGER_OFFSET, INTEGER_TOP] : [16, VECTOR_OFFSET, VECTOR_TOP];
  const field = b.offset(list, offsetAt);
  const offset = b.load(i32, field, plainAccess(4));
  return ifElse(b, b.node(Op.setcc, i1, [offset, b.constant(i32, -count * step)], Condition.sle), () => {
    b.store(b.offset(offset, count * step), field, plainAccess(4));
    const first = b.binary(Op.add, b.load(i64, b.offset(list, topAt), plainAccess(8)), b.resize(offset, i64, Op.sext));
    return Array.from({ length: count }, (_, i) => b.offset(first, i * step));
  }, () => {
    b.store(b.constant(i32, 0), field, plainAccess(4));
    return onStack(b.offset(list, STACK));
  });
};

/** `ldr x15, chain`, `ldr x17, callee` and `br x17`. */
export const TRAMPOLINE: Trampoline = {
  pieces: [[0, i32, 0x5800008f], [4, i32, 0x580000b1], [8, i32, 0xd61f0220]],
  chainAt: 16,
  calleeAt: 24,
  flush: (b, start, end, lowering) => void callRuntime(b, lowering, "__clear_cache", [start, end], []),
};

export const AAPCS64: Convention = {
  arguments: ARGUMENTS,
  results: SINGLES,
  partTypes: { extra: EXTRA_TYPES, widened },
  rareVariants: () => RARE_CONVENTIONS.get().VARIANTS,
  ignoredKeywords: ["inreg"],
  returnsResultPointer: false,
  stackSlotBytes: 8,
  stackAlign: 16,
  clobbers: registerSet([...xRegisters(0, 18), ...vRegisters(0, 7), ...vRegisters(16, 31)]),
  tailCallRegister: 9,
  spareTailCallRegister: [15, i64],
  exceptionRegisters: [0, 1],
  call: (operands, traits, callee, direct, tail, tracking) => {
    const landing = tracking?.isJumpedBackTo && !tail ? "\nhint #36" : "";
    return form(`${tail ? "b" : "bl"}${direct ? "" : "r"} {${callee}}${landing}`, operands, traits);
  },
  return: (operands, traits) => form("ret", operands, traits),
  varargRegisters,
  // A thunk cannot tell whether its callee takes an `sret` pointer.
  forwardedRegisters: (named) => [...varargRegisters(named), ...named.registers.includes(8) ? [] : [[8, i64] as const]],
  saveVarargs,
  findVararg,
  findVarargBlock,
};

/** The convention for a subtarget that may lack NEON, or all float registers. Without NEON a vector is its lanes. */
export function narrowedTo({ classes }: Legality, convention: Convention): Convention {
  if (!classes.has(f64)) return withSoftFloats(convention);
  return classes.has(VECTORS[0].type) ? convention : { ...convention, partTypes: { extra: [f16, bf16] } };
}
