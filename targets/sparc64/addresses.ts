/**
 * How symbols, pooled constants and jump tables are reached: through the GOT, or by their absolute addresses.
 *
 * With `-K PIC`, assemblers take `%hi` and `%lo` to mean the GOT. No sequence here uses those two, so that the code is
 * the same however it is assembled.
 *
 * @module
 */

import {
  def,
  type Displacement,
  displacement,
  type Form,
  form,
  type Frame,
  type Instruction,
  make,
  type Operand,
  type OperandSpec,
  type Register,
  runtimeSymbol,
  symbol,
  table,
  use,
} from "../kit/mod.ts";
import { GENERAL, SCRATCH } from "./registers.ts";
import { ADD, addOffset, OR, PURE, SLLX } from "./sequences.ts";

/** Puts the address of a label in a register. */
type SetAddress = (target: Register, label: Operand, frame: Frame) => Instruction[];

/** One way to reach things. */
export interface Reach {
  readonly readsGlobalBase: boolean;
  /** The scratch register cannot be its target, even for a label without an offset. */
  readonly needsScratch?: boolean;
  /** For a symbol with any offset, or a pooled constant. */
  readonly symbol: SetAddress;
  readonly table: SetAddress;
}

/** Operands: the result and the label. */
export function upperPart(operator: string, label: OperandSpec = symbol): Form {
  return form(`sethi %${operator}({1}), {0}`, [def(GENERAL), label], PURE);
}

/** Operands: the result, a register and the label. */
export function lowerPart(mnemonic: string, operator: string, label: OperandSpec = symbol): Form {
  return form(`${mnemonic} {1}, %${operator}({2}), {0}`, [def(GENERAL), use(GENERAL), label], PURE);
}

/** A load from the GOT that the linker may turn into something cheaper. Operands: the result, the base, the index, the label. */
export function markedLoad(operator: string, label: OperandSpec = symbol): Form {
  return form(`ldx [{1}+{2}], {0}, %${operator}({3})`, [def(GENERAL), use(GENERAL), use(GENERAL), label], PURE);
}

function fromGot(kind: OperandSpec): SetAddress {
  const upper = upperPart("gdop_hix22", kind);
  const lower = lowerPart("xor", "gdop_lox10", kind);
  const load = markedLoad("gdop", kind);
  return (target, label, { globalBase }) => [
    make(upper, target, label),
    make(lower, target, target, label),
    make(load, target, globalBase!, target, label),
  ];
}

/** Adds a symbol's offset afterwards, unless the linker `takes` it. */
function withOffset(set: SetAddress, takes: (offset: number) => boolean): SetAddress {
  return (target, label, frame) => {
    const { offset } = label as Displacement;
    if (takes(offset)) return set(target, label, frame);
    const bare = displacement({ ...label as Displacement, offset: 0 });
    return [...set(target, bare, frame), ...addOffset(target, target, offset)];
  };
}

/** For position-independent code. */
export function throughGot(): Reach {
  return {
    readsGlobalBase: true,
    symbol: withOffset(fromGot(symbol), (offset) => offset === 0),
    table: fromGot(table),
  };
}

function in44Bits(kind: OperandSpec): SetAddress {
  const upper = upperPart("h44", kind);
  const [middle, lower] = ["m44", "l44"].map((operator) => lowerPart("or", operator, kind));
  return (target, label) => [
    make(upper, target, label),
    make(middle, target, target, label),
    make(SLLX, target, target, 12n),
    make(lower, target, target, label),
  ];
}

/** For a program that lies in the lowest 16 TiB. A negative offset might lead out of those. */
export function absolute44(): Reach {
  return {
    readsGlobalBase: false,
    symbol: withOffset(in44Bits(symbol), (offset) => offset >= 0),
    table: in44Bits(table),
  };
}

function in64Bits(kind: OperandSpec): SetAddress {
  const [top, third] = ["hh", "lm"].map((operator) => upperPart(operator, kind));
  const [second, last] = ["hm", "l44"].map((operator) => lowerPart("or", operator, kind));
  return (target, label) => [
    make(top, target, label),
    make(second, target, target, label),
    make(SLLX, target, target, 32n),
    make(third, SCRATCH, label),
    make(OR, target, target, SCRATCH),
    // Two of these twelve bits are there already.
    make(last, target, target, label),
  ];
}

/** For a program that lies anywhere. */
export function absolute64(): Reach {
  return { readsGlobalBase: false, needsScratch: true, symbol: in64Bits(symbol), table: in64Bits(table) };
}

const READ_PC = form("rd %pc, {0}", [def(GENERAL)]);
const [PC_UPPER, PC_LOWER] = [upperPart("pc22"), lowerPart("or", "pc10")];

/** The GOT lies less than 4 GiB above the code. */
export function setGlobalBase(target: Register): Instruction[] {
  const from = (offset: number): Displacement =>
    displacement({ symbol: runtimeSymbol("_GLOBAL_OFFSET_TABLE_"), offset });
  return [
    make(READ_PC, SCRATCH),
    make(PC_UPPER, target, from(4)),
    make(PC_LOWER, target, target, from(8)),
    make(ADD, target, target, SCRATCH),
  ];
}
