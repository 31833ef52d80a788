/**
 * The machine's own instructions, over single registers. Patterns emit pseudo-instructions, which expand into these.
 *
 * An instruction that has `writesFlags` may keep some flags, but no sequence of ours relies on that.
 *
 * @module
 */

import {
  block,
  condition,
  def,
  type Form,
  form,
  immediate,
  type Instruction,
  makeAt,
  NO_POSITION,
  type OperandSpec,
  type Register,
  registerSet,
  symbol,
  table,
  type Traits,
  use,
} from "../kit/mod.ts";
import { classOf, numbersFrom, TEMPORARY, X, Y, Z, ZERO } from "./registers.ts";

/** Flipping the lowest bit gives the opposite. `ts` and `tc` test the T flag, which `bst` copies a bit to. */
// deno-fmt-ignore
export enum Branch { eq, ne, lt, ge, lo, sh, ts, tc }

/** The `targetTraits` of the machine's own instructions. */
export interface Opcode {
  readonly text: string;
  /** The indices of the defs that it reads too. */
  readonly updates: readonly number[];
  /** What it reads besides its operands. */
  readonly reads: readonly Register[];
}

export const ANY = classOf("any", 1, numbersFrom(0, 31));
const UPPER = classOf("upper", 1, numbersFrom(16, 31));
const PAIRS = classOf("any pair", 2, numbersFrom(0, 15).map((half) => 2 * half));
const WORDS = classOf("word", 2, [24, 26, 28, 30]);
const POINTERS = { ...WORDS, name: "pointer", registers: [X, Y, Z] };
const BASES = { ...WORDS, name: "base", registers: [Y, Z] };

export function opcodeOf({ targetTraits }: Form): Opcode | undefined {
  return targetTraits && "text" in targetTraits ? targetTraits as Opcode : undefined;
}

function opcode(text: string, specs: readonly OperandSpec[], traits: Traits, own: Partial<Opcode> = {}): Form {
  return form(text, specs, { size: 2, ...traits, targetTraits: { text, updates: [], reads: [], ...own } });
}

const PURE = { isPure: true };
const SETS = { ...PURE, writesFlags: true };
const CARRIES = { ...SETS, readsFlags: true };
const UPDATES = { updates: [0] };

const unary = (name: string, traits: Traits = SETS): Form => opcode(`${name} {0}`, [def(ANY)], traits, UPDATES);
const binary = (name: string, traits: Traits = SETS): Form =>
  opcode(`${name} {0}, {1}`, [def(ANY), use(ANY)], traits, UPDATES);
const withConstant = (name: string, operand: OperandSpec = immediate, traits: Traits = SETS): Form =>
  opcode(`${name} {0}, {1}`, [def(UPPER), operand], traits, UPDATES);

export const MOV = opcode("mov {0}, {1}", [def(ANY), use(ANY)], PURE);
export const MOVW = opcode("movw {0}, {1}", [def(PAIRS), use(PAIRS)], PURE);
export const LDI = opcode("ldi {0}, {1}", [def(UPPER), immediate], PURE);
export const LDI_SYMBOL = opcode("ldi {0}, {1}", [def(UPPER), symbol], PURE);
export const CLR = opcode("clr {0}", [def(ANY)], SETS);

export const ADD = binary("add");
export const ADC = binary("adc", CARRIES);
export const SUB = binary("sub");
export const SBC = binary("sbc", CARRIES);
export const AND = binary("and");
export const OR = binary("or");
export const EOR = binary("eor");
/** Fills a register with the carry, whatever it held. */
export const SPREAD = opcode("sbc {0}, {0}", [def(ANY)], CARRIES);
export const SUBI = withConstant("subi");
export const SBCI = withConstant("sbci", immediate, CARRIES);
export const SUBI_SYMBOL = withConstant("subi", symbol);
export const SBCI_SYMBOL = withConstant("sbci", symbol, CARRIES);
export const ANDI = withConstant("andi");
export const ORI = withConstant("ori");
export const ADIW = opcode("adiw {0}, {1}", [def(WORDS), immediate], SETS, UPDATES);
export const SBIW = opcode("sbiw {0}, {1}", [def(WORDS), immediate], SETS, UPDATES);
export const ADD_TABLE = opcode("subi {0}, {1:-lo8}", [def(UPPER), table], SETS, UPDATES);
export const ADC_TABLE = opcode("sbci {0}, {1:-hi8}", [def(UPPER), table], CARRIES, UPDATES);

