/**
 * An instruction is declared once, as a form: its template, its operands with their constraints, and its traits. Only
 * printers and encoders look into the template. All that a pass needs to know is an operand or a trait.
 *
 * @module
 */

import type { UnwindOp } from "../object/unwind.ts";
import { NO_REGISTER, type Register, type RegisterClass, type RegisterSet } from "./register.ts";
import { Template, type TemplateSource } from "./template.ts";

/** An operand that is a register of some class. */
export interface RegisterOperand {
  /** An `earlyDef` is written while the uses are still being read. */
  readonly kind: "use" | "def" | "earlyDef";
  readonly class: RegisterClass;
  /** The one register that it must be in, or `NO_REGISTER`. */
  readonly fixed: Register;
  /** For a use: the operand index of the def that must be in the same register, or -1. */
  readonly tiedTo: number;
  /** How the register is written in a hole that gives no modifier of its own. */
  readonly modifier: string;
}

/**
 * An `immediate` is a `bigint`; a `condition` is a number of the target's choosing; a `symbol` is a
 * `Displacement`; a `block` is a block's number, filled in when blocks are placed; a `table` is the
 * number of one of the function's jump tables.
 */
export interface ValueOperand {
  readonly kind: "immediate" | "condition" | "symbol" | "block" | "table" | "displacement";
}

/** What one operand of an instruction is. */
export type OperandSpec = RegisterOperand | ValueOperand;

/**
 * Names the results of an instruction that depends on nothing but its one or two inputs. Given the same
 * inputs, results of the same name are equal.
 */
export interface Yields {
  /** One for each def. */
  readonly values: readonly string[];
  readonly flags?: string;
  /** The order of the inputs makes no difference. */
  readonly isSymmetric: boolean;
}

/** The offsets that an instruction's address can hold. */
export interface OffsetRange {
  readonly least: number;
  readonly most: number;
  /** What they must be multiples of; 1 by default. */
  readonly step?: number;
  /** It can have an offset and an index at once. */
  readonly withIndex?: boolean;
  /** It can instead add such an offset to its base, after the access. */
  readonly withStep?: boolean;
}

/** What an instruction does with the memory at its address. */
export interface MemoryAccess {
  readonly kind: "load" | "store";
  /** How many bytes it moves in all. */
  readonly bytes: number;
  /** The form that does two such accesses, side by side. */
  readonly pair?: Form;
  /** It moves two registers, as the `pair` of another form does. */
  readonly isPair?: boolean;
}

/** A part of an instruction set that an assembler must be asked for. */
export interface Extension {
  /** The line that asks. */
  readonly directive: string;
  /** The directive undoes those before it. */
  readonly isExclusive?: boolean;
}

/** A part of what an instruction is written as. */
export type WrittenStep = Form | UnwindOp | { readonly forDebuggers: readonly UnwindOp[] };

