/**
 * Derives the VEX encoding of an instruction from its SSE declaration, so that each is declared once and a function
 * with AVX never mixes the two.
 *
 * The mnemonic gains a `v`, and the operand that SSE overwrites becomes a source of its own. A form that is declared
 * over `YMM` gets its registers' 256-bit names.
 *
 * @module
 */

import { type Form, form, type OperandSpec, use } from "../../../core/machine/form.ts";
import type { Moves } from "../../../core/machine/machine.ts";
import type { Output, Pattern, PatternSet } from "../../../core/pattern/pattern.ts";
import { XMM, YMM } from "../registers.ts";

/** These read their destination even in forms that do not care what it held. */
const READS_DESTINATION = /^(xorp|pxor|pcmp|pinsr|cvtsi2)/;
const OPERAND = /\{(\d+)(:\w+)?\}/g;
const DESTINATION = /\{\d+(:\w+)?\}$/;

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
  const { operands, folded } = legacy;
  const lines = legacy.syntax.split("\n");
  const isLegacy = (line: string): boolean =>
    line[0] !== "v" && [...line.matchAll(OPERAND)].some(([, index]) => isVector(operands[Number(index)]));
  const freed = lines.length === 1 && isLegacy(lines[0])
    ? operands.findIndex((spec) => "class" in spec && spec.tiedTo >= 0 && isVector(spec))
    : -1;
  const translate = (line: string): string =>
    `v${line.replace(DESTINATION, freed >= 0 ? `{${freed}}, $&` : READS_DESTINATION.test(line) ? "$&, $&" : "$&")}`;
  const syntax = lines.map((line) => isLegacy(line) ? translate(line) : line).join("\n")
    .replace(OPERAND, (text, index, modifier) => !modifier && isYmm(operands[index]) ? `{${index}:t}` : text);
  return form(
    syntax,
    operands.map((spec, index) => index === freed && "class" in spec ? use(spec.class) : spec),
    { ...legacy, folded: folded && { ...folded, form: asVex(folded.form) } },
  );
}

export function isYmm(spec: OperandSpec): boolean {
  return "class" in spec && spec.class === YMM;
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
