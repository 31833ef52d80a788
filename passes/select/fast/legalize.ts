/**
 * Legalizes each node as it is made, with the legalizer's own lowerings: its scalar types first, and then its
 * operation. What a lowering builds comes back through the same door.
 *
 * It refuses what only a pass over the whole graph can lower, which sends the function to the DAG's pipeline.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Dag, Node } from "../../../core/dag/dag.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import { asInteger, type ValueType } from "../../../core/dag/value_type.ts";
import { analyzeControlFlow, type ControlFlow } from "../../../core/support/control_flow.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { Action, Legality } from "../../../core/target/legality.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { actionOf } from "../../legalize/actions.ts";
import { expand } from "../../legalize/expand/expand.ts";
import { booleanOfAnyType, Expander } from "../../legalize/expand/expander.ts";
import { promote } from "../../legalize/expand/promote.ts";
import { expandInteger } from "../../legalize/types/expand_integer.ts";
import { lowerOddAccess } from "../../legalize/types/memory.ts";
import { promoteOperands, promoteResult } from "../../legalize/types/promote.ts";
import { Scalars, Treatment } from "../../legalize/types/scalars.ts";
import { soften } from "../../legalize/types/soften.ts";
import type { PartSource } from "../../legalize/types/stand_in.ts";
import { Context } from "../../optimize/combine/context.ts";
import { foldConstants } from "./constants.ts";

export const NO_FLOW: ControlFlow = { ...analyzeControlFlow([[]]), rank: new Int32Array(0) };
const NO_DAG: Dag = { blocks: [], slots: [], idCount: 0, flow: NO_FLOW, uses: new Int32Array(0) };

/** Only lowerings that undo each other nest so deep. */
const DEPTH_LIMIT = 64;

export class SpotLegalizer extends Scalars {
  readonly #legality: Legality;
  readonly #context: Context;
  #depth = 0;

  constructor(override readonly b: DagBuilder, lowering: Lowering) {
    super(NO_DAG, lowering, () => undefined);
    this.#legality = lowering.target.legality;
    this.#context = new Context(b, lowering, "early");
  }

  /** What to use instead of the node, or `undefined` if it is legal. */
  lower(node: Node): Node | undefined {
    const { op, operands } = node;
    if (op === Op.freeze) return operands[0];
    const folded = op < Op.buildVector && operands.length > 0 ? foldConstants(node, this.#context) : undefined;
    if (folded !== undefined) return folded;
    let treatment = this.#admit(node.type);
    for (let i = 0; i < operands.length; i++) treatment = Math.max(treatment, this.treatmentOf(operands[i].type));
    if (treatment !== Treatment.legal) return this.#lowerTypes(node, treatment);
    const pieces = lowerOddAccess(node, this);
    if (pieces !== undefined) return pieces;
    const action = actionOf(this.#legality, node);
    return action === "legal" ? undefined : this.#lowerOperation(node, action);
  }

  admitLeaf(leaf: Node): void {
    this.#admit(leaf.type);
    if (typeof actionOf(this.#legality, leaf) === "function") this.#giveUp(`a custom ${OPS[leaf.op].name}`);
  }

  override assemble(type: ValueType, next: PartSource, knownBits = 0): Node {
    this.#admit(type);
    return super.assemble(type, next, knownBits);
  }

  #admit(type: ValueType): Treatment {
    if (type.lanes > 0 && !this.#legality.classes.has(type)) this.#giveUp("a vector that has no register");
    return this.treatmentOf(type);
  }

  #lowerTypes(node: Node, treatment: Treatment): Node {
    const lowered = treatment === Treatment.soften
      ? soften(node, this)
      : treatment === Treatment.expand
      ? expandInteger(node, this)
      : (this.treatmentOf(node.type) === Treatment.promote ? promoteResult : promoteOperands)(node, this);
    return lowered ?? this.#expand(node, booleanOfAnyType);
  }

  #lowerOperation(node: Node, action: Exclude<Action, "legal">): Node | undefined {
    if (++this.#depth > DEPTH_LIMIT) this.#giveUp("lowerings that go round in a circle");
    const outcome = typeof action === "function"
      ? action(node, this.b, this.lowering)
      : action === "expand"
      ? action
      : promote(node, new Expander(this.b, this.lowering, this.#booleanFor), action.promoteTo) ?? "expand";
    const replacement = outcome === "expand" ? this.#expand(node, this.#booleanFor) : outcome;
    this.#depth--;
    return replacement === "legal" ? undefined : replacement;
  }

  readonly #booleanFor = (type: ValueType): ValueType => type.lanes ? asInteger(type) : this.boolean;

  #expand(node: Node, booleanFor: (type: ValueType) => ValueType): Node {
    return expand(node, this.b, this.lowering, booleanFor) ?? this.#giveUp(`an unsupported ${OPS[node.op].name}`);
  }

  #giveUp(cause: string): never {
    return refuse(cause, this.b.position);
  }
}
