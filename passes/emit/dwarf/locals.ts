/**
 * Puts a function's variables and labels in their scopes, and so decides which lexical blocks are worth an entry.
 *
 * @module
 */

import type { SourceLocation } from "../../../core/ir/debug/info.ts";
import type { DebugNode } from "../../../core/ir/debug/node.ts";
import type { Body } from "../../../core/ir/instruction.ts";
import type { LocatedVariable } from "../../debug/places.ts";
import { nodesOf } from "./describe/attributes.ts";
import { startsOf } from "./landmarks.ts";
import type { Scope, ScopeTree } from "./scopes.ts";

/** Within an inlined call, the blocks on the way to a name must match those of the abstract entry, one for one. */
function show(scope: Scope): void {
  for (; !scope.isShown; scope = scope.parent!) {
    scope.isShown = true;
    if (scope.inlinedAt === undefined) return;
  }
}

/** Parameters come first, in their order. */
function byDeclaration(
  { variable: { fields: a } }: LocatedVariable,
  { variable: { fields: b } }: LocatedVariable,
): number {
  return (a.arg || 0x10000) - (b.arg || 0x10000) || (a.line ?? 0) - (b.line ?? 0);
}

export function placeLocals(
  tree: ScopeTree,
  body: Body,
  variables: readonly LocatedVariable[],
  positions: Int32Array,
): void {
  const seen = new Map<SourceLocation | undefined, Set<DebugNode>>();
  /** Gives the scope that is to list the node, unless that has no code or lists it already. */
  function homeOf(node: DebugNode, inlinedAt: SourceLocation | undefined): Scope | undefined {
    let nodes = seen.get(inlinedAt);
    if (nodes === undefined) seen.set(inlinedAt, nodes = new Set());
    else if (nodes.has(node)) return undefined;
    nodes.add(node);
    const scope = tree.find(node.fields.scope, inlinedAt);
    if (scope) show(scope);
    return scope;
  }

  for (const located of variables) homeOf(located.variable, located.inlinedAt)?.variables.push(located);
  let starts: ReturnType<typeof startsOf> | undefined;
  for (const { kind, variable: label, location, before } of body.debug!.records) {
    if (kind !== "label") continue;
    starts ??= startsOf(body, positions);
    homeOf(label, location.inlinedAt)?.labels.push({ label, point: starts.get(before) });
  }
  for (const { node, inlinedAt } of tree.all) {
    if (node.kind !== "DISubprogram") continue;
    for (const kept of nodesOf(node.fields.retainedNodes)) {
      if (kept.kind === "DILocalVariable") {
        homeOf(kept, inlinedAt)?.variables.push({ variable: kept, inlinedAt, everywhere: undefined, spans: [] });
      } else if (kept.kind === "DILabel") homeOf(kept, inlinedAt)?.labels.push({ label: kept, point: undefined });
      else if (inlinedAt === undefined) homeOf(kept, undefined);
    }
  }
  for (const { variables } of tree.all) if (variables.length > 1) variables.sort(byDeclaration);
}
