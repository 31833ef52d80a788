/**
 * The instructions that make, change and release a standard frame, with their unwind operations.
 *
 * A prologue fills the save area, sets the frame pointer, lowers the stack pointer over the locals, and realigns it. A
 * *depth* counts bytes down from the stack pointer before the call.
 *
 * A register window takes the place of the save area and sets the frame pointer, and a return closes it.
 *
 * With probes, no frame steps over a guard page: at a call, the stack has been touched within `UNPROBED` bytes of its
 * pointer, and larger moves go a page or less at a time.
 *
 * @module
 */

import { type Instruction, make } from "../../core/machine/code.ts";
import type { Frame } from "../../core/machine/machine.ts";
import type { Register } from "../../core/machine/register.ts";
import { unwindInstruction } from "../../core/machine/unwind.ts";
import type { UnwindOp } from "../../core/object/unwind.ts";
import type { FrameRecipe } from "./frame_recipe.ts";

const PAGE = 4096;
const UNPROBED = 1024;

/** Room for tail calls' arguments is made in steps of at most this, each of which touches the stack. */
const SPARE_STEP = 2048;

const NO_SAVES = { saved: [], hasCalls: false, hasFramePointer: false, homeBytes: 0 };

function depthOf({ saveBytes, localBytes }: Frame): number {
  return saveBytes + localBytes;
}

/** Makes the unwind operations for a recipe's frames, or none if it is not `isOn`. */
class Describer {
  readonly #bias: number;
  /** The same, from what the stack pointer holds. */
  readonly #pointerBias: number;

  constructor(recipe: FrameRecipe, spareBytes: number, private readonly isOn: boolean) {
    this.#bias = (recipe.unwinding?.cfaBias ?? 0) + spareBytes;
    this.#pointerBias = this.#bias + (recipe.stackBias ?? 0);
  }

  op(op: UnwindOp): Instruction[] {
    return this.isOn ? [unwindInstruction(op)] : [];
  }

  /** The unwinder is to go by this register, which is at this depth. */
  anchor(register: Register, depth: number): Instruction[] {
    return this.op({ kind: "cfa", register, offset: depth + this.#pointerBias });
  }

  /** The register that the unwinder goes by has moved to this depth. */
  moved(depth: number): Instruction[] {
    return this.op({ kind: "cfaOffset", offset: depth + this.#pointerBias });
  }

  saved([register, offset]: readonly [Register, number]): Instruction[] {
    return this.op({ kind: "saved", register, offset: offset - this.#bias });
  }
}

/** Writes the code for those of one recipe's frames that have so many `spareBytes`. Depths start below those. */
export class FrameCode {
  readonly #stack: Register;
  readonly #framePointer: Register;
  /** The depth of the stack pointer at a function's first instruction. */
  readonly #entryDepth: number;
  /** Describes each instruction where it stands. */
  readonly #tell: Describer;

  constructor(private readonly recipe: FrameRecipe, private readonly spareBytes = 0) {
    const { registers, unwinding, saveAreaBytes } = recipe;
    this.#stack = registers.stackPointer;
    this.#framePointer = registers.framePointer;
    this.#entryDepth = saveAreaBytes({ ...NO_SAVES, registers });
    this.#tell = new Describer(recipe, spareBytes, unwinding !== undefined && !unwinding.isSynchronous);
  }

  #copy(target: Register, source: Register): Instruction[] {
    const { registers, general } = this.recipe;
    return target === source ? [] : [make(registers.movesFor(general).copy, target, source)];
  }

  /** `target = base + offset`. */
  add(target: Register, base: Register, offset: number): readonly Instruction[] {
    const { addOffset, addsZero } = this.recipe;
    return offset !== 0 || addsZero ? addOffset(target, base, offset) : this.#copy(target, base);
  }

  /** Moves the stack pointer between two depths. The caller tells the unwinder where it ends up. */
  #moveStack(frame: Frame, from: number, to: number): readonly Instruction[] {
    if (from === to) return [];
    const { stackStep } = this.recipe;
    if (!stackStep) return this.add(this.#stack, this.#stack, from - to);
    const { instructions, added } = stackStep(from - to);
    const reached = from - added;
    if (reached === to) return instructions;
    const told = frame.hasFramePointer ? [] : this.#tell.moved(reached);
    return [...instructions, ...told, ...this.#moveStack(frame, reached, to)];
  }

  #isOneStep(frame: Frame): boolean {
    return !frame.realign && depthOf(frame) <= (this.recipe.oneStepBytes ?? 0);
  }

  /** The depth that the recipe's `save` reaches. */
  #savedDepth(frame: Frame): number {
    if (this.#isOneStep(frame)) return depthOf(frame);
    // A window may be spilled as soon as it is open.
    return this.#hasWindow(frame) ? this.recipe.calleeBytes! : frame.saveBytes;
  }

  #hasWindow({ hasFramePointer }: Frame): boolean {
    return hasFramePointer && this.recipe.window !== undefined;
  }

  /** Like the recipe's `alignDown`, for a copy of the stack pointer. */
  #alignPointer(target: Register, align: number, source: Register): readonly Instruction[] {
    const { alignDown, stackBias } = this.recipe;
    if (!stackBias) return alignDown(target, align, source);
    const scratch = this.recipe.scratch!;
    return [
      ...this.add(scratch, source, stackBias),
      ...alignDown(scratch, align, scratch),
      ...this.add(target, scratch, -stackBias),
    ];
  }

  #savedAt(frame: Frame): readonly (readonly [Register, number])[] {
    return this.recipe.unwinding?.savedAt(frame) ?? [];
  }

  /** How far the stack pointer may move after `save`. */
  #mostLowered(frame: Frame): number {
    return depthOf(frame) - this.#savedDepth(frame) + frame.realign;
  }

  #needsProbing(frame: Frame): boolean {
    const { probes } = this.recipe;
    if (!probes) return false;
    return probes.touch ? this.#mostLowered(frame) > PAGE - UNPROBED : this.#mostLowered(frame) >= PAGE;
  }

