/**
 * RISC-V for the built-in assembler. Aliases and pseudo-instructions are rewritten until they are real instructions,
 * which `writer.ts` encodes.
 *
 * Every extension's instructions are taken. The features decide only what is compressed, and how registers are extended.
 * Nothing asks the linker to relax.
 *
 * @module
 */

import { type Assembler, type Cursor, type Dialect, type Features, misfit, mistake } from "../../kit/mod.ts";
import { branchSizes, JAL, jumpSizes, LINKAGE, writeLongJump } from "../encoding/encoding.ts";
import { Fixup } from "../encoding/fixups.ts";
import { Branch } from "../patterns/control.ts";
import { registerNamed, type Word } from "../registers.ts";
import { IMMEDIATE_FORMS, OPCODES, SPELLINGS } from "./opcodes.ts";
import { expression, isRegister, register, splitAddress, target } from "./operands.ts";
import { writeVectorInstruction } from "./vectors.ts";
import { type Compression, writeInstruction, writeUnnamed } from "./writer.ts";

type Pseudo = (dialect: RiscVDialect, operands: readonly string[]) => void;

/** The instructions that put a constant in a register, each with its immediate. */
function stepsTo(value: bigint, isWide: boolean): [name: string, immediate: bigint][] {
  const low = BigInt.asIntN(12, value);
  const high = BigInt.asIntN(64, value - low);
  if (high === 0n) return [["addi", low]];
  const adding = (name: string): [string, bigint][] => low === 0n ? [] : [[name, low]];
  if (value === BigInt.asIntN(32, value)) {
    // Just below 2³¹ the upper part is negative, and only a sum of words comes back.
    return [["lui", BigInt.asUintN(20, high >> 12n)], ...adding(isWide && high === 2n ** 31n ? "addiw" : "addi")];
  }
  const zeros = BigInt((high & -high).toString(2).length - 1);
  return [...stepsTo(high >> zeros, isWide), ["slli", zeros], ...adding("addi")];
}

const loadImmediate: Pseudo = (dialect, [to, text]) => {
  const { assembler } = dialect;
  const known = text.startsWith("%") ? undefined : assembler.constantOf(expression(text, assembler));
  if (known === undefined) return dialect.write("addi", to, "zero", text);
  const { bits, isWide } = dialect.word;
  const wrapped = BigInt.asIntN(bits, known);
  if (known !== wrapped && known !== BigInt.asUintN(bits, known)) misfit();
  stepsTo(wrapped, isWide).forEach(([name, value], i) =>
    dialect.write(name, to, ...name === "lui" ? [] : [i === 0 ? "zero" : to], `${value}`)
  );
};

/** An address from the program counter: `auipc` under this operator, and then `last` with the low part. */
function loadAddress(operator: string, last: "addi" | "load"): Pseudo {
  return (dialect, [to, symbol]) =>
    last === "load"
      ? dialect.fromCounter(operator, symbol, to, `l${dialect.word.size}`, [to, `(${to})`])
      : dialect.fromCounter(operator, symbol, to, last, [to, to, "0"]);
}

/** `la` and `lla` also take a number. */
function orImmediate(ofSymbol: Pseudo): Pseudo {
  return (dialect, operands) => {
    const isNumber = dialect.assembler.constantOf(expression(operands[1], dialect.assembler)) !== undefined;
    (isNumber ? loadImmediate : ofSymbol)(dialect, operands);
  };
}

/** Without the extension, the bits are shifted to the top and back. */
function extend(feature: string, direct: readonly string[], bits: number, back: "srli" | "srai"): Pseudo {
  return (dialect, [to, from]) => {
    if (dialect.has(feature)) return dialect.writeReal(direct[0], [to, from, ...direct.slice(1)]);
    const count = dialect.word.bits - bits || misfit();
    dialect.write("slli", to, from, `${count}`);
    dialect.write(back, to, to, `${count}`);
  };
}

function longJump({ assembler }: RiscVDialect, symbol: string, through: number, link: number): void {
  assembler.fixup(Fixup.call, target(symbol, assembler), 0);
  writeLongJump(through, link, assembler);
}

const jumpAndLink: Pseudo = (dialect, [link, to]) => {
  const { assembler } = dialect;
  const number = register(link, false);
  if (number === 0) return dialect.jump(jumpSizes(dialect.compression !== "never"), to);
  assembler.fixup(Fixup.jump, target(to, assembler), 0);
  assembler.number(4, JAL | number << 7);
};

function branch(code: Branch): Pseudo {
  return (dialect, [left, right, to]) =>
    dialect.jump(branchSizes(code, register(left, false), register(right, false), dialect.compression !== "never"), to);
}

