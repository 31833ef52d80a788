/**
 * Machine code for one function: in SSA form over virtual registers after scheduling, and over
 * physical ones, with no parameters or arguments, after allocation.
 *
 * @module
 */

import type { Origin } from "../dag/lineage.ts";
import type { LinkSymbol } from "../object/symbol.ts";
import { NO_POSITION, type Position } from "../support/refusal.ts";
import { listFrom, listWith, NO_ITEMS } from "../support/tables.ts";
import type { Form } from "./form.ts";
import { overlaps, type Register, type RegisterClass } from "./register.ts";

export const NO_SLOT = -1;

/** The highest tier of slots. These stay at a fixed distance from the frame pointer, even if the frame is realigned. */
export const ANCHORED = 1000;

export interface FrameSlot {
  /** `incoming` and `outgoing` slots are arguments on the stack: this function's, and its callees'. */
  readonly kind: "local" | "spill" | "incoming" | "outgoing";
  readonly size: number;
  readonly align: number;
  /** Of an argument, from the start of its area. */
  readonly offset: number;
  /** A local lies above all locals and spills of a lower tier. The default is 0. */
  readonly tier?: number;
  /** A local has `vscale` times its size. */
  readonly isScaled?: boolean;
}

/** Read-only bytes that an instruction refers to. The printer pools them. */
export interface PoolConstant {
  /** As the unsigned integer that a load of all its bytes would give, vector lane 0 first in memory. */
  readonly bits: bigint;
  readonly bytes: number;
  /** If set, the constant is this symbol's address, plus `bits`. */
  readonly symbol?: LinkSymbol;
}

/** The part of an address that is not in registers. */
export interface Displacement {
  readonly offset: number;
  /** What the index is multiplied by. */
  readonly scale: number;
  readonly symbol: LinkSymbol | undefined;
  readonly constant: PoolConstant | undefined;
  /** A frame slot that stands for the base until the frame is laid out, or `NO_SLOT`. */
  readonly slot: number;
  /** The target's name for a way of addressing or a relocation; empty for the plain one. Only `pre` and `post` may write the base. */
  readonly mode: string;
}

/** A displacement with these parts, and no others. */
export function displacement(parts: Partial<Displacement>): Displacement {
  const { offset = 0, scale = 1, symbol, constant, slot = NO_SLOT, mode = "" } = parts;
  return { offset, scale, symbol, constant, slot, mode };
}

/** Whether an access by this address also writes its base. */
export function stepsBase({ mode }: Displacement): boolean {
  return mode === "pre" || mode === "post";
}

/** The form's `OperandSpec` at the same index says which. */
export type Operand = Register | number | bigint | Displacement;

/** A form, with its operands filled in. */
export interface Instruction {
  readonly form: Form;
  readonly operands: readonly Operand[];
  readonly position: Position;
}

/** An instruction that comes from no place in the source, as a prologue's does. */
export function make(form: Form, ...operands: Operand[]): Instruction {
  return { form, operands: listFrom(operands), position: NO_POSITION };
}

/** An instruction that comes from this place in the source. */
export function makeAt(position: Position, form: Form, ...operands: Operand[]): Instruction {
  return { form, operands: listFrom(operands), position };
}

/** Whether the instruction reads or writes any part of the register. */
export function mentions({ form, operands }: Instruction, register: Operand): boolean {
  if (typeof register !== "number") return false;
  const { registers } = form;
  for (let i = 0; i < registers.length; i++) if (overlaps(operands[registers[i]] as Register, register)) return true;
  return false;
}

/** An `unwind` edge is taken by its block's last call, when that throws. Any other is taken at the block's end. */
export type EdgeKind = "normal" | "unwind";

export interface MachineEdge {
  readonly kind: EdgeKind;
  readonly target: number;
  /** One for each of the target's parameters; `NO_REGISTER` where the value is undefined. */
  readonly arguments: readonly Register[];
  /** A block's edges add up to 1. */
  readonly probability: number;
}

/** The only edge of a block that goes straight on to `target`, and passes nothing. */
export function jumpTo(target: number): MachineEdge {
  return { kind: "normal", target, arguments: NO_ITEMS, probability: 1 };
}

/** What a landing pad catches. */
export interface LandingPad {
  readonly cleanup: boolean;
  /** For each clause, the type numbers that it lists. */
  readonly clauses: readonly { readonly kind: "catch" | "filter"; readonly types: readonly number[] }[];
  /** The whole function's type information, numbered from 1. `undefined` stands for any type. */
  readonly typeInfos: readonly (LinkSymbol | undefined)[];
}

