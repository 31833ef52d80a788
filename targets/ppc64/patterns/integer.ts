/**
 * Integer arithmetic, constants and addresses.
 *
 * An `i32` has anything in the upper half of its register. So truncation is free, and comparisons, divisions and right
 * shifts have instructions for words.
 *
 * @module
 */

import {
  add,
  all,
  and,
  anyext,
  ashr,
  asm,
  bareSymbol,
  bindsLocally,
  bitAnd,
  c,
  Condition,
  constant,
  type Emit,
  emit,
  equal,
  type Expression,
  fits,
  having,
  i32,
  i64,
  imm,
  k,
  minus,
  mul,
  neg,
  not,
  ofType,
  Op,
  operations,
  or,
  type Output,
  type Pattern,
  pattern,
  type Piece,
  piece,
  plus,
  primitive,
  type RegisterView,
  s,
  setcc,
  sext,
  sextInReg,
  shiftRight,
  signed,
  sub,
  sym,
  symbolLeaf,
  threadLocalPatterns,
  trailingZeros,
  type Tree,
  tree,
  trunc,
  typed,
  unsigned,
  type ValueType,
  viewOf,
  within,
  x,
  xor,
  y,
  z,
  zext,
} from "../../kit/mod.ts";
import { GENERAL } from "../registers.ts";
import { NEAR_ADDRESS } from "../toc.ts";

export const R: RegisterView = viewOf(GENERAL);

/** Each type, and the letter for it in mnemonics. */
export const WIDTHS: readonly (readonly [type: ValueType, letter: string])[] = [[i32, "w"], [i64, "d"]];

export const SETS_FLAGS: Piece = having({ writesFlags: true });

export const unary = (mnemonic: string, input: Output = x): Emit => asm`${mnemonic} ${R.out}, ${R(input)}`;
const binary = (mnemonic: string): Emit => asm`${mnemonic} ${R.out}, ${R(x)}, ${R(y)}`;
export const withConstant = (mnemonic: string, value: Expression, input: Output = x): Emit =>
  asm`${mnemonic} ${R.out}, ${R(input)}, ${imm(value)}`;

/** The signed halves of a number, whose sum it is. */
export const lowPart = (value: Expression): Expression => signed(value, 16);
export const highPart = (value: Expression): Expression => shiftRight(plus(value, 0x8000), 16);

/** The unsigned halves of a word. */
export const lowBits = (value: Expression): Expression => unsigned(value, 16);
export const highBits = (value: Expression): Expression => unsigned(shiftRight(value, 16), 16);

const zerosBelow = primitive("trailingZeros", (value) => BigInt(trailingZeros(value, 64)));
const zerosAbove = primitive("leadingZeros", (value) => BigInt(64 - BigInt.asUintN(64, value).toString(2).length));

/** The shortest ways to make a signed word, and when each applies. */
function words(value: Expression): [Piece, Expression][] {
  const upper = piece`lis ${R.out}, ${imm(shiftRight(value, 16))}`;
  return [
    [piece`li ${R.out}, ${imm(value)}`, fits(value, 16)],
    [upper, all(fits(value, 32), equal(lowBits(value), 0))],
    [piece`${upper}\nori ${R.out}, ${R.out}, ${imm(lowBits(value))}`, fits(value, 32)],
  ];
}

/** The register gets the address of a symbol's, or a pooled constant's, 64 KB of the TOC. */
export function fromToc(register: Piece, input: Output, operators = "toc"): Piece {
  return piece`addis ${register}, 2, ${sym(input, `${operators}@ha`)}`;
}

/** The word in the pool, or in the GOT. */
function loaded(input: Output, operators: string): Piece {
  return piece`${fromToc(R.out, input, operators)}\nld ${R.out}, ${sym(input, `${operators}@l`)}(${R.out})`;
}

