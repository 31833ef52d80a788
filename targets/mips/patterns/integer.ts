/**
 * Integer arithmetic. A product's high half and a division's results arrive in HI and LO, which count as the flags.
 *
 * @module
 */

import {
  add,
  all,
  and,
  bitAnd,
  bitXor,
  c,
  constant,
  type Emit,
  emit,
  equal,
  type Expression,
  fits,
  i32,
  imm,
  immediate,
  type Instruction,
  isPowerOfTwo,
  k,
  less,
  log2,
  lshr,
  makeAt,
  minus,
  n,
  neg,
  negated,
  not,
  Op,
  operations,
  or,
  type Output,
  type Pattern,
  pattern,
  plus,
  primitive,
  rotl,
  sextInReg,
  shiftRight,
  shl,
  type Term,
  trailingZeros,
  type Tree,
  tree,
  typed,
  unsigned,
  within,
  x,
  y,
} from "../../kit/mod.ts";
import {
  binary,
  computing,
  LUI,
  ORI,
  pure,
  R,
  readingFlags,
  settingFlags,
  withConstant,
  writingFlags,
} from "../forms.ts";

const word = (match: Tree, output: Output, when?: Expression): Pattern => pattern(typed(i32, match), output, { when });
const unary = (mnemonic: string, input: Output = x): Emit => pure`${mnemonic} ${R.out}, ${R(input)}`;

export const isUnsigned16 = (value: Expression): Expression => within(value, 0, 0xffff);

function constants(): Pattern[] {
  const apart = ({ operands: [target, high, low], position }: Instruction): Instruction[] => [
    makeAt(position, LUI, target, high),
    makeAt(position, ORI, target, target, low),
  ];
  const whole = computing("lui {0}, {1}\nori {0}, {0}, {2}", [immediate, immediate], { apart });
  const [high, low] = [unsigned(shiftRight(c, 16), 16), unsigned(c, 16)];
  const any = typed(i32, constant(c));
  return [
    pattern(any, pure`addiu ${R.out}, $zero, ${imm(c)}`, { when: fits(c, 16) }),
    pattern(any, pure`ori ${R.out}, $zero, ${imm(c)}`, { when: isUnsigned16(c) }),
    pattern(any, emit(LUI, high), { when: equal(low, 0) }),
    pattern(any, emit(whole, high, low)),
  ];
}

function arithmetic(): Pattern[] {
  const half = shiftRight(c, 1);
  const logic = { and: "and", or: "or", xor: "xor" };
  return [
    ...operations(i32, [x, y], { add: "addu", sub: "subu", ...logic }, (name) => binary(name)),
    ...operations(i32, [x, constant(c)], logic, (name) => withConstant(`${name}i`, c), { when: isUnsigned16(c) }),
    word(add(x, constant(c)), withConstant("addiu", c), fits(c, 16)),
    word(
      add(x, constant(c)),
      withConstant("addiu", minus(c, half), withConstant("addiu", half)),
      within(c, -65536, 65534),
    ),
    word(neg(x), unary("negu")),
    word(not(x), unary("not")),
    word(not(or(x, y)), binary("nor")),
    word(sextInReg(8, x), unary("seb")),
    word(sextInReg(16, x), unary("seh")),
    word(tree(Op.ctlz, [x]), unary("clz")),
    word(tree(Op.ctlz, [not(x)]), unary("clo")),
    word(tree(Op.bswap, [x]), withConstant("rotr", 16, unary("wsbh"))),
    word(lshr(tree(Op.bswap, [x]), constant(16)), withConstant("andi", 0xffff, unary("wsbh"))),
  ];
}

/** A count in a register is read modulo 32. */
function shifts(): Pattern[] {
  const names = { shl: "sll", lshr: "srl", ashr: "sra", rotr: "rotr" };
  return [
    ...[y, and(y, constant(31))].flatMap((count) => operations(i32, [x, count], names, (name) => binary(`${name}v`))),
    ...operations(i32, [x, constant(c)], names, (name) => withConstant(name, bitAnd(c, 31))),
    word(rotl(x, y), binary("rotrv", x, unary("negu", y))),
    word(rotl(x, constant(c)), withConstant("rotr", bitAnd(negated(c), 31))),
  ];
}

const zerosBelow = primitive("trailingZeros", (value) => BigInt(trailingZeros(value, 32)));

/** `ext` takes a run of bits out of a register, and `ins` puts one in. */
function fields(): Pattern[] {
  const isLowMask = (mask: Expression): Expression => all(less(0, mask), isPowerOfTwo(plus(mask, 1)));
  const widthOf = (mask: Expression): Expression => log2(plus(mask, 1));
  const extract = (start: Expression, width: Expression): Emit =>
    pure`ext ${R.out}, ${R(x)}, ${imm(start)}, ${imm(width)}`;

  // `c` keeps all of `x` but one run of bits.
  const gap = unsigned(bitXor(c, -1), 32);
  const start = zerosBelow(gap);
  const run = shiftRight(gap, start);
  const hasGap = isLowMask(run);
  const insert = (field: Term, when: Expression): Pattern =>
    word(
      or(and(x, constant(c)), field),
      pure`ins ${R.tied(x)}, ${R(y)}, ${imm(start)}, ${imm(widthOf(run))}`,
      all(hasGap, when),
    );
  return [
    word(and(x, constant(c)), extract(0, widthOf(c)), isLowMask(c)),
    word(
      and(lshr(x, constant(k)), constant(c)),
      extract(k, widthOf(c)),
      all(isLowMask(c), within(k, 0, 31), less(plus(k, widthOf(c)), 33)),
    ),
    word(and(x, constant(c)), pure`ins ${R.tied(x)}, $zero, ${imm(start)}, ${imm(widthOf(run))}`, hasGap),
    insert(and(y, constant(n)), all(equal(start, 0), equal(n, run))),
    insert(and(shl(y, constant(k)), constant(n)), all(equal(k, start), equal(unsigned(n, 32), gap))),
    insert(shl(and(y, constant(n)), constant(k)), all(equal(k, start), equal(n, run))),
    insert(shl(y, constant(k)), all(equal(k, start), equal(plus(k, widthOf(run)), 32))),
  ];
}

/** A division by zero gives some value, and does not trap. */
function products(): Pattern[] {
  const results = {
    mulhs: ["mult", "mfhi"],
    mulhu: ["multu", "mfhi"],
    sdiv: ["div $zero,", "mflo"],
    srem: ["div $zero,", "mfhi"],
    udiv: ["divu $zero,", "mflo"],
    urem: ["divu $zero,", "mfhi"],
  };
  return [
    // It leaves HI and LO unpredictable.
    word(tree(Op.mul, [x, y]), pure`mul ${R.out}, ${R(x)}, ${R(y)}${writingFlags}`),
    ...Object.entries(results).map(([op, [start, fetch]]) =>
      pattern(typed(i32, tree(Op[op as keyof typeof results], [x, y])), [
        pure`${start} ${R(x)}, ${R(y)}${settingFlags(start)}`,
        pure`${fetch} ${R.out}${readingFlags}`,
      ])
    ),
  ];
}

export function integerPatterns(): Pattern[] {
  return [...constants(), ...arithmetic(), ...shifts(), ...fields(), ...products()];
}
