/**
 * A peephole that finds the instructions which do the work of two or three: `adiw` and `sbiw`, skips on a bit, and
 * the setting and clearing of one bit of an I/O register.
 *
 * @module
 */

import { type Instruction, makeAt, type Register, trailingZeros, unitsOf } from "../../kit/mod.ts";
import {
  ADIW,
  ANDI,
  BRANCH,
  BRANCH_ON_BIT,
  BRANCH_ON_PORT,
  BST,
  CBI,
  IN,
  ORI,
  OUT,
  SBCI,
  SBI,
  SBIW,
  SUBI,
} from "../instructions.ts";
import { numberOf, r, takesWords, TEMPORARY } from "../registers.ts";
import type { Live } from "./liveness.ts";

const MOST_IN_WORD = 63;
/** Only the ports below this have instructions for their bits. */
const PORTS_WITH_BITS = 32n;

/** The instruction for the last so many of `done`, given what is wanted after them. */
type Fusion = (last: readonly Instruction[], after: Live) => Instruction | undefined;

const subtractWord: Fusion = ([low, high], { flags }) => {
  if (low.form !== SUBI || high.form !== SBCI) return undefined;
  const number = numberOf(low.operands[0] as Register);
  if (!takesWords(r(number)) || high.operands[0] !== r(number + 1)) return undefined;
  const amount = BigInt.asIntN(16, (high.operands[1] as bigint) << 8n | low.operands[1] as bigint);
  // Adding the opposite gives another carry.
  if (amount > MOST_IN_WORD || amount < (flags ? 0 : -MOST_IN_WORD)) return undefined;
  return makeAt(high.position, amount < 0n ? ADIW : SBIW, r(number, 2), amount < 0n ? -amount : amount);
};

const branchOnBit: Fusion = ([test, branch]) =>
  test.form === BST && branch.form === BRANCH
    ? makeAt(branch.position, BRANCH_ON_BIT, ...branch.operands, ...test.operands)
    : undefined;

function readsPortOnce(
  { form, operands: [register, port] }: Instruction,
  user: Instruction,
  at: number,
  after: Live,
): boolean {
  return form === IN && port as bigint < PORTS_WITH_BITS && user.operands[at] === register &&
    (after.units & unitsOf(register as Register)) === 0;
}

const branchOnPort: Fusion = ([read, branch], after) => {
  if (branch.form !== BRANCH_ON_BIT || !readsPortOnce(read, branch, 2, after)) return undefined;
  const [code, block, , bit] = branch.operands;
  return makeAt(branch.position, BRANCH_ON_PORT, TEMPORARY, code, block, read.operands[1], bit);
};

const changeBit: Fusion = ([read, change, write], after) => {
  if (change.form !== ORI && change.form !== ANDI || write.form !== OUT || after.flags) return undefined;
  const [register, port] = read.operands;
  if (!readsPortOnce(read, write, 1, after) || write.operands[0] !== port || change.operands[0] !== register) {
    return undefined;
  }
  const bits = change.form === ORI ? change.operands[1] as bigint : ~(change.operands[1] as bigint) & 0xffn;
  if (bits === 0n || (bits & bits - 1n) !== 0n) return undefined;
  return makeAt(write.position, change.form === ORI ? SBI : CBI, port, BigInt(trailingZeros(bits, 8)));
};

const FUSIONS: readonly (readonly [number, Fusion])[] = [[2, subtractWord], [2, branchOnBit], [2, branchOnPort], [
  3,
  changeBit,
]];

export function fuse(instructions: readonly Instruction[], after: readonly Live[]): Instruction[] {
  const done: Instruction[] = [];
  instructions.forEach((instruction, i) => {
    done.push(instruction);
    for (const [count, fusion] of FUSIONS) {
      const fused = done.length >= count && fusion(done.slice(-count), after[i]);
      if (fused) done.splice(-count, count, fused);
    }
  });
  return done;
}