export interface MachineBlock {
  readonly parameters: readonly Register[];
  /**
   * Until blocks are placed, a plain jump is only its edge, with no instruction. A `branch` or
   * `indirect` instruction is last, and defines no register that is used.
   */
  readonly instructions: readonly Instruction[];
  /** An `unwind` edge, if there is one, is the last. */
  readonly edges: readonly MachineEdge[];
  /** How often it runs for each call of the function, by estimate. */
  readonly frequency: number;
  readonly loopDepth: number;
  /** Set if its address is taken. */
  readonly label: LinkSymbol | undefined;
  readonly landingPad: LandingPad | undefined;
}

// Blocks and code are copied by the functions below. A spread is slower, and makes V8 drop all code that reads a field
// which it overwrites.

/** The block with other contents. */
export function withExits(
  block: MachineBlock,
  instructions: readonly Instruction[],
  edges: readonly MachineEdge[],
): MachineBlock {
  const { parameters, frequency, loopDepth, label, landingPad } = block;
  return { parameters, instructions, edges, frequency, loopDepth, label, landingPad };
}

/** The block with a copy of these instructions. */
export function withInstructions(block: MachineBlock, instructions: readonly Instruction[]): MachineBlock {
  return withExits(block, listFrom(instructions), block.edges);
}

/** The block with only its first `count` instructions, and then a plain jump. */
export function cutShort(block: MachineBlock, count: number, target: number): MachineBlock {
  return withExits(block, listFrom(block.instructions, 0, count), listWith(jumpTo(target)));
}

export function withFrequency(block: MachineBlock, frequency: number): MachineBlock {
  const { parameters, instructions, edges, loopDepth, label, landingPad } = block;
  return { parameters, instructions, edges, frequency, loopDepth, label, landingPad };
}

/** The block with other ways to arrive than by a normal edge. */
export function withEntrances(
  { parameters, instructions, edges, frequency, loopDepth }: MachineBlock,
  label: LinkSymbol | undefined,
  landingPad: LandingPad | undefined,
): MachineBlock {
  return { parameters, instructions, edges, frequency, loopDepth, label, landingPad };
}

/** A block that takes no parameters, and that only normal edges reach. */
export function plainBlock(
  instructions: readonly Instruction[],
  edges: readonly MachineEdge[],
  frequency: number,
  loopDepth: number,
): MachineBlock {
  return { parameters: NO_ITEMS, instructions, edges, frequency, loopDepth, label: undefined, landingPad: undefined };
}

/** The edge to the landing pad of the block's last call, if it has one. */
export function unwindEdgeOf({ edges }: MachineBlock): MachineEdge | undefined {
  const last = edges.length === 0 ? undefined : edges[edges.length - 1];
  return last?.kind === "unwind" ? last : undefined;
}

/** The index of the call that takes the block's `unwind` edge, or -1. */
export function throwingCallOf(block: MachineBlock): number {
  if (unwindEdgeOf(block) === undefined) return -1;
  let index = block.instructions.length - 1;
  while (index >= 0 && block.instructions[index].form.control !== "call") index--;
  return index;
}

export interface VirtualRegister {
  readonly class: RegisterClass;
  /**
   * For rematerialization: an instruction that gives the register's value again anywhere. Operand 0 is its only
   * register, and it keeps the flags. Such a register needs no definition if it is only ever a fixed or tied use, or
   * an edge's argument.
   */
  readonly remat: Instruction | undefined;
}

export interface JumpTable {
  /** The block that ends in it. */
  readonly block: number;
  /** For each entry, one of that block's edges. */
  readonly edges: readonly number[];
  /** Its entries have become part of the instruction that jumps, once blocks were placed. */
  readonly isInCode?: boolean;
}

export interface Code {
  /** The entry first. All are reachable, and until they are placed each follows its dominator. */
  readonly blocks: readonly MachineBlock[];
  /** By number, less `FIRST_VIRTUAL`. Empty after allocation. */
  readonly virtuals: readonly VirtualRegister[];
  readonly slots: readonly FrameSlot[];
  readonly tables: readonly JumpTable[];
  /** If the prologue is not at the entry: unwind operations that say that the frame is there, and that it is not. */
  readonly lateFrame?: { readonly present: readonly Instruction[]; readonly absent: readonly Instruction[] };
  /** Set if the function has debug information. It speaks of virtual registers. */
  readonly origin?: Origin;
}

/** The code with other blocks, and perhaps other registers and slots. */
export function withBlocks(
  code: Code,
  blocks: Code["blocks"],
  virtuals: Code["virtuals"] = code.virtuals,
  slots: Code["slots"] = code.slots,
): Code {
  return { blocks, virtuals, slots, tables: code.tables, lateFrame: code.lateFrame, origin: code.origin };
}
