/**
 * An instruction is declared once, as a form: its syntax, its operands with their constraints, and
 * its effects. Patterns, the allocator and the printer all read that declaration.
 *
 * @module
 */

import { NO_REGISTER, type Register, type RegisterClass, type RegisterSet } from "./register.ts";

export interface RegisterOperand {
  /** An `earlyDef` is written while the uses are still being read. */
  readonly kind: "use" | "def" | "earlyDef";
  readonly class: RegisterClass;
  /** The one register that it must be in, or `NO_REGISTER`. */
  readonly fixed: Register;
  /** For a use: the operand index of the def that must be in the same register, or -1. */
  readonly tiedTo: number;
}

/**
 * An `immediate` is a `bigint`; a `condition` is a number of the target's choosing; a `symbol` is a
 * `Displacement`; a `block` is a block's number, filled in when blocks are placed; a `table` is the
 * number of one of the function's jump tables.
 */
export interface ValueOperand {
  readonly kind: "immediate" | "condition" | "symbol" | "block" | "table" | "displacement";
}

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
}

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
  readonly yields?: Yields;
  readonly readsFlags?: boolean;
  readonly writesFlags?: boolean;
  /** Registers that it destroys after reading its uses. */
  readonly clobbers?: RegisterSet;
  /** How it passes control on. A `branch` takes its block's first edge or else the second; an `indirect` takes any. */
  readonly control?: "call" | "branch" | "indirect" | "return" | "trap";
  /** It moves the stack pointer or reads the frame's address, so the function needs a frame pointer. */
  readonly needsFramePointer?: boolean;
  /** Its syntax is the program's own text, which must appear exactly once and is not ours to read. */
  readonly isInlineAssembly?: boolean;
  /** It is the first of its function, and the prologue goes after it. */
  readonly precedesPrologue?: boolean;
  /** An upper bound on its bytes, where branch relaxation needs one. */
  readonly size?: number;
  /** How many bytes away its block operand can be. */
  readonly reach?: number;
  /** For a standard frame, which reaches a slot that is further away through its scratch register. */
  readonly offsets?: OffsetRange;
}

/** An instruction's declaration. */
export interface Form extends Traits {
  /**
   * Lines of assembly. `{2}` prints operand 2, `{2:w}` does so with a modifier that the target
   * understands, and `{{` is a brace. An address is printed by the index of its base.
   */
  readonly syntax: string;
  /** Defs come first. */
  readonly operands: readonly OperandSpec[];
  /** The indices of the register operands. */
  readonly registers: readonly number[];
  /** How many of those are defs. */
  readonly defCount: number;
  /** The indices of the first operands of these kinds, or -1. */
  readonly firstDisplacement: number;
  readonly firstBlock: number;
  /** It is call frame information, which takes no bytes. */
  readonly isDirective: boolean;
}

/** Declares an instruction. `{1}` in its syntax stands for operand 1, and `{1:name}` adds a modifier. */
export function form(
  syntax: string,
  specs: readonly (OperandSpec | readonly OperandSpec[])[],
  traits: Traits = {},
): Form {
  const operands = specs.flat();
  const registers: number[] = [];
  const isDirective = syntax.startsWith(".cfi");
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
  // Every form has every field, so that hot code sees one shape.
  const { commutes, prefersTie, isCopy, folded, readsFlags, writesFlags, clobbers, control } = traits;
  const { needsFramePointer, isInlineAssembly, precedesPrologue, size, reach, offsets, yields } = traits;
  // deno-fmt-ignore
  return {
    syntax, operands, registers, commutes, prefersTie, isCopy, folded, readsFlags, writesFlags, clobbers, control,
    needsFramePointer, isInlineAssembly, size, reach, offsets, yields, defCount, firstDisplacement, firstBlock,
    isDirective, precedesPrologue,
  };
}

/** A register that is written. */
export function def(registers: RegisterClass, fixed: Register = NO_REGISTER): RegisterOperand {
  return { kind: "def", class: registers, fixed, tiedTo: -1 };
}

/** A register that is written before the inputs have all been read. */
export function earlyDef(registers: RegisterClass): RegisterOperand {
  return { kind: "earlyDef", class: registers, fixed: NO_REGISTER, tiedTo: -1 };
}

/** A register that is read. */
export function use(registers: RegisterClass, fixed: Register = NO_REGISTER): RegisterOperand {
  return { kind: "use", class: registers, fixed, tiedTo: -1 };
}

/** A use that the instruction overwrites with a def. */
export function tied(registers: RegisterClass, tiedTo = 0): RegisterOperand {
  return { kind: "use", class: registers, fixed: NO_REGISTER, tiedTo };
}

/** Three operands: a base and an index, either of which may be `NO_REGISTER`, and a `Displacement`. */
export function address(registers: RegisterClass): readonly OperandSpec[] {
  return [use(registers), use(registers), { kind: "displacement" }];
}

/** A number in the instruction itself. */
export const immediate: ValueOperand = { kind: "immediate" };
export const condition: ValueOperand = { kind: "condition" };
/** A symbol, or a constant in the pool. */
export const symbol: ValueOperand = { kind: "symbol" };
/** Where a jump goes. */
export const block: ValueOperand = { kind: "block" };
export const table: ValueOperand = { kind: "table" };
