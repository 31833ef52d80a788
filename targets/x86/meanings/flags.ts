/**
 * The flags, and the instructions that go by them. No condition reads the auxiliary carry, so it is left out.
 *
 * @module
 */

import { type Bits, bits as v, type Line, type Processor } from "../../kit/meanings.ts";
import { Cc } from "../conditions.ts";
import { read, type Table, write } from "./operands.ts";

export const FLAGS = ["CF", "PF", "ZF", "SF", "OF"] as const;

export type Flags = Partial<Record<typeof FLAGS[number], Bits>>;

/** What most instructions say of their result. */
export function flagsOf(result: Bits): Required<Pick<Flags, "PF" | "ZF" | "SF">> {
  return { PF: v.lanesOf(v.low(result, 8), 1).reduce(v.xor, v.TRUE), ZF: v.eq(result, 0), SF: v.sign(result) };
}

/** Writes every flag. One that is not given may become anything. */
export function setAllFlags(cpu: Processor, known: Flags = {}): void {
  cpu.setFlags(Object.fromEntries(FLAGS.map((name) => [name, known[name] ?? cpu.anything(1)])));
}

/** Whether the condition with this number holds. */
export function holds(code: Bits, flag: Processor["flag"]): Bits {
  const [CF, PF, ZF, SF, OF] = FLAGS.map(flag);
  const isLess = v.xor(SF, OF);
  const even = [OF, CF, ZF, v.or(CF, ZF), SF, PF, isLess, v.or(ZF, isLess)];
  return v.xor(v.chosen(v.slice(code, 1, 3), even), v.bit(code, 0));
}

export function isCondition(code: Bits): Bits {
  return v.within(code, 0, 15);
}

/** For a line whose condition is a hole in its opcode. */
function conditionHolds(cpu: Processor, { opcode }: Line): Bits {
  const hole = opcode.find((part) => typeof part !== "string")!;
  const code = cpu.number(hole);
  cpu.require(isCondition(code), "a condition");
  return v.xor(holds(code, (name) => cpu.flag(name)), Number(hole.modifier === "not"));
}

/** It reads its source and writes its destination, whether or not the condition holds. */
function conditionalMove(bits: number): Table[string] {
  return (cpu, [from, to], line) =>
    write(cpu, to, v.select(conditionHolds(cpu, line), read(cpu, from, bits), read(cpu, to, bits)));
}

export const CONDITIONAL: Table = {
  cmovl: conditionalMove(32),
  cmovq: conditionalMove(64),
  set: (cpu, [to], line) => write(cpu, to, v.zext(conditionHolds(cpu, line), 8)),
  j: (cpu, [to], line) => cpu.jump(to, conditionHolds(cpu, line)),
  je: (cpu, [to]) => cpu.jump(to, holds(v.literal(Cc.e, 4), (name) => cpu.flag(name))),
  jmp: (cpu, [to]) => cpu.jump(to, v.TRUE),
};
