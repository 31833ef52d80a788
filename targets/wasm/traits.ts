/**
 * What WebAssembly's own passes and writers know of a form, besides the traits that all targets share.
 *
 * @module
 */

import type { Form, Traits } from "../../core/machine/form.ts";

/** What follows an opcode. A form that declares a `memory` access is followed by its alignment and offset instead. */
export type ImmediateKind =
  | "local"
  | "stackPointer"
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
