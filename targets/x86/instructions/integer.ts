/**
 * Integer instructions, declared once for each operand size.
 *
 * A form's name lists its operands, destination first: `r` is a register, `i` an immediate and `m`
 * memory. Whatever writes 32 bits of a register clears the rest.
 *
 * @module
 */

import { i16, i32, i64, i8, type ValueType } from "../../../core/dag/value_type.ts";
import {
  address,
  condition,
  def,
  earlyDef,
  type Form,
  form,
  immediate,
  tied,
  type Traits,
  use,
  type Yields,
} from "../../../core/machine/form.ts";
import type { Moves } from "../../../core/machine/machine.ts";
import type { Register } from "../../../core/machine/register.ts";
import { GPR, RAX, RCX, RDX } from "../registers.ts";
import { GPR_MOVES, SETCC, SETCC_BYTE, SETCC_MEMORY } from "./control.ts";
import { x86Traits } from "./traits.ts";

/** Operands of one kind for which memory can stand in. */
export interface RegisterOrMemory {
  readonly rr: Form;
  readonly rm: Form;
}

export interface Arithmetic extends RegisterOrMemory {
  readonly ri: Form;
  readonly mr: Form;
  readonly mi: Form;
}

export interface Shift {
  readonly ri: Form;
  /** The count is in cl. */
  readonly rr: Form;
}

export interface ShiftInPlace extends Shift {
  readonly mi: Form;
}

/** Changes the bit that a register or an immediate numbers. */
export type BitChange = Pick<Arithmetic, "rr" | "ri">;

/** What exists in all four sizes. */
export interface Sized {
  readonly type: ValueType;
  readonly store: Form;
  readonly storeImmediate: Form;
  readonly add: Arithmetic;
  readonly sub: Arithmetic;
  readonly and: Arithmetic;
  readonly or: Arithmetic;
  readonly xor: Arithmetic;
  readonly cmp: Arithmetic;
  readonly test: Arithmetic;
  readonly incMemory: Form;
  readonly decMemory: Form;
  readonly negMemory: Form;
  readonly notMemory: Form;
  readonly rol: Shift;
  readonly xchg: Form;
  readonly xadd: Form;
  readonly lockedAdd: Form;
  readonly lockedAddImmediate: Form;
  readonly cmpxchg: Form;
}

/** What only the legal types need. */
export interface Full extends Sized {
  readonly load: Form;
  readonly lea: Form;
  /** Additions into any register, which keep the flags. The peephole shortens those that end up tied. */
  readonly sum: Form;
  readonly sumImmediate: Form;
  readonly adc: Arithmetic;
  readonly sbb: Arithmetic;
  readonly neg: Form;
  readonly not: Form;
  readonly inc: Form;
  readonly dec: Form;
  readonly shl: ShiftInPlace;
  readonly shr: ShiftInPlace;
  readonly sar: ShiftInPlace;
  readonly ror: Shift;
  readonly shld: Shift;
  readonly shrd: Shift;
  readonly imul: RegisterOrMemory;
  readonly imulImmediate: RegisterOrMemory;
  readonly signedHigh: Form;
  readonly unsignedHigh: Form;
  readonly signedQuotient: Form;
  readonly signedRemainder: Form;
  readonly unsignedQuotient: Form;
  readonly unsignedRemainder: Form;
  readonly cmov: Form;
  readonly cmovMemory: Form;
  readonly cmovMemoryUnless: Form;
  /** `test` of a register with itself, for a value that a pattern makes on the way. */
  readonly testSelf: Form;
  readonly bt: Form;
  readonly btImmediate: Form;
  readonly bts: BitChange;
  readonly btr: BitChange;
  readonly btc: BitChange;
  readonly bsf: Form;
  readonly bsr: Form;
  /** `tzcnt` where there is one, and `bsf` elsewhere: they differ only for zero. */
  readonly trailingZeros: Form;
  /** `bsr` in place, which leaves a zero as it is. */
  readonly highestBit: Form;
  readonly bswap: Form;
}

