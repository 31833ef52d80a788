/**
 * Runs an encoder on an instruction that was written out.
 *
 * The encoders know only what the compiler asks of them. So they write to a draft, and the rest is added round that:
 * prefixes before it, and fixups for the expressions that are not numbers yet. Such an immediate is encoded as the
 * largest number that fits, which rules out the short forms and leaves its field at the end of the draft.
 *
 * @module
 */

import { mistake } from "../../../core/assembler/cursor.ts";
import type { Assembler } from "../../../core/assembler/dialect.ts";
import { type Expression, modifierIn } from "../../../core/assembler/expression.ts";
import { type CodeBuffer, isSigned, type JumpSize } from "../../../core/machine/encoding.ts";
import type { Names } from "../../../core/machine/machine.ts";
import { NO_REGISTER } from "../../../core/machine/register.ts";
import { Misfit, misfit } from "../../../core/machine/variants.ts";
import { absoluteFixup, DataFixup, type FixupKind } from "../../../core/object/fixup.ts";
import { type Argument, argument } from "../encoding/arguments.ts";
import { Fixup } from "../encoding/fixups.ts";
import { DIGITS } from "../encoding/formats.ts";
import { RSP } from "../registers.ts";
import { encoderOf } from "./mnemonics.ts";
import { type Match, type Memory, unsuitable, type WrittenOperand } from "./operands.ts";
import { gotFixup, modifiedFixup } from "./relocations.ts";

/** By a segment register's number. */
export const SEGMENT_PREFIXES = [0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65];
export const ADDRESS_SIZE = 0x67;
export const OPERAND_SIZE = 0x66;
export const LOCK = 0xf0;

const LEGACY_PREFIXES = [OPERAND_SIZE, 0xf2, 0xf3];
const JUMP = /^(j|loop)/;
const PLACEHOLDERS = [[4, 0x7fffffffn], [2, 0x7fffn], [1, 0x7fn]] as const;

export interface Field {
  readonly at: number;
  readonly kind: FixupKind;
  readonly value: Expression;
}

export class Draft implements CodeBuffer {
  readonly names: Names;
  readonly bytes: number[] = [];
  readonly fields: Field[] = [];
  sizes: readonly JumpSize[] | undefined;

  /** `address` is the expression of the operand in memory, or of the jump's target. */
  constructor(private readonly out: Assembler, private readonly address: Expression | undefined) {
    this.names = out.names;
  }

  byte(value: number): void {
    this.bytes.push(value & 0xff);
  }

  number(bytes: number, value: number): void {
    for (let i = 0; i < bytes; i++) this.byte(value >> 8 * i);
  }

  numbered(reference: string): string {
    return this.out.numbered(reference);
  }

  here(): string {
    return this.out.here();
  }

  fixup(kind: FixupKind): void {
    this.fields.push({ at: this.bytes.length, kind, value: this.address! });
  }

  jump(sizes: readonly JumpSize[]): void {
    this.sizes = sizes;
  }

  get hasRex(): boolean {
    return this.bytes.find((byte) => !LEGACY_PREFIXES.includes(byte))! >> 4 === 4;
  }

  /** Makes the last bytes a field. */
  endWith(bytes: number, kind: FixupKind, value: Expression): void {
    const at = this.bytes.length - bytes;
    this.bytes.fill(0, at);
    this.fields.push({ at, kind, value });
  }
}

/** The size of an address, which its registers must agree on. */
function addressBytes({ base, index, scale }: Memory): number {
  const general = [base, index?.shape === "x" ? undefined : index].filter((register) => register !== undefined);
  const bytes = general[0]?.bytes ?? 8;
  const isValid = bytes >= 4 && general.every((register) => register.bytes === bytes) &&
    (base?.shape === "ip" ? !index : general.every(({ shape }) => shape === "r")) &&
    !(index?.shape === "r" && index.number === RSP);
  if (!isValid) mistake("an address cannot have these registers");
  return [1, 2, 4, 8].includes(scale) ? bytes : mistake("a scale must be 1, 2, 4 or 8");
}

