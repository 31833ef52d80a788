/**
 * Notes where a frame slot lags behind the IR because a store is dropped or merged into a later one, for a function
 * with debug information. If the store's offset is computed, the whole slot is unknown until memory has caught up.
 * If its pointer cannot be traced, every slot is.
 *
 * @module
 */

import type { Dag, Node } from "../../../../core/dag/dag.ts";
import { ANY_MEMORY, ANY_SLOT, extended, type SlotWrite } from "../../../../core/dag/lineage.ts";
import { Op } from "../../../../core/dag/op.ts";
import { addressOf, baseOf, bytesInMemory, covers } from "./alias.ts";
import type { Fates, Merge } from "./merges.ts";

/** How many sums and choices an address is traced through. */
const DEEPEST = 6;

export function withDelaysNoted(dag: Dag, fates: Fates): Dag {
  const { blocks, slots, idCount, flow, uses, lineage } = dag;
  const writes: SlotWrite[] = [];
  const seen = new Map<Merge, number>();
  /** The stores that memory has yet to see. They all lie in one window, so they are few. */
  let owed: Node[] = [];

  function note(kind: SlotWrite["kind"], store: Node, { block, position }: Node): void {
    const address = addressOf(store);
    const base = baseOf(address);
    if (base.op === Op.slot) {
      const offset = base === address ? 0 : Number(address.operands[1].data);
      const size = bytesInMemory(store);
      writes.push({ slot: base.attribute, offset, size, kind, value: store.operands[0], block, position });
    } else if (kind === "store" || owed.length === 0) {
      for (const slot of new Set(slotsUnder(base, DEEPEST))) {
        writes.push({ slot, offset: 0, size: slots[slot].size, kind, value: undefined, block, position });
      }
    }
  }

  const lagging = new Set<number>();
  function noteLag(slot: number, lags: boolean, { block, position }: Node): void {
    if (lags === lagging.has(slot)) return;
    if (!lagging.delete(slot)) lagging.add(slot);
    writes.push({ slot, offset: 0, size: 1, kind: lags ? "store" : "catchUp", value: undefined, block, position });
  }

  function delay(store: Node): void {
    owed = [...owed.filter((earlier) => !covers(store, earlier)), store];
    note("store", store, store);
  }

  function perform(stores: readonly Node[], at: Node): void {
    const paying = stores.filter((store) => owed.some((earlier) => covers(store, earlier)));
    owed = owed.filter((earlier) => !paying.some((store) => covers(store, earlier)));
    for (const store of paying) note("catchUp", store, at);
  }

  for (const { nodes } of blocks) {
    for (const node of nodes) {
      if (node.op !== Op.store) continue;
      const fate = fates.get(node.id);
      if (fate === "dead") delay(node);
      else if (fate !== undefined) {
        seen.set(fate, (seen.get(fate) ?? 0) + 1);
        if (seen.get(fate) === fate.stores.length) perform(fate.stores, node);
        else delay(node);
      } else if (owed.length > 0) perform([node], node);
      noteLag(ANY_MEMORY, owed.length > 0, node);
      noteLag(ANY_SLOT, owed.some(mayReachAnySlot), node);
    }
  }
  return { blocks, slots, idCount, flow, uses, lineage: extended(lineage, { kind: "delayed", writes }) };
}

function mayReachAnySlot(store: Node): boolean {
  const base = baseOf(addressOf(store));
  // The caller knows no address in this frame.
  const isArgument = base.op === Op.parameter && base.block === 0;
  return !isArgument && !isTraced(base, DEEPEST);
}

/** Whether an address is computed from a slot's or a symbol's, on every path. */
function isTraced({ op, operands }: Node, depth: number): boolean {
  if (op === Op.slot || op === Op.symbol) return true;
  if (depth === 0) return false;
  if (op === Op.select) return isTraced(operands[1], depth - 1) && isTraced(operands[2], depth - 1);
  return (op === Op.add || op === Op.or) && operands.some((operand) => isTraced(operand, depth - 1));
}

/** The slots that an address is computed from. */
function slotsUnder({ op, operands, attribute }: Node, depth: number): number[] {
  if (op === Op.slot) return [attribute];
  const passesOn = op === Op.add || op === Op.sub || op === Op.or || op === Op.select;
  return passesOn && depth > 0 ? operands.flatMap((operand) => slotsUnder(operand, depth - 1)) : [];
}
