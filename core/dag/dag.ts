/**
 * A snapshot of one function: immutable nodes, pinned to blocks that take parameters in place of phis.
 *
 * Effects are ordered by chains. An effect or a load points at the last effect before it in its block,
 * so two loads of one address with the same chain are the same node. A block lists its nodes in an
 * order that honours operands and chains, and holds no dead ones.
 *
 * @module
 */

import type { FrameSlot, LandingPad } from "../machine/code.ts";
import type { Form } from "../machine/form.ts";
import type { LinkSymbol } from "../object/symbol.ts";
import type { Pattern } from "../pattern/pattern.ts";
import type { ControlFlow } from "../support/control_flow.ts";
import type { Position } from "../support/refusal.ts";
import { listOf, NO_ITEMS, type ReadonlyTable } from "../support/tables.ts";
import { type Access, type AtomicOperation, isPlain } from "./access.ts";
import type { Flags } from "./flags.ts";
import type { Lineage } from "./lineage.ts";
import { Family, Op, OPS } from "./op.ts";
import type { ValueType } from "./value_type.ts";

/** The `data` of an atomic read-modify-write node. */
export interface AtomicAccess extends Access {
  readonly operation: AtomicOperation;
  /** For `fadd`: what the integers' bits mean. */
  readonly float?: ValueType;
}

/**
 * The data of a node at which values cross into or out of code that we do not select: a call, a return, function entry,
 * or inline assembly.
 */
export interface CallLike {
  /**
   * The instruction. Its operands are the node's results and then its operands, in order, with
   * whichever registers they must be in.
   */
  readonly form: Form;
  /** The call may throw, and then takes its block's second edge. */
  readonly unwinds?: boolean;
}

/** The data of a node that no table of the target's has to know. Nodes are equal only if they share this record. */
export interface OwnPatterns {
  /** The instruction that it goes by in dumps. */
  readonly form: Form;
  /** They may use the target's fragments, and one of them must match. */
  readonly patterns: readonly Pattern[];
}

export type NodeData = bigint | LinkSymbol | Access | CallLike | OwnPatterns | readonly number[] | undefined;

/** One operation, with one result. It never changes, on the fast path either. */
export interface Node {
  /** Below the snapshot's `idCount`. A node shared between snapshots keeps it. */
  readonly id: number;
  readonly op: Op;
  readonly type: ValueType;
  readonly operands: readonly Node[];
  /** A 32-bit integer whose meaning depends on `op`. */
  readonly attribute: number;
  readonly data: NodeData;
  readonly flags: Flags;
  readonly chain: Node | undefined;
  /** `NO_BLOCK` for a leaf. */
  readonly block: number;
  readonly position: Position;
}

export interface Edge {
  readonly target: number;
  /** One for each of the target's parameters. */
  readonly arguments: readonly Node[];
  /** Relative to the block's other edges. */
  readonly weight: number;
}

export interface Block {
  readonly parameters: readonly Node[];
  /** Ends with the terminator. Empty if the block is unreachable. */
  readonly nodes: readonly Node[];
  readonly edges: readonly Edge[];
  /** Set if the block's address is taken. */
  readonly label: LinkSymbol | undefined;
  /** Set if the unwinder enters the block. */
  readonly landingPad: LandingPad | undefined;
}

/** A whole function after some phase. */
export interface Dag {
  /** The entry first. Numbers are stable from one snapshot to the next. */
  readonly blocks: readonly Block[];
  readonly slots: readonly FrameSlot[];
  readonly idCount: number;
  /** Derived: visit `flow.order` to meet each definition before its uses. */
  readonly flow: ControlFlow;
  /** Derived: how many operands and edge arguments name each node, by id. */
  readonly uses: ReadonlyTable;
  /** Set if the function has debug information. A phase that drops it makes the function's variables unavailable. */
  readonly lineage?: Lineage;
}

/** Empty lists come in several shapes, and code that meets a new one is compiled again. So snapshots share these. */
export const NO_NODES: readonly Node[] = NO_ITEMS;
export const NO_EDGES: readonly Edge[] = NO_ITEMS;

/** A node that is like `old` but for these parts. A spread would upset all the compiled code that reads nodes. */
export function variantOf(old: Node, parts: Partial<Node>): Node {
  const { id = old.id, op = old.op, type = old.type, operands = old.operands, attribute = old.attribute } = parts;
  const { data = old.data, flags = old.flags, chain = old.chain, block = old.block, position = old.position } = parts;
  return { id, op, type, operands, attribute, data, flags, chain, block, position };
}

/** Whether the node extends the chain. */
export function isEffect(node: Node): boolean {
  return extendsChain(node.op, node.data);
}

export function extendsChain(op: Op, data: NodeData): boolean {
  const { family, effect } = OPS[op];
  return family === Family.load ? !isPlain(data as Access) : effect;
}

/** Whether `test` holds for some node of some block. Leaves and parameters are not among those. */
export function someNode({ blocks }: Dag, test: (node: Node) => boolean): boolean {
  for (let index = 0; index < blocks.length; index++) {
    const { nodes } = blocks[index];
    for (let i = 0; i < nodes.length; i++) if (test(nodes[i])) return true;
  }
  return false;
}

export function involvesVectors({ type, operands }: Node): boolean {
  for (let i = 0; i < operands.length; i++) if (operands[i].type.lanes > 0) return true;
  return type.lanes > 0;
}

/** The value of a `constant`, or of each of its lanes. */
export function constantOf(node: Node): bigint | undefined {
  return node.op === Op.constant ? node.data as bigint : undefined;
}

/** The lanes of a `constant` or a `vectorConstant`, each signed. */
export function constantLanes({ op, type, data }: Node): bigint[] | undefined {
  if (op !== Op.constant && op !== Op.vectorConstant) return undefined;
  const lanes = listOf<bigint>(type.lanes || 1);
  if (op === Op.constant) return lanes.fill(BigInt.asIntN(type.bits, data as bigint));
  for (let i = 0; i < lanes.length; i++) lanes[i] = BigInt.asIntN(type.bits, data as bigint >> BigInt(i * type.bits));
  return lanes;
}

/** What an address adds a constant to; or else itself. */
export function withoutOffset(address: Node): Node {
  return address.op === Op.add && address.operands[1].op === Op.constant ? address.operands[0] : address;
}

/** Whether a load gives the same value at any earlier point of the function, and traps at none. */
export function isSpeculableLoad({ data, operands }: Node): boolean {
  if (!(data as Access).speculable) return false;
  // A combine may have given the load an index since it was marked.
  const base = withoutOffset(operands[0]);
  return base.op === Op.symbol || base.op === Op.result && base.block === 0;
}
