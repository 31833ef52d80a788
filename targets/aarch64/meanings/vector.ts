/**
 * NEON's integer instructions. Many come in families: `%` in a mnemonic here is `s` or `u`, and an instruction that widens or
 * narrows has a twin that ends in 2, for the upper half.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { indexOf } from "../../../core/machine/register.ts";
import {
  type Bits,
  bits as v,
  groupIn,
  holeIn,
  type InstructionMeaning,
  type Processor,
  type Tokens,
} from "../../kit/meanings.ts";
import { LOGIC } from "./integer.ts";
import {
  arrangementOf,
  type Binary,
  binaryOp,
  immediate,
  laneBitsOf,
  read,
  repeated,
  type Table,
  tableOf,
  unaryOp,
  VECTOR_BITS,
  widthOf,
  write,
} from "./operands.ts";
import { lookedUp } from "./operations.ts";

const HALF = VECTOR_BITS / 2;

/** The least and the greatest immediate, for lanes of so many bits. */
type Range = (bits: number) => readonly [number, number];

const ONLY_ZERO: Range = () => [0, 0];
const LEFT_COUNTS: Range = (bits) => [0, bits - 1];
const RIGHT_COUNTS: Range = (bits) => [1, bits];

/** A source's lanes. An immediate or a single lane stands for as many as there are. */
function lanesIn(cpu: Processor, operand: Tokens, count: number, bits: number, range: ReturnType<Range>): Bits[] {
  const lanes = arrangementOf(operand)
    ? v.lanesOf(read(cpu, operand), laneBitsOf(operand))
    : [immediate(cpu, operand, ...range, bits)];
  return lanes.length === 1 ? Array(count).fill(lanes[0]) : lanes;
}

/** One lane of the result, from those of the sources. `old` reads the destination's. */
type LaneMeaning = (sources: Bits[], old: () => Bits) => Bits;

/**
 * An instruction that works lane by lane, whatever the lanes' sizes. An immediate has the first source's width, and the
 * range for the narrowest lanes. With `isUpper`, a register that has twice the lanes gives or takes its upper ones.
 */
function lanewise(apply: LaneMeaning, range: Range = ONLY_ZERO, isUpper = false): InstructionMeaning {
  return (cpu, [to, ...from]) => {
    const sizes = [to, ...from].flatMap((each) => arrangementOf(each)?.laneBits ?? []);
    const count = isUpper ? VECTOR_BITS / Math.max(...sizes) : widthOf(to) / sizes[0];
    const sources = from.map((each) => lanesIn(cpu, each, count, sizes[1], range(Math.min(...sizes))));
    const fit = sources.every(({ length }) => length === count || isUpper && length === 2 * count);
    cpu.require(v.literal(fit, 1), "arrangements that agree");
    let before: Bits[] | undefined;
    const result = v.packed(Array.from({ length: count }, (_, i) => {
      const old = (): Bits => (before ??= v.lanesOf(read(cpu, to), sizes[0]))[i];
      return apply(sources.map((lanes) => lanes.at(i - count)!), old);
    }));
    write(cpu, to, v.widthOf(result) < widthOf(to) && isUpper ? v.inserted(read(cpu, to), result, HALF) : result);
  };
}

const unary = (apply: (a: Bits) => Bits): InstructionMeaning => lanewise(([a]) => apply(a));
const binary = (apply: Binary, range?: Range): InstructionMeaning => lanewise(([a, b]) => apply(a, b), range);
const comparing = (test: Binary): InstructionMeaning => binary((a, b) => v.sext(test(a, b), v.widthOf(a)));

function withUpper(rows: Readonly<Record<string, LaneMeaning>>, range?: Range): Table {
  return Object.fromEntries(
    Object.entries(rows).flatMap(([name, apply]) =>
      [false, true].map((isUpper) => [isUpper ? `${name}2` : name, lanewise(apply, range, isUpper)])
    ),
  );
}

/** A lane of halfwords takes one of the bits that would number its register. */
function multiplying(apply: LaneMeaning): InstructionMeaning {
  return (cpu, operands, line) => {
    const { laneBits, bits } = arrangementOf(operands[2])!;
    const isLow = holeIn(operands[2])!.class!.registers.every((register) => indexOf(register) < 16);
    cpu.require(v.literal(laneBits < 64 && (bits !== 16 || isLow), 1), "a factor that it can name");
    lanewise(apply)(cpu, operands, line);
  };
}

