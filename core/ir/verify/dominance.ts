/**
 * Checks that every value is defined on every path to each of its uses.
 *
 * Blocks are walked in dominator preorder, recording where each value becomes available. A definition
 * that dominates a use has then been seen before it, so one walk does for all but phis, whose operands
 * are used at the end of a predecessor and are checked afterwards. An `invoke` defines its result on
 * its normal edge. As in LLVM, unreachable code is exempt.
 *
 * @module
 */

import { type ControlFlow, dominates, NO_BLOCK } from "../../control_flow.ts";
import { type Position, refuse } from "../../refusal.ts";
import { type Body, type Phi, terminatorOf } from "../instruction.ts";
import type { Local } from "../value.ts";

export function verifyDominance(body: Body, flow: ControlFlow): void {
  const { blocks } = body, homes = new Array<number>(body.localCount).fill(NO_BLOCK), phis: [Phi, number][] = [];
  for (const parameter of body.parameters) homes[parameter.index] = 0;
  for (const block of flow.order) {
    const { instructions } = blocks[block];
    for (let at = 0; at < instructions.length; at++) {
      const instruction = instructions[at], { opcode, operands, result } = instruction;
      if (opcode === "phi") phis.push([instruction, block]);
      else {
        for (let i = 0; i < operands.length; i++) {
          const operand = operands[i];
          if (operand.kind !== "local") continue;
          const home = homes[operand.index];
          if (home !== block && !reaches(flow, home, block)) undominated(body, operand, instruction.position);
        }
      }
      if (result === undefined) continue;
      homes[result.index] = opcode === "invoke" ? blockAfterEdge(flow, block, instruction.targets[0]) : block;
    }
  }
  for (const [phi, block] of phis) {
    for (let i = 0; i < phi.operands.length; i++) {
      const operand = phi.operands[i], from = phi.blocks[i];
      if (operand.kind !== "local" || flow.rank[from] < 0 || reaches(flow, homes[operand.index], from)) continue;
      const edge = terminatorOf(blocks[from]);
      if (edge.result !== operand || edge.targets[0] !== block) undominated(body, operand, phi.position);
    }
  }
}

function reaches(flow: ControlFlow, home: number, block: number): boolean {
  return home !== NO_BLOCK && dominates(flow, home, block);
}

/** `to`, if it can only be entered by this edge. */
function blockAfterEdge(flow: ControlFlow, from: number, to: number): number {
  if (flow.dominator[to] !== from) return NO_BLOCK;
  return flow.predecessors[to].every((other) => other === from || dominates(flow, to, other)) ? to : NO_BLOCK;
}

function undominated(body: Body, local: Local, position: Position): never {
  refuse(`The definition of "%${body.localName(local)}" does not dominate this use`, position);
}
