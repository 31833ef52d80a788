/**
 * Scheduling: turns tiles into machine code over virtual registers.
 *
 * Each tile is given a block (`motion.ts`) and a place in it (`order.ts`), and is then emitted. Leaves
 * belong to no block, so they are placed here: before the loop that uses them, or else at their first
 * use since the last call. Each carries its recipe, so the allocator can undo that choice at no cost
 * when registers run short.
 *
 * @module
 */

import { dominates, isInLoop, NO_BLOCK } from "../../core/control_flow.ts";
import type { Dag, Edge, Node, Transfer } from "../../core/dag/dag.ts";
import { isLeaf, isTerminator, Op } from "../../core/dag/op.ts";
import type { Legality } from "../../core/legality.ts";
import {
  type Code,
  displacement,
  type Instruction,
  type MachineBlock,
  type Operand,
  type VirtualRegister,
} from "../../core/machine/code.ts";
import { def, type Form, form } from "../../core/machine/form.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register, type RegisterClass } from "../../core/machine/register.ts";
import { NO_POSITION } from "../../core/refusal.ts";
import type { LinkSymbol } from "../../core/symbol.ts";
import { type Lowering, optimizes } from "../../core/target.ts";
import { isTransfer, type Selection } from "../select/select.ts";
import { type Sink, takesFromAnywhere, type Tile } from "../select/tile.ts";
import { blockFrequencies, edgeProbabilities } from "./frequency.ts";
import { HOIST_GAIN, placeSteps } from "./motion.ts";
import { orderSteps } from "./order.ts";
import { findSteps, isStep, sourceOf } from "./steps.ts";

export function schedule(selection: Selection, lowering: Lowering): Code {
  const { dag, tiles } = selection, { target } = lowering;
  const probabilities = dag.blocks.map(edgeProbabilities), frequencies = blockFrequencies(dag, probabilities);
  const scheduler = new Scheduler(dag, tiles, target.legality, probabilities, frequencies);
  if (!optimizes(lowering)) {
    return scheduler.run(dag.blocks.map(({ nodes }) => nodes.filter((node) => isStep(node, tiles))));
  }
  const steps = findSteps(selection);
  return scheduler.run(orderSteps(selection, steps, placeSteps(dag, steps, frequencies, target)));
}

/** A block being filled. Its terminator's instructions stay apart, so that leaves can still go before them. */
interface Draft {
  readonly body: Instruction[];
  readonly ending: Instruction[];
  /** Set once a call may throw: the arguments of that edge, which are made before the call. */
  thrown: readonly Register[] | undefined;
  /** The one in which it ends; 0 until then. */
  stretch: number;
}

class Scheduler implements Sink {
  readonly #virtuals: VirtualRegister[] = [];
  readonly #tables: Code["tables"][number][] = [];
  readonly #drafts: Draft[] = [];
  /** By node id: its register; a transfer's first; a leaf's latest. */
  readonly #registers: Int32Array;
  /** By leaf id: the `#stretch` in which its latest register serves. */
  readonly #servesIn: Int32Array;
  /** By leaf id: the block that asked for its latest register. */
  readonly #askedIn: Int32Array;
  /** By leaf id: the register that is only a recipe. */
  readonly #floating: Int32Array;
  /** By loop header and leaf id. */
  readonly #hoisted = new Map<number, Register>();
  /** Names a part of the function that has one entry, and no calls or loops. */
  #stretch = 0;
  #stretchCount = 0;
  #block = 0;
  #inTable = false;
  #output: Instruction[] = [];
  #position = NO_POSITION;

  constructor(
    readonly dag: Dag,
    readonly tiles: readonly (Tile | undefined)[],
    readonly legality: Legality,
    readonly probabilities: readonly (readonly number[])[],
    readonly frequencies: Float64Array,
  ) {
    this.#registers = new Int32Array(dag.idCount);
    this.#servesIn = new Int32Array(dag.idCount);
    this.#askedIn = new Int32Array(dag.idCount);
    this.#floating = new Int32Array(dag.idCount);
  }

