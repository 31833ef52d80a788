/**
 * Removes loads whose value is at hand, across blocks. Pure nodes need no such help: hash-consing
 * numbers them over the dominator tree as they are built.
 *
 * The walk keeps a history of the accesses since memory was last lost sight of, and a load looks a
 * short way back through it. A block inherits its dominator's history, plus the stores of the blocks
 * that can run in between, provided that those are few and have no other effect.
 *
 * @module
 */

import type { Simplifier } from "../../../core/dag/builder.ts";
import type { Dag, Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { Walk } from "../../../core/dag/walk.ts";
import { gapBetween, isPlainLoad, isPlainStore, mayOverlap } from "../combine/memory/alias.ts";

const LOOK_BACK = 32;
const MOST_BLOCKS_BETWEEN = 12;

interface History {
  readonly access: Node;
  /** The access has surely happened. False for a store on only some of the paths here. */
  readonly isCertain: boolean;
  readonly earlier: History | undefined;
}

export function reuseLoads(dag: Dag, simplify?: Simplifier): Dag {
  return new LoadReuser(dag, simplify).run();
}

class LoadReuser extends Walk {
  #history: History | undefined;
  /** By block, at its end. */
  readonly #histories: (History | undefined)[] = new Array(this.dag.blocks.length);
  #block = 0;

  protected override enter(block: number): void {
    this.#histories[this.#block] = this.#history;
    this.#block = block;
    this.#history = block === 0 ? undefined : this.#inherit(block);
  }

  protected override visit(old: Node): Node {
    const { chain } = this.b;
    const node = this.keep(old);
    if (this.b.chain !== chain) {
      const isSimple = isPlainStore(node) && node.chain === chain && node === this.b.chain;
      this.#history = isSimple ? { access: node, isCertain: true, earlier: this.#history } : undefined;
    } else if (old.op === Op.load && node.op === Op.load && node.chain === chain && node.block === this.b.block) {
      const known = isPlainLoad(node) ? this.#find(node) : node;
      if (known !== undefined) return known;
      this.#history = { access: node, isCertain: true, earlier: this.#history };
    }
    return node;
  }

  #find(load: Node): Node | undefined {
    for (let at = this.#history, steps = 0; at !== undefined && steps < LOOK_BACK; at = at.earlier, steps++) {
      const { access } = at;
      const value = access.op === Op.load ? access : access.operands[0];
      const isWhole = access.op !== Op.truncStore && value.type === load.type;
      if (at.isCertain && isWhole && gapBetween(access, load) === 0) return value;
      if (access.op !== Op.load && mayOverlap(access, load, this.b.slots)) return undefined;
    }
    return undefined;
  }

  #inherit(block: number): History | undefined {
    const { blocks, flow: { dominator, predecessors } } = this.dag;
    const between: number[] = [];
    let history = this.#histories[dominator[block]];
    let stores = 0;
    for (let i = -1; history !== undefined && i < between.length; i++) {
      for (const from of predecessors[i < 0 ? block : between[i]]) {
        if (from === dominator[block] || between.includes(from)) continue;
        if (between.push(from) > MOST_BLOCKS_BETWEEN) return undefined;
        for (let effect = blocks[from].nodes.at(-1)!.chain; effect !== undefined; effect = effect.chain) {
          if (!isPlainStore(effect) || ++stores > LOOK_BACK) return undefined;
          history = { access: effect, isCertain: false, earlier: history };
        }
      }
    }
    return history;
  }
}
