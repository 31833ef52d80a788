/**
 * The door through which every instruction passes, the body's own and those that simplifying makes. Its operands are
 * already as simple as they get. It is folded, looked up among the values at hand, and offered to the transforms and then
 * the rules; if nothing simpler turns up, it joins the current block.
 *
 * @module
 */

import type { Condition } from "../../../core/dag/condition.ts";
import type { Flags } from "../../../core/dag/flags.ts";
import { redraft } from "../../../core/ir/drafts.ts";
import type { Computation, Instruction, Phi } from "../../../core/ir/instruction.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import { type Type, vectorType } from "../../../core/ir/type.ts";
import type { Local, Operation, Value } from "../../../core/ir/value.ts";
import { bitLength } from "../../../core/support/bits.ts";
import type { ControlFlow } from "../../../core/support/control_flow.ts";
import { NO_POSITION, type Position } from "../../../core/support/refusal.ts";
import type { Context } from "../context.ts";
import type { Editor } from "../editor.ts";
import { decide } from "./comparisons.ts";
import { BOOLEAN, truthOf } from "./constants.ts";
import { Facts } from "./facts.ts";
import { fold } from "./fold.ts";
import { callIntrinsic } from "./intrinsics.ts";
import { hashOf, isRepeatable, type Numbered, Numbering } from "./numbering.ts";
import { type Address, addressOf, type DefinitionOf, indexTypeOf } from "./pointers.ts";
import { type Range, rangeOf } from "./ranges.ts";
import { transform } from "./transforms.ts";
import { View } from "./view.ts";

const DEPTH_LIMIT = 10;
/** How far the death of an instruction is followed to its operands. Counts of uses only guide choices. */
const RELEASE_DEPTH = 4;
const WIDEST_RANGE = 128;

export class Simplifier {
  readonly context: Context;
  readonly layout: DataLayout;
  readonly facts: Facts;
  /** Of the instruction that is being simplified. */
  position: Position = NO_POSITION;
  readonly #flow: ControlFlow;
  /** These three are by local. */
  readonly #definitions: (Instruction | undefined)[];
  readonly #blocks: number[];
  readonly #uses: number[];
  readonly #definitionOf: DefinitionOf;
  readonly #numbering: Numbering;
  readonly #view: View;
  /** The blocks in which an instruction has lost flags. */
  readonly #weakened = new Set<number>();
  #block = 0;
  #phis: Instruction[] = [];
  #others: Instruction[] = [];
  #depth = 0;

