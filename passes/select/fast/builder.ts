/**
 * A builder that keeps no graph: each node is legalized as it is made, and then goes to the emitter. So whatever
 * builds DAGs (instructions, intrinsics, calling conventions, lowerings) makes machine code through it instead.
 *
 * Requires: a block is opened after some edge to it is made.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Block, CallLike, Edge, Node, NodeData } from "../../../core/dag/dag.ts";
import type { Lineage } from "../../../core/dag/lineage.ts";
import { Family, isLeaf, Op, OPS } from "../../../core/dag/op.ts";
import { BuilderShorthands } from "../../../core/dag/shorthands.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import type { Body } from "../../../core/ir/instruction.ts";
import type { Code, FrameSlot, MachineBlock, MachineEdge } from "../../../core/machine/code.ts";
import { NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { NO_BLOCK } from "../../../core/support/control_flow.ts";
import { identity } from "../../../core/support/deps.ts";
import { type Position, refuse } from "../../../core/support/refusal.ts";
import { listOf, NO_ITEMS } from "../../../core/support/tables.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { INSPECTION } from "../../parts.ts";
import { partsOf } from "../../legalize/types/stand_in.ts";
import { withTable } from "../emission.ts";
import { Emitter } from "./emitter.ts";
import { FastLegalizer } from "./legalize.ts";
import { NodeStates } from "./states.ts";

type Mutable<T> = { -readonly [Key in keyof T]: T[Key] };

const NO_NODES: readonly Node[] = [];
/** A first guess at the room that a function needs. */
const NODES_PER_LOCAL = 4;

export class FastBuilder extends BuilderShorthands implements DagBuilder {
  /** The loop depth that each block is given when it is opened. */
  loopDepth = 0;
  readonly #legalizer: FastLegalizer;
  readonly #emitter: Emitter;
  /** By the builder's numbers, which start as the IR's. A block has one once something mentions it. */
  readonly #drafts: (Mutable<MachineBlock> | undefined)[];
  /** By the builder's numbers: a block's place in `#opened`, once it is there. */
  readonly #places: (number | undefined)[];
  /** The latest block whose call has a landing pad. */
  #unwindingBlock = NO_BLOCK;
  readonly #opened: Mutable<MachineBlock>[] = NO_ITEMS.slice();
  readonly #slots: FrameSlot[] = [];
  readonly #tables: Code["tables"][number][] = [];
  readonly #states: NodeStates;
  readonly #jumps: Map<number, Position> | undefined;
  /** Whether nodes are frozen, so that a write to one throws. */
  readonly #freezes: boolean;
  readonly #tracer: Lowering["tracer"];

  constructor({ blocks, localCount, debug }: Body, lowering: Lowering) {
    super();
    this.#legalizer = new FastLegalizer(this, lowering);
    this.#states = new NodeStates(localCount * NODES_PER_LOCAL);
    this.#emitter = new Emitter(this.#states, lowering, debug !== undefined);
    this.#freezes = lowering.options.verify === true;
    this.#tracer = lowering.tracer;
    this.#jumps = debug && new Map();
    this.#drafts = listOf(blocks.length);
    this.#places = listOf(blocks.length);
  }

  /** Drops the flags, as legalization does. */
  node(op: Op, type: ValueType, operands: readonly Node[], attribute = 0, data?: NodeData): Node {
    if (isLeaf(op)) return this.leaf(op, type, attribute, data);
    const node = this.#create(op, type, this.#states.viewsOf(operands), attribute, data);
    return this.#legalizer.lower(node) ?? this.#add(node);
  }

  rebuild(old: Node, operands: readonly Node[]): Node {
    return this.node(old.op, old.type, operands, old.attribute, old.data);
  }

  leaf(op: Op, type: ValueType, attribute = 0, data?: NodeData): Node {
    const leaf = this.#create(op, type, NO_NODES, attribute, data);
    this.#legalizer.checkLeaf(leaf);
    return leaf;
  }

