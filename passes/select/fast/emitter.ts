/**
 * Matches legal nodes against the target's patterns and emits them, in the order in which they are made.
 *
 * An effect or a load is emitted at once. A pure node waits, so that its user's pattern may cover it: an
 * address, or a comparison. It is emitted when something wants it in a register, or else before the next call
 * or the end of its block. Nothing counts uses, so a covered node that turns out to be wanted after all is
 * computed again where it is.
 *
 * Once a node has its register it is _sealed_: it looks like a parameter from then on. So the trees that patterns
 * see are small, and come in few shapes. Each shape is matched only once, and then stamped from its stencil.
 *
 * Leaves are made afresh for each use.
 *
 * @module
 */

import type { Node, Transfer } from "../../../core/dag/dag.ts";
import { describeNode } from "../../../core/dag/dump.ts";
import { isLeaf, Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import {
  type Displacement,
  displacement,
  type Instruction,
  type Operand,
  type VirtualRegister,
} from "../../../core/machine/code.ts";
import { def, form } from "../../../core/machine/form.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register, type RegisterClass } from "../../../core/machine/register.ts";
import type { LinkSymbol } from "../../../core/object/symbol.ts";
import { type Position, refuse } from "../../../core/support/refusal.ts";
import { listOf } from "../../../core/support/tables.ts";
import type { Lowering, Target } from "../../../core/target/target.ts";
import { takesFromAnywhere } from "../tile.ts";
import { emptyShape, type Shape, withNode, withRepeat } from "./shapes.ts";
import { cutStencil, renamed, type Stencil, type StencilInstruction } from "./stencil.ts";
import { type Coverer, tilerFor } from "./tiler.ts";

export type Mutable<T> = { -readonly [Key in keyof T]: T[Key] };

/** A node with the emitter's notes on it. None outlives the phase. */
export interface FastNode extends Mutable<Node> {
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
const DEEPEST = 4;
const NO_NODES: readonly Node[] = [];

export class Emitter implements Coverer {
  readonly virtuals: VirtualRegister[] = [];
  output: Instruction[] = [];
  block = 0;
  readonly #waiting: FastNode[] = [];
  readonly #target: Target;
  readonly #emptyShape: Shape;
  /** Two stacks, since a stencil's inputs are stamped first: the nodes of each tree, and what fills its holes. */
  readonly #trees: FastNode[] = [];
  readonly #fillings: Register[] = [];
  #treesTop = 0;
  #fillingsTop = 0;

  constructor({ target, module }: Lowering) {
    this.#target = target;
    this.#emptyShape = emptyShape(module, target.selection);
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
    const isAssertion = node.op === Op.assertZext || node.op === Op.assertSext;
    const register = isAssertion
      ? this.registerOf(node.operands[0], false, node.position)
      : this.#stamp(node, node.position);
    if (node.block === this.block) return this.define(node, register);
    node.register = register;
    node.servesIn = this.block;
  }

  /** A call, a return, or the like, whose instruction comes with it. */
  transfer(node: FastNode): void {
    const { form } = node.data as Transfer;
    const specs = form.operands;
    const first = specs.length - node.operands.length;
    const operands = listOf<Operand>(specs.length);
    this.flush();
    for (let i = first; i < specs.length; i++) {
      const spec = specs[i];
      const operand = node.operands[i - first];
      operands[i] = spec.kind === "use"
        ? this.registerOf(operand, takesFromAnywhere(spec), node.position)
        : spec.kind === "immediate"
        ? operand.data as bigint
        : displacement({ symbol: operand.data as LinkSymbol, offset: operand.attribute });
    }
    node.register = this.virtuals.length + FIRST_VIRTUAL;
    for (let i = 0; i < first; i++) {
      const spec = specs[i];
      operands[i] = "class" in spec ? this.newRegister(spec.class) : 0;
    }
    this.output.push({ form, operands, position: node.position });
  }

  /** Keeps `flush` from emitting what a terminator's pattern may cover. */
  reserve({ operands }: Node): void {
    for (let i = 0; i < operands.length; i++) {
      const operand = operands[i] as FastNode;
      if (operand.isCovered) continue;
      operand.isCovered = true;
      this.reserve(operand);
    }
  }

  /** Emits the waiting nodes that nothing has covered. Users go first, and so may cover their operands. */
  flush(): void {
    for (let node = this.#waiting.pop(); node !== undefined; node = this.#waiting.pop()) {
      if (node.servesIn === NOWHERE && !node.isCovered) this.emit(node);
    }
  }

  /** Gives the node its register for good, and seals it. */
  define(node: FastNode, register: Register): void {
    const { op } = node;
    node.register = register;
    node.servesIn = EVERYWHERE;
    if (op !== Op.parameter && op !== Op.zextLoad && op !== Op.assertZext) node.attribute = 0;
    node.op = Op.parameter;
    node.operands = NO_NODES;
    node.data = undefined;
  }

  mayCover(node: Node): boolean {
    return !this.#isAtHand(node as FastNode);
  }

  /** Patterns ask only to learn what would pay, or whether a result may be dropped. */
  usesOf(): number {
    return 1;
  }

  /** If `anywhere`, a leaf that can be rematerialized needs no def. `position` is the user's. */
  registerOf(node: Node, anywhere: boolean, position: Position): Register {
    if (isLeaf(node.op)) return this.#materialize(node as FastNode, anywhere, position);
    if (!this.#isAtHand(node as FastNode)) this.emit(node as FastNode);
    return (node as FastNode).register;
  }

  newRegister(registers: RegisterClass): Register {
    return this.virtuals.push({ class: registers, remat: undefined }) - 1 + FIRST_VIRTUAL;
  }

  registerFor(type: ValueType): Register {
    return this.newRegister(this.#target.legality.classes.get(type)!);
  }

  #isAtHand({ servesIn }: FastNode): boolean {
    return servesIn === EVERYWHERE || servesIn === this.block;
  }

  /** Emits the root's inputs, and then its own instructions. */
  #stamp(root: FastNode, position: Position): Register {
    const trees = this.#trees;
    const fillings = this.#fillings;
    const tree = this.#treesTop;
    const first = this.#fillingsTop;
    const shape = this.#list(root, this.#emptyShape, tree);
    const { covered, holes, instructions, result } = shape.value ??= this.#cut(root, tree);
    for (let i = 0; i < covered.length; i++) trees[tree + covered[i]].isCovered = true;
    for (let i = 0; i < holes.length; i++) {
      const { fresh, node, anywhere } = holes[i];
      const register = fresh === undefined
        ? this.registerOf(trees[tree + node], anywhere, position)
        : this.virtuals.push(fresh) - 1 + FIRST_VIRTUAL;
      fillings[this.#fillingsTop++] = register;
    }
    for (let i = 0; i < instructions.length; i++) {
      this.output.push({ form: instructions[i].form, operands: this.#fill(instructions[i], tree, first), position });
    }
    this.#treesTop = tree;
    this.#fillingsTop = first;
    return result >= FIRST_VIRTUAL ? fillings[first + result - FIRST_VIRTUAL] : NO_REGISTER;
  }

  #fill({ form: { registers }, operands: blank, names }: StencilInstruction, tree: number, first: number): Operand[] {
    const operands = listOf<Operand>(blank.length);
    for (let i = 0; i < blank.length; i++) operands[i] = blank[i];
    for (let i = 0; i < registers.length; i++) {
      const hole = blank[registers[i]] as Register;
      if (hole !== NO_REGISTER) operands[registers[i]] = this.#fillings[first + hole - FIRST_VIRTUAL];
    }
    for (let i = 0; i < names.length; i++) {
      const { operand, leaf } = names[i];
      operands[operand] = renamed(blank[operand] as Displacement, this.#trees[tree + leaf]);
    }
    return operands;
  }

  /** Adds the node and all below it to the tree that starts at `tree`, and gives the shape so far. */
  #list(node: FastNode, before: Shape, tree: number): Shape {
    const trees = this.#trees;
    const operands = node.operands as readonly FastNode[];
    let shape = before;
    for (let i = tree; i < this.#treesTop; i++) {
      if (trees[i] === node) return withRepeat(shape, i - tree);
      // A stencil cannot tell apart two mentions of one symbol.
      if (node.op === Op.symbol && trees[i].data === node.data) shape = shape.step(node.data).step(i - tree);
    }
    trees[this.#treesTop++] = node;
    shape = withNode(shape, node, this.#isAtHand(node));
    for (let i = 0; i < operands.length; i++) shape = this.#list(operands[i], shape, tree);
    return shape;
  }

  #cut(root: Node, tree: number): Stencil {
    const tile = tilerFor(this.#target.selection)(root, this) ??
      refuse(`no pattern for ${describeNode(root)}`, root.position);
    return cutStencil(tile, this.#trees.slice(tree, this.#treesTop));
  }

  #materialize(leaf: FastNode, anywhere: boolean, position: Position): Register {
    const { output } = this;
    const start = output.length;
    const register = leaf.op === Op.undef ? this.#undefined(leaf.type, position) : this.#stamp(leaf, position);
    if (anywhere && output.length === start + 1 && isRematerializable(output[start])) {
      const index = register - FIRST_VIRTUAL;
      this.virtuals[index] = { class: this.virtuals[index].class, remat: output.pop() };
    }
    return register;
  }

  #undefined(type: ValueType, position: Position): Register {
    const register = this.registerFor(type);
    const specs = [def(this.virtuals[register - FIRST_VIRTUAL].class)];
    this.output.push({ form: form("", specs), operands: [register], position });
    return register;
  }
}

function isRematerializable({ form: { writesFlags, clobbers, registers }, operands }: Instruction): boolean {
  for (let i = 1; i < registers.length; i++) if (operands[registers[i]] !== NO_REGISTER) return false;
  return !writesFlags && !clobbers;
}
