/**
 * Says what is legal without listing it twice, and lowers what many machines lack in the same way.
 *
 * @module
 */

import { type Access, internAccess, synchronizes } from "../../core/dag/access.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { isCustom, isLeaf, isLoad, Op } from "../../core/dag/op.ts";
import { none, type ValueType } from "../../core/dag/value_type.ts";
import type { Form } from "../../core/machine/form.ts";
import type { Pattern, PatternSet } from "../../core/pattern/pattern.ts";
import { ANY_OP, ownType, type Term } from "../../core/pattern/term.ts";
import { type ActionEntry, actions, type CustomLowering } from "../../core/target/legality.ts";
import { goesByOperand } from "../../passes/legalize/actions.ts";

/**
 * Makes an operation legal wherever some pattern takes it with any operands at all: one without a guard, whose type is
 * given and whose operands are variables, or fragments that match anything. All else is then expanded.
 */
export function legalWhereMatched({ patterns, fragments }: PatternSet): ActionEntry[] {
  const isTotal = ({ match, when }: Pattern): boolean => when === undefined && takesAnything(match);
  const takesAnything = (term: Term): boolean =>
    term.kind === "fragment"
      ? fragments[term.fragment]?.some(isTotal)
      : term.kind === "variable" || term.kind === "tree" && term.op === ANY_OP;
  return patterns.flatMap(({ match, when }) => {
    if (when !== undefined || match.kind !== "tree" || match.op === ANY_OP) return [];
    // Leaves and a target's own operations are legal without being listed.
    if (isLeaf(match.op) || isCustom(match.op) || !match.operands.every(takesAnything)) return [];
    const { op, operands: [first], attribute } = match;
    const from = ownType(first);
    const type = goesByOperand(op) ? from : ownType(match) ?? none;
    const attributes = typeof attribute === "number" ? [attribute] : undefined;
    return type ? [actions("legal", [op], [type], { from: from && [from], attributes })] : [];
  });
}

/** Makes an instruction an effect of the DAG, with no pattern. Its results are read with `resultOf`. */
export function perform(b: DagBuilder, form: Form, ...operands: Node[]): Node {
  return b.node(Op.assembly, none, operands, 0, { form });
}

/** One result of an instruction that was performed. */
export function resultOf(b: DagBuilder, performed: Node, type: ValueType, index = 0): Node {
  return b.node(Op.result, type, [performed], index);
}

/**
 * Makes loads and stores that acquire or release into ordinary ones between fences. On a machine that `reorders` only
 * "a store with a later load", little is needed.
 */
export function fencingAccesses(
  types: readonly ValueType[],
  reorders: "anything" | "a store with a later load",
): ActionEntry {
  const fenced: CustomLowering = ({ op, type, operands, attribute, data }, b) => {
    const access = data as Access;
    const isSequential = access.ordering === "seq_cst";
    const isWeak = reorders === "anything";
    const fence = (): Node => b.node(Op.fence, none, [], 0, access);
    if (isWeak && (!isLoad(op) || isSequential)) fence();
    const done = b.node(op, type, operands, attribute, internAccess({ ...access, ordering: "monotonic" }));
    if (isLoad(op) ? isWeak : isSequential) fence();
    return done;
  };
  const when = ({ data }: Node): boolean => synchronizes(data as Access);
  return actions(fenced, [Op.load, Op.zextLoad, Op.sextLoad, Op.store, Op.truncStore], types, { when });
}
