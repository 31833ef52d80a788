/**
 * Compiles functions while keeping every snapshot, and gives them as plain data.
 *
 * @module
 */

import type { Body } from "../../core/ir/instruction.ts";
import type { Global, GlobalFunction } from "../../core/ir/module.ts";
import { locateIn } from "../../core/ir/source.ts";
import { E, pipe } from "../../core/support/deps.ts";
import type { CompileError, Result } from "../../core/support/diagnostic.ts";
import type { Source } from "../../core/support/exported.ts";
import { attempt, NO_POSITION, type Refusal, refuse } from "../../core/support/refusal.ts";
import type { CompileOptions } from "../../core/target/options.ts";
import type { Unit } from "../../core/target/target.ts";
import type { Snapshot, Tracer } from "../../core/target/tracer.ts";
import { emittedFunctions } from "../../passes/emit/globals.ts";
import { compileFunction, loweringFor, optimizedUnit } from "../../passes/pipeline.ts";
import { openSource } from "../sources.ts";
import { readUnit } from "../unit.ts";
import { Bodies } from "./bodies.ts";
import { Graphs } from "./graphs.ts";
import { SourceLines } from "./lines.ts";
import { Listings } from "./listings.ts";
import type { FunctionTrace, TraceBlock, TraceItem, TraceStep } from "./steps.ts";

/** The options of `trace`. */
export interface TraceOptions extends Omit<CompileOptions, "fileType"> {
  /** The names of the functions to trace, without their `@`. By default, all. */
  readonly functions?: readonly string[];
}

/** Each takes a few kilobytes of the trace. */
const MOST_INSTRUCTIONS = 20_000;

function chooseFunctions({ module }: Unit, names: readonly string[] | undefined): GlobalFunction[] {
  const defined = emittedFunctions(module);
  const chosen = defined.filter(({ name }) => names?.includes(name) ?? true);
  const missing = names?.find((wanted) => !chosen.some(({ name }) => name === wanted));
  if (missing !== undefined) {
    const similar = defined.filter(({ name }) => name.includes(missing.replace(/^@/, ""))).slice(0, 5);
    const notes = similar.map(({ name }) => `there is one named ${JSON.stringify(name)}`);
    refuse(`Cannot trace ${JSON.stringify(missing)}: no function of that name is defined`, NO_POSITION, notes);
  }
  let count = 0;
  for (const owner of chosen) {
    for (const { instructions } of owner.readBody!().blocks) count += instructions.length;
    if (count > MOST_INSTRUCTIONS) {
      refuse(`Cannot trace more than ${MOST_INSTRUCTIONS} instructions at once: choose functions by name`, NO_POSITION);
    }
  }
  return chosen;
}

/** The function as it was written, up to its closing brace. */
function sourceItems(owner: GlobalFunction, { blocks }: Body, lines: SourceLines, newId: () => number): TraceItem[] {
  const first = lines.numberAt(owner.position);
  let last = lines.numberAt(blocks.at(-1)!.instructions.at(-1)!.position);
  while (lines.textOf(last)?.includes("}") === false) last++;
  return Array.from(
    { length: last - first + 1 },
    (_, i) => ({ id: newId(), text: lines.textOf(first + i)!, lines: [first + i] }),
  );
}

function recorder(unit: Unit, owner: GlobalFunction, lines: SourceLines, steps: TraceStep[]): Tracer {
  // Nodes are named by their ids, so those get the small ones.
  let nodeCount = 0;
  let otherCount = 0;
  const rewrites: string[] = [];
  const graphs = new Graphs(lines, () => nodeCount++);
  const newId = (): number => --otherCount;
  const bodies = new Bodies(lines, newId);
  const listings = new Listings(
    loweringFor(unit, owner).target.machine,
    (instruction) => graphs.originOf(instruction) ?? { lines: lines.numbersAt([instruction.position]) },
    newId,
  );

  function blocksOf(phase: string, snapshot: Snapshot): readonly TraceBlock[] {
    if (snapshot.kind === "dag") return graphs.next(phase, snapshot.dag, snapshot.covers);
    if (snapshot.kind === "code") return listings.next(snapshot.code);
    if (snapshot.kind === "assembly") return [{ name: "", items: listings.assembly(snapshot.text) }];
    const printed = unit.options.optLevel === 3 ? bodies.next(snapshot.body) : [];
    return phase === "parse" ? [{ name: "", items: sourceItems(owner, snapshot.body, lines, newId) }] : printed;
  }

  return {
    rewrote(rule, ...nodes): void {
      rewrites.push(rule);
      graphs.rewrote(rule, ...nodes);
    },
    finished(phase, snapshot): void {
      steps.push({ phase, shows: snapshot.kind, blocks: blocksOf(phase, snapshot), rewrites: rewrites.splice(0) });
    },
  };
}

/**
 * Says what each phase made of each function: what the explorer shows. A function that is refused keeps its steps so far.
 *
 * @example Finding the rule that made a shift
 * ```ts
 * import assert from "node:assert/strict";
 * import { trace, unwrap } from "../../mod.ts";
 *
 * const [{ steps }] = unwrap(trace("define i32 @f(i32 %x) { %y = mul i32 %x, 8  ret i32 %y }"));
 * const nodes = steps.find(({ phase }) => phase === "build")!.blocks[0].items;
 * assert.equal(nodes.find(({ text }) => text.includes("shl"))?.cause, "mul-by-power-of-two");
 * ```
 */
export function trace(
  module: Source,
  { functions, ...options }: TraceOptions = {},
): Result<FunctionTrace[]> {
  const source = openSource(module);
  const lines = new SourceLines(source.listing());
  const located = (refusal: Refusal): CompileError => locateIn(source, refusal, options.fileName);

  const isNamed = ({ name }: Global): boolean => functions?.includes(name) ?? false;

  function follow(unit: Unit, owner: GlobalFunction): FunctionTrace {
    const steps: TraceStep[] = [];
    const result = compileFunction({ ...unit, tracer: recorder(unit, owner, lines, steps) }, owner);
    return { name: owner.name, steps, ...E.isLeft(result) && { error: located(result.left) } };
  }

  return pipe(
    attempt(() => {
      const unit = optimizedUnit(readUnit(source, { ...options, fileType: "asm" }), isNamed);
      const chosen = new Set(chooseFunctions(unit, functions));
      return emittedFunctions(unit.module).flatMap((owner) => {
        if (chosen.has(owner)) return [follow(unit, owner)];
        // Its rewrites count towards the limit.
        if (options.rewriteLimit !== undefined) compileFunction(unit, owner);
        return [];
      });
    }),
    E.mapLeft(located),
  );
}
