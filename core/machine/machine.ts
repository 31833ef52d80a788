/**
 * What the native back end needs to know about a machine.
 *
 * @module
 */

import type { LinkSymbol } from "../object/symbol.ts";
import type { Lowering, NativeLowering } from "../target/target.ts";
import type { Code, Displacement, Instruction, MachineBlock, Operand, PoolConstant } from "./code.ts";
import type { Directives } from "./directives.ts";
import type { Encoding } from "./encoding.ts";
import type { Form } from "./form.ts";
import type { Register, RegisterClass, RegisterSet } from "./register.ts";

/** The instructions that move a class's values. None touches the flags. */
export interface Moves {
  /** Operands: destination, source. */
  readonly copy: Form;
  /** Operands: destination, address. */
  readonly load: Form;
  /** Operands: source, address. */
  readonly store: Form;
}

/** The registers that have a role, and how values move between them and memory. */
export interface RegisterFile {
  readonly movesFor: (registers: RegisterClass) => Moves;
  /** In the order in which a prologue saves them. */
  readonly calleeSaved: readonly Register[];
  /** A register window keeps those, so using one costs no save. */
  readonly savesForFree?: boolean;
  /** The registers that make an instruction longer. The greedy allocator leaves them to the values that are least used. */
  readonly lengthening?: readonly Register[];
  /** The frame saves all of each vector register in `calleeSaved`, where usually it saves only the low part. */
  readonly savesWholeVectors?: boolean;
  /** A frame that can do so saves whole pairs from this list, each below the one before it and all below its record. */
  readonly savedPairs?: readonly (readonly [upper: Register, lower: Register])[];
  /** A register for the prologue to work in, where its usual one holds a value. If it is callee-saved, it is always saved. */
  readonly prologueScratch?: Register;
  /** The scalable registers that a function must keep whole, given those that it or its callees write. */
  readonly scaledSaves?: (written: RegisterSet, hasCalls: boolean) => readonly (readonly [Register, RegisterClass])[];
  readonly stackPointer: Register;
  /** Withheld from the allocator when the function needs a frame pointer. */
  readonly framePointer: Register;
  /** Withheld when the frame is both realigned and of varying size. */
  readonly basePointer: Register;
  readonly nameOf: (register: Register) => string;
}

/**
 * A laid-out frame. From high addresses to low: incoming arguments, the save area, locals and spills,
 * dynamic allocations, outgoing arguments.
 */
export interface Frame {
  /** The machine's registers, as the function's convention uses them. */
  readonly registers: RegisterFile;
  /** The callee-saved registers that the function writes, the frame pointer aside. */
  readonly saved: readonly Register[];
  /** From the stack pointer before the call down to the end of the save area: what `saveAreaBytes` said. */
  readonly saveBytes: number;
  /** The top of the save area, where arguments that came in registers are stored next to those on the stack. */
  readonly homeBytes: number;
  /**
   * Room below the incoming arguments, for tail calls that pass more. The prologue makes it first, and the rest of the
   * frame is laid out as if the caller had passed that much more.
   */
  readonly spareBytes: number;
  /** How much further the prologue lowers the stack pointer. */
  readonly localBytes: number;
  /** The part of that which stays below dynamic allocations; a multiple of the stack's alignment. */
  readonly outgoingBytes: number;
  readonly hasCalls: boolean;
  readonly hasFramePointer: boolean;
  /** The stack pointer moves after the prologue. */
  readonly isDynamic: boolean;
  /** What the prologue must then round the stack pointer down to, or 0. If also dynamic, it sets the base pointer after that. */
  readonly realign: number;
  /** On a machine with a register window: where the function keeps that window's `globalBase`, if it reads it. */
  readonly globalBase?: Register;
}

/**
 * Registers that a prologue exchanges for fresh ones at a stroke. Code is selected and allocated as if each function
 * opened a window, whose frame pointer is the caller's stack pointer. So a frame has a window just if it `hasFramePointer`.
 */
export interface RegisterWindow {
  /** The allocated registers that a window shares with its caller's: each one's name within, and its name without. */
  readonly shared: ReadonlyMap<Register, Register>;
  /** The other registers that opening a window gives. */
  readonly own: readonly Register[];
  /** The allocated registers that are the same in all windows. */
  readonly global: readonly Register[];
  /** Spills the windows of all callers to their frames. */
  readonly flush: Form;
  /** One of the `own` registers, which is withheld from the allocator. It holds the address of the GOT for the forms that read it. */
  readonly globalBase: { readonly register: Register; readonly isReadBy: (form: Form) => boolean };
}

/** The parts of a frame that decide what its save area holds. */
export type Saves = Pick<Frame, "registers" | "saved" | "hasCalls" | "hasFramePointer" | "homeBytes">;

