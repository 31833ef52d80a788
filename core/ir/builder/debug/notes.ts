/**
 * What a front end says of its source while it builds: lines, scopes and variables. `graph.ts` makes metadata of it.
 *
 * @module
 */

import type { Position } from "../../../support/refusal.ts";
import type { Instruction } from "../../instruction.ts";
import type { Type } from "../../type.ts";
import type { Value } from "../../value.ts";
import { mistake, wholeNumber } from "../mistake.ts";
import { encodeName } from "../names.ts";
import { type DebugType, debugTypeOf, shownType } from "./types.ts";

/** Where a function or a global variable comes from, for debuggers. */
export interface SourceOptions {
  /** The source file's path. A debugger looks for a relative one in its own working directory. */
  readonly file: string;
  /** The line of its definition, from 1. */
  readonly line: number;
  /** Its name in the source, if that is not its symbol. */
  readonly name?: string;
  /** How to show the variable, or the function's result. */
  readonly type?: DebugType | Type;
}

/** How a debugger shows a local variable. */
export interface ShowOptions {
  /** By default, that of the IR. */
  readonly type?: DebugType | Type;
  /** Makes it a parameter of the function, at this place among them, from 0. */
  readonly parameter?: number;
}

/** Checked `SourceOptions`. A function without a result has no type. */
export interface Origin {
  readonly file: string;
  readonly line: number;
  readonly name: string;
  readonly type: DebugType | undefined;
}

/** A place in a function's source. A nested scope is known by the place where it starts; the outermost is `undefined`. */
export interface Spot {
  readonly line: number;
  readonly column: number;
  readonly scope: Spot | undefined;
}

export interface Variable {
  readonly name: string;
  readonly type: DebugType;
  readonly spot: Spot;
  readonly parameter: number | undefined;
}

/** Says where a variable lies, or what it holds from here on. */
export interface Showing {
  readonly kind: "declare" | "value";
  readonly variable: Variable;
  readonly value: Value;
  readonly block: number;
  /** How many instructions the block had by then. */
  readonly after: number;
  /** Of the call to blame if the value does not dominate this place. */
  readonly site: Position;
}

/** LLVM's limits. */
const MOST_LINES = 2 ** 32 - 1;
const MOST_COLUMNS = 2 ** 16 - 1;
const MOST_PARAMETERS = 2 ** 16 - 1;

/** `held` is the variable's type in the IR, or the function's result. */
export function originOf(symbol: string, held: Type, { file, line, name = symbol, type }: SourceOptions): Origin {
  return {
    file: encodeName(file),
    line: wholeNumber("A line", line, 1, MOST_LINES),
    name: encodeName(name),
    type: held.kind === "void" && (type ?? held) === held ? undefined : shownType(name, held, type),
  };
}

export class FunctionNotes {
  /** By block, the place of each instruction, leaving out the allocas of variables. */
  readonly spots: (Spot | undefined)[][] = [];
  readonly showings: Showing[] = [];
  readonly #parameters = new Set<number>();
  /** Those of the variables in each scope that the front end has open, from the outermost. */
  readonly #names = [new Set<string>()];
  #spot: Spot;
  /** Until the first line is set, code is the prologue, which a breakpoint on the function runs past. */
  #isInPrologue = true;

  constructor(readonly origin: Origin) {
    this.#spot = { line: origin.line, column: 0, scope: undefined };
  }

  moveTo(line: number, column: number): void {
    this.#spot = {
      line: wholeNumber("A line", line, 0, MOST_LINES),
      // As in LLVM, a column that is too far out to be stored becomes unknown.
      column: wholeNumber("A column", column, 0, Infinity) > MOST_COLUMNS ? 0 : column,
      scope: this.#spot.scope,
    };
    this.#isInPrologue = false;
  }

  #openScope(): void {
    // The copy tells two scopes that start at one place apart.
    this.#spot = { ...this.#spot, scope: { ...this.#spot } };
  }

  inScope<T>(build: () => T): T {
    const outer = this.#spot.scope;
    this.#openScope();
    this.#names.push(new Set());
    try {
      return build();
    } finally {
      this.#names.pop();
      this.#spot = { ...this.#spot, scope: outer };
    }
  }

  /** Notes the place of a block's new instruction. LLVM wants one for every call. */
  locate(block: number, { opcode }: Instruction): void {
    const hasPlace = !this.#isInPrologue || opcode === "call" || opcode === "invoke";
    (this.spots[block] ??= []).push(hasPlace ? this.#spot : undefined);
  }

  /** `held` is its type in the IR, which only the options' type can stand in for. */
  newVariable(name: string, held: Type | undefined, { type, parameter }: ShowOptions): Variable {
    const shown = held ? shownType(name, held, type) : debugTypeOf(type!);
    const variable = { name: encodeName(name), type: shown, parameter };
    if (parameter !== undefined) this.#claimParameter(name, parameter);
    // A debugger sees a variable throughout its scope, so one that hides another must start a scope of its own.
    else if (this.#names.some((names) => names.has(name))) this.#openScope();
    this.#names.at(-1)!.add(name);
    return { ...variable, spot: parameter === undefined ? this.#spot : { ...this.#spot, scope: undefined } };
  }

  #claimParameter(name: string, place: number): void {
    wholeNumber("A parameter's place", place, 0, MOST_PARAMETERS - 1);
    if (this.#names.length > 1) mistake(`The parameter "${name}" cannot be in a nested scope`);
    if (this.#parameters.has(place)) mistake(`The function has a parameter at ${place} already`);
    this.#parameters.add(place);
  }
}
