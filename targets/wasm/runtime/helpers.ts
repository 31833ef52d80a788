/**
 * The runtime library of a finished module. Each helper is built as IR when a call needs it, and compiled like any
 * other function.
 *
 * @module
 */

import { ModuleBuilder } from "../../../core/ir/builder/mod.ts";
import type { GlobalFunction } from "../../../core/ir/module.ts";
import { printType } from "../../../core/ir/print/type.ts";
import { E } from "../../../core/support/deps.ts";
import { amended } from "../../../core/target/features.ts";
import type { Target, Unit } from "../../../core/target/target.ts";
import { compileFunction } from "../../../passes/pipeline.ts";
import type { Routine } from "../output/routine.ts";
import { typeOfFunction } from "../signature.ts";
import type { FunctionType } from "../types.ts";
import { type Definition, definitions } from "../../../passes/runtime/definitions.ts";

let known: ReadonlyMap<string, Definition> | undefined;

/** Wide division would otherwise call itself. */
function selfReliant({ legality }: Target): Partial<Target> {
  return { legality: { ...legality, runtimeIntegerBits: 64 } };
}

function definitionFor(name: string): Definition | undefined {
  known ??= definitions();
  return known.get(name);
}

/** As IR spells it. `undefined` unless the name is a helper's. */
export function helperType(name: string): string | undefined {
  const definition = definitionFor(name);
  return definition && printType(definition.type);
}

/** `undefined` unless both the name and the type are a helper's. */
export function helperFor(
  name: string,
  type: FunctionType,
  { target, options }: Unit,
): Routine<Uint8Array> | undefined {
  const definition = definitionFor(name);
  if (definition === undefined) return undefined;
  const builder = new ModuleBuilder({ structs: "llvm" });
  const f = builder.define(name, definition.type, { attributes: { nounwind: "" } });
  f.ret(definition.build({ module: builder, f }, ...f.parameters));

  const module = builder.toSource().read({ layoutFor: () => target.dataLayout });
  const owner = module.globals[0] as GlobalFunction;
  const { fileType, cpu, features, verify } = options;
  const unit = {
    module,
    target: amended(target, selfReliant),
    options: { fileType, cpu, features, verify },
    meter: { count: 0 },
  };
  if (typeOfFunction(owner, unit) !== type) return undefined;
  const compiled = compileFunction(unit, owner);
  if (E.isLeft(compiled)) throw new Error(`The helper ${name} is faulty: ${compiled.left.message}`);
  return compiled.right as Routine<Uint8Array>;
}
