/**
 * i386's assembly language, in AT&T's syntax and in Intel's.
 *
 * An instruction is restated as the one that has its bytes in 64-bit mode, and matched as that. Addresses and the stack's
 * instructions get whole registers, and an absolute address counts from the instruction pointer:
 *
 *     pushl 4(%ebp)        pushq 4(%rbp)
 *     addl total, %ecx     addl total(%rip), %ecx
 *
 * Only the fixups then differ, and the few opcodes that 64-bit mode gave up.
 *
 * @module
 */

import { type Cursor, mistake } from "../../../core/assembler/cursor.ts";
import type { Assembler } from "../../../core/assembler/dialect.ts";
import { type Expression, modifierIn, numberOf } from "../../../core/assembler/expression.ts";
import { finderOf } from "../../../core/machine/variants.ts";
import { DataFixup, type FixupKind } from "../../../core/object/fixup.ts";
import { X86Dialect } from "../assembler/dialect.ts";
import { addendOf, type ModeFixups } from "../assembler/instruction.ts";
import {
  type Match,
  type Memory,
  type NamedRegister,
  registerNamed,
  unsuitable,
  type Written,
  type WrittenOperand,
} from "../assembler/operands.ts";
import { Fixup, GOT_NAME } from "../encoding/fixups.ts";
import type { Encoder } from "../encoding/formats.ts";
import { shorterVariants } from "./encoding.ts";
import { addressFixup, BY_MODIFIER, OwnFixup } from "./fixups.ts";
import { RETURN_COLUMN } from "./registers.ts";

// deno-fmt-ignore
const IN_LONG_MODE: ReadonlyMap<string, string> = new Map(Object.entries({
  pushl: "pushq", popl: "popq", pushfl: "pushfq", popfl: "popfq", pushfd: "pushfq", popfd: "popfq", calll: "call",
  jmpl: "jmp", retl: "ret", leavel: "leave", lgdtl: "lgdt", lidtl: "lidt", sgdtl: "sgdt", sidtl: "sidt", jecxz: "jrcxz",
  jcxz: "jecxz", iretd: "iretl",
}));
const ONLY_IN_LONG_MODE =
  /^((pushf?|popf?|call|jmp|ret|leave|[ls][gi]dt)q|jrcxz|swapgs|(rd|wr)[fg]sbase.?|movabs.?|rex64|vp(extr|insr)q|vcvtu?si2s[sdh]q)$/;

// deno-fmt-ignore
const GIVEN_UP: ReadonlyMap<string, readonly number[]> = new Map(Object.entries({
  pusha: [0x60], pushal: [0x60], pushad: [0x60], pushaw: [0x66, 0x60], popa: [0x61], popal: [0x61], popad: [0x61],
  popaw: [0x66, 0x61], daa: [0x27], das: [0x2f], aaa: [0x37], aas: [0x3f], aam: [0xd4, 10], aad: [0xd5, 10], into: [0xce],
  endbr32: [0xf3, 0x0f, 0x1e, 0xfb],
}));

/** These take a whole register, or as much memory, whatever the mode. */
const ON_WORDS = /^(pushq?|popq?|call|jmp|rdpid|inv(pcid|ept|vpid)|vm(read|write|run|load|save)|clzero)$/;
const HAS_TARGET = /^(j|loop|call$|xbegin$)/;
const INSTRUCTION_POINTER = registerNamed("rip")!;

/** DWARF's number for the first register of each of these shapes. */
const FIRST_COLUMNS: Readonly<Record<string, number | undefined>> = {
  r: 0,
  ip: RETURN_COLUMN,
  s: 11,
  x: 21,
  p: 29,
  g: 40,
  k: 93,
};
const FLAGS_COLUMN = 9;

function exists({ shape, number, bytes, isHigh }: NamedRegister): boolean {
  return shape !== "ip" && number < 8 && (shape !== "r" || bytes < 8 && (bytes > 1 || number < 4 || isHigh === true));
}

function checked(register: NamedRegister): NamedRegister {
  return exists(register) ? register : mistake("only 64-bit mode has this register");
}

function whole(register: NamedRegister): NamedRegister {
  return checked(register).shape === "r" && register.bytes === 4 ? { ...register, bytes: 8 } : register;
}

function startsWithGot(value: Expression): boolean {
  return value.kind === "operation" ? startsWithGot(value.left) : value.kind === "symbol" && value.label === GOT_NAME;
}

const noMeaning = (modifier: string): never => mistake(`"@${modifier}" means nothing here`);

function calling(modifier: string): FixupKind {
  return modifier === "" ? Fixup.call : modifier === "PLT" ? OwnFixup.stub : noMeaning(modifier);
}

