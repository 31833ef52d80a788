/**
 * What takes several instructions, or depends on the frame. A _pseudo-instruction_ stands for such a sequence until the
 * frame is laid out. So the allocator can repeat it as one, and its last instruction can still fill a delay slot.
 *
 * @module
 */

import {
  def,
  type Form,
  form,
  type Frame,
  immediate,
  type Instruction,
  make,
  type Operand,
  type OperandSpec,
  type Register,
  trailingZeros,
  type Traits,
  use,
} from "../kit/mod.ts";
import { GENERAL, SCRATCH, STACK_BIAS } from "./registers.ts";

type Expansion = (operands: readonly Operand[], frame: Frame) => readonly Instruction[];

/** A form's `targetTraits`. */
export interface OwnTraits {
  /** Set for a pseudo-instruction. */
  readonly expand?: Expansion;
  /** It needs the frame's `globalBase`. */
  readonly readsGlobalBase?: boolean;
}

export function ownTraits({ targetTraits }: Form): OwnTraits | undefined {
  return targetTraits;
}

export function pseudo(name: string, specs: readonly OperandSpec[], own: OwnTraits, traits: Traits = {}): Form {
  return form(`${name} ${specs.map((_, index) => `{${index}}`).join(", ")}`, specs, { ...traits, targetTraits: own });
}

export const PURE: Traits = { isPure: true };

/** Operands: the result, and two registers. */
export function withRegister(mnemonic: string, traits: Traits = {}): Form {
  return form(`${mnemonic} {1}, {2}, {0}`, [def(GENERAL), use(GENERAL), use(GENERAL)], { ...PURE, ...traits });
}

/** Operands: the result, a register and a number. */
export function withImmediate(mnemonic: string, traits: Traits = {}): Form {
  return form(`${mnemonic} {1}, {2}, {0}`, [def(GENERAL), use(GENERAL), immediate], { ...PURE, ...traits });
}

/** For a sum or a difference, which an instruction that tests it for overflow can stand in for. */
export function yielding(name: "add" | "sub"): Traits {
  return { yields: { values: [name], isSymmetric: name === "add" } };
}

export const ADD: Form = withRegister("add", yielding("add"));
export const SUB: Form = withRegister("sub", yielding("sub"));
export const OR: Form = withRegister("or");
export const ADD_IMMEDIATE: Form = withImmediate("add", yielding("add"));
export const [SLLX, SRLX] = ["sllx", "srlx"].map((mnemonic) => withImmediate(mnemonic));
const [OR_IMMEDIATE, XOR_IMMEDIATE] = ["or", "xor"].map((mnemonic) => withImmediate(mnemonic));
export const [MOVE_IMMEDIATE, SETHI] = ["mov", "sethi"].map((mnemonic) =>
  form(`${mnemonic} {1}, {0}`, [def(GENERAL), immediate], PURE)
);

export function fitsImmediate(value: bigint | number): boolean {
  return value >= -4096 && value < 4096;
}

/** Makes a value whose high half is all zeros or all ones, in one or two instructions. */
function setWord(target: Register, value: bigint): Instruction[] | undefined {
  if (fitsImmediate(value)) return [make(MOVE_IMMEDIATE, target, value)];
  const low = value & 1023n;
  if (value >> 32n === -1n) {
    return [make(SETHI, target, ~value >> 10n), make(XOR_IMMEDIATE, target, target, low - 1024n)];
  }
  if (value >> 32n !== 0n) return undefined;
  return [make(SETHI, target, value >> 10n), ...low === 0n ? [] : [make(OR_IMMEDIATE, target, target, low)]];
}

/** Makes a word, and then shifts it into place. */
function setShifted(target: Register, value: bigint): Instruction[] | undefined {
  const zeros = BigInt(trailingZeros(value, 64));
  // `sethi` gives ten zeros for nothing.
  const ways = [zeros, zeros - 10n].filter((count) => count > 0n).flatMap((count) =>
    [value, BigInt.asUintN(64, value)].map((bits) =>
      setWord(target, bits >> count)?.concat(make(SLLX, target, target, count))
    )
  );
  if (value > 0n && (value & value + 1n) === 0n) {
    ways.push([make(MOVE_IMMEDIATE, target, -1n), make(SRLX, target, target, BigInt(64 - value.toString(2).length))]);
  }
  return ways.filter((way) => way !== undefined).sort((a, b) => a.length - b.length)[0];
}

/** Makes a signed value of 64 bits without a second register, if that can be done in three instructions. */
export function setAlone(target: Register, value: bigint): Instruction[] | undefined {
  return setWord(target, value) ?? setShifted(target, value);
}

/** Makes any signed value of 64 bits. It may use the scratch register. */
export function setConstant(target: Register, value: bigint): Instruction[] {
  const alone = setAlone(target, value);
  if (alone) return alone;
  const small = BigInt.asIntN(13, value);
  const nearly = setAlone(target, BigInt.asIntN(64, value - small));
  if (nearly) return [...nearly, make(ADD_IMMEDIATE, target, target, small)];
  const low = BigInt.asUintN(32, value);
  return [...setAlone(target, value - low)!, ...setWord(SCRATCH, low)!, make(OR, target, target, SCRATCH)];
}

/** `target = base + offset`. Unless the offset fits an immediate, the base is not the scratch register. */
export function addOffset(target: Register, base: Register, offset: number): Instruction[] {
  if (fitsImmediate(offset)) return [make(ADD_IMMEDIATE, target, base, BigInt(offset))];
  return [...setAlone(SCRATCH, BigInt(Math.abs(offset)))!, make(offset < 0 ? SUB : ADD, target, base, SCRATCH)];
}

/**
 * The offset from the stack pointer of eight bytes that any sequence may use: the slot of a callee's first argument,
 * which lies unused between calls. A leaf without a frame finds its own there, and that is its own to write.
 */
export const TRANSFER_SLOT: number = STACK_BIAS + 128;
