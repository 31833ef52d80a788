/**
 * Fills the slots of jumps and branches from the blocks that they lead to.
 *
 * A block with one way in gives an instruction away. Any other only lends its first: it is cut in two after that, and the
 * transfer goes to the second part.
 *
 *     L: add r4, r5           L:  add r4, r5
 *        ...                  L': ...
 *        branch r6, L             branch r6, L'
 *        nop                      add r4, r5          if r4 is dead where the branch falls through
 *
 * @module
 */

import {
  type Code,
  type Instruction,
  jumpTo,
  type MachineBlock,
  plainBlock,
  withBlocks,
  withExits,
} from "../../../core/machine/code.ts";
import { hasRegister, type Register, type RegisterSet, registerSet } from "../../../core/machine/register.ts";
import { isUnwindOp } from "../../../core/machine/unwind.ts";
import { favorsSize, type NativeLowering } from "../../../core/target/target.ts";
import { retarget } from "../place/exits.ts";
import { echoOf, filled, hoisted } from "./forms.ts";
import { defsOf, type DelayRules, isUnderstood, maySlot, Obstacles, SEARCHED, usesOf } from "./hazards.ts";
import { liveRegisters } from "./liveness.ts";

/** A transfer that names a block: its own block, its index there, and the index of the edge that it takes. */
interface Site {
  readonly block: number;
  readonly at: number;
  readonly edge: number;
}

type Filter = (candidate: Instruction) => boolean;

/** By block: how many ways lead in. */
export function countEntrances({ blocks }: Code): number[] {
  const entrances = blocks.map(({ label }, index): number => index === 0 || label ? 1 : 0);
  for (const { edges } of blocks) for (const { target } of edges) entrances[target]++;
  return entrances;
}

class Filler {
  readonly #instructions: Instruction[][];
  /** By block: how many ways lead in, other than to its second part. */
  readonly #entrances: number[];
  /** By block: its first instruction, if it has lent that. */
  readonly #lent: (Instruction | undefined)[];
  /** By block: the edges that now lead to a second part. */
  readonly #skipping: number[][];
  /** These are live everywhere, without being operands. */
  readonly #pointers: readonly Register[];
  #live: readonly RegisterSet[] | undefined;

  constructor(
    private readonly code: Code,
    private readonly rules: DelayRules,
    private readonly lowering: NativeLowering,
  ) {
    const { blocks } = code;
    const { stackPointer, framePointer, basePointer } = lowering.target.machine.registers;
    this.#pointers = [stackPointer, framePointer, basePointer];
    this.#instructions = blocks.map(({ instructions }) => instructions.slice());
    this.#entrances = countEntrances(code);
    this.#lent = blocks.map(() => undefined);
    this.#skipping = blocks.map(() => []);
  }

  run(): Code {
    this.code.blocks.forEach((_, block) => {
      const instructions = this.#instructions[block];
      const last = instructions.length - 1;
      // The jump goes first, so that the branch before it keeps its index.
      for (let at = last; at >= Math.max(0, last - 1); at--) {
        const { delaySlot, firstBlock, control } = instructions[at].form;
        if (delaySlot !== "empty" || firstBlock < 0) continue;
        if (control === "branch") this.#fillBranch({ block, at, edge: 0 });
        else this.#fillJump({ block, at, edge: instructions[at - 1]?.form.control === "branch" ? 1 : 0 });
      }
    });
    return this.#cutLenders();
  }

