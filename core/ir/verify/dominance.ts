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

import { type ControlFlow, dominates, NO_BLOCK } from "../../support/control_flow.ts";
import { type Position, refuse } from "../../support/refusal.ts";
import { intTable } from "../../support/tables.ts";
import { type Body, type Phi, terminatorOf } from "../instruction.ts";
import type { Local } from "../value.ts";

export function verifyDominance(body: Body, flow: ControlFlow): void {
  const { blocks } = body;
  const { order } = flow;
  const homes = intTable(body.localCount, NO_BLOCK);
  for (let i = 0; i < body.parameters.length; i++) homes[body.parameters[i].index] = 0;
  for (let rank = 0; rank < order.length; rank++) {
    const block = order[rank];
    const { instructions } = blocks[block];
    for (let at = 0; at < instructions.length; at++) {
      const instruction = instructions[at];
      const { opcode, operands, result } = instruction;
      if (opcode !== "phi") {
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
  for (let rank = 1; rank < order.length; rank++) {
    const block = order[rank];
    const { instructions } = blocks[block];
    for (let at = 0; instructions[at].opcode === "phi"; at++) {
      verifyPhi(body, flow, homes, instructions[at] as Phi, block);
    }
  }
}

function verifyPhi(body: Body, flow: ControlFlow, homes: Int32Array, phi: Phi, block: number): void {
  for (let i = 0; i < phi.operands.length; i++) {
    const operand = phi.operands[i];
    const from = phi.blocks[i];
    if (operand.kind !== "local" || flow.rank[from] < 0 || reaches(flow, homes[operand.index], from)) continue;
    const edge = terminatorOf(body.blocks[from]);
    if (edge.result !== operand || edge.targets[0] !== block) undominated(body, operand, phi.position);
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
