/**
 * The intrinsics that are operations of the DAG, so that they are folded and merged like any other code.
 *
 * @module
 */

import { constantLanes, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { picking } from "../../kit/pieces.ts";
import * as sse from "../vectors/ops.ts";

/** By mnemonic. */
const OPERATIONS: Readonly<Record<string, Op | undefined>> = {
  pmaddwd: sse.MULTIPLY_ADD_PAIRS,
  pmaddubsw: sse.MULTIPLY_ADD_BYTES,
  psadbw: sse.SUM_DISTANCES,
  pavgb: sse.AVERAGE,
  pavgw: sse.AVERAGE,
  pmulhw: Op.mulhs,
  pmulhuw: Op.mulhu,
  packsswb: sse.PACK_SIGNED,
  packssdw: sse.PACK_SIGNED,
  packuswb: sse.PACK_UNSIGNED,
  packusdw: sse.PACK_UNSIGNED,
  phaddw: sse.ADD_NEIGHBOURS,
  phaddd: sse.ADD_NEIGHBOURS,
  phsubw: sse.SUBTRACT_NEIGHBOURS,
  phsubd: sse.SUBTRACT_NEIGHBOURS,
};

/** Which lane a constant index picks. One past the last means zero. */
type Picker = (index: number, lane: number, type: ValueType) => number;

const PERMUTATIONS: Readonly<Record<string, Picker | undefined>> = {
  pshufb: (index, lane, { lanes }) => index < 0 ? lanes : lane & ~15 | index & 15,
  permilps: (index, lane) => lane & ~3 | index & 3,
  permilpd: (index, lane) => lane & ~1 | index >> 1 & 1,
  permd: (index) => index & 7,
  permps: (index) => index & 7,
};

/** The row of an instruction, made to build the DAG's own operation where there is one. */
export function seenThrough(mnemonic: string, row: IntrinsicRow): IntrinsicRow {
  const op = OPERATIONS[mnemonic];
  const pick = PERMUTATIONS[mnemonic];
  if (op !== undefined) return { ...row, build: (b, operands, type) => b.node(op, type, operands) };
  if (pick === undefined) return row;
  return {
    ...row,
    build(b, operands, type, lowering, call): Node | readonly Node[] {
      const mask = constantLanes(operands[1])?.map((index, lane) => pick(Number(BigInt.asIntN(8, index)), lane, type));
      return mask ? picking(b, operands[0], b.constant(type, 0), mask) : row.build(b, operands, type, lowering, call);
    },
  };
}
