/**
 * A function or a variable, as a file names it.
 *
 * @module
 */

import { NO_POSITION, type Position } from "../../../core/support/refusal.ts";
import type { FunctionType } from "../types.ts";

export interface WasmSymbol {
  /** What gaps call it. */
  readonly key: string;
  /** A character for each byte. */
  readonly name: string;
  /** Of a function. */
  readonly type: FunctionType | undefined;
  readonly binding: "local" | "global" | "weak";
  readonly isHidden: boolean;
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
  return { key: name, name, type, binding, isHidden: false, isRetained: false, position: NO_POSITION, ...unsaid };
}
