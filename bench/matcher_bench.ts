/**
 * The matcher over every node of real functions, with the combiner's rules and with a target's patterns.
 * A first run also builds the states that it reaches.
 *
 * @module
 */

import type { Node } from "../core/dag/dag.ts";
import { compileMatcher, type Entry, type Matcher } from "../core/pattern/matcher.ts";
import { allRules } from "../passes/optimize/combine/rules/rules.ts";
import { x86_64 } from "../targets/x86/target.ts";
import { realFunctions } from "./real_functions.ts";

const target = x86_64();
const nodes = realFunctions(target).flatMap(({ combined }) => combined.blocks.flatMap((block) => block.nodes));
const counts = { usesOf: (_node: Node): number => 1 };

function matcherOf(entries: readonly Entry[]): Matcher<Entry> {
  return compileMatcher(entries, ({ entry }) => entry);
}

function firstMatch(entry: Entry): Entry {
  return entry;
}

function matchAll(match: Matcher<Entry>): void {
  for (const node of nodes) match(node, counts, firstMatch);
}

for (const [group, entries] of [["rules", allRules()], ["patterns", target.selection.patterns]] as const) {
  const match = matcherOf(entries);
  const name = `${entries.length} ${group} on ${nodes.length} nodes`;
  Deno.bench(name, { group, baseline: true }, () => matchAll(match));
  Deno.bench(`${name}, first run`, { group }, () => matchAll(matcherOf(entries)));
}
