/**
 * Matches legal nodes against the target's patterns and emits them, in the order in which they are made.
 *
 * An effect or a load is emitted at once. A pure node waits, so that its user's pattern may cover it: an
 * address, or a comparison. It is emitted when something wants it in a register, or else before the next call
 * or the end of its block. Nothing counts uses, so a covered node that turns out to be wanted after all is
 * computed again where it is.
 *
 * Leaves are made afresh for each use.
 *
 * @module
 */

import type { Node, Transfer } from "../../core/dag/dag.ts";
import { describeNode } from "../../core/dag/dump.ts";
import { isLeaf, Op } from "../../core/dag/op.ts";
import { displacement, type Instruction, type Operand, type VirtualRegister } from "../../core/machine/code.ts";
import { def, type Form, form } from "../../core/machine/form.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register, type RegisterClass } from "../../core/machine/register.ts";
import { nodeAt } from "../../core/pattern/evaluate.ts";
import { NO_POSITION, refuse } from "../../core/refusal.ts";
import type { LinkSymbol } from "../../core/symbol.ts";
import type { Target } from "../../core/target.ts";
import type { ValueType } from "../../core/value_type.ts";
import { type Sink, takesFromAnywhere, type Tile } from "../select/tile.ts";
import { type Coverer, type Tiler, tilerFor } from "./tiler.ts";

/** A node with the emitter's notes on it. None outlives the phase. */
export interface FastNode extends Node {
  register: Register;
  /** The one block in which `register` holds it, `EVERYWHERE` that it dominates, or `NOWHERE`. */
  servesIn: number;
  /** How many waiting nodes lie on the longest path down from it. */
  depth: number;
  isCovered: boolean;
}

export const NOWHERE = -1;
const EVERYWHERE = -2;
/** Bounds both the recursion and what is ever computed again. */
const DEEPEST = 5;

export class Emitter implements Sink, Coverer {
  readonly virtuals: VirtualRegister[] = [];
  output: Instruction[] = [];
  block = 0;
  position = NO_POSITION;
  readonly #waiting: FastNode[] = [];
  readonly #tiler: Tiler;

  constructor(readonly target: Target) {
    this.#tiler = tilerFor(target.selection);
  }

  /** Takes a node that has no effect and reads no memory. */
  postpone(node: FastNode): void {
    const operands = node.operands as readonly FastNode[];
    if (node.op === Op.result) return this.define(node, operands[0].register + node.attribute);
    for (let i = 0; i < operands.length; i++) {
      if (operands[i].servesIn !== EVERYWHERE) node.depth = Math.max(node.depth, operands[i].depth + 1);
    }
    if (node.depth < DEEPEST) this.#waiting.push(node);
    else this.emit(node);
  }

  emit(node: FastNode): void {
    const { op } = node;
    const register = op === Op.assertZext || op === Op.assertSext
      ? this.registerOf(node.operands[0], false)
      : this.produce(this.prepare(node));
    node.register = register;
    node.servesIn = node.block === this.block ? EVERYWHERE : this.block;
  }

  /** A call, a return, or the like, whose instruction comes with it. */
  transfer(node: FastNode): void {
    const { form } = node.data as Transfer, specs = form.operands, first = specs.length - node.operands.length;
    const operands = new Array<Operand>(specs.length);
    this.flush();
    for (let i = first; i < specs.length; i++) {
      const spec = specs[i], operand = node.operands[i - first];
      this.position = node.position;
      operands[i] = spec.kind === "use"
        ? this.registerOf(operand, takesFromAnywhere(spec))
        : spec.kind === "immediate"
        ? operand.data as bigint
        : displacement({ symbol: operand.data as LinkSymbol, offset: operand.attribute });
    }
    this.define(node, this.virtuals.length + FIRST_VIRTUAL);
    for (let i = 0; i < first; i++) {
      const spec = specs[i];
      operands[i] = "class" in spec ? this.newRegister(spec.class) : 0;
    }
    this.position = node.position;
    this.append(form, operands);
  }

  /** Chooses the node's tile and emits its inputs, so that none of them comes between its instructions. */
  prepare(node: Node): Tile {
    const tile = this.#tiler.tileFor(node, this) ?? refuse(`no pattern for ${describeNode(node)}`, node.position);
    this.#emitInputs(tile);
    return tile;
  }

  produce(tile: Tile): Register {
    if (!isLeaf(tile.root.op)) this.position = tile.root.position;
    return tile.template.produce(tile, this) as Register;
  }

  /** Emits the waiting nodes that nothing has covered. Users go first, and so may cover their operands. */
  flush(): void {
    for (let node = this.#waiting.pop(); node !== undefined; node = this.#waiting.pop()) {
      if (node.servesIn === NOWHERE && !node.isCovered) this.emit(node);
    }
  }

  define(node: FastNode, register: Register): void {
    node.register = register;
    node.servesIn = EVERYWHERE;
  }

  mayCover(node: Node): boolean {
    return !this.#isAtHand(node as FastNode);
  }

  /** Patterns ask only to learn what would pay, or whether a result may be dropped. */
  usesOf(): number {
    return 1;
  }

  registerOf(node: Node, anywhere: boolean): Register {
    if (isLeaf(node.op)) return this.#materialize(node, anywhere);
    if (!this.#isAtHand(node as FastNode)) this.emit(node as FastNode);
    return (node as FastNode).register;
  }

  newRegister(registers: RegisterClass): Register {
    return this.virtuals.push({ class: registers, recipe: undefined }) - 1 + FIRST_VIRTUAL;
  }

  registerFor(type: ValueType): Register {
    return this.newRegister(this.target.legality.classes.get(type)!);
  }

  append(form: Form, operands: readonly Operand[]): void {
    this.output.push({ form, operands, position: this.position });
  }

  #isAtHand({ servesIn }: FastNode): boolean {
    return servesIn === EVERYWHERE || servesIn === this.block;
  }

  #emitInputs({ template: { inputs, variant: { interior } }, root, fragments }: Tile): void {
    (root as FastNode).isCovered = true;
    for (let i = 0; i < interior.length; i++) (nodeAt(root, interior[i]) as FastNode).isCovered = true;
    for (let i = 0; i < inputs.length; i++) {
      const input = nodeAt(root, inputs[i]) as FastNode;
      if (!isLeaf(input.op) && !this.#isAtHand(input)) this.emit(input);
    }
    for (let i = 0; i < fragments.length; i++) this.#emitInputs(fragments[i]);
  }

  /** A leaf's instructions keep the flags, so they may go anywhere. If it `floats`, its recipe is enough. */
  #materialize(leaf: Node, floats: boolean): Register {
    const { output } = this, start = output.length;
    const register = leaf.op === Op.undef ? this.#undefined(leaf.type) : this.produce(this.prepare(leaf));
    if (floats && output.length === start + 1 && isRecipe(output[start])) {
      const index = register - FIRST_VIRTUAL;
      this.virtuals[index] = { class: this.virtuals[index].class, recipe: output.pop() };
    }
    return register;
  }

  #undefined(type: ValueType): Register {
    const register = this.registerFor(type);
    this.append(form("", [def(this.virtuals[register - FIRST_VIRTUAL].class)]), [register]);
    return register;
  }
}

function isRecipe({ form: { writesFlags, clobbers, registers }, operands }: Instruction): boolean {
  for (let i = 1; i < registers.length; i++) if (operands[registers[i]] !== NO_REGISTER) return false;
  return !writesFlags && !clobbers;
}
