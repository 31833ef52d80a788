/**
 * A stencil is a tile's instructions, with holes for registers, slots and symbols. It is cut once for each shape of
 * tree, and names the tree's nodes by their places in preorder.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { type Displacement, NO_SLOT, type Operand, type VirtualRegister } from "../../../core/machine/code.ts";
import type { Form } from "../../../core/machine/form.ts";
import { FIRST_VIRTUAL, type Register } from "../../../core/machine/register.ts";
import type { LinkSymbol } from "../../../core/object/symbol.ts";
import { nodeAt } from "../../../core/pattern/evaluate.ts";
import type { Sink, Tile } from "../tile.ts";

export interface Stencil {
  /** The nodes below its root that need no instructions of their own for its sake. */
  readonly covered: readonly number[];
  /** Virtual register `i` in its instructions stands for hole `i`. */
  readonly holes: readonly RegisterHole[];
  readonly instructions: readonly StencilInstruction[];
  /** The hole that gets the root's value, as a virtual register; `NO_REGISTER` if there is no value. */
  readonly result: Register;
}

export interface RegisterHole {
  /** If set, the hole is for a new register like this, and not for a node's. */
  readonly fresh: VirtualRegister | undefined;
  readonly node: number;
  /** The use is fixed or tied, so the value is copied into place from wherever it is. */
  readonly anywhere: boolean;
}

export interface StencilInstruction {
  readonly form: Form;
  readonly operands: readonly Operand[];
  /** The displacements that name a slot or a symbol, and the leaf of each. */
  readonly names: readonly NamedOperand[];
}

interface NamedOperand {
  readonly operand: number;
  readonly leaf: number;
}

/** `tree` lists the nodes from the tile's root down, in preorder. */
export function cutStencil(tile: Tile, tree: readonly Node[]): Stencil {
  const holes: RegisterHole[] = [];
  const instructions: StencilInstruction[] = [];
  const placeOf = (node: Node): number => tree.findIndex(({ id }) => id === node.id);
  const addHole = (hole: RegisterHole): Register => holes.push(hole) - 1 + FIRST_VIRTUAL;
  const sink: Sink = {
    usesOf: () => 1,
    registerOf: (node, anywhere) => addHole({ fresh: undefined, node: placeOf(node), anywhere }),
    newRegister: (registers) => addHole({ fresh: { class: registers, remat: undefined }, node: 0, anywhere: false }),
    append: (form, operands) => void instructions.push({ form, operands, names: namesIn(operands, tree) }),
  };
  const result = tile.template.produce(tile, sink) as Register;
  return { covered: coveredBy(tile, []).map(placeOf), holes, instructions, result };
}

function namesIn(operands: readonly Operand[], tree: readonly Node[]): NamedOperand[] {
  const names: NamedOperand[] = [];
  for (let operand = 0; operand < operands.length; operand++) {
    if (typeof operands[operand] !== "object") continue;
    const { slot, symbol } = operands[operand] as Displacement;
    if (slot === NO_SLOT && symbol === undefined) continue;
    const isNamed = ({ op, attribute, data }: Node): boolean =>
      symbol ? data === symbol : op === Op.slot && attribute === slot;
    names.push({ operand, leaf: tree.findIndex(isNamed) });
  }
  return names;
}

/** A displacement like the stencil's, for another slot or symbol. */
export function renamed({ offset, scale, constant, mode }: Displacement, { op, attribute, data }: Node): Displacement {
  const isSlot = op === Op.slot;
  return {
    offset,
    scale,
    symbol: isSlot ? undefined : data as LinkSymbol,
    constant,
    slot: isSlot ? attribute : NO_SLOT,
    mode,
  };
}

function coveredBy({ template, root, fragments }: Tile, nodes: Node[]): Node[] {
  for (const path of template.variant.interior) nodes.push(nodeAt(root, path));
  for (const fragment of fragments) {
    nodes.push(fragment.root);
    coveredBy(fragment, nodes);
  }
  return nodes;
}
