/**
 * Inline assembly becomes one `assembly` node, whose form has the template for its syntax and the
 * constraints for its operands. Constants are written into the text, and memory is reached through a
 * register that holds its address.
 *
 * @module
 */

import type { Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { none } from "../../../../core/dag/value_type.ts";
import type { Call } from "../../../../core/ir/instruction.ts";
import type { InlineAssembly } from "../../../../core/ir/value.ts";
import { type Form, form, type Traits } from "../../../../core/machine/form.ts";
import { type Position, refuse } from "../../../../core/support/refusal.ts";
import type { AssemblyRules } from "../../../../core/target/inline_assembly.ts";
import type { Target } from "../../../../core/target/target.ts";
import type { Values } from "../values.ts";
import { Binding } from "./binding.ts";
import { type AssemblyOperand, type Labels, readConstraints } from "./constraints.ts";
import { choosePlaces } from "./places.ts";
import { StackOperands } from "./stack.ts";
import { mostBytes, readTemplate, type Reference, type TemplatePart } from "./template.ts";

type Cost = NonNullable<ReturnType<AssemblyRules["clobbered"]>>;

/** Front ends add these whatever the machine. None is a register that holds anything of ours. */
const ALWAYS_FREE = ["memory", "cc", "dirflag", "fpsr", "flags"];

/** `labels` are those of an `asm goto`. */
export function buildAssembly(values: Values, call: Call, assembly: InlineAssembly, labels?: Labels): readonly Node[] {
  const { b, lowering } = values;
  const { target, pointer } = lowering;
  const { position } = call;
  const rules = target.inlineAssembly ?? refuse(`Cannot compile inline assembly for ${target.name}`, position);
  const pieces = readTemplate(assembly, values.assemblyCount++, lowering, position);
  const { operands, clobbers } = readConstraints(values, call, assembly.constraints, labels);
  const costs = clobbers.map((name) => costOfClobbering(name, rules, position));
  const clobbered = [...new Set(costs.filter((cost) => typeof cost === "number"))];
  const references = pieces.filter((piece) => typeof piece !== "string");
  const isBlank = assembly.template.trim() === "";
  const places = choosePlaces(operands, {
    rules,
    legality: target.legality,
    word: pointer,
    named: new Set(references.map(({ operand }) => operand)),
    isBlank,
    clobberCount: clobbered.length,
    position,
  }).map((place) =>
    rules.word && place.kind === "register" && place.carrier.kind === "integer"
      ? { ...place, carrier: rules.word }
      : place
  );

  const stack = new StackOperands(values, places, operands, clobbers);
  const binding = new Binding(values, operands, places, clobbered, wantedAsSymbols(references, rules), stack);
  const spell = (reference: Reference): string =>
    stack.spell(reference, assembly.intelDialect) ?? spellOperand(reference, binding, assembly.intelDialect);
  const syntax = isBlank ? "" : inDialect(fillTemplate(pieces, spell), assembly, target, position);

  const stackPointer = target.machine?.registers.stackPointer;
  // Assembly takes the stack pointer as an operand to say that it calls.
  const calls = assembly.alignsStack || costs.includes("call") ||
    costsOfNames(operands, rules).some((cost) => cost === "call" || cost === stackPointer);
  const formOf = (lines: readonly string[], traits?: Traits): Form => {
    const text = lines.join("\n");
    return form(text, binding.collected.specs, {
      isInlineAssembly: true,
      writesFlags: true,
      // Even an empty set tells a peephole that it does not see all that happens.
      clobbers: [],
      control: calls ? "call" : undefined,
      needsFramePointer: stackPointer !== undefined && clobbered.includes(stackPointer),
      size: mostBytes(text, lowering),
      ...traits,
    });
  };
  // The flags must become outputs on every way out.
  const writtenAs = labels && binding.conditions.length > 0
    ? [formOf([syntax]), formOf(binding.conditions, { readsFlags: true })]
    : undefined;
  stack.push();
  const whole = formOf([syntax, ...binding.conditions], { writtenAs });
  return binding.results(b.node(Op.assembly, none, binding.collected.nodes, 0, { form: whole }));
}

function costOfClobbering(name: string, rules: AssemblyRules, position: Position): Cost {
  if (ALWAYS_FREE.includes(name)) return "nothing";
  return rules.clobbered(name) ??
    refuse(`Cannot compile inline assembly that clobbers "${name}": no such register is known`, position);
}

/** What the registers that operands ask for by name would cost to clobber. */
function costsOfNames(operands: readonly AssemblyOperand[], rules: AssemblyRules): Cost[] {
  const names = operands.flatMap(({ alternatives }) => alternatives.flat()).filter((code) => code[0] === "{");
  return names.flatMap((name) => rules.clobbered(name.slice(1, -1).toLowerCase()) ?? []);
}

/** The operands that the template names only in ways that want a symbol. */
function wantedAsSymbols(references: readonly Reference[], { symbolModifiers }: AssemblyRules): ReadonlySet<number> {
  const wanted = new Set(references.map(({ operand }) => operand));
  for (const { operand, modifier } of references) if (!symbolModifiers?.includes(modifier)) wanted.delete(operand);
  return wanted;
}

function fillTemplate(pieces: readonly TemplatePart[], spell: (reference: Reference) => string): string {
  return pieces.map((piece) => typeof piece === "string" ? piece : spell(piece)).join("");
}

function spellOperand({ operand, modifier }: Reference, binding: Binding, isIntel: boolean): string {
  const { b: { position }, lowering: { target } } = binding.values;
  const placed = binding.placed[operand] ?? refuse(`This inline assembly has no operand ${operand}`, position);
  // A label is written bare under any modifier.
  if (placed.kind === "symbol" && (binding.operands[operand].isLabel || modifier === "l")) return `{${placed.index}}`;
  return target.inlineAssembly!.spell(placed, modifier, isIntel) ??
    refuse(`Cannot apply the modifier "${modifier}" to operand ${operand} of this inline assembly`, position);
}

function inDialect(text: string, { intelDialect }: InlineAssembly, target: Target, at: Position): string {
  if (!intelDialect) {
    return target.inlineAssembly!.around?.join(`\n${text}\n`) ?? target.machine?.syntax.intel?.confine(text) ?? text;
  }
  const [enter, leave] = target.inlineAssembly!.intel ??
    refuse("Cannot compile inline assembly in Intel's syntax on this target", at);
  return `${enter}\n${text}\n${leave}`;
}
