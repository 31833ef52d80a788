/**
 * Puts loops in the shape that other passes expect: a preheader, one latch, and exits that nothing else leads to.
 *
 * An edge that unwinds or is indirect cannot be led through a new block. So a landing pad may stay a shared exit, and a
 * loop that is entered by such an edge is left as it is.
 *
 * @module
 */

import { firstFunclet, type Instruction, padOf, type Phi } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import { groupBy } from "../../../core/support/collections.ts";
import { dominates, NO_BLOCK } from "../../../core/support/control_flow.ts";
import { terminatorOf } from "../../../core/ir/instruction.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor, withIncoming } from "../editor.ts";
import { hasDirectEdges, hasLoops, heightsOf, MOST_HEIGHT, Nest } from "./loop.ts";

/** Leads each group of the target's predecessors through a new block, and gives those blocks. */
export function gatherEdges(editor: Editor, target: number, groups: readonly (readonly number[])[]): number[] {
  const { position } = editor.terminatorOf(groups[0][0]);
  const middles = groups.map(() => editor.newBlock());
  const gathered = new Set(groups.flat());
  editor.mapPhis(target, (phi) => {
    const incoming = new Map(phi.blocks.map((from, i) => [from, phi.operands[i]]));
    const kept = phi.blocks.filter((from) => !gathered.has(from));
    const merged = groups.map((group, i) =>
      merge(editor, editor.blocks[middles[i]].instructions, phi, group, group.map((from) => incoming.get(from)!))
    );
    return withIncoming(phi, [...kept.map((from) => incoming.get(from)!), ...merged], [...kept, ...middles]);
  });
  groups.forEach((group, i) => {
    editor.blocks[middles[i]].instructions.push(editor.jump(target, position));
    for (const from of new Set(group)) editor.redirect(from, target, middles[i]);
  });
  return middles;
}

function merge(editor: Editor, list: Instruction[], like: Phi, blocks: readonly number[], values: Value[]): Value {
  if (values.every((value) => value === values[0])) return values[0];
  const phi = editor.make<Phi>("phi", like.type, values, like.position);
  phi.blocks = blocks;
  list.push(phi);
  return phi.result!;
}

export function formLoops(parsed: Parsed, context: Context): Parsed {
  const { body, flow } = parsed;
  if (!hasLoops(parsed) || firstFunclet(body) !== undefined) return parsed;
  const heights = heightsOf(parsed);
  let editor: Editor | undefined;
  const gather = (target: number, groups: readonly (readonly number[])[]): number[] =>
    groups.length === 0 ? [] : gatherEdges(editor ??= new Editor(parsed, context), target, groups);

  /** The innermost loop that the edge leaves, if it is one to describe. */
  function loopLeft(from: number, to: number): number {
    const header = flow.loop[from];
    if (header === NO_BLOCK || heights[header] > MOST_HEIGHT || header === flow.loop[to]) return NO_BLOCK;
    return flow.loop[to] === to && flow.outerLoop[to] === header ? NO_BLOCK : header;
  }

  function isPreheader(block: number): boolean {
    if (block >= body.blocks.length) return true;
    const { opcode, targets } = terminatorOf(body.blocks[block]);
    return opcode === "br" && targets.length === 1;
  }

  for (const block of flow.order) {
    const sources = flow.predecessors[block];
    const isHeader = flow.loop[block] === block && heights[block] <= MOST_HEIGHT;
    if (sources.length < 2 || !isHeader && sources.every((from) => loopLeft(from, block) === NO_BLOCK)) continue;
    if (padOf(body.blocks[block]) || !sources.every((from) => hasDirectEdges(terminatorOf(body.blocks[from])))) {
      continue;
    }

    const byLoop = groupBy(sources, (from) => loopLeft(from, block));
    const staying = byLoop.get(NO_BLOCK) ?? [];
    byLoop.delete(NO_BLOCK);
    if (byLoop.size === 1 && staying.length === 0) continue;
    const leaving = [...byLoop.values()];
    const exits = gather(block, leaving);
    if (!isHeader) continue;

    const entries: number[] = [];
    const latches: number[] = [];
    for (const from of staying) (dominates(flow, block, from) ? latches : entries).push(from);
    exits.forEach((exit, i) => (dominates(flow, block, leaving[i][0]) ? latches : entries).push(exit));
    if (entries.length > 1 || !isPreheader(entries[0])) gather(block, [entries]);
    if (latches.length > 1) gather(block, [latches]);
  }
  return editor?.finish() ?? parsed;
}

/** The loops of the body once they are formed. That body is the nest's `parsed`. */
export function nestOf(parsed: Parsed, context: Context): Nest {
  const { latest } = context;
  if (latest.loops?.given !== parsed && latest.loops?.nest.parsed !== parsed) {
    latest.loops = { given: parsed, nest: new Nest(formLoops(parsed, context), context) };
  }
  return latest.loops.nest;
}
