/**
 * Decides whether a loop may be vectorized at all, and says what each of its parts is.
 *
 * @module
 */

import type { Instruction, Phi } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { VectorCosts } from "../../../core/target/vector_costs.ts";
import { type Editor, incomingFrom } from "../editor.ts";
import { isRemovable } from "../effects.ts";
import { type Affine, Evolution } from "../loops/evolution.ts";
import { hintsOf } from "../loops/hints.ts";
import type { Loop, Nest } from "../loops/loop.ts";
import { type BackEdges, backEdgesOf, constantBackEdges } from "../loops/trips.ts";
import type { Aliases } from "../memory/alias.ts";
import { type Group, groupsOf, hasTrailingGap } from "./accesses.ts";
import { Assumptions } from "./assumptions.ts";
import { operationOf } from "./costs.ts";
import { type Dependences, dependencesOf } from "./dependences.ts";
import { FlatBody, MOST_BLOCKS, topologicalOrder } from "./flatten.ts";
import { isLanewise } from "./lanewise.ts";
import { Ranges } from "./ranges.ts";
import { type Reduction, reductionOf } from "./reductions.ts";

export interface Plan {
  readonly body: FlatBody;
  readonly evolution: Evolution;
  readonly ranges: Ranges;
  readonly backEdges: BackEdges;
  /** If that is a constant. */
  readonly trips: number | undefined;
  readonly groups: readonly Group[];
  readonly assumptions: Assumptions;
  readonly dependences: Dependences;
  /** The header's. One that is no induction and no reduction is a recurrence: another value, one trip late. */
  readonly phis: readonly Phi[];
  readonly inductions: ReadonlyMap<Value, Affine>;
  readonly reductions: ReadonlyMap<Value, Reduction>;
  /** The last trip must be left to the scalar loop. */
  readonly needsScalarTrip: boolean;
  /** All accesses go down, so the first trip takes the last lane and nothing has to be reversed. */
  readonly isMirrored: boolean;
}

const MOST_INSTRUCTIONS = 200;
const MOST_ACCESSES = 40;
const MOST_ASSUMPTIONS = 8;

function isAllowed(instruction: Instruction, { context }: Nest): boolean {
  const { opcode, type } = instruction;
  if (type.kind === "vector" || opcode === "alloca") return false;
  if (opcode === "call") return isLanewise(instruction, context.lowering) || operationOf(instruction) === "assume";
  return opcode === "br" || opcode === "store" || isRemovable(instruction, context);
}

/** A quick look: it is a small innermost loop, which only its latch leaves, and which has no effects but stores. */
export function isCandidate(nest: Nest, loop: Loop): boolean {
  const { height, blocks, exiting, latch } = loop;
  if (height > 0 || blocks.length > MOST_BLOCKS || exiting.length !== 1 || exiting[0] !== latch) return false;
  const { vectorize, width } = hintsOf(nest, loop);
  if (vectorize === false || width === 1) return false;
  const instructions = blocks.flatMap((block) => nest.instructionsOf(block));
  return instructions.length <= MOST_INSTRUCTIONS && instructions.every((each) => isAllowed(each, nest)) &&
    instructions.filter(({ opcode }) => opcode === "load" || opcode === "store").length <= MOST_ACCESSES;
}

/** Requires: it is a candidate. */
export function planLoop(
  editor: Editor,
  nest: Nest,
  loop: Loop,
  costs: VectorCosts,
  aliases: () => Aliases,
): Plan | undefined {
  const evolution = new Evolution(nest, loop);
  const backEdges = backEdgesOf(evolution);
  const order = topologicalOrder(nest, loop);
  if (backEdges === undefined || order.length !== loop.blocks.length) return undefined;
  if (![8, 16, 32, 64].includes(backEdges.distance.bits)) return undefined;
  const known = constantBackEdges(backEdges);
  const trips = known === undefined ? undefined : Number(known) + 1;
  const body = new FlatBody(editor, nest, loop, order);
  const assumptions = new Assumptions(evolution);
  const groups = groupsOf(body, evolution, assumptions, trips, costs);
  const dependences = groups && dependencesOf(groups, body, evolution, aliases);
  if (groups === undefined || dependences === undefined || assumptions.count > MOST_ASSUMPTIONS) return undefined;

  const phis = nest.phisOf(loop.header);
  const inductions = new Map<Value, Affine>();
  const reductions = new Map<Value, Reduction>();
  for (const phi of phis) {
    const affine = evolution.of(phi.result!);
    const reduction = affine ? undefined : reductionOf(phi, body);
    if (affine) inductions.set(phi.result!, affine);
    if (reduction === undefined) continue;
    if (phis.some((other) => other !== phi && reduction.partials.has(incomingFrom(other, loop.latch)))) {
      return undefined;
    }
    reductions.set(phi.result!, reduction);
  }
  const ranges = new Ranges((value) => body.definitionOf(value));
  const needsScalarTrip = groups.some(hasTrailingGap);
  const isMirrored = inductions.size + reductions.size === phis.length &&
    groups.every(({ shape }) => shape === "reversed" || shape === "uniform");
  return {
    body,
    evolution,
    ranges,
    backEdges,
    trips,
    groups,
    assumptions,
    dependences,
    phis,
    inductions,
    reductions,
    needsScalarTrip,
    isMirrored,
  };
}
