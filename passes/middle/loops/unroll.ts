/**
 * Partial unrolling of small counted loops, so that several trips share one test and one step of the counter.
 *
 * If the factor divides the trip count, the loop is just repeated in place. If not, a new loop goes first and takes the
 * trips in groups, and the old one takes the rest. That is always at least the last trip, so its exit stays as it is.
 *
 *     grouped = backEdges & -4
 *     if (grouped != 0) do { body; body; body; body } while (i != first + grouped)
 *     do body while (c)
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { scalarConstant } from "../../../core/ir/drafts.ts";
import type { Instruction, Phi } from "../../../core/ir/instruction.ts";
import { type IntegerType, integerType } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { asksForSize } from "../../../core/target/target.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor, incomingFrom, withIncoming } from "../editor.ts";
import { closeLoops } from "./close.ts";
import { callsOut, emitBranch, sizeOf } from "./copies.ts";
import { emitOnTrip } from "./delete.ts";
import { Evolution } from "./evolution.ts";
import { nestOf } from "./form.ts";
import { hintsOf, setHints } from "./hints.ts";
import type { Loop, Nest } from "./loop.ts";
import { newHeader, Repetition } from "./repeat.ts";
import { constantOf, type Site } from "./sum.ts";
import { backEdgesOf, constantBackEdges, emitBackEdges } from "./trips.ts";

/** The size that a loop is unrolled up to. */
const MOST_SIZE = 40;
const MOST_FACTOR = 4;
/** For a loop that asks for it. A whole function may grow by this much, and then by its own size. */
const MOST_SIZE_IF_ASKED = 2048;
const UNROLLED = { unroll: 1, vectorize: false };

interface Plan {
  readonly loop: Loop;
  readonly factor: number;
  /** Whether no trips are left for a second loop. */
  readonly isInPlace: boolean;
  /** Whether each copy keeps the latch's test. */
  readonly keepsTests: boolean;
}

function planFor(nest: Nest, loop: Loop): Plan | undefined {
  if (loop.height > 0) return undefined;
  const { unroll, wantsUnrolling, forbidsRemainder } = hintsOf(nest, loop);
  const size = Math.max(sizeOf(nest, loop.blocks), loop.blocks.length);
  const isAsked = unroll !== undefined || wantsUnrolling === true;
  let factor = unroll ?? MOST_FACTOR;
  if (factor * size > MOST_SIZE_IF_ASKED) return undefined;
  if (!isAsked) {
    while (factor * size > MOST_SIZE && factor > 1) factor /= 2;
    if (asksForSize(nest.context.lowering.function) || loop.blocks.length > 1) return undefined;
    if (!nest.every(loop, (each) => !callsOut(each))) return undefined;
  }
  if (factor === 1 || !loop.blocks.every((block) => nest.canCopy(block))) return undefined;

  const count = loop.exiting[0] === loop.latch ? backEdgesOf(new Evolution(nest, loop)) : undefined;
  const known = count && constantBackEdges(count);
  if (known !== undefined && (known + 1n) % BigInt(factor) === 0n) {
    return { loop, factor, isInPlace: true, keepsTests: false };
  }
  const canGroup = count !== undefined && !forbidsRemainder && (factor & factor - 1) === 0 &&
    factor < 2 ** (count.distance.bits - 1) &&
    (known === undefined || known > 2 * factor);
  return canGroup || isAsked ? { loop, factor, isInPlace: !canGroup, keepsTests: !canGroup } : undefined;
}

function unrollInPlace(editor: Editor, nest: Nest, { loop, factor, keepsTests }: Plan): void {
  const { block, values } = newHeader(editor, nest, loop, loop.preheader);
  editor.redirect(loop.preheader, loop.header, block);
  const repetition = new Repetition(editor, nest, loop, block, values);
  for (let trip = 1; trip <= factor; trip++) repetition.addTrip(keepsTests || trip === factor ? undefined : loop.latch);
  repetition.leadTo(block);
  repetition.feed(block, repetition.last);
  setHints(editor, repetition.last, UNROLLED);
}

