/**
 * Processors, and versions of PTX. Both are numbers here: 80 for `sm_80`, and 73 for PTX 7.3.
 *
 * A module says the lowest version that its processor and its instructions need, unless `-mattr` names one. A
 * function that needs more than its processor does says so in a comment, which the header then heeds.
 *
 * @module
 */

import type { GlobalFunction } from "../../core/ir/module.ts";
import type { Instruction } from "../../core/machine/code.ts";
import type { Form } from "../../core/machine/form.ts";
import { Template } from "../../core/machine/template.ts";
import { NO_POSITION, type Position, refuse } from "../../core/support/refusal.ts";
import type { Extensions, ProcessorNames } from "../../core/target/features.ts";
import type { CompileOptions } from "../../core/target/options.ts";
import type { Lowering, Unit } from "../../core/target/target.ts";
import { emittedFunctions } from "../../passes/emit/globals.ts";
import { assumesLockstep, type Requirement, requirementsOf } from "./requirements.ts";

export interface Processor {
  readonly name: string;
  readonly number: number;
  /** The first that knows it, and no lower than our `brx.idx` and `shfl.sync` need. */
  readonly version: number;
}

/** The oldest that current toolkits take. */
const DEFAULT_PROCESSOR = "sm_75";

// deno-fmt-ignore
const FIRST_VERSIONS: Readonly<Record<string, number>> = {
  50: 60, 52: 60, 53: 60, 60: 60, 61: 60, 62: 60, 70: 60, 72: 61, 75: 63, 80: 70, 86: 71, 87: 74, 88: 90, 89: 78, 90: 78,
  "90a": 80, 100: 86, "100a": 86, "100f": 88, 101: 86, "101a": 86, "101f": 88, 103: 88, "103a": 88, "103f": 88,
  110: 90, "110a": 90, "110f": 90, 120: 87, "120a": 87, "120f": 88, 121: 88, "121a": 88, "121f": 88,
};

export const PROCESSOR_NAMES: ProcessorNames = {
  processors: Object.keys(FIRST_VERSIONS).map((name) => `sm_${name}`).join(" "),
  features: [60, 61, 62, 63, 64, 65, 70, 71, 72, 73, 74, 75, 76, 77, 78, 80, 81, 82, 83, 84, 85, 86, 87, 88, 90]
    .map((version) => `ptx${version}`).join(" "),
  isChecked: true,
};

