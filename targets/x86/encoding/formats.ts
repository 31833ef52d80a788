/**
 * How an instruction's bytes are laid out: prefixes, REX or VEX, the opcode, ModRM, SIB, and a displacement.
 *
 * An opcode here is its last byte, plus its map and its mandatory prefix as VEX numbers them.
 *
 * @module
 */

import { type CodeBuffer, isSigned } from "../../../core/machine/encoding.ts";
import { NO_REGISTER } from "../../../core/machine/register.ts";
import { misfit, type Variant } from "../../../core/machine/variants.ts";
import { DataFixup, type FixupKind } from "../../../core/object/fixup.ts";
import { RBP, RSP } from "../registers.ts";
import { type Argument, argument } from "./arguments.ts";
import { Fixup, GOT_NAME } from "./fixups.ts";

/** Takes the operands in the order in which they are written. */
export type Encoder = (out: CodeBuffer, a: Argument, b: Argument, c: Argument, d: Argument) => void;
export type Variants = Variant<Encoder>[];

export const MAP_0F = 1 << 8;
export const MAP_38 = 2 << 8;
export const MAP_3A = 3 << 8;
export const PREFIX_66 = 1 << 10;
export const PREFIX_F3 = 2 << 10;
export const PREFIX_F2 = 3 << 10;
/** Operands of 64 bits, and of 16. */
export const QUAD = 1 << 12, WORD = 1 << 13;
export const LOCKED = 1 << 14;

const PREFIXES = [0, 0x66, 0xf3, 0xf2];
const ESCAPES = [0, 0, 0x38, 0x3a];
const REX = 0x40;
const USES_SIB = 4;
const NO_BASE = 5;

/** What stands in a register's field to extend the opcode. */
export const DIGITS: readonly Argument[] = Array.from({ length: 8 }, (_, register) => argument({ register }));

/** The fourth bits of the three register numbers, as REX has them. */
export function highBits(reg: Argument, { register, index }: Argument): number {
  return (reg.register >= 8 ? 4 : 0) | (index >= 8 ? 2 : 0) | (register >= 8 ? 1 : 0);
}

/** Without REX, these numbers mean ah, ch, dh and bh. */
function needsRex({ register, bytes, mode }: Argument): boolean {
  return bytes === 1 && register >= 4 && mode !== "high";
}

/** All up to ModRM. The arguments only decide the prefixes. */
export function writeOpcode(out: CodeBuffer, opcode: number, reg = DIGITS[0], rm = DIGITS[0]): void {
  const prefix = opcode >> 10 & 3;
  const map = opcode >> 8 & 3;
  const rex = highBits(reg, rm) | (opcode & QUAD ? 8 : 0);
  if (rm.segment !== 0) out.byte(rm.segment);
  if (opcode & WORD) out.byte(0x66);
  if (opcode & LOCKED) out.byte(0xf0);
  if (prefix !== 0) out.byte(PREFIXES[prefix]);
  if (rex !== 0 || needsRex(reg) || needsRex(rm)) out.byte(REX | rex);
  if (map !== 0) out.byte(0x0f);
  if (map > 1) out.byte(ESCAPES[map]);
  out.byte(opcode & 0xff);
}

/** `after` counts the bytes of the immediate that is still to come. */
export function legacy(out: CodeBuffer, opcode: number, reg: Argument, rm: Argument, after = 0): void {
  writeOpcode(out, opcode, reg, rm);
  writeModRm(out, opcode, reg, rm, after);
}

/** The register is part of the opcode. */
export function inOpcode(out: CodeBuffer, opcode: number, register: Argument): void {
  writeOpcode(out, opcode + (register.register & 7), DIGITS[0], register);
}

export function vex(out: CodeBuffer, opcode: number, reg: Argument, second: Argument, rm: Argument, after = 0): void {
  const high = highBits(reg, rm);
  const map = opcode >> 8 & 3;
  const isLong = reg.bytes === 32 || second.bytes === 32 || rm.bytes === 32;
  const tail = (~second.register & 15) << 3 | (isLong ? 4 : 0) | opcode >> 10 & 3;
  if (rm.segment !== 0) out.byte(rm.segment);
  if (map === 1 && (high & 3) === 0 && !(opcode & QUAD)) out.number(2, 0xc5 | ((~high & 4) << 5 | tail) << 8);
  else out.number(3, 0xc4 | ((~high & 7) << 5 | map) << 8 | (opcode & QUAD ? 0x80 | tail : tail) << 16);
  out.byte(opcode & 0xff);
  writeModRm(out, opcode, reg, rm, after);
}

