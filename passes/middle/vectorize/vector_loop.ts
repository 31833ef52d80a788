/**
 * Writes the vector form of a loop for one width, in blocks that are not yet part of the function.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { aggregateConstant } from "../../../core/ir/drafts.ts";
import type { Phi } from "../../../core/ir/instruction.ts";
import { integerType, vectorType } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { VectorCosts } from "../../../core/target/vector_costs.ts";
import { incomingFrom } from "../editor.ts";
import { emitOnTrip } from "../loops/delete.ts";
import type { Affine } from "../loops/evolution.ts";
import { emitSum } from "../loops/sum.ts";
import { emitBackEdges } from "../loops/trips.ts";
import { BOOLEAN, constantOf, truthOf } from "../simplify/constants.ts";
import { listOf, VectorCode } from "./code.ts";
import { scalarCostOf } from "./costs.ts";
import { writeChecks } from "./dependences.ts";
import type { Plan } from "./plan.ts";
import { finishReduction, startReduction } from "./reductions.ts";
import { Transfers } from "./transfers.ts";
import { type Leaves, Widener } from "./widen.ts";

/** A phi of the vector loop. */
export interface Carried {
  readonly phi: Phi;
  readonly first: Value;
  next: Value;
}

/** Counting and branching. */
const LOOP_COST = 2;
/** A chain of float operations cannot go faster than this, however few they are. */
const FLOAT_LATENCY = 10;

export class VectorLoop implements Leaves {
  /** The blocks, in the order in which they run. */
  readonly counting: VectorCode;
  readonly checking: VectorCode;
  readonly setup: VectorCode;
  readonly code: VectorCode;
  /** The end of the same block as `code`. */
  readonly stepping: VectorCode;
  readonly ending: VectorCode;
  readonly carried: Carried[] = [];
  /** The conditions on which the first two blocks go to the scalar loop, and on which the vector loop goes round. */
  readonly isTooShort: Value;
  readonly isUnsafe: Value;
  readonly goesOn: Value;
  /** No trips are left for the scalar loop. */
  readonly isDone: Value;
  /** For each of the header's phis, what the scalar loop starts from. */
  readonly resumed = new Map<Value, Value>();
  readonly #widener: Widener;
  readonly #backEdges: Value;
  readonly #recurrences = new Set<Phi>();