export const COM = unary("com");
export const NEG = unary("neg");
export const INC = unary("inc");
export const DEC = unary("dec");
export const LSL = unary("lsl");
export const LSR = unary("lsr");
export const ASR = unary("asr");
export const ROL = unary("rol", CARRIES);
export const ROR = unary("ror", CARRIES);
export const SWAP = unary("swap", PURE);
export const BST = opcode("bst {0}, {1}", [use(ANY), immediate], SETS);
export const BLD = opcode("bld {0}, {1}", [def(ANY), immediate], { ...PURE, readsFlags: true }, UPDATES);

const PRODUCT = { ...SETS, clobbers: registerSet([TEMPORARY, ZERO]) };
export const MUL = opcode("mul {0}, {1}", [use(ANY), use(ANY)], PRODUCT);
export const MULS = opcode("muls {0}, {1}", [use(UPPER), use(UPPER)], PRODUCT);

export const CP = opcode("cp {0}, {1}", [use(ANY), use(ANY)], SETS);
export const CPC = opcode("cpc {0}, {1}", [use(ANY), use(ANY)], CARRIES);
export const CPI = opcode("cpi {0}, {1}", [use(UPPER), immediate], SETS);

export const LD = opcode("ld {0}, {1:pointer}", [def(ANY), use(POINTERS)], PURE);
export const LD_STEP = opcode("ld {0}, {1:pointer}+", [def(ANY), def(POINTERS)], PURE, { updates: [1] });
export const LDD = opcode("ldd {0}, {1:pointer}+{2}", [def(ANY), use(BASES), immediate], PURE);
export const LDS = opcode("lds {0}, {1}", [def(ANY), symbol], { ...PURE, size: 4 });
export const ST = opcode("st {0:pointer}, {1}", [use(POINTERS), use(ANY)], {});
export const ST_STEP = opcode("st {0:pointer}+, {1}", [def(POINTERS), use(ANY)], {}, UPDATES);
export const STD = opcode("std {0:pointer}+{1}, {2}", [use(BASES), immediate, use(ANY)], {});
export const STS = opcode("sts {0}, {1}", [symbol, use(ANY)], { size: 4 });
export const PUSH = opcode("push {0}", [use(ANY)], {});
export const POP = opcode("pop {0}", [def(ANY)], {});

export const IN = opcode("in {0}, {1}", [def(ANY), immediate], {});
export const OUT = opcode("out {0}, {1}", [immediate, use(ANY)], {});
export const SAVE_FLAGS = opcode("in {0}, 63", [def(ANY)], { readsFlags: true });
export const RESTORE_FLAGS = opcode("out 63, {0}", [use(ANY)], { writesFlags: true });
export const SBI = opcode("sbi {0}, {1}", [immediate, immediate], {});
export const CBI = opcode("cbi {0}, {1}", [immediate, immediate], {});
export const CLI = opcode("cli", [], {});
export const SEI = opcode("sei", [], {});
export const BREAK = opcode("break", [], {});

/** The ways to read program memory at Z. */
export interface ProgramReads {
  readonly toTemporary: Form;
  readonly toAny: Form;
  readonly stepping: Form;
}

function programReads(name: string): ProgramReads {
  return {
    toTemporary: opcode(name, [def(ANY, TEMPORARY)], PURE, { reads: [Z] }),
    toAny: opcode(`${name} {0}, Z`, [def(ANY)], PURE, { reads: [Z] }),
    stepping: opcode(`${name} {0}, Z+`, [def(ANY), def(BASES, Z)], PURE, { updates: [1] }),
  };
}

