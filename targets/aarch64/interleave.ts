/**
 * Turns strided shuffles of wide loads and stores into `ld3`, `st4` and their kin. The vectorizer makes such shuffles
 * for arrays of small structures, counting on these instructions; once the vectors are split, the strides are lost.
 *
 * A member is one field of each structure. The instructions need their members in neighbouring registers, so each
 * is a transfer with fixed ones.
 *
 * @module
 */

import { type Access, isPlain } from "../../core/dag/access.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Dag, Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { rewrite } from "../../core/dag/rewrite.ts";
import { none, type ValueType, vector } from "../../core/dag/value_type.ts";
import { def, type Form, form, use } from "../../core/machine/form.ts";
import { type Lowering, optimizes } from "../../core/target/target.ts";
import { GENERAL, VECTOR, vRegisters } from "./registers.ts";
import { lowHalf, type TypedView, VECTORS, type View } from "./views.ts";

type Mask = readonly number[];

const REGISTER_BITS = 128;
const MOST_MEMBERS = 4;
/** Loads take turns, so that the members of one can stay where they are during the next. */
const LOAD_GROUPS = [16, 20, 24], STORE_GROUP = 28;

const run = (start: number, length: number): number[] => Array.from({ length }, (_, i) => start + i);

function shuffle(b: DagBuilder, first: Node, second: Node, mask: Mask): Node {
  return b.node(Op.shuffle, vector(mask.length, first.type.element), [first, second], 0, mask);
}

/** `start`, if the known indices all lie at `start + i * stride`. */
function startOf(mask: Mask, stride: number): number | undefined {
  const known = mask.findIndex((index) => index >= 0);
  const start = mask[known] - known * stride;
  return start >= 0 && mask.every((index, i) => index < 0 || index === start + i * stride) ? start : undefined;
}

/** How a member of so many lanes is held: in registers of one view, of which it may fill only the lower half. */
interface Shape {
  readonly register: TypedView;
  readonly written: View;
  readonly lanes: number;
  readonly pieces: number;
}

function shapeOf(element: ValueType, lanes: number): Shape | undefined {
  const register = VECTORS.find(({ type }) => type.element === element);
  const pieces = lanes * element.bits / REGISTER_BITS;
  if (!register || lanes < 2 || ![0.5, 1, 2, 4].includes(pieces)) return undefined;
  return pieces < 1
    ? { register, written: lowHalf(register), lanes, pieces: 1 }
    : { register, written: register, lanes: lanes / pieces, pieces };
}

const forms = new Map<string, Form>();

function structureForm(kind: "ld" | "st", { modifier }: View, members: number, first: number): Form {
  const list = run(0, members).map((i) => `{${i}:${modifier}}`).join(", ");
  const template = `${kind}${members} {{ ${list} }, [{${members}}]`;
  const key = template + first;
  if (!forms.has(key)) {
    const registers = vRegisters(first, first + members - 1).map((each) => (kind === "ld" ? def : use)(VECTOR, each));
    forms.set(key, form(template, [registers, use(GENERAL)]));
  }
  return forms.get(key)!;
}

function pieceAddress(b: DagBuilder, address: Node, piece: number, members: number): Node {
  return b.offset(address, piece * members * REGISTER_BITS / 8);
}

function joined(b: DagBuilder, pieces: readonly Node[]): Node {
  if (pieces.length === 1) return pieces[0];
  const [front, back] = [pieces.slice(0, pieces.length / 2), pieces.slice(pieces.length / 2)].map((half) =>
    joined(b, half)
  );
  return shuffle(b, front, back, run(0, front.type.lanes * 2));
}

function loadMembers(b: DagBuilder, address: Node, members: number, shape: Shape, turn: number): Node[] {
  const { register: { type }, written, lanes, pieces } = shape;
  const loads = run(0, pieces).map((piece) => {
    const form = structureForm("ld", written, members, LOAD_GROUPS[(turn + piece) % LOAD_GROUPS.length]);
    const load = b.node(Op.assembly, none, [pieceAddress(b, address, piece, members)], 0, { form });
    return run(0, members).map((member) => b.node(Op.result, type, [load], member));
  });
  return run(0, members).map((member) => {
    const whole = joined(b, loads.map((results) => results[member]));
    return lanes < type.lanes ? shuffle(b, whole, whole, run(0, lanes)) : whole;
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
  return shuffle(b, first, second, mask);
}

function storeMembers({ operands: [value, address], data }: Node, b: DagBuilder): Node | undefined {
  if (value.op !== Op.shuffle || !isOrdinary(data as Access)) return undefined;
  const mask = value.data as Mask;
  for (let members = 2; members <= MOST_MEMBERS; members++) {
    const shape = shapeOf(value.type.element, mask.length / members);
    const masks = run(0, members).map((member) => mask.filter((_, i) => i % members === member));
    if (!shape || masks.some((each) => startOf(each, 1) === undefined)) continue;
    const form = structureForm("st", shape.written, members, STORE_GROUP);
    const spare = shape.register.type.lanes - shape.lanes;
    return run(0, shape.pieces).map((piece) => {
      const sources = masks.map((each) =>
        picked(b, value.operands, [
          ...each.slice(piece * shape.lanes, (piece + 1) * shape.lanes),
          ...Array(spare).fill(-1),
        ])
      );
      return b.node(Op.assembly, none, [...sources, pieceAddress(b, address, piece, members)], 0, { form });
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

export function interleaveAccesses(dag: Dag, lowering: Lowering): Dag {
  if (!optimizes(lowering) || !dag.blocks.some(({ nodes }) => nodes.some(mayInterleave))) return dag;
  const loaded = new Map<Node, readonly Node[]>();
  let turn = 0;

  /** Two members are as quick to part with `uzp1` and `uzp2`, in any registers. */
  function member({ type, operands: [load], data }: Node, b: DagBuilder): Node | undefined {
    const members = load.type.lanes / type.lanes;
    const shape = shapeOf(type.element, type.lanes);
    const index = startOf(data as Mask, members) ?? members;
    if (!shape || members !== 3 && members !== 4 || index >= members || load.block !== b.block) return undefined;
    if (!loaded.has(load) && load.chain === b.chain && isOrdinary(load.data as Access)) {
      loaded.set(load, loadMembers(b, load.operands[0], members, shape, turn));
      turn += shape.pieces;
    }
    const found = loaded.get(load);
    return found?.length === members ? found[index] : undefined;
  }

  return rewrite(
    dag,
    (node, b) => !mayInterleave(node) ? undefined : (node.op === Op.store ? storeMembers : member)(node, b),
  );
}
