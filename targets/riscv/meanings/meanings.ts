/**
 * The meaning of RV64, for the prover.
 *
 * @module
 */

import { type Bits, bits as v, type InstructionMeaning, type Meanings, NotExpressible } from "../../kit/meanings.ts";
import { i32, Op } from "../../kit/mod.ts";
import { Branch } from "../patterns/control.ts";
import { registerNamed, SCRATCH } from "../registers.ts";
import { INTEGER, read, XLEN } from "./integer.ts";

const SIZES = Object.entries({ b: 1, h: 2, w: 4, d: 8 });

function load(bytes: number, extend: (value: Bits, width: number) => Bits): InstructionMeaning {
  return (cpu, [to, from]) => cpu.setRegister(to, extend(cpu.load(cpu.address(from, bytes), bytes), XLEN));
}

function store(bytes: number): InstructionMeaning {
  return (cpu, [value, to]) => cpu.store(cpu.address(to, bytes), v.low(read(cpu, value), 8 * bytes));
}

/** The condition is a hole in the opcode. */
const branch: InstructionMeaning = (cpu, [left, right, to], { opcode }) => {
  const code = v.knownNumber(cpu.number(opcode.find((part) => typeof part !== "string")!));
  cpu.require(v.literal(code in Branch, 1), "a condition");
  const test = code >= Branch.ltu ? v.ult : code >= Branch.lt ? v.slt : v.eq;
  cpu.jump(to, v.xor(test(read(cpu, left), read(cpu, right)), code & 1));
};

export const RISCV64_MEANINGS: Meanings = {
  instructions: {
    ...INTEGER,
    ...Object.fromEntries(SIZES.flatMap(([size, bytes]) => [
      [`l${size}`, load(bytes, v.sext)],
      ...bytes < 8 ? [[`l${size}u`, load(bytes, v.zext)]] : [],
      [`s${size}`, store(bytes)],
    ])),
    b: branch,
  },
  bitsIn: () => XLEN,
  registerNamed,
  scratch: [SCRATCH],
  inRegister: ({ value, type }, rest) => type === i32 ? v.sext(value, XLEN) : v.inserted(rest, value),
  address({ base, index, offset, symbol }, _, conditions) {
    if (base === undefined || index || symbol) throw new NotExpressible("an address other than a base and an offset");
    conditions.require(v.fits(offset, 12), "an offset of 12 bits");
    return v.add(base, v.low(offset, XLEN));
  },
  primitives: { trailingZeros: (value) => v.zext(v.operation(Op.cttz, [v.low(value, XLEN)]), 8) },
  fragments: {
    address: { gives: "address" },
    low: { gives: "register", promise: (register, node) => v.eq(v.low(register, v.widthOf(node)), node) },
  },
};
