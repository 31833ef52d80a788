/**
 * The private buffer in which a phase makes its snapshot. Every node passes through the phase's
 * simplifier and then the hash-consing table, so simplification happens as the graph is built.
 *
 * Requires: the blocks of the original graph are opened in the dominator preorder of its `flow`.
 * Blocks added on the way belong to the scope of the original block that was opened last.
 *
 * @module
 */

import type { FrameSlot } from "../machine/code.ts";
import type { LinkSymbol } from "../object/symbol.ts";
import { type ControlFlow, controlFlowOf, NO_BLOCK } from "../support/control_flow.ts";
import { intTable } from "../support/tables.ts";
import type { DagBuilder, Simplifier } from "./builder.ts";
import { type Block, type Dag, type Edge, extendsChain, type Node, type NodeData } from "./dag.ts";
import type { Flags } from "./flags.ts";
import { NodeTable, sameNodes } from "./node_table.ts";
import { isLeaf, isLoad, isTerminator, Op } from "./op.ts";
import { BuilderShorthands } from "./shorthands.ts";
import { sweep } from "./sweep.ts";
import type { ValueType } from "./value_type.ts";

type BlockDraft = { -readonly [Key in keyof Block]: Block[Key] } & { nodes: Node[] };

const NO_NODES: readonly Node[] = [];
const NO_EDGES: readonly Edge[] = [];
const EVERYWHERE = 0x7fffffff;

/** The `DagBuilder` that keeps its nodes, and ends by giving them as a `Dag`. */
export class SnapshotBuilder extends BuilderShorthands implements DagBuilder {
  readonly #flow: ControlFlow;
  readonly #simplify: Simplifier | undefined;
  readonly #blocks: BlockDraft[] = [];
  readonly #slots: FrameSlot[];
  readonly #table: NodeTable;
  #symbolNumbers: Map<LinkSymbol, number> | undefined = undefined;
  readonly #previous: Dag | undefined;
  #uses: Int32Array;
  #idCount: number;
  #rank = 0;
  #lastRank = 0;
  /** How many conditional regions enclose the current block. Their nodes are not offered for reuse. */
  #regions = 0;

  /** Starts with an empty block for each of `flow`'s. With `previous`, its nodes may be kept and its slots carry over. */
  constructor(flow: ControlFlow, simplify?: Simplifier, previous?: Dag) {
    super();
    this.#flow = flow;
    this.#simplify = simplify;
    this.#previous = previous;
    this.#slots = previous ? previous.slots.slice() : [];
    this.#idCount = previous?.idCount ?? 0;
    this.#uses = intTable(this.#idCount + (this.#idCount >> 2) + 16);
    this.#table = new NodeTable(previous ? this.#idCount >> 2 : flow.order.length * 4);
    for (let index = 0; index < flow.rank.length; index++) {
      const draft = this.#blocks[this.newBlock()];
      draft.label = previous?.blocks[index].label;
      draft.landingPad = previous?.blocks[index].landingPad;
    }
  }

  node(op: Op, type: ValueType, operands: readonly Node[], attribute = 0, data?: NodeData, flags: Flags = 0): Node {
    return this.#add(op, type, operands, attribute, data, flags, undefined);
  }

  rebuild(old: Node, operands: readonly Node[], flags: Flags = old.flags): Node {
    return this.#add(old.op, old.type, operands, old.attribute, old.data, flags, old);
  }

  leaf(op: Op, type: ValueType, attribute = 0, data?: NodeData): Node {
    return this.#leaf(op, type, attribute, data, undefined);
  }

  newSlot(pointer: ValueType, slot: FrameSlot): Node {
    return this.leaf(Op.slot, pointer, this.#slots.push(slot) - 1);
  }

  get nextId(): number {
    return this.#idCount;
  }

  get slots(): readonly FrameSlot[] {
    return this.#slots;
  }

  existing(op: Op, type: ValueType, operands: readonly Node[], attribute = 0): Node | undefined {
    return this.#table.visibleAt(this.#table.find(op, type, operands, attribute, undefined, undefined, 0), this.#rank);
  }

  usesOf(node: Node): number {
    return this.#uses[node.id] || 1;
  }

  /** Notes that `node` stands for `old`, and so takes over its uses. */
  inheritUses(node: Node, old: Node): void {
    if (node.id >= this.#uses.length) {
      const larger = intTable(node.id * 2);
      larger.set(this.#uses);
      this.#uses = larger;
    }
    this.#uses[node.id] += this.#previous!.uses[old.id];
  }

  newBlock(): number {
    return this.#blocks.push({
      parameters: NO_NODES,
      nodes: [],
      edges: NO_EDGES,
      label: undefined,
      landingPad: undefined,
    }) - 1;
  }