/** What an instruction does besides giving its results. */
export interface Traits {
  /** The uses at these two operand indices can be exchanged. */
  readonly commutes?: readonly [number, number];
  /** It is cheaper when operand 0 shares a register with the use at this index. */
  readonly prefersTie?: number;
  /** Copies operand 1 to operand 0, and does nothing if they are the same register. */
  readonly isCopy?: boolean;
  /** The same instruction with the use at index `operand` replaced by an address, for reading a spill slot in place. */
  readonly folded?: { readonly operand: number; readonly form: Form };
  /** A shorter form with the same operands, for when operands 0 and 1 are the same register. */
  readonly twoAddress?: Form;
  /** The form that does the same operation on the same sources, and gives both its result and its flags. */
  readonly flagSetting?: Form;
  readonly yields?: Yields;
  /** It touches nothing but its operands and the flags, and any registers will do for those operands. */
  readonly isPure?: boolean;
  /** It makes this access, and otherwise touches nothing but its operands and the flags. */
  readonly memory?: MemoryAccess;
  /** Its operands are a register and an address, and it only puts the address in the register. */
  readonly takesAddress?: boolean;
  /** It adds its immediate to a register: 1 if as it is, and -1 if negated. */
  readonly addsImmediate?: 1 | -1;
  /** It moves the stack pointer, or uses the memory next to it, without that being one of its operands. */
  readonly usesStack?: boolean;
  readonly readsFlags?: boolean;
  readonly writesFlags?: boolean;
  /** Registers that it destroys after reading its uses. */
  readonly clobbers?: RegisterSet;
  /** Those of its `clobbers` that a frame must save, if it keeps as much of the others as the frame would. */
  readonly overwrites?: RegisterSet;
  /** How it passes control on. A `branch` takes its block's first edge or else the second; an `indirect` takes any. */
  readonly control?: "call" | "branch" | "indirect" | "return" | "trap";
  /**
   * The instruction after it runs before control passes. A target's forms say `empty`, and have a `nop` for their last
   * line. The filler makes them `filled`, by the instruction *before* them, and marks as `vacated` where that came from.
   */
  readonly delaySlot?: "empty" | "filled" | "vacated";
  /** It is a `return` that leaves by jumping to another function. */
  readonly isTailCall?: boolean;
  /**
   * For a call: how many bytes the callee takes off the stack. For a `return`: how far above the start of the incoming
   * arguments it leaves the stack, which for a tail call may be negative.
   */
  readonly popsBytes?: number;
  /** It is a call by a convention that may destroy the frame pointer or the base pointer. */
  readonly mayLosePointers?: boolean;
  /** It may be copied with the tail of its block, although it has labels or jumps through a table. */
  readonly isDuplicable?: boolean;
  /** It moves the stack pointer or reads the frame's address, so the function needs a frame pointer. */
  readonly needsFramePointer?: boolean;
  /** Its result is the address of a dynamic `alloca`. Unoptimized code keeps that to the end, for a debugger to find. */
  readonly allocatesStack?: boolean;
  /** Its template is the program's own text, which must appear exactly once and is not ours to read. */
  readonly isInlineAssembly?: boolean;
  /** It is inline assembly that only reads or sets its fixed register, which must hold no other value. */
  readonly namesRegister?: boolean;
  /** It names the registers that arrive with its block: a function's arguments, or a landing pad's exception. */
  readonly receives?: boolean;
  /** It is the first of its function, and the prologue goes after it. */
  readonly precedesPrologue?: boolean;
  /** An upper bound on its bytes, where branch relaxation needs one. */
  readonly size?: number;
  /** How many bytes away its block operand can be. */
  readonly reach?: number;
  /** For a standard frame, which reaches a slot that is further away through its scratch register. */
  readonly offsets?: OffsetRange;
  /** It stands for an unwind operation of this kind, and takes no bytes. `unwindInstruction` makes these. */
  readonly unwind?: UnwindOp["kind"];
  /** It is written as these, which share its operands, because the unwinder must hear of what happens between them. */
  readonly writtenAs?: readonly WrittenStep[];
  /**
   * The instructions after it, as many as its operand says and not counting unwind operations, issue together. It is
   * `writtenAs` two forms, which go before and after them.
   */
  readonly opensPacket?: boolean;
  /** In assembly, its directive precedes the first instruction of each function that needs it. */
  readonly extension?: Extension;
  /** Traits that only its own target's passes know of. */
  readonly targetTraits?: object;
}

/** An instruction's declaration. */
export interface Form extends Traits {
  readonly template: Template;
  /** Defs come first. */
  readonly operands: readonly OperandSpec[];
  /** The indices of the register operands. */
  readonly registers: readonly number[];
  /** How many of those are defs. */
  readonly defCount: number;
  /** The indices of the first operands of these kinds, or -1. */
  readonly firstDisplacement: number;
  readonly firstBlock: number;
}

/** A list with an index from here on is not shared, which bounds how many are kept. */
const SHARED_INDICES = 12;
/** By a mask of their members. */
const indexLists = new Map<number, readonly number[]>();

/** Thousands of forms have a few dozen lists of indices between them, which then stay in the processor's cache. */
function shared(indices: readonly number[]): readonly number[] {
  let mask = 0;
  for (let i = 0; i < indices.length; i++) {
    if (indices[i] >= SHARED_INDICES) return indices;
    mask |= 1 << indices[i];
  }
  if (!indexLists.has(mask)) indexLists.set(mask, indices);
  return indexLists.get(mask)!;
}

