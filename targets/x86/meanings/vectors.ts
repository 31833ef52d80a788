/**
 * What the vector instructions do to integers. A row gives the value for the destination, in every encoding that it has.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { type Bits, bits as v, type InstructionMeaning, type Tokens } from "../../kit/meanings.ts";
import { XMM } from "../registers.ts";
import * as lanes from "./lanes.ts";
import { HALF_BITS, type VectorFunction } from "./lanes.ts";
import { bitsNamed, kindOf, read, type Table } from "./operands.ts";
import { LETTERS, VectorLine } from "./vector_line.ts";

type Row = (line: VectorLine) => Bits;
type Rows = Readonly<Record<string, Row>>;

const NO_CONTROL = v.literal(0, 8);

function binary(apply: VectorFunction): Row {
  return (line) => apply(line.read(line.sources[0]), line.read(line.sources[1]), line.control ?? NO_CONTROL);
}

function unary(apply: VectorFunction): Row {
  return (line) => {
    const source = line.read(line.operands[1]);
    return apply(source, source, line.control ?? NO_CONTROL);
  };
}

/** A row for each of these widths of lanes, whose letter ends the name. */
function byLetter(stem: string, letters: string, row: (bits: number) => Row): Rows {
  return Object.fromEntries([...letters].map((letter) => [stem + letter, row(LETTERS[letter])]));
}

function lanewise(stem: string, letters: string, apply: Op | ((a: Bits, b: Bits) => Bits)): Rows {
  const onLanes = typeof apply === "function" ? apply : (a: Bits, b: Bits): Bits => v.operation(apply, [a, b]);
  return byLetter(stem, letters, (bits) => binary(lanes.eachLane(bits, onLanes)));
}

function ofOneLane(stem: string, letters: string, op: Op): Rows {
  return byLetter(stem, letters, (bits) => unary(lanes.eachLane(bits, (a) => v.operation(op, [a]))));
}

/** AVX-512 has a name for each width of lanes that a mask may count in. */
function logic(name: string, apply: (a: Bits, b: Bits) => Bits): Rows {
  return { [`p${name}`]: binary(apply), [`${name}ps`]: binary(apply), ...lanewise(`p${name}`, "dq", apply) };
}

function shifts(stem: string, letters: string, shift: v.Binary): Rows {
  return byLetter(stem, letters, (bits) => (line) => {
    const [value, count] = line.sources;
    return lanes.shiftAll(bits, shift)(line.read(value), line.count ?? line.read(count, HALF_BITS));
  });
}

function sliding(apply: VectorFunction): Row {
  return (line) => {
    const source = line.read(line.sources[0]);
    return apply(source, source, line.control ?? NO_CONTROL);
  };
}

/** The mask of an SSE form is in xmm0. */
function blendBySigns(bits: number): Row {
  return (line) => {
    const [a, b, mask = v.low(line.cpu.register(XMM.registers[0]), HALF_BITS)] = line.sources.map((each) =>
      line.read(each)
    );
    return v.lanewise(bits, [a, b, mask], (p, q, choice) => v.select(v.sign(choice), q, p));
  };
}

function extensions(stem: string, extend: typeof v.zext): Rows {
  return Object.fromEntries(
    ["bw", "bd", "bq", "wd", "wq", "dq"].map((pair): [string, Row] => {
      const [from, to] = [...pair].map((letter) => LETTERS[letter]);
      return [stem + pair, (line) => {
        const source = line.read(line.operands[1], line.width * from / to);
        return lanes.extended(source, from, to, line.width, extend);
      }];
    }),
  );
}

function broadcast(bits: number): Row {
  return (line) => v.repeated(v.low(line.read(line.operands[1], bitsFor(line.operands[1], bits)), bits), line.width);
}

/** Of a vector's lanes, the one that the control byte's low bits number. */
function laneNumber({ control }: VectorLine, count: number): Bits {
  return v.low(control!, Math.log2(count));
}

