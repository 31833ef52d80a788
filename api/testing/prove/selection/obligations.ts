/**
 * Which of a target's patterns are about integers, and at which instances each must be proved.
 *
 * A fragment's patterns are proved at the types at which some pattern uses the fragment. So a pattern that was meant
 * for scalars, but that a vector can reach, is proved for vectors too.
 *
 * @module
 */

import { Family, Op, OPS } from "../../../../core/dag/op.ts";
import { none, type ValueType } from "../../../../core/dag/value_type.ts";
import type { Form } from "../../../../core/machine/form.ts";
import type { Contract, Meanings } from "../../../../core/meaning/meanings.ts";
import type { Output, Pattern } from "../../../../core/pattern/pattern.ts";
import { printExpression, printTerm } from "../../../../core/pattern/print.ts";
import { ANY_OP, ownType, type Term } from "../../../../core/pattern/term.ts";
import type { Target } from "../../../../core/target/target.ts";
import { formsOf } from "../../../../passes/select/cover.ts";
import { isAboutFloats } from "../rules/prove_rules.ts";
import { type Instance, Instances, nodesOf } from "./instances.ts";

/** One pattern, on the first of the targets that has it at these instances. */
export interface Obligation {
  readonly name: string;
  readonly pattern: Pattern;
  /** The fragment that it belongs to. */
  readonly fragment: string | undefined;
  readonly target: Target;
  readonly instances: readonly Instance[];
}

const PROVED_EFFECTS: readonly Op[] = [Op.store, Op.truncStore, Op.branch];

/** Whether the tree has floats, an atomic update, or an effect on the stack or on control other than a branch. */
function isOutOfScope(term: Term): boolean {
  if (ownType(term) && ownType(term)!.kind !== "integer") return true;
  if (term.kind !== "tree" || term.op === ANY_OP) return false;
  const { effect, family } = OPS[term.op];
  const isFrames = family === Family.leaf && term.op === Op.slot;
  return effect && !PROVED_EFFECTS.includes(term.op) || isFrames || isAboutFloats(term) ||
    term.operands.some(isOutOfScope);
}

function hasFloats({ root }: Instance): boolean {
  return nodesOf(root).some(({ type }) => type?.kind === "float");
}

function printOutput(output: Output): string {
  if (typeof output !== "object" || output.kind !== "emit" && output.kind !== "address") return printExpression(output);
  if (output.kind === "emit") return `${output.form.template.quoted}(${output.inputs.map(printOutput).join(", ")})`;
  const { kind: _, mode, isBigEndian: __, ...parts } = output;
  const given = Object.entries(parts).filter(([, part]) => part !== undefined);
  return `[${[...given.map(([name, part]) => `${name} ${printOutput(part)}`), ...mode ? [mode] : []].join(", ")}]`;
}

export function nameOf({ match, when, outputs }: Pattern, fragment: string | undefined): string {
  const guard = when === undefined ? "" : ` when ${printExpression(when)}`;
  return `${fragment ? `<${fragment}> ` : ""}${printTerm(match)}${guard} => ${outputs.map(printOutput).join("; ")}`;
}

/** What a form declares that its text does not show, and a proof depends on. */
function declarationOf({ operands, clobbers, readsFlags, writesFlags, targetTraits }: Form): string {
  const specs = operands.map((spec) =>
    "class" in spec ? [spec.kind, spec.fixed, spec.tiedTo, spec.modifier] : spec.kind
  );
  return JSON.stringify(
    [specs, clobbers, readsFlags, writesFlags, targetTraits],
    (_, each) => typeof each === "bigint" ? `${each}` : each,
  );
}

/** The alignments that its own fragment and those in its tree promise, which may differ between processors. */
function alignmentsOf({ pattern, fragment, target }: Obligation, { fragments = {} }: Meanings): (number | undefined)[] {
  const used = (term: Term): string[] =>
    term.kind === "fragment" ? [term.fragment] : term.kind === "tree" ? term.operands.flatMap(used) : [];
  return [fragment ?? "", ...used(pattern.match)].map((name) => fragments[name])
    .map((contract) => contract?.gives === "memory" ? contract.align?.(target) : undefined);
}