/** Declares an instruction. `{1}` in its template stands for operand 1, and `{1:name}` adds a modifier. */
export function form(
  template: TemplateSource | Template,
  specs: readonly (OperandSpec | readonly OperandSpec[])[],
  traits: Traits = {},
): Form {
  const operands = specs.flat();
  const registers: number[] = [];
  let defCount = 0;
  let firstDisplacement = -1;
  let firstBlock = -1;
  for (let index = 0; index < operands.length; index++) {
    const { kind } = operands[index];
    if (kind === "use") registers.push(index);
    else if (kind === "def" || kind === "earlyDef") defCount = registers.push(index);
    else if (kind === "displacement" && firstDisplacement < 0) firstDisplacement = index;
    else if (kind === "block" && firstBlock < 0) firstBlock = index;
  }
  // Every form has every field, so that hot code sees one shape. Those that most passes read come first, side by side.
  return {
    template: new Template(template, operands),
    operands,
    registers: shared(registers),
    defCount,
    firstDisplacement,
    control: traits.control,
    clobbers: traits.clobbers,
    needsFramePointer: traits.needsFramePointer,
    isInlineAssembly: traits.isInlineAssembly,
    takesAddress: traits.takesAddress,
    yields: traits.yields,
    writesFlags: traits.writesFlags,
    readsFlags: traits.readsFlags,
    isCopy: traits.isCopy,
    commutes: traits.commutes,
    unwind: traits.unwind,
    folded: traits.folded,
    memory: traits.memory,
    flagSetting: traits.flagSetting,
    size: traits.size,
    firstBlock,
    prefersTie: traits.prefersTie,
    twoAddress: traits.twoAddress,
    isPure: traits.isPure,
    addsImmediate: traits.addsImmediate,
    usesStack: traits.usesStack,
    allocatesStack: traits.allocatesStack,
    isTailCall: traits.isTailCall,
    overwrites: traits.overwrites,
    popsBytes: traits.popsBytes,
    mayLosePointers: traits.mayLosePointers,
    isDuplicable: traits.isDuplicable,
    namesRegister: traits.namesRegister,
    receives: traits.receives,
    precedesPrologue: traits.precedesPrologue,
    reach: traits.reach,
    offsets: traits.offsets,
    writtenAs: traits.writtenAs,
    opensPacket: traits.opensPacket,
    delaySlot: traits.delaySlot,
    extension: traits.extension,
    targetTraits: traits.targetTraits,
  };
}

/** A register that is written. */
export function def(registers: RegisterClass, fixed: Register = NO_REGISTER): RegisterOperand {
  return { kind: "def", class: registers, fixed, tiedTo: -1, modifier: "" };
}

/** A register that is written before the inputs have all been read. */
export function earlyDef(registers: RegisterClass): RegisterOperand {
  return { kind: "earlyDef", class: registers, fixed: NO_REGISTER, tiedTo: -1, modifier: "" };
}

/** A register that is read. */
export function use(registers: RegisterClass, fixed: Register = NO_REGISTER): RegisterOperand {
  return { kind: "use", class: registers, fixed, tiedTo: -1, modifier: "" };
}

/** A use that the instruction overwrites with a def. */
export function tied(registers: RegisterClass, tiedTo = 0): RegisterOperand {
  return { kind: "use", class: registers, fixed: NO_REGISTER, tiedTo, modifier: "" };
}

/** The same operand, written by default under one of the target's modifiers. */
export function spelledAs(
  modifier: string,
  { kind, class: registers, fixed, tiedTo }: RegisterOperand,
): RegisterOperand {
  return { kind, class: registers, fixed, tiedTo, modifier };
}

/** Three operands: a base and an index, either of which may be `NO_REGISTER`, and a `Displacement`. */
export function address(registers: RegisterClass): readonly OperandSpec[] {
  return [use(registers), use(registers), { kind: "displacement" }];
}

/** A number in the instruction itself. */
export const immediate: ValueOperand = { kind: "immediate" };
/** An operand that holds one of the machine's own condition codes. */
export const condition: ValueOperand = { kind: "condition" };
/** A symbol, or a constant in the pool. */
export const symbol: ValueOperand = { kind: "symbol" };
/** Where a jump goes. */
export const block: ValueOperand = { kind: "block" };
/** One of the function's jump tables. */
export const table: ValueOperand = { kind: "table" };
