/**
 * Keeps one of several identical blocks that never return, such as the error calls that inlining
 * scatters through a function. The others become empty and lead to it.
 *
 * @module
 */

import type { Instruction, MachineBlock, Operand } from "../../core/machine/code.ts";
import { controlOf, withExits } from "./exits.ts";

/** How many earlier blocks of one hash are tried. */
const MOST_RIVALS = 8;

function isDeadEnd(block: MachineBlock): boolean {
  return block.edges.length === 0 && controlOf(block) === "call" && !block.label && !block.landingPad;
}

function hashOf({ instructions }: MachineBlock): number {
  let hash = 0;
  for (const { operands } of instructions) {
    for (const operand of operands) {
      hash = Math.imul(hash, 31) + (typeof operand === "object" ? operand.symbol?.name.length ?? 0 : Number(operand)) |
        0;
    }
  }
  return hash;
}

function isSameOperand(a: Operand, b: Operand): boolean {
  if (typeof a !== "object" || typeof b !== "object") return a === b;
  return a.symbol === b.symbol && a.offset === b.offset && a.scale === b.scale && a.mode === b.mode &&
    a.constant === b.constant;
}

function isSameCode(a: readonly Instruction[], b: readonly Instruction[]): boolean {
  return a.length === b.length &&
    a.every(({ form, operands }, i) =>
      form === b[i].form && operands.every((operand, k) => isSameOperand(operand, b[i].operands[k]))
    );
}

export function shareDeadEnds(blocks: readonly MachineBlock[]): readonly MachineBlock[] {
  const kept = new Map<number, number[]>();
  return blocks.map((block, index) => {
    if (!isDeadEnd(block)) return block;
    const hash = hashOf(block), rivals = kept.get(hash) ?? [];
    const twin = rivals.find((rival) => isSameCode(blocks[rival].instructions, block.instructions));
    if (twin !== undefined) return withExits(block, [], [{ target: twin, arguments: [], probability: 1 }]);
    if (rivals.length < MOST_RIVALS) kept.set(hash, [...rivals, index]);
    return block;
  });
}
