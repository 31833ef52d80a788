/**
 * The operands of inline assembly that are in a stack of registers, under GCC's rules for x87.
 *
 * The inputs are pushed just before the assembly: those that name a depth on top, and the others below them. The assembly
 * pops each input whose register is an output or is clobbered, and leaves its outputs on top. Afterwards the outputs are
 * popped, and what is left is dropped. With `={st},{st},{st(1)},f,~{st(1)}` on the inputs a, b and c:
 *
 *     before    a b c
 *     after     r c       r is popped, and c is dropped
 *
 * @module
 */

import type { Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { none } from "../../../../core/dag/value_type.ts";
import { refuse } from "../../../../core/support/refusal.ts";
import type { OnStack, RegisterStack } from "../../../../core/target/inline_assembly.ts";
import type { Values } from "../values.ts";
import type { AssemblyOperand } from "./constraints.ts";
import type { Place } from "./places.ts";
import type { Reference } from "./template.ts";

export class StackOperands {
  /** By operand: how far it is from the top, before the assembly for an input and after it for an output. */
  readonly #depths = new Map<number, number>();
  /** The operands that are outputs, the top first. */
  readonly #outputs: readonly number[];
  /** By depth. */
  readonly #inputs: Node[] = [];
  /** How many inputs the assembly leaves below its outputs. */
  readonly #leftCount: number = 0;
  readonly #stack: RegisterStack | undefined;

  constructor(
    private readonly values: Values,
    places: readonly Place[],
    private readonly operands: readonly AssemblyOperand[],
    clobbers: readonly string[],
  ) {
    const stacked = places.flatMap((own, operand) => {
      const place = own.kind === "tied" ? places[own.output] : own;
      return place.kind === "stacked" ? [{ operand, depth: place.depth, isOutput: operands[operand].isOutput }] : [];
    });
    this.#outputs = this.#fromTop(stacked.filter(({ isOutput }) => isOutput), "outputs");
    if (stacked.length === 0) return;
    const { stack, allowedBy } = values.lowering.target.inlineAssembly!;
    this.#stack = stack!();

    const inputs = stacked.filter(({ isOutput }) => !isOutput);
    const fixed = this.#fromTop(inputs.filter(({ depth }) => depth !== undefined), "inputs");
    const loose = inputs.filter(({ depth }) => depth === undefined).map(({ operand }) => operand);
    for (const list of [this.#outputs, [...fixed, ...loose]]) {
      list.forEach((operand, depth) => this.#depths.set(operand, depth));
    }

    const clobbered = clobbers.map((name) => (allowedBy(`{${name}}`)?.[0] as OnStack | undefined)?.depth);
    const popped = fixed.map((_, depth) => depth).filter((at) => at < this.#outputs.length || clobbered.includes(at));
    if (popped.some((depth, i) => depth !== i)) this.#refuse("the inputs that it pops must be at the top of");
    this.#leftCount = inputs.length - popped.length;
    if (Math.max(inputs.length, this.#leftCount + this.#outputs.length) > this.#stack.room) {
      this.#refuse(`at most ${this.#stack.room} operands can be in`);
    }
  }

  holds(operand: number): boolean {
    return this.#depths.has(operand);
  }

  /** `undefined` if the operand is elsewhere. */
  spell({ operand }: Reference, isIntel: boolean): string | undefined {
    return this.holds(operand) ? this.#stack!.spell(this.#depths.get(operand)!, isIntel) : undefined;
  }

  setInput(operand: number, value: Node): void {
    const { type } = this.#stack!;
    if (value.type.kind !== "float" || value.type.lanes || value.type.bits > type.bits) {
      this.#refuse(`a value of type ${value.type.name} cannot be in`);
    }
    this.#inputs[this.#depths.get(operand)!] = value.type === type
      ? value
      : this.values.b.node(Op.fpext, type, [value]);
  }

  push(): void {
    const { b } = this.values;
    for (const input of this.#inputs.toReversed()) b.node(Op.assembly, none, [input], 0, { form: this.#stack!.push });
  }

  /** Empties the stack, and gives each output's value. */
  pop(): ReadonlyMap<number, Node> {
    const { b } = this.values;
    const stack = this.#stack!;
    const popped = this.#outputs.map(() =>
      b.node(Op.result, stack.type, [b.node(Op.assembly, none, [], 0, { form: stack.pop })])
    );
    for (let i = 0; i < this.#leftCount; i++) b.node(Op.assembly, none, [], 0, { form: stack.drop });
    return new Map(this.#outputs.map((operand, depth) => {
      const { type } = this.operands[operand];
      return [operand, type === stack.type ? popped[depth] : b.node(Op.fptrunc, type, [popped[depth]])];
    }));
  }

  /** The operands in the order of their depths, which must leave no gap. */
  #fromTop(placed: readonly { operand: number; depth: number | undefined }[], what: string): number[] {
    return placed.map((_, wanted) =>
      placed.find(({ depth }) => depth === wanted)?.operand ?? this.#refuse(`its ${what} must be at the top of`)
    );
  }

  #refuse(reason: string): never {
    return refuse(`Cannot compile this inline assembly: ${reason} the register stack`, this.values.b.position);
  }
}
