/**
 * Puts variables into SSA form: given their definitions in some blocks, it finds their values in any other.
 *
 * A phi may be needed in the iterated dominance frontier of the definitions (Cytron et al.), and is made only when a
 * use reaches it. Those blocks and the defining ones are the variable's sites. The value in a block is that of the
 * nearest site that dominates it, which a binary search finds, so no work is done for the blocks in between. Joins are
 * first sought only below the definitions' common dominator, which is enough unless a use can be reached without one.
 *
 * @module
 */

import { blankConstant, type Draft } from "../../../core/ir/drafts.ts";
import type { Instruction, Phi } from "../../../core/ir/instruction.ts";
import type { Type } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { analyzeControlFlow, type ControlFlow, dominates, NO_BLOCK } from "../../../core/support/control_flow.ts";
import { intTable, listOf, pushAt } from "../../../core/support/tables.ts";
import type { Editor } from "../editor.ts";

/** The dominators of the editor's blocks as they stand. It takes time in proportion to the whole function. */
export function currentFlow(editor: Editor): ControlFlow {
  return analyzeControlFlow(editor.blocks.map((_, block) => editor.terminatorOf(block).targets));
}

/**
 * A block in a loop has the header in its iterated frontier, so it omits the joins that it shares with the header. That
 * keeps the frontiers of nested loops small.
 */
function dominanceFrontiers(flow: ControlFlow): (number[] | undefined)[] {
  const { order, rank, predecessors, dominator, loop, outerLoop } = flow;
  const frontiers = listOf<number[] | undefined>(predecessors.length);
  for (const join of order) {
    if (predecessors[join].length < 2) continue;
    for (let block of predecessors[join]) {
      while (block !== dominator[join] && frontiers[block]?.at(-1) !== join) {
        const header = loop[block] === block ? outerLoop[block] : loop[block];
        const isShared = header !== NO_BLOCK && header !== join && rank[header] > rank[dominator[join]];
        if (!isShared) pushAt(frontiers, block, join);
        block = isShared ? header : dominator[block];
      }
    }
  }
  return frontiers;
}

function commonDominator(flow: ControlFlow, blocks: readonly number[]): number {
  const { rank, dominator } = flow;
  const last = blocks.reduce((a, b) => rank[a] > rank[b] ? a : b);
  let block = blocks.reduce((a, b) => rank[a] < rank[b] ? a : b);
  while (!dominates(flow, block, last)) block = dominator[block];
  return block;
}

/**
 * Make one for all of a pass's variables, once its edges are final, and `finish` it before the editor.
 *
 * @example
 * ```ts ignore
 * const updater = new SsaUpdater(editor);
 * const variable = updater.variable(type);
 * variable.define(preheader, first);
 * variable.define(latch, next);
 * editor.replace(loaded, variable.atStart(exit));
 * updater.finish();
 * ```
 */
export class SsaUpdater {
  readonly #phis: (Instruction[] | undefined)[];
  /** By block: the last search that took it for a join. */
  readonly #seen: Int32Array;
  #searches = 0;
  #frontiers: (number[] | undefined)[] | undefined;

  /** A pass that has changed no edge gives `editor.parsed.flow`. */
  constructor(readonly editor: Editor, readonly flow: ControlFlow = currentFlow(editor)) {
    this.#phis = listOf(editor.blocks.length);
    this.#seen = intTable(editor.blocks.length);
  }

  variable(type: Type): Variable {
    return new Variable(this, type);
  }

