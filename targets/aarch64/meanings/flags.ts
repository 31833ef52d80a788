/**
 * The instructions that set the flags, and those that choose or branch by a condition.
 *
 * @module
 */

import { Code } from "../../kit/arm_family.ts";
import {
  type Bits,
  bits as v,
  holeIn,
  type InstructionMeaning,
  type Line,
  type Processor,
  type Tokens,
  wordOf,
} from "../../kit/meanings.ts";
import { flexible, immediate, type Kind, read, type Table, tableOf, widthOf, write } from "./operands.ts";

/** In the order of their bits in the immediate of `ccmp`. */
export const FLAGS = ["v", "c", "z", "n"] as const;

type Flags = Readonly<Record<typeof FLAGS[number], Bits>>;

export function isCode(number: Bits): Bits {
  return v.within(number, Code.eq, Code.le);
}

/** A code's upper three bits choose a test, and its lowest inverts it. */
export function holds(code: Bits, flag: Processor["flag"]): Bits {
  const [overflow, carry, zero, negative] = FLAGS.map(flag);
  const isAtLeast = v.not(v.xor(negative, overflow));
  const tests = [zero, carry, negative, overflow, v.and(carry, v.not(zero)), isAtLeast, v.and(isAtLeast, v.not(zero))];
  return v.xor(v.chosen(v.slice(code, 1, 3), tests), v.bit(code, 0));
}

function condition(cpu: Processor, operand: Tokens): Bits {
  const hole = holeIn(operand);
  const code = hole ? cpu.number(hole) : v.literal(Code[wordOf(operand[0]) as keyof typeof Code], 8);
  cpu.require(isCode(code), "a condition");
  return v.xor(holds(code, (name) => cpu.flag(name)), hole?.modifier === "not" ? 1 : 0);
}

interface Flagged {
  readonly result: Bits;
  readonly flags: Flags;
}

function flagged(result: Bits, carry: Bits, overflow: Bits): Flagged {
  return { result, flags: { n: v.sign(result), z: v.eq(result, 0), c: carry, v: overflow } };
}

function sum(a: Bits, b: Bits, carry: Bits = v.FALSE): Flagged {
  const result = v.add(v.add(a, b), v.zext(carry, v.widthOf(a)));
  const wraps = v.select(carry, v.ule(result, a), v.ult(result, a));
  return flagged(result, wraps, v.sign(v.and(v.xor(a, result), v.xor(b, result))));
}

/** Its flags are written as comparisons, which spares the solver a subtracter. The carry means that nothing is borrowed. */
function difference(a: Bits, b: Bits, carry: Bits = v.TRUE): Flagged {
  const result = v.sub(v.sub(a, b), v.zext(v.not(carry), v.widthOf(a)));
  const isLess = v.select(carry, v.slt(a, b), v.sle(a, b));
  const zero = v.select(carry, v.eq(a, b), v.eq(result, 0));
  const n = v.sign(result);
  return { result, flags: { n, z: zero, c: v.select(carry, v.ule(b, a), v.ult(b, a)), v: v.xor(n, isLess) } };
}

type Operation = (a: Bits, b: Bits, carry?: Bits) => Flagged;

function comparing(apply: Operation, kind: Kind): InstructionMeaning {
  return (cpu, [a, ...b]) => cpu.setFlags(apply(read(cpu, a), flexible(cpu, b, widthOf(a), kind)).flags);
}

function comparingIf(apply: Operation): InstructionMeaning {
  return (cpu, [a, b, otherwise, code]) => {
    const right = holeIn(b)?.holds === "register" ? read(cpu, b) : immediate(cpu, b, 0, 31, widthOf(a));
    const { flags } = apply(read(cpu, a), right);
    const forced = immediate(cpu, otherwise, 0, 15, 4);
    const isMade = condition(cpu, code);
    cpu.setFlags(Object.fromEntries(FLAGS.map((name, i) => [name, v.select(isMade, flags[name], v.bit(forced, i))])));
  };
}

function carrying(apply: Operation, setsFlags: boolean): InstructionMeaning {
  return (cpu, [to, a, b]) => {
    const { result, flags } = apply(read(cpu, a), read(cpu, b), cpu.flag("c"));
    write(cpu, to, result);
    if (setsFlags) cpu.setFlags(flags);
  };
}

const logic = (result: Bits): Flagged => flagged(result, v.FALSE, v.FALSE);
const increment = (value: Bits): Bits => v.add(value, 1);

/** `cb` and `tb` end in `z` for `eq`, and in `nz` for `ne`. */
function branchOn(cpu: Processor, value: Bits, to: Tokens, { opcode }: Line): void {
  const code = cpu.number(opcode.find((part) => typeof part !== "string")!);
  cpu.require(v.within(code, Code.eq, Code.ne), "a test for zero");
  cpu.jump(to, v.xor(v.eq(value, 0), v.bit(code, 0)));
}

export const CONDITIONAL: Table = {
  cmp: comparing(difference, "sum"),
  cmn: comparing(sum, "sum"),
  tst: comparing((a, b) => logic(v.and(a, b)), "logic"),
  bics(cpu, [to, a, b]): void {
    const { result, flags } = logic(v.and(read(cpu, a), v.not(read(cpu, b))));
    write(cpu, to, result);
    cpu.setFlags(flags);
  },
  ccmp: comparingIf(difference),
  ccmn: comparingIf(sum),
  adc: carrying(sum, false),
  sbc: carrying(difference, false),
  sbcs: carrying(difference, true),
  ...tableOf(
    { csel: (value: Bits) => value, csinc: increment, csinv: v.not, csneg: v.neg },
    (change) => (cpu, [to, a, b, code]) =>
      write(cpu, to, v.select(condition(cpu, code), read(cpu, a), change(read(cpu, b)))),
  ),
  ...tableOf({ cinc: increment, cneg: v.neg }, (change) => (cpu, [to, a, code]) => {
    const value = read(cpu, a);
    write(cpu, to, v.select(condition(cpu, code), change(value), value));
  }),
  ...tableOf(
    { cset: v.zext, csetm: v.sext },
    (extend) => (cpu, [to, code]) => write(cpu, to, extend(condition(cpu, code), widthOf(to))),
  ),
  "b.": (cpu, [to], { opcode }) => cpu.jump(to, condition(cpu, opcode.filter((part) => typeof part !== "string"))),
  cb: (cpu, [tested, to], line) => branchOn(cpu, read(cpu, tested), to, line),
  tb(cpu, [tested, place, to], line): void {
    const width = widthOf(tested);
    branchOn(cpu, v.bit(v.lshr(read(cpu, tested), immediate(cpu, place, 0, width - 1, width)), 0), to, line);
  },
};