/** What declarations and data may hold, and the processor and the version that they then need. */
const DIRECTIVES: readonly (readonly [RegExp, string, number, number])[] = [
  [/^\.alias\s/m, "an alias", 50, 63],
  [/(^|\s)\.noreturn\b/m, "a noreturn function", 50, 64],
  [/\b0xFF0*\(/, "a misaligned address in an initializer", 50, 71],
  [/^\s*\.(explicitcluster|reqnctapercluster|maxclusterrank)\b/m, "a kernel with clusters", 90, 78],
];

function processorNamed(name: string, position: Position): Processor {
  const version = /^sm_\d/.test(name) ? FIRST_VERSIONS[name.slice(3)] : undefined;
  if (version !== undefined) return { name, number: parseInt(name.slice(3)), version };
  const known = Object.keys(FIRST_VERSIONS).filter(Number).map((number) => `sm_${number}`).join(", ");
  return refuse(`Cannot compile for the processor ${JSON.stringify(name)}: the processors are ${known}`, position);
}

/** A module has one processor, so `-mcpu` overrides what a function asks for. */
function processorOf(options: CompileOptions, owner?: GlobalFunction): Processor {
  if (options.cpu && options.cpu !== "generic") return processorNamed(options.cpu, NO_POSITION);
  const own = owner?.signature.attributes.get("target-cpu");
  return processorNamed(own && own !== "generic" ? own : DEFAULT_PROCESSOR, owner?.position ?? NO_POSITION);
}

/** The newest that any of its functions is compiled for. */
function processorOfModule({ module, options }: Unit): Processor {
  const all = emittedFunctions(module).map((owner) => processorOf(options, owner));
  const isNewer = (one: Processor, other: Processor): boolean =>
    (one.number - other.number || one.name.length - other.name.length) > 0;
  return all.reduce((newest, each) => isNewer(each, newest) ? each : newest, all[0] ?? processorOf(options));
}

/** The version that `-mattr` names. */
function givenVersion({ features = [] }: CompileOptions): number | undefined {
  const versions = features.filter((feature) => /^\+ptx\d+$/.test(feature)).map((feature) => Number(feature.slice(4)));
  return versions.length ? Math.max(...versions) : undefined;
}

function spell(version: number): string {
  return (version / 10).toFixed(1);
}

/** Refuses `what` if the options rule it out. Gives the comment that asks for the version, if any is needed. */
export function demand(
  what: string,
  sm: number,
  version: number,
  processor: Processor,
  options: CompileOptions,
  position: Position,
): string {
  const given = givenVersion(options);
  if (processor.number < sm) refuse(`Cannot compile ${what} for ${processor.name}: it needs -mcpu=sm_${sm}`, position);
  if (given !== undefined && given < version) {
    refuse(`Cannot compile ${what} with PTX ${spell(given)}: it needs -mattr=+ptx${version}`, position);
  }
  return version > processor.version ? `// Needs PTX ${spell(version)}\n` : "";
}

export function smOf({ options, function: owner }: Lowering): number {
  return processorOf(options, owner).number;
}

/** The oldest processor and version that have all of the template's instructions. */
function needsOf(template: Template): readonly [sm: number, version: number] {
  const needed = requirementsOf(template);
  return [Math.max(0, ...needed.map(({ sm }) => sm)), Math.max(0, ...needed.map(({ version }) => version))];
}

export function isAvailable(opcode: string, lowering: Lowering): boolean {
  const [sm, version] = needsOf(new Template(opcode, []));
  return smOf(lowering) >= sm && (givenVersion(lowering.options) ?? version) >= version;
}

/** Refuses `what`, which is to become `instruction`, in the program's own terms. */
export function checkAvailable(
  what: string,
  instruction: string,
  { options, function: owner }: Lowering,
  position: Position,
): void {
  const processor = processorOf(options, owner);
  const template = new Template(instruction, []);
  const [sm, version] = needsOf(template);
  demand(what, sm, version, processor, options, position);
  if (processor.number >= 70 && assumesLockstep(template)) {
    refuse(`Cannot compile ${what} for ${processor.name}: from sm_70 on there is only its sync form`, position);
  }
}

const needs = new WeakMap<Form, readonly Requirement[]>();

/** The comments that ask for what these instructions need. Inline PTX is for `ptxas` to refuse. */
export function demandsOf(instructions: readonly Instruction[], { options, function: owner }: Lowering): string {
  const processor = processorOf(options, owner);
  const comments = new Set<string>();
  for (const { form, position } of instructions) {
    if (!needs.has(form)) needs.set(form, requirementsOf(form.template));
    for (const { word, sm, version } of needs.get(form)!) {
      const what = JSON.stringify(word);
      comments.add(
        form.isInlineAssembly
          ? demand(what, 0, version, processor, {}, position)
          : demand(what, sm, version, processor, options, position),
      );
    }
  }
  return [...comments].join("");
}

/** The lines that open a module with this text. */
export function header(text: string, unit: Unit): string {
  const processor = processorOfModule(unit);
  const { name, version: first } = processor;
  demand("this module", 0, first, processor, unit.options, NO_POSITION);
  let version = givenVersion(unit.options) ?? first;
  for (const [directive, what, sm, needed] of DIRECTIVES) {
    if (directive.test(text) && demand(what, sm, needed, processor, unit.options, NO_POSITION)) {
      version = Math.max(version, needed);
    }
  }
  for (const [, major, minor] of text.matchAll(/^\/\/ Needs PTX (\d+)\.(\d)$/gm)) {
    version = Math.max(version, Number(major + minor));
  }
  return `.version ${spell(version)}\n.target ${name}\n.address_size 64\n`;
}

/** Ampere brought `bfloat`, and `min` and `max` for halves and for NaNs. */
export const PROCESSORS: Omit<Extensions, "extend"> = {
  implies: new Map(),
  ofCpu: (cpu) => parseInt(cpu.slice(3)) >= 80 ? ["sm_80"] : [],
  used: ["sm_80"],
};
