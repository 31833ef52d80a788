/**
 * Floats. Their registers also hold the integers that they convert to and from, which go to the general ones through memory.
 *
 * @module
 */

import {
  accesses,
  asm,
  bitcast,
  c,
  constant,
  def,
  type Emit,
  emit,
  type Expression,
  f32,
  f64,
  i32,
  i64,
  immediate,
  type Instruction,
  load,
  make,
  offsetFrom,
  ofType,
  Op,
  operations,
  type Output,
  p,
  type Pattern,
  pattern,
  primitive,
  type Register,
  type RegisterClass,
  type RegisterView,
  store,
  symbol,
  type Term,
  tree,
  typed,
  unsigned,
  use,
  type ValueType,
  viewOf,
  within,
  x,
  y,
} from "../../kit/mod.ts";
import type { Reach } from "../addresses.ts";
import { DOUBLE, GENERAL, REGISTERS, SCRATCH, SINGLE, STACK_POINTER, ZERO } from "../registers.ts";
import { pseudo, setAlone, TRANSFER_SLOT } from "../sequences.ts";
import { anyConstant, pure } from "./integer.ts";
import { place, transfers } from "./memory.ts";

/** One size of float register. */
interface Size {
  readonly type: ValueType;
  readonly letter: string;
  /** The integer of that size, and its letter in conversions. */
  readonly bits: ValueType;
  readonly bitsLetter: string;
  readonly registers: RegisterClass;
  readonly F: RegisterView;
}

export const FLOATS: readonly Size[] = [
  { type: f32, letter: "s", bits: i32, bitsLetter: "i", registers: SINGLE, F: viewOf(SINGLE) },
  { type: f64, letter: "d", bits: i64, bitsLetter: "x", registers: DOUBLE, F: viewOf(DOUBLE) },
];

/** The bits of the constant `c`, as a general register can have them most cheaply. */
function bitsOf({ type }: Size): Expression {
  return type === f32 ? unsigned(c, 32) : c;
}

/** Moves a register of this class, and of this size, to or from the transfer slot. */
function transfer(
  way: "load" | "store",
  registers: RegisterClass,
  { bits }: Size,
): (register: Register) => Instruction {
  const form = registers === GENERAL ? transfers(bits.bits)[way] : REGISTERS.movesFor(registers)[way];
  return (register) => make(form, register, ...offsetFrom(STACK_POINTER, TRANSFER_SLOT));
}

/** Copies bits between a general register and a float one. */
function crossing(from: RegisterClass, to: RegisterClass, size: Size): (input: Output) => Emit {
  const [write, read] = [transfer("store", from, size), transfer("load", to, size)];
  const cross = pseudo("transfer", [def(to), use(from)], {
    expand: ([target, source]) => [write(source as Register), read(target as Register)],
  });
  return (input) => emit(cross, input);
}

/** How many instructions make some bits, if no second register is needed. */
const stepsFor = primitive("stepsFor", (bits) => BigInt(setAlone(SCRATCH, bits)?.length ?? 6));

/** A constant that has few bits is made in a general register, and any other is loaded from the pool. */
function constants(size: Size, reach: Reach): Pattern[] {
  const { type, registers } = size;
  const bits = bitsOf(size);
  const [write, read] = [transfer("store", GENERAL, size), transfer("load", registers, size)];
  const made = pseudo("constant", [def(registers), immediate], {
    expand: ([target, value]) => [
      ...value === 0n ? [write(ZERO)] : [...setAlone(SCRATCH, value as bigint)!, write(SCRATCH)],
      read(target as Register),
    ],
  });
  const pooled = pseudo("pooled", [def(registers), symbol], {
    readsGlobalBase: reach.readsGlobalBase,
    expand: ([target, label], frame) => [
      ...reach.symbol(SCRATCH, label, frame),
      make(REGISTERS.movesFor(registers).load, target, ...offsetFrom(SCRATCH, 0)),
    ],
  });
  const any = reach.needsScratch ? crossing(GENERAL, registers, size)(anyConstant(bits)) : emit(pooled, c);
  return [
    pattern(typed(type, constant(c)), emit(made, bits), { when: within(stepsFor(bits), 1, type.bits / 32) }),
    pattern(typed(type, constant(c)), any),
  ];
}

function arithmetic({ type, letter, F }: Size): Pattern[] {
  const binary = { fadd: "fadd", fsub: "fsub", fmul: "fmul", fdiv: "fdiv" };
  const unary = { fneg: "fneg", fabs: "fabs", sqrt: "fsqrt" };
  return [
    ...operations(type, [x, y], binary, (name) => asm`${name}${letter} ${F(x)}, ${F(y)}, ${F.out}${pure}`),
    ...operations(type, [x], unary, (name) => asm`${name}${letter} ${F(x)}, ${F.out}${pure}`),
  ];
}

/** All that has an integer of this size in a float register. */
function integers(size: Size): Pattern[] {
  const { bits, bitsLetter, registers, F: held } = size;
  const [inward, outward] = [crossing(GENERAL, registers, size), crossing(registers, GENERAL, size)];
  const { load: loading, store: storing } = REGISTERS.movesFor(registers);
  return [
    ...accesses(size.type, bits.bits, place, { load: emit(loading, p), store: emit(storing, x, p) }),
    pattern(
      store(typed(size.type, constant(c)), place),
      emit(transfers(bits.bits).store, anyConstant(bitsOf(size)), p),
    ),
    pattern(store(typed(size.type, constant(0)), place), emit(transfers(bits.bits).clear, p), { priority: 1 }),
    pattern(typed(size.type, bitcast(ofType(bits, x))), inward(x)),
    pattern(typed(bits, bitcast(ofType(size.type, x))), outward(x)),
    ...FLOATS.flatMap(({ type, letter, F }) => {
      const toFloat = (input: Output): Emit => asm`f${bitsLetter}to${letter} ${held(input)}, ${F.out}${pure}`;
      const toInteger = asm`f${letter}to${bitsLetter} ${F(x)}, ${held.out}${pure}`;
      const truncated = typed(bits, tree(Op.fptosi, [ofType(type, x)]));
      const converted = (integer: Term): Term => typed(type, tree(Op.sitofp, [integer]));
      return [
        pattern(converted(ofType(bits, x)), toFloat(inward(x))),
        pattern(converted(typed(bits, load(place))), toFloat(emit(loading, p))),
        pattern(truncated, outward(toInteger)),
        pattern(store(truncated, place), emit(storing, toInteger, p)),
      ];
    }),
  ];
}

export function floatPatterns(reach: Reach): Pattern[] {
  const [{ F: S }, { F: D }] = FLOATS;
  const widened = (input: typeof x): Term => tree(Op.fpext, [ofType(f32, input)]);
  return [
    ...FLOATS.flatMap((size) => [...constants(size, reach), ...arithmetic(size), ...integers(size)]),
    pattern(typed(f64, tree(Op.fpext, [ofType(f32, x)])), asm`fstod ${S(x)}, ${D.out}${pure}`),
    pattern(typed(f32, tree(Op.fptrunc, [ofType(f64, x)])), asm`fdtos ${D(x)}, ${S.out}${pure}`),
    pattern(typed(f64, tree(Op.fmul, [widened(x), widened(y)])), asm`fsmuld ${S(x)}, ${S(y)}, ${D.out}${pure}`),
  ];
}
