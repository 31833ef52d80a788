/**
 * Replaces a jump to a tiny returning block with a copy of that block.
 *
 * @module
 */

import type { Instruction, MachineBlock } from "../../core/machine/code.ts";
import { controlOf, isDirective, withExits } from "./exits.ts";

/** Counting the return. Any more would outgrow the jump by too much. */
const MOST_COPIED = 3;
const DEFINES_LABEL = /:(\s|$)/;

function isTinyReturn(block: MachineBlock): boolean {
  if (controlOf(block) !== "return" || block.instructions.some(({ form }) => form.isInlineAssembly)) return false;
  const real = block.instructions.filter((instruction) => !isDirective(instruction));
  const isCopyable = ({ form }: Instruction): boolean => form.control !== "call" && !DEFINES_LABEL.test(form.syntax);
  return real.length <= MOST_COPIED && real.every(isCopyable);
}

/** Changes `blocks`, and gives the order without the blocks that nothing reaches any more. */
export function copyReturns(blocks: MachineBlock[], order: readonly number[]): readonly number[] {
  const isTiny = new Array<boolean | undefined>(blocks.length), isReached = new Array<boolean>(blocks.length);
  const originals = blocks.slice();
  order.forEach((index, place) => {
    const block = blocks[index], { edges } = block;
    const jumps = edges.length === 1 && edges[0].target !== order[place + 1] && controlOf(block) !== "indirect";
    if (jumps && (isTiny[edges[0].target] ??= isTinyReturn(originals[edges[0].target]))) {
      blocks[index] = withExits(block, block.instructions.concat(originals[edges[0].target].instructions), []);
    } else for (const { target } of edges) isReached[target] = true;
  });
  return order.filter((index) => index === 0 || isReached[index] || blocks[index].label);
}
