/**
 * Makes a valid body of an editor's blocks. Dead code goes by mark and sweep, so cycles of unused phis go too.
 *
 * @module
 */

import { type Draft, redraft } from "../../core/ir/drafts.ts";
import {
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
import { intTable, listOf, pushAt } from "../../core/support/tables.ts";
import type { Parsed } from "../inspectors.ts";
import type { EditedBlock, Editor } from "./editor.ts";
import { isRemovable } from "./effects.ts";

/** By block: its number among the reachable ones, which keep their order, or `NO_BLOCK`. */
function numberReachable(editor: Editor): Int32Array {
  const numbers = intTable(editor.blocks.length, NO_BLOCK);
  const pending = [0];
  numbers[0] = 0;
  while (pending.length > 0) {
    const { targets } = editor.terminatorOf(pending.pop()!);
    for (let i = 0; i < targets.length; i++) {
      if (numbers[targets[i]] === NO_BLOCK) pending.push(targets[i]);
      numbers[targets[i]] = 0;
    }
  }
  for (let block = 0, count = 0; block < numbers.length; block++) if (numbers[block] === 0) numbers[block] = count++;
  return numbers;
}

function keepTheirNumbers(blocks: readonly number[], numbers: Int32Array): boolean {
  for (let i = 0; i < blocks.length; i++) if (numbers[blocks[i]] !== blocks[i]) return false;
  return true;
}

function numbersOf(blocks: readonly number[], numbers: Int32Array): number[] {
  const result = blocks.slice();
  for (let i = 0; i < result.length; i++) result[i] = numbers[result[i]];
  return result;
}

function renumbered(exit: Terminator | Call, numbers: Int32Array): Terminator | Call {
  if (keepTheirNumbers(exit.targets, numbers)) return exit;
  const draft = redraft(exit, exit.operands);
  draft.targets = numbersOf(exit.targets, numbers);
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
  draft.blocks = numbersOf(edges, numbers);
  return draft;
}

/** By block: where its edges come from, if it has phis. */
function edgesIntoJoins(editor: Editor, numbers: Int32Array): (number[] | undefined)[] {
  const edgesInto = listOf<number[] | undefined>(numbers.length);
  for (let block = 0; block < numbers.length; block++) {
    if (numbers[block] === NO_BLOCK) continue;
    for (const target of editor.terminatorOf(block).targets) {
      if (editor.blocks[target].instructions[0].opcode === "phi") pushAt(edgesInto, target, block);
    }
  }
  return edgesInto;
}

/** The reachable blocks, with their operands resolved and their edges renumbered. The editor's lists become theirs. */
function reachableBlocks(editor: Editor, numbers: Int32Array): EditedBlock[] {
  const edgesInto = edgesIntoJoins(editor, numbers);
  const scratch = listOf<Value>(numbers.length);
  const blocks = listOf<EditedBlock>(0);
  for (let block = 0; block < numbers.length; block++) {
    if (numbers[block] === NO_BLOCK) continue;
    const { instructions } = editor.blocks[block];
    const last = instructions.length - 1;
    for (let i = 0; i <= last; i++) {
      const each = instructions[i];
      instructions[i] = editor.current(
        each.opcode === "phi" ? fitted(each, edgesInto[block]!, numbers, scratch) : each,
      );
    }
    instructions[last] = renumbered(instructions[last] as Terminator | Call, numbers);
    blocks.push(editor.blocks[block]);
  }
  return blocks;
}

/** Clears the operands in `unmarked`, and lists their instructions to be followed in turn. */
function mark({ operands }: Instruction, unmarked: (Instruction | undefined)[], pending: Instruction[]): void {
  for (let i = 0; i < operands.length; i++) {
    const operand = operands[i];
    if (operand.kind !== "local" || unmarked[operand.index] === undefined) continue;
    pending.push(unmarked[operand.index]!);
    unmarked[operand.index] = undefined;
  }
}

/** By local: its instruction, if that could go and nothing that stays uses it. */
function findDead(blocks: readonly EditedBlock[], { localCount, context }: Editor): (Instruction | undefined)[] {
  const unmarked = listOf<Instruction | undefined>(localCount);
  const pending = listOf<Instruction>(0);
  for (let block = 0; block < blocks.length; block++) {
    const { instructions } = blocks[block];
    for (let i = 0; i < instructions.length; i++) {
      const instruction = instructions[i];
      if (!isRemovable(instruction, context)) pending.push(instruction);
      else if (instruction.result !== undefined) unmarked[instruction.result.index] = instruction;
    }
  }
  while (pending.length > 0) mark(pending.pop()!, unmarked, pending);
  return unmarked;
}

function sweep(blocks: readonly EditedBlock[], editor: Editor): void {
  const dead = findDead(blocks, editor);
  for (let block = 0; block < blocks.length; block++) {
    const { instructions } = blocks[block];
    let count = 0;
    for (let i = 0; i < instructions.length; i++) {
      const each = instructions[i];
      const isDead = each.result !== undefined
        ? dead[each.result.index] !== undefined
        : each.opcode === "call" && isRemovable(each, editor.context);
      if (!isDead) instructions[count++] = each;
    }
    if (count < instructions.length) blocks[block].instructions = instructions.slice(0, count);
  }
}

/** An exit keeps its very list of targets until one of them changes. */
function hasSameEdges(blocks: readonly EditedBlock[], { blocks: olds }: Body): boolean {
  return blocks.length === olds.length &&
    blocks.every((block, i) => terminatorOf(block).targets === terminatorOf(olds[i]).targets);
}

/** Ensures: the editor is spent. */
export function tidy(editor: Editor): Parsed {
  const old = editor.parsed.body;
  const numbers = numberReachable(editor);
  const blocks = reachableBlocks(editor, numbers);
  sweep(blocks, editor);
  const flow = hasSameEdges(blocks, old)
    ? editor.parsed.flow
    : analyzeControlFlow(blocks.map((block) => terminatorOf(block).targets));
  const body: Body = {
    parameters: old.parameters,
    blocks,
    localCount: editor.localCount,
    localName: old.localName,
    debug: editor.provenance?.finish(blocks, flow, numbers, editor.resolve.bind(editor)),
  };
  return { body, flow };
}
