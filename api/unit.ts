/**
 * Reads a module's outline and chooses its target: all that is needed before any one function can be compiled.
 *
 * @module
 */

import type { CTarget } from "../core/ir/builder/c/part.ts";
import { DataLayout } from "../core/ir/layout.ts";
import type { Global, Module } from "../core/ir/module.ts";
import type { ModuleSource, Reading } from "../core/ir/source.ts";
import { verifyModule } from "../core/ir/verify.ts";
import { whenLoaded } from "../core/support/on_demand.ts";
import { attempt, NO_POSITION, type Position, refuse } from "../core/support/refusal.ts";
import { subtargetFor } from "../core/target/features.ts";
import { type CompileOptions, isImage } from "../core/target/options.ts";
import { DAG_PHASES } from "../core/target/plugin.ts";
import { asksForSize, type Target, type Unit } from "../core/target/target.ts";
import type { Triple } from "../core/target/triple.ts";
import { checkModuleDemands } from "../passes/lower/build/demands.ts";
import { COLLECTORS, DWARF, OPTIMIZER, SMALL_CODE } from "../passes/parts.ts";
import { phaseNames } from "../passes/phase.ts";
import { composeTarget, haveSameAbi } from "../targets/registry.ts";
import { parseTriple } from "../targets/triple.ts";
import { fitToAddressing } from "./addressing.ts";
import { linkableGlobal, linkableModule, linkableOptions } from "./linkable.ts";
import { withHostProcessor } from "./processor.ts";
import { checkAbiName, withOptionsAsFlags } from "./settings.ts";
import { reportWarnings, warnerFor } from "./warnings.ts";

export function readUnit(source: ModuleSource, options: CompileOptions): Unit {
  const { stopAfter, fileType = "asm" } = options;
  if (stopAfter !== undefined && fileType !== "asm") {
    refuse(`Cannot stop after a phase and also write the file type ${JSON.stringify(fileType)}`, NO_POSITION);
  }
  checkPhases(options);
  const unit = { ...readUnverifiedUnit(source, options), warn: warnerFor(options, source) };
  const { backEnds, format } = unit.target;
  if (isImage(fileType) ? !(backEnds.obj && format?.image) : !Object.hasOwn(backEnds, fileType)) {
    const types = Object.keys(backEnds).join(", ");
    refuse(`Cannot write the file type ${JSON.stringify(fileType)} for this target, only: ${types}`, NO_POSITION);
  }
  checkLayout(unit);
  verifyModule(unit.module);
  checkModuleDemands(unit);
  reportWarnings(unit);
  return unit;
}

function checkPhases(options: CompileOptions): void {
  const { stopAfter, plugin } = options;
  const names = phaseNames(options);
  for (const { name, after } of plugin?.phases ?? []) {
    const cannot = (reason: string): never =>
      refuse(`Cannot add the phase ${JSON.stringify(name)}: ${reason}`, NO_POSITION);
    if (!DAG_PHASES.includes(after)) cannot(`it must come after one of ${DAG_PHASES.join(", ")}`);
    if (names.indexOf(name) !== names.lastIndexOf(name)) cannot("another has that name");
  }
  if (stopAfter !== undefined && !names.includes(stopAfter)) {
    refuse(`Cannot stop after ${JSON.stringify(stopAfter)}: the phases are ${names.join(", ")}`, NO_POSITION);
  }
}

function checkLayout({ module: { layout }, target }: Unit): void {
  if (layout.text === target.dataLayout) return;
  if (/(^|-)m:[wx]/.test(layout.text) && target.format?.family !== "coff") {
    refuse(
      "Cannot use this data layout, which was made for Windows: make the IR again for this target",
      layout.position,
    );
  }
  const [written, needed] = [layout, new DataLayout(target.dataLayout, NO_POSITION)].map((each) =>
    `${each.littleEndian ? "little" : "big"}-endian with ${each.pointer().bits}-bit pointers`
  );
  if (written !== needed) {
    refuse(`Cannot use this data layout, which is ${written}: ${target.name} is ${needed}`, layout.position);
  }
}

