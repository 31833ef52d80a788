/**
 * The part of `DagBuilder` that is the same for both builders: their cursor, and the methods that only abbreviate
 * `node` and `leaf`. It holds no nodes or blocks, so nothing here can go round a builder.
 *
 * @module
 */

import { toBigInt } from "../support/bits.ts";
import { NO_BLOCK } from "../support/control_flow.ts";
import { NO_POSITION, type Position } from "../support/refusal.ts";
import type { Access } from "./access.ts";
import { type Edge, NO_EDGES, NO_NODES, type Node, type NodeData } from "./dag.ts";
import type { Flags } from "./flags.ts";
import { Op } from "./op.ts";
import { edgeTo } from "./structured.ts";
import { none, type ValueType } from "./value_type.ts";

/** The base of both builders. `DagBuilder` documents its members. */
export abstract class BuilderShorthands {
  position: Position = NO_POSITION;
  chain: Node | undefined = undefined;
  block: number = NO_BLOCK;
  edges: readonly Edge[] = NO_EDGES;
  offsetFlags: Flags = 0;

  abstract node(
    op: Op,
    type: ValueType,
    operands: readonly Node[],
    attribute?: number,
    data?: NodeData,
    flags?: Flags,
  ): Node;

  abstract leaf(op: Op, type: ValueType, attribute?: number, data?: NodeData): Node;

  binary(op: Op, left: Node, right: Node | number | bigint, flags: Flags = 0): Node {
    const second = typeof right === "object" ? right : this.constant(left.type, right);
    return this.node(op, left.type, [left, second], 0, undefined, flags);
  }

  resize(value: Node, type: ValueType, extension: Op = Op.zext): Node {
    return value.type === type ? value : this.node(type.bits < value.type.bits ? Op.trunc : extension, type, [value]);
  }

  reinterpret(value: Node, type: ValueType): Node {
    return value.type === type ? value : this.node(Op.bitcast, type, [value]);
  }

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

  load(type: ValueType, address: Node, access: Access): Node {
    return this.node(Op.load, type, [address], 0, access);
  }

  store(value: Node, address: Node, access: Access): Node {
    return this.node(Op.store, none, [value, address], 0, access);
  }

  offset(address: Node, bytes: number): Node {
    return bytes === 0 ? address : this.binary(Op.add, address, bytes, bytes > 0 ? this.offsetFlags : 0);
  }

  terminate(op: Op, operands: readonly Node[], edges: readonly Edge[], data?: NodeData): Node {
    this.edges = edges.length === 0 ? NO_EDGES : edges;
    return this.node(op, none, operands, 0, data);
  }

  jump(target: number, values: readonly Node[] = NO_NODES): Node {
    return this.terminate(Op.jump, NO_NODES, [edgeTo(target, values)]);
  }
}
