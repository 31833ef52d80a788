/**
 * Addresses, loads and stores. An access that acquires or releases means what a plain one does, since the prover knows
 * only one thread.
 *
 * @module
 */

import {
  type AddressParts,
  type Bits,
  bits as v,
  type Conditions,
  groupIn,
  holeIn,
  type InstructionMeaning,
  NotExpressible,
  type Processor,
  type Tokens,
  wordOf,
} from "../../kit/meanings.ts";
import { extended, GENERAL_BITS, laneBitsOf, read, repeated, type Table, widthOf, write } from "./operands.ts";

const PAGE_BYTES = 4096;

const pageOf = (address: Bits): Bits => v.and(address, -PAGE_BYTES);
const withinPage = (address: Bits): Bits => v.and(address, PAGE_BYTES - 1);
const isMultiple = (value: Bits, bytes: number): Bits => v.eq(v.and(value, bytes - 1), 0);

/** Nine signed bits, or twelve unsigned ones that count whole accesses. */
export function isAccessOffset(offset: Bits, bytes: number): Bits {
  return v.or(v.fits(offset, 9), v.and(isMultiple(offset, bytes), v.within(offset, 0, 4095 * bytes)));
}

/** The offset of an access is scaled, so the linker takes only the low bits of an aligned address. */
function fromPage(page: Bits, target: Bits, bytes: number, conditions: Conditions): Bits {
  conditions.require(isMultiple(target, bytes), "an aligned symbol");
  return v.add(page, withinPage(target));
}

function targetOf({ symbol, offset, mode }: AddressParts): Bits {
  if (mode !== "") throw new NotExpressible("an address that a later pass moves to the pool");
  return v.add(symbol!, v.low(offset, GENERAL_BITS));
}

export function address(parts: AddressParts, bytes: number | undefined, conditions: Conditions): Bits {
  const { base, index, scale, offset, symbol, mode } = parts;
  if (base === undefined || bytes === undefined || symbol && index) throw new NotExpressible("such an address");
  if (symbol) return fromPage(base, targetOf(parts), bytes, conditions);
  conditions.require(v.literal(mode === "" || index !== undefined && /^[su]xtw$/.test(mode), 1), `no mode "${mode}"`);
  if (index === undefined) {
    conditions.require(isAccessOffset(offset, bytes), `an offset for ${bytes} bytes`);
    return v.add(base, v.low(offset, GENERAL_BITS));
  }
  const isScaled = v.eq(scale, bytes);
  conditions.require(v.and(v.eq(offset, 0), v.or(isScaled, v.eq(scale, 1))), "an index of bytes or of whole accesses");
  const whole = mode.endsWith("xtw") ? extended(index, mode, GENERAL_BITS) : index;
  return v.add(base, v.select(isScaled, v.shl(whole, Math.log2(bytes)), whole));
}

/** The relocation that an operand asks for, by its hole's modifier or between colons before it. */
function relocationOf(operand: Tokens): string | undefined {
  const hole = holeIn(operand);
  return hole?.holds === "symbol" ? wordOf(operand[1]) ?? hole.modifier : undefined;
}

function symbolIn(cpu: Processor, operand: Tokens, relocation: string): Bits {
  if (relocationOf(operand) !== relocation) throw new NotExpressible(`the relocation ${relocationOf(operand)}`);
  return targetOf(cpu.parts(operand));
}

/** The register, with the 16 bits of a symbol's address that a relocation such as `abs_g1_nc` names. */
export function addressPiece(cpu: Processor, operand: Tokens, whole: Bits): Bits {
  const [relocation = "", piece] = /^abs_g(\d)(_nc)?$/.exec(relocationOf(operand)!) ?? [];
  const start = 16 * Number(piece);
  return v.inserted(whole, v.slice(symbolIn(cpu, operand, relocation), start, 16), start);
}

/** The page of the symbol's entry in the GOT. The lines of one form share their processor, and so see the same. */
const entryPages = new WeakMap<Processor, Bits>();

function entryPage(cpu: Processor): Bits {
  if (!entryPages.has(cpu)) entryPages.set(cpu, pageOf(cpu.anything(GENERAL_BITS)));
  return entryPages.get(cpu)!;
}

/** What an entry in the GOT holds. There is none for a symbol with an offset. */
function fromGot(cpu: Processor, operand: Tokens, relocation: string): Bits {
  cpu.require(v.eq(cpu.parts(operand).offset, 0), "a symbol without an offset");
  return symbolIn(cpu, operand, relocation);
}

function placeOf(cpu: Processor, operand: Tokens, bytes: number): Bits {
  const [base, low] = groupIn(operand)?.operands ?? [];
  if (base === undefined) {
    return relocationOf(operand) === undefined ? cpu.address(operand, bytes) : symbolIn(cpu, operand, "");
  }
  return low ? fromPage(read(cpu, base), symbolIn(cpu, low, "low"), bytes, cpu) : read(cpu, base);
}

function loaded(cpu: Processor, operand: Tokens, bits: number): Bits {
  const [base, low] = groupIn(operand)?.operands ?? [];
  if (relocationOf(operand) === "gotPage") return fromGot(cpu, operand, "gotPage");
  if (low === undefined || relocationOf(low) !== "gotLow") return cpu.load(placeOf(cpu, operand, bits / 8), bits / 8);
  cpu.require(v.eq(read(cpu, base), entryPage(cpu)), "the page of the GOT's entry");
  return fromGot(cpu, low, "gotLow");
}

/** Without `bits`, the register says how many. */
function load(extend: typeof v.zext, bits?: number): InstructionMeaning {
  return (cpu, [to, from]) => write(cpu, to, extend(loaded(cpu, from, bits ?? widthOf(to)), widthOf(to)));
}

function store(bits?: number): InstructionMeaning {
  return (cpu, [from, to]) => {
    const value = v.low(read(cpu, from), bits ?? widthOf(from));
    cpu.store(placeOf(cpu, to, v.widthOf(value) / 8), value);
  };
}

/** `add` with the low bits of a symbol's address. */
export const addLowBits: InstructionMeaning = (cpu, [to, page, low]) =>
  write(cpu, to, fromPage(read(cpu, page), symbolIn(cpu, low, "low"), 1, cpu));

export const MEMORY: Table = {
  ...Object.fromEntries(([["", undefined], ["b", 8], ["h", 16]] as const).flatMap(([size, bits]) => [
    ...["ldr", "ldar"].map((stem) => [stem + size, load(v.zext, bits)]),
    ...["str", "stlr"].map((stem) => [stem + size, store(bits)]),
    [`ldrs${size || "w"}`, load(v.sext, bits ?? 32)],
  ])),
  ld1: load(v.zext),
  st1: store(),
  ld1r: (cpu, [to, from]) => write(cpu, to, repeated(loaded(cpu, from, laneBitsOf(to)), widthOf(to))),
  adr: (cpu, [to, label]) => write(cpu, to, symbolIn(cpu, label, "")),
  adrp: (cpu, [to, label]) =>
    write(cpu, to, relocationOf(label) === "gotPage" ? entryPage(cpu) : pageOf(symbolIn(cpu, label, "page"))),
};
