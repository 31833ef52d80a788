/**
 * How control leaves a block of machine code.
 *
 * @module
 */

import type { Instruction, MachineBlock, MachineEdge } from "../../../core/machine/code.ts";
import type { Form } from "../../../core/machine/form.ts";

export function controlOf({ instructions }: MachineBlock): Form["control"] {
  return instructions.length === 0 ? undefined : instructions[instructions.length - 1].form.control;
}

export function onlyJumps({ instructions, edges, label, landingPad }: MachineBlock): boolean {
  return instructions.length === 0 && edges.length === 1 && !label && !landingPad;
}

export function isCopyable({ form }: Instruction): boolean {
  if (form.control === "call" || form.isInlineAssembly) return false;
  return form.isDuplicable || !form.template.definesLabel;
}

export function retarget(edge: MachineEdge, target: number): MachineEdge {
  if (target === edge.target) return edge;
  return { kind: edge.kind, target, arguments: edge.arguments, probability: edge.probability };
}

/** Writes the instructions into the list, and gives the index after the last. */
export function copyInto(list: Instruction[], at: number, instructions: readonly Instruction[]): number {
  for (let i = 0; i < instructions.length; i++) list[at + i] = instructions[i];
  return at + instructions.length;
}
