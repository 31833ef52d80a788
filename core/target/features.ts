/**
 * The features that a function is compiled with, and the subtarget that uses them.
 *
 * A processor brings its features; then each of "target-features" and of `-mattr` is applied in turn. Turning one on
 * turns on what it implies, and turning one off turns off what implies it. As with llc, a function's own processor
 * wins over `-mcpu`, and `-mattr` over its own features.
 *
 * @module
 */

import type { FunctionAttributes, Module } from "../ir/module.ts";
import { type Draft, Immer, isDraft } from "../support/deps.ts";
import type { Lowering, Target } from "./target.ts";

/** The names of the features that are on. */
export type Features = ReadonlySet<string>;

/** How a target varies with its processor. */
export interface Extensions {
  /** What each feature directly implies. */
  readonly implies: ReadonlyMap<string, readonly string[]>;
  /** What a processor has, less what that implies. It is also asked about "generic" and about unknown names. */
  readonly ofCpu: (cpu: string) => readonly string[];
  /** The features of a function for which neither it nor the options list any, and whose processor brings none. */
  readonly byDefault?: (module: Module | undefined) => readonly string[];
  /** The features that all of a module's functions must agree on, and that one of them has. Only `-mattr` undoes them. */
  readonly ofModule?: (module: Module) => readonly string[];
  /** The function attributes that count as features of the same names, unless they are "false". */
  readonly attributes?: readonly string[];
  /** Further features that are used, which follow from those that are on and from the function's attributes. */
  readonly derived?: (enabled: Features, request: Request) => readonly string[];
  /**
   * The features that make a difference to the code. With none of them on, the base record serves. One that the base
   * record takes for granted is listed as `-name`, which is on when `name` is off.
   */
  readonly used: readonly string[];
  /**
   * Edits the base record for the `used` features that are on. Replace a large table whole: drafts are slow to read.
   */
  readonly extend: (target: Draft<Target>, features: Features) => void;
}

/** The names that `-mcpu` and `-mattr` may take, whether or not they change our code. */
export interface ProcessorNames {
  /** The processors' names, separated by blanks. */
  readonly processors: string;
  /** The features' names, separated by blanks. */
  readonly features: string;
  /** The target refuses the names that it does not know, so they need no warning. */
  readonly isChecked?: boolean;
  /** For `-mcpu=native`: each feature that changes our code, with the name that Linux gives it. */
  readonly detected?: Readonly<Record<string, string>>;
}

/** Without a function, the options alone decide. */
export type Request = Pick<Lowering, "options"> & Partial<Pick<Lowering, "function" | "module">>;

/** The changes to the processor's features, each starting with `+` or `-`. A later one overrides an earlier. */
export function featuresOf({ options, function: owner }: Request): readonly string[] {
  const own = owner?.signature.attributes.get("target-features");
  return [...own ? own.split(",") : [], ...options.features ?? []];
}

export function cpuOf({ options, function: owner }: Request): string {
  return owner?.signature.attributes.get("target-cpu") || options.cpu || "generic";
}

/** Whether a feature that the target itself never uses is on. `processors` matches those that have it. */
export function isOn(feature: string, processors: RegExp, request: Request): boolean {
  const change = featuresOf(request).findLast((each) => each.slice(1) === feature);
  return change ? change[0] === "+" : processors.test(cpuOf(request));
}

/** A table from rows of names, and the features that each of them brings. Both lists are separated by spaces. */
export function byName(rows: readonly (readonly [string, string])[]): Map<string, readonly string[]> {
  const lists = new Map<string, readonly string[]>();
  for (const [names, list] of rows) {
    for (const name of names.split(" ")) lists.set(name, [...lists.get(name) ?? [], ...list.match(/\S+/g) ?? []]);
  }
  return lists;
}

export function enabledFeatures(
  { implies, ofCpu }: Pick<Extensions, "implies" | "ofCpu">,
  cpu: string,
  changes: readonly string[],
): Features {
  const enabled = new Set<string>();
  const turnOn = (feature: string): void => {
    if (enabled.has(feature)) return;
    enabled.add(feature);
    implies.get(feature)?.forEach(turnOn);
  };
  const turnOff = (feature: string): void => {
    if (!enabled.delete(feature)) return;
    for (const [other, needs] of implies) if (needs.includes(feature)) turnOff(other);
  };
  ofCpu(cpu).forEach(turnOn);
  for (const change of changes) (change[0] === "-" ? turnOff : turnOn)(change.replace(/^[-+]/, ""));
  return enabled;
}

/**
 * A target whose base record and subtargets all come from one function, so that no subtarget can lack what the base has.
 * `build` is called for each set of features that is used, and first for the empty one.
 */
