/**
 * Sums and logic, a byte at a time.
 *
 * @module
 */

import {
  add,
  address,
  c,
  constant,
  def,
  type Displacement,
  emit,
  type Form,
  i16,
  immediate,
  namesCode,
  neg,
  Op,
  type Pattern,
  pattern,
  type Register,
  type RegisterClass,
  s,
  symbol,
  symbolLeaf,
  tied,
  tree,
  typed,
  use,
  type ValueType,
  x,
  y,
} from "../../kit/mod.ts";
import { type Byte, type ByteWriter, type Expansion, pseudo, registersOf, split } from "../bytes/writer.ts";
import { MOST_DISPLACEMENT } from "../frame.ts";
import {
  ADC,
  ADD,
  AND,
  ANDI,
  Branch,
  BST,
  COM,
  DEC,
  EOR,
  INC,
  LDD,
  NEG,
  OR,
  ORI,
  SBC,
  SBCI,
  SBCI_SYMBOL,
  SUB,
  SUBI,
  SUBI_SYMBOL,
} from "../instructions.ts";
import { CLASSES, isUpper, PAIR, TEMPORARY, Y } from "../registers.ts";

/** The instruction for the lowest byte, and that for each of the others. */
export type Chain = readonly [first: Form, next: Form];

export function chain(w: ByteWriter, [first, next]: Chain, targets: readonly Register[], bytes: readonly Byte[]): void {
  targets.forEach((target, i) => w.inRegister(bytes[i], (source) => w.emit(i === 0 ? first : next, target, source)));
}

/** The machine can only subtract a constant. Low bytes that are zero change nothing. */
export function addConstant(w: ByteWriter, all: readonly Register[], value: bigint): void {
  const start = split(value, all.length).findIndex((byte) => byte !== 0n);
  if (start < 0) return;
  const targets = all.slice(start);
  const addend = BigInt.asIntN(8 * targets.length, value >> BigInt(8 * start));
  const opposite = split(-addend, targets.length);
  const subtracting = (): void =>
    targets.forEach((target, i) => {
      if (isUpper(target)) w.emit(i === 0 ? SUBI : SBCI, target, opposite[i]);
      else w.inRegister(opposite[i], (source) => w.emit(i === 0 ? SUB : SBC, target, source));
    });
  if (targets.length === 1 && (addend === 1n || addend === -1n)) w.emit(addend > 0n ? INC : DEC, targets[0]);
  else w.shortest([subtracting, () => chain(w, [ADD, ADC], targets, split(addend, targets.length))]);
}

/** Assemblers cannot negate the address of a stub. */
const addSymbol: Expansion = (w, [target, , operand]) => {
  const targets = registersOf(target);
  const place = operand as Displacement;
  if (!isUpper(targets[0]) || namesCode(place.symbol!)) return chain(w, [ADD, ADC], targets, split(place, 2));
  w.emit(SUBI_SYMBOL, targets[0], { ...place, mode: "-lo8" });
  w.emit(SBCI_SYMBOL, targets[1], { ...place, mode: "-hi8" });
};

/** Does a logical operation with a constant on one byte. */
function withMask(w: ByteWriter, form: Form, target: Register, mask: Byte): void {
  if (mask === (form === AND ? 0xffn : 0n)) return;
  if (mask === (form === AND ? 0n : 0xffn)) return form === EOR ? w.emit(COM, target) : w.set(target, mask);
  if (isUpper(target) && form !== EOR) w.emit(form === AND ? ANDI : ORI, target, mask);
  else if (isUpper(target) && mask === 0x80n) w.emit(SUBI, target, mask);
  else w.inRegister(mask, (source) => w.emit(form, target, source));
}

/** Complementing the higher bytes and taking -1 from them adds the carry that the lowest leaves. */
function negate(w: ByteWriter, [low, ...rest]: readonly Register[]): void {
  w.each(COM, rest);
  w.emit(NEG, low);
  if (rest.every(isUpper)) return rest.forEach((byte) => w.emit(SBCI, byte, 0xffn));
  w.inRegister(0xffn, (ones) => rest.forEach((byte) => w.emit(SBC, byte, ones)));
}

const absolute: Expansion = (w, [target]) => {
  w.emit(BST, registersOf(target).at(-1)!, 7n);
  w.when(Branch.ts, () => negate(w, registersOf(target)));
};

/** The second operand may stay in its spill slot, which spares a wide run of registers. */
function binary(name: string, links: Chain, registers: RegisterClass, commutes: boolean): Form {
  const fromSlot: Expansion = (w, [target, , base, , place]) => {
    const targets = registersOf(target);
    w.frame.reach(w, base as Register, (place as Displacement).offset, MOST_DISPLACEMENT + 1 - targets.length, (at) => {
      targets.forEach((byte, i) => {
        w.emit(LDD, TEMPORARY, Y, BigInt(at + i));
        w.emit(links[Math.min(i, 1)], byte, TEMPORARY);
      });
    });
  };
  const result = [def(registers), tied(registers)];
  return pseudo(
    name,
    [...result, use(registers)],
    (w, [target, , source]) => chain(w, links, registersOf(target), registersOf(source)),
    {
      commutes: commutes ? [1, 2] : undefined,
      folded: { operand: 2, form: pseudo(name, [...result, address(PAIR)], fromSlot) },
    },
  );
}

function patternsFor(type: ValueType, registers: RegisterClass): Pattern[] {
  const result = [def(registers), tied(registers)];
  const chains: readonly (readonly [Op, Chain])[] = [
    [Op.add, [ADD, ADC]],
    [Op.sub, [SUB, SBC]],
    [Op.and, [AND, AND]],
    [Op.or, [OR, OR]],
    [Op.xor, [EOR, EOR]],
  ];
  const masking = (form: Form): Expansion => (w, [target, , mask]) =>
    registersOf(target).forEach((byte, i) => withMask(w, form, byte, split(mask, registers.bytes)[i]));
  const adding = (sign: bigint): Expansion => (w, [target, , value]) =>
    addConstant(w, registersOf(target), sign * (value as bigint));
  return [
    ...chains.flatMap(([op, links]) => {
      const expand = op === Op.add ? adding(1n) : op === Op.sub ? adding(-1n) : masking(links[0]);
      const withConstant = pseudo(Op[op], [...result, immediate], expand, {
        addsImmediate: op === Op.add ? 1 : undefined,
      });
      return [
        pattern(typed(type, tree(op, [x, y])), emit(binary(Op[op], links, registers, op !== Op.sub), x, y)),
        pattern(typed(type, tree(op, [x, constant(c)])), emit(withConstant, x, c)),
      ];
    }),
    pattern(typed(type, neg(x)), emit(pseudo("neg", result, (w, [target]) => negate(w, registersOf(target))), x)),
    pattern(typed(type, tree(Op.abs, [x])), emit(pseudo("abs", result, absolute), x)),
  ];
}

export function arithmeticPatterns(): Pattern[] {
  return [
    ...[...CLASSES].flatMap(([type, registers]) => patternsFor(type, registers)),
    pattern(typed(i16, add(x, symbolLeaf)), emit(pseudo("add", [def(PAIR), tied(PAIR), symbol], addSymbol), x, s)),
  ];
}
