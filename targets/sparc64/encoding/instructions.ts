/**
 * The instructions of V9 that a program can run, and the assembler's synthetic ones. A _variant_ is a mnemonic, a regular
 * expression for its operands' shapes, and a function from what that captures to the instruction's word.
 *
 * Most instructions share one format: two bits of `op`, `rd`, six bits of `op3`, `rs1`, and a second source.
 *
 * @module
 */

import { type CodeBuffer, type FixupKind, misfit, type Operand, signedField, unsignedField } from "../../kit/mod.ts";
import { FLOAT_SUFFIXES, INTEGER_SUFFIXES, REGISTER_SUFFIXES } from "../conditions.ts";
import { LINK } from "../registers.ts";
import { Fixup } from "./fixups.ts";
import { ASI, asImmediate, type Field, FSR } from "./operands.ts";

/** What one group of a variant's expression has captured. */
export class Capture {
  constructor(
    private readonly fields: readonly Field[],
    private readonly operands: readonly Operand[],
    private readonly out: CodeBuffer,
  ) {}

  get shape(): string {
    return this.fields[0]?.shape ?? "";
  }

  get isSum(): boolean {
    return this.fields.length > 1;
  }

  /** The number of its one field, or zero if it is empty. */
  value(wanted?: FixupKind): number {
    return this.fields[0]?.read(this.operands, this.out, wanted) ?? 0;
  }

  /** As the second source, whose number has so many bits. */
  source(bits = 13): number {
    const value = this.value(bits === 13 ? Fixup.immediate13 : undefined);
    return this.shape === "i" || this.shape === "l" ? 1 << 13 | signedField(value, bits) : value;
  }

  /** As `rs1` and the second source, which are added. Either may be left out. */
  sum(): number {
    const [first, second] = [0, 2].map((at) => new Capture(this.fields.slice(at), this.operands, this.out));
    return first.shape === "r" ? first.value() << 14 | second.source() : first.source();
  }

  /** As a float register of so many words. The sixth bit of a wide one's number goes in its lowest. */
  float(words: number): number {
    const number = this.value();
    return number % words === 0 && (words > 1 || number < 32) ? number & 31 | number >> 5 : misfit();
  }
}

type Encode = (...captures: Capture[]) => number;
export type Variant = readonly [mnemonic: string, shapes: string, encode: Encode];

const SOURCE = "([ril])";
const SUM = "(r\\+[rilx]|[ril])";
const ADDRESS = `\\[${SUM}\\]`;

function compute(op3: number, rd: number, rest: number): number {
  return 2 << 30 | rd << 25 | op3 << 19 | rest;
}

function access(op3: number, rd: number, rest: number): number {
  return 1 << 30 | compute(op3, rd, rest);
}

/** Mnemonics with their numbers, which count on from each `name=number`. */
function numbered(list: string): [name: string, number: number][] {
  let next = 0;
  return list.trim().split(/\s+/).map((entry) => {
    const [name, number] = entry.split("=");
    if (number) next = Number(number);
    return [name, next++];
  });
}

const ARITHMETIC = new Map(numbered(`
  add and or xor sub andn orn xnor addc mulx umul smul subc udivx udiv sdiv
  addcc andcc orcc xorcc subcc andncc orncc xnorcc addccc umulcc=0x1a smulcc subccc udivcc=0x1e sdivcc
  taddcc tsubcc mulscc=0x24 sdivx=0x2d save=0x3c restore addx=0x08 subx=0x0c addxcc=0x18 subxcc=0x1c`));

function arithmetic(name: string, rs1: number, source: number, rd: number): number {
  return compute(ARITHMETIC.get(name)!, rd, rs1 << 14 | source);
}

function integers(): Variant[] {
  const shifts = numbered("sll=0x25 srl sra").flatMap(([name, op3]) =>
    [0, 1].map((isWide): Variant => [isWide ? `${name}x` : name, "(r)([ri])(r)", (left, count, rd) => {
      const second = count.shape === "r" ? count.value() : 1 << 13 | unsignedField(count.value(), 5 + isWide);
      return compute(op3, rd.value(), left.value() << 14 | isWide << 12 | second);
    }])
  );
  return [
    ...[...ARITHMETIC.keys()].map((name): Variant => [
      name,
      `(r)${SOURCE}(r)`,
      (left, right, rd) => arithmetic(name, left.value(), right.source(), rd.value()),
    ]),
    ...shifts,
    ["sethi", "(i)(r)", (value, rd) => rd.value() << 25 | 4 << 22 | unsignedField(value.value(), 22)],
    ["popc", "(r)(r)", (value, rd) => compute(0x2e, rd.value(), value.source())],
  ];
}

