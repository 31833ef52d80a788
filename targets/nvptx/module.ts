/**
 * A module's text, apart from the bodies of its functions.
 *
 * @module
 */

import { NO_POSITION, refuse } from "../../core/refusal.ts";
import type { LinkSymbol } from "../../core/symbol.ts";
import type { Lowering, Surroundings, Unit } from "../../core/target.ts";

export function symbolName(symbol: LinkSymbol): string {
  return symbol.name;
}

/** The whole lines that go before the brace that opens the function's body. */
export function functionHead({ function: owner }: Lowering): string {
  return refuse("Cannot compile a function for nvptx64", owner.position);
}

/** The head goes after the lines that name the version, the processor and the size of addresses. */
export function surround(_: Unit): Surroundings {
  return refuse("Cannot compile a module for nvptx64", NO_POSITION);
}
