/**
 * What rules and transforms may ask while they look at a node.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { type Node, variantOf } from "../../../core/dag/dag.ts";
import { isCustom, type Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import type { RuleContext, Stage } from "../../../core/pattern/rule.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { actionFor, actionOf, goesByOperand, listedType } from "../../legalize/actions.ts";

/** A simplification that needs code. It is tried on its operations after the rules. */
export interface Transform {
  readonly ops: readonly Op[];
  /** The one stage of the combiner in which it applies; by default, both. */
  readonly stage?: Stage;
  readonly apply: (node: Node, context: Context) => Node | undefined;
}

export class Context implements RuleContext {
  lastRule = "";
  /** If rewrites are counted: the names of those that the outermost one has set off so far, itself first. */
  readonly pendingRewrites: string[] = [];
  /** The `srem` or `urem` by a constant that each node was made for. Those are not in the graph. */
  readonly remainders: Map<Node, Node> = new Map();

  constructor(readonly b: DagBuilder, readonly lowering: Lowering, readonly stage: Stage) {}

  /** A node of another block counts as shared, so that no rule drags its work into a loop. */
  usesOf(node: Node): number {
    return node.block === this.b.block ? this.b.usesOf(node) : 2;
  }

  allows(op: Op, type: ValueType, from?: ValueType, attribute = 0): boolean {
    if (this.stage === "early") return true;
    if (isCustom(op)) return this.isLegalType(type);
    const listed = goesByOperand(op) ? from! : type;
    return this.isLegalType(listed) &&
      actionFor(this.lowering.target.legality, op, listed, from, attribute) === "legal";
  }

  /** Whether a load or a store may be made that is like `old` but for these parts. Its alignment may matter too. */
  allowsAccess(old: Node, parts: Partial<Node>): boolean {
    if (this.stage === "early") return true;
    const access = variantOf(old, parts);
    return this.isLegalType(listedType(access)) && actionOf(this.lowering.target.legality, access) === "legal";
  }

  isLegalType(type: ValueType): boolean {
    return this.lowering.target.legality.classes.has(type);
  }
}
