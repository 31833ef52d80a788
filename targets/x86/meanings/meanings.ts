/**
 * The meaning of x86-64, for the prover.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { i32 } from "../../../core/dag/value_type.ts";
import { bankOf } from "../../../core/machine/register.ts";
import { type Bits, bits as v, type Held, type Meanings } from "../../kit/meanings.ts";
import { isMask } from "../avx512/types.ts";
import { CLEARING_OPS } from "../patterns/integer.ts";
import { XMM } from "../registers.ts";
import { v2i64, wide } from "../vectors/types.ts";
import { CONDITIONAL, FLAGS, holds, isCondition } from "./flags.ts";
import { INTEGER } from "./integer.ts";
import { MASK } from "./masks.ts";
import { address, GENERAL_BITS, kindOf, registerNamed } from "./operands.ts";
import { OPERATIONS } from "./operations.ts";
import { VECTOR } from "./vectors.ts";

/** What lies above a value may be anything. But `CLEARING_OPS` leave zeros above an `i32`, as a comparison does a mask. */
function inRegister({ value, type, isMadeBy }: Held, rest: Bits): Bits {
  const width = v.widthOf(value);
  if (type !== i32 && !isMask(type) || width === v.widthOf(rest)) return v.inserted(rest, value);
  const isCleared = isMadeBy(type === i32 ? CLEARING_OPS : [Op.setcc]);
  return v.join(v.select(v.not(isCleared), v.slice(rest, width, v.widthOf(rest) - width), 0), value);
}

const trailingZeros = (value: Bits): Bits => v.select(v.ne(value, 0), v.operation(Op.cttz, [value]), 0);

export const X86_64_MEANINGS: Meanings = {
  instructions: {
    ...INTEGER,
    ...CONDITIONAL,
    ...VECTOR,
    ...MASK,
    movq: (cpu, operands, line) =>
      (operands.some((each) => kindOf(each) === "vector") ? VECTOR : INTEGER).movq(cpu, operands, line),
  },
  bitsIn: (register) => bankOf(register) === XMM.bank ? 512 : GENERAL_BITS,
  registerNamed,
  flags: FLAGS,
  inRegister,
  address,
  operations: OPERATIONS,
  primitives: {
    "x86.powerOfTwoIn": (factor) => v.and(factor, v.neg(factor)),
    "x86.leaFactor": (factor) => v.ashr(factor, trailingZeros(factor)),
    "x86.shiftIn": trailingZeros,
    "x86.byteOf": (mask) => v.lshr(trailingZeros(mask), 3),
    "x86.bitsInByte": (mask) => v.ashr(mask, v.and(trailingZeros(mask), -8)),
  },
  fragments: {
    // A pattern may read only a part of the longest vector.
    address: { gives: "address", spare: 63 },
    // Only a processor with wide vectors has the VEX forms, which need no alignment.
    vectorMemory: { gives: "memory", align: ({ legality }) => legality.classes.has(wide(v2i64)) ? 1 : 16 },
    broadcast32: { gives: "broadcast", bits: 32 },
    broadcast64: { gives: "broadcast", bits: 64 },
    count32: { gives: "lowBits", bits: 5 },
    count64: { gives: "lowBits", bits: 6 },
    flags: {
      gives: "condition",
      promise: (code, node, flag) =>
        v.and(isCondition(code), v.implies(v.ule(node, 1), v.eq(holds(code, flag), v.bit(node, 0)))),
    },
    carry: { gives: "condition", promise: (_, node, flag) => v.eq(node, v.zext(flag("CF"), v.widthOf(node))) },
  },
};
