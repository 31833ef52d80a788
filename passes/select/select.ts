/**
 * Instruction selection: covers the DAG with tiles.
 *
 * The walk goes backward, so a node is reached after all of its users. It gets a tile only if it is an
 * effect or some tile reads it from a register, and then takes the best pattern that may cover what
 * lies below it. A pure node may be covered from another block, but not from a deeper loop; a load
 * only by its sole user, with no effect between them; an effect only by the branch that follows it.
 *
 * @module
 */

import { type CallLike, type Dag, isEffect, isSpeculableLoad, type Node } from "../../core/dag/dag.ts";
import { describeNode } from "../../core/dag/dump.ts";
import { isLeaf, isLoad, Op, OPS } from "../../core/dag/op.ts";
import type { ValueType } from "../../core/dag/value_type.ts";
import { nodeAt, type UseCounts } from "../../core/pattern/evaluate.ts";
import { compileMatcher, type Matcher } from "../../core/pattern/matcher.ts";
import type { PatternSet } from "../../core/pattern/pattern.ts";
import { groupBy } from "../../core/support/collections.ts";
import { type Position, refuse } from "../../core/support/refusal.ts";
import { intTable, listOf, NO_ITEMS } from "../../core/support/tables.ts";
import { branchWithEffect } from "./branch_after.ts";
import { explainMiss } from "./explain.ts";
import { holdsAllFloats, isTightLoop } from "./tight_loops.ts";
import { asSelected, compileTemplate, ownMatcher, type Tile, type TileTemplate } from "./tile.ts";

/** The snapshot after selection. It shares the whole DAG. */
export interface Selection {
  readonly dag: Dag;
  /** By node id. Covered nodes have none, nor do those that need no pattern. */
  readonly tiles: readonly (Tile | undefined)[];
}

interface Matchers {
  readonly nodes: Matcher<TileTemplate>;
  readonly fragments: ReadonlyMap<string, Matcher<TileTemplate>>;
}

const compiled = new WeakMap<PatternSet, Matchers>();
const NEARBY = 12;
const OFTEN = 3;

function matchersFor(set: PatternSet): Matchers {
  let matchers = compiled.get(set);
  if (!matchers) {
    const fragments = Object.entries(set.fragments).map(([name, list]) =>
      [name, compileMatcher(list, compileTemplate)] as const
    );
    matchers = { nodes: nodeMatcher(set), fragments: new Map(fragments) };
    compiled.set(set, matchers);
  }
  return matchers;
}

function nodeMatcher({ patterns, ofVectors }: PatternSet): Matcher<TileTemplate> {
  const usual = compileMatcher(patterns, compileTemplate);
  if (!ofVectors) return usual;
  const byType = new Map<ValueType, Matcher<TileTemplate>>();
  return (root, context, attempt) => {
    const { type } = root.op === Op.store ? root.operands[0] : root;
    if (type.lanes === 0) return usual(root, context, attempt);
    if (!byType.has(type)) byType.set(type, compileMatcher([...ofVectors(type), ...patterns], compileTemplate));
    return byType.get(type)!(root, context, attempt);
  };
}

/** Whether the node's value is its operand's register, or one of them. */
export function isAlias(op: Op): boolean {
  return op === Op.result || op === Op.assertZext || op === Op.assertSext;
}

export function select(dag: Dag, patterns: PatternSet): Selection {
  const selector = new Selector(dag, patterns, matchersFor(patterns));
  for (let rank = dag.flow.order.length - 1; rank >= 0; rank--) selector.selectBlock(dag.flow.order[rank]);
  return { dag, tiles: selector.tiles };
}

class Selector implements UseCounts {
  readonly tiles: (Tile | undefined)[];
  readonly #needed: Int32Array;
  #block = 0;
  /** The last effect before the node being selected. */
  #chain: Node | undefined;
  /** The effect that the branch being selected may cover. */
  #effect: Node | undefined;
  #constantReads: { readonly block: number; readonly reads: ReadonlyMap<Node, readonly Node[]> } | undefined;
  #index = 0;
  #position: Position = 0;

  constructor(readonly dag: Dag, readonly patterns: PatternSet, readonly matchers: Matchers) {
    this.tiles = listOf(dag.idCount);
    this.#needed = intTable(dag.idCount);
  }

  usesOf(node: Node): number {
    return this.dag.uses[node.id];
  }

  selectBlock(index: number): void {
    const { nodes, edges } = this.dag.blocks[index];
    this.#block = index;
    this.#position = nodes[nodes.length - 1].position;
    for (let k = 0; k < edges.length; k++) {
      for (let i = 0; i < edges[k].arguments.length; i++) this.#need(edges[k].arguments[i]);
    }
    const covered = this.#coverBranchWithEffect(nodes);
    for (let i = nodes.length - (covered ? 2 : 1); i >= 0; i--) {
      const node = nodes[i];
      const { op } = node;
      if (isEffect(node)) this.#chain = node.chain;
      else if (this.#needed[node.id] === 0) continue;
      if (node === covered) continue;
      this.#index = i;
      this.#position = node.position;
      if (isAlias(op)) this.#need(node.operands[0]);
      else if (OPS[op].isCallLike) this.#needOperands(node);
      else if (op !== Op.jump && op !== Op.unreachable) this.#cover(node);
    }
  }

  /** Gives the effect, if a pattern takes the two together. */
  #coverBranchWithEffect(nodes: readonly Node[]): Node | undefined {
    const root = branchWithEffect(nodes);
    if (root === undefined) return undefined;
    const effect = root.operands[1];
    this.#effect = effect;
    this.#chain = effect.chain;
    const tile = this.matchers.nodes(root, this, layRoot);
    this.#effect = undefined;
    if (tile === undefined) return undefined;
    this.tiles[root.id] = tile;
    this.#needInputs(tile);
    return effect;
  }

