/**
 * Carries debug information through the optimizer, whose passes know nothing of it.
 *
 * Each instruction's position stands for a _site_: an instruction as it was written, in the function itself or in one
 * inlined call. The annals say what the variables are there, in terms of the values that were written. So all that has
 * to be followed is what becomes of those values. One that is copied or bypassed is lost, since it then no longer
 * speaks for all paths.
 *
 * @module
 */

import type { BodyDebugInfo } from "../../../core/ir/debug/info.ts";
import type { BasicBlock, Body, Instruction } from "../../../core/ir/instruction.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import { type ControlFlow, dominates, NO_BLOCK } from "../../../core/support/control_flow.ts";
import type { ReadonlyTable } from "../../../core/support/tables.ts";
import type { Position } from "../../../core/support/refusal.ts";
import { calleeOf } from "../../lower/build/calls.ts";
import { NO_STEP, type Step } from "../variables/steps.ts";
import { Annals } from "./annals.ts";

/** The function itself, or one call that was inlined into it. */
export interface Frame {
  /** Its place in `Provenance.values`. */
  readonly index: number;
  readonly annals: Annals;
  readonly call: Site | undefined;
}

export interface Site {
  readonly frame: Frame;
  readonly step: Step;
  /** In the source. It is not the step's if the instruction came from a callee without debug information. */
  readonly position: Position;
}

/** What a body has as its `debug` within the optimizer. */
export interface Provenance extends BodyDebugInfo {
  readonly frames: readonly Frame[];
  /** By frame: what stands for each of its annals' values by now. */
  readonly values: readonly (readonly (Value | undefined)[])[];
  /** Those of inlined instructions, by position, less `FIRST_INVENTED`. The function's own keep their positions. */
  readonly sites: readonly Site[];
}

/** No source is so long. */
export const FIRST_INVENTED: Position = 2 ** 29;

export function provenanceOf(body: Body): Provenance {
  const annals = new Annals(body, body.debug!);
  const frames = [{ index: 0, annals, call: undefined }];
  return { ...body.debug!, records: [], frames, values: [annals.values], sites: [] };
}

export function siteAt(
  { frames: [frame], sites }: Pick<Provenance, "frames" | "sites">,
  at: Position,
): Site | undefined {
  if (at >= FIRST_INVENTED) return sites[at - FIRST_INVENTED];
  const step = frame.annals.steps.at(at);
  return step === NO_STEP ? undefined : { frame, step, position: at };
}

/** Where the instruction stores, if it is a store, a `memcpy` or the like. */
function destinationOf(instruction: Instruction): Value | undefined {
  const isBlockWrite = instruction.opcode === "call" &&
    /^llvm\.mem(cpy|move|set)\./.test(calleeOf(instruction)?.name ?? "");
  return instruction.opcode === "store" || isBlockWrite ? instruction.operands[1] : undefined;
}

/** Bounds the search for bypassed blocks. */
const STEPS_PER_BLOCK = 16;

/** The old blocks that some path now goes round, on its way to a block that they dominated. */
function bypassedBlocks(old: ControlFlow, flow: ControlFlow, numbers: ReadonlyTable): Iterable<number> {
  const bypassed = new Set<number>();
  let stepsLeft = STEPS_PER_BLOCK * old.order.length;
  for (const block of old.order) {
    if (numbers[block] === NO_BLOCK) continue;
    for (let above = old.dominator[block]; above !== NO_BLOCK; above = old.dominator[above]) {
      if (stepsLeft-- === 0) return old.order;
      if (numbers[above] === NO_BLOCK) continue;
      if (dominates(flow, numbers[above], numbers[block])) break;
      bypassed.add(above);
    }
  }
  return bypassed;
}

/** Watches one editor. */
export class ProvenanceEditor {
  readonly frames: Frame[];
  readonly sites: Site[];
  readonly #values: (readonly (Value | undefined)[])[];
  readonly #copies = new Set<ReadonlyMap<Local, Value>>();

