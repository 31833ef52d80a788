/**
 * Derives an instruction for 32-bit mode from its declaration for 64-bit mode, so that each is declared once.
 *
 * The template stays. Each class keeps the registers that exist, a general register is written with 32 bits unless its
 * hole says otherwise, and one whose low byte is named must have one. A form that needs scratch memory gains its address.
 *
 * @module
 */

import { address, type Form, form, type OperandSpec, type RegisterOperand } from "../../../core/machine/form.ts";
import type { RegisterClass } from "../../../core/machine/register.ts";
import { at, type Output, type Pattern, type PatternSet } from "../../../core/pattern/pattern.ts";
import { x86TraitsOf } from "../instructions/traits.ts";
import * as wide from "../registers.ts";
import { exists, GENERAL, WITH_LOW_BYTE, XMM, YMM } from "./registers.ts";

const classes = new WeakMap<RegisterClass, RegisterClass>([[wide.GPR, GENERAL], [wide.XMM, XMM], [wide.YMM, YMM]]);
const forms = new WeakMap<Form, Form>();

/** The class itself, if it suits 32-bit mode already. */
export function narrowClass(registers: RegisterClass): RegisterClass {
  if (!classes.has(registers)) {
    const bytes = registers.bank === GENERAL.bank ? GENERAL.bytes : registers.bytes;
    const suits = bytes === registers.bytes && registers.registers.every(exists);
    classes.set(registers, suits ? registers : { ...registers, registers: registers.registers.filter(exists), bytes });
  }
  return classes.get(registers)!;
}

function withLowBytes(registers: RegisterClass): RegisterClass {
  if (registers === GENERAL) return WITH_LOW_BYTE;
  const kept = registers.registers.filter((register) => WITH_LOW_BYTE.registers.includes(register));
  return kept.length === registers.registers.length ? registers : { ...registers, registers: kept };
}

function narrowOperands({ operands, template }: Form): OperandSpec[] {
  const hasGeneral = operands.some((spec) => "class" in spec && spec.class.bank === GENERAL.bank);
  const bytes = hasGeneral
    ? template.holes.filter(({ holds, modifier }) => holds === "register" && /^(bare-)?b$/.test(modifier))
    : [];
  // The two ends of a tie are one register.
  const leaderOf = (index: number): number => {
    const { tiedTo } = operands[index] as RegisterOperand;
    return tiedTo >= 0 ? tiedTo : index;
  };
  return operands.map((spec, index) => {
    if (!("class" in spec)) return spec;
    const narrow = narrowClass(spec.class);
    const isGeneral = narrow.bank === GENERAL.bank;
    const needsByte = isGeneral && bytes.some((hole) => leaderOf(hole.index) === leaderOf(index));
    const registers = needsByte ? withLowBytes(narrow) : narrow;
    if (registers === spec.class) return spec;
    return { ...spec, class: registers, modifier: spec.modifier || (isGeneral ? "k" : "") };
  });
}

function derive(given: Form): Form {
  const { template, folded } = given;
  const operands = narrowOperands(given);
  const scratch = x86TraitsOf(given).scratchBytes && given.firstDisplacement < 0 ? address(GENERAL) : [];
  if (scratch.length === 0 && operands.every((spec, index) => spec === given.operands[index])) return given;
  return form(template, [operands, scratch], {
    ...given,
    folded: folded && { ...folded, form: narrowed(folded.form) },
  });
}

/** One form for each that is given, and the same if that suits 32-bit mode already. */
export function narrowed(given: Form): Form {
  let narrow = forms.get(given);
  if (narrow === undefined) {
    narrow = derive(given);
    forms.set(given, narrow).set(narrow, narrow);
  }
  return narrow;
}

/** A copy of a record of forms, however deeply they lie. What it has twice, the copy has twice too. */
export function narrowAll<T>(record: T, copies: Map<unknown, unknown> = new Map()): T {
  if (typeof record !== "object" || record === null || "lanes" in record) return record;
  if ("template" in record) return narrowed(record as T & Form) as T;
  if (!copies.has(record)) {
    const entries = Object.entries(record).map(([key, value]) => [key, narrowAll(value, copies)]);
    copies.set(record, Array.isArray(record) ? entries.map(([, value]) => value) : Object.fromEntries(entries));
  }
  return copies.get(record) as T;
}

function narrowOutput(output: Output): Output {
  if (typeof output !== "object") return output;
  if (output.kind === "address") {
    const [base, index] = [output.base, output.index].map((part) => part && narrowOutput(part) as typeof part);
    return { ...output, base, index };
  }
  if (output.kind !== "emit") return output;
  const narrow = narrowed(output.form);
  // The scratch memory has no place until the whole function is known.
  const scratch = narrow.operands.length > output.form.operands.length ? [at({})] : [];
  return { ...output, form: narrow, inputs: [...output.inputs.map(narrowOutput), ...scratch] };
}

export function narrowPatterns({ patterns, fragments }: PatternSet): PatternSet {
  const all = (list: readonly Pattern[]): Pattern[] =>
    list.map((each) => ({ ...each, outputs: each.outputs.map(narrowOutput) }));
  const lists = Object.entries(fragments).map(([name, list]) => [name, all(list)]);
  return { patterns: all(patterns), fragments: Object.fromEntries(lists) };
}
