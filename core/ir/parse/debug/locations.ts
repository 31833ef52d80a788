/**
 * Reads one body's `DILocation`s. They are most of a module's nodes, so those that are spelled just as LLVM prints them
 * are read straight from the bytes, and never become `DebugNode`s.
 *
 * @module
 */

import { NO_POSITION, type Position } from "../../../support/refusal.ts";
import type { Gatherer } from "../../debug/gather.ts";
import { expectKind, malformed } from "../../debug/graph.ts";
import type { SourceLocation } from "../../debug/info.ts";
import { Token } from "../scanner.ts";
import type { TextNodes } from "./nodes.ts";

const ABSENT = -1;
const ZERO = 0x30;
const NINE = 0x39;

/** Nine digits make a small integer. */
const AS_PRINTED =
  /!DILocation\(line: \d{1,9}(?:, column: \d{1,9})?, scope: !\d{1,9}(?:, inlinedAt: !\d{1,9})?(?:\)|, atomGroup: \d+, atomRank: \d\))/y;
const COLUMN_INITIAL = "c".charCodeAt(0);
const INLINED_INITIAL = "i".charCodeAt(0);

export class LocationReader {
  readonly #nodes: TextNodes;
  readonly #gatherer: Gatherer;
  readonly #codes: Uint8Array;
  /** By `id`. One that waits for the location that it is inlined at is `null`. */
  readonly #known = new Map<number, SourceLocation | null>();
  /** Four numbers for each that waits: its `id`, line, column and scope. */
  readonly #waiting: number[] = [];
  #at: Position = NO_POSITION;
  #line = 0;
  #column = 0;
  #scope = ABSENT;
  #inlinedAt = ABSENT;

  constructor(nodes: TextNodes, gatherer: Gatherer) {
    this.#nodes = nodes;
    this.#gatherer = gatherer;
    this.#codes = nodes.reader.codes;
  }

  read(first: number, mention: Position): SourceLocation {
    const nodes = this.#nodes;
    const waiting = this.#waiting;
    let id = first;
    let location = this.#known.get(id);
    while (location === undefined) {
      const position = nodes.positionOf(id);
      if (!this.#scan(position)) this.#parse(id, mention);
      const caller = this.#inlinedAt === ABSENT ? undefined : this.#known.get(this.#inlinedAt);
      if (caller || this.#inlinedAt === ABSENT) {
        location = this.#make(id, this.#line, this.#column, this.#scope, caller ?? undefined);
      } else {
        this.#known.set(id, null);
        waiting.push(id, this.#line, this.#column, this.#scope);
        id = this.#inlinedAt;
        location = this.#known.get(id);
      }
    }
    if (location === null) {
      malformed('following "inlinedAt" from this DILocation leads back to it', nodes.positionOf(id));
    }
    while (waiting.length > 0) {
      const scope = waiting.pop()!;
      const column = waiting.pop()!;
      const line = waiting.pop()!;
      location = this.#make(waiting.pop()!, line, column, scope, location);
    }
    return location;
  }

  #make(id: number, line: number, column: number, scope: number, caller: SourceLocation | undefined): SourceLocation {
    const nodes = this.#nodes;
    const location = this.#gatherer.location(line, column, nodes.node(scope), caller, nodes.positionOf(id));
    this.#known.set(id, location);
    return location;
  }

  /** Sets the fields, if the location is spelled as LLVM prints it. */
  #scan(position: Position): boolean {
    const nodes = this.#nodes;
    const codes = this.#codes;
    AS_PRINTED.lastIndex = position;
    if (!AS_PRINTED.test(nodes.reader.source)) return false;
    this.#at = position;
    this.#line = this.#numberAfter("!DILocation(line: ".length);
    this.#column = codes[this.#at + 2] === COLUMN_INITIAL ? this.#numberAfter(", column: ".length) : 0;
    this.#scope = nodes.defined(this.#numberAfter(", scope: !".length), position);
    const isInlined = codes[this.#at] === Token.comma && codes[this.#at + 2] === INLINED_INITIAL;
    this.#inlinedAt = isInlined ? nodes.defined(this.#numberAfter(", inlinedAt: !".length), position) : ABSENT;
    return true;
  }

  #numberAfter(skipped: number): number {
    const codes = this.#codes;
    let at = this.#at + skipped;
    let number = 0;
    for (let code = codes[at]; code >= ZERO && code <= NINE; code = codes[++at]) number = number * 10 + code - ZERO;
    this.#at = at;
    return number;
  }

  #parse(id: number, mention: Position): void {
    const { fields, position } = expectKind(this.#nodes.node(id), "DILocation", "a location", mention);
    this.#line = fields.line ?? 0;
    this.#column = fields.column ?? 0;
    this.#scope = fields.scope?.id ?? malformed("a DILocation needs a scope", position);
    this.#inlinedAt = fields.inlinedAt?.id ?? ABSENT;
  }
}