  #fillJump(site: Site): void {
    this.#fill(site, this.#instructions[site.block][site.at], () => true, true);
  }

  /** What saves bytes is tried first. */
  #fillBranch(taken: Site): void {
    const { edges } = this.code.blocks[taken.block];
    if (edges.length !== 2 || edges[0].target === edges[1].target) return;
    const instructions = this.#instructions[taken.block];
    const branch = instructions[taken.at];
    const fallsThrough = taken.at === instructions.length - 1;
    const annulling = this.rules.annulling?.(branch);
    const fromTarget = (mayBorrow: boolean): boolean =>
      this.#fill(taken, branch, this.#harmlessAt(edges[1].target), mayBorrow) ||
      annulling !== undefined && this.#fill(taken, annulling, () => true, mayBorrow);
    const fromNext = (): boolean =>
      fallsThrough && this.#fill({ ...taken, edge: 1 }, branch, this.#harmlessAt(edges[0].target), false);
    if (edges[0].probability <= edges[1].probability) void (fromNext() || fromTarget(true));
    else if (favorsSize(this.lowering)) void (fromTarget(false) || fromNext() || fromTarget(true));
    else void (fromTarget(true) || fromNext());
  }

  /** Takes what may run although control then goes to this block. Of loads, only those from the stack cannot fault. */
  #harmlessAt(block: number): Filter {
    const { function: { signature }, target: { machine: { registers, frame } } } = this.lowering;
    // Closing a window brings the caller's registers back, whatever ours hold.
    const kept = frame.window ? [] : registers.calleeSaved;
    return (candidate) => {
      const { memory, writesFlags } = candidate.form;
      // Any operation on floats may raise a flag.
      if (writesFlags || signature.attributes.has("strictfp")) return false;
      if (memory && (memory.kind === "store" || usesOf(candidate).join() !== `${registers.stackPointer}`)) return false;
      const live = (this.#live ??= liveRegisters(this.code, registerSet(kept)))[block];
      return defsOf(candidate).every((each) => !hasRegister(live, each) && !this.#pointers.includes(each));
    };
  }

  /** Puts `transfer` at the site, with an instruction from where its edge leads, if one will do. */
  #fill({ block, at, edge }: Site, transfer: Instruction, accepts: Filter, mayBorrow: boolean): boolean {
    const { target } = this.code.blocks[block].edges[edge];
    const source = this.#instructions[target];
    let moved = this.#lent[target];
    if (moved === undefined && this.#entrances[target] === 1) {
      const index = this.#find(source, SEARCHED, accepts);
      if (index < 0) return false;
      moved = source[index];
      source[index] = echoOf(moved);
    } else {
      if (!mayBorrow && this.#entrances[target] > 1) return false;
      if (moved ? !accepts(moved) : this.#find(source, 1, accepts) < 0) return false;
      moved ??= this.#lent[target] = source[0];
      source[0] = echoOf(moved);
      this.#entrances[target]--;
      this.#skipping[block].push(edge);
    }
    this.#instructions[block].splice(at, 1, hoisted(moved), filled(transfer));
    return true;
  }

  /** The index of one of the first `count` instructions that can leave by the top of their block, or -1. */
  #find(instructions: readonly Instruction[], count: number, accepts: Filter): number {
    const obstacles = new Obstacles(this.lowering.target.machine.registers.stackPointer);
    for (let at = 0; at < Math.min(count, instructions.length) && isUnderstood(instructions[at]); at++) {
      const candidate = instructions[at];
      const next = instructions[at + 1] as Instruction | undefined;
      if (next && (isUnwindOp(next) || next.form.delaySlot === "filled")) return -1;
      if (maySlot(candidate, this.rules) && !obstacles.stop(candidate) && accepts(candidate)) return at;
      obstacles.add(candidate);
    }
    return -1;
  }

  /** Gives each instruction that was lent a block of its own, unless nothing leads there any more. */
  #cutLenders(): Code {
    const { code } = this;
    const hasHead = (block: number): boolean => this.#lent[block] !== undefined && this.#entrances[block] > 0;
    const heads: number[] = [];
    const bodies: number[] = [];
    for (let block = 0, place = 0; block < code.blocks.length; block++) {
      heads.push(hasHead(block) ? place++ : place);
      bodies.push(place++);
    }
    const blocks = code.blocks.flatMap((block, index): MachineBlock[] => {
      const placeOf = (edge: number): number =>
        (this.#skipping[index].includes(edge) ? bodies : heads)[block.edges[edge].target];
      const edges = block.edges.map((edge, i) => retarget(edge, placeOf(i)));
      let named = 0;
      const instructions = this.#instructions[index].map((instruction) => {
        const { form, operands, position } = instruction;
        if (form.firstBlock < 0) return instruction;
        return { form, operands: operands.with(form.firstBlock, placeOf(named++)), position };
      });
      if (!hasHead(index)) return [withExits(block, instructions, edges)];
      const head = withExits(block, [hoisted(this.#lent[index]!)], [jumpTo(bodies[index])]);
      return [head, plainBlock(instructions, edges, block.frequency, block.loopDepth)];
    });
    const tables = code.tables.map(({ block, edges }) => ({ block: bodies[block], edges }));
    return withBlocks({ ...code, tables }, blocks);
  }
}

/** Requires: the slots that could be have been filled from before. */
export function fillFromSuccessors(code: Code, rules: DelayRules, lowering: NativeLowering): Code {
  return code.blocks.length === 1 ? code : new Filler(code, rules, lowering).run();
}
