/**
 * A builder that keeps no graph: each node is legalized as it is made, and then goes to the emitter. So whatever
 * builds DAGs (instructions, intrinsics, calling conventions, lowerings) makes machine code through it instead.
 *
 * Requires: a block is opened after some edge to it is made.
 *
 * @module
 */

import { DagBuilder } from "../../../core/dag/builder.ts";
import type { Block, Edge, Node, NodeData, Transfer } from "../../../core/dag/dag.ts";
import { isLeaf, isLoad, isTerminator, Op, OPS } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import type { Code, FrameSlot, MachineBlock, MachineEdge } from "../../../core/machine/code.ts";
import { NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { NO_BLOCK } from "../../../core/support/control_flow.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { partsOf } from "../../legalize/types/stand_in.ts";
import { isTransfer } from "../select.ts";
import { Emitter, type FastNode, type Mutable, NOWHERE } from "./emitter.ts";
import { NO_FLOW, SpotLegalizer } from "./legalize.ts";

const NONE: readonly never[] = [];

export class FastBuilder extends DagBuilder {
  /** Given to each block that is opened. */
  loopDepth = 0;
  readonly #legalizer: SpotLegalizer;
  readonly #emitter: Emitter;
  /** By the builder's numbers, which start as the IR's. A block has one once something mentions it. */
  readonly #drafts: (Mutable<MachineBlock> | undefined)[];
  /** The latest block whose call has a landing pad. */
  #unwindingBlock = -1;
  /** Likewise: a block's place in `#opened`. */
  readonly #places: number[];
  readonly #opened: Mutable<MachineBlock>[] = [];
  readonly #slots: FrameSlot[] = [];
  readonly #tables: Code["tables"][number][] = [];
  #idCount = 0;

  constructor(blockCount: number, lowering: Lowering) {
    super(NO_FLOW);
    this.#legalizer = new SpotLegalizer(this, lowering);
    this.#emitter = new Emitter(lowering);
    this.#drafts = new Array(blockCount).fill(undefined);
    this.#places = new Array(blockCount).fill(NO_BLOCK);
  }

  /** Drops the flags, as legalization does. */
  override node(op: Op, type: ValueType, operands: readonly Node[], attribute = 0, data?: NodeData): Node {
    if (isLeaf(op)) return this.leaf(op, type, attribute, data);
    const node = this.#create(op, type, operands, attribute, data);
    const lowered = this.#legalizer.lower(node);
    if (lowered !== undefined) return lowered;
    if (isLoad(op)) this.#emitter.emit(node);
    else if (!OPS[op].effect) this.#emitter.postpone(node);
    else if (isTerminator(op)) this.#leave(node);
    else this.#perform(node);
    return node;
  }

  override rebuild(old: Node, operands: readonly Node[]): Node {
    return this.node(old.op, old.type, operands, old.attribute, old.data);
  }

  override binary(op: Op, left: Node, right: Node | number | bigint): Node {
    return this.node(op, left.type, [left, typeof right === "object" ? right : this.constant(left.type, right)]);
  }

  override leaf(op: Op, type: ValueType, attribute = 0, data?: NodeData): Node {
    const leaf = this.#create(op, type, NONE, attribute, data);
    this.#legalizer.admitLeaf(leaf);
    return leaf;
  }

  override newSlot(pointer: ValueType, slot: FrameSlot): Node {
    return this.leaf(Op.slot, pointer, this.#slots.push(slot) - 1);
  }

  override get slots(): readonly FrameSlot[] {
    return this.#slots;
  }

  override existing(): undefined {}

  override newBlock(): number {
    this.#places.push(NO_BLOCK);
    return this.#drafts.push(undefined) - 1;
  }

  override parameter(_block: number, type: ValueType, knownBits = 0): Node {
    return this.#legalizer.assemble(type, (part, bits) => {
      const node = this.#create(Op.parameter, part, NONE, bits, undefined);
      this.#emitter.define(node, this.#emitter.registerFor(part));
      return node;
    }, knownBits);
  }

  override setParameters(block: number, parameters: readonly Node[]): void {
    this.#draft(block).parameters = partsOf(this.#legalizer, parameters).map((part) => (part as FastNode).register);
  }

  override markBlock(block: number, marks: Partial<Pick<Block, "label" | "landingPad">>): void {
    Object.assign(this.#draft(block), marks);
  }

  /** Whether an edge leads there yet. */
  isReached(block: number): boolean {
    return this.#drafts[block] !== undefined;
  }

  override continueIn(block: number): void {
    const draft = this.#draft(block);
    this.#places[block] = this.#opened.push(draft) - 1;
    this.#emitter.block = this.block = block;
    draft.instructions = this.#emitter.output = [];
    draft.loopDepth = this.loopDepth;
  }

  /** Takes back the jump that has just ended the block, so that its target's code goes here. */
  reopen(): void {
    this.#draft(this.block).edges = NONE;
  }

  finishCode(): Code {
    const blocks = this.#opened;
    for (const { edges } of blocks) {
      for (const edge of edges as readonly Mutable<MachineEdge>[]) {
        edge.target = this.#places[edge.target];
        if (edge.target === NO_BLOCK) refuse("a loop whose first entry is never taken", this.position);
      }
    }
    return { blocks, virtuals: this.#emitter.virtuals, slots: this.#slots, tables: this.#tables };
  }

  #perform(effect: FastNode): void {
    this.chain = effect;
    if (!isTransfer(effect.op)) return this.#emitter.emit(effect);
    this.#emitter.transfer(effect);
    if ((effect.data as Transfer).unwinds) this.#unwindingBlock = this.block;
  }

  #leave(terminator: FastNode): void {
    const emitter = this.#emitter;
    const draft = this.#draft(this.block);
    const { op } = terminator;
    if (isTransfer(op)) return emitter.transfer(terminator);
    emitter.reserve(terminator);
    // Nothing after a call runs when it throws.
    const unwinds = this.#unwindingBlock === this.block;
    const thrower = unwinds ? emitter.output.pop() : undefined;
    draft.edges = this.#lowerEdges(this.edges, unwinds);
    emitter.flush();
    if (thrower !== undefined) emitter.output.push(thrower);
    const start = emitter.output.length;
    const { data } = terminator;
    if (op !== Op.jump && op !== Op.unreachable) emitter.emit(terminator);
    if (op === Op.jumpTable) this.#addTable(data as readonly number[], start);
  }

  #lowerEdges(edges: readonly Edge[], unwinds: boolean): MachineEdge[] {
    const lowered = new Array<MachineEdge>(edges.length);
    let total = 0;
    for (let i = 0; i < edges.length; i++) total += edges[i].weight;
    for (let i = 0; i < edges.length; i++) {
      const { target, arguments: values, weight } = edges[i];
      this.#draft(target);
      const passed = values.length === 0 ? NONE : this.#lowerArguments(values);
      const kind = unwinds && i === 1 ? "unwind" : "normal";
      lowered[i] = { kind, target, arguments: passed, probability: total > 0 ? weight / total : 1 / edges.length };
    }
    return lowered;
  }

  #lowerArguments(values: readonly Node[]): Register[] {
    return partsOf(this.#legalizer, values)
      .map((part) => part.op === Op.undef ? NO_REGISTER : this.#emitter.registerOf(part, true, this.position));
  }

  /** The instructions from `start` on are the jump's. */
  #addTable(edges: readonly number[], start: number): void {
    const { output } = this.#emitter;
    const table = this.#tables.push({ block: this.#places[this.block], edges }) - 1;
    for (let i = start; i < output.length; i++) {
      const { form, operands, position } = output[i];
      const aimed = operands.map((operand, k) => form.operands[k].kind === "table" ? table : operand);
      output[i] = { form, operands: aimed, position };
    }
  }

  #draft(block: number): Mutable<MachineBlock> {
    return this.#drafts[block] ??= {
      parameters: NONE,
      instructions: NONE,
      edges: NONE,
      frequency: 1,
      loopDepth: 0,
      label: undefined,
      landingPad: undefined,
    };
  }

  #create(op: Op, type: ValueType, operands: readonly Node[], attribute: number, data: NodeData): FastNode {
    // deno-fmt-ignore
    return {
      id: this.#idCount++, op, type, operands, attribute, data, flags: 0, chain: undefined, block: this.block,
      position: this.position, register: NO_REGISTER, servesIn: NOWHERE, depth: 0, isCovered: false,
    };
  }
}
