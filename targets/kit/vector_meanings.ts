/**
 * What the vector instructions of PowerPC and of z/Architecture have in common. Both count a register's elements from
 * its most significant end.
 *
 * @module
 */

import { type Bits, bits as v, type InstructionMeaning } from "./meanings.ts";

export type Extension = (value: Bits, width: number) => Bits;

export function elementsOf(register: Bits, bits: number): Bits[] {
  return v.lanesOf(register, bits).reverse();
}

export function fromElements(elements: readonly Bits[]): Bits {
  return v.packed(elements.toReversed());
}

/** An instruction that writes its first operand, and reads registers. */
export function ofRegisters(apply: (...registers: Bits[]) => Bits): InstructionMeaning {
  return (cpu, [to, ...from]) => cpu.setRegister(to, apply(...from.map((operand) => cpu.register(operand))));
}

/** Like `ofRegisters`, where the last operand is a number. */
export function withNumber(apply: (number: number, ...registers: Bits[]) => Bits): InstructionMeaning {
  return (cpu, operands, line) => {
    const number = v.knownNumber(cpu.number(operands.at(-1)!));
    ofRegisters((...registers) => apply(number, ...registers))(cpu, operands.slice(0, -1), line);
  };
}

/** Which of a register's elements an instruction takes. */
export type Part = (elements: readonly Bits[]) => Bits[];

export const HIGH: Part = (elements) => elements.slice(0, elements.length / 2);
export const LOW: Part = (elements) => elements.slice(elements.length / 2);
export const EVEN: Part = (elements) => elements.filter((_, i) => i % 2 === 0);
export const ODD: Part = (elements) => elements.filter((_, i) => i % 2 === 1);

export function merging(part: Part, bits: number): InstructionMeaning {
  return ofRegisters((...sources) => {
    const [a, b] = sources.map((source) => part(elementsOf(source, bits)));
    return fromElements(a.flatMap((element, i) => [element, b[i]]));
  });
}

/** Keeps the low half of each element of two registers. */
export function packing(bits: number): InstructionMeaning {
  return ofRegisters((a, b) => fromElements(ODD(elementsOf(v.join(a, b), bits / 2))));
}

export function unpacking(part: Part, bits: number, extend: Extension): InstructionMeaning {
  return ofRegisters((a) => fromElements(part(elementsOf(a, bits)).map((element) => extend(element, 2 * bits))));
}

/** Full products, which are added to a third register if there is one. */
export function multiplying(part: Part, bits: number, extend: Extension): InstructionMeaning {
  return ofRegisters((left, right, addend = v.literal(0, 128)) => {
    const [a, b] = [left, right].map((source) => part(elementsOf(source, bits)).map((each) => extend(each, 2 * bits)));
    return fromElements(elementsOf(addend, 2 * bits).map((sum, i) => v.add(v.mul(a[i], b[i]), sum)));
  });
}

export function repeating(bits: number): InstructionMeaning {
  return withNumber((index, a) => fromElements(Array<Bits>(128 / bits).fill(elementsOf(a, bits)[index])));
}

/** Picks each byte from two registers, by the low five bits of a third's. */
export const PERMUTE: InstructionMeaning = ofRegisters((a, b, picks) =>
  v.lanewise(8, [picks], (pick) => v.chosen(v.low(pick, 5), elementsOf(v.join(a, b), 8)))
);

/** Sixteen bytes of two registers, from the one that a number says. */
export const WINDOW: InstructionMeaning = withNumber((start, a, b) => v.slice(v.join(a, b), 128 - 8 * start, 128));

/** Picks sixteen bits of a register by another's bytes, and puts them at the end of the first doubleword. */
export const GATHER_BITS: InstructionMeaning = ofRegisters((a, picks) => {
  const choices = [...elementsOf(a, 1), v.FALSE];
  return v.join(v.zext(v.lanewise(8, [picks], (pick) => v.chosen(pick, choices)), 64), v.literal(0, 64));
});
