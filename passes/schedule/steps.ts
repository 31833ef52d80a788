/**
 * The graph that code motion works on. A step is a node that has instructions of its own, and its
 * inputs are the steps and parameters whose registers those read. What a tile covers is thus already
 * part of it, and an address that costs nothing is never mistaken for work worth moving.
 *
 * @module
 */

import { type Edge, isEffect, type Node } from "../../core/dag/dag.ts";
import { isLeaf, isLoad, Op } from "../../core/dag/op.ts";
import type { RegisterOperand } from "../../core/machine/form.ts";
import { nodeAt } from "../../core/pattern/evaluate.ts";
import { isAlias, isTransfer, type Selection } from "../select/select.ts";
import type { Tile } from "../select/tile.ts";

export enum Mobility {
  /** It touches memory, or has some other effect. */
  pinned,
  /** It may trap, so it must not run where it did not before. */
  downward,
  free,
}

export interface Steps {
  /** By block, in order, ending with the terminator. */
  readonly lists: readonly (readonly Node[])[];
  /** A step's inputs are `inputs[from[id]]` up to `inputs[to[id]]`. A terminator's include its edges' arguments. */
  readonly inputs: readonly Node[];
  readonly from: Int32Array;
  readonly to: Int32Array;
  readonly mobility: Uint8Array;
}

/** The node whose register this one shares, as a truncation may; or else itself. */
export function sourceOf(node: Node, tiles: Selection["tiles"]): Node {
  for (;;) {
    const tile = tiles[node.id];
    if (tile === undefined) {
      if (node.op === Op.result || !isAlias(node.op)) return node;
      node = node.operands[0];
    } else {
      const { inputs, variant: { entry: { outputs } } } = tile.template, output = outputs[0];
      const isBare = typeof output === "object" && output.kind === "variable" && outputs.length === 1;
      if (!isBare || inputs.length !== 1) return node;
      node = nodeAt(node, inputs[0]);
    }
  }
}

export function isStep(node: Node, tiles: Selection["tiles"]): boolean {
  if (tiles[node.id] !== undefined) return sourceOf(node, tiles) === node;
  return node.op === Op.result || isTransfer(node.op);
}

export function findSteps({ dag, tiles }: Selection): Steps {
  const count = dag.idCount, tables = new Int32Array(count * 2), mobility = new Uint8Array(count);
  const from = tables.subarray(0, count), to = tables.subarray(count);
  const lists: Node[][] = new Array(dag.blocks.length), inputs: Node[] = [];

  function read(node: Node): void {
    const source = sourceOf(node, tiles);
    if (!isLeaf(source.op)) inputs.push(source);
  }

  function readEdges(edges: readonly Edge[]): void {
    for (const { arguments: values } of edges) for (let i = 0; i < values.length; i++) read(values[i]);
  }

  function readTile({ template, root, fragments }: Tile): Mobility {
    const { interior } = template.variant;
    let least = Mobility.free;
    for (let i = 0; i < template.inputs.length; i++) read(nodeAt(root, template.inputs[i]));
    for (let i = 0; i < interior.length; i++) least = Math.min(least, mobilityOf(nodeAt(root, interior[i])));
    for (let i = 0; i < fragments.length; i++) {
      const fragment = fragments[i], isCovered = fragment.template.inputs[0] !== 0 && !isLeaf(fragment.root.op);
      least = Math.min(least, readTile(fragment), isCovered ? mobilityOf(fragment.root) : Mobility.free);
    }
    return least;
  }

  for (const block of dag.flow.order) {
    const { nodes, edges } = dag.blocks[block], list: Node[] = lists[block] = [];
    for (let i = 0; i < nodes.length; i++) {
      const node = nodes[i], tile = tiles[node.id], isLast = i === nodes.length - 1;
      if (!isLast && !isStep(node, tiles)) continue;
      list.push(node);
      from[node.id] = inputs.length;
      if (tile !== undefined) mobility[node.id] = Math.min(readTile(tile), mobilityOf(node));
      else if (node.op !== Op.result) { for (let k = 0; k < node.operands.length; k++) read(node.operands[k]); }
      if (isLast) readEdges(edges);
      to[node.id] = inputs.length;
    }
  }
  return { lists, inputs, from, to, mobility };
}

/** Nothing says whether a target's own operation traps, but on no machine does one that gives a vector. */
function mobilityOf(node: Node): Mobility {
  const { op } = node;
  if (isLoad(op) || isEffect(node)) return Mobility.pinned;
  if (op >= Op.firstCustom) return node.type.lanes > 0 ? Mobility.free : Mobility.downward;
  const mayTrap = op >= Op.sdiv && op <= Op.urem || op === Op.fptosi || op === Op.fptoui;
  return mayTrap ? Mobility.downward : Mobility.free;
}

/** Whether the tile's last instruction writes its result over an input, and so needs a copy of one that lives on. */
export function overwritesInput(tile: Tile | undefined): boolean {
  if (tile === undefined) return false;
  const { outputs } = tile.template.variant.entry, last = outputs[outputs.length - 1];
  if (typeof last !== "object" || last.kind !== "emit") return false;
  const { operands, registers } = last.form;
  for (let i = 0; i < registers.length; i++) if ((operands[registers[i]] as RegisterOperand).tiedTo >= 0) return true;
  return false;
}
