/**
 * Writes instructions as bytes. Each is one word: its opcode's bits, and a field for each operand.
 *
 * @module
 */

import { type Cursor, type Encoding, type Line, type LineEncoder, mistake, plainDialect } from "../../kit/mod.ts";
import { DWARF_LINK, dwarfNumber, registerNamed } from "../registers.ts";
import { type Alias, listAliases } from "./aliases.ts";
import { FIELDS } from "./fields.ts";
import { ELF_MACHINE, FIXUPS } from "./fixups.ts";
import { listOpcodes, type Opcode } from "./opcodes.ts";
import { numberNamed, readersOf } from "./operands.ts";

let opcodes: ReadonlyMap<string, Opcode> | undefined;
let aliases: ReadonlyMap<string, Alias> | undefined;

function encoderFor({ mnemonic, operands }: Line): LineEncoder | undefined {
  opcodes ??= listOpcodes();
  aliases ??= listAliases();
  const readers = operands.flatMap((tokens) => readersOf(tokens, mnemonic === "bl"));
  const alias = aliases.get(`${mnemonic} ${readers.length}`);
  const opcode = opcodes.get(alias?.mnemonic ?? mnemonic);
  if (!opcode || !alias && opcode.fields.length !== readers.length) return undefined;
  if (!readers.every((reader) => reader !== undefined)) return undefined;
  const fields = Array.from(opcode.fields, (letter) => FIELDS[letter]);
  return (values, out) => {
    const given = readers.map((read) => read(values, out));
    const all = alias ? alias.expand(...given) : given;
    out.number(4, fields.reduce((word, field, i) => word | field(all[i], out), opcode.bits));
  };
}

/** `.machine` only widens what an assembler takes, and our objects are all of one ABI. */
function directive(name: string, operands: Cursor): boolean {
  if (name === ".machine") operands.match(/.*/y);
  else if (name !== ".abiversion") return false;
  else if (!operands.match(/2\b/y)) mistake("only version 2 is supported");
  return true;
}

const NOP = [0, 0, 0, 0x60];

export const ENCODING: Encoding = {
  encoderFor,
  fixups: FIXUPS,
  padding: (bytes) => Array.from({ length: bytes }, (_, i) => i < bytes % 4 ? 0 : NOP[(i - bytes % 4) % 4]),
  cie: { codeAlign: 4, dataAlign: -8, returnColumn: DWARF_LINK, pushedBytes: 0 },
  elf: ELF_MACHINE,
  dialect: plainDialect({
    comment: "#",
    integers: { ".word": 2, ".llong": 8 },
    alignsInBytes: false,
    isReserved: (word) => numberNamed(word) !== undefined,
    encoderFor,
    directive,
    dwarfRegister(name): number | undefined {
      const register = registerNamed(name);
      return register === undefined ? undefined : dwarfNumber(register);
    },
  }),
};