export const LPM = programReads("lpm");
export const ELPM = programReads("elpm");

const JUMPS = { control: "branch" } as const;
export const BRANCH = opcode("br{0} {1}", [condition, block], { ...JUMPS, readsFlags: true });
export const RJMP = opcode("rjmp {0}", [block], {});
export const IJMP = opcode("ijmp", [], { control: "indirect" }, { reads: [Z] });
export const EIJMP = opcode("eijmp", [], { control: "indirect" }, { reads: [Z] });
export const RETI = opcode("reti", [], { control: "return" });

/** A branch on a bit of a register, by the condition that it would have after `bst`. */
export const BRANCH_ON_BIT = opcode("sbr{0:skipUnless} {2}, {3}\nrjmp {1}", [condition, block, use(ANY), immediate], {
  ...JUMPS,
  size: 4,
});

/** The same for an I/O register. Its def keeps other reads from being hoisted past it. */
export const BRANCH_ON_PORT = opcode(
  "sbi{1:skipUnless} {3}, {4}\nrjmp {2}",
  [def(ANY, TEMPORARY), condition, block, immediate, immediate],
  { ...JUMPS, size: 4 },
);

const longer = (short: Form, text: string, size: number): Form => opcode(text, short.operands, { ...short, size });

/** By each jump or branch: the one that reaches further. None skips a `jmp`, which the oldest devices get wrong. */
export function longerJumps(): ReadonlyMap<Form, Form> {
  const roundJump = longer(BRANCH, "br{0:not} 1f\nrjmp {1}\n1:", 4);
  return new Map([
    [BRANCH, roundJump],
    [roundJump, longer(BRANCH, "br{0:not} 1f\njmp {1}\n1:", 6)],
    [RJMP, longer(RJMP, "jmp {0}", 4)],
    [BRANCH_ON_BIT, longer(BRANCH_ON_BIT, "sbr{0:skipIf} {2}, {3}\nrjmp 1f\njmp {1}\n1:", 8)],
    [BRANCH_ON_PORT, longer(BRANCH_ON_PORT, "sbi{1:skipIf} {3}, {4}\nrjmp 1f\njmp {2}\n1:", 8)],
  ]);
}

const twins = new WeakMap<Form, Form>();

/** The same instruction, which stays even if nothing reads its result. */
export function kept(plain: Form): Form {
  if (!twins.has(plain)) twins.set(plain, form(plain.template, plain.operands, { ...plain, isPure: false }));
  return twins.get(plain)!;
}

/**
 * One instruction that stands for a run with labels, so that no pass cuts it apart. Strings are lines without operands.
 * Since a part may be skipped, the whole reads all that it mentions.
 */
export function bundle(parts: readonly (Instruction | string)[], readsFlags: boolean): Instruction {
  const inner = parts.filter((part) => typeof part !== "string");
  const written = new Set(inner.flatMap(({ form, operands }) => operands.slice(0, form.defCount)));
  const specs: OperandSpec[] = [...written].map(() => def(ANY));
  const lines = parts.map((part) => {
    if (typeof part === "string") return part;
    const first = specs.length;
    specs.push(...part.form.operands.map((spec) => "class" in spec ? use(spec.class) : spec));
    return opcodeOf(part.form)!.text.replace(/\{(\d)/g, (_, index) => `{${first + Number(index)}`);
  });
  const size = parts.reduce(
    (sum, part) => sum + (typeof part !== "string" ? part.form.size! : /:$/.test(part) ? 0 : 2),
    0,
  );
  const writesFlags = inner.some(({ form }) => form.writesFlags);
  const whole = form(lines.join("\n"), specs, { ...PURE, size, readsFlags, writesFlags });
  return makeAt(inner[0]?.position ?? NO_POSITION, whole, ...written, ...inner.flatMap(({ operands }) => operands));
}
