/**
 * Legalizes one operation, by the action that the target lists for it. The DAG's phase and the fast path both use this.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { OPS } from "../../core/dag/op.ts";
import { asInteger, i1, none, type ValueType, withElement } from "../../core/dag/value_type.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { Action, Legality } from "../../core/target/legality.ts";
import type { Lowering } from "../../core/target/target.ts";
import { actionOf, booleanType, listedType } from "./actions.ts";
import { expand } from "./expand/expand.ts";
import { Expander } from "./expand/expander.ts";
import { promote } from "./expand/promote.ts";

/** Far more than any default expansion nests; only a target's lowerings that undo each other get here. */
const DEPTH_LIMIT = 64;

export class OperationLegalizer {
  readonly #lowering: Lowering;
  readonly #booleanFor: (type: ValueType) => ValueType;
  /** How many lowerings are under way. What one builds is legalized before it returns. */
  #depth = 0;

  constructor(lowering: Lowering) {
    const { legality } = lowering.target;
    const scalarBoolean = booleanType(legality);
    this.#lowering = lowering;
    this.#booleanFor = (type) => type.lanes ? booleansFor(type, legality) : scalarBoolean;
  }

  /** What to use instead of the node, or `undefined` if it is legal. Requires: its types are legal. */
  lower(node: Node, b: DagBuilder): Node | undefined {
    const action = actionOf(this.#lowering.target.legality, node);
    if (action === "legal") return undefined;
    this.#depth++;
    if (this.#depth > DEPTH_LIMIT) refuseNode(node, this.#lowering, "its lowerings go round in a circle");
    const outcome = this.#apply(action, node, b);
    const replacement = outcome === "expand" ? this.#expand(node, b) : outcome;
    this.#depth--;
    return replacement === "legal" ? undefined : replacement;
  }

  #apply(action: Exclude<Action, "legal">, node: Node, b: DagBuilder): Node | "legal" | "expand" {
    if (action === "expand") return action;
    if (typeof action === "function") return action(node, b, this.#lowering);
    return promote(node, new Expander(b, this.#lowering, this.#booleanFor), action.promoteTo) ?? "expand";
  }

  #expand(node: Node, b: DagBuilder): Node {
    return expand(node, b, this.#lowering, this.#booleanFor) ??
      refuseNode(node, this.#lowering, "it has no instruction or helper for that");
  }
}

function booleansFor(type: ValueType, { vectors }: Legality): ValueType {
  return vectors?.predicates?.suits(type) ? withElement(type, i1) : asInteger(type);
}

function refuseNode(node: Node, lowering: Lowering, reason: string): never {
  const type = listedType(node);
  const subject = type === none ? "" : ` on ${type.name}`;
  return refuse(`Cannot compile ${OPS[node.op].name}${subject} for ${lowering.target.name}: ${reason}`, node.position);
}
