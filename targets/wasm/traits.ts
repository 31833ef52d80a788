/**
 * What WebAssembly's own passes and writers know of a form, besides the traits that all targets share.
 *
 * @module
 */

import type { Form, Traits } from "../../core/machine/form.ts";
import type { Immediates } from "./output/routine.ts";

/** What follows an opcode. A form that declares a `memory` access is followed by its alignment and offset first. */
export type ImmediateKind =
  | "local"
  | "stackPointer"
  | "global"
  | "memory"
  | "twoMemories"
  | "constant"
  | "lane"
  | "callee"
  | "calleeType"
  | "depth"
  | "depths"
  | "blockType";

export interface WasmTraits {
  readonly immediates?: ImmediateKind;
  /** Writes immediates of a kind that only one proposal has. */
  readonly write?: Immediates;
  /** It is a `block`, a `loop` or an `if`, whose operand is its label. */
  readonly opensLabel?: boolean;
  /** It is a `try_table`, whose operands are the labels of its handlers. */
  readonly isTry?: boolean;
  /** For a comparison of scalars: the one that gives the opposite answer, of values that are on the stack. */
  readonly opposite?: Form;
  /** It is `i32.eqz`, so it only negates a condition. */
  readonly isNegation?: boolean;
  /** It is a call that follows its callee's declaration, and not its own type, in where `...` stands. */
  readonly isRetyped?: boolean;
}

const NONE: WasmTraits = {};

export function wasmTraits(targetTraits: WasmTraits): Traits {
  return { targetTraits };
}

/** The traits of a form whose opcode is followed by these immediates. */
export function followedBy(immediates: ImmediateKind): Traits {
  return wasmTraits({ immediates });
}

export function wasmTraitsOf({ targetTraits }: Form): WasmTraits {
  return targetTraits ?? NONE;
}