const LOCAL_ADDRESS = loadAddress("pcrel_hi", "addi");
const GLOBAL_ADDRESS = loadAddress("got_pcrel_hi", "load");
const BRANCHES = ["eq", "ne", "lt", "ge", "ltu", "geu"] as const;

/** By name and number of operands. */
const PSEUDOS: ReadonlyMap<string, Pseudo> = new Map<string, Pseudo>([
  ["li 2", loadImmediate],
  ["lla 2", orImmediate(LOCAL_ADDRESS)],
  ["lga 2", GLOBAL_ADDRESS],
  [
    "la 2",
    orImmediate((dialect, operands) => (dialect.has("pic") ? GLOBAL_ADDRESS : LOCAL_ADDRESS)(dialect, operands)),
  ],
  ["la.tls.ie 2", loadAddress("tls_ie_pcrel_hi", "load")],
  ["la.tls.gd 2", loadAddress("tls_gd_pcrel_hi", "addi")],
  ["sext.b 2", extend("zbb", ["sext.b"], 8, "srai")],
  ["sext.h 2", extend("zbb", ["sext.h"], 16, "srai")],
  ["zext.h 2", extend("zbb", ["zext.h"], 16, "srli")],
  ["zext.w 2", extend("zba", ["add.uw", "zero"], 32, "srli")],
  ["call 2", (dialect, [link, symbol]) => longJump(dialect, symbol, register(link, false), register(link, false))],
  ["tail 1", (dialect, [symbol]) => longJump(dialect, symbol, LINKAGE, 0)],
  ["jump 2", (dialect, [symbol, through]) => longJump(dialect, symbol, register(through, false), 0)],
  ["jal 2", jumpAndLink],
  ["jalr 2", (dialect, [first, second]) => {
    if (isRegister(second)) dialect.write("jalr", first, second, "0");
    else if (splitAddress(second)) dialect.writeReal("jalr", [first, second]);
    else dialect.write("jalr", "ra", first, second);
  }],
  ["jalr 3", (dialect, [link, base, offset]) => dialect.writeReal("jalr", [link, `${offset}(${base})`])],
  // The last operand only marks what a linker may relax.
  [
    "add 4",
    (dialect, operands) =>
      operands[3].startsWith("%tprel_add") ? writeInstruction("add", operands.slice(0, 3), "never", dialect) : misfit(),
  ],
  ...BRANCHES.map((name) => [`b${name} 3`, branch(Branch[name])] as const),
]);

const REAL: ReadonlySet<string> = new Set([...OPCODES.values()].flatMap((table) => [...table.keys()]));

/** All the mnemonics but those of vectors, for either size of word. */
export const MNEMONICS: ReadonlySet<string> = new Set([
  ...REAL,
  ...SPELLINGS.keys(),
  ...Array.from(PSEUDOS.keys(), (key) => key.split(" ")[0]),
]);

const ACCESS = /^f?[ls][bhwd]u?$/;

function splitOperands(cursor: Cursor): string[] {
  return cursor.isAtEnd ? [] : cursor.rest().split(/(?<!'),|,(?!')/).map((operand) => operand.trim());
}

/** The alias that takes so many operands, with those in place. */
function aliasFor(name: string, operands: readonly string[]): string[] | undefined {
  const isOwn = (part: string): boolean => /^\d$/.test(part);
  return SPELLINGS.get(name)
    ?.find((parts) => new Set(parts.filter(isOwn)).size === operands.length)
    ?.map((part) => isOwn(part) ? operands[Number(part)] : part.replace("#", ""));
}

class RiscVDialect implements Dialect {
  readonly comment = "#";
  readonly integers = { ".half": 2, ".word": 4, ".dword": 8 };
  readonly alignsInBytes = false;
  /** The extensions that are on, and `pic`. */
  #options: Set<string>;
  readonly #pushed: Set<string>[] = [];
  #mustCompress = false;

  constructor(readonly assembler: Assembler, readonly word: Word, features: Features) {
    this.#options = new Set([...features, ...assembler.isPositionIndependent ? ["pic"] : []]);
  }

  has(option: string): boolean {
    return this.#options.has(option);
  }

  get compression(): Compression {
    return this.#mustCompress ? "required" : this.has("c") ? "allowed" : "never";
  }

  instruction(mnemonic: string, cursor: Cursor): boolean {
    if (mnemonic[0] === "v") return writeVectorInstruction(mnemonic, splitOperands(cursor), this.assembler);
    if (!MNEMONICS.has(mnemonic)) return false;
    this.#mustCompress = mnemonic.startsWith("c.");
    const operands = splitOperands(cursor);
    const hasImmediate = operands.length < 4 && !isRegister(operands.at(-1) ?? "");
    this.write(hasImmediate && IMMEDIATE_FORMS.get(mnemonic) || mnemonic, ...operands);
    return true;
  }

