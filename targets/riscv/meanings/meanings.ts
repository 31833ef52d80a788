/**
 * The meaning of RV64, for the prover.
 *
 * @module
 */

import {
  type Bits,
  bits as v,
  type InstructionMeaning,
  type Meanings,
  NotExpressible,
  type Processor,
  type Tokens,
} from "../../kit/meanings.ts";
import { bankOf, i32, Op, widthOf } from "../../kit/mod.ts";
import { Branch } from "../patterns/control.ts";
import { registerNamed, SCRATCH, VECTOR_BANK, vectorRegisterNamed } from "../registers.ts";
import { INTEGER, read, XLEN } from "./integer.ts";
import { lowPart } from "./relative.ts";
import { VLEN } from "./vector_state.ts";
import { VECTORS } from "./vectors.ts";

const SIZES = Object.entries({ b: 1, h: 2, w: 4, d: 8 });

/** An address is a hole, or a relocation and a register in brackets. */
function addressIn(cpu: Processor, operand: Tokens, bytes: number): Bits {
  const offset = lowPart(cpu, operand);
  return offset ? v.add(cpu.register(operand.at(-1)!), offset) : cpu.address(operand, bytes);
}

function load(bytes: number, extend: (value: Bits, width: number) => Bits): InstructionMeaning {
  return (cpu, [to, from]) => cpu.setRegister(to, extend(cpu.load(addressIn(cpu, from, bytes), bytes), XLEN));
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
    ...VECTORS,
    b: branch,
  },
  bitsIn: (register) => bankOf(register) === VECTOR_BANK ? VLEN * widthOf(register) : XLEN,
  registerNamed: (name) => registerNamed(name) ?? vectorRegisterNamed(name),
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
