/**
 * What debug information mentions, for whoever walks its graph.
 *
 * @module
 */

import type { BodyDebugInfo, SourceLocation } from "./info.ts";
import type { DebugNode } from "./node.ts";

export function isNode(value: unknown): value is DebugNode {
  return typeof value === "object" && value !== null && "id" in value;
}

/** The nodes in a node's fields. */
export function mentionedBy({ fields }: DebugNode): DebugNode[] {
  return (fields.members ?? Object.values(fields)).filter(isNode);
}

/** Those of the instructions and the records, and all that they are inlined at. */
export function locationsIn({ locations, records }: BodyDebugInfo): Set<SourceLocation> {
  const all = new Set(locations.values());
  for (const { location } of records) all.add(location);
  for (const { inlinedAt } of all) if (inlinedAt) all.add(inlinedAt);
  return all;
}

/** A body's subprogram, scopes, variables and labels. */
export function mentionedIn(debug: BodyDebugInfo): Set<DebugNode> {
  const nodes = new Set([debug.subprogram]);
  for (const { scope } of locationsIn(debug)) nodes.add(scope);
  for (const { variable } of debug.records) nodes.add(variable);
  return nodes;
}
