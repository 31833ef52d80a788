/**
 * What the integer instructions of the V extension do.
 *
 * @module
 */

import { type Bits, bits as v, groupIn, holeIn, type InstructionMeaning, type Tokens } from "../../kit/meanings.ts";
import { Op } from "../../kit/mod.ts";
import { stepsIn } from "../registers.ts";
import { V0 } from "../vectors/shapes.ts";
import { type Binary, counted, division, operation, read, XLEN } from "./integer.ts";
import { VectorState, VLEN } from "./vector_state.ts";

type Meaning = (state: VectorState, operands: readonly Tokens[]) => void;
type Entry = readonly [mnemonic: string, meaning: Meaning];
type Extension = (value: Bits, width: number) => Bits;

/** One entry for each kind of last operand. An immediate without a sign is `u`, and is spelled `i`. */
function byKind(kinds: string, name: (letter: string) => string, meaning: (kind: string) => Meaning): Entry[] {
  return Array.from(kinds, (kind) => [name(kind === "u" ? "i" : kind), meaning(kind)]);
}

const zipped = (left: readonly Bits[], right: readonly Bits[], apply: Binary): Bits[] =>
  left.map((lane, i) => apply(lane, right[i]));
const swapped = (apply: Binary): Binary => (a, b) => apply(b, a);

// deno-fmt-ignore
const LANEWISE: Readonly<Record<string, readonly [kinds: string, apply: Binary]>> = {
  vadd: ["vxi", v.add], vsub: ["vx", v.sub], vrsub: ["xi", swapped(v.sub)],
  vand: ["vxi", v.and], vor: ["vxi", v.or], vxor: ["vxi", v.xor],
  vsll: ["vxu", counted(v.shl)], vsrl: ["vxu", counted(v.lshr)], vsra: ["vxu", counted(v.ashr)],
  vmin: ["vx", operation(Op.smin)], vminu: ["vx", operation(Op.umin)],
  vmax: ["vx", operation(Op.smax)], vmaxu: ["vx", operation(Op.umax)],
  vmul: ["vx", v.mul], vmulh: ["vx", operation(Op.mulhs)], vmulhu: ["vx", operation(Op.mulhu)],
  vdiv: ["vx", division(Op.sdiv)], vdivu: ["vx", division(Op.udiv)],
  vrem: ["vx", division(Op.srem)], vremu: ["vx", division(Op.urem)],
  vsadd: ["vxi", operation(Op.saddSat)], vsaddu: ["vxi", operation(Op.uaddSat)],
  vssub: ["vx", operation(Op.ssubSat)], vssubu: ["vx", operation(Op.usubSat)],
  vmseq: ["vxi", v.eq], vmsne: ["vxi", v.ne],
  vmslt: ["vx", v.slt], vmsltu: ["vx", v.ult], vmsle: ["vxi", v.sle], vmsleu: ["vxi", v.ule],
  vmsgt: ["xi", swapped(v.slt)], vmsgtu: ["xi", swapped(v.ult)],
};

const lanewise = Object.entries(LANEWISE).flatMap(([name, [kinds, apply]]) =>
  byKind(
    kinds,
    (letter) => `${name}.v${letter}`,
    (kind) => (s, [to, a, b]) => s.write(to, zipped(s.lanes(a), s.source(b, kind), apply)),
  )
);

const EXTENSIONS: readonly (readonly [suffix: string, extend: Extension])[] = [["", v.sext], ["u", v.zext]];

/** `shape` is `v` if the first operand is narrow too, and `w` if it is wide already. */
function widening(name: string, shape: string, apply: Binary): Entry[] {
  return EXTENSIONS.flatMap(([suffix, extend]) =>
    byKind("vx", (letter) => `${name}${suffix}.${shape}${letter}`, (kind) => (s, [to, a, b]) => {
      const wide = (lanes: readonly Bits[]): Bits[] => lanes.map((lane) => extend(lane, 2 * s.bits));
      s.requireApart();
      s.write(to, zipped(wide(s.lanes(a, shape === "w" ? 2 * s.bits : s.bits)), wide(s.source(b, kind)), apply));
    })
  );
}

