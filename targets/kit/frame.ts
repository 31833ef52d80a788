/**
 * A frame from a few parts. The target says how registers are saved and how a number is added to one. This adds the
 * locals, the frame pointer, realignment, dynamic allocation, stack probes, slots that are out of reach, and unwind
 * operations.
 *
 * @module
 */

import { Op } from "../../core/dag/op.ts";
import {
  type Displacement,
  displacement,
  type Instruction,
  make,
  makeAt,
  type Operand,
} from "../../core/machine/code.ts";
import { address, def, earlyDef, type Form, form, immediate, type OffsetRange, use } from "../../core/machine/form.ts";
import type { Frame, FrameLowering } from "../../core/machine/machine.ts";
import { NO_REGISTER, type Register } from "../../core/machine/register.ts";
import { fits } from "../../core/pattern/expressions.ts";
import { at, emit, type Pattern, pattern } from "../../core/pattern/pattern.ts";
import { constant, named, tree, typed } from "../../core/pattern/term.ts";
import { add } from "../../core/pattern/trees.ts";
import { listFrom } from "../../core/support/tables.ts";
import { FrameCode } from "./frame_code.ts";
import type { FrameRecipe } from "./frame_recipe.ts";
import { c, n, s, x } from "./vocabulary.ts";

/** The three operands of an address that is a register and an offset. */
export function offsetFrom(base: Register, offset: number): Operand[] {
  return [base, NO_REGISTER, displacement({ offset })];
}

/** A target's frames, and the patterns for what depends on them. */
export interface StandardFrame {
  /** For the machine's `frame`. */
  readonly lowering: FrameLowering;
  /** The patterns for the addresses of slots, dynamic allocation, and the stack's intrinsics. */
  readonly patterns: readonly Pattern[];
  /** All those patterns but the ones for the addresses of slots, for a target that has its own. */
  readonly stackPatterns: readonly Pattern[];
  /** Puts a slot's address, plus any offset, in a register. */
  readonly addressOf: Form;
}

/** Gives the instructions that a pseudo-instruction stands for, once the frame is known. */
type Expansion = (operands: readonly Operand[], frame: Frame) => readonly Instruction[];

function reaches({ least, most, step = 1, withIndex }: OffsetRange, offset: number, hasIndex: boolean): boolean {
  return offset === 0 || offset >= least && offset <= most && offset % step === 0 && (!hasIndex || withIndex === true);
}

/** An instruction that its form's `offsets` do not reach with keeps its offset's low bits, if it can hold those. */
function keptWithinRange({ form: { offsets, firstDisplacement: last }, operands }: Instruction): number | undefined {
  if (!offsets) return undefined;
  const { offset } = operands[last] as Displacement;
  const hasIndex = operands[last - 1] !== NO_REGISTER;
  if (reaches(offsets, offset, hasIndex)) return undefined;
  const low = offset & (1 << 32 - Math.clz32(offsets.most)) - 1;
  return reaches(offsets, low, hasIndex) ? low : 0;
}

/** The same instruction with no traits, so that no peephole moves an access across it. */
function opaque({ template, operands }: Form): Form {
  return form(template, operands);
}

/** What depends on nothing but a frame's shape. */
interface FrameEnds {
  readonly frame: Frame;
  readonly prologue: readonly Instruction[];
  readonly epilogue: readonly Instruction[];
  readonly reset: readonly Instruction[] | undefined;
}

const MOST_REMEMBERED = 512;

function hashOf({ saved, localBytes }: Frame): number {
  let hash = localBytes % 0x10000;
  for (let i = 0; i < saved.length; i++) hash = hash * 31 + saved[i] & 0xffffff;
  return hash;
}

function isSameFrame(a: Frame, b: Frame): boolean {
  for (const key in a) if (key !== "saved" && a[key as keyof Frame] !== b[key as keyof Frame]) return false;
  return a.saved.length === b.saved.length && a.saved.every((register, i) => register === b.saved[i]);
}

/** Most functions of a program have one of a few frames, so the code for recent ones is kept. */
function remembering(recipe: FrameRecipe, usual: FrameCode): (frame: Frame) => FrameEnds {
  const known = new Map<number, FrameEnds[]>();
  let count = 0;
  let lastFrame: Frame | undefined;
  let last: FrameEnds | undefined;

  function remember(frame: Frame, hash: number): FrameEnds {
    const code = frame.spareBytes > 0 ? new FrameCode(recipe, frame.spareBytes) : usual;
    const ends = {
      frame,
      prologue: listFrom(code.prologue(frame)),
      epilogue: listFrom(code.epilogue(frame)),
      reset: code.resetUnwinding(frame),
    };
    count++;
    if (count % MOST_REMEMBERED === 0) known.clear();
    known.set(hash, [ends, ...known.get(hash) ?? []]);
    return ends;
  }

  return (frame) => {
    if (frame === lastFrame) return last!;
    const hash = hashOf(frame);
    last = known.get(hash)?.find((ends) => isSameFrame(ends.frame, frame)) ?? remember(frame, hash);
    lastFrame = frame;
    return last;
  };
}

