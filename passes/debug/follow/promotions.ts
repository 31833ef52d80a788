/**
 * Notes what each slot would have held as it moves into registers, for a function with debug information.
 *
 * @module
 */

import type { Dag, Node } from "../../../core/dag/dag.ts";
import { extended, type SlotWrite } from "../../../core/dag/lineage.ts";
import type { SnapshotBuilder } from "../../../core/dag/snapshot_builder.ts";
import { storeBytes } from "../../../core/dag/value_type.ts";
import { NO_POSITION, type Position } from "../../../core/support/refusal.ts";
import { intTable } from "../../../core/support/tables.ts";
import type { Variables } from "../../optimize/mem2reg/partition.ts";
import type { Survey } from "../../optimize/mem2reg/survey.ts";

export class PromotionLog {
  readonly #writes: SlotWrite[] = [];
  /** By place: its slot. */
  readonly #owners: Int32Array;

  constructor(readonly dag: Dag, b: SnapshotBuilder, readonly survey: Survey, readonly variables: Variables) {
    const { slots, starts, placeCount } = survey;
    this.#owners = intTable(placeCount);
    for (const slot of slots) this.#owners.fill(slot, starts[slot], starts[slot] + dag.slots[slot].size);
    b.lineage = extended(b.lineage, { kind: "promoted", slots, writes: this.#writes });
  }

  stored({ block, position }: Node, variable: number, value: Node | undefined): void {
    // An instruction that became several blocks, as a masked store does, may store on only some paths.
    const { nodes, edges } = this.dag.blocks[block];
    const mayBeSkipped = edges.length > 0 && nodes[nodes.length - 1].position === position;
    this.#add("store", variable, mayBeSkipped ? undefined : value, block, position);
  }

  joined(block: number, variables: readonly number[], parameters: readonly Node[]): void {
    variables.forEach((variable, i) => this.#add("join", variable, parameters[i], block, NO_POSITION));
  }

  #add(kind: SlotWrite["kind"], variable: number, value: Node | undefined, block: number, position: Position): void {
    const place = this.variables.starts[variable];
    const slot = this.#owners[place];
    const size = storeBytes(this.variables.types[variable]);
    this.#writes.push({ slot, offset: place - this.survey.starts[slot], size, kind, value, block, position });
  }
}