  /** A tile, if the template's covered nodes allow it and its fragments match. */
  lay(template: TileTemplate, root: Node, coversRoot: boolean): Tile | undefined {
    const { interior, fragments } = template;
    if (template.variant.entry.reloads && this.#keepsInRegister(root)) return undefined;
    if (coversRoot && template.computesRoot && !this.#mayCover(root, template)) return undefined;
    for (let i = 0; i < interior.length; i++) {
      if (!this.#mayCover(nodeAt(root, interior[i]), template)) return undefined;
    }
    let tiles: Tile[] | undefined;
    for (let i = 0; i < fragments.length; i++) {
      const { fragment, path } = fragments[i];
      const isRoot = path === 0 && !coversRoot;
      const tile = this.matchers.fragments.get(fragment)!(nodeAt(root, path), this, isRoot ? layRoot : layFragment);
      if (!tile) return undefined;
      tiles ??= listOf(fragments.length);
      tiles[i] = tile;
    }
    return { template, root, fragments: tiles ?? NO_ITEMS };
  }

  #mayCover(node: Node, { variant, inputs }: TileTemplate): boolean {
    const uses = this.dag.uses[node.id];
    const effect = this.#effect;
    if (isEffect(node)) return node === effect && uses <= 1;
    // The branch and the store count as one user of the stored value.
    const isSole = uses === (effect?.op === Op.store && node === effect.operands[0] ? 2 : 1);
    if ((node.op === Op.sdiv || node.op === Op.udiv) && !isSole) {
      return variant.entry.recompute === true && this.#isNearby(node);
    }
    if (isLoad(node.op)) {
      const isAdjacent = isSole && node.block === this.#block && node.chain === this.#chain;
      return isAdjacent && !(isSpeculableLoad(node) && isTightLoop(this.dag.blocks[this.#block], this.#block));
    }
    const { loopDepth } = this.dag.flow;
    const sinks = loopDepth[node.block] < loopDepth[this.#block];
    if (isSole && !sinks) return true;
    // Recomputing in a deeper loop is free only if it keeps no more registers busy there.
    return variant.entry.recompute === true && (!sinks || inputs.length + variant.fragments.length <= 1);
  }

  /** Whether a constant is better loaded once, before any loop, than read from the pool at each use. */
  #keepsInRegister(constant: Node): boolean {
    const index = this.#block;
    const block = this.dag.blocks[index];
    if (constant.type.lanes > 0 && this.dag.flow.loopDepth[index] === 0) return this.#isOftenRead(constant);
    if (this.dag.flow.loop[index] !== index || !isTightLoop(block, index)) return false;
    return this.dag.uses[constant.id] > 1 && constant.type.lanes > 0 || holdsAllFloats(block, index);
  }

  /** Whether loading a vector constant once is shorter than naming its address at each use in this block. */
  #isOftenRead(constant: Node): boolean {
    if (this.dag.uses[constant.id] < OFTEN) return false;
    if (this.#constantReads?.block !== this.#block) {
      const reads = this.dag.blocks[this.#block].nodes.flatMap(({ operands }) => operands).filter(({ op }) =>
        isLeaf(op)
      );
      this.#constantReads = { block: this.#block, reads: groupBy(reads, (leaf) => leaf) };
    }
    return (this.#constantReads.reads.get(constant)?.length ?? 0) >= OFTEN;
  }

  /** Whether the node is so close that machine CSE will merge a second division with it. */
  #isNearby(node: Node): boolean {
    const { nodes } = this.dag.blocks[this.#block];
    for (let i = Math.max(this.#index - NEARBY, 0); i < this.#index; i++) if (nodes[i] === node) return true;
    return false;
  }

  #cover(node: Node): void {
    const tile = this.matchers.nodes(node, this, layRoot) ?? ownMatcher(node)?.(node, this, layRoot) ??
      this.matchers.nodes(asSelected(node), this, layRoot) ??
      refuse(
        `Cannot select an instruction for ${describeNode(node)}`,
        this.#position,
        explainMiss(node, this.patterns, this),
      );
    this.tiles[node.id] = tile;
    this.#needInputs(tile);
  }

  #needInputs({ template, root, fragments }: Tile): void {
    for (let i = 0; i < template.inputs.length; i++) this.#need(nodeAt(root, template.inputs[i]));
    for (let i = 0; i < fragments.length; i++) this.#needInputs(fragments[i]);
  }

  #needOperands(node: Node): void {
    const specs = (node.data as CallLike).form.operands;
    const first = specs.length - node.operands.length;
    for (let i = 0; i < node.operands.length; i++) if (specs[first + i].kind === "use") this.#need(node.operands[i]);
  }

  #need(node: Node): void {
    if (this.#needed[node.id]) return;
    this.#needed[node.id] = 1;
    if (isLeaf(node.op) && node.op !== Op.undef) this.#cover(node);
  }
}

function layRoot(template: TileTemplate, root: Node, selector: Selector): Tile | undefined {
  return selector.lay(template, root, false);
}

function layFragment(template: TileTemplate, root: Node, selector: Selector): Tile | undefined {
  return selector.lay(template, root, true);
}
