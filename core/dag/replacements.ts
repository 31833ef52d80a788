/**
 * What stands for each node of the old snapshot while a phase builds the next. A list in which nothing
 * changes is given back as it is, so the two snapshots share it.
 *
 * @module
 */

import { listOf } from "../support/tables.ts";
import type { Dag, Edge, Node } from "./dag.ts";
import { extended } from "./lineage.ts";
import type { SnapshotBuilder } from "./snapshot_builder.ts";

export class Replacements {
  readonly #b: SnapshotBuilder;
  readonly #byId: (Node | undefined)[];

  constructor(dag: Dag, b: SnapshotBuilder) {
    this.#b = b;
    this.#byId = listOf(dag.idCount);
    b.lineage = extended(dag.lineage, { kind: "replaced", nodes: this.#byId });
  }

  set(old: Node, node: Node): void {
    this.#byId[old.id] = node;
  }

  /** Says that `node` stands for `old`, and takes over its uses. */
  record(old: Node, node: Node): void {
    this.#byId[old.id] = node;
    this.#b.inheritUses(node, old);
  }

  /** A leaf is carried over when it is first asked for. */
  of(old: Node): Node {
    return this.#byId[old.id] ??= this.#b.rebuild(old, old.operands);
  }

  ofAll(olds: readonly Node[]): readonly Node[] {
    let changed: Node[] | undefined;
    for (let i = 0; i < olds.length; i++) {
      const old = olds[i];
      const node = this.#byId[old.id] ?? this.of(old);
      if (node === old) continue;
      changed ??= olds.slice();
      changed[i] = node;
    }
    return changed ?? olds;
  }

  ofEdges(olds: readonly Edge[]): readonly Edge[] {
    let changed: Edge[] | undefined;
    for (let i = 0; i < olds.length; i++) {
      const { target, arguments: before, weight } = olds[i];
      const after = before.length === 0 ? before : this.ofAll(before);
      if (after === before) continue;
      changed ??= olds.slice();
      changed[i] = { target, arguments: after, weight };
    }
    return changed ?? olds;
  }
}
