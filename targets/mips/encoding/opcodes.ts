/**
 * The instructions of MIPS32 release 2. Each has its fixed bits, and a letter for each operand:
 *
 *     d s t    a general register, in the field of that name        D S T    a float register
 *     b        the same as `d`, and also as `t`                     z        `$zero`, in no field
 *     i u      a signed immediate, and an unsigned one              h        a shift's count, or a field's start
 *     x n      the width of a field that is extracted, or inserted  k        a hint, in place of `t`
 *     c C      a float condition that is read, or set               r e      a coprocessor's register, and its selector
 *     p j      where a branch goes, and a jump                      y w      the code of a trap, or of a break
 *
 * An address is two operands: `i`, and then `s`.
 *
 * @module
 */

/** The fixed bits, and the operands' letters. */
export type Opcode = readonly [bits: number, letters: string];

/** Mnemonics whose codes count up from `first` in the field at `shift`. A `-` skips a code. */
type Run = readonly [base: number, shift: number, first: number, names: string, letters: string];

const SPECIAL = 0;
const REGIMM = 1 << 26;
const COP0 = 16 << 26;
const COP1 = 17 << 26;
const SPECIAL2 = 28 << 26;
const SPECIAL3 = 31 << 26;

const ZERO_BRANCH = 4 << 26;
const ALWAYS_AND_LINK = REGIMM | 17 << 16;

// deno-fmt-ignore
const INTEGER_RUNS: readonly Run[] = [
  [SPECIAL, 0, 0, "sll - srl sra", "dth"], [1 << 21, 0, 2, "rotr", "dth"],
  [SPECIAL, 0, 4, "sllv - srlv srav", "dts"], [1 << 6, 0, 6, "rotrv", "dts"],
  [SPECIAL, 0, 8, "jr", "s"], [SPECIAL, 0, 9, "jalr", "ds"], [31 << 11, 0, 9, "jalr", "s"],
  [1 << 10, 0, 8, "jr.hb", "s"], [SPECIAL, 0, 8, "j", "s"],
  [SPECIAL, 0, 10, "movz movn", "dst"], [1, 16, 0, "movf movt", "dsc"],
  [SPECIAL, 0, 12, "syscall break - sync", ""], [SPECIAL, 0, 13, "break", "w"], [SPECIAL, 0, 15, "sync", "h"],
  [SPECIAL, 0, 16, "mfhi - mflo", "d"], [SPECIAL, 0, 17, "mthi - mtlo", "s"],
  [SPECIAL, 0, 24, "mult multu", "st"], [SPECIAL, 0, 26, "div divu", "zst"],
  [SPECIAL, 0, 32, "add addu sub subu and or xor nor - - slt sltu", "dst"],
  [SPECIAL, 0, 48, "tge tgeu tlt tltu teq - tne", "st"], [SPECIAL, 0, 48, "tge tgeu tlt tltu teq - tne", "sty"],
  [SPECIAL, 6, 0, "nop ssnop - ehb - pause", ""],
  [REGIMM, 16, 0, "bltz bgez", "sp"], [REGIMM, 16, 16, "bltzal bgezal", "sp"], [REGIMM, 16, 31, "synci", "is"],
  [0, 26, 2, "j jal", "j"], [0, 26, 4, "beq bne", "stp"], [0, 26, 4, "beqz bnez blez bgtz", "sp"],
  [ZERO_BRANCH, 0, 0, "b", "p"], [ALWAYS_AND_LINK, 0, 0, "bal", "p"],
  [0, 26, 8, "addi addiu slti sltiu", "tsi"], [0, 26, 12, "andi ori xori", "tsu"], [0, 26, 15, "lui", "tu"],
  [0, 26, 32, "lb lh lwl lw lbu lhu lwr - sb sh swl sw - - swr - ll", "tis"], [0, 26, 56, "sc", "tis"],
  [0, 26, 47, "cache - - - pref", "kis"],
  [SPECIAL2, 0, 0, "madd maddu - - msub msubu", "st"], [SPECIAL2, 0, 2, "mul", "dst"], [SPECIAL2, 0, 32, "clz clo", "bs"],
  [SPECIAL2, 0, 63, "sdbbp", ""],
  [SPECIAL3, 0, 0, "ext", "tshx"], [SPECIAL3, 0, 4, "ins", "tshn"], [SPECIAL3, 0, 59, "rdhwr", "tr"],
  [SPECIAL3 | 32, 6, 2, "wsbh", "dt"], [SPECIAL3 | 32, 6, 16, "seb - - - - - - - seh", "dt"],
  [COP0, 21, 0, "mfc0 - - - mtc0", "tr"], [COP0, 21, 0, "mfc0 - - - mtc0", "tre"],
  [COP0 | 11 << 21 | 12 << 11, 5, 0, "di ei", ""], [COP0 | 11 << 21 | 12 << 11, 5, 0, "di ei", "t"],
  [COP0 | 1 << 25, 0, 24, "eret - - - - - - - wait", ""],
  [COP1, 21, 0, "mfc1 - - mfhc1 mtc1 - - mthc1", "tS"], [COP1, 21, 2, "cfc1 - - - ctc1", "tr"],
  [COP1 | 8 << 21, 16, 0, "bc1f bc1t", "p"], [COP1 | 8 << 21, 16, 0, "bc1f bc1t", "cp"],
  [0, 26, 49, "lwc1 - - - ldc1 - - - swc1 - - - sdc1", "Tis"],
  [SPECIAL, 0, 34, "neg negu", "dt"], [SPECIAL, 0, 37, "move - not", "ds"],
];

const COMPARISONS = "f un eq ueq olt ult ole ule sf ngle seq ngl lt nge le ngt".replace(/\w+/g, "c.$&");

/** For each format, whose letter ends the mnemonic. */
// deno-fmt-ignore
const FLOAT_RUNS: readonly Run[] = [
  [COP1, 0, 0, "add sub mul div", "DST"], [COP1, 0, 4, "sqrt abs mov neg - - - - round.w trunc.w ceil.w floor.w", "DS"],
  [COP1 | 17, 16, 0, "movf movt", "DSc"], [COP1, 0, 18, "movz movn", "DSt"], [COP1, 0, 21, "recip rsqrt", "DS"],
  [COP1, 0, 36, "cvt.w", "DS"], [COP1, 0, 48, COMPARISONS, "ST"], [COP1, 0, 48, COMPARISONS, "CST"],
];

const FORMATS = { s: 16 << 21, d: 17 << 21, w: 20 << 21 };

/** By mnemonic. Those of one mnemonic differ in their operands. */
export function opcodes(): ReadonlyMap<string, readonly Opcode[]> {
  const table = new Map<string, Opcode[]>();
  function add([base, shift, first, names, letters]: Run, suffix = "", format = 0): void {
    names.split(" ").forEach((name, i) => {
      if (name === "-") return;
      table.set(name + suffix, [...table.get(name + suffix) ?? [], [base | format | first + i << shift, letters]]);
    });
  }
  for (const run of INTEGER_RUNS) add(run);
  for (const [letter, format] of Object.entries(FORMATS)) {
    if (letter !== "w") { for (const run of FLOAT_RUNS) add(run, `.${letter}`, format); }
    add([COP1, 0, 32, "cvt.s cvt.d".replace(`cvt.${letter}`, "-"), "DS"], `.${letter}`, format);
  }
  return table;
}
