/**
 * The features that a function is compiled with, and the subtarget that uses them.
 *
 * A processor brings its features; then each of `-mattr` and of "target-features" is applied in turn. Turning one on
 * turns on what it implies, and turning one off turns off what implies it.
 *
 * @module
 */

import { type Draft, Immer, isDraft } from "./deps.ts";
import type { Lowering, Target } from "./target.ts";

export type Features = ReadonlySet<string>;

/** How a target varies with its processor. */
export interface Extensions {
  /** What each feature directly implies. */
  readonly implies: ReadonlyMap<string, readonly string[]>;
  /** What a processor has, less what that implies. It is also asked about "generic" and about unknown names. */
  readonly ofCpu: (cpu: string) => readonly string[];
  /** The features that make a difference to the code. With none of them on, the base record serves. */
  readonly used: readonly string[];
  /** Edits the base record for those of them that are on. Replace a large table whole: drafts are slow to read. */
  readonly extend: (target: Draft<Target>, features: Features) => void;
}

/** Without a function, the options alone decide. */
type Request = Pick<Lowering, "options"> & Partial<Pick<Lowering, "function">>;

/** Each starts with `+` or `-`, and a later one overrides an earlier. */
export function featuresOf({ options, function: owner }: Request): readonly string[] {
  const own = owner?.signature.attributes.get("target-features");
  return [...options.features ?? [], ...own ? own.split(",") : []];
}

export function cpuOf({ options, function: owner }: Request): string {
  return owner?.signature.attributes.get("target-cpu") || options.cpu || "generic";
}

/** Whether a feature that the target itself never uses is on. `processors` matches those that have it. */
export function isOn(feature: string, processors: RegExp, request: Request): boolean {
  const change = featuresOf(request).findLast((each) => each.slice(1) === feature);
  return change ? change[0] === "+" : processors.test(cpuOf(request));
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
  const known = amendments.get(change)!, { extensions } = base;
  if (!known.has(base)) {
    const extend: Extensions["extend"] = (draft, features) => {
      const subtarget = derive(base, extensions!, features);
      Object.assign(draft, subtarget, change(subtarget));
    };
    known.set(base, { ...base, ...change(base), extensions: extensions && { ...extensions, extend } });
  }
  return known.get(base)!;
}

interface Known {
  /** By the features that are used, so that there is one record for each way of making code. */
  readonly byFeatures: Map<string, Target>;
  /** Neighbouring functions nearly always ask for the same. */
  latest?: { readonly cpu: string; readonly given: string; readonly own: string | undefined; readonly target: Target };
}

const subtargets = new WeakMap<Target, Known>();

/** The record to compile a function with, derived from `base` when it is first needed. */
export function subtargetFor(base: Target, request: Request): Target {
  const { extensions } = base;
  if (!extensions) return base;
  if (!subtargets.has(base)) subtargets.set(base, { byFeatures: new Map([["", base]]) });
  const known = subtargets.get(base)!, { byFeatures, latest } = known;
  const cpu = cpuOf(request), given = request.options.features?.join() ?? "";
  const own = request.function?.signature.attributes.get("target-features");
  if (latest?.cpu === cpu && latest.given === given && latest.own === own) return latest.target;

  const enabled = enabledFeatures(extensions, cpu, featuresOf(request));
  const used = extensions.used.filter((feature) => enabled.has(feature)), key = used.join();
  const target = byFeatures.get(key) ?? derive(base, extensions, new Set(used));
  byFeatures.set(key, target);
  known.latest = { cpu, given, own, target };
  return target;
}
