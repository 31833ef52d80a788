/**
 * A frame from a few parts. The target says how registers are saved and how a number is added to one. This adds the
 * locals, the frame pointer, realignment, dynamic allocation, stack probes, slots that are out of reach, and call frame
 * information.
 *
 * With probes, no frame steps over a guard page: at a call, the stack has been touched within `UNPROBED` bytes of its
 * pointer, and larger moves go a page or less at a time.
 *
 * @module
 */

import { Op } from "../../core/dag/op.ts";
import type { ValueType } from "../../core/dag/value_type.ts";
import { type Displacement, displacement, type Instruction, make, type Operand } from "../../core/machine/code.ts";
import { address, def, earlyDef, type Form, form, immediate, type OffsetRange, use } from "../../core/machine/form.ts";
import type { Frame, FrameLowering, RegisterFile } from "../../core/machine/machine.ts";
import { NO_REGISTER, type Register, type RegisterClass } from "../../core/machine/register.ts";
import { fits } from "../../core/pattern/expressions.ts";
import { at, emit, type Pattern, pattern } from "../../core/pattern/pattern.ts";
import { constant, named, tree, typed } from "../../core/pattern/term.ts";
import { add } from "../../core/pattern/trees.ts";
import { c, n, s, x } from "./vocabulary.ts";

/** The three operands of an address that is a register and an offset. */
export function offsetFrom(base: Register, offset: number): Operand[] {
  return [base, NO_REGISTER, displacement({ offset })];
}

/** What a target says about its frames. */
export interface FrameRecipe extends Pick<FrameLowering, "saveAreaBytes" | "framePointerDepth" | "calleeBytes"> {
  /** The machine's registers. */
  readonly registers: RegisterFile;
  /** The class that holds pointers. */
  readonly general: RegisterClass;
  /** A pointer's type. */
  readonly pointer: ValueType;
  /** The convention's. */
  readonly stackAlign: number;
  /** A register that is never allocated. It is needed for probes, and if any form has `offsets`. */
  readonly scratch?: Register;
  /** `target = base + offset`, for any offset. It keeps the flags unless it moves the stack pointer, and may use the scratch register. */
  readonly addOffset: (target: Register, base: Register, offset: number) => readonly Instruction[];
  /** `target -= amount`. */
  readonly subtract: (target: Register, amount: Register) => Instruction;
  /** Rounds a register down to a power of two. */
  readonly alignDown: (target: Register, align: number) => readonly Instruction[];
  /** Lowers the stack pointer to `bytes` below where it was before the call, and fills the save area. `stores` follow the move. */
  readonly save: (
    frame: Frame,
    bytes: number,
  ) => { readonly move: readonly Instruction[]; readonly stores?: readonly Instruction[] };
  /** Undoes `save`. */
  readonly restore: (frame: Frame, bytes: number) => readonly Instruction[];
  /** A frame of up to this size is made by `save` alone. Otherwise `bytes` is just the save area. */
  readonly oneStepBytes?: number;
  /** Where the return address is, from the frame pointer. */
  readonly returnAddressAt: (frame: Frame) => number;
  /** `descend` lowers the stack pointer to the scratch register, touching each page. `touch` reads at the stack pointer. */
  readonly probes?: { readonly descend: Form; readonly touch: Form };
  /** For DWARF's call frame information. Without it there is none, and the prologue is always at the entry. */
  readonly dwarf?: {
    /** DWARF's number for a register. */
    readonly column: (register: Register) => number;
    /** Each saved register's offset from the stack pointer before the call. */
    readonly savedAt: (frame: Frame) => readonly (readonly [Register, number])[];
    /** How far above that stack pointer the canonical frame address is. */
    readonly bias?: number;
  };
  /** Directives of some other kind that describe the finished prologue. */
  readonly describe?: (frame: Frame) => readonly Instruction[];
}

/** A target's frames, and the patterns for what depends on them. */
export interface StandardFrame {
  /** For the machine's `frame`. */
  readonly lowering: FrameLowering;
  /** For the addresses of slots, dynamic allocation, and the stack's intrinsics. */
  readonly patterns: readonly Pattern[];
}

const PAGE = 4096;
const UNPROBED = 1024;

const directive = (text: string, count: number): Form => form(text, Array(count).fill(immediate), { size: 0 });
const CFA = directive(".cfi_def_cfa {0}, {1}", 2);
const CFA_OFFSET = directive(".cfi_def_cfa_offset {0}", 1);
const SAVED_AT = directive(".cfi_offset {0}, {1}", 2);
const RESTORED = directive(".cfi_restore {0}", 1);
const REMEMBER = directive(".cfi_remember_state", 0);

