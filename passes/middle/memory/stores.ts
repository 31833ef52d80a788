/**
 * Dead store elimination. A bounded walk follows every path from a store or a transfer. The store is dead if on each
 * its bytes are overwritten, or their object ends, before anything may read them.
 *
 * @module
 */

import type { Instruction } from "../../../core/ir/instruction.ts";
import { intTable } from "../../../core/support/tables.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor } from "../editor.ts";
import { Touch } from "../effects.ts";
import { goesOn } from "../loops/loop.ts";
import { accessesOf, hasAny, isPlainStore } from "./accesses.ts";
import { distance } from "./address.ts";
import { Aliases, type Location } from "./alias.ts";
import { isCall, transferOf } from "./calls.ts";
import { freedBy } from "./heap.ts";

/** How many accesses and edges one walk may pass. */
const BUDGET = 100;

enum Fate {
  dead,
  alive,
  open,
}

export function eliminateDeadStores(parsed: Parsed, context: Context): Parsed {
  if (!hasAny(parsed, (each) => each.opcode === "store" || transferOf(each) !== undefined)) return parsed;
  const editor = new Editor(parsed, context);
  const search = new DeadStoreSearch(new Aliases(editor));
  let isChanged = false;
  // From the end, so that a copy that is dead no longer counts as reading its source.
  for (const block of parsed.flow.order.toReversed()) {
    const dead = search.removeFrom(block);
    if (dead === undefined) continue;
    editor.blocks[block].instructions = editor.blocks[block].instructions.filter((each) => !dead.has(each));
    isChanged = true;
  }
  return isChanged ? editor.finish() : parsed;
}

class DeadStoreSearch {
  readonly #accesses: (Instruction | undefined)[][];
  /** By block: the last walk that came there. */
  readonly #seen: Int32Array;
  #walks = 0;
  #budget = 0;

  constructor(readonly aliases: Aliases) {
    this.#accesses = accessesOf(aliases);
    this.#seen = intTable(this.#accesses.length);
  }

  removeFrom(block: number): Set<Instruction> | undefined {
    const accesses = this.#accesses[block];
    let dead: Set<Instruction> | undefined;
    for (let index = accesses.length - 1; index >= 0; index--) {
      const written = this.#writtenBy(accesses[index]!);
      if (written === undefined || !this.#isDead(written, block, index + 1)) continue;
      (dead ??= new Set()).add(accesses[index]!);
      accesses[index] = undefined;
    }
    return dead;
  }

  #writtenBy(access: Instruction): Location | undefined {
    if (isPlainStore(access)) return this.aliases.locationOf(access);
    return transferOf(access) && this.aliases.destinationOf(access);
  }

  #isDead(location: Location, start: number, index: number): boolean {
    const { aliases } = this;
    const walk = ++this.#walks;
    this.#budget = BUDGET;
    const pending = [start];
    for (let from = index; pending.length > 0; from = 0) {
      const block = pending.pop()!;
      const fate = this.#fateIn(block, from, location);
      if (fate === Fate.alive) return false;
      if (fate === Fate.dead) continue;
      const { opcode, targets } = aliases.editor.terminatorOf(block);
      if (targets.length === 0 && opcode !== "unreachable" && !this.#endsWithFunction(location)) return false;
      for (const target of targets) {
        // Past its definition, a local in the address would mean something else.
        if (--this.#budget <= 0 || aliases.dependsOn(location.address, target)) return false;
        if (this.#seen[target] !== walk) pending.push(target);
        this.#seen[target] = walk;
      }
    }
    return true;
  }

  #fateIn(block: number, from: number, location: Location): Fate {
    const { aliases } = this;
    const accesses = this.#accesses[block];
    for (let index = from; index < accesses.length; index++) {
      const access = accesses[index];
      if (--this.#budget <= 0) return Fate.alive;
      if (access === undefined) continue;
      if (aliases.endsContents(access, location) || this.#frees(access, location)) return Fate.dead;
      const touch = aliases.touch(access, location);
      if (touch & Touch.read) return Fate.alive;
      if (isCall(access) && !goesOn(access, aliases.editor.context) && !this.#endsWithFunction(location)) {
        return Fate.alive;
      }
      if (touch !== Touch.none && this.#covers(access, location)) return Fate.dead;
    }
    return Fate.open;
  }

  #covers(access: Instruction, { address, size }: Location): boolean {
    const written = this.#writtenBy(access);
    if (written === undefined || written.size === Infinity) return false;
    const offset = distance(written.address, address);
    return offset !== undefined && offset >= 0 && offset + size <= written.size;
  }

  #frees(access: Instruction, { address }: Location): boolean {
    const freed = freedBy(access, this.aliases.editor.context.lowering);
    return freed !== undefined && freed === address.base;
  }

  /** Whether nothing can read the location once the function is left. */
  #endsWithFunction({ object }: Location): boolean {
    if (object === undefined) return false;
    const { objects } = this.aliases;
    const definition = this.aliases.definitionOf(object);
    if (definition === undefined) return objects.parameterHas(object, "byval") && !objects.returnsTwice;
    return definition.opcode === "alloca" && !objects.returnsTwice || objects.neverEscapes(object);
  }
}
