/**
 * Translation validation of one DAG: what legalization made of it must refine it.
 *
 * Both run on the same unknowns. Unless the source has undefined behaviour, the result has none, its loops end within
 * their bound, and each lane that is not poison in the source is the same in both.
 *
 * @module
 */

import type { Dag, Node } from "../../../../core/dag/dag.ts";
import { isLoad, Op } from "../../../../core/dag/op.ts";
import { integer } from "../../../../core/dag/value_type.ts";
import * as v from "../../../../core/meaning/bits.ts";
import { type Bits, NotExpressible } from "../../../../core/meaning/bits.ts";
import { anyPoison, type Lanes, packedBits, unpacked } from "../../../../core/meaning/nodes.ts";
import { asIr, constantText, type Shown } from "../counterexample.ts";
import type { Solver } from "../smt/z3.ts";
import type { Verdict } from "../verdict.ts";
import { Execution, type Start } from "./execute.ts";
import type { Harness, Observation } from "./harness.ts";
import type { Meanings } from "../../../../core/meaning/meanings.ts";
import { bytesOf, type MemoryObject } from "./memory.ts";
import { NormalForms } from "./normal_form.ts";
import { TooLarge } from "./terms.ts";
import { type Approach, approachTo, type Refuter } from "./refute.ts";
import { evaluatorFor, type Outcome, unknownsIn } from "./trials.ts";

/** A function before and after legalization. */
export interface Translation {
  readonly harness: Harness;
  /** The operation's node in the source. */
  readonly root: Node;
  readonly source: Dag;
  readonly result: Dag;
}

/** A way for the result to be wrong. `values` are what was wanted and what was found, if that is the way. */
interface Failure {
  readonly claim: Bits;
  readonly values?: readonly [Lanes, Lanes];
}

const UNSETTLED: Readonly<Record<Approach, string>> = {
  arithmetic: "Z3 settles it neither in linear arithmetic nor as a circuit",
  cases: "Z3 settles it neither count by count nor whole",
  circuit: "its circuit takes Z3 too many steps",
};

function startOf({ received, lowering }: Harness, meanings: Meanings | undefined): Start {
  const { pointer, layout: { littleEndian } } = lowering;
  const terms = new NormalForms();
  let count = 0;
  const fresh = (width: number): Bits => terms.of(v.unknown(`x${count++}`, width));
  const unknowns = (length: number, width: number): Lanes["lanes"] =>
    Array.from({ length }, () => ({ bits: fresh(width), poison: v.FALSE }));
  const values = received.map(({ type, narrow, object }): Lanes => {
    if (object) return unpacked(type, terms.of(v.and(fresh(type.bits), -object.align)));
    if (narrow === undefined) return { type, lanes: unknowns(type.lanes || 1, type.bits) };
    const low = fresh(narrow.bits);
    if (narrow.assertion === undefined) return unpacked(type, v.join(fresh(type.bits - narrow.bits), low));
    return unpacked(type, (narrow.assertion === Op.assertSext ? v.sext : v.zext)(low, type.bits));
  });
  const objects = received.flatMap(({ object }, i): MemoryObject[] =>
    object
      ? [{
        address: packedBits(values[i]),
        align: object.align,
        bytes: bytesOf(unknowns(object.type.lanes, object.type.bits), littleEndian),
      }]
      : []
  );
  return { terms, received: values, objects, pointer, littleEndian, meanings, isLegalized: false, fresh };
}

function observed(run: Execution, observation: Observation, { received }: Start): Lanes {
  if ("address" in observation) return run.memory.load(observation.type, packedBits(received[observation.address]), 1);
  const parts = observation.registers.map((index) => run.returned[index]);
  if (parts.length === 1) return parts[0];
  const bits = v.packed(parts.map(packedBits));
  return unpacked(integer(v.widthOf(bits)), bits, anyPoison(...parts));
}

class Validation {
  readonly #start: Start;
  readonly #before: Execution;
  readonly #after: Execution;
  /** The source's behaviour is defined. */
  readonly #premises: readonly Bits[];