  parameter(block: number, type: ValueType, knownBits = 0): Node {
    return this.#create(Op.parameter, type, NO_NODES, knownBits, undefined, 0, undefined, block);
  }

  setParameters(block: number, parameters: readonly Node[]): void {
    this.#blocks[block].parameters = parameters;
  }

  markBlock(block: number, marks: Partial<Pick<Block, "label" | "landingPad">>): void {
    Object.assign(this.#blocks[block], marks);
  }

  /** Starts filling a block of the original graph. */
  open(block: number): void {
    this.#rank = this.#flow.rank[block];
    this.#lastRank = this.#flow.lastDominated[block];
    this.continueIn(block);
  }

  continueIn(block: number): void {
    this.block = block;
    this.chain = undefined;
  }

  fillConditional(block: number, fill: () => void): void {
    this.#regions++;
    this.continueIn(block);
    fill();
    this.#regions--;
  }

  /** The snapshot, without its dead nodes. */
  finish(): Dag {
    const blocks = this.#blocks;
    const isSameFlow = this.#previous !== undefined && sameEdges(blocks, this.#previous.blocks);
    const flow = isSameFlow ? this.#flow : controlFlowOf(blocks);
    return sweep(blocks, this.#slots, this.#idCount, flow);
  }

  #add(
    op: Op,
    type: ValueType,
    operands: readonly Node[],
    attribute: number,
    data: NodeData,
    flags: Flags,
    old: Node | undefined,
  ): Node {
    if (isLeaf(op)) return this.#leaf(op, type, attribute, data, old);
    const effect = extendsChain(op, data);
    const chain = effect || isLoad(op) ? this.chain : undefined;
    const node = old !== undefined && old.chain === chain && old.block === this.block && old.flags === flags &&
        sameNodes(old.operands, operands)
      ? old
      : this.#create(op, type, operands, attribute, data, flags, chain, this.block);
    const simpler = this.#simplify?.(node, this);
    if (simpler !== undefined) return simpler;

    const draft = this.#blocks[this.block];
    if (effect) {
      if (isTerminator(op)) draft.edges = this.edges;
      draft.nodes.push(node);
      this.chain = node;
      return node;
    }
    // Chains start afresh in each block, so a load is never shared with another.
    const place = this.#table.find(op, type, operands, attribute, data, chain, isLoad(op) ? this.block + 1 : 0);
    const twin = this.#table.visibleAt(place, this.#rank);
    if (twin !== undefined && (twin.block === this.block || !isLoad(op))) {
      if ((twin.flags & ~flags) === 0) return twin;
      if ((flags & ~twin.flags) !== 0) return this.#add(op, type, operands, attribute, data, flags & twin.flags, old);
    }
    if (this.#regions === 0) this.#table.put(place, node, this.#lastRank);
    draft.nodes.push(node);
    return node;
  }

  #leaf(op: Op, type: ValueType, attribute: number, data: NodeData, old: Node | undefined): Node {
    const place = this.#table.find(op, type, NO_NODES, attribute, data, undefined, this.#saltOf(data));
    const twin = this.#table.visibleAt(place, 0);
    if (twin !== undefined) return twin;
    const node = old ?? this.#create(op, type, NO_NODES, attribute, data, 0, undefined, NO_BLOCK);
    this.#table.put(place, node, EVERYWHERE);
    return node;
  }

  #saltOf(data: NodeData): number {
    if (data === undefined) return 0;
    if (typeof data === "bigint") {
      const nearest = Number(data);
      return (nearest | 0) === nearest ? nearest : Number(data % 0x7fffffffn);
    }
    const symbol = data as LinkSymbol;
    this.#symbolNumbers ??= new Map();
    const known = this.#symbolNumbers.get(symbol);
    if (known !== undefined) return known;
    const number = this.#symbolNumbers.size << 12;
    this.#symbolNumbers.set(symbol, number);
    return number;
  }

  #create(
    op: Op,
    type: ValueType,
    operands: readonly Node[],
    attribute: number,
    data: NodeData,
    flags: Flags,
    chain: Node | undefined,
    block: number,
  ): Node {
    return { id: this.#idCount++, op, type, operands, attribute, data, flags, chain, block, position: this.position };
  }
}

function sameEdges(after: readonly Block[], before: readonly Block[]): boolean {
  if (after.length !== before.length) return false;
  for (let index = 0; index < after.length; index++) {
    const { edges } = after[index];
    const olds = before[index].edges;
    if (edges.length !== olds.length) return false;
    for (let i = 0; i < edges.length; i++) if (edges[i].target !== olds[i].target) return false;
  }
  return true;
}
