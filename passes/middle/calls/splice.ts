/**
 * Puts copies of callees in place of calls.
 *
 * Each block is read once, and written out in pieces that end where a callee begins. Phis and landing pads are mended
 * together at the end, so the time is linear however many calls share them.
 *
 * What throws in the copy for an `invoke` must reach that `invoke`'s handler. So its calls become invokes, its landing
 * pads gain the handler's clauses, and each `resume` jumps to just behind the handler's own `landingpad`.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { blankConstant, type Draft, redraft, scalarConstant } from "../../../core/ir/drafts.ts";
import {
  type Alloca,
  type Body,
  type Call,
  type Instruction,
  type LandingPad,
  padOf,
  type Phi,
  type Terminator,
  terminatorOf,
} from "../../../core/ir/instruction.ts";
import { NO_ATTRIBUTES, type ParameterAttributes } from "../../../core/ir/module.ts";
import { printType } from "../../../core/ir/print/type.ts";
import { integerType, pointerType, type Type, VOID } from "../../../core/ir/type.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import type { Position } from "../../../core/support/refusal.ts";
import { addressOf, declare } from "../../lower/build/body_writer.ts";
import { type Editor, withIncoming } from "../editor.ts";
import { isSameValue } from "../simplify/constants.ts";
import { calledIntrinsic } from "./intrinsics.ts";
import { isFixedAlloca } from "./legality.ts";

/** A value, and the block that it comes from. */
interface Arrival {
  readonly from: number;
  readonly value: Value;
}

interface Resumption extends Arrival {
  /** The block whose `invoke` was inlined. */
  readonly origin: number;
}

const GUESS_WEIGHTS = [15, 1];

/** The inner pad, which also stops what the outer one would. A type that is caught already needs no second clause. */
function withClausesOf(inner: LandingPad, outer: LandingPad): LandingPad {
  const isCaught = (type: Value): boolean =>
    inner.clauses.some((clause, i) => clause === "catch" && isSameValue(inner.operands[i], type));
  const added = [...outer.clauses.keys()].filter((i) => outer.clauses[i] !== "catch" || !isCaught(outer.operands[i]));
  const pad = redraft(inner, [...inner.operands, ...added.map((i) => outer.operands[i])]);
  pad.clauses = [...inner.clauses, ...added.map((i) => outer.clauses[i])];
  pad.cleanup ||= outer.cleanup;
  return pad;
}

export class Splicer {
  /** By original block: the blocks that now lead where it did. */
  readonly #exits = new Map<number, number[]>();
  /** By handler. */
  readonly #resumptions = new Map<number, Resumption[]>();
  readonly #allocas: Instruction[] = [];
  #origin = 0;
  #block = 0;

  constructor(private readonly editor: Editor) {}

  /** Empties a block. Each of its instructions must then be given to `add` or `inline`, in order. */
  open(block: number): void {
    this.#origin = this.#block = block;
    this.editor.blocks[block].instructions = [];
  }

