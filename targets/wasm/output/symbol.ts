/**
 * A function, a variable or one of the engine's globals, as a file names it.
 *
 * @module
 */

import type { RegisterClass } from "../../../core/machine/register.ts";
import { NO_POSITION, type Position } from "../../../core/support/refusal.ts";
import { type FunctionType, I32 } from "../types.ts";

export interface WasmSymbol {
  /** What gaps call it. */
  readonly key: string;
  /** A character for each byte. */
  readonly name: string;
  /** Of a function. */
  readonly type: FunctionType | undefined;
  readonly binding: "local" | "global" | "weak";
  readonly isHidden: boolean;
  /** Each thread has a copy of its own. */
  readonly isThreadLocal: boolean;
  /** The linker must keep it. */
  readonly isRetained: boolean;
  readonly comdat: string | undefined;
  /** Where a function comes from or goes to, if it says. */
  readonly importModule: string | undefined;
  readonly importName: string | undefined;
  readonly exportName: string | undefined;
  readonly position: Position;
}

/** For what is none of the module's globals. */
export function ownSymbol(name: string, type: FunctionType | undefined, binding: WasmSymbol["binding"]): WasmSymbol {
  const unsaid = { comdat: undefined, importModule: undefined, importName: undefined, exportName: undefined };
  const flags = { isHidden: false, isThreadLocal: false, isRetained: false };
  return { key: name, name, type, binding, position: NO_POSITION, ...flags, ...unsaid };
}

export interface WasmGlobal {
  readonly symbol: WasmSymbol;
  readonly class: RegisterClass;
  readonly isMutable: boolean;
  /** The bits that it starts with, if this module defines it. */
  readonly value: bigint | undefined;
}

/** One of the globals that a linker defines. */
export function linkerGlobal(name: string): WasmGlobal {
  const isMutable = name === "__stack_pointer" || name === "__tls_base";
  return { symbol: ownSymbol(name, undefined, "global"), class: I32, isMutable, value: undefined };
}