function reaches({ least, most, step = 1, withIndex }: OffsetRange, offset: number, hasIndex: boolean): boolean {
  return offset === 0 || offset >= least && offset <= most && offset % step === 0 && (!hasIndex || withIndex === true);
}

class Frames {
  readonly #stack: Register;
  /** Takes the stack pointer's next value while that is being worked out. */
  readonly #mover: Register;

  constructor(private readonly recipe: FrameRecipe) {
    this.#stack = recipe.registers.stackPointer;
    this.#mover = recipe.scratch ?? this.#stack;
  }

  add(target: Register, base: Register, offset: number): readonly Instruction[] {
    if (offset !== 0) return this.recipe.addOffset(target, base, offset);
    return target === base ? [] : [make(this.recipe.registers.movesFor(this.recipe.general).copy, target, base)];
  }

  #note(form: Form, ...values: number[]): Instruction[] {
    return this.recipe.dwarf ? [make(form, ...values.map(BigInt))] : [];
  }

  /** The register is now `depth` bytes below the stack pointer before the call. */
  #anchor(register: Register, depth: number): Instruction[] {
    const { dwarf } = this.recipe;
    return dwarf ? this.#note(CFA, dwarf.column(register), depth + (dwarf.bias ?? 0)) : [];
  }

  #firstStep({ saveBytes, localBytes, realign }: Frame): number {
    return !realign && saveBytes + localBytes <= (this.recipe.oneStepBytes ?? 0) ? saveBytes + localBytes : saveBytes;
  }

  #lower(frame: Frame, bytes: number): readonly Instruction[] {
    const { probes, alignDown } = this.recipe;
    const { realign, hasFramePointer } = frame;
    const depth = frame.saveBytes + frame.localBytes;
    const anchor = (register: Register): Instruction[] => hasFramePointer ? [] : this.#anchor(register, depth);
    const aim = [...this.add(this.#mover, this.#stack, -bytes), ...realign ? alignDown(this.#mover, realign) : []];
    if (probes && bytes + realign > PAGE - UNPROBED) {
      return [...aim, ...anchor(this.#mover), make(probes.descend), ...anchor(this.#stack)];
    }
    const move = realign
      ? [...aim, ...this.add(this.#stack, this.#mover, 0)]
      : this.add(this.#stack, this.#stack, -bytes);
    return [
      ...move,
      ...bytes > 0 ? anchor(this.#stack) : [],
      ...probes && bytes + realign > UNPROBED ? [make(probes.touch)] : [],
    ];
  }

  prologue(frame: Frame): readonly Instruction[] {
    const { registers: { framePointer, basePointer }, dwarf, save, framePointerDepth, describe } = this.recipe;
    const first = this.#firstStep(frame);
    const bias = dwarf?.bias ?? 0;
    const { move, stores = [] } = save(frame, first);
    const code = [...move, ...first > 0 ? this.#note(CFA_OFFSET, first + bias) : [], ...stores];
    for (const [register, offset] of dwarf?.savedAt(frame) ?? []) {
      code.push(...this.#note(SAVED_AT, dwarf!.column(register), offset - bias));
    }
    if (frame.hasFramePointer) {
      const depth = framePointerDepth(frame);
      code.push(...this.add(framePointer, this.#stack, first - depth), ...this.#anchor(framePointer, depth));
    }
    code.push(...this.#lower(frame, frame.saveBytes + frame.localBytes - first));
    if (frame.realign && frame.isDynamic) code.push(...this.add(basePointer, this.#stack, 0));
    return [...code, ...describe?.(frame) ?? []];
  }

  epilogue(frame: Frame): readonly Instruction[] {
    const { registers, restore, framePointerDepth } = this.recipe;
    const first = this.#firstStep(frame);
    const rest = frame.saveBytes + frame.localBytes - first;
    const restoring = restore(frame, first);
    const release = frame.isDynamic || frame.realign || frame.hasFramePointer && rest > 0
      ? this.add(this.#stack, registers.framePointer, framePointerDepth(frame) - first)
      : this.add(this.#stack, this.#stack, rest);
    if (release.length + restoring.length === 0) return [];
    const anchor = frame.hasFramePointer || rest > 0 ? this.#anchor(this.#stack, first) : [];
    return [
      ...this.#note(REMEMBER),
      ...release,
      ...anchor,
      ...restoring,
      ...restoring.length > 0 ? this.forget(frame) : [],
    ];
  }

  forget(frame: Frame): readonly Instruction[] {
    const { dwarf } = this.recipe;
    const saved = dwarf?.savedAt(frame) ?? [];
    return [
      ...this.#anchor(this.#stack, 0),
      ...saved.flatMap(([register]) => this.#note(RESTORED, dwarf!.column(register))),
    ];
  }

  /** The new space lies above the outgoing arguments, which move down with the stack pointer. */
  allocate(space: Register, size: Register, align: number, { outgoingBytes }: Frame): readonly Instruction[] {
    const { subtract, alignDown, stackAlign, probes } = this.recipe;
    return [
      ...this.add(space, this.#stack, outgoingBytes),
      subtract(space, size),
      ...align > stackAlign ? alignDown(space, align) : [],
      ...this.add(probes ? this.#mover : this.#stack, space, -outgoingBytes),
      ...probes ? [make(probes.descend)] : [],
    ];
  }

  withinReach({ form, operands, position }: Instruction): readonly Instruction[] | undefined {
    const { offsets, firstDisplacement: last } = form;
    if (!offsets) return undefined;
    const place = operands[last] as Displacement;
    const { offset } = place;
    const hasIndex = operands[last - 1] !== NO_REGISTER;
    if (reaches(offsets, offset, hasIndex)) return undefined;
    const low = offset & (1 << 32 - Math.clz32(offsets.most)) - 1;
    const kept = reaches(offsets, low, hasIndex) ? low : 0;
    const near = operands.with(last - 2, this.#mover).with(last, displacement({ ...place, offset: kept }));
    return [...this.add(this.#mover, operands[last - 2] as Register, offset - kept), {
      form,
      operands: near,
      position,
    }];
  }
}

/** Builds a target's frames from its recipe. */
export function standardFrame(recipe: FrameRecipe): StandardFrame {
  const {
    general,
    pointer,
    registers: { stackPointer, framePointer, movesFor },
    saveAreaBytes,
    framePointerDepth,
    calleeBytes,
  } = recipe;
  const frames = new Frames(recipe);
  const expansions = new Map<Form, (operands: readonly Operand[], frame: Frame) => readonly Instruction[]>();

  /** Stands for its instructions until the frame is known. */
  function standIn(
    name: string,
    specs: Parameters<typeof form>[1],
    expand: (operands: never, frame: Frame) => readonly Instruction[],
  ): Form {
    const holes = specs.map((_, i) => `{${i}}`).join(", ");
    const made = form(`${name} ${holes}`, specs, {
      needsFramePointer: name !== "address",
      writesFlags: name === "allocate",
      takesAddress: name === "address",
    });
    expansions.set(made, expand as (operands: readonly Operand[], frame: Frame) => readonly Instruction[]);
    return made;
  }

  const addressOf = standIn(
    "address",
    [def(general), address(general)],
    ([target, base, , { offset }]: [Register, Register, Register, Displacement]) => frames.add(target, base, offset),
  );
  const allocate = standIn(
    "allocate",
    [earlyDef(general), use(general), immediate],
    ([space, size, align]: [Register, Register, bigint], frame) => frames.allocate(space, size, Number(align), frame),
  );
  const reading = (name: string, source: Register): Form =>
    standIn(name, [def(general)], ([target]: [Register]) => frames.add(target, source, 0));
  const restore = standIn("restore-stack", [use(general)], ([saved]: [Register]) => frames.add(stackPointer, saved, 0));
  const returnAddress = standIn(
    "return-address",
    [def(general)],
    (
      [target]: [Register],
      frame,
    ) => [make(movesFor(general).load, target, ...offsetFrom(framePointer, recipe.returnAddressAt(frame)))],
  );
  const slot = named(s, tree(Op.slot, []));
  return {
    lowering: {
      saveAreaBytes,
      framePointerDepth,
      calleeBytes,
      prologue: (frame) => frames.prologue(frame),
      epilogue: (frame) => frames.epilogue(frame),
      forget: recipe.dwarf && ((frame) => frames.forget(frame)),
      finish: (instruction, frame) =>
        expansions.get(instruction.form)?.(instruction.operands, frame) ?? frames.withinReach(instruction),
    },
    patterns: [
      pattern(slot, emit(addressOf, at({ base: s }))),
      pattern(add(slot, constant(c)), emit(addressOf, at({ base: s, offset: c })), { when: fits(c, 31), priority: 2 }),
      pattern(typed(pointer, tree(Op.dynamicAlloca, [x], n)), emit(allocate, x, n)),
      pattern(typed(pointer, tree(Op.stackSave, [])), emit(reading("save-stack", stackPointer))),
      pattern(tree(Op.stackRestore, [x]), emit(restore, x)),
      pattern(typed(pointer, tree(Op.frameAddress, [])), emit(reading("frame-address", framePointer))),
      pattern(typed(pointer, tree(Op.returnAddress, [])), emit(returnAddress)),
    ],
  };
}
