/**
 * The instruction set, as its manual draws it. Each operand has a letter, which says what it takes and marks its bits.
 *
 * @module
 */

import { misfit, unsignedField } from "../../kit/mod.ts";

// deno-fmt-ignore
const TWO_REGISTERS = {
  cpc: "000001", sbc: "000010", add: "000011", cpse: "000100", cp: "000101", sub: "000110", adc: "000111",
  and: "001000", eor: "001001", or: "001010", mov: "001011", mul: "100111",
};
const WITH_CONSTANT = { cpi: "0011", sbci: "0100", subi: "0101", ori: "0110", sbr: "0110", andi: "0111", ldi: "1110" };
// deno-fmt-ignore
const ONE_REGISTER = {
  com: "0000", neg: "0001", swap: "0010", inc: "0011", asr: "0101", lsr: "0110", ror: "0111", dec: "1010",
};
// deno-fmt-ignore
const POINTERS = {
  "X": "1 1100", "X+": "1 1101", "-X": "1 1110", "Y": "0 1000", "Y+": "1 1001", "-Y": "1 1010",
  "Z": "0 0000", "Z+": "1 0001", "-Z": "1 0010",
};
/** The flags' letters, and the branches that are taken if each is set and if it is clear. */
const FLAGS = ["c cs,lo cc,sh", "z eq ne", "n mi pl", "v vs vc", "s lt ge", "h hs hc", "t ts tc", "i ie id"];

// deno-fmt-ignore
const OTHERS = {
  "nop": "0000 0000 0000 0000", "movw v,w": "0000 0001 vvvv wwww", "muls h,i": "0000 0010 hhhh iiii",
  "mulsu f,g": "0000 0011 0fff 0ggg", "fmul f,g": "0000 0011 0fff 1ggg", "fmuls f,g": "0000 0011 1fff 0ggg",
  "fmulsu f,g": "0000 0011 1fff 1ggg", "cbr h,C": "0111 CCCC hhhh CCCC", "ser h": "1110 1111 hhhh 1111",
  "adiw a,n": "1001 0110 nnaa nnnn", "sbiw a,n": "1001 0111 nnaa nnnn",
  "ldd d,Y+q": "10q0 qq0d dddd 1qqq", "ldd d,Z+q": "10q0 qq0d dddd 0qqq",
  "std Y+q,d": "10q0 qq1d dddd 1qqq", "std Z+q,d": "10q0 qq1d dddd 0qqq",
  "lds d,m": "1001 000d dddd 0000 mmmm mmmm mmmm mmmm", "sts m,d": "1001 001d dddd 0000 mmmm mmmm mmmm mmmm",
  "pop d": "1001 000d dddd 1111", "push d": "1001 001d dddd 1111",
  "lpm": "1001 0101 1100 1000", "lpm d,Z": "1001 000d dddd 0100", "lpm d,Z+": "1001 000d dddd 0101",
  "elpm": "1001 0101 1101 1000", "elpm d,Z": "1001 000d dddd 0110", "elpm d,Z+": "1001 000d dddd 0111",
  "spm": "1001 0101 1110 1000", "spm Z+": "1001 0101 1111 1000",
  "xch Z,d": "1001 001d dddd 0100", "las Z,d": "1001 001d dddd 0101", "lac Z,d": "1001 001d dddd 0110",
  "lat Z,d": "1001 001d dddd 0111", "des n": "1001 0100 nnnn 1011",
  "in d,n": "1011 0nnd dddd nnnn", "out n,d": "1011 1nnd dddd nnnn",
  "cbi n,b": "1001 1000 nnnn nbbb", "sbic n,b": "1001 1001 nnnn nbbb", "sbi n,b": "1001 1010 nnnn nbbb",
  "sbis n,b": "1001 1011 nnnn nbbb", "bld d,b": "1111 100d dddd 0bbb", "bst d,b": "1111 101d dddd 0bbb",
  "sbrc d,b": "1111 110d dddd 0bbb", "sbrs d,b": "1111 111d dddd 0bbb",
  "bset b": "1001 0100 0bbb 1000", "bclr b": "1001 0100 1bbb 1000",
  "brbs b,o": "1111 00oo oooo obbb", "brbc b,o": "1111 01oo oooo obbb",
  "rjmp O": "1100 OOOO OOOO OOOO", "rcall O": "1101 OOOO OOOO OOOO",
  "jmp j": "1001 010j jjjj 110j jjjj jjjj jjjj jjjj", "call j": "1001 010j jjjj 111j jjjj jjjj jjjj jjjj",
  "ijmp": "1001 0100 0000 1001", "eijmp": "1001 0100 0001 1001", "icall": "1001 0101 0000 1001",
  "eicall": "1001 0101 0001 1001", "ret": "1001 0101 0000 1000", "reti": "1001 0101 0001 1000",
  "sleep": "1001 0101 1000 1000", "break": "1001 0101 1001 1000", "wdr": "1001 0101 1010 1000",
};

