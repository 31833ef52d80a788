/**
 * Describes all that a function's code depends on, so that equal descriptions mean equal code: the options, the
 * module's settings, and the fingerprint that the module's source gives the function.
 *
 * @module
 */

import type { GlobalFunction, Module } from "../../core/ir/module.ts";
import type { ModuleSource } from "../../core/ir/source.ts";
import type { Plugin } from "../../core/target/plugin.ts";
import type { Target, Unit } from "../../core/target/target.ts";
import type { WholeUnit } from "../../passes/middle/calls/program.ts";
import { COLLECTORS, OPTIMIZER } from "../../passes/parts.ts";
import type { Store } from "./store.ts";

const identities = new WeakMap<Target | Plugin, number>();
let identityCount = 0;

/** A number for a target or a plugin. They hold functions, so each is known only by its identity. */
function identityOf(record: Target | Plugin | undefined): number | undefined {
  if (record && !identities.has(record)) identities.set(record, ++identityCount);
  return record && identities.get(record);
}

/** The fields of a module that a function's key covers in another way, or that its code does not depend on. */
type NotSettings = "globals" | "addressedBlocks" | "assemblyPositions" | "namedMetadata" | "namedStrings" | "tagAt";

/** Every field is named, so that a new one cannot be forgotten. */
function describeSettings({ module, options, target }: Unit): string {
  const settings: Record<
    Exclude<keyof Module, NotSettings>,
    unknown
  > = {
    sourceFileName: module.sourceFileName,
    triple: module.triple,
    layout: module.layout.text,
    debug: module.debug && [
      module.debug.units.map(({ id, fields }) => [id, fields.emissionKind, fields.file?.fields]),
      module.debug.files.map(({ fields }) => [fields.directory, fields.filename]),
    ],
    assembly: module.assembly,
    flags: [...module.flags],
    annotations: [...module.annotations],
  };
  const chosen = Object.entries({ ...options, target: identityOf(options.target), plugin: identityOf(options.plugin) })
    .filter(([name, value]) => name !== "fileName" && name !== "onWarning" && value !== undefined);
  const shared = target.extensions?.ofModule?.(module);
  return `settings ${JSON.stringify([settings, shared, chosen.sort(([a], [b]) => a < b ? -1 : 1)])}`;
}

/** `unit` was read from `source`. The function that this gives may refuse one that is malformed. */
export function keysFor(source: ModuleSource, unit: WholeUnit, store: Store): (owner: GlobalFunction) => string {
  const { module, program } = unit;
  const settings = store.serialOf(describeSettings(unit));
  const intern = (description: string): number => store.serialOf(description);
  const ofWritten = source.fingerprints(module, intern);
  const fingerprintOf = program ? OPTIMIZER.get().describeProgram(program, module, ofWritten, intern) : ofWritten;
  return (owner) => {
    const addressed = JSON.stringify([...module.addressedBlocks.get(owner) ?? []]);
    const chain = owner.collector === undefined ? "" : COLLECTORS.get().describeChain(module);
    // Its index is in its labels.
    return `function ${settings} ${owner.index} ${addressed} ${chain} ${fingerprintOf(owner)}`;
  };
}
