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
import type { Legality } from "../../core/target/legality.ts";
import { type Lowering, optimizes } from "../../core/target/target.ts";
import { isData } from "./symbols.ts";

/** An address, plus a positive constant or a symbol. */
export const UNWRAPPED_SUM: Op = defineOp("wasm.unwrappedSum", { evaluate: ([base, offset]) => base + offset });

/** The address of an access that legalization will split. What it adds to reach each part cannot wrap round. */
export const WHOLE: Op = defineOp("wasm.whole", { evaluate: ([address]) => address });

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

function willBeSplit({ op, type, operands }: Node, { classes }: Legality): boolean {
  if (op !== Op.load && op !== Op.store) return false;
  const moved = op === Op.load ? type : operands[0].type;
  const address = operands[addressIndex(op)];
  // Slots and variables take offsets anyway, and the combiner should still tell them apart.
  const isPlaced = [address, ...address.operands].some((each) => each.op === Op.slot || each.op === Op.symbol);
  return (moved.lanes > 1 || moved.bits > 64) && !classes.has(moved) && address.op !== WHOLE && !isPlaced;
}

export function markOffsets(dag: Dag, lowering: Lowering): Dag {
  const { pointer, target: { legality } } = lowering;
  const needsMark = (node: Node): boolean => hasFoldableAddress(node) || willBeSplit(node, legality);
  if (!optimizes(lowering) || !someNode(dag, needsMark)) return dag;
  return rewrite(dag, (node, b) => {
    if (!needsMark(node)) return undefined;
    const { op, type, operands, attribute, data } = node;
    const address = operands[addressIndex(op)];
    const { operands: terms } = address;
    const marked = isFoldable(address)
      ? b.node(UNWRAPPED_SUM, pointer, isOffsetSymbol(terms[0]) ? terms.toReversed() : terms)
      : b.node(WHOLE, pointer, [address]);
    return b.node(op, type, operands.with(addressIndex(op), marked), attribute, data);
  });
}