/** By the mode of a label that is added to a register. */
const DISPLACEMENT_FIXUPS: Readonly<Record<string, FixupKind | undefined>> = {
  "": Fixup.absolute32Signed,
  "vector": Fixup.absolute32Signed,
  "TPOFF": Fixup.localExec,
  "SECREL32": DataFixup.sectionRelative32,
};

/** Under EVEX, a displacement of one byte counts units of so many bytes. */
export function writeModRm(
  out: CodeBuffer,
  opcode: number,
  reg: Argument,
  rm: Argument,
  after: number,
  unit = 1,
): void {
  const { register: base, index, offset, label, fixup } = rm;
  const middle = (reg.register & 7) << 3;
  if (rm.bytes !== 0) return out.byte(0xc0 | middle | base & 7);
  if (index === RSP && rm.mode !== "vector" || !isSigned(offset, 32)) misfit();
  if (base === NO_REGISTER && index === NO_REGISTER && (fixup !== undefined || rm.segment === 0 && rm.scale !== 0)) {
    out.byte(middle | NO_BASE);
    if (label !== undefined) {
      out.fixup(fixup ?? relativeFixup(opcode, reg, rm), label, fixup === undefined ? offset - 4 - after : offset);
    }
    return out.number(4, label === undefined ? offset : 0);
  }

  const isLong = base === NO_REGISTER || label !== undefined || (offset & unit - 1) !== 0 ||
    !isSigned(offset / unit, 8);
  const bytes = isLong ? 4 : offset !== 0 || (base & 7) === RBP ? 1 : 0;
  const mode = base === NO_REGISTER || bytes === 0 ? 0 : bytes === 1 ? 0x40 : 0x80;
  if (index === NO_REGISTER && base !== NO_REGISTER && (base & 7) !== RSP) out.byte(mode | middle | base & 7);
  else {
    const scaled = index === NO_REGISTER ? RSP << 3 : 31 - Math.clz32(rm.scale) << 6 | (index & 7) << 3;
    out.number(2, mode | middle | USES_SIB | (scaled | (base === NO_REGISTER ? NO_BASE : base & 7)) << 8);
  }
  if (label !== undefined) {
    out.fixup(fixup ?? DISPLACEMENT_FIXUPS[rm.mode] ?? misfit(), label, offset);
  }
  out.number(bytes, label !== undefined ? 0 : isLong ? offset : offset / unit);
}

/** A linker may turn a load or a call through the GOT into a direct one, if it is told which it is. */
function relativeFixup(opcode: number, reg: Argument, { label, mode, offset }: Argument): number {
  if (mode === "") return label === GOT_NAME ? Fixup.gotStart32 : Fixup.pcRelative32;
  if (mode === "TLSGD") return Fixup.generalDynamic;
  if (mode === "GOTTPOFF") return Fixup.initialExec;
  if (mode === "TLVP") return Fixup.threadVariable;
  if (mode !== "GOTPCREL") misfit();
  if (offset === 0 && opcode === (QUAD | 0x8b)) return Fixup.gotLoad;
  const isTransfer = opcode === 0xff && (reg === DIGITS[2] || reg === DIGITS[4]);
  return offset === 0 && isTransfer ? Fixup.gotTransfer : Fixup.got;
}

/** The immediate as a signed number, for an operand of so many bytes. One of eight is extended from four. */
export function immediateOf({ value }: Argument, bytes: number): number {
  const number = Number(bytes === 8 ? BigInt.asIntN(64, value) : value);
  const bits = Math.min(32, 8 * bytes);
  if (!isSigned(number, bits) && (bytes === 8 || number < 0 || number >= 2 ** bits)) misfit();
  return number << 32 - bits >> 32 - bits;
}