/** Adds a product, of lanes `factor` times as wide as the operands', to the result. */
function accumulating(name: string, factor: number, extend: Extension): Entry[] {
  return byKind("vx", (letter) => `${name}.v${letter}`, (kind) => (s, [to, a, b]) => {
    const bits = factor * s.bits;
    const products = zipped(s.source(a, kind), s.lanes(b), (x, y) => v.mul(extend(y, bits), extend(x, bits)));
    s.write(to, zipped(s.lanes(to, bits), products, v.add));
  });
}

const resizing: Entry[] = [
  ...[2, 4, 8].flatMap((factor) =>
    ([["s", v.sext], ["z", v.zext]] as const).map((
      [letter, extend],
    ): Entry => [`v${letter}ext.vf${factor}`, (s, [to, a]) => {
      s.requireApart();
      s.write(to, s.lanes(a, s.bits / factor).map((lane) => extend(lane, s.bits)));
    }])
  ),
  ...([["vnsrl", v.lshr], ["vnsra", v.ashr]] as const).flatMap(([name, shift]) =>
    byKind("vxu", (letter) => `${name}.w${letter}`, (kind) => (s, [to, a, b]) => {
      const narrowed: Binary = (x, count) => v.low(counted(shift)(x, v.zext(count, 2 * s.bits)), s.bits);
      s.write(to, zipped(s.lanes(a, 2 * s.bits), s.source(b, kind), narrowed));
    })
  ),
];

const LOGIC: Readonly<Record<string, Binary>> = {
  and: v.and,
  or: v.or,
  xor: v.xor,
  nand: (a, b) => v.not(v.and(a, b)),
  nor: (a, b) => v.not(v.or(a, b)),
  xnor: (a, b) => v.not(v.xor(a, b)),
  andn: (a, b) => v.and(a, v.not(b)),
  orn: (a, b) => v.or(a, v.not(b)),
};

const masks: Entry[] = [
  ...Object.entries(LOGIC).map(([name, apply]): Entry => [
    `vm${name}.mm`,
    (s, [to, a, b]) => s.write(to, zipped(s.lanes(a, 1), s.lanes(b, 1), apply)),
  ]),
  ["vcpop.m", (s, [to, a]) => {
    const count = v.operation(Op.ctpop, [v.zext(v.packed(zipped(s.lanes(a, 1), s.active, v.and)), VLEN)]);
    s.cpu.setRegister(to, v.low(count, XLEN));
  }],
  ...byKind("vxi", (letter) => `vmerge.v${letter}m`, (kind) => (s, [to, a, b]) => {
    const [mask, chosen] = [s.cpu.register(V0), s.source(b, kind)];
    s.write(to, s.lanes(a).map((lane, i) => v.select(v.bit(mask, i), chosen[i], lane)));
  }),
];

// deno-fmt-ignore
const REDUCTIONS: Readonly<Record<string, Op>> = {
  sum: Op.add, and: Op.and, or: Op.or, xor: Op.xor, min: Op.smin, minu: Op.umin, max: Op.smax, maxu: Op.umax,
};

const reductions = Object.entries(REDUCTIONS).map(([name, op]): Entry => [`vred${name}.vs`, (s, [to, a, start]) => {
  const { active } = s;
  const fold = (total: Bits, lane: Bits, i: number): Bits => v.select(active[i], operation(op)(total, lane), total);
  s.writeFirst(to, s.lanes(a).reduce(fold, v.low(s.cpu.register(start), s.bits)));
}]);

/** Beyond the group there are zeros. */
function laneAt(lanes: readonly Bits[], index: Bits): Bits {
  return v.chosen(v.zext(index, XLEN + 1), [...lanes, v.literal(0, v.widthOf(lanes[0]))]);
}

function gather(indices: (s: VectorState, operand: Tokens) => readonly Bits[]): Meaning {
  return (s, [to, a, b]) => {
    const lanes = s.lanes(a);
    s.requireApart();
    s.write(to, indices(s, b).map((index) => laneAt(lanes, index)));
  };
}