/** A longer constant is often a word that is shifted, with the ones of its sign cleared. */
function constants(): Pattern[] {
  const [below, above] = [zerosBelow(c), zerosAbove(c)];
  const core = signed(shiftRight(c, below), minus(64, plus(below, above)));
  const ways = [[shiftRight(c, below), 0], [core, above]].flatMap(([value, cleared]) =>
    words(value).map(([word, when], length) => ({
      output: asm`${word}\nrldic ${R.out}, ${R.out}, ${imm(below)}, ${imm(cleared)}`,
      when,
      length,
    }))
  );
  const long = typed(i64, constant(c));
  return [
    ...WIDTHS.flatMap(([type]) =>
      words(c).map(([word, when]) => pattern(typed(type, constant(c)), asm`${word}`, { when }))
    ),
    ...ways.sort((a, b) => a.length - b.length).map(({ output, when }) => pattern(long, output, { when })),
    pattern(long, asm`${loaded(c, "toc")}`),
  ];
}

function addresses(): Pattern[] {
  const fromGot = asm`${loaded(bareSymbol, "got")}`;
  return [
    pattern(symbolLeaf, emit(NEAR_ADDRESS, s), { when: all(bindsLocally(s), fits(s, 24)) }),
    pattern(symbolLeaf, fromGot, { when: equal(s, 0) }),
    pattern(symbolLeaf, withConstant("addi", s, fromGot), { when: fits(s, 16) }),
    pattern(symbolLeaf, asm`add ${R.out}, ${R(fromGot)}, ${R(asm`${words(s)[2][0]}`)}`),
    ...threadLocalPatterns({
      pointer: asm`mr ${R.out}, 13`,
      localexec: asm`addis ${R.out}, 13, ${sym(s, "tprel@ha")}\naddi ${R.out}, ${R.out}, ${sym(s, "tprel@l")}`,
      initialexec: asm`${loaded(s, "got@tprel")}\nadd ${R.out}, ${R.out}, ${sym(s, "tls")}`,
    }),
  ];
}

function arithmetic(type: ValueType, letter: string): Pattern[] {
  const sized = (match: Tree, output: Output, when?: Expression): Pattern =>
    pattern(typed(type, match), output, { when });
  const mnemonics = {
    add: "add",
    sub: "sub",
    and: "and",
    or: "or",
    xor: "xor",
    mul: `mull${letter}`,
    mulhs: `mulh${letter}`,
    mulhu: `mulh${letter}u`,
    sdiv: `div${letter}`,
    udiv: `div${letter}u`,
    shl: `sl${letter}`,
    lshr: `sr${letter}`,
    ashr: `sra${letter}`,
    rotl: `rotl${letter}`,
  };
  const high = type === i32 ? signed(highPart(c), 16) : highPart(c);
  const addHigh = withConstant("addis", high);
  const isWord = within(unsigned(c, type.bits), 0, 2 ** 32 - 1);
  return [
    ...operations(type, [x, y], mnemonics, binary),
    ...operations(type, [x], { ctlz: `cntlz${letter}`, ctpop: `popcnt${letter}` }, (name) => unary(name)),
    sized(add(x, constant(c)), withConstant("addi", c), fits(c, 16)),
    sized(add(x, constant(c)), addHigh, all(fits(high, 16), equal(lowBits(c), 0))),
    sized(add(x, constant(c)), withConstant("addi", lowPart(c), addHigh), fits(high, 16)),
    sized(neg(x), unary("neg")),
    sized(sub(constant(c), x), withConstant("subfic", c), fits(c, 16)),
    sized(mul(x, constant(c)), withConstant("mulli", c), fits(c, 16)),
    sized(ashr(x, constant(k)), withConstant(`sra${letter}i`, bitAnd(k, type.bits - 1))),
    sized(not(x), unary("not")),
    sized(and(x, not(y)), binary("andc")),
    sized(or(x, not(y)), binary("orc")),
    sized(not(and(x, y)), binary("nand")),
    sized(not(or(x, y)), binary("nor")),
    sized(not(xor(x, y)), binary("eqv")),
    ...([[or, "ori"], [xor, "xori"]] as const).flatMap(([join, name]) => [
      sized(join(x, constant(c)), withConstant(name, c), within(c, 0, 0xffff)),
      sized(join(x, constant(c)), withConstant(`${name}s`, highBits(c)), all(isWord, equal(lowBits(c), 0))),
      sized(join(x, constant(c)), withConstant(name, lowBits(c), withConstant(`${name}s`, highBits(c))), isWord),
    ]),
    sized(and(x, constant(c)), asm`andi. ${R.out}, ${R(x)}, ${imm(c)}${SETS_FLAGS}`, within(c, 0, 0xffff)),
    sized(
      and(x, constant(c)),
      asm`andis. ${R.out}, ${R(x)}, ${imm(highBits(c))}${SETS_FLAGS}`,
      all(isWord, equal(lowBits(c), 0)),
    ),
    sized(sextInReg(8, x), unary("extsb")),
    sized(sextInReg(16, x), unary("extsh")),
  ];
}

