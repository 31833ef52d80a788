/**
 * What the vector instructions do to integers, up to AVX2. Each row gives both the SSE form and the VEX one.
 *
 * An SSE form overwrites its first source, keeps the upper half of the register, and needs a whole vector in memory to be
 * aligned. A VEX form names that source just before its destination.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { type Bits, bits as v, type InstructionMeaning, type Processor, type Tokens } from "../../kit/meanings.ts";
import { XMM } from "../registers.ts";
import * as lanes from "./lanes.ts";
import { HALF_BITS, type VectorFunction } from "./lanes.ts";
import { addressOf, bitsNamed, controlByte, kindOf, read, type Table, write } from "./operands.ts";

/** One line's operands, and the ways to them. */
class VectorLine {
  /** The byte that comes first, if there is one. */
  readonly control: Bits | undefined;
  /** In the manual's order: the destination first. */
  readonly operands: readonly Tokens[];

  constructor(readonly cpu: Processor, given: readonly Tokens[], readonly isVex: boolean) {
    this.control = kindOf(given[0]) === "immediate" ? controlByte(cpu, given[0]) : undefined;
    this.operands = given.slice(this.control ? 1 : 0).reverse();
  }

  /** That of the first vector register. */
  get width(): number {
    return bitsNamed(this.operands.find((each) => kindOf(each) === "vector")!);
  }

  /** The sources of an instruction whose SSE form overwrites the first. */
  get sources(): readonly Tokens[] {
    return this.operands.slice(this.isVex ? 1 : 0);
  }

  read(operand: Tokens, bits = this.width): Bits {
    if (!this.isVex && bits === HALF_BITS) this.requireAligned(operand);
    return read(this.cpu, operand, bits);
  }

  requireAligned(operand: Tokens): void {
    if (kindOf(operand) !== "memory") return;
    this.cpu.require(v.eq(v.and(addressOf(this.cpu, operand), this.width / 8 - 1), 0), "an aligned address");
  }

  write(value: Bits): void {
    write(this.cpu, this.operands[0], value, this.isVex);
  }
}

/** Gives the value for the destination. */
type Row = (line: VectorLine) => Bits;
type Rows = Readonly<Record<string, Row>>;

const LETTERS: Readonly<Record<string, number>> = { b: 8, w: 16, d: 32, q: 64 };

const numberIn = ({ control }: VectorLine): number => control ? v.knownNumber(v.zext(control, 16)) : 0;

function binary(apply: VectorFunction): Row {
  return (line) => apply(line.read(line.sources[0]), line.read(line.sources[1]), numberIn(line));
}

function unary(apply: VectorFunction): Row {
  return (line) => {
    const source = line.read(line.operands[1]);
    return apply(source, source, numberIn(line));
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

/** Under two names each. */
function logic(name: string, apply: (a: Bits, b: Bits) => Bits): Rows {
  return { [`p${name}`]: binary(apply), [`${name}ps`]: binary(apply) };
}

function shifts(stem: string, letters: string, shift: v.Binary): Rows {
  return byLetter(stem, letters, (bits) => (line) => {
    const [value, count] = line.sources;
    return lanes.shiftAll(bits, shift)(line.read(value), line.control ?? line.read(count, HALF_BITS), 0);
  });
}

function sliding(apply: VectorFunction): Row {
  return (line) => {
    const source = line.read(line.sources[0]);
    return apply(source, source, numberIn(line));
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
  return (line) => lanes.repeated(line.read(line.operands[1], bits), bits, line.width);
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

const IN_BOTH_FORMS: Rows = {
  ...lanewise("padd", "bwdq", v.add),
  ...lanewise("psub", "bwdq", v.sub),
  ...lanewise("padds", "bw", Op.saddSat),
  ...lanewise("paddus", "bw", Op.uaddSat),
  ...lanewise("psubs", "bw", Op.ssubSat),
  ...lanewise("psubus", "bw", Op.usubSat),
  ...lanewise("pmins", "bwd", Op.smin),
  ...lanewise("pminu", "bwd", Op.umin),
  ...lanewise("pmaxs", "bwd", Op.smax),
  ...lanewise("pmaxu", "bwd", Op.umax),
  ...lanewise("pmull", "wd", v.mul),
  ...lanewise("pmulh", "w", Op.mulhs),
  ...lanewise("pmulhu", "w", Op.mulhu),
  ...lanewise("pcmpeq", "bwdq", (a, b) => v.sext(v.eq(a, b), v.widthOf(a))),
  ...lanewise("pcmpgt", "bwdq", (a, b) => v.sext(v.slt(b, a), v.widthOf(a))),
  ...logic("and", v.and),
  ...logic("andn", (a, b) => v.and(v.not(a), b)),
  ...logic("or", v.or),
  ...logic("xor", v.xor),
  ...byLetter("pabs", "bwd", (bits) => unary(lanes.eachLane(bits, (a) => v.operation(Op.abs, [a])))),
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
  ...shifts("psra", "wd", v.ashr),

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
  movddup: (line) => lanes.repeated(line.read(line.operands[1], 64), 64, HALF_BITS),
  movups: ({ cpu, operands, width }) => read(cpu, operands[1], width),
  movaps(line): Bits {
    for (const operand of line.operands) line.requireAligned(operand);
    return line.read(line.operands[1]);
  },
};

const ONLY_IN_VEX: Rows = {
  ...lanewise("psllv", "dq", v.shl),
  ...lanewise("psrlv", "dq", v.lshr),
  ...lanewise("psrav", "d", v.ashr),
  ...byLetter("pbroadcast", "bwdq", broadcast),
  broadcastss: broadcast(32),
  broadcastsd: broadcast(64),
  broadcastf128: broadcast(HALF_BITS),
  insertf128: insertion(HALF_BITS),
  extractf128: extraction(HALF_BITS),
  pblendd: binary(lanes.blend(32)),
  permd: binary(lanes.permuteBy),
  permq: unary(lanes.permuteQuads),
  perm2f128: binary(lanes.permuteHalves),
  permilps: (line) => (line.control ? unary(lanes.permute(32)) : binary(lanes.permuteWithin))(line),
};

function tableOf(rows: Rows, isVex: boolean): Table {
  const meaning = (row: Row): InstructionMeaning => (cpu, operands) => {
    const line = new VectorLine(cpu, operands, isVex);
    line.write(row(line));
  };
  return Object.fromEntries(Object.entries(rows).map(([name, row]) => [isVex ? `v${name}` : name, meaning(row)]));
}

export const VECTOR: Table = {
  ...tableOf(IN_BOTH_FORMS, false),
  ...tableOf({ ...IN_BOTH_FORMS, ...ONLY_IN_VEX }, true),
};