  /** Puts the new phis into their blocks. Until then, no list of instructions changes. */
  finish(): void {
    this.#phis.forEach((phis, block) => {
      const edited = this.editor.blocks[block];
      edited.instructions = phis!.concat(edited.instructions);
    });
    this.#phis.length = 0;
  }

  /** The iterated dominance frontier of some blocks, as far as `scope` strictly dominates it. */
  joinsOf(blocks: Iterable<number>, scope: number): number[] {
    const frontiers = this.#frontiers ??= dominanceFrontiers(this.flow);
    const search = ++this.#searches;
    const joins: number[] = [];
    const pending = [...blocks];
    while (pending.length > 0) {
      const frontier = frontiers[pending.pop()!];
      if (frontier === undefined) continue;
      for (const join of frontier) {
        if (this.#seen[join] === search) continue;
        this.#seen[join] = search;
        if (join === scope || !dominates(this.flow, scope, join)) continue;
        joins.push(join);
        pending.push(join);
      }
    }
    return joins;
  }

  /** A phi that has no operands yet. */
  newPhi(type: Type, block: number): Draft<Phi> {
    const phi = this.editor.make<Phi>("phi", type, [], this.editor.blocks[block].instructions[0].position);
    phi.blocks = this.flow.predecessors[block];
    pushAt(this.#phis, block, phi);
    return phi;
  }
}

/** Requires: all definitions come before the first question. Where none reaches, the value is `undef`. */
export class Variable {
  /** By join: its phi, once that is needed. */
  readonly #phis = new Map<number, Phi | undefined>();
  readonly #definitions = new Map<number, Value>();
  /** From rank `#starts[i]` on, the nearest site is `#sites[i]`. */
  readonly #starts: number[] = [];
  readonly #sites: number[] = [];
  readonly #unfilled: Draft<Phi>[] = [];

  /** Joins are known only below this block. */
  #scope = NO_BLOCK;

  constructor(readonly updater: SsaUpdater, readonly type: Type) {}

  /** The value at the end of a block. A later definition in the same block takes the place of an earlier one. */
  define(block: number, value: Value): void {
    if (this.updater.flow.rank[block] !== NO_BLOCK) this.#definitions.set(block, value);
  }

  /** The value after the block's phis, before any definition in it. */
  atStart(block: number): Value {
    const { flow } = this.updater;
    if (this.#scope === NO_BLOCK) this.#findSites(false);
    if (this.#scope !== 0 && (block === this.#scope || !dominates(flow, this.#scope, block))) this.#findSites(true);
    if (this.#phis.has(block)) return this.#filled(this.#phiAt(block));
    return this.#filled(this.#valueAt(this.#siteAbove(flow.dominator[block])));
  }

  atEnd(block: number): Value {
    if (this.#scope === NO_BLOCK) this.#findSites(false);
    return this.#filled(this.#valueAt(this.#siteAbove(block)));
  }

  #findSites(isEverywhere: boolean): void {
    const { flow } = this.updater;
    const { rank, lastDominated } = flow;
    const sites = [...this.#definitions.keys()];
    this.#scope = isEverywhere || sites.length === 0 ? 0 : commonDominator(flow, sites);
    const isTrivial = sites.length === 1 && sites[0] === this.#scope;
    for (const join of isTrivial ? [] : this.updater.joinsOf(sites, this.#scope)) {
      if (!this.#phis.has(join)) this.#phis.set(join, undefined);
      if (!this.#definitions.has(join)) sites.push(join);
    }
    this.#starts.length = this.#sites.length = 0;
    sites.sort((a, b) => rank[a] - rank[b]);
    const open: number[] = [];
    this.#mark(NO_BLOCK, NO_BLOCK);
    for (let i = 0; i <= sites.length; i++) {
      const next = i < sites.length ? rank[sites[i]] : rank.length;
      while (open.length > 0 && lastDominated[open.at(-1)!] < next) {
        this.#mark(lastDominated[open.pop()!] + 1, open.at(-1) ?? NO_BLOCK);
      }
      if (i === sites.length) break;
      open.push(sites[i]);
      this.#mark(next, sites[i]);
    }
  }

  #mark(start: number, site: number): void {
    this.#starts.push(start);
    this.#sites.push(site);
  }

  /** The nearest site that dominates the block, or is the block. */
  #siteAbove(block: number): number {
    const rank = block === NO_BLOCK ? NO_BLOCK : this.updater.flow.rank[block];
    let low = 0;
    for (let high = this.#starts.length; high - low > 1;) {
      const middle = low + high >> 1;
      if (this.#starts[middle] <= rank) low = middle;
      else high = middle;
    }
    if (this.#sites[low] !== NO_BLOCK || this.#scope === 0) return this.#sites[low];
    this.#findSites(true);
    return this.#siteAbove(block);
  }

  #valueAt(site: number): Value {
    return site === NO_BLOCK ? blankConstant("undef", this.type) : this.#definitions.get(site) ?? this.#phiAt(site);
  }

  #phiAt(block: number): Value {
    const known = this.#phis.get(block);
    if (known !== undefined) return known.result!;
    const phi = this.updater.newPhi(this.type, block);
    this.#phis.set(block, phi);
    this.#unfilled.push(phi);
    return phi.result!;
  }

  /** Gives the value back, once every phi that it needs has its operands. */
  #filled(value: Value): Value {
    while (this.#unfilled.length > 0) {
      const phi = this.#unfilled.pop()!;
      phi.operands = phi.blocks.map((from) => this.#valueAt(this.#siteAbove(from)));
    }
    return value;
  }
}
