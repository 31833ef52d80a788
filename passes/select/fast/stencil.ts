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
import { FIRST_VIRTUAL, type Register, type RegisterClass } from "../../../core/machine/register.ts";
import type { LinkSymbol } from "../../../core/object/symbol.ts";
import { nodeAt } from "../../../core/pattern/evaluate.ts";
import { listFrom, listWith, NO_ITEMS } from "../../../core/support/tables.ts";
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
  const cutter = new Cutter(tree);
  const result = tile.template.produce(tile, cutter) as Register;
  cutter.coverBelow(tile);
  const { covered, holes, instructions } = cutter;
  return { covered: trimmed(covered), holes: trimmed(holes), instructions: trimmed(instructions), result };
}

/** A stencil lasts as long as its module, and a list that has grown has room to spare. */
function trimmed<T>(items: readonly T[]): readonly T[] {
  return items.length === 0 ? NO_ITEMS : listFrom(items);
}

/** Records what a tile's template emits. */
class Cutter implements Sink {
  readonly covered: number[] = [];
  readonly holes: RegisterHole[] = [];
  readonly instructions: StencilInstruction[] = [];

  constructor(private readonly tree: readonly Node[]) {}

  usesOf(): number {
    return 1;
  }

  registerOf(node: Node, anywhere: boolean): Register {
    return this.addHole({ fresh: undefined, node: this.placeOf(node), anywhere });
  }

  newRegister(registers: RegisterClass): Register {
    return this.addHole({ fresh: { class: registers, remat: undefined }, node: 0, anywhere: false });
  }

  append(form: Form, operands: readonly Operand[]): void {
    this.instructions.push({ form, operands, names: this.namesIn(operands) });
  }

  coverBelow({ template, root, fragments }: Tile): void {
    const { interior } = template;
    for (let i = 0; i < interior.length; i++) this.covered.push(this.placeOf(nodeAt(root, interior[i])));
    for (let i = 0; i < fragments.length; i++) {
      this.covered.push(this.placeOf(fragments[i].root));
      this.coverBelow(fragments[i]);
    }
  }

  private addHole(hole: RegisterHole): Register {
    return this.holes.push(hole) - 1 + FIRST_VIRTUAL;
  }

  private placeOf({ id }: Node): number {
    const { tree } = this;
    for (let place = 0; place < tree.length; place++) if (tree[place].id === id) return place;
    return -1;
  }

  private namesIn(operands: readonly Operand[]): readonly NamedOperand[] {
    let names: readonly NamedOperand[] = NO_ITEMS;
    for (let operand = 0; operand < operands.length; operand++) {
      if (typeof operands[operand] !== "object") continue;
      const address = operands[operand] as Displacement;
      if (address.slot === NO_SLOT && address.symbol === undefined) continue;
      names = listWith(...names, { operand, leaf: leafNamedBy(address, this.tree) });
    }
    return names;
  }
}

function leafNamedBy({ slot, symbol }: Displacement, tree: readonly Node[]): number {
  return tree.findIndex(({ op, attribute, data }) => symbol ? data === symbol : op === Op.slot && attribute === slot);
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