/** Whether the header's phi has another value on each trip, where their number has that many bits. */
function tellsTripsApart(evolution: Evolution, phi: Phi, bits: number): boolean {
  const { nest, loop } = evolution;
  const affine = evolution.of(phi.result!);
  const step = affine && constantOf(affine.step);
  if (!step) return false;
  // Only what the exit tests is sure to be no poison. Were it to come round to a value again, the loop would never end.
  const tested = nest.definitionOf(nest.instructionsOf(loop.latch).at(-1)!.operands[0])!.operands;
  return affine.start.bits === bits && (tested.includes(phi.result!) || tested.includes(incomingFrom(phi, loop.latch)));
}

function unrollWithRemainder(editor: Editor, nest: Nest, { loop, factor }: Plan): void {
  const { preheader, header, latch } = loop;
  const evolution = new Evolution(nest, loop);
  const at = editor.terminatorOf(latch).position;
  const site: Site = { editor, list: [], at };
  const compare = (list: Instruction[], a: Value, b: Value): Value =>
    editor.compute(list, "icmp", integerType(1), [a, b], at, { indices: [Condition.ne] });
  const count = emitBackEdges(site, backEdgesOf(evolution)!);
  const type = count.type as IntegerType;
  const zero = scalarConstant(type, 0n);
  const frozen = count.kind === "scalar" ? count : editor.compute(site.list, "freeze", type, [count], at);
  const grouped = editor.compute(site.list, "and", type, [frozen, scalarConstant(type, BigInt(-factor))], at);
  const hasGroups = compare(site.list, grouped, zero);

  const [entry, bottom, rest] = [editor.newBlock(), editor.newBlock(), editor.newBlock()];
  const { block: top, values } = newHeader(editor, nest, loop, entry);
  const repetition = new Repetition(editor, nest, loop, top, values);
  for (let trip = 0; trip < factor; trip++) repetition.addTrip(latch);
  repetition.leadTo(bottom);
  repetition.feed(top, bottom);

  const { phis } = repetition;
  const counter = phis.findIndex((phi) => tellsTripsApart(evolution, phi, type.bits));
  const [before, after] = [entry, bottom].map((block) => editor.blocks[block].instructions);
  let goesOn: Value;
  if (counter >= 0) {
    const end = emitOnTrip({ editor, list: before, at }, evolution.of(phis[counter].result!)!, grouped);
    goesOn = compare(after, repetition.values[counter], end);
  } else {
    const left = editor.make<Phi>("phi", type, [], at);
    const fewer = editor.compute(after, "add", type, [left.result!, scalarConstant(type, BigInt(-factor))], at);
    editor.blocks[top].instructions.unshift(withIncoming(left, [grouped, fewer], [entry, bottom]));
    goesOn = compare(after, fewer, zero);
  }
  before.push(editor.jump(top, at));
  after.push(emitBranch(editor, goesOn, top, rest, at));
  editor.append(preheader, site.list);
  editor.setTerminator(preheader, emitBranch(editor, hasGroups, entry, rest, at));

  const resumed = phis.map((phi, i) =>
    withIncoming(editor.copy(phi, new Map()), [incomingFrom(phi, preheader), repetition.values[i]], [preheader, bottom])
  );
  editor.blocks[rest].instructions = [...resumed, editor.jump(header, at)];
  let i = 0;
  editor.mapPhis(header, (phi) => withIncoming(phi, [resumed[i++].result!, incomingFrom(phi, latch)], [rest, latch]));
  setHints(editor, bottom, UNROLLED);
  setHints(editor, latch, UNROLLED);
}

export function unrollLoops(parsed: Parsed, context: Context): Parsed {
  const open = nestOf(parsed, context);
  const plans: Plan[] = [];
  let budget: number | undefined;
  for (const loop of open.loops) {
    const plan = planFor(open, loop);
    if (plan === undefined) continue;
    budget ??= MOST_SIZE_IF_ASKED + sizeOf(open, open.parsed.flow.order);
    budget -= plan.factor * sizeOf(open, loop.blocks);
    if (budget >= 0) plans.push(plan);
  }
  if (plans.length === 0) return parsed;
  const nest = closeLoops(open, plans.map(({ loop }) => loop));
  const editor = new Editor(nest.parsed, context);
  for (const plan of plans) {
    if (plan.isInPlace) unrollInPlace(editor, nest, plan);
    else if (backEdgesOf(new Evolution(nest, plan.loop)) !== undefined) unrollWithRemainder(editor, nest, plan);
  }
  return editor.finish();
}
