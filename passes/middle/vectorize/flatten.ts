/**
 * If-conversion: sees a loop's body as straight-line code, in which each join's phi is a select.
 *
 * The flat body is only a description, and goes in no block. A mask is poison only where it is not looked at, because
 * masks are joined by selects and never by `and`.
 *
 * @module
 */

import { redraft } from "../../../core/ir/drafts.ts";
import type { Instruction, Phi, Terminator } from "../../../core/ir/instruction.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import { dominates } from "../../../core/support/control_flow.ts";
import type { Editor } from "../editor.ts";
import type { Loop, Nest } from "../loops/loop.ts";
import { BOOLEAN, truthOf } from "../simplify/constants.ts";

/** Sets of blocks are masks of bits. */
export const MOST_BLOCKS = 16;

const [FALSE, TRUE] = [truthOf(BOOLEAN, false), truthOf(BOOLEAN, true)];

/** The loop's blocks, each after those that lead to it. A cycle that is no loop, being irreducible, is left out. */
export function topologicalOrder(nest: Nest, { header, latch }: Loop): number[] {
  const order = [header];
  for (const block of order) {
    if (block === latch) break;
    for (const target of (nest.instructionsOf(block).at(-1) as Terminator).targets) {
      const isReady = nest.parsed.flow.predecessors[target].every((from) => order.includes(from));
      if (isReady && !order.includes(target)) order.push(target);
    }
  }
  return order;
}

/** Requires: only the latch leads out, all blocks end in `br`, and `order` has them all. */
export class FlatBody {
  /** Each after its operands, without the header's phis and the branches. */
  readonly instructions: Instruction[] = [];
  readonly #definitions = new Map<Value, Instruction>();
  readonly #masks = new Map<string, Value>();
  readonly #negated = new Map<Value, Value>();
  /** By block: those that it leads to within a trip. */
  readonly #reached = new Map<number, number>();

  constructor(readonly editor: Editor, readonly nest: Nest, readonly loop: Loop, readonly order: readonly number[]) {
    for (const block of order) {
      for (const instruction of nest.instructionsOf(block).slice(0, -1)) {
        if (instruction.opcode !== "phi") this.#add(instruction);
        else if (block !== loop.header) this.#addJoin(instruction, block);
      }
    }
    for (const block of order.toReversed()) {
      const targets = block === loop.latch ? [] : this.#exitOf(block).targets;
      this.#reached.set(block, targets.reduce((set, target) => set | this.#reached.get(target)!, this.#bitOf(block)));
    }
  }

  /** A join's phi is seen as a select. */
  definitionOf(value: Value): Instruction | undefined {
    return this.#definitions.get(value) ?? this.nest.definitionOf(value);
  }

  isInvariant(value: Value): boolean {
    return !this.#definitions.has(value) && this.nest.isInvariant(this.loop, value);
  }

  alwaysRuns(block: number): boolean {
    return dominates(this.nest.parsed.flow, block, this.loop.latch);
  }

  /** Whether one trip may run `from` and then `to`, or they are the same. */
  leadsTo(from: number, to: number): boolean {
    return (this.#reached.get(from)! & this.#bitOf(to)) !== 0;
  }

  /** Whether each trip runs at least one of the blocks. */
  isCoveredBy(blocks: readonly number[]): boolean {
    const avoiding = new Set([this.loop.header]);
    for (const block of this.order) {
      if (!avoiding.has(block) || blocks.includes(block)) continue;
      if (block === this.loop.latch) return false;
      for (const target of this.#exitOf(block).targets) avoiding.add(target);
    }
    return true;
  }

  /** `yes` on the trips that run the block, and else `no`. */
  choose(block: number, yes: Value, no: Value): Value {
    return this.#select(this.#maskOf(block, this.loop.header), yes, no);
  }

  #bitOf(block: number): number {
    return 1 << this.order.indexOf(block);
  }

  #exitOf(block: number): Terminator {
    return this.nest.instructionsOf(block).at(-1) as Terminator;
  }

  #add(instruction: Instruction): Local {
    this.instructions.push(instruction);
    if (instruction.result) this.#definitions.set(instruction.result, instruction);
    return instruction.result!;
  }

  #compute(opcode: "select" | "xor", operands: readonly Value[]): Value {
    return this.#add(this.editor.make(opcode, operands[1].type, operands, this.#exitOf(this.loop.latch).position));
  }

  #select(mask: Value, yes: Value, no: Value): Value {
    if (mask === TRUE) return yes;
    const opposite = this.#negated.get(mask);
    return this.#compute("select", opposite ? [opposite, no, yes] : [mask, yes, no]);
  }

  /** Whether the block runs, given that `top`, which dominates it, does. */
  #maskOf(block: number, top: number): Value {
    if (block === top || this.alwaysRuns(block)) return TRUE;
    const key = `${block} ${top}`;
    if (!this.#masks.has(key)) {
      const edges = this.nest.parsed.flow.predecessors[block].map((from) => this.#maskOfEdge(from, block, top));
      this.#masks.set(key, edges.reduce((either, edge) => this.#select(either, TRUE, edge)));
    }
    return this.#masks.get(key)!;
  }

  #maskOfEdge(from: number, to: number, top: number): Value {
    const { operands: [condition], targets } = this.#exitOf(from);
    const mask = this.#maskOf(from, top);
    if (targets.every((target) => target === to)) return mask;
    const taken = targets[0] === to ? condition : this.#compute("xor", [condition, TRUE]);
    if (taken !== condition) this.#negated.set(taken, condition);
    return this.#select(mask, taken, FALSE);
  }

  #addJoin({ operands, blocks, result }: Phi, block: number): void {
    const top = this.nest.parsed.flow.dominator[block];
    let joined = operands.at(-1)!;
    for (let i = operands.length - 2; i >= 0; i--) {
      joined = this.#select(this.#maskOfEdge(blocks[i], block, top), operands[i], joined);
    }
    const copy = this.editor.make("select", joined.type, [TRUE, joined, joined], this.#exitOf(block).position);
    const made = operands.includes(joined) ? copy : this.instructions.pop()!;
    this.#add(Object.assign(redraft(made, made.operands), { result }));
  }
}