function synthetic(): Variant[] {
  const inPlace = Object.entries({
    inc: "add",
    dec: "sub",
    inccc: "addcc",
    deccc: "subcc",
    bset: "or",
    bclr: "andn",
    btog: "xor",
  });
  const last = (first: Capture, second: Capture): number => (second.shape ? second : first).value();
  return [
    ["nop", "", () => 4 << 22],
    ["mov", `${SOURCE}(r)`, (value, rd) => arithmetic("or", 0, value.source(), rd.value())],
    ["clr", "(r)", (rd) => arithmetic("or", 0, 0, rd.value())],
    ["cmp", `(r)${SOURCE}`, (left, right) => arithmetic("subcc", left.value(), right.source(), 0)],
    ["tst", "(r)", (value) => arithmetic("orcc", value.value(), 0, 0)],
    ["btst", `${SOURCE}(r)`, (mask, value) => arithmetic("andcc", value.value(), mask.source(), 0)],
    ["not", "(r)(r?)", (value, rd) => arithmetic("xnor", value.value(), 0, last(value, rd))],
    ["neg", "(r)(r?)", (value, rd) => arithmetic("sub", 0, value.value(), last(value, rd))],
    ["signx", "(r)(r?)", (value, rd) => compute(0x27, last(value, rd), value.value() << 14)],
    ...inPlace.map(([name, real]): Variant => [
      name,
      name[0] === "b" ? "([ri])(r)" : "(i?)(r)",
      (amount, rd) => arithmetic(real, rd.value(), amount.shape ? amount.source() : asImmediate(1), rd.value()),
    ]),
    ...["save", "restore"].map((name): Variant => [name, "", () => arithmetic(name, 0, 0, 0)]),
    ...numbered("clr=4 clrb clrh clrx=14").map((
      [name, op3],
    ): Variant => [name, ADDRESS, (place) => access(op3, 0, place.sum())]),
  ];
}

/** An access to another address space names that as a number, or takes it from `%asi` and then has no index. */
function inSpace(place: Capture, space: Capture): number {
  const sum = place.sum();
  const hasOffset = (sum >> 13 & 1) === 1;
  if (space.shape === "i") return hasOffset ? misfit() : sum | unsignedField(space.value(), 8) << 5;
  return space.value() === ASI && (hasOffset || (sum & 31) === 0) ? sum | 1 << 13 : misfit();
}

/** An access, and its twin for other address spaces. `number` reads its register, whose shape is `shape`. */
function transfer(name: string, op3: number, shape: string, number: (register: Capture) => number): Variant[] {
  const [plain, spaced] = [ADDRESS, `${ADDRESS}([is])`];
  return name.startsWith("st")
    ? [
      [name, `(${shape})${plain}`, (rd, place) => access(op3, number(rd), place.sum())],
      [`${name}a`, `(${shape})${spaced}`, (rd, place, space) => access(op3 | 16, number(rd), inSpace(place, space))],
    ]
    : [
      [name, `${plain}(${shape})`, (place, rd) => access(op3, number(rd), place.sum())],
      [`${name}a`, `${spaced}(${shape})`, (place, space, rd) => access(op3 | 16, number(rd), inSpace(place, space))],
    ];
}

/** The address spaces of the program's own memory. */
const [PRIMARY, PRIMARY_LITTLE] = [0x80, 0x88];

function accesses(): Variant[] {
  const general = numbered("ld ldub lduh ldd st stb sth std ldsw ldsb ldsh ldx ldstub=13 stx swap lduw=0 stw=4");
  const floats = [["ld", 0x20, 1], ["ldq", 0x22, 4], ["ldd", 0x23, 2], ["st", 0x24, 1], ["stq", 0x26, 4], [
    "std",
    0x27,
    2,
  ]] as const;
  const exchange = (op3: number, place: Capture, space: number, expected: Capture, rd: Capture): number =>
    access(op3, rd.value(), place.value() << 14 | space | expected.value());
  return [
    ...general.flatMap(([name, op3]) => transfer(name, op3, "r", (register) => register.value())),
    ...floats.flatMap(([name, op3, words]) => transfer(name, op3, "f", (register) => register.float(words))),
    ...([["ld", 0x21, 0], ["ldx", 0x21, 1], ["st", 0x25, 0], ["stx", 0x25, 1]] as const).map(([name, op3, rd]) =>
      transfer(name, op3, "s", (register) => register.value() === FSR ? rd : misfit())[0]
    ),
    ...transfer("prefetch", 0x2d, "i", (kind) => unsignedField(kind.value(), 5)),
    ...numbered("cas=0x3c casx=0x3e").flatMap(([name, op3]): Variant[] => [
      [name, "\\[(r)\\](r)(r)", (place, ...rest) => exchange(op3, place, PRIMARY << 5, rest[0], rest[1])],
      [`${name}l`, "\\[(r)\\](r)(r)", (place, ...rest) => exchange(op3, place, PRIMARY_LITTLE << 5, rest[0], rest[1])],
      [
        `${name}a`,
        "\\[(r)\\]([is])(r)(r)",
        (place, space, ...rest) => exchange(op3, place, inSpace(place, space), rest[0], rest[1]),
      ],
    ]),
  ];
}

