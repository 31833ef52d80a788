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
import { toBigInt } from "../support/bits.ts";
import { type ControlFlow, controlFlowOf, NO_BLOCK } from "../support/control_flow.ts";
import { NO_POSITION, type Position } from "../support/refusal.ts";
import { intTable } from "../support/tables.ts";
import type { Access } from "./access.ts";
import { type Block, type Dag, type Edge, extendsChain, type Node, type NodeData } from "./dag.ts";
import type { Flags } from "./flags.ts";
import { NodeTable, sameNodes } from "./node_table.ts";
import { isLeaf, isLoad, isTerminator, Op } from "./op.ts";
import { sweep } from "./sweep.ts";
import { none, type ValueType } from "./value_type.ts";

/**
 * Offers a replacement for a node that is about to be added, built with the same builder, or
 * `undefined` to accept it. The candidate is not in the graph, so it must not become an operand.
 * A terminator is replaced by ending the block in another way.
 */
export type Simplifier = (candidate: Node, builder: DagBuilder) => Node | undefined;

type Draft = { -readonly [Key in keyof Block]: Block[Key] } & { nodes: Node[] };

const NO_NODES: readonly Node[] = [];
const NO_EDGES: readonly Edge[] = [];
const EVERYWHERE = 0x7fffffff;

/** Makes nodes and blocks, for lowerings and phases. */
export class DagBuilder {
  /** Given to each new node. */
  position: Position = NO_POSITION;
  /** The last effect in the current block. */
  chain: Node | undefined = undefined;
  block = NO_BLOCK;
  /** The edges of the terminator that the simplifier is looking at. */
  edges: readonly Edge[] = NO_EDGES;
  /** Given to each sum of an address and a positive offset within its object. */
  offsetFlags: Flags = 0;

  readonly #flow: ControlFlow;
  readonly #simplify: Simplifier | undefined;
  readonly #blocks: Draft[] = [];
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

  /** A node with the given parts, or something simpler with its value. Loads and effects join the chain. */
  node(op: Op, type: ValueType, operands: readonly Node[], attribute = 0, data?: NodeData, flags: Flags = 0): Node {
    return this.#add(op, type, operands, attribute, data, flags, undefined);
  }

  /** `old` over new operands: the very same node if nothing about it has changed. */
  rebuild(old: Node, operands: readonly Node[], flags: Flags = old.flags): Node {
    return this.#add(old.op, old.type, operands, old.attribute, old.data, flags, old);
  }

  /** An operation whose type is its operands'. */
  binary(op: Op, left: Node, right: Node | number | bigint, flags: Flags = 0): Node {
    const second = typeof right === "object" ? right : this.constant(left.type, right);
    return this.#add(op, left.type, [left, second], 0, undefined, flags, undefined);
  }

  /** Truncates an integer, widens it with `extension`, or leaves it. */
  resize(value: Node, type: ValueType, extension: Op = Op.zext): Node {
    return value.type === type ? value : this.node(type.bits < value.type.bits ? Op.trunc : extension, type, [value]);
  }

  /** The same bits as a type of the same size, or the value itself if it has that type. */
  reinterpret(value: Node, type: ValueType): Node {
    return value.type === type ? value : this.node(Op.bitcast, type, [value]);
  }

  /** Wraps `value` to the type's width. For a float, it is the bits. */
  constant(type: ValueType, value: number | bigint): Node {
    const bits = typeof value === "number" ? toBigInt(value) : value;
    const surelyFits = typeof value === "number" && (value | 0) === value && type.bits >= 32;
    return this.leaf(Op.constant, type, 0, surelyFits ? bits : BigInt.asIntN(type.bits, bits));
  }

  vectorConstant(type: ValueType, lanes: readonly bigint[]): Node {
    const bits = lanes.map((lane) => BigInt.asUintN(type.bits, lane));
    if (bits.every((lane) => lane === bits[0])) return this.constant(type, bits[0]);
    return this.leaf(
      Op.vectorConstant,
      type,
      0,
      bits.reduceRight((packed, lane) => packed << BigInt(type.bits) | lane),
    );
  }

  leaf(op: Op, type: ValueType, attribute = 0, data?: NodeData): Node {
    return this.#leaf(op, type, attribute, data, undefined);
  }

  /** The address of a new frame slot. */
  newSlot(pointer: ValueType, slot: FrameSlot): Node {
    return this.leaf(Op.slot, pointer, this.#slots.push(slot) - 1);
  }

  /** The id that the next new node gets. */
  get nextId(): number {
    return this.#idCount;
  }

  get slots(): readonly FrameSlot[] {
    return this.#slots;
  }

  load(type: ValueType, address: Node, access: Access): Node {
    return this.node(Op.load, type, [address], 0, access);
  }

  store(value: Node, address: Node, access: Access): Node {
    return this.node(Op.store, none, [value, address], 0, access);
  }

  offset(address: Node, bytes: number): Node {
    return bytes === 0 ? address : this.binary(Op.add, address, bytes, bytes > 0 ? this.offsetFlags : 0);
  }

  /** The pure node with these parts, if one is at hand already. */
  existing(op: Op, type: ValueType, operands: readonly Node[], attribute = 0): Node | undefined {
    return this.#table.visibleAt(this.#table.find(op, type, operands, attribute, undefined, undefined, 0), this.#rank);
  }

  /** How many uses the node is expected to have, going by the previous snapshot. A guide to profit, never to safety. */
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

  /** A node for `setParameters`. */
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

  /** Moves on to a new block that every path from the current one to its original successors passes through. */
  continueIn(block: number): void {
    this.block = block;
    this.chain = undefined;
  }

  /** Fills a new block that only some paths reach. Afterwards no block is current. */
  fillConditional(block: number, fill: () => void): void {
    this.#regions++;
    this.continueIn(block);
    fill();
    this.#regions--;
  }

  /** Ends the current block. */
  terminate(op: Op, operands: readonly Node[], edges: readonly Edge[], data?: NodeData): Node {
    this.edges = edges;
    return this.node(op, none, operands, 0, data);
  }

  jump(target: number, values: readonly Node[] = NO_NODES): Node {
    return this.terminate(Op.jump, NO_NODES, [{ target, arguments: values, weight: 1 }]);
  }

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
      return this.chain = node;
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
    const numbers = this.#symbolNumbers ??= new Map();
    let number = numbers.get(data as LinkSymbol);
    if (number === undefined) numbers.set(data as LinkSymbol, number = numbers.size << 12);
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
