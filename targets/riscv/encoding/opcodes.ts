/**
 * Each instruction's fixed bits, and a letter for each of its operands: `d`, `s`, `t` and `u` are the register fields, `i`
 * and `o` the immediates of loads and of stores, `h` and `w` the counts of long and short shifts, `U` an upper immediate, `r` a rounding mode,
 * `n` the number of a cipher's round, and `b` that of a byte.
 *
 * @module
 */

import type { Word } from "../registers.ts";

export type Opcode = readonly [bits: number, fields: string];

const LOAD = 0x03;
const LOAD_FLOAT = 0x07;
export const IMMEDIATE = 0x13;
const IMMEDIATE_WORD = 0x1b;
const STORE = 0x23;
const STORE_FLOAT = 0x27;
export const ATOMIC = 0x2f;
export const REGISTER = 0x33;
export const REGISTER_WORD = 0x3b;
export const FLOAT = 0x53;
export const DYNAMIC_ROUNDING = 7;
/** The rounding modes, by their encodings. */
export const ROUNDINGS: readonly string[] = ["rne", "rtz", "rdn", "rup", "rmm", "-", "-", "dyn"];

/** The names are in the order of their `funct3`, with a dash for a gap. */
export function row(names: string, fields: string, major: number, funct7 = 0, second = 0): [string, Opcode][] {
  return names.split(" ").flatMap((name, funct3) =>
    name === "-" ? [] : [[name, [funct7 << 25 | second << 20 | funct3 << 12 | major, fields]]]
  );
}

function atomics(size: string, funct3: number): [string, Opcode][] {
  const bits = (funct5: number, ordering: number): number => funct5 << 27 | ordering << 25 | funct3 << 12 | ATOMIC;
  const updates = { add: 0, swap: 1, xor: 4, or: 8, and: 12, min: 16, max: 20, minu: 24, maxu: 28 };
  return [
    [`lr.${size}.aqrl`, [bits(2, 3), "dis"]],
    [`sc.${size}.rl`, [bits(3, 1), "dtis"]],
    ...Object.entries(updates).map((
      [name, funct5],
    ): [string, Opcode] => [`amo${name}.${size}.aqrl`, [bits(funct5, 3), "dtis"]]),
  ];
}

function floats(letter: string, size: string, format: number): [string, Opcode][] {
  const one = (
    name: string,
    fields: string,
    funct5: number,
    funct3: number,
    second = 0,
  ): [string, Opcode] => [name, [funct5 << 27 | format << 25 | second << 20 | funct3 << 12 | FLOAT, fields]];
  const each = (names: string, make: (name: string, i: number) => [string, Opcode]): [string, Opcode][] =>
    names.split(" ").map(make);
  return [
    ...each("fadd fsub fmul fdiv", (name, i) => one(`${name}.${letter}`, "dst", i, DYNAMIC_ROUNDING)),
    ...each("fsgnj fsgnjn fsgnjx", (name, i) => one(`${name}.${letter}`, "dst", 4, i)),
    ...each("fmin fmax", (name, i) => one(`${name}.${letter}`, "dst", 5, i)),
    ...each("fle flt feq", (name, i) => one(`${name}.${letter}`, "dst", 20, i)),
    ...each(
      "fmadd fmsub fnmsub fnmadd",
      (name, i) => [`${name}.${letter}`, [format << 25 | DYNAMIC_ROUNDING << 12 | 0x43 + 4 * i, "dstu"]],
    ),
    ...each("w wu l lu", (whole, i) => one(`fcvt.${whole}.${letter}`, "dsr", 24, 0, i)),
    // An exact conversion names no rounding mode.
    ...each(
      "w wu l lu",
      (whole, i) => one(`fcvt.${letter}.${whole}`, "ds", 26, format === 1 && i < 2 ? 0 : DYNAMIC_ROUNDING, i),
    ),
    ...[..."sdh"].flatMap((from, i) => {
      const widens = from === "h" || letter === "d";
      return i === format ? [] : [one(`fcvt.${letter}.${from}`, "ds", 8, widens ? 0 : DYNAMIC_ROUNDING, i)];
    }),
    one(`fsqrt.${letter}`, "ds", 11, DYNAMIC_ROUNDING),
    one(`fmv.x.${size}`, "ds", 28, 0),
    one(`fclass.${letter}`, "ds", 28, 1),
    one(`fmv.${size}.x`, "ds", 30, 0),
  ];
}

