/**
 * Reads and writes the operands of a line in AT&T's syntax: registers of any width, immediates and memory.
 *
 * @module
 */

import type { Register } from "../../../core/machine/register.ts";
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
import { GPR, registerName } from "../registers.ts";

export type Table = Record<string, InstructionMeaning>;

export const GENERAL_BITS = 64;

const KINDS_BY_BANK = ["general", "vector", "mask"] as const;
const BITS_BY_MODIFIER: Readonly<Record<string, number>> = { b: 8, w: 16, k: 32, q: 64, "": 64 };

const NAMED: ReadonlyMap<string | undefined, { readonly register: Register; readonly bits: number }> = new Map(
  GPR.registers.flatMap((register) =>
    Object.entries(BITS_BY_MODIFIER).map(([modifier, bits]) => [registerName(register, modifier), { register, bits }])
  ),
);

export function registerNamed(name: string): Register | undefined {
  return NAMED.get(name)?.register;
}

export function kindOf(operand: Tokens): "general" | "vector" | "mask" | "immediate" | "memory" {
  const [first] = operand;
  if (wordOf(first) === "$") return "immediate";
  if (operand.length > 1 || first.kind === "group") return "memory";
  if (first.kind !== "hole") return "general";
  if (first.holds === "register") return KINDS_BY_BANK[first.class!.bank];
  return first.holds === "immediate" ? "immediate" : "memory";
}

/** How much of its register an operand names. */
export function bitsNamed(operand: Tokens): number {
  const modifier = holeIn(operand)?.modifier;
  if (kindOf(operand) === "vector") return modifier === "g" ? 512 : modifier === "t" ? 256 : 128;
  return modifier === undefined ? NAMED.get(wordOf(operand[0]))!.bits : BITS_BY_MODIFIER[modifier];
}

/** A sum of registers is exact modulo 2 to the 64. How the linker reaches a symbol is its own affair. */
export function address(parts: AddressParts, _: number | undefined, conditions: Conditions): Bits {
  const { base, index, scale, offset, symbol, mode } = parts;
  if (mode !== "") throw new NotExpressible(`the relocation ${mode}`);
  conditions.require(v.literal(Boolean(base ?? index ?? symbol), 1), "a register or a symbol");
  conditions.require(v.fits(offset, 32), "an offset of 32 bits");
  conditions.require(v.either(...[1, 2, 4, 8].map((each) => v.eq(scale, each))), "a scale of 1, 2, 4 or 8");
  const scaled = index &&
    [1, 2, 3].reduce((others, count) => v.select(v.eq(scale, 1 << count), v.shl(index, count), others), index);
  return [symbol, base, scaled, v.low(offset, GENERAL_BITS)].filter((part) => part !== undefined).reduce(v.add);
}

/** An address is one hole, or is spelled out as in `{2:c}({1})` and `({1},{2})`. */
export function addressOf(cpu: Processor, operand: Tokens): Bits {
  const hole = holeIn(operand);
  if (operand.length === 1 && hole?.holds === "address") return cpu.address(operand);
  if (wordOf(operand[0]) === "%fs") throw new NotExpressible("a thread's own storage");
  const registers = groupIn(operand)?.operands ?? [];
  if (registers.length === 0 || registers.length > 2 || operand.length !== (hole ? 2 : 1)) {
    throw new NotExpressible(`an address in ${cpu.form.template.quoted}`);
  }
  const offset = hole ? immediate(cpu, [hole], GENERAL_BITS) : v.literal(0, GENERAL_BITS);
  return [...registers.map((each) => read(cpu, each, GENERAL_BITS)), offset].reduce(v.add);
}

/** Beside an operand of 64 bits, an immediate has 32 and a sign. Any other may be written as signed or as unsigned. */
export function immediate(cpu: Processor, operand: Tokens, bits: number): Bits {
  const value = cpu.number(operand);
  const room = Math.min(bits, 32);
  const most = bits > room ? 2 ** (room - 1) - 1 : 2 ** room - 1;
  cpu.require(v.within(value, -(2 ** (room - 1)), most), `an immediate of ${room} bits`);
  return v.low(value, bits);
}

/** A count, a lane's number or a mask of choices. */
export function controlByte(cpu: Processor, operand: Tokens): Bits {
  const value = cpu.number(operand);
  cpu.require(v.within(value, 0, 255), "an immediate from 0 to 255");
  return v.low(value, 8);
}

function requireWidth(cpu: Processor, operand: Tokens, bits: number): void {
  cpu.require(v.literal(bitsNamed(operand) === bits, 1), `a register of ${bits} bits`);
}

/** An instruction that reads fewer than 128 bits of a vector register names the narrow one. */
export function read(cpu: Processor, operand: Tokens, bits: number): Bits {
  const kind = kindOf(operand);
  if (kind === "immediate") return immediate(cpu, operand, bits);
  if (kind === "memory") return cpu.load(addressOf(cpu, operand), bits / 8);
  if (kind !== "mask") requireWidth(cpu, operand, kind === "vector" ? Math.max(bits, 128) : bits);
  return v.low(cpu.register(operand), bits);
}

/** Writing 32 bits clears the rest of a general register, and writing fewer keeps it. */
export function writeGeneral(cpu: Processor, register: Tokens | Register, value: Bits): void {
  const whole = v.widthOf(value) < 32 ? v.inserted(cpu.register(register), value) : v.zext(value, GENERAL_BITS);
  cpu.setRegister(register, whole);
}

/** Beyond what it writes of a vector or a mask register, an SSE instruction keeps the bits, and any other clears them. */
export function write(cpu: Processor, operand: Tokens, value: Bits, isSse = false): void {
  const kind = kindOf(operand);
  if (kind === "memory") return cpu.store(addressOf(cpu, operand), value);
  if (kind !== "mask") requireWidth(cpu, operand, v.widthOf(value));
  if (kind === "general") return writeGeneral(cpu, operand, value);
  const old = cpu.register(operand);
  cpu.setRegister(operand, isSse ? v.inserted(old, value) : v.zext(value, v.widthOf(old)));
}