const FLOAT_WORDS: Readonly<Record<string, number>> = { s: 1, i: 1, d: 2, x: 2, q: 4 };

function floats(): Variant[] {
  const operation = (opf: number, rd: number, rs1: number, rs2: number, op3 = 0x34): number =>
    compute(op3, rd, rs1 << 14 | opf << 5 | rs2);
  const conversions = numbered(
    `fstox=0x81 fdtox fqtox fxtos fxtod=0x88 fxtoq=0x8c fitos=0xc4 fdtos=0xc6 fqtos fitod fstod
    fqtod=0xcb fitoq fstoq fdtoq fstoi=0xd1 fdtoi fqtoi`,
  );
  const sized = ["s", "d", "q"].flatMap((letter, size): Variant[] => {
    const words = FLOAT_WORDS[letter];
    return [
      ...numbered("fmov=0x01 fneg=0x05 fabs=0x09 fsqrt=0x29").map(([name, opf]): Variant => [
        name + letter,
        "(f)(f)",
        (value, rd) => operation(opf + size, rd.float(words), 0, value.float(words)),
      ]),
      ...numbered("fadd=0x41 fsub=0x45 fmul=0x49 fdiv=0x4d").map(([name, opf]): Variant => [
        name + letter,
        "(f)(f)(f)",
        (left, right, rd) => operation(opf + size, rd.float(words), left.float(words), right.float(words)),
      ]),
      ...numbered("fcmp=0x51 fcmpe=0x55").map(([name, opf]): Variant => [
        name + letter,
        "(c?)(f)(f)",
        (flags, left, right) =>
          operation(opf + size, unsignedField(flags.value(), 2), left.float(words), right.float(words), 0x35),
      ]),
      ...SUFFIXES.map((
        suffix,
      ): Variant => [
        `fmov${letter}${suffix}`,
        "(c)(f)(f)",
        (flags, value, rd) =>
          operation(
            flags.value() << 6 | size + 1,
            rd.float(words),
            conditionOf(suffix, flags.value()),
            value.float(words),
            0x35,
          ),
      ]),
    ];
  });
  return [
    ...sized,
    ...conversions.map(([name, opf]): Variant => [
      name,
      "(f)(f)",
      (value, rd) => operation(opf, rd.float(FLOAT_WORDS[name[4]]), 0, value.float(FLOAT_WORDS[name[1]])),
    ]),
    ["fsmuld", "(f)(f)(f)", (left, right, rd) => operation(0x69, rd.float(2), left.float(1), right.float(1))],
  ];
}

/** The first of the flags' numbers that are about integers. */
const INTEGER_FLAGS = 4;

function withSynonyms(suffixes: readonly string[], synonyms: Readonly<Record<string, string>>): Map<string, number> {
  const others = Object.entries(synonyms).map(([other, usual]) => [other, suffixes.indexOf(usual)] as const);
  return new Map([...suffixes.map((suffix, code) => [suffix, code] as const), ...others]);
}

/** The conditions, by their suffixes. */
const ON_INTEGERS = withSynonyms(INTEGER_SUFFIXES, { z: "e", nz: "ne", lu: "cs", geu: "cc" });
const ON_FLOATS = withSynonyms(FLOAT_SUFFIXES, { z: "e", nz: "ne" });
/** Those of a conditional move, which may test any flags. */
const SUFFIXES = [...new Set([...ON_INTEGERS.keys(), ...ON_FLOATS.keys()])];

function conditionOf(suffix: string, flags: number): number {
  return (flags < INTEGER_FLAGS ? ON_FLOATS : ON_INTEGERS).get(suffix) ?? misfit();
}

/** A branch's variants, with each of the hints that may follow its mnemonic. Only a `predicted` one takes `,pt` and `,pn`. */
function hinted(name: string, shapes: string, isPredicted: boolean, encode: Encode): Variant[] {
  return ["", ",a"].flatMap((annuls) =>
    (isPredicted ? ["", ",pt", ",pn"] : [""]).map((guess): Variant => {
      const hints = (annuls ? 1 << 29 : 0) | (isPredicted && guess !== ",pn" ? 1 << 19 : 0);
      return [name + annuls + guess, shapes, (...captures) => hints | encode(...captures)];
    })
  );
}

