/**
 * Legalizes each node as it is made, as the DAG's phases would: its scalar types first, and then its operation. What
 * a lowering builds is legalized in turn.
 *
 * It refuses what only a pass over the whole graph can lower, which sends the function to the DAG's pipeline.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import { totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { Legality } from "../../../core/target/legality.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { hasCustomLeaves, isCustomLeaf } from "../../legalize/actions.ts";
import { OperationLegalizer } from "../../legalize/operation.ts";
import { legalizeTypesOf } from "../../legalize/types/legalize_types.ts";
import { Scalars } from "../../legalize/types/scalars.ts";
import { Context } from "../../optimize/combine/context.ts";
import { foldConstants } from "./constants.ts";

export class FastLegalizer {
  /** How values of illegal types are held. */
  readonly scalars: Scalars;
  readonly #b: DagBuilder;
  readonly #legality: Legality;
  readonly #checksLeaves: boolean;
  /** The patterns at hand can only move vectors, and only those of 16 bytes. */
  readonly #onlyMovesVectors: boolean;
  readonly #context: Context;
  readonly #operations: OperationLegalizer;

  constructor(b: DagBuilder, lowering: Lowering) {
    this.scalars = new Scalars(b, lowering);
    this.#b = b;
    this.#legality = lowering.target.legality;
    this.#checksLeaves = hasCustomLeaves(this.#legality);
    this.#onlyMovesVectors = lowering.target.selection.ofVectors !== undefined;
    this.#context = new Context(b, lowering, "early");
    this.#operations = new OperationLegalizer(lowering);
  }

  /** What to use instead of the node, or `undefined` if it is legal. */
  lower(node: Node): Node | undefined {
    const { op } = node;
    const mayFold = OPS[op].isLanewise && op !== Op.freeze;
    const folded = mayFold ? foldConstants(node, this.#context) : undefined;
    if (folded !== undefined) return folded;
    if (node.type.lanes > 0) this.#checkVector(node);
    return legalizeTypesOf(node, this.scalars) ?? this.#operations.lower(node, this.#b);
  }

  #checkVector({ op, type, position }: Node): void {
    this.checkType(type);
    if (this.#onlyMovesVectors && op !== Op.load && op !== Op.result) refuse("an operation on vectors", position);
  }

  /** Refuses a leaf that needs lowering, which takes a pass over its users. */
  checkLeaf(leaf: Node): void {
    if (leaf.type.lanes > 0) this.checkType(leaf.type);
    if (this.#checksLeaves && isCustomLeaf(this.#legality, leaf)) {
      refuse(`a custom ${OPS[leaf.op].name}`, leaf.position);
    }
  }

  /** Refuses a vector that would have to be split or widened. */
  checkType(type: ValueType): void {
    if (type.lanes === 0) return;
    if (!this.#legality.classes.has(type)) refuse("a vector that has no register", this.#b.position);
    if (this.#onlyMovesVectors && totalBits(type) !== 128) refuse("a vector that has no patterns", this.#b.position);
  }
}
