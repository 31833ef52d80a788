/**
 * Products and quotients. The multiplier, where there is one, leaves two bytes' product in r0 and r1. The rest is for
 * libgcc's helpers, which take registers of their own and destroy few others.
 *
 * @module
 */

import {
  c,
  constant,
  def,
  earlyDef,
  emit,
  type Features,
  type Form,
  form,
  i16,
  i32,
  i8,
  immediate,
  mul,
  ofType,
  Op,
  type Pattern,
  pattern,
  type Register,
  registerSet,
  sext,
  sub,
  tree,
  typed,
  use,
  type ValueType,
  within,
  x,
  y,
  zext,
} from "../../kit/mod.ts";
import { type Byte, type ByteWriter, type Expansion, pseudo, registersOf, split } from "../bytes/writer.ts";
import { ADD, Branch, BST, CLR, MUL, MULS, SUB } from "../instructions.ts";
import { BYTE, CLASSES, isUpper, PAIR, r, TEMPORARY, type Width, ZERO } from "../registers.ts";

const PRODUCT = [TEMPORARY, ZERO];

function multiply(w: ByteWriter, factor: Register, byte: Byte, take: () => void): void {
  w.inRegister(byte, (other) => w.emit(MUL, factor, other));
  take();
  w.emit(CLR, ZERO);
}

/** The low bytes of the product of two bytes, or of two words. */
const product: Expansion = (w, [target, left, right]) => {
  const [targets, factors] = [target, left].map(registersOf);
  const bytes = split(right, factors.length);
  multiply(w, factors[0], bytes[0], () => w.move(targets, PRODUCT));
  if (factors.length === 1) return;
  for (const [factor, byte] of [[factors[0], bytes[1]], [factors[1], bytes[0]]] as const) {
    if (byte === 1n || byte === 0xffn) w.emit(byte === 1n ? ADD : SUB, targets[1], factor);
    else if (byte !== 0n) multiply(w, factor, byte, () => w.emit(ADD, targets[1], TEMPORARY));
  }
};

/** Reading a negative factor as unsigned adds the other factor to the high byte. */
const signedProduct: Expansion = (w, [target, ...factors]) => {
  const areUpper = factors.every((factor) => isUpper(factor as Register));
  w.emit(areUpper ? MULS : MUL, ...factors);
  for (const [factor, other] of areUpper ? [] : [factors, factors.toReversed()]) {
    w.emit(BST, factor, 7n);
    w.when(Branch.ts, () => w.emit(SUB, ZERO, other));
  }
  w.move(registersOf(target), PRODUCT);
  w.emit(CLR, ZERO);
};

function withMultiplier(): Pattern[] {
  const widening = [def(PAIR), use(BYTE), use(BYTE)];
  const unsigned = pseudo("mul", widening, product);
  const signed = pseudo("muls", widening, signedProduct);
  const [left, right] = [x, y].map((factor) => ofType(i8, factor));
  const free = { recompute: true };
  return [
    ...([[i8, def(BYTE), BYTE], [i16, earlyDef(PAIR), PAIR]] as const).flatMap(([type, result, registers]) => [
      pattern(typed(type, mul(x, y)), emit(pseudo("mul", [result, use(registers), use(registers)], product), x, y)),
      pattern(
        typed(type, mul(x, constant(c))),
        emit(pseudo("mul", [result, use(registers), immediate], product), x, c),
      ),
    ]),
    pattern(typed(i16, mul(zext(left), zext(right))), emit(unsigned, x, y), free),
    pattern(typed(i16, mul(sext(left), sext(right))), emit(signed, x, y), free),
  ];
}

/** A value's type, and its first register. */
type Pin = readonly [ValueType, number];

/** The first result is the instruction's value. `yields` lets a quotient and its remainder share a call. */
function helper(
  name: string,
  features: Features,
  results: readonly Pin[],
  operands: readonly Pin[],
  destroyed: readonly number[],
  yields?: readonly string[],
): Form {
  const pinned = (role: typeof use) => ([type, number]: Pin) =>
    role(CLASSES.get(type)!, r(number, type.bits / 8 as Width));
  const isFar = features.has("jmpcall");
  return form(`${isFar ? "call" : "rcall"} ${name}`, [...results.map(pinned(def)), ...operands.map(pinned(use))], {
    size: isFar ? 4 : 2,
    clobbers: registerSet([0, ...destroyed].map((number) => r(number))),
    writesFlags: true,
    yields: yields && { values: yields, isSymmetric: false },
  });
}

/** A type, its name in libgcc, the first registers of the dividend, the divisor, the quotient and the remainder, and others destroyed. */
const DIVISIONS = [
  [i8, "qi", 24, 22, 24, 25, [22, 23]],
  [i16, "hi", 24, 22, 22, 24, [21, 26, 27]],
  [i32, "si", 22, 18, 18, 22, [26, 27, 30, 31]],
] as const;

function divisions(features: Features): Pattern[] {
  return DIVISIONS.flatMap(([type, mode, dividend, divisor, quotient, remainder, destroyed]) =>
    ([["u", Op.udiv, Op.urem], ["", Op.sdiv, Op.srem]] as const).flatMap(([sign, divide, remain]) => {
      const name = `__${sign}divmod${mode}4`;
      const giving = (...results: number[]): Form =>
        helper(
          name,
          features,
          results.map((number) => [type, number]),
          [[type, dividend], [type, divisor]],
          destroyed,
          results.map((number) => `${name} ${number}`),
        );
      const rest = emit(giving(remainder, quotient), x, y);
      return [
        pattern(typed(type, tree(divide, [x, y])), emit(giving(quotient, remainder), x, y)),
        pattern(typed(type, tree(remain, [x, y])), rest),
        pattern(typed(type, sub(x, mul(tree(divide, [x, y]), y))), rest, { recompute: true }),
      ];
    })
  );
}

function byHelpers(features: Features): Pattern[] {
  const plain = (type: ValueType, mode: string, left: number, right: number, destroyed: readonly number[]): Pattern =>
    pattern(
      typed(type, mul(x, y)),
      emit(helper(`__mul${mode}3`, features, [[type, left]], [[type, left], [type, right]], destroyed), x, y),
    );
  const long = plain(i32, "si", 22, 18, [18, 19, 20, 21, 26, 27, 30, 31]);
  if (!features.has("mul")) return [plain(i8, "qi", 24, 22, [22]), plain(i16, "hi", 24, 22, [21, 22, 23]), long];

  const word = pseudo(
    "set",
    [def(PAIR), immediate],
    (w, [target, value]) => w.move(registersOf(target), split(value, 2)),
  );
  const widening = ([["u", zext, 0, 0xffff], ["", sext, -0x8000, 0x7fff]] as const).flatMap(
    ([sign, extend, least, most]) => {
      const call = helper(`__${sign}mulhisi3`, features, [[i32, 22]], [[i16, 18], [i16, 26]], []);
      const [left, right] = [x, y].map((factor) => extend(ofType(i16, factor)));
      return [
        pattern(typed(i32, mul(left, right)), emit(call, x, y), { recompute: true }),
        pattern(typed(i32, mul(left, constant(c))), emit(call, x, emit(word, c)), {
          when: within(c, least, most),
          recompute: true,
        }),
      ];
    },
  );
  return [long, ...widening];
}

export function productPatterns(features: Features): Pattern[] {
  return [...features.has("mul") ? withMultiplier() : [], ...byHelpers(features), ...divisions(features)];
}
