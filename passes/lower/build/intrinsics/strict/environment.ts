/**
 * Intrinsics that read and write the floating-point environment: the rounding mode, all modes, or modes and flags.
 *
 * The modes or the environment are one integer, in which each of the target's registers has an equal share, the first
 * lowest. At the width of C's `femode_t` or `fenv_t`, that is the GNU C library's layout.
 *
 * @module
 */

import { plainAccess } from "../../../../../core/dag/access.ts";
import type { DagBuilder } from "../../../../../core/dag/builder.ts";
import { constantOf, type Node } from "../../../../../core/dag/dag.ts";
import { Op } from "../../../../../core/dag/op.ts";
import { f32, i32, storeBytes, type ValueType } from "../../../../../core/dag/value_type.ts";
import { lowMask } from "../../../../../core/support/bits.ts";
import { refuse } from "../../../../../core/support/refusal.ts";
import type { FloatEnvironment, FloatRegister } from "../../../../../core/target/processor_state.ts";
import type { Values } from "../../values.ts";
import { argument, type Intrinsic, type IntrinsicTable, NOTHING } from "../intrinsic.ts";

/** In C's `FLT_ROUNDS`. */
const TO_NEAREST = 1;
const SAVED = plainAccess(4);

/** A function that keeps no floats in registers has none. */
export function floatEnvironmentOf({ b, lowering: { target } }: Values): FloatEnvironment | undefined {
  const { floats, obstacleToFloats } = target.state?.() ?? {};
  if (obstacleToFloats) refuse(`Cannot reach the floating-point environment: ${obstacleToFloats}`, b.position);
  return target.legality.classes.has(f32) ? floats : undefined;
}

export function environmentIntrinsics(): IntrinsicTable {
  return {
    "get.rounding": ["i32", (values) => {
      const { b } = values;
      const register = floatEnvironmentOf(values)?.registers.find(({ rounding }) => rounding);
      return register ? readRounding(b, register) : b.constant(i32, TO_NEAREST);
    }],
    "set.rounding": setter("i32", ({ b }, { registers }, mode) => {
      for (const register of registers) if (register.rounding) writeRounding(b, register, mode);
    }),
    "get.fpmode": getter(({ b }, environment, type) =>
      pack(b, controlling(environment), type, (register) => b.binary(Op.and, register.read(b), register.modes))
    ),
    "set.fpmode": setter("size", ({ b }, environment, modes) => {
      unpack(b, controlling(environment), modes, (register, value) => writeField(b, register, register.modes, value));
    }),
    "reset.fpmode": resetter((b, environment) => {
      for (const each of controlling(environment)) writeField(b, each, each.modes, b.constant(i32, each.initial));
    }),
    "get.fpenv": getter((values, { registers, saved }, type) => {
      const { b } = values;
      if (!saved) return pack(b, registers, type, ({ read }) => read(b));
      const address = buffer(values, type, saved.bytes);
      saved.save(b, address);
      return b.load(type, address, SAVED);
    }),
    "set.fpenv": setter("size", (values, { registers, saved }, whole) => {
      const { b } = values;
      if (!saved) return unpack(b, registers, whole, ({ write }, value) => write(b, value));
      const address = buffer(values, whole.type, saved.bytes);
      b.store(whole, address, SAVED);
      saved.restore(b, address);
    }),
    "reset.fpenv": resetter((b, { registers, saved }) => {
      if (saved) return saved.reset(b);
      for (const { write, initial } of registers) write(b, b.constant(i32, initial));
    }),
  };
}

function required(values: Values): FloatEnvironment {
  const { b, lowering } = values;
  return floatEnvironmentOf(values) ??
    refuse(`Cannot reach the floating-point environment: this ${lowering.target.name} processor has none`, b.position);
}

function getter(read: (values: Values, environment: FloatEnvironment, type: ValueType) => Node): Intrinsic {
  return ["size", (values, _, type) => read(values, required(values), type)];
}