/** The branches on the flags whose numbers start at `first`. Without flags, one has the older and longer format. */
function branches(stem: string, conditions: ReadonlyMap<string, number>, first: number, op2: number): Variant[] {
  return [...conditions, ["", conditions.get("a")!] as const].flatMap(([suffix, code]) => [
    ...hinted(stem + suffix, "(l)", false, (to) => code << 25 | op2 + 1 << 22 | to.value(Fixup.branch22)),
    ...hinted(stem + suffix, "(c)(l)", true, (flags, to) => {
      const tested = unsignedField(flags.value() - first, 2);
      return code << 25 | op2 << 22 | tested << 20 | to.value(Fixup.branch19);
    }),
  ]);
}

function conditionals(): Variant[] {
  const traps = [...ON_INTEGERS].map((
    [suffix, code],
  ): Variant => [`t${suffix}`, "(c?)(r\\+[ri]|[ri])", (flags, number) => {
    const tested = flags.shape ? unsignedField(flags.value() - INTEGER_FLAGS, 2) : 0;
    const sum = number.isSum ? number.sum() : number.source();
    // The number has eight bits.
    return sum & 0x1f00 ? misfit() : compute(0x3a, code, tested << 11 | sum);
  }]);
  const moves = SUFFIXES.map((suffix): Variant => [`mov${suffix}`, "(c)([ri])(r)", (flags, value, rd) => {
    const tested = flags.value();
    const question = tested >> 2 << 18 | conditionOf(suffix, tested) << 14 | (tested & 3) << 11;
    return compute(0x2c, rd.value(), question | value.source(11));
  }]);
  const onRegisters = REGISTER_SUFFIXES.flatMap((suffix, code): Variant[] => {
    const branch: Encode = (tested, to) => code << 25 | 3 << 22 | tested.value() << 14 | to.value(Fixup.branch16);
    const move: Encode = (tested, value, rd) =>
      compute(0x2f, rd.value(), tested.value() << 14 | code << 10 | value.source(10));
    return suffix === ""
      ? []
      : [...hinted(`br${suffix}`, "(r)(l)", true, branch), [`movr${suffix}`, "(r)([ri])(r)", move]];
  });
  return [
    ...branches("b", ON_INTEGERS, INTEGER_FLAGS, 1),
    ...branches("fb", ON_FLOATS, 0, 5),
    ...traps,
    ...moves,
    ...onRegisters,
  ];
}

function system(): Variant[] {
  const jump = (rd: number, sum: number): number => compute(0x38, rd, sum);
  const state = (register: Capture): number => unsignedField(register.value(), 5);
  const read = (register: Capture, rd: Capture): number => compute(0x28, rd.value(), state(register) << 14);
  const write = (value: Capture, register: Capture): number => compute(0x30, state(register), value.source());
  return [
    // A number after the callee says how many registers it takes, and nothing reads that.
    ["call", "(l)i?", (callee) => 1 << 30 | callee.value(Fixup.call)],
    ["call", "(r\\+[ri]|r)", (callee) => jump(LINK, callee.sum())],
    ["jmp", SUM, (target) => jump(0, target.sum())],
    ["jmpl", `${SUM}(r)`, (target, rd) => jump(rd.value(), target.sum())],
    ["ret", "", () => jump(0, 31 << 14 | asImmediate(8))],
    ["retl", "", () => jump(0, LINK << 14 | asImmediate(8))],
    ["return", SUM, (target) => compute(0x39, 0, target.sum())],
    ["flush", SUM, (place) => compute(0x3b, 0, place.sum())],
    ["flushw", "", () => compute(0x2b, 0, 0)],
    ["stbar", "", () => compute(0x28, 0, 15 << 14)],
    ["membar", "(i)", (mask) => compute(0x28, 0, 15 << 14 | 1 << 13 | unsignedField(mask.value(), 7))],
    ...["unimp", "illtrap"].map((name): Variant => [name, "(i?)", (value) => unsignedField(value.value(), 22)]),
    ...["rd", "mov"].map((name): Variant => [name, "(s)(r)", read]),
    ...["wr", "mov"].map((name): Variant => [name, "([ri])(s)", write]),
    ["wr", "(r)([ri])(s)", (left, right, register) => write(right, register) | left.value() << 14],
  ];
}

export function variants(): Variant[] {
  return [...integers(), ...synthetic(), ...accesses(), ...floats(), ...conditionals(), ...system()];
}
