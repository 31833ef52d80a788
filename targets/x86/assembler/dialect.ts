/**
 * x86-64's assembly language, in AT&T's syntax and in Intel's.
 *
 * @module
 */

import { type Cursor, mistake } from "../../../core/assembler/cursor.ts";
import type { Assembler, Dialect } from "../../../core/assembler/dialect.ts";
import { physical } from "../../../core/machine/register.ts";
import { absoluteFixup, type FixupKind } from "../../../core/object/fixup.ts";
import { dwarfNumber, XMM } from "../registers.ts";
import { readAttOperand } from "./att.ts";
import { isKnownToAvx512, matchAvx512, needsAvx512, readDecorated } from "./decorations.ts";
import {
  ADDRESS_SIZE,
  LOCK,
  LONG_MODE_FIXUPS,
  type ModeFixups,
  OPERAND_SIZE,
  SEGMENT_PREFIXES,
  writeInstruction,
} from "./instruction.ts";
import { readIntel } from "./intel.ts";
import { match } from "./matching.ts";
import { canonical, isKnown, isListed } from "./mnemonics.ts";
import { type Match, registerNamed, SEGMENT_NAMES, unsuitable, type Written } from "./operands.ts";
import { modifiedFixup } from "./relocations.ts";
import { WAITING } from "./x87.ts";

// deno-fmt-ignore
const PREFIXES: ReadonlyMap<string, number> = new Map([
  ...SEGMENT_NAMES.map((name, number) => [name, SEGMENT_PREFIXES[number]] as const),
  ...Object.entries({
    lock: LOCK, rep: 0xf3, repe: 0xf3, repz: 0xf3, xrelease: 0xf3, repne: 0xf2, repnz: 0xf2, xacquire: 0xf2, bnd: 0xf2,
    notrack: 0x3e, data16: OPERAND_SIZE, addr32: ADDRESS_SIZE, rex64: 0x48,
  }),
]);

/** DWARF's number for the first register of each of these shapes. */
const FIRST_COLUMNS: Readonly<Record<string, number | undefined>> = { ip: 16, s: 33, p: 41, g: 50, k: 118 };
const FLAGS_COLUMN = 49;
const WAIT = 0x9b;

export class X86Dialect implements Dialect {
  readonly comment = "#";
  readonly integers = { ".word": 2, ".value": 2 };
  readonly alignsInBytes = true;
  #isIntel = false;

  constructor(protected readonly out: Assembler, private readonly fixups: ModeFixups = LONG_MODE_FIXUPS) {}

  instruction(first: string, cursor: Cursor): boolean {
    const { out } = this;
    const prefixes: number[] = [];
    const encoding = first === "" ? cursor.match(/\{(e?vex)2?\}/iy)?.[1].toLowerCase() : undefined;
    let word = encoding ? cursor.word()?.toLowerCase() ?? "" : first;
    for (; PREFIXES.has(word); word = cursor.word()?.toLowerCase() ?? cursor.expected("an instruction")) {
      prefixes.push(PREFIXES.get(word)!);
      if (!cursor.isAtEnd) continue;
      prefixes.forEach((prefix) => out.byte(prefix));
      return true;
    }
    word = this.inLongMode(word);
    const waits = WAITING.test(word);
    const isLateVex = encoding === "vex" && isListed(`{vex} ${word}`);
    const name = isLateVex ? `{vex} ${word}` : canonical(waits ? `fn${word.slice(1)}` : word);
    const isDoubleWord = this.#isIntel && name.endsWith("d") && isKnown(`${name.slice(0, -1)}l`);
    if (!isKnown(name) && !isDoubleWord && !isKnownToAvx512(name)) {
      return (prefixes.length > 0 || encoding !== undefined) && mistake(`unknown instruction "${word}"`);
    }
    const written = this.#isIntel
      ? readIntel(name, cursor, out)
      : { mnemonic: name, ...readDecorated(cursor, "last", () => readAttOperand(cursor, out)) };
    const isAvx512 = encoding === "evex" || needsAvx512(written);
    if (isAvx512 && encoding === "vex") unsuitable();
    if (waits) out.byte(WAIT);
    writeInstruction(this.match(written, isAvx512), prefixes, out, this.fixups);
    return true;
  }

  /** The name that the instruction's encoding has in 64-bit mode, which the tables are for. */
  protected inLongMode(mnemonic: string): string {
    return mnemonic;
  }

  protected match(written: Written, isAvx512: boolean): Match {
    return isAvx512 ? matchAvx512(written) : match(written);
  }

  directive(name: string, cursor: Cursor): boolean {
    if (name === ".intel_syntax" || name === ".att_syntax") {
      this.#isIntel = name === ".intel_syntax";
      cursor.accept(this.#isIntel ? "noprefix" : "prefix");
      return true;
    }
    if (/^\.code(16|32)/.test(name)) mistake("the built-in assembler makes only 64-bit code");
    return name === ".code64";
  }

  dwarfRegister(name: string): number | undefined {
    if (name === "rflags" || name === "eflags") return FLAGS_COLUMN;
    const register = registerNamed(name);
    if (register?.shape === "r") return register.bytes === 8 ? dwarfNumber(register.number) : undefined;
    if (register?.shape === "x") return dwarfNumber(physical(XMM.bank, register.number));
    const first = register && FIRST_COLUMNS[register.shape];
    return first === undefined ? undefined : first + register!.number;
  }

  dataFixup(modifier: string, bytes: number): FixupKind | undefined {
    return modifiedFixup(absoluteFixup(bytes), modifier);
  }
}
