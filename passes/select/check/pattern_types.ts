/**
 * Whether one pattern makes sense: its tree, its variables, and the operands that it gives its instructions.
 *
 * @module
 */

import { Family, isCustom, Op, OPS } from "../../../core/dag/op.ts";
import { storeBytes, type ValueType } from "../../../core/dag/value_type.ts";
import type { OperandSpec, RegisterOperand } from "../../../core/machine/form.ts";
import { familyOfClass, type RegisterClass } from "../../../core/machine/register.ts";
import type { Emit, Output, Pattern, PatternSet } from "../../../core/pattern/pattern.ts";
import { sharesType } from "../../../core/pattern/rule.ts";
import { ownType } from "../../../core/pattern/term.ts";
import { ANY_OP, type Term, type Variable } from "../../../core/pattern/term.ts";
import type { Legality } from "../../../core/target/legality.ts";
import { namesOf, type Typing } from "./typings.ts";

function misplaced(what: string, given: RegisterClass, type: ValueType, needed: RegisterClass): string {
  return `${what} is in the class "${given.name}", but a value of type ${type.name} is in "${needed.name}"`;
}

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
    const type = ownType(term) ?? inherited;
    const named = term.kind === "constant" ? term.value : term.attribute;
    if (inherited && type !== inherited) {
      this.faults.push(`an operand of type ${type!.name} stands where ${inherited.name} must`);
    }
    if (typeof named === "object" && named.kind === "variable") this.#bind(named);
    if (term.kind === "constant") return;
    const { op, operands, name } = term;
    const arity = op === ANY_OP ? 0 : OPS[op].arity ?? operands.length;
    if (name) this.#bind(name, type);
    if (operands.length !== arity) this.faults.push(`${OPS[op].name} takes ${arity} operands, not ${operands.length}`);
    const family = op === ANY_OP ? undefined : OPS[op].family;
    const givesIntegers = family === Family.integer || family === Family.test && op !== Op.setcc;
    if (type && (type.kind === "float" ? givesIntegers : family === Family.float)) {
      this.faults.push(`${OPS[op].name} cannot give ${type.name}`);
    }
    operands.forEach((operand, i) =>
      this.tree(operand, op !== ANY_OP && !isCustom(op) && sharesType(op, i) ? type : undefined)
    );
  }

  /** Binds a tree's variables to these types. A fragment's value need not be in the registers of its node's type. */
  assume(term: Term, types: Typing["types"]): void {
    if (term.kind === "fragment") return this.#bind(term.name);
    for (const name of namesOf(term)) this.#bind(name, types.get(name));
    if (term.kind === "tree") { for (const operand of term.operands) this.assume(operand, types); }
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

  /** A pattern's last output gives a value of `type`. */
  result(last: Output | undefined, type: ValueType | undefined): void {
    const needed = type && this.legality.classes.get(type);
    if (needed === undefined || typeof last !== "object") return;
    if (last.kind === "variable") {
      const source = this.#bound.get(last);
      const held = source && this.legality.classes.get(source);
      if (held && familyOfClass(held) !== familyOfClass(needed)) {
        this.faults.push(misplaced("its result", held, type!, needed));
      }
    }
    if (last.kind !== "emit") return;
    if (last.form.defCount === 0) return void this.faults.push("its last instruction has no result");
    const given = (last.form.operands[0] as RegisterOperand).class;
    // A result is spilled by its class.
    if (familyOfClass(given) !== familyOfClass(needed) || given.bytes < Math.min(storeBytes(type!), needed.bytes)) {
      this.faults.push(misplaced("its result", given, type!, needed));
    }
  }

  /** `what` holds a value of `type`. */
  holds(what: string, spec: OperandSpec | undefined, type: ValueType | undefined): void {
    const needed = type && this.legality.classes.get(type);
    if (needed && spec && "class" in spec && familyOfClass(spec.class) !== familyOfClass(needed)) {
      this.faults.push(misplaced(what, spec.class, type, needed));
    }
  }

  #instruction({ form: { operands, template }, inputs }: Emit): void {
    const isInAddress = (i: number): boolean =>
      operands[i].kind === "displacement" || operands[i + 1]?.kind === "displacement";
    const filled = operands.filter(({ kind }, i) =>
      !["def", "earlyDef", "block", "table"].includes(kind) && !isInAddress(i)
    );
    if (filled.length !== inputs.length) {
      this.faults.push(`${template.quoted} takes ${filled.length} inputs, not ${inputs.length}`);
    }
    for (const { holds, index } of template.holes) {
      if (holds === "missing") this.faults.push(`${template.quoted} has no operand for {${index}}`);
    }
    inputs.forEach((input, i) => {
      this.output(input);
      if (typeof input === "object" && input.kind === "variable") {
        this.holds(`the input "${input.name}"`, filled[i], this.#bound.get(input));
      }
      const isMade = typeof input === "object" && input.kind === "emit";
      const isRegister = filled[i]?.kind === "use";
      if (isRegister && typeof input !== "object") {
        this.faults.push(`${template.quoted} wants a register for input ${i + 1}, not a number`);
      }
      if (isMade && filled[i] && (!isRegister || input.form.defCount === 0)) {
        this.faults.push(`${input.form.template.quoted} cannot give input ${i + 1} of ${template.quoted}`);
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
  const checker = new Checker(set, legality);
  checker.tree(match);
  for (const each of [when, ...outputs]) checker.output(each);
  if (!isFragment) checker.result(outputs.at(-1), ownType(match));
  return checker.faults;
}

/** The values that a pattern, given these types, would read from or leave in other registers than they live in. */
export function placeFaults(
  { match, outputs }: Pattern,
  typing: Typing,
  isRoot: boolean,
  legality: Legality,
): string[] {
  const checker = new Checker({ patterns: [], fragments: {} }, legality);
  checker.assume(match, typing.types);
  for (const output of outputs) checker.output(output);
  if (isRoot) checker.result(outputs.at(-1), typing.type);
  return checker.faults;
}
