/**
 * How control leaves a block of machine code.
 *
 * @module
 */

import type { Instruction, MachineBlock, MachineEdge } from "../../core/machine/code.ts";
import type { Form } from "../../core/machine/form.ts";
import type { Branching } from "../../core/machine/machine.ts";

export function controlOf({ instructions }: MachineBlock): Form["control"] {
  return instructions.length === 0 ? undefined : instructions[instructions.length - 1].form.control;
}

export function onlyJumps({ instructions, edges, label, landingPad }: MachineBlock): boolean {
  return instructions.length === 0 && edges.length === 1 && !label && !landingPad;
}

/** Front ends send all of a function's computed gotos through one such block. */
export function isDispatcher(block: MachineBlock, blocks: readonly MachineBlock[]): boolean {
  return controlOf(block) === "indirect" && block.edges.length > 1 && blocks[block.edges[0].target].label !== undefined;
}

/** Call frame information, which takes no bytes. */
export function isDirective({ form }: Instruction): boolean {
  return form.syntax.startsWith(".cfi");
}

/** The edge taken on running past the block's last instruction: by falling through, or else by a jump. */
export function onwardEdge(block: MachineBlock): MachineEdge | undefined {
  const control = controlOf(block);
  return control === "indirect" ? undefined : block.edges[control === "branch" ? 1 : 0];
}

/** The block with other contents. Spelled out because a spread costs several times as much. */
export function withExits(
  block: MachineBlock,
  instructions: readonly Instruction[],
  edges: readonly MachineEdge[],
): MachineBlock {
  const { parameters, frequency, loopDepth, label, unwinds, landingPad } = block;
  return { parameters, instructions, edges, frequency, loopDepth, label, unwinds, landingPad };
}

export function retarget(edge: MachineEdge, target: number): MachineEdge {
  return target === edge.target ? edge : { target, arguments: edge.arguments, probability: edge.probability };
}

export function invertBranch(block: MachineBlock, branching: Branching): MachineBlock {
  const { instructions, edges } = block;
  return withExits(block, instructions.with(-1, branching.invert(instructions.at(-1)!)), [edges[1], edges[0]]);
}