  add(instruction: Instruction): void {
    // The rest of the entry may have become a later block, where an `alloca` would be a dynamic one.
    if (this.#block !== 0 && isFixedAlloca(instruction, this.#origin)) this.#allocas.push(instruction);
    else this.editor.blocks[this.#block].instructions.push(instruction);
  }

  close(): void {
    if (this.#block !== this.#origin) this.#noteExit(this.#block);
  }

  /** The new call has the old one's result and position. It may be a `call` where that was an `invoke`. */
  replace(old: Call, call: Call): void {
    const draft = redraft(call, call.operands);
    draft.result = old.result;
    draft.targets = call.opcode === old.opcode ? old.targets : [];
    this.add(draft);
    if (call.opcode !== old.opcode) this.add(this.editor.jump(old.targets[0], old.position));
  }

  /** Tests whether an indirect call has the direct one's callee. `put` adds a copy of that, or what stands for it. */
  guard(indirect: Call, direct: Call, put: (copy: Call) => void): void {
    const { editor } = this;
    const { opcode, type, result, targets, position: at } = indirect;
    const [hit, miss, rest] = [editor.newBlock(), editor.newBlock(), editor.newBlock()];
    const callees = [indirect.operands[0], direct.operands[0]];
    const { instructions } = editor.blocks[this.#block];
    const isHit = editor.compute(instructions, "icmp", integerType(1), callees, at, { indices: [Condition.eq] });
    const branch = editor.make<Terminator>("br", VOID, [isHit], at);
    branch.targets = [hit, miss];
    branch.weights = GUESS_WEIGHTS;
    this.add(branch);
    const arrivals = [direct, indirect].map((call, i) => {
      this.#block = branch.targets[i];
      const copy = redraft(call, call.operands);
      copy.result &&= editor.local(type);
      if (opcode === "invoke") copy.targets = [rest, targets[1]];
      if (call === direct) put(copy);
      else this.add(copy);
      if (opcode === "invoke") this.#noteExit(this.#block);
      else this.add(editor.jump(rest, at));
      return { from: this.#block, value: copy.result! };
    });
    this.#block = rest;
    if (result) editor.replace(result, this.#join(arrivals, type, at));
    if (opcode === "invoke") this.add(editor.jump(targets[0], at));
  }

  inline(call: Call, callee: Body, parameters: readonly ParameterAttributes[], growsStack: boolean): void {
    const { editor } = this;
    const at = call.position;
    const slots: Local[] = [];
    const passed = parameters.map((attributes, i) => this.#pass(call.operands[i + 1], attributes, slots, at));
    const keepsTails = call.tail === "tail" && slots.length === 0;
    const stack = growsStack ? this.#callIntrinsic("stacksave.p0", pointerType(), [], at) : undefined;
    const first = editor.copyBody(callee, call, passed);
    const copies = editor.blocks.slice(first).map(({ instructions }) => instructions);
    copies[0] = this.#hoistAllocas(copies, slots, at);

    const returns: Arrival[] = [];
    const isSplit = copies.length > 1 || copies[0].at(-1)!.opcode !== "ret";
    const rest = isSplit ? editor.newBlock() : this.#block;
    if (isSplit) this.add(editor.jump(first, at));
    const lasts = copies.map((instructions, i) => {
      if (isSplit) editor.blocks[this.#block = first + i].instructions = [];
      for (const instruction of instructions) {
        if (instruction.opcode !== "ret") this.#addCopied(instruction, call, keepsTails);
        else {
          returns.push({ from: this.#block, value: instruction.operands[0] });
          if (isSplit) this.add(editor.jump(rest, instruction.position));
        }
      }
      return this.#block;
    });
    if (isSplit) {
      if (call.opcode === "invoke") this.#renameSources(first, lasts);
      this.#block = rest;
    }

    if (call.result) editor.replace(call.result, this.#join(returns, call.type, at));
    if (stack) this.#callIntrinsic("stackrestore.p0", VOID, [stack], at);
    for (const slot of slots) this.#markLifetime("end", slot, at);
    if (call.opcode === "invoke") this.add(editor.jump(call.targets[0], at));
  }

  finish(): void {
    const { editor } = this;
    const { blocks } = editor.parsed.body;
    const heads = new Map<number, number>();
    for (let block = 0; block < blocks.length; block++) {
      if (blocks[block].instructions[0].opcode === "phi") editor.mapPhis(block, (phi) => this.#withExits(phi));
    }
    for (const [handler, resumptions] of this.#resumptions) {
      heads.set(handler, this.#splitHandler(handler, resumptions));
    }
    for (let block = 0; heads.size > 0 && block < editor.blocks.length; block++) {
      const { opcode, targets } = editor.terminatorOf(block);
      if (opcode === "invoke" && heads.has(targets[1])) editor.redirect(block, targets[1], heads.get(targets[1])!);
    }
    if (this.#allocas.length > 0) editor.blocks[0].instructions = this.#allocas.concat(editor.blocks[0].instructions);
  }

  #noteExit(block: number): void {
    if (!this.#exits.has(this.#origin)) this.#exits.set(this.#origin, []);
    this.#exits.get(this.#origin)!.push(block);
  }

  /** A `byval` argument is the address of a copy. */
  #pass(argument: Value, { byval, align }: ParameterAttributes, slots: Local[], at: Position): Value {
    if (byval === undefined) return argument;
    const { layout, pointer } = this.editor.context.lowering;
    const copy = this.editor.make<Alloca>("alloca", argument.type, [scalarConstant(integerType(32), 1n)], at);
    copy.allocated = byval;
    copy.align = Math.max(align, layout.alignOf(byval));
    this.#addSlot(copy, slots, at);
    const bytes = scalarConstant(integerType(pointer.bits), BigInt(layout.sizeOf(byval)));
    const operands = [copy.result!, argument, bytes, scalarConstant(integerType(1), 0n)];
    this.#callIntrinsic(`memcpy.p0.p0.i${pointer.bits}`, VOID, operands, at, [copy.align, align]);
    return copy.result!;
  }

  #addSlot(alloca: Instruction, slots: Local[], at: Position): void {
    this.#allocas.push(alloca);
    slots.push(alloca.result!);
    this.#markLifetime("start", alloca.result!, at);
  }

  /** Gives the rest of the copy's entry. Those without markers of their own live as long as the call did. */
  #hoistAllocas(copies: readonly Instruction[][], slots: Local[], at: Position): Instruction[] {
    const allocas = copies[0].filter((instruction) => isFixedAlloca(instruction, 0));
    if (allocas.length === 0) return copies[0];
    const marked = new Set<Value>();
    for (const each of copies.flat()) if (calledIntrinsic(each) === "lifetime.start") marked.add(each.operands.at(-1)!);
    for (const alloca of allocas) {
      if (marked.has(alloca.result!)) this.#allocas.push(alloca);
      else this.#addSlot(alloca, slots, at);
    }
    return copies[0].filter((instruction) => !isFixedAlloca(instruction, 0));
  }

  #markLifetime(edge: "start" | "end", slot: Local, at: Position): void {
    if (slot.type === pointerType()) this.#callIntrinsic(`lifetime.${edge}.p0`, VOID, [slot], at);
  }

  #callIntrinsic(name: string, type: Type, passed: Value[], at: Position, aligns?: number[]): Local | undefined {
    const types = passed.map((each) => printType(each.type));
    const callee = declare(`declare ${printType(type)} @llvm.${name}(${types}) nounwind`);
    const call = this.editor.make<Call>("call", type, [addressOf(callee), ...passed], at);
    const parameters = aligns && passed.map((_, i) => ({ ...NO_ATTRIBUTES, align: aligns[i] ?? 0 }));
    call.signature = parameters ? { ...callee.signature, parameters } : callee.signature;
    call.tail = "none";
    this.add(call);
    return call.result;
  }

  #addCopied(instruction: Instruction, site: Call, keepsTails: boolean): void {
    if (instruction.opcode === "call") return this.#addCopiedCall(instruction, site, keepsTails);
    if (site.opcode !== "invoke") return this.add(instruction);
    const handler = site.targets[1];
    if (instruction.opcode === "landingpad") {
      this.add(withClausesOf(instruction, padOf(this.editor.parsed.body.blocks[handler]) as LandingPad));
    } else if (instruction.opcode === "resume") {
      if (!this.#resumptions.has(handler)) this.#resumptions.set(handler, []);
      this.#resumptions.get(handler)!.push({ from: this.#block, value: instruction.operands[0], origin: this.#origin });
      this.add(this.editor.jump(handler, instruction.position));
    } else this.add(instruction);
  }

  #addCopiedCall(copied: Call, site: Call, keepsTails: boolean): void {
    const call: Draft<Call> = redraft(copied, copied.operands);
    const isOrdinary = call.operands[0].kind !== "asm" && calledIntrinsic(call) === undefined;
    // The mark says that the call leaves its function's locals alone, and the caller's are now among those.
    if (call.tail === "tail" && !keepsTails) call.tail = "none";
    if (site.tail === "notail") call.tail = "notail";
    if (isOrdinary) call.funclet = site.funclet;
    this.add(call);
    if (site.opcode !== "invoke" || !isOrdinary || !this.editor.context.effectsOf(call).mayUnwind) return;
    this.#noteExit(this.#block);
    this.#block = this.editor.newBlock();
    call.opcode = "invoke";
    call.tail = "none";
    call.targets = [this.#block, site.targets[1]];
  }

  /** The copy's blocks have been cut at new invokes, and each now ends in one of `lasts`. */
  #renameSources(first: number, lasts: readonly number[]): void {
    const renamed = (phi: Phi): Phi => withIncoming(phi, phi.operands, phi.blocks.map((from) => lasts[from - first]));
    for (let i = 1; i < lasts.length; i++) this.editor.mapPhis(first + i, renamed);
  }

  #phi(arrivals: readonly Arrival[], type: Type, at: Position): Phi {
    const phi = this.editor.make<Phi>("phi", type, arrivals.map(({ value }) => value), at);
    phi.blocks = arrivals.map(({ from }) => from);
    return phi;
  }

  #join(returns: readonly Arrival[], type: Type, at: Position): Value {
    if (returns.length < 2) return returns[0]?.value ?? blankConstant("poison", type);
    const phi = this.#phi(returns, type, at);
    this.add(phi);
    return phi.result!;
  }

  /** The editor drops the operands for which there is no edge. */
  #withExits(phi: Phi): Phi {
    if (!phi.blocks.some((from) => this.#exits.has(from))) return phi;
    const operands = phi.operands.slice();
    const blocks = phi.blocks.slice();
    phi.blocks.forEach((from, i) => {
      for (const exit of this.#exits.get(from) ?? []) {
        operands.push(phi.operands[i]);
        blocks.push(exit);
      }
    });
    return withIncoming(phi, operands, blocks);
  }

  /** Moves the handler's phis and its `landingpad` to a new block before it, and gives that. */
  #splitHandler(handler: number, resumptions: readonly Resumption[]): number {
    const { editor } = this;
    const head = editor.newBlock();
    const { instructions } = editor.blocks[handler];
    for (let i = 0, isPast = false; !isPast; i++) {
      const old = instructions[i];
      isPast = old.opcode !== "phi";
      const moved = editor.copy(old, new Map());
      editor.blocks[head].instructions.push(moved);
      const incoming = new Map(old.opcode === "phi" ? old.blocks.map((from, k) => [from, old.operands[k]]) : []);
      const arrivals = resumptions.map(({ from, value, origin }) => ({ from, value: incoming.get(origin) ?? value }));
      instructions[i] = this.#phi([{ from: head, value: moved.result! }, ...arrivals], old.type, old.position);
      editor.replace(old.result!, instructions[i].result!);
    }
    editor.blocks[head].instructions.push(editor.jump(handler, terminatorOf(editor.blocks[handler]).position));
    return head;
  }
}
