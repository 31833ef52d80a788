/**
 * The private buffer in which a phase makes its snapshot. Every node passes through the phase's
 * simplifier and then the hash-consing table, so simplification happens as the graph is built.
 *
 * Requires: the blocks of the original graph are opened in the dominator preorder of its `flow`.
 * Blocks added on the way belong to the scope of the original block that was opened last.
 *
 * @module
 */

import type { Global } from "../ir/module.ts";
import type { FrameSlot } from "../machine/code.ts";
import type { LinkSymbol } from "../object/symbol.ts";
import { type ControlFlow, controlFlowOf, NO_BLOCK } from "../support/control_flow.ts";
import { intTable, listOf } from "../support/tables.ts";
import type { DagBuilder, Simplifier } from "./builder.ts";
import { type Block, type Dag, type Edge, extendsChain, NO_EDGES, NO_NODES, type Node, type NodeData } from "./dag.ts";
import type { Flags } from "./flags.ts";
import type { Lineage } from "./lineage.ts";
import { NodeTable, sameNodes } from "./node_table.ts";
import { Family, Op, OPS } from "./op.ts";
import { BuilderShorthands } from "./shorthands.ts";
import { sweep } from "./sweep.ts";
import type { ValueType } from "./value_type.ts";

type BlockDraft = { -readonly [Key in keyof Block]: Block[Key] };

const EVERYWHERE = 0x7fffffff;
const NO_USES = new Int32Array(0);

/** Two views of eight bytes, through which a `bigint` becomes a number without a call into the engine. */
const wholeWord = new BigInt64Array(1);
const halfWords = new Int32Array(wholeWord.buffer);

/** The `DagBuilder` that keeps its nodes, and ends by giving them as a `Dag`. */
export class SnapshotBuilder extends BuilderShorthands implements DagBuilder {
  /** The new snapshot's. */
  lineage: Lineage | undefined = undefined;
  readonly #flow: ControlFlow;
  readonly #simplify: Simplifier | undefined;
  readonly #blocks: BlockDraft[];
  /** The current block's nodes are the first `#nodeCount` of these, until it is closed. */
  readonly #nodes: Node[] = listOf(32);
  #nodeCount = 0;
  readonly #slots: FrameSlot[];
  readonly #table: NodeTable;
  #symbolNumbers: Map<LinkSymbol, number> | undefined = undefined;
  readonly #previous: Dag | undefined;
  #uses: Int32Array = NO_USES;
  #idCount: number;
  #rank = 0;
  #lastRank = 0;
  /** How many conditional regions enclose the current block. Their nodes are not offered for reuse. */
  #regions = 0;

  /**
   * Starts with an empty block for each of `flow`'s. With `previous`, its nodes may be kept and its slots carry over.
   * `expected` is about how many values there will be.
   */
  constructor(flow: ControlFlow, simplify?: Simplifier, previous?: Dag, expected = (previous?.idCount ?? 0) >> 1) {
    super();
    this.#flow = flow;
    this.#simplify = simplify;
    this.#previous = previous;
    this.#slots = previous ? previous.slots.slice() : [];
    this.#idCount = previous?.idCount ?? 0;
    this.#table = new NodeTable(expected);
    this.#blocks = draftsFor(flow.rank.length, previous);
  }

