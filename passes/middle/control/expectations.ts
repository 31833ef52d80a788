/**
 * Turns `llvm.expect` into the weights of the branch that depends on it, and removes the call.
 *
 * @module
 */

import { redraft } from "../../../core/ir/drafts.ts";
import type { Instruction, Terminator } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { Parsed } from "../../inspectors.ts";
import { calledIntrinsic } from "../calls/intrinsics.ts";
import type { Context } from "../context.ts";
import { Editor } from "../editor.ts";
import { fold } from "../simplify/fold.ts";
import { wayFor } from "./exits.ts";

const LIKELY = 2000 / 2001;
const TOTAL_WEIGHT = 2 ** 20;

interface Expectation {
  readonly value: Value;
  readonly chance: number;
}

function isExpect(instruction: Instruction): boolean {
  const name = instruction.opcode === "call" ? calledIntrinsic(instruction) : undefined;
  const { type, operands } = instruction;
  return (name === "expect" && operands.length === 3 || name === "expect.with.probability" && operands.length === 4) &&
    type.kind === "integer" && operands[1].type === type && operands[2].type === type;
}

function statedBy({ operands: [, , value, stated] }: Instruction): Expectation {
  const chance = stated?.kind === "scalar" ? new Float64Array(BigInt64Array.of(stated.value).buffer)[0] : LIKELY;
  return { value, chance: chance >= 0 && chance <= 1 ? chance : LIKELY };
}

function weighted(exit: Terminator, { value, chance }: Expectation): Terminator {
  const way = wayFor(exit, value);
  if (way === undefined || exit.weights !== undefined) return exit;
  const draft = redraft(exit, exit.operands);
  const rest = (1 - chance) / (exit.targets.length - 1);
  draft.weights = exit.targets.map((_, i) => 1 + Math.round(TOTAL_WEIGHT * (i === way ? chance : rest)));
  return draft;
}

export function lowerExpectations(parsed: Parsed, context: Context): Parsed {
  if (!parsed.body.blocks.some(({ instructions }) => instructions.some(isExpect))) return parsed;
  const editor = new Editor(parsed, context);
  const expected = new Map<Value | undefined, Expectation>();
  for (const block of parsed.flow.order) {
    editor.blocks[block].instructions = editor.blocks[block].instructions.flatMap((each) => {
      if (isExpect(each)) {
        expected.set(each.result, statedBy(each));
        editor.replace(each.result!, each.operands[1]);
        return [];
      }
      const given = expected.get(each.operands[0]);
      if (given === undefined) return [each];
      if (each.opcode === "br" || each.opcode === "switch") return [weighted(each, given)];
      const isFollowed = ["icmp", "xor", "zext", "sext", "trunc"].includes(each.opcode);
      const value = isFollowed ? fold(redraft(each, each.operands.with(0, given.value)), context) : undefined;
      if (value?.kind === "scalar") expected.set(each.result, { value, chance: given.chance });
      return [each];
    });
  }
  return editor.finish();
}
