/**
 * Finds a byte swap that is spelled with shifts and masks.
 *
 * Each byte of an `or` is traced back through the operations that move whole bytes. If every one
 * comes from the opposite end of the same value, the whole tree is that value's `bswap`.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import type { Context, Transform } from "./context.ts";

export const BYTE_SWAP_TRANSFORMS: readonly Transform[] = [{ ops: [Op.or], apply: recognizeByteSwap, stage: "early" }];

/** How many nodes may be visited for one byte. */
const STEP_LIMIT = 40;

/** `null` is a byte of zeros. */
type Origin = { readonly node: Node; readonly byte: number } | null;

/** How many more nodes one byte's search may visit, on all its branches together. */
interface Budget {
  steps: number;
}

/** A byte that cannot be followed further is its own origin. */
function originOf(node: Node, byte: number, budget: Budget): Origin {
  const { op, operands, type } = node;
  const size = type.bits / 8;
  if (byte < 0 || byte >= size) return null;
  if (budget.steps === 0) return { node, byte };
  budget.steps--;
  const number = operands.length === 2 && operands[1].op === Op.constant ? operands[1].data as bigint : undefined;
  if (op === Op.or) {
    const left = originOf(operands[0], byte, budget);
    const right = originOf(operands[1], byte, budget);
    if (left === null || right === null) return left ?? right;
  } else if (op === Op.and && number !== undefined) {
    const mask = number >> BigInt(byte * 8) & 0xffn;
    if (mask === 0n) return null;
    if (mask === 0xffn) return originOf(operands[0], byte, budget);
  } else if (OPS[op].shifts && number !== undefined && isWholeBytes(number, type.bits)) {
    const from = op === Op.shl || op === Op.rotl ? byte - Number(number) / 8 : byte + Number(number) / 8;
    if (op === Op.rotl || op === Op.rotr) return originOf(operands[0], (from + size) % size, budget);
    if (op !== Op.ashr || from < size) return originOf(operands[0], from, budget);
  } else if (op === Op.bswap) return originOf(operands[0], size - 1 - byte, budget);
  else if ((op === Op.zext || op === Op.trunc) && operands[0].type.bits % 8 === 0) {
    return originOf(operands[0], byte, budget);
  }
  return { node, byte };
}

function isWholeBytes(count: bigint, width: number): boolean {
  return count >= 0n && count < width && count % 8n === 0n;
}

function movesBytes({ op }: Node): boolean {
  return op === Op.and || op === Op.or || OPS[op].shifts;
}

function trace(node: Node, byte: number): Origin {
  return originOf(node, byte, { steps: STEP_LIMIT });
}

function recognizeByteSwap(node: Node, { b }: Context): Node | undefined {
  const { type, operands } = node;
  const size = type.bits / 8;
  if (type.lanes !== 0 || type.bits % 16 !== 0 || size > 8 || !operands.every(movesBytes)) return undefined;
  const first = trace(node, 0);
  if (first?.byte !== size - 1 || first.node === node) return undefined;
  for (let byte = 1; byte < size; byte++) {
    const origin = trace(node, byte);
    if (origin?.node !== first.node || origin.byte !== size - 1 - byte) return undefined;
  }
  return b.node(Op.bswap, type, [b.resize(first.node, type)]);
}
