/**
 * A pass's private copy of a body. The pass edits lists of instructions and names replacements for locals; `finish`
 * then tidies up after it, so that no pass needs lists of uses, or has to delete what it has made dead.
 *
 * Instructions are never changed in place. All copying and moving goes through `copy` and `moved`, which keep debug
 * information true.
 *
 * @module
 */

import { type Draft, draftInstruction, redraft } from "../../core/ir/drafts.ts";
import {
  type Body,
  type Call,
  type Computation,
  type Instruction,
  type Phi,
  type Terminator,
  terminatorOf,
} from "../../core/ir/instruction.ts";
import { LABEL, type Type, VOID } from "../../core/ir/type.ts";
import type { Local, Operation, Value } from "../../core/ir/value.ts";
import type { Position } from "../../core/support/refusal.ts";
import type { Provenance, ProvenanceEditor } from "../debug/optimizer/provenance.ts";
import type { Parsed } from "../inspectors.ts";
import { DWARF } from "../parts.ts";
import type { Context } from "./context.ts";
import { tidy } from "./tidy.ts";

export interface EditedBlock {
  readonly name: string;
  instructions: Instruction[];
}

export class Editor {
  /** The body's own keep their numbers until `finish`. */
  readonly blocks: EditedBlock[];
  /** Set if the body has debug information. */
  readonly provenance: ProvenanceEditor | undefined;
  readonly #replacements: (Value | undefined)[];

  constructor(readonly parsed: Parsed, readonly context: Context) {
    this.blocks = parsed.body.blocks.map(({ name, instructions }) => ({ name, instructions: instructions.slice() }));
    this.#replacements = new Array<Value | undefined>(parsed.body.localCount).fill(undefined);
    this.provenance = parsed.body.debug && new (DWARF.get().ProvenanceEditor)(parsed.body, parsed.flow);
  }

  get localCount(): number {
    return this.#replacements.length;
  }

  /**
   * Applies the replacements, and drops unreachable blocks, dead instructions, and phis' operands for edges that are
   * gone. A phi needs only one operand for each predecessor, however many edges come from it.
   */
  finish(): Parsed {
    return tidy(this);
  }

