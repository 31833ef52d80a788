/**
 * Function bodies: blocks of instructions in SSA form.
 *
 * @module
 */

import type { Access, AtomicOperation } from "../dag/access.ts";
import type { Flags } from "../dag/flags.ts";
import type { Position } from "../support/refusal.ts";
import type { BodyDebugInfo } from "./debug/info.ts";
import type { LoopHints } from "./metadata.ts";
import type { Global, Signature } from "./module.ts";
import { TOKEN, type Type } from "./type.ts";
import type { TypeTag } from "./type_tag.ts";
import type { Local, Operation, Value } from "./value.ts";

interface Common {
  /** The result's type; `VOID` if there is no result. */
  readonly type: Type;
  readonly result: Local | undefined;
  /** Every value that the instruction reads. */
  readonly operands: readonly Value[];
  readonly position: Position;
}

export interface Computation extends Common, Operation {}

/** Operands: the element count. */
export interface Alloca extends Common {
  readonly opcode: "alloca";
  readonly allocated: Type;
  /** Never zero: the layout fills it in. */
  readonly align: number;
}

/**
 * Operands: `load` address; `store` value, address; `cmpxchg` address, expected, replacement;
 * `atomicrmw` address, value; `fence` none. A `cmpxchg` has the stronger of its two orderings.
 */
export interface MemoryInstruction extends Common {
  readonly opcode: "load" | "store" | "cmpxchg" | "atomicrmw" | "fence";
  readonly access: Access;
  readonly operation: AtomicOperation | undefined;
  /** Its `!tbaa`. An access that comes to stand for another, or for other bytes, must lose it. */
  readonly tag?: TypeTag;
  /** A load's `LoadPromise`s. They hold only where it stands, so one that moves loses them. */
  readonly flags?: number;
}

/** What a load's metadata says of the value. Only the optimizer has readers keep it. */
export enum LoadPromise {
  nonnull = 1,
  noundef = 2,
}

/** Operand `i` arrives from block `blocks[i]`. */
export interface Phi extends Common {
  readonly opcode: "phi";
  readonly blocks: readonly number[];
}

/**
 * Operands: the callee, then the arguments. An `invoke`'s targets are its normal and its unwind block. A `callbr`'s are
 * the block that it falls into, and then those that its assembly may jump to.
 */
export interface Call extends Common {
  readonly opcode: "call" | "invoke" | "callbr";
  /** Has attributes for every argument, the variadic ones too. */
  readonly signature: Signature;
  readonly tail: "none" | "tail" | "musttail" | "notail";
  readonly flags: Flags;
  readonly targets: readonly number[];
  /** The token in its `"funclet"` bundle. */
  readonly funclet: Value | undefined;
  /** Of both sides of a `memcpy`, as for a load or a store. */
  readonly tag?: TypeTag;
}

/** Operands: the `va_list`'s address. */
export interface VaArg extends Common {
  readonly opcode: "va_arg";
}

/** Operand `i` is the type information of clause `i`: a pointer to catch, an array to filter. */
export interface LandingPad extends Common {
  readonly opcode: "landingpad";
  readonly cleanup: boolean;
  readonly clauses: readonly ("catch" | "filter")[];
}

/** Operands: its parent's token, then its arguments. Its result is its own token. */
export interface FuncletPad extends Common {
  readonly opcode: "catchpad" | "cleanuppad";
}

/**
 * Operands: `br` its condition, if any; `switch` the value, then one constant for each target but the
 * first, which is the default; `indirectbr` the address; `ret` and `resume` their value; `catchswitch` its parent's
 * token; `catchret` and `cleanupret` their pad's. A `cleanupret` that unwinds to the caller has no target.
 */
export interface Terminator extends Common {
  readonly opcode:
    | "ret"
    | "br"
    | "switch"
    | "indirectbr"
    | "resume"
    | "unreachable"
    | "catchswitch"
    | "catchret"
    | "cleanupret";
  readonly targets: readonly number[];
  /** One for each target, from `!prof`. */
  readonly weights: readonly number[] | undefined;
  /** The `!llvm.loop` of a `br`. */
  readonly tag?: LoopHints;
}

/** Its targets are its handlers, which are its `blocks`, and then the block that it unwinds to, if any. */
export interface CatchSwitch extends Terminator, Pick<Phi, "blocks"> {}

export type Instruction =
  | Computation
  | Alloca
  | MemoryInstruction
  | Phi
  | Call
  | VaArg
  | LandingPad
  | FuncletPad
  | Terminator;

export interface BasicBlock {
  /** Its label without the `%`; an unnamed block's number. */
  readonly name: string;
  /** Phis first; the last is a `Terminator`, an `invoke` or a `callbr`. */
  readonly instructions: readonly Instruction[];
}

export interface Body {
  readonly parameters: readonly Local[];
  /** In the order of the text, the entry first. Instructions name blocks by their index here. */
  readonly blocks: readonly BasicBlock[];
  readonly localCount: number;
  /** Each local's name without the `%`, for messages and printing. */
  readonly localName: (local: Local) => string;
  /** What it says for debuggers, if anything. */
  readonly debug?: BodyDebugInfo;
}

export function terminatorOf(block: BasicBlock): Terminator | Call {
  return block.instructions[block.instructions.length - 1] as Terminator | Call;
}

export function endsBlock({ opcode }: Instruction): boolean {
  return opcode === "br" || opcode === "invoke" || opcode === "ret" || opcode === "switch" ||
    opcode === "unreachable" || opcode === "resume" || opcode === "indirectbr" || opcode === "callbr" ||
    opcode === "catchswitch" || opcode === "catchret" || opcode === "cleanupret";
}

export function isFuncletPad({ opcode }: Instruction): boolean {
  return opcode === "catchswitch" || opcode === "catchpad" || opcode === "cleanuppad";
}

/** The first instruction that starts or leaves a funclet, if any does. */
export function firstFunclet({ blocks }: Body): Instruction | undefined {
  for (const block of blocks) {
    const pad = padOf(block);
    if (pad !== undefined && pad.opcode !== "landingpad") return pad;
    const exit = terminatorOf(block);
    if (exit.opcode === "catchret" || exit.opcode === "cleanupret") return exit;
  }
  return undefined;
}

/** The instruction by which an exception enters the block, if it has one after its phis. */
export function padOf({ instructions }: BasicBlock): Instruction | undefined {
  let start = 0;
  while (instructions[start].opcode === "phi") start++;
  const first = instructions[start];
  return first.opcode === "landingpad" || first.type === TOKEN && isFuncletPad(first) ? first : undefined;
}

const ANNOTATIONS = /^llvm\.(dbg\.|experimental\.noalias\.scope\.decl$)/;

/** Whether it is an intrinsic that only passes metadata to a debugger or an optimizer. Readers drop calls to those. */
export function isAnnotation(callee: Global): boolean {
  return callee.kind === "function" && callee.isIntrinsic && ANNOTATIONS.test(callee.name);
}

/** For a new body whose locals, blocks and positions mean what they did in this one, though some are gone or new. */
export function debugAfterRewriting(body: Body): BodyDebugInfo | undefined {
  return body.debug && { ...body.debug, written: asWritten(body) };
}

/** The body before any pass rewrote it, if it has debug information. */
export function asWritten(body: Body): Body {
  return body.debug?.written ?? body;
}
