/**
 * The meaning of AArch64, for the prover.
 *
 * @module
 */

import { i32 } from "../../../core/dag/value_type.ts";
import {
  type Bits,
  bits as v,
  type Contract,
  holeIn,
  type InstructionMeaning,
  type Meanings,
} from "../../kit/meanings.ts";
import { CLEARS_UPPER_HALF } from "../patterns/arithmetic.ts";
import { SCRATCHES } from "../registers.ts";
import { CONSTANTS, movedByte, patchCount } from "./constants.ts";
import { CONDITIONAL, FLAGS, holds, isCode } from "./flags.ts";
import { INTEGER } from "./integer.ts";
import { addLowBits, address, isAccessOffset, MEMORY } from "./memory.ts";
import { arrangementOf, bitsIn, isArithmeticImmediate, isBitmask, registerNamed, type Table } from "./operands.ts";
import { OPERATIONS } from "./operations.ts";
import { VECTOR } from "./vector.ts";

const SCALAR: Table = {
  ...INTEGER,
  ...CONDITIONAL,
  ...CONSTANTS,
  ...MEMORY,
  add: (cpu, operands, line) =>
    (holeIn(operands[2])?.holds === "symbol" ? addLowBits : INTEGER.add)(cpu, operands, line),
};

/** Where NEON shares a mnemonic, the destination tells which is meant. */
function byDestination(name: string): InstructionMeaning {
  return (cpu, operands, line) => (arrangementOf(operands[0])!.isGeneral ? SCALAR : VECTOR)[name](cpu, operands, line);
}

/** The node is 1 if the code holds, and otherwise 0. */
const TEST: Contract = {
  gives: "condition",
  isCode,
  promise: (code, node, flag) => v.eq(node, v.zext(holds(code, flag), v.widthOf(node))),
};

const lowBits = (value: Bits, width: Bits): Bits => v.low(value, v.knownNumber(width));

export const AARCH64_MEANINGS: Meanings = {
  instructions: {
    ...SCALAR,
    ...VECTOR,
    ...Object.fromEntries(
      Object.keys(VECTOR).filter((name) => name in SCALAR).map((name) => [name, byDestination(name)]),
    ),
  },
  bitsIn,
  registerNamed,
  scratch: SCRATCHES,
  flags: FLAGS,
  inRegister: ({ value, type, isMadeBy }, rest) =>
    type === i32
      ? v.join(v.select(v.not(isMadeBy(CLEARS_UPPER_HALF)), v.slice(rest, 32, 32), 0), value)
      : v.inserted(rest, value),
  address,
  fragments: {
    ...Object.fromEntries([1, 2, 4, 8, 16].map((bytes) => [`address${bytes}`, { gives: "address", bytes }])),
    compare: TEST,
    upToTwo: TEST,
    upToThree: TEST,
    test: TEST,
    flags: { ...TEST, onlyIf: (node) => v.ule(node, 1) },
  },
  operations: OPERATIONS,
  primitives: {
    isArithmeticImmediate,
    isLogicalImmediate: (value, width) => isBitmask(lowBits(value, width)),
    isAccessOffset: (offset, bytes) => isAccessOffset(offset, v.knownNumber(bytes)),
    patchCount: (value, width) => patchCount(lowBits(value, width)),
    movedByte: (move, value, width) => movedByte(v.knownNumber(move), lowBits(value, width)),
  },
};