function memoryArgument(memory: Memory, mnemonic: string, out: Assembler): Argument {
  const { base, index, displacement } = memory;
  const known = displacement ? out.constantOf(displacement) : 0n;
  const wraps = addressBytes(memory) === 4 || mnemonic === "leal";
  const offset = known === undefined ? 0n : wraps && known >> 32n === 0n ? BigInt.asIntN(32, known) : known;
  return argument({
    register: base?.shape === "r" ? base.number : NO_REGISTER,
    index: index?.number,
    scale: base || index ? memory.scale : 0,
    offset: Number(offset),
    label: known === undefined ? "" : undefined,
    mode: index?.shape === "x" ? "vector" : "",
    value: index ? BigInt(index.bytes) : offset,
  });
}

/** A mask such as `~0x80` is negative, and has more bits than its operation. */
function narrowed(value: bigint, bytes: number): bigint {
  const range = 1n << BigInt(8 * bytes);
  return bytes > 0 && bytes < 8 && value >= -range && value < -range / 2n ? value + range : value;
}

function argumentOf(operand: WrittenOperand, { mnemonic, bytes }: Match, out: Assembler): Argument {
  if (operand.shape === "m" && "jf".includes(shapeOf(operand, mnemonic))) return argument({ label: "" });
  if (operand.shape === "m") return memoryArgument(operand, mnemonic, out);
  if (operand.shape === "i") return argument({ value: narrowed(out.constantOf(operand.value) ?? 0n, bytes) });
  return argument({ register: operand.number, bytes: operand.bytes, mode: operand.isHigh ? "high" : "" });
}

function shapeOf(operand: WrittenOperand, mnemonic: string): string {
  if (operand.shape !== "m") return operand.shape;
  if (operand.isBare && JUMP.test(mnemonic)) return "j";
  if (operand.isBare && (mnemonic === "call" || mnemonic === "xbegin")) return "f";
  return operand.index?.shape === "x" ? "v" : "m";
}

/** `mov` becomes `movabs` for a number or an address that needs more than 32 bits. */
function widened(match: Match, out: Assembler): Match {
  const { mnemonic, operands, bytes } = match;
  if (!/^mov[bwlq]$/.test(mnemonic) || bytes === 0) return match;
  const isLarge = (value: Expression): boolean => !isSigned(Number(out.constantOf(value) ?? 0), 32);
  const needs = (operand: WrittenOperand): boolean =>
    operand.shape === "i"
      ? bytes === 8 && operands[1]?.shape === "r" && isLarge(operand.value)
      : operand.shape === "m" && !operand.base && !operand.index && isLarge(operand.displacement!);
  return operands.some(needs) ? { ...match, mnemonic: `movabs${mnemonic[3]}` } : match;
}

function encode(match: Match, memory: Memory | undefined, out: Assembler): Draft {
  const { mnemonic, operands, bytes } = match;
  const encoder = match.encoder ?? encoderOf(mnemonic, operands.map((operand) => shapeOf(operand, mnemonic)).join(""));
  const given = operands.map((operand) => argumentOf(operand, match, out));
  function draftWith([a = DIGITS[0], b = DIGITS[0], c = DIGITS[0], d = DIGITS[0]]: readonly Argument[]): Draft {
    const draft = new Draft(out, memory?.displacement);
    encoder(draft, a, b, c, d);
    return draft;
  }

  const late = operands.findIndex((operand) => operand.shape === "i" && out.constantOf(operand.value) === undefined);
  const immediate = operands[late];
  if (mnemonic.startsWith("movabs")) {
    const draft = draftWith(given);
    const value = immediate?.shape === "i" ? immediate.value : memory?.displacement;
    if (value && out.constantOf(value) === undefined) draft.endWith(8, DataFixup.absolute64, value);
    return draft;
  }
  if (immediate?.shape !== "i") return draftWith(given);
  if (mnemonic === "enter") mistake("its operands must be numbers that are known by now");
  for (const [size, value] of PLACEHOLDERS) {
    try {
      const draft = draftWith(given.with(late, argument({ value })));
      draft.endWith(size, size === 4 && bytes === 8 ? Fixup.absolute32Signed : absoluteFixup(size), immediate.value);
      return draft;
    } catch (error) {
      if (!(error instanceof Misfit)) throw error;
    }
  }
  return misfit();
}

