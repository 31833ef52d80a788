/**
 * What lowerings, rules and phases make nodes with. There are two builders: `SnapshotBuilder` keeps a graph, and the
 * fast path's emits machine code at once. Code that is written against `DagBuilder` serves both.
 *
 * @module
 */

import type { FrameSlot } from "../machine/code.ts";
import type { Position } from "../support/refusal.ts";
import type { Access } from "./access.ts";
import type { Block, Edge, Node, NodeData } from "./dag.ts";
import type { Flags } from "./flags.ts";
import type { Op } from "./op.ts";
import type { ValueType } from "./value_type.ts";

/**
 * Offers a replacement for a node that is about to be added, built with the same builder, or
 * `undefined` to accept it. The candidate is not in the graph, so it must not become an operand.
 * A terminator is replaced by ending the block in another way.
 */
export type Simplifier = (candidate: Node, builder: DagBuilder) => Node | undefined;

/**
 * Makes nodes and blocks. A method may give any node with the value that was asked for: a simpler one, one that exists
 * already, or at `-O0` a `parameter` that stands for the register in which the value has been computed.
 */
export interface DagBuilder {
  /** The place in the source that each new node is given. */
  position: Position;
  /** The last effect in the current block. */
  readonly chain: Node | undefined;
  /** The number of the block that new nodes go into. */
  readonly block: number;
  /** The edges of the terminator that is being made. A simplifier may replace them. */
  edges: readonly Edge[];
  /** The flags for a sum of an address and a positive offset within its object. */
  offsetFlags: Flags;
  /** The id that the next new node gets. */
  readonly nextId: number;
  /** The function's frame slots so far, as the attribute of a `slot` node numbers them. */
  readonly slots: readonly FrameSlot[];

  /** A node with the given parts, or something simpler with its value. Loads and effects join the chain. */
  node(op: Op, type: ValueType, operands: readonly Node[], attribute?: number, data?: NodeData, flags?: Flags): Node;
  /** The operation of `old` over new operands, with its flags unless others are given. */
  rebuild(old: Node, operands: readonly Node[], flags?: Flags): Node;
  /** A constant, an `undef`, or the address of a symbol or a slot. */
  leaf(op: Op, type: ValueType, attribute?: number, data?: NodeData): Node;
  /** An operation whose type is its operands'. A number on the right stands for a constant. */
  binary(op: Op, left: Node, right: Node | number | bigint, flags?: Flags): Node;
  /** Truncates an integer, widens it with `extension` (`zext` by default), or leaves it. */
  resize(value: Node, type: ValueType, extension?: Op): Node;
  /** The same bits as a type of the same size, or the value itself if it has that type. */
  reinterpret(value: Node, type: ValueType): Node;
  /** A constant, wrapped to the type's width. For a float, `value` is the bits. A vector has it in every lane. */
  constant(type: ValueType, value: number | bigint): Node;
  /** A constant vector with the given bits in each lane. */
  vectorConstant(type: ValueType, lanes: readonly bigint[]): Node;
  /** The address of a new frame slot. */
  newSlot(pointer: ValueType, slot: FrameSlot): Node;
  /** Reads a value from memory, after the effects so far. */
  load(type: ValueType, address: Node, access: Access): Node;
  /** Writes a value to memory, and gives the effect. */
  store(value: Node, address: Node, access: Access): Node;
  /** The address that is `bytes` further on in the same object. */
  offset(address: Node, bytes: number): Node;

  /** The pure node with these parts, if the builder has kept one that the current block can use. */
  existing(op: Op, type: ValueType, operands: readonly Node[], attribute?: number): Node | undefined;
  /** How many uses the node is expected to have; 1 if nobody has counted. A guide to profit, never to safety. */
  usesOf(node: Node): number;

  /** Adds an empty block, and gives its number. The current block stays current. */
  newBlock(): number;
  /** A node for `setParameters`. Unless `knownBits` is zero, its value fits in so many unsigned bits. */
  parameter(block: number, type: ValueType, knownBits?: number): Node;
  /** Says which values a block takes from each edge that enters it. */
  setParameters(block: number, parameters: readonly Node[]): void;
  /** Says that a block's address is taken, or that the unwinder enters it. */
  markBlock(block: number, marks: Partial<Pick<Block, "label" | "landingPad">>): void;
  /** Moves on to a new block that every path from the current one to its original successors passes through. */
  continueIn(block: number): void;
  /** Fills a new block that only some paths reach. Afterwards no block is current. */
  fillConditional(block: number, fill: () => void): void;
  /** Ends the current block with a terminator that has these edges. */
  terminate(op: Op, operands: readonly Node[], edges: readonly Edge[], data?: NodeData): Node;
  /** Ends the current block with a jump, which passes `values` to the target's parameters. */
  jump(target: number, values?: readonly Node[]): Node;
}