/** A general register that holds a lane has at least 32 bits. */
function bitsFor(operand: Tokens, bits: number): number {
  return kindOf(operand) === "general" ? Math.max(bits, 32) : bits;
}

function insertion(bits: number): Row {
  return (line) => {
    const [whole, part] = line.sources;
    const lane = v.low(line.read(part, bitsFor(part, bits)), bits);
    const old = v.lanesOf(line.read(whole), bits);
    return v.packed(old.map((each, i) => v.select(v.eq(laneNumber(line, old.length), i), lane, each)));
  };
}

function extraction(bits: number): Row {
  return (line) => {
    const [to, from] = line.operands;
    const choices = v.lanesOf(line.read(from, bitsNamed(from)), bits);
    return v.zext(v.chosen(laneNumber(line, choices.length), choices), bitsFor(to, bits));
  };
}

/** Into a vector register, it clears the other lanes. */
function scalarMove(bits: number): Row {
  return (line) => {
    const [to, from] = line.operands;
    return v.zext(line.read(from, bits), kindOf(to) === "vector" ? HALF_BITS : bits);
  };
}

/** Between registers, it keeps the other lanes. */
function floatMove(bits: number): Row {
  return (line) =>
    (line.operands.some((each) => kindOf(each) === "memory") ? scalarMove(bits) : binary(lanes.moveLow(bits)))(line);
}

function signBits(bits: number): Row {
  return (line) => lanes.signBits(line.read(line.operands[1]), bits);
}

const move: Row = ({ cpu, operands, width }) => read(cpu, operands[1], width);

/** The first source is the destination. */
function ofThree(apply: (sources: Bits[], control: Bits) => Bits): Row {
  return (line) => apply(line.operands.map((each) => line.read(each)), line.control ?? NO_CONTROL);
}

/** Its count is the control byte, or else its last source. A funnel's destination supplies the half that is kept. */
function turning(op: Op, bits: number): Row {
  return (line) => {
    const hasThree = op === Op.fshl || op === Op.fshr;
    const sources = (hasThree && !line.control ? line.operands : line.sources).map((each) => line.read(each));
    const all = line.control ? [...sources, v.repeated(v.zext(line.control, bits), line.width)] : sources;
    return v.lanewise(
      bits,
      all,
      (a, b, ...count) => v.operation(op, op === Op.fshr ? [b, a, ...count] : [a, b, ...count]),
    );
  };
}

/** The control byte's low bits choose among these four, and the next bit negates. */
function comparison(bits: number, less: v.Binary): Row {
  return binary((a, b, control) =>
    v.lanewise(bits, [a, b], (p, q) => {
      const relations = [v.eq(p, q), less(p, q), v.not(less(q, p)), v.FALSE];
      return v.sext(v.xor(v.chosen(v.low(control, 2), relations), v.bit(control, 2)), bits);
    })
  );
}

function narrowings(kind: string): Rows {
  return Object.fromEntries(
    ["wb", "db", "qb", "dw", "qw", "qd"].map((pair): [string, Row] => {
      const [from, to] = [...pair].map((letter) => LETTERS[letter]);
      return [`pmov${kind}${pair}`, (line) => {
        const source = line.read(line.operands[1], bitsNamed(line.operands[1]));
        return v.lanewise(from, [source], (lane) => lanes.NARROWINGS[kind](lane, to));
      }];
    }),
  );
}

/** A row for each way to spell a part of a vector, as so many lanes of some width. */
function byPart(stem: string, row: (bits: number) => Row): Rows {
  const sizes = { "32x4": 128, "64x2": 128, "32x8": 256, "64x4": 256 };
  return Object.fromEntries(Object.entries(sizes).map(([name, bits]) => [stem + name, row(bits)]));
}

