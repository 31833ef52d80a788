/**
 * Makes a valid body of an editor's blocks. Dead code goes by mark and sweep, so cycles of unused phis go too.
 *
 * @module
 */

import { type Draft, redraft } from "../../core/ir/drafts.ts";
import {
  type BasicBlock,
  type Body,
  type Call,
  type CatchSwitch,
  type Instruction,
  type Phi,
  type Terminator,
  terminatorOf,
} from "../../core/ir/instruction.ts";
import type { Value } from "../../core/ir/value.ts";
import { analyzeControlFlow, NO_BLOCK } from "../../core/support/control_flow.ts";
import { intTable } from "../../core/support/tables.ts";
import type { Parsed } from "../inspectors.ts";
import type { Editor } from "./editor.ts";
import { isRemovable } from "./effects.ts";

/** By block: its number among the reachable ones, which keep their order, or `NO_BLOCK`. */
function numberReachable(editor: Editor): Int32Array {
  const numbers = intTable(editor.blocks.length, NO_BLOCK);
  const pending = [0];
  numbers[0] = 0;
  while (pending.length > 0) {
    for (const target of editor.terminatorOf(pending.pop()!).targets) {
      if (numbers[target] === NO_BLOCK) pending.push(target);
      numbers[target] = 0;
    }
  }
  for (let block = 0, count = 0; block < numbers.length; block++) if (numbers[block] === 0) numbers[block] = count++;
  return numbers;
}

function renumbered(exit: Terminator | Call, numbers: Int32Array): Terminator | Call {
  if (exit.targets.every((target) => numbers[target] === target)) return exit;
  const draft = redraft(exit, exit.operands);
  draft.targets = exit.targets.map((target) => numbers[target]);
  if (exit.opcode === "catchswitch") {
    (draft as Draft<CatchSwitch>).blocks = draft.targets.slice(0, (exit as CatchSwitch).blocks.length);
  }
  return draft;
}

/** The phi with one operand for each edge. `scratch` is a table by block. */
function fitted(phi: Phi, edges: readonly number[], numbers: Int32Array, scratch: Value[]): Phi {
  const { blocks, operands } = phi;
  if (blocks.length === edges.length && blocks.every((from, i) => from === edges[i] && numbers[from] === from)) {
    return phi;
  }
  for (let i = 0; i < blocks.length; i++) scratch[blocks[i]] = operands[i];
  const draft = redraft(phi, edges.map((from) => scratch[from]));
  draft.blocks = edges.map((from) => numbers[from]);
  return draft;
}

/** The reachable blocks, with their operands resolved and their edges renumbered. */
function reachableBlocks(editor: Editor, numbers: Int32Array): BasicBlock[] {
  const edgesInto = editor.blocks.map((): number[] => []);
  for (let block = 0; block < numbers.length; block++) {
    if (numbers[block] === NO_BLOCK) continue;
    for (const target of editor.terminatorOf(block).targets) edgesInto[target].push(block);
  }
  const scratch = new Array<Value>(numbers.length);
  const blocks: BasicBlock[] = [];
  editor.blocks.forEach(({ name, instructions }, block) => {
    if (numbers[block] === NO_BLOCK) return;
    const list = instructions.map((each) =>
      editor.current(each.opcode === "phi" ? fitted(each, edgesInto[block], numbers, scratch) : each)
    );
    list[list.length - 1] = renumbered(list[list.length - 1] as Terminator | Call, numbers);
    blocks.push({ name, instructions: list });
  });
  return blocks;
}

function withoutDeadCode(blocks: readonly BasicBlock[], { localCount, context }: Editor): BasicBlock[] {
  const unmarked = new Array<Instruction | undefined>(localCount).fill(undefined);
  const pending: Instruction[] = [];
  for (const { instructions } of blocks) {
    for (const instruction of instructions) {
      if (!isRemovable(instruction, context)) pending.push(instruction);
      else if (instruction.result) unmarked[instruction.result.index] = instruction;
    }
  }
  while (pending.length > 0) {
    for (const operand of pending.pop()!.operands) {
      if (operand.kind !== "local" || unmarked[operand.index] === undefined) continue;
      pending.push(unmarked[operand.index]!);
      unmarked[operand.index] = undefined;
    }
  }
  const isLive = (instruction: Instruction): boolean =>
    instruction.result ? unmarked[instruction.result.index] === undefined : !isRemovable(instruction, context);
  return blocks.map(({ name, instructions }) => ({ name, instructions: instructions.filter(isLive) }));
}

export function tidy(editor: Editor): Parsed {
  const old = editor.parsed.body;
  const numbers = numberReachable(editor);
  const blocks = withoutDeadCode(reachableBlocks(editor, numbers), editor);
  const flow = analyzeControlFlow(blocks.map((block) => terminatorOf(block).targets));
  const body: Body = {
    parameters: old.parameters,
    blocks,
    localCount: editor.localCount,
    localName: (local) => local.index < old.localCount ? old.localName(local) : `t.${local.index}`,
    debug: editor.provenance?.finish(blocks, flow, numbers, (value) => editor.resolve(value)),
  };
  return { body, flow };
}