  constructor(readonly editor: Editor) {
    const { context, localCount, parsed: { body, flow } } = editor;
    this.context = context;
    this.layout = context.lowering.layout;
    this.#flow = flow;
    this.#definitions = new Array<Instruction | undefined>(localCount).fill(undefined);
    this.#blocks = new Array<number>(localCount).fill(0);
    this.#uses = new Array<number>(localCount).fill(0);
    this.#definitionOf = this.definitionOf.bind(this);
    this.facts = new Facts(flow, localCount, this.#definitionOf);
    this.#numbering = new Numbering(flow);
    this.#view = new View(this);
    for (let block = 0; block < body.blocks.length; block++) {
      const { instructions } = body.blocks[block];
      for (let at = 0; at < instructions.length; at++) {
        const instruction = instructions[at];
        this.#define(instruction, block);
        this.#count(instruction, 1);
      }
    }
  }

  enter(block: number): void {
    this.#block = this.facts.block = block;
    this.#phis = [];
    this.#others = [];
  }

  leave(): void {
    this.editor.blocks[this.#block].instructions = this.#phis.length === 0
      ? this.#others
      : this.#phis.concat(this.#others);
  }

  /** After the last block. */
  finish(): void {
    for (const index of this.#weakened) {
      const block = this.editor.blocks[index];
      block.instructions = block.instructions.map((each) => each.result ? this.#definitions[each.result.index]! : each);
    }
  }

  /** Takes one of the body's instructions, with its operands up to date. Gives whether it stays. */
  visit(instruction: Instruction): boolean {
    this.position = instruction.position;
    const value = this.#simplerOrKept(instruction);
    if (value === undefined) return true;
    const { index } = instruction.result!;
    if (value.kind === "local") this.#retain(value, this.#uses[index]);
    this.#release(instruction, RELEASE_DEPTH);
    this.editor.replace(instruction.result!, value);
    return false;
  }

  /** Takes a new instruction, and gives what stands for its result. */
  add(instruction: Instruction): Value {
    this.#depth++;
    const value = this.#simplerOrKept(instruction);
    this.#depth--;
    if (value === undefined && instruction.result === undefined) this.#count(instruction, 1);
    return value ?? instruction.result!;
  }

  compute(
    opcode: Operation["opcode"],
    type: Type,
    operands: readonly Value[],
    flags: Flags = 0,
    indices?: readonly number[],
    sourceType?: Type,
  ): Value {
    const computation = this.editor.make<Computation>(opcode, type, operands, this.position);
    computation.flags = flags;
    computation.sourceType = sourceType;
    if (indices !== undefined) computation.indices = indices;
    return this.add(computation);
  }

  compare(condition: Condition, left: Value, right: Value): Value {
    const type = left.type.kind === "vector" ? vectorType(left.type.length, BOOLEAN) : BOOLEAN;
    return this.compute("icmp", type, [left, right], 0, [condition]);
  }

  /** Of the type of its first operand. */
  intrinsic(stem: string, operands: readonly Value[]): Value {
    return this.add(callIntrinsic(this.editor, stem, operands[0].type, operands, this.position));
  }

  /** In the current block. */
  phi(type: Type, operands: readonly Value[], blocks: readonly number[]): Value {
    const phi = this.editor.make<Phi>("phi", type, operands, this.position);
    phi.blocks = blocks;
    return this.add(phi);
  }

  /** The newest instruction of the current block. */
  get last(): Instruction | undefined {
    return this.#others.at(-1);
  }

  definitionOf(value: Value): Instruction | undefined {
    return value.kind === "local" ? this.#definitions[value.index] : undefined;
  }

  isInCurrentBlock(value: Value): boolean {
    return value.kind === "local" && this.#blocks[value.index] === this.#block;
  }

  /** A value of another loop counts as shared, so that nothing drags its work into this one. */
  isUsedOnce(value: Value): boolean {
    const { loop } = this.#flow;
    return value.kind === "local" && this.#uses[value.index] <= 1 &&
      loop[this.#blocks[value.index]] === loop[this.#block];
  }

  hasRange({ type }: Value): boolean {
    return type.kind === "integer" && type.bits <= WIDEST_RANGE;
  }

  /** Requires: it `hasRange`. */
  rangeOf(value: Value): Range {
    return rangeOf(value, this, this.facts);
  }

  isNonNegative(value: Value): boolean {
    return this.hasRange(value) && this.rangeOf(value).least >= 0n;
  }

  /** How many unsigned bits hold a phi wherever it is used, or zero if that is not known. */
  bitsNeededBy(value: Value): number {
    if (this.definitionOf(value)?.opcode !== "phi" || !this.hasRange(value)) return 0;
    const { least, mostUnsigned } = rangeOf(value, this, undefined);
    return least < 0n ? 0 : bitLength(mostUnsigned);
  }

  addressOf(pointer: Value): Address {
    return addressOf(pointer, this.layout, this.#definitionOf);
  }

  /** The pointer into the default address space whose bits an integer holds, all of them and no more. */
  pointerBehind(value: Value): Value | undefined {
    const cast = value.kind === "expression" ? value.operation : this.definitionOf(value);
    if (cast?.opcode !== "ptrtoint") return undefined;
    const pointer = cast.operands[0];
    const isWhole = pointer.type.kind === "pointer" && pointer.type.addressSpace === 0 &&
      value.type === indexTypeOf(pointer.type, this.layout);
    return isWhole ? pointer : undefined;
  }

  #simplerOrKept(instruction: Instruction): Value | undefined {
    const block = this.#block;
    if (instruction.result !== undefined) {
      this.#define(instruction, block);
      const known = fold(instruction, this.context) ?? this.#decided(instruction);
      if (known !== undefined) return this.#by("fold", instruction, known);
      const isNumbered = isRepeatable(instruction, this.context);
      const hash = isNumbered ? hashOf(instruction, block) : 0;
      const equal = isNumbered ? this.#numbering.find(instruction, hash, block) : undefined;
      if (equal !== undefined) return this.#by("common-subexpression", instruction, this.#shared(equal, instruction));
      if (this.#depth < DEPTH_LIMIT) {
        const transformed = transform(instruction, this);
        if (transformed !== undefined) return this.#by("simplify", instruction, transformed);
        const rewritten = this.#view.applyRules(instruction);
        if (rewritten !== undefined) return this.#by(this.#view.lastRule, instruction, rewritten);
      }
      if (isNumbered) this.#numbering.add(instruction, hash, block);
    }
    (instruction.opcode === "phi" ? this.#phis : this.#others).push(instruction);
    return undefined;
  }

  /** Tells a tracer which rule gave the simpler value. */
  #by(rule: string, { position }: Instruction, simpler: Value): Value {
    this.context.lowering.tracer?.simplified(rule, position, this.definitionOf(simpler)?.position);
    return simpler;
  }

  #decided(instruction: Instruction): Value | undefined {
    if (instruction.opcode !== "icmp") return undefined;
    const holds = decide(instruction.indices[0], instruction.operands[0], instruction.operands[1], this);
    return holds === undefined ? undefined : truthOf(BOOLEAN, holds);
  }

  /** The earlier instruction now serves both, so it promises only what both did. */
  #shared(entry: Numbered, later: Instruction): Local {
    const earlier = entry.instruction as Computation;
    const result = earlier.result!;
    const flags = earlier.flags & (later as Computation).flags;
    if (flags !== earlier.flags) {
      const weaker = redraft(earlier, earlier.operands);
      weaker.flags = flags;
      this.#definitions[result.index] = entry.instruction = weaker;
      this.#view.setFlags(result, flags);
      this.#weakened.add(entry.block);
    }
    return result;
  }

  #define(instruction: Instruction, block: number): void {
    if (instruction.result === undefined) return;
    const { index } = instruction.result;
    while (this.#definitions.length <= index) {
      this.#definitions.push(undefined);
      this.#blocks.push(0);
      this.#uses.push(0);
    }
    this.#definitions[index] = instruction;
    this.#blocks[index] = block;
  }

  #count({ operands }: Instruction, uses: number): void {
    for (let i = 0; i < operands.length; i++) {
      const operand = operands[i];
      if (operand.kind === "local") this.#uses[operand.index] += uses;
    }
  }

  /** An instruction that nothing uses does not count as using its operands. */
  #retain({ index }: Local, uses: number, depth = RELEASE_DEPTH): void {
    const definition = this.#uses[index] === 0 && uses > 0 && depth > 0 ? this.#definitions[index] : undefined;
    this.#uses[index] += uses;
    if (definition === undefined || definition.opcode === "phi") return;
    for (const operand of definition.operands) if (operand.kind === "local") this.#retain(operand, 1, depth - 1);
  }

  #release({ operands }: Instruction, depth: number): void {
    for (const operand of operands) {
      if (operand.kind !== "local" || this.#uses[operand.index] === 0 || --this.#uses[operand.index] > 0) continue;
      const definition = this.#definitions[operand.index];
      if (definition !== undefined && definition.opcode !== "phi" && depth > 1) this.#release(definition, depth - 1);
    }
  }
}