const SINCE_SSE: Rows = {
  ...lanewise("padd", "bwdq", v.add),
  ...lanewise("psub", "bwdq", v.sub),
  ...lanewise("padds", "bw", Op.saddSat),
  ...lanewise("paddus", "bw", Op.uaddSat),
  ...lanewise("psubs", "bw", Op.ssubSat),
  ...lanewise("psubus", "bw", Op.usubSat),
  ...lanewise("pmins", "bwdq", Op.smin),
  ...lanewise("pminu", "bwdq", Op.umin),
  ...lanewise("pmaxs", "bwdq", Op.smax),
  ...lanewise("pmaxu", "bwdq", Op.umax),
  ...lanewise("pmull", "wdq", v.mul),
  ...lanewise("pmulh", "w", Op.mulhs),
  ...lanewise("pmulhu", "w", Op.mulhu),
  ...lanewise("pcmpeq", "bwdq", (a, b) => v.sext(v.eq(a, b), v.widthOf(a))),
  ...lanewise("pcmpgt", "bwdq", (a, b) => v.sext(v.slt(b, a), v.widthOf(a))),
  ...logic("and", v.and),
  ...logic("andn", (a, b) => v.and(v.not(a), b)),
  ...logic("or", v.or),
  ...logic("xor", v.xor),
  ...ofOneLane("pabs", "bwdq", Op.abs),
  ...byLetter("pavg", "bw", (bits) => binary(lanes.average(bits))),
  ...byLetter("phadd", "wd", (bits) => binary(lanes.horizontal(bits, Op.add))),
  ...byLetter("phsub", "wd", (bits) => binary(lanes.horizontal(bits, Op.sub))),
  pmaddwd: binary(lanes.multiplyAddPairs),
  pmaddubsw: binary(lanes.multiplyAddBytes),
  pmuludq: binary(lanes.multiplyHalves(v.zext)),
  pmuldq: binary(lanes.multiplyHalves(v.sext)),
  psadbw: binary(lanes.sumDistances),
  ...shifts("psll", "wdq", v.shl),
  ...shifts("psrl", "wdq", v.lshr),
  ...shifts("psra", "wdq", v.ashr),

  ...Object.fromEntries(
    ["l", "h"].flatMap((half) =>
      Object.entries({ "p#bw": 8, "p#wd": 16, "p#dq": 32, "p#qdq": 64, "#ps": 32, "#pd": 64 })
        .map(([name, bits]) => [name.replace("#", `unpck${half}`), binary(lanes.unpack(bits, half === "h"))])
    ),
  ),
  packsswb: binary(lanes.pack(8, true)),
  packssdw: binary(lanes.pack(16, true)),
  packuswb: binary(lanes.pack(8, false)),
  packusdw: binary(lanes.pack(16, false)),
  pshufb: binary(lanes.lookUp),
  pshufd: unary(lanes.permute(32)),
  pshuflw: unary(lanes.permute(16)),
  pshufhw: unary(lanes.permute(16, 4)),
  pslldq: sliding(lanes.bytesUp),
  psrldq: sliding(lanes.bytesDown),
  palignr: binary((high, low, count) => lanes.align(low, high, count)),
  pblendw: binary(lanes.blend(16)),
  blendps: binary(lanes.blend(32)),
  pblendvb: blendBySigns(8),
  blendvps: blendBySigns(32),
  blendvpd: blendBySigns(64),
  ...extensions("pmovzx", v.zext),
  ...extensions("pmovsx", v.sext),
  ...byLetter("pinsr", "bwdq", insertion),
  ...byLetter("pextr", "bwdq", extraction),
  pmovmskb: signBits(8),
  movmskps: signBits(32),
  movmskpd: signBits(64),

  ...byLetter("mov", "dq", scalarMove),
  movss: floatMove(32),
  movsd: floatMove(64),
  movhps: (line) => v.join(line.read(line.sources[1], 64), line.read(line.sources[0], 64)),
  movddup: (line) => v.repeated(line.read(line.operands[1], 64), HALF_BITS),
  movups: move,
  movaps(line): Bits {
    for (const operand of line.operands) line.requireAligned(operand);
    return line.read(line.operands[1]);
  },
};

