/**
 * Loop-closed SSA: outside a loop, only phis on the edges that leave it use its values. A pass that copies the loop
 * then has only those phis to mend.
 *
 * Call a block outside the loop a gate if its immediate dominator is inside. Every use outside is under exactly one
 * gate, and takes the value from a phi there. The phi's operands are uses in their turn.
 *
 * @module
 */

import { redraft } from "../../../core/ir/drafts.ts";
import type { Instruction, Phi } from "../../../core/ir/instruction.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import { Editor } from "../editor.ts";
import { type Loop, Nest } from "./loop.ts";

class Closer {
  /** By block: the chosen loop that it is in. */
  readonly #owners: (Loop | undefined)[];
  /** In dominator preorder. */
  readonly #gates = new Map<Loop, number[]>();
  /** By gate, and then by value. */
  readonly #phis = new Map<number, Map<Local, Phi>>();
  readonly #unfilled: [phi: Phi, value: Local][] = [];
  #editor: Editor | undefined;

  constructor(readonly nest: Nest, loops: readonly Loop[]) {
    const { order, dominator } = nest.parsed.flow;
    this.#owners = new Array<Loop | undefined>(order.length).fill(undefined);
    for (const loop of loops) {
      this.#gates.set(loop, []);
      for (const block of loop.blocks) this.#owners[block] = loop;
    }
    for (const block of order.slice(1)) {
      const above = this.#owners[dominator[block]];
      if (above !== undefined && above !== this.#owners[block]) this.#gates.get(above)!.push(block);
    }
  }

  close(): Nest {
    const { parsed, context } = this.nest;
    parsed.body.blocks.forEach(({ instructions }, block) => {
      for (let i = 0; i < instructions.length; i++) {
        const closed = this.#closed(instructions[i], block);
        if (closed !== instructions[i]) this.#editor!.blocks[block].instructions[i] = closed;
      }
    });
    if (this.#editor === undefined) return this.nest;
    for (const [phi, value] of this.#unfilled) {
      for (const from of phi.blocks) (phi.operands as Value[]).push(this.#seenFrom(value, from));
    }
    for (const [gate, phis] of this.#phis) {
      const block = this.#editor.blocks[gate];
      block.instructions = [...phis.values(), ...block.instructions];
    }
    return new Nest(this.#editor.finish(), context);
  }

  #closed(instruction: Instruction, block: number): Instruction {
    const { operands } = instruction;
    let closed: Value[] | undefined;
    for (let i = 0; i < operands.length; i++) {
      const value = this.#seenFrom(operands[i], instruction.opcode === "phi" ? instruction.blocks[i] : block);
      if (value !== operands[i]) (closed ??= operands.slice())[i] = value;
    }
    return closed === undefined ? instruction : redraft(instruction, closed);
  }

  #seenFrom(value: Value, block: number): Value {
    if (value.kind !== "local") return value;
    const loop = this.#owners[this.nest.homeOf(value)];
    if (loop === undefined || loop === this.#owners[block]) return value;
    const gate = this.#gateAbove(loop, block);
    const phis = this.#phis.get(gate) ?? this.#phis.set(gate, new Map()).get(gate)!;
    if (!phis.has(value)) {
      this.#editor ??= new Editor(this.nest.parsed, this.nest.context);
      const phi = this.#editor.make<Phi>("phi", value.type, [], this.nest.definitionOf(value)!.position);
      phi.blocks = this.nest.parsed.flow.predecessors[gate];
      phis.set(value, phi);
      this.#unfilled.push([phi, value]);
    }
    return phis.get(value)!.result!;
  }

  #gateAbove(loop: Loop, block: number): number {
    const { rank } = this.nest.parsed.flow;
    const gates = this.#gates.get(loop)!;
    let low = 0;
    for (let high = gates.length - 1; low < high;) {
      const middle = (low + high + 1) >> 1;
      if (rank[gates[middle]] <= rank[block]) low = middle;
      else high = middle - 1;
    }
    return gates[low];
  }
}

/**
 * Requires: none of the loops is within another, and they define no tokens.
 * Ensures: blocks and locals keep their numbers, so the same `Loop`s describe the new nest.
 */
export function closeLoops(nest: Nest, loops: readonly Loop[]): Nest {
  return loops.length === 0 ? nest : new Closer(nest, loops).close();
}
