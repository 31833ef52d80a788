/**
 * Lets the accesses to one variable share its address. The combiner folds each offset into its symbol, which suits a
 * machine whose instructions can name any address. Where an address takes several instructions, the offset is moved
 * back into the access, so that `v+4` and `v+8` are both reached from one register that holds `v`.
 *
 * @module
 */

import type { DagBuilder, Simplifier } from "../../../core/dag/builder.ts";
import type { Dag, Node } from "../../../core/dag/dag.ts";
import { isLoad, Op } from "../../../core/dag/op.ts";
import { bindsLocally, type LinkSymbol } from "../../../core/object/symbol.ts";
import type { SymbolAccesses } from "../../../core/target/legality.ts";
import { addressOf, baseOf } from "./memory/alias.ts";

/** How a block accesses one variable. */
interface Tally {
  readonly first: Node;
  hasSeveralOffsets: boolean;
  accesses: number;
  /** How often its address would be made, which is again after each call. */
  makings: number;
  /** How many of the block's calls came before the last access. */
  calls: number;
}

function isAccess(op: Op): boolean {
  return op === Op.store || op === Op.truncStore || isLoad(op);
}

function talliesOf(nodes: readonly Node[]): ReadonlyMap<unknown, Tally> {
  const tallies = new Map<unknown, Tally>();
  let calls = 0;
  for (const node of nodes) {
    if (node.op === Op.call) calls++;
    if (!isAccess(node.op)) continue;
    const address = addressOf(node);
    const { op, data } = baseOf(address);
    if (op !== Op.symbol) continue;
    const tally = tallies.get(data) ?? { first: address, hasSeveralOffsets: false, accesses: 0, makings: 1, calls };
    tallies.set(data, tally);
    tally.hasSeveralOffsets ||= address !== tally.first;
    tally.accesses++;
    if (tally.calls !== calls) tally.makings++;
    tally.calls = calls;
  }
  return tallies;
}

/** `simplify`, and then the sharing. It is for a rewrite of `dag`. */
export function sharingAddresses(dag: Dag, { reach, local }: SymbolAccesses, simplify: Simplifier): Simplifier {
  let talliedBlock = -1;
  let tallies: ReadonlyMap<unknown, Tally>;
  /** Set while a sum is made that the combiner would fold again. */
  let isVerbatim = false;

  /** A register takes two instructions to fill, and saves each access one. Neighbours may also pair. */
  function isOften(symbol: LinkSymbol, block: number): boolean {
    if (block !== talliedBlock) tallies = talliesOf(dag.blocks[block]?.nodes ?? []);
    talliedBlock = block;
    const tally = tallies.get(symbol);
    return tally !== undefined && tally.accesses + Number(tally.hasSeveralOffsets) > 2 * tally.makings;
  }

  function share(access: Node, b: DagBuilder): Node | undefined {
    const { op, type, attribute: offset, data } = addressOf(access);
    const symbol = data as LinkSymbol;
    if (op !== Op.symbol || symbol.threadLocal) return undefined;
    const isFolded = local !== "always" && bindsLocally(symbol);
    if (isFolded && (local === "never" || !isOften(symbol, b.block))) return undefined;
    const rest = offset & reach - 1;
    // Even a sum with zero keeps the symbol out of the access.
    if (offset < 0 || rest === 0 && !isFolded) return undefined;
    isVerbatim = true;
    const address = b.binary(Op.add, b.leaf(Op.symbol, type, offset - rest, symbol), rest);
    const shared = b.node(access.op, access.type, access.operands.with(-1, address), access.attribute, access.data);
    isVerbatim = false;
    return shared;
  }

  return (node, b) => isVerbatim ? undefined : simplify(node, b) ?? (isAccess(node.op) ? share(node, b) : undefined);
}
