/**
 * A tile as people see it: one pattern, over some nodes, that gives some instructions.
 *
 * @module
 */

import { mnemonics } from "../../core/machine/dump.ts";
import type { Form } from "../../core/machine/form.ts";
import { nodeAt } from "../../core/pattern/evaluate.ts";
import type { Output } from "../../core/pattern/pattern.ts";
import type { Cover } from "../../core/target/tracer.ts";
import type { Tile } from "./tile.ts";

export function formsOf(output: Output | undefined): Form[] {
  if (typeof output !== "object") return [];
  if (output.kind === "address") return [output.base, output.index].flatMap(formsOf);
  return output.kind === "emit" ? [...output.inputs.flatMap(formsOf), output.form] : [];
}

export function coverOf({ template, root, fragments }: Tile): Cover {
  const { entry, interior } = template.variant;
  const parts = fragments.map(coverOf);
  const inputs = [...template.inputs.map((path) => nodeAt(root, path)), ...parts.flatMap(({ inputs }) => inputs)];
  const touched = [
    ...interior.map((path) => nodeAt(root, path)),
    ...parts.flatMap(({ covered }, i) => [fragments[i].root, ...covered]),
  ];
  return {
    pattern: entry,
    covered: touched.filter((node) => node !== root && !inputs.includes(node)),
    inputs,
    forms: [...parts.flatMap(({ forms }) => forms), ...entry.outputs.flatMap(formsOf)],
  };
}

export function mnemonicsOf({ forms }: Cover): string {
  return forms.map(mnemonics).join("; ") || "(alias)";
}
