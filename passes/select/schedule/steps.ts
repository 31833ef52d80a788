/**
 * The graph that code motion works on. A step is a node that has instructions of its own, and its
 * inputs are the steps and parameters whose registers those read. What a tile covers is thus already
 * part of it, and an address that costs nothing is never mistaken for work worth moving.
 *
 * @module
 */

import { type Block, isEffect, isSpeculableLoad, type Node } from "../../../core/dag/dag.ts";
import { isCustom, isLeaf, isLoad, Op, OPS } from "../../../core/dag/op.ts";
import { nodeAt } from "../../../core/pattern/evaluate.ts";
import { intTable, listFrom, listOf } from "../../../core/support/tables.ts";
import { isAlias, type Selection } from "../select.ts";
import type { Tile } from "../tile.ts";

export enum Mobility {
  /** It touches memory, or has some other effect. */
  pinned,
  /** It loads what never changes. The memory may be freed later, so it must not sink. */
  upward,
  /** It may trap, so it must not run where it did not before. */
  downward,
  free,
}

export function mayRise(mobility: Mobility): boolean {
  return mobility === Mobility.free || mobility === Mobility.upward;
}

export interface Steps {
  /** By block, in order, ending with the terminator. */
  readonly lists: readonly (readonly Node[])[];
  /** A step's inputs are `inputs[from[id]]` up to `inputs[to[id]]`. A terminator's include its edges' arguments. */
  readonly inputs: readonly Node[];
  readonly from: Int32Array;
  readonly to: Int32Array;
  readonly mobility: Int32Array;
}

/** The node whose register this one shares, as a truncation may; or else itself. */
export function sourceOf(node: Node, tiles: Selection["tiles"]): Node {
  for (;;) {
    const tile = tiles[node.id];
    if (tile === undefined) {
      if (node.op === Op.result || !isAlias(node.op)) return node;
      node = node.operands[0];
    } else {
      if (!tile.template.isAlias) return node;
      node = nodeAt(node, tile.template.inputs[0]);
    }
  }
}

export function isStep(node: Node, tiles: Selection["tiles"]): boolean {
  const tile = tiles[node.id];
  if (tile !== undefined) return !tile.template.isAlias;
  return node.op === Op.result || OPS[node.op].isCallLike;
}

export function findSteps({ dag, tiles }: Selection): Steps {
  const finder = new StepFinder(tiles, dag.idCount, dag.blocks.length);
  const { order } = dag.flow;
  for (let i = 0; i < order.length; i++) finder.lists[order[i]] = finder.readBlock(dag.blocks[order[i]]);
  return finder;
}

class StepFinder implements Steps {
  readonly lists: Node[][];
  readonly inputs: Node[] = listOf(0);
  readonly from: Int32Array;
  readonly to: Int32Array;
  readonly mobility: Int32Array;
  /** Starts with the current block's steps. */
  readonly #list: Node[] = listOf(0);

  constructor(readonly tiles: Selection["tiles"], idCount: number, blockCount: number) {
    this.lists = listOf(blockCount);
    this.from = intTable(idCount);
    this.to = intTable(idCount);
    this.mobility = intTable(idCount);
  }

  readBlock({ nodes, edges }: Block): Node[] {
    const { tiles, inputs, from, to, mobility } = this;
    const list = this.#list;
    let count = 0;
    for (let i = 0; i < nodes.length; i++) {
      const node = nodes[i];
      const { id } = node;
      const tile = tiles[id];
      const isLast = i === nodes.length - 1;
      if (!isLast && !isStep(node, tiles)) continue;
      list[count++] = node;
      from[id] = inputs.length;
      mobility[id] = tile === undefined ? Mobility.pinned : Math.min(this.#readTile(tile), mobilityOf(node));
      if (isLoad(node.op) && tile !== undefined && isSpeculableLoad(node)) mobility[id] = Mobility.upward;
      if (tile === undefined && node.op !== Op.result) this.#readAll(node.operands);
      for (let k = 0; isLast && k < edges.length; k++) this.#readAll(edges[k].arguments);
      to[id] = inputs.length;
    }
    return listFrom(list, 0, count);
  }

  #read(node: Node): void {
    // A step with inputs has been read by now, and is its own source.
    const source = this.to[node.id] > 0 ? node : sourceOf(node, this.tiles);
    if (!isLeaf(source.op)) this.inputs.push(source);
  }

  #readAll(nodes: readonly Node[]): void {
    for (let i = 0; i < nodes.length; i++) this.#read(nodes[i]);
  }

  #readTile({ template: { inputs, interior }, root, fragments }: Tile): Mobility {
    let least = Mobility.free;
    for (let i = 0; i < inputs.length; i++) this.#read(nodeAt(root, inputs[i]));
    for (let i = 0; i < interior.length; i++) least = Math.min(least, mobilityOf(nodeAt(root, interior[i])));
    for (let i = 0; i < fragments.length; i++) {
      const fragment = fragments[i];
      const read = fragment.template.inputs;
      least = Math.min(least, this.#readTile(fragment));
      const isCovered = (read.length === 0 || read[0] !== 0) && !isLeaf(fragment.root.op);
      if (isCovered) least = Math.min(least, mobilityOf(fragment.root));
    }
    return least;
  }
}

/** Nothing says whether a target's own operation traps, but on no machine does one that gives a vector. */
function mobilityOf(node: Node): Mobility {
  const { op } = node;
  if (isLoad(op) || isEffect(node)) return Mobility.pinned;
  if (isCustom(op)) return node.type.lanes > 0 || op === Op.instruction ? Mobility.free : Mobility.downward;
  return OPS[op].mayTrap ? Mobility.downward : Mobility.free;
}

export function overwritesInput(tile: Tile | undefined): boolean {
  return tile !== undefined && tile.template.overwritesInput;
}