function bitManipulation(): [string, Opcode][] {
  return [
    ...row("- clmul clmulr clmulh", "dst", REGISTER, 5),
    ...row("- - - - pack - - packh", "dst", REGISTER, 4),
    ...row("- - - - packw", "dst", REGISTER_WORD, 4),
    ...row("- - - - - orc.b", "ds", IMMEDIATE, 0x14, 7),
    ...row("- - - - - brev8", "ds", IMMEDIATE, 0x34, 7),
    ...row("- - - - - czero.eqz - czero.nez", "dst", REGISTER, 7),
  ];
}

function cryptography(): [string, Opcode][] {
  const unary = "sha256sum0 sha256sum1 sha256sig0 sha256sig1 sha512sum0 sha512sum1 sha512sig0 sha512sig1 sm3p0 sm3p1";
  const rounds = { aes64es: 0x19, aes64esm: 0x1b, aes64ds: 0x1d, aes64dsm: 0x1f, aes64ks2: 0x3f };
  return [
    ...row("- - xperm4 - xperm8", "dst", REGISTER, 0x14),
    ...unary.split(" ").flatMap((name, i) => row(`- ${name}`, "ds", IMMEDIATE, 8, i)),
    ...Object.entries(rounds).flatMap(([name, funct7]) => row(name, "dst", REGISTER, funct7)),
    ...row("- aes64im", "ds", IMMEDIATE, 0x18),
    ...row("- aes64ks1i", "dsn", IMMEDIATE, 0x18, 0x10),
    ...row("sm4ed", "dstb", REGISTER, 0x18),
    ...row("sm4ks", "dstb", REGISTER, 0x1a),
  ];
}

/** What only RV32 has, or has with other bits. */
function narrowOpcodes(): [string, Opcode][] {
  const rounds = { aes32esi: 0x11, aes32esmi: 0x13, aes32dsi: 0x15, aes32dsmi: 0x17 };
  const halves = { sum0r: 0x28, sum1r: 0x29, sig0l: 0x2a, sig1l: 0x2b, sig0h: 0x2e, sig1h: 0x2f };
  return [
    ...row("- - - - zext.h", "ds", REGISTER, 4),
    ...row("- - - - - rev8", "ds", IMMEDIATE, 0x34, 0x18),
    ...row("- zip - - - unzip", "ds", IMMEDIATE, 4, 15),
    ...Object.entries(rounds).flatMap(([name, funct7]) => row(name, "dstb", REGISTER, funct7)),
    ...Object.entries(halves).flatMap(([name, funct7]) => row(`sha512${name}`, "dst", REGISTER, funct7)),
    ["rdcycleh", [0xc8002073 | 0, "d"]],
    ["rdtimeh", [0xc8102073 | 0, "d"]],
  ];
}

const ON_64_BITS = /^(ld|sd|lwu|(lr|sc|amo\w+)\.d.*|fcvt.*\.lu?\b.*|fmv\.(x\.d|d\.x)|aes64.*|sha512.*)$/;

/** RV64's instructions, as a machine with this word has them. */
export function opcodesFor({ isWide }: Word, all: readonly [string, Opcode][]): ReadonlyMap<string, Opcode> {
  if (isWide) return new Map(all);
  const kept = all.filter(([name, [bits]]) =>
    !ON_64_BITS.test(name) && ![IMMEDIATE_WORD, REGISTER_WORD].includes(bits & 0x7f)
  );
  return new Map([
    ...kept.map(([name, [bits, fields]]): [string, Opcode] => [name, [bits, fields.replace("h", "w")]]),
    ...narrowOpcodes(),
  ]);
}

