/**
 * Says what is legal without listing it twice, and lowers what many machines lack in the same way.
 *
 * @module
 */

import { type Access, internAccess, synchronizes } from "../../core/dag/access.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import type { AtomicAccess, Node } from "../../core/dag/dag.ts";
import { isCustom, isLeaf, isLoad, Op } from "../../core/dag/op.ts";
import { none, type ValueType } from "../../core/dag/value_type.ts";
import { type Form, form } from "../../core/machine/form.ts";
import type { Pattern, PatternSet } from "../../core/pattern/pattern.ts";
import { ANY_OP, ownType, type Term } from "../../core/pattern/term.ts";
import { type ActionEntry, actions, type CustomLowering, type Legality } from "../../core/target/legality.ts";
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

/** Casts a float that is as wide as two of `word`. The forms take and give the low word first. */
export function castingInTwoWords(word: ValueType, join: Form, split: Form): Legality["castFloat"] {
  return (b, value, type) => {
    if (type.bits !== 2 * word.bits || type.lanes > 0 || value.type.lanes > 0) return undefined;
    if (type.kind === "float") {
      const words = [value, b.binary(Op.lshr, value, word.bits)].map((each) => b.resize(each, word));
      return resultOf(b, perform(b, join, ...words), type);
    }
    const words = perform(b, split, value);
    const [low, high] = [0, 1].map((index) => b.resize(resultOf(b, words, word, index), type));
    return b.binary(Op.or, low, b.binary(Op.shl, high, word.bits));
  };
}

/** A fence against a signal handler needs no instruction. It only keeps the compiler from moving accesses past it. */
export function omittingSignalFences(): ActionEntry {
  const barrier = form("", []);
  const when = ({ data }: Node): boolean => (data as Access).scope === "singlethread";
  return actions((_, b) => perform(b, barrier), [Op.fence], [none], { when });
}

/**
 * Does each `atomicRmw` of a whole `type` by its operation's form, which gives the old value from the address and the
 * operand. A difference is a sum, and any other operation without a form is expanded.
 */
export function updatingAtomically(type: ValueType, forms: ReadonlyMap<string, Form>): ActionEntry {
  const update: CustomLowering = ({ operands: [address, value], data }, b) => {
    const { operation } = data as AtomicAccess;
    const subtracts = operation === "sub";
    const chosen = forms.get(subtracts ? "add" : operation);
    if (!chosen) return "expand";
    const operand = subtracts ? b.binary(Op.sub, b.constant(type, 0), value) : value;
    return resultOf(b, perform(b, chosen, address, operand), type);
  };
  return actions(update, [Op.atomicRmw], [type], { attributes: [type.bits] });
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