  prologue(frame: Frame): readonly Instruction[] {
    const { registers, unwinding, probes } = this.recipe;
    const code = unwinding?.pushesEach ? this.#pushAll(frame) : this.#storeAll(frame);
    if (this.spareBytes > 0) code.unshift(...this.#makeSpareRoom(frame));
    if (this.#needsProbing(frame)) code.push(...this.#lowerByPages(frame));
    else {
      code.push(...frame.realign ? this.#lowerAndRealign(frame) : this.#lower(frame));
      if (probes?.touch && this.#mostLowered(frame) > UNPROBED) code.push(make(probes.touch));
    }
    if (frame.realign && frame.isDynamic) code.push(...this.#copy(registers.basePointer, this.#stack));
    if (frame.globalBase !== undefined) code.push(...this.recipe.window!.setGlobalBase(frame.globalBase));
    if (unwinding?.isSynchronous) code.push(...this.#describeWhole(frame));
    return code;
  }

  #makeSpareRoom(frame: Frame): Instruction[] {
    const { spareBytes, recipe: { returnAddress, probes } } = this;
    const touches = probes?.touch && spareBytes + depthOf(frame) + frame.realign > UNPROBED ? [make(probes.touch)] : [];
    const code: Instruction[] = [];
    for (let done = 0; done < spareBytes; done += SPARE_STEP) {
      const step = Math.min(spareBytes - done, SPARE_STEP);
      if (returnAddress) code.push(...returnAddress.lower(step, done));
      else {code.push(
          ...this.add(this.#stack, this.#stack, -step),
          ...this.#tell.moved(done + step - spareBytes),
          ...touches,
        );}
    }
    return code;
  }

  /** Takes the spare bytes, and the arguments that a return or a tail call pops, off the stack. */
  leave(exit: Instruction, { spareBytes }: Frame): readonly Instruction[] {
    const bytes = spareBytes + exit.form.popsBytes!;
    return this.recipe.returnAddress?.leave(exit, bytes) ?? [...this.add(this.#stack, this.#stack, bytes), exit];
  }

  /** The base pointer is where the prologue left the stack pointer. */
  resetBasePointer(frame: Frame): readonly Instruction[] {
    const { registers: { basePointer }, framePointerDepth } = this.recipe;
    return [
      ...this.add(basePointer, this.#framePointer, framePointerDepth(frame) - depthOf(frame)),
      ...this.#alignPointer(basePointer, frame.realign, basePointer),
    ];
  }

  /** Sets the frame pointer, given the stack pointer's depth. */
  #setFramePointer(frame: Frame, stackDepth: number): Instruction[] {
    const depth = this.recipe.framePointerDepth(frame);
    const set = depth === stackDepth
      ? this.#copy(this.#framePointer, this.#stack)
      : this.add(this.#framePointer, this.#stack, stackDepth - depth);
    return [...set, ...this.#tell.anchor(this.#framePointer, depth)];
  }

  #storeAll(frame: Frame): Instruction[] {
    const depth = this.#savedDepth(frame);
    const { move, stores = [] } = this.recipe.save(frame, depth);
    if (this.#hasWindow(frame)) return [...move, ...this.#describeWindow()];
    const code = [...move, ...depth > 0 ? this.#tell.moved(depth) : [], ...stores];
    for (const place of this.#savedAt(frame)) code.push(...this.#tell.saved(place));
    if (frame.hasFramePointer) code.push(...this.#setFramePointer(frame, depth));
    return code;
  }

  #describeWindow(): Instruction[] {
    const [register, holder] = this.recipe.window!.link;
    return [
      ...this.#tell.anchor(this.#framePointer, 0),
      ...this.#tell.op({ kind: "openWindow" }),
      ...this.#tell.op({ kind: "moved", register, holder }),
    ];
  }

  #pushAll(frame: Frame): Instruction[] {
    const pushes = this.recipe.save(frame, frame.saveBytes).move;
    const code: Instruction[] = [];
    this.#savedAt(frame).forEach((place, i) => {
      const depth = -place[1];
      code.push(pushes[i]);
      if (i === 0 || !frame.hasFramePointer) code.push(...this.#tell.moved(depth));
      code.push(...this.#tell.saved(place));
      if (i === 0 && frame.hasFramePointer) code.push(...this.#setFramePointer(frame, depth));
    });
    return code;
  }

  #lower(frame: Frame): readonly Instruction[] {
    const depth = depthOf(frame);
    const move = this.#moveStack(frame, this.#savedDepth(frame), depth);
    if (move.length === 0 || frame.hasFramePointer) return move;
    return [...move, ...this.recipe.stackStep ? this.#tell.moved(depth) : this.#tell.anchor(this.#stack, depth)];
  }

  /** Requires: a frame pointer, which the unwinder goes by. */
  #lowerAndRealign(frame: Frame): readonly Instruction[] {
    const { scratch, alignDown, isThreeAddress } = this.recipe;
    const stack = this.#stack;
    if (scratch === undefined) return [...this.#lower(frame), ...alignDown(stack, frame.realign, stack)];
    const aim = this.add(scratch, stack, this.#savedDepth(frame) - depthOf(frame));
    if (isThreeAddress) return [...aim, ...this.#alignPointer(stack, frame.realign, scratch)];
    return [...aim, ...alignDown(scratch, frame.realign, scratch), ...this.#copy(stack, scratch)];
  }

  /** While the stack pointer is on its way, the unwinder goes by the register that holds its goal. */
  #lowerByPages(frame: Frame): readonly Instruction[] {
    const { scratch, probes } = this.recipe;
    const bottom = scratch ?? frame.registers.prologueScratch ?? probes!.through!;
    const depth = depthOf(frame);
    const anchor = (register: Register): Instruction[] =>
      frame.hasFramePointer ? [] : this.#tell.anchor(register, depth);
    return [
      ...this.add(bottom, this.#stack, this.#savedDepth(frame) - depth),
      ...frame.realign ? this.#alignPointer(bottom, frame.realign, bottom) : [],
      ...anchor(bottom),
      probes!.descend(bottom),
      ...anchor(this.#stack),
    ];
  }

  /** All that the finished prologue has done, for synchronous tables. */
  #describeWhole(frame: Frame): Instruction[] {
    const tell = new Describer(this.recipe, this.spareBytes, true);
    const savedDepth = this.#savedDepth(frame);
    const ops = savedDepth + this.spareBytes > 0 ? tell.moved(savedDepth) : [];
    for (const place of this.#savedAt(frame)) ops.push(...tell.saved(place));
    if (frame.hasFramePointer) ops.push(...tell.anchor(this.#framePointer, this.recipe.framePointerDepth(frame)));
    else if (depthOf(frame) > savedDepth) ops.push(...tell.moved(depthOf(frame)));
    return ops;
  }

  epilogue(frame: Frame): readonly Instruction[] {
    if (this.recipe.unwinding?.pushesEach) return this.#popAll(frame);
    if (this.#hasWindow(frame)) return [];
    const depth = this.#savedDepth(frame);
    const release = this.#releaseLocals(frame, frame.hasFramePointer && depthOf(frame) > depth);
    const restoring = this.recipe.restore(frame, depth);
    if (release.length + restoring.length === 0) return [];
    return [
      ...this.#tell.op({ kind: "beginEpilogue" }),
      ...release,
      ...frame.hasFramePointer || !this.#isOneStep(frame) ? this.#tell.anchor(this.#stack, depth) : [],
      ...restoring,
      ...restoring.length > 0 ? this.#reset(frame) : [],
    ];
  }

  /** Raises the stack pointer to where `save` left it. It starts from the frame pointer if it must, or is asked to. */
  #releaseLocals(frame: Frame, prefersFramePointer: boolean): readonly Instruction[] {
    const depth = this.#savedDepth(frame);
    return frame.isDynamic || frame.realign || prefersFramePointer
      ? this.add(this.#stack, this.#framePointer, this.recipe.framePointerDepth(frame) - depth)
      : this.#moveStack(frame, depthOf(frame), depth);
  }

  /** The unwinder goes on reading each popped register from the stack, just below its pointer. */
  #popAll(frame: Frame): readonly Instruction[] {
    const { saveBytes, localBytes, hasFramePointer } = frame;
    if (depthOf(frame) === this.#entryDepth && this.spareBytes === 0) return [];
    const code = [...this.#tell.op({ kind: "beginEpilogue" }), ...this.#releaseLocals(frame, false)];
    if (localBytes > 0 && !hasFramePointer) code.push(...this.#tell.moved(saveBytes));
    const places = this.#savedAt(frame);
    this.recipe.restore(frame, saveBytes).forEach((pop, i) => {
      const next = places.at(-2 - i);
      code.push(pop);
      if (!hasFramePointer) code.push(...this.#tell.moved(next ? -next[1] : this.#entryDepth));
    });
    if (hasFramePointer) code.push(...this.#tell.anchor(this.#stack, this.#entryDepth));
    return code;
  }

  #reset(frame: Frame): readonly Instruction[] {
    const ops = this.#tell.anchor(this.#stack, this.#entryDepth);
    for (const [register] of this.#savedAt(frame)) ops.push(...this.#tell.op({ kind: "restored", register }));
    return ops;
  }

  /** The operations that take back the prologue's, or `undefined` if that must run at the entry. */
  resetUnwinding(frame: Frame): readonly Instruction[] | undefined {
    const { unwinding, scratch } = this.recipe;
    if (!unwinding || unwinding.isSynchronous || this.spareBytes > 0) return undefined;
    if (this.#hasWindow(frame) || frame.globalBase !== undefined) return undefined;
    // Code that runs before a late prologue might use the scratch register.
    if (frame.saved.includes(scratch!)) return undefined;
    // Without a scratch register, probing destroys one that may hold a value.
    return scratch === undefined && this.#needsProbing(frame) ? undefined : this.#reset(frame);
  }

  /** The new space lies above the outgoing arguments, which move down with the stack pointer. */
  allocate(space: Register, size: Register, align: number, frame: Frame): readonly Instruction[] {
    const { subtract, alignDown, stackAlign, probes, scratch, isThreeAddress, stackBias = 0 } = this.recipe;
    const outgoingBytes = frame.outgoingBytes + stackBias;
    const top = isThreeAddress ? scratch! : space;
    const code = [...this.add(top, this.#stack, outgoingBytes), subtract(space, size, top)];
    if (align > stackAlign) code.push(...alignDown(space, align, space));
    if (!probes) return [...code, ...this.add(this.#stack, space, -outgoingBytes)];
    const bottom = scratch ?? space;
    code.push(...this.add(bottom, space, -outgoingBytes), probes.descend(bottom));
    if (bottom === space) code.push(...this.add(space, this.#stack, outgoingBytes));
    return code;
  }
}