/** RV64's. */
export function opcodes(): [string, Opcode][] {
  return [
    ...row("lb lh lw ld lbu lhu lwu", "dis", LOAD),
    ...row("- flh flw fld", "dis", LOAD_FLOAT),
    ...row("sb sh sw sd", "tos", STORE),
    ...row("- fsh fsw fsd", "tos", STORE_FLOAT),
    ...row("addi - slti sltiu xori - ori andi", "dsi", IMMEDIATE),
    ...row("- slli - - - srli", "dsh", IMMEDIATE),
    ...row("- - - - - srai", "dsh", IMMEDIATE, 0x20),
    ...row("addiw", "dsi", IMMEDIATE_WORD),
    ...row("- slliw - - - srliw", "dsw", IMMEDIATE_WORD),
    ...row("- - - - - sraiw", "dsw", IMMEDIATE_WORD, 0x20),
    ...row("add sll slt sltu xor srl or and", "dst", REGISTER),
    ...row("sub - - - xnor sra orn andn", "dst", REGISTER, 0x20),
    ...row("mul mulh mulhsu mulhu div divu rem remu", "dst", REGISTER, 1),
    ...row("addw sllw - - - srlw", "dst", REGISTER_WORD),
    ...row("subw - - - - sraw", "dst", REGISTER_WORD, 0x20),
    ...row("mulw - - - divw divuw remw remuw", "dst", REGISTER_WORD, 1),
    ...row("lui", "dU", 0x37),
    ...row("auipc", "dU", 0x17),
    ...row("jalr", "dis", 0x67),
    ["fence", [0x0330000f, ""]],
    ["ebreak", [0x00100073, ""]],
    ["unimp", [0xc0001073 | 0, ""]],
    ["frcsr", [0x00302073, "d"]],
    ["fscsr", [0x00301073, "s"]],
    ["rdcycle", [0xc0002073 | 0, "d"]],
    ["rdtime", [0xc0102073 | 0, "d"]],
    ...atomics("w", 2),
    ...atomics("d", 3),
    ...floats("s", "w", 0),
    ...floats("d", "d", 1),
    ...floats("h", "h", 2),
    ...row("- - sh1add - sh2add - sh3add", "dst", REGISTER, 0x10),
    ...row("- - sh1add.uw - sh2add.uw - sh3add.uw", "dst", REGISTER_WORD, 0x10),
    ...row("add.uw", "dst", REGISTER_WORD, 4),
    ...row("- slli.uw", "dsh", IMMEDIATE_WORD, 4),
    ...row("- - - - zext.h", "ds", REGISTER_WORD, 4),
    ...row("- - - - min minu max maxu", "dst", REGISTER, 5),
    ...row("- rol - - - ror", "dst", REGISTER, 0x30),
    ...row("- rolw - - - rorw", "dst", REGISTER_WORD, 0x30),
    ...row("- - - - - rori", "dsh", IMMEDIATE, 0x30),
    ...row("- - - - - roriw", "dsw", IMMEDIATE_WORD, 0x30),
    ...row("- - - - - rev8", "ds", IMMEDIATE, 0x35, 0x18),
    ...["clz", "ctz", "cpop", "-", "sext.b", "sext.h"].flatMap((name, i) => row(`- ${name}`, "ds", IMMEDIATE, 0x30, i)),
    ...([["bset", 0x14], ["bclr", 0x24], ["binv", 0x34], ["- - - - bext", 0x24]] as const).flatMap(([name, funct7]) => [
      ...row(`- ${name}`, "dst", REGISTER, funct7),
      ...row(`- ${name}i`, "dsh", IMMEDIATE, funct7),
    ]),
    ...["clzw", "ctzw", "cpopw"].flatMap((name, i) => row(`- ${name}`, "ds", IMMEDIATE_WORD, 0x30, i)),
    ...bitManipulation(),
    ...cryptography(),
  ];
}

/** The letters of an instruction's fields that name float registers. */
export function floatFields(name: string): string {
  if (name[0] !== "f" || name.endsWith("csr")) return "";
  if (/^fl[hwd]$|^fcvt\.[hsd]\.[wl]|^fmv\..\.x/.test(name)) return "d";
  if (/^fs[hwd]$/.test(name)) return "t";
  return /^f(le|lt|eq|class|cvt\.[wl]u?|mv\.x)\./.test(name) ? "st" : "dstu";
}

/** The instructions that stand for others. A digit is one of their own operands. */
// deno-fmt-ignore
export const ALIASES: Readonly<Record<string, string | undefined>> = {
  "li": "addi 0 zero 1", "mv": "addi 0 1 #0", "sext.w": "addiw 0 1 #0", "zext.w": "add.uw 0 1 zero",
  "neg": "sub 0 zero 1", "negw": "subw 0 zero 1", "seqz": "sltiu 0 1 #1", "snez": "sltu 0 zero 1",
  "ret": "jalr zero #0 ra", "jr": "jalr zero #0 0", "jalr": "jalr ra #0 0", "fence": "fence",
  "fmv.s": "fsgnj.s 0 1 1", "fneg.s": "fsgnjn.s 0 1 1", "fabs.s": "fsgnjx.s 0 1 1",
  "fmv.h": "fsgnj.h 0 1 1", "fneg.h": "fsgnjn.h 0 1 1", "fabs.h": "fsgnjx.h 0 1 1",
  "fmv.d": "fsgnj.d 0 1 1", "fneg.d": "fsgnjn.d 0 1 1", "fabs.d": "fsgnjx.d 0 1 1",
};