  run(lists: readonly (readonly Node[])[]): Code {
    const blocks = this.dag.flow.order.map((index) => this.#scheduleBlock(index, lists[index]));
    for (const index of this.dag.flow.order) {
      const { body, ending } = this.#drafts[index];
      for (const instruction of ending) body.push(instruction);
    }
    return { blocks, virtuals: this.#virtuals, slots: this.dag.slots, tables: this.#tables };
  }

  usesOf(node: Node): number {
    return this.dag.uses[node.id];
  }

  newRegister(registers: RegisterClass): Register {
    return this.#virtuals.push({ class: registers, recipe: undefined }) - 1 + FIRST_VIRTUAL;
  }

  append(form: Form, operands: readonly Operand[]): void {
    if (this.#inTable) {
      operands = operands.map((operand, i) => form.operands[i].kind === "table" ? this.#tables.length - 1 : operand);
    }
    this.#output.push({ form, operands, position: this.#position });
  }

  registerOf(value: Node, anywhere: boolean): Register {
    const node = this.#registers[value.id] ? value : sourceOf(value, this.tiles);
    if (!isLeaf(node.op)) return this.#registers[node.id];
    if (anywhere) {
      const register = this.#floatingRegister(node);
      if (register !== NO_REGISTER) return register;
    }
    if (this.#servesIn[node.id] !== this.#stretch || !dominates(this.dag.flow, this.#askedIn[node.id], this.#block)) {
      this.#registers[node.id] = this.#hoist(node) ?? this.#materialize(node, this.#drafts[this.#block].body);
      this.#servesIn[node.id] = this.#stretch;
      this.#askedIn[node.id] = this.#block;
    }
    return this.#registers[node.id];
  }

  #scheduleBlock(index: number, nodes: readonly Node[]): MachineBlock {
    const { parameters, edges, label, landingPad } = this.dag.blocks[index], { rank, loopDepth } = this.dag.flow;
    const draft: Draft = this.#drafts[index] = { body: [], ending: [], thrown: undefined, stretch: 0 };
    this.#block = index;
    this.#stretch = this.#stretchEntering(index) || ++this.#stretchCount;
    const received = parameters.map((node) => this.#registers[node.id] = this.newRegister(this.#classOf(node)));
    for (let i = 0; i < nodes.length; i++) this.#scheduleNode(nodes[i], draft);
    draft.stretch = this.#stretch;
    return {
      parameters: received,
      instructions: draft.body,
      edges: edges.map((edge, i) => ({
        target: rank[edge.target],
        arguments: i === 1 && draft.thrown || edge.arguments.map((value) => this.#argument(value, edge)),
        probability: this.probabilities[index][i],
      })),
      frequency: this.frequencies[index],
      loopDepth: loopDepth[index],
      label,
      unwinds: draft.thrown !== undefined,
      landingPad,
    };
  }

  /** The stretch in which all of the block's predecessors end, or 0. */
  #stretchEntering(block: number): number {
    const predecessors = this.dag.flow.predecessors[block], stretch = this.#drafts[predecessors[0]]?.stretch ?? 0;
    for (let i = 1; i < predecessors.length; i++) if (this.#drafts[predecessors[i]]?.stretch !== stretch) return 0;
    return stretch;
  }

  #scheduleNode(node: Node, draft: Draft): void {
    const tile = this.tiles[node.id], { op } = node;
    if (tile === undefined && op !== Op.result && !isTransfer(op)) return;
    this.#position = node.position;
    this.#output = draft.ending;
    this.#inTable = op === Op.jumpTable;
    if (this.#inTable) {
      this.#tables.push({ block: this.dag.flow.rank[this.#block], edges: node.data as readonly number[] });
    }
    if (tile) this.#registers[node.id] = tile.template.produce(tile, this) as Register;
    else if (op === Op.result) this.#registers[node.id] = this.#registers[node.operands[0].id] + node.attribute;
    else this.#transfer(node, draft);
    // A tile's leaves went straight to the body, so they come before all of its instructions.
    if (isTerminator(op)) return;
    for (let i = 0; i < draft.ending.length; i++) draft.body.push(draft.ending[i]);
    draft.ending.length = 0;
  }

  #transfer(node: Node, draft: Draft): void {
    const { form, unwinds } = node.data as Transfer, first = form.operands.length - node.operands.length;
    if (unwinds) {
      const { arguments: values } = this.dag.blocks[this.#block].edges[1];
      draft.thrown = values.map((value) => value.op === Op.undef ? NO_REGISTER : this.registerOf(value, true));
    }
    this.#registers[node.id] = this.#virtuals.length + FIRST_VIRTUAL;
    const operands = form.operands.map((spec, i): Operand => {
      if (i < first) return "class" in spec ? this.newRegister(spec.class) : 0;
      const operand = node.operands[i - first];
      if (spec.kind === "use") return this.registerOf(operand, takesFromAnywhere(spec));
      if (spec.kind === "immediate") return operand.data as bigint;
      return displacement({ symbol: operand.data as LinkSymbol, offset: operand.attribute });
    });
    this.append(form, operands);
    this.#stretch = ++this.#stretchCount;
  }

  /** Within a loop, a leaf is made before a two-way branch, which saves the edge a block and a jump of its own. */
  #argument(value: Node, { target }: Edge): Register {
    if (value.op === Op.undef) return NO_REGISTER;
    if (!isLeaf(value.op)) return this.registerOf(value, true);
    const { flow, blocks } = this.dag, block = this.#block, draft = this.#drafts[block], header = flow.loop[block];
    const early = header !== NO_BLOCK && blocks[block].edges.length === 2 && !draft.thrown &&
      isInLoop(flow, target, header);
    return early ? this.#materialize(value, draft.body) : this.registerOf(value, true);
  }

  #floatingRegister(leaf: Node): Register {
    if (this.#floating[leaf.id] === 0) {
      const register = this.#materialize(leaf, []);
      this.#floating[leaf.id] = this.#virtuals[register - FIRST_VIRTUAL].recipe ? register : NO_REGISTER;
    }
    return this.#floating[leaf.id];
  }

  #hoist(leaf: Node): Register | undefined {
    const { loop, dominator } = this.dag.flow, header = loop[this.#block];
    if (header === NO_BLOCK || header === 0 || leaf.op === Op.undef) return undefined;
    const before = dominator[header], key = header * this.dag.idCount + leaf.id;
    if (this.#drafts[before].thrown || this.frequencies[this.#block] < this.frequencies[before] * HOIST_GAIN) {
      return undefined;
    }
    if (!this.#hoisted.has(key)) this.#hoisted.set(key, this.#materialize(leaf, this.#drafts[before].body));
    return this.#hoisted.get(key);
  }

  #materialize(leaf: Node, into: Instruction[]): Register {
    const output = this.#output, start = into.length, tile = this.tiles[leaf.id];
    this.#output = into;
    const register = tile ? tile.template.produce(tile, this) as Register : this.#undefined(leaf);
    this.#output = output;
    const recipe = into[start];
    if (into.length === start + 1 && isRecipe(recipe)) {
      this.#virtuals[register - FIRST_VIRTUAL] = { class: this.#virtuals[register - FIRST_VIRTUAL].class, recipe };
    }
    return register;
  }

  #undefined(leaf: Node): Register {
    const register = this.newRegister(this.#classOf(leaf));
    this.append(form("", [def(this.#classOf(leaf))]), [register]);
    return register;
  }

  #classOf(node: Node): RegisterClass {
    return this.legality.classes.get(node.type)!;
  }
}

function isRecipe({ form, operands }: Instruction): boolean {
  return !form.writesFlags && !form.clobbers &&
    form.registers.every((index) => index === 0 || operands[index] === NO_REGISTER);
}
