/**
 * The tree of a function's lexical blocks and inlined calls, each with the code that lies in it and the names that it has.
 *
 * One walk over the code opens a range in each scope that it enters, and closes one in each that it leaves. So a scope
 * covers its children, and siblings lie apart.
 *
 * @module
 */

import type { BodyDebugInfo, SourceLocation } from "../../../core/ir/debug/info.ts";
import type { DebugNode } from "../../../core/ir/debug/node.ts";
import type { LocatedVariable, Point } from "../../debug/places.ts";
import { ENTRY } from "../../debug/positions.ts";

export interface Scope {
  /** A `DISubprogram` or a `DILexicalBlock`. */
  readonly node: DebugNode;
  /** The call of the function that it belongs to, if that was inlined. */
  readonly inlinedAt: SourceLocation | undefined;
  readonly parent: Scope | undefined;
  readonly depth: number;
  readonly children: Scope[];
  /** Where each range starts and ends, in order. */
  readonly ranges: Point[];
  readonly variables: LocatedVariable[];
  readonly labels: { readonly label: DebugNode; readonly point: Point | undefined }[];
  /** It has an entry, or else its children stand in its place. */
  isShown: boolean;
}

/** A `DILexicalBlockFile` only changes the file or the discriminator. */
export function trueScope(node: DebugNode): DebugNode {
  while (node.kind === "DILexicalBlockFile" && node.fields.scope !== undefined) node = node.fields.scope;
  return node;
}

export class ScopeTree {
  readonly root: Scope;
  /** Parents come before their children. */
  readonly all: Scope[] = [];
  readonly #byCall = new Map<SourceLocation | undefined, Map<DebugNode, Scope>>();

  /** `positions` is by point, and `nextCode` gives the first point from each on at which an instruction has bytes. */
  constructor({ subprogram, locations }: BodyDebugInfo, positions: Int32Array, nextCode: Int32Array) {
    const root = this.root = this.#add(subprogram, undefined, undefined);
    let current = root;
    let position = ENTRY;
    let last: SourceLocation | undefined;
    for (let point = nextCode[0]; point < positions.length; point = nextCode[point + 1]) {
      if (positions[point] === position) continue;
      position = positions[point];
      const location = locations.get(position);
      if (location?.scope === last?.scope && location?.inlinedAt === last?.inlinedAt) continue;
      last = location;
      const next = location ? this.#scopeOf(location) : root;
      cross(current, next, point);
      current = next;
    }
    cross(current, root, positions.length);
  }

  /** Gives nothing for a scope that has no code. */
  find(node: DebugNode | undefined, inlinedAt: SourceLocation | undefined): Scope | undefined {
    return node && this.#byCall.get(inlinedAt)?.get(trueScope(node));
  }

  /** Makes it when it is first met, and the scopes round it. Those may be too many for recursion. */
  #scopeOf(location: SourceLocation): Scope {
    let node = trueScope(location.scope);
    let { inlinedAt } = location;
    let scope = this.find(node, inlinedAt);
    if (scope) return scope;
    const missing: [DebugNode, SourceLocation | undefined][] = [];
    while (scope === undefined && (node.kind !== "DISubprogram" || inlinedAt !== undefined)) {
      missing.push([node, inlinedAt]);
      if (node.kind !== "DISubprogram") node = trueScope(node.fields.scope!);
      else {
        node = trueScope(inlinedAt!.scope);
        inlinedAt = inlinedAt!.inlinedAt;
      }
      scope = this.find(node, inlinedAt);
    }
    return missing.reduceRight((parent, each) => this.#add(each[0], each[1], parent), scope ?? this.root);
  }

  #add(node: DebugNode, inlinedAt: SourceLocation | undefined, parent: Scope | undefined): Scope {
    const depth = parent ? parent.depth + 1 : 0;
    const isShown = node.kind === "DISubprogram";
    const scope = { node, inlinedAt, parent, depth, children: [], ranges: [], variables: [], labels: [], isShown };
    parent?.children.push(scope);
    this.all.push(scope);
    if (!this.#byCall.has(inlinedAt)) this.#byCall.set(inlinedAt, new Map());
    this.#byCall.get(inlinedAt)!.set(node, scope);
    return scope;
  }
}

/** Ends or starts a range in each scope on the way from one to the other. */
function cross(from: Scope, to: Scope, point: Point): void {
  while (from !== to) {
    if (from.depth >= to.depth) {
      from.ranges.push(point);
      from = from.parent!;
    } else {
      to.ranges.push(point);
      to = to.parent!;
    }
  }
}