const SINCE_AVX: Rows = {
  ...lanewise("psllv", "wdq", v.shl),
  ...lanewise("psrlv", "wdq", v.lshr),
  ...lanewise("psrav", "wdq", v.ashr),
  ...byLetter("pbroadcast", "bwdq", broadcast),
  broadcastss: broadcast(32),
  broadcastsd: broadcast(64),
  broadcastf128: broadcast(HALF_BITS),
  insertf128: insertion(HALF_BITS),
  extractf128: extraction(HALF_BITS),
  pblendd: binary(lanes.blend(32)),
  ...byLetter("perm", "bwd", (bits) => binary(lanes.permuteBy(bits))),
  permq: (line) => (line.control ? unary(lanes.permute(64)) : binary(lanes.permuteBy(64)))(line),
  perm2f128: binary(lanes.permuteHalves),
  permilps: (line) => (line.control ? unary(lanes.permute(32)) : binary(lanes.permuteWithin))(line),
};

const SINCE_AVX512: Rows = {
  ...ofOneLane("plzcnt", "dq", Op.ctlz),
  ...ofOneLane("popcnt", "bwdq", Op.ctpop),
  ...Object.assign(
    {},
    ...Object.entries({ prol: Op.rotl, pror: Op.rotr, pshld: Op.fshl, pshrd: Op.fshr })
      .flatMap(([stem, op]) => [stem, `${stem}v`].map((name) => byLetter(name, "wdq", (bits) => turning(op, bits)))),
    ...Object.keys(lanes.NARROWINGS).map(narrowings),
  ),
  ...byLetter("pternlog", "dq", () => ofThree(lanes.ternary)),
  ...byLetter(
    "permt2",
    "bwdq",
    (bits) => ofThree(([low, indices, high]) => lanes.permuteBy(bits)(indices, v.join(high, low), NO_CONTROL)),
  ),
  ...byLetter("align", "dq", (bits) => binary((high, low, count) => lanes.alignLanes(bits)(low, high, count))),
  shufi32x4: binary(lanes.pickFour),
  shufi64x2: binary(lanes.pickFour),
  ...byPart("broadcasti", broadcast),
  ...byPart("inserti", insertion),
  ...byPart("extracti", extraction),
  ...Object.fromEntries(Object.values(LETTERS).map((bits) => [`movdqu${bits}`, move])),
  ...byLetter("pblendm", "bwdq", () => (line) => {
    line.unmasked = line.read(line.sources[0]);
    return line.read(line.sources[1]);
  }),
  ...byLetter("pcmp", "bwdq", (bits) => comparison(bits, v.slt)),
  ...byLetter("pcmpu", "bwdq", (bits) => comparison(bits, v.ult)),
  ...lanewise("ptestm", "bwdq", (a, b) => v.sext(v.ne(v.and(a, b), 0), v.widthOf(a))),
  ...lanewise("ptestnm", "bwdq", (a, b) => v.sext(v.eq(v.and(a, b), 0), v.widthOf(a))),
  ...Object.fromEntries(Object.keys(LETTERS).map((letter) => [`pmov${letter}2m`, move])),
  ...byLetter("pmovm2", "bwdq", (bits) => (line) => {
    const mask = line.read(line.operands[1], line.width / bits);
    return lanes.extended(mask, 1, bits, line.width, v.sext);
  }),
};

function tableOf(rows: Rows, prefix: string): Table {
  const meaning = (row: Row): InstructionMeaning => (cpu, _, given) => {
    const line = new VectorLine(cpu, given);
    line.write(row(line));
  };
  return Object.fromEntries(Object.entries(rows).map(([name, row]) => [prefix + name, meaning(row)]));
}

export const VECTOR: Table = {
  ...tableOf(SINCE_SSE, ""),
  ...tableOf({ ...SINCE_SSE, ...SINCE_AVX, ...SINCE_AVX512 }, "v"),
};
