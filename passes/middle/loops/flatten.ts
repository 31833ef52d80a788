/**
 * Full unrolling: a loop with a small constant trip count becomes that many copies of its body.
 *
 * Its counters become constants, so it is charged only for what does not then fold. It runs twice. The early run takes
 * loops that stand in the way of other passes, above all those that index a local array; the late run takes those that
 * the vectorizer has left.
 *
 * @module
 */

import type { Instruction } from "../../../core/ir/instruction.ts";
import { VOID } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { asksForSize } from "../../../core/target/target.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor, incomingFrom } from "../editor.ts";
import { closeLoops } from "./close.ts";
import { callsOut, costOf, sizeOf } from "./copies.ts";
import { Evolution } from "./evolution.ts";
import { nestOf } from "./form.ts";
import { hintsOf } from "./hints.ts";
import type { Loop, Nest } from "./loop.ts";
import { Repetition } from "./repeat.ts";
import { backEdgesUntil, constantBackEdges } from "./trips.ts";

const MOST_TRIPS = 64;
const MOST_SIZE = 160;
/** For a loop that indexes a local array or a constant table, whose accesses may then go. */
const MOST_SIZE_WITH_TABLES = 400;
/** For a loop that asks for it. A whole function may grow by this much, and then by its own size. */
const MOST_SIZE_IF_ASKED = 8192;
/** A loop with more trips than this is left for the vectorizer to see. */
const MOST_EARLY_TRIPS = 4;
const MOST_ROUNDS = 3;

interface Plan {
  readonly loop: Loop;
  /** The block that it is left from on the last trip, if not before. */
  readonly exiting: number;
  readonly trips: number;
  readonly size: number;
}

function boundOf(nest: Nest, loop: Loop): Pick<Plan, "exiting" | "trips"> | undefined {
  const evolution = new Evolution(nest, loop);
  let bound: Pick<Plan, "exiting" | "trips"> | undefined;
  for (const exiting of loop.exiting) {
    const count = backEdgesUntil(evolution, exiting);
    const trips = Number((count && constantBackEdges(count)) ?? Infinity) + 1;
    if (trips < (bound?.trips ?? Infinity)) bound = { exiting, trips };
  }
  return bound;
}

/** What is left of one trip once the counters are constants. */
class Remains {
  size = 0;
  usesTables = false;
  callsOut = false;
  /** Constants, and constant offsets from a fixed address. */
  readonly #known = new Map<Value, "number" | "table" | "address">();

  constructor(readonly nest: Nest, readonly loop: Loop) {
    const evolution = new Evolution(nest, loop);
    for (const phi of nest.phisOf(loop.header)) {
      const step = evolution.of(phi.result!)?.step;
      if (step?.terms.length !== 0) continue;
      const first = incomingFrom(phi, loop.preheader);
      if (phi.type.kind === "pointer") this.#known.set(phi.result!, this.#isTable(first) ? "table" : "address");
      else if (first.kind === "scalar") this.#known.set(phi.result!, "number");
    }
    for (const block of loop.blocks) for (const instruction of nest.instructionsOf(block)) this.#add(instruction);
  }

  #isTable(pointer: Value): boolean {
    let definition = this.nest.definitionOf(pointer);
    for (let depth = 0; definition?.opcode === "getelementptr" && depth < 4; depth++) {
      if (!definition.operands.slice(1).every(({ kind }) => kind === "scalar")) return false;
      definition = this.nest.definitionOf(pointer = definition.operands[0]);
    }
    return definition?.opcode === "alloca" ||
      pointer.kind === "global" && pointer.global.kind === "variable" && pointer.global.isConstant;
  }

  #add(instruction: Instruction): void {
    const { opcode, operands, result, type } = instruction;
    const isNumber = (value: Value): boolean => value.kind !== "local" || this.#known.get(value) === "number";
    this.callsOut ||= callsOut(instruction);
    if (opcode === "phi") return;
    if (opcode === "getelementptr" && operands.slice(1).every(isNumber)) {
      const base = this.#known.get(operands[0]);
      this.#known.set(
        result!,
        base === "table" || base === undefined && this.#isTable(operands[0]) ? "table" : "address",
      );
    } else if ((opcode === "load" || opcode === "store") && this.#known.get(operands.at(-1)!) === "table") {
      this.usesTables = true;
      this.size++;
    } else if (
      opcode === "load" || opcode === "call" || opcode === "invoke" || opcode === "store" || !operands.every(isNumber)
    ) {
      this.size += costOf(instruction);
    } else if (type !== VOID) this.#known.set(result!, "number");
  }
}

