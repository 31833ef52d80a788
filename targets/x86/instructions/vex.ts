/**
 * Derives the VEX encoding of an instruction from its SSE declaration, so that each is declared once and a function
 * with AVX never mixes the two.
 *
 * The mnemonic gains a `v`, and the operand that SSE overwrites becomes a source of its own. A form that is declared
 * over longer registers gets their names. One that does not follow this rule declares a `vexTemplate`.
 *
 * @module
 */

import { type Form, form, type OperandSpec, use } from "../../../core/machine/form.ts";
import type { Segment } from "../../../core/machine/line.ts";
import type { Moves } from "../../../core/machine/machine.ts";
import { holeFor, spellRows, Template } from "../../../core/machine/template.ts";
import type { Output, Pattern, PatternSet } from "../../../core/pattern/pattern.ts";
import { hasUpperHalves, XMM, YMM } from "../registers.ts";
import { x86TraitsOf } from "./traits.ts";

const derived = new WeakMap<Form, Form>();

function isVector(spec: OperandSpec): boolean {
  return "class" in spec && spec.class.bank === XMM.bank;
}

export function asVex(legacy: Form): Form {
  if (!legacy.operands.some(isVector)) return legacy;
  if (!derived.has(legacy)) derived.set(legacy, derive(legacy));
  return derived.get(legacy)!;
}

function derive(legacy: Form): Form {
  const { operands, template, folded } = legacy;
  const tied = operands.findIndex((spec) => "class" in spec && spec.tiedTo >= 0 && isVector(spec));
  const canUntie = tied >= 0 && x86TraitsOf(legacy).vexTemplate === undefined && template.mostStatements === 1;
  const freed = canUntie ? tied : -1;
  return form(
    () => respell(legacy, freed),
    operands.map((spec, index) => index === freed && "class" in spec ? use(spec.class) : spec),
    { ...legacy, folded: folded && { ...folded, form: asVex(folded.form) } },
  );
}

function respell(legacy: Form, freed: number): string {
  const { operands, template } = legacy;
  const { vexTemplate } = x86TraitsOf(legacy);
  const rows = vexTemplate === undefined
    ? template.rows.map((row) => namesVector(row) ? translate(row, freed, operands) : row)
    : new Template(vexTemplate, operands).rows;
  return spellRows(rows.map((row) => row.map(widen)));
}

function namesVector(row: readonly Segment[]): boolean {
  return row.some((segment) => typeof segment !== "string" && segment.class?.bank === XMM.bank);
}

/** The operand at index `freed`, if there is one, goes just before the destination. */
function translate(row: readonly Segment[], freed: number, operands: readonly OperandSpec[]): Segment[] {
  const source = freed < 0 ? [] : [holeFor(freed, "", operands), ", "];
  return ["v", ...row.toSpliced(-1, 0, ...source)];
}

function widen(segment: Segment): Segment {
  if (typeof segment === "string" || segment.modifier !== "" || !segment.class || !hasUpperHalves(segment.class)) {
    return segment;
  }
  return { ...segment, modifier: segment.class.bytes === YMM.bytes ? "t" : "g" };
}

export function vexMoves({ copy, load, store }: Moves): Moves {
  return { copy: asVex(copy), load: asVex(load), store: asVex(store) };
}

function vexOutput(output: Output): Output {
  if (typeof output !== "object" || output.kind !== "emit") return output;
  return { ...output, form: asVex(output.form), inputs: output.inputs.map(vexOutput) };
}

export function vexPatterns(set: PatternSet): PatternSet {
  const all = (list: readonly Pattern[]): Pattern[] =>
    list.map((each) => ({ ...each, outputs: each.outputs.map(vexOutput) }));
  const fragments = Object.entries(set.fragments).map(([name, list]) => [name, all(list)]);
  return { ...set, patterns: all(set.patterns), fragments: Object.fromEntries(fragments) };
}