export interface IntegerForms {
  readonly byte: Sized;
  readonly word: Sized;
  readonly long: Full;
  /** Only for 64-bit mode, as are the other forms that name whole 64-bit registers. */
  readonly quad: Full;
  /** The sizes that have registers, and the one of them that addresses have. */
  readonly legal: readonly Full[];
  readonly pointer: Full;
  readonly moves: Moves;
  readonly setcc: Form;
  readonly setccByte: Form;
  readonly setccMemory: Form;
  readonly move32: Form;
  readonly move64: Form;
  readonly moveAbsolute: Form;
  readonly clear: Form;
  /** By the bits that are read. */
  readonly zeroExtend: Readonly<Record<number, RegisterOrMemory>>;
  readonly signExtendTo32: Readonly<Record<number, RegisterOrMemory>>;
  readonly signExtendTo64: Readonly<Record<number, RegisterOrMemory>>;
}

const out = def(GPR);
const input = use(GPR);
const inOut = tied(GPR);
const memory = address(GPR);
const FLAGS: Traits = { writesFlags: true };

/** An instruction's suffix, and the modifier that names its registers. */
type Spelling = readonly [suffix: string, modifier: string];

/** A subtraction leaves the flags of a comparison. */
function yielding(name: string, s: string, values: readonly string[], isSymmetric = false): Yields {
  return { values: values.map((value) => value + s), flags: (name === "sub" ? "cmp" : name) + s, isSymmetric };
}

function arithmetic(name: string, [s, m]: Spelling, commutes: boolean, traits: Traits = FLAGS): Arithmetic {
  const yields = traits.readsFlags ? undefined : yielding(name, s, [name], commutes);
  const rm = form(`${name}${s} {2}, {0:${m}}`, [out, inOut, memory], traits);
  return {
    rr: form(`${name}${s} {2:${m}}, {0:${m}}`, [out, inOut, input], {
      ...traits,
      yields,
      commutes: commutes ? [1, 2] : undefined,
      folded: { operand: 2, form: rm },
    }),
    rm,
    ri: form(`${name}${s} {2}, {0:${m}}`, [out, inOut, immediate], { ...traits, yields }),
    mr: form(`${name}${s} {3:${m}}, {0}`, [memory, input], traits),
    mi: form(`${name}${s} {3}, {0}`, [memory, immediate], traits),
  };
}

function comparison(name: string, [s, m]: Spelling): Arithmetic {
  const rm = form(`${name}${s} {1}, {0:${m}}`, [input, memory], FLAGS);
  const mi = form(`${name}${s} {3}, {0}`, [memory, immediate], FLAGS);
  const traits = { ...FLAGS, yields: yielding(name, s, []) };
  return {
    rr: form(`${name}${s} {1:${m}}, {0:${m}}`, [input, input], { ...traits, folded: { operand: 1, form: rm } }),
    rm,
    ri: form(`${name}${s} {1}, {0:${m}}`, [input, immediate], { ...traits, folded: { operand: 0, form: mi } }),
    mr: form(`${name}${s} {3:${m}}, {0}`, [memory, input], FLAGS),
    mi,
  };
}

function shift(name: string, [s, m]: Spelling): ShiftInPlace {
  return {
    ri: form(`${name}${s} {2}, {0:${m}}`, [out, inOut, immediate], { ...FLAGS, yields: yielding(name, s, [name]) }),
    mi: form(`${name}${s} {3}, {0}`, [memory, immediate], FLAGS),
    rr: form(`${name}${s} %cl, {0:${m}}`, [out, inOut, use(GPR, RCX)], FLAGS),
  };
}

function doubleShift(name: string, [s, m]: Spelling): Shift {
  return {
    ri: form(`${name}${s} {3}, {2:${m}}, {0:${m}}`, [out, inOut, input, immediate], FLAGS),
    rr: form(`${name}${s} %cl, {2:${m}}, {0:${m}}`, [out, inOut, input, use(GPR, RCX)], FLAGS),
  };
}

function extension(name: string, from: string, to: string): RegisterOrMemory {
  const rm = form(`${name} {1}, {0:${to}}`, [out, memory]);
  return { rr: form(`${name} {1:${from}}, {0:${to}}`, [out, input], { folded: { operand: 1, form: rm } }), rm };
}

