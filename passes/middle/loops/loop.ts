/**
 * A body's loops, described for the passes that change them.
 *
 * A loop is described if it has a preheader and one latch, which `formLoops` gives to all that can have them. Only the
 * innermost levels of a very deep nest are, so that a block is listed a bounded number of times.
 *
 * @module
 */

import { type Call, firstFunclet, type Instruction, type Phi, terminatorOf } from "../../../core/ir/instruction.ts";
import { TOKEN } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { isInLoop, NO_BLOCK } from "../../../core/support/control_flow.ts";
import { intTable } from "../../../core/support/tables.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";

/** How many levels of loops a described loop may have within it. */
export const MOST_HEIGHT = 6;

export interface Loop {
  readonly header: number;
  /** The one block outside that leads to the header. It leads nowhere else. */
  readonly preheader: number;
  /** The one block inside that leads to the header. */
  readonly latch: number;
  /** In dominator preorder, with those of inner loops. */
  readonly blocks: readonly number[];
  /** The blocks that lead out. */
  readonly exiting: readonly number[];
  /** The blocks that they lead out to. */
  readonly exits: readonly number[];
  /** How many levels of loops it has within it. */
  readonly height: number;
}

/** By header: how many levels of loops are within its own. */
export function heightsOf({ flow: { order, loop, outerLoop } }: Parsed): Int32Array {
  const heights = intTable(loop.length);
  for (let rank = order.length - 1; rank >= 0; rank--) {
    const outer = loop[order[rank]] === order[rank] ? outerLoop[order[rank]] : NO_BLOCK;
    if (outer !== NO_BLOCK) heights[outer] = Math.max(heights[outer], heights[order[rank]] + 1);
  }
  return heights;
}

export function hasLoops({ flow }: Parsed): boolean {
  return flow.order.some((block) => flow.loop[block] !== NO_BLOCK);
}

/** The loops of one body, and where its locals are defined. */
export class Nest {
  /** Inner loops come before those around them. */
  readonly loops: Loop[] = [];
  readonly #definitions: (Instruction | undefined)[] = [];
  readonly #homes: Int32Array;
  #escaping: Set<Value> | undefined;

  constructor(readonly parsed: Parsed, readonly context: Context) {
    const { body } = parsed;
    const isWorthIt = hasLoops(parsed) && firstFunclet(body) === undefined;
    this.#homes = intTable(isWorthIt ? body.localCount : 0);
    if (!isWorthIt) return;
    this.#definitions = new Array<Instruction | undefined>(body.localCount).fill(undefined);
    for (let block = 0; block < body.blocks.length; block++) {
      const { instructions } = body.blocks[block];
      for (let at = 0; at < instructions.length; at++) {
        const instruction = instructions[at];
        if (instruction.result === undefined) continue;
        this.#definitions[instruction.result.index] = instruction;
        this.#homes[instruction.result.index] = block;
      }
    }
    for (const [header, blocks, height] of this.#members().reverse()) this.#describe(header, blocks, height);
  }

  definitionOf(value: Value): Instruction | undefined {
    return value.kind === "local" ? this.#definitions[value.index] : undefined;
  }

  /** The block that defines the value. That of a constant or a parameter is the entry. */
  homeOf(value: Value): number {
    return value.kind === "local" ? this.#homes[value.index] ?? 0 : 0;
  }

  contains({ header, height }: Pick<Loop, "header" | "height">, block: number): boolean {
    const { flow } = this.parsed;
    return flow.loopDepth[block] <= flow.loopDepth[header] + height && isInLoop(flow, block, header);
  }

  /** Whether the value is defined outside the loop, and so is known in its preheader. */
  isInvariant(loop: Loop, value: Value): boolean {
    return !this.contains(loop, this.homeOf(value));
  }

  /** Whether the value is used outside the innermost loop that defines it. Requires: that loop has none within it. */
  escapes(value: Value): boolean {
    return (this.#escaping ??= this.#findEscaping()).has(value);
  }

  instructionsOf(block: number): readonly Instruction[] {
    return this.parsed.body.blocks[block].instructions;
  }

  phisOf(block: number): Phi[] {
    const instructions = this.instructionsOf(block);
    return instructions.slice(0, instructions.findIndex(({ opcode }) => opcode !== "phi")) as Phi[];
  }

  /** Whether all of the loop's instructions pass the test. */
  every(loop: Loop, test: (instruction: Instruction) => boolean): boolean {
    return loop.blocks.every((block) => this.instructionsOf(block).every(test));
  }

  /** Whether the block may be duplicated, with the copies under other conditions than it is. */
  canCopy(block: number): boolean {
    const { predecessors } = this.parsed.flow;
    const { module, function: owner } = this.context.lowering;
    if (module.addressedBlocks.get(owner)?.has(this.parsed.body.blocks[block].name)) return false;
    const isIndirect = (from: number): boolean => !hasDirectEdges(terminatorOf(this.parsed.body.blocks[from]));
    return this.instructionsOf(block).every(isCopyable) && !predecessors[block].some(isIndirect);
  }

  #findEscaping(): Set<Value> {
    const { body, flow: { loop } } = this.parsed;
    const escaping = new Set<Value>();
    body.blocks.forEach(({ instructions }, block) => {
      for (const { operands } of instructions) {
        for (const operand of operands) {
          const header = loop[this.homeOf(operand)];
          if (header !== NO_BLOCK && header !== loop[block]) escaping.add(operand);
        }
      }
    });
    return escaping;
  }

  #members(): [header: number, blocks: number[], height: number][] {
    const { order, loop, outerLoop } = this.parsed.flow;
    const heights = heightsOf(this.parsed);
    const members = new Map<number, number[]>();
    for (const block of order) {
      if (loop[block] === block && heights[block] <= MOST_HEIGHT) members.set(block, []);
      for (let header = loop[block]; members.has(header); header = outerLoop[header]) members.get(header)!.push(block);
    }
    return Array.from(members, ([header, blocks]) => [header, blocks, heights[header]]);
  }

