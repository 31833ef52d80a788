/**
 * The registers that only EVEX encodings reach, and operands in them.
 *
 * @module
 */

import { totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import {
  address,
  def,
  form,
  type OperandSpec,
  type RegisterOperand,
  spelledAs,
  tied,
  use,
} from "../../../core/machine/form.ts";
import type { Moves, RegisterFile } from "../../../core/machine/machine.ts";
import type { RegisterClass } from "../../../core/machine/register.ts";
import type { Has } from "../features.ts";
import { GPR_MOVES } from "../instructions/control.ts";
import { GPR, HIGH_VECTORS, MASK_BANK, MASKS, XMM, YMM } from "../registers.ts";
import { isMask } from "./types.ts";

export const XMM32: RegisterClass = { ...XMM, name: "xmm32", registers: [...XMM.registers, ...HIGH_VECTORS] };
export const YMM32: RegisterClass = { ...XMM32, name: "ymm32", bytes: 32 };
export const ZMM: RegisterClass = { ...XMM32, name: "zmm", bytes: 64 };

const IN_LOW_REGISTERS: Readonly<Record<number, RegisterClass>> = {
  16: XMM,
  32: YMM,
  64: { ...ZMM, name: "zmm16", registers: XMM.registers },
};

/** The class of the same size that has only the first sixteen registers. */
export function inLowRegisters({ bytes }: RegisterClass): RegisterClass {
  return IN_LOW_REGISTERS[bytes];
}

export function keptLow<Spec extends OperandSpec>(spec: Spec): Spec {
  return "class" in spec && spec.class.bank === XMM.bank ? { ...spec, class: inLowRegisters(spec.class) } : spec;
}

/** Where an instruction is masked, the number of k0 means that it is not. */
export const WRITE_MASK: RegisterClass = { name: "writemask", bank: MASK_BANK, registers: MASKS.slice(1), bytes: 8 };
export const MASK: RegisterClass = { ...WRITE_MASK, name: "mask", registers: [...WRITE_MASK.registers, MASKS[0]] };

/** The class of an EVEX instruction's operand. */
export function classOf(type: ValueType): RegisterClass {
  if (isMask(type)) return MASK;
  if (type.lanes === 0 && type.kind === "integer") return GPR;
  return totalBits(type) > 256 ? ZMM : totalBits(type) > 128 ? YMM32 : XMM32;
}

function atSize(type: ValueType, spec: RegisterOperand): RegisterOperand {
  const { class: registers } = spec;
  const modifier = registers === ZMM
    ? "g"
    : registers === YMM32
    ? "t"
    : registers === GPR && type.bits <= 32
    ? "k"
    : "";
  return spelledAs(modifier, spec);
}

/** These operands are spelled at their type's size. */
export const written = (type: ValueType): RegisterOperand => atSize(type, def(classOf(type)));
export const read = (type: ValueType): RegisterOperand => atSize(type, use(classOf(type)));
export const overwritten = (type: ValueType, by = 0): RegisterOperand => atSize(type, tied(classOf(type), by));
export const writeMask: RegisterOperand = use(WRITE_MASK);

function moves(registers: RegisterClass, copy: string, access: string, modifier: string): Moves {
  const to = spelledAs(modifier, def(registers));
  const from = spelledAs(modifier, use(registers));
  return {
    copy: form(`${copy} {1}, {0}`, [to, from], { isCopy: true }),
    load: form(`${access} {1}, {0}`, [to, address(GPR)]),
    store: form(`${access} {0}, {1}`, [from, address(GPR)]),
  };
}

const MOVES_BY_BYTES: Readonly<Record<number, Moves>> = {
  16: moves(XMM32, "vmovaps", "vmovups", ""),
  32: moves(YMM32, "vmovaps", "vmovups", "t"),
  64: moves(ZMM, "vmovaps", "vmovups", "g"),
};

export function movesFor(has: Has): RegisterFile["movesFor"] {
  const move = has("avx512bw") ? "kmovq" : "kmovw";
  const ofMasks = moves(MASK, move, move, "");
  return ({ bank, bytes }) => bank === GPR.bank ? GPR_MOVES : bank === MASK_BANK ? ofMasks : MOVES_BY_BYTES[bytes];
}
