/**
 * What one loop does with memory, and what may be done before it instead.
 *
 * @module
 */

import { type Access, accessAt, internAccess } from "../../../core/dag/access.ts";
import type { Instruction, MemoryInstruction } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import { NO_BLOCK } from "../../../core/support/control_flow.ts";
import { isSpeculatable, Touch } from "../effects.ts";
import { goesOn, type Loop, type Nest } from "../loops/loop.ts";
import { isPlainLoad, isPlainStore } from "./accesses.ts";
import { distance } from "./address.ts";
import type { Aliases, Location } from "./alias.ts";
import { isCall } from "./calls.ts";

/** How deep a computation may be that is hoisted for the sake of a load. */
const DEEPEST_OPERAND = 6;
/** How many instructions before a loop, and how many accesses in it, may show that an address can be read. */
const MOST_WITNESSES = 48;

/** Bytes that lie this near between two that exist, from one base, are part of the same object. */
const WIDEST_GAP = 512;

export interface Site {
  readonly instruction: Instruction;
  readonly block: number;
  readonly touch: Touch;
  /** It runs in the first turn, whenever the loop is entered. */
  readonly isSure: boolean;
}

export class LoopMemory {
  /** What touches memory, in dominator order. */
  readonly sites: Site[] = [];
  readonly writers: Site[] = [];
  /** Control leaves only by the loop's exits. */
  leavesByExits = true;
  /** Instructions that go to the preheader, or nowhere. */
  readonly removed: Set<Instruction> = new Set();
  readonly hoisted: Instruction[] = [];
  #witnesses: MemoryInstruction[] | undefined;

  constructor(readonly aliases: Aliases, readonly nest: Nest, readonly loop: Loop) {
    const { editor } = aliases;
    const { rank } = editor.parsed.flow;
    const areLoopsFinite = editor.context.lowering.function.signature.attributes.has("mustprogress");
    let isUnhindered = true;
    // A block is passed by every path if no edge leads from before it to after it.
    let furthest = 0;
    for (const block of loop.blocks) {
      for (const instruction of editor.blocks[block].instructions) {
        const touch = aliases.touchOfAny(instruction);
        if (touch !== Touch.none) {
          this.#add({ instruction, block, touch, isSure: isUnhindered && furthest <= rank[block] });
        }
        if (goesOn(instruction, editor.context)) continue;
        isUnhindered = false;
        if (isCall(instruction)) this.leavesByExits = false;
      }
      for (const target of editor.terminatorOf(block).targets) {
        const isBack = rank[target] <= rank[block];
        if (!nest.contains(loop, target) || isBack && (target === loop.header || !areLoopsFinite)) isUnhindered = false;
        furthest = Math.max(furthest, rank[target]);
      }
    }
  }

  #add(site: Site): void {
    this.sites.push(site);
    if (site.touch & Touch.write) this.writers.push(site);
  }

  /** Whether the value is known before the loop, or could be computed there. */
  isInvariant(operand: Value, depth = DEEPEST_OPERAND): boolean {
    const { aliases } = this;
    const value = aliases.resolve(operand);
    if (value.kind !== "local" || this.#isOutside(value)) return true;
    const definition = aliases.definitionOf(value);
    return depth > 0 && definition !== undefined && isSpeculatable(definition, aliases.editor.context) &&
      definition.operands.length <= 4 && definition.operands.every((each) => this.isInvariant(each, depth - 1));
  }

  #isOutside(value: Value): boolean {
    const home = this.aliases.homeOf(value);
    // Without a home, it is a parameter, or a phi that is still to be placed.
    if (home === NO_BLOCK) return value.kind === "local" && value.index < this.aliases.editor.parsed.body.localCount;
    return !this.nest.contains(this.loop, home);
  }

  /** Makes an invariant value known in the preheader. */
  hoistOperand(operand: Value): void {
    const value = this.aliases.resolve(operand);
    if (value.kind === "local" && !this.#isOutside(value)) this.hoist(this.aliases.definitionOf(value)!);
  }

  /** Moves the instruction to the preheader, after its operands. It may take a changed form there. */
  hoist(instruction: Instruction, changed: Instruction = instruction): void {
    for (const operand of instruction.operands) this.hoistOperand(operand);
    this.removed.add(instruction);
    this.addToPreheader(changed);
  }

  addToPreheader(instruction: Instruction): void {
    const { editor } = this.aliases;
    const moved = editor.moved(instruction, editor.terminatorOf(this.loop.preheader));
    this.hoisted.push(moved);
    this.aliases.define(moved, this.loop.preheader);
  }

  /**
   * The access with which the location may be read before the loop, though the program may not read it at all.
   * There is none unless its bytes are known to exist.
   */
  speculativeAccess(location: Location, access: Access): Access | undefined {
    const { aliases } = this;
    const { address: { base, offset, terms }, size } = location;
    // An index may overflow just where the program does not use it.
    if (terms.length > 0 || isSanitized(aliases)) return undefined;
    const aligned = (align: number, at: number): Access =>
      accessAt(internAccess({ ...access, align: Math.min(align, access.align), invariant: false }), at);
    if (offset >= 0 && offset + size <= aliases.extentOf(base)) {
      const definition = aliases.definitionOf(base);
      if (definition?.opcode === "alloca") return aligned(definition.align, offset);
      return aligned((base.kind === "global" ? base.global : aliases.objects.attributesOf(base))?.align || 1, offset);
    }
    let before: Access | undefined;
    let isFollowed = false;
    for (const witness of this.#witnesses ??= this.#findWitnesses()) {
      const known = aliases.locationOf(witness);
      const gap = distance(known.address, location.address);
      if (gap === undefined || Math.abs(gap) > WIDEST_GAP) continue;
      if (gap >= 0) before ??= aligned(witness.access.align, gap);
      isFollowed ||= gap + size <= known.size;
    }
    return isFollowed ? before : undefined;
  }

  /** The accesses that are sure to be made in the loop, or just before it with nothing between that could free. */
  #findWitnesses(): MemoryInstruction[] {
    const { editor } = this.aliases;
    const isPlain = (each: Instruction): each is MemoryInstruction => isPlainLoad(each) || isPlainStore(each);
    const witnesses = this.sites.flatMap(({ instruction, isSure }) =>
      isSure && isPlain(instruction) ? [instruction] : []
    )
      .slice(0, MOST_WITNESSES);
    let budget = MOST_WITNESSES;
    for (let blocks = [this.loop.preheader] as readonly number[]; blocks.length === 1;) {
      const { instructions } = editor.blocks[blocks[0]];
      for (let i = instructions.length - 1; i >= 0; i--) {
        const instruction = instructions[i];
        if (isPlain(instruction)) witnesses.push(instruction);
        else if (this.aliases.touchOfAny(instruction) & Touch.write) return witnesses;
        if (--budget === 0) return witnesses;
      }
      blocks = editor.parsed.flow.predecessors[blocks[0]];
    }
    return witnesses;
  }

  /** Brings the editor's blocks up to date. */
  finish(): void {
    const { editor } = this.aliases;
    if (this.removed.size === 0) return;
    for (const block of this.loop.blocks) {
      editor.blocks[block].instructions = editor.blocks[block].instructions.filter((each) => !this.removed.has(each));
    }
    editor.append(this.loop.preheader, this.hoisted);
  }
}

/** A sanitizer would take a load that the program does not make for a fault or a race. */
function isSanitized({ editor }: Aliases): boolean {
  const { attributes } = editor.context.lowering.function.signature;
  return ["address", "hwaddress", "memtag", "thread"].some((kind) => attributes.has(`sanitize_${kind}`));
}
