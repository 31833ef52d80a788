/**
 * An editor's blocks as a graph whose edges carry arguments, so that one edge changes in constant time.
 *
 * Phis leave their blocks until `finish`. The counts of uses are never too low, and may be too high.
 *
 * @module
 */

import { redraft } from "../../../core/ir/drafts.ts";
import type { Call, Instruction, Phi, Terminator } from "../../../core/ir/instruction.ts";
import { VOID } from "../../../core/ir/type.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import type { Position } from "../../../core/support/refusal.ts";
import { listOf } from "../../../core/support/tables.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor, withIncoming } from "../editor.ts";
import { isRemovable } from "../effects.ts";
import { isSameValue } from "../simplify/constants.ts";

export type Exit = Terminator | Call;

export const NO_ARGUMENTS: readonly Value[] = [];
const NO_PHIS: readonly Phi[] = [];
/** How many dead instructions a short block may hold. */
const MOST_DEAD = 6;

export interface Node {
  phis: readonly Phi[];
  /** By predecessor: a value for each phi. */
  readonly incoming: Map<number, readonly Value[]>;
  /** An edge of a cycle leads back to it. Every cycle that can be reached has such a block. */
  readonly isHeader: boolean;
  /** It is the entry, or its address is taken, so it is neither removed nor copied. */
  readonly isPinned: boolean;
}

export class Graph {
  readonly editor: Editor;
  readonly nodes: Node[];
  isChanged = false;
  /** Blocks that a change may have made simpler. */
  readonly touched: Set<number> = new Set();
  readonly #uses: number[];
  readonly #definitions: (Instruction | undefined)[];

  constructor(readonly parsed: Parsed, readonly context: Context) {
    const { module, function: owner } = context.lowering;
    const addressed = module.addressedBlocks.get(owner);
    const { blocks, localCount } = parsed.body;
    this.editor = new Editor(parsed, context);
    this.#uses = listOf<number>(localCount).fill(0);
    this.#definitions = listOf(localCount);
    this.nodes = listOf(blocks.length);
    for (let block = 0; block < blocks.length; block++) {
      this.nodes[block] = this.#nodeOf(block, block === 0 || addressed?.has(blocks[block].name) === true);
    }
  }

  /** Puts the phis back. */
  restorePhis(): void {
    this.nodes.forEach(({ phis, incoming }, block) => {
      if (phis.length === 0) return;
      const blocks = [...incoming.keys()];
      const rows = [...incoming.values()];
      const edited = this.editor.blocks[block];
      const restored: Instruction[] = phis.map((phi, i) => withIncoming(phi, rows.map((row) => row[i]), blocks));
      edited.instructions = restored.concat(edited.instructions);
    });
  }

  finish(): Parsed {
    if (!this.isChanged) return this.parsed;
    this.restorePhis();
    return this.editor.finish();
  }

  newBlock(): number {
    this.nodes.push({ phis: NO_PHIS, incoming: new Map(), isHeader: false, isPinned: false });
    return this.editor.newBlock();
  }

  /** Counts a new instruction's uses, and remembers it as its result's definition. */
  note(instruction: Instruction): void {
    this.#count(instruction.operands, 1);
    if (instruction.result) this.#definitions[instruction.result.index] = instruction;
  }

  usesOf({ index }: Local): number {
    return this.#uses[index] ?? 0;
  }

  /** With its operands up to date, unless it is a phi. */
  definitionOf(value: Value): Instruction | undefined {
    const definition = value.kind === "local" ? this.#definitions[value.index] : undefined;
    return definition === undefined || definition.opcode === "phi" ? definition : this.editor.current(definition);
  }

  replace(local: Local, value: Value): void {
    this.#count([value], this.usesOf(local));
    this.editor.replace(local, value);
    this.isChanged = true;
  }

  isSame(a: Value, b: Value): boolean {
    return isSameValue(this.editor.resolve(a), this.editor.resolve(b));
  }

  areSame(a: readonly Value[], b: readonly Value[]): boolean {
    return a.every((value, i) => this.isSame(value, b[i]));
  }

  isAlive(block: number): boolean {
    return block === 0 || this.nodes[block].incoming.size > 0;
  }

  /** Whether the block can be entered in just one way. */
  hasOnePredecessor(block: number): boolean {
    const { incoming, isPinned } = this.nodes[block];
    return incoming.size === 1 && !isPinned;
  }

  exitOf(block: number): Exit {
    return this.editor.terminatorOf(block);
  }

  /** The condition of a `br` or a `switch`. */
  conditionOf(block: number): Value {
    return this.editor.resolve(this.exitOf(block).operands[0]);
  }

  /** Where the block jumps to without a condition, if it does. */
  successorOf(block: number): number | undefined {
    const { opcode, targets } = this.exitOf(block);
    return opcode === "br" && targets.length === 1 ? targets[0] : undefined;
  }

  isDead(instruction: Instruction): boolean {
    const { result } = instruction;
    return result !== undefined && this.usesOf(result) === 0 && isRemovable(instruction, this.context);
  }

  /** The live instructions between the phis and the exit, if there are at most `most`. */
  shortBody(block: number, most: number): Instruction[] | undefined {
    const { instructions } = this.editor.blocks[block];
    if (instructions.length > most + MOST_DEAD) return undefined;
    const live: Instruction[] = [];
    for (let i = 0; i < instructions.length - 1; i++) {
      if (!this.isDead(instructions[i]) && live.push(instructions[i]) > most) return undefined;
    }
    return live;
  }

