/**
 * The source location of an instruction that stands for several: as much as they have in common.
 *
 * @module
 */

import type { SourceLocation } from "../../../core/ir/debug/info.ts";
import type { DebugNode } from "../../../core/ir/debug/node.ts";

/** The location in the function itself, and then in each inlined call down to its own. */
function framesOf(location: SourceLocation): SourceLocation[] {
  const frames: SourceLocation[] = [];
  for (let at: SourceLocation | undefined = location; at; at = at.inlinedAt) frames.push(at);
  return frames.reverse();
}

/** The scope, and those around it up to its function. */
function scopesAround(scope: DebugNode): DebugNode[] {
  const scopes = [scope];
  for (let at = scope; at.kind !== "DISubprogram" && at.fields.scope; at = at.fields.scope) {
    scopes.push(at.fields.scope);
  }
  return scopes;
}

function mergeTwo(one: SourceLocation, other: SourceLocation): SourceLocation {
  const ours = framesOf(one);
  const theirs = framesOf(other);
  let depth = 0;
  while (depth + 1 < Math.min(ours.length, theirs.length) && ours[depth] === theirs[depth]) depth++;
  const a = ours[depth];
  const b = theirs[depth];
  const around = new Set(scopesAround(a.scope));
  const scope = scopesAround(b.scope).find((each) => around.has(each)) ?? a.scope;
  const { file } = scope.fields;
  const isOneLine = a.line === b.line && a.scope.fields.file === file && b.scope.fields.file === file;
  const column = isOneLine && a.column === b.column ? a.column : 0;
  return { line: isOneLine ? a.line : 0, column, scope, inlinedAt: a.inlinedAt };
}

/** Line 0 is DWARF's for code that belongs to no one line. */
export function mergeLocations(all: readonly (SourceLocation | undefined)[], subprogram: DebugNode): SourceLocation {
  const nowhere = { line: 0, column: 0, scope: subprogram, inlinedAt: undefined };
  return all.map((location) => location ?? nowhere).reduce(mergeTwo);
}