/** Folds runs of so many lanes of the sources, laid end to end, into one lane each. */
function folding(fold: Binary, extend: typeof v.zext = v.zext): InstructionMeaning {
  return (cpu, [to, ...from]) => {
    const bits = laneBitsOf(to);
    const lanes = from.flatMap((each) => v.lanesOf(read(cpu, each), laneBitsOf(each))).map((lane) =>
      extend(lane, bits)
    );
    const count = widthOf(to) / bits;
    const run = lanes.length / count;
    const runs = Array.from({ length: count }, (_, i) => lanes.slice(i * run, (i + 1) * run));
    write(cpu, to, v.packed(runs.map((each) => each.reduce((total, lane) => fold(total, lane)))));
  };
}

/** The bits of `a` where the mask has ones, and of `b` elsewhere. */
const merged = (mask: Bits, a: Bits, b: Bits): Bits => v.or(v.and(mask, a), v.and(v.not(mask), b));
const ones = (like: Bits): Bits => v.literal(-1, v.widthOf(like));
const lowerHalf = (lane: Bits): Bits => v.low(lane, v.widthOf(lane) / 2);
const upperHalf = (lane: Bits): Bits => v.slice(lane, v.widthOf(lane) / 2, v.widthOf(lane) / 2);

/** The families that exist for each sign. */
function signedFamilies(sign: "s" | "u"): Table {
  const isSigned = sign === "s";
  const [extend, shiftRight, isLess] = isSigned ? [v.sext, v.ashr, v.slt] : [v.zext, v.lshr, v.ult];
  const [least, most] = (isSigned ? [Op.smin, Op.smax] : [Op.umin, Op.umax]).map(binaryOp);
  const long = (lane: Bits): Bits => extend(lane, 2 * v.widthOf(lane));
  const distance: Binary = (a, b) => v.select(isLess(a, b), v.sub(b, a), v.sub(a, b));
  const shift: Binary = (a, b) => {
    const count = v.low(b, 8);
    const [left, right] = [count, v.neg(count)].map((each) => v.zext(each, v.widthOf(a)));
    return v.select(v.sign(count), shiftRight(a, right), v.shl(a, left));
  };
  const table: Table = {
    "%min": binary(least),
    "%max": binary(most),
    "%abd": binary(distance),
    "%qadd": binary(binaryOp(isSigned ? Op.saddSat : Op.uaddSat)),
    "%qsub": binary(binaryOp(isSigned ? Op.ssubSat : Op.usubSat)),
    "%shl": binary(shift),
    "%shr": binary(shiftRight, RIGHT_COUNTS),
    "%sra": lanewise(([a, count], old) => v.add(old(), shiftRight(a, count)), RIGHT_COUNTS),
    "%minv": folding(least),
    "%maxv": folding(most),
    "%addlp": folding(v.add, extend),
    "%addlv": folding(v.add, extend),
    "%mov": (cpu, [to, from]) => write(cpu, to, extend(read(cpu, from), widthOf(to))),
    ...withUpper({ "%shll": ([a, count]) => v.shl(long(a), v.zext(count, 2 * v.widthOf(a))) }, LEFT_COUNTS),
    ...withUpper({
      "%xtl": ([a]) => long(a),
      "%addl": ([a, b]) => v.add(long(a), long(b)),
      "%subl": ([a, b]) => v.sub(long(a), long(b)),
      "%addw": ([a, b]) => v.add(a, long(b)),
      "%subw": ([a, b]) => v.sub(a, long(b)),
      "%abdl": ([a, b]) => v.zext(distance(a, b), 2 * v.widthOf(a)),
      "%mull": ([a, b]) => v.mul(long(a), long(b)),
      "%mlal": ([a, b], old) => v.add(old(), v.mul(long(a), long(b))),
      "%mlsl": ([a, b], old) => v.sub(old(), v.mul(long(a), long(b))),
    }),
  };
  return Object.fromEntries(Object.entries(table).map(([name, meaning]) => [name.replace("%", sign), meaning]));
}

/** Narrows a lane, or gives the nearest value that the narrow one has. */
function saturating(isFromSigned: boolean, isToSigned: boolean): LaneMeaning {
  return ([lane]) => {
    const narrow = lowerHalf(lane);
    const greatest = v.lshr(ones(narrow), isToSigned ? 1 : 0);
    const limit = v.select(isFromSigned ? v.sign(lane) : v.FALSE, v.not(greatest), greatest);
    return v.select(v.eq((isToSigned ? v.sext : v.zext)(narrow, v.widthOf(lane)), lane), narrow, limit);
  };
}

/** The last bit that is shifted out rounds the rest. */
const rounded: Binary = (a, count) => v.add(v.lshr(a, count), v.and(v.lshr(a, v.sub(count, 1)), 1));

/** From the two sources' lanes to the result's. `part` is 0 for the mnemonic that ends in 1, and 1 for its twin. */
type Permutation = (a: Bits[], b: Bits[], part: number) => Bits[];

