/**
 * Drops stores that are overwritten before anything can read them, and merges neighbouring ones.
 *
 * A scan of each block keeps a window: recent stores that are apart from each other and from every
 * load since, so that any of them may move down to the latest. An access that could overlap one, or
 * any other effect, closes the window, and its neighbours are then merged at the last of them.
 * A function is built again only if the scan finds something.
 *
 * @module
 */

import type { Access } from "../../../../core/dag/access.ts";
import { type Dag, isEffect, type Node } from "../../../../core/dag/dag.ts";
import { isLoad, Op } from "../../../../core/dag/op.ts";
import { Walk } from "../../../../core/dag/walk.ts";
import { listOf } from "../../../../core/support/tables.ts";
import { type Lowering, optimizes } from "../../../../core/target/target.ts";
import { addressOf, bitsInMemory, bytesInMemory, covers, gapBetween, isPlainStore, mayOverlap } from "./alias.ts";
import { withDelaysNoted } from "./delays.ts";
import { type Fates, type Merge, widestMerge } from "./merges.ts";

const WINDOW = 16;

export function combineStores(dag: Dag, lowering: Lowering): Dag {
  if (!optimizes(lowering)) return dag;
  const window = new Window(dag, lowering);
  const { order } = dag.flow;
  for (let rank = 0; rank < order.length; rank++) window.scan(dag.blocks[order[rank]].nodes);
  const { fates } = window;
  if (fates.size === 0) return dag;
  return new Merger(dag.lineage ? withDelaysNoted(dag, fates) : dag, fates).run();
}

class Window {
  readonly fates: Fates = new Map();
  /** The first `#count` are in the window. */
  readonly #stores = listOf<Node>(WINDOW);
  #count = 0;

  constructor(readonly dag: Dag, readonly lowering: Lowering) {}

  scan(nodes: readonly Node[]): void {
    for (let i = 0; i < nodes.length; i++) {
      const node = nodes[i];
      if (node.op === Op.store && isPlainStore(node) && bitsInMemory(node) % 8 === 0) {
        this.#admit(node, true);
        if (this.#count === WINDOW) this.#close();
        this.#stores[this.#count++] = node;
      } else if (this.#count === 0) continue;
      else if (isEffect(node)) this.#close();
      else if (isLoad(node.op)) this.#admit(node, false);
    }
  }

  #close(): void {
    if (this.#count > 1) planMerges(this.#stores.slice(0, this.#count), this.fates, this.dag, this.lowering);
    this.#count = 0;
  }

  #admit(access: Node, overwrites: boolean): void {
    const stores = this.#stores;
    for (let i = this.#count - 1; i >= 0; i--) {
      if (!mayOverlap(stores[i], access, this.dag.slots)) continue;
      if (!overwrites || !covers(access, stores[i])) return this.#close();
      this.fates.set(stores[i].id, "dead");
      stores.copyWithin(i, i + 1, this.#count);
      this.#count--;
    }
  }
}

/** The index of the store that begins where this one ends, or -1. */
function indexAfter(store: Node, window: readonly Node[]): number {
  const bytes = bytesInMemory(store);
  for (let i = 0; i < window.length; i++) if (gapBetween(store, window[i]) === bytes) return i;
  return -1;
}

function planMerges(window: readonly Node[], fates: Fates, dag: Dag, lowering: Lowering): void {
  const after = window.map((store) => indexAfter(store, window));
  for (let start = 0; start < window.length; start++) {
    if (after[start] < 0 || after.includes(start)) continue;
    const run: Node[] = [];
    for (let i = start; i >= 0; i = after[i]) run.push(window[i]);
    for (let first = 0; first < run.length - 1;) {
      const merge = widestMerge(run, first, dag, lowering);
      first += merge?.stores.length ?? 1;
      if (merge === undefined) continue;
      for (const { id } of merge.stores) fates.set(id, merge);
      if (merge.value.kind === "copy") { for (const { id } of merge.value.loads) fates.set(id, merge); }
    }
  }
}

class Merger extends Walk {
  /** How many of its accesses have gone by. */
  readonly #seen = new Map<Merge, number>();
  readonly #loaded = new Map<Merge, Node>();

  constructor(dag: Dag, readonly fates: Fates) {
    super(dag, undefined);
  }

  protected override visit(old: Node): Node | undefined {
    const fate = old.op === Op.store || old.op === Op.load ? this.fates.get(old.id) : undefined;
    if (fate === undefined) return this.keep(old);
    if (fate === "dead") return undefined;
    const { b } = this;
    const { stores, type, value } = fate;
    const seen = (this.#seen.get(fate) ?? 0) + 1;
    this.#seen.set(fate, seen);
    // The loads share a chain, so the last of them comes before the first store.
    if (value.kind === "copy" && seen === stores.length) {
      this.#loaded.set(fate, b.load(type, this.replace(addressOf(value.loads[0])), value.loads[0].data as Access));
    } else if (seen === stores.length * (value.kind === "copy" ? 2 : 1)) {
      b.store(this.#valueOf(fate), this.replace(addressOf(stores[0])), stores[0].data as Access);
    }
    return undefined;
  }

  #valueOf(merge: Merge): Node {
    const { b } = this;
    const { type, value } = merge;
    if (value.kind === "constant") return b.constant(type, value.bits);
    if (value.kind === "copy") return this.#loaded.get(merge)!;
    const whole = this.replace(value.whole);
    const part = b.resize(value.skipped === 0 ? whole : b.binary(Op.lshr, whole, value.skipped), type);
    return value.isSwapped ? b.node(Op.bswap, type, [part]) : part;
  }
}