function setter(word: string, write: (values: Values, environment: FloatEnvironment, value: Node) => void): Intrinsic {
  return [`void ${word}`, (values, call) => {
    write(values, required(values), argument(values, call, 0));
    return NOTHING;
  }];
}

/** Without an environment, nothing has left its default. */
function resetter(reset: (b: DagBuilder, environment: FloatEnvironment) => void): Intrinsic {
  return ["void", (values) => {
    const environment = floatEnvironmentOf(values);
    if (environment) reset(values.b, environment);
    return NOTHING;
  }];
}

function controlling({ registers }: FloatEnvironment): FloatRegister[] {
  return registers.filter(({ modes }) => modes !== 0);
}

/** Entry `index` of a list of at most eight small numbers, which one constant holds in four bits each. */
function lookUp(b: DagBuilder, entries: readonly number[], index: Node): Node {
  const table = b.constant(i32, entries.reduceRight((packed, entry) => packed << 4 | entry, 0));
  return b.binary(Op.and, b.binary(Op.lshr, table, b.binary(Op.shl, index, 2)), 7);
}

function readRounding(b: DagBuilder, { read, rounding }: FloatRegister): Node {
  const { at, bits, codes } = rounding!;
  const modes = codes.map((_, code) => codes.indexOf(code));
  return lookUp(b, modes, b.binary(Op.and, b.binary(Op.lshr, read(b), at), lowMask(bits)));
}

function writeRounding(b: DagBuilder, register: FloatRegister, mode: Node): void {
  const { at, bits, codes } = register.rounding!;
  const known = constantOf(mode);
  if (known !== undefined && codes[Number(known)] === undefined) {
    refuse(`Cannot set the rounding mode ${known}: this processor has only 0 to ${codes.length - 1}`, b.position);
  }
  writeField(b, register, 2 ** bits - 1 << at, b.binary(Op.shl, lookUp(b, codes, mode), at));
}

/** Gives the bits in the mask the values that they have in `value`. */
function writeField(b: DagBuilder, { read, write }: FloatRegister, mask: number, value: Node): void {
  write(b, b.binary(Op.or, b.binary(Op.and, read(b), ~mask), b.binary(Op.and, value, mask)));
}

function refuseWidth(b: DagBuilder, type: ValueType, bits: number): never {
  refuse(`Cannot keep this floating-point state in an ${type.name}: it takes an i${bits}`, b.position);
}

/** How many of the type's bits each register gets. */
function shareOf(b: DagBuilder, registers: readonly FloatRegister[], type: ValueType): number {
  const share = Math.min(Math.floor(type.bits / registers.length), i32.bits);
  const needed = Math.max(...registers.map(({ bits }) => bits));
  return share >= needed ? share : refuseWidth(b, type, needed * registers.length);
}

function pack(
  b: DagBuilder,
  registers: readonly FloatRegister[],
  type: ValueType,
  valueOf: (register: FloatRegister) => Node,
): Node {
  const share = shareOf(b, registers, type);
  const parts = registers.map((register, i) => b.binary(Op.shl, b.resize(valueOf(register), type), i * share));
  return parts.reduce((whole, part) => b.binary(Op.or, whole, part));
}

function unpack(
  b: DagBuilder,
  registers: readonly FloatRegister[],
  whole: Node,
  take: (register: FloatRegister, value: Node) => void,
): void {
  const share = shareOf(b, registers, whole.type);
  registers.forEach((register, i) => take(register, b.resize(b.binary(Op.lshr, whole, i * share), i32)));
}

function buffer({ b, lowering }: Values, type: ValueType, bytes: number): Node {
  if (type.bits < 8 * bytes) refuseWidth(b, type, 8 * bytes);
  return b.newSlot(lowering.pointer, { kind: "local", size: storeBytes(type), align: SAVED.align, offset: 0 });
}