  argumentsOf(from: number, to: number): readonly Value[] {
    return this.nodes[to].incoming.get(from)!;
  }

  /** Gives an edge its arguments. A new edge needs them before the exit that takes it is set. */
  link(from: number, to: number, values: readonly Value[]): void {
    const { incoming } = this.nodes[to];
    this.#count(values, 1);
    this.#count(incoming.get(from) ?? NO_ARGUMENTS, -1);
    incoming.set(from, values);
    this.touched.add(to);
  }

  /** Drops the edges that the new exit lacks, and the blocks that only they led to. */
  setExit(block: number, exit: Exit): void {
    const old = this.exitOf(block);
    this.note(exit);
    this.#count(old.operands, -1);
    this.editor.setTerminator(block, exit);
    this.touch(block);
    const kept = new Set(exit.targets);
    const pending = old.targets.flatMap((to) => kept.has(to) ? [] : [[block, to]]);
    while (pending.length > 0) {
      const [from, to] = pending.pop()!;
      const values = this.nodes[to].incoming.get(from);
      if (values === undefined) continue;
      this.#count(values, -1);
      this.nodes[to].incoming.delete(from);
      if (this.isAlive(to)) this.touch(to);
      else for (const next of this.exitOf(to).targets) pending.push([to, next]);
    }
  }

  jump(block: number, target: number): void {
    this.setExit(block, this.editor.jump(target, this.exitOf(block).position));
  }

  branch(block: number, condition: Value, targets: readonly number[], weights?: readonly number[]): void {
    const exit = this.editor.make<Terminator>("br", VOID, [condition], this.exitOf(block).position);
    exit.targets = targets;
    exit.weights = weights;
    this.setExit(block, exit);
  }

  retarget(block: number, targets: readonly number[]): void {
    const exit = this.exitOf(block);
    const draft = redraft(exit, exit.operands);
    draft.targets = targets;
    this.setExit(block, draft);
  }

  unreachable(position: Position): Terminator {
    return this.editor.make<Terminator>("unreachable", VOID, [], position);
  }

  /** Puts new instructions before the block's exit. */
  add(block: number, added: readonly Instruction[]): void {
    for (const instruction of added) this.note(instruction);
    this.editor.append(block, added);
  }

  /** Marks a block for another look, with its predecessors if they are few. */
  touch(block: number): void {
    const { incoming } = this.nodes[block];
    this.isChanged = true;
    this.touched.add(block);
    if (incoming.size <= 8) { for (const from of incoming.keys()) this.touched.add(from); }
  }

  /** Removes the phis for which `valueOf` has a value. */
  removePhis(block: number, valueOf: (phi: Phi, index: number) => Value | undefined): void {
    const node = this.nodes[block];
    const isKept = node.phis.map((phi, i) => {
      const value = valueOf(phi, i);
      if (value !== undefined) this.replace(phi.result!, value);
      return value === undefined;
    });
    if (!isKept.includes(false)) return;
    node.phis = node.phis.filter((_, i) => isKept[i]);
    for (const [from, values] of node.incoming) {
      this.#count(values.filter((_, i) => !isKept[i]), -1);
      node.incoming.set(from, values.filter((_, i) => isKept[i]));
    }
    this.touch(block);
  }

  /** Appends to a block the one that it alone jumps to. */
  absorb(block: number, next: number): void {
    const { nodes, editor } = this;
    this.removePhis(next, (_, i) => this.argumentsOf(block, next)[i]);
    const { instructions } = editor.blocks[block];
    const jump = instructions.pop()!;
    for (const instruction of editor.blocks[next].instructions) instructions.push(instruction);
    editor.blocks[next].instructions = [this.unreachable(jump.position)];
    nodes[next].incoming.clear();
    for (const target of this.exitOf(block).targets) {
      const { incoming } = nodes[target];
      const values = incoming.get(next);
      if (values === undefined) continue;
      incoming.delete(next);
      incoming.set(block, values);
    }
    this.touch(block);
  }

  /** Notes the block's instructions, and takes its phis out. */
  #nodeOf(block: number, isPinned: boolean): Node {
    const { instructions } = this.editor.blocks[block];
    const { predecessors: { [block]: sources }, rank } = this.parsed.flow;
    for (let i = 0; i < instructions.length; i++) this.note(instructions[i]);
    let count = 0;
    while (instructions[count].opcode === "phi") count++;
    const phis = count === 0 ? NO_PHIS : instructions.splice(0, count) as Phi[];
    const incoming = new Map<number, Value[]>();
    let isHeader = false;
    for (let k = 0; k < sources.length; k++) {
      incoming.set(sources[k], count === 0 ? NO_ARGUMENTS as Value[] : listOf(count));
      isHeader ||= rank[sources[k]] >= rank[block];
    }
    for (let i = 0; i < count; i++) {
      const { blocks, operands } = phis[i];
      for (let k = 0; k < blocks.length; k++) incoming.get(blocks[k])![i] = operands[k];
    }
    return { phis, incoming, isHeader, isPinned };
  }

  #count(values: readonly Value[], change: number): void {
    for (let i = 0; i < values.length; i++) {
      const value = this.editor.resolve(values[i]);
      if (value.kind === "local") this.#uses[value.index] = this.usesOf(value) + change;
    }
  }
}

export function isBranch(exit: Exit): boolean {
  return exit.opcode === "br" && exit.targets.length === 2;
}

export function weightsOf(exit: Exit): readonly number[] | undefined {
  return (exit as Terminator).weights;
}
