/**
 * The functions that run before `main`: those of `llvm.global_ctors` and of `.init_array` sections, and one that
 * registers each destructor.
 *
 * @module
 */

import type { GlobalVariable } from "../../../core/ir/module.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { initializersOf } from "../../../passes/emit/globals.ts";
import { relocatable } from "../../../passes/emit/relocatable.ts";
import { callsInTurn, registration, TAKES_NOTHING, TAKES_NUMBER } from "./adapters.ts";
import type { Callees } from "./callees.ts";
import type { Program } from "./program.ts";
import { priorityOf } from "./segments.ts";
import type { WasmSymbol } from "./symbol.ts";

export interface Constructor {
  readonly priority: number;
  readonly symbol: WasmSymbol;
}

/** The functions that a variable in `.init_array` points to. */
function listedIn<Body>(program: Program<Body>, { name, position }: GlobalVariable): string[] {
  const { bytes, gaps } = program.variables.get(program.symbolFor(name))!;
  if (bytes.some(Boolean) || gaps.some((gap) => !program.symbolFor(gap.name).type)) {
    refuse(
      'Cannot write the section ".init_array" for wasm32: it may hold only the addresses of functions',
      position,
    );
  }
  return gaps.map((gap) => gap.name);
}

/** In order of priority. `variables` are those that the module defines. */
export function constructorsOf<Body>(
  program: Program<Body>,
  callees: Callees<Body>,
  variables: readonly GlobalVariable[],
): Constructor[] {
  const constructors: Constructor[] = [];
  const { module } = program.unit;
  const [starts, exits] = (["start", "exit"] as const).map((when) =>
    initializersOf(module, when).map(({ priority, routine, position }) => {
      const { name } = relocatable(routine, module.layout, position).plus!;
      return { priority, name, position };
    })
  );
  const listed = variables.flatMap((variable) => {
    const priority = priorityOf(variable);
    const { position } = variable;
    return priority === undefined ? [] : listedIn(program, variable).map((name) => ({ priority, name, position }));
  });
  for (const { priority, name, position } of [...starts, ...listed].sort((a, b) => a.position - b.position)) {
    constructors.push({ priority, symbol: callees.resolve(name, TAKES_NOTHING, position) });
  }
  for (const { priority, name } of exits) {
    const handler = program.add("destruct", TAKES_NUMBER, callsInTurn([name]));
    constructors.push({ priority, symbol: program.add("register", TAKES_NOTHING, registration(handler.key)) });
  }
  return constructors.sort((a, b) => a.priority - b.priority);
}