const PERMUTATIONS: Readonly<Record<string, Permutation>> = {
  zip: (a, b, part) => a.flatMap((lane, i) => [lane, b[i]]).slice(part * a.length, (part + 1) * a.length),
  uzp: (a, b, part) => [...a, ...b].filter((_, i) => i % 2 === part),
  trn: (a, b, part) => a.flatMap((lane, i) => i % 2 === part ? [lane, b[i]] : []),
};

function permuting(permute: Permutation, part: number): InstructionMeaning {
  return (cpu, [to, ...from]) => {
    const [a, b] = from.map((each) => v.lanesOf(read(cpu, each), laneBitsOf(each)));
    write(cpu, to, v.packed(permute(a, b, part)));
  };
}

function reversing(groupBits: number): InstructionMeaning {
  return (cpu, [to, from]) => {
    const reverse = (group: Bits): Bits => v.packed(v.lanesOf(group, laneBitsOf(from)).reverse());
    write(cpu, to, v.lanewise(groupBits, [read(cpu, from)], reverse));
  };
}

const move: InstructionMeaning = (cpu, [to, from]) => write(cpu, to, v.low(read(cpu, from), widthOf(to)));

export const VECTOR: Table = {
  ...signedFamilies("s"),
  ...signedFamilies("u"),
  ...tableOf({ add: v.add, sub: v.sub }, (apply) => binary(apply)),
  // These know no lanes, and the solver is spared the bytes of wider ones.
  ...tableOf(LOGIC, (apply) => (cpu, [to, a, b]) => write(cpu, to, apply(read(cpu, a), read(cpu, b)))),
  mvn: (cpu, [to, a]) => write(cpu, to, v.not(read(cpu, a))),
  bsl: (cpu, [to, a, b]) => write(cpu, to, merged(read(cpu, to), read(cpu, a), read(cpu, b))),
  neg: unary(v.neg),
  ...tableOf({ abs: Op.abs, clz: Op.ctlz, cnt: Op.ctpop, rbit: Op.bitreverse }, (op) => unary(unaryOp(op))),
  mul: multiplying(([a, b]) => v.mul(a, b)),
  mla: multiplying(([a, b], old) => v.add(old(), v.mul(a, b))),
  mls: multiplying(([a, b], old) => v.sub(old(), v.mul(a, b))),
  ...tableOf<Binary>({
    cmeq: v.eq,
    cmlt: v.slt,
    cmle: v.sle,
    cmgt: (a, b) => v.slt(b, a),
    cmge: (a, b) => v.sle(b, a),
    cmhi: (a, b) => v.ult(b, a),
    cmhs: (a, b) => v.ule(b, a),
    cmtst: (a, b) => v.ne(v.and(a, b), 0),
  }, comparing),
  shl: binary(v.shl, LEFT_COUNTS),
  sli: lanewise(([a, count], old) => merged(v.shl(ones(a), count), v.shl(a, count), old()), LEFT_COUNTS),
  sri: lanewise(([a, count], old) => merged(v.lshr(ones(a), count), v.lshr(a, count), old()), RIGHT_COUNTS),
  ...withUpper({
    xtn: ([a]) => lowerHalf(a),
    shrn: ([a, count]) => lowerHalf(v.lshr(a, count)),
    rshrn: ([a, count]) => lowerHalf(rounded(a, count)),
    addhn: ([a, b]) => upperHalf(v.add(a, b)),
    subhn: ([a, b]) => upperHalf(v.sub(a, b)),
    sqxtn: saturating(true, true),
    sqxtun: saturating(true, false),
    uqxtn: saturating(false, false),
  }, RIGHT_COUNTS),
  addp: folding(v.add),
  addv: folding(v.add),
  ...Object.fromEntries(
    Object.entries(PERMUTATIONS).flatMap(([stem, permute]) =>
      [0, 1].map((part) => [`${stem}${part + 1}`, permuting(permute, part)])
    ),
  ),
  ...tableOf({ rev16: 16, rev32: 32, rev64: 64 }, reversing),
  mov: move,
  fmov: move,
  dup: (cpu, [to, from]) => write(cpu, to, repeated(v.low(read(cpu, from), laneBitsOf(to)), widthOf(to))),
  ext(cpu, [to, lower, upper, first]): void {
    const width = widthOf(to);
    const start = v.zext(immediate(cpu, first, 0, width / 8 - 1, 8), 2 * width);
    write(cpu, to, v.low(v.lshr(v.join(read(cpu, upper), read(cpu, lower)), v.shl(start, 3)), width));
  },
  tbl(cpu, [to, list, indices]): void {
    const tables = groupIn(list)!.operands.map((each) => read(cpu, each));
    write(cpu, to, lookedUp(tables, read(cpu, indices)));
  },
};