function planFor(nest: Nest, loop: Loop, isEarly: boolean): Plan | undefined {
  const whole = sizeOf(nest, loop.blocks);
  const bound = loop.height === 0 && whole <= MOST_SIZE_IF_ASKED ? boundOf(nest, loop) : undefined;
  if (bound === undefined || !loop.blocks.every((block) => nest.canCopy(block))) return undefined;
  const { trips } = bound;
  if (trips === 1) return { loop, ...bound, size: 0 };
  const { unroll, wantsUnrolling, vectorize, width } = hintsOf(nest, loop);
  if (unroll !== undefined && unroll < trips || isEarly && (vectorize || width)) return undefined;
  const plan = { loop, ...bound, size: trips * Math.max(whole, loop.blocks.length) };
  if (unroll !== undefined || wantsUnrolling) return plan.size <= MOST_SIZE_IF_ASKED ? plan : undefined;
  if (trips > MOST_TRIPS || plan.size > 4 * MOST_SIZE_WITH_TABLES) return undefined;

  const { size, usesTables, callsOut } = new Remains(nest, loop);
  if (trips * size <= whole) return plan;
  if (asksForSize(nest.context.lowering.function) || isEarly && !usesTables && trips > MOST_EARLY_TRIPS) {
    return undefined;
  }
  let most = MOST_SIZE;
  if (usesTables && !callsOut) most = MOST_SIZE_WITH_TABLES;
  else if (callsOut || loop.exiting.length > 1) most /= 4;
  // A loop that is in no other is likely to run only once.
  else if (!isEarly && nest.parsed.flow.loopDepth[loop.header] === 1) most /= 2;
  return trips * size <= most ? plan : undefined;
}

function flatten(editor: Editor, nest: Nest, { loop, exiting, trips }: Plan): void {
  const repetition = new Repetition(editor, nest, loop, loop.preheader);
  for (let trip = 1; trip <= trips; trip++) repetition.addTrip(exiting, trip < trips);
}

function flattenLoops(parsed: Parsed, context: Context, isEarly: boolean): Parsed {
  let budget: number | undefined;
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const open = nestOf(parsed, context);
    const plans: Plan[] = [];
    for (const loop of open.loops) {
      const plan = planFor(open, loop, isEarly);
      if (plan === undefined) continue;
      budget ??= MOST_SIZE_IF_ASKED + sizeOf(open, open.parsed.flow.order);
      if (plan.size > budget) continue;
      budget -= plan.size;
      plans.push(plan);
    }
    if (plans.length === 0) break;
    const nest = closeLoops(open, plans.map(({ loop }) => loop));
    const editor = new Editor(nest.parsed, context);
    for (const plan of plans) flatten(editor, nest, plan);
    parsed = editor.finish();
    if (plans.every(({ loop }) => nest.parsed.flow.loopDepth[loop.header] === 1)) break;
  }
  return parsed;
}

export function flattenLoopsEarly(parsed: Parsed, context: Context): Parsed {
  return flattenLoops(parsed, context, true);
}

export function flattenLoopsLate(parsed: Parsed, context: Context): Parsed {
  return flattenLoops(parsed, context, false);
}
