/**
 * The options that have a twin among the module flags. They are written over those, so that all else reads one place.
 *
 * @module
 */

import { CODE_MODELS, type Module } from "../core/ir/module.ts";
import { NO_POSITION, refuse } from "../core/support/refusal.ts";
import type { CompileOptions } from "../core/target/options.ts";
import type { Target } from "../core/target/target.ts";

export function withOptionsAsFlags(module: Module, options: CompileOptions): Module {
  const twins = Object.entries<string | number | undefined>({
    "target-abi": options.targetAbi,
    "Code Model": options.codeModel && CODE_MODELS.indexOf(options.codeModel),
    "Large Data Threshold": options.largeDataThreshold,
    "override-stack-alignment": options.stackAlignment,
    "Dwarf Version": options.dwarfVersion,
  }).filter((twin): twin is [string, string | number] => twin[1] !== undefined);
  return twins.length === 0 ? module : { ...module, flags: new Map([...module.flags, ...twins]) };
}

/** Requires: the module's flags are still its own. A front end has already laid out calls for the ABI that it names. */
export function checkAbiName({ flags, namedMetadata }: Module, { targetAbi }: CompileOptions, target: Target): void {
  if (targetAbi === undefined) return;
  const cannot = `Cannot compile for the ABI ${JSON.stringify(targetAbi)}`;
  const { name, abiNames = [] } = target;
  if (!abiNames.includes(targetAbi)) {
    refuse(`${cannot}: ${name} has ${abiNames.join(", ") || "only the one that the triple implies"}`, NO_POSITION);
  }
  const own = flags.get("target-abi") ?? targetAbi;
  if (own === targetAbi) return;
  refuse(`${cannot}: the module was made for ${JSON.stringify(own)}`, namedMetadata.get("llvm.module.flags")!);
}