function sized(type: ValueType, spelling: Spelling): Sized {
  const [s, m] = spelling;
  return {
    type,
    store: form(`mov${s} {0:${m}}, {1}`, [input, memory]),
    storeImmediate: form(`mov${s} {0}, {1}`, [immediate, memory]),
    add: arithmetic("add", spelling, true),
    sub: arithmetic("sub", spelling, false),
    and: arithmetic("and", spelling, true),
    or: arithmetic("or", spelling, true),
    xor: arithmetic("xor", spelling, true),
    cmp: comparison("cmp", spelling),
    test: comparison("test", spelling),
    incMemory: form(`inc${s} {0}`, [memory], FLAGS),
    decMemory: form(`dec${s} {0}`, [memory], FLAGS),
    negMemory: form(`neg${s} {0}`, [memory], FLAGS),
    notMemory: form(`not${s} {0}`, [memory]),
    rol: shift("rol", spelling),
    xchg: form(`xchg${s} {0:${m}}, {2}`, [out, inOut, memory]),
    xadd: form(`lock xadd${s} {0:${m}}, {2}`, [out, inOut, memory], FLAGS),
    lockedAdd: form(`lock add${s} {0:${m}}, {1}`, [input, memory], FLAGS),
    lockedAddImmediate: form(`lock add${s} {3}, {0}`, [memory, immediate], FLAGS),
    cmpxchg: form(`lock cmpxchg${s} {2:${m}}, {3}`, [def(GPR, RAX), use(GPR, RAX), input, memory], FLAGS),
  };
}

/** Most 64-bit operands fit in 32 bits, where division is faster, on some processors several times. */
function withShortCut(division: string): string {
  const isNarrow = "movq %rax, %rdx\norq {3}, %rdx\nshrq $32, %rdx";
  // rdx is zero already, but clearing it spares the division a wait for that.
  return `${isNarrow}\nje 1f\n${division}\njmp 2f\n1:\nxorl %edx, %edx\ndivl {3:k}\n2:`;
}