  directive(name: string, cursor: Cursor): boolean {
    if (name === ".option") this.#setOption(splitOperands(cursor));
    else if (name === ".insn") writeUnnamed(splitOperands(cursor), this);
    else if (name === ".attribute") this.#setAttribute(splitOperands(cursor));
    else return false;
    return true;
  }

  dwarfRegister(name: string): number | undefined {
    return registerNamed(name);
  }

  /** Writes an instruction, an alias or a pseudo-instruction. */
  write(name: string, ...operands: string[]): void {
    const pseudo = PSEUDOS.get(`${name} ${operands.length}`);
    if (pseudo) return pseudo(this, operands);
    const alias = aliasFor(name, operands);
    if (alias) return this.write(alias[0], ...alias.slice(1));
    if (!REAL.has(name)) mistake("it has the wrong number of operands");
    if (ACCESS.test(name) && operands.length > 1 && !splitAddress(operands[1])) {
      return this.#accessSymbol(name, operands);
    }
    this.writeReal(name, operands);
  }

  writeReal(name: string, operands: readonly string[]): void {
    writeInstruction(name, operands, this.compression, this);
  }

  jump(sizes: ReturnType<typeof jumpSizes>, to: string): void {
    // Whoever writes `.+8` has counted four bytes for the jump.
    const mayCompress = /^[\w.$]+$|^"|^-\w+$/.test(to);
    const allowed = sizes.filter(({ bytes }) =>
      this.#mustCompress ? bytes.length === 2 : mayCompress || bytes.length > 2
    );
    this.assembler.jump(allowed.length > 0 ? allowed : misfit(), target(to, this.assembler));
  }

  /** Writes `auipc`, and then an instruction whose immediate takes the low part. */
  fromCounter(operator: string, symbol: string, through: string, name: string, operands: readonly string[]): void {
    const { assembler } = this;
    if (assembler.constantOf(expression(symbol, assembler)) !== undefined) {
      mistake(`expected a symbol, found "${symbol}"`);
    }
    const start = assembler.here();
    this.writeReal("auipc", [through, `%${operator}(${symbol})`]);
    assembler.fixup(/^f?s/.test(name) ? Fixup.pcRelativeStoreLow : Fixup.pcRelativeLow, start, 0);
    writeInstruction(name, operands, "never", this);
  }

  /** `ld a0, symbol`. A store, or a load of a float, names a register for the address too. */
  #accessSymbol(name: string, [value, symbol, ...rest]: readonly string[]): void {
    const isLoad = name[0] === "l";
    if (rest.length !== (isLoad ? 0 : 1) || this.#mustCompress) misfit();
    const through = isLoad ? value : rest[0];
    this.fromCounter("pcrel_hi", symbol, through, name, [value, `(${through})`]);
  }

  #setOption([option, ...changes]: readonly string[]): void {
    if (option === "push") this.#pushed.push(new Set(this.#options));
    else if (option === "pop") this.#options = this.#pushed.pop() ?? mistake("no options have been pushed");
    else if (option === "arch") changes.forEach((change) => this.#changeArchitecture(change));
    else if (/^(no)?(rvc|pic)$/.test(option)) {
      this.#turn(option.endsWith("rvc") ? "c" : "pic", !option.startsWith("no"));
    } else if (option !== "relax" && option !== "norelax") mistake(`unknown option "${option}"`);
  }

  /** Only the architecture matters, since objects carry no attributes. */
  #setAttribute([tag, value = ""]: readonly string[]): void {
    if (tag === "arch" || tag === "5") this.#changeArchitecture(value.replaceAll('"', ""));
  }

  /** `+zbb`, `-c`, or a whole name such as `rv64gc_zba`. */
  #changeArchitecture(change: string): void {
    const [first, ...named] = change.replace(/\d+p\d+/g, "").split("_");
    const whole = new RegExp(`^rv${this.word.bits}(.*)`).exec(first)?.[1];
    if (whole === undefined && !/^[-+]\w+$/.test(first)) mistake(`unknown architecture "${change}"`);
    if (whole !== undefined) this.#options = new Set(this.has("pic") ? ["pic"] : []);
    for (const name of whole === undefined ? [first.slice(1)] : [...whole, ...named]) {
      for (const each of name === "b" ? ["zba", "zbb"] : [name === "zca" ? "c" : name]) {
        this.#turn(each, first[0] !== "-");
      }
    }
  }

  #turn(option: string, isOn: boolean): void {
    if (isOn) this.#options.add(option);
    else this.#options.delete(option);
  }
}

export function dialectFor(assembler: Assembler, word: Word, features: Features): Dialect {
  return new RiscVDialect(assembler, word, features);
}
