/**
 * Jumps. `b` reaches 128 KiB, and in a larger function every jump starts out as a long one.
 *
 * @module
 */

import {
  block,
  type Branching,
  type Code,
  type Features,
  flipping,
  form,
  type Instruction,
  makeAt,
  withBlocks,
  withInstructions,
} from "../kit/mod.ts";
import { transfer } from "./forms.ts";
import { REACH } from "./patterns/control.ts";

const INSTRUCTION_BYTES = 4;

const SHORT = transfer("b {0}", [block], { reach: REACH });
const ABSOLUTE = transfer("j {0}", [block], {});
/** Only a call tells code where it is. The return address waits in LO, which is dead between blocks. */
const RELATIVE = form(
  [
    "mtlo $ra",
    "lui $at, %hi({0}-.-12)",
    "bal 1f",
    "addiu $at, $at, %lo({0}-.-4)",
    "1:",
    "addu $at, $at, $ra",
    "jr $at",
    "mflo $ra",
  ].join("\n"),
  [block],
  { size: 7 * INSTRUCTION_BYTES },
);

export function branchingFor(features: Features): Branching {
  const longJump = features.has("absolute") ? ABSOLUTE : RELATIVE;
  return { jump: SHORT, longJump, invert: flipping(1), instructionBytes: INSTRUCTION_BYTES };
}

function mostBytes({ form }: Instruction): number {
  return form.size ?? form.template.mostStatements * INSTRUCTION_BYTES;
}

/** Makes the long jumps short that need not be long. Nothing grows, so every branch stays within its reach. */
export function shortenJumps(code: Code): Code {
  if (!code.blocks.some(({ instructions }) => instructions.at(-1)?.form === RELATIVE)) return code;
  const starts = [0];
  for (const { instructions } of code.blocks) {
    starts.push(instructions.reduce((offset, each) => offset + mostBytes(each), starts.at(-1)!));
  }
  const blocks = code.blocks.map((each, index) => {
    const last = each.instructions.at(-1);
    if (last?.form !== RELATIVE) return each;
    const target = last.operands[0] as number;
    if (Math.abs(starts[target] - starts[index + 1]) + mostBytes(last) >= REACH) return each;
    return withInstructions(each, each.instructions.with(-1, makeAt(last.position, SHORT, target)));
  });
  return withBlocks(code, blocks);
}
