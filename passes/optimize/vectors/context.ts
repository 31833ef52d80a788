/**
 * What the transforms of vectors may ask, besides what the combiner's may.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { Context } from "../combine/context.ts";
import { hasOperation } from "./lane_sets.ts";

/** Their expansions are longer than the comparison and choice that they would be made from. */
const NEEDING_INSTRUCTIONS = [Op.uaddSat, Op.usubSat];

export interface VectorTransform {
  readonly ops: readonly Op[];
  readonly apply: (node: Node, context: VectorContext) => Node | undefined;
}

export class VectorContext extends Context {
  /** The next insert is all that reads the one being looked at. */
  isWithinChain = false;

  /**
   * `isSplit`: every vector type is legal, and must stay so. `fixesSpareLanes`: a `freeze` has been dropped, so all users
   * of a spare lane must see the same value in it.
   */
  constructor(b: DagBuilder, lowering: Lowering, readonly isSplit: boolean, readonly fixesSpareLanes: boolean) {
    super(b, lowering, "early");
  }

  override allows(op: Op, type: ValueType): boolean {
    return !NEEDING_INSTRUCTIONS.includes(op) || hasOperation(this.lowering.target.legality, op, type);
  }
}