const moves: Entry[] = [
  ...byKind("vxi", (letter) => `vmv.v.${letter}`, (kind) => (s, [to, a]) => s.write(to, s.source(a, kind))),
  ["vmv.s.x", (s, [to, a]) => s.writeFirst(to, v.low(read(s.cpu, a), s.bits))],
  ["vmv.x.s", (s, [to, a]) => s.cpu.setRegister(to, v.sext(v.low(s.cpu.register(a), s.bits), XLEN))],
  ["vid.v", (s, [to]) => s.write(to, s.active.map((_, i) => v.literal(i, s.bits)))],
  ...[1, 2, 4, 8].map((size): Entry => [`vmv${size}r.v`, ({ cpu }, [to, a]) => {
    const copied = v.slice(cpu.register(a), VLEN * stepsIn(holeIn(a)!.modifier), VLEN * size);
    cpu.setRegister(to, v.inserted(cpu.register(to), copied));
  }]),
  ...byKind("xu", (letter) => `vslidedown.v${letter}`, (kind) => (s, [to, a, b]) => {
    const [lanes, distance] = [s.lanes(a), v.zext(s.scalar(b, kind), XLEN + 1)];
    s.write(to, lanes.map((_, i) => laneAt(lanes.slice(i), distance)));
  }),
  ...byKind("xu", (letter) => `vslideup.v${letter}`, (kind) => (s, [to, a, b]) => {
    const [lanes, old, distance] = [s.lanes(a), s.lanes(to), s.scalar(b, kind)];
    s.requireApart();
    s.write(to, lanes.map((_, i) => v.chosen(distance, [...lanes.slice(0, i + 1).reverse(), old[i]])));
  }),
  ["vslide1down.vx", (s, [to, a, b]) => {
    const [lanes, last, { length }] = [s.lanes(a), v.low(read(s.cpu, b), s.bits), s];
    s.write(to, lanes.map((_, i) => v.select(v.eq(length, i + 1), last, lanes[i + 1] ?? last)));
  }],
  ["vrgather.vv", gather((s, b) => s.lanes(b))],
  ["vrgatherei16.vv", gather((s, b) => s.lanes(b, 16))],
  ...byKind("xu", (letter) => `vrgather.v${letter}`, (kind) => gather((s, b) => s.source(b, kind, XLEN))),
];

/** The address and the size of a run of lanes. A mask takes whole bytes. */
function runOf(s: VectorState, place: Tokens, bits: number): [address: Bits, bytes: number] {
  const address = read(s.cpu, groupIn(place)!.operands[0]);
  const count = s.active.map(v.knownNumber).filter(Boolean).length;
  s.cpu.require(v.eq(v.and(address, Math.ceil(bits / 8) - 1), 0), "aligned lanes");
  return [address, Math.ceil(count * bits / 8)];
}

const accesses = [1, 8, 16, 32, 64].flatMap((bits): Entry[] => {
  const name = bits === 1 ? "m" : `e${bits}`;
  return [
    [`vl${name}.v`, (s, [to, place]) => {
      const loaded = s.cpu.load(...runOf(s, place, bits));
      s.write(to, v.lanesOf(v.zext(loaded, s.most * bits), bits));
    }],
    [`vs${name}.v`, (s, [from, place]) => {
      const [address, bytes] = runOf(s, place, bits);
      s.cpu.store(address, v.low(s.cpu.register(from), 8 * bytes));
    }],
  ];
});

const ENTRIES: readonly Entry[] = [
  ...lanewise,
  ...["v", "w"].flatMap((shape) => [...widening("vwadd", shape, v.add), ...widening("vwsub", shape, v.sub)]),
  ...widening("vwmul", "v", v.mul),
  ...accumulating("vmacc", 1, v.zext),
  ...EXTENSIONS.flatMap(([suffix, extend]) => accumulating(`vwmacc${suffix}`, 2, extend)),
  ...resizing,
  ...masks,
  ...reductions,
  ...moves,
  ...accesses,
];

export const VECTORS: Readonly<Record<string, InstructionMeaning>> = Object.fromEntries(
  ENTRIES.map(([name, meaning]): [string, InstructionMeaning] => [
    name,
    (cpu, operands) => meaning(new VectorState(cpu, operands), operands),
  ]),
);