  constructor(readonly plan: Plan, costs: VectorCosts, readonly lanes: number) {
    const { body, backEdges, needsScalarTrip } = plan;
    const { editor } = body;
    const counting = this.counting = new VectorCode(editor, costs, editor.terminatorOf(body.loop.latch).position);
    [this.checking, this.setup, this.code, this.stepping, this.ending] = listOf(5, () => counting.another());
    const { setup, code, ending } = this;
    const { bits: pointerBits } = editor.context.lowering.pointer;
    const counterBits = Math.max(pointerBits, backEdges.distance.bits);

    // If the count of trips wraps to zero, the scalar loop makes them all.
    this.#backEdges = counting.resize(emitBackEdges(counting.site, backEdges), counterBits);
    const trips = counting.binary("add", this.#backEdges, 1);
    const vectorTrips = counting.binary("and", needsScalarTrip ? this.#backEdges : trips, -lanes);
    this.isTooShort = counting.compare(Condition.eq, vectorTrips, 0);
    const failures = [
      ...plan.assumptions.write(this.checking, this.#backEdges),
      ...writeChecks(this.checking, plan.dependences, plan.evolution, this.#backEdges, lanes),
    ];
    this.isUnsafe = failures.reduce((a, b) => this.checking.binary("or", b, a), truthOf(BOOLEAN, false));

    const counter = this.#carry(constantOf(vectorTrips.type, 0n));
    const trip = code.resize(counter.phi.result!, pointerBits);
    this.#widener = new Widener(body, plan.ranges, this, setup, code, lanes);
    const gathering = plan.phis.filter(({ result }) => plan.reductions.has(result!)).map((phi) => this.#gather(phi));
    const transfers = new Transfers(plan, this.#widener, setup, code, lanes, trip);
    for (const group of plan.groups) transfers.write(group);
    for (const finish of gathering) finish();
    for (const phi of plan.phis) {
      const affine = plan.inductions.get(phi.result!);
      if (affine) this.resumed.set(phi.result!, this.#valueOnTrip(affine, vectorTrips));
      else if (!plan.reductions.has(phi.result!)) this.resumed.set(phi.result!, this.#lastLane(this.#nextOf(phi)));
    }

    counter.next = this.stepping.binary("add", counter.phi.result!, lanes);
    this.goesOn = this.stepping.compare(Condition.ne, counter.next, vectorTrips);
    this.isDone = ending.compare(Condition.eq, vectorTrips, trips);
  }

  /** What one trip of each loop costs, and what the vector loop costs once. */
  get costs(): { readonly scalar: number; readonly vector: number; readonly fixed: number } {
    const { groups, reductions, phis } = this.plan;
    let scalar = LOOP_COST;
    for (const { members, shape } of groups) scalar += shape === "uniform" ? 0 : members.length;
    for (const instruction of this.#widener.widened) scalar += scalarCostOf(instruction);
    const least = phis.some(({ result, type }) => type.kind === "float" && reductions.has(result!)) ? FLOAT_LATENCY : 0;
    const guards = this.counting.instructions.length + this.checking.instructions.length;
    return {
      scalar: Math.max(least, scalar),
      vector: Math.max(least, this.code.cost + LOOP_COST),
      fixed: guards + this.setup.cost + this.ending.cost,
    };
  }

  /** What the scalar loop's value would be after its last trip. There is none for a part of a reduction. */
  finalValueOf(value: Value): Value | undefined {
    const { body, evolution, reductions, phis } = this.plan;
    if (body.isInvariant(value)) return value;
    const gatherer = phis.find(({ result }) => reductions.get(result!)?.partials.has(value));
    if (gatherer) return value === this.#nextOf(gatherer) ? this.resumed.get(gatherer.result!) : undefined;
    const affine = evolution.of(value);
    return affine ? this.#valueOnTrip(affine, this.#backEdges) : this.#lastLane(value);
  }

  isInduction(value: Value): boolean {
    return this.plan.inductions.has(value);
  }

  widenPhi(phi: Phi, bits: number): Value | undefined {
    const affine = this.plan.inductions.get(phi.result!);
    if (affine) return bits >= 8 ? this.#widenInduction(affine, bits) : undefined;
    // A recurrence that feeds itself has no vector.
    if (this.#recurrences.has(phi) || bits === 1) return undefined;
    this.#recurrences.add(phi);
    const { code, lanes } = this;
    const previous = this.#carry(this.setup.splat(this.#firstOf(phi), lanes));
    previous.next = this.#widener.widen(this.#nextOf(phi));
    code.charge("add", lanes, code.bitsOf(phi.type), 3);
    return code.shuffle(listOf(lanes, (lane) => lanes - 1 + lane), previous.phi.result!, previous.next);
  }

  #firstOf(phi: Phi): Value {
    return incomingFrom(phi, this.plan.body.loop.preheader);
  }

  #nextOf(phi: Phi): Value {
    return incomingFrom(phi, this.plan.body.loop.latch);
  }

  #carry(first: Value): Carried {
    const { editor, position } = this.counting;
    const carried = { phi: editor.make<Phi>("phi", first.type, [], position), first, next: first };
    this.carried.push(carried);
    return carried;
  }

  /** Starts a reduction, and gives what finishes it once the loads are written. */
  #gather(phi: Phi): () => void {
    const reduction = this.plan.reductions.get(phi.result!)!;
    const first = this.#firstOf(phi);
    if (phi.type.kind === "vector" || this.code.bitsOf(phi.type) < 8) this.code.cost = Infinity;
    const carried = this.#carry(startReduction(this.setup, reduction, first, this.lanes));
    this.#widener.define(phi.result!, () => carried.phi.result!);
    return () => {
      carried.next = this.#widener.widen(this.#nextOf(phi));
      this.resumed.set(phi.result!, finishReduction(this.ending, reduction, first, carried.next));
    };
  }

  #lastLane(value: Value): Value {
    return this.ending.extract(this.#widener.widen(value), this.plan.isMirrored ? 0 : this.lanes - 1);
  }

  #valueOnTrip(affine: Affine, trip: Value): Value {
    return emitOnTrip(this.ending.site, affine, trip);
  }

  #widenInduction({ start, step }: Affine, bits: number): Value {
    const { setup, code, lanes } = this;
    const lane = integerType(bits);
    const [first, stride] = [start, step].map((sum) => setup.resize(emitSum(setup.site, sum), bits));
    const ramp = (from: bigint, by: bigint): Value =>
      aggregateConstant(
        vectorType(lanes, lane),
        listOf(lanes, (i) => constantOf(lane, from + BigInt(this.plan.isMirrored ? lanes - 1 - i : i) * by)),
      );
    const moved = stride.kind === "scalar"
      ? ramp(0n, stride.value)
      : setup.binary("mul", setup.splat(stride, lanes), ramp(0n, 1n));
    const isConstant = first.kind === "scalar" && stride.kind === "scalar";
    const carried = this.#carry(
      isConstant ? ramp(first.value, stride.value) : setup.binary("add", setup.splat(first, lanes), moved),
    );
    code.charge("add", lanes, bits);
    code.hold(lanes, bits);
    const leap = setup.splat(setup.binary("mul", stride, lanes), lanes);
    carried.next = this.stepping.binary("add", carried.phi.result!, leap);
    return carried.phi.result!;
  }
}