  newSlot(pointer: ValueType, slot: FrameSlot): Node {
    return this.leaf(Op.slot, pointer, this.#slots.push(slot) - 1);
  }

  get slots(): readonly FrameSlot[] {
    return this.#slots;
  }

  get places(): readonly (number | undefined)[] {
    return this.#places;
  }

  get nextId(): number {
    return this.#states.count;
  }

  /** No node is kept to be found again. */
  existing(): undefined {}

  /** Nothing counts uses. */
  usesOf(): number {
    return 1;
  }

  newBlock(): number {
    this.#places.push(undefined);
    return this.#drafts.push(undefined) - 1;
  }

  parameter(_block: number, type: ValueType, knownBits = 0): Node {
    this.#legalizer.checkType(type);
    return this.#legalizer.scalars.assemble(type, (part, bits) => {
      const node = this.#create(Op.parameter, part, NO_NODES, bits, undefined);
      this.#states.seal(node, this.#emitter.virtuals.addFor(part));
      this.#tracer?.received(this.#states.registerOf(node), this.position);
      return node;
    }, knownBits);
  }

  setParameters(block: number, parameters: readonly Node[]): void {
    const parts = partsOf(this.#legalizer.scalars, parameters);
    this.#draft(block).parameters = parts.map((part) => this.#states.registerOf(part));
  }

  markBlock(block: number, marks: Partial<Pick<Block, "label" | "landingPad">>): void {
    Object.assign(this.#draft(block), marks);
  }

  /** Whether an edge leads there yet. */
  isReached(block: number): boolean {
    return this.#drafts[block] !== undefined;
  }

  continueIn(block: number): void {
    const draft = this.#draft(block);
    this.#places[block] = this.#opened.push(draft) - 1;
    this.block = block;
    draft.instructions = this.#emitter.enter(block);
    draft.loopDepth = this.loopDepth;
  }

  fillConditional(block: number, fill: () => void): void {
    this.continueIn(block);
    fill();
  }

  /** Says that the block which has just ended did so with this `br` of the IR, where a debugger may be asked to stop. */
  noteJump(position: Position): void {
    this.#jumps?.set(this.#places[this.block]!, position);
  }

  /** Takes back the jump that has just ended the block, so that its target's code goes here. */
  reopen(): void {
    this.#draft(this.block).edges = NO_ITEMS;
  }

  finishCode(lineage: Lineage | undefined): Code {
    const blocks = this.#opened;
    for (let block = 0; block < blocks.length; block++) {
      const edges: readonly Mutable<MachineEdge>[] = blocks[block].edges;
      for (let i = 0; i < edges.length; i++) {
        edges[i].target = this.#places[edges[i].target] ??
          refuse("a loop whose first entry is never taken", this.position);
      }
    }
    const origin = lineage &&
      { lineage, sourceOf: identity, registerOf: this.#states.registerOf.bind(this.#states), jumps: this.#jumps };
    const virtuals = this.#emitter.virtuals.list;
    return { blocks, virtuals, slots: this.#slots, tables: this.#tables, lateFrame: undefined, origin };
  }

  /** Hands a legal node to the emitter, and gives what its users are to see of it. */
  #add(node: Node): Node {
    const { family, effect } = OPS[node.op];
    if (family === Family.terminator) this.#leave(node);
    else if (effect) return this.#perform(node);
    else if (family === Family.load) this.#emitter.emit(node);
    else this.#emitter.postpone(node);
    return this.#states.firstViewOf(node);
  }

  #perform(effect: Node): Node {
    if (!OPS[effect.op].isCallLike) this.#emitter.emit(effect);
    else {
      this.#emitter.emitCallLike(effect);
      if ((effect.data as CallLike).unwinds) this.#unwindingBlock = this.block;
    }
    this.chain = this.#states.firstViewOf(effect);
    return this.chain;
  }

  #leave(terminator: Node): void {
    const emitter = this.#emitter;
    const draft = this.#draft(this.block);
    const { op, data } = terminator;
    if (OPS[op].isCallLike) {
      if (op === Op.assemblyJump) draft.edges = this.#lowerEdges(this.edges, false);
      return emitter.emitCallLike(terminator);
    }
    emitter.reserve(terminator);
    // Nothing after a call runs when it throws.
    const unwinds = this.#unwindingBlock === this.block;
    const thrower = unwinds ? emitter.output.pop() : undefined;
    draft.edges = this.#lowerEdges(this.edges, unwinds);
    emitter.flush(terminator.position);
    if (thrower !== undefined) emitter.output.push(thrower);
    const start = emitter.output.length;
    if (op !== Op.jump && op !== Op.unreachable) emitter.emit(terminator);
    if (op === Op.jumpTable) this.#addTable(data as readonly number[], start);
  }

  #lowerEdges(edges: readonly Edge[], unwinds: boolean): MachineEdge[] {
    const lowered = listOf<MachineEdge>(edges.length);
    let total = 0;
    for (let i = 0; i < edges.length; i++) total += edges[i].weight;
    for (let i = 0; i < edges.length; i++) {
      const { target, arguments: values, weight } = edges[i];
      this.#draft(target);
      const passed = values.length === 0 ? NO_ITEMS : this.#lowerArguments(values);
      const kind = unwinds && i === 1 ? "unwind" : "normal";
      lowered[i] = { kind, target, arguments: passed, probability: total > 0 ? weight / total : 1 / edges.length };
    }
    return lowered;
  }

  #lowerArguments(values: readonly Node[]): Register[] {
    const parts = partsOf(this.#legalizer.scalars, values);
    const registers = listOf<Register>(parts.length);
    for (let i = 0; i < parts.length; i++) {
      registers[i] = parts[i].op === Op.undef ? NO_REGISTER : this.#emitter.registerOf(parts[i], true, this.position);
    }
    return registers;
  }

  /** The instructions from `start` on are the jump's. */
  #addTable(edges: readonly number[], start: number): void {
    const { output } = this.#emitter;
    const table = this.#tables.push({ block: this.#places[this.block]!, edges }) - 1;
    for (let i = start; i < output.length; i++) {
      const { form, operands, position } = output[i];
      output[i] = { form, operands: withTable(form, operands, table), position };
    }
  }

  #draft(block: number): Mutable<MachineBlock> {
    return this.#drafts[block] ??= {
      parameters: NO_ITEMS,
      instructions: NO_ITEMS,
      edges: NO_ITEMS,
      frequency: 1,
      loopDepth: 0,
      label: undefined,
      landingPad: undefined,
    };
  }

  #create(op: Op, type: ValueType, operands: readonly Node[], attribute: number, data: NodeData): Node {
    const { block, position } = this;
    const id = this.#states.newId();
    const node = { id, op, type, operands, attribute, data, flags: 0, chain: undefined, block, position };
    return this.#freezes ? INSPECTION.get().freezeNode(node) : node;
  }
}