/** The instructions that are another with the same register twice. */
export const DOUBLED: Readonly<Record<string, string>> = { lsl: "add", rol: "adc", tst: "and", clr: "eor" };

/** What an instruction needs, by its mnemonic, or by that and its number of operands. */
// deno-fmt-ignore
export const NEEDS: Readonly<Record<string, string | undefined>> = {
  movw: "movw", mul: "mul", muls: "mul", mulsu: "mul", fmul: "mul", fmuls: "mul", fmulsu: "mul", jmp: "jmpcall",
  call: "jmpcall", eijmp: "eijmpcall", eicall: "eijmpcall", lpm2: "lpmx", elpm0: "elpm", elpm2: "elpmx",
};

/** One way to write a mnemonic. */
export interface Variant {
  /** Each is a letter, or a pointer as it is spelled. */
  readonly operands: readonly string[];
  /** From the highest bit. */
  readonly bits: string;
}

function drawings(): [syntax: string, bits: string][] {
  const each = (table: object, draw: (name: string, bits: string) => [string, string][]): [string, string][] =>
    Object.entries(table).flatMap(([name, bits]) => draw(name, bits));
  return [
    ...each(TWO_REGISTERS, (name, bits) => [[`${name} d,r`, `${bits} rd dddd rrrr`]]),
    ...each(WITH_CONSTANT, (name, bits) => [[`${name} h,K`, `${bits} KKKK hhhh KKKK`]]),
    ...each(ONE_REGISTER, (name, bits) => [[`${name} d`, `1001 010d dddd ${bits}`]]),
    ...each(POINTERS, (pointer, [steps, ...low]) => [
      [`ld d,${pointer}`, `100${steps} 000d dddd${low.join("")}`],
      [`st ${pointer},d`, `100${steps} 001d dddd${low.join("")}`],
    ]),
    ...each(FLAGS, (index, names) => {
      const [letter, ...branches] = names.split(" ");
      const flag = Number(index).toString(2).padStart(3, "0");
      return branches.flatMap((conditions, isClear): [string, string][] => [
        [`${isClear ? "cl" : "se"}${letter}`, `1001 0100 ${isClear}${flag} 1000`],
        ...conditions.split(",").map((name): [string, string] => [`br${name} o`, `1111 0${isClear}oo oooo o${flag}`]),
      ]);
    }),
    ...Object.entries(OTHERS),
  ];
}

let table: Map<string, Variant[]> | undefined;

export function opcodes(): ReadonlyMap<string, readonly Variant[]> {
  if (table) return table;
  table = new Map();
  for (const [syntax, bits] of drawings()) {
    const [mnemonic, operands] = syntax.split(" ");
    table.set(mnemonic, [...table.get(mnemonic) ?? [], {
      operands: operands?.split(",") ?? [],
      bits: bits.replaceAll(" ", ""),
    }]);
  }
  return table;
}

/** By a register's letter: the first that it takes, and the distance between those. */
// deno-fmt-ignore
const REGISTER_FIELDS: Readonly<Record<string, readonly [number, number] | undefined>> = {
  d: [0, 1], r: [0, 1], h: [16, 1], i: [16, 1], f: [16, 1], g: [16, 1], v: [0, 2], w: [0, 2], a: [24, 2],
};

export function isRegister(letter: string): boolean {
  return REGISTER_FIELDS[letter] !== undefined;
}

export function isPointer(operand: string): boolean {
  return /[XYZ]/.test(operand);
}

/** What a register or a number is as the field with this letter. */
export function fieldOf(letter: string, value: number): number {
  const [first, step] = REGISTER_FIELDS[letter] ?? [0, letter === "j" ? 2 : 1];
  if (letter !== "K" && letter !== "C") return (value - first) / step;
  if (value < -256 || value > 255) misfit();
  return (letter === "C" ? ~value : value) & 0xff;
}

/** Puts a field's bits in the places that have its letter. It must fit. */
export function scatter(bits: string, letter: string, field: number): number {
  let rest = unsignedField(field, bits.split(letter).length - 1);
  let word = 0;
  for (let place = 0; place < bits.length; place++) {
    if (bits[bits.length - 1 - place] !== letter) continue;
    word |= (rest & 1) << place;
    rest >>= 1;
  }
  return word;
}
