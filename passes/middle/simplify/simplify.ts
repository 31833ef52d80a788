/**
 * Simplifies, canonicalizes and value-numbers a function in one walk, in dominator preorder: what LLVM has InstCombine and
 * EarlyCSE for. The walk learns from the branches that it follows, settles those whose outcome it knows, and skips the
 * blocks that no edge leads to any more. An edge from a block that it has not reached yet counts as taken.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { redraft } from "../../../core/ir/drafts.ts";
import type { Call, Instruction, Phi, Terminator } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import { type ControlFlow, dominates, NO_BLOCK } from "../../../core/support/control_flow.ts";
import { intTable } from "../../../core/support/tables.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor, withIncoming } from "../editor.ts";
import { isSameValue } from "./constants.ts";
import { intrinsicOf } from "./intrinsics.ts";
import { replaceTransfer } from "./library.ts";
import { Simplifier } from "./simplifier.ts";

/** In place of a block's one destination. */
const ANY = NO_BLOCK;
const NONE = NO_BLOCK - 1;

export function simplify(parsed: Parsed, context: Context): Parsed {
  const walk = new Walk(new Editor(parsed, context));
  for (const block of parsed.flow.order) walk.visit(block);
  if (!walk.isChanged) return parsed;
  walk.simplifier.finish();
  return walk.editor.finish();
}

/** Which of its targets a branch or a switch takes for a constant, by their order. */
export function edgeFor({ opcode, operands }: Terminator, subject: Value): number | undefined {
  if (subject.kind !== "scalar") return undefined;
  if (opcode === "br") return subject.value === 0n ? 1 : 0;
  return Math.max(operands.findIndex((each, i) => i > 0 && isSameValue(each, subject)), 0);
}

class Walk {
  readonly simplifier: Simplifier;
  readonly flow: ControlFlow;
  isChanged = false;
  /** By block. */
  readonly #destinations: Int32Array;
  /** By block: for one that a switch's case leads to, that case's constant. */
  readonly #cases = new Map<number, Value>();

  constructor(readonly editor: Editor) {
    this.simplifier = new Simplifier(editor);
    this.flow = editor.parsed.flow;
    this.#destinations = intTable(editor.blocks.length, ANY);
  }

  visit(block: number): void {
    if (block !== 0 && !this.#isEntered(block)) return void (this.#destinations[block] = NONE);
    const { simplifier } = this;
    simplifier.enter(block);
    this.#learnFromEdge(block);
    const { instructions } = this.editor.parsed.body.blocks[block];
    for (let i = 0; i < instructions.length; i++) {
      const original = instructions[i];
      const current = original.opcode === "phi" ? this.#withLiveEdges(original, block) : this.#settled(original);
      if (current.opcode === "call" && current.result === undefined && this.#isNeedless(current)) this.isChanged = true;
      else if (!simplifier.visit(this.#asExit(current, block))) this.isChanged = true;
    }
    simplifier.leave();
  }

  #mayTake(from: number, to: number): boolean {
    return this.#destinations[from] === ANY || this.#destinations[from] === to;
  }

  #isEntered(block: number): boolean {
    const { flow } = this;
    return this.#destinations[flow.dominator[block]] !== NONE &&
      flow.predecessors[block].some((from) => this.#mayTake(from, block) && !dominates(flow, block, from));
  }

  /** What holds on the one edge that enters a block holds in all that it dominates. */
  #learnFromEdge(block: number): void {
    const { flow, simplifier: { facts } } = this;
    const from = flow.dominator[block];
    let entries = 0;
    for (const each of flow.predecessors[block]) if (!dominates(flow, block, each)) entries++;
    if (entries !== 1) return;
    const { opcode, operands, targets } = this.editor.terminatorOf(from);
    if (opcode === "br" && operands.length > 0) facts.learn(operands[0], targets[0] === block);
    else if (opcode === "switch" && this.#cases.has(block)) {
      facts.add(operands[0], Condition.eq, this.#cases.get(block)!);
    }
  }

  #withLiveEdges(original: Phi, block: number): Phi {
    const phi = this.editor.current(original);
    if (phi.blocks.every((from) => this.#mayTake(from, block))) return phi;
    const isLive = (_: unknown, i: number): boolean => this.#mayTake(phi.blocks[i], block);
    return withIncoming(phi, phi.operands.filter(isLive), phi.blocks.filter(isLive));
  }

  /** With its operands up to date, and constants for those that the facts pin down. */
  #settled(instruction: Instruction): Instruction {
    const { operands } = instruction;
    let settled: Value[] | undefined;
    for (let i = 0; i < operands.length; i++) {
      if (operands[i].kind !== "local") continue;
      const resolved = this.editor.resolve(operands[i]);
      const value = resolved.kind === "local" ? this.simplifier.facts.settled(resolved) : resolved;
      if (value !== operands[i]) (settled ??= operands.slice())[i] = value;
    }
    if (settled === undefined) return instruction;
    this.isChanged = true;
    return redraft(instruction, settled);
  }

  #isNeedless(call: Call): boolean {
    const name = intrinsicOf(call)?.name;
    if (name === "assume") {
      const test = call.operands[1];
      this.simplifier.facts.learn(test, true);
      return test.kind === "scalar" && test.value !== 0n;
    }
    if (name !== "memcpy" && name !== "memmove" && name !== "memset") return false;
    this.simplifier.position = call.position;
    return replaceTransfer(call, name === "memset", this.simplifier);
  }

  /** Anything but a conditional branch or a switch stays as it is. */
  #asExit(current: Instruction, block: number): Instruction {
    if (current.opcode !== "br" && current.opcode !== "switch" || current.operands.length === 0) return current;
    const { operands, targets, position } = current;
    const taken = edgeFor(current, operands[0]);
    if (taken !== undefined) {
      this.isChanged = true;
      return this.editor.jump(this.#destinations[block] = targets[taken], position);
    }
    for (let i = 1; i < operands.length; i++) {
      if (this.flow.dominator[targets[i]] === block) this.#cases.set(targets[i], operands[i]);
    }
    return this.#withPlainSubject(current);
  }

  /** A branch on a negation exchanges its targets instead. */
  #withPlainSubject(exit: Terminator): Terminator {
    const negation = exit.opcode === "br" ? this.simplifier.definitionOf(exit.operands[0]) : undefined;
    const flipped = negation?.opcode === "xor" ? negation.operands[1] : undefined;
    if (flipped?.kind !== "scalar" || flipped.value === 0n) return exit;
    const branch = redraft(exit, [negation!.operands[0]]);
    branch.targets = exit.targets.toReversed();
    branch.weights = exit.weights?.toReversed();
    this.isChanged = true;
    return branch;
  }
}