/** Whether a pattern that keeps one contract thereby keeps the other. */
function covers(one: Contract | undefined, other: Contract | undefined): boolean {
  if (one?.gives !== "condition" || other?.gives !== "condition") return one !== undefined && one === other;
  return one.promise === other.promise && one.isCode === other.isCode &&
    (one.onlyIf === undefined || one.onlyIf === other.onlyIf);
}

function obligationsOn(target: Target, meanings: Meanings): Obligation[] {
  const { selection: { patterns, fragments, ofVectors }, legality } = target;
  const instances = new Instances(target, meanings);
  const types = [none, ...legality.classes.keys()].filter(({ kind }) => kind !== "scalable");
  const found = new Map<string | undefined, Map<Pattern, Instance[]>>();
  /** By fragment and type: whether some pattern of it can match. One that is still being looked at can. */
  const canMatch = new Map<string, boolean>();

  function isReachable({ root }: Instance): boolean {
    return nodesOf(root).every(({ term, type }) => term.kind !== "fragment" || !type || visit(term.fragment, type));
  }

  function note(pattern: Pattern, fragment: string | undefined, rootTypes: readonly ValueType[]): boolean {
    const all = rootTypes.flatMap((type) => instances.of(pattern, type));
    const integral = all.filter((each) => !hasFloats(each));
    if (isOutOfScope(pattern.match) || integral.length === 0 && (all.length > 0 || fragment)) return all.length > 0;
    const reachable = integral.filter(isReachable);
    const known = found.get(fragment) ?? new Map<Pattern, Instance[]>();
    found.set(fragment, known.set(pattern, [...known.get(pattern) ?? [], ...reachable]));
    return reachable.length > 0 || integral.length < all.length;
  }

  /** A pattern that several fragments share is proved for the first, if its contract covers the others'. */
  function ownerOf(pattern: Pattern, fragment: string): string {
    const contracts = meanings.fragments ?? {};
    const isOwner = (name: string): boolean =>
      covers(contracts[name], contracts[fragment]) && fragments[name].includes(pattern);
    return Object.keys(fragments).find(isOwner) ?? fragment;
  }

  function visit(fragment: string, type: ValueType): boolean {
    const key = `${fragment} ${type.name}`;
    if (!canMatch.has(key)) {
      canMatch.set(key, true);
      const matches = fragments[fragment].map((pattern) => note(pattern, ownerOf(pattern, fragment), [type]));
      canMatch.set(key, matches.includes(true));
    }
    return canMatch.get(key)!;
  }

  const valued = types.filter((type) => type !== none);
  const rootTypes = ({ match }: Pattern): readonly ValueType[] =>
    ownType(match) ? [ownType(match)!] : match.kind === "tree" && match.op !== ANY_OP ? types : valued;
  for (const pattern of patterns) note(pattern, undefined, rootTypes(pattern));
  for (const type of types.filter(({ kind, lanes }) => kind === "integer" && lanes)) {
    for (const pattern of ofVectors?.(type) ?? []) note(pattern, undefined, [type, none]);
  }
  return [...found].flatMap(([fragment, byPattern]) =>
    Array.from(byPattern, ([pattern, own]) => ({
      name: nameOf(pattern, fragment),
      pattern,
      fragment,
      target,
      instances: own,
    }))
  );
}

/** By name. The targets are processors of one machine, and most of their patterns are the same. */
export function obligationsOf(targets: readonly Target[], meanings: Meanings): Map<string, Obligation[]> {
  const seen = new Set<string>();
  const byName = new Map<string, Obligation[]>();
  for (const obligation of targets.flatMap((target) => obligationsOn(target, meanings))) {
    const { name, pattern, instances } = obligation;
    const declarations = `${pattern.outputs.flatMap(formsOf).map(declarationOf)} ${alignmentsOf(obligation, meanings)}`;
    const fresh = instances.filter(({ root }) => {
      const key = `${name} ${declarations} ${nodesOf(root).map(({ type, attribute }) => `${type?.id}:${attribute}`)}`;
      return !seen.has(key) && seen.add(key);
    });
    byName.set(name, [...byName.get(name) ?? [], ...fresh.length > 0 ? [{ ...obligation, instances: fresh }] : []]);
  }
  return byName;
}