/** Many instructions on words happen to extend their results. */
function resizes(): Pattern[] {
  const word = ofType(i32, x);
  const widened = (extension: typeof sext, match: Tree, output: Output, when?: Expression): Pattern =>
    pattern(typed(i64, extension(match)), output, { when });
  return [
    pattern(typed(i32, trunc(ofType(i64, x))), x),
    widened(anyext, word, x),
    widened(sext, word, unary("extsw")),
    widened(zext, word, withConstant("clrldi", 32)),
    pattern(typed(i64, sextInReg(32, x)), unary("extsw")),
    widened(sext, sextInReg(8, x), unary("extsb")),
    widened(sext, sextInReg(16, x), unary("extsh")),
    widened(sext, ashr(x, y), binary("sraw")),
    widened(sext, ashr(x, constant(k)), withConstant("srawi", bitAnd(k, 31))),
    ...[zext, sext].map((extension) => widened(extension, tree(Op.ctlz, [x]), unary("cntlzw"))),
  ];
}

/** The carry bit never outlives an instruction of ours. */
function carries(): Pattern[] {
  const carry = tree(Op.uaddOverflow, [ofType(i64, x), y]);
  const summed = piece`addc 0, ${R(x)}, ${R(y)}`;
  const borrowed = piece`subc 0, ${R(x)}, ${R(y)}\nsubfe ${R.out}, 0, 0`;
  const bit = asm`${summed}\nli ${R.out}, 0\naddze ${R.out}, ${R.out}`;
  const borrows = [tree(Op.usubOverflow, [ofType(i64, x), y]), setcc(Condition.ult, ofType(i64, x), y)];
  return [
    pattern(carry, bit),
    pattern(typed(i64, zext(carry)), bit),
    pattern(typed(i64, add(z, zext(carry))), asm`${summed}\naddze ${R.out}, ${R(z)}`),
    ...borrows.map((borrow) =>
      pattern(typed(i64, sub(z, zext(borrow))), asm`add ${R.out}, ${R(z)}, ${R(asm`${borrowed}`)}`)
    ),
  ];
}

/** A word's bytes are swapped by three rotations, and a doubleword's by way of its halves. */
function byteSwaps(): Pattern[] {
  const swapped = (input: Output): Emit =>
    asm`rlwinm ${R.early}, ${R(input)}, 8, 0, 31
      rlwimi ${R.early}, ${R(input)}, 24, 0, 7
      rlwimi ${R.early}, ${R(input)}, 24, 16, 23`;
  const upper = swapped(withConstant("srdi", 32));
  return [
    pattern(typed(i32, tree(Op.bswap, [x])), swapped(x)),
    pattern(typed(i64, tree(Op.bswap, [x])), asm`rldimi ${R.tied(upper)}, ${R(swapped(x))}, 32, 0`),
  ];
}

export function integerPatterns(): Pattern[] {
  return [
    ...constants(),
    ...addresses(),
    ...WIDTHS.flatMap(([type, letter]) => arithmetic(type, letter)),
    ...resizes(),
    ...carries(),
    ...byteSwaps(),
  ];
}
