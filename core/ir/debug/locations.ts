/**
 * Makes one body's `SourceLocation`s from its `DILocation`s. Those are most of a module's nodes, so a format may read
 * them without making `DebugNode`s.
 *
 * @module
 */

import type { Position } from "../../support/refusal.ts";
import type { Gatherer } from "./gather.ts";
import { type LazyNode, malformed } from "./graph.ts";
import type { SourceLocation } from "./info.ts";

/** In place of a node's number. */
export const NO_NODE = -1;

/** A format's nodes, by the numbers that a body knows them by. */
export interface NumberedNodes {
  node(number: number): LazyNode;
  positionOf(number: number): Position;
}

export abstract class LocationTable {
  protected line = 0;
  protected column = 0;
  protected scope = NO_NODE;
  protected inlinedAt = NO_NODE;

  readonly #nodes: NumberedNodes;
  readonly #gatherer: Gatherer;
  /** One that waits for the location that it is inlined at is `null`. */
  readonly #known = new Map<number, SourceLocation | null>();
  /** Four numbers for each that waits: its own, its line, its column and its scope's. */
  readonly #waiting: number[] = [];

  constructor(nodes: NumberedNodes, gatherer: Gatherer) {
    this.#nodes = nodes;
    this.#gatherer = gatherer;
  }

  /** Sets the four fields above to those of a node, or refuses one that is no location. */
  protected abstract load(number: number, mention: Position): void;

  at(first: number, mention: Position): SourceLocation {
    const waiting = this.#waiting;
    let number = first;
    let location = this.#known.get(number);
    while (location === undefined) {
      this.load(number, mention);
      const { line, column, scope, inlinedAt } = this;
      const caller = inlinedAt === NO_NODE ? undefined : this.#known.get(inlinedAt);
      if (caller || inlinedAt === NO_NODE) {
        return this.#resume(this.#make(number, line, column, scope, caller ?? undefined));
      }
      this.#known.set(number, null);
      waiting.push(number, line, column, scope);
      number = inlinedAt;
      location = this.#known.get(number);
    }
    return location ??
      malformed('following "inlinedAt" from this DILocation leads back to it', this.#nodes.positionOf(number));
  }

  /** Makes those that wait, from the outermost in. */
  #resume(outermost: SourceLocation): SourceLocation {
    const waiting = this.#waiting;
    let location = outermost;
    while (waiting.length > 0) {
      const scope = waiting.pop()!;
      const column = waiting.pop()!;
      const line = waiting.pop()!;
      location = this.#make(waiting.pop()!, line, column, scope, location);
    }
    return location;
  }

  #make(number: number, line: number, column: number, scope: number, caller?: SourceLocation): SourceLocation {
    const nodes = this.#nodes;
    const location = this.#gatherer.location(line, column, nodes.node(scope), caller, nodes.positionOf(number));
    this.#known.set(number, location);
    return location;
  }
}
