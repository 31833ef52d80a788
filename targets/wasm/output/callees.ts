/**
 * Finds the function that a direct call goes to. That is its callee if their types agree, and otherwise an adapter or a
 * trap, of which the user is told.
 *
 * @module
 */

import { NO_POSITION, type Position } from "../../../core/support/refusal.ts";
import { UNREACHABLE } from "../instructions.ts";
import type { FunctionType } from "../types.ts";
import { adapter, clashes, reportedTrap, TAKES_NUMBER } from "./adapters.ts";
import type { Program } from "./program.ts";
import type { Routine } from "./routine.ts";
import { ownSymbol, type WasmSymbol } from "./symbol.ts";

/** What only a finished module has. */
export interface Finishing<Body> {
  /** Finds the body of an undefined function that it is to hold after all. */
  readonly supply: (name: string, type: FunctionType) => Routine<Body> | undefined;
  /** Before a call of the wrong type traps, the import `TRAP_REPORT` is told its place in `mismatches`. */
  readonly reportsTraps?: boolean;
  /** Whether the host fits this undefined function to each type that it is called with. */
  readonly fitsCalls?: (name: string) => boolean;
}

export const TRAP_REPORT = "\0trap";

export interface Mismatch {
  readonly message: string;
  readonly position: Position;
}

/** `wanted` is undefined if the callee is no function. */
function wrongType(
  callee: string,
  given: FunctionType,
  wanted: FunctionType | undefined,
  traps: boolean,
  position: Position,
): Mismatch {
  const facts = wanted ? `it is called as ${given}, but its type in WebAssembly is ${wanted}` : "it is no function";
  const message = traps
    ? `Cannot call "@${callee}", so the call traps: ${facts}`
    : `The call to "@${callee}" drops spare values, and makes missing ones zero: ${facts}`;
  return { message, position };
}

export function wrongEllipsis(callee: string, position: Position): Mismatch {
  const message = `The call to "@${callee}" and its declaration disagree about "...": the declaration is followed`;
  return { message, position };
}

export class Callees<Body> {
  readonly mismatches: Mismatch[] = [];
  /** These two are by a call's type and its callee's name. */
  readonly #helpers = new Map<string, WasmSymbol>();
  readonly #adapters = new Map<string, WasmSymbol>();

  constructor(private readonly program: Program<Body>, private readonly finishing?: Finishing<Body>) {}

  #isFree(symbol: WasmSymbol): boolean {
    return !this.program.isDefined(symbol) && !symbol.importModule && !symbol.importName;
  }

  #helperFor(symbol: WasmSymbol, type: FunctionType): Routine<Body> | undefined {
    return this.#isFree(symbol) ? this.finishing?.supply(symbol.key, type) : undefined;
  }

  /** Whether a call to it may have any type. */
  isFitted(symbol: WasmSymbol): boolean {
    return Boolean(symbol.type && this.finishing?.fitsCalls?.(symbol.name)) && this.#isFree(symbol);
  }

  /** Imports the function once more, from a module that is named for the type. */
  #importAs(symbol: WasmSymbol, type: FunctionType, position: Position): WasmSymbol {
    const key = `\0${type}${symbol.key}`;
    if (!this.program.symbols.has(key)) {
      this.program.symbols.set(key, { ...symbol, key, type, importModule: type, position });
    }
    return this.program.symbols.get(key)!;
  }

  /** Defines the symbol as a helper, if it is one. */
  supply(symbol: WasmSymbol): WasmSymbol {
    const routine = symbol.type && this.#helperFor(symbol, symbol.type);
    if (routine) this.program.functions.set(symbol, routine);
    return symbol;
  }

  /** `position` is the call's, if the user wrote it. */
  resolve(name: string, type: FunctionType, position: Position): WasmSymbol {
    const symbol = this.program.symbolFor(name, type);
    if (symbol.type === type) return this.supply(symbol);
    const key = type + name;
    if (this.#helpers.has(key)) return this.#helpers.get(key)!;
    // A helper is what the compiler's own calls mean, however the module declares its name.
    const helper = this.#helperFor(symbol, type);
    if (helper) return this.#helpers.set(key, this.program.define("helper", type, helper)).get(key)!;
    if (this.isFitted(symbol)) return this.#importAs(symbol, type, position);

    const traps = !symbol.type || clashes(type, symbol.type);
    if (position !== NO_POSITION) this.mismatches.push(wrongType(symbol.name, type, symbol.type, traps, position));
    if (traps && position !== NO_POSITION && this.finishing?.reportsTraps) {
      return this.program.add("mismatch", type, reportedTrap(this.#trapReport().key, this.mismatches.length - 1));
    }
    if (!this.#adapters.has(key)) {
      const code = traps ? [UNREACHABLE] : adapter(type, name, symbol.type!);
      this.#adapters.set(key, this.program.add(traps ? "mismatch" : "adapter", type, code));
    }
    return this.#adapters.get(key)!;
  }

  #trapReport(): WasmSymbol {
    if (!this.program.symbols.has(TRAP_REPORT)) {
      const symbol = { ...ownSymbol(TRAP_REPORT, TAKES_NUMBER, "global"), importModule: "seldag", importName: "trap" };
      this.program.symbols.set(TRAP_REPORT, symbol);
    }
    return this.program.symbols.get(TRAP_REPORT)!;
  }
}
