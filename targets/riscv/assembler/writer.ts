/**
 * Writes real instructions, given the text of their operands.
 *
 * @module
 */

import { type Assembler, misfit, mistake, unsignedField } from "../../kit/mod.ts";
import { compressorOf } from "../encoding/compress.ts";
import { FIELDS } from "../encoding/encoding.ts";
import { DYNAMIC_ROUNDING, floatFields, type Opcode } from "../encoding/opcodes.ts";
import type { Word } from "../registers.ts";
import { OPCODES } from "./opcodes.ts";
import {
  accesses,
  constant,
  controlRegister,
  type Immediate,
  immediate,
  register,
  rounding,
  splitAddress,
} from "./operands.ts";

/** Whether an instruction takes its 16-bit spelling where it has one, and whether it must have one. */
export type Compression = "never" | "allowed" | "required";

/** Where instructions go, and for which machine. */
export interface Destination {
  readonly assembler: Assembler;
  readonly word: Word;
}

const ROUNDS = /^f(add|sub|mul|div|sqrt|n?madd|n?msub|cvt)\./;
const FUNCT3 = 7 << 12;

// deno-fmt-ignore
const MAJOR_OPCODES: ReadonlyMap<string, number> = new Map(`
  LOAD LOAD_FP CUSTOM_0 MISC_MEM OP_IMM AUIPC OP_IMM_32 - STORE STORE_FP CUSTOM_1 AMO OP LUI OP_32 -
  MADD MSUB NMSUB NMADD OP_FP OP_V CUSTOM_2 - BRANCH JALR - JAL SYSTEM OP_VE CUSTOM_3`
  .trim().split(/\s+/).map((name, i) => [name, 4 * i + 3]));

/** Each format of `.insn`: the place and the width of each field after the opcode, and the letters of its operands. */
const FORMATS: ReadonlyMap<string, readonly [readonly (readonly [number, number])[], string]> = new Map([
  ["r", [[[12, 3], [25, 7]], "dst"]],
  ["r4", [[[12, 3], [25, 2]], "dstu"]],
  ["i", [[[12, 3]], "dsi"]],
  ["s", [[[12, 3]], "tos"]],
  ["u", [[], "dU"]],
]);

export function writeInstruction(
  name: string,
  given: readonly string[],
  compression: Compression,
  out: Destination,
): void {
  const [bits, letters] = OPCODES.get(out.word)!.get(name) ?? mistake(`RV${out.word.bits} has no "${name}"`);
  if (!ROUNDS.test(name)) return write(name, [bits, letters], given, compression, out);
  const registers = letters.replace("r", "");
  const byDefault = letters === registers ? bits & FUNCT3 : DYNAMIC_ROUNDING << 12;
  const hasMode = given.length === registers.length + 1;
  const mode = hasMode ? rounding(given.at(-1)!) << 12 : byDefault;
  write(name, [bits & ~FUNCT3 | mode, registers], hasMode ? given.slice(0, -1) : given, compression, out);
}

/** `.insn`, which spells an instruction that has no name: as a number, or as a format and its fields. */
export function writeUnnamed(operands: readonly string[], destination: Destination): void {
  const out = destination.assembler;
  const [, name, major] = /^(r4?|[isu])\s+(.*)/.exec(operands[0] ?? "") ?? [];
  if (name === undefined) {
    const [value, length] = operands.map((each) => Number(constant(each, out))).reverse();
    const bytes = (value & 3) === 3 ? 4 : 2;
    if (operands.length > 2 || (length ?? bytes) !== bytes) misfit();
    return out.number(bytes, unsignedField(value, 8 * bytes));
  }
  const [fields, letters] = FORMATS.get(name === "r" && operands.length === 7 ? "r4" : name)!;
  const numberIn = (text = "", bits: number): number => unsignedField(Number(constant(text, out)), bits);
  const opcode = MAJOR_OPCODES.get(major) ?? numberIn(major, 7);
  const bits = fields.reduce((all, [at, width], i) => all | numberIn(operands[i + 1], width) << at, opcode);
  const rest = operands.slice(fields.length + 1);
  if ((opcode & 3) !== 3) misfit();
  write(undefined, [bits, name === "i" && rest.length === 2 ? "dis" : letters], rest, "never", destination);
}

/** The operands' texts, one for each letter. An address gives its offset, and then its base. */
function spread(letters: string, given: readonly string[]): readonly string[] {
  const address = /[io]s$/.test(letters) ? splitAddress(given.at(-1) ?? "") ?? misfit() : undefined;
  const texts = address ? [...given.slice(0, -1), ...address] : given;
  return texts.length === letters.length ? texts : mistake("it has the wrong number of operands");
}

/** Without a `name`, a register may be of either bank. */
function write(
  name: string | undefined,
  [bits, letters]: Opcode,
  given: readonly string[],
  compression: Compression,
  { assembler: out, word: machineWord }: Destination,
): void {
  const fields: Record<string, number> = { d: 0, s: 0, t: 0, u: 0, i: 0, o: 0, h: 0, w: 0, U: 0, n: 0, b: 0 };
  let word = bits;
  let open: (Immediate & { readonly letter: string }) | undefined;
  spread(letters, given).forEach((text, i) => {
    const letter = letters[i];
    if (!(letter in fields)) return void (word |= specialField(letter, text, i, out));
    if ("dstu".includes(letter)) {
      fields[letter] = register(text, name === undefined ? undefined : floatFields(name).includes(letter));
    } else {
      // `auipc` takes the operators that count from it, and `lui` the others.
      if (letter === "U" && text[0] === "%" && (name === "auipc") !== /^%\w*pcrel/.test(text)) misfit();
      const read = immediate(text, letter, out);
      fields[letter] = read.value;
      if (read.pending || read.isRelocated) open = { ...read, letter };
    }
    word |= FIELDS[letter](fields[letter]);
  });

  const short = compression === "never" || open ? false : compressorOf(name!, machineWord)?.(fields) ?? false;
  if (short !== false) return out.number(2, short);
  if (compression === "required") misfit();
  if (open?.pending) {
    const field = FIELDS[open.letter];
    out.patch(open.pending, (bytes, at, value) => {
      bytes.setInt32(at, word | field(Number(value)), true);
      return true;
    });
  }
  out.number(4, word);
}

/** The bits of an operand that only assembly has. `index` counts the operands. */
function specialField(letter: string, text: string, index: number, out: Assembler): number {
  if (letter === "c") return controlRegister(text, out) << 20;
  if (letter === "z") return unsignedField(Number(constant(text, out)), 5) << 15;
  if (letter === "f") return accesses(text) << (index === 0 ? 24 : 20);
  const [offset, base] = splitAddress(text) ?? misfit();
  return constant(offset, out) === 0n ? register(base, false) << 15 : misfit();
}
