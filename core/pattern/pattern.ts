/**
 * Selection patterns: a tree, and the instructions that compute it.
 *
 * A pattern's outputs are produced in order, inner ones first, and the last is its value. Operands
 * that several instructions accept (addresses, flags, shifted registers) are fragments: named
 * lists of patterns whose value is that operand. A fragment's instructions are emitted afresh at each
 * use, which is how a compare stays next to its consumer.
 *
 * @module
 */

import type { ValueType } from "../dag/value_type.ts";
import type { Form } from "../machine/form.ts";
import type { Entry } from "./matcher.ts";
import type { Expression, Term, Variable } from "./term.ts";

/** An instruction. `inputs` fill the operands that are not defs, blocks or tables; its value is its first def. */
export interface Emit {
  readonly kind: "emit";
  readonly form: Form;
  readonly inputs: readonly Output[];
}

/** Fills the three operands of an address, or a symbol operand. */
export interface AddressOutput {
  readonly kind: "address";
  /** If it is a `slot` node and there is no symbol, the slot itself is the base. */
  readonly base?: Variable | Emit;
  readonly index?: Variable | Emit;
  readonly scale?: Expression;
  readonly offset?: Expression;
  /** A `symbol` node, whose own offset is added; or a constant, which goes to the pool. */
  readonly symbol?: Variable;
  /** A vector goes to the pool with its first lane in the high bits, as a big-endian machine needs. */
  readonly isBigEndian?: boolean;
  readonly mode?: string;
}

/**
 * A variable gives its node's register where a register is expected, its fragment's value if it names
 * one, and otherwise counts as an expression.
 */
export type Output = Emit | AddressOutput | Expression;

/** A tree, and the instructions that compute it. */
export interface Pattern extends Entry {
  readonly outputs: readonly Output[];
  /** It may cover pure nodes that have other uses, since computing them again costs nothing. */
  readonly recompute?: boolean;
  /** It reads a constant from memory, which a tight loop had better keep in a register. */
  readonly reloads?: boolean;
  /** It is meant to hide other patterns, as an extension's are, so `checkTarget` does not report those. */
  readonly overrides?: boolean;
}

/**
 * A leaf's pattern with a single instruction that keeps the flags doubles as the `remat` from which
 * the allocator makes the value again. Any leaf's pattern must keep the flags.
 */
export function pattern(
  match: Term,
  outputs: Output | readonly Output[],
  options: Pick<Pattern, "when" | "priority" | "recompute" | "reloads" | "overrides"> = {},
): Pattern {
  const { when, priority, recompute, reloads, overrides } = options;
  return {
    match,
    outputs: Array.isArray(outputs) ? outputs : [outputs],
    when,
    priority,
    recompute,
    reloads,
    overrides,
  };
}

/** An instruction in a pattern, with what fills its inputs. */
export function emit(form: Form, ...inputs: Output[]): Emit {
  return { kind: "emit", form, inputs };
}

/** An address in a pattern. */
export function at(parts: Omit<AddressOutput, "kind">): AddressOutput {
  return { kind: "address", ...parts };
}

/** All that selection has to choose from. */
export interface PatternSet {
  readonly patterns: readonly Pattern[];
  readonly fragments: Readonly<Record<string, readonly Pattern[]>>;
  /**
   * Further patterns for the nodes that give a vector of this type or store one, where all would take too long to make.
   * They win ties. The fast path does without them, and so leaves such a target's vectors to the DAG.
   */
  readonly ofVectors?: (type: ValueType) => readonly Pattern[];
}
