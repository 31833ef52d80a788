/**
 * Which pointers a frame needs. The answer rests only on what allocation leaves alone (calls,
 * instructions that need a frame pointer, and slots other than spills), so it is the same before and after.
 *
 * @module
 */

import type { Code } from "../../../core/machine/code.ts";
import type { Frame } from "../../../core/machine/machine.ts";
import type { Register } from "../../../core/machine/register.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { isNaked, type NativeLowering } from "../../../core/target/target.ts";
import { realignmentFor } from "./stack_alignment.ts";
import { refuseLostPointers } from "./lost_pointers.ts";

export type FrameShape = Pick<Frame, "hasCalls" | "hasFramePointer" | "isDynamic" | "realign">;

/** What a function's instructions ask of its frame. */
export interface FrameNeeds {
  readonly hasCalls: boolean;
  readonly isDynamic: boolean;
  /** They need a register window, which brings a frame pointer. */
  readonly opensWindow?: boolean;
}

interface Findings extends FrameNeeds {
  readonly hasAssembly: boolean;
  /** Some call has the trait of this name. */
  readonly mayLosePointers: boolean;
}

/** As with llc, the option serves only the functions that do not say. */
function framePointerPolicy({ function: owner, options }: NativeLowering): string {
  return owner.signature.attributes.get("frame-pointer") ?? options.framePointer ?? "none";
}

export function frameShape(needs: FrameNeeds, { slots }: Code, lowering: NativeLowering): FrameShape {
  const { hasCalls, isDynamic } = needs;
  let mostAligned = 0;
  for (let i = 0; i < slots.length; i++) {
    const { kind, align } = slots[i];
    if (align > mostAligned && (kind === "local" || kind === "outgoing")) mostAligned = align;
  }
  const realign = realignmentFor(mostAligned, isDynamic, lowering);
  const policy = framePointerPolicy(lowering);
  const isAsked = policy === "all" || needs.opensWindow === true ||
    hasCalls && (lowering.target.abi.chainsFrames || policy.startsWith("non-leaf")) === true;
  return { hasCalls, hasFramePointer: isAsked || isDynamic || realign > 0, isDynamic, realign };
}

/** Locals are then at no fixed distance from either the stack pointer or the frame pointer. */
export function needsBasePointer(shape: FrameShape): boolean {
  return shape.isDynamic && shape.realign > 0;
}

/** Whether a scalable vector is spilled is not known before allocation. */
function mayNeedScaledSlots({ virtuals, slots }: Code, { target }: NativeLowering): boolean {
  return target.machine.registers.scaledSaves !== undefined || slots.some(({ isScaled }) => isScaled) ||
    virtuals.some((each) => each.class.scaledBytes !== undefined);
}

/** The registers that the platform and the frame withhold from the allocator. */
export function reservedRegisters(
  code: Code,
  lowering: NativeLowering,
  needs: Findings = findNeeds(code),
): readonly Register[] {
  const { framePointer, basePointer, calleeSaved } = lowering.target.machine.registers;
  const { reserved = [], reservedArguments, chainsFrames } = lowering.target.abi;
  if (isNaked(lowering)) return reserved;
  const mayScale = lowering.target.machine.scaledFrame !== undefined && mayNeedScaledSlots(code, lowering);
  const shape = frameShape(mayScale ? { hasCalls: needs.hasCalls, isDynamic: true } : needs, code, lowering);
  const withheld = [...reserved];
  const policy = framePointerPolicy(lowering);
  // A profiler may walk the chain of frames at any moment, even from a function that adds no link to it.
  const keepsChain = chainsFrames || policy === "reserved" || policy === "non-leaf";
  if (shape.hasFramePointer || keepsChain) withheld.push(framePointer);
  if (needsBasePointer(shape)) withheld.push(basePointer);
  const { window } = lowering.target.machine.frame;
  if (window) withheld.push(window.globalBase.register);
  if (reservedArguments) refuseReservedArguments(code, lowering);
  if (shape.hasFramePointer && (needs.mayLosePointers || !calleeSaved.includes(basePointer))) {
    refuseLostPointers(code, needsBasePointer(shape), lowering);
  }
  return withheld;
}

function refuseReservedArguments({ blocks }: Code, { target }: NativeLowering): void {
  const { reserved, reservedArguments } = target.abi;
  for (const { form, position } of blocks.flatMap(({ instructions }) => instructions)) {
    if (form.isInlineAssembly) continue;
    const isNamed = (register: Register): boolean =>
      form.operands.some((spec) => "fixed" in spec && spec.fixed === register);
    const isCall = form.control === "call" || form.isTailCall;
    const needed = reserved!.find(isNamed) ?? (isCall ? reservedArguments![0] : undefined);
    if (needed === undefined) continue;
    const name = target.machine.registers.nameOf(needed);
    refuse(`Cannot compile this: calls need ${name}, which is reserved`, position);
  }
}

export function findNeeds({ blocks }: Code): Findings {
  let hasCalls = false;
  let isDynamic = false;
  let hasAssembly = false;
  let mayLosePointers = false;
  for (let block = 0; block < blocks.length; block++) {
    const { instructions } = blocks[block];
    for (let i = 0; i < instructions.length; i++) {
      const { form } = instructions[i];
      if (form.control === "call") {
        hasCalls = true;
        if (form.mayLosePointers) mayLosePointers = true;
      }
      if (form.needsFramePointer) isDynamic = true;
      if (form.isInlineAssembly) hasAssembly = true;
    }
  }
  return { hasCalls, isDynamic, hasAssembly, mayLosePointers };
}