function full(type: ValueType, spelling: Spelling, pointer: ValueType): Full {
  const [s, m] = spelling;
  const unary = (name: string, traits?: Traits): Form => form(`${name}${s} {0:${m}}`, [out, inOut], traits);
  const scan = (name: string): Form => form(`${name}${s} {1:${m}}, {0:${m}}`, [out, input], FLAGS);
  const summing: Traits = { prefersTie: 1, yields: { values: [`add${s}`], isSymmetric: true } };
  // The low half of any product is that of `imul`, and so are the flags of a signed one.
  const high = (name: string): Form =>
    form(`${name}${s} {3:${m}}`, [def(GPR, RDX), def(GPR, RAX), use(GPR, RAX), input], {
      ...FLAGS,
      yields: yielding(name, s, [`${name}High`, "imul"], true),
    });
  const divide = (name: string, wanted: Register): Form => {
    const upperHalf = name === "div" ? "xorl %edx, %edx" : type === i64 ? "cqto" : "cltd";
    const order = <T>(quotient: T, remainder: T): T[] => wanted === RAX ? [quotient, remainder] : [remainder, quotient];
    const division = `${upperHalf}\n${name}${s} {3:${m}}`;
    const operands = [order(def(GPR, RAX), { ...earlyDef(GPR), fixed: RDX }), use(GPR, RAX), input];
    const traits = { ...FLAGS, yields: yielding(name, s, order(name, `${name}Remainder`)) };
    const plain = form(division, operands, traits);
    return type === i64
      ? form(withShortCut(division), operands, { ...traits, ...x86Traits({ shorter: plain }) })
      : plain;
  };
  const bitChange = (name: string): BitChange => ({
    rr: form(`${name}${s} {2:${m}}, {0:${m}}`, [out, inOut, input], FLAGS),
    ri: form(`${name}${s} {2}, {0:${m}}`, [out, inOut, immediate], FLAGS),
  });
  const imulMemory = form(`imul${s} {4}, {1}, {0:${m}}`, [out, memory, immediate], FLAGS);
  const cmovMemory = form(`cmov{5}${s} {2}, {0:${m}}`, [out, inOut, memory, condition], { readsFlags: true });
  return {
    ...sized(type, spelling),
    load: form(`mov${s} {1}, {0:${m}}`, [out, memory]),
    lea: form(`lea${s} {1}, {0:${m}}`, [out, memory], { takesAddress: type === pointer }),
    sum: form(`lea${s} ({1},{2}), {0:${m}}`, [out, input, input], { ...summing, commutes: [1, 2] }),
    sumImmediate: form(`lea${s} {2:c}({1}), {0:${m}}`, [out, input, immediate], summing),
    adc: arithmetic("adc", spelling, true, { ...FLAGS, readsFlags: true }),
    sbb: arithmetic("sbb", spelling, false, { ...FLAGS, readsFlags: true }),
    neg: unary("neg", { ...FLAGS, yields: yielding("neg", s, ["neg"]) }),
    not: unary("not"),
    inc: unary("inc", FLAGS),
    dec: unary("dec", FLAGS),
    shl: shift("shl", spelling),
    shr: shift("shr", spelling),
    sar: shift("sar", spelling),
    ror: shift("ror", spelling),
    shld: doubleShift("shld", spelling),
    shrd: doubleShift("shrd", spelling),
    imul: arithmetic("imul", spelling, true),
    imulImmediate: {
      rr: form(`imul${s} {2}, {1:${m}}, {0:${m}}`, [out, input, immediate], {
        ...FLAGS,
        yields: yielding("imul", s, ["imul"]),
        folded: { operand: 1, form: imulMemory },
      }),
      rm: imulMemory,
    },
    signedHigh: high("imul"),
    unsignedHigh: high("mul"),
    signedQuotient: divide("idiv", RAX),
    signedRemainder: divide("idiv", RDX),
    unsignedQuotient: divide("div", RAX),
    unsignedRemainder: divide("div", RDX),
    cmov: form(`cmov{3}${s} {2:${m}}, {0:${m}}`, [out, inOut, input, condition], {
      readsFlags: true,
      folded: { operand: 2, form: cmovMemory },
    }),
    cmovMemory,
    cmovMemoryUnless: form(`cmov{5:not}${s} {2}, {0:${m}}`, [out, inOut, memory, condition], { readsFlags: true }),
    testSelf: form(`test${s} {0:${m}}, {0:${m}}`, [input], FLAGS),
    bt: form(`bt${s} {1:${m}}, {0:${m}}`, [input, input], FLAGS),
    btImmediate: form(`bt${s} {1}, {0:${m}}`, [input, immediate], FLAGS),
    bts: bitChange("bts"),
    btr: bitChange("btr"),
    btc: bitChange("btc"),
    bsf: scan("bsf"),
    bsr: scan("bsr"),
    trailingZeros: scan("rep bsf"),
    highestBit: form(`bsr${s} {0:${m}}, {0:${m}}`, [out, inOut], FLAGS),
    bswap: unary("bswap"),
  };
}

/** The items if the forms are for 64-bit mode, and else none. */
export function inLongMode<T>({ pointer }: IntegerForms, items: () => T[]): T[] {
  return pointer.type === i64 ? items() : [];
}

export function integerForms(pointer: ValueType = i64): IntegerForms {
  const long = full(i32, ["l", "k"], pointer);
  const quad = full(i64, ["q", "q"], pointer);
  return {
    byte: sized(i8, ["b", "b"]),
    word: sized(i16, ["w", "w"]),
    long,
    quad,
    legal: pointer === i64 ? [long, quad] : [long],
    pointer: pointer === i64 ? quad : long,
    moves: GPR_MOVES,
    setcc: SETCC,
    setccByte: SETCC_BYTE,
    setccMemory: SETCC_MEMORY,
    move32: form("movl {1}, {0:k}", [out, immediate]),
    move64: form("movq {1}, {0}", [out, immediate]),
    moveAbsolute: form("movabsq {1}, {0}", [out, immediate]),
    clear: form("xorl {0:k}, {0:k}", [out], FLAGS),
    zeroExtend: {
      8: extension("movzbl", "b", "k"),
      16: extension("movzwl", "w", "k"),
      32: extension("movl", "k", "k"),
    },
    signExtendTo32: { 8: extension("movsbl", "b", "k"), 16: extension("movswl", "w", "k") },
    signExtendTo64: {
      8: extension("movsbq", "b", "q"),
      16: extension("movswq", "w", "q"),
      32: extension("movslq", "k", "q"),
    },
  };
}