const FIXUPS: ModeFixups = {
  ofField(field, { mnemonic, operands }, draft): readonly [FixupKind, number] {
    const { kind, value, at } = field;
    const modifier = modifierIn(value);
    const memory = operands.find((operand) => operand.shape === "m");
    const isAddress = value === memory?.displacement;
    if (isAddress && memory.isBare) return [calling(modifier), addendOf(field, draft)];
    if (kind === DataFixup.absolute8 || kind === DataFixup.absolute16) {
      return [modifier ? noMeaning(modifier) : kind, 0];
    }
    // The GOT's distance counts from the start of the instruction.
    if (startsWithGot(value)) return [OwnFixup.gotStart, at];
    const isSource = operands[0] === memory;
    return [
      addressFixup(modifier, mnemonic, isAddress && isSource, value.kind === "symbol" ? value.label : undefined) ??
        noMeaning(modifier),
      0,
    ];
  },
  ofJump: (sizes, modifier) =>
    sizes.map((size) => size.kind === Fixup.call ? { ...size, kind: calling(modifier) } : size),
  descriptorCall: OwnFixup.descriptorCall,
  hasRex: false,
};

const findShorter = finderOf(shorterVariants);

/** A push or a pop of es, cs, ss or ds. */
function movingSegment(code: number): Encoder {
  return (out, { register }) => code === 7 && register === 1 ? unsuitable() : out.byte(code + 8 * register);
}

export class I386Dialect extends X86Dialect {
  constructor(out: Assembler) {
    super(out, FIXUPS);
  }

  override instruction(first: string, cursor: Cursor): boolean {
    const bytes = GIVEN_UP.get(first);
    bytes?.forEach((byte) => this.out.byte(byte));
    return bytes !== undefined || this.#farTransfer(first, cursor) || super.instruction(first, cursor);
  }

  /** `ljmp $selector, $offset`, and the same with `lcall`. */
  #farTransfer(mnemonic: string, cursor: Cursor): boolean {
    if (!/^l(jmp|call)l?$/.test(mnemonic) || !cursor.accept("$")) return false;
    const { out } = this;
    const selector = Number(out.constant(cursor));
    cursor.expect(",");
    cursor.expect("$");
    out.byte(mnemonic.startsWith("ljmp") ? 0xea : 0x9a);
    out.fixup(DataFixup.absolute32, out.labelFor(out.expression(cursor)), 0);
    out.number(4, 0);
    out.number(2, selector);
    return true;
  }

  protected override inLongMode(mnemonic: string): string {
    if (ONLY_IN_LONG_MODE.test(mnemonic)) mistake("only 64-bit mode has this instruction");
    return IN_LONG_MODE.get(mnemonic) ?? mnemonic;
  }

  /** A number with its top bit set, as the negative one that 64-bit mode extends to the same word. */
  #signed(value: Expression): Expression {
    const known = this.out.constantOf(value);
    return known !== undefined && known >> 31n === 1n ? numberOf(Number(BigInt.asIntN(32, known))) : value;
  }

  #address(memory: Memory, mnemonic: string): Memory {
    const bytes = memory.bytes === 4 && ON_WORDS.test(mnemonic) ? 8 : memory.bytes;
    if (memory.isBare && HAS_TARGET.test(mnemonic)) return memory;
    const index = memory.index && whole(memory.index);
    const base = memory.base ? whole(memory.base) : index ? undefined : INSTRUCTION_POINTER;
    return {
      ...memory,
      base,
      index,
      bytes,
      displacement: memory.displacement && this.#signed(memory.displacement),
      isBare: false,
    };
  }

  #restated({ mnemonic, operands }: Written): WrittenOperand[] {
    const isOnWords = ON_WORDS.test(mnemonic) || operands.some(({ shape }) => shape === "c" || shape === "d");
    return operands.map((operand, index) => {
      if (operand.shape === "m") return this.#address(operand, mnemonic);
      if (operand.shape === "i") return isOnWords ? { shape: "i", value: this.#signed(operand.value) } : operand;
      return isOnWords || index === 0 && mnemonic.startsWith("monitor") ? whole(operand) : checked(operand);
    });
  }

  protected override match(written: Written, isAvx512: boolean): Match {
    const operands = this.#restated(written);
    const [first] = operands;
    if (/^(push|pop)q?$/.test(written.mnemonic) && operands.length === 1 && first.shape === "g" && first.number < 4) {
      return { ...written, bytes: 0, encoder: movingSegment(written.mnemonic.startsWith("push") ? 6 : 7) };
    }
    const movesSpecial = written.mnemonic === "movl" && operands.some(({ shape }) => shape === "c" || shape === "d");
    const found = super.match({ ...written, mnemonic: movesSpecial ? "mov" : written.mnemonic, operands }, isAvx512);
    return { ...found, encoder: found.encoder ?? findShorter(found.mnemonic, found.operands) };
  }

  override directive(name: string, cursor: Cursor): boolean {
    if (/^\.code(16|64)/.test(name)) mistake("the built-in assembler makes only 32-bit code for this machine");
    return name === ".code32" || super.directive(name, cursor);
  }

  override dwarfRegister(name: string): number | undefined {
    if (name === "eflags") return FLAGS_COLUMN;
    const register = registerNamed(name);
    const isWord = register?.bytes === 4 || register?.shape !== "r" && register?.shape !== "ip";
    const first = register && isWord && register.number < 8 ? FIRST_COLUMNS[register.shape] : undefined;
    return first === undefined ? undefined : first + register!.number;
  }

  override dataFixup(modifier: string, bytes: number): FixupKind | undefined {
    return bytes !== 4 ? undefined : modifier === "PLT" ? OwnFixup.stub : BY_MODIFIER.get(modifier);
  }
}