/** For a module that `readUnit` has accepted already, or will before anything is compiled. `amend` is as in `Reading`. */
export function readUnverifiedUnit(
  source: Pick<ModuleSource, "read">,
  given: CompileOptions,
  change?: Reading["amend"],
): Unit {
  let target!: Target;
  const amend = isImage(given.fileType) ? (global: Global): Global => linkableGlobal(global, target, given) : change;
  function layoutFor(written: string | undefined, position: Position): string {
    target = chooseTarget(written, position, given);
    return target.dataLayout;
  }
  const cTarget = (): CTarget => cTargetOf(target, given);
  const typeTags = given.optLevel === 3 ? new (OPTIMIZER.get().TagTable)() : undefined;
  const written = readWithCollectors(source, { layoutFor, cTarget, amend, typeTags });
  const options = linkableOptions(given, target);
  checkAbiName(written, options, target);
  const { target: fitted, areas } = fitToAddressing(target, withOptionsAsFlags(written, options), options);
  const { fitGlobal } = target;
  const isAmended = areas || fitGlobal && written.globals.some((global) => fitGlobal(global) !== global);
  function placed(global: Global): Global {
    const area = areas?.[global.index];
    const inArea = area ? { ...global, area } : fitGlobal?.(global) ?? global;
    return amend ? amend(inArea) : inArea;
  }
  // Which area a global lies in, and how it is bound, is known only once the outline has been read.
  const whole = isAmended ? readWithCollectors(source, { layoutFor, cTarget, amend: placed, typeTags }) : written;
  const module = linkableModule(withOptionsAsFlags(whole, options), target, options);
  const unit = { module, target: fitted, options: withHostProcessor(options, target), meter: { count: 0 } };
  target.requireParts?.(unit);
  requireSizeParts(unit);
  if (module.debug && fitted.format) DWARF.get();
  return unit;
}

/** A module that asks for size mostly does so in all of its functions, so workers must load these parts too. */
function requireSizeParts({ module, target: { machine }, options }: Unit): void {
  const isSmall = (global: Global): boolean =>
    global.kind === "function" && !global.isDeclaration && asksForSize(global);
  if (!machine || options.optLevel === 0 || !module.globals.some(isSmall)) return;
  SMALL_CODE.get();
  machine.shortener?.();
}

function readWithCollectors(source: Pick<ModuleSource, "read">, reading: Reading): Module {
  const { amend } = reading;
  const module = source.read(reading);
  if (!module.globals.some((global) => global.kind === "function" && global.collector !== undefined)) return module;
  return COLLECTORS.get().withCollectors(
    module,
    (change) => source.read({ ...reading, amend: (global) => change(amend?.(global) ?? global) }),
  );
}

/** Reading asks for the target only after the outline, and would have to start again if that were missing. */
export async function loadTarget(source: Pick<ModuleSource, "triple">, options: CompileOptions): Promise<void> {
  const written = source.triple();
  await whenLoaded(() => attempt(() => chooseTarget(written, NO_POSITION, options)));
}

function cTargetOf(target: Target, options: CompileOptions): CTarget {
  const { name, dataLayout, abi } = subtargetFor(target, { options: withHostProcessor(options, target) });
  const rules = abi.c?.(options.targetAbi);
  return { name, dataLayout, abi: rules, lacksRules: abi.c !== undefined && rules === undefined };
}

/** What the builder needs of the target that `compile` would choose. `written` is the module's own triple. */
export function findCTarget(written: string | undefined, options: CompileOptions): CTarget {
  return cTargetOf(chooseTarget(written, NO_POSITION, options), options);
}

/** `written` is the module's own triple, at `position`. */
function chooseTarget(written: string | undefined, position: Position, options: CompileOptions): Target {
  const { target, triple, defaultTriple = "x86_64-linux-gnu", floatAbi } = options;
  if (target) return target;
  const read = (text: string): Triple => ({ ...parseTriple(text), ...floatAbi && { floatAbi } });
  const own = written ? read(written) : undefined;
  if (triple === undefined) {
    return own?.architecture ? composeTarget(own, position) : composeTarget(read(defaultTriple), NO_POSITION);
  }
  const asked = read(triple);
  const stock = composeTarget(asked, NO_POSITION);
  // A front end has already applied its platform's calling convention and type sizes.
  if (own?.architecture !== undefined && !haveSameAbi(own, asked)) {
    const [made, wanted] = [written, triple].map((text) => JSON.stringify(text));
    refuse(`Cannot compile IR made for ${made} for ${wanted}: make it again for that triple`, position);
  }
  return stock;
}

/** Whether every function must be compiled afresh, in order and on this thread: to be seen, or to count rewrites. */
export function isWatched({ observe, observeRewrite, rewriteLimit }: CompileOptions): boolean {
  return Boolean(observe || observeRewrite) || rewriteLimit !== undefined;
}
