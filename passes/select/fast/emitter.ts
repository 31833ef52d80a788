/**
 * Matches legal nodes against the target's patterns and emits them, in the order in which they are made.
 *
 * An effect or a load is emitted at once. A pure node waits, so that its user's pattern may cover it: an
 * address, or a comparison. It is emitted when something wants it in a register, or else before the next call
 * or the end of its block. Nothing counts uses, so a covered node that turns out to be wanted after all is
 * computed again where it is.
 *
 * Once a node has its register it is sealed, and patterns see a parameter in its place (`states.ts`). So their trees
 * are small, and come in few shapes. Each shape is matched only once, and then stamped from its stencil.
 *
 * Leaves are made afresh for each use.
 *
 * @module
 */

import type { CallLike, Node } from "../../../core/dag/dag.ts";
import { describeNode } from "../../../core/dag/dump.ts";
import { isLeaf, Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import type { Displacement, Instruction, Operand } from "../../../core/machine/code.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { type Position, refuse } from "../../../core/support/refusal.ts";
import { listFrom, listOf, NO_ITEMS } from "../../../core/support/tables.ts";
import type { Lowering, Target } from "../../../core/target/target.ts";
import { fillInputs, fillResults } from "../emission.ts";
import { asSelected } from "../tile.ts";
import { Virtuals } from "../virtuals.ts";
import { emptyShape, type Shape, withNode, withParameter, withRepeat } from "./shapes.ts";
import { knownWidthOf, type NodeStates } from "./states.ts";
import { cutStencil, renamed, type Stencil, type StencilInstruction } from "./stencil.ts";
import { type Coverer, tilerFor } from "./tiler.ts";

/** Bounds both the recursion and what is ever computed again. */
const DEEPEST = 4;

export class Emitter implements Coverer {
  readonly virtuals: Virtuals;
  /** The current block's instructions. */
  output: Instruction[] = NO_ITEMS.slice();
  #block = 0;
  readonly #states: NodeStates;
  readonly #waiting: Node[] = NO_ITEMS.slice();
  readonly #target: Target;
  readonly #emptyShape: Shape;
  /** Two stacks, since a stencil's inputs are stamped first: the nodes of each tree, and what fills its holes. */
  readonly #trees: Node[] = NO_ITEMS.slice();
  readonly #fillings: Register[] = [];
  #treesTop = 0;
  #fillingsTop = 0;

  constructor(states: NodeStates, { target, module }: Lowering, private readonly isDebugged: boolean) {
    this.virtuals = new Virtuals(target.legality);
    this.#states = states;
    this.#target = target;
    this.#emptyShape = emptyShape(module, target.selection);
  }

  /** Starts a block, and gives the list that its instructions go into. */
  enter(block: number): Instruction[] {
    this.#block = block;
    this.output = NO_ITEMS.slice();
    return this.output;
  }

  /** Takes a node that has no effect and reads no memory. */
  postpone(node: Node): void {
    const states = this.#states;
    if (node.op === Op.result) states.seal(node, states.registerOf(node.operands[0]) + node.attribute);
    else if (states.measure(node) < DEEPEST) this.#waiting.push(node);
    else this.emit(node);
  }

  emit(node: Node): void {
    const isAssertion = node.op === Op.assertZext || node.op === Op.assertSext;
    const register = isAssertion
      ? this.registerOf(node.operands[0], false, node.position)
      : this.#stamp(node, node.position);
    if (node.block === this.#block) this.#states.seal(node, register);
    else this.#states.place(node, register, this.#block);
  }

  /** A call, a return, or the like, whose instruction comes with it. */
  emitCallLike(node: Node): void {
    const { form } = node.data as CallLike;
    const operands = listOf<Operand>(form.operands.length);
    this.flush(node.position);
    fillInputs(node, operands, this);
    this.#states.seal(node, fillResults(node, operands, this.virtuals));
    this.output.push({ form, operands, position: node.position });
  }

  /** Keeps `flush` from emitting what a terminator's pattern may cover. */
  reserve({ operands }: Node): void {
    const states = this.#states;
    for (let i = 0; i < operands.length; i++) {
      const operand = operands[i];
      if (states.isCovered(operand) || states.isSealed(operand)) continue;
      states.cover(operand);
      this.reserve(operand);
    }
  }

  /**
   * Emits the waiting nodes that nothing has covered. Users go first, and so may cover their operands. `position` is that
   * of the call or terminator which they must precede.
   */
  flush(position: Position): void {
    const { output } = this;
    const start = output.length;
    while (this.#waiting.length > 0) {
      const node = this.#waiting.pop()!;
      if (this.#states.isWaiting(node) && !this.#states.isCovered(node)) this.emit(node);
    }
    if (!this.isDebugged) return;
    // With their own positions, a debugger would step back to lines that are done.
    for (let i = start; i < output.length; i++) {
      output[i] = { form: output[i].form, operands: output[i].operands, position };
    }
  }

  mayCover(node: Node): boolean {
    return !this.#states.isAtHand(node, this.#block);
  }

  /** Patterns ask only to learn what would pay, or whether a result may be dropped. */
  usesOf(): number {
    return 1;
  }

  /** If `anywhere`, a leaf that can be rematerialized needs no def. `position` is the user's. */
  registerOf(node: Node, anywhere: boolean, position: Position): Register {
    if (isLeaf(node.op)) return this.#materialize(node, anywhere, position);
    if (!this.#states.isAtHand(node, this.#block)) this.emit(node);
    return this.#states.registerOf(node);
  }

  /** Emits the root's inputs, and then its own instructions. */
  #stamp(root: Node, position: Position): Register {
    const trees = this.#trees;
    const fillings = this.#fillings;
    const tree = this.#treesTop;
    const first = this.#fillingsTop;
    const shape = this.#list(root, this.#emptyShape, tree);
    shape.value ??= this.#cut(root, tree);
    const { covered, holes, instructions, result } = shape.value;
    for (let i = 0; i < covered.length; i++) this.#states.cover(trees[tree + covered[i]]);
    for (let i = 0; i < holes.length; i++) {
      const { fresh, node, anywhere } = holes[i];
      const register = fresh === undefined
        ? this.registerOf(trees[tree + node], anywhere, position)
        : this.virtuals.addLike(fresh);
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
  #list(node: Node, before: Shape, tree: number): Shape {
    const trees = this.#trees;
    const { id, op, operands } = node;
    let shape = before;
    for (let i = tree; i < this.#treesTop; i++) {
      if (trees[i].id === id) return withRepeat(shape, i - tree);
      // A stencil cannot tell apart two mentions of one symbol.
      if (op === Op.symbol && trees[i].data === node.data) shape = shape.step(node.data).step(i - tree);
    }
    trees[this.#treesTop++] = node;
    const isAtHand = this.#states.isAtHand(node, this.#block);
    if (isAtHand && this.#states.isSealed(node)) return withParameter(shape, node.type, knownWidthOf(node));
    shape = withNode(shape, node, isAtHand);
    for (let i = 0; i < operands.length; i++) shape = this.#list(operands[i], shape, tree);
    return shape;
  }

  #cut(root: Node, tree: number): Stencil {
    const tiler = tilerFor(this.#target.selection);
    const view = this.#states.viewOf(root);
    const tile = tiler(view, this) ?? tiler(asSelected(view), this) ??
      refuse(`no pattern for ${describeNode(root)}`, root.position);
    return cutStencil(tile, this.#states.viewsOf(listFrom(this.#trees, tree, this.#treesTop)));
  }

  #materialize(leaf: Node, anywhere: boolean, position: Position): Register {
    const { output, virtuals } = this;
    const start = output.length;
    const register = leaf.op === Op.undef ? this.#undefined(leaf.type, position) : this.#stamp(leaf, position);
    if (anywhere && output.length === start + 1 && virtuals.rematerializeBy(register, output[start])) output.pop();
    return register;
  }

  #undefined(type: ValueType, position: Position): Register {
    const instruction = this.virtuals.implicitDef(type, position);
    this.output.push(instruction);
    return instruction.operands[0] as Register;
  }
}