  #describe(header: number, blocks: readonly number[], height: number): void {
    const { body, flow } = this.parsed;
    const isInside = (block: number): boolean => this.contains({ header, height }, block);
    const entries = flow.predecessors[header];
    if (entries.length !== 2) return;
    const [latch, preheader] = isInside(entries[0]) ? entries : entries.toReversed();
    const entry = terminatorOf(body.blocks[preheader]);
    if (entry.opcode !== "br" || entry.targets.length !== 1) return;
    const exiting = new Set<number>();
    const exits = new Set<number>();
    for (const block of blocks) {
      for (const target of terminatorOf(body.blocks[block]).targets) {
        if (isInside(target)) continue;
        exiting.add(block);
        exits.add(target);
      }
    }
    this.loops.push({ header, preheader, latch, blocks, exiting: [...exiting], exits: [...exits], height });
  }
}

/** Whether a terminator's edges can be led elsewhere. */
export function hasDirectEdges({ opcode }: Instruction): boolean {
  return opcode !== "indirectbr" && opcode !== "callbr";
}

function isCopyable(instruction: Instruction): boolean {
  const { opcode, type } = instruction;
  if (type === TOKEN || opcode === "alloca" || !hasDirectEdges(instruction)) return false;
  return opcode !== "call" && opcode !== "invoke" || isCopyableCall(instruction);
}

function isCopyableCall({ signature, operands: [callee] }: Call): boolean {
  const declared = callee.kind === "global" && callee.global.kind === "function" ? callee.global.signature : signature;
  return [signature, declared].every(({ attributes, returnsTwice }) =>
    !returnsTwice && !attributes.has("convergent") && !attributes.has("noduplicate")
  );
}

/** Whether control is sure to go on from the instruction, to the next one or to a target. */
export function goesOn(instruction: Instruction, context: Context): boolean {
  switch (instruction.opcode) {
    case "call":
    case "invoke":
    case "callbr": {
      const { willReturn, mayUnwind } = context.effectsOf(instruction);
      return willReturn && !mayUnwind;
    }
    case "load":
    case "store":
    case "cmpxchg":
    case "atomicrmw":
      return !instruction.access.volatile;
    default:
      return true;
  }
}
