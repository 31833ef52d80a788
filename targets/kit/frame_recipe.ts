/**
 * What a target says about its frames, for `standardFrame`.
 *
 * @module
 */

import type { ValueType } from "../../core/dag/value_type.ts";
import type { Instruction } from "../../core/machine/code.ts";
import type { Form } from "../../core/machine/form.ts";
import type { Frame, FrameLowering, RegisterFile, RegisterWindow } from "../../core/machine/machine.ts";
import type { Register, RegisterClass } from "../../core/machine/register.ts";

/** How a machine touches the stack, so that no frame steps over a guard page. */
export interface StackProbes {
  /** Lowers the stack pointer to `bottom`, touching each page. `bottom` is the scratch register, if there is one. */
  readonly descend: (bottom: Register) => Instruction;
  /** Reads at the stack pointer. It is left out where a call does as much, by pushing its return address. */
  readonly touch?: Form;
  /** A register that a prologue may destroy, on a machine that has no scratch register. */
  readonly through?: Register;
}

/** What the unwinder must know of a machine's frames. */
export interface FrameUnwinding {
  /** Each saved register, with its offset from the stack pointer before the call. */
  readonly savedAt: (frame: Frame) => readonly (readonly [Register, number])[];
  /** How far above the stack pointer before the call the canonical frame address is. */
  readonly cfaBias?: number;
  /**
   * Each instruction of `save` pushes one register of `savedAt`, in order, and each of `restore` pops one. The frame
   * pointer is pushed first.
   */
  readonly pushesEach?: boolean;
  /** The tables hold only at calls, and describe a function's whole prologue at once. That then runs at the entry. */
  readonly isSynchronous?: boolean;
}

/** Moves the stack pointer while the return address is on top of the stack, so that the address stays on top. */
export interface PushedReturnAddress {
  /** Goes down by `bytes`, after it has gone down by `before` since the entry. It tells the unwinder. */
  readonly lower: (bytes: number, before: number) => readonly Instruction[];
  /** Goes up by `bytes`, and then does what this return or tail call does. */
  readonly leave: (exit: Instruction, bytes: number) => readonly Instruction[];
}

/** A machine's register windows. The recipe's `save` opens one if the frame `hasFramePointer`. */
export interface WindowRecipe extends RegisterWindow {
  /** Where a call leaves its return address, and where that is once the callee's window is open. */
  readonly link: readonly [outer: Register, inner: Register];
  /** What stands for a return or a tail call in a function that has a window. It closes that, in place of an epilogue. */
  readonly closing: (exit: Instruction) => Instruction;
  /** Puts the address of the GOT in a register. */
  readonly setGlobalBase: (register: Register) => readonly Instruction[];
}

/** The parts that a target's frames are made from. */
export interface FrameRecipe
  extends Pick<FrameLowering, "saveAreaBytes" | "framePointerDepth" | "calleeBytes" | "redZoneBytes" | "shortReach"> {
  /** The machine's registers. */
  readonly registers: RegisterFile;
  /** The class that holds pointers. */
  readonly general: RegisterClass;
  /** A pointer's type. */
  readonly pointer: ValueType;
  /** What the calling convention aligns the stack to. */
  readonly stackAlign: number;
  /** As in `FrameLowering`. It needs a scratch register. */
  readonly stackBias?: number;
  /** Set if the machine has register windows. They are spilled to the `calleeBytes`. */
  readonly window?: WindowRecipe;
  /** A register that is never allocated. It is needed if any offset can be out of an instruction's reach. */
  readonly scratch?: Register;

  /** `target = base + offset`, for any offset. It keeps the flags unless it moves the stack pointer, and may use the scratch register. */
  readonly addOffset: (target: Register, base: Register, offset: number) => readonly Instruction[];
  /** `addOffset` is also used for an offset of zero, and not a copy. */
  readonly addsZero?: boolean;
  /**
   * Starts to add `bytes` to the stack pointer, and says how many it has added; the unwinder hears of each such step.
   * Without this, `addOffset` moves the stack pointer at once.
   */
  readonly stackStep?: (bytes: number) => { readonly instructions: readonly Instruction[]; readonly added: number };
  /** `target = source - amount`. The source is the target, unless the machine `isThreeAddress`. */
  readonly subtract: (target: Register, amount: Register, source: Register) => Instruction;
  /** `target = source`, rounded down to a power of two. The source is the target, unless the machine `isThreeAddress`. */
  readonly alignDown: (target: Register, align: number, source: Register) => readonly Instruction[];
  /** `subtract` and `alignDown` can take the scratch register as their source. */
  readonly isThreeAddress?: boolean;
  /**
   * How much of its address's offset an instruction keeps, if it cannot hold it all. The rest is added to the base in
   * the scratch register. By default the form's `offsets` decide.
   */
  readonly keptOffset?: (instruction: Instruction, frame: Frame) => number | undefined;

  /** Lowers the stack pointer to `bytes` below where it was before the call, and fills the save area. `stores` follow the move. */
  readonly save: (
    frame: Frame,
    bytes: number,
  ) => { readonly move: readonly Instruction[]; readonly stores?: readonly Instruction[] };
  /** Undoes `save`. */
  readonly restore: (frame: Frame, bytes: number) => readonly Instruction[];
  /** Only where a call pushes its return address, and some convention's callees pop their arguments. */
  readonly returnAddress?: PushedReturnAddress;
  /** A frame of up to this size is made by `save` alone. For a larger one, `save` makes just the save area. */
  readonly oneStepBytes?: number;
  /** Where the return address is, from the frame pointer. A window has it in a register instead. */
  readonly returnAddressAt?: (frame: Frame) => number;
  /** How the stack is probed. Without this, it is not. */
  readonly probes?: StackProbes;
  /** What the unwinder is told. Without this it is told nothing, and the prologue always runs at the entry. */
  readonly unwinding?: FrameUnwinding;
}