  node(op: Op, type: ValueType, operands: readonly Node[], attribute = 0, data?: NodeData, flags: Flags = 0): Node {
    const { family, effect } = OPS[op];
    if (family === Family.leaf) return this.#leaf(op, type, attribute, data, undefined);
    const chain = effect || family === Family.load ? this.chain : undefined;
    const { block, position } = this;
    if (operands.length === 0) operands = NO_NODES;
    const node = { id: this.#idCount++, op, type, operands, attribute, data, flags, chain, block, position };
    return this.#simplify?.(node, this) ?? this.#add(node);
  }

  rebuild(old: Node, operands: readonly Node[], flags: Flags = old.flags): Node {
    const { family, effect } = OPS[old.op];
    if (family === Family.leaf) return this.#leaf(old.op, old.type, old.attribute, old.data, old);
    const chain = effect || family === Family.load ? this.chain : undefined;
    const isKept = old.chain === chain && old.block === this.block && old.flags === flags &&
      (operands === old.operands || sameNodes(old.operands, operands));
    if (!isKept) return this.node(old.op, old.type, operands, old.attribute, old.data, flags);
    return this.#simplify?.(old, this) ?? this.#add(old);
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
    return this.#table.find(op, type, operands, attribute, undefined, undefined, 0, this.#rank);
  }

  usesOf(node: Node): number {
    return node.id < this.#uses.length && this.#uses[node.id] || 1;
  }

  /** Notes that `node` stands for `old`, and so takes over its uses. */
  inheritUses(node: Node, old: Node): void {
    if (node.id >= this.#uses.length) this.#growUses();
    this.#uses[node.id] += this.#previous!.uses[old.id];
  }

  #growUses(): void {
    const larger = intTable(this.#idCount + (this.#idCount >> 2) + 16);
    larger.set(this.#uses);
    this.#uses = larger;
  }

  newBlock(): number {
    return this.#blocks.push(emptyBlock(undefined, undefined)) - 1;
  }

  parameter(block: number, type: ValueType, knownBits = 0): Node {
    return this.#source(Op.parameter, type, knownBits, undefined, block);
  }

  setParameters(block: number, parameters: readonly Node[]): void {
    this.#blocks[block].parameters = parameters.length === 0 ? NO_NODES : parameters;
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
    if (this.#nodeCount > 0) this.#closeBlock();
    this.block = block;
    this.chain = undefined;
  }

  fillConditional(block: number, fill: () => void): void {
    this.#regions++;
    this.continueIn(block);
    fill();
    this.#regions--;
  }

  /** The snapshot, without its dead nodes; or the previous one, if nothing has changed. */
  finish(): Dag {
    if (this.#nodeCount > 0) this.#closeBlock();
    this.#table.release();
    const blocks = this.#blocks;
    const previous = this.#previous;
    if (previous?.slots.length === this.#slots.length && sameBlocks(blocks, previous.blocks)) return previous;
    const isSameFlow = previous !== undefined && sameEdges(blocks, previous.blocks);
    const flow = isSameFlow ? this.#flow : controlFlowOf(blocks);
    return sweep(blocks, this.#slots, this.#idCount, flow, this.lineage);
  }

  /** Gives the current block its list of nodes: the one that it had in the previous snapshot, if that still holds. */
  #closeBlock(): void {
    const { block } = this;
    const nodes = this.#nodes;
    const count = this.#nodeCount;
    const previous = this.#previous;
    const olds = previous !== undefined && block < previous.blocks.length ? previous.blocks[block].nodes : NO_NODES;
    let isSame = olds.length === count;
    for (let i = 0; isSame && i < count; i++) isSame = olds[i] === nodes[i];
    const draft = this.#blocks[block];
    const added = isSame ? olds : nodes.slice(0, count);
    draft.nodes = draft.nodes.length === 0 ? added : draft.nodes.concat(added);
    this.#nodeCount = 0;
  }

  /** Appends a node that the simplifier has accepted, unless an equal one will do. */
  #add(node: Node): Node {
    const { op, data, flags, block } = node;
    const { family, effect } = OPS[op];
    const isLoad = family === Family.load;
    if (effect || isLoad && extendsChain(op, data)) {
      if (family === Family.terminator) this.#blocks[block].edges = this.edges;
      this.chain = node;
    } else {
      // Chains start afresh in each block, so a load is never shared with another.
      const salt = isLoad ? block + 1 : 0;
      const twin = this.#table.find(op, node.type, node.operands, node.attribute, data, node.chain, salt, this.#rank);
      if (twin !== undefined && (twin.block === block || !isLoad)) {
        if ((twin.flags & ~flags) === 0) return twin;
        if ((flags & ~twin.flags) !== 0) return this.rebuild(node, node.operands, flags & twin.flags);
      }
      if (this.#regions === 0) this.#table.put(node, this.#lastRank);
    }
    this.#nodes[this.#nodeCount++] = node;
    return node;
  }

  #leaf(op: Op, type: ValueType, attribute: number, data: NodeData, old: Node | undefined): Node {
    const twin = this.#table.find(op, type, NO_NODES, attribute, data, undefined, this.#saltOf(op, type, data), 0);
    if (twin !== undefined) return twin;
    const node = old ?? this.#source(op, type, attribute, data, NO_BLOCK);
    this.#table.put(node, EVERYWHERE);
    return node;
  }

  #saltOf(op: Op, type: ValueType, data: NodeData): number {
    if (data === undefined) return 0;
    if (typeof data === "bigint") {
      wholeWord[0] = op === Op.constant && type.bits <= 64 ? data : data % 0x1fffffffffffffc5n;
      return Math.imul(halfWords[0], 0x01000193) + halfWords[1] | 0;
    }
    return (data as Partial<Global>).index ?? this.#numberOf(data as LinkSymbol);
  }

  /** For a symbol that is no global of the module. */
  #numberOf(symbol: LinkSymbol): number {
    this.#symbolNumbers ??= new Map();
    const known = this.#symbolNumbers.get(symbol);
    if (known !== undefined) return known;
    const number = this.#symbolNumbers.size;
    this.#symbolNumbers.set(symbol, number);
    return number;
  }

  /** A new node without operands: a leaf, or a parameter. */
  #source(op: Op, type: ValueType, attribute: number, data: NodeData, block: number): Node {
    const id = this.#idCount++;
    const { position } = this;
    return { id, op, type, operands: NO_NODES, attribute, data, flags: 0, chain: undefined, block, position };
  }
}

function emptyBlock(label: Block["label"], landingPad: Block["landingPad"]): BlockDraft {
  return { parameters: NO_NODES, nodes: NO_NODES, edges: NO_EDGES, label, landingPad };
}

function draftsFor(count: number, previous: Dag | undefined): BlockDraft[] {
  const drafts = listOf<BlockDraft>(count);
  for (let index = 0; index < count; index++) {
    const old = previous?.blocks[index];
    drafts[index] = emptyBlock(old?.label, old?.landingPad);
  }
  return drafts;
}

function sameBlocks(after: readonly Block[], before: readonly Block[]): boolean {
  if (after.length !== before.length) return false;
  for (let index = 0; index < after.length; index++) {
    const { parameters, nodes, edges, label, landingPad } = after[index];
    const old = before[index];
    if (nodes !== old.nodes || edges !== old.edges || parameters !== old.parameters) return false;
    if (label !== old.label || landingPad !== old.landingPad) return false;
  }
  return true;
}

function sameEdges(after: readonly Block[], before: readonly Block[]): boolean {
  if (after.length !== before.length) return false;
  for (let index = 0; index < after.length; index++) {
    const { edges } = after[index];
    if (edges !== before[index].edges && !sameTargets(edges, before[index].edges)) return false;
  }
  return true;
}

function sameTargets(edges: readonly Edge[], olds: readonly Edge[]): boolean {
  if (edges.length !== olds.length) return false;
  for (let i = 0; i < edges.length; i++) if (edges[i].target !== olds[i].target) return false;
  return true;
}
