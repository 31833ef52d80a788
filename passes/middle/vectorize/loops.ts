/**
 * The loop vectorizer. A counted innermost loop gets a vector loop in front of it, and is left with the remainder.
 *
 *     counting --> checking --> setup --> vector loop --> ending --> exit
 *         |            |                                    |         ^
 *         +------------+-------------> scalar loop <--------+         |
 *                                           +-------------------------+
 *
 * Each width is written out and priced by the target's table. The cheapest is kept, if it clearly beats the scalar loop.
 *
 * @module
 */

import type { Phi, Terminator } from "../../../core/ir/instruction.ts";
import { VOID } from "../../../core/ir/type.ts";
import type { LoopHints } from "../../../core/ir/metadata.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { VectorCosts } from "../../../core/target/vector_costs.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor, incomingFrom, withIncoming } from "../editor.ts";
import { closeLoops } from "../loops/close.ts";
import { nestOf } from "../loops/form.ts";
import { hintsOf, setHints } from "../loops/hints.ts";
import type { Loop, Nest } from "../loops/loop.ts";
import { Aliases } from "../memory/alias.ts";
import type { VectorCode } from "./code.ts";
import { costsFor } from "./costs.ts";
import { isCandidate, type Plan, planLoop } from "./plan.ts";
import { VectorLoop } from "./vector_loop.ts";

/** For a loop whose count is not known. */
const ASSUMED_TRIPS = 400;
/** The share of the scalar loop's cost, or of a narrower loop's, that a vector loop must get under. */
const OF_SCALAR = 0.8, OF_NARROWER = 0.92;
const HOPELESS = 1.5;
/** How many registers one value may take. */
const MOST_REGISTERS = 4;
/** Of skipping the vector loop, and of going on to it. */
const GUARD_WEIGHTS = [1, 7];
/** The vector loop is interleaved already, and the scalar one is short or rare. */
const FINISHED: LoopHints = { unroll: 1, vectorize: false };

/** The cost of all trips, as a share of the scalar loop's. */
function shareOf({ costs: { scalar, vector, fixed }, lanes, plan: { trips, needsScalarTrip } }: VectorLoop): number {
  const all = trips ?? ASSUMED_TRIPS;
  const spare = Number(needsScalarTrip);
  const left = spare + (trips === undefined ? (lanes - 1) / 2 : (trips - spare) % lanes);
  return (fixed + (all - left) / lanes * vector + left * scalar) / (all * scalar);
}

function chooseLanes(plan: Plan, costs: VectorCosts): number | undefined {
  const mostLanes = Math.min(plan.dependences.mostLanes, plan.trips ?? Infinity);
  const { vectorize, width } = hintsOf(plan.body.nest, plan.body.loop);
  let best: number | undefined;
  let bar = vectorize ? Infinity : OF_SCALAR;
  for (let lanes = 2; lanes <= mostLanes; lanes *= 2) {
    const candidate = new VectorLoop(plan, costs, lanes);
    const { cost, mostRegisters } = candidate.code;
    if (cost < Infinity && lanes === width) return lanes;
    if (cost === Infinity || mostRegisters > MOST_REGISTERS || mostRegisters === 0) break;
    const share = shareOf(candidate);
    if (share < bar) [best, bar] = [lanes, share * OF_NARROWER];
    // Once a register is full, more lanes only spread the cost of counting.
    if (width === undefined && (2 * mostRegisters > MOST_REGISTERS || mostRegisters > 1 && share > HOPELESS)) break;
  }
  return best;
}

/** Puts the vector loop in the function. Requires: the scalar loop is closed. */
function install(vector: VectorLoop): boolean {
  const { editor, nest, loop: { preheader, header, latch, exits: [exit] } } = vector.plan.body;
  const finals = new Map(nest.phisOf(exit).map((phi) => [phi.result, vector.finalValueOf(incomingFrom(phi, latch))]));
  if (vector.code.cost === Infinity || [...finals.values()].includes(undefined)) return false;

  const [counting, checking, setup, body, ending, resuming] = Array.from({ length: 6 }, () => editor.newBlock());
  const { position } = vector.counting;
  const fill = (block: number, code: VectorCode, condition: Value | undefined, yes: number, no = yes): void => {
    const isOpen = condition !== undefined && condition.kind !== "scalar";
    const branch = editor.make<Terminator>("br", VOID, isOpen ? [condition] : [], position);
    branch.targets = isOpen ? [yes, no] : [condition?.kind === "scalar" && condition.value === 0n ? no : yes];
    if (isOpen && yes === resuming) branch.weights = GUARD_WEIGHTS;
    editor.blocks[block].instructions.push(...code.instructions, branch);
  };
  for (const { phi, first, next } of vector.carried) {
    editor.blocks[body].instructions.push(withIncoming(phi, [first, next], [setup, body]));
  }
  editor.redirect(preheader, header, counting);
  fill(counting, vector.counting, vector.isTooShort, resuming, checking);
  fill(checking, vector.checking, vector.isUnsafe, resuming, setup);
  fill(setup, vector.setup, undefined, body);
  editor.blocks[body].instructions.push(...vector.code.instructions);
  fill(body, vector.stepping, vector.goesOn, body, ending);
  fill(ending, vector.ending, vector.isDone, exit, resuming);
  for (const block of [body, latch]) setHints(editor, block, FINISHED);
  editor.addIncoming(exit, ending, ({ result }) => finals.get(result)!);
  editor.mapPhis(header, (phi) => {
    const first = incomingFrom(phi, preheader);
    const resumed = editor.make<Phi>("phi", phi.type, [first, first, vector.resumed.get(phi.result!)!], position);
    resumed.blocks = [counting, checking, ending];
    editor.blocks[resuming].instructions.push(resumed);
    return withIncoming(phi, [resumed.result!, incomingFrom(phi, latch)], [resuming, latch]);
  });
  editor.blocks[resuming].instructions.push(editor.jump(header, position));
  return true;
}

/** Gives a way to plan the nest's loops, with the editor that the plans write for. */
function plannerFor(nest: Nest, costs: VectorCosts): [Editor, (loop: Loop) => Plan | undefined] {
  const editor = new Editor(nest.parsed, nest.context);
  let aliases: Aliases | undefined;
  return [editor, (loop) => planLoop(editor, nest, loop, costs, () => aliases ??= new Aliases(editor))];
}

export function vectorizeLoops(parsed: Parsed, context: Context): Parsed {
  const costs = costsFor(context.lowering);
  if (costs === undefined) return parsed;
  const nest = nestOf(parsed, context);
  const candidates = nest.loops.filter((loop) => isCandidate(nest, loop));
  if (candidates.length === 0) return parsed;

  const [, planTrial] = plannerFor(nest, costs);
  const widths = new Map<Loop, number>();
  for (const loop of candidates) {
    const plan = planTrial(loop);
    const lanes = plan && chooseLanes(plan, costs);
    if (lanes !== undefined) widths.set(loop, lanes);
  }
  if (widths.size === 0) return parsed;

  // Closing changes what later loops start from, so each is planned anew.
  const [editor, planClosed] = plannerFor(closeLoops(nest, [...widths.keys()]), costs);
  let isChanged = false;
  for (const [loop, lanes] of widths) {
    const plan = planClosed(loop);
    if (plan && lanes <= plan.dependences.mostLanes && install(new VectorLoop(plan, costs, lanes))) isChanged = true;
  }
  return isChanged ? editor.finish() : parsed;
}
