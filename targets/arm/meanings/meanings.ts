/**
 * The meaning of the instructions that NEON's lowerings of integer vectors make, for the prover.
 *
 * @module
 */

import {
  type Bits,
  bits as v,
  groupIn,
  holeIn,
  type InstructionMeaning,
  type Meanings,
  type Processor,
  type Tokens,
} from "../../kit/meanings.ts";
import { Op } from "../../kit/mod.ts";
import { ofRegisters, withNumber } from "../../kit/vector_meanings.ts";
import { DOUBLE, QUAD } from "../registers.ts";
import { OPERATIONS } from "./operations.ts";

type Entry = readonly [mnemonic: string, meaning: InstructionMeaning];

/** The single or double register that a modifier such as `s3` names within a wider one. */
function partOf(operand: Tokens): { readonly start: number; readonly width: number } | undefined {
  const [, letter, index] = /^([sd])(\d)$/.exec(holeIn(operand)!.modifier) ?? [];
  const width = letter === "s" ? 32 : 64;
  return letter ? { start: Number(index) * width, width } : undefined;
}

function read(cpu: Processor, operand: Tokens): Bits {
  const part = partOf(operand);
  return part ? v.slice(cpu.register(operand), part.start, part.width) : cpu.register(operand);
}

/** A form's moves are ordered once registers are known, so as to happen all at once. The first line stands for all. */
const moveParts: InstructionMeaning = (cpu, _, line) => {
  const { lines } = cpu.form.template;
  if (line !== lines[0]) return;
  const values = lines.map(({ operands }) => read(cpu, operands[1]));
  lines.forEach(({ operands: [to] }, i) =>
    cpu.setRegister(to, v.inserted(cpu.register(to), values[i], partOf(to)?.start))
  );
};

/** An index past the table gives zero, or with `keeps` leaves the byte as it was. */
function lookingUp(keeps: boolean): InstructionMeaning {
  return (cpu, [to, table, indexes]) => {
    const bytes = groupIn(table)!.operands.flatMap((operand) => v.lanesOf(read(cpu, operand), 8));
    const otherwise = keeps ? cpu.register(to) : v.literal(0, 64);
    cpu.setRegister(
      to,
      v.lanewise(8, [read(cpu, indexes), otherwise], (index, old) => v.chosen(index, [...bytes, old])),
    );
  };
}

/** Rewrites both registers. `source` says where each of their lanes comes from, counting on from one to the other. */
function exchanging(bits: number, source: (lane: number, lanes: number) => number): InstructionMeaning {
  return (cpu, operands) => {
    const old = operands.flatMap((operand) => v.lanesOf(cpu.register(operand), bits));
    const both = v.packed(old.map((_, lane) => old[source(lane, old.length / 2)]));
    v.lanesOf(both, v.widthOf(both) / 2).forEach((value, i) => cpu.setRegister(operands[i], value));
  };
}

function pairwise(op: Op, bits: number): InstructionMeaning {
  return ofRegisters((a, b) =>
    v.lanewise(2 * bits, [v.join(b, a)], (pair) => v.operation(op, [v.low(pair, bits), v.slice(pair, bits, bits)]))
  );
}

function longProduct(bits: number, extend: (value: Bits, width: number) => Bits): InstructionMeaning {
  return ofRegisters((a, b) => v.lanewise(bits, [a, b], (x, y) => v.mul(extend(x, 2 * bits), extend(y, 2 * bits))));
}

function sized(bits: number): Entry[] {
  return [
    [`vtrn.${bits}`, exchanging(bits, (i, lanes) => (i % lanes & ~1) + Math.floor(i / lanes) + i % 2 * lanes)],
    [`vzip.${bits}`, exchanging(bits, (i, lanes) => (i >> 1) + i % 2 * lanes)],
    [`vuzp.${bits}`, exchanging(bits, (i, lanes) => 2 * (i % lanes) + Math.floor(i / lanes))],
    ...[16, 32, 64].filter((group) => group > bits).map((group): Entry => [
      `vrev${group}.${bits}`,
      ofRegisters((a) => v.lanewise(group, [a], (each) => v.packed(v.lanesOf(each, bits).reverse()))),
    ]),
    [`vmull.s${bits}`, longProduct(bits, v.sext)],
    [`vmull.u${bits}`, longProduct(bits, v.zext)],
    [`vpadd.i${bits}`, pairwise(Op.add, bits)],
    [`vpmin.s${bits}`, pairwise(Op.smin, bits)],
    [`vpmin.u${bits}`, pairwise(Op.umin, bits)],
    [`vpmax.s${bits}`, pairwise(Op.smax, bits)],
    [`vpmax.u${bits}`, pairwise(Op.umax, bits)],
  ];
}

const windows = [8, 16, 32, 64].map((bits): Entry => [
  `vext.${bits}`,
  withNumber((start, a, b) => v.slice(v.join(b, a), start * bits, v.widthOf(a))),
]);

export const ARM_MEANINGS: Meanings = {
  instructions: {
    ...Object.fromEntries([...[8, 16, 32].flatMap(sized), ...windows]),
    "vmov": ofRegisters((low, high) => v.join(high, low)),
    "vmov.f32": moveParts,
    "vmov.f64": moveParts,
    "vtbl.8": lookingUp(false),
    "vtbx.8": lookingUp(true),
  },
  bitsIn: (register) => QUAD.registers.includes(register) ? 128 : DOUBLE.registers.includes(register) ? 64 : 32,
  operations: OPERATIONS,
};
