/**
 * The nodes that stand for one function's IR values.
 *
 * A constant is built again wherever it is used. Hash-consing makes that free, and a constant that
 * needs code, such as a thread-local's address, then lands in a block that dominates its use.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import type { Lineage } from "../../../core/dag/lineage.ts";
import { Op } from "../../../core/dag/op.ts";
import { i8, type ValueType } from "../../../core/dag/value_type.ts";
import { blockLabel } from "../../../core/ir/block_label.ts";
import type { Body, Instruction } from "../../../core/ir/instruction.ts";
import { isAggregate } from "../../../core/ir/type.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import type { LinkSymbol } from "../../../core/object/symbol.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { FunctionEntry, Lowering } from "../../../core/target/target.ts";
import { hasMembers, membersOf } from "./members.ts";
import { buildAggregateOperation, buildOperation } from "./operations.ts";
import { addressOfGlobal } from "./pointers.ts";

/** A scalar or a vector's node, or an aggregate's members. */
export type Built = Node | readonly Node[];

export function isUndefined(value: Value): boolean {
  return value.kind === "undef" || value.kind === "poison";
}

export class Values {
  /** What the landing pads catch, in order of first mention. */
  readonly typeInfos: (LinkSymbol | undefined)[] = [];
  /** How many pieces of inline assembly have been built. */
  assemblyCount = 0;
  /** The stack protector's slot, if the function has one. */
  guard: Node | undefined;
  /** Where invokes note the stack pointer for their landing pads; `null` if they need not. Unset before the first invoke. */
  stackNote: Node | null | undefined;
  /** The addresses of locals that take turns in a slot. */
  sharedSlots: ReadonlyMap<Instruction, Node> | undefined;
  /** By a parameter's index as a local: the slot that keeps a copy of it. */
  homes: Map<number, number> | undefined;
  /** A kernel's `byval` parameters that it never writes. */
  hostRecords: Set<Value> | undefined;
  /** Whether to leave the marks that inferring address spaces needs. */
  marksPointers = false;
  /** Whether the current block is in a loop that invariant loads may leave. */
  hoistsLoads = false;
  readonly #nodes: Built[];
  readonly #definitions: (Instruction | undefined)[];

  constructor(readonly b: DagBuilder, readonly lowering: Lowering, readonly entry: FunctionEntry, readonly body: Body) {
    this.#nodes = new Array(body.localCount);
    this.#definitions = new Array(body.localCount);
  }

  /** Gives a local its node, or its members' nodes. */
  define(local: Local, built: Built, definition?: Instruction): void {
    this.#nodes[local.index] = Array.isArray(built) && !hasMembers(local.type) ? built[0] : built;
    this.#definitions[local.index] = definition;
  }

  /** By a local's index. */
  get locals(): readonly (Built | undefined)[] {
    return this.#nodes;
  }

  /** Where following values starts, if the function has debug information and the target can write it. */
  lineage(): Lineage | undefined {
    if (this.body.debug === undefined || this.lowering.target.format === undefined) return undefined;
    return {
      kind: "built",
      earlier: undefined,
      locals: this.#nodes,
      sharedSlots: [...this.sharedSlots?.values() ?? []],
      homes: this.homes,
    };
  }

  definitionOf(value: Value): Instruction | undefined {
    return value.kind === "local" ? this.#definitions[value.index] : undefined;
  }

  /** A scalar or a vector. An undefined one is zero, so that all its uses agree. */
  node(value: Value): Node {
    return value.kind === "local" ? this.#nodes[value.index] as Node : this.#constant(value);
  }

  /** For a place where nobody looks at an undefined value. */
  nodeOrUndef(value: Value): Node {
    return isUndefined(value) ? this.b.leaf(Op.undef, this.lowering.layout.valueType(value.type)) : this.node(value);
  }

  /** Any value, as a list. */
  members(value: Value): readonly Node[] {
    return isAggregate(value.type) ? this.#membersOfAggregate(value) : [this.node(value)];
  }

  #membersOfAggregate(value: Value): readonly Node[] {
    switch (value.kind) {
      case "local":
        return this.#nodes[value.index] as readonly Node[];
      case "aggregate":
        return value.members.flatMap((member) => this.members(member));
      case "bytes":
        return Array.from(value.bytes, (byte) => this.b.constant(i8, byte));
      case "expression":
        return buildAggregateOperation(this, value.operation);
      default:
        return membersOf(value.type, this.lowering.layout).types.map((type) => this.b.constant(type, 0n));
    }
  }

  extract(aggregate: Value, start: number, count: number): readonly Node[] {
    return this.members(aggregate).slice(start, start + count);
  }

  insert(aggregate: Value, start: number, value: Value): readonly Node[] {
    const inserted = this.members(value);
    return this.members(aggregate).map((member, i) => inserted[i - start] ?? member);
  }

  #constant(value: Value): Node {
    const { b, lowering } = this;
    const type = lowering.layout.valueType(value.type);
    switch (value.kind) {
      case "scalar":
        return b.leaf(Op.constant, type, 0, value.value);
      case "global":
        return value.global.threadLocal === undefined
          ? addressOfGlobal(this, value.global, type)
          : b.resize(lowering.target.abi.lowerThreadLocal(b, value.global, lowering), type);
      case "zero":
      case "undef":
      case "poison":
        return b.leaf(Op.constant, type, 0, 0n);
      case "expression":
        return buildOperation(this, value.operation);
      case "blockaddress":
        return b.leaf(Op.symbol, type, 0, blockLabel(value.function, value.block));
      case "aggregate":
        return this.#vector(type, value.members);
      default:
        return refuse(`Cannot compile an operand of the kind "${value.kind}" here`, b.position);
    }
  }

  #vector(type: ValueType, members: readonly Value[]): Node {
    // Undefined lanes go with the others, if those are all alike.
    const defined = new Set(members.filter((member) => !isUndefined(member)).map((member) => this.node(member)));
    const lanes = members.map((member) => defined.size === 1 ? [...defined][0] : this.node(member));
    return lanes.every((lane) => lane.op === Op.constant)
      ? this.b.vectorConstant(type, lanes.map((lane) => lane.data as bigint))
      : this.b.node(Op.buildVector, type, lanes);
  }
}
