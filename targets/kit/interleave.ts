/**
 * Turns strided shuffles of wide loads and stores into structure accesses, such as NEON's `ld3` and `st4`. The
 * vectorizer makes such shuffles for arrays of small structures, counting on these instructions; once the vectors are
 * split, the strides are lost.
 *
 * A member is one field of each structure.
 *
 * @module
 */

import { type Access, isPlain } from "../../core/dag/access.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Dag, Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { rewrite } from "../../core/dag/rewrite.ts";
import type { ValueType } from "../../core/dag/value_type.ts";
import { type Lowering, optimizes } from "../../core/target/target.ts";
import { picking } from "./pieces.ts";

/** A machine's structure accesses. Each moves `lanes` structures, which fill a register of 128 bits or half of one. */
export interface StructureAccesses {
  /** Loads with fewer members are left to shuffles. */
  readonly fewestLoaded: number;
  /** The type in which a member of so many lanes is held, if there are instructions for it. It may have spare lanes. */
  readonly holderOf: (element: ValueType, lanes: number) => ValueType | undefined;
  /** Gives the members. `turn` counts the function's loads, for a machine that has them take turns with registers. */
  readonly load: (b: DagBuilder, address: Node, members: number, shape: Shape, turn: number) => Node[];
  readonly store: (b: DagBuilder, address: Node, members: readonly Node[], shape: Shape) => Node;
}

type Mask = readonly number[];

const REGISTER_BITS = 128;
const MOST_MEMBERS = 4;

const run = (start: number, length: number): number[] => Array.from({ length }, (_, i) => start + i);

/** `start`, if the known indices all lie at `start + i * stride`. */
function startOf(mask: Mask, stride: number): number | undefined {
  const known = mask.findIndex((index) => index >= 0);
  const start = mask[known] - known * stride;
  return start >= 0 && mask.every((index, i) => index < 0 || index === start + i * stride) ? start : undefined;
}

/** How a member is held: in so many `pieces` of one type, each with `lanes` of its lanes. */
export interface Shape {
  readonly type: ValueType;
  readonly lanes: number;
  readonly pieces: number;
}

function shapeOf({ holderOf }: StructureAccesses, element: ValueType, total: number): Shape | undefined {
  const registers = total * element.bits / REGISTER_BITS;
  if (total < 2 || ![0.5, 1, 2, 4].includes(registers)) return undefined;
  const pieces = Math.ceil(registers);
  const lanes = total / pieces;
  const type = holderOf(element, lanes);
  return type && { type, lanes, pieces };
}

function pieceAddress(b: DagBuilder, address: Node, piece: number, members: number): Node {
  return b.offset(address, piece * members * REGISTER_BITS / 8);
}

function joined(b: DagBuilder, pieces: readonly Node[]): Node {
  if (pieces.length === 1) return pieces[0];
  const [front, back] = [pieces.slice(0, pieces.length / 2), pieces.slice(pieces.length / 2)].map((half) =>
    joined(b, half)
  );
  return picking(b, front, back, run(0, front.type.lanes * 2));
}

function loadMembers(
  own: StructureAccesses,
  b: DagBuilder,
  address: Node,
  members: number,
  shape: Shape,
  turn: number,
): Node[] {
  const { type, lanes, pieces } = shape;
  const loads = run(0, pieces).map((piece) =>
    own.load(b, pieceAddress(b, address, piece, members), members, shape, turn + piece)
  );
  return run(0, members).map((member) => {
    const whole = joined(b, loads.map((results) => results[member]));
    return lanes < type.lanes ? picking(b, whole, whole, run(0, lanes)) : whole;
  });
}

/** The lanes that `mask` picks from a shuffle's sources, followed back through the shuffles that only join vectors. */
function picked(b: DagBuilder, [first, second]: readonly Node[], mask: Mask): Node {
  for (let depth = 0; depth < MOST_MEMBERS; depth++) {
    const { lanes } = first.type;
    const side = [0, 1].find((side) => mask.every((index) => index < 0 || Math.floor(index / lanes) === side));
    const source = side === undefined ? undefined : [first, second][side];
    if (source?.op !== Op.shuffle || startOf(source.data as Mask, 1) === undefined) break;
    mask = mask.map((index) => index < 0 ? index : (source.data as Mask)[index % lanes]);
    [first, second] = source.operands;
  }
  return picking(b, first, second, mask);
}

function storeMembers(
  own: StructureAccesses,
  { operands: [value, address], data }: Node,
  b: DagBuilder,
): Node | undefined {
  if (value.op !== Op.shuffle || !isOrdinary(data as Access)) return undefined;
  const mask = value.data as Mask;
  for (let members = 2; members <= MOST_MEMBERS; members++) {
    const shape = shapeOf(own, value.type.element, mask.length / members);
    const masks = run(0, members).map((member) => mask.filter((_, i) => i % members === member));
    if (!shape || masks.some((each) => startOf(each, 1) === undefined)) continue;
    const spare = shape.type.lanes - shape.lanes;
    return run(0, shape.pieces).map((piece) => {
      const sources = masks.map((each) =>
        picked(b, value.operands, [
          ...each.slice(piece * shape.lanes, (piece + 1) * shape.lanes),
          ...Array(spare).fill(-1),
        ])
      );
      return own.store(b, pieceAddress(b, address, piece, members), sources, shape);
    }).at(-1);
  }
  return undefined;
}

function isOrdinary(access: Access): boolean {
  return isPlain(access) && access.addressSpace === 0;
}

function mayInterleave({ op, operands }: Node): boolean {
  return op === Op.shuffle ? operands[0].op === Op.load : op === Op.store && operands[0].op === Op.shuffle;
}

/** For a target's `beforeLegalizing`. */
export function useStructureAccesses(dag: Dag, lowering: Lowering, own: StructureAccesses): Dag {
  if (!optimizes(lowering) || !dag.blocks.some(({ nodes }) => nodes.some(mayInterleave))) return dag;
  const loaded = new Map<Node, readonly Node[]>();
  let turn = 0;

  function member({ type, operands: [load], data }: Node, b: DagBuilder): Node | undefined {
    const members = load.type.lanes / type.lanes;
    const shape = shapeOf(own, type.element, type.lanes);
    const index = startOf(data as Mask, members) ?? members;
    const isStructure = Number.isInteger(members) && members >= own.fewestLoaded && members <= MOST_MEMBERS;
    if (!shape || !isStructure || index >= members || load.block !== b.block) return undefined;
    if (!loaded.has(load) && load.chain === b.chain && isOrdinary(load.data as Access)) {
      loaded.set(load, loadMembers(own, b, load.operands[0], members, shape, turn));
      turn += shape.pieces;
    }
    const found = loaded.get(load);
    return found?.length === members ? found[index] : undefined;
  }

  return rewrite(
    dag,
    (node, b) => !mayInterleave(node) ? undefined : node.op === Op.store ? storeMembers(own, node, b) : member(node, b),
  );
}
