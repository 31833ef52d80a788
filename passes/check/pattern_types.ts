/**
 * Whether one pattern makes sense: its tree, its variables, and the operands that it gives its instructions.
 *
 * @module
 */

import { ownType } from "../../core/pattern/term.ts";
import { Op, OPS } from "../../core/dag/op.ts";
import type { Legality } from "../../core/legality.ts";
import type { OperandSpec } from "../../core/machine/form.ts";
import type { Emit, Output, Pattern, PatternSet } from "../../core/pattern/pattern.ts";
import { sharesType } from "../../core/pattern/rule.ts";
import { ANY_OP, type Term, type Variable } from "../../core/pattern/term.ts";
import type { ValueType } from "../../core/value_type.ts";
import { arityOf } from "./samples.ts";

class Checker {
  readonly faults: string[] = [];
  /** With its type, where the tree fixes that. */
  readonly #bound = new Map<Variable, ValueType | undefined>();

  constructor(private readonly set: PatternSet, private readonly legality: Legality) {}

  #bind(variable: Variable, type?: ValueType): void {
    this.#bound.set(variable, this.#bound.get(variable) ?? type);
  }

  tree(term: Term, inherited?: ValueType): void {
    if (term.kind === "variable") return this.#bind(term, inherited);
    if (term.kind === "fragment") {
      if (!this.set.fragments[term.fragment]) this.faults.push(`there is no fragment <${term.fragment}>`);
      return this.#bind(term.name);
    }
    const type = ownType(term) ?? inherited, named = term.kind === "constant" ? term.value : term.attribute;
    if (inherited && type !== inherited) {
      this.faults.push(`an operand of type ${type!.name} stands where ${inherited.name} must`);
    }
    if (typeof named === "object" && named.kind === "variable") this.#bind(named);
    if (term.kind === "constant") return;
    const { op, operands, name } = term, arity = op === ANY_OP ? 0 : arityOf(op) ?? operands.length;
    if (name) this.#bind(name, type);
    if (operands.length !== arity) this.faults.push(`${OPS[op].name} takes ${arity} operands, not ${operands.length}`);
    if (type && op >= Op.add && op < Op.setcc && (type.kind === "float") !== op >= Op.fadd) {
      this.faults.push(`${OPS[op].name} cannot give ${type.name}`);
    }
    operands.forEach((operand, i) => this.tree(operand, op < Op.firstCustom && sharesType(op, i) ? type : undefined));
  }

  output(output: Output | undefined): void {
    if (typeof output !== "object") return;
    if (output.kind === "emit") return this.#instruction(output);
    if (output.kind === "variable") {
      return void (this.#bound.has(output) || this.faults.push(`its tree does not bind "${output.name}"`));
    }
    const parts = output.kind === "query"
      ? [output.subject]
      : output.kind === "apply"
      ? output.operands
      : [output.base, output.index, output.scale, output.offset, output.symbol];
    for (const part of parts) this.output(part);
  }

  /** `what` holds a value of `type`. */
  holds(what: string, spec: OperandSpec | undefined, type: ValueType | undefined): void {
    const needed = type && this.legality.classes.get(type);
    if (needed && spec && "class" in spec && spec.class.bank !== needed.bank) {
      this.faults.push(
        `${what} is in the class "${spec.class.name}", but a value of type ${type.name} is in "${needed.name}"`,
      );
    }
  }

  #instruction({ form: { operands, syntax }, inputs }: Emit): void {
    const isInAddress = (i: number): boolean =>
      operands[i].kind === "displacement" || operands[i + 1]?.kind === "displacement";
    const filled = operands.filter(({ kind }, i) =>
      !["def", "earlyDef", "block", "table"].includes(kind) && !isInAddress(i)
    );
    if (filled.length !== inputs.length) {
      this.faults.push(`"${syntax}" takes ${filled.length} inputs, not ${inputs.length}`);
    }
    for (const [hole, index] of syntax.replaceAll("{{", "").matchAll(/\{(\d+)(?::[^}]*)?\}/g)) {
      if (Number(index) >= operands.length) this.faults.push(`"${syntax}" has no operand for ${hole}`);
    }
    inputs.forEach((input, i) => {
      this.output(input);
      if (typeof input === "object" && input.kind === "variable") {
        this.holds(`the input "${input.name}"`, filled[i], this.#bound.get(input));
      }
      const isMade = typeof input === "object" && input.kind === "emit", isRegister = filled[i]?.kind === "use";
      if (isRegister && typeof input !== "object") {
        this.faults.push(`"${syntax}" wants a register for input ${i + 1}, not a number`);
      }
      if (isMade && filled[i] && (!isRegister || input.form.defCount === 0)) {
        this.faults.push(`"${input.form.syntax}" cannot give input ${i + 1} of "${syntax}"`);
      }
    });
  }
}

/** A fragment's value need not be in a register. */
export function typeFaults(
  { match, when, outputs }: Pattern,
  isFragment: boolean,
  set: PatternSet,
  legality: Legality,
): string[] {
  const checker = new Checker(set, legality), last = outputs.at(-1), type = ownType(match);
  checker.tree(match);
  for (const each of [when, ...outputs]) checker.output(each);
  if (!isFragment && type && legality.classes.has(type) && typeof last === "object" && last.kind === "emit") {
    if (last.form.defCount === 0) checker.faults.push("its last instruction has no result");
    else checker.holds("its result", last.form.operands[0], type);
  }
  return checker.faults;
}
