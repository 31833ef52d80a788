/**
 * The rules on how funclets nest. Each pad names its parent, so the pads form a tree under `none`. An exception may
 * leave any number of pads, but then enters only one.
 *
 * Requires: blocks and dominance have been verified.
 *
 * @module
 */

import { analyzeControlFlow, dominates } from "../../support/control_flow.ts";
import { refuse } from "../../support/refusal.ts";
import { type Body, type CatchSwitch, type Instruction, isFuncletPad, padOf, terminatorOf } from "../instruction.ts";
import type { Value } from "../value.ts";

const OUTSIDE_OR_PAD = ["none", "catchpad", "cleanuppad"];

/** What the token of each instruction may be. */
const TOKENS: Readonly<Record<string, readonly string[] | undefined>> = {
  catchswitch: OUTSIDE_OR_PAD,
  cleanuppad: OUTSIDE_OR_PAD,
  catchpad: ["catchswitch"],
  catchret: ["catchpad"],
  cleanupret: ["cleanuppad"],
  call: OUTSIDE_OR_PAD,
  invoke: OUTSIDE_OR_PAD,
};

function invalid({ opcode, position }: Instruction, rule: string): never {
  refuse(`Invalid ${opcode}: ${rule}`, position);
}

function tokenOf(instruction: Instruction): Value | undefined {
  return instruction.opcode === "call" || instruction.opcode === "invoke"
    ? instruction.funclet
    : instruction.operands[0];
}

export function verifyFunclets({ blocks }: Body): void {
  /** Number 0 stands for `none`. */
  const pads = [undefined, ...blocks.map(padOf).filter((pad) => pad !== undefined && isFuncletPad(pad))];
  const numbers = new Map<Value | undefined, number>(pads.map((pad, i) => [pad?.result, i]));

  function parentOf(instruction: Instruction): number {
    const token = tokenOf(instruction);
    const number = token?.kind === "zero" ? 0 : numbers.get(token);
    const allowed = TOKENS[instruction.opcode]!;
    if (number !== undefined && allowed.includes(pads[number]?.opcode ?? "none")) return number;
    return invalid(instruction, `its token must come from ${allowed.join(" or ")}`);
  }

  const children = pads.map((): number[] => []);
  pads.forEach((pad, i) => pad && children[parentOf(pad)].push(i));
  const tree = analyzeControlFlow(children);
  const circular = pads.find((_, i) => tree.rank[i] < 0);
  if (circular) invalid(circular, "it lies within itself");

  for (const block of blocks) {
    for (const instruction of block.instructions) if (TOKENS[instruction.opcode]) parentOf(instruction);
    const exit = terminatorOf(block);
    for (const pad of exit.targets.flatMap((target) => padOf(blocks[target]) ?? [])) {
      if (pad.opcode === "landingpad") invalid(pad, "its function has funclets");
      if (pad.opcode === "catchpad") {
        if (pad.operands[0] !== (exit as CatchSwitch).result) invalid(pad, "only its own catchswitch may lead to it");
        continue;
      }
      const from = exit.opcode === "cleanupret" ? parentOf(pads[parentOf(exit)]!) : parentOf(exit);
      if (!dominates(tree, parentOf(pad), from)) invalid(exit, "it unwinds to a pad within one that it is not in");
    }
  }
}
