/**
 * Finds a node's best tile among a target's patterns, given only which nodes may be covered.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { nodeAt, type UseCounts } from "../../../core/pattern/evaluate.ts";
import { compileMatcher, type Matcher } from "../../../core/pattern/matcher.ts";
import type { PatternSet } from "../../../core/pattern/pattern.ts";
import { listOf, NO_ITEMS } from "../../../core/support/tables.ts";
import { compileTemplate, ownMatcher, type Tile, type TileTemplate } from "../tile.ts";

export interface Coverer extends UseCounts {
  mayCover(node: Node): boolean;
}

type Tiler = (node: Node, coverer: Coverer) => Tile | undefined;

const tilers = new WeakMap<PatternSet, Tiler>();

export function tilerFor(patterns: PatternSet): Tiler {
  if (!tilers.has(patterns)) tilers.set(patterns, compileTiler(patterns));
  return tilers.get(patterns)!;
}

function compileTiler({ patterns, fragments: lists }: PatternSet): Tiler {
  const matchNode = compileMatcher(patterns, compileTemplate);
  const matchers = new Map<string, Matcher<TileTemplate>>();
  for (const [name, list] of Object.entries(lists)) matchers.set(name, compileMatcher(list, compileTemplate));

  function lay(template: TileTemplate, root: Node, coverer: Coverer, coversRoot = false): Tile | undefined {
    const { interior, fragments } = template;
    for (let i = 0; i < interior.length; i++) if (!coverer.mayCover(nodeAt(root, interior[i]))) return undefined;
    if (fragments.length === 0) return { template, root, fragments: NO_ITEMS };
    const tiles = listOf<Tile>(fragments.length);
    for (let i = 0; i < fragments.length; i++) {
      const { fragment, path } = fragments[i];
      const tile = matchers.get(fragment)!(nodeAt(root, path), coverer, path === 0 && !coversRoot ? lay : layFragment);
      if (tile === undefined) return undefined;
      tiles[i] = tile;
    }
    return { template, root, fragments: tiles };
  }

  function layFragment(template: TileTemplate, root: Node, coverer: Coverer): Tile | undefined {
    return template.computesRoot && !coverer.mayCover(root) ? undefined : lay(template, root, coverer, true);
  }

  return (node, coverer) => matchNode(node, coverer, lay) ?? ownMatcher(node)?.(node, coverer, lay);
}