/** Builds a target's frames from its recipe. */
export function standardFrame(recipe: FrameRecipe): StandardFrame {
  const { general, pointer, scratch, window, stackBias, keptOffset = keptWithinRange } = recipe;
  const { stackPointer, framePointer, movesFor } = recipe.registers;
  const code = new FrameCode(recipe);
  const codeFor = remembering(recipe, code);
  const copy = opaque(movesFor(general).copy);
  const load = opaque(movesFor(general).load);

  const framed = { needsFramePointer: true };
  const addressOf = form("address {0}, {1}", [def(general), address(general)], { takesAddress: true });
  const space = recipe.isThreeAddress ? def(general) : earlyDef(general);
  const allocate = form("allocate {0}, {1}, {2}", [space, use(general), immediate], {
    ...framed,
    writesFlags: true,
    allocatesStack: true,
  });
  const saveStack = form("save-stack {0}", [def(general)], framed);
  const restoreStack = form("restore-stack {0}", [use(general)], framed);
  const frameAddress = form("frame-address {0}", [def(general)], framed);
  const returnAddress = form("return-address {0}", [def(general)], framed);
  const expansions = new Map<Form, Expansion>([
    [
      allocate,
      ([space, size, align], frame) => code.allocate(space as Register, size as Register, Number(align), frame),
    ],
    [saveStack, ([target]) => [make(copy, target, stackPointer)]],
    [restoreStack, ([saved]) => [make(copy, stackPointer, saved)]],
    [
      frameAddress,
      ([target]) =>
        stackBias ? code.add(target as Register, framePointer, stackBias) : [make(copy, target, framePointer)],
    ],
    [
      returnAddress,
      (
        [target],
        frame,
      ) => [
        window
          ? make(copy, target, window.link[1])
          : make(load, target, ...offsetFrom(framePointer, recipe.returnAddressAt!(frame))),
      ],
    ],
  ]);

  function finish(instruction: Instruction, frame: Frame): readonly Instruction[] | undefined {
    const { form, operands, position } = instruction;
    if (form.needsFramePointer) {
      // The outgoing area lasts from one call to the next, so what a callee pops is taken back.
      if (form.popsBytes) return [instruction, ...code.add(stackPointer, stackPointer, -form.popsBytes)];
      const expand = expansions.get(form);
      if (expand) return expand(operands, frame);
    }
    const last = form.firstDisplacement;
    if (last < 0) return undefined;
    const base = operands[last - 2] as Register;
    const place = operands[last] as Displacement;
    if (form === addressOf) return code.add(operands[0] as Register, base, place.offset);
    const kept = keptOffset(instruction, frame);
    if (kept === undefined) return undefined;
    const near = operands.with(last - 2, scratch!).with(last, displacement({ ...place, offset: kept }));
    return [...code.add(scratch!, base, place.offset - kept), makeAt(position, form, ...near)];
  }

  function finishInWindow(instruction: Instruction, frame: Frame): readonly Instruction[] | undefined {
    const closes = frame.hasFramePointer && instruction.form.control === "return";
    return closes ? [window!.closing(instruction)] : finish(instruction, frame);
  }

  const slot = named(s, tree(Op.slot, []));
  const stackPatterns = [
    pattern(typed(pointer, tree(Op.dynamicAlloca, [x], n)), emit(allocate, x, n)),
    pattern(typed(pointer, tree(Op.stackSave, [])), emit(saveStack)),
    pattern(tree(Op.stackRestore, [x]), emit(restoreStack, x)),
    pattern(typed(pointer, tree(Op.frameAddress, [])), emit(frameAddress)),
    pattern(typed(pointer, tree(Op.returnAddress, [])), emit(returnAddress)),
  ];
  return {
    lowering: {
      saveAreaBytes: recipe.saveAreaBytes,
      framePointerDepth: recipe.framePointerDepth,
      cfaBias: recipe.unwinding && !recipe.unwinding.isSynchronous ? recipe.unwinding.cfaBias ?? 0 : undefined,
      calleeBytes: recipe.calleeBytes,
      linksFrames: window && true,
      stackBias,
      window,
      redZoneBytes: recipe.redZoneBytes,
      shortReach: recipe.shortReach,
      prologue: (frame) => codeFor(frame).prologue,
      epilogue: (frame) => codeFor(frame).epilogue,
      leave: (exit, frame) => code.leave(exit, frame),
      resetBasePointer: (frame) => code.resetBasePointer(frame),
      resetUnwinding: (frame) => codeFor(frame).reset,
      finish: window ? finishInWindow : finish,
    },
    patterns: [
      pattern(slot, emit(addressOf, at({ base: s }))),
      pattern(add(slot, constant(c)), emit(addressOf, at({ base: s, offset: c })), { when: fits(c, 31), priority: 2 }),
      ...stackPatterns,
    ],
    stackPatterns,
    addressOf,
  };
}