  /** Requires: the body's `debug` is a `Provenance`. */
  constructor(private readonly body: Body, private readonly flow: ControlFlow) {
    const { frames, sites, values } = body.debug as Provenance;
    this.frames = frames.slice();
    this.sites = sites.slice();
    this.#values = values.slice();
  }

  /** The keys are the locals that have been copied. */
  noteCopies(values: ReadonlyMap<Local, Value>): void {
    this.#copies.add(values);
  }

  /** For a call at that position: gives the position for the copy of each instruction of the callee. */
  inline(callee: Body, at: Position, valueOf: (value: Value) => Value): (position: Position) => Position {
    const call = siteAt(this, at);
    const inner = callee.debug as Provenance | undefined;
    const frames = new Map<Frame, Frame>();
    const positions = new Map<Position, Position>();
    const copyOf = (site: Site): Site => {
      const missing: Frame[] = [];
      for (let frame: Frame | undefined = site.frame; frame && !frames.has(frame); frame = frame.call?.frame) {
        missing.push(frame);
      }
      for (const old of missing.reverse()) {
        const index = this.#values.push(inner!.values[old.index].map((value) => value && valueOf(value))) - 1;
        const outer = old.call ? { ...old.call, frame: frames.get(old.call.frame)! } : call;
        frames.set(old, this.frames[index] = { index, annals: old.annals, call: outer });
      }
      return { ...site, frame: frames.get(site.frame)! };
    };
    return (position) => {
      const site = inner && siteAt(inner, position);
      if (call === undefined) return site?.position ?? position;
      if (!positions.has(position)) {
        positions.set(position, FIRST_INVENTED + this.sites.push(site ? copyOf(site) : { ...call, position }) - 1);
      }
      return positions.get(position)!;
    };
  }

  /** `numbers` has each old block's number among the new ones, or `NO_BLOCK`. */
  finish(
    blocks: readonly BasicBlock[],
    flow: ControlFlow,
    numbers: ReadonlyTable,
    resolve: (value: Value) => Value,
  ): Provenance {
    const lost = new Set<Value | undefined>([...this.#copies].flatMap((values) => [...values.keys()]));
    for (const block of bypassedBlocks(this.flow, flow, numbers)) {
      for (const { result } of this.body.blocks[block].instructions) lost.add(result);
    }
    const isStale = this.#findStale(blocks, numbers);
    const values = this.frames.map(({ index, annals }) => {
      const own = this.#values[index].map((old) => {
        const value = old && resolve(old);
        return lost.has(old) || lost.has(value) ? undefined : value;
      });
      for (const { values: [home] } of annals.homes) {
        if (own[home] && isStale(this.#values[index][home]!)) own[home] = undefined;
      }
      return own;
    });
    return { ...this.body.debug!, frames: this.frames, sites: this.sites, values };
  }

  /** Tells whether a store that may have been to some address has been dropped or moved. */
  #findStale(blocks: readonly BasicBlock[], numbers: ReadonlyTable): (address: Value) => boolean {
    if (this.frames.every(({ annals }) => annals.homes.length === 0)) return () => false;
    const stores = new Map<Position, number>();
    const count = (at: Position, step: number): number => stores.set(at, (stores.get(at) ?? 0) + step).get(at)!;
    for (const { instructions } of blocks) {
      for (const each of instructions) if (destinationOf(each)) count(each.position, 1);
    }
    const definitions = new Map<Value | undefined, Instruction>();
    const dropped: Value[] = [];
    this.body.blocks.forEach(({ instructions }, block) => {
      for (const each of instructions) {
        const destination = destinationOf(each);
        if (each.type.kind === "pointer") definitions.set(each.result, each);
        if (destination && numbers[block] !== NO_BLOCK && count(each.position, -1) < 0) dropped.push(destination);
      }
    });
    function baseOf(address: Value): Value {
      let base = address;
      while (definitions.get(base)?.opcode === "getelementptr") base = definitions.get(base)!.operands[0];
      return base;
    }
    const bases = new Set(dropped.map(baseOf));
    const isAnywhere = [...bases].some((base) => (definitions.get(base)?.opcode ?? "alloca") !== "alloca");
    return (address) => isAnywhere || bases.has(baseOf(address));
  }
}
