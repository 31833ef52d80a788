/**
 * Memory dependence: where the bytes at a location come from, found by a bounded walk against the flow of control.
 *
 * The walk stops at a store, load or `memset` that covers the bytes, and gives up at what else may write them. At a
 * `memcpy` it goes on with the source's bytes. At a join it takes each edge, with the address translated through phis.
 * It never passes the definition of another part of the address, so a local means the same wherever it is compared.
 *
 * @module
 */

import { blankConstant } from "../../../core/ir/drafts.ts";
import { incomingFrom } from "../editor.ts";
import type { Instruction, MemoryInstruction, Phi } from "../../../core/ir/instruction.ts";
import type { Type } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { Touch } from "../effects.ts";
import { contentOf, readConstant } from "../simplify/globals.ts";
import { accessesOf, isPlainLoad, isPlainStore, pointerOf } from "./accesses.ts";
import { type Address, AddressSum, distance } from "./address.ts";
import type { Aliases, Location } from "./alias.ts";
import { transferOf } from "./calls.ts";
import { canExtract, type Contents, filledWith } from "./contents.ts";

/** How many accesses and edges one walk may pass. */
const BUDGET = 160;

/** A place where the bytes are known. */
export interface Source extends Contents {
  readonly kind: "source";
  /** The access that tells, if one does. */
  readonly instruction: Instruction | undefined;
  readonly block: number;
}

/** The start of a block that has several predecessors. */
export interface Join {
  readonly kind: "join";
  readonly block: number;
  readonly location: Location;
  /** For each of the block's predecessors. */
  readonly origins: Origin[];
  /** The address is that of an earlier turn of a loop. */
  readonly isCarried: boolean;
}

export type Origin = Source | Join;

export class Dependences {
  readonly accesses: Instruction[][];
  /** Those of the current walk, in the order that it met them. */
  readonly joins: Join[] = [];
  /** What the current walk set out from. */
  asked!: Location;
  /** By block. */
  readonly #joinAt: (Join | undefined)[];
  #budget = 0;
  #asker!: MemoryInstruction;
  #type!: Type;

  constructor(readonly aliases: Aliases) {
    this.accesses = accessesOf(aliases);
    this.#joinAt = new Array<Join | undefined>(this.accesses.length).fill(undefined);
  }

  /** Starts a walk for what memory holds before the block's access of that number. It goes as far as the first join. */
  originOf(block: number, index: number): Origin | undefined {
    const asker = this.#asker = this.accesses[block][index] as MemoryInstruction;
    this.#type = asker.opcode === "load" ? asker.type : asker.operands[0].type;
    this.#budget = BUDGET;
    this.#forgetFrom(0);
    this.asked = this.aliases.locationOf(asker);
    return this.#walk(block, index, this.asked, false);
  }

  /** The origin at the end of a predecessor of the first join, if the bytes are known on every path there. */
  originOnEdge(first: Join, from: number): Origin | undefined {
    const start = this.joins.length;
    const origin = this.#cross(first, from);
    let isKnown = origin !== undefined;
    // The newest join comes first, since going deep finds soonest what spoils it all.
    const pending = this.joins.slice(start);
    while (isKnown && pending.length > 0) {
      const join = pending.at(-1)!;
      const sources = this.#predecessorsOf(join.block);
      const count = this.joins.length;
      const next = this.#cross(join, sources[join.origins.length]);
      isKnown = next !== undefined;
      if (join.origins.push(next!) === sources.length) pending.pop();
      if (this.joins.length > count) pending.push(this.joins[count]);
    }
    if (isKnown) return origin;
    this.#forgetFrom(start);
    return undefined;
  }

  /** The location as it is known at the end of one of the block's predecessors. */
  translate(location: Location, block: number, from: number): Location | undefined {
    const { aliases } = this;
    const { base, offset, terms, neverWraps } = location.address;
    if (!aliases.dependsOn(location.address, block)) return location;
    const onEdge = (value: Value): Value =>
      aliases.homeOf(value) === block ? incomingFrom(aliases.definitionOf(value) as Phi, from) : value;
    const sum = new AddressSum(aliases, base.type);
    sum.offset = offset;
    sum.neverWraps = neverWraps;
    for (const { index, extension, scale } of terms) sum.addIndex(onEdge(index), extension, scale);
    const address = sum.from(onEdge(base));
    return address && aliases.relocated(location, address);
  }

