/**
 * Runs a DAG snapshot, from any phase before selection. Values cross its entry, calls and return in
 * registers only.
 *
 * @module
 */

import { type CallLike, constantLanes, type Dag, type Node } from "../dag/dag.ts";
import { isLeaf, Op } from "../dag/op.ts";
import { integer, withElement } from "../dag/value_type.ts";
import type { LinkSymbol } from "../object/symbol.ts";
import { apply, JUNK, type Lanes, lanesOf, pack, Stuck, unpack, unsignedLane } from "./value.ts";
import type { World } from "./world.ts";

/** What a run has computed so far. */
export interface DagState {
  /** By id, each node's latest value. */
  readonly values: readonly Lanes[];
  /** By id, the bits of each call's latest results. */
  readonly callResults: readonly (readonly bigint[])[];
  /** The address of each frame slot. */
  readonly slots: readonly bigint[];
  readonly world: World;
}

/** Is called before each node. */
export type DagWatcher = (next: Node, state: DagState) => void;

/** `received` and the result hold the bits of each argument and result register, in order. */
export function interpretDag(
  dag: Dag,
  received: readonly bigint[],
  world: World,
  watch?: DagWatcher,
): readonly bigint[] {
  const slots = dag.slots.map(({ size, align }) => world.allocate(size, align));
  const values: Lanes[] = [];
  const callResults: (readonly bigint[])[] = [];
  const state = { values, callResults, slots, world };

  function read(node: Node): Lanes {
    if (!isLeaf(node.op)) return values[node.id];
    if (node.op === Op.symbol) throw new Stuck(`Cannot interpret the address of "${(node.data as LinkSymbol).name}"`);
    const lanes = constantLanes(node);
    return lanesOf(node.type, (i) => lanes ? lanes[i] : node.op === Op.slot ? slots[node.attribute] : JUNK);
  }

  function call({ operands: [callee, ...operands] }: Node): readonly bigint[] {
    if (callee.op !== Op.symbol) throw new Stuck("Cannot interpret an indirect call");
    return world.call((callee.data as LinkSymbol).name, operands.map((operand) => pack(read(operand))));
  }

  function execute(node: Node): void {
    watch?.(node, state);
    if (node.op === Op.receive) callResults[node.id] = received;
    else if (node.op === Op.call) callResults[node.id] = call(node);
    else values[node.id] = compute(node)!;
  }

  /** Gives the node's value, if it has one. */
  function compute(node: Node): Lanes | undefined {
    const { op, type, operands, attribute } = node;
    const address = (): bigint => unsignedLane(read(operands[operands.length - 1]));
    switch (op) {
      case Op.assembly:
        if ((node.data as CallLike).form.operands.length) throw new Stuck("Cannot interpret inline assembly");
        return undefined;
      case Op.result:
        return unpack(type, callResults[operands[0].id][attribute]);
      case Op.load:
        return world.load(type, address());
      case Op.zextLoad:
      case Op.sextLoad: {
        const narrow = world.load(withElement(type, integer(attribute)), address());
        return lanesOf(type, (i) => op === Op.zextLoad ? unsignedLane(narrow, i) : narrow.lanes[i]);
      }
      case Op.store:
        world.store(read(operands[0]), address());
        return undefined;
      case Op.truncStore: {
        const wide = read(operands[0]);
        world.store(lanesOf(withElement(wide.type, integer(attribute)), (i) => wide.lanes[i]), address());
        return undefined;
      }
      default:
        return apply(
          op,
          type,
          operands.map(read),
          attribute,
          node.data as readonly number[],
          world.littleEndian,
        );
    }
  }

  function edgeTaken({ op, operands, data }: Node): number {
    if (op === Op.jump) return 0;
    if (op === Op.branch) {
      const condition = unsignedLane(read(operands[0]));
      if (condition > 1n) throw new Stuck(`A branch's condition is ${condition}`);
      return condition ? 0 : 1;
    }
    const edge = op === Op.jumpTable ? (data as readonly number[])[Number(unsignedLane(read(operands[0])))] : undefined;
    if (edge === undefined) throw new Stuck(`Cannot go on from ${Op[op]}`);
    return edge;
  }

  for (let block = dag.blocks[0];; world.step()) {
    const terminator = block.nodes[block.nodes.length - 1];
    block.nodes.slice(0, -1).forEach(execute);
    watch?.(terminator, state);
    if (terminator.op === Op.return) return terminator.operands.map((operand) => pack(read(operand)));
    if (terminator.op === Op.tailCall) return call(terminator);
    const edge = block.edges[edgeTaken(terminator)];
    block = dag.blocks[edge.target];
    edge.arguments.map(read).forEach((value, i) => values[block.parameters[i].id] = value);
  }
}