  constructor(
    readonly translation: Translation,
    meanings: Meanings | undefined,
    readonly refuter: Refuter,
    readonly solver: Solver,
  ) {
    const { harness, source, result } = translation;
    this.#start = startOf(harness, meanings);
    this.#before = new Execution(source, this.#start);
    this.#after = new Execution(result, { ...this.#start, isLegalized: true });
    this.#premises = this.#before.faults.map((fault) => this.#start.terms.of(v.not(fault)));
  }

  #failures(approach: Approach): Failure[] {
    const { harness: { observations }, root } = this.translation;
    const differences = observations.flatMap((observation) => {
      const [wanted, found] = [this.#before, this.#after].map((run) => observed(run, observation, this.#start));
      // Once the value is right with one extension, the other has only to agree with it. But arithmetic needs the
      // source's bounds.
      const first = approach !== "arithmetic" && "isSignExtended" in observation && observation.isSignExtended
        ? v.low(packedBits(observed(this.#after, observations[observations.length - 2], this.#start)), root.type.bits)
        : undefined;
      return wanted.lanes.map(({ bits, poison }, i): Failure => ({
        claim: v.and(v.not(poison), v.ne(first ? v.sext(first, v.widthOf(bits)) : bits, found.lanes[i].bits)),
        values: [wanted, found],
      }));
    });
    return [...this.#after.faults.map((claim) => ({ claim })), ...differences];
  }

  /** Leaves out what is assumed of other lanes, so that each lane asks the same. */
  #withNearPremises(claim: Bits): Bits {
    const { terms } = this.#start;
    const normal = terms.of(claim);
    if (this.#premises.length === 0) return normal;
    const own = new Set(unknownsIn(normal));
    return terms.of(v.all(normal, ...this.#premises.filter((each) => unknownsIn(each).some((x) => own.has(x)))));
  }

  async verdict(): Promise<Verdict> {
    const { terms } = this.#start;
    const approach = approachTo(this.translation.source.blocks[0].nodes);
    const refute = (claim: Bits): Promise<Outcome> => this.refuter.refute({ claim, terms }, approach, this.solver);
    const overrun = await refute(this.#withNearPremises(this.#after.unfinished));
    if (overrun.kind !== "impossible") return { status: "timed out", detail: "a loop may outrun its unrolling" };
    for (const failure of this.#failures(approach)) {
      const near = await refute(this.#withNearPremises(failure.claim));
      const whole = terms.of(v.all(failure.claim, ...this.#premises));
      const outcome = near.kind === "possible" ? await refute(whole) : near;
      if (outcome.kind === "possible") return this.#wrong(failure, evaluatorFor(unknownsIn(whole), outcome.values));
      if (outcome.kind === "unknown") return { status: "timed out", detail: UNSETTLED[approach] };
    }
    return { status: "proved" };
  }

  #wrong({ values }: Failure, evaluate: (bits: Bits) => bigint): Verdict {
    const { harness: { inputs }, root } = this.translation;
    const bitsOf = (value: Lanes): bigint => evaluate(packedBits(value));
    const shown = new Map<Node, Shown>();
    const show = (node: Node): Shown => {
      const { op, type, attribute, data } = node;
      const input = inputs.indexOf(node);
      const operands = input < 0 ? node.operands.map((each) => shown.get(each) ?? show(each)) : [];
      const bits = operands.length === 0 || isLoad(op) ? bitsOf(this.#before.valueOf(node)) : undefined;
      const mask = op === Op.shuffle ? data as readonly number[] : undefined;
      shown.set(node, { op, type, attribute, operands, bits, mask, parameter: input < 0 ? undefined : `x${input}` });
      return shown.get(node)!;
    };
    const [wanted, found] = values?.map((value) => `${value.type.name} ${constantText(value.type, bitsOf(value))}`) ??
      [];
    const detail = values ? `it gives ${found} for ${wanted}` : "it has undefined behaviour";
    return { status: "wrong", detail, counterexample: asIr(show(root), [`Once legalized, ${detail}.`]) };
  }
}

export async function validate(
  translation: Translation,
  meanings: Meanings | undefined,
  refuter: Refuter,
  solver: Solver,
): Promise<Verdict> {
  try {
    return await new Validation(translation, meanings, refuter, solver).verdict();
  } catch (error) {
    if (error instanceof TooLarge) return { status: "timed out", detail: error.message };
    if (error instanceof NotExpressible) return { status: "not expressible", detail: error.message };
    throw error;
  }
}
