/**
 * The functions that a module needs besides its own.
 *
 * @module
 */

import { make } from "../../../core/machine/code.ts";
import { displacement, type Instruction } from "../../../core/machine/code.ts";
import { def, form, symbol, use } from "../../../core/machine/form.ts";
import { FIRST_VIRTUAL } from "../../../core/machine/register.ts";
import { privateSymbol } from "../../../core/object/symbol.ts";
import { ADDRESS_OF, DROP, GET, integer, UNREACHABLE, zero } from "../instructions.ts";
import { followedBy } from "../traits.ts";
import { type FunctionType, partsOf } from "../types.ts";

function call(name: string, type: FunctionType): Instruction {
  const { parameters, results } = partsOf(type);
  const made = form(
    "call",
    [results.map((each) => def(each)), symbol, parameters.map((each) => use(each))],
    followedBy("callee"),
  );
  return make(made, ...results.map(() => 0), displacement({ symbol: privateSymbol(name) }));
}

/** Whether two values differ in type, which no adapter can mend. */
export function clashes(given: FunctionType, wanted: FunctionType): boolean {
  const [outer, inner] = [given, wanted].map(partsOf);
  return (["parameters", "results"] as const).some((part) =>
    outer[part].some((each, i) => (inner[part][i] ?? each) !== each)
  );
}

/**
 * A call must have exactly its callee's type, which C's need not. The adapter drops spare values and makes up missing
 * ones. Requires: the types do not clash.
 */
export function adapter(given: FunctionType, name: string, wanted: FunctionType): Instruction[] {
  const [outer, inner] = [given, wanted].map(partsOf);
  return [
    ...inner.parameters.map((each, i) => i < outer.parameters.length ? make(GET, FIRST_VIRTUAL + i) : zero(each)),
    call(name, wanted),
    ...inner.results.slice(outer.results.length).map(() => DROP),
    ...outer.results.slice(inner.results.length).map(zero),
  ];
}

export const TAKES_NUMBER: FunctionType = "(i32) -> ()";

/** Tells the function of this name which trap is about to happen. */
export function reportedTrap(name: string, number: number): Instruction[] {
  return [integer(number), call(name, TAKES_NUMBER), UNREACHABLE];
}

export const TAKES_NOTHING: FunctionType = "() -> ()";

export function callsInTurn(names: readonly string[]): Instruction[] {
  return names.map((name) => call(name, TAKES_NOTHING));
}

/** There is no list of destructors, so a constructor hands each to the C library. */
export function registration(name: string): Instruction[] {
  const handler = make(ADDRESS_OF, 0, displacement({ symbol: privateSymbol(name) }));
  return [handler, integer(0), integer(0), call("__cxa_atexit", "(i32, i32, i32) -> (i32)"), DROP];
}
