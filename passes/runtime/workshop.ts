/**
 * What the runtime's helpers are built with.
 *
 * @module
 */

import * as ir from "../../core/ir/builder/mod.ts";
import type { FunctionBuilder, ModuleBuilder, Operand, Value } from "../../core/ir/builder/mod.ts";

export interface Workshop {
  readonly module: ModuleBuilder;
  readonly f: FunctionBuilder;
}

/** For an intrinsic that gives its first operand's type. A literal has that type too. */
export function intrinsic({ module, f }: Workshop, name: string, first: Value, ...others: Operand[]): Value {
  const { type } = first;
  const types = others.map((other) => (other as Value).type ?? type);
  const suffix = type.kind === "float" ? type.format.name : ir.typeName(type);
  return f.call(module.declare(`llvm.${name}.${suffix}`, ir.signature(type, [type, ...types])), [first, ...others]);
}

/** A loop over some values. Each `step` gives whether to go on, and then their next values. */
export function repeatWhile(
  f: FunctionBuilder,
  enters: Value,
  start: readonly Value[],
  step: (...values: Value[]) => readonly Value[],
): Value[] {
  const variables = start.map(({ type }) => f.variable(type));
  const [loop, after] = [f.block("loop"), f.block("after")];
  const read = (): Value[] => variables.map((variable) => f.get(variable));
  const go = (goesOn: Value, values: readonly Value[]): void => {
    variables.forEach((variable, i) => f.set(variable, values[i]));
    f.branch(goesOn, loop, after);
  };
  go(enters, start);
  f.moveTo(loop);
  const [goesOn, ...next] = step(...read());
  go(goesOn, next);
  f.moveTo(after);
  return read();
}
