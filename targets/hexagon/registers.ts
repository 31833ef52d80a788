/**
 * The registers, and the instructions that move them. Floats live in the general ones, and 64 bits take an even register
 * and the one after it. A predicate lives only from a comparison to what reads it, so no type has that class.
 *
 * @module
 */

import {
  address,
  def,
  type Displacement,
  type Form,
  form,
  type MemoryAccess,
  type Moves,
  NO_REGISTER,
  type OffsetRange,
  type Operand,
  physical,
  type Register,
  type RegisterClass,
  type RegisterFile,
  use,
} from "../kit/mod.ts";

/** It is never allocated, so any form may use it as scratch. */
export const SCRATCH: Register = 28;
export const STACK_POINTER: Register = 29;
export const FRAME_POINTER: Register = 30;
export const LINK: Register = 31;

export function range(first: number, end: number): number[] {
  return Array.from({ length: end - first }, (_, i) => first + i);
}

/** The pair that has this register. */
export function pairOf(register: Register): Register {
  return physical(0, register >> 1, 2);
}

/** Duplexes and compounds can name r0 to r7 and r16 to r23, which come first among those that cost the same. */
const ALLOCATED = [2, 3, 4, 5, 6, 7, 0, 1, ...range(8, SCRATCH)];

export const GENERAL: RegisterClass = { name: "general", bank: 0, registers: ALLOCATED, bytes: 4 };
export const PAIR: RegisterClass = {
  name: "pair",
  bank: 0,
  registers: ALLOCATED.filter((register) => register % 2 === 0).map(pairOf),
  bytes: 8,
};
export const PREDICATE: RegisterClass = {
  name: "predicate",
  bank: 1,
  registers: range(0, 4).map((index) => physical(1, index)),
  bytes: 4,
};

/** A register's number in an instruction. A pair goes by its low half, unless the modifier is `high`. */
export function numberOf(register: Register, modifier = ""): number {
  return register % 32 + (modifier === "high" ? 1 : 0);
}

/** The modifiers `low` and `high` name the halves of a pair. */
export function nameOf(register: Register, modifier = ""): string {
  const number = numberOf(register, modifier);
  if (PREDICATE.registers.includes(register)) return `p${number}`;
  return register === pairOf(number) && modifier === "" ? `r${number + 1}:${number}` : `r${number}`;
}

/** What goes between an access's brackets, given how its parts are written. */
export function addressText(
  operands: readonly Operand[],
  at: number,
  register: (register: Register) => string,
  number: (value: number) => string,
  symbol: (place: Displacement) => string,
): string {
  const [base, index] = [operands[at] as Register, operands[at + 1] as Register];
  const place = operands[at + 2] as Displacement;
  let text = base === NO_REGISTER ? "" : register(base);
  if (index !== NO_REGISTER) text += `${text && "+"}${register(index)}<<${number(31 - Math.clz32(place.scale))}`;
  if (place.symbol) return `${text}${text && "+"}${symbol(place)}`;
  if (index !== NO_REGISTER && place.offset === 0) return text;
  return `${text}${place.mode === "post" ? "++" : "+"}${number(place.offset)}`;
}

/** What a form says to this target's own passes. */
export interface OwnTraits {
  /** The same instruction, reading its operand 0 from another member of its packet. */
  readonly dotNew?: Form;
  /** The registers that it reads and writes without their being operands. */
  readonly reads?: readonly Register[];
  readonly writes?: readonly Register[];
}

export function ownTraitsOf({ targetTraits }: Form): OwnTraits {
  return targetTraits ?? {};
}

/** An extender gives an access any offset, but assemblers round one that is no multiple of its size. */
export function anyOffset(bytes: number): OffsetRange {
  return { least: -(2 ** 31), most: 2 ** 31 - 1, step: bytes, withStep: true };
}

/** By bytes. */
export const SIZES: Readonly<Record<number, string>> = { 1: "b", 2: "h", 4: "w", 8: "d" };

/** A volatile or atomic access is not declared as one, and so keeps its order with all others. */
function declared(memory: MemoryAccess, isPlain: boolean): Pick<Form, "memory" | "offsets"> {
  return { memory: isPlain ? memory : undefined, offsets: anyOffset(memory.bytes) };
}

/** Operands: the result, and an address. */
export function loadForm(bytes: number, isUnsigned: boolean, isPlain = true): Form {
  const operands = [def(bytes === 8 ? PAIR : GENERAL), address(GENERAL)];
  return form(
    `{0} = mem${isUnsigned ? "u" : ""}${SIZES[bytes]}({1})`,
    operands,
    declared({ kind: "load", bytes }, isPlain),
  );
}

/** Operands: the value, and an address. With `half`, the value is in that half of a pair. */
export function storeForm(bytes: number, isPlain = true, half = ""): Form {
  const text = `mem${SIZES[bytes]}({1}) = {0${half && `:${half}`}}`;
  const operands = [use(bytes === 8 || half ? PAIR : GENERAL), address(GENERAL)];
  const traits = declared({ kind: "store", bytes }, isPlain);
  const dotNew = bytes === 8 || half ? undefined : form(`${text}.new`, operands, traits);
  return form(text, operands, { ...traits, targetTraits: { dotNew } satisfies OwnTraits });
}

function moves(registers: RegisterClass, copy: string, load: Form, store: Form): [RegisterClass, Moves] {
  return [registers, { copy: form(copy, [def(registers), use(registers)], { isCopy: true }), load, store }];
}

const MOVES = new Map([
  moves(GENERAL, "{0} = {1}", loadForm(4, false), storeForm(4)),
  moves(PAIR, "{0} = combine({1:high},{1:low})", loadForm(8, false), storeForm(8)),
  moves(
    PREDICATE,
    "{0} = or({1},{1})",
    form("r28 = memw({1})\n{0} = r28", [def(PREDICATE), address(GENERAL)]),
    form("r28 = {0}\nmemw({1}) = r28", [use(PREDICATE), address(GENERAL)]),
  ),
]);

export const REGISTERS: RegisterFile = {
  movesFor: (registers) => MOVES.get(registers)!,
  calleeSaved: range(16, SCRATCH),
  stackPointer: STACK_POINTER,
  framePointer: FRAME_POINTER,
  basePointer: 27,
  nameOf,
};

export function dwarfNumber(register: Register): number {
  const number = numberOf(register);
  return PREDICATE.registers.includes(register) ? 63 + number : register === pairOf(number) ? 32 + number : number;
}