/** How a machine makes and releases its frames. `standardFrame` gives one that suits most. */
export interface FrameLowering {
  /** Counts a return address that the call pushes. */
  readonly saveAreaBytes: (frame: Saves) => number;
  /** The bytes above the stack pointer that belong to a callee even if it takes no arguments there. */
  readonly calleeBytes?: number;
  /**
   * Those bytes hold a link to the caller's frame, so a function that has any frame keeps them free. A leaf then needs
   * none if the red zone holds its save area too, and its `localBytes` take back its `saveBytes`.
   */
  readonly linksFrames?: boolean;
  /** The stack pointer and the frame's other pointers hold so much less than the addresses that they stand for. */
  readonly stackBias?: number;
  /** Set if the machine has register windows. */
  readonly window?: RegisterWindow;
  /** How far the frame pointer is below the stack pointer before the call. */
  readonly framePointerDepth: (frame: Frame) => number;
  /** Set if DWARF describes the frame at each instruction: how far its CFA is above the stack pointer before the call. */
  readonly cfaBias?: number;
  /** Both include their unwind operations. The epilogue goes before each `return` instruction. */
  readonly prologue: (frame: Frame) => readonly Instruction[];
  readonly epilogue: (frame: Frame) => readonly Instruction[];
  /** What stands for a `return` that has `popsBytes`, after any epilogue. Conventions whose callees pop need this. */
  readonly leave?: (exit: Instruction, frame: Frame) => readonly Instruction[];
  /** Computes the base pointer again. Conventions whose calls destroy it need this. */
  readonly resetBasePointer?: (frame: Frame) => readonly Instruction[];
  /**
   * The unwind operations that take back all of the prologue's. Giving them allows shrink-wrapping, which runs the
   * prologue later than the entry, so it must then destroy no register that the allocator hands out.
   */
  readonly resetUnwinding?: (frame: Frame) => readonly Instruction[] | undefined;
  /** The bytes below the stack pointer where a leaf may keep its locals, unless one of its forms `usesStack`. */
  readonly redZoneBytes?: number;
  /** Set if the machine gives each call a frame below a pointer that never moves: how many bytes that has. */
  readonly givenBytes?: (lowering: Lowering) => number;
  /** Set if the frame pointer is the cheaper base: how far from either pointer an offset is still short. */
  readonly shortReach?: number;
  /**
   * Sees each instruction once its slots have become registers and offsets. Gives its replacement if
   * an offset is out of range or the instruction depends on the frame.
   */
  readonly finish: (instruction: Instruction, frame: Frame) => readonly Instruction[] | undefined;
}

/** How a frame holds the slots whose size is a multiple of `vscale`. They lie below its locals. */
export interface ScaledFrame {
  /** Lowers the stack pointer by `vscale` times so many bytes, at the end of a prologue. It probes as the frame does. */
  readonly grow: (bytes: number) => readonly Instruction[];
  /**
   * Stands for an instruction whose address has no base yet, and is to have `base + offset + vscale * scaledOffset`. It
   * keeps the flags. The frame's `finish` sees each of its instructions.
   */
  readonly reach: (
    instruction: Instruction,
    base: Register,
    offset: number,
    scaledOffset: number,
  ) => readonly Instruction[];
}

/** The jumps that placing blocks adds or turns round. */
export interface Branching {
  /** Operands: the block. */
  readonly jump: Form;
  /** Takes its place in a function that is larger than its reach. */
  readonly longJump?: Form;
  /** The `branch` instruction that is taken exactly when this one is not. */
  readonly invert: (branch: Instruction) => Instruction;
  /** The size of a line of assembly, for branch relaxation; `undefined` where the assembler relaxes. */
  readonly instructionBytes: number | undefined;
}

/** How a run of instructions is called from within its function, on a machine whose calls leave the stack alone. */
export interface Outlining {
  /** The register in which a call leaves its return address. It is never allocated. */
  readonly link: Register;
  /** Operands: the run's label. */
  readonly call: Form;
  /** The same for a run that ends in a call, so that this counts as one. */
  readonly callOfCall: Form;
  readonly return: Instruction;
  /** Whether an instruction does the same at any address, and leaves the link register and the stack pointer alone. */
  readonly mayMove: (instruction: Instruction) => boolean;
  /** The jump to where a call goes, if the instruction is a plain one. */
  readonly asJump: (instruction: Instruction) => Instruction | undefined;
}

/** Gives names as the object format spells them. */
export interface Names {
  readonly symbol: (symbol: LinkSymbol) => string;
  readonly constant: (constant: PoolConstant) => string;
  readonly block: (index: number) => string;
  readonly table: (index: number) => string;
}

