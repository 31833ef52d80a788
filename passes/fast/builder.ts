/**
 * A builder that only appends. It shares no nodes and sweeps none away, so a node costs one allocation.
 *
 * Each node is first offered to `lower`, as to any simplifier. Values of illegal types cross edges as
 * their legal parts.
 *
 * @module
 */

import { type Access, isPlain } from "../../core/access.ts";
import { analyzeControlFlow, NO_BLOCK } from "../../core/control_flow.ts";
import { DagBuilder } from "../../core/dag/builder.ts";
import type { Block, Dag, Edge, Node, NodeData, Transfer } from "../../core/dag/dag.ts";
import { isLeaf, isLoad, isTerminator, Op, OPS } from "../../core/dag/op.ts";
import type { FrameSlot } from "../../core/machine/code.ts";
import type { Lowering } from "../../core/target.ts";
import { none, type ValueType } from "../../core/value_type.ts";
import { partsOf } from "../legalize/types/stand_in.ts";
import { NO_FLOW, SpotLegalizer } from "./legalize.ts";

type Draft = { -readonly [Key in keyof Block]: Block[Key] } & { nodes: Node[] };

const NO_NODES: readonly Node[] = [];
const NO_EDGES: readonly Edge[] = [];
const UNUSED: Block = {
  parameters: NO_NODES,
  nodes: NO_NODES,
  edges: NO_EDGES,
  label: undefined,
  landingPad: undefined,
};

export class FastBuilder extends DagBuilder {
  readonly #legalizer: SpotLegalizer;
  readonly #blocks: Block[];
  readonly #slots: FrameSlot[] = [];
  /** The current block's. */
  #nodes: Node[] = [];
  #idCount = 0;

  constructor(blockCount: number, lowering: Lowering) {
    super(NO_FLOW);
    this.#legalizer = new SpotLegalizer(this, lowering);
    this.#blocks = new Array(blockCount).fill(UNUSED);
  }

  /** Drops the flags, as legalization does. */
  override node(op: Op, type: ValueType, operands: readonly Node[], attribute = 0, data?: NodeData): Node {
    if (isLeaf(op)) return this.leaf(op, type, attribute, data);
    const isEffect = OPS[op].effect || isLoad(op) && !isPlain(data as Access);
    const chain = isEffect || isLoad(op) ? this.chain : undefined;
    const node = this.#create(op, type, operands, attribute, data, chain, this.block);
    const lowered = this.#legalizer.lower(node);
    if (lowered !== undefined) return lowered;
    this.#nodes.push(node);
    if (isEffect) this.chain = node;
    if (isTerminator(op)) this.#draft(this.block).edges = this.edges;
    return node;
  }

  override rebuild(old: Node, operands: readonly Node[]): Node {
    return this.node(old.op, old.type, operands, old.attribute, old.data);
  }

  override binary(op: Op, left: Node, right: Node | number | bigint): Node {
    return this.node(op, left.type, [left, typeof right === "object" ? right : this.constant(left.type, right)]);
  }

  override leaf(op: Op, type: ValueType, attribute = 0, data?: NodeData): Node {
    const leaf = this.#create(op, type, NO_NODES, attribute, data, undefined, NO_BLOCK);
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
    return this.#blocks.push(UNUSED) - 1;
  }

  override parameter(block: number, type: ValueType, knownBits = 0): Node {
    return this.#legalizer.assemble(
      type,
      (part, bits) => this.#create(Op.parameter, part, NO_NODES, bits, undefined, undefined, block),
      knownBits,
    );
  }

  override setParameters(block: number, parameters: readonly Node[]): void {
    this.#draft(block).parameters = partsOf(this.#legalizer, parameters);
  }

  override markBlock(block: number, marks: Partial<Pick<Block, "label" | "landingPad">>): void {
    Object.assign(this.#draft(block), marks);
  }

  override open(block: number): void {
    this.continueIn(block);
  }

  override continueIn(block: number): void {
    super.continueIn(block);
    this.#nodes = this.#draft(block).nodes;
  }

  override terminate(op: Op, operands: readonly Node[], edges: readonly Edge[], data?: NodeData): Node {
    this.edges = edges.some(hasArguments) ? this.#legalEdges(edges) : edges;
    return this.node(op, none, operands, 0, data);
  }

  override finish(): Dag {
    const blocks = this.#blocks, uses = new Int32Array(this.#idCount);
    const flow = analyzeControlFlow(blocks.map(({ edges }) => edges.map((edge) => edge.target)));
    for (const { nodes, edges } of blocks) {
      for (let i = 0; i < nodes.length; i++) countUses(nodes[i].operands, uses);
      for (let i = 0; i < edges.length; i++) countUses(edges[i].arguments, uses);
    }
    return { blocks, slots: this.#slots, idCount: this.#idCount, flow, uses };
  }

  /** Nothing after a call runs when it throws, so such a call stays last. */
  #legalEdges(edges: readonly Edge[]): readonly Edge[] {
    const last = this.#nodes.at(-1), throws = last?.op === Op.call && (last.data as Transfer).unwinds;
    if (throws) this.#nodes.pop();
    const legal = edges.map(({ target, arguments: values, weight }) => (
      { target, arguments: partsOf(this.#legalizer, values), weight }
    ));
    if (throws) this.#nodes.push(last);
    return legal;
  }

  #draft(block: number): Draft {
    if (this.#blocks[block] === UNUSED) {
      this.#blocks[block] = {
        parameters: NO_NODES,
        nodes: [],
        edges: NO_EDGES,
        label: undefined,
        landingPad: undefined,
      };
    }
    return this.#blocks[block] as Draft;
  }

  #create(
    op: Op,
    type: ValueType,
    operands: readonly Node[],
    attribute: number,
    data: NodeData,
    chain: Node | undefined,
    block: number,
  ): Node {
    return {
      id: this.#idCount++,
      op,
      type,
      operands,
      attribute,
      data,
      flags: 0,
      chain,
      block,
      position: this.position,
    };
  }
}

function hasArguments(edge: Edge): boolean {
  return edge.arguments.length > 0;
}

function countUses(values: readonly Node[], uses: Int32Array): void {
  for (let i = 0; i < values.length; i++) uses[values[i].id]++;
}