export function builtFromFeatures<Built extends Target>(
  processors: Omit<Extensions, "extend">,
  build: (features: Features) => Built,
): Built {
  const extend: Extensions["extend"] = (draft, features) => void Object.assign(draft, build(features));
  return { ...build(new Set()), extensions: { ...processors, extend } };
}

/** Freezing would visit every pattern, and frozen arrays are slower to read. */
const { produce } = new Immer({ autoFreeze: false });

function derive(base: Target, { extend }: Extensions, features: Features): Target {
  return produce(base, (draft) => {
    extend(draft, features);
    // immer searches new values for drafts, but stops at a frozen one.
    for (const table of [draft.selection, draft.legality]) if (!isDraft(table)) Object.freeze(table);
  });
}

const amendments = new WeakMap<object, WeakMap<Target, Target>>();

/** The target with some of its parts replaced, in each subtarget too. One record is made for each target and `change`. */
export function amended(base: Target, change: (target: Target) => Partial<Target>): Target {
  if (!amendments.has(change)) amendments.set(change, new WeakMap());
  const known = amendments.get(change)!;
  const { extensions } = base;
  if (!known.has(base)) {
    const extend: Extensions["extend"] = (draft, features) => {
      const subtarget = derive(base, extensions!, features);
      Object.assign(draft, subtarget, change(subtarget));
    };
    known.set(base, { ...base, ...change(base), extensions: extensions && { ...extensions, extend } });
  }
  return known.get(base)!;
}

/** Like `featuresOf`, with the features that the function takes from the rest of its module. */
export function changesFor({ ofModule }: Pick<Extensions, "ofModule">, request: Request): readonly string[] {
  const { module, options } = request;
  if (!ofModule || !module) return featuresOf(request);
  return [...featuresOf(request), ...ofModule(module), ...options.features ?? []];
}

function enabledFor(extensions: Extensions, request: Request): Features {
  const changes = changesFor(extensions, request);
  const enabled = enabledFeatures(extensions, cpuOf(request), changes);
  if (!extensions.byDefault || changes.length > 0 || enabled.size > 0) return enabled;
  return enabledFeatures(extensions, "generic", extensions.byDefault(request.module));
}

const featuresByLowering = new WeakMap<Lowering, Features>();

/** All that the function has, where its subtarget knows only of those features that change ordinary code. */
export function allFeatures(lowering: Lowering): Features {
  const { extensions } = lowering.target;
  if (!featuresByLowering.has(lowering)) {
    featuresByLowering.set(lowering, extensions ? enabledFor(extensions, lowering) : new Set());
  }
  return featuresByLowering.get(lowering)!;
}

/** The features that the request's subtarget is made from. */
export function usedFeatures(extensions: Extensions, request: Request): string[] {
  const enabled = enabledFor(extensions, request);
  const own = request.function?.signature.attributes;
  return [
    ...extensions.used.filter((feature) => feature[0] === "-" ? !enabled.has(feature.slice(1)) : enabled.has(feature)),
    ...extensions.attributes?.filter((name) => (own?.get(name) ?? "false") !== "false") ?? [],
    ...extensions.derived?.(enabled, request) ?? [],
  ];
}

interface Known {
  /** By the features that are used, so that there is one record for each way of making code. */
  readonly byFeatures: Map<string, Target>;
  /** A module's functions share a few lists of attributes. Each has the last answer that it got. */
  readonly byAttributes: WeakMap<FunctionAttributes, { readonly asked: string; readonly target: Target }>;
}

const subtargets = new WeakMap<Target, Known>();

/** The record to compile a function with, derived from `base` when it is first needed. */
export function subtargetFor(base: Target, request: Request): Target {
  const { extensions } = base;
  if (!extensions) return base;
  if (!subtargets.has(base)) subtargets.set(base, { byFeatures: new Map([["", base]]), byAttributes: new WeakMap() });
  const { byFeatures, byAttributes } = subtargets.get(base)!;
  // Functions without attributes share one list, even across modules.
  const { options, module } = request;
  const asked = `${options.cpu} ${options.features} ${options.relocationModel} ${options.floatAbi} ${
    module && extensions.ofModule?.(module)
  } ${extensions.byDefault?.(module)}`;
  const attributes = request.function?.signature.attributes;
  const earlier = attributes && byAttributes.get(attributes);
  if (earlier?.asked === asked) return earlier.target;

  const used = usedFeatures(extensions, request);
  const target = byFeatures.get(used.join()) ?? derive(base, extensions, new Set(used));
  byFeatures.set(used.join(), target);
  if (attributes) byAttributes.set(attributes, { asked, target });
  return target;
}
