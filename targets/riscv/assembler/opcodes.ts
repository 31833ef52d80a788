/**
 * The instructions and aliases that only assembly uses.
 *
 * Operands have the letters of `../encoding/opcodes.ts`, and four more: `a` is an address without an offset, `c` a control
 * register, `z` an immediate in the place of `s`, and `f` the accesses that a fence orders.
 *
 * @module
 */

import { ALIASES, ATOMIC, type Opcode, opcodes, opcodesFor, row } from "../encoding/opcodes.ts";
import { RV32, RV64, type Word } from "../registers.ts";

const ORDERING = 0x0f;
const SYSTEM = 0x73;

function atomics(): [string, Opcode][] {
  const updates = { add: 0, swap: 1, xor: 4, cas: 5, or: 8, and: 12, min: 16, max: 20, minu: 24, maxu: 28 };
  return [..."bhwd"].flatMap((size, funct3) =>
    ["", ".rl", ".aq", ".aqrl"].flatMap((suffix, ordering) => {
      const one = (name: string, funct5: number, fields: string): [string, Opcode] => [
        `${name}.${size}${suffix}`,
        [funct5 << 27 | ordering << 25 | funct3 << 12 | ATOMIC, fields],
      ];
      const reserving = funct3 >= 2 ? [one("lr", 2, "da"), one("sc", 3, "dta")] : [];
      return [...reserving, ...Object.entries(updates).map(([name, funct5]) => one(`amo${name}`, funct5, "dta"))];
    })
  );
}

// deno-fmt-ignore
function system(): [string, Opcode][] {
  const bare = {
    "ecall": 0x73, "sret": 0x10200073, "mret": 0x30200073, "dret": 0x7b200073, "wfi": 0x10500073, "wrs.nto": 0x00d00073,
    "wrs.sto": 0x01d00073, "sfence.w.inval": 0x18000073, "sfence.inval.ir": 0x18100073, "fence.i": 0x100f,
    "fence.tso": 0x8330000f, "pause": 0x0100000f,
  };
  const translations = { "sfence.vma": 0x09, "sinval.vma": 0x0b, "hfence.vvma": 0x11, "hfence.gvma": 0x31 };
  return [
    ...Object.entries(bare).map(([name, bits]): [string, Opcode] => [name, [bits, ""]]),
    ...Object.entries(translations).flatMap(([name, funct7]) => row(name, "st", SYSTEM, funct7)),
    ...row("- csrrw csrrs csrrc", "dcs", SYSTEM),
    ...row("- - - - - csrrwi csrrsi csrrci", "dcz", SYSTEM),
    ...row("fence", "ff", ORDERING),
    ...["inval", "clean", "flush", "", "zero"].flatMap((name, i) => name ? row(`- - cbo.${name}`, "a", ORDERING, 0, i) : []),
  ];
}

const ALL = [...opcodes(), ...atomics(), ...system()];

export const OPCODES: ReadonlyMap<Word, ReadonlyMap<string, Opcode>> = new Map(
  [RV32, RV64].map((word) => [word, opcodesFor(word, ALL)]),
);

/** In the notation of `ALIASES`. A name may have several, each for another number of operands. */
// deno-fmt-ignore
const MORE_ALIASES: Readonly<Record<string, string>> = {
  "nop": "addi zero zero #0", "move": "mv 0 1", "not": "xori 0 1 #-1", "zext.b": "andi 0 1 #255",
  "sltz": "slt 0 1 zero", "sgtz": "slt 0 zero 1", "sgt": "slt 0 2 1", "sgtu": "sltu 0 2 1",
  "beqz": "beq 0 zero 1", "bnez": "bne 0 zero 1", "bltz": "blt 0 zero 1", "bgez": "bge 0 zero 1",
  "bgtz": "blt zero 0 1", "blez": "bge zero 0 1", "bgt": "blt 1 0 2", "ble": "bge 1 0 2", "bgtu": "bltu 1 0 2",
  "bleu": "bgeu 1 0 2", "j": "jal zero 0", "jal": "jal ra 0", "call": "call ra 0", "ret": "jr ra",
  "jr": "jalr zero 0 | jalr zero 0 1", "jalr": "jalr ra 0", "fence": "fence iorw iorw", "scall": "ecall", "sbreak": "ebreak",
  "sfence.vma": "sfence.vma zero zero | sfence.vma 0 zero", "hfence.vvma": "hfence.vvma zero zero | hfence.vvma 0 zero",
  "hfence.gvma": "hfence.gvma zero zero | hfence.gvma 0 zero",
  "csrr": "csrrs 0 1 zero", "csrw": "csrrw zero 0 1", "csrs": "csrrs zero 0 1", "csrc": "csrrc zero 0 1",
  "csrwi": "csrrwi zero 0 1", "csrsi": "csrrsi zero 0 1", "csrci": "csrrci zero 0 1",
  "rdcycle": "csrr 0 cycle", "rdtime": "csrr 0 time", "rdinstret": "csrr 0 instret",
  "frcsr": "csrr 0 fcsr", "frrm": "csrr 0 frm", "frflags": "csrr 0 fflags", "fscsr": "csrw fcsr 0 | csrrw 0 fcsr 1",
  "fsrm": "csrw frm 0 | csrrw 0 frm 1", "fsflags": "csrw fflags 0 | csrrw 0 fflags 1",
  "fsrmi": "csrwi frm 0 | csrrwi 0 frm 1", "fsflagsi": "csrwi fflags 0 | csrrwi 0 fflags 1",
  "fmv.x.s": "fmv.x.w 0 1", "fmv.s.x": "fmv.w.x 0 1",
  "fgt.s": "flt.s 0 2 1", "fgt.d": "flt.d 0 2 1", "fgt.h": "flt.h 0 2 1",
  "fge.s": "fle.s 0 2 1", "fge.d": "fle.d 0 2 1", "fge.h": "fle.h 0 2 1",
};

/** Each 16-bit instruction, as the one that it is short for. */
// deno-fmt-ignore
const COMPRESSED: Readonly<Record<string, string>> = {
  ...each("add addw sub subw and or xor addi addiw andi slli srli srai", "0 0 1"),
  ...each("lw ld sw sd fld fsd li lui mv beqz bnez", "0 1"),
  ...each("j jr jalr", "0"),
  ...each("nop ebreak unimp", ""),
  ...Object.fromEntries("lw ld sw sd fld fsd".split(" ").map((name) => [`c.${name}sp`, `${name} 0 1`])),
  "c.addi16sp": "addi 0 0 1", "c.addi4spn": "addi 0 1 2",
};

function each(names: string, operands: string): Record<string, string> {
  return Object.fromEntries(names.split(" ").map((name) => [`c.${name}`, `${name} ${operands}`.trim()]));
}

/** By name: each alias, as its mnemonic and then its operands. */
export const SPELLINGS: ReadonlyMap<string, readonly (readonly string[])[]> = new Map(
  Object.entries({ ...ALIASES, ...MORE_ALIASES, ...COMPRESSED }).map((
    [name, aliases],
  ) => [name, aliases!.split(" | ").map((alias) => alias.split(" "))]),
);

/** By an instruction on registers: the one that it means where its last operand is an immediate. */
export const IMMEDIATE_FORMS: ReadonlyMap<string, string> = new Map([
  ..."add and or xor sll srl sra slt ror bclr bext binv bset csrrw csrrs csrrc csrw csrs csrc".split(" ")
    .map((name) => [name, `${name}i`] as const),
  ..."add sll srl sra ror".split(" ").map((name) => [`${name}w`, `${name}iw`] as const),
  ["sltu", "sltiu"],
]);
