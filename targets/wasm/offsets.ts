/**
 * An access adds its offset to its address without wrapping round, so a constant may move there only from a sum that is
 * known not to wrap. Flags say so, but legalization drops them: this gives such sums an operation of their own first.
 *
 * @module
 */

import { constantOf, type Dag, type Node, someNode } from "../../core/dag/dag.ts";
import { Flag } from "../../core/dag/flags.ts";
import { defineOp, isLeaf, isLoad, Op } from "../../core/dag/op.ts";
import { rewrite } from "../../core/dag/rewrite.ts";
import type { LinkSymbol } from "../../core/object/symbol.ts";
import { type Lowering, optimizes } from "../../core/target/target.ts";
import { isData } from "./symbols.ts";

/** An address, plus a positive constant or a symbol. */
export const UNWRAPPED_SUM: Op = defineOp("wasm.unwrappedSum", { evaluate: ([base, offset]) => base + offset });

function isFoldable({ op, flags, operands }: Node): boolean {
  const isSum = op === Op.add && (flags & Flag.nuw) !== 0 || op === Op.or && (flags & Flag.disjoint) !== 0;
  if (!isSum || isLeaf(operands[0].op) && isLeaf(operands[1].op)) return false;
  return (constantOf(operands[1]) ?? 0n) > 0n || operands.some(isOffsetSymbol);
}

function isOffsetSymbol({ op, attribute, data }: Node): boolean {
  return op === Op.symbol && attribute >= 0 && isData(data as LinkSymbol);
}

/** Which operand is an address, or -1. */
function addressIndex(op: Op): number {
  if (op === Op.store || op === Op.truncStore) return 1;
  return isLoad(op) || op === Op.atomicRmw || op === Op.cmpxchg ? 0 : -1;
}

function hasFoldableAddress({ op, operands }: Node): boolean {
  const index = addressIndex(op);
  return index >= 0 && isFoldable(operands[index]);
}

export function markOffsets(dag: Dag, lowering: Lowering): Dag {
  if (!optimizes(lowering) || !someNode(dag, hasFoldableAddress)) return dag;
  return rewrite(dag, (node, b) => {
    if (!hasFoldableAddress(node)) return undefined;
    const { op, type, operands, attribute, data } = node;
    const { operands: terms } = operands[addressIndex(op)];
    const sum = b.node(UNWRAPPED_SUM, lowering.pointer, isOffsetSymbol(terms[0]) ? terms.toReversed() : terms);
    return b.node(op, type, operands.with(addressIndex(op), sum), attribute, data);
  });
}