/** Another way to write a machine's instructions. */
export interface OtherSyntax {
  /** The directives that switch an assembler to it, and back. */
  readonly enter: string;
  readonly leave: string;
  /** Take the place of the usual syntax's. They must be right in either. */
  readonly directives: Partial<Directives>;
  /** A piece of the IR's own assembly, as one that leaves an assembler in the usual syntax. */
  readonly confine: (text: string) => string;
  /** Translates an instruction's lines, or gives `undefined` if they must stay as they are. */
  readonly respell: (lines: string) => string | undefined;
}

/** How operands and directives are written. */
export interface Syntax {
  readonly comment: string;
  /** Powers of two, as exponents. */
  readonly functionAlign: number;
  readonly loopAlign: number;
  /** What a function that asks to be small gets in place of `functionAlign`. */
  readonly leastFunctionAlign?: number;
  readonly register: (register: Register, modifier: string) => string;
  readonly immediate: (value: bigint, modifier: string) => string;
  readonly condition: (condition: number, modifier: string) => string;
  readonly symbol: (target: Displacement, modifier: string, names: Names) => string;
  /** Jump tables hold whole addresses. Otherwise they hold 32-bit offsets from their own labels. */
  readonly hasAbsoluteTables?: boolean;
  /** The directives that differ from those of the target's format. */
  readonly directives?: Partial<Directives>;
  /** What the option `x86AssemblySyntax` can ask for. */
  readonly intel?: OtherSyntax;
  /** A jump table's label under a modifier. */
  readonly table?: (label: string, modifier: string) => string;
  /** The address whose base is `operands[index]`. */
  readonly address: (operands: readonly Operand[], index: number, modifier: string, names: Names) => string;
}

/** What an instruction does to the stack, or to a register that may point into it. */
export type StackStep =
  /** It sets `target` to `source + offset`. */
  | { readonly kind: "set"; readonly target: Register; readonly source: Register; readonly offset: number }
  /** It moves registers of so many `bytes` each. The first lies lowest. */
  | { readonly kind: "push" | "pop"; readonly registers: readonly Register[]; readonly bytes: number };

/** Registers, frames, branches and assembly. */
export interface Machine {
  readonly registers: RegisterFile;
  readonly frame: FrameLowering;
  /** Only for a function with scalable vectors. */
  readonly scaledFrame?: ScaledFrame;
  readonly branching: Branching;
  /**
   * Improves one block's instructions once registers and the frame are final. It may reuse the list. A debugger takes the
   * last instruction with another's position, if it has as many defs, to give that one's results.
   */
  readonly peephole?: (instructions: Instruction[]) => readonly Instruction[];
  /** For a function that asks to be small: reaches for the pass that gives a final block shorter instructions. */
  readonly shortener?: () => (block: MachineBlock, lowering: Lowering) => MachineBlock;
  /** For a function that is `minsize`. Without it, repeated instructions stay where they are. */
  readonly outlining?: Outlining;
  /** Improves optimized code after machine CSE, while it is still in SSA form. */
  readonly afterReuse?: (code: Code) => Code;
  /**
   * Completes the code of either path, which stays in SSA form: with a value that the whole function shares, say. It may
   * refuse. Registers keep their numbers.
   */
  readonly beforeAllocation?: (code: Code, lowering: NativeLowering) => Code;
  /** A last look at a whole function, once it has its frame. `scheduled` is the function before allocation. */
  readonly afterFrame?: (code: Code, scheduled: Code, lowering: Lowering) => Code;
  /** `afterFrame` takes instructions apart beyond following, so a debugger finds only unoptimized code's variables. */
  readonly hidesValues?: boolean;
  /** The same, once its blocks are in order. It may add instructions only on a machine whose branches are not relaxed. */
  readonly afterPlacing?: (code: Code, lowering: Lowering) => Code;
  /** Runs last of all, on a machine whose forms have a `delaySlot`. `delaySlotFiller` makes it. */
  readonly fillDelaySlots?: (code: Code, lowering: NativeLowering) => Code;
  /** On ELF: whether final code starts with two instructions that only callers in other images need. */
  readonly hasTwoEntries?: (code: Code) => boolean;
  /** Runs last of all, on a machine that issues instructions in packets. It may reorder them. `packetizer` makes it. */
  readonly packetize?: (code: Code, lowering: Lowering) => Code;
  readonly syntax: Syntax;
  /** A register's number in DWARF. Without this, it is the register's own. It is negative if there is none. */
  readonly dwarfNumber?: (register: Register) => number;
  /**
   * For a machine whose frames have no `.cfi` directives: a function with debug information
   * gets those from these steps. Copies and forms that have `addsImmediate` are known already.
   */
  readonly stackStepOf?: (instruction: Instruction) => StackStep | undefined;
  /** Without it, the machine gives only assembly. A function can reach for one that is loaded on demand. */
  readonly encoding?: Encoding | (() => Encoding);
}
