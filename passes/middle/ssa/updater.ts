/**
 * Puts variables into SSA form: given their definitions in some blocks, it finds their values in any other.
 *
 * A phi may be needed in the iterated dominance frontier of the definitions (Cytron et al.), and is made only when a
 * use reaches it. Those blocks and the defining ones are the variable's sites. The value in a block is that of the
 * nearest site that dominates it, which a binary search finds, so no work is done for the blocks in between.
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

function dominanceFrontiers({ order, predecessors, dominator }: ControlFlow): (number[] | undefined)[] {
  const frontiers = listOf<number[] | undefined>(predecessors.length);
  for (const join of order) {
    if (predecessors[join].length < 2) continue;
    for (let block of predecessors[join]) {
      while (block !== dominator[join] && frontiers[block]?.at(-1) !== join) {
        pushAt(frontiers, block, join);
        block = dominator[block];
      }
    }
  }
  return frontiers;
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

  /** `scope`, which saves time, is a block that defines the variable before all of its uses and other definitions. */
  variable(type: Type, scope: number = NO_BLOCK): Variable {
    return new Variable(this, type, scope);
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
        if (scope !== NO_BLOCK && (join === scope || !dominates(this.flow, scope, join))) continue;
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
  /** The phis that have been made for it, by block. */
  readonly phis: Map<number, Phi | undefined> = new Map();
  readonly #definitions = new Map<number, Value>();
  /** From rank `#starts[i]` on, the nearest site is `#sites[i]`. */
  readonly #starts: number[] = [];
  readonly #sites: number[] = [];
  readonly #unfilled: Draft<Phi>[] = [];

  constructor(readonly updater: SsaUpdater, readonly type: Type, readonly scope: number) {}

  /** The value at the end of a block. A later definition in the same block takes the place of an earlier one. */
  define(block: number, value: Value): void {
    if (this.updater.flow.rank[block] !== NO_BLOCK) this.#definitions.set(block, value);
  }

  /** The value after the block's phis, before any definition in it. */
  atStart(block: number): Value {
    if (this.#starts.length === 0) this.#findSites();
    const { dominator } = this.updater.flow;
    return this.#filled(this.phis.has(block) ? this.#phiAt(block) : this.#reaching(dominator[block]));
  }

  atEnd(block: number): Value {
    if (this.#starts.length === 0) this.#findSites();
    return this.#filled(this.#reaching(block));
  }

  #findSites(): void {
    const { rank, lastDominated } = this.updater.flow;
    const sites = [...this.#definitions.keys()];
    const isTrivial = sites.length === 1 && sites[0] === this.scope;
    for (const join of isTrivial ? [] : this.updater.joinsOf(sites, this.scope)) {
      this.phis.set(join, undefined);
      if (!this.#definitions.has(join)) sites.push(join);
    }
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

  /** The value at the end of a block. */
  #reaching(block: number): Value {
    const rank = block === NO_BLOCK ? NO_BLOCK : this.updater.flow.rank[block];
    let low = 0;
    for (let high = this.#starts.length; high - low > 1;) {
      const middle = low + high >> 1;
      if (this.#starts[middle] <= rank) low = middle;
      else high = middle;
    }
    const site = this.#sites[low];
    return site === NO_BLOCK ? blankConstant("undef", this.type) : this.#definitions.get(site) ?? this.#phiAt(site);
  }

  #phiAt(block: number): Value {
    const known = this.phis.get(block);
    if (known !== undefined) return known.result!;
    const phi = this.updater.newPhi(this.type, block);
    this.phis.set(block, phi);
    this.#unfilled.push(phi);
    return phi.result!;
  }

  /** Gives the value back, once every phi that it needs has its operands. */
  #filled(value: Value): Value {
    while (this.#unfilled.length > 0) {
      const phi = this.#unfilled.pop()!;
      phi.operands = phi.blocks.map((from) => this.#reaching(from));
    }
    return value;
  }
}