  #predecessorsOf(block: number): readonly number[] {
    return this.aliases.editor.parsed.flow.predecessors[block];
  }

  #forgetFrom(start: number): void {
    while (this.joins.length > start) this.#joinAt[this.joins.pop()!.block] = undefined;
  }

  #cross(join: Join, from: number): Origin | undefined {
    const location = this.translate(join.location, join.block, from);
    const { rank } = this.aliases.editor.parsed.flow;
    const isCarried = join.isCarried || location !== join.location && rank[from] >= rank[join.block];
    return location && this.#walk(from, this.accesses[from].length, location, isCarried);
  }

  #walk(start: number, end: number, wanted: Location, isCarried: boolean): Origin | undefined {
    let location: Location | undefined = wanted;
    for (let block = start, index = end; location !== undefined && --this.#budget > 0;) {
      const accesses = this.accesses[block];
      while (index > 0) {
        if (--this.#budget <= 0) return undefined;
        const access = accesses[--index];
        if (isPlainLoad(access)) {
          // A value that one turn of a loop loads for the next would keep the loop from being vectorized.
          const loaded = access === this.#asker || isCarried ? undefined : this.#sourceIn(access, block, location);
          if (loaded !== undefined) return loaded;
        } else if (this.aliases.touch(access, location) & Touch.write) {
          const origin = this.#writtenBy(access, block, location);
          if (origin === undefined || "kind" in origin) return origin;
          location = origin;
        }
      }
      if (this.#isMadeIn(location.address, block)) {
        return this.#isFresh(location, block) ? this.#known(blankConstant("undef", this.#type), block) : undefined;
      }
      const sources = this.#predecessorsOf(block);
      if (sources.length === 0) return undefined;
      if (sources.length > 1) return this.#joinFor(block, location, isCarried);
      location = this.translate(location, block, sources[0]);
      block = sources[0];
      index = this.accesses[block].length;
    }
    return undefined;
  }

  /** A block is joined for just one address. */
  #joinFor(block: number, location: Location, isCarried: boolean): Join | undefined {
    const known = this.#joinAt[block];
    if (known !== undefined) {
      const isSame = distance(known.location.address, location.address) === 0 && known.location.tag === location.tag;
      return isSame ? known : undefined;
    }
    if (this.#predecessorsOf(block).length > this.#budget) return undefined;
    const join: Join = { kind: "join", block, location, origins: [], isCarried };
    this.joins.push(join);
    return this.#joinAt[block] = join;
  }

  /** Whether the block computes a part of the address, other than by a phi. */
  #isMadeIn({ base, terms }: Address, block: number): boolean {
    if (this.#isComputedIn(base, block)) return true;
    for (const { index } of terms) if (this.#isComputedIn(index, block)) return true;
    return false;
  }

  #isComputedIn(value: Value, block: number): boolean {
    return this.aliases.homeOf(value) === block && this.aliases.definitionOf(value)!.opcode !== "phi";
  }

  #isFresh({ address: { base } }: Location, block: number): boolean {
    return this.aliases.homeOf(base) === block && this.aliases.definitionOf(base)!.opcode === "alloca";
  }

  #known(value: Value, block: number, instruction?: Instruction): Source {
    return { kind: "source", value, offset: 0, instruction, block };
  }

  #sourceIn(access: MemoryInstruction, block: number, { address, size }: Location): Source | undefined {
    const { aliases } = this;
    const offset = distance(aliases.addressOf(pointerOf(access)), address);
    if (offset === undefined || offset < 0) return undefined;
    const value = aliases.resolve(access.result ?? access.operands[0]);
    if (offset + size > aliases.sizeOf(value.type)) return undefined;
    if (!canExtract(value.type, offset, this.#type, aliases.layout)) return undefined;
    return { kind: "source", value, offset, instruction: access, block };
  }

  /** What the instruction leaves there, or the location that it copies there. */
  #writtenBy(writer: Instruction, block: number, location: Location): Source | Location | undefined {
    const { aliases } = this;
    if (isPlainStore(writer)) return this.#sourceIn(writer, block, location);
    if (aliases.endsContents(writer, location)) return this.#known(blankConstant("undef", this.#type), block);
    const transfer = transferOf(writer);
    if (transfer === undefined) return undefined;
    const { address, size } = aliases.destinationOf(writer);
    const offset = distance(address, location.address);
    if (offset === undefined || offset < 0 || size === Infinity || offset + location.size > size) return undefined;
    if (transfer === "memset") {
      const filled = filledWith(aliases.resolve(writer.operands[2]), this.#type, aliases.layout);
      return filled && this.#known(filled, block, writer);
    }
    const source = aliases.sourceOf(writer);
    const copied = { ...source.address, offset: source.address.offset + offset };
    const whole = copied.terms.length === 0 ? contentOf(copied.base, aliases.editor.context.lowering) : undefined;
    if (whole === undefined) return { address: copied, size: location.size, tag: undefined, object: source.object };
    const constant = readConstant(whole, copied.offset, this.#type, aliases.layout);
    return constant && this.#known(constant, block, writer);
  }
}