function kindOf({ kind, value }: Field, { mnemonic, operands }: Match, draft: Draft): FixupKind {
  const modifier = modifierIn(value);
  const found = modifiedFixup(kind, modifier) ?? mistake(`"@${modifier}" means nothing here`);
  const isSource = operands[0].shape === "m" || mnemonic.startsWith("test") && operands[0].shape === "r";
  return modifier === "GOTPCREL" && isSource && value.kind === "symbol" ? gotFixup(mnemonic, draft.hasRex) : found;
}

/** A distance counts from the end of the instruction. */
export function addendOf({ at, kind }: Field, { bytes }: Draft): number {
  return kind === Fixup.pcRelative32 || kind === Fixup.call ? at - bytes.length : 0;
}

/** Which fixups a mode's fields and jumps take. */
export interface ModeFixups {
  /** Gives the kind and the addend. */
  readonly ofField: (field: Field, match: Match, draft: Draft) => readonly [FixupKind, number];
  /** Gives the sizes of a jump whose target has this modifier. */
  readonly ofJump: (sizes: readonly JumpSize[], modifier: string) => readonly JumpSize[];
  readonly descriptorCall: FixupKind;
  readonly hasRex: boolean;
}

export const LONG_MODE_FIXUPS: ModeFixups = {
  ofField: (field, match, draft) => [kindOf(field, match, draft), addendOf(field, draft)],
  ofJump: (sizes, modifier) => modifiedFixup(Fixup.call, modifier) === undefined ? unsuitable() : sizes,
  descriptorCall: Fixup.descriptorCall,
  hasRex: true,
};

/** `call *x@TLSCALL(%rax)` only marks the call, and has no displacement. */
function withoutMark(match: Match, out: Assembler, { descriptorCall }: ModeFixups): Match {
  const [only] = match.operands;
  if (only?.shape !== "m" || !only.displacement || modifierIn(only.displacement) !== "TLSCALL") return match;
  out.fixup(descriptorCall, out.labelFor(only.displacement), 0);
  return { ...match, operands: [{ ...only, displacement: undefined }] };
}

/** Writes the instruction. `prefixes` are those that were written as words. */
export function writeInstruction(given: Match, prefixes: readonly number[], out: Assembler, mode: ModeFixups): void {
  const match = widened(withoutMark(given, out, mode), out);
  const { operands } = match;
  const memory = operands.find((operand) => operand.shape === "m");
  const draft = encode(match, memory, out);
  if (!mode.hasRex && !match.encoder && draft.hasRex) mistake("only 64-bit mode has this instruction");
  if (operands.some((operand) => "isHigh" in operand) && draft.hasRex) {
    mistake("ah, bh, ch and dh cannot be in an instruction that needs a REX prefix");
  }

  const segment = memory?.segment ?? match.segment;
  const isLate = (prefix: number): boolean => prefix === LOCK && draft.bytes[0] === OPERAND_SIZE;
  if (segment) out.byte(SEGMENT_PREFIXES[segment.number]);
  if (memory && addressBytes(memory) === 4 && !prefixes.includes(ADDRESS_SIZE)) out.byte(ADDRESS_SIZE);
  for (const prefix of prefixes) if (!isLate(prefix)) out.byte(prefix);
  if (draft.sizes) {
    const target = memory!.displacement!;
    return out.jump(mode.ofJump(draft.sizes, modifierIn(target)), out.labelFor(target));
  }
  draft.bytes.forEach((byte, at) => {
    const field = draft.fields.find((each) => each.at === at);
    if (field) {
      const [kind, addend] = mode.ofField(field, match, draft);
      out.fixup(kind, out.labelFor(field.value), addend);
    }
    out.byte(byte);
    if (at === 0 && prefixes.some(isLate)) out.byte(LOCK);
  });
}
