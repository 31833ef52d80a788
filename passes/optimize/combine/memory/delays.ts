/**
 * Notes where a frame slot lags behind the IR because a store is dropped or merged into a later one, for a function
 * with debug information.
 *
 * @module
 */

import type { Dag, Node } from "../../../../core/dag/dag.ts";
import { extended, type SlotWrite } from "../../../../core/dag/lineage.ts";
import { Op } from "../../../../core/dag/op.ts";
import { addressOf, baseOf, bytesInMemory } from "./alias.ts";
import type { Fates, Merge } from "./merges.ts";

export function withDelaysNoted(dag: Dag, fates: Fates): Dag {
  const { blocks, slots, idCount, flow, uses, lineage } = dag;
  const writes: SlotWrite[] = [];
  const seen = new Map<Merge, number>();
  /** The slots that have lagged in the current block. */
  const lagging = new Set<number>();

  function note(kind: SlotWrite["kind"], store: Node, { block, position }: Node): void {
    const address = addressOf(store);
    const base = baseOf(address);
    const slot = base.attribute;
    if (base.op !== Op.slot || kind === "catchUp" && !lagging.has(slot)) return;
    const offset = base === address ? 0 : Number(address.operands[1].data);
    lagging.add(slot);
    writes.push({ slot, offset, size: bytesInMemory(store), kind, value: store.operands[0], block, position });
  }

  for (const { nodes } of blocks) {
    lagging.clear();
    for (const node of nodes) {
      if (node.op !== Op.store) continue;
      const fate = fates.get(node.id);
      if (fate === undefined) note("catchUp", node, node);
      else if (fate === "dead") note("store", node, node);
      else if (seen.set(fate, (seen.get(fate) ?? 0) + 1).get(fate)! < fate.stores.length) note("store", node, node);
      else for (const store of fate.stores) note("catchUp", store, node);
    }
  }
  return { blocks, slots, idCount, flow, uses, lineage: extended(lineage, { kind: "delayed", writes }) };
}