  local(type: Type): Local {
    return { kind: "local", type, index: this.#replacements.push(undefined) - 1 };
  }

  newBlock(): number {
    // A local's number makes the name unique.
    return this.blocks.push({ name: `b.${this.local(LABEL).index}`, instructions: [] }) - 1;
  }

  /** Every use of `local` becomes one of `value`. The instruction that defines it stays only if it has effects. */
  replace(local: Local, value: Value): void {
    const resolved = this.resolve(value);
    if (resolved !== local) this.#replacements[local.index] = resolved;
  }

  /** What stands for the value by now. */
  resolve(value: Value): Value {
    let last = value;
    for (let next; last.kind === "local" && (next = this.#replacements[last.index]) !== undefined;) last = next;
    for (let at = value; at !== last;) {
      const { index } = at as Local;
      at = this.#replacements[index]!;
      this.#replacements[index] = last;
    }
    return last;
  }

  /** The instruction with its operands resolved. It is the very same if none has been replaced. */
  current<T extends Instruction>(instruction: T): T {
    const { operands } = instruction;
    let resolved: Value[] | undefined;
    for (let i = 0; i < operands.length; i++) {
      const value = this.resolve(operands[i]);
      if (value !== operands[i]) (resolved ??= operands.slice())[i] = value;
    }
    return resolved === undefined ? instruction : redraft(instruction, resolved) as T;
  }

  /** A new instruction, in no block yet. It takes the position of the one that it is made for. */
  make<T extends Instruction>(opcode: T["opcode"], type: Type, operands: readonly Value[], at: Position): Draft<T> {
    const draft: Draft<Instruction> = draftInstruction(opcode, type, operands, at);
    if (type !== VOID) draft.result = this.local(type);
    return draft as Draft<T>;
  }

  /** Appends a new computation to `list`, and gives its result. */
  compute(
    list: Instruction[],
    opcode: Operation["opcode"],
    type: Type,
    operands: readonly Value[],
    at: Position,
    more?: Partial<Pick<Operation, "flags" | "indices" | "sourceType">>,
  ): Local {
    const draft = Object.assign(this.make<Computation>(opcode, type, operands, at), more);
    list.push(draft);
    return draft.result!;
  }

  jump(target: number, at: Position): Terminator {
    const jump = this.make<Terminator>("br", VOID, [], at);
    jump.targets = [target];
    return jump;
  }

  /** A second instruction like this one, with a result of its own. `values` maps its operands, and gains its result. */
  copy<T extends Instruction>(instruction: T, values: Map<Local, Value>): Draft<T> {
    this.provenance?.noteCopies(values);
    const operands = instruction.operands.map((operand) => this.#mapped(operand, values));
    const draft: Draft<Instruction> = redraft<Instruction>(instruction, operands);
    if (instruction.result) values.set(instruction.result, draft.result = this.local(instruction.type));
    return draft as Draft<T>;
  }

  /**
   * Copies blocks, and gives each one's copy. Edges and phis within the set lead to the copies, and `values` gains each
   * result. The caller mends the phis of blocks that are entered from outside the set, or that the copies lead out to.
   */
  copyBlocks(blocks: readonly number[], values: Map<Local, Value>): Map<number, number> {
    this.provenance?.noteCopies(values);
    const copies = new Map(blocks.map((block) => [block, this.newBlock()]));
    const copyOf = (block: number): number => copies.get(block) ?? block;
    for (const block of blocks) {
      for (const { result } of this.blocks[block].instructions) if (result) values.set(result, this.local(result.type));
    }
    for (const block of blocks) {
      this.blocks[copyOf(block)].instructions = this.blocks[block].instructions.map((instruction) => {
        const operands = instruction.operands.map((operand) => this.#mapped(operand, values));
        const draft = redraft(instruction, operands) as Draft<Phi & Pick<Terminator, "targets">>;
        draft.result &&= values.get(draft.result) as Local;
        if (draft.blocks.length > 0) draft.blocks = draft.blocks.map(copyOf);
        if (draft.targets.length > 0) draft.targets = draft.targets.map(copyOf);
        return draft;
      });
    }
    return copies;
  }

  /**
   * Copies another function's body for a call of it, and gives the number of its entry's copy; the other blocks follow in
   * order. The caller joins them to its own, and deals with their returns and `alloca`s.
   */
  copyBody(callee: Body, call: Call, passed: readonly Value[]): number {
    const first = this.blocks.length;
    const values = new Array<Value | undefined>(callee.localCount).fill(undefined);
    callee.parameters.forEach(({ index }, i) => values[index] = passed[i]);
    const valueOf = (value: Value): Value =>
      value.kind === "local" ? values[value.index] ??= this.local(value.type) : value;
    const positionOf = this.provenance?.inline(callee, call.position, valueOf) ?? sourcePositionsIn(callee);
    for (const { instructions } of callee.blocks) {
      this.blocks[this.newBlock()].instructions = instructions.map((instruction) => {
        const draft = redraft(instruction, instruction.operands.map(valueOf)) as Draft<Phi & Pick<Call, "targets">>;
        draft.result &&= valueOf(draft.result) as Local;
        draft.position = positionOf(draft.position);
        if (draft.blocks.length > 0) draft.blocks = draft.blocks.map((block) => first + block);
        if (draft.targets.length > 0) draft.targets = draft.targets.map((block) => first + block);
        return draft;
      });
    }
    this.context.lowering.tracer?.inlined(
      call.position,
      this.blocks.slice(first).flatMap(({ instructions }) => instructions.map(({ position }) => position)),
    );
    return first;
  }

  /** For an instruction that is hoisted, sunk or speculated: what to put beside `neighbour`, in place of the old one. */
  moved<T extends Instruction>(instruction: T, neighbour: Instruction): T {
    const draft: Draft<Instruction> = redraft<Instruction>(instruction, instruction.operands);
    // A debugger must not step back to the old place, but a tracer wants to know where the instruction went.
    if (this.context.lowering.tracer === undefined) draft.position = neighbour.position;
    if (draft.opcode === "load") draft.flags = 0;
    return draft as T;
  }

  terminatorOf(block: number): Terminator | Call {
    return terminatorOf(this.blocks[block]);
  }

  setTerminator(block: number, terminator: Terminator | Call): void {
    const { instructions } = this.blocks[block];
    instructions[instructions.length - 1] = terminator;
  }

  /** Puts instructions just before the block's terminator. */
  append(block: number, added: readonly Instruction[]): void {
    const { instructions } = this.blocks[block];
    const terminator = instructions.pop()!;
    for (const instruction of added) instructions.push(instruction);
    instructions.push(terminator);
  }

  /** The block's edges to `old` lead to `target` instead. Phis are left as they are. */
  redirect(block: number, old: number, target: number): void {
    const exit = this.terminatorOf(block);
    const draft = redraft(exit, exit.operands);
    draft.targets = exit.targets.map((each) => each === old ? target : each);
    this.setTerminator(block, draft);
  }

  /** Changes each of the block's phis. */
  mapPhis(block: number, change: (phi: Phi) => Phi): void {
    const { instructions } = this.blocks[block];
    for (let i = 0; instructions[i].opcode === "phi"; i++) instructions[i] = change(instructions[i] as Phi);
  }

  /** Gives the block's phis an operand for a new predecessor. */
  addIncoming(block: number, from: number, valueOf: (phi: Phi) => Value): void {
    this.mapPhis(block, (phi) => withIncoming(phi, [...phi.operands, valueOf(phi)], [...phi.blocks, from]));
  }

  /** What the block's phis took from `old`, they take from `from`. */
  renameIncoming(block: number, old: number, from: number): void {
    this.mapPhis(block, (phi) => withIncoming(phi, phi.operands, phi.blocks.map((each) => each === old ? from : each)));
  }

  /** Puts a new block on the edges from one block to another. Requires: they are no unwind edges, nor indirect ones. */
  splitEdge(from: number, to: number): number {
    const middle = this.newBlock();
    this.blocks[middle].instructions.push(this.jump(to, this.terminatorOf(from).position));
    this.redirect(from, to, middle);
    this.renameIncoming(to, from, middle);
    return middle;
  }

  #mapped(operand: Value, values: ReadonlyMap<Local, Value>): Value {
    const value = this.resolve(operand);
    return value.kind === "local" ? values.get(value) ?? value : value;
  }
}

/** Takes a position in a body that is being optimized back to the source. */
function sourcePositionsIn({ debug }: Body): (position: Position) => Position {
  return (position) => debug ? DWARF.get().siteAt(debug as Provenance, position)?.position ?? position : position;
}

export function withIncoming(phi: Phi, operands: readonly Value[], blocks: readonly number[]): Phi {
  const draft = redraft(phi, operands);
  draft.blocks = blocks;
  return draft;
}

/** Requires: the phi has an operand for that block. */
export function incomingFrom(phi: Phi, block: number): Value {
  return phi.operands[phi.blocks.indexOf(block)];
}
